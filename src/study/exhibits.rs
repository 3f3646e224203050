//! What only the report shows: samples of the days, and who gains and loses. Each has a bounded
//! size, however long the run.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::course::{Course, LastDay};
use super::fairness::{UNCHANGED, detours};
use super::tables;
use crate::delay::DelayFunction;
use crate::learning::{Conditions, Observation, Simulation, Traffic, World};
use crate::routing::Routes;
use crate::table::Table;
use crate::vector::sum_of;
use crate::vehicles::Settings;

/// The most days whose link flows are kept, and the most of those days times links.
const FRAME_LIMIT: usize = 20;
const FRAME_CELL_LIMIT: usize = 320_000;
/// How many pairs are followed, for how many populations, and on how many days.
const FOLLOWED_PAIRS: usize = 4;
const FOLLOWED_POPULATIONS: usize = 4;
const FOLLOWED_DAYS: usize = 60;
/// Where the classes of a relative change in cost meet.
const DETOUR_EDGES: [f64; 7] = [UNCHANGED, 0.01, 0.02, 0.05, 0.1, 0.25, 0.5];
const CHANGE_EDGES: [f64; 8] = [-0.1, -0.05, -0.01, -UNCHANGED, UNCHANGED, 0.01, 0.05, 0.1];

/// Results that are drawn, but have no file of their own.
#[derive(Debug, Clone, Default)]
pub struct Exhibits {
    /// Some days, each with a row per link.
    pub frames: Vec<(usize, Table)>,
    /// Each with its name.
    pub tables: Vec<(&'static str, Table)>,
    /// On vehicles, one period as a fraction of the time over which capacities are counted.
    pub period_part: Option<f64>,
}

/// What is kept of a course's days.
#[derive(Debug, Default)]
pub struct Samples {
    frame_days: BTreeSet<usize>,
    followed_days: BTreeSet<usize>,
    followed_pairs: Vec<usize>,
    frames: Vec<(usize, Table)>,
    choices: Vec<(usize, Observation)>,
}

impl Samples {
    /// Follows the first of the `observed` pairs, or else the most contested.
    pub fn new(world: &World, observed: &[usize]) -> Self {
        let mut followed_pairs = match observed {
            [] => contested_pairs(world.on(1), FOLLOWED_PAIRS),
            _ => observed.iter().copied().take(FOLLOWED_PAIRS).collect(),
        };
        followed_pairs.sort_unstable();
        Self {
            frame_days: frame_days(world),
            followed_days: spread(world.days, FOLLOWED_DAYS),
            followed_pairs,
            ..Self::default()
        }
    }

    pub fn add(&mut self, simulation: &mut Simulation, traffic: &Traffic) {
        let day = simulation.day();
        if self.frame_days.contains(&day) {
            self.frames.push((day, frame(simulation, traffic)));
        }
        if self.followed_days.contains(&day) {
            let seen = simulation.observe(traffic, &self.followed_pairs).into_iter();
            self.choices.extend(
                seen.filter(|seen| seen.population < FOLLOWED_POPULATIONS).map(|seen| (day, seen)),
            );
        }
    }
}

/// The days whose link flows are kept.
pub fn frame_days(world: &World) -> BTreeSet<usize> {
    spread(world.days, (FRAME_CELL_LIMIT / world.game.network().link_count()).clamp(2, FRAME_LIMIT))
}

/// At most `count` days from the first to the last, closer together early, when most changes.
fn spread(days: usize, count: usize) -> BTreeSet<usize> {
    let spare = days.saturating_sub(count) as f64;
    let day =
        |step: usize| 1 + step + (spare * (step as f64 / (count - 1) as f64).powi(2)) as usize;
    (0..count.min(days)).map(day).collect()
}

/// The pairs with the most trips off their main route at the equilibrium, or else at the optimum.
pub(crate) fn contested_pairs(conditions: &Conditions, count: usize) -> Vec<usize> {
    let solved = [conditions.equilibrium.routes(), conditions.optimum.routes()];
    let [first, second] = solved.each_ref().map(|routes| {
        routes.blocks.iter().flat_map(|block| block.by_pair()).map(|routes| {
            let flows = routes.iter().map(|route| route.flow);
            flows.clone().sum::<f64>() - flows.fold(0.0, f64::max)
        })
    });
    let mut pairs: Vec<_> =
        first.zip(second).zip(0..).filter(|(off, _)| *off > (0.0, 0.0)).collect();
    pairs.sort_by(|(a, _), (b, _)| b.0.total_cmp(&a.0).then(b.1.total_cmp(&a.1)));
    pairs.into_iter().take(count).map(|(_, pair)| pair).collect()
}

fn frame(simulation: &Simulation, traffic: &Traffic) -> Table {
    let (flows, selfish) = (&traffic.link_flows, sum_of(&traffic.selfish));
    let mut table = Table::default().numbers("flow", flows.iter().copied());
    if *flows != selfish {
        let controlled = flows.iter().zip(selfish).map(|(all, selfish)| (all - selfish).max(0.0));
        table = table.numbers("controlled_flow", controlled);
    }
    if simulation.world().timeline.phases().len() == 1 {
        return table;
    }
    let costs = &simulation.conditions().costs;
    table.numbers("capacity", (0..flows.len()).map(|link| costs.delay(link).capacity()))
}

impl Exhibits {
    /// `before` is each pair's cost without control, and `recruited` starts with its share.
    pub(super) fn of_run(
        world: &World,
        [course, baseline]: [&Course; 2],
        last: &LastDay,
        before: &[Option<f64>],
        recruited: Option<(&[f64], f64)>,
    ) -> Self {
        let Some(samples) = &course.samples else { return Self::default() };
        let mut exhibits = Self {
            frames: samples.frames.clone(),
            tables: vec![("choices", tables::observations(&world.game, &samples.choices))],
            period_part: None,
        };
        if let Some(none) = baseline.samples.as_ref().filter(|_| !std::ptr::eq(course, baseline)) {
            for ((_, frame), (_, none)) in exhibits.frames.iter_mut().zip(&none.frames) {
                let flows = none.get("flow").unwrap_or_default().iter().copied();
                *frame = std::mem::take(frame).numbers("none_flow", flows);
            }
            exhibits.tables.push(("changes", changes(last, before)));
        }
        if let Some(routes) = &last.controlled {
            let (costs, mut trips) = (&last.traffic.link_costs, [0.0; DETOUR_EDGES.len() + 1]);
            let volumes = &world.on(world.days).volumes;
            for (ratio, flow) in
                detours(routes, costs, &last.least_costs, volumes).collect::<Vec<_>>()
            {
                trips[class_of(ratio, &DETOUR_EDGES)] += flow;
            }
            exhibits.tables.push(("detours", classes(&DETOUR_EDGES).numbers("controlled", trips)));
        }
        exhibits.tables.extend(recruited.map(|(shares, _)| ("origins", origins(world, shares))));
        exhibits
    }

