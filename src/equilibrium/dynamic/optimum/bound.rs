//! A lower bound on the total cost, from a linear program of flows over time (Ford and Fulkerson,
//! 1958), with a commodity per destination.
//!
//! The program drops room, the order in queues and banned turns, and lets vehicles wait at any node.
//! To see that it is a bound, lay a grid of steps over a day that was driven, at a random offset,
//! and round every time down. Averaged over the offset, that day is a solution with the same cost:
//!
//! - a departure falls in the steps either side of it, in proportion to how near they are;
//! - a link takes its whole steps, and on average the remainder is a wait at its head;
//! - a step's entries to a link pass its capacity by at most a part of one vehicle.
//!
//! What is still under way after the last step pays only the whole steps that it has left.

use std::collections::BTreeMap;

use good_lp::{
    Constraint, Expression, ProblemVariables, Solution as _, SolverModel, Variable, default_solver,
    variable,
};
use petgraph::algo::dijkstra;
use petgraph::visit::{EdgeFiltered, EdgeRef, Reversed};

use super::rounding::{Flow, follow_flows};
use crate::equilibrium::dynamic::{Problem, Solution};
use crate::model::cost::is_closed;
use crate::model::network::{LinkId, NodeId};
use crate::vehicles::{Fleet, LinkModel, Vehicle};

/// The most variables, which keeps the solver to well under a second.
const VARIABLE_LIMIT: usize = 3000;
/// With fewer steps the bound would say little, and with more a step would hold too few vehicles.
const STEPS: std::ops::RangeInclusive<usize> = 30..=200;

/// The vehicles of one class that are bound for one node.
struct Commodity<'a> {
    destination: NodeId,
    per_link: &'a [f64],
    /// Their origins, and their positions in the fleet.
    trips: Vec<(NodeId, usize)>,
    /// The links that they may use, and the nodes that they may wait at.
    links: Vec<LinkId>,
    nodes: Vec<NodeId>,
}

/// No routing of a solution's vehicles in which all arrive has a lower
/// [`total_cost`](super::total_cost). There is none for `bpr` links, if departures may move, if some did not arrive, or if
/// the network is too large, which is anything past some tens of links times destinations.
pub fn lower_bound(problem: &Problem, solution: &Solution) -> Option<f64> {
    relax(problem, solution).map(|(bound, _)| bound)
}

/// The bound, and the fleet on routes that follow the program's flows.
pub(super) fn relax(problem: &Problem, solution: &Solution) -> Option<(f64, Fleet)> {
    let horizon_s = solution.loading.arrivals.iter().copied().fold(0.0, f64::max);
    let is_fixed = solution.fleet.schedules.is_empty();
    if problem.roads.settings.link_model != LinkModel::Queue || !horizon_s.is_normal() || !is_fixed
    {
        return None;
    }
    let commodities = commodities(problem, solution)?;
    let per_step: usize = commodities.iter().map(|one| one.links.len() + one.nodes.len()).sum();
    let steps = Some(VARIABLE_LIMIT.checked_div(per_step)?.min(*STEPS.end()));
    let finest_s = horizon_s / steps.filter(|steps| STEPS.contains(steps))? as f64;

    // The bound is tightest where the links take whole numbers of steps.
    let links = || commodities.iter().flat_map(|one| &one.links);
    let remainders = |step_s: f64| -> f64 {
        links().map(|&link| step_s * (whole_steps(problem, link, step_s).1 + 0.01)).sum()
    };
    let whole_seconds =
        (finest_s.ceil() as u32..=(2.0 * finest_s) as u32).take(1000).map(f64::from);
    let step_s =
        whole_seconds.chain([finest_s]).min_by(|&a, &b| remainders(a).total_cmp(&remainders(b)))?;

    let steps = (horizon_s / step_s) as usize + 2;
    let (variables, cost) = (ProblemVariables::new(), Expression::default());
    let (constraints, entries) = (Vec::new(), BTreeMap::new());
    let mut program = Program { problem, step_s, steps, variables, cost, constraints, entries };
    let mut fleet = solution.fleet.clone();
    let flows: Vec<_> = commodities.iter().map(|one| program.add_flows(one, &fleet)).collect();
    program.add_capacities(&solution.fleet.vehicles);
    let Program { variables, cost, constraints, .. } = program;
    let solved =
        variables.minimise(&cost).using(default_solver).with_all(constraints).solve().ok()?;
    for (Commodity { destination, trips, .. }, flows) in commodities.iter().zip(flows) {
        let flows = flows.into_iter().map(|(link, step, flow)| Flow {
            link,
            step,
            cars: solved.value(flow),
        });
        let flows = flows.filter(|flow| flow.cars > 1e-6).collect();
        follow_flows(problem, &mut fleet, (trips, *destination), flows, step_s);
    }
    Some((cost.eval_with(&solved), fleet))
}

