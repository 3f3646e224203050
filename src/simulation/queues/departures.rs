//! A day's vehicles, with their times of departure.
//!
//! A replication decides where in its period each vehicle lies, and it lies there on every day.

use std::sync::Arc;

use rand_distr::{Distribution, StandardUniform};

use super::periods::by_period;
use crate::behaviour::Population;
use crate::math::random::{Draws, Purpose};
use crate::model::delay::DelayFunction;
use crate::model::demand::Demand;
use crate::model::timing::{DepartureChoice, Shifts};
use crate::routing::Routes;
use crate::routing::game::Game;
use crate::simulation::user_class::UserClass;
use crate::support::error::Result;
use crate::vehicles::{Departures, Fleet, Rounding, Schedule, Settings, Vehicle};

/// Like the golden ratio's, its multiples fill the unit interval evenly.
const SILVER: f64 = std::f64::consts::SQRT_2 - 1.0;

/// When the trips of a demand by period leave, and how freely.
#[derive(Debug, Clone, Default)]
pub struct Timing {
    pub kind: Departures,
    pub shifts: Shifts,
    /// Where departures are chosen, each pair's seconds on an empty network, without its junctions.
    free_s: Vec<f64>,
}

impl Timing {
    pub fn new(game: &Game, kind: Departures, populations: &[Population]) -> Self {
        let mut free_s = Vec::new();
        if populations.iter().any(|population| population.departure_choice.is_some()) {
            let links = game.network().graph().edge_weights();
            let mut times: Vec<_> = links.map(|link| link.delay.at(0.0).value).collect();
            times.resize(game.costs().fixed().len(), 0.0);
            let seconds = game.network().units.seconds.unwrap_or(1.0);
            free_s.extend(game.shortest_costs(&times).iter().map(|time| time * seconds));
        }
        Self { kind, shifts: Shifts::default(), free_s }
    }

    /// Whether any departure can move, so that the vehicles need their schedules.
    pub fn has_schedules(&self) -> bool {
        self.shifts.max_s > 0.0 || !self.free_s.is_empty()
    }

    /// That of a traveller who lies a fraction `place` of the way through a pair's period.
    pub fn schedule(
        &self,
        demand: &Demand,
        (pair, place): (usize, f64),
        choice: Option<DepartureChoice>,
    ) -> Schedule {
        let periods = demand.periods().expect("vehicles need a demand by period");
        let period = demand.od_period(pair).period;
        let Some(choice) = choice else {
            return Schedule::fixed(periods.time_in(period, place).0, self.shifts.cost);
        };
        let fraction = (period.index() as f64 + place) / periods.count as f64;
        let wished_s = choice.arrive_s[0] + fraction * choice.span_s();
        let (base_s, early, late) =
            (wished_s - self.free_s[pair], choice.early as f32, choice.late as f32);
        Schedule { base_s, usual_s: base_s, arrive_s: Some(wished_s), early, late }
    }
}

/// A day's vehicles, pair after pair, and within a pair in order of departure.
#[derive(Debug, Clone, Default)]
pub struct Travellers {
    /// They have no routes until they are given some.
    pub fleet: Fleet,
    /// Per vehicle, its pair's position in the demand by period.
    pub pairs: Vec<u32>,
    /// Per vehicle, its population.
    pub members: Vec<u16>,
}

