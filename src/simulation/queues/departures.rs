//! From amounts of trips to whole vehicles with times of departure.
//!
//! The seed decides how many vehicles each pair has in each period, once and for all. A replication
//! decides when in their periods they leave, and they leave then on every day.

use rand_distr::{Distribution, Poisson, StandardUniform};

use crate::behaviour::Population;
use crate::math::random::{Draws, Purpose};
use crate::model::demand::Demand;
use crate::model::periods::{OdPeriod, PairId, PeriodId, Periods};
use crate::model::time::Seconds;
use crate::routing::Routes;
use crate::routing::game::Game;
use crate::simulation::user_class::UserClass;
use crate::support::error::{Result, error};
use crate::vehicles::{Departures, Fleet, Rounding, Settings, Vehicle};

/// Steps of these sizes fill the unit interval evenly, however soon they stop.
pub const GOLDEN: f64 = 0.618_033_988_749_894_9;
const SILVER: f64 = std::f64::consts::SQRT_2 - 1.0;

/// The most periods of departure.
const PERIOD_LIMIT: usize = 100_000;

/// Rounds a demand to whole vehicles in each period of departure.
pub fn by_period(demand: &Demand, settings: &Settings, seed: u64) -> Result<Demand> {
    Fleet::check_size(demand.counts().assigned)?;
    // Each period of the profile is cut into equal parts, no longer than those that are measured.
    let span = settings.duration_s / settings.profile.len() as f64;
    let parts = (span / settings.period_s - 1e-9).ceil().max(1.0) as usize;
    let periods =
        Periods { count: parts * settings.profile.len(), length: Seconds(span / parts as f64) };
    if periods.count > PERIOD_LIMIT {
        return Err(
            error!(Limit: "{} periods of departure pass the limit of {PERIOD_LIMIT}", periods.count),
        );
    }
    let total = settings.profile.iter().sum::<f64>() * parts as f64;
    let weights =
        settings.profile.iter().flat_map(|weight| std::iter::repeat_n(weight / total, parts));
    let ends: Vec<f64> = weights
        .scan(0.0, |sum, weight| {
            *sum += weight;
            Some(*sum)
        })
        .collect();

    let mut random = Draws { seed, replication: 0 }.stream(0, Purpose::Travellers);
    let mut rounding = Rounding { carried: StandardUniform.sample(&mut random) };
    let mut phase: f64 = StandardUniform.sample(&mut random);
    let (mut listed, mut places) = (Vec::new(), Vec::new());
    for (pair, index) in demand.pairs().iter().zip(0..) {
        places.clear();
        match settings.departures {
            Departures::Even => {
                let count = rounding.take(pair.trips);
                phase = (phase + if count > 0 { GOLDEN } else { 0.0 }).fract();
                places.extend((0..count).map(|vehicle| (vehicle as f64 + phase) / count as f64));
            }
            Departures::Poisson => {
                let count = Poisson::new(pair.trips).map_or(0.0, |law| law.sample(&mut random));
                places.extend(
                    (0..count as usize).map(|_| -> f64 { StandardUniform.sample(&mut random) }),
                );
                places.sort_unstable_by(f64::total_cmp);
            }
        }
        let period = |place: &f64| ends.partition_point(|end| end <= place).min(periods.count - 1);
        for run in places.chunk_by(|a, b| period(a) == period(b)) {
            let of = OdPeriod { pair: PairId(index), period: PeriodId(period(&run[0]) as u32) };
            listed.push((of, run.len() as f64));
        }
    }
    if listed.is_empty() {
        return Err(error!("the trips do not add up to one vehicle; raise demand.scale"));
    }
    Ok(demand.by_period(periods, listed))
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
        kind: Departures,
        draws: Draws,
    ) -> Self {
        let periods = demand.periods().expect("vehicles need a demand by period");
        let mut class_of = vec![0; populations.len()];
        for (class, index) in UserClass::of(populations).iter().zip(0..) {
            class.members.iter().for_each(|&member| class_of[member] = index);
        }
        let (mut random, mut all) = (draws.stream(0, Purpose::Departures), Self::default());
        let (mut rounding, mut pick) = (Rounding { carried: 0.5 }, 0.5);
        let (mut places, mut phase) = (Vec::new(), (None, 0.0));
        for (pair, &trips) in trips.iter().enumerate() {
            let (count, of) = (rounding.take(trips), demand.od_period(pair));
            places.clear();
            match kind {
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
                all.fleet.vehicles.push(Vehicle {
                    class: class_of[member],
                    size: populations[member].vehicle_size as f32,
                    ..Vehicle::car(periods.time_in(of.period, place).0, 0)
                });
                all.pairs.push(pair as u32);
                all.members.push(member as u16);
            }
        }
        all
    }

    /// The vehicles of a game that is not split by period, on their free-flow routes. Their pairs
    /// are those of that game.
    pub fn at_free_flow(game: &Game, settings: &Settings, draws: Draws) -> Result<Self> {
        let demand = by_period(game.demand(), settings, draws.seed)?;
        let everyone = Population::of_classes(&demand);
        let mut all = Self::new(&demand, &demand.trips(), &everyone, settings.departures, draws);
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
pub fn choose(shares: impl Iterator<Item = f64>, pick: f64) -> usize {
    let (mut end, mut chosen) = (0.0, 0);
    for (index, share) in shares.enumerate().filter(|option| option.1 > 0.0) {
        (end, chosen) = (end + share, index);
        if pick < end {
            break;
        }
    }
    chosen
}

/// The positions of the vehicles of each pair that has any, with that pair.
pub fn by_pair(pairs: &[u32]) -> impl Iterator<Item = (usize, std::ops::Range<usize>)> {
    pairs.chunk_by(|a, b| a == b).scan(0, |end, run| {
        *end += run.len();
        Some((run[0] as usize, *end - run.len()..*end))
    })
}
