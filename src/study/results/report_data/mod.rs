//! What only the report shows: samples of the days, and who gains and loses. Each has a bounded
//! size, however long the run.

mod disruptions;
mod followed;
mod sweep_runs;

use std::collections::BTreeSet;

use super::equity::EquityMetrics;
use crate::io::table::Table;
use crate::math::vector::sum_of;
use crate::model::delay::DelayFunction;
use crate::simulation::{Simulation, Traffic, World};
use crate::vehicles::{Incident, Settings};
use disruptions::Disruption;
pub(crate) use followed::contested_pairs;
use followed::{FollowedPair, Follower};
pub use sweep_runs::{Lead, SweepRun, SweepRuns};

/// The most days whose link flows are kept, and the most of those days times links.
const FRAME_LIMIT: usize = 20;
const FRAME_CELL_LIMIT: usize = 320_000;

/// Results that are drawn, but have no file of their own.
#[derive(Debug, Clone, Default)]
pub struct ReportData {
    /// Some days, each with a row per link.
    pub frames: Vec<(usize, Table)>,
    /// Each with its name.
    pub tables: Vec<(&'static str, Table)>,
    /// On vehicles, one period as a fraction of the time over which capacities are counted.
    pub period_part: Option<f64>,
    /// On vehicles, how long a period is.
    pub period_s: Option<f64>,
    /// The route shares of a few pairs.
    pub followed: Vec<FollowedPair>,
    /// Closures and changes of capacity.
    pub disruptions: Vec<Disruption>,
    /// A sweep's runs.
    pub sweep: Option<SweepRuns>,
}

/// What is kept of a replication's days.
#[derive(Debug, Default)]
pub struct Samples {
    frame_days: BTreeSet<usize>,
    frames: Vec<(usize, Table)>,
    follower: Follower,
}

impl Samples {
    /// Follows some pairs' routes too, the `observed` ones first, unless that is `None`.
    pub fn new(world: &World, observed: Option<&[usize]>) -> Self {
        let frames = (FRAME_CELL_LIMIT / world.game.network().link_count()).clamp(2, FRAME_LIMIT);
        Self {
            frame_days: spread(world.days, frames),
            frames: Vec::new(),
            follower: observed.map(|observed| Follower::new(world, observed)).unwrap_or_default(),
        }
    }

    /// Adds what is kept of today.
    pub fn add(&mut self, simulation: &mut Simulation, traffic: &Traffic) {
        let day = simulation.day();
        if self.frame_days.contains(&day) {
            self.frames.push((day, frame(simulation, traffic)));
        }
        self.follower.add(simulation, traffic);
    }
}

/// At most `count` days from the first to the last, closer together early, when most changes.
fn spread(days: usize, count: usize) -> BTreeSet<usize> {
    let spare = days.saturating_sub(count) as f64;
    let day =
        |step: usize| 1 + step + (spare * (step as f64 / (count - 1) as f64).powi(2)) as usize;
    (0..count.min(days)).map(day).collect()
}

fn frame(simulation: &Simulation, traffic: &Traffic) -> Table {
    let links = simulation.world().game.network().link_count();
    let (flows, mut selfish) = (&traffic.link_flows[..links], sum_of(&traffic.selfish));
    selfish.truncate(links);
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
            period_s: Some(settings.period_s),
            ..Self::default()
        }
    }

    /// Adds the incidents of that one day.
    pub(crate) fn with_incidents(self, incidents: &[Incident]) -> Self {
        let disruptions =
            incidents.iter().map(|one| Disruption::of_incident(one, [1, 1])).collect();
        Self { disruptions, ..self }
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
        (self.followed, self.disruptions) =
            (samples.follower.pairs(world), Disruption::of_run(world));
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
