//! The links as vehicles meet them: times, headways and room.

use serde::{Deserialize, Serialize};

use super::sites::Sites;
use super::turn_queues::{TurnQueues, is_connector};
use super::turn_rules::TurnRules;
use crate::model::cost::signal_delay;
use crate::model::delay::{Delay, DelayFunction};
use crate::model::network::{LinkId, Network};
use crate::support::error::{AtKey, Keyed, Result, error, non_negative, positive};

/// The longest day, and so the latest departure, in seconds.
pub(crate) const TIME_LIMIT: f64 = 1e8;
/// Those who shift or choose their departures may leave before 0, but not before this.
pub(crate) const EARLIEST_S: f64 = -86_400.0;
/// Times this close are the same but for rounding.
pub(super) const INSTANT: f64 = 1e-7;
/// By default a day goes on for at most this long after its last departure.
const OVERTIME: f64 = 86_400.0;
/// The most links times periods that are measured.
const CELL_LIMIT: f64 = 1e8;

/// How a link delays its vehicles.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum LinkModel {
    /// Free flow, then a queue with a capacity and limited room.
    #[default]
    Queue,
    /// The link's own delay function, at its recent inflow.
    Bpr,
}

/// How a period's departures are spread over it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Departures {
    /// At equal intervals.
    #[default]
    Even,
    /// As a Poisson process.
    Poisson,
}

/// The keys of `[vehicles]`; `docs/vehicles.md` defines them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
#[allow(missing_docs)]
pub struct Settings {
    pub link_model: LinkModel,
    pub duration_s: f64,
    pub profile: Vec<f64>,
    pub departures: Departures,
    pub end_s: Option<f64>,
    pub period_s: f64,
    pub capacity_period_s: f64,
    pub lane_capacity: f64,
    pub jam_spacing_m: f64,
    pub wave_speed_kmh: f64,
    pub speed_kmh: Option<f64>,
    pub stuck_s: f64,
    pub window_s: f64,
    pub per_trip: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            link_model: LinkModel::default(),
            duration_s: 3600.0,
            profile: vec![1.0; 4],
            departures: Departures::default(),
            end_s: None,
            period_s: 300.0,
            capacity_period_s: 3600.0,
            lane_capacity: 1800.0,
            jam_spacing_m: 7.5,
            wave_speed_kmh: 18.0,
            speed_kmh: None,
            stuck_s: 10.0,
            window_s: 300.0,
            per_trip: false,
        }
    }
}

impl Settings {
    pub(crate) fn check(&self) -> Keyed<()> {
        let values = [
            ("duration_s", self.duration_s),
            ("end_s", self.end_s.unwrap_or(1.0)),
            ("period_s", self.period_s),
            ("capacity_period_s", self.capacity_period_s),
            ("lane_capacity", self.lane_capacity),
            ("jam_spacing_m", self.jam_spacing_m),
            ("wave_speed_kmh", self.wave_speed_kmh),
            ("speed_kmh", self.speed_kmh.unwrap_or(1.0)),
            ("stuck_s", self.stuck_s),
            ("window_s", self.window_s),
        ];
        if let Some((key, value)) =
            values.into_iter().find(|(_, value)| !(0.01..=TIME_LIMIT).contains(value))
        {
            return Err((
                key,
                error!("{key} must be from 0.01 to the limit of {TIME_LIMIT:e}, but is {value}"),
            ));
        }
        self.profile
            .iter()
            .try_for_each(|&weight| non_negative("a weight of the profile", weight).map(drop))
            .at("profile")?;
        positive("the sum of the profile", self.profile.iter().sum()).map(drop).at("profile")
    }
}

/// A link's capacity is multiplied by a factor for a while. At 0, nobody enters it.
#[derive(Debug, Clone, Copy, PartialEq)]
#[allow(missing_docs)]
pub struct Incident {
    pub link: LinkId,
    pub from_s: f64,
    pub to_s: f64,
    pub factor: f64,
}

