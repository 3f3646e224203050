//! Mirror descent with momentum and restart, as an argmin solver.
//!
//! It moves in the dual space, where a step is plain subtraction; whoever evaluates a point maps
//! it to shares. A step that raises the cost is taken back, and the momentum starts again.

use std::cell::RefCell;
use std::collections::VecDeque;

use argmin::core::{
    Error, Executor, Gradient, IterState, KV, Problem, Solver, TerminationReason, TerminationStatus,
};

use crate::control::log::{PlannerLog, Stop};

/// The step grows by the first factor until it is once too long. After that it grows by the
/// second, slowly enough for momentum to build between restarts.
const GROWTH: [f64; 2] = [1.4, 1.04];
/// Progress is judged over this many gradients.
const WINDOW: usize = 8;

/// A cost, and the direction in the dual space in which it rises.
#[derive(Debug, Clone, Default)]
pub struct Slope {
    pub cost: f64,
    pub direction: Vec<f64>,
}

/// How to descend.
#[derive(Debug, Clone, Copy)]
pub struct Descent<'a> {
    pub first_step: f64,
    pub max_gradients: usize,
    /// It stops once a window of gradients has saved less than this.
    pub tolerance: f64,
    pub log: &'a PlannerLog,
}

impl Descent<'_> {
    /// The best point found from `start`, with its last `bounded` coordinates kept from 0 to 1.
    pub fn run(
        self,
        start: Vec<f64>,
        bounded: usize,
        slope_at: impl FnMut(&[f64]) -> Slope,
    ) -> Vec<f64> {
        let solver = MirrorDescent {
            tolerance: self.tolerance,
            bounded,
            step: self.first_step,
            age: 0,
            has_overshot: false,
            anchor: start.clone(),
            slope: Slope::default(),
            recent_costs: VecDeque::new(),
        };
        let outcome = Executor::new(Objective(RefCell::new(slope_at)), solver)
            .configure(|state| {
                state.param(start).max_iters(self.max_gradients.saturating_sub(1) as u64)
            })
            .run();
        let mut state = outcome.expect("a slope never fails").state;
        let stop = match state.termination_status {
            TerminationStatus::Terminated(TerminationReason::SolverConverged) => Stop::Converged,
            _ => Stop::GradientLimit,
        };
        self.log.descent(state.iter as usize + 1, stop);
        state.take_param().unwrap_or_default()
    }
}

struct Objective<F>(RefCell<F>);

impl<F: FnMut(&[f64]) -> Slope> Gradient for Objective<F> {
    type Param = Vec<f64>;
    type Gradient = Slope;

    fn gradient(&self, point: &Vec<f64>) -> Result<Slope, Error> {
        Ok(self.0.borrow_mut()(point))
    }
}

type Point = IterState<Vec<f64>, (), (), (), (), f64>;

struct MirrorDescent {
    tolerance: f64,
    bounded: usize,
    step: f64,
    /// Steps since the last restart.
    age: usize,
    has_overshot: bool,
    /// Where the last step would have led without momentum.
    anchor: Vec<f64>,
    /// At the current point, which is the best so far.
    slope: Slope,
    recent_costs: VecDeque<f64>,
}

impl<O: Gradient<Param = Vec<f64>, Gradient = Slope>> Solver<O, Point> for MirrorDescent {
    fn name(&self) -> &str {
        "mirror descent with momentum and restart"
    }

    fn init(
        &mut self,
        problem: &mut Problem<O>,
        state: Point,
    ) -> Result<(Point, Option<KV>), Error> {
        self.slope = problem.gradient(&self.anchor)?;
        self.recent_costs.push_back(self.slope.cost);
        Ok((state.cost(self.slope.cost), None))
    }

    fn next_iter(
        &mut self,
        problem: &mut Problem<O>,
        mut state: Point,
    ) -> Result<(Point, Option<KV>), Error> {
        let mut point = state.take_param().unwrap_or_default();
        let momentum = self.age as f64 / (self.age as f64 + 3.0);
        let first_bounded = point.len() - self.bounded;
        let within =
            |index, value: f64| if index < first_bounded { value } else { value.clamp(0.0, 1.0) };
        let mut trial = Vec::with_capacity(point.len());
        for (index, anchor) in self.anchor.iter_mut().enumerate() {
            let plain = within(index, point[index] - self.step * self.slope.direction[index]);
            trial
                .push(within(index, plain + momentum * (plain - std::mem::replace(anchor, plain))));
        }
        let slope = problem.gradient(&trial)?;
        if slope.cost < self.slope.cost {
            (point, self.slope) = (trial, slope);
            self.step *= GROWTH[usize::from(self.has_overshot)];
            self.age += 1;
        } else {
            self.step *= if self.age == 0 { 0.25 } else { 0.5 };
            (self.age, self.has_overshot) = (0, true);
            self.anchor.copy_from_slice(&point);
        }
        self.recent_costs.push_back(self.slope.cost);
        if self.recent_costs.len() > WINDOW + 1 {
            self.recent_costs.pop_front();
        }
        Ok((state.param(point).cost(self.slope.cost), None))
    }

    fn terminate(&mut self, state: &Point) -> TerminationStatus {
        let saved = self.recent_costs[0] - state.cost;
        if self.recent_costs.len() > WINDOW && saved <= self.tolerance {
            return TerminationStatus::Terminated(TerminationReason::SolverConverged);
        }
        TerminationStatus::NotTerminated
    }
}
