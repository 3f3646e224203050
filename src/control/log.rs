//! A record of what a planner did.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

/// Why a descent ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    /// Its latest gradients gained too little to go on.
    Converged,
    /// It had used all the gradients that it was allowed.
    GradientLimit,
}

/// A plan or a policy that was tried in the simulator.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    /// What it is.
    pub name: String,
    /// The planner's objective in that trial, as a total cost per day. It is absent if the trial
    /// left vehicles on the road.
    pub cost: Option<f64>,
}

/// What a planner did, before day 1 and in any later replanning.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct PlannerWork {
    /// How many gradients it took.
    pub gradients: usize,
    /// How many of its descents ended for each reason.
    pub stopped: BTreeMap<Stop, usize>,
    /// How many pairs it planned on, if they were a sample.
    pub sample: Option<usize>,
    /// The starting points that it could not compute, each with the cause.
    pub failed_starts: Vec<String>,
    /// What it tried in the simulator.
    pub candidates: Vec<Candidate>,
    /// The one that it chose.
    pub chosen: Option<String>,
    /// No routing within the budget closes more of the gap than this once settled. It is known only
    /// for small networks on the static model.
    #[serde(default)]
    pub gap_closed_settled_bound: Option<f64>,
}

/// Collects a planner's work from any thread.
#[derive(Debug, Clone, Default)]
pub struct PlannerLog(Arc<Mutex<PlannerWork>>);

impl PlannerLog {
    /// All the work so far, unless there was none.
    pub fn work(&self) -> Option<PlannerWork> {
        Some(self.record(|work| work.clone())).filter(|work| *work != PlannerWork::default())
    }

    pub(crate) fn record<T>(&self, change: impl FnOnce(&mut PlannerWork) -> T) -> T {
        change(&mut self.0.lock().expect("nothing panics while it writes the log"))
    }

    pub(crate) fn descent(&self, gradients: usize, stop: Stop) {
        self.record(|work| {
            work.gradients += gradients;
            *work.stopped.entry(stop).or_default() += 1;
        });
    }
}
