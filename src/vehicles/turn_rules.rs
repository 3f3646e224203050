//! What each turn must wait for: its penalty, its green, and a gap in the turns that it gives way to.

use super::turn_queues::TurnQueues;
use crate::model::network::signal::{Greens, Movement};
use crate::model::network::{Headings, LinkId, Network, Side, THROUGH_DEGREES, bend};

/// Each lane lies this many degrees to its own side of the middle of its road, seen from the node.
const LANE_DEGREES: f64 = 0.01;

/// A vehicle that turns at a signal holds its lane for this many headways.
const TURNING_HEADWAYS: f64 = 1.25;
/// A control is compared with so many before it, which covers a junction.
const NEIGHBOURS: usize = 8;

/// What may stop the vehicles of one turn at the head of their link.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Control {
    pub greens: Option<Greens>,
    /// How many more of its link's headways pass before the next vehicle in its queue may leave.
    pub extra_headways: f64,
    /// The turns that it gives way to.
    pub major_turns: Vec<u32>,
    /// Whether its link's capacity already allows for giving way, as a road class's does.
    pub keeps_capacity: bool,
}

/// By turn, as [`TurnQueues`] numbers them. A list is empty if it would say nothing.
#[derive(Debug, Clone, Default)]
pub(super) struct TurnRules {
    penalties_s: Vec<f64>,
    /// Each turn's position among the controls. The first of those stops nobody.
    positions: Vec<u32>,
    controls: Vec<Control>,
    is_major: Vec<bool>,
    has_signals: bool,
}

impl TurnRules {
    /// Only penalties, unless the links have queues.
    pub fn new(network: &Network, queues: &TurnQueues, has_queues: bool) -> Self {
        let (junctions, mut rules) = (network.junctions(), Self::default());
        for (&[from, to], &seconds) in junctions.penalties_s() {
            rules.penalties_s.resize(queues.count(), 0.0);
            rules.penalties_s[queues.turn_between(from, Some(to)) as usize] = seconds;
        }
        if has_queues && !junctions.is_empty() {
            let headings = network.headings();
            rules.add_signals(network, queues, &headings);
            rules.add_giving_way(network, queues, &headings);
            rules.share_controls();
        }
        rules
    }

    /// Neighbouring turns often have the same control, and one copy of it stays in the cache.
    fn share_controls(&mut self) {
        let (mut kept, mut moved_to) = (Vec::new(), Vec::new());
        for control in std::mem::take(&mut self.controls) {
            // The first stands for none.
            let same = (1..kept.len()).rev().take(NEIGHBOURS).find(|&at| kept[at] == control);
            moved_to.push(same.unwrap_or(kept.len()) as u32);
            kept.extend(same.is_none().then_some(control));
        }
        self.positions.iter_mut().for_each(|position| *position = moved_to[*position as usize]);
        self.controls = kept;
    }

    fn control_mut(&mut self, queues: &TurnQueues, turn: u32) -> &mut Control {
        self.positions.resize(queues.count(), 0);
        let position = &mut self.positions[turn as usize];
        if *position == 0 {
            *position = self.controls.len().max(1) as u32;
            self.controls.resize(*position as usize + 1, Control::default());
        }
        &mut self.controls[*position as usize]
    }

