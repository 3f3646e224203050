//! The day loop, with everything that is measured on the way, and its replications.

use std::sync::Arc;

use rayon::prelude::*;

use super::diagnostics::{Diagnostics, OscillationTest, departures_circle};
use super::last_day::{LastDay, detours};
use super::settling::{self, Settler};
use super::trip_costs::TripCosts;
use crate::control::{Control, Controller, Plan, Policy};
use crate::math::random::Draws;
use crate::scenario::Scenario;
use crate::simulation::{NewTrips, Observation, RunningMeans, Settled, Simulation, Traffic, World};
use crate::study::results::report_data::Samples;
use crate::study::results::summary::Events;
use crate::study::results::vehicle_tables;
use crate::support::error::Result;
use crate::support::progress::{Counter, Progress};

/// Makes a policy of the user's own.
pub type PolicyMaker = Arc<dyn Fn() -> Box<dyn Policy> + Send + Sync>;

/// A policy that is ready to be carried out.
#[derive(Clone, Copy)]
pub struct Controlling<'a> {
    pub control: &'a Control,
    pub plan: &'a Plan,
    pub custom: Option<&'a PolicyMaker>,
}

impl Controlling<'_> {
    fn start(&self, simulation: &mut Simulation) -> Controller {
        match self.custom {
            Some(make) => {
                Controller::with_policy(simulation, self.control, self.plan.clone(), make())
            }
            None => Controller::new(simulation, self.control, self.plan.clone()),
        }
    }
}

/// Which side of a comparison is simulated.
#[derive(Clone, Copy)]
pub enum Arm<'a> {
    /// The scenario as it is, with its policy if it has one.
    Main(Option<Controlling<'a>>),
    /// The same draws without the policy. Only its costs are needed.
    Baseline,
}

/// What one replication simulates, and what it measures.
#[derive(Clone, Copy)]
struct RunOptions<'a> {
    scenario: &'a Scenario,
    world: &'a Arc<World>,
    arm: Arm<'a>,
    replication: usize,
    diagnostics: Option<&'a Diagnostics>,
    /// The pairs to observe, in rising order.
    observed: &'a [usize],
}

/// What is measured of one day.
#[derive(Debug, Clone, Default)]
pub struct DayFigures {
    pub total_cost: f64,
    pub potential: Option<f64>,
    pub relative_gap: Option<f64>,
    pub selfish_gap: Option<f64>,
    /// The fraction of the recruits that was controlled, whether or not it complied.
    pub activity: f64,
    pub worst_detour: Option<f64>,
    pub diagnostics: Vec<f64>,
    /// Once elastic demand has settled. The total cost is then net of what those trips are worth.
    pub new_trips: Option<NewTrips>,
    /// On vehicles, their counts, and the part of them that was controlled.
    pub vehicles: Option<Box<(Events, f64)>>,
}

impl DayFigures {
    pub fn events(&self) -> Option<&Events> {
        self.vehicles.as_deref().map(|vehicles| &vehicles.0)
    }

    /// The total cost, unless some trip did not finish.
    pub fn complete_cost(&self) -> Option<f64> {
        self.events().is_none_or(|events| events.unfinished == 0).then_some(self.total_cost)
    }

    fn of(traffic: &Traffic) -> Self {
        let vehicles = traffic.vehicles.as_ref().map(|day| {
            let controlled =
                day.fleet.vehicles.iter().filter(|vehicle| vehicle.is_controlled).count();
            let share = controlled as f64 / day.fleet.vehicles.len().max(1) as f64;
            Box::new((vehicle_tables::events(&day.fleet, &day.loading), share))
        });
        Self { total_cost: traffic.total_cost(), vehicles, ..Self::default() }
    }
}

/// One pass through the days.
#[derive(Default)]
pub struct Replication {
    pub days: Vec<DayFigures>,
    pub oscillates: Option<bool>,
    /// With control, the figures once settled, on each of its draws.
    pub settled: Vec<DayFigures>,
    pub trip_costs: Option<TripCosts>,
    /// The rest is kept of the first replication only.
    pub observations: Vec<(usize, Observation)>,
    pub samples: Option<Samples>,
    pub last_day: Option<LastDay>,
    pub settled_traffic: Option<Traffic>,
    /// Kept if this is the only replication, to settle on further draws.
    settler: Option<Settler>,
}

