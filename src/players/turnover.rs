//! When players join and leave.

use rand_chacha::ChaCha8Rng;
use rand_distr::{Distribution, Exp1, StandardUniform};

use crate::support::error::{Result, error, non_negative, positive};

/// How the head count changes.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Turnover {
    /// It does not.
    #[default]
    None,
    /// One player joins or leaves at the end of every interval of this length. The odds of joining
    /// are the first head count to the present one, which keeps the two close.
    Every(f64),
    /// Players arrive at random, and each stays for an exponential time.
    Poisson {
        /// Arrivals per unit of time.
        arrival_rate: f64,
        /// The rate at which each player leaves.
        departure_rate: f64,
    },
    /// At each time, the head count becomes the number beside it.
    Schedule(Vec<(f64, u64)>),
}

impl Turnover {
    /// Checks that its times and rates make sense.
    pub fn check(&self) -> Result<()> {
        match self {
            Self::None => Ok(()),
            Self::Every(interval) => positive("the interval between changes", *interval).map(drop),
            Self::Poisson { arrival_rate, departure_rate } => {
                non_negative("the arrival rate", *arrival_rate)?;
                non_negative("the departure rate", *departure_rate).map(drop)
            }
            Self::Schedule(points) if points.is_sorted_by(|a, b| a.0 < b.0) => {
                points.iter().try_for_each(|point| non_negative("a time", point.0).map(drop))
            }
            Self::Schedule(_) => {
                Err(error!("a schedule needs [time, count] points in rising time"))
            }
        }
    }

    /// About how many join or leave within `duration`, and the most that are present at once.
    pub(crate) fn extent(&self, first: u64, duration: f64) -> (f64, f64) {
        let first = first as f64;
        match self {
            Self::None => (0.0, first),
            Self::Every(interval) => (duration / interval, first),
            Self::Poisson { arrival_rate, departure_rate } => {
                let arrivals = arrival_rate * duration;
                let departures = (first + arrivals) * (departure_rate * duration).min(1.0);
                let level = (first + arrivals).min(arrival_rate / departure_rate);
                (arrivals + departures, first.max(level))
            }
            Self::Schedule(points) => {
                let (mut changes, mut most, mut before) = (0.0, first, first);
                for point in points.iter().filter(|point| point.0 <= duration) {
                    let count = point.1 as f64;
                    changes += (count - before).abs();
                    (most, before) = (most.max(count), count);
                }
                (changes, most)
            }
        }
    }

    /// The time of the change that follows `done` others, and the head count after it.
    pub(super) fn next(
        &self,
        (done, now): (usize, f64),
        [first, present]: [u64; 2],
        stream: &mut ChaCha8Rng,
    ) -> Option<(f64, u64)> {
        let (time, joining, leaving) = match self {
            Self::None => return None,
            Self::Schedule(points) => return points.get(done).copied(),
            Self::Every(interval) => ((done + 1) as f64 * interval, first as f64, present as f64),
            Self::Poisson { arrival_rate, departure_rate } => {
                let (leaving, wait): (_, f64) =
                    (departure_rate * present as f64, Exp1.sample(stream));
                (now + wait / (arrival_rate + leaving), *arrival_rate, leaving)
            }
        };
        let fraction: f64 = StandardUniform.sample(stream);
        let leaves = fraction * (joining + leaving) < leaving;
        time.is_finite().then(|| (time, if leaves { present - 1 } else { present + 1 }))
    }
}
