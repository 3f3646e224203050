//! Tables as CSV. Rows are formatted in parallel, a few chunks at a time, while the chunks before
//! them are written.

use std::borrow::Cow;
use std::io::{self, Write};
use std::ops::{Add, Range};

use rayon::prelude::*;

use crate::io::formats::SYNTHETIC;
use crate::io::table::{Cell, Table};
use crate::model::network::Network;
use crate::routing::game::Game;
use crate::study::RouteFlows;

const CHUNK_ROWS: usize = 256;
const CHUNKS_AT_ONCE: usize = 8;

/// Whether a spreadsheet would run the text as a formula.
fn is_formula(text: &str) -> bool {
    text.starts_with(['=', '+', '-', '@', '\t', '\r']) && !text.parse().is_ok_and(f64::is_finite)
}

/// Text as one cell. A formula gets a leading apostrophe.
#[inline]
fn cell(text: &str) -> Cow<'_, [u8]> {
    if !is_formula(text) && !text.bytes().any(|byte| matches!(byte, b',' | b'"' | b'\n' | b'\r')) {
        return text.as_bytes().into();
    }
    let mut writer = csv::Writer::from_writer(Vec::new());
    let written =
        writer.write_record([if is_formula(text) { format!("'{text}") } else { text.into() }]);
    let mut bytes = written.ok().and_then(|()| writer.into_inner().ok()).unwrap_or_default();
    bytes.pop();
    bytes.into()
}

/// Ends each row, with the label of made-up demand if that applies.
fn row_ends(is_synthetic: bool) -> [String; 2] {
    if is_synthetic {
        [format!(",{SYNTHETIC}\n"), ",true\n".into()]
    } else {
        ["\n".into(), "\n".into()]
    }
}

#[inline]
fn push_number(line: &mut Vec<u8>, value: f64) {
    if value == 0.0 {
        // That includes -0.
        line.extend_from_slice(b"0.0");
    } else if value.is_finite() {
        line.extend_from_slice(zmij::Buffer::new().format_finite(value).as_bytes());
    }
}

fn write_chunks(
    out: &mut (impl Write + Send),
    rows: usize,
    format: impl Fn(Range<usize>, &mut Vec<u8>) + Sync,
) -> io::Result<()> {
    let [mut formatted, mut next] = [(); 2].map(|()| vec![Vec::new(); CHUNKS_AT_ONCE]);
    let mut write = |buffers: &[Vec<u8>]| buffers.iter().try_for_each(|own| out.write_all(own));
    for first in (0..rows).step_by(CHUNK_ROWS * CHUNKS_AT_ONCE) {
        let of_chunk = |(chunk, buffer): (usize, &mut Vec<u8>)| {
            let start = (first + chunk * CHUNK_ROWS).min(rows);
            buffer.clear();
            format(start..(start + CHUNK_ROWS).min(rows), buffer);
        };
        rayon::join(|| write(&formatted), || next.par_iter_mut().enumerate().for_each(of_chunk))
            .0?;
        std::mem::swap(&mut formatted, &mut next);
    }
    write(&formatted)
}

/// `network` names the table's nodes and links.
pub fn write_table(
    out: &mut (impl Write + Send),
    table: &Table,
    network: Option<&Network>,
    is_synthetic: bool,
) -> io::Result<()> {
    let names: Vec<_> = table.columns.iter().map(|(name, _)| cell(name)).collect();
    let [header_end, row_end] = row_ends(is_synthetic);
    out.write_all(&[names.join(&b','), header_end.into()].concat())?;
    write_chunks(out, table.rows(), |rows, text| {
        for row in rows {
            for (_, column) in &table.columns {
                match column.cell(row, network) {
                    Cell::Number(value) => push_number(text, value),
                    Cell::Count(value) => {
                        text.extend_from_slice(itoa::Buffer::new().format(value).as_bytes())
                    }
                    Cell::Text(value) => text.extend_from_slice(&cell(&value)),
                }
                text.push(b',');
            }
            text.pop();
            text.extend_from_slice(row_end.as_bytes());
        }
    })
}

pub fn write_routes(
    out: &mut (impl Write + Send),
    game: &Game,
    routes: &RouteFlows,
) -> io::Result<()> {
    let (network, pairs) = (game.network(), game.demand().pairs());
    let [header_end, row_end] = row_ends(game.demand().is_synthetic());
    let class = if game.demand().classes().is_empty() { "" } else { "class," };
    write!(out, "origin,destination,{class}links,flow,controlled_flow{header_end}")?;
    let mut words: Vec<_> =
        network.graph().edge_indices().map(|link| network.link_word(link) + " ").collect();
    words.resize(network.dummy_links().total(), String::new());
    let short_words: Vec<_> = words.iter().map(|word| ShortText::new(word)).collect();
    for (home, block) in routes.all.blocks.iter().enumerate() {
        let texts = block.sums(&short_words);
        write_chunks(out, block.pairs().len(), |chunk, text| {
            let (mut walker, mut ends) = (block.walker(), Vec::new());
            for local in chunk {
                let pair = block.pairs().start + local;
                ends.clear();
                for end in [pairs[pair].origin, pairs[pair].destination] {
                    ends.extend_from_slice(&cell(network.zone_name(end)));
                    ends.push(b',');
                }
                if let Some(class) = game.demand().class_of(pair) {
                    ends.extend_from_slice(class.name.as_bytes());
                    ends.push(b',');
                }
                for index in block.span(local) {
                    let route = &block.routes[index];
                    text.extend_from_slice(&ends);
                    walker.for_each_piece(
                        (route, &texts),
                        ShortText::fits,
                        |long, piece| match long {
                            Some(link) => text.extend_from_slice(words[link.index()].as_bytes()),
                            None => piece.append_to(text),
                        },
                    );
                    text.pop();
                    let controlled = routes.controlled.as_ref();
                    let controlled = controlled.map(|part| part.blocks[home].routes[index].flow);
                    for flow in [route.flow, controlled.unwrap_or(0.0)] {
                        text.push(b',');
                        push_number(text, flow);
                    }
                    text.extend_from_slice(row_end.as_bytes());
                }
            }
        })?;
    }
    Ok(())
}

/// The names of a few links. Routes share their stretches, so each is put into words only once.
#[derive(Clone, Copy, Default)]
struct ShortText {
    bytes: [u8; Self::ROOM],
    /// Past the room, the bytes mean nothing.
    length: u8,
}

impl ShortText {
    const ROOM: usize = 31;

    fn new(text: &str) -> Self {
        let bytes = std::array::from_fn(|at| text.as_bytes().get(at).copied().unwrap_or(0));
        Self { bytes, length: text.len().try_into().unwrap_or(u8::MAX) }
    }

    fn fits(&self) -> bool {
        usize::from(self.length) <= Self::ROOM
    }

    /// A copy of a fixed size is much the faster.
    #[inline]
    fn append_to(&self, text: &mut Vec<u8>) {
        let end = text.len() + usize::from(self.length);
        text.extend_from_slice(&self.bytes);
        text.truncate(end);
    }
}

impl Add for ShortText {
    type Output = Self;

    #[inline]
    fn add(self, next: Self) -> Self {
        let mut both = [0; 2 * Self::ROOM];
        both[..Self::ROOM].copy_from_slice(&self.bytes);
        both[usize::from(self.length).min(Self::ROOM)..][..Self::ROOM].copy_from_slice(&next.bytes);
        Self {
            bytes: std::array::from_fn(|at| both[at]),
            length: self.length.saturating_add(next.length),
        }
    }
}
