//! The moves that a step proposes, and how far they may go together.

use rayon::prelude::*;

use crate::model::network::LinkId;
use crate::vehicles::{Fleet, LinkPeriods, Roadways, TravelTimeProfiles};

/// A better route or departure for a vehicle.
#[derive(Debug, Clone, PartialEq)]
pub struct Move {
    /// Its position in the fleet.
    pub vehicle: usize,
    /// The new route.
    pub route: Vec<LinkId>,
    /// The new departure.
    pub depart_s: f64,
    /// By how much that lowers its marginal cost, in the network's unit of time.
    pub gain: f64,
    /// The chance that it takes it.
    pub chance: f64,
}

impl Move {
    /// Makes it.
    pub fn apply(&self, fleet: &mut Fleet) {
        let route = fleet.add_route(&self.route);
        let vehicle = &mut fleet.vehicles[self.vehicle];
        (vehicle.route, vehicle.depart_s) = (route, self.depart_s);
    }
}

/// Lowers the chances, so that no link is expected to gain or lose more than the part `trust` of
/// its capacity in a period in which it has an externality. The derivative holds no further.
pub(super) fn keep_to_trust_region(
    moves: &mut [Move],
    fleet: &Fleet,
    (roads, profiles): (&Roadways, &TravelTimeProfiles),
    externalities: &LinkPeriods,
    trust: f64,
) {
    let LinkPeriods { period_s, values, .. } = externalities;
    // The links and periods that a move leaves and joins, each with its seconds of headway.
    let changes = |one: &Move| {
        let vehicle = &fleet.vehicles[one.vehicle];
        let (old, mut cells): (Vec<_>, _) = (fleet.links(vehicle.route).collect(), Vec::new());
        let is_shifted = one.depart_s != vehicle.depart_s;
        let sides =
            [(&old, vehicle.depart_s, &one.route, -1.0), (&one.route, one.depart_s, &old, 1.0)];
        for (route, depart_s, other, sign) in sides {
            let mut now = route.first().map_or(0.0, |&link| profiles.start(link, depart_s));
            for (step, &link) in route.iter().enumerate() {
                let is_changed =
                    |&cell: &usize| values[cell] > 0.0 && (is_shifted || !other.contains(&link));
                if let Some(cell) = externalities.cell(link, now).filter(is_changed) {
                    cells.push((cell, sign * f64::from(vehicle.size) * roads.headway(link)));
                }
                now = profiles.cross(link, route.get(step + 1).copied(), now);
            }
        }
        cells
    };
    let changes: Vec<_> = moves.par_iter().map(changes).collect();
    let mut expected = vec![0.0; values.len()];
    for (one, changes) in moves.iter().zip(&changes) {
        changes.iter().for_each(|&(cell, seconds)| expected[cell] += one.chance * seconds);
    }
    let most = trust * period_s;
    for (one, changes) in moves.iter_mut().zip(changes) {
        let added_to = changes.into_iter().map(|(cell, seconds)| expected[cell] * seconds.signum());
        one.chance *= most / added_to.fold(most, f64::max);
    }
}
