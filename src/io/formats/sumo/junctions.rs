//! What SUMO's connections and traffic lights say of the junctions.

use std::collections::BTreeMap;
use std::path::Path;

use rustc_hash::FxHashMap;

use crate::io::formats::notes::Notes;
use crate::io::formats::source::NetworkSource;
use crate::io::formats::text::unexpected;
use crate::io::formats::xml::{Element, Item, number, walk};
use crate::model::delay::DelayFunction;
use crate::model::network::signal::{Movement, Phase, Signal, Timing};
use crate::model::network::{LinkId, Network, NodeId};
use crate::support::error::{Error, Result, error, non_negative};

/// How fast SUMO's usual car speeds up and slows down, in m/s².
const ACCELERATION: f64 = 2.6;
const DECELERATION: f64 = 4.5;
/// The start of each green is lost, while the first cars gather speed.
const START_UP_S: f64 = 2.0;
/// In a phase's state: the lights at which cars may go, those of them at which they give way, and
/// the rest. `o` and `O` are lights that are off.
const GREEN: &str = "GgsoO";
const MINOR_GREEN: &str = "gso";
const AMBER: &str = "yYu";
/// The states of a connection without a light that gives way: minor, stop, and all-way stop.
const MINOR: [&str; 3] = ["m", "s", "w"];

/// One lane's way through a junction.
struct Connection {
    turn: [LinkId; 2],
    /// Its first lane inside the junction.
    via: String,
    is_minor: bool,
    /// Its program, and its position in each of the program's states.
    light: Option<(String, usize)>,
}

#[derive(Default)]
struct Program {
    kind: String,
    offset_s: f64,
    /// Each with its length and its state.
    phases: Vec<(f64, String)>,
    has_jumps: bool,
}

#[derive(Default)]
pub struct JunctionReader {
    /// Per lane inside a junction: its length and speed, and any such lane that follows it.
    inner_lanes: FxHashMap<String, [f64; 2]>,
    onward_lanes: FxHashMap<String, String>,
    connections: Vec<Connection>,
    programs: BTreeMap<String, Program>,
    /// The id of the one that is being read.
    current: String,
    replaced: Vec<String>,
}

impl JunctionReader {
    pub fn add_inner_lane(&mut self, lane: &Element) -> Result<()> {
        let [id, length, speed] = lane.values(["id", "length", "speed"])?;
        let length = non_negative("length", number("length", &length)?)?;
        self.inner_lanes.insert(id.into(), [length, number("speed", &speed)?]);
        Ok(())
    }

    /// `turn` is its links, if it joins two that cars may use.
    pub fn add_connection(&mut self, element: &Element, turn: Option<[LinkId; 2]>) -> Result<()> {
        let [from, lane, via, state, program, index] =
            element.values(["from", "fromLane", "via", "state", "tl", "linkIndex"])?;
        let Some(turn) = turn else {
            if !via.is_empty() && from.starts_with(':') {
                self.onward_lanes.insert(format!("{from}_{lane}"), via.into());
            }
            return Ok(());
        };
        let has_light = !program.is_empty() && index != "-1";
        let light = has_light.then(|| number("linkIndex", &index).map(|own| (program.into(), own)));
        let is_minor = MINOR.contains(&&*state);
        self.connections.push(Connection {
            turn,
            via: via.into(),
            is_minor,
            light: light.transpose()?,
        });
        Ok(())
    }

    /// As in SUMO, a light runs the last of its programs.
    pub fn begin_program(&mut self, element: &Element) -> Result<()> {
        let [id, kind, offset] = element.values(["id", "type", "offset"])?;
        let offset_s =
            if ["", "begin"].contains(&&*offset) { 0.0 } else { number("offset", &offset)? };
        self.current = id.into();
        let program = Program { kind: kind.into(), offset_s, ..Program::default() };
        if self.programs.insert(self.current.clone(), program).is_some() {
            self.replaced.push(self.current.clone());
        }
        Ok(())
    }

    pub fn add_phase(&mut self, element: &Element) -> Result<()> {
        let [duration, state, next] = element.values(["duration", "state", "next"])?;
        if !state.chars().all(|light| [GREEN, AMBER, "rR"].iter().any(|all| all.contains(light))) {
            return Err(unexpected("state", "letters among GgsoOyYur", &state));
        }
        let seconds = non_negative("duration", number("duration", &duration)?)?;
        if let Some(program) = self.programs.get_mut(&self.current) {
            program.phases.push((seconds, state.into()));
            program.has_jumps |= !next.is_empty();
        }
        Ok(())
    }

