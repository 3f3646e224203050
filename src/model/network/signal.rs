//! Fixed-time signals: their phases, and when each turn has green.

use petgraph::graph::NodeIndex;

use super::turns::LinkId;

/// The shortest green that Webster's method gives a phase.
pub const MIN_GREEN_S: f64 = 6.0;
/// The time that a change of phase loses, unless a plan says otherwise.
pub const LOST_S: f64 = 4.0;
/// On a map, a signal this near the end of a road stands at that junction, and signalised nodes this
/// near each other are one junction.
pub(crate) const JUNCTION_METRES: f64 = 40.0;
/// Webster's cycle is kept within these bounds, as it is in practice.
const CYCLE_S: [f64; 2] = [40.0, 120.0];
/// Times this close are the same but for rounding.
const ROUNDING_S: f64 = 1e-7;

/// A turn, or all the turns from one link.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Movement {
    /// The approach.
    pub from: LinkId,
    /// The link that it enters, or `None` for any.
    pub to: Option<LinkId>,
}

impl From<[LinkId; 2]> for Movement {
    fn from([from, to]: [LinkId; 2]) -> Self {
        Self { from, to: Some(to) }
    }
}

/// A part of the cycle in which no light changes.
#[derive(Debug, Clone, PartialEq)]
pub struct Phase {
    /// How long it lasts.
    pub seconds: f64,
    /// What may go. This is effective green: vehicles leave at the saturation flow throughout.
    pub green: Vec<Movement>,
    /// Whether it keeps its length when the signal is retimed, as amber and lost time do.
    pub is_fixed: bool,
}

impl Phase {
    /// Time in which nothing may go.
    pub fn lost(seconds: f64) -> Self {
        Self { seconds, green: Vec::new(), is_fixed: true }
    }
}

/// Where the lengths of a signal's phases come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Timing {
    /// A file or a scenario.
    Given,
    /// Webster's method, on flows in proportion to the roads' capacities.
    Default,
    /// Webster's method, on the flows at equilibrium.
    Webster {
        /// Whether the cycle is given, so that only the greens are left to the method.
        keeps_cycle: bool,
    },
}

/// A fixed-time signal.
#[derive(Debug, Clone, PartialEq)]
pub struct Signal {
    /// The nodes of its junction.
    pub nodes: Vec<NodeIndex<u32>>,
    /// A time at which its first phase begins.
    pub offset_s: f64,
    /// In order. Together they fill the cycle.
    pub phases: Vec<Phase>,
    /// Where their lengths come from.
    pub timing: Timing,
}

impl Signal {
    /// The length of its cycle.
    pub fn cycle_s(&self) -> f64 {
        self.phases.iter().map(|phase| phase.seconds).sum()
    }

    /// All that is ever green, each once, in order.
    pub fn movements(&self) -> Vec<Movement> {
        let mut all: Vec<_> = self.phases.iter().flat_map(|phase| phase.green.clone()).collect();
        all.sort_unstable();
        all.dedup();
        all
    }

    /// The links that it controls, in order.
    pub fn approaches(&self) -> Vec<LinkId> {
        let mut links: Vec<_> = self.movements().iter().map(|movement| movement.from).collect();
        links.dedup();
        links
    }

    /// Per phase, whether a movement has green. A turn that no phase names, such as a U-turn or the
    /// end of a trip, may go whenever any other turn from its link may.
    pub(crate) fn lights(&self, Movement { from, to }: Movement) -> Vec<bool> {
        let own = |named: &Movement| named.from == from && (named.to.is_none() || named.to == to);
        let is_named = self.phases.iter().any(|phase| phase.green.iter().any(own));
        let allows = |named: &Movement| if is_named { own(named) } else { named.from == from };
        self.phases.iter().map(|phase| phase.green.iter().any(allows)).collect()
    }

    /// The lights that stand for a whole approach: those of its turn with the median green.
    pub(crate) fn approach_lights(&self, link: LinkId) -> Vec<bool> {
        let own = self.movements().into_iter().filter(|movement| movement.from == link);
        let mut all: Vec<_> = own.map(|movement| self.lights(movement)).collect();
        let green_s = |lights: &[bool]| -> f64 {
            self.phases.iter().zip(lights).filter(|own| *own.1).map(|own| own.0.seconds).sum()
        };
        all.sort_by(|a, b| green_s(a).total_cmp(&green_s(b)));
        all.get(all.len() / 2).cloned().unwrap_or_default()
    }

    /// When these lights are green, unless that is always or never.
    pub(crate) fn greens(&self, lights: &[bool]) -> Option<Greens> {
        let count = lights.len();
        let first =
            (0..count).find(|&phase| lights[phase] && !lights[(phase + count - 1) % count])?;
        let (mut spans, mut time_s) = (Vec::<[f64; 2]>::new(), 0.0);
        for phase in (first..count).chain(0..first) {
            let end_s = time_s + self.phases[phase].seconds;
            match spans.last_mut().filter(|last| last[1] == time_s) {
                _ if !lights[phase] => {}
                Some(last) => last[1] = end_s,
                None => spans.push([time_s, end_s]),
            }
            time_s = end_s;
        }
        let before: f64 = self.phases[..first].iter().map(|phase| phase.seconds).sum();
        Some(Greens {
            cycle_s: time_s,
            cycles_per_second: 1.0 / time_s,
            offset_s: self.offset_s + before,
            spans,
        })
    }