/// Gives up as soon as there are too many of them.
fn commodities<'a>(problem: &Problem<'a>, solution: &Solution) -> Option<Vec<Commodity<'a>>> {
    let (network, fleet) = (problem.network, &solution.fleet);
    let most = VARIABLE_LIMIT / STEPS.start();
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (index, vehicle) in fleet.vehicles.iter().enumerate() {
        let mut links = fleet.links(vehicle.route);
        let Some((first, last)) = links.clone().next().zip(links.next_back()) else { continue };
        let (origin, destination) = (network.ends(first).0, network.ends(last).1);
        if origin != destination {
            groups.entry((destination, vehicle.class)).or_default().push((origin, index));
        }
        if groups.len() * network.link_count() > 4 * most {
            return None;
        }
    }
    let commodity = |((destination, class), trips): ((NodeId, u16), Vec<(NodeId, _)>)| {
        let per_link = &problem.classes[usize::from(class)].per_link[..];
        let is_usable = |link: LinkId| {
            let (tail, head) = network.ends(link);
            let may_enter = head == destination || network.graph()[head].passable;
            may_enter && tail != destination && !is_closed(per_link[link.index()])
        };
        let usable = EdgeFiltered::from_fn(network.graph(), |link| is_usable(link.id()));
        let leads_there = dijkstra(Reversed(&usable), destination, None, |_| 0);
        let links: Vec<_> = (network.graph().edge_indices())
            .filter(|&link| is_usable(link) && leads_there.contains_key(&network.ends(link).1))
            .collect();
        let mut nodes: Vec<_> =
            leads_there.into_keys().filter(|&node| node != destination).collect();
        nodes.sort_unstable();
        let is_served = trips.iter().all(|(origin, _)| nodes.contains(origin));
        is_served.then_some(Commodity { destination, per_link, trips, links, nodes })
    };
    groups.into_iter().map(commodity).collect()
}

/// A link's free time as whole steps, and the fraction of a step that remains.
fn whole_steps(problem: &Problem, link: LinkId, step_s: f64) -> (usize, f64) {
    let steps = problem.roads.free_time(link) / step_s;
    let whole = (steps + 1e-9).floor();
    (whole as usize, (steps - whole).max(0.0))
}

/// Flows are in cars, and costs in the network's unit of time.
struct Program<'a> {
    problem: &'a Problem<'a>,
    step_s: f64,
    steps: usize,
    variables: ProblemVariables,
    cost: Expression,
    constraints: Vec<Constraint>,
    /// Per link and step, the flow that enters.
    entries: BTreeMap<(LinkId, usize), Expression>,
}

