//! A model as TNTP files.
//!
//! The format has no banned turns. So a junction with bans gets a node for each way of arriving
//! that they single out, joined by links of no cost to the turns that remain.

use std::collections::BTreeMap;
use std::fmt::Write;

use petgraph::visit::EdgeRef;

use super::output::{Export, bpr_of, zones_of};
use crate::io::formats::model::Model;
use crate::io::formats::text::stem;
use crate::io::table::Table;
use crate::model::delay::Bpr;
use crate::model::network::{LinkId, Network, NodeId};
use crate::support::error::{Error, Result};

/// A node of the files.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Point {
    Node(NodeId),
    /// Where trips arrive at a junction with bans, if they are not bound by them.
    Open(NodeId),
    /// Where they arrive in a state of the bans.
    Bound(usize),
    /// Where a link leaves such a junction.
    Exit(LinkId),
}

/// A link of the files: one of the network's, or a turn.
type Row = (Point, Point, Option<LinkId>);

pub fn write(model: &Model) -> Result<Export> {
    let (network, name) = (&model.network, stem(&model.provenance.network.path));
    let mut export = Export::default();
    let (rows, has_bans) = rows(network, &mut export.warnings);
    let numbering = Numbering::new(model, &rows, &has_bans);
    let curves = network
        .graph()
        .edge_indices()
        .map(|link| bpr_of(network, link))
        .collect::<Result<Vec<_>>>()?;
    let mut add = |part: &str, fill: &dyn Fn(&mut String) -> std::fmt::Result| {
        let mut text = String::new();
        fill(&mut text)
            .map(|()| export.files.push((format!("{name}_{part}.tntp"), text.into())))
            .map_err(Error::new)
    };
    add("net", &|text| write_links(text, model, &rows, &curves, &numbering))?;
    if model.demand.is_some() {
        add("trips", &|text| write_trips(text, model, &numbering))?;
    }
    if network.is_placed() {
        add("node", &|text| write_nodes(text, network, &numbering))?;
    }
    let id = |node: NodeId| numbering.ids[&Point::Node(node)];
    let nodes = || network.graph().node_indices();
    if nodes().any(|node| network.zone_name(node) != id(node).to_string()) {
        export.warnings.push("TNTP numbers its zones first, so the nodes have new ids; node_ids.csv gives the old ones".into());
        export.tables.push((
            "node_ids",
            Table::default()
                .counts("tntp_id", nodes().map(id))
                .nodes("node_id", nodes())
                .zones("zone_or_node_id", nodes()),
        ));
    }
    Ok(export)
}

/// The links, and per node whether it has bans.
fn rows(network: &Network, warnings: &mut Vec<String>) -> (Vec<Row>, Vec<bool>) {
    let (graph, bans) = (network.graph(), network.bans());
    let node_of = |state: usize| bans.states()[state].last().map(|&link| network.ends(link).1);
    let mut has_bans = vec![false; network.node_count()];
    (0..bans.states().len())
        .filter_map(node_of)
        .for_each(|node| has_bans[node.index()] = graph[node].passable);
    let arrival = |node: NodeId, state: Option<usize>| {
        if has_bans[node.index()] {
            state.map_or(Point::Open(node), Point::Bound)
        } else {
            Point::Node(node)
        }
    };
    let usual_state = |link: LinkId| bans.after(None, link).flatten();
    let mut rows: Vec<Row> = (graph.edge_references())
        .map(|link| {
            let from = if has_bans[link.source().index()] {
                Point::Exit(link.id())
            } else {
                Point::Node(link.source())
            };
            (from, arrival(link.target(), usual_state(link.id())), Some(link.id()))
        })
        .collect();

    let open = graph
        .node_indices()
        .flat_map(|node| [(node, Point::Node(node), None), (node, Point::Open(node), None)]);
    let bound = (0..bans.states().len())
        .filter_map(|state| Some((node_of(state)?, Point::Bound(state), Some(state))));
    let mut copies = 0;
    for (node, point, state) in open.chain(bound).filter(|(node, ..)| has_bans[node.index()]) {
        rows.extend((point != Point::Node(node)).then_some((point, Point::Node(node), None)));
        for link in graph.edges(node) {
            match bans.after(state, link.id()) {
                Some(next) if next == usual_state(link.id()) => {
                    rows.push((point, Point::Exit(link.id()), None))
                }
                Some(next) => {
                    copies += 1;
                    rows.push((point, arrival(link.target(), next), Some(link.id())));
                }
                None => {}
            }
        }
    }
    if rows.len() > network.link_count() {
        warnings.push(format!("TNTP has no banned turns, so {} links were added after the network's own to stand for the allowed ones", rows.len() - network.link_count()));
    }
    if copies > 0 {
        warnings.push(format!("{copies} of those copy a link within a longer banned manoeuvre, and do not share its congestion"));
    }
    (rows, has_bans)
}

struct Numbering {
    ids: BTreeMap<Point, usize>,
    zones: usize,
    first_passable: usize,
}

