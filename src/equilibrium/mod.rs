//! The user equilibrium and the system optimum, with their routes.
//!
//! The solver is route-based. Each round searches for cheaper routes, which also measures the gap.
//! `segment_pairs` then groups all pairs that face the same two alternatives into one variable, and
//! `descent` balances those variables, which are far fewer than the routes. Many route flows give
//! the same link flows, and `most_likely` picks one by a rule that does not depend on the solver.

mod descent;
mod detours;
pub mod dynamic;
mod most_likely;
mod segment_pairs;
mod uniqueness;

use std::borrow::Cow;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::math::vector::{add_scaled, dot, sum_of};
use crate::model::cost::{LinkCosts, Objective, relative_gap};
use crate::routing::Routes;
use crate::routing::game::Game;
use crate::support::error::{Result, positive};
use descent::Descent;
pub(crate) use detours::limit_detours;
use most_likely::most_likely;
use segment_pairs::SegmentPairs;
pub(crate) use uniqueness::has_unique_split;

/// Each round removes all but this fraction of the excess cost among the known routes.
const ROUND_REDUCTION: f64 = 0.03;
/// So few are balanced to the last digit, which gives textbook cases their exact flows even where
/// the gap hardly depends on them.
const FEW_VARIABLES: usize = 8;
/// The solver gives up after this many rounds without a new best gap.
const PATIENCE: usize = 100;
/// At a looser gap, routes that tie cannot be told from those that nearly do.
const GAP_FOR_TIES: f64 = 1e-8;

/// What to solve.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Problem<'a> {
    pub costs: &'a LinkCosts,
    pub objective: Objective,
    /// Link flows that count towards congestion but cannot be moved.
    pub background: Option<&'a [f64]>,
    /// Whether to use the whole network, or only the routes given at the start.
    pub discover: bool,
}

impl<'a> Problem<'a> {
    /// On the whole of an otherwise empty network.
    pub fn new(costs: &'a LinkCosts, objective: Objective) -> Self {
        Self { costs, objective, background: None, discover: true }
    }

    pub fn beside(self, background: &'a [f64]) -> Self {
        Self { background: Some(background), ..self }
    }

    fn link_flows<'r>(&self, routes: impl IntoIterator<Item = &'r Routes>) -> Vec<f64> {
        let mut flows = sum_of(routes.into_iter().map(Routes::link_flows));
        add_scaled(&mut flows, 1.0, self.background.unwrap_or_default());
        // A sample's background can be negative.
        flows.iter_mut().for_each(|flow| *flow = flow.max(0.0));
        flows
    }
}

/// When to stop: a scenario's `[equilibrium]`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Target {
    /// The relative gap to reach.
    pub gap: f64,
    /// The most rounds to spend on it.
    pub max_rounds: usize,
}

impl Default for Target {
    fn default() -> Self {
        Self { gap: 1e-10, max_rounds: 5000 }
    }
}

impl Target {
    /// This gap, with the default limit on rounds.
    pub fn gap(gap: f64) -> Self {
        Self { gap, ..Self::default() }
    }

    /// Checks that the gap is one that can be aimed for.
    pub fn check(self) -> Result<()> {
        positive("the gap", self.gap).map(drop)
    }
}

/// Travellers who see the same costs.
#[derive(Debug, Clone)]
pub struct Class {
    /// Their routes and flows.
    pub routes: Routes,
    /// What they see on each link on top of its cost.
    pub(crate) surcharge: Option<Vec<f64>>,
}

impl From<Routes> for Class {
    fn from(routes: Routes) -> Self {
        Self { routes, surcharge: None }
    }
}

/// Link prices as seen by those who pay a surcharge.
pub(crate) fn with_surcharge<'a>(prices: &'a [f64], surcharge: Option<&[f64]>) -> Cow<'a, [f64]> {
    let add = |extra: &[f64]| prices.iter().zip(extra).map(|(a, b)| (a + b).max(0.0)).collect();
    surcharge.map_or(prices.into(), add)
}

/// Balanced flows.
#[derive(Debug, Clone)]
pub struct Solution {
    /// The routes of each class. There is one class unless values of time differ.
    pub classes: Vec<Class>,
    /// The flow on each link.
    pub link_flows: Vec<f64>,
    /// The relative gap of exactly these flows.
    pub relative_gap: f64,
    /// How many rounds it took.
    pub rounds: usize,
    /// Whether the route flows are the most likely ones, and not merely some that fit.
    pub has_most_likely_routes: bool,
}

impl Solution {
    /// The Beckmann potential, with what each class sees on top of the costs.
    pub fn potential(&self, costs: &LinkCosts) -> f64 {
        let own_terms =
            |class: &Class| Some(dot(class.surcharge.as_ref()?, &class.routes.link_flows()));
        costs.potential(&self.link_flows) + self.classes.iter().filter_map(own_terms).sum::<f64>()
    }

