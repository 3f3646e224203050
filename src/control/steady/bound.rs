//! A bound on what any routing of the recruits can achieve once the rest have settled.
//!
//! Let x be the settled link flows, and e those of the equilibrium. Settled drivers gain nothing by
//! going back to their routes at e, and at e nobody gained by changing. Adding the two conditions,
//! with `h = cost(x) - cost(e)` on each link, gives `Σ h (x - e) <= Σ h Δ`, where Δ is the flow that
//! the recruits themselves have moved. On a link, Δ is at most all the recruits, and at least minus
//! those that use it at e. So every settled x has
//!
//! ```text
//! Σ_links h (x - e - the end of Δ's range that has h's sign)  <=  0
//! ```
//!
//! A linear program minimises the total cost under that condition, with each link's term and total
//! cost replaced by lines beneath them. It lets the same recruits act on all links at once, so it
//! is exact on two roads, and rules out little on a network with many.

use good_lp::{Expression, ProblemVariables, Solution, SolverModel, default_solver, variable};

use super::stake;
use crate::control::plan::Plan;
use crate::control::settings::Control;
use crate::math::roots::root;
use crate::math::vector::dot;
use crate::model::cost::{Objective, is_closed};
use crate::model::network::LinkId;
use crate::simulation::{Conditions, World};

/// The program is solved for networks of up to so many links.
const LINK_LIMIT: usize = 100;
/// How many lines lie beneath each function.
const LINES: usize = 24;
/// At how many flows a line is checked against its function.
const POINTS: usize = 40 * LINES;

/// The most of the gap from equilibrium to optimum that can be closed once settled. There is none
/// if the network is too large, if values of time differ, or if there is no gap.
pub fn settled_bound(world: &World, control: &Control, plan: &Plan) -> Option<f64> {
    let conditions = world.on(world.days);
    let Conditions { costs, equilibrium, optimum, volumes, .. } = conditions;
    let gap = conditions.equilibrium_cost - conditions.optimum_cost;
    let has_one_class = world.populations.iter().all(|group| group.sees_link_costs());
    if equilibrium.link_flows.len() > LINK_LIMIT || !has_one_class || gap < stake(conditions) {
        return None;
    }
    let most_active =
        control.compliance * control.activity.get(world.days - 1).or(control.activity.last())?;
    let all_recruits = most_active * dot(&plan.shares, volumes);
    let recruits_on = match control.ceiling() {
        Some(ceiling) => equilibrium.routes().into_owned().scaled(|_| most_active * ceiling),
        None => equilibrium.routes().into_owned().scaled(|pair| most_active * plan.shares[pair]),
    };
    let recruits_on = recruits_on.link_flows();
    // Other recruits within the budget could be more cars, if vehicles or days' trips differ.
    let cars_per_trip = volumes.iter().zip(&world.on(1).trips).map(|(cars, trips)| cars / trips);
    let all_recruits = control.ceiling().map_or(all_recruits, |_| {
        most_active
            * control.share
            * world.on(1).trips.iter().sum::<f64>()
            * cars_per_trip.fold(0.0, f64::max)
    });
    let [own_prices, marginal_prices] =
        [(Objective::User, equilibrium), (Objective::System, optimum)]
            .map(|(objective, solution)| costs.prices(objective, &solution.link_flows));
    let open = || (0..own_prices.len()).filter(|&link| !is_closed(own_prices[link]));
    let cost = |link: usize, flow: f64| costs.price(Objective::User, link, flow).0;
    let term = |link: usize, flow: f64| {
        let moved = flow - equilibrium.link_flows[link];
        let reach = if moved > 0.0 { all_recruits } else { -recruits_on[link].min(all_recruits) };
        (cost(link, flow) - own_prices[link]) * (moved - reach) / gap
    };
    if open().map(|link| term(link, optimum.link_flows[link])).sum::<f64>() <= 0.0 {
        return Some(1.0);
    }

    // Costs are counted in gaps, above their tangents at the optimum, and flows in all the trips.
    let unit: f64 = volumes.iter().sum();
    let excess = |link: usize, flow: f64| {
        let best = optimum.link_flows[link];
        (flow * cost(link, flow) - best * cost(link, best) - marginal_prices[link] * (flow - best))
            / gap
    };
    let mut variables = ProblemVariables::new();
    let mut constraints = Vec::new();
    let [mut excesses, mut terms, mut own, mut marginal] = [0.0; 4].map(Expression::from);
    let mut balances = vec![Expression::from(0.0); world.game.network().node_count()];
    for link in open() {
        // Beyond these flows, this link alone would cost more than the equilibrium does.
        let best = optimum.link_flows[link];
        let end = |limit: f64| {
            root(|flow| excess(link, flow) - 1.001, limit.min(best), limit.max(best))
                .unwrap_or(limit)
        };
        let range = [end(0.0), end(unit.max(best))];
        let flow = variables.add(variable().min(range[0] / unit).max(range[1] / unit));
        for (sum, function) in [(&mut excesses, &excess as &dyn Fn(_, _) -> _), (&mut terms, &term)]
        {
            let value = variables.add(variable());
            let lines = lines_beneath(|flow| function(link, flow), range);
            constraints
                .extend(lines.map(|(slope, height)| (value - slope * unit * flow).geq(height)));
            *sum += value;
        }
        own += (unit * flow - equilibrium.link_flows[link]) * (own_prices[link] / gap);
        marginal += (unit * flow - best) * (marginal_prices[link] / gap);
        if world.game.network().dummy_links().contains(LinkId::new(link)) {
            continue;
        }
        let (tail, head) = world.game.network().ends(LinkId::new(link));
        balances[tail.index()] += flow - best / unit;
        balances[head.index()] -= flow - best / unit;
    }
    // No routing is cheaper than the equilibrium at its own prices, or than the optimum at its own.
    const SLACK: f64 = 1e-6;
    constraints.extend([terms.leq(SLACK), own.geq(-SLACK), marginal.clone().geq(-SLACK)]);
    constraints.extend(balances.into_iter().map(|balance| balance.eq(0.0)));
    let objective = excesses + marginal;
    let program = variables.minimise(objective.clone()).using(default_solver).with_all(constraints);
    Some((1.0 - program.solve().ok()?.eval(objective)).clamp(0.0, 1.0))
}

/// Slopes and heights of lines that stay beneath a function over a range.
fn lines_beneath(
    function: impl Fn(f64) -> f64,
    [low, high]: [f64; 2],
) -> impl Iterator<Item = (f64, f64)> {
    let width = (high - low) / POINTS as f64;
    let points: Vec<_> =
        (0..=POINTS).map(|at| low + width * at as f64).map(|x| (x, function(x))).collect();
    (0..LINES).map(move |line| {
        let [left, right] = [line, line + 1].map(|end| points[end * POINTS / LINES].1);
        let slope = (right - left) / (width * (POINTS / LINES) as f64).max(f64::MIN_POSITIVE);
        let heights: Vec<_> = points.iter().map(|(x, value)| value - slope * x).collect();
        // Between two points, the function can dip by about its second difference there.
        let dipped =
            heights.windows(3).map(|near| near[1] - (near[0] - 2.0 * near[1] + near[2]).abs());
        (slope, dipped.chain([heights[0], heights[POINTS]]).fold(f64::MAX, f64::min))
    })
}
