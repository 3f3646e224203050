//! A static world with its links and pairs in their canonical order.
//!
//! A planner's search turns the last digit of a sum into another local optimum, and the last digit
//! depends on the order of the terms. On the sorted world, every sum is the same to the bit however
//! the input's rows were ordered, and so is the plan.

use std::sync::Arc;

use super::conditions::{Conditions, DayInputs};
use super::world::World;
use crate::behaviour::Population;
use crate::routing::game::Game;
use crate::routing::{Permutation, Routes};

pub struct SortedWorld<'a> {
    pub world: World,
    original: &'a Game,
    pairs: Permutation,
    links: Permutation,
}

impl<'a> SortedWorld<'a> {
    /// There is none if the world is in that order already.
    pub fn of(world: &'a World) -> Option<Self> {
        let original = &*world.game;
        let pairs = original.order().of_pairs(original.demand());
        let links = original.order().of_links(original.costs().fixed().len());
        if pairs.is_identity() && links.is_identity() {
            return None;
        }
        let game = Arc::new(original.permuted(&pairs, &links));
        let population = |population: &Population| Population {
            pairs: population.pairs.as_deref().map(|own| pairs.apply(own)),
            class: population.class.as_ref().map(|own| Arc::new(own.renumbered(links.new_link()))),
            ..population.clone()
        };
        let populations: Vec<_> = world.populations.iter().map(population).collect();
        let inputs = |own: &Conditions| DayInputs {
            costs: own.costs.of_links(links.old_places()),
            trips: pairs.apply(&own.trips),
            incidents: Vec::new(),
        };
        let timeline = world.timeline.solve_again(&game, &populations, inputs);
        Some(Self {
            world: World { game, timeline, populations, ..*world },
            original,
            pairs,
            links,
        })
    }

    /// A value per pair of the original world, in this one's order.
    pub fn sort_pairs(&self, per_pair: &[f64]) -> Vec<f64> {
        self.pairs.apply(per_pair)
    }

    /// A value per pair of this world, in the original's order.
    pub fn restore_pairs(&self, per_pair: &[f64]) -> Vec<f64> {
        self.pairs.inverse().apply(per_pair)
    }

    /// The same for each day's value per link.
    pub fn restore_links(&self, days: &[Vec<f64>]) -> Vec<Vec<f64>> {
        let back = self.links.inverse();
        days.iter().map(|per_link| back.apply(per_link)).collect()
    }

    /// The same for routes.
    pub fn restore_routes(&self, routes: &Routes) -> Routes {
        let mut routes = routes.of_pairs(self.pairs.inverse().old_places(), self.original.demand());
        routes.renumber_links(self.links.old_places(), self.original.network().dummy_links());
        routes
    }
}