    /// The routes of all classes together.
    pub fn routes(&self) -> Cow<'_, Routes> {
        let mut routes = Cow::Borrowed(&self.classes[0].routes);
        self.classes[1..].iter().for_each(|class| routes.to_mut().absorb(&class.routes, 1.0));
        routes
    }
}

/// Solves the game. `on_progress` hears how far along the solver is, from 0 to 1.
pub fn solve(
    game: &Game,
    objective: Objective,
    target: Target,
    on_progress: impl Fn(f64),
) -> Solution {
    let start = game.all_or_nothing(&game.costs().free_flow());
    let problem = Problem::new(game.costs(), objective);
    solve_most_likely(game, problem, vec![start.into()], target, on_progress)
}

/// As [`solve_from`], with the most likely route flows where the gap and the number of tied routes
/// allow. The problem must be on the whole network.
pub(crate) fn solve_most_likely(
    game: &Game,
    problem: Problem,
    classes: Vec<Class>,
    target: Target,
    on_progress: impl Fn(f64),
) -> Solution {
    let first = solve_from(game, problem, classes, target, on_progress);
    let is_exact = first.relative_gap <= GAP_FOR_TIES.min(target.gap);
    let Some(classes) = is_exact.then(|| most_likely(game, problem, &first)).flatten() else {
        return first;
    };
    // This measures the gap again, and restores it if the new split has cost a little.
    let second = solve_from(game, problem, classes, target, |_| {});
    if second.relative_gap > target.gap {
        return first;
    }
    Solution { rounds: first.rounds + second.rounds, has_most_likely_routes: true, ..second }
}

/// Moves the classes' flows until they solve the problem. Each pair keeps its total.
pub(crate) fn solve_from(
    game: &Game,
    problem: Problem,
    mut classes: Vec<Class>,
    target: Target,
    on_progress: impl Fn(f64),
) -> Solution {
    let link_fingerprints = classes[0].routes.link_fingerprints();
    let (mut best_gap, mut best_round) = (f64::INFINITY, 0);
    let mut descent = Descent::default();
    for rounds in 0.. {
        let link_flows = problem.link_flows(classes.iter().map(|class| &class.routes));
        let prices = problem.costs.prices(problem.objective, &link_flows);
        let examine = |class: &mut Class| {
            let prices = with_surcharge(&prices, class.surcharge.as_deref());
            if problem.discover {
                game.discover(&mut class.routes, &prices);
            }
            SegmentPairs::new(&class.routes, &prices, &link_fingerprints)
        };
        let segment_pairs: Vec<_> = classes.iter_mut().map(examine).collect();
        let total = |cost: fn(&SegmentPairs) -> f64| segment_pairs.iter().map(cost).sum();
        let gap = relative_gap(total(SegmentPairs::excess_cost), total(SegmentPairs::least_cost));
        if gap < 0.99 * best_gap {
            (best_gap, best_round) = (gap, rounds);
        }
        let is_done = gap <= target.gap || rounds >= target.max_rounds.min(best_round + PATIENCE);
        if !is_done {
            on_progress((best_gap.ln() / target.gap.ln()).clamp(0.0, 1.0));
            shift_flows(&mut descent, problem, &link_flows, segment_pairs, &mut classes);
        }
        if problem.discover {
            classes.iter_mut().for_each(|class| class.routes.drop_unused());
        }
        if is_done {
            on_progress(1.0);
            return Solution {
                classes,
                link_flows,
                relative_gap: gap,
                rounds,
                has_most_likely_routes: false,
            };
        }
    }
    unreachable!("the rounds are limited")
}

fn shift_flows(
    descent: &mut Descent,
    problem: Problem,
    link_flows: &[f64],
    segment_pairs: Vec<SegmentPairs>,
    classes: &mut [Class],
) {
    let mut variables = Vec::new();
    for (segment_pairs, class) in segment_pairs.iter().zip(&*classes) {
        let mut own = segment_pairs.variables(&class.routes);
        if let Some(surcharge) = &class.surcharge {
            own.iter_mut().for_each(|variable| variable.charge(surcharge));
        }
        variables.append(&mut own);
    }
    let reduction = if variables.len() <= FEW_VARIABLES { 0.0 } else { ROUND_REDUCTION };
    let shifts = descent.balance(problem, link_flows, &variables, reduction);
    // Freeing a million of them on one thread would be a noticeable part of a round.
    variables.into_par_iter().with_min_len(10_000).for_each(drop);
    let mut rest = &shifts[..];
    for (segment_pairs, class) in segment_pairs.into_iter().zip(classes) {
        let own;
        (own, rest) = rest.split_at(segment_pairs.len());
        segment_pairs.apply(own, &mut class.routes);
    }
}
