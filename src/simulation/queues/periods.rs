//! From amounts of trips to whole vehicles in each period.
//!
//! The seed decides how many vehicles each pair has in each period, once and for all. A period is
//! one of departure, or where departures are chosen, one of wished arrival.

use rand_distr::{Distribution, Poisson, StandardUniform};

use crate::math::GOLDEN;
use crate::math::random::{Draws, Purpose};
use crate::model::demand::Demand;
use crate::model::departure_times::When;
use crate::model::periods::{OdPeriod, PairId, PeriodId, Periods};
use crate::model::time::Seconds;
use crate::support::error::{Result, error};
use crate::vehicles::{Departures, Fleet, Rounding, Settings};

/// The most periods.
const PERIOD_LIMIT: usize = 100_000;
/// The longest period of wished arrivals.
const WISH_PERIOD_S: f64 = 60.0;

/// The periods, and the part of a pair's trips in each unless its table says.
struct Profile {
    periods: Periods,
    weights: Vec<f64>,
    /// How long each of a table's numbered periods is.
    numbered_s: f64,
}

impl Profile {
    /// Each part of the profile is cut into equal periods, no longer than `period_s`.
    fn new(duration_s: f64, parts: &[f64], period_s: f64) -> Result<Self> {
        let span = duration_s / parts.len() as f64;
        let cuts = (span / period_s - 1e-9).ceil().max(1.0) as usize;
        let count = cuts.saturating_mul(parts.len());
        if count > PERIOD_LIMIT {
            return Err(
                error!(Limit: "{count} periods of departure pass the limit of {PERIOD_LIMIT}"),
            );
        }
        let total = parts.iter().sum::<f64>() * cuts as f64;
        let weights =
            parts.iter().flat_map(|part| std::iter::repeat_n(part / total, cuts)).collect();
        Ok(Self {
            periods: Periods { count, length: Seconds(span / cuts as f64) },
            weights,
            numbered_s: span,
        })
    }

    /// The periods that cover the times in a demand's tables, weighted by all those trips.
    fn of_tables(demand: &Demand, settings: &Settings) -> Result<Self> {
        demand.times().try_for_each(|times| times.fault.clone().map_or(Ok(()), Err))?;
        let numbered = demand.times().map(|times| times.period_count()).max().unwrap_or(0) as usize;
        let trips = || (0..demand.pairs().len()).filter_map(|pair| demand.times_of(pair)).flatten();
        let end = |(when, _): &(When, f64)| match *when {
            When::Between([from_s, to_s]) => to_s.max(from_s.next_up()),
            When::Period(_) => settings.duration_s,
        };
        let end_s = trips().map(end).fold(0.0, f64::max);
        let mut profile = match numbered {
            1..=PERIOD_LIMIT if end_s <= settings.duration_s => {
                Self::new(end_s, &vec![1.0; numbered], settings.period_s)?
            }
            _ => Self::new(
                (end_s / settings.period_s).ceil().max(1.0) * settings.period_s,
                &[1.0],
                settings.period_s,
            )?,
        };
        profile.numbered_s = settings.duration_s / numbered.max(1) as f64;
        let mut weights = vec![0.0; profile.periods.count];
        profile.spread(trips(), |period, trips| weights[period] += trips);
        let total: f64 = weights.iter().sum();
        Ok(Self { weights: weights.iter().map(|trips| trips / total).collect(), ..profile })
    }

    /// Shares out trips among the periods that their times overlap.
    fn spread<'a>(
        &self,
        trips: impl Iterator<Item = &'a (When, f64)>,
        mut add: impl FnMut(usize, f64),
    ) {
        let last = self.periods.count - 1;
        for &(when, trips) in trips {
            let span_s = match when {
                When::Between(span_s) => span_s,
                When::Period(number) => {
                    [number - 1, number].map(|count| f64::from(count) * self.numbered_s)
                }
            };
            let [from, to] = span_s.map(|time| time / self.periods.length.0);
            for period in (from as usize).min(last)..=(to as usize).min(last) {
                let overlap = to.min(period as f64 + 1.0) - from.max(period as f64);
                add(period, if to > from { trips * overlap.max(0.0) / (to - from) } else { trips });
            }
        }
    }
}

/// The settings with the times in a demand's tables as their profile, if there are any.
pub fn with_profile_of(demand: &Demand, settings: &Settings) -> Result<Settings> {
    if demand.times().next().is_none() {
        return Ok(settings.clone());
    }
    let Profile { periods, weights, .. } = Profile::of_tables(demand, settings)?;
    Ok(Settings {
        duration_s: periods.count as f64 * periods.length.0,
        profile: weights,
        ..settings.clone()
    })
}

/// Rounds a demand to whole vehicles in each period. Where departures are chosen, `wished_s` is the
/// widest span of wished arrivals.
pub fn by_period(
    demand: &Demand,
    (settings, wished_s): (&Settings, Option<f64>),
    seed: u64,
) -> Result<Demand> {
    Fleet::check_size(demand.counts().assigned)?;
    let profile = match (wished_s, demand.times().next()) {
        (Some(_), Some(_)) => {
            return Err(error!(
                "the table of trips says when they leave, and [departure_choice] lets them choose; remove one of the two"
            ));
        }
        (Some(span_s), None) => Profile::new(span_s.max(1.0), &[1.0], WISH_PERIOD_S)?,
        (None, Some(_)) => Profile::of_tables(demand, settings)?,
        (None, None) => Profile::new(settings.duration_s, &settings.profile, settings.period_s)?,
    };
    let usual = ends(profile.weights.iter().copied().enumerate());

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
        let own = demand.times_of(index as usize).map(|times| {
            let (mut parts, total) = (Vec::new(), times.iter().map(|own| own.1).sum::<f64>());
            profile.spread(times.iter(), |period, trips| parts.push((period, trips / total)));
            parts.sort_by_key(|part| part.0);
            ends(parts.into_iter())
        });
        let ends = own.as_ref().unwrap_or(&usual);
        let period =
            |place: &f64| ends[ends.partition_point(|end| end.1 <= *place).min(ends.len() - 1)].0;
        for run in places.chunk_by(|a, b| period(a) == period(b)) {
            let of = OdPeriod { pair: PairId(index), period: PeriodId(period(&run[0]) as u32) };
            listed.push((of, run.len() as f64));
        }
    }
    if listed.is_empty() {
        return Err(error!("the trips do not add up to one vehicle; raise demand.scale"));
    }
    Ok(demand.by_period(profile.periods, listed))
}

/// Lays the periods' parts end to end, and gives where each that has any ends.
fn ends(parts: impl Iterator<Item = (usize, f64)>) -> Vec<(usize, f64)> {
    let running = |sum: &mut f64, (period, part): (usize, f64)| {
        *sum += part;
        Some((period, *sum))
    };
    parts.filter(|part| part.1 > 0.0).scan(0.0, running).collect()
}
