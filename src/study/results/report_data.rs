//! What only the report shows: samples of the days, and who gains and loses. Each has a bounded
//! size, however long the run.

use std::collections::BTreeSet;

use super::equity::EquityMetrics;
use super::tables;
use crate::io::table::Table;
use crate::math::vector::sum_of;
use crate::model::delay::DelayFunction;
use crate::simulation::{Conditions, Observation, Simulation, Traffic, World};
use crate::vehicles::Settings;

/// The most days whose link flows are kept, and the most of those days times links.
const FRAME_LIMIT: usize = 20;
const FRAME_CELL_LIMIT: usize = 320_000;
/// How many pairs are followed, for how many populations, and on how many days.
const FOLLOWED_PAIRS: usize = 4;
const FOLLOWED_POPULATIONS: usize = 4;
const FOLLOWED_DAYS: usize = 60;

/// Results that are drawn, but have no file of their own.
#[derive(Debug, Clone, Default)]
pub struct ReportData {
    /// Some days, each with a row per link.
    pub frames: Vec<(usize, Table)>,
    /// Each with its name.
    pub tables: Vec<(&'static str, Table)>,
    /// On vehicles, one period as a fraction of the time over which capacities are counted.
    pub period_part: Option<f64>,
}

/// What is kept of a replication's days.
#[derive(Debug, Default)]
pub struct Samples {
    frame_days: BTreeSet<usize>,
    followed_days: BTreeSet<usize>,
    followed_pairs: Vec<usize>,
    frames: Vec<(usize, Table)>,
    choices: Vec<(usize, Observation)>,
}

impl Samples {
    /// Follows the first of the `observed` pairs, or else the most contested, or the busiest.
    pub fn new(world: &World, observed: &[usize]) -> Self {
        let mut followed_pairs = match observed {
            [] => contested_pairs(world.on(1), FOLLOWED_PAIRS),
            _ => observed.iter().copied().take(FOLLOWED_PAIRS).collect(),
        };
        if followed_pairs.is_empty() {
            followed_pairs = world.game.demand().busiest(FOLLOWED_PAIRS);
        }
        followed_pairs.sort_unstable();
        let frames = (FRAME_CELL_LIMIT / world.game.network().link_count()).clamp(2, FRAME_LIMIT);
        Self {
            frame_days: spread(world.days, frames),
            followed_days: spread(world.days, FOLLOWED_DAYS),
            followed_pairs,
            ..Self::default()
        }
    }

    /// Adds a day, if it is one of those that are sampled.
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

impl ReportData {
    /// For one day of vehicles.
    pub(crate) fn of_periods(settings: &Settings) -> Self {
        Self {
            period_part: Some(settings.period_s / settings.capacity_period_s),
            ..Self::default()
        }
    }

    /// Adds a run's days, given those without control, which may be the very same, and each pair's
    /// recruited share.
    pub(crate) fn with_days(
        mut self,
        world: &World,
        samples: [Option<&Samples>; 2],
        equity: Option<EquityMetrics>,
        recruited: Option<&[f64]>,
    ) -> Self {
        let [Some(samples), Some(none)] = samples else { return self };
        self.frames.clone_from(&samples.frames);
        self.tables.push(("choices", tables::observations(&world.game, &samples.choices)));
        if !std::ptr::eq(samples, none) {
            for ((_, frame), (_, none)) in self.frames.iter_mut().zip(&none.frames) {
                let flows = none.get("flow").unwrap_or_default().iter().copied();
                *frame = std::mem::take(frame).numbers("none_flow", flows);
            }
            self.tables.extend(equity.iter().map(|equity| ("changes", equity.changes())));
        }
        self.tables.extend(equity.map(|equity| ("detours", equity.detours())));
        self.tables.extend(recruited.map(|shares| ("origins", origins(world, shares))));
        self
    }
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
