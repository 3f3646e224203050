//! Adds turn penalties, giving way and signals to a network, and checks each against its links.

use std::sync::Arc;

use petgraph::Direction::Incoming;
use petgraph::visit::EdgeRef;

use super::signal::{JUNCTION_METRES, LOST_S, Movement, Phase, Signal, Timing};
use super::{DummyLinks, Headings, Junctions, LinkId, Network, NodeId, Side};
use crate::model::delay::DelayFunction;
use crate::support::error::{Result, error, non_negative};

/// The cars that leave a lane in an hour of green.
const SATURATION_PER_LANE: f64 = 1800.0;
/// The longest penalty or cycle, the shortest phase, and the most phases.
const TIME_LIMIT_S: f64 = 86_400.0;
const LEAST_PHASE_S: f64 = 0.01;
const PHASE_LIMIT: usize = 1000;
/// A default plan is made for flows at this part of the roads' capacities.
const DESIGN_LOAD: f64 = 0.6;
/// In a default plan, approaches within this many degrees of one line have green together.
const SAME_AXIS_DEGREES: f64 = 45.0;

impl Network {
    /// What delays vehicles at its nodes.
    pub fn junctions(&self) -> &Junctions {
        &self.junctions
    }

    /// Its turn penalties, as the static model sees them.
    pub fn dummy_links(&self) -> &Arc<DummyLinks> {
        let Junctions { dummy_links, penalties_s, .. } = &self.junctions;
        dummy_links.get_or_init(|| DummyLinks::new(self.link_count(), penalties_s))
    }

    /// Says which side people drive on.
    pub fn set_side(&mut self, side: Side) {
        self.junctions.side = side;
    }

    /// Multiplies the capacities by the hours that the trips are counted over.
    pub(crate) fn set_capacity_hours(&mut self, hours: f64) -> Result<()> {
        self.junctions.capacity_hours = Some(hours);
        self.scale_capacities(hours)
    }

    /// The span that capacities are counted over.
    pub(crate) fn capacity_period_s(&self) -> f64 {
        3600.0 * self.junctions.capacity_hours.unwrap_or(1.0)
    }

    /// Checks that one link starts where another ends.
    pub(crate) fn check_turn(&self, [from, to]: [LinkId; 2]) -> Result<()> {
        if self.ends(from).1 != self.ends(to).0 {
            let [from, to] = [from, to].map(|link| self.describe(link));
            return Err(error!("there is no turn from {from} to {to}: the links do not meet"));
        }
        Ok(())
    }

    /// Penalties and signals are in seconds, which need the unit of the delays.
    pub(crate) fn check_junction_units(&self) -> Result<()> {
        let is_timed =
            !(self.junctions.penalties_s.is_empty() && self.junctions.signals.is_empty());
        if is_timed && self.units.seconds.is_none() {
            return Err(error!(
                "turn penalties and signals need the unit of the travel times, which the network does not state; set --time-unit (in a scenario, network.time_unit)"
            ));
        }
        Ok(())
    }

    /// Sets the seconds that a turn takes.
    pub fn set_penalty(&mut self, turn: [LinkId; 2], seconds: f64) -> Result<()> {
        self.check_turn(turn)?;
        if non_negative("a turn's penalty", seconds)? > TIME_LIMIT_S {
            return Err(error!(Limit: "a turn's penalty passes the limit of {TIME_LIMIT_S} s"));
        }
        match seconds > 0.0 {
            true => self.junctions.penalties_s.insert(turn, seconds),
            false => self.junctions.penalties_s.remove(&turn),
        };
        self.junctions.dummy_links.take();
        Ok(())
    }

    /// Says whether a turn waits for a gap in the others that it crosses or joins.
    pub fn set_giving_way(&mut self, turn: [LinkId; 2], gives_way: bool) -> Result<()> {
        self.check_turn(turn)?;
        let turns = &mut self.junctions.giving_way;
        _ = if gives_way { turns.insert(turn) } else { turns.remove(&turn) };
        Ok(())
    }

