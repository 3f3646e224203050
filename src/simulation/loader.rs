//! What a way of loading traffic must do for the day loop.

use std::any::Any;
use std::fmt::Debug;

use super::conditions::{Conditions, DayInputs};
use super::traffic::Traffic;
use super::user_class::ChargedClass;
use crate::behaviour::Population;
use crate::behaviour::learners::Learners;
use crate::equilibrium::Target;
use crate::math::random::Draws;
use crate::routing::Routes;
use crate::routing::game::Game;
use crate::support::progress::Progress;

/// Turns route choices into traffic. It keeps nothing from one day to the next.
pub trait Loader: Any + Debug + Send + Sync {
    /// Finds the user equilibrium and the system optimum of a day.
    fn solve(
        &self,
        game: &Game,
        populations: &[Population],
        inputs: DayInputs,
        target: Target,
        progress: &dyn Progress,
    ) -> Conditions;

    /// Puts one day's trips on the roads.
    fn load(&self, choices: Choices, routing: Option<Routing>) -> Traffic;

    /// Holds the controlled routes, and lets everyone else reach their equilibrium on the whole
    /// network. Where that depends on chance, it is done on each of `draws`.
    fn settle(
        &self,
        choices: Choices,
        routing: Option<Routing>,
        target: Target,
        draws: &[Draws],
    ) -> Vec<Settled>;
}

/// What the uncontrolled drivers choose on one day, and the conditions that they meet.
pub struct Choices<'a> {
    pub(crate) game: &'a Game,
    pub(crate) populations: &'a [Population],
    pub(crate) classes: &'a [ChargedClass],
    pub(crate) learners: &'a mut Learners,
    pub(crate) conditions: &'a Conditions,
    /// Each pair's trips. They are those of the conditions, unless demand has answered its cost.
    pub(crate) trips: &'a [f64],
    /// The conditions of day 1, if the learners started from their equilibrium.
    pub(crate) start: Option<&'a Conditions>,
    pub(crate) draws: Draws,
    pub(crate) is_tolled: bool,
    pub(crate) measures_externalities: bool,
}

/// How the recruits are routed on one day.
#[derive(Debug)]
pub struct Routing<'a> {
    /// The fraction of the recruits that is controlled.
    pub active: f64,
    /// Their flows. The loader moves those that are over the limit on detours.
    pub routes: &'a mut Routes,
    /// No controlled trip may cost more than this multiple of the shortest.
    pub max_detour: Option<f64>,
}

/// The traffic once the uncontrolled drivers have settled.
#[derive(Debug, Clone)]
pub struct Settled {
    /// The cost of all trips together.
    pub total_cost: f64,
    /// The relative gap of the uncontrolled drivers.
    pub relative_gap: f64,
    /// The traffic itself, which on vehicles is the last loading.
    pub traffic: Option<Traffic>,
}
