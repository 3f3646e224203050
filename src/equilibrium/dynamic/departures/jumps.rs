//! Moves of single vehicles to quite another time of departure.

use super::Offer;
use crate::equilibrium::dynamic::response::Response;
use crate::model::network::LinkId;
use crate::vehicles::{Fleet, Schedule, TripQuery, Valuation};

/// Jumps are scattered over the times whose schedule cost is within this part of the gain of the
/// best time's, so that they do not all land together.
const SCATTER: f64 = 0.5;
/// Their routes are found for departures this far apart.
const SPACING_S: f64 = 120.0;

/// A vehicle, and its trip at the time that it would jump to.
pub struct Jump(usize, TripQuery);

/// `draw` is from 0 to 1.
pub fn near_best(offer: &Offer, schedule: &Schedule, draw: f64) -> Jump {
    let [from, to] = schedule
        .window(f64::INFINITY, SCATTER * offer.excess_s())
        .map(|time| time - schedule.base_s);
    let scattered_s = from + draw * (to - from);
    let [earliest, latest] = schedule.shift_limits(f64::INFINITY);
    let (trip, depart_s) =
        (&offer.trip, (offer.best_depart_s + scattered_s).clamp(earliest, latest));
    Jump(offer.vehicle, TripQuery::new((trip.origin, trip.destination), depart_s, 2.0 * trip.bound))
}

/// Makes each jump that is still a gain on the predicted queues. They must be in order of class.
pub fn make<'a>(
    fleet: &mut Fleet,
    jumps: Vec<Jump>,
    (valuation, seconds): (impl Fn(u16) -> Valuation<'a>, f64),
    response: &mut Response,
) {
    let (class, mut routed) = (|jump: &Jump| fleet.vehicles[jump.0].class, Vec::new());
    for jumps in jumps.chunk_by(|a, b| class(a) == class(b)) {
        let trips: Vec<_> = jumps.iter().map(|jump| jump.1).collect();
        let found = valuation(class(&jumps[0])).search_every(SPACING_S, &trips);
        routed.extend(
            jumps
                .iter()
                .zip(found)
                .filter_map(|(jump, found)| Some((jump.0, jump.1.depart_s, found.1?))),
        );
    }
    // Multiples of the golden ratio mix the pairs, so that none has the first pick of every gap.
    routed.sort_by_key(|jump| (jump.0 as u32).wrapping_mul(0x9E37_79B9));
    for (index, depart_s, route) in routed {
        let (vehicle, schedule) = (fleet.vehicles[index], fleet.schedules[index]);
        let (valuation, old) =
            (valuation(vehicle.class), Vec::from_iter(fleet.links(vehicle.route)));
        let cost = |route: &[LinkId], depart_s: f64| {
            let (cost, arrive_s) = response.trip(&valuation, route, depart_s);
            cost + schedule.cost_s(depart_s, arrive_s) / seconds
        };
        if cost(&route, depart_s) < cost(&old, vehicle.depart_s) {
            response.shift(&valuation, vehicle.depart_s, [(&old, vehicle.size), (&[], 0.0)]);
            response.shift(&valuation, depart_s, [(&[], 0.0), (&route, vehicle.size)]);
            (fleet.vehicles[index].route, fleet.vehicles[index].depart_s) =
                (fleet.add_route(&route), depart_s);
        }
    }
}
