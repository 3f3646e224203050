//! A TNTP trips file: `Origin 1`, then cells such as `2 : 100.0;`.

use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::header::Header;
use crate::io::formats::roads::Factors;
use crate::io::formats::text::{line_at, number, unexpected, whole_number};
use crate::model::demand::DemandBuilder;
use crate::model::network::{Network, NodeId, SIZE_LIMIT};
use crate::support::error::{Result, error};

/// A declared total may differ from the sum by this fraction through rounding alone.
const ROUNDING: f64 = 1e-4;
/// A long file is read in parts of about this many bytes, side by side.
const PART_BYTES: usize = 1 << 18;

/// Returns the trips, what their tags say, and their origins.
///
/// `zones` is the highest zone, where the network numbers its zones from 1.
pub fn read_trips(
    text: &str,
    network: &Network,
    zones: Option<u64>,
    warn: &mut impl FnMut(String),
) -> Result<(DemandBuilder, Factors, Vec<NodeId>)> {
    let header = Header::read(text)?;
    header.unknown_tags().for_each(|tag| warn(format!("the tag {tag} is not used")));
    let declared_zones = header.count("NUMBER OF ZONES")?.map(|count| count as u64);
    let nodes = network.graph().node_indices();
    let nodes = nodes
        .chain(network.zones())
        .filter_map(|node| Some((network.zone_name(node).parse().ok()?, node)))
        .collect();
    let begin = |rest| Reader {
        rest,
        nodes: &nodes,
        highest_zone: zones.map(|zones| zones.max(declared_zones.unwrap_or(0))),
        demand: DemandBuilder::default(),
        blocks: Vec::new(),
        total: 0.0,
        last_cells_ended: [None; 2],
    };
    let read_part = |part: Range<usize>| {
        let mut reader = begin(&text[part.clone()]);
        let outcome = reader.read_blocks();
        let unread = reader.rest.len();
        outcome.map(|()| reader).map_err(|error| error.on_line(line_at(text, part.end - unread)))
    };
    let parts: Vec<_> = parts(text, header.body.len()).into_par_iter().map(read_part).collect();
    let mut reader = begin("");
    parts.into_iter().try_for_each(|part| reader.append(part?))?;

    if reader.blocks.is_empty() {
        return Err(error!("the file has no trips").on_line(line_at(text, text.trim_end().len())));
    }
    let declared_total = header.amount("TOTAL OD FLOW")?;
    let matches = |tolerance| declared_total.map(|d| (d - reader.total).abs() <= tolerance * d);
    let at_end = |error: crate::Error| error.on_line(line_at(text, text.trim_end().len()));
    if reader.last_cells_ended == [Some(true), Some(false)]
        && !text.ends_with('\n')
        && matches(1e-12) != Some(true)
    {
        return Err(at_end(error!("the last cell has no closing ;. Is the file truncated?")));
    }
    if let Some(declared) = declared_total.filter(|_| matches(ROUNDING) == Some(false)) {
        let mismatch =
            format!("<TOTAL OD FLOW> is {declared}, but the cells add up to {}", reader.total);
        if reader.total < declared && reader.stops_early(declared_zones.or(zones)) {
            return Err(at_end(error!(
                "the file looks truncated: it stops before its last zone, and {mismatch}. If it \
                 is whole, correct or remove that tag"
            )));
        }
        warn(format!("{mismatch}; the cells were used"));
    }
    let origins =
        reader.blocks.iter().filter_map(|block| reader.nodes.get(&block.0).copied()).collect();
    Ok((reader.demand, header.factors()?, origins))
}

/// The last `length` bytes of a text, cut where origins begin.
fn parts(text: &str, length: usize) -> Vec<Range<usize>> {
    let (mut parts, mut start) = (Vec::new(), text.len() - length);
    while start < text.len() {
        let from = text.floor_char_boundary(start + PART_BYTES);
        let end = text[from..].find("\nOrigin").map_or(text.len(), |at| from + at + 1);
        parts.push(start..end);
        start = end;
    }
    parts
}

struct Reader<'a> {
    rest: &'a str,
    nodes: &'a FxHashMap<u64, NodeId>,
    highest_zone: Option<u64>,
    demand: DemandBuilder,
    /// Each block's origin and last destination.
    blocks: Vec<(u64, Option<u64>)>,
    total: f64,
    /// Whether the last two cells had their semicolon.
    last_cells_ended: [Option<bool>; 2],
}

