//! Moves the vehicles, one event at a time.
//!
//! This is the link transmission model (Yperman, 2007) on Newell's (1993) simplified kinematic
//! waves, with whole vehicles and a queue per turn. The first vehicle in a queue leaves its link at
//! the latest of these times:
//!
//! - its own entry plus the free time and its turn's penalty;
//! - a headway after the vehicle ahead of it left, and its slot in the link's exit capacity, which
//!   all the turns share;
//! - a headway after the last entry at the next link's *inflow gate*;
//! - when a space reaches that gate, a backward wave's time after a vehicle left that link.
//!
//! `moves` holds those rules, `gates` the waiting at a gate, `junctions` the waiting for green or for
//! a gap, and `gridlock` the one exception. `adjoint` differentiates them. `windows` takes the events in order.

mod adjoint;
mod gates;
mod gridlock;
mod junctions;
mod moves;
mod spaces;
mod state;
mod trip;
mod windows;

use super::fleet::Fleet;
use super::link_periods::LinkPeriods;
use super::loading::NetworkLoading;
use super::roadways::{Incident, Roadways};
use crate::support::error::{Result, error, positive};
use crate::support::memory::keep_freed_blocks;
use adjoint::Tape;
use state::Engine;
use trip::ARRIVED;

/// The most links in all the routes of a day's vehicles.
const TRAVERSAL_LIMIT: usize = 2_000_000_000;

/// Simulates one day.
pub fn drive(roadways: &Roadways, incidents: &[Incident], fleet: &Fleet) -> Result<NetworkLoading> {
    Ok(run::<false>(roadways, incidents, fleet)?.0)
}

/// Simulates one day, and finds the seconds that one more car would cost all the others by
/// entering each link in each period. That includes the spillback of the queue that it waits in.
/// Each of the others counts by its size, and with its schedule cost.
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
    let last_departure = fleet.vehicles.iter().map(|vehicle| vehicle.depart_s).fold(0.0, f64::max);
    let end_s = roadways.end_after(last_departure)?;
    let traversals = fleet.traversals();
    if traversals > TRAVERSAL_LIMIT {
        return Err(error!(
            Limit: "the routes of all the vehicles pass the limit of {TRAVERSAL_LIMIT} links"
        ));
    }

    keep_freed_blocks();
    let mut engine = Engine::<RECORDS>::new(roadways, incidents, fleet, traversals, end_s);
    engine.mark_junctions();
    let order = engine.run_day();
    let Engine { mut loading, trips, first_cells, mut tape, .. } = engine;
    for (((trip, first), id), index) in trips.iter().zip(first_cells).zip(order).zip(0..) {
        let has_arrived = trip.next == ARRIVED;
        loading.entry_spans[id as usize] = first..trip.cursor;
        loading.arrivals[id as usize] = if has_arrived { trip.ready } else { f64::INFINITY };
        if RECORDS && has_arrived {
            let schedule = fleet.schedules.get(id as usize);
            let slope = schedule.map_or(0.0, |schedule| schedule.slope(trip.ready));
            tape.weigh_arrival(index, trip.size * (1.0 + slope));
        }
        let crossed = (trip.cursor - first).saturating_sub((!has_arrived).into());
        loading.link_traversals += u64::from(crossed);
    }
    Ok((loading, tape))
}
