//! Tables as CSV. Rows are formatted in parallel, a few chunks at a time.

use std::borrow::Cow;
use std::io::{self, Write};
use std::ops::Range;

use rayon::prelude::*;

use crate::game::Game;
use crate::network::Network;
use crate::study::{Column, RouteFlows, Table};

const CHUNK_ROWS: usize = 2048;
const CHUNKS_AT_ONCE: usize = 16;

/// Text as one cell. What a spreadsheet would run as a formula gets a leading apostrophe.
fn cell(text: &str) -> Cow<'_, [u8]> {
    let is_formula = text.starts_with(['=', '+', '-', '@', '\t', '\r'])
        && !text.parse().is_ok_and(f64::is_finite);
    if !is_formula && !text.contains([',', '"', '\n', '\r']) {
        return text.as_bytes().into();
    }
    let mut writer = csv::Writer::from_writer(Vec::new());
    let written = writer.write_record([if is_formula { format!("'{text}") } else { text.into() }]);
    let mut bytes = written.ok().and_then(|()| writer.into_inner().ok()).unwrap_or_default();
    bytes.pop();
    bytes.into()
}

#[inline]
fn push_number(line: &mut Vec<u8>, value: f64) {
    if value.is_finite() {
        // Adding zero turns -0 into 0.
        line.extend_from_slice(zmij::Buffer::new().format_finite(value + 0.0).as_bytes());
    }
}

fn node_cells(network: &Network) -> Vec<Cow<'_, [u8]>> {
    network.graph().node_weights().map(|node| cell(&node.name)).collect()
}

fn write_chunks(
    out: &mut impl Write,
    rows: usize,
    format: impl Fn(Range<usize>, &mut Vec<u8>) + Sync,
) -> io::Result<()> {
    let mut buffers = vec![Vec::new(); CHUNKS_AT_ONCE];
    for first in (0..rows).step_by(CHUNK_ROWS * CHUNKS_AT_ONCE) {
        buffers.par_iter_mut().enumerate().for_each(|(chunk, buffer)| {
            let start = (first + chunk * CHUNK_ROWS).min(rows);
            buffer.clear();
            format(start..(start + CHUNK_ROWS).min(rows), buffer);
        });
        buffers.iter().try_for_each(|buffer| out.write_all(buffer))?;
    }
    Ok(())
}

/// `network` names the table's nodes.
pub fn write_table(
    out: &mut impl Write,
    table: &Table,
    network: Option<&Network>,
) -> io::Result<()> {
    let names: Vec<_> = table.columns.iter().map(|(name, _)| cell(name)).collect();
    out.write_all(&names.join(&b','))?;
    writeln!(out)?;
    let nodes = network.map(node_cells).unwrap_or_default();
    write_chunks(out, table.rows(), |rows, text| {
        for row in rows {
            for (_, column) in &table.columns {
                match column {
                    Column::Numbers(values) => push_number(text, values[row]),
                    Column::Counts(values) => {
                        text.extend_from_slice(itoa::Buffer::new().format(values[row]).as_bytes())
                    }
                    Column::Nodes(values) => text.extend_from_slice(&nodes[values[row].index()]),
                    Column::Text(values) => text.extend_from_slice(&cell(&values[row])),
                }
                text.push(b',');
            }
            text.pop();
            text.push(b'\n');
        }
    })
}

pub fn write_routes(out: &mut impl Write, game: &Game, routes: &RouteFlows) -> io::Result<()> {
    writeln!(out, "origin,destination,links,flow,controlled_flow")?;
    let (network, pairs) = (game.network(), game.demand().pairs());
    let nodes = node_cells(network);
    write_chunks(out, pairs.len(), |chunk, text| {
        for pair in chunk {
            let (home, local) = routes.all.locate(pair);
            let block = &routes.all.blocks[home];
            let mut walker = block.walker();
            for index in block.span(local) {
                for end in [pairs[pair].origin, pairs[pair].destination] {
                    text.extend_from_slice(&nodes[end.index()]);
                    text.push(b',');
                }
                walker.for_each_link(&block.routes[index], |link| {
                    text.extend_from_slice(
                        itoa::Buffer::new().format(network.link_number(link)).as_bytes(),
                    );
                    text.push(b' ');
                });
                text.pop();
                let controlled = routes
                    .controlled
                    .as_ref()
                    .map_or(0.0, |part| part.blocks[home].routes[index].flow);
                for flow in [block.routes[index].flow, controlled] {
                    text.push(b',');
                    push_number(text, flow);
                }
                text.push(b'\n');
            }
        }
    })
}