    pub fn add_to(
        self,
        network: &mut Network,
        source: &NetworkSource,
        notes: &mut Notes,
    ) -> Result<()> {
        let (mut by_turn, mut by_program) =
            (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
        for own in &self.connections {
            by_turn.entry(own.turn).or_default().push(own);
            own.light.iter().for_each(|light| by_program.entry(&light.0).or_default().push(own));
        }
        for (&turn, lanes) in &by_turn {
            if source.has_turn_penalties() {
                let quickest = lanes.iter().map(|own| self.seconds(network, own)).reduce(f64::min);
                // Tenths of a second keep the distinct penalties few.
                network.set_penalty(turn, (10.0 * quickest.unwrap_or(0.0)).round() / 10.0)?;
            }
            if source.has_giving_way() && lanes.iter().all(|own| self.gives_way(own)) {
                network.set_giving_way(turn, true)?;
            }
        }
        if !source.has_signals() {
            return Ok(());
        }
        let (path, headings) = (&source.path, network.headings());
        let (mut adaptive, mut defaulted, mut banned) = (0, 0, 0);
        for (id, lit) in by_program {
            // Level crossings name a light, but have no program.
            let Some(program) = self.programs.get(id) else { continue };
            let mut nodes: Vec<_> = lit.iter().map(|own| network.ends(own.turn[0]).1).collect();
            nodes.sort_unstable();
            nodes.dedup();
            if program.kind == "NEMA" || program.has_jumps {
                defaulted += 1;
                network
                    .default_signal(nodes, &headings)
                    .map(|own| network.add_signal(own))
                    .transpose()?;
                continue;
            }
            adaptive += usize::from(!["", "static"].contains(&&*program.kind));
            let turns = nodes.iter().flat_map(|&node| network.turns_at(node));
            let lanes: Vec<_> =
                turns.filter_map(|turn| by_turn.get(&turn)).flatten().copied().collect();
            let added = add_signal(network, nodes, program, &lanes);
            banned += added.map_err(|error| {
                at_program(path, id, NetworkSource::or_leave_out_signals(error))
            })?;
        }
        for (count, what) in [
            (
                adaptive,
                "traffic lights adapt to the traffic, and are run on their phases' stated durations",
            ),
            (defaulted, "traffic lights do not run their phases in order, and get a default plan"),
            (banned, "turns are never green, and are banned"),
        ] {
            if count > 0 {
                notes.warn(path, format!("{count} {what}"));
            }
        }
        notes.unused(path, "lights' earlier programs", self.replaced);
        Ok(())
    }

    /// The time on the lanes inside the junction, and what slowing down to their speed loses.
    fn seconds(&self, network: &Network, Connection { turn, via, .. }: &Connection) -> f64 {
        let ids = std::iter::successors(Some(via), |&id| self.onward_lanes.get(id)).take(8);
        let lanes = ids.filter_map(|id| self.inner_lanes.get(id)).filter(|lane| lane[1] > 0.0);
        let (seconds, slowest) = lanes.fold((0.0, f64::INFINITY), |(seconds, slowest), lane| {
            (seconds + lane[0] / lane[1], slowest.min(lane[1]))
        });
        let lost = |link: LinkId, rate: f64| {
            let link = &network.graph()[link];
            let speed = link.length / (60.0 * link.delay.at(0.0).value);
            if speed > slowest { (speed - slowest).powi(2) / (2.0 * speed * rate) } else { 0.0 }
        };
        seconds + lost(turn[0], DECELERATION) + lost(turn[1], ACCELERATION)
    }

    fn gives_way(&self, connection: &Connection) -> bool {
        let Some((id, index)) = &connection.light else { return connection.is_minor };
        let mut phases = self.programs.get(id).into_iter().flat_map(|program| &program.phases);
        phases
            .any(|phase| phase.1.get(*index..=*index).is_some_and(|own| MINOR_GREEN.contains(own)))
    }
}

/// `lanes` are all the connections at its nodes. Returns how many turns it bans by never being green.
fn add_signal(
    network: &mut Network,
    nodes: Vec<NodeId>,
    program: &Program,
    lanes: &[&Connection],
) -> Result<usize> {
    let phase = |(seconds, state): &(f64, String)| {
        let mut green = Vec::new();
        for lane in lanes {
            let index = lane.light.as_ref().map(|light| light.1);
            let light = index.map_or(Some("G"), |index| state.get(index..=index));
            let light = light.ok_or_else(|| {
                error!("the state {state:?} has too few lights for its connections")
            })?;
            green.extend(GREEN.contains(light).then(|| Movement::from(lane.turn)));
        }
        green.dedup();
        Ok(Phase { seconds: *seconds, green, is_fixed: state.contains(|own| AMBER.contains(own)) })
    };
    let mut phases: Vec<_> = program.phases.iter().map(phase).collect::<Result<_>>()?;
    // A link with no connections leads nowhere, so no light stops it.
    for from in network.approaches_to(&nodes) {
        if lanes.iter().all(|lane| lane.turn[0] != from) {
            phases.iter_mut().for_each(|phase| phase.green.push(Movement { from, to: None }));
        }
    }
    let signal = Signal {
        nodes,
        offset_s: program.offset_s,
        phases: with_start_up(&phases),
        timing: Timing::Given,
    };
    let served = signal.movements();
    let mut stopped: Vec<_> = lanes.iter().map(|lane| lane.turn).collect();
    stopped.retain(|&turn| !served.contains(&turn.into()));
    stopped.dedup();
    network.add_signal(signal)?;
    stopped.iter().try_for_each(|turn| network.ban(turn.to_vec()))?;
    Ok(stopped.len())
}

/// Cuts from each phase a start in which only what was green before may go.
fn with_start_up(phases: &[Phase]) -> Vec<Phase> {
    let cut = |(before, phase): (&Phase, &Phase)| {
        let green: Vec<_> =
            phase.green.iter().copied().filter(|own| before.green.contains(own)).collect();
        let seconds =
            if green.len() < phase.green.len() { START_UP_S.min(phase.seconds / 2.0) } else { 0.0 };
        [
            Phase { seconds, green, is_fixed: true },
            Phase { seconds: phase.seconds - seconds, ..phase.clone() },
        ]
    };
    phases.last().into_iter().chain(phases).zip(phases).flat_map(cut).collect()
}

/// Reads the file again, to give an error the line of its program.
fn at_program(path: &Path, id: &str, error: Error) -> Error {
    let found = walk(path, |item| match item {
        Item::Start("tlLogic", program) if program.values(["id"])?[0] == id => Err(error.clone()),
        _ => Ok(()),
    });
    found.err().unwrap_or(error)
}