impl Replication {
    /// `on_day` is called after each day.
    fn run(options: RunOptions, on_day: impl Fn()) -> Result<Self> {
        let RunOptions { scenario, world, replication, arm, .. } = options;
        let draws = Draws { seed: scenario.seed, replication: replication as u64 };
        let mut simulation = Simulation::new(world.clone(), draws);
        let (acting, is_baseline) = match arm {
            Arm::Main(controlling) => (controlling, false),
            Arm::Baseline => (None, true),
        };
        let is_compared = is_baseline || acting.is_some() || scenario.signal_tuning.is_some();
        let mut controller = acting.map(|controlling| controlling.start(&mut simulation));
        let (mut own, mut means, mut oscillation) =
            (Self::default(), RunningMeans::default(), OscillationTest::default());
        let is_first = replication == 0;
        let observed = if is_first && !is_baseline { options.observed } else { &[] };
        own.samples = (is_first && scenario.output.report)
            .then(|| Samples::new(world, (!is_baseline).then_some(observed)));
        own.trip_costs =
            is_compared.then(|| TripCosts::new(world, scenario.replications)).flatten();
        // With fixed routes a search would be most of a day's work, unless a limit needs one anyway.
        let searches_daily =
            world.discover || acting.is_some_and(|own| own.control.max_detour.is_some());

        for day in 1..=world.days {
            let traffic = match &mut controller {
                Some(controller) => controller.travel(&mut simulation)?,
                None => simulation.uncontrolled_traffic(),
            };
            let controlled = controller.as_ref().and_then(Controller::routes);
            let is_last = day == world.days;
            let is_measured =
                is_last || (!is_baseline && (searches_daily || day.is_power_of_two()));
            let mut figures = DayFigures {
                potential: simulation.potential(&traffic),
                activity: controller.as_ref().map_or(0.0, |own| own.plan().activity_on(day)),
                ..DayFigures::of(&traffic)
            };
            oscillation.add(world, day, &traffic.selfish);
            own.trip_costs.iter_mut().for_each(|costs| costs.add(day, &traffic));
            if let Some(diagnostics) = options.diagnostics.filter(|_| !is_baseline) {
                means.add(&simulation, &traffic);
                // On vehicles, the search for regret would be much of a day's work.
                let may_search =
                    is_measured && (!world.has_vehicles() || is_last || day.is_power_of_two());
                figures.diagnostics =
                    diagnostics.measure(&simulation, &traffic, &means, may_search);
            }
            own.samples.iter_mut().for_each(|samples| samples.add(&mut simulation, &traffic));
            if !observed.is_empty() {
                own.observations.extend(
                    simulation.observe(&traffic, observed).into_iter().map(|seen| (day, seen)),
                );
            }

            // Learning searches for new routes, and so often finds the least costs that the gap needs.
            let gap_terms = is_measured.then(|| simulation.gap_terms(&traffic, controlled));
            let sees_own_costs = simulation.first_class_sees_own_costs();
            let found = if is_last { None } else { simulation.advance(&traffic)? };
            if let Some(terms) = gap_terms {
                let mut least = found.unwrap_or_else(|| terms.least_costs(&world.game));
                (figures.relative_gap, figures.selfish_gap) =
                    (Some(terms.relative_gap(&least)), terms.selfish_gap(&least));
                let keeps_day = is_last && is_first;
                if !sees_own_costs
                    && (keeps_day || (controlled.is_some() && traffic.vehicles.is_none()))
                {
                    least[0] = simulation.least_costs(&traffic);
                }
                let detours =
                    controlled.map(|routes| detours(world, day, &traffic, routes, &least[0]));
                figures.worst_detour =
                    detours.iter().flatten().map(|detour| detour.0).reduce(f64::max);
                own.last_day = keeps_day.then(|| {
                    LastDay::new(
                        &simulation,
                        traffic,
                        controlled,
                        least.swap_remove(0),
                        detours.unwrap_or_default(),
                    )
                });
            }
            own.days.push(figures);
            on_day();
        }

        own.oscillates = oscillation.oscillates(world);
        if world.populations[0].departure_choice.is_some() {
            let last_phase = &own.days[world.timeline.on(world.days).first_day - 1..];
            let gaps: Vec<_> = last_phase.iter().map(|day| day.selfish_gap).collect();
            own.oscillates = own.oscillates.max(departures_circle(&gaps));
        }
        if is_compared {
            let mut settler = Settler::new(simulation, controller, scenario, draws);
            let mut settled = settler.settle(settling::first_draws(world, scenario.replications));
            own.add_settled(&settled);
            own.settled_traffic = settled.swap_remove(0).0.traffic.filter(|_| is_first);
            own.settler = (scenario.replications == 1).then_some(settler);
        }
        Ok(own)
    }

