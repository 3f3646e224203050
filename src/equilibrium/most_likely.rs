//! The most likely route flows: of all that make an equilibrium, those of greatest entropy (Rossi,
//! McNeil and Hendrickson, 1989). They are unique, and they are proportional: all pairs that face
//! the same two alternative segments split between them alike (Bar-Gera and Boyce, 1999).
//!
//! Among a pair's tied routes, each has a share in proportion to `exp(-Σ λ)`, summed over its
//! links. The multipliers λ make the link flows equal the known ones, x, and so they minimise
//!
//! ```text
//! Σ_pairs trips ln Σ_routes exp(-Σ λ)  +  Σ_links λ x
//! ```
//!
//! A link whose price does not depend on its flow may carry any flow, and has no multiplier.
//! Newton's method finds the others. The problem is small, since pairs with the same alternatives
//! count as one, and so do links that are always taken together.

use std::hash::BuildHasher;

use rand_chacha::rand_core::Rng;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::descent::Comparer;
use super::{Problem, Solution, with_surcharge};
use crate::math::cholesky::SymmetricMatrix;
use crate::math::random::{Draws, Purpose};
use crate::math::vector::{add_scaled, dot, mean};
use crate::routing::game::Game;
use crate::routing::{RouteBlock, Routes};

/// Routes tie if their prices differ by less than this part of a mean trip's.
const TIE_TOLERANCE: f64 = 1e-6;
/// Before the multipliers, a route at that tolerance has a log-share this far below the cheapest.
const TIE_PENALTY: f64 = 15.0;
/// Routes with a smaller share are those that no equilibrium uses.
const LEAST_SHARE: f64 = 1e-6;
/// Newton's method stops when a step promises less than this per trip that has a choice.
const TOLERANCE: f64 = 1e-10;
/// This part of the gradient is added to the Hessian's diagonal, which bounds the first steps.
const DAMPING: f64 = 0.01;
const MAX_STEPS: usize = 100;
const MAX_HALVINGS: i32 = 20;
/// The most multipliers. Each Newton step factorises a square matrix of this size.
const MULTIPLIER_LIMIT: usize = 3000;

/// Gives a solution its most likely route flows, unless too many routes tie. Either way it gains
/// routes that have no flow.
pub fn make_most_likely(game: &Game, problem: Problem, solution: &mut Solution) -> Option<()> {
    let Solution { link_flows: flows, classes, .. } = solution;
    let prices = problem.costs.prices(problem.objective, flows);
    let tolerance = TIE_TOLERANCE * dot(flows, &prices) / game.demand().counts().assigned;
    let (mut choices, mut members) = (Vec::new(), Vec::new());
    for class in classes.iter_mut() {
        let prices = with_surcharge(&prices, class.surcharge.as_deref());
        game.add_tied_routes(&mut class.routes, &prices, tolerance)?;
        let penalty = TIE_PENALTY / tolerance.max(f64::MIN_POSITIVE * TIE_PENALTY);
        members.push(group(&class.routes, &prices, penalty, &mut choices));
    }

    // An empty link's tangent is flat even where its price is not, so this looks further.
    let more = mean(flows);
    let congests = |link: usize| {
        problem.costs.price(problem.objective, link, flows[link] + more).0 > prices[link]
    };
    let multipliers = number_links(&mut choices, flows.len(), congests);
    if multipliers > MULTIPLIER_LIMIT {
        return None;
    }
    let multipliers = keep_independent(&mut choices, multipliers);
    fit(&mut choices, multipliers)?;

    for (class, members) in classes.iter_mut().zip(members) {
        (class.routes.blocks.par_iter_mut().zip(members)).for_each(|(block, members)| {
            members.iter().for_each(|member| member.split(&choices[member.choice], block));
        });
    }
    Some(())
}

/// The alternatives that some pairs all face.
struct Choice {
    trips: f64,
    routes: Vec<Alternative>,
}

struct Alternative {
    /// The links that it takes and the first route does not, with 1, and the reverse, with -1.
    /// Later they are numbered as multipliers.
    terms: Vec<(usize, f64)>,
    penalty: f64,
    known_flow: f64,
    share: f64,
}

/// A pair that faces a choice.
struct Member {
    choice: usize,
    /// Where its routes are in their block, in the choice's order.
    routes: Vec<usize>,
}