    /// The links that end at a node, in order.
    pub(crate) fn links_into(&self, node: NodeId) -> Vec<LinkId> {
        let mut links: Vec<_> = self.graph.edges_directed(node, Incoming).map(|e| e.id()).collect();
        links.sort_unstable();
        links
    }

    /// The links that enter a junction from outside it.
    pub(crate) fn approaches_to(&self, nodes: &[NodeId]) -> Vec<LinkId> {
        let links = nodes.iter().flat_map(|&node| self.links_into(node));
        links.filter(|&link| !nodes.contains(&self.ends(link).0)).collect()
    }

    /// Checks that a movement enters a junction, by a link with a saturation flow.
    pub(crate) fn check_movement(&self, nodes: &[NodeId], movement: Movement) -> Result<()> {
        let Movement { from, to } = movement;
        if !nodes.contains(&self.ends(from).1) {
            let node = self.name(nodes[0]);
            return Err(error!("{} does not enter the signal at node {node}", self.describe(from)));
        }
        if self.graph[from].delay.capacity().is_none() {
            let link = self.describe(from);
            return Err(error!("a signal needs the saturation flow of {link}; give it a capacity"));
        }
        to.map_or(Ok(()), |to| self.check_turn([from, to]))
    }

    /// Checks that every link into a signal has green at some time.
    pub(crate) fn check_served(&self, signal: &Signal) -> Result<()> {
        let served = signal.approaches();
        match self.approaches_to(&signal.nodes).iter().find(|link| !served.contains(link)) {
            Some(&link) => Err(error!(
                "{} enters the signal at node {}, but is never green",
                self.describe(link),
                self.name(self.ends(link).1)
            )),
            None => Ok(()),
        }
    }

    /// Adds a signal at nodes that have none.
    pub fn add_signal(&mut self, mut signal: Signal) -> Result<()> {
        for phase in &signal.phases {
            non_negative("the length of a phase", phase.seconds)?;
        }
        signal.phases.retain(|phase| phase.seconds >= LEAST_PHASE_S);
        if signal.nodes.is_empty() || signal.phases.is_empty() {
            return Err(error!("a signal needs a node, and a phase that lasts some time"));
        }
        if signal.cycle_s() > TIME_LIMIT_S || signal.phases.len() > PHASE_LIMIT {
            return Err(error!(
                Limit: "a signal passes the limit of {PHASE_LIMIT} phases or {TIME_LIMIT_S} s a cycle"
            ));
        }
        if !signal.offset_s.is_finite() {
            return Err(error!("an offset must be a finite number, but is {}", signal.offset_s));
        }
        signal.offset_s = signal.offset_s.rem_euclid(signal.cycle_s());
        let movements = signal.movements();
        movements.iter().try_for_each(|&own| self.check_movement(&signal.nodes, own))?;
        self.check_served(&signal)?;
        // A phase that serves only what is always green is lost time.
        let is_free = |own: &Movement| signal.phases.iter().all(|phase| phase.green.contains(own));
        let free: Vec<_> = movements.into_iter().filter(is_free).collect();
        for phase in &mut signal.phases {
            phase.is_fixed |= phase.green.iter().all(|own| free.contains(own));
        }
        self.junctions.signals.push(signal);
        Ok(())
    }

    /// Removes any signal at these nodes, and all giving way there. Says whether there was one.
    pub(crate) fn clear_junction(&mut self, nodes: &[NodeId]) -> bool {
        for turn in nodes.iter().flat_map(|&node| self.turns_at(node)).collect::<Vec<_>>() {
            self.junctions.giving_way.remove(&turn);
        }
        let before = self.junctions.signals.len();
        self.junctions.signals.retain(|own| !own.nodes.iter().any(|node| nodes.contains(node)));
        self.junctions.signals.len() < before
    }

