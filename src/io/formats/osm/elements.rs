//! What is kept of a file's elements, whichever way the file encodes them.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::directions::Direction;
use super::tags::{Access, Tags};
use crate::io::formats::classes::{Class, Classes};

pub const FERRIES: &str = "car ferries";

/// What one pass over a file is after.
#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    Roads(&'a Classes),
    /// With the first pass's `node_span`, past which nothing need be read.
    Nodes(&'a FxHashSet<i64>, usize),
}

pub struct Way {
    pub id: i64,
    pub nodes: Vec<i64>,
    pub name: String,
    pub class: Class,
    pub is_roundabout: bool,
    /// Along the nodes and against them, where cars may go that way.
    pub directions: [Option<Direction>; 2],
}

#[derive(Debug, Clone, Copy)]
pub struct Place {
    pub position: [f64; 2],
    /// Who may drive through it.
    pub passage: Access,
    pub has_signal: bool,
}

#[derive(Debug, Default)]
pub struct Restriction {
    /// Whether it is the only way on, rather than a banned one.
    pub is_only: bool,
    pub from: Vec<i64>,
    pub via_nodes: Vec<i64>,
    pub via_ways: Vec<i64>,
    pub to: Vec<i64>,
}

/// A relation's member: whether it is a way, its id and its role.
pub type Member<'a> = (bool, i64, &'a str);

#[derive(Default)]
pub struct OsmElements {
    pub ways: Vec<Way>,
    pub restrictions: Vec<Restriction>,
    pub places: Vec<(i64, Place)>,
    pub dropped: BTreeMap<&'static str, usize>,
    /// Whether an element came in several versions.
    pub has_history: bool,
    /// How far into the file its nodes reach: in blocks, or in XML the count of nodes.
    pub node_span: usize,
    /// The id and the version of the last node or way.
    last: Option<(i64, i32)>,
}

impl OsmElements {
    /// A history file lists an element's versions one after another.
    #[inline]
    pub fn note_version(&mut self, id: i64, version: i32) {
        let last = self.last.replace((id, version));
        self.has_history |= last.is_some_and(|last| last.0 == id && last.1 != version);
    }

    fn leave_out(&mut self, reason: &'static str) {
        *self.dropped.entry(reason).or_default() += 1;
    }

    pub fn add_way(
        &mut self,
        classes: &Classes,
        id: i64,
        tags: Tags,
        nodes: impl Iterator<Item = i64>,
    ) {
        let Some(highway) = tags.get("highway") else {
            let is_ferry = matches!(tags.get("route"), Some("ferry" | "shuttle_train"));
            if is_ferry && tags.access("") == Some(Access::Open) {
                self.leave_out(FERRIES);
            }
            return;
        };
        let class =
            classes.get(highway).ok_or("ways that are paths, service roads or other minor kinds");
        match class.and_then(|class| Ok((class, tags.directions()?))) {
            Ok((class, directions)) => {
                let name = tags.get("name").or(tags.get("ref")).unwrap_or_default().into();
                let (nodes, is_roundabout) =
                    (nodes.collect(), tags.get("junction") == Some("roundabout"));
                self.ways.push(Way { id, nodes, name, class, is_roundabout, directions });
                if tags.has_condition() {
                    self.leave_out("rules of access or direction that hold only at times");
                }
            }
            Err(reason) => self.leave_out(reason),
        }
    }

    pub fn add_relation<'a>(&mut self, tags: Tags, members: impl Iterator<Item = Member<'a>>) {
        if !tags.get("type").is_some_and(|kind| kind.starts_with("restriction")) {
            return;
        }
        let Some(is_only) = tags.restriction_is_only() else {
            return self.leave_out("turn restrictions that do not bind cars at all times");
        };
        let mut restriction = Restriction { is_only, ..Restriction::default() };
        for (is_way, id, role) in members {
            match (is_way, role) {
                (true, "from") => restriction.from.push(id),
                (true, "to") => restriction.to.push(id),
                (true, "via") => restriction.via_ways.push(id),
                (false, "via") => restriction.via_nodes.push(id),
                _ => {}
            }
        }
        self.restrictions.push(restriction);
    }

    /// A node off the globe counts as missing.
    pub fn add_node(&mut self, id: i64, position: [f64; 2], tags: Tags) {
        if position[0].abs() <= 180.0 && position[1].abs() <= 90.0 {
            let has_signal = tags.get("highway") == Some("traffic_signals");
            self.places.push((id, Place { position, passage: tags.passage(), has_signal }));
        }
    }

    pub fn append(&mut self, other: Self) {
        self.has_history |= other.has_history;
        self.ways.extend(other.ways);
        self.restrictions.extend(other.restrictions);
        self.places.extend(other.places);
        other
            .dropped
            .into_iter()
            .for_each(|(reason, count)| *self.dropped.entry(reason).or_default() += count);
    }
}
