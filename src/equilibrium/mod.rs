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
use std::num::Wrapping;

use serde::{Deserialize, Serialize};

use crate::math::vector::{add_scaled, dot, mean, sum_of};
use crate::model::cost::{LinkCosts, Objective, relative_gap};
use crate::routing::game::Game;
use crate::routing::{PerRoute, Routes};
use crate::support::error::{Result, positive};
use descent::Descent;
pub(crate) use detours::limit_detours;
use most_likely::make_most_likely;
use segment_pairs::{LinkValues, MANY_ROUTES, SegmentPairs};
pub(crate) use uniqueness::has_unique_split;

/// Each round removes all but this fraction of the excess cost among the known routes.
const ROUND_REDUCTION: f64 = 0.01;
/// So few are balanced to the last digit, which gives textbook cases their exact flows even where
/// the gap hardly depends on them.
const FEW_VARIABLES: usize = 8;
/// The solver gives up after this many rounds without a new best gap.
const PATIENCE: usize = 100;
/// At a looser gap, routes that tie cannot be told from those that nearly do.
const GAP_FOR_TIES: f64 = 1e-8;

/// Of a pair's many routes, one with less than this part of the busiest's flow is a sliver.
const SLIVER: f64 = 0.2;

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

    pub fn link_flows<'r>(&self, routes: impl IntoIterator<Item = &'r Routes>) -> Vec<f64> {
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

    /// The same without the slivers. On a street grid the most likely flows spread a pair over
    /// hundreds of routes, and whatever starts from them would pay for each on every day.
    pub(crate) fn main_routes(&self) -> Routes {
        let mut routes = self.routes().into_owned();
        routes.set_flows(|_, routes| {
            if self.has_most_likely_routes && routes.len() > MANY_ROUTES {
                let most = routes.iter().fold(0.0, |most, route| route.flow.max(most));
                let slivers = routes.iter_mut().filter(|route| route.flow < SLIVER * most);
                slivers.for_each(|route| route.flow = 0.0);
            }
        });
        routes.drop_unused();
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
    let mut first = solve_from(game, problem, classes, target, on_progress);
    if first.relative_gap > GAP_FOR_TIES.min(target.gap) {
        return first;
    }
    if make_most_likely(game, problem, &mut first).is_none() {
        first.classes.iter_mut().for_each(|class| class.routes.drop_unused());
        return first;
    }
    // Every route that nearly ties is known by now, so the gap can be measured without a search.
    let measure = Target { max_rounds: 0, ..target };
    let mut second =
        solve_from(game, Problem { discover: false, ..problem }, first.classes, measure, |_| {});
    second.classes.iter_mut().for_each(|class| class.routes.drop_unused());
    if second.relative_gap > target.gap {
        second = solve_from(game, problem, second.classes, target, |_| {});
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
    let (mut best_gap, mut best_round) = (f64::INFINITY, 0);
    let (mut last_gap, mut can_list) = (0.0, true);
    let mut balancer = Balancer::new(game, &classes[0].routes);
    for rounds in 0.. {
        let link_flows = problem.link_flows(classes.iter().map(|class| &class.routes));
        let prices = problem.costs.prices(problem.objective, &link_flows);
        for Class { routes, surcharge } in classes.iter_mut().filter(|_| problem.discover) {
            let prices = with_surcharge(&prices, surcharge.as_deref());
            let least = game.discover(routes, &prices);
            // A search finds one route per pair, and pairs on parallel links can need hundreds.
            if can_list && rounds > MANY_ROUTES && has_many_routes(routes) {
                can_list = game.add_tied_routes(routes, &prices, last_gap * mean(&least)).is_some();
            }
        }
        let segment_pairs = balancer.examine(problem, (&link_flows, &prices), &classes, &[]);
        let total = |cost: fn(&SegmentPairs) -> f64| segment_pairs.iter().map(cost).sum();
        let gap = relative_gap(total(SegmentPairs::excess_cost), total(SegmentPairs::least_cost));
        last_gap = gap;
        if gap < 0.99 * best_gap {
            (best_gap, best_round) = (gap, rounds);
        }
        let is_done = gap <= target.gap || rounds >= target.max_rounds.min(best_round + PATIENCE);
        if !is_done {
            on_progress((best_gap.ln() / target.gap.ln()).clamp(0.0, 1.0));
            balancer.shift(problem, &link_flows, segment_pairs, &mut classes, &[]);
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

/// Whether the mean pair has many routes, as on parallel links or a grid of equal blocks.
fn has_many_routes(routes: &Routes) -> bool {
    routes.count() > MANY_ROUTES * routes.blocks.last().map_or(0, |last| last.pairs().end)
}

/// Moves flow between known routes, a round at a time.
pub(crate) struct Balancer<'a> {
    descent: Descent<'a>,
    link_fingerprints: Vec<Wrapping<u64>>,
}

impl<'a> Balancer<'a> {
    pub fn new(game: &'a Game, routes: &Routes) -> Self {
        Self { descent: Descent::new(game.order()), link_fingerprints: routes.link_fingerprints() }
    }

    /// One round. The first few classes may have `rebates`, which come off their routes' prices.
    pub fn balance(
        &mut self,
        problem: Problem,
        link_flows: &[f64],
        classes: &mut [Class],
        rebates: &[PerRoute<f64>],
    ) {
        let prices = problem.costs.prices(problem.objective, link_flows);
        let segment_pairs = self.examine(problem, (link_flows, &prices), classes, rebates);
        self.shift(problem, link_flows, segment_pairs, classes, rebates);
    }

    fn examine(
        &self,
        problem: Problem,
        (link_flows, prices): (&[f64], &[f64]),
        classes: &[Class],
        rebates: &[PerRoute<f64>],
    ) -> Vec<SegmentPairs> {
        let fingerprints = &self.link_fingerprints;
        let of_class = |(index, Class { routes, surcharge }): (usize, &Class)| {
            let steepness = |link: usize| {
                // The count of routes gives most rounds random numbers of their own.
                let random = fingerprints[link] * Wrapping(2 * routes.count() as u64 + 1);
                random.0 as i64 as f64
                    * problem.costs.price(problem.objective, link, link_flows[link]).1
            };
            let steepness: Option<Vec<_>> =
                has_many_routes(routes).then(|| (0..prices.len()).map(steepness).collect());
            let prices = &with_surcharge(prices, surcharge.as_deref());
            let links = LinkValues { prices, fingerprints, steepness: steepness.as_deref() };
            SegmentPairs::new(routes, links, rebates.get(index))
        };
        classes.iter().enumerate().map(of_class).collect()
    }

    fn shift(
        &mut self,
        problem: Problem,
        link_flows: &[f64],
        segment_pairs: Vec<SegmentPairs>,
        classes: &mut [Class],
        rebates: &[PerRoute<f64>],
    ) {
        let mut variables = Vec::new();
        for (index, (segment_pairs, class)) in segment_pairs.iter().zip(&*classes).enumerate() {
            let mut own = segment_pairs.variables(&class.routes, rebates.get(index));
            if let Some(surcharge) = &class.surcharge {
                own.iter_mut().for_each(|variable| variable.charge(surcharge));
            }
            variables.append(&mut own);
        }
        let reduction = if variables.len() <= FEW_VARIABLES { 0.0 } else { ROUND_REDUCTION };
        self.descent.lacks_routes = problem.discover && has_many_routes(&classes[0].routes);
        let shifts = self.descent.balance(problem, link_flows, variables, reduction);
        let mut rest = &shifts[..];
        for (segment_pairs, class) in segment_pairs.into_iter().zip(classes) {
            let own;
            (own, rest) = rest.split_at(segment_pairs.len());
            segment_pairs.apply(own, &mut class.routes);
        }
    }
}