impl Program<'_> {
    /// Returns the flow onto each link in each step.
    fn add_flows(
        &mut self,
        commodity: &Commodity,
        fleet: &Fleet,
    ) -> Vec<(LinkId, usize, Variable)> {
        let Commodity { destination, per_link, trips, links, nodes } = commodity;
        let Self { problem, step_s, steps, .. } = *self;
        let (network, step_cost) = (problem.network, step_s / problem.roads.seconds);
        let link_cost = |link: LinkId| {
            whole_steps(problem, link, step_s).0 as f64 * step_cost + per_link[link.index()]
        };
        let usable = EdgeFiltered::from_fn(network.graph(), |link| links.contains(&link.id()));
        let cost_left =
            dijkstra(Reversed(&usable), *destination, None, |link| link_cost(link.id()));

        // Per node and step, what leaves less what comes. Per node, its waits less the remainders.
        let mut surplus = BTreeMap::<_, Expression>::new();
        let mut spare_waits = BTreeMap::<_, Expression>::new();
        for &(origin, vehicle) in trips {
            let vehicle = &fleet.vehicles[vehicle];
            let (step, size) = (vehicle.depart_s / step_s, f64::from(vehicle.size));
            *surplus.entry((origin, step as usize)).or_default() -= size * (1.0 - step.fract());
            *surplus.entry((origin, step as usize + 1)).or_default() -= size * step.fract();
        }
        let mut flows = Vec::new();
        let arcs = links.iter().map(|&link| (network.ends(link), Some(link)));
        for ((tail, head), link) in arcs.chain(nodes.iter().map(|&node| ((node, node), None))) {
            let (took, remainder) =
                link.map_or((1, 0.0), |link| whole_steps(problem, link, step_s));
            for step in 0..steps {
                let flow = self.variables.add(variable().min(0));
                let mut cost = link.map_or(step_cost, link_cost);
                *surplus.entry((tail, step)).or_default() += flow;
                if head == *destination {
                    cost += remainder * step_cost;
                } else if step + took < steps {
                    *surplus.entry((head, step + took)).or_default() -= flow;
                    *spare_waits.entry(head).or_default() -= remainder * flow;
                } else {
                    cost += cost_left[&head];
                }
                match link {
                    Some(link) => *self.entries.entry((link, step)).or_default() += flow,
                    None => *spare_waits.entry(head).or_default() += flow,
                }
                self.cost += cost * flow;
                flows.extend(link.map(|link| (link, step, flow)));
            }
        }
        self.constraints.extend(surplus.into_values().map(|surplus| surplus.eq(0)));
        self.constraints.extend(spare_waits.into_values().map(|spare| spare.geq(0)));
        flows
    }

    fn add_capacities(&mut self, vehicles: &[Vehicle]) {
        let largest = f64::from(vehicles.iter().map(|vehicle| vehicle.size).fold(0.0, f32::max));
        let is_uniform = vehicles.iter().all(|vehicle| f64::from(vehicle.size) == largest);
        for ((link, step), flow) in std::mem::take(&mut self.entries) {
            let (factor, headway) =
                (self.most_factor(link, step), self.problem.roads.entry_headway(link));
            let cars = self.step_s * factor / headway;
            // Vehicles of one size, a headway apart, fit a step better than those of mixed sizes.
            let extra =
                if is_uniform { largest.min(largest * largest / (4.0 * cars)) } else { largest };
            if factor == 0.0 {
                self.constraints.push(flow.leq(0));
            } else if headway > 0.0 {
                self.constraints.push(flow.leq(cars + extra));
            }
        }
    }

    /// The most that incidents leave of a link's capacity, at the times that round to a step.
    fn most_factor(&self, link: LinkId, step: usize) -> f64 {
        let [from, to] = [-1.0, 1.0].map(|side| ((step as f64 + side) * self.step_s).max(0.0));
        let own = || self.problem.incidents.iter().filter(move |incident| incident.link == link);
        let factor_at = |time: f64| -> f64 {
            let holding = own().filter(|incident| (incident.from_s..incident.to_s).contains(&time));
            holding.map(|incident| incident.factor).product()
        };
        let changes = own().flat_map(|incident| [incident.from_s, incident.to_s]);
        let factors = changes.filter(|time| (from..to).contains(time)).chain([from]).map(factor_at);
        // While a link is closed, its headway runs down at the usual rate.
        let is_closed_throughout = factors.clone().all(|factor| factor == 0.0);
        let open = factors.map(|factor| if factor == 0.0 { 1.0 } else { factor });
        if is_closed_throughout { 0.0 } else { open.fold(0.0, f64::max) }
    }
}
