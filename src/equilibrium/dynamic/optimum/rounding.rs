//! Turns the flows over time of the linear program into a route for each vehicle.

use std::collections::VecDeque;

use crate::equilibrium::dynamic::Problem;
use crate::math::event_queue::EventQueue;
use crate::model::network::{LinkId, NodeId};
use crate::vehicles::Fleet;

/// The cars of one commodity that enter a link in a step.
#[derive(Debug, Clone, Copy)]
pub(super) struct Flow {
    pub link: LinkId,
    pub step: usize,
    pub cars: f64,
}

/// The flows that leave a node in one step, and how many cars have yet to take them.
struct Outflow<'a> {
    flows: &'a [Flow],
    cars: f64,
    left: f64,
}

/// Sends the vehicles that are bound for a node along its flows. They take a node's flows first
/// come, first served. One that finds no legal route in that way keeps its own.
pub(super) fn follow_flows(
    problem: &Problem,
    fleet: &mut Fleet,
    (trips, destination): (&[(NodeId, usize)], NodeId),
    mut flows: Vec<Flow>,
    step_s: f64,
) {
    let network = problem.network;
    let key = |flow: &Flow| (network.ends(flow.link).0, flow.step);
    flows.sort_by_key(key);
    let mut outflows: Vec<_> = (0..network.node_count()).map(|_| VecDeque::new()).collect();
    for flows in flows.chunk_by(|a, b| key(a) == key(b)) {
        let cars = flows.iter().map(|flow| flow.cars).sum();
        outflows[key(&flows[0]).0.index()].push_back(Outflow { flows, cars, left: cars });
    }

    // Per link, the cars that its flows have called for, less those that were sent.
    let (mut owed, mut agenda) = (vec![0.0; network.link_count()], EventQueue::new());
    for &(origin, vehicle) in trips {
        agenda.schedule(fleet.vehicles[vehicle].depart_s, (vehicle, origin, Vec::new()));
    }
    while let Some((now, (vehicle, node, mut route))) = agenda.pop() {
        if node == destination && network.follow(&route).is_ok() {
            fleet.vehicles[vehicle].route = fleet.add_route(&route);
        }
        let (size, outflows) =
            (f64::from(fleet.vehicles[vehicle].size), &mut outflows[node.index()]);
        while outflows.len() > 1 && outflows[0].left < 0.5 * size {
            outflows[1].left += outflows[0].left;
            outflows.pop_front();
        }
        let Some(outflow) = outflows.front_mut().filter(|_| route.len() < network.node_count())
        else {
            continue;
        };
        outflow.left -= size;
        outflow
            .flows
            .iter()
            .for_each(|flow| owed[flow.link.index()] += size * flow.cars / outflow.cars);
        let most_owed =
            |a: &&Flow, b: &&Flow| owed[a.link.index()].total_cmp(&owed[b.link.index()]);
        let Some(&Flow { link, step, .. }) = outflow.flows.iter().max_by(most_owed) else {
            continue;
        };
        owed[link.index()] -= size;
        route.push(link);
        let reached = now.max((step as f64 - 0.5) * step_s) + problem.roads.free_time(link);
        agenda.schedule(reached, (vehicle, network.ends(link).1, route));
    }
}
