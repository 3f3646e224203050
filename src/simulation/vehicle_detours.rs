//! What the controlled vehicles' routes cost, against the cheapest for their time of departure.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::vehicle_learners::Cells;
use crate::model::network::NodeId;
use crate::vehicles::Fleet;
use crate::vehicles::profiles::TravelTimeProfiles;
use crate::vehicles::search::Tree;

/// Each route in use in each period: its cost as a multiple of the least, and its vehicles.
pub fn detours(cells: &Cells, fleet: &Fleet, profiles: &TravelTimeProfiles) -> Vec<(f64, f64)> {
    let (network, settings) = (cells.world.game.network(), &cells.roadways.settings);
    let (periods, valuation) = (settings.profile.len(), cells.valuation(profiles, 1.0));
    // Per origin and period, the vehicles on each route.
    let mut starts = BTreeMap::<(NodeId, usize), BTreeMap<u32, f64>>::new();
    for vehicle in fleet.vehicles.iter().filter(|vehicle| vehicle.is_controlled) {
        let Some(first) = fleet.links(vehicle.route).next() else { continue };
        let period = (vehicle.depart_s / settings.duration_s * periods as f64) as usize;
        let routes = starts.entry((network.ends(first).0, period.min(periods - 1))).or_default();
        *routes.entry(vehicle.route).or_default() += 1.0;
    }
    let of_start = |((origin, period), routes): ((NodeId, usize), BTreeMap<u32, f64>)| {
        let tree = Tree::grow(&cells.ties, valuation, origin, cells.middle(period));
        routes.into_iter().filter_map(move |(route, vehicles)| {
            let links: Vec<_> = fleet.links(route).collect();
            let least = tree.cost_to(network.ends(*links.last()?).1);
            let cost = valuation.cost_of(&links, cells.middle(period));
            // A pair whose cheapest route is free has no ratio.
            (least > 0.0).then(|| ((cost / least).max(1.0), vehicles))
        })
    };
    starts.into_par_iter().flat_map_iter(of_start).collect()
}
