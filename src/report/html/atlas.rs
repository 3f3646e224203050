//! A network as the map's scripts need it.

use serde::Serialize;

use crate::model::network::signal::Signal;
use crate::model::network::{LinkId, Network, extent};

/// Positions are whole numbers, with this many steps across the network.
const GRID_STEPS: f64 = 200_000.0;

/// A network's nodes and links, by position.
#[derive(Serialize)]
pub struct Atlas<'a> {
    nodes: Vec<&'a str>,
    positions: Vec<Option<[i64; 2]>>,
    ends: Vec<[usize; 2]>,
    /// Empty if the links are just numbered.
    ids: Vec<&'a str>,
    /// Empty if no link has a name.
    streets: Vec<&'a str>,
    /// Per link, the steps from its tail to each point between its nodes.
    shapes: Vec<Vec<[i64; 2]>>,
    is_openstreetmap: bool,
    signals: Vec<SignalMark>,
}

/// A signal: its first node, its cycle, and each approach with its green in a cycle.
#[derive(Serialize)]
struct SignalMark {
    node: usize,
    cycle_s: f64,
    greens: Vec<(usize, f64)>,
}

impl SignalMark {
    fn of(signal: &Signal) -> Self {
        let green = |link: LinkId| {
            let share = signal.greens(&signal.approach_lights(link)).map_or(1.0, |own| own.share());
            (link.index(), share * signal.cycle_s())
        };
        let greens = signal.approaches().into_iter().map(green).collect();
        Self { node: signal.nodes[0].index(), cycle_s: signal.cycle_s(), greens }
    }
}

impl<'a> Atlas<'a> {
    pub fn new(network: &'a Network) -> Self {
        let (graph, plane) = (network.graph(), network.plane());
        let places: Vec<_> = graph.node_weights().map(|node| node.position.map(&plane)).collect();
        let (mut placed, links) = (places.iter().flatten().copied(), || graph.edge_indices());
        let (side, first) = (extent(placed.clone()), placed.next().unwrap_or_default());
        let snap = |point: [f64; 2]| {
            let step = side? / GRID_STEPS;
            Some([0, 1].map(|axis| ((point[axis] - first[axis]) / step).round() as i64))
        };
        let positions: Vec<_> = places.iter().map(|place| snap((*place)?)).collect();
        let shape = |link| {
            let points = network.road(link).shape.iter().filter_map(|&point| snap(plane(point)));
            let steps = points.scan(positions[network.ends(link).0.index()], |last, point| {
                let from = last.replace(point)?;
                Some([0, 1].map(|axis| point[axis].saturating_sub(from[axis])))
            });
            steps.collect()
        };
        let streets: Vec<_> = links().map(|link| network.road(link).name.as_str()).collect();
        Self {
            streets: if streets.iter().all(|name| name.is_empty()) { Vec::new() } else { streets },
            nodes: graph.node_weights().map(|node| node.name.as_str()).collect(),
            ends: links()
                .map(|link| network.ends(link))
                .map(|(a, b)| [a.index(), b.index()])
                .collect(),
            ids: links().filter_map(|link| network.road(link).id.as_deref()).collect(),
            shapes: links().map(shape).collect(),
            is_openstreetmap: links().any(|link| !network.road(link).ways.is_empty()),
            signals: network.junctions().signals().iter().map(SignalMark::of).collect(),
            positions,
        }
    }
}