impl Travellers {
    /// `trips` are those of each pair of a demand by period.
    pub fn new(
        demand: &Demand,
        trips: &[f64],
        populations: &[Population],
        timing: &Timing,
        draws: Draws,
    ) -> Self {
        let mut class_of = vec![0; populations.len()];
        for (class, index) in UserClass::of(populations).iter().zip(0..) {
            class.members.iter().for_each(|&member| class_of[member] = index);
        }
        let (mut random, mut all) = (draws.stream(0, Purpose::Departures), Self::default());
        let (mut rounding, mut pick) = (Rounding { carried: 0.5 }, 0.5);
        let (mut places, mut phase, mut schedules) = (Vec::new(), (None, 0.0), Vec::new());
        for (pair, &trips) in trips.iter().enumerate() {
            let (count, of) = (rounding.take(trips), demand.od_period(pair));
            places.clear();
            match timing.kind {
                Departures::Even => {
                    // One phase for all of a pair's periods keeps its headways equal across them.
                    if phase.0 != Some(of.pair) {
                        phase = (Some(of.pair), StandardUniform.sample(&mut random));
                    }
                    places.extend(
                        (0..count).map(|vehicle| (vehicle as f64 + phase.1) / count as f64),
                    );
                }
                Departures::Poisson => {
                    places
                        .extend((0..count).map(|_| -> f64 { StandardUniform.sample(&mut random) }));
                    places.sort_unstable_by(f64::total_cmp);
                }
            }
            for &place in &places {
                pick = (pick + SILVER).fract();
                let member = choose(populations.iter().map(|group| group.share_of(pair)), pick);
                let schedule =
                    timing.schedule(demand, (pair, place), populations[member].departure_choice);
                schedules.extend(timing.has_schedules().then_some(schedule));
                all.fleet.vehicles.push(Vehicle {
                    class: class_of[member],
                    size: populations[member].vehicle_size as f32,
                    ..Vehicle::car(schedule.base_s, 0)
                });
                all.pairs.push(pair as u32);
                all.members.push(member as u16);
            }
        }
        all.fleet.schedules = Arc::new(schedules);
        all
    }

    /// The vehicles of a game that is not split by period, on their free-flow routes. Their pairs
    /// are those of that game.
    pub fn at_free_flow(
        game: &Game,
        (settings, choice): (&Settings, Option<DepartureChoice>),
        draws: Draws,
    ) -> Result<Self> {
        let wished_s = choice.map(|choice| choice.span_s());
        let split = game.with_demand(by_period(game.demand(), (settings, wished_s), draws.seed)?);
        let (demand, mut everyone) = (split.demand(), Population::of_classes(split.demand()));
        everyone.iter_mut().for_each(|population| population.departure_choice = choice);
        let timing = Timing::new(&split, settings.departures, &everyone);
        let mut all = Self::new(demand, &demand.trips(), &everyone, &timing, draws);
        all.pairs.iter_mut().for_each(|pair| *pair = demand.od_period(*pair as usize).pair.0);
        all.send_along(&game.all_or_nothing(&game.costs().free_flow()));
        Ok(all)
    }

    /// Puts every vehicle on the first of its pair's routes.
    pub fn send_along(&mut self, routes: &Routes) {
        for (pair, vehicles) in by_pair(&self.pairs) {
            let route = self.fleet.add_route(&routes.of_pair(pair)[0].0);
            self.fleet.vehicles[vehicles].iter_mut().for_each(|vehicle| vehicle.route = route);
        }
    }
}

/// The option on which a number from 0 to 1 falls, when shares that add up to one lie end to end.
fn choose(shares: impl Iterator<Item = f64>, pick: f64) -> usize {
    let (mut end, mut chosen) = (0.0, 0);
    for (index, share) in shares.enumerate().filter(|option| option.1 > 0.0) {
        (end, chosen) = (end + share, index);
        if pick < end {
            break;
        }
    }
    chosen
}

/// The positions of one pair's vehicles, given each vehicle's pair in rising order.
pub fn of_pair(pairs: &[u32], pair: usize) -> std::ops::Range<usize> {
    let [first, end] =
        [pair, pair + 1].map(|pair| pairs.partition_point(|&own| (own as usize) < pair));
    first..end
}

/// The positions of the vehicles of each pair that has any, with that pair.
pub fn by_pair(pairs: &[u32]) -> impl Iterator<Item = (usize, std::ops::Range<usize>)> {
    pairs.chunk_by(|a, b| a == b).scan(0, |end, run| {
        *end += run.len();
        Some((run[0] as usize, *end - run.len()..*end))
    })
}
