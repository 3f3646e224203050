//! An equilibrium or an optimum, in the same form on both loaders.

use std::borrow::Cow;

use crate::calibration::counts::{Counts, Crossings};
use crate::model::cost::LinkCosts;
use crate::routing::Routes;
use crate::routing::game::Game;
use crate::simulation::driven;
use crate::vehicles::{Fleet, NetworkLoading, Roadways, TravelTimeProfiles};

pub struct Assigned<'a> {
    /// Its demand is not split by period.
    pub game: &'a Game,
    pub costs: &'a LinkCosts,
    /// In vehicles, whatever their size.
    pub routes: Cow<'a, Routes>,
    /// In cars.
    pub link_flows: Cow<'a, [f64]>,
    pub driven: Option<Driven<'a>>,
}

/// A day of vehicles.
#[derive(Clone, Copy)]
pub struct Driven<'a> {
    pub roads: &'a Roadways,
    pub fleet: &'a Fleet,
    pub loading: &'a NetworkLoading,
    pub profiles: &'a TravelTimeProfiles,
}

impl<'a> Assigned<'a> {
    /// `routes` are in cars. If that is not in vehicles, `trips` has each pair's vehicles.
    pub fn steady(
        game: &'a Game,
        costs: &'a LinkCosts,
        (routes, link_flows): (&'a Routes, &'a [f64]),
        trips: Option<&[f64]>,
    ) -> Self {
        let routes = trips.map_or(Cow::Borrowed(routes), |trips| {
            Cow::Owned(routes.clone().carrying(0.0, |pair| trips[pair]))
        });
        Self { game, costs, routes, link_flows: link_flows.into(), driven: None }
    }

    /// `pairs` has each vehicle's pair in the game, in rising order.
    pub fn on_vehicles(
        game: &'a Game,
        costs: &'a LinkCosts,
        day: Driven<'a>,
        pairs: &[u32],
    ) -> Self {
        let mut fleet = day.fleet.clone();
        fleet.vehicles.iter_mut().for_each(|vehicle| vehicle.size = 1.0);
        let routes = driven::routes_of(
            (game.demand(), game.network().dummy_links()),
            (&fleet, pairs),
            |_| true,
        );
        Self {
            game,
            costs,
            routes: Cow::Owned(routes),
            link_flows: Cow::default(),
            driven: Some(day),
        }
    }

    /// The vehicles that pass each count.
    pub fn flows_at(&self, counts: &Counts) -> Vec<f64> {
        match self.driven {
            Some(Driven { fleet, loading, .. }) => Crossings::vehicles_at(counts, (fleet, loading)),
            None => counts.on_links(&self.routes.link_flows()),
        }
    }
}
