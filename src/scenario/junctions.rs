//! `[[signal]]`, `[[turn]]` and `[signal_tuning]`.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::io::formats::Name;
use crate::model::network::signal::{LOST_S, MIN_GREEN_S, Movement, Phase, Signal, Timing};
use crate::model::network::{LinkId, Network, NodeId};
use crate::support::error::{AtKey, Error, Keyed, Result, error, positive};

/// The most steps of a tuning.
const STEP_LIMIT: usize = 10_000;

/// One name, or several.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "this must be a name or a list of names")]
pub enum Names {
    /// Without brackets.
    One(Name),
    /// In brackets.
    Many(Vec<Name>),
}

/// One `[[signal]]`. Each field is a key of the file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[allow(missing_docs)]
pub struct SignalSection {
    pub node: Names,
    pub cycle_s: Option<f64>,
    pub offset_s: Option<f64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub phases: Vec<PhaseSection>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub remove: bool,
}

/// One of a signal's `phases`. Each field is a key of the file.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
#[allow(missing_docs)]
pub struct PhaseSection {
    pub green_s: Option<f64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<Names>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub turns: Vec<[Name; 2]>,
}

/// One `[[turn]]`. Each field is a key of the file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[allow(missing_docs)]
pub struct TurnSection {
    pub from: Name,
    pub to: Name,
    pub penalty_s: Option<f64>,
    pub give_way: Option<bool>,
}

/// `[signal_tuning]`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct SignalTuningSection {
    /// No green is shortened below this.
    pub min_green_s: f64,
    /// The most steps of the search.
    pub steps: usize,
}

impl Default for SignalTuningSection {
    fn default() -> Self {
        Self { min_green_s: MIN_GREEN_S, steps: 40 }
    }
}

impl SignalTuningSection {
    pub(crate) fn check(&self, network: &Network) -> Keyed<()> {
        if !(1.0..=3600.0).contains(&self.min_green_s) {
            let cause = error!("min_green_s must be from 1 to 3600, but is {}", self.min_green_s);
            return Err(("min_green_s", cause));
        }
        if !(1..=STEP_LIMIT).contains(&self.steps) {
            let cause =
                error!("steps must be from 1 to the limit of {STEP_LIMIT}, but is {}", self.steps);
            return Err(("steps", cause));
        }
        if network.junctions().signals().iter().all(|signal| signal.adjustable().len() < 2) {
            return Err((
                "",
                error!("there is nothing to tune: no signal has two phases of green"),
            ));
        }
        Ok(())
    }
}

impl TurnSection {
    /// `earlier` has the turns that have been given.
    pub(super) fn apply(
        &self,
        network: &mut Network,
        earlier: &mut BTreeSet<[LinkId; 2]>,
    ) -> Keyed<()> {
        let turn =
            [network.link(&self.from.text()).at("from")?, network.link(&self.to.text()).at("to")?];
        network.check_turn(turn).at("to")?;
        if !earlier.insert(turn) {
            return Err(("to", error!("this turn is given twice")));
        }
        if self.penalty_s.is_none() && self.give_way.is_none() {
            return Err(("", error!("a turn needs penalty_s or give_way")));
        }
        self.penalty_s
            .map(|seconds| network.set_penalty(turn, seconds))
            .transpose()
            .at("penalty_s")?;
        self.give_way.map(|own| network.set_giving_way(turn, own)).transpose().at("give_way")?;
        network.check_junction_units().at("penalty_s")
    }
}

/// An error, with a key that may have a position in it.
type Placed<T> = std::result::Result<T, (String, Error)>;

fn at<T>(key: impl Into<String>, outcome: Result<T>) -> Placed<T> {
    outcome.map_err(|error| (key.into(), error))
}

impl SignalSection {
    /// Takes the place of any signal that the network has at its nodes. `earlier` has the nodes
    /// that have been given.
    pub(super) fn apply(
        &self,
        network: &mut Network,
        earlier: &mut BTreeSet<NodeId>,
    ) -> Placed<()> {
        let names = match &self.node {
            Names::One(name) => std::slice::from_ref(name),
            Names::Many(names) => names,
        };
        let node = |name: &Name| match network.node(&name.text())? {
            node if earlier.insert(node) => Ok(node),
            _ => Err(error!("node {} is given a signal twice", name.text())),
        };
        let nodes: Vec<_> = at("node", names.iter().map(node).collect())?;
        if nodes.is_empty() {
            return at("node", Err(error!("a signal needs a node")));
        }
        let has_plan = !self.phases.is_empty() || self.cycle_s.or(self.offset_s).is_some();
        match (self.remove, network.clear_junction(&nodes)) {
            (true, _) if has_plan => {
                at("remove", Err(error!("a signal that is removed takes no plan")))
            }
            (true, false) => at("remove", Err(error!("there is no signal to remove at this node"))),
            (true, true) => Ok(()),
            (false, _) => {
                let signal = self.build(network, nodes)?;
                at("phases", network.add_signal(signal))?;
                at("", network.check_junction_units())
            }
        }
    }

