//! Keeps `max_detour` on the day, by moving the recruits that are over it and loading again.

use crate::model::network::Network;
use crate::simulation::traffic::Traffic;
use crate::vehicles::Fleet;

/// A day keeps the limit if at most this part of its controlled trips is over it by more than the
/// tolerance.
const OVER_LIMIT: f64 = 0.004;
const TOLERANCE: f64 = 0.01;
/// A day is loaded again as often as makes up this many trips, within these bounds.
/// Settling and a planner's trials restore the limit very often, and so have fewer tries.
const REPAIR_TRIPS: usize = 4_000_000;
const LEAST_REPAIRS: usize = 20;
pub const MOST_REPAIRS: usize = 2000;
pub const MOST_TRIAL_REPAIRS: usize = 60;
/// The part of those over the limit that a repair moves: at first, at least, and how it changes
/// after a repair that helped and after one that did not.
const FIRST_STEP: f64 = 0.5;
const LEAST_STEP: f64 = 0.15;
const STEP_FACTORS: [f64; 2] = [1.3, 0.5];

/// Moves controlled vehicles that are over the limit to their cheapest routes, until nearly all
/// are within it. If that never happens, the day with the fewest over it stands. `drive` loads a
/// fleet, given each vehicle's pair. Returns whether any vehicle was moved.
pub fn keep(
    traffic: &mut Traffic,
    network: &Network,
    (limit, most_repairs): (f64, usize),
    drive: impl Fn(Fleet, &[u32]) -> Traffic,
) -> bool {
    let (mut latest, mut fewest_over, mut is_moved) = (None::<Traffic>, usize::MAX, false);
    let (mut step, mut last_excess) = (FIRST_STEP, f64::INFINITY);
    for repair in 0.. {
        let day = latest.as_ref().unwrap_or(traffic).vehicles.clone().expect("a day of vehicles");
        let mut detours = day.detours(network);
        let allowed = (OVER_LIMIT * detours.len() as f64) as usize;
        detours.retain(|detour| detour.ratio > limit);
        let over = detours.iter().filter(|detour| detour.ratio > limit * (1.0 + TOLERANCE)).count();
        if over < fewest_over {
            fewest_over = over;
            if let Some(better) = latest.take() {
                (*traffic, is_moved) = (better, true);
            }
        }
        let repairs = (REPAIR_TRIPS / day.pairs.len().max(1)).clamp(LEAST_REPAIRS, most_repairs);
        if over <= allowed || repair == repairs {
            break;
        }
        // Moved all at once, they would jam the cheapest routes.
        let excess: f64 = detours.iter().map(|detour| detour.ratio - limit).sum();
        step = (step * STEP_FACTORS[usize::from(excess >= last_excess)]).clamp(LEAST_STEP, 1.0);
        last_excess = excess;
        let stride = ((1.0 / step).round() as usize).min(detours.len());
        let mut fleet = Fleet::clone(&day.fleet);
        for detour in detours.iter().skip(repair % stride).step_by(stride) {
            if let Some(links) = &detour.cheapest {
                fleet.vehicles[detour.vehicle].route = fleet.add_route(links);
            }
        }
        latest = Some(drive(fleet, &day.pairs));
    }
    is_moved
}
