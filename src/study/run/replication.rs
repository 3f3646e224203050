//! One pass through the days in the simulator, with everything that is measured on the way.

use std::sync::Arc;

use rayon::prelude::*;

use super::diagnostics::{Diagnostics, OscillationTest};
use crate::control::{Control, Controller, Plan, Policy};
use crate::equilibrium::Target;
use crate::math::random::Draws;
use crate::routing::Routes;
use crate::simulation::{Observation, RunningMeans, Simulation, Traffic, World};
use crate::study::results::equity::{EquityMetrics, WelfareChange, detours};
use crate::study::results::report_data::Samples;
use crate::support::error::Result;

/// What to simulate, and what to measure.
#[derive(Clone, Copy)]
pub struct RunOptions<'a> {
    pub world: &'a Arc<World>,
    pub control: Option<(&'a Control, &'a Plan)>,
    pub draws: Draws,
    pub target: Target,
    /// Whether to measure the gap on days other than the last.
    pub measures_gaps: bool,
    pub diagnostics: Option<&'a Diagnostics>,
    /// The pairs to observe, in rising order.
    pub observed: &'a [usize],
    pub keeps_last_day: bool,
    /// Whether a course that keeps its last day also samples the others, for the report.
    pub keeps_samples: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Day {
    pub total_cost: f64,
    pub potential: f64,
    pub relative_gap: Option<f64>,
    /// The fraction of the recruits that was controlled, whether or not it complied.
    pub activity: f64,
    pub worst_detour: Option<f64>,
    pub diagnostics: Vec<f64>,
}

#[derive(Debug)]
pub struct LastDay {
    pub traffic: Traffic,
    pub selfish: Routes,
    pub controlled: Option<Routes>,
    /// Per pair, at the links' own costs.
    pub least_costs: Vec<f64>,
}

impl LastDay {
    /// `before` is each pair's mean cost without control.
    pub fn equity(&self, volumes: &[f64], before: &[Option<f64>]) -> EquityMetrics {
        let (costs, controlled) = (&self.traffic.link_costs, self.controlled.as_ref());
        let detours = controlled.map(|routes| detours(routes, costs, &self.least_costs, volumes));
        let welfare = |routes| WelfareChange::of_routes(routes, costs, before);
        EquityMetrics::new(
            detours.map(ParallelIterator::collect).unwrap_or_default(),
            [welfare(&self.selfish), controlled.map(welfare).unwrap_or_default()],
        )
    }
}

#[derive(Debug, Default)]
pub struct Replication {
    pub days: Vec<Day>,
    pub oscillates: bool,
    /// The total cost once settled, and the gap to which that was solved.
    pub settled: (f64, f64),
    pub observations: Vec<(usize, Observation)>,
    pub samples: Option<Samples>,
    pub last_day: Option<LastDay>,
}

impl Replication {
    /// `on_day` is called after each day.
    pub fn run(brief: RunOptions, on_day: impl Fn()) -> Result<Self> {
        let RunOptions { world, control, .. } = brief;
        let mut simulation = Simulation::new(world.clone(), brief.draws);
        let mut controller =
            control.map(|(control, plan)| Controller::new(&mut simulation, control, plan.clone()));
        let (mut course, mut tally, mut swings) =
            (Self::default(), RunningMeans::default(), OscillationTest::default());
        let is_tolled = control.is_some_and(|(control, _)| control.policy == Policy::Tolls);
        let first_sees_own_costs = world.populations[0].value_of_time == 1.0 && !is_tolled;
        course.samples = (brief.keeps_last_day && brief.keeps_samples)
            .then(|| Samples::new(world, brief.observed));
        for day in 1..=world.days {
            let traffic = match &mut controller {
                Some(controller) => controller.travel(&mut simulation),
                None => simulation.uncontrolled_traffic(),
            };
            let is_last = day == world.days;
            let is_measured =
                is_last || (brief.measures_gaps && (world.discover || day.is_power_of_two()));
            let mut row = Day {
                total_cost: traffic.total_cost(),
                potential: simulation.potential(&traffic),
                activity: controller
                    .as_ref()
                    .map_or(0.0, |controller| controller.plan().activity_on(day)),
                ..Day::default()
            };
            swings.add(world, day, &traffic.selfish);
            if let Some(diagnostics) = brief.diagnostics {
                tally.add(&simulation, &traffic);
                row.diagnostics = diagnostics.measure(&simulation, &traffic, &tally, is_measured);
            }
            if let Some(samples) = &mut course.samples {
                samples.add(&mut simulation, &traffic);
            }
            if !brief.observed.is_empty() {
                course.observations.extend(
                    simulation
                        .observe(&traffic, brief.observed)
                        .into_iter()
                        .map(|seen| (day, seen)),
                );
            }

            let gauge = is_measured.then(|| simulation.gauge(&traffic));
            let found = if is_last { None } else { simulation.advance(&traffic)? };
            if let Some(gauge) = gauge {
                let mut least = found.unwrap_or_else(|| gauge.least_costs(&world.game));
                row.relative_gap = Some(gauge.relative_gap(&least));
                let controlled = controller.as_ref().and_then(Controller::routes);
                if !first_sees_own_costs && (is_last || controlled.is_some()) {
                    least[0] = world.game.shortest_costs(&traffic.link_costs);
                }
                row.worst_detour = controlled.and_then(|routes| {
                    detours(routes, &traffic.link_costs, &least[0], &world.on(day).volumes)
                        .map(|detour| detour.0)
                        .reduce_with(f64::max)
                });
                if is_last && brief.keeps_last_day {
                    let selfish = simulation
                        .selfish_routes(&(0..world.populations.len()).collect::<Vec<_>>());
                    course.last_day = Some(LastDay {
                        traffic,
                        selfish,
                        controlled: controlled.cloned(),
                        least_costs: least.swap_remove(0),
                    });
                }
            }
            course.days.push(row);
            on_day();
        }

        let conditions = world.on(world.days);
        course.oscillates = swings.oscillates(world);
        course.settled = match controller
            .filter(|_| control.is_some_and(|(control, _)| control.policy != Policy::None))
        {
            Some(controller) => {
                let settled = controller.settle(&simulation, brief.target);
                (conditions.costs.total(&settled.link_flows), settled.relative_gap)
            }
            None => (conditions.equilibrium_cost, 0.0),
        };
        Ok(course)
    }

    pub fn mean_cost(&self) -> f64 {
        self.days.iter().map(|day| day.total_cost).sum::<f64>() / self.days.len() as f64
    }
}