impl<'a> Reader<'a> {
    fn append(&mut self, mut part: Self) -> Result<()> {
        self.blocks.append(&mut part.blocks);
        self.total += part.total;
        for has_ended in part.last_cells_ended.into_iter().filter(Option::is_some) {
            self.last_cells_ended = [self.last_cells_ended[1], has_ended];
        }
        self.demand.append(part.demand)
    }

    fn read_blocks(&mut self) -> Result<()> {
        let mut origin = None;
        while self.skip_to_data() {
            let word = self.word();
            if let Some(attached) = strip_origin(word) {
                self.take(b':');
                let id = whole_number(
                    "the origin",
                    if attached.is_empty() { self.word() } else { attached },
                )?;
                self.take(b':');
                origin = Some(self.zone(id));
                if self.blocks.len() >= SIZE_LIMIT {
                    return Err(error!(Limit: "the file passes the limit of {SIZE_LIMIT} origins"));
                }
                self.blocks.push((id, None));
                continue;
            }
            let (Some(origin), Some(block)) = (&origin, self.blocks.len().checked_sub(1)) else {
                return Err(unexpected("the first line of data", "like \"Origin 1\"", word));
            };
            let destination = whole_number("the destination", word)?;
            let trips = self.cell_value(destination)?;
            self.blocks[block].1 = Some(destination);
            if trips != 0.0 {
                self.demand.add(origin.clone()?, self.zone(destination)?, trips)?;
                self.total += trips;
            }
        }
        Ok(())
    }

    #[inline]
    fn cell_value(&mut self, destination: u64) -> Result<f64> {
        if !self.take(b':') {
            return Err(error!(
                "destination {destination} has no \": trips\"; is the file cut short?"
            ));
        }
        let value = self.word();
        // With no semicolons, an empty cell would take the next destination for its value.
        let value = if self.take(b':') { "" } else { value };
        self.last_cells_ended = [self.last_cells_ended[1], Some(self.take(b';'))];
        number("the number of trips", value)
    }

    #[inline]
    fn zone(&self, id: u64) -> Result<NodeId> {
        match (self.nodes.get(&id), self.highest_zone) {
            (None, _) => Err(error!("unknown node {id}: the network has no such zone")),
            (_, Some(zones)) if id > zones => {
                Err(error!("unknown zone {id}: there are {zones} zones"))
            }
            (Some(&node), _) => Ok(node),
        }
    }

    /// Whether the cells stop short of the last zone, as far as their pattern can tell.
    fn stops_early(&self, zones: Option<u64>) -> bool {
        let (Some(zones), Some((last, earlier))) = (zones, self.blocks.split_last()) else {
            return true;
        };
        let has_last_origin =
            self.blocks.len() as u64 >= zones || self.blocks.iter().any(|b| b.0 == zones);
        let is_full = |block: &(u64, Option<u64>)| block.1.is_some_and(|to| to + 1 >= zones);
        !has_last_origin || (earlier.iter().all(is_full) && !is_full(last))
    }

    /// Passes over space, comments and stray semicolons, and says whether anything is left.
    #[inline]
    fn skip_to_data(&mut self) -> bool {
        loop {
            self.advance_while(|byte| byte.is_ascii_whitespace() || byte == b';');
            if !self.rest.starts_with('~') {
                return !self.rest.is_empty();
            }
            self.advance_while(|byte| byte != b'\n');
        }
    }

    /// The next word on this line.
    #[inline]
    fn word(&mut self) -> &'a str {
        self.advance_while(is_blank);
        self.advance_while(|byte| {
            !byte.is_ascii_whitespace() && !matches!(byte, b':' | b';' | b'~')
        })
    }

    #[inline]
    fn take(&mut self, symbol: u8) -> bool {
        self.advance_while(is_blank);
        self.rest.strip_prefix(char::from(symbol)).map(|rest| self.rest = rest).is_some()
    }

    #[inline]
    fn advance_while(&mut self, keep_going: impl Fn(u8) -> bool) -> &'a str {
        let length =
            self.rest.bytes().position(|byte| !keep_going(byte)).unwrap_or(self.rest.len());
        let passed;
        (passed, self.rest) = self.rest.split_at(length);
        passed
    }
}

fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

/// What follows `Origin`, if the word starts with it.
#[inline]
fn strip_origin(word: &str) -> Option<&str> {
    let (start, rest) = word.split_at_checked("origin".len())?;
    start.eq_ignore_ascii_case("origin").then_some(rest)
}
