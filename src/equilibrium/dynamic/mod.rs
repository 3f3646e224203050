//! The dynamic user equilibrium and system optimum, on queues.
//!
//! The same vehicles are loaded again and again. After each loading, `rerouting` searches the
//! measured times, which gives the gap, and moves some vehicles to cheaper routes from their
//! `choice_sets`. `response` predicts what those moves do to the queues, and `ramp` starts cold.
//! Where travellers choose when to leave, `departures` moves them in time as well.

mod choice_sets;
mod departures;
pub mod optimum;
mod ramp;
mod rerouting;
mod response;
mod travellers;
mod waits;

use std::sync::Arc;

use super::Target;
use crate::math::random::Draws;
use crate::model::network::Network;
use crate::support::error::Result;
use crate::vehicles::{
    Fleet, Incident, LinkPeriods, NetworkLoading, Roadways, TravelTimeProfiles, TurnGraph, Vehicle,
    drive, drive_with_externalities,
};
pub(crate) use departures::STEPS as DEPARTURE_LOADINGS;
use ramp::Part;
pub use rerouting::Rerouting;
use rerouting::Search;

/// The gap to reach, and the most loadings to spend on it, unless others are asked for.
pub const DEFAULT_TARGET: Target = Target { gap: 0.01, max_rounds: 100 };
/// Where departures are chosen, every minute's unevenness is a gain for someone, so the default
/// target gives way to this gap.
const GAP_WITH_DEPARTURES: f64 = 0.05;
/// See [`Problem::toll_period_s`].
const FINE_TOLL_PERIOD_S: f64 = 30.0;
/// Below this gap nobody queues, and their departures need no time to settle.
const NO_GAP: f64 = 1e-4;
/// Above this gap the mean trip can still be drifting. The solver then stops only once the mean
/// trips of this many loadings agree, to this fraction of the target gap.
const DRIFTING_GAP: f64 = 0.0035;
const STEADY_LOADINGS: usize = 4;
const STEADY_FRACTION: f64 = 0.1;

/// What a class of users pays besides time.
#[derive(Debug, Clone, PartialEq)]
pub struct ClassCosts {
    /// Per link, the toll and distance terms, in the network's unit of time.
    /// [`CLOSED`](crate::cost::CLOSED) closes a link to the class.
    pub per_link: Vec<f64>,
    /// What [`Problem::tolls`] are multiplied by.
    pub toll_weight: f64,
}

/// The roads and their prices.
#[derive(Debug, Clone, Copy)]
#[allow(missing_docs)]
pub struct Problem<'a> {
    pub network: &'a Network,
    pub turns: &'a Arc<TurnGraph>,
    pub roads: &'a Roadways,
    pub incidents: &'a [Incident],
    /// By [`Vehicle::class`](crate::vehicles::Vehicle::class).
    pub classes: &'a [ClassCosts],
    /// By link and time of entry, in seconds.
    pub tolls: Option<&'a LinkPeriods>,
    pub draws: Draws,
}

impl Problem<'_> {
    /// Drives a fleet, and measures the times that it met.
    pub fn load(&self, fleet: &Fleet) -> Result<(NetworkLoading, TravelTimeProfiles)> {
        let loading = drive(self.roads, self.incidents, fleet)?;
        let profiles = self.measure(fleet, &loading);
        Ok((loading, profiles))
    }

    /// The same, and the externality of each link in each period.
    pub fn load_with_adjoint(
        &self,
        fleet: &Fleet,
    ) -> Result<((NetworkLoading, TravelTimeProfiles), LinkPeriods)> {
        let Self { roads, incidents, .. } = *self;
        let (loading, externalities) =
            drive_with_externalities(roads, incidents, fleet, self.toll_period_s(fleet))?;
        let profiles = self.measure(fleet, &loading);
        Ok(((loading, profiles), externalities))
    }

    /// The period of externalities and tolls. Those who choose when to leave would crowd in before
    /// each rise of a toll, so theirs has small steps.
    fn toll_period_s(&self, fleet: &Fleet) -> f64 {
        let period_s = self.roads.settings.period_s;
        if fleet.chooses_departures() {
            period_s / (period_s / FINE_TOLL_PERIOD_S).ceil()
        } else {
            period_s
        }
    }

    fn measure(&self, fleet: &Fleet, loading: &NetworkLoading) -> TravelTimeProfiles {
        TravelTimeProfiles::measure(self.turns, self.roads, self.incidents, fleet, loading)
    }
}