    fn build(&self, network: &Network, nodes: Vec<NodeId>) -> Placed<Signal> {
        let (count, is_timed) =
            (self.phases.len() as f64, self.phases.iter().any(|own| own.green_s.is_some()));
        if self.phases.is_empty() {
            return at("", Err(error!("a signal needs phases")));
        }
        let mut greens = Vec::new();
        for (index, phase) in self.phases.iter().enumerate() {
            greens.push(at(format!("phases.{index}"), phase.build(network, &nodes, is_timed))?);
        }
        let green_s: f64 = greens.iter().map(|phase| phase.seconds).sum();
        let cycle_s = match self.cycle_s {
            Some(cycle_s) => at("cycle_s", positive("cycle_s", cycle_s))?,
            None if is_timed => return at("", Err(error!("a signal with green_s needs cycle_s"))),
            None => green_s + count * LOST_S,
        };
        let lost_s = if is_timed { (cycle_s - green_s) / count } else { LOST_S };
        if is_timed && green_s > cycle_s * (1.0 + 1e-12) {
            let cause = error!(
                "the greens add up to {green_s} s, which is longer than the cycle of {cycle_s} s"
            );
            return at("phases", Err(cause));
        }
        if !is_timed && cycle_s < count * (LOST_S + 1.0) {
            let cause =
                error!("a cycle of {cycle_s} s leaves no green, as each phase loses {LOST_S} s");
            return at("cycle_s", Err(cause));
        }
        let mut signal = Signal {
            nodes,
            offset_s: self.offset_s.unwrap_or(0.0),
            phases: greens
                .into_iter()
                .flat_map(|own| [own, Phase::lost(lost_s.max(0.0))])
                .collect(),
            timing: Timing::Given,
        };
        at("phases", check_turns_served(network, &signal))?;
        if !is_timed {
            // This plan stands until the trips are known.
            signal.timing = Timing::Webster { keeps_cycle: self.cycle_s.is_some() };
            signal.share_out(cycle_s - count * LOST_S, &vec![1.0; self.phases.len()], 0.0);
            signal.time_by_webster(|link| network.design_flow_ratio(link));
        }
        Ok(signal)
    }

    /// A signal as a scenario would give it. Its lost time becomes phases without links.
    pub(crate) fn of(network: &Network, signal: &Signal) -> Self {
        let name = |link: LinkId| Name::Word(network.link_name(link).into());
        let phase = |phase: &Phase| PhaseSection {
            green_s: Some(phase.seconds),
            links: (phase.green.iter().filter(|own| own.to.is_none()))
                .map(|own| Names::One(name(own.from)))
                .collect(),
            turns: phase
                .green
                .iter()
                .filter_map(|own| Some([own.from, own.to?].map(name)))
                .collect(),
        };
        Self {
            node: Names::Many(
                signal.nodes.iter().map(|&own| Name::Word(network.name(own).into())).collect(),
            ),
            cycle_s: Some(signal.cycle_s()),
            offset_s: Some(signal.offset_s),
            phases: signal.phases.iter().map(phase).collect(),
            remove: false,
        }
    }
}

impl PhaseSection {
    fn build(&self, network: &Network, nodes: &[NodeId], is_timed: bool) -> Result<Phase> {
        let link = |name: &Name| network.link(&name.text());
        let movement = |names: &[Name]| {
            let movement = match names {
                [from] => Movement { from: link(from)?, to: None },
                [from, to] => [link(from)?, link(to)?].into(),
                _ => {
                    return Err(error!(
                        "a turn is two links: the one that it leaves, and the one that it enters"
                    ));
                }
            };
            network.check_movement(nodes, movement).map(|()| movement)
        };
        let links = self.links.iter().map(|names| match names {
            Names::One(name) => std::slice::from_ref(name),
            Names::Many(names) => names,
        });
        let green: Vec<_> = links
            .chain(self.turns.iter().map(|turn| &turn[..]))
            .map(movement)
            .collect::<Result<_>>()?;
        let seconds = match self.green_s {
            Some(seconds) => positive("green_s", seconds)?,
            None if is_timed => return Err(error!("give green_s to every phase, or to none")),
            None if green.is_empty() => {
                return Err(error!("a phase needs green_s, or links or turns"));
            }
            None => MIN_GREEN_S,
        };
        Ok(Phase { seconds, is_fixed: green.is_empty(), green })
    }
}

/// Where an approach is given turn by turn, each of its turns needs a green, but for its U-turn.
fn check_turns_served(network: &Network, signal: &Signal) -> Result<()> {
    let (served, approaches) = (signal.movements(), signal.approaches());
    let is_forgotten = |&turn: &[LinkId; 2]| {
        approaches.contains(&turn[0])
            && !network.is_u_turn(turn)
            && network.follow(&turn).is_ok()
            && !served
                .iter()
                .any(|own| own.from == turn[0] && own.to.is_none_or(|to| to == turn[1]))
    };
    match signal.nodes.iter().flat_map(|&node| network.turns_at(node)).find(is_forgotten) {
        Some(turn) => {
            let [from, to] = turn.map(|link| network.describe(link));
            Err(error!("the turn from {from} to {to} is never green"))
        }
        None => Ok(()),
    }
}