    /// For one day of vehicles.
    pub(super) fn of_periods(settings: &Settings) -> Self {
        Self {
            period_part: Some(settings.period_s / settings.capacity_period_s),
            ..Self::default()
        }
    }

    /// Adds a run of such days: the link flows on its [`frame_days`], with those without control
    /// if there is any, its table of pairs, and each pair's recruited share.
    pub(super) fn with_days(
        mut self,
        world: &World,
        [flows, none]: [&[Vec<f64>]; 2],
        pairs: &Table,
        recruited: Option<&[f64]>,
    ) -> Self {
        let changes = changes_by_pair(pairs);
        for (day, (flows, none)) in frame_days(world).into_iter().zip(flows.iter().zip(none)) {
            let frame = Table::default().numbers("flow", flows.iter().copied());
            let with_none = |frame: Table, _| frame.numbers("none_flow", none.iter().copied());
            self.frames.push((day, changes.iter().fold(frame, with_none)));
        }
        self.tables.extend(changes.map(|table| ("changes", table)));
        self.tables.extend(recruited.map(|shares| ("origins", origins(world, shares))));
        self
    }
}

fn class_of(ratio: f64, edges: &[f64]) -> usize {
    edges.partition_point(|&edge| edge < ratio - 1.0)
}

/// A row per class, with its two ends. The outermost are blank.
fn classes(edges: &[f64]) -> Table {
    let edges = || edges.iter().copied().map(Some);
    Table::default()
        .numbers("from", [None].into_iter().chain(edges()))
        .numbers("to", edges().chain([None]))
}

/// The last day's trips, by the change in their cost against their pair's without control.
fn changes(last: &LastDay, before: &[Option<f64>]) -> Table {
    let count = |routes: &Routes| {
        sum_of(routes.map_pairs(&last.traffic.link_costs, |pair, routes, costs| {
            let mut trips = [0.0; CHANGE_EDGES.len() + 1];
            for route in routes {
                let (cost, before) = (costs.along(route), before[pair].unwrap_or(0.0));
                let ratio = if cost == before { 1.0 } else { cost / before };
                trips[class_of(ratio, &CHANGE_EDGES)] += route.flow;
            }
            trips
        }))
    };
    let table = classes(&CHANGE_EDGES).numbers("selfish", count(&last.selfish));
    last.controlled.iter().fold(table, |table, routes| table.numbers("controlled", count(routes)))
}

/// The same for vehicles, each of which counts at the mean time of its pair and class.
fn changes_by_pair(pairs: &Table) -> Option<Table> {
    let (before, all) = (pairs.get("none_trip_seconds")?, pairs.get("vehicles")?);
    let controlled = pairs.get("controlled_demand")?.to_vec();
    let selfish: Vec<_> = all.iter().zip(&controlled).map(|(all, part)| all - part).collect();
    let mut table = classes(&CHANGE_EDGES);
    for (class, vehicles) in [("selfish", selfish), ("controlled", controlled)] {
        let (after, mut trips) =
            (pairs.get(&format!("{class}_trip_seconds"))?, [0.0; CHANGE_EDGES.len() + 1]);
        let ratios = after.iter().zip(before).map(|(after, before)| after / before);
        for (ratio, vehicles) in ratios.zip(vehicles).filter(|(ratio, _)| !ratio.is_nan()) {
            trips[class_of(ratio, &CHANGE_EDGES)] += vehicles;
        }
        table = table.numbers(class, trips);
    }
    Some(table)
}

/// Each origin's trips, and how many of them are recruited.
fn origins(world: &World, shares: &[f64]) -> Table {
    let demand = world.game.demand().trips();
    let mut sums = vec![[0.0; 2]; world.game.network().node_count()];
    for (pair, (trips, share)) in world.game.demand().pairs().iter().zip(demand.iter().zip(shares))
    {
        sums[pair.origin.index()][0] += trips;
        sums[pair.origin.index()][1] += trips * share;
    }
    let used = || sums.iter().enumerate().filter(|(_, sum)| sum[1] > 0.0);
    Table::default()
        .counts("node", used().map(|(node, _)| node))
        .numbers("trips", used().map(|(_, sum)| sum[0]))
        .numbers("recruits", used().map(|(_, sum)| sum[1]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sampled_days_span_the_run_within_their_limit() {
        assert_eq!(Vec::from_iter(spread(3, 30)), [1, 2, 3]);
        assert_eq!(Vec::from_iter(spread(100, 5)), [1, 7, 26, 57, 100]);
    }
}