impl Incident {
    /// Checks its times and its factor. `to_s` may be infinite.
    pub fn new(link: LinkId, from_s: f64, to_s: f64, factor: f64) -> Result<Self> {
        if non_negative("an incident's start", from_s)? >= to_s || to_s.is_nan() {
            return Err(error!("an incident must end after it starts"));
        }
        Ok(Self {
            link,
            from_s,
            to_s,
            factor: non_negative("an incident's capacity factor", factor)?,
        })
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Roadway {
    pub free_time: f64,
    /// The least time between two cars that enter, and between two that leave. They differ only
    /// next to a signal, where cars move at the saturation flow.
    pub headway: f64,
    pub exit_headway: f64,
    /// How many cars it holds, which may be infinite.
    pub storage: f64,
    /// How long a space that opens at its head takes to reach its tail.
    pub wave_time: f64,
}

/// A network's links in seconds and vehicles.
#[derive(Debug, Clone)]
pub struct Roadways {
    pub(super) links: Vec<Roadway>,
    pub(super) turn_queues: TurnQueues,
    pub(super) rules: TurnRules,
    /// Per link, the time per car that it can keep up, red time included.
    mean_headways: Vec<f64>,
    pub(super) sites: Sites,
    pub(super) delays: Vec<Delay>,
    /// Seconds per unit of the network's delays.
    pub seconds: f64,
    /// What they were made with.
    pub settings: Settings,
}

impl Roadways {
    /// Fails, saying what is missing, if the network does not give enough to go on.
    pub fn new(network: &Network, settings: &Settings) -> Result<Self> {
        settings.check().map_err(|(_, error)| error)?;
        let seconds = network.units.seconds.ok_or_else(|| {
            error!("vehicles need the unit of the travel times, which the network does not state; set --time-unit (in a scenario, network.time_unit)")
        })?;
        let metres = network
            .units
            .metres
            .filter(|_| network.graph().edge_weights().any(|link| link.length > 0.0));
        let has_queues = settings.link_model == LinkModel::Queue;
        let mut delays: Vec<_> =
            network.graph().edge_weights().map(|link| link.delay.clone()).collect();
        let (mut is_signal, mut green_shares) =
            (vec![false; network.node_count()], vec![1.0; network.link_count()]);
        for signal in network.junctions().signals() {
            signal.nodes.iter().for_each(|node| is_signal[node.index()] = true);
            for link in signal.nodes.iter().flat_map(|&node| network.links_into(node)) {
                let greens = signal.greens(&signal.approach_lights(link));
                green_shares[link.index()] = greens.map_or(1.0, |greens| greens.share());
                if !has_queues {
                    delays[link.index()] = signal_delay(network, signal, link)?;
                }
            }
        }
        let mut longest_penalties = vec![0.0_f64; network.link_count()];
        for (&turn, &penalty) in network.junctions().penalties_s() {
            let longest = &mut longest_penalties[turn[0].index()];
            *longest = if network.is_u_turn(turn) { *longest } else { longest.max(penalty) };
        }
        let roadway = |id: LinkId| {
            let link = &network.graph()[id];
            let free_time = delays[id.index()].at(0.0).value * seconds;
            let (storage, stay) = (f64::INFINITY, free_time + longest_penalties[id.index()]);
            let unhindered =
                Roadway { free_time, headway: 0.0, exit_headway: 0.0, storage, wave_time: 0.0 };
            // Some networks write a capacity of 1, and fold the true one into the delay's factor.
            let capacity = link.delay.capacity().filter(|&capacity| capacity > 1.0);
            let congests = link.delay.at(1e3).slope > 0.0;
            if !has_queues {
                return Ok(unhindered);
            }
            // Vehicles on a connector are still in their zone, which holds any number.
            if is_connector(network, id) && !congests {
                let headway =
                    capacity.map_or(0.0, |capacity| settings.capacity_period_s / capacity);
                return Ok(Roadway { headway, exit_headway: headway, ..unhindered });
            }
            let Some(capacity) = capacity else {
                let missing = || {
                    error!(
                        "queues need capacities, and {} has none; give it one, or use the link model bpr",
                        network.describe(id)
                    )
                };
                // A link of no time must pass a queue on to the link before it.
                let storage = if stay > 0.0 { f64::INFINITY } else { 1.0 };
                return if congests {
                    Err(missing())
                } else {
                    Ok(Roadway { storage, ..unhindered })
                };
            };
            let length = metres.map(|metres| metres * link.length).or(settings.speed_kmh.map(|speed| free_time * speed / 3.6)).ok_or_else(|| {
                error!("queues need lengths in a known unit, which the network does not give; set --length-unit or --speed-kmh (in a scenario, network.length_unit or vehicles.speed_kmh)")
            })?;
            let headway = settings.capacity_period_s / capacity;
            let lanes = network
                .road(id)
                .lanes
                .unwrap_or((3600.0 / headway / settings.lane_capacity).max(1.0));
            let saturated = headway / network.junctions().saturation_factor(id);
            let [headway, exit_headway] = <[_; 2]>::from(network.ends(id))
                .map(|end| if is_signal[end.index()] { saturated } else { headway });
            // However short it is, a link has room to run at its capacity, and a wave fast enough.
            let least = headway.min(exit_headway);
            let storage =
                (length * lanes / settings.jam_spacing_m).floor().max((stay / least).ceil() + 1.0);
            let wave_time = (3.6 * length / settings.wave_speed_kmh)
                .min((storage - 1.0) * least - stay)
                .max(0.0);
            Ok(Roadway { free_time, headway, exit_headway, storage, wave_time })
        };
        let links: Vec<_> = network.graph().edge_indices().map(roadway).collect::<Result<_>>()?;
        let lookahead_s = |road: &Roadway| {
            if road.storage.is_finite() {
                road.free_time.min(road.wave_time)
            } else {
                road.free_time
            }
        };
        let sites = Sites::new(network, &Vec::from_iter(links.iter().map(lookahead_s)));
        let turn_queues = TurnQueues::new(network, has_queues)?;
        let mean_headway =
            |(road, share): (&Roadway, f64)| road.headway.max(road.exit_headway / share);
        Ok(Self {
            rules: TurnRules::new(network, &turn_queues, has_queues),
            mean_headways: links.iter().zip(green_shares).map(mean_headway).collect(),
            links,
            turn_queues,
            sites,
            delays,
            seconds,
            settings: settings.clone(),
        })
    }

    /// How many links there are.
    pub fn link_count(&self) -> usize {
        self.links.len()
    }

    /// The time per car of a link that runs at capacity, red time included; zero without a limit.
    pub fn headway(&self, link: LinkId) -> f64 {
        self.mean_headways[link.index()]
    }

    /// The least time between two cars that enter a link.
    pub fn entry_headway(&self, link: LinkId) -> f64 {
        self.links[link.index()].headway
    }

    /// Whether a link lets fewer cars out than in, as one next to a signal may.
    #[inline(always)]
    pub fn narrows(&self, link: LinkId) -> bool {
        self.rules.has_signals() && self.headway(link) > self.entry_headway(link)
    }

    /// The penalty of the turn from a link onto the next.
    #[inline(always)]
    pub fn penalty_s(&self, link: LinkId, next: Option<LinkId>) -> f64 {
        if !self.rules.has_penalties() {
            return 0.0;
        }
        self.rules.penalty_s(self.turn_queues.turn_between(link, next))
    }

    /// When a lone vehicle that enters a link at a time would enter the next: after the free time,
    /// the turn's penalty and any red.
    #[inline(always)]
    pub fn lone_exit_s(&self, link: LinkId, next: Option<LinkId>, entry_s: f64) -> f64 {
        let ready_s = entry_s + self.free_time(link) + self.penalty_s(link, next);
        if !self.rules.has_signals() {
            return ready_s;
        }
        ready_s + self.rules.red_s(self.turn_queues.turn_between(link, next), ready_s)
    }

    /// Whether a blocked turn at a link's head lets vehicles bound elsewhere pass.
    pub fn has_turn_queues(&self, link: LinkId) -> bool {
        self.turn_queues.are_separate(link.index() as u32)
    }

    /// A link's time when it is empty.
    pub fn free_time(&self, link: LinkId) -> f64 {
        self.links[link.index()].free_time
    }

    /// How many cars a link holds.
    pub fn storage(&self, link: LinkId) -> usize {
        self.links[link.index()].storage as usize
    }

    /// When a day ends for any vehicles that are still on the road.
    pub fn end_after(&self, last_departure: f64) -> Result<f64> {
        let end = self.settings.end_s.unwrap_or(last_departure + OVERTIME);
        self.check_periods(end, self.settings.period_s).map(|()| end)
    }

    /// Refuses to measure every link in more periods than fit in memory.
    pub(super) fn check_periods(&self, end_s: f64, period_s: f64) -> Result<()> {
        if end_s / period_s * self.links.len() as f64 > CELL_LIMIT {
            return Err(error!(
                Limit: "links times periods passes the limit of {CELL_LIMIT:e}; lengthen period_s, or set an earlier end_s"
            ));
        }
        Ok(())
    }
}
