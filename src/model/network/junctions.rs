//! What delays vehicles at the nodes: turn penalties, giving way, and signals.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::signal::Signal;
use super::turns::LinkId;

/// The side of the road that people drive on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Side {
    /// As in Britain, India and Japan
    Left,
    /// As in most countries
    #[default]
    Right,
}

/// A network's junctions. A turn is the link that it leaves and the link that it enters.
#[derive(Debug, Clone, Default)]
pub struct Junctions {
    pub(super) penalties_s: BTreeMap<[LinkId; 2], f64>,
    pub(super) giving_way: BTreeSet<[LinkId; 2]>,
    pub(super) signals: Vec<Signal>,
    /// Per link, its saturation flow over its capacity. It is 1 for links that are not listed.
    pub(super) saturation_factors: Vec<f64>,
    pub(super) side: Side,
    /// How many hours the capacities are counted over, if not one.
    pub(super) capacity_hours: Option<f64>,
    /// Made when it is first needed, and forgotten when the links or the penalties change.
    pub(super) dummy_links: OnceLock<Arc<DummyLinks>>,
}

impl Junctions {
    /// The seconds that each turn takes, where it takes any.
    pub fn penalties_s(&self) -> &BTreeMap<[LinkId; 2], f64> {
        &self.penalties_s
    }

    /// The turns that wait for a gap in the others that they cross or join.
    pub fn giving_way(&self) -> &BTreeSet<[LinkId; 2]> {
        &self.giving_way
    }

    /// The signals.
    pub fn signals(&self) -> &[Signal] {
        &self.signals
    }

    /// The side that people drive on, which decides which turns cross.
    pub fn side(&self) -> Side {
        self.side
    }

    /// Whether there is nothing at any junction.
    pub fn is_empty(&self) -> bool {
        self.penalties_s.is_empty() && self.giving_way.is_empty() && self.signals.is_empty()
    }

    /// How many times its capacity a link carries on green.
    pub(crate) fn saturation_factor(&self, link: LinkId) -> f64 {
        self.saturation_factors.get(link.index()).copied().unwrap_or(1.0)
    }

    /// Follows the links to their new ids, and forgets those that have none.
    pub(super) fn renumber(&mut self, new_id: impl Fn(&LinkId) -> Option<LinkId>) {
        let turn = |[from, to]: &[LinkId; 2]| Some([new_id(from)?, new_id(to)?]);
        let penalties = self.penalties_s.iter();
        self.penalties_s = penalties.filter_map(|(own, &s)| Some((turn(own)?, s))).collect();
        self.giving_way = self.giving_way.iter().filter_map(turn).collect();
        let factors = (0..).map(LinkId::new).zip(&self.saturation_factors);
        let factors: BTreeMap<_, _> =
            factors.filter_map(|(link, &own)| Some((new_id(&link)?, own))).collect();
        self.saturation_factors = factors.into_values().collect();
        for phase in self.signals.iter_mut().flat_map(|signal| &mut signal.phases) {
            phase.green.retain_mut(|own| {
                let to = own.to.map_or(Some(None), |to| new_id(&to).map(Some));
                new_id(&own.from).zip(to).map(|ends| (own.from, own.to) = ends).is_some()
            });
        }
        self.dummy_links.take();
    }
}

/// Turn penalties as the static model sees them: links of constant delay that lie on no map.
///
/// There is one for each distinct penalty, numbered from the least on after the network's own links.
/// A route takes it at each turn with that penalty. So a route's cost is still a sum over links, and every
/// vector of link flows or costs has these few more entries at its end.
#[derive(Debug, Default)]
pub struct DummyLinks {
    road_count: usize,
    seconds: Vec<f64>,
    /// Per link, where its turns begin. It is empty if no turn has a penalty.
    firsts: Vec<u32>,
    /// The link that each enters, and its dummy.
    turns: Vec<[LinkId; 2]>,
}

impl DummyLinks {
    pub(super) fn new(road_count: usize, penalties_s: &BTreeMap<[LinkId; 2], f64>) -> Arc<Self> {
        // Penalties are positive, so their bits sort as they do.
        let distinct: BTreeSet<_> = penalties_s.values().map(|own| own.to_bits()).collect();
        let seconds: Vec<_> = distinct.into_iter().map(f64::from_bits).collect();
        let (mut firsts, mut turns) = (Vec::new(), Vec::with_capacity(penalties_s.len()));
        for (&[from, to], penalty) in penalties_s {
            firsts.resize(from.index() + 1, turns.len() as u32);
            turns.push([to, LinkId::new(road_count + seconds.partition_point(|s| s < penalty))]);
        }
        firsts.resize(if turns.is_empty() { 0 } else { road_count + 1 }, turns.len() as u32);
        Arc::new(Self { road_count, seconds, firsts, turns })
    }

    /// For so many links whose turns are all free.
    pub fn none(road_count: usize) -> Arc<Self> {
        Arc::new(Self { road_count, ..Self::default() })
    }

    /// How many links the network has of its own.
    pub fn road_count(&self) -> usize {
        self.road_count
    }

    /// How many there are with the dummies.
    pub fn total(&self) -> usize {
        self.road_count + self.seconds.len()
    }

    /// Each dummy's delay.
    pub fn seconds(&self) -> &[f64] {
        &self.seconds
    }

    /// Whether a link is a dummy.
    #[inline(always)]
    pub fn contains(&self, link: LinkId) -> bool {
        link.index() >= self.road_count
    }

    /// For each turn from a link that has a penalty, the link that it enters and its dummy.
    #[inline]
    pub(crate) fn after(&self, link: LinkId) -> &[[LinkId; 2]] {
        let span = self.firsts.get(link.index()..link.index() + 2);
        span.map_or(&[], |span| &self.turns[span[0] as usize..span[1] as usize])
    }

    /// The dummy of a turn, if it has a penalty.
    #[inline]
    pub fn between(&self, from: LinkId, to: LinkId) -> Option<LinkId> {
        self.after(from).iter().find(|turn| turn[0] == to).map(|turn| turn[1])
    }

    /// A route with the dummies of its turns, whether or not it had them.
    pub fn along<'a>(
        &'a self,
        route: impl IntoIterator<Item = LinkId> + 'a,
    ) -> impl Iterator<Item = LinkId> + 'a {
        let mut last = None;
        route.into_iter().filter(|&link| !self.contains(link)).flat_map(move |link| {
            last.replace(link).and_then(|last| self.between(last, link)).into_iter().chain([link])
        })
    }
}
