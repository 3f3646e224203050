//! What each population sees of one day's link costs.

use std::borrow::Cow;

use rand_distr::{Distribution, StandardNormal};

use super::timeline::UserClass;
use super::world::World;
use crate::behaviour::block::Lesson;
use crate::behaviour::losses::View;
use crate::equilibrium::with_surcharge;
use crate::math::random::{Draws, Purpose};
use crate::math::vector::add_scaled;
use crate::model::cost::is_closed;

/// An user class, with what its members see on top of each link's cost in the current phase.
#[derive(Debug, Clone)]
pub struct Stance {
    pub user_class: UserClass,
    pub surcharge: Option<Vec<f64>>,
}

/// A day's standard normal draw for each link, which everyone sees.
pub fn link_normals(draws: Draws, day: usize, link_count: usize) -> Vec<f64> {
    StandardNormal.sample_iter(draws.stream(day, Purpose::LinkNoise)).take(link_count).collect()
}

pub struct Views<'a> {
    world: &'a World,
    stances: &'a [Stance],
    day: usize,
    /// Per user class, the costs without noise.
    pub costs: Vec<Cow<'a, [f64]>>,
    /// Per population: its user class, and the costs with noise if it has any.
    observed: Vec<(usize, Option<Vec<f64>>)>,
}

impl<'a> Views<'a> {
    pub fn new(
        world: &'a World,
        stances: &'a [Stance],
        day: usize,
        draws: Draws,
        link_costs: &'a [f64],
    ) -> Self {
        let costs: Vec<_> = stances
            .iter()
            .map(|stance| with_surcharge(link_costs, stance.surcharge.as_deref()))
            .collect();
        let fixed = world.on(day).costs.fixed();
        let mut normals: Option<Vec<f64>> = None;
        let mut observed = vec![(0, None); world.populations.len()];
        for (user_class, stance) in stances.iter().enumerate() {
            for &member in &stance.user_class.members {
                let population = &world.populations[member];
                let noisy = (population.noise > 0.0).then(|| {
                    let normals =
                        normals.get_or_insert_with(|| link_normals(draws, day, fixed.len()));
                    let delay = |link: usize| {
                        if is_closed(fixed[link]) { 0.0 } else { link_costs[link] - fixed[link] }
                    };
                    (0..fixed.len())
                        .map(|link| {
                            population.observe(costs[user_class][link], delay(link), normals[link])
                        })
                        .collect()
                });
                observed[member] = (user_class, noisy);
            }
        }
        Self { world, stances, day, costs, observed }
    }

    pub fn lessons(&self) -> Vec<Lesson<'_>> {
        let age = self.day + 1 - self.world.timeline.on(self.day).rates_start;
        (self.world.populations.iter().zip(&self.observed))
            .map(|(population, (user_class, observed))| Lesson {
                population,
                view: View {
                    costs: &self.costs[*user_class],
                    observed: observed.as_deref(),
                    unit: population.losses,
                },
                day: self.day,
                rate: population.rate.on(age),
            })
            .collect()
    }

    /// What an user class's members saw on average, if any of them saw noise.
    pub fn mean_observed(&self, user_class: usize) -> Option<Vec<f64>> {
        let members = &self.stances[user_class].user_class.members;
        members.iter().find(|&&member| self.observed[member].1.is_some())?;
        // A population with no share still counts for a little, so that the weights are not all zero.
        let weight = |member: usize| self.world.populations[member].share + 1e-12;
        let total: f64 = members.iter().map(|&member| weight(member)).sum();
        let mut mean = vec![0.0; self.costs[user_class].len()];
        for &member in members {
            let seen = self.observed[member].1.as_deref().unwrap_or(&self.costs[user_class]);
            add_scaled(&mut mean, weight(member) / total, seen);
        }
        Some(mean)
    }
}
