//! A sweep's runs, and how its policies compare.

use crate::control::PolicyName;
use crate::study::results::summary::{Interval, Summary};

/// Every run of a sweep.
#[derive(Debug, Clone)]
pub struct SweepRuns {
    /// The keys that vary.
    pub keys: Vec<String>,
    /// In order.
    pub runs: Vec<SweepRun>,
    /// If policies are compared, the leader at each setting of the other keys.
    pub leads: Vec<Lead>,
}

/// One run of a sweep.
#[derive(Debug, Clone)]
pub struct SweepRun {
    /// Counted from 1.
    pub number: usize,
    /// One for each key.
    pub values: Vec<String>,
    /// What it found.
    pub summary: Summary,
}

/// The two policies that save most, among runs that differ in nothing else.
#[derive(Debug, Clone)]
pub struct Lead {
    /// The other keys with their values, in words.
    pub setting: String,
    /// Whether the savings are those once settled, and not those over the days.
    pub is_settled: bool,
    /// The best run, by position.
    pub first: usize,
    /// The next best.
    pub second: usize,
    /// How much more the first saves a trip, on the same draws, in the network's unit.
    pub margin: Interval,
}

impl Lead {
    /// Whether a policy aims at the optimum whatever share it is given, so that it is no fair rival.
    pub fn ignores_share(policy: PolicyName) -> bool {
        matches!(policy, PolicyName::Tolls | PolicyName::MinShare)
    }
}