/// What the routes of the given fleet are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Start {
    /// They only name each trip's ends.
    Cold,
    /// They are near an equilibrium, and the solver goes on from them.
    Warm,
}

/// How one loading of the whole fleet turned out.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Iteration {
    /// Which loading it was, from 1.
    pub loading: usize,
    /// Over all the vehicles; those that never arrived count until the end of the day.
    pub mean_trip_seconds: f64,
    /// Its gap. Before the last loading it may come from a rough search, and be a little low.
    pub relative_gap: f64,
}

/// Routes, and the loading of exactly those routes.
#[derive(Debug, Clone)]
#[allow(missing_docs)]
pub struct Solution {
    pub fleet: Fleet,
    pub loading: NetworkLoading,
    pub profiles: TravelTimeProfiles,
    /// What the selfish vehicles' routes cost above the cheapest at their own departures, as a
    /// fraction of the latter.
    pub relative_gap: f64,
    /// How many loadings were spent.
    pub loadings: usize,
    pub history: Vec<Iteration>,
}

/// Re-routes the selfish vehicles until the gap is reached, or `target.max_rounds` loadings are
/// spent. Vehicles keep their order and their departures, and controlled ones their routes.
/// `on_progress` hears how far along the solver is, from 0 to 1.
pub fn solve(
    problem: &Problem,
    mut fleet: Fleet,
    start: Start,
    target: Target,
    on_progress: impl Fn(f64),
) -> Result<Solution> {
    let (mut rerouting, mut parts) = (Rerouting::new(problem, &fleet), Vec::new());
    if start == Start::Cold {
        rerouting.start_at_free_flow(&mut fleet);
        match fleet.chooses_departures() {
            true => rerouting.start_without_queues(&mut fleet),
            false => parts = ramp::parts(problem.roads, &fleet, target.max_rounds / 2),
        }
    }
    for (step, &part) in parts.iter().enumerate() {
        let next = parts.get(step + 1).copied().unwrap_or(Part::WHOLE);
        let driven = rerouting.part_of(&fleet, part);
        let (loading, profiles) = problem.load(&driven)?;
        let (offers, mut response) =
            rerouting.survey(&fleet, &driven, (&loading, &profiles), next, Search::Rough);
        rerouting.sweep(&mut fleet, &profiles, &offers, &mut response, [part, next]);
        on_progress((step + 1) as f64 / target.max_rounds as f64);
    }

    let aim = aim(target, &fleet);
    let (mut history, mut best) = (Vec::<Iteration>::new(), None::<(f64, Fleet)>);
    loop {
        let (loading, profiles) = problem.load(&fleet)?;
        let loadings = parts.len() + history.len() + 1;
        let mean_trip_seconds = mean_trip_seconds(&fleet, &loading);
        let is_done = |gap: f64| {
            let earlier = &history[history.len().saturating_sub(STEADY_LOADINGS - 1)..];
            let is_steady = (start == Start::Warm || earlier.len() + 1 == STEADY_LOADINGS)
                && earlier.iter().all(|earlier| {
                    (earlier.mean_trip_seconds - mean_trip_seconds).abs()
                        <= STEADY_FRACTION * target.gap * mean_trip_seconds
                });
            // A peak that is a little too early or too late as a whole hardly shows in the gap.
            let has_settled = match fleet.chooses_departures() {
                true => gap <= NO_GAP || loadings >= DEPARTURE_LOADINGS,
                false => gap <= DRIFTING_GAP || is_steady,
            };
            loadings >= target.max_rounds || (aim > 0.0 && gap <= aim && has_settled)
        };
        // A rough search misses a little of the gap, so the last word goes to a fine one.
        let is_likely_last =
            is_done(history.last().map_or(f64::INFINITY, |last| last.relative_gap));
        let search = if is_likely_last { Search::Fine } else { Search::Rough };
        let (mut offers, response) =
            rerouting.survey(&fleet, &fleet, (&loading, &profiles), Part::WHOLE, search);
        if !is_likely_last && is_done(offers.relative_gap) {
            offers =
                rerouting.search(&fleet, (Some(&loading), &profiles), Part::WHOLE, Search::Fine);
        }
        let (relative_gap, is_done) = (offers.relative_gap, is_done(offers.relative_gap));
        history.push(Iteration { loading: loadings, mean_trip_seconds, relative_gap });
        if is_done {
            on_progress(1.0);
            return Ok(Solution { fleet, loading, profiles, relative_gap, loadings, history });
        }
        on_progress(loadings as f64 / target.max_rounds as f64);
        // A gap that has stalled goes up and down, so the last loading goes back to the best routes.
        let has_stalled = target.gap > 0.0 && 2 * loadings > target.max_rounds;
        if has_stalled && best.as_ref().is_none_or(|best| relative_gap < best.0) {
            best = Some((relative_gap, fleet.clone()));
        }
        let goes_back = loadings + 1 == target.max_rounds && relative_gap > DRIFTING_GAP;
        match best.take_if(|best| goes_back && best.0 < relative_gap) {
            Some(best) => fleet = best.1,
            None => rerouting.improve(&mut fleet, (&loading, &profiles), &offers, response),
        }
    }
}

