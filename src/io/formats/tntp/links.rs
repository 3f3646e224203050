//! A TNTP network file: one row per link.

use rustc_hash::FxHashMap;

use super::columns::{Column, Columns};
use super::fields::fields;
use super::header::Header;
use crate::io::formats::notes::{Notes, option};
use crate::io::formats::roads::Roads;
use crate::io::formats::source::{CapacityPer, NetworkSource};
use crate::io::formats::text::{number, whole_number};
use crate::io::formats::vocabulary::normalised;
use crate::model::delay::{Bpr, Delay};
use crate::model::network::{Link, Network, NodeId, Road};
use crate::support::error::{Result, error, non_negative};

pub fn read_links(text: &str, source: &NetworkSource, notes: &mut Notes) -> Result<Roads> {
    let path = &source.path;
    let header = Header::read(text)?;
    let declared_zones = header.count("NUMBER OF ZONES")?;
    let declared_nodes = header.count("NUMBER OF NODES")?;
    let declared_links = header.count("NUMBER OF LINKS")?;
    let first_passable = header.id("FIRST THRU NODE")?.unwrap_or(0);

    let all_rows = (header.body_line..).zip(header.body.lines());
    let mut rows = all_rows.clone().filter(|(_, row)| fields(row).next().is_some()).peekable();
    let last_line = || all_rows.clone().last().map_or(header.body_line - 1, |row| row.0).max(1);
    let titles = rows.next_if(|row| row.1.trim_start().starts_with(char::is_alphabetic));
    if let Some((line, _)) = titles.filter(|(_, titles)| !titles.to_lowercase().contains("cap")) {
        let cause = error!("expected a row of link values; is this a TNTP network file?");
        return Err(cause.on_line(line));
    }
    let columns = Columns::new(&header.comments, titles.map(|titles| titles.1))
        .map_err(|error| error.on_line(titles.map_or(header.body_line - 1, |titles| titles.0)))?;
    notes.unused(path, "columns", &columns.unknown);
    notes.unused(path, "tags", header.unknown_tags());
    let mut warn = |text| notes.warn(path, text);
    let remarks = header.comments.iter().copied().chain(titles.map(|titles| titles.1));
    let per_lane = match (source.capacity_per, columns.position(Column::Lanes)) {
        (Some(CapacityPer::Lane), None) => {
            return Err(error!(
                "the capacities are said to be per lane, but no column is titled lanes"
            ));
        }
        (Some(per), _) => per == CapacityPer::Lane,
        (None, lanes) => lanes.is_some() && says_per_lane(remarks, &mut warn),
    };
    let (count, added) = rayon::join(
        || columns.check_rows(rows.clone()),
        || add_links(rows.clone(), (&columns, per_lane), first_passable, declared_nodes),
    );
    let count = count?;
    match declared_links {
        Some(declared) if count < declared => {
            let cause = error!(
                "the file ends after {} of its {declared} links; if it is not truncated, correct \
                 <NUMBER OF LINKS>",
                count
            );
            return Err(cause.on_line(last_line()));
        }
        Some(declared) if count > declared => {
            warn(format!("<NUMBER OF LINKS> is {declared}, but all {} were read", count));
        }
        _ if count == 0 => return Err(error!("the file has no links").on_line(last_line())),
        _ => {}
    }

    let (mut nodes, first_stray) = added?;
    // Ids may be any numbers, so a high one is wrong only if it also makes too many nodes.
    if let (Some((id, line)), Some(declared)) = (first_stray, declared_nodes)
        && nodes.network.node_count() > declared
    {
        return Err(error!("unknown node {id}: <NUMBER OF NODES> is {declared}").on_line(line));
    }
    let zones = declared_zones.map(|zones| zones as u64);
    let numbered_from_one = |&zones: &u64| {
        2 * nodes.by_id.keys().filter(|id| (1..=zones).contains(id)).count() as u64 >= zones.max(1)
    };
    let zones = zones.filter(numbered_from_one);
    // A zone that no link touches is known, and merely out of reach.
    for zone in 1..=zones.unwrap_or(0) {
        let node = nodes.get(zone)?;
        nodes.network.add_zone(&zone.to_string(), node);
    }
    nodes.network.units = header.units()?;
    Ok(Roads { network: nodes.network, factors: header.factors()?, zones, ..Roads::default() })
}

