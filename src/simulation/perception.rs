//! What each population sees of one day's costs: those of its class, with its own noise.

use rand_distr::{Distribution, StandardNormal};

use super::costs::DayCosts;
use super::traffic::Traffic;
use super::user_class::ChargedClass;
use super::world::World;
use crate::behaviour::block::Feedback;
use crate::behaviour::losses::RouteCosts;
use crate::math::random::{Draws, Purpose};
use crate::model::cost::is_closed;
use crate::routing::Routes;

pub struct Perceptions<'a> {
    world: &'a World,
    day: usize,
    by_class: &'a [DayCosts],
    /// Per population: its class, and the costs with noise if it has any.
    observed: Vec<(usize, Option<DayCosts>)>,
}

impl<'a> Perceptions<'a> {
    /// The traffic's costs by class must be ready for the `known` routes.
    pub fn new(
        world: &'a World,
        classes: &[ChargedClass],
        (day, draws): (usize, Draws),
        Traffic { by_class, link_costs, .. }: &'a Traffic,
        known: &Routes,
    ) -> Self {
        let fixed = world.on(day).costs.fixed();
        let delay =
            |link: usize| if is_closed(fixed[link]) { 0.0 } else { link_costs[link] - fixed[link] };
        // Each link has one draw a day, which everyone sees. Turn penalties have none.
        let mut normals: Option<Vec<f64>> = None;
        let draw = || {
            let stream = draws.stream(day, Purpose::LinkNoise);
            StandardNormal.sample_iter(stream).take(world.game.network().link_count()).collect()
        };
        let mut observed = vec![(0, None); world.populations.len()];
        for (index, charged) in classes.iter().enumerate() {
            for &member in &charged.class.members {
                let population = &world.populations[member];
                let noisy = (population.noise > 0.0).then(|| {
                    let normals = normals.get_or_insert_with(draw);
                    by_class[index].noisy(population, delay, normals).for_routes(known)
                });
                observed[member] = (index, noisy);
            }
        }
        Self { world, day, by_class, observed }
    }

    /// What each population learns from.
    pub fn feedback(&self) -> Vec<Feedback<'_>> {
        let age = self.day + 1 - self.world.timeline.on(self.day).rates_start;
        (self.world.populations.iter().zip(&self.observed))
            .map(|(population, (class, observed))| Feedback {
                population,
                costs: &self.by_class[*class],
                observed: observed.as_ref().map(|costs| costs as &dyn RouteCosts),
                day: self.day,
                rate: population.rate.on(age),
            })
            .collect()
    }

    /// What some populations of one class saw on average, if any of them saw noise.
    pub fn mean_observed(&self, members: &[usize]) -> Option<DayCosts> {
        members.iter().find(|&&member| self.observed[member].1.is_some())?;
        let seen = |member: usize| {
            let (class, noisy) = &self.observed[member];
            noisy.as_ref().unwrap_or(&self.by_class[*class])
        };
        // A population with no share still counts for a little, so the weights are never all zero.
        let weight = |member: usize| self.world.populations[member].share + 1e-12;
        let (mut mean, mut total) = (seen(members[0]).clone(), weight(members[0]));
        for &member in &members[1..] {
            total += weight(member);
            mean.blend(weight(member) / total, seen(member));
        }
        Some(mean)
    }
}