fn aim(target: Target, fleet: &Fleet) -> f64 {
    let gives_way = target.gap == DEFAULT_TARGET.gap && fleet.chooses_departures();
    if gives_way { GAP_WITH_DEPARTURES } else { target.gap }
}

/// The gap at which an equilibrium counts as reached. A vehicle that moves shortens one queue and
/// lengthens another by a whole headway, so where headways are long beside the trips, no routing has
/// a small gap. The default target then gives way to two headways per trip; any other stands.
/// Where departures are chosen, those come on top of their own default.
pub fn accepted(target: Target, roads: &Roadways, fleet: &Fleet, mean_trip_seconds: f64) -> Target {
    if target.gap != DEFAULT_TARGET.gap {
        return target;
    }
    let longest_headway = |vehicle: &Vehicle| {
        fleet.links(vehicle.route).map(|link| roads.headway(link)).fold(0.0, f64::max)
    };
    let headways: f64 = fleet.vehicles.iter().map(longest_headway).sum();
    let floor = 2.0 * headways / (mean_trip_seconds * fleet.vehicles.len() as f64);
    let gap = if fleet.chooses_departures() {
        GAP_WITH_DEPARTURES + floor
    } else {
        target.gap.max(floor)
    };
    Target { gap: gap.min(1.0), ..target }
}

/// The mean time on the road. Vehicles that never arrived count until the end of the day.
pub fn mean_trip_seconds(fleet: &Fleet, loading: &NetworkLoading) -> f64 {
    let trips = fleet.vehicles.iter().zip(&loading.arrivals);
    let seconds = trips.map(|(vehicle, end)| (end.min(loading.end_s) - vehicle.depart_s).max(0.0));
    seconds.sum::<f64>() / fleet.vehicles.len().max(1) as f64
}

/// The mean cost of leaving or arriving at another time than wished, if the fleet has schedules.
pub fn mean_schedule_cost_seconds(fleet: &Fleet, loading: &NetworkLoading) -> Option<f64> {
    let ends = loading.arrivals.iter().map(|arrival| arrival.min(loading.end_s)).enumerate();
    let total = || ends.map(|(vehicle, end_s)| fleet.schedule_cost_s(vehicle, end_s)).sum::<f64>();
    (!fleet.schedules.is_empty()).then(|| total() / fleet.vehicles.len() as f64)
}