    /// Gives its signals other timings.
    pub(crate) fn retime(&mut self, signals: Vec<Signal>) {
        self.junctions.signals = signals;
    }

    /// A road class's capacity already allows for red time. So that a signal does not count it
    /// again, each link with such a capacity gets a saturation flow by its lanes.
    pub(crate) fn set_default_saturation(&mut self) {
        let factor = |link: LinkId| {
            let road = Some(self.road(link)).filter(|road| road.defaulted[2] > 0.0)?;
            Some((road.lanes? * SATURATION_PER_LANE / self.graph[link].delay.capacity()?).max(1.0))
        };
        let links = || self.graph.edge_indices();
        if self.junctions.saturation_factors.is_empty() && links().any(|l| factor(l).is_some()) {
            self.junctions.saturation_factors = links().map(|l| factor(l).unwrap_or(1.0)).collect();
        }
    }

    /// The flow that leaves a link on green, if it has a capacity.
    pub fn saturation_flow(&self, link: LinkId) -> Option<f64> {
        Some(self.graph[link].delay.capacity()? * self.junctions.saturation_factor(link))
    }

    /// Sets the flow that leaves a link on green.
    pub(crate) fn set_saturation_flow(&mut self, link: LinkId, flow: f64) -> Result<()> {
        let capacity = self.graph[link].delay.capacity().filter(|&own| flow >= own * (1.0 - 1e-9));
        let capacity = capacity.ok_or_else(|| {
            error!("a saturation flow must be at least the capacity of {}", self.describe(link))
        })?;
        self.junctions.saturation_factors.resize(self.link_count(), 1.0);
        self.junctions.saturation_factors[link.index()] = flow / capacity;
        Ok(())
    }

    /// The flow over the saturation flow that a default plan is made for.
    pub(crate) fn design_flow_ratio(&self, link: LinkId) -> f64 {
        DESIGN_LOAD / self.junctions.saturation_factor(link)
    }

    /// A plan of two phases for a junction: the line of its widest approach, and then the rest.
    /// There is none if all its approaches lie on one line.
    pub(crate) fn default_signal(&self, nodes: Vec<NodeId>, headings: &Headings) -> Option<Signal> {
        // A long road from one of its nodes to another, as round a block, is an approach too.
        let is_inner = |&link: &LinkId| {
            let metres = self.graph[link].length * self.units.metres.unwrap_or(0.0);
            nodes.contains(&self.ends(link).0) && metres <= 2.0 * JUNCTION_METRES
        };
        let approaches = nodes.iter().flat_map(|&node| self.links_into(node));
        let approaches: Vec<_> = approaches.filter(|link| !is_inner(link)).collect();
        let capacity = |link: &&LinkId| self.graph[**link].delay.capacity().unwrap_or(0.0);
        let widest = approaches.iter().max_by(|a, b| capacity(a).total_cmp(&capacity(b)))?;
        let heading = |link: &LinkId| headings[link.index()].map_or(0.0, |ends| ends[1]);
        let is_in_line = |link: &&LinkId| {
            let apart = (heading(link) - heading(widest)).rem_euclid(180.0);
            apart.min(180.0 - apart) < SAME_AXIS_DEGREES
        };
        let (main, side): (Vec<_>, Vec<_>) = approaches.iter().partition(is_in_line);
        if side.is_empty() {
            return None;
        }
        let phases = [main, side].into_iter().flat_map(|links: Vec<LinkId>| {
            let green = links.into_iter().map(|from| Movement { from, to: None }).collect();
            [Phase { seconds: 1.0, green, is_fixed: false }, Phase::lost(LOST_S)]
        });
        let mut signal =
            Signal { nodes, offset_s: 0.0, phases: phases.collect(), timing: Timing::Default };
        signal.time_by_webster(|link| self.design_flow_ratio(link));
        Some(signal)
    }
}