/// Also returns the first node whose id is above the declared number of nodes, with its line.
fn add_links<'a>(
    rows: impl Iterator<Item = (usize, &'a str)>,
    (columns, per_lane): (&Columns, bool),
    first_passable: u64,
    declared_nodes: Option<usize>,
) -> Result<(Nodes, Option<(u64, usize)>)> {
    let mut nodes =
        Nodes { network: Network::default(), by_id: FxHashMap::default(), first_passable };
    let (mut first_stray, mut values) = (None, Vec::new());
    for (line, row) in rows {
        values.clear();
        values.extend(fields(row));
        let ends = add_link(&mut nodes, columns, per_lane, &values)
            .map_err(|error| error.on_line(line))?;
        let stray = ends.into_iter().find(|&id| declared_nodes.is_some_and(|n| id > n as u64));
        first_stray = first_stray.or(stray.map(|id| (id, line)));
    }
    Ok((nodes, first_stray))
}

/// Whether a title or a comment calls the capacity per lane in so many words.
fn says_per_lane<'a>(
    remarks: impl Iterator<Item = &'a str>,
    warn: &mut impl FnMut(String),
) -> bool {
    let remarks: Vec<_> =
        remarks.map(normalised).filter(|words| words.contains("per_lane")).collect();
    let phrases =
        ["capacity_per_lane", "capacity_is_per_lane", "capacities_are_per_lane", "h_per_lane"];
    let says_so = |words: &String| {
        !words.contains("not_") && phrases.iter().any(|phrase| words.contains(phrase))
    };
    let is_per_lane = remarks.iter().any(says_so);
    if !is_per_lane && remarks.iter().any(|words| !words.contains("not_")) {
        warn(format!(
            "a comment says \"per lane\", but the capacities are taken for the whole link; for one lane, use {}",
            option("network.capacity_per", "lane")
        ));
    }
    is_per_lane
}

struct Nodes {
    network: Network,
    by_id: FxHashMap<u64, NodeId>,
    first_passable: u64,
}

impl Nodes {
    fn get(&mut self, id: u64) -> Result<NodeId> {
        if let Some(&node) = self.by_id.get(&id) {
            return Ok(node);
        }
        let node = self.network.add_node(itoa::Buffer::new().format(id))?;
        if id < self.first_passable {
            self.network.forbid_passing(node);
        }
        self.by_id.insert(id, node);
        Ok(node)
    }
}

/// Adds one row's link, and returns the ids of its ends.
fn add_link(
    nodes: &mut Nodes,
    columns: &Columns,
    per_lane: bool,
    values: &[&str],
) -> Result<[u64; 2]> {
    let field = |column| columns.position(column).and_then(|at| values.get(at).copied());
    let id = |column: Column| whole_number(column.name(), field(column).unwrap_or_default());
    let amount = |column: Column| field(column).map(|text| number(column.name(), text)).transpose();
    let or_zero = |column| amount(column).map(|value| value.unwrap_or(0.0));

    let ends = [id(Column::From)?, id(Column::To)?];
    let lanes = if per_lane { amount(Column::Lanes)? } else { None };
    let capacity = or_zero(Column::Capacity)? * non_negative("lanes", lanes.unwrap_or(1.0))?;
    let b = amount(Column::B)?.unwrap_or(Bpr::USUAL_B);
    let power = amount(Column::Power)?.unwrap_or(Bpr::USUAL_POWER);
    let delay = Bpr::new(or_zero(Column::Time)?, capacity, b, power)?;
    let link = Link {
        delay: Delay::Bpr(delay),
        length: or_zero(Column::Length)?,
        toll: or_zero(Column::Toll)?,
        road: lanes.map(|lanes| Box::new(Road { lanes: Some(lanes), ..Road::default() })),
    };
    let (from, to) = (nodes.get(ends[0])?, nodes.get(ends[1])?);
    nodes.network.add_link(from, to, link)?;
    Ok(ends)
}