impl Member {
    fn split(&self, choice: &Choice, block: &mut RouteBlock) {
        let shares =
            choice.routes.iter().map(|r| if r.share < LEAST_SHARE { 0.0 } else { r.share });
        let trips: f64 = self.routes.iter().map(|&route| block.routes[route].flow).sum();
        let scale = trips / shares.clone().sum::<f64>();
        self.routes.iter().zip(shares).for_each(|(&r, share)| block.routes[r].flow = scale * share);
    }
}

/// Adds the distinct choices of one class, and returns each block's members.
fn group(
    routes: &Routes,
    prices: &[f64],
    penalty: f64,
    choices: &mut Vec<Choice>,
) -> Vec<Vec<Member>> {
    // Short enough that a route's sum does not wrap, so that all pairs sort alternatives alike.
    let fingerprints: Vec<_> = routes.link_fingerprints().iter().map(|f| f.0 >> 20).collect();
    let (mut numbers, mut differences) = (FxHashMap::default(), Vec::new());
    // Per new choice, the block and the routes of its first member.
    let (earlier, mut firsts) = (choices.len(), Vec::new());
    let of_block = |(home, block): (usize, &RouteBlock)| {
        let (fingerprints, prices) = (block.sums(&fingerprints), block.sums(prices));
        let spans = (0..block.pairs().len()).map(|local| block.span(local));
        let member = |span: std::ops::Range<usize>| {
            let fingerprint = |route: &usize| fingerprints.along(&block.routes[*route]);
            let least = prices.least(&block.routes[span.clone()]).1;
            let mut routes: Vec<_> = span.collect();
            routes.sort_unstable_by_key(fingerprint);
            differences.clear();
            differences.extend(routes.iter().map(|r| fingerprint(r) - fingerprint(&routes[0])));
            let choice =
                *numbers.entry(FxBuildHasher.hash_one(&differences)).or_insert_with(|| {
                    let alternative = |&route: &usize| Alternative {
                        terms: Vec::new(),
                        penalty: (penalty * (prices.along(&block.routes[route]) - least))
                            .min(TIE_PENALTY),
                        known_flow: 0.0,
                        share: 0.0,
                    };
                    choices.push(Choice {
                        trips: 0.0,
                        routes: routes.iter().map(alternative).collect(),
                    });
                    firsts.push((home, routes.clone()));
                    choices.len() - 1
                });
            let Choice { trips, routes: alternatives } = &mut choices[choice];
            for (alternative, &route) in alternatives.iter_mut().zip(&routes) {
                alternative.known_flow += block.routes[route].flow;
                *trips += block.routes[route].flow;
            }
            Member { choice, routes }
        };
        spans.filter(|span| span.len() > 1).map(member).collect()
    };
    let members = routes.blocks.iter().enumerate().map(of_block).collect();
    choices[earlier..].par_iter_mut().zip(firsts).with_min_len(16).for_each_init(
        || Comparer::new(routes.link_count()),
        |comparer, (choice, (home, own))| {
            for (alternative, &route) in choice.routes.iter_mut().zip(&own).skip(1) {
                let variable = comparer.variable(&routes.blocks[home], [own[0], route], [0.0; 2]);
                alternative.terms = variable.terms().collect();
            }
        },
    );
    members
}

/// Keeps one of each set of congestible links that are always taken together or instead of one
/// another, numbers those, and returns their count.
fn number_links(
    choices: &mut [Choice],
    link_count: usize,
    congests: impl Fn(usize) -> bool,
) -> usize {
    // Per link: a random-looking sum that stands for its terms, and how many they are.
    let mut patterns = vec![(0_i64, 0_usize); link_count];
    let mut stream = Draws::default().stream(1, Purpose::Fingerprints);
    for route in choices.iter().flat_map(|choice| &choice.routes) {
        let fingerprint = stream.next_u64() as i64;
        for &(link, sign) in &route.terms {
            let (pattern, uses) = &mut patterns[link];
            (*pattern, *uses) =
                (pattern.wrapping_add(fingerprint.wrapping_mul(sign as i64)), *uses + 1);
        }
    }
    // The rarest go first, which keeps the factorisation sparse.
    let key = |&link: &usize| (patterns[link].1, patterns[link].0.unsigned_abs());
    let mut kept: Vec<_> = (0..link_count).filter(|&l| patterns[l].1 > 0 && congests(l)).collect();
    kept.sort_by_key(key);
    kept.dedup_by_key(|link| key(link));
    renumber(choices, link_count, &kept)
}

