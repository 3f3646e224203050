//! The state of the links, the turn queues and the vehicles during a day.

use super::adjoint::Tape;
use super::spaces::{Space, Spaces};
use super::trip::Trip;
use crate::math::event_queue::Calendar;
use crate::vehicles::fleet::Fleet;
use crate::vehicles::loading::NetworkLoading;
use crate::vehicles::roadways::{Incident, LinkModel, Roadway, Roadways};
use crate::vehicles::turn_queues::TurnQueues;
use crate::vehicles::turn_rules::TurnRules;

/// Ends a chain of trips or of queues, and stands for no link.
pub const NONE: u32 = u32::MAX;

/// An event repeats its trip's `next` and `cursor`, so that all it needs can be fetched from memory at once.
#[derive(Debug, Clone, Copy)]
pub enum Event {
    /// A vehicle reaches the back of a queue: at its origin, or at the head of its link.
    Joins { queue: u32, trip: u32, next: u32, cursor: u32 },
    /// The first vehicle in a queue may leave, as far as its own link goes.
    MayLeave { queue: u32, next: u32 },
    /// The first vehicle in a queue gets the green that it waits for.
    Green(u32),
    /// A link's gate may be able to admit a vehicle that waits.
    GateOpens(u32),
    /// A full link may have admitted nobody for long enough to be in gridlock.
    Stalled(u32),
    /// An incident on a link starts or ends.
    Incident(u32),
}

/// One turn. If others wait in its queue, they use only their own `finish_tag`.
#[derive(Debug, Clone, Copy)]
pub struct Turn {
    /// The ends of its queue, among the trips.
    pub first: u32,
    pub last: u32,
    pub link: u32,
    pub site: u32,
    /// Whether it is the queue at the origin of the trips that start on the link.
    pub is_origin: bool,
    /// Whether any turn in its queue has a signal or gives way, whether any gives way, and whether
    /// any is given way to.
    pub is_controlled: bool,
    pub gives_way: bool,
    pub is_major: bool,
    /// How many headways a car that makes this turn keeps its queue waiting.
    pub headways: f32,
    /// The end of the last green that its queue has met, which saves looking at the plan again. It
    /// is NaN if the queue's turns have different lights.
    pub green_ends: f64,
    /// A headway after the last vehicle left the queue.
    pub next_exit: f64,
    /// The link at whose gate its first vehicle waits, and the next queue that waits there.
    pub waits_for: u32,
    pub next_waiter: u32,
    /// Start-time fair queueing: the virtual time at which its first vehicle is due at the gate,
    /// and the one at which the turn's last vehicle had used up its share.
    pub start_tag: f64,
    pub finish_tag: f64,
}

#[derive(Debug, Clone, Copy)]
pub struct Link {
    pub road: Roadway,
    /// The sites of its gate and of its queues.
    pub tail: u32,
    pub head: u32,
    /// What incidents multiply its capacity by.
    pub factor: f64,
    pub entry_headway: f64,
    pub last_entry: f64,
    /// A headway after that.
    pub next_entry: f64,
    /// The next free slot in its exit capacity.
    pub next_slot: f64,
    pub spaces: Spaces,
    /// The start tag of the last vehicle that its gate admitted.
    pub virtual_time: f64,
    /// The first of the queues that wait at its gate.
    pub first_waiter: u32,
    /// After gridlock, the link whose vehicles its gate admits first.
    pub yields_to: u32,
    /// During a search for gridlock, the queue from which it was reached.
    pub reached_by: u32,
    pub is_opening_scheduled: bool,
    pub is_stall_scheduled: bool,
}

/// One turn, where some give way.
#[derive(Debug, Clone, Copy)]
pub struct Crossing {
    /// When a vehicle last made it, and how long after the one before it on the same link.
    pub passed: f64,
    pub gap: f64,
    /// The last trip in its queue to have waited for a gap, and since when.
    pub waiter: u32,
    pub waits_since: f64,
}

/// A moving average of the cars that enter a `bpr` link.
#[derive(Debug, Clone, Copy)]
pub struct Inflow {
    pub per_second: f64,
    pub memory_s: f64,
    /// When the last to enter reaches the head.
    pub last_ready: f64,
}