    fn add_settled(&mut self, settled: &[(Settled, Option<NewTrips>)]) {
        let figures = |&(ref settled, new_trips): &(Settled, Option<NewTrips>)| DayFigures {
            total_cost: settled.total_cost - new_trips.map_or(0.0, |new| new.benefit),
            new_trips,
            selfish_gap: Some(settled.relative_gap),
            ..settled.traffic.as_ref().map(DayFigures::of).unwrap_or_default()
        };
        self.settled.extend(settled.iter().map(figures));
    }

    /// The mean time on the road, unless some trip did not finish.
    pub fn mean_trip_seconds(&self) -> Option<f64> {
        let seconds = self.days.iter().map(|day| day.events()?.mean_trip_seconds);
        Some(seconds.sum::<Option<f64>>()? / self.days.len() as f64)
    }

    /// The mean total cost of a day, unless some trip did not finish.
    pub fn mean_cost(&self) -> Option<f64> {
        Some(
            self.days.iter().map(DayFigures::complete_cost).sum::<Option<f64>>()?
                / self.days.len() as f64,
        )
    }
}

/// Every replication, and if a policy changes anything, the same draws without it.
pub struct Replications {
    pub with: Vec<Replication>,
    pub without: Option<Vec<Replication>>,
    /// The names of the columns of [`DayFigures::diagnostics`].
    pub diagnostics: Vec<String>,
}

/// Simulates every replication of one arm.
pub fn replicate(
    (scenario, world): (&Scenario, &Arc<World>),
    arm: Arm,
    (diagnostics, observed): (Option<&Diagnostics>, &[usize]),
    progress: &dyn Progress,
) -> Result<Vec<Replication>> {
    let stage = if matches!(arm, Arm::Baseline) { "no control" } else { "days" };
    let counter = Counter::new(progress, stage, scenario.replications * world.days);
    let run = |replication: usize| {
        // A job that has been stopped then starts no more replications.
        counter.report();
        let options = RunOptions { scenario, world, arm, replication, diagnostics, observed };
        Replication::run(options, || counter.count())
    };
    (0..scenario.replications).into_par_iter().with_max_len(1).map(run).collect()
}

impl Replications {
    /// Settles a lone replication on more draws, if its saving is still too uncertain.
    pub fn narrow_settled_saving(&mut self) {
        let ([with], Some([without])) = (&mut self.with[..], self.without.as_deref_mut()) else {
            return;
        };
        let costs = |run: &Replication| run.settled.iter().map(DayFigures::complete_cost).collect();
        while let (Some::<Vec<_>>(own), Some::<Vec<_>>(none)) = (costs(with), costs(without))
            && let more @ 1.. = settling::further_draws(&own, &none)
        {
            [&mut *with, &mut *without].into_par_iter().for_each(|run| {
                let settled =
                    run.settler.as_mut().expect("a lone replication keeps it").settle(more);
                run.add_settled(&settled);
            });
        }
        (with.settler, without.settler) = (None, None);
    }

    /// A car's settled cost on every draw without control, and with it if a policy acts.
    pub fn settled_costs(&self, world: &World) -> [Vec<Option<f64>>; 2] {
        let cars: f64 = world.on(world.days).volumes.iter().sum();
        [self.baselines(), if self.without.is_some() { &self.with } else { &[] }].map(|runs| {
            runs.iter()
                .flat_map(|run| &run.settled)
                .map(|own| Some(own.complete_cost()? / cars))
                .collect()
        })
    }

    /// Those without control, which are the only ones if no policy acts.
    pub fn baselines(&self) -> &[Replication] {
        self.without.as_ref().unwrap_or(&self.with)
    }
}
