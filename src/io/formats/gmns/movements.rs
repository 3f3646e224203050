//! Turns: `movement.csv` with `lane.csv`, and `banned_path.csv` for the longer bans that they
//! cannot hold.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::io::formats::links::Uses;
use crate::io::formats::notes::Notes;
use crate::io::formats::roads::BACK;
use crate::io::formats::source::NetworkSource;
use crate::io::formats::table::{Column, Row, read_table};
use crate::io::formats::text::unexpected;
use crate::model::network::{LaneUse, LinkId, Network, NodeId};
use crate::support::error::{Result, error};

/// What signals need to know of the movements.
#[derive(Default)]
pub struct Movements {
    /// The turns of each, which are none if it is not for cars.
    pub by_id: FxHashMap<String, Vec<[LinkId; 2]>>,
    /// The turns that are stated to have no signal.
    pub unsignalised: FxHashSet<[LinkId; 2]>,
}

/// The links that a row's id stands for. Those that cars cannot use are not in the network.
fn directions(network: &Network, id: &str) -> impl Iterator<Item = LinkId> + Clone + use<> {
    network.find_link(id).into_iter().chain(network.find_link(&format!("{id}{BACK}")))
}

/// Lanes are numbered from the left: turn pockets from −10 to −1, and then through lanes from 1.
fn lane_number(row: &Row, column: Option<Column>) -> Result<Option<i8>> {
    let number = |column: Column| match row.coordinate(column)? {
        number if number.abs() <= 20.0 && number.fract() == 0.0 => Ok(number as i8),
        _ => Err(unexpected(column.name, "the number of a lane", row.cell(column))),
    };
    row.given(column).map(number).transpose()
}

