//! Where each vehicle of a loading queued the longest.

use rayon::prelude::*;

use crate::model::network::LinkId;
use crate::vehicles::{Fleet, NetworkLoading, Roadways};

/// A longer wait belongs to the same queue as the wait before it.
pub(super) const SAME_QUEUE_S: f64 = 2.0;
/// A shorter wait is no queue.
const LEAST_WAIT_S: f64 = 1.0;

/// One vehicle's queueing.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Wait {
    /// The link that it queued longest for, and when it entered that.
    pub bottleneck: Option<(LinkId, f64)>,
    /// Its time in all queues.
    pub total_s: f64,
}

/// Each link that a vehicle entered, when it did, and how much later that was than with no queue.
pub(super) fn entries<'a>(
    roads: &'a Roadways,
    fleet: &'a Fleet,
    loading: &'a NetworkLoading,
    index: usize,
) -> impl Iterator<Item = (LinkId, f64, f64)> {
    let vehicle = &fleet.vehicles[index];
    let (mut before, mut last_s) = (None, vehicle.depart_s);
    fleet.links(vehicle.route).zip(loading.entries(index)).map(move |(link, &entry_s)| {
        let ready_s = before.map_or(last_s, |before| roads.lone_exit_s(before, Some(link), last_s));
        (before, last_s) = (Some(link), entry_s);
        (link, entry_s, (entry_s - ready_s).max(0.0))
    })
}

pub(super) fn waits(roads: &Roadways, fleet: &Fleet, loading: &NetworkLoading) -> Vec<Wait> {
    let of_vehicle = |index: usize| {
        let mut wait = Wait::default();
        let (mut queue_s, mut longest_s) = (0.0, LEAST_WAIT_S);
        for (link, entry_s, wait_s) in entries(roads, fleet, loading, index) {
            queue_s = wait_s + if wait_s > SAME_QUEUE_S { queue_s } else { 0.0 };
            if queue_s > longest_s {
                (longest_s, wait.bottleneck) = (queue_s, Some((link, entry_s)));
            }
            wait.total_s += wait_s;
        }
        wait
    };
    (0..fleet.vehicles.len()).into_par_iter().map(of_vehicle).collect()
}