    fn add_signals(&mut self, network: &Network, queues: &TurnQueues, headings: &Headings) {
        for signal in network.junctions().signals() {
            for from in signal.approaches() {
                let mut turns = network.turns_at(network.ends(from).1);
                turns.retain(|turn| turn[0] == from);
                let ways = turns
                    .iter()
                    .filter(|&&own| !network.is_u_turn(own) && network.follow(&own).is_ok());
                // A turn has its share of the lanes, and at least one. A saturation flow that is
                // given holds for all turns, but one by the lanes is that of going straight on.
                let lanes =
                    network.road(from).lanes.unwrap_or(1.0).min(ways.count() as f64).max(1.0);
                let is_by_lanes = network.junctions().saturation_factor(from) > 1.0;
                for to in turns.iter().map(|turn| Some(turn[1])).chain([None]) {
                    let greens = signal.greens(&signal.lights(Movement { from, to }));
                    if greens.is_none() {
                        continue;
                    }
                    let bend = to.and_then(|to| bend(headings, [from, to])).unwrap_or(0.0);
                    let is_slow = is_by_lanes && bend.abs() > THROUGH_DEGREES;
                    let control = self.control_mut(queues, queues.turn_between(from, to));
                    control.greens = greens;
                    control.extra_headways =
                        if is_slow { TURNING_HEADWAYS * lanes - 1.0 } else { 0.0 };
                    self.has_signals = true;
                }
            }
        }
    }

    fn add_giving_way(&mut self, network: &Network, queues: &TurnQueues, headings: &Headings) {
        let (minor_turns, side) = (network.junctions().giving_way(), network.junctions().side());
        let number = |[from, to]: [LinkId; 2]| queues.turn_between(from, Some(to));
        for &minor in minor_turns {
            for major in network.turns_at(network.ends(minor[0]).1) {
                let has_priority = major[0] != minor[0] && !minor_turns.contains(&major);
                if has_priority && conflict(headings, side, [minor, major]) {
                    let control = self.control_mut(queues, number(minor));
                    control.major_turns.push(number(major));
                    control.keeps_capacity = network.junctions().saturation_factor(minor[0]) > 1.0;
                    self.is_major.resize(queues.count(), false);
                    self.is_major[number(major) as usize] = true;
                }
            }
        }
    }

    #[inline(always)]
    pub fn has_penalties(&self) -> bool {
        !self.penalties_s.is_empty()
    }

    #[inline(always)]
    pub fn has_signals(&self) -> bool {
        self.has_signals
    }

    pub fn controls_none(&self) -> bool {
        self.controls.is_empty()
    }

    pub fn has_major_turns(&self) -> bool {
        !self.is_major.is_empty()
    }

    #[inline(always)]
    pub fn penalty_s(&self, turn: u32) -> f64 {
        self.penalties_s.get(turn as usize).copied().unwrap_or(0.0)
    }

    #[inline(always)]
    pub fn control(&self, turn: u32) -> Option<&Control> {
        let position = self.positions.get(turn as usize).filter(|&&position| position > 0)?;
        Some(&self.controls[*position as usize])
    }

    #[inline(always)]
    pub fn greens(&self, turn: u32) -> Option<&Greens> {
        self.control(turn)?.greens.as_ref()
    }

    /// How long a lone vehicle that is ready to make a turn at some time waits for green.
    #[inline(always)]
    pub fn red_s(&self, turn: u32, ready_s: f64) -> f64 {
        self.greens(turn).map_or(0.0, |greens| (greens.at(ready_s)[0] - ready_s).max(0.0))
    }

    /// Whether any turn gives way to this one.
    pub fn is_major(&self, turn: u32) -> bool {
        self.is_major.get(turn as usize) == Some(&true)
    }
}

/// Whether two turns at a node join or cross. Without coordinates, they are taken to cross.
fn conflict(headings: &Headings, side: Side, turns: [[LinkId; 2]; 2]) -> bool {
    let lane = if side == Side::Right { LANE_DEGREES } else { -LANE_DEGREES };
    // Where a turn enters and leaves a circle around the node. Two cross if those points alternate.
    let points = |[from, to]: [LinkId; 2]| {
        Some([headings[from.index()]?[1] + 180.0 + lane, headings[to.index()]?[0] - lane])
    };
    let Some(([start, end], other)) = points(turns[0]).zip(points(turns[1])) else { return true };
    let [first, second] =
        other.map(|point| (point - start).rem_euclid(360.0) < (end - start).rem_euclid(360.0));
    turns[0][1] == turns[1][1] || first != second
}
