//! The equilibrium at a bottleneck whose users all come the same way and have no busier link, given
//! the order in which they pass it.
//!
//! They pass at the times with the least schedule cost in all, a headway or more apart. That is an
//! isotonic regression, whose prices are their waits (Iryo and Yoshii, 2007): from one vehicle to the
//! next, the wait grows by `early` headways while they are early, and shrinks by `late` ones after.

use std::collections::BinaryHeap;

use super::order::busy_times;
use crate::equilibrium::dynamic::waits::entries;
use crate::math::floor;
use crate::model::network::LinkId;
use crate::vehicles::{Fleet, NetworkLoading, Roadways};

/// Times that are this close are the same.
const INSTANT_S: f64 = 1e-3;
/// A wait of this many headways is only the start of a queue.
const STARTING_HEADWAYS: f64 = 10.0;

/// A selfish vehicle at the busiest link of its route.
struct Passage {
    link: LinkId,
    vehicle: usize,
    entry_s: f64,
    /// Its waits on the way there, and by how much it then arrived late.
    wait_s: f64,
    lateness_s: f64,
    /// The time that the link needs between the vehicle before it and itself.
    spacing_s: f64,
}

/// Per vehicle, how much later it should leave, if it is selfish and its bottleneck is of that kind.
pub fn shifts(roads: &Roadways, fleet: &Fleet, loading: &NetworkLoading) -> Vec<Option<f64>> {
    // Per link, its users' first link and their steps from there, and whether any user rules it out.
    let (mut approaches, mut is_mixed) =
        (vec![None; roads.link_count()], vec![false; roads.link_count()]);
    let (busy_s, mut passages) = (busy_times(roads, fleet), Vec::new());
    for (index, vehicle) in fleet.vehicles.iter().enumerate() {
        let links = || fleet.links(vehicle.route);
        let busiest = links()
            .enumerate()
            .rev()
            .max_by(|a, b| busy_s[a.1.index()].total_cmp(&busy_s[b.1.index()]));
        let (Some((step, link)), arrive_s) = (busiest, loading.arrivals[index]) else { continue };
        links().filter(|&other| other != link).for_each(|other| is_mixed[other.index()] = true);
        let approach = (links().next(), step);
        is_mixed[link.index()] |= *approaches[link.index()].get_or_insert(approach) != approach;
        let spacing_s = f64::from(vehicle.size) * roads.headway(link);
        if !vehicle.is_controlled && arrive_s.is_finite() {
            let entry_s = loading.entries(index)[step];
            let wait_s =
                entries(roads, fleet, loading, index).take(step + 1).map(|entry| entry.2).sum();
            let lateness_s = fleet.schedules[index].lateness_s(vehicle.depart_s, arrive_s);
            passages.push(Passage { link, vehicle: index, entry_s, wait_s, lateness_s, spacing_s });
        }
    }
    // A link that a signal narrows has its queue at its head, and not before it.
    passages.retain(|one| {
        !is_mixed[one.link.index()] && one.spacing_s > 0.0 && !roads.narrows(one.link)
    });
    passages.sort_unstable_by(|a, b| a.link.cmp(&b.link).then(a.entry_s.total_cmp(&b.entry_s)));
    let mut shifts = vec![None; fleet.vehicles.len()];
    for users in passages.chunk_by_mut(|a, b| a.link == b.link) {
        // The queue must start with the first of them, and not with recruits ahead.
        if users[0].wait_s > STARTING_HEADWAYS * users[0].spacing_s {
            continue;
        }
        // While a vehicle waited, the link was taken: by recruits, or by an incident.
        for user in 1..users.len() {
            let taken_s = (users[user].entry_s - users[user - 1].entry_s).min(users[user].wait_s);
            users[user].spacing_s = users[user].spacing_s.max(taken_s);
        }
        let delays = best_delays(users, fleet);
        for ((user, delay_s), wait_s) in users.iter().zip(&delays).zip(waits(users, &delays, fleet))
        {
            shifts[user.vehicle] = Some(delay_s + user.wait_s - wait_s);
        }
    }
    shifts
}

/// How much later each should pass. Less the spacings before them, the times of passing may not fall.
/// The heap holds the kinks of the least cost so far, as a function of the last such time.
fn best_delays(users: &[Passage], fleet: &Fleet) -> Vec<f64> {
    let (mut kinks, mut slopes, mut best) = (BinaryHeap::new(), Vec::new(), Vec::new());
    let mut spacings_s = 0.0;
    for (index, user) in users.iter().enumerate() {
        let schedule = &fleet.schedules[user.vehicle];
        spacings_s += user.spacing_s;
        let on_time_s = user.entry_s - user.lateness_s - spacings_s;
        let mut rise = f64::from(schedule.late) * user.spacing_s;
        kinks.push((floor(on_time_s / INSTANT_S), index));
        slopes.push(rise + f64::from(schedule.early) * user.spacing_s);
        while let Some(&(_, last)) =
            kinks.peek().filter(|last| slopes[last.1] < rise && kinks.len() > 1)
        {
            rise -= slopes[last];
            kinks.pop();
        }
        let (time, last) = kinks.peek().copied().unwrap_or_default();
        slopes[last] -= rise;
        best.push((time as f64 * INSTANT_S, spacings_s));
    }
    let mut latest_s = f64::INFINITY;
    let delay = |(user, (time_s, spacings_s)): (&Passage, (f64, f64))| {
        latest_s = latest_s.min(time_s);
        latest_s + spacings_s - user.entry_s
    };
    let mut delays: Vec<_> = users.iter().zip(best).rev().map(delay).collect();
    delays.reverse();
    delays
}

/// Each one's wait at those times. It is built up from both ends of each queue, where it is zero.
fn waits(users: &[Passage], delays: &[f64], fleet: &Fleet) -> Vec<f64> {
    // By how much a user waits longer than the one before: at most and at least, if they share a queue.
    let growth = |user: usize| {
        let (own, schedule) = (&users[user], &fleet.schedules[users[user].vehicle]);
        let gap_s = own.entry_s + delays[user] - users[user - 1].entry_s - delays[user - 1];
        let slope = |lateness_s: f64| {
            f64::from(if lateness_s > 0.0 { -schedule.late } else { schedule.early })
        };
        let lateness_s = own.lateness_s + delays[user];
        (gap_s < own.spacing_s + INSTANT_S)
            .then(|| [-2.0, 2.0].map(|margin| gap_s * slope(lateness_s + margin * INSTANT_S)))
    };
    let mut waits = vec![0.0; users.len()];
    for user in 1..users.len() {
        waits[user] = growth(user).map_or(0.0, |[most, _]| (waits[user - 1] + most).max(0.0));
    }
    let mut from_end = 0.0;
    for user in (0..users.len()).rev() {
        waits[user] = waits[user].min(from_end);
        from_end = (user > 0)
            .then(|| growth(user))
            .flatten()
            .map_or(0.0, |[_, least]| (from_end - least).max(0.0));
    }
    waits
}