/// With `RECORDS`, it keeps a tape for the adjoint.
pub struct Engine<'a, const RECORDS: bool> {
    pub roadways: &'a Roadways,
    pub queues: &'a TurnQueues,
    pub rules: &'a TurnRules,
    pub fleet: &'a Fleet,
    /// In the order of their links.
    pub incidents: Vec<Incident>,
    pub links: Vec<Link>,
    pub turns: Vec<Turn>,
    /// Per turn; empty unless some give way.
    pub crossings: Vec<Crossing>,
    /// In the order of departure, so that those on the road lie close together.
    pub trips: Vec<Trip>,
    /// Per trip, where its times of entry begin.
    pub first_cells: Vec<u32>,
    pub space_pool: Vec<Space>,
    /// Per link; empty unless the link model is `bpr`.
    pub inflows: Vec<Inflow>,
    pub agenda: Calendar<Event>,
    /// The start of the window of time that is being simulated, which every site has reached.
    pub window_start: f64,
    /// While the sites are not in step, the links that have stalled in this window.
    pub stalled: Option<Vec<u32>>,
    /// Working space: the links that a search for gridlock has reached.
    pub reached: Vec<u32>,
    pub loading: NetworkLoading,
    pub tape: Tape,
}

impl<'a, const RECORDS: bool> Engine<'a, RECORDS> {
    pub fn new(
        roadways: &'a Roadways,
        incidents: &[Incident],
        fleet: &'a Fleet,
        traversals: usize,
        end_s: f64,
    ) -> Self {
        let (queues, vehicles) = (&roadways.turn_queues, fleet.vehicles.len());
        let mut turns = Vec::new();
        for (link, &[tail, head]) in (0..).zip(&roadways.sites.ends) {
            turns.push(Turn::new(link, tail, true));
            turns.extend(queues.exits(link).map(|_| Turn::new(link, head, false)));
        }
        let (mut incidents, sites) = (incidents.to_vec(), &roadways.sites);
        incidents.sort_by_key(|incident| incident.link);
        let is_bpr = roadways.settings.link_model == LinkModel::Bpr;
        let inflow = Inflow { per_second: 0.0, memory_s: 1.0, last_ready: f64::MIN };
        Self {
            roadways,
            queues,
            rules: &roadways.rules,
            crossings: Vec::new(),
            fleet,
            incidents,
            links: roadways.links.iter().zip(&sites.ends).map(Link::new).collect(),
            trips: Vec::with_capacity(vehicles),
            first_cells: Vec::with_capacity(vehicles),
            space_pool: Vec::new(),
            inflows: vec![inflow; if is_bpr { roadways.link_count() } else { 0 }],
            agenda: Calendar::new(sites.count, sites.window_s),
            window_start: 0.0,
            stalled: None,
            reached: Vec::new(),
            loading: NetworkLoading {
                arrivals: vec![f64::INFINITY; vehicles],
                end_s,
                entry_times: Vec::with_capacity(traversals),
                ready_times: vec![0.0; if is_bpr { traversals } else { 0 }],
                entry_spans: vec![0..0; vehicles],
                ..NetworkLoading::default()
            },
            tape: if RECORDS { Tape::new(roadways, turns.len(), fleet) } else { Tape::default() },
            turns,
        }
    }
}

impl Turn {
    fn new(link: u32, site: u32, is_origin: bool) -> Self {
        Self {
            first: NONE,
            last: NONE,
            link,
            site,
            is_origin,
            is_controlled: false,
            gives_way: false,
            is_major: false,
            headways: 1.0,
            green_ends: f64::MIN,
            next_exit: f64::MIN,
            waits_for: NONE,
            next_waiter: NONE,
            start_tag: 0.0,
            finish_tag: 0.0,
        }
    }
}

impl Link {
    fn new((&road, &[tail, head]): (&Roadway, &[u32; 2])) -> Self {
        Self {
            road,
            tail,
            head,
            factor: 1.0,
            entry_headway: road.headway,
            last_entry: f64::MIN,
            next_entry: f64::MIN,
            next_slot: f64::MIN,
            spaces: Spaces::new(road.storage),
            virtual_time: 0.0,
            first_waiter: NONE,
            yields_to: NONE,
            reached_by: NONE,
            is_opening_scheduled: false,
            is_stall_scheduled: false,
        }
    }

    /// An incident that cuts the capacity acts at the gate, and those on the link drive off as usual.
    #[inline(always)]
    pub fn exit_headway(&self) -> f64 {
        if self.factor > 1.0 {
            self.road.exit_headway / self.factor
        } else {
            self.road.exit_headway
        }
    }
}

/// Quicker than `max`, which has to allow for NaN.
#[inline(always)]
pub fn later(first: f64, second: f64) -> f64 {
    if first > second { first } else { second }
}
