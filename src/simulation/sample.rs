//! A weighted sample of the pairs, which stands in for a demand too large to plan on.
//!
//! Heavy pairs are all kept, and a light one stands for those that were passed over. What the
//! sample gets wrong on each link at the outset is put right by a fixed flow, so that only the
//! changes in the flows are estimated.

use std::sync::Arc;

use super::conditions::Conditions;
use super::world::World;
use crate::behaviour::population::Population;
use crate::equilibrium::{Class, Solution};
use crate::math::roots::root;
use crate::routing::Routes;
use crate::routing::game::Game;

pub struct Sample {
    game: Arc<Game>,
    /// In rising order.
    pairs: Vec<usize>,
    /// Per pair of the whole demand, what its trips are multiplied by; zero if it is left out.
    weights: Vec<f64>,
}

impl Sample {
    /// About `size` pairs, spread evenly through the demand, with chances in proportion to their
    /// `importance`, which must be above zero.
    pub fn draw(game: &Game, importance: &[f64], size: usize) -> Self {
        let chances = |log_factor: f64| {
            let factor = log_factor.exp();
            importance.iter().map(move |importance| (factor * importance).min(1.0))
        };
        let surplus = |log_factor| (chances(log_factor).sum::<f64>() / size as f64).ln();
        let least = (0.5 * size as f64 / importance.iter().sum::<f64>()).ln();
        let log_factor = root(surplus, least, f64::MAX.ln() - 1.0).unwrap_or(f64::INFINITY);
        let mut due = 0.5;
        let weight = |chance: f64| {
            due += chance;
            let is_drawn = due >= 1.0;
            due = due.fract();
            if is_drawn { 1.0 / chance } else { 0.0 }
        };
        let weights: Vec<_> = chances(log_factor).map(weight).collect();
        let pairs = (0..weights.len()).filter(|&pair| weights[pair] > 0.0).collect();
        Self { game: Arc::new(game.reweighted(&weights)), pairs, weights }
    }

    /// Its part of a list with a value per pair.
    pub fn pick<T: Copy>(&self, per_pair: &[T]) -> Vec<T> {
        self.pairs.iter().map(|&pair| per_pair[pair]).collect()
    }

    /// Its pairs' routes, with their flows as they are.
    pub fn routes(&self, routes: &Routes) -> Routes {
        routes.of_pairs(&self.pairs, self.game.demand())
    }

    /// The world of its pairs. Link flows are exact if trips take the routes that `outset` gives.
    pub fn world(&self, whole: &World, outset: impl Fn(&Conditions) -> Routes) -> World {
        let population = |population: &Population| Population {
            pairs: population.pairs.as_deref().map(|pairs| self.pick(pairs)),
            ..population.clone()
        };
        World {
            game: self.game.clone(),
            timeline: whole.timeline.map(|conditions| self.conditions(conditions, &outset)),
            populations: whole.populations.iter().map(population).collect(),
            ..*whole
        }
    }

    fn conditions(&self, whole: &Conditions, outset: impl Fn(&Conditions) -> Routes) -> Conditions {
        let weighted = |amounts: &[f64]| {
            self.pairs.iter().map(|&pair| amounts[pair] * self.weights[pair]).collect()
        };
        let class = |class: &Class| Class {
            routes: self.routes(&class.routes).scaled(|pair| self.weights[self.pairs[pair]]),
            surcharge: class.surcharge.clone(),
        };
        let solution = |whole: &Solution| Solution {
            classes: whole.classes.iter().map(class).collect(),
            link_flows: whole.link_flows.clone(),
            ..*whole
        };
        Conditions {
            costs: whole.costs.clone(),
            incidents: whole.incidents.clone(),
            elastic_optimum: None,
            dynamic: None,
            trips: weighted(&whole.trips),
            volumes: weighted(&whole.volumes),
            unsampled: Some(outset(whole).scaled(|pair| 1.0 - self.weights[pair]).link_flows()),
            equilibrium: solution(&whole.equilibrium),
            optimum: solution(&whole.optimum),
            ..*whole
        }
    }
}
