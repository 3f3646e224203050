//! Moves the vehicles, one event at a time.
//!
//! This is the link transmission model (Yperman, 2007) on Newell's (1993) simplified kinematic
//! waves, with whole vehicles and a queue per turn. Only the first vehicle in a turn queue has an
//! event. It leaves its link at the latest of these times:
//!
//! - its own entry plus the free time;
//! - a headway after the vehicle ahead of it left, and its slot in the link's exit capacity, which
//!   all the turns share;
//! - a headway after the last entry at the next link's *inflow gate*;
//! - when a space reaches that gate, a backward wave's time after a vehicle left that link.
//!
//! `moves` holds those rules, `gates` the waiting at a gate, and `gridlock` the one exception.
//! `adjoint` differentiates them.

mod adjoint;
mod gates;
mod gridlock;
mod moves;
mod spaces;
mod state;
mod trip;

use super::fleet::{END, Fleet};
use super::link_periods::LinkPeriods;
use super::loading::NetworkLoading;
use super::roadways::{Incident, Roadways};
use crate::support::error::{Result, error, positive};
use adjoint::Tape;
use state::{Engine, Event};

/// The most links in all the routes of a day's vehicles.
const TRAVERSAL_LIMIT: usize = 2_000_000_000;

/// Simulates one day. A fleet that is in the order of its departures is the quickest.
pub fn drive(roadways: &Roadways, incidents: &[Incident], fleet: &Fleet) -> Result<NetworkLoading> {
    Ok(run::<false>(roadways, incidents, fleet)?.0)
}

/// Simulates one day, and finds the seconds that one more car would cost all the others by
/// entering each link in each period. That includes the spillback of the queue that it waits in.
/// Each of the others counts by its size.
pub fn drive_with_externalities(
    roadways: &Roadways,
    incidents: &[Incident],
    fleet: &Fleet,
    period_s: f64,
) -> Result<(NetworkLoading, LinkPeriods)> {
    positive("the period of the externalities", period_s)?;
    let (loading, tape) = run::<true>(roadways, incidents, fleet)?;
    Ok((loading, tape.externalities(roadways, period_s)?))
}

fn run<const RECORDS: bool>(
    roadways: &Roadways,
    incidents: &[Incident],
    fleet: &Fleet,
) -> Result<(NetworkLoading, Tape)> {
    let order = departure_order(fleet);
    let in_order = || order.iter().map(|&id| (id as usize, &fleet.vehicles[id as usize]));
    let end_s = roadways.end_after(in_order().next_back().map_or(0.0, |last| last.1.depart_s))?;
    let traversals = fleet.vehicles.iter().map(|vehicle| fleet.links(vehicle.route).len()).sum();
    if traversals > TRAVERSAL_LIMIT {
        return Err(error!(
            Limit: "the routes of all the vehicles pass the limit of {TRAVERSAL_LIMIT} links"
        ));
    }

    let mut engine = Engine::<RECORDS>::new(roadways, incidents, fleet, traversals, end_s);
    let mut cursor = 0;
    for (id, vehicle) in in_order().take_while(|(_, vehicle)| vehicle.depart_s <= end_s) {
        engine.run_until(vehicle.depart_s);
        engine.loading.entry_spans[id].start = cursor;
        engine.depart(vehicle, cursor);
        cursor += fleet.links(vehicle.route).len() as u32;
    }
    engine.run_until(end_s);
    engine.log_unfinished();
    for (trip, &id) in engine.trips.iter().zip(&order) {
        engine.loading.entry_spans[id as usize].end = trip.cursor;
        if trip.step == END {
            engine.loading.arrivals[id as usize] = trip.ready;
        }
    }
    Ok((engine.loading, engine.tape))
}

/// The vehicles by departure, and those that leave together as the fleet lists them.
fn departure_order(fleet: &Fleet) -> Vec<u32> {
    let times = || fleet.vehicles.iter().map(|vehicle| vehicle.depart_s);
    if times().is_sorted() {
        return (0..fleet.vehicles.len() as u32).collect();
    }
    let mut keys: Vec<_> = times().map(|time| time.abs().to_bits()).zip(0..).collect();
    keys.sort_unstable();
    keys.into_iter().map(|(_, id)| id).collect()
}

impl<const RECORDS: bool> Engine<'_, RECORDS> {
    fn run_until(&mut self, time: f64) {
        while let Some((now, event)) = self.agenda.pop_until(time) {
            match event {
                Event::AtHead { queue, trip, next } => self.reach_head(queue, trip, next, now),
                Event::MayLeave { queue, next } => self.try_to_leave(queue, next, now),
                Event::GateOpens(link) => self.serve(link, now),
                Event::Stalled(link) => self.resolve_gridlock(link, now),
                Event::Incident(link) => self.apply_incidents(link, now),
            }
        }
    }
}