/// At a node that the table lists, only its movements for cars are allowed. Where each movement
/// from a link names its lanes, they become that link's turn lanes.
pub fn read(
    path: &Path,
    lane_file: Option<&Path>,
    (uses, source): (&Uses, &NetworkSource),
    network: &mut Network,
    notes: &mut Notes,
) -> Result<Movements> {
    let (mut listed, mut penalties) = (Movements::default(), BTreeMap::new());
    let closed = lane_file.map(|path| read_closed_lanes(path, uses, network, notes)).transpose()?;
    let mut allowed: BTreeMap<NodeId, FxHashSet<[LinkId; 2]>> = BTreeMap::new();
    let mut lanes: FxHashMap<LinkId, BTreeMap<Option<i8>, Vec<LinkId>>> = FxHashMap::default();
    read_table(path, &["node_id", "ib_link_id", "ob_link_id"], notes, |table, notes| {
        let (node, into, out) =
            (table.column("node_id")?, table.column("ib_link_id")?, table.column("ob_link_id")?);
        let (list, penalty) = (table.optional("allowed_uses")?, table.optional("penalty")?);
        let (first, last) = (table.optional("start_ib_lane")?, table.optional("end_ib_lane")?);
        let (id, control) = (table.optional("mvmt_id")?, table.optional("ctrl_type")?);
        table.harmless("start_ob_lane end_ob_lane type mvmt_code mvmt_txt_id geometry");
        let (mut apart, mut unknown) = (Vec::new(), BTreeSet::new());
        table.for_each_row(|row| {
            let node = network.node(row.id(node)?)?;
            let [into, out] = [row.id(into)?, row.id(out)?].map(|id| directions(network, id));
            let ins = into.clone().filter(|&link| network.ends(link).1 == node);
            let outs = out.clone().filter(|&link| network.ends(link).0 == node);
            let own: Vec<_> =
                ins.flat_map(|into| outs.clone().map(move |out| (into, out))).collect();
            let (seconds, control) = (row.amount(penalty)?, row.words(control).to_lowercase());
            if let Some(turn) = into.zip(out).next().filter(|_| own.is_empty())
                && uses.allow_cars(row.words(list))?
            {
                // Without a penalty, it may be the way of a bicycle against a one-way street.
                if seconds > Some(0.0) {
                    let [from, to] = [turn.0, turn.1].map(|link| network.describe(link));
                    return Err(error!(
                        "{from} and {to} do not meet at node {}",
                        network.name(node)
                    ));
                }
                apart.push(row.line);
            }
            let gives_way = control == "yield" || control.contains("stop");
            let is_free = gives_way || ["no_control", "none"].contains(&control.as_str());
            if !(is_free || control.is_empty() || control.starts_with("signal")) {
                unknown.insert(control);
            }
            let id = row.given(id).map_or(Ok(""), |id| row.id(id))?;
            let by_id = listed.by_id.entry(id.into()).or_default();
            for (into, out) in own {
                let turns = allowed.entry(node).or_default();
                if !uses.allow_cars(row.words(list))? {
                    continue;
                }
                turns.insert([into, out]);
                by_id.push([into, out]);
                if let Some(seconds) = seconds.filter(|_| source.has_turn_penalties()) {
                    // A turn that is listed lane by lane takes its quickest.
                    let least = penalties.entry([into, out]).or_insert(seconds);
                    *least = seconds.min(*least);
                    network.set_penalty([into, out], *least)?;
                }
                if is_free {
                    listed.unsignalised.insert([into, out]);
                }
                if source.has_giving_way() && gives_way {
                    network.set_giving_way([into, out], true)?;
                }
                let (first, last) = (lane_number(row, first)?, lane_number(row, last)?);
                let (lanes, last) = (lanes.entry(into).or_default(), last.or(first));
                match first.zip(last).filter(|&ends| ends != (0, 0)) {
                    Some((first, last)) => (first.min(last)..=first.max(last))
                        .filter(|&lane| lane != 0)
                        .for_each(|lane| lanes.entry(Some(lane)).or_default().push(out)),
                    None => _ = lanes.entry(None).or_default(),
                }
            }
            Ok(())
        })?;
        notes.unused(path, "lines, whose links do not meet at their node,", apart);
        notes.unused(path, "values of ctrl_type", unknown);
        Ok(())
    })?;
    for (node, allowed) in allowed {
        let banned = network.turns_at(node).into_iter().filter(|turn| !allowed.contains(turn));
        banned.into_iter().try_for_each(|turn| network.ban(turn.to_vec()))?;
    }
    let closed = closed.unwrap_or_default();
    for (link, lanes) in lanes.into_iter().filter(|(_, lanes)| !lanes.contains_key(&None)) {
        let open = lanes.into_iter().filter(|(lane, _)| !closed.contains(&(link, *lane)));
        network.set_turn_lanes(link, open.map(|(_, onto)| LaneUse::Onto(onto)).collect());
    }
    Ok(listed)
}

/// The lanes that are not for cars.
fn read_closed_lanes(
    path: &Path,
    uses: &Uses,
    network: &Network,
    notes: &mut Notes,
) -> Result<FxHashSet<(LinkId, Option<i8>)>> {
    read_table(path, &["link_id", "lane_num"], notes, |table, _| {
        let (link, number) = (table.column("link_id")?, table.optional("lane_num")?);
        let (list, mut closed) = (table.optional("allowed_uses")?, FxHashSet::default());
        table.harmless("lane_id r_barrier l_barrier width");
        table.for_each_row(|row| {
            if !uses.allow_cars(row.words(list))? {
                let lane = lane_number(row, number)?;
                closed.extend(directions(network, row.id(link)?).map(|link| (link, lane)));
            }
            Ok(())
        })?;
        Ok(closed)
    })
}

/// Consecutive rows with one `path_id` are the links of one ban.
pub fn read_banned_paths(path: &Path, network: &mut Network, notes: &mut Notes) -> Result<()> {
    read_table(path, &["path_id", "link_id"], notes, |table, _| {
        let (path, link, mut rows) =
            (table.column("path_id")?, table.column("link_id")?, Vec::new());
        table.for_each_row(|row| {
            rows.push((row.id(path)?.to_owned(), network.link(row.id(link)?)?, row.line));
            Ok(())
        })?;
        rows.chunk_by(|a, b| a.0 == b.0).try_for_each(|rows| {
            let links = rows.iter().map(|row| row.1).collect();
            network.ban(links).map_err(|error| error.on_line(rows[0].2))
        })
    })
}