/// Drops the multipliers of links whose flows follow from the others', and counts the rest.
fn keep_independent(choices: &mut [Choice], count: usize) -> usize {
    let mut products = SymmetricMatrix::new(count);
    let routes = choices.iter().flat_map(|choice| &choice.routes);
    routes.for_each(|route| products.add_square(1.0, &route.terms));
    let is_independent = products.independent_rows();
    renumber(choices, count, &(0..count).filter(|&link| is_independent[link]).collect::<Vec<_>>())
}

/// Numbers the `kept` links of `count` in that order, drops the other terms, and counts those links.
fn renumber(choices: &mut [Choice], count: usize, kept: &[usize]) -> usize {
    let mut numbers = vec![None; count];
    kept.iter().enumerate().for_each(|(number, &link)| numbers[link] = Some(number));
    choices.par_iter_mut().with_min_len(16).flat_map_iter(|choice| &mut choice.routes).for_each(
        |route| {
            route
                .terms
                .retain_mut(|(link, _)| numbers[*link].map(|number| *link = number).is_some());
            // A route that repeats a link has it as one term.
            route.terms.sort_unstable_by_key(|term| term.0);
            route
                .terms
                .dedup_by(|next, term| (next.0 == term.0).then(|| term.1 += next.1).is_some());
        },
    );
    kept.len()
}

/// Sets the shares at the minimum, if it is found.
fn fit(choices: &mut [Choice], count: usize) -> Option<()> {
    let tolerance = TOLERANCE * choices.iter().map(|choice| choice.trips).sum::<f64>();
    let mut multipliers = vec![0.0; count];
    let (mut value, mut gradient) = evaluate(choices, &multipliers);
    for _ in 0..MAX_STEPS {
        let step = hessian(choices, &gradient).solve(gradient.clone());
        let promise = dot(&gradient, &step);
        (multipliers, value, gradient) = (0..MAX_HALVINGS).find_map(|halvings| {
            let (length, mut trial) = (0.5_f64.powi(halvings), multipliers.clone());
            add_scaled(&mut trial, -length, &step);
            let (lower, gradient) = evaluate(choices, &trial);
            (lower <= value - 0.1 * length * promise + tolerance)
                .then_some((trial, lower, gradient))
        })?;
        if promise <= tolerance {
            return Some(());
        }
    }
    None
}

/// Sets the shares, and returns the function's value and gradient.
fn evaluate(choices: &mut [Choice], multipliers: &[f64]) -> (f64, Vec<f64>) {
    let (mut value, mut gradient) = (0.0, vec![0.0; multipliers.len()]);
    for Choice { trips, routes } in choices {
        let mut top = f64::MIN;
        for route in routes.iter_mut() {
            let sum: f64 = route.terms.iter().map(|&(link, sign)| sign * multipliers[link]).sum();
            value += route.known_flow * sum;
            route.share = -sum - route.penalty;
            top = top.max(route.share);
        }
        routes.iter_mut().for_each(|route| route.share = (route.share - top).exp());
        let total: f64 = routes.iter().map(|route| route.share).sum();
        value += *trips * (top + total.ln());
        for route in routes {
            route.share /= total;
            let shortfall = route.known_flow - *trips * route.share;
            route.terms.iter().for_each(|&(link, sign)| gradient[link] += sign * shortfall);
        }
    }
    (value, gradient)
}

/// The sum of each choice's covariance of the terms, damped.
fn hessian(choices: &[Choice], gradient: &[f64]) -> SymmetricMatrix {
    let mut hessian = SymmetricMatrix::new(gradient.len());
    let (mut means, mut mean_terms) = (vec![0.0; gradient.len()], Vec::new());
    for Choice { trips, routes } in choices {
        for route in routes {
            hessian.add_square(trips * route.share, &route.terms);
            route.terms.iter().for_each(|&(link, sign)| means[link] += sign * route.share);
        }
        mean_terms.clear();
        let links = routes.iter().flat_map(|route| &route.terms).map(|term| term.0);
        let terms = links.map(|link| (link, std::mem::take(&mut means[link])));
        mean_terms.extend(terms.filter(|term| term.1 != 0.0));
        mean_terms.sort_unstable_by_key(|term| term.0);
        hessian.add_square(-trips, &mean_terms);
    }
    for (link, slope) in gradient.iter().enumerate() {
        hessian.add_square(DAMPING * slope.abs(), &[(link, 1.0)]);
    }
    hessian
}
