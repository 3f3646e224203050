//! The loader on vehicles: whole cars, driven through the queues by the event engine.
//!
//! `periods` splits the demand, `departures` makes the vehicles, `dispatch` gives each a route by the shares of its pair and
//! period, and `driven` turns vehicles back into such shares.

pub mod departures;
mod detour_limit;
mod detours;
mod dispatch;
pub mod driven;
mod loader;
pub mod periods;
mod settling;
mod solving;
mod traffic;

use super::conditions::{Conditions, DayInputs};
use super::loader::{Choices, Loader, Routing, Settled};
use super::traffic::Traffic;
use crate::behaviour::Population;
use crate::equilibrium::Target;
use crate::math::random::Draws;
use crate::routing::game::Game;
use crate::support::progress::Progress;
pub use loader::QueueLoader;

impl Loader for QueueLoader {
    fn solve(
        &self,
        game: &Game,
        populations: &[Population],
        inputs: DayInputs,
        target: Target,
        progress: &dyn Progress,
    ) -> Conditions {
        self.solve_day(game, populations, inputs, target, progress)
    }

    fn load(&self, choices: Choices, routing: Option<Routing>) -> Traffic {
        self.load_day(choices, routing)
    }

    fn settle(
        &self,
        choices: Choices,
        routing: Option<Routing>,
        target: Target,
        draws: &[Draws],
    ) -> Vec<Settled> {
        self.settle_day(choices, routing, target, draws)
    }
}
