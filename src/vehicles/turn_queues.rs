//! Which turns at the head of a link wait in the same queue.
//!
//! A turn has a queue of its own unless it is confined to one lane that other turns are confined
//! to as well. A link whose lanes are not stated stands for a whole road with its turning lanes.

use std::ops::Range;

use crate::model::network::{LaneUse, LinkId, Network, THROUGH_DEGREES, bend};
use crate::support::error::{Result, error};

/// The most turns in a network.
const TURN_LIMIT: usize = 100_000_000;

/// The turns of every link, numbered link after link. A link's first turn is the start of a trip
/// onto it, its second is the end of a trip at its head, and the rest lead to the next links.
#[derive(Debug, Clone, Default)]
pub(super) struct TurnQueues {
    /// Per link, its first turn; and last, the number of turns.
    firsts: Vec<u32>,
    /// Per link, how far the turn onto it lies from the first turn of a link that leads to it.
    offsets: Vec<u32>,
    /// Per turn, the turn whose queue it waits in, which may be itself.
    queues: Vec<u32>,
}

impl TurnQueues {
    /// Unless `may_pass`, every link has one queue.
    pub fn new(network: &Network, may_pass: bool) -> Result<Self> {
        let links = || network.graph().edge_indices();
        let (mut leaving, mut offsets) = (vec![Vec::new(); network.node_count()], Vec::new());
        for link in links() {
            let siblings = &mut leaving[network.ends(link).0.index()];
            offsets.push(2 + siblings.len() as u32);
            siblings.push(link);
        }
        let onward = |link: LinkId| &leaving[network.ends(link).1.index()];
        if links().map(|link| 2 + onward(link).len()).sum::<usize>() > TURN_LIMIT {
            return Err(error!(Limit: "the network passes the limit of {TURN_LIMIT} turns"));
        }

        let (headings, mut firsts, mut queues) = (network.headings(), Vec::new(), Vec::new());
        for link in links() {
            let (first, road) = (queues.len() as u32, network.road(link));
            firsts.push(first);
            queues.push(first);
            let is_one_lane = match road.turn_lanes.len() {
                0 => road.lanes.is_some_and(|lanes| lanes <= 1.0),
                count => count == 1,
            };
            if !may_pass || (is_one_lane && !is_connector(network, link)) {
                queues.extend(std::iter::repeat_n(first + 1, 1 + onward(link).len()));
            } else {
                queues.push(first + 1);
                let shared = shared_queues(network, &headings, link, onward(link));
                queues.extend(shared.into_iter().map(|turn| first + 2 + turn as u32));
            }
        }
        firsts.push(queues.len() as u32);
        Ok(Self { firsts, offsets, queues })
    }

    /// The turn by which trips start on a link.
    #[inline(always)]
    pub fn start(&self, link: u32) -> u32 {
        self.firsts[link as usize]
    }

    /// The turns by which vehicles leave a link.
    #[inline(always)]
    pub fn exits(&self, link: u32) -> Range<u32> {
        self.firsts[link as usize] + 1..self.firsts[link as usize + 1]
    }

    /// The turn from one link onto the next, or to the end of the trip if `next` is no link.
    #[inline(always)]
    pub fn turn(&self, link: u32, next: u32) -> u32 {
        self.start(link) + self.offsets.get(next as usize).copied().unwrap_or(1)
    }

    /// The same, by the links' ids.
    #[inline(always)]
    pub fn turn_between(&self, link: LinkId, next: Option<LinkId>) -> u32 {
        self.turn(link.index() as u32, next.map_or(u32::MAX, |next| next.index() as u32))
    }

    /// How many turns there are.
    pub fn count(&self) -> usize {
        self.queues.len()
    }

    #[inline(always)]
    pub fn queue(&self, turn: u32) -> u32 {
        self.queues[turn as usize]
    }

    /// Whether a link has more than one queue.
    pub fn are_separate(&self, link: u32) -> bool {
        let exits = self.exits(link);
        exits.clone().any(|turn| self.queue(turn) != exits.start)
    }
}

/// Whether a link only joins a zone to the roads: it takes no time, and starts at a zone or at a
/// dead end.
pub(super) fn is_connector(network: &Network, link: LinkId) -> bool {
    use crate::model::delay::DelayFunction;
    let (graph, (tail, head)) = (network.graph(), network.ends(link));
    graph[link].delay.at(0.0).value == 0.0
        && (graph[tail].zone.is_some()
            || !graph[tail].passable
            || graph.neighbors_directed(tail, petgraph::Incoming).all(|before| before == head))
}

/// For each of the links that follow one of several lanes, the position among them of the one
/// whose queue it shares.
fn shared_queues(
    network: &Network,
    headings: &[Option<[f64; 2]>],
    link: LinkId,
    onward: &[LinkId],
) -> Vec<usize> {
    let lanes = &network.road(link).turn_lanes;
    let bend = |next: LinkId| bend(headings, [link, next]);
    let allows = |lane: &LaneUse, next: LinkId| match (lane, bend(next)) {
        (LaneUse::Onto(links), _) => links.contains(&next),
        (LaneUse::Arrows { left, .. }, Some(bend)) if bend > THROUGH_DEGREES => *left,
        (LaneUse::Arrows { right, .. }, Some(bend)) if bend < -THROUGH_DEGREES => *right,
        (LaneUse::Arrows { through, .. }, bend) => *through && bend.is_some(),
    };
    let only_lane = |next: LinkId| {
        let mut allowed = (0..lanes.len()).filter(|&lane| allows(&lanes[lane], next));
        allowed.next().filter(|_| allowed.next().is_none())
    };
    let is_u_turn = |&turn: &usize| network.is_u_turn([link, onward[turn]]);
    let forward = || (0..onward.len()).filter(|turn| !is_u_turn(turn));

    let (mut queues, mut lane_queues) = (Vec::from_iter(0..onward.len()), vec![None; lanes.len()]);
    for turn in forward() {
        if let Some(lane) = only_lane(onward[turn]) {
            queues[turn] = *lane_queues[lane].get_or_insert(turn);
        }
    }
    // A U-turn has no lane of its own, so it waits with the sharpest of the other turns.
    let sharpness = |&turn: &usize| bend(onward[turn]).map_or(0, |bend| bend.abs() as u32);
    if let Some(sharpest) = forward().max_by_key(sharpness) {
        (0..onward.len()).filter(is_u_turn).for_each(|turn| queues[turn] = queues[sharpest]);
    }
    queues
}
