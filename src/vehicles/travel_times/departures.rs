//! The best time for each of many trips to leave.
//!
//! Trees are grown for departures at equal steps, which gives each pair its least cost and its
//! arrival as functions of the departure. Between the steps they run in straight lines.

use std::ops::RangeInclusive;

use super::search::{Group, TripQuery};
use super::tree::{Tree, WIDTH};
use super::valuation::Valuation;
use crate::math::floor;
use crate::vehicles::Schedule;

/// A trip that looks for a time to leave.
#[derive(Debug, Clone, Copy)]
pub struct DepartureQuery {
    /// Its ends, its present departure, and its present cost with that of its schedule.
    pub trip: TripQuery,
    /// When it wishes to travel.
    pub schedule: Schedule,
    /// The earliest and the latest that it may leave.
    pub window_s: [f64; 2],
}

impl DepartureQuery {
    /// Looks within a shift of the usual departure, wherever the trip's cost could be beaten. A
    /// second costs `per_second`.
    pub fn new(trip: TripQuery, schedule: Schedule, max_shift_s: f64, per_second: f64) -> Self {
        let free_s = schedule.arrive_s.map_or(0.0, |wished_s| wished_s - schedule.base_s);
        Self {
            trip,
            schedule,
            window_s: schedule.window(max_shift_s, trip.bound / per_second - free_s),
        }
    }
}

/// What a trip would cost on the cheapest route, with its schedule cost.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct BestDeparture {
    /// The best time to leave. It is the present one unless another is cheaper.
    pub depart_s: f64,
    /// The cost then.
    pub cost: f64,
    /// The cost at the present departure.
    pub present_cost: f64,
}

/// One pair's least cost and its arrival, for each step of departure from the first.
struct PairProfile {
    first_step: i64,
    spacing_s: f64,
    points: Vec<[f32; 2]>,
}

impl Valuation<'_> {
    /// For each trip, its best departure, from trees that are `spacing_s` apart. A second of schedule
    /// cost counts `per_second`. The trips of one origin, and within it of one pair, should be adjacent.
    pub fn best_departures(
        &self,
        (spacing_s, per_second): (f64, f64),
        trips: &[DepartureQuery],
    ) -> Vec<BestDeparture> {
        let present = |query: &DepartureQuery| {
            let TripQuery { depart_s, bound, .. } = query.trip;
            BestDeparture { depart_s, cost: bound, present_cost: bound }
        };
        let mut best: Vec<_> = trips.iter().map(present).collect();
        self.by_origin(
            trips,
            |query| &query.trip,
            &mut best,
            |tree, trips, group, best| {
                for (members, profile) in pair_profiles(tree, trips, group, spacing_s) {
                    for &member in members {
                        profile.improve(&trips[member], per_second, &mut best[member]);
                    }
                }
            },
        );
        best
    }
}

/// The steps that enclose the windows of some trips.
fn steps_of(trips: &[DepartureQuery], members: &[usize], spacing_s: f64) -> RangeInclusive<i64> {
    let windows = || members.iter().map(|&member| trips[member].window_s);
    let first = windows().map(|window| window[0]).fold(f64::MAX, f64::min);
    let last = windows().map(|window| window[1]).fold(f64::MIN, f64::max);
    floor(first / spacing_s)..=floor(last / spacing_s) + 1
}

fn pair_profiles<'a>(
    tree: &mut Tree,
    trips: &[DepartureQuery],
    Group { members, with_u_turns }: &'a Group,
    spacing_s: f64,
) -> Vec<(&'a [usize], PairProfile)> {
    let trip = |member: usize| &trips[member].trip;
    let empty = |members: &'a [usize]| {
        let steps = steps_of(trips, members, spacing_s);
        let (first_step, points) = (*steps.start(), vec![[f32::INFINITY; 2]; steps.count()]);
        (members, PairProfile { first_step, spacing_s, points })
    };
    let pairs = members.chunk_by(|&a, &b| trip(a).destination == trip(b).destination);
    let mut profiles: Vec<_> = pairs.map(empty).collect();
    // A step next to the best departure can cost more than the trip does now.
    let most = members.iter().map(|&member| trip(member).bound).fold(0.0, f64::max);
    let limits = [2.0 * most as f32; WIDTH];
    for first in steps_of(trips, members, spacing_s).step_by(WIDTH) {
        let departures =
            std::array::from_fn(|lane| ((first + lane as i64) as f64 * spacing_s) as f32);
        tree.grow(trip(members[0]).origin, &departures, &limits, *with_u_turns);
        for (members, profile) in &mut profiles {
            let offset = first - profile.first_step;
            let lanes = (-offset).max(0)..(profile.points.len() as i64 - offset).min(WIDTH as i64);
            if !lanes.is_empty() {
                let arrival = tree.arrival(trip(members[0]).destination);
                for lane in lanes {
                    profile.points[(offset + lane) as usize] =
                        [arrival.cost[lane as usize], arrival.time_s[lane as usize]];
                }
            }
        }
    }
    profiles
}

impl PairProfile {
    /// The cost and the arrival of a departure within the steps.
    fn at(&self, depart_s: f64) -> [f64; 2] {
        let position = (depart_s / self.spacing_s - self.first_step as f64).max(0.0);
        let step = (position as usize).min(self.points.len() - 2);
        let (before, after) = (self.points[step], self.points[step + 1]);
        let beyond = position - step as f64;
        [0, 1].map(|part| f64::from(before[part]) + beyond * f64::from(after[part] - before[part]))
    }

    /// The least of a cost that is piecewise linear lies at a step, at an end of the window, or
    /// where the trip is on time.
    fn improve(&self, query: &DepartureQuery, per_second: f64, best: &mut BestDeparture) {
        let DepartureQuery { trip, schedule, window_s: [from, to] } = *query;
        let total = |depart_s: f64, [cost, arrive_s]: [f64; 2]| {
            cost + per_second * schedule.cost_s(depart_s, arrive_s)
        };
        let present = trip.depart_s.clamp(from, to);
        best.present_cost = total(present, self.at(present)).min(trip.bound);
        (best.depart_s, best.cost) = (present, best.present_cost);
        let mut offer = |depart_s: f64, point: [f64; 2]| {
            let cost = total(depart_s, point);
            if cost < best.cost {
                (best.depart_s, best.cost) = (depart_s, cost);
            }
        };
        let mut before = (from, schedule.lateness_s(from, self.at(from)[1]));
        offer(from, self.at(from));
        let steps = floor(from / self.spacing_s) + 1..=floor(to / self.spacing_s);
        let inside = steps.map(|step| {
            let point = self.points[(step - self.first_step) as usize];
            (step as f64 * self.spacing_s, point.map(f64::from))
        });
        for (depart_s, point) in inside.chain([(to, self.at(to))]) {
            offer(depart_s, point);
            let lateness_s = schedule.lateness_s(depart_s, point[1]);
            if before.1 < 0.0 && lateness_s > 0.0 {
                let on_time = before.0 + (depart_s - before.0) * before.1 / (before.1 - lateness_s);
                offer(on_time, self.at(on_time));
            }
            before = (depart_s, lateness_s);
        }
    }
}