    /// The positions of the phases whose length may change.
    pub fn adjustable(&self) -> Vec<usize> {
        (0..self.phases.len()).filter(|&phase| !self.phases[phase].is_fixed).collect()
    }

    /// Shares `total_s` among the adjustable phases in proportion to their weights, but gives none
    /// less than `least_s` if there is time enough.
    pub(crate) fn share_out(&mut self, total_s: f64, weights: &[f64], least_s: f64) {
        let (phases, least_s) = (self.adjustable(), least_s.min(total_s / weights.len() as f64));
        let mut order: Vec<_> = (0..weights.len()).collect();
        order.sort_by(|&a, &b| weights[a].total_cmp(&weights[b]));
        let mut left_s = total_s;
        for (done, &own) in order.iter().enumerate() {
            let (rest, weight) = (&order[done..], |&own: &usize| weights[own].max(1e-9));
            let seconds =
                (left_s * weight(&own) / rest.iter().map(weight).sum::<f64>()).max(least_s);
            (self.phases[phases[own]].seconds, left_s) = (seconds, left_s - seconds);
        }
    }

    /// Times it by Webster's (1958) method, given each approach's flow over its saturation flow.
    ///
    /// A phase's ratio `y` is the largest among its approaches. The greens are in proportion to
    /// those, and the cycle is `(1.5 L + 5) / (1 - Σy)`, where `L` is the lost time.
    pub(crate) fn time_by_webster(&mut self, flow_ratio: impl Fn(LinkId) -> f64) {
        let phases = self.adjustable();
        let mut ratios = vec![0.0_f64; phases.len()];
        for link in self.approaches() {
            let lights = self.approach_lights(link);
            let own = || (0..phases.len()).filter(|&own| lights[phases[own]]);
            let ratio = flow_ratio(link) / own().count() as f64;
            own().for_each(|own| ratios[own] = ratios[own].max(ratio));
        }
        let fixed = self.phases.iter().filter(|phase| phase.is_fixed);
        let lost_s: f64 = fixed.map(|phase| phase.seconds).sum();
        let cycle_s = if self.timing == (Timing::Webster { keeps_cycle: true }) {
            self.cycle_s()
        } else {
            let best = (1.5 * lost_s + 5.0) / (1.0 - ratios.iter().sum::<f64>()).max(1e-3);
            let least = lost_s + MIN_GREEN_S * phases.len() as f64;
            best.clamp(CYCLE_S[0], CYCLE_S[1]).round().max(least)
        };
        self.share_out(cycle_s - lost_s, &ratios, MIN_GREEN_S);
    }
}

/// When one movement has green.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Greens {
    cycle_s: f64,
    /// Its inverse, which spares the engine a division at every light.
    cycles_per_second: f64,
    /// A time at which its first green begins.
    offset_s: f64,
    /// The start and the end of each green, from then.
    spans: Vec<[f64; 2]>,
}

impl Greens {
    /// The part of the cycle that is green.
    pub fn share(&self) -> f64 {
        self.spans.iter().map(|[start, end]| end - start).sum::<f64>() / self.cycle_s
    }

    /// The mean wait for green of a lone vehicle that comes at any time.
    pub fn mean_wait_s(&self) -> f64 {
        let starts = self.spans.iter().skip(1).map(|span| span[0]).chain([self.cycle_s]);
        let squares = self.spans.iter().zip(starts).map(|(span, next)| (next - span[1]).powi(2));
        squares.sum::<f64>() / (2.0 * self.cycle_s)
    }

    /// The start and the end of the green that holds at a time, or else of the next.
    #[inline]
    pub fn at(&self, time_s: f64) -> [f64; 2] {
        let time_s = time_s + ROUNDING_S;
        let cycles = crate::math::floor((time_s - self.offset_s) * self.cycles_per_second);
        let began = self.offset_s + cycles as f64 * self.cycle_s;
        match self.spans.iter().find(|span| time_s < began + span[1]) {
            Some(span) => span.map(|time| began + time),
            None => self.spans[0].map(|time| began + self.cycle_s + time),
        }
    }

    /// When so many seconds of green have passed since a time.
    pub fn after(&self, mut time_s: f64, green_s: f64) -> f64 {
        let (mut left_s, [start, end]) = (green_s, self.spans[0]);
        if left_s >= end - start {
            let per_cycle = self.share() * self.cycle_s;
            left_s %= per_cycle;
            time_s += (green_s - left_s) / per_cycle * self.cycle_s;
        }
        loop {
            let [start, end] = self.at(time_s);
            let due = start.max(time_s) + left_s.max(0.0);
            if due + 2.0 * ROUNDING_S < end {
                return due;
            }
            (time_s, left_s) = (end, due - end);
        }
    }
}