impl Numbering {
    /// Nodes keep their ids if those already suit the format.
    fn new(model: &Model, rows: &[Row], has_bans: &[bool]) -> Self {
        let (network, zones) = (&model.network, zones_of(model));
        // Passing through the junction's own node would dodge its bans.
        let is_passable = |node: NodeId| network.graph()[node].passable && !has_bans[node.index()];
        let mut nodes: Vec<_> = network.graph().node_indices().collect();
        let own_id = |&node: &NodeId| {
            network
                .zone_name(node)
                .parse()
                .ok()
                .filter(|id| (1..=2 * nodes.len() + 100).contains(id))
        };
        let mut own: Vec<usize> = nodes.iter().map_while(own_id).collect();
        let last_closed = |ids: &[usize], nodes: &[NodeId]| {
            ids.iter()
                .zip(nodes)
                .filter(|(_, node)| !is_passable(**node))
                .map(|(&id, _)| id)
                .max()
                .unwrap_or(0)
        };
        let closed_end = last_closed(&own, &nodes);
        let is_distinct =
            own.iter().collect::<std::collections::BTreeSet<_>>().len() == nodes.len();
        if !is_distinct
            || own.iter().zip(&nodes).any(|(&id, &node)| id < closed_end && is_passable(node))
        {
            nodes.sort_by_key(|&node| (is_passable(node), !zones.contains(&node)));
            own = (1..=nodes.len()).collect();
        }
        let first_passable = last_closed(&own, &nodes) + 1;
        let mut ids: BTreeMap<_, _> = nodes.into_iter().map(Point::Node).zip(own).collect();
        let mut last = ids.values().copied().max().unwrap_or(0);
        for point in rows.iter().flat_map(|row| [row.0, row.1]) {
            ids.entry(point).or_insert_with(|| {
                last += 1;
                last
            });
        }
        let zones = zones
            .iter()
            .map(|&zone| ids[&Point::Node(zone)])
            .max()
            .unwrap_or(0)
            .max(first_passable - 1);
        Self { ids, zones, first_passable }
    }
}

fn write_links(
    text: &mut String,
    model: &Model,
    rows: &[Row],
    curves: &[Bpr],
    numbering: &Numbering,
) -> std::fmt::Result {
    let (network, Numbering { ids, zones, first_passable }) = (&model.network, numbering);
    writeln!(
        text,
        "<NUMBER OF ZONES> {zones}\n<NUMBER OF NODES> {}",
        ids.values().max().unwrap_or(&0)
    )?;
    writeln!(text, "<FIRST THRU NODE> {first_passable}\n<NUMBER OF LINKS> {}", rows.len())?;
    writeln!(
        text,
        "<TOLL FACTOR> {}\n<DISTANCE FACTOR> {}",
        model.factors.toll_factor, model.factors.distance_factor
    )?;
    let [time, length] = network.units.names();
    for (tag, value) in [
        ("TIME UNIT", time),
        ("LENGTH UNIT", length),
        ("EPSG", network.units.epsg.map(|code| code.to_string())),
    ] {
        value.into_iter().try_for_each(|value| writeln!(text, "<{tag}> {value}"))?;
    }
    writeln!(
        text,
        "<END OF METADATA>\n\n~\tinit_node\tterm_node\tcapacity\tlength\tfree_flow_time\tb\tpower\tspeed\ttoll\tlink_type\t;"
    )?;
    for (from, to, link) in rows {
        let values = link.map_or([1e9, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0], |link| {
            let (curve, link) = (curves[link.index()], &network.graph()[link]);
            [curve.capacity(), link.length, curve.time(), curve.b(), curve.power(), 0.0, link.toll]
        });
        writeln!(
            text,
            "\t{}\t{}\t{}\t1\t;",
            ids[from],
            ids[to],
            values.map(|value| format!("{value:?}")).join("\t")
        )?;
    }
    Ok(())
}

fn write_trips(text: &mut String, model: &Model, numbering: &Numbering) -> std::fmt::Result {
    let Some(demand) = &model.demand else { return Ok(()) };
    writeln!(
        text,
        "<NUMBER OF ZONES> {}\n<TOTAL OD FLOW> {:?}",
        numbering.zones,
        demand.counts().total
    )?;
    if demand.is_synthetic() {
        writeln!(text, "<SYNTHETIC DEMAND> 1")?;
    }
    writeln!(text, "<END OF METADATA>")?;
    let id = |node| numbering.ids[&Point::Node(node)];
    for cells in demand.all_cells().chunk_by(|a, b| a.origin == b.origin) {
        writeln!(text, "\nOrigin {}", id(cells[0].origin))?;
        for line in cells.chunks(5) {
            line.iter().try_for_each(|cell| {
                write!(text, "    {} : {:?};", id(cell.destination), cell.trips)
            })?;
            writeln!(text)?;
        }
    }
    Ok(())
}

fn write_nodes(text: &mut String, network: &Network, numbering: &Numbering) -> std::fmt::Result {
    let node_of = |point| match point {
        Point::Node(node) | Point::Open(node) => Some(node),
        Point::Bound(state) => {
            network.bans().states()[state].last().map(|&link| network.ends(link).1)
        }
        Point::Exit(link) => Some(network.ends(link).0),
    };
    let placed: BTreeMap<_, _> = numbering
        .ids
        .iter()
        .filter_map(|(&point, id)| Some((id, network.graph()[node_of(point)?].position?)))
        .collect();
    writeln!(text, "node\tx\ty\t;")?;
    placed.iter().try_for_each(|(id, [x, y])| writeln!(text, "{id}\t{x}\t{y}\t;"))
}
