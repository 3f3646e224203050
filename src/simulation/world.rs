//! Everything that a run of days is given, apart from its control and its random draws.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::conditions::Conditions;
use super::timeline::Timeline;
use super::user_class::UserClass;
use crate::behaviour::population::Population;
use crate::equilibrium::Target;
use crate::routing::Routes;
use crate::routing::game::{Game, name_pairs};
use crate::support::error::{Result, error};
use crate::support::progress::Silent;

/// The part of a start that is spread evenly, so that learning can reach every known route.
const SPREAD: f64 = 0.01;
/// From any start but free flow, a new route enters with at most this share. A larger shock would
/// by itself move the total cost by as much as a policy does.
const ENTRY_CAP: f64 = 0.01;

/// How the populations split their trips on day 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Start {
    /// All on the route that is shortest on an empty network.
    FreeFlow,
    /// As at the equilibrium, with 1% spread over its routes and the optimum's.
    Equilibrium,
    /// Evenly over the routes of the equilibrium and the optimum.
    Uniform,
}

/// A game with its learners and its days.
#[derive(Debug, Clone)]
pub struct World {
    /// The network and the demand. On vehicles, the demand is split by period of departure, and
    /// whatever is given per pair is given per pair and period.
    pub game: Arc<Game>,
    /// The conditions on each day. They must have been solved for these populations.
    pub timeline: Timeline,
    /// Who learns.
    pub populations: Vec<Population>,
    /// Where they start.
    pub start: Start,
    /// Whether they find new routes, or keep to those of the equilibrium and the optimum.
    pub discover: bool,
    /// How many days there are.
    pub days: usize,
}

impl World {
    /// A world without events that starts at the equilibrium and discovers routes.
    pub fn new(game: Arc<Game>, populations: Vec<Population>, days: usize) -> Result<Self> {
        populations.iter().try_for_each(Population::check).map_err(|(_, error)| error)?;
        check_shares(&game, &populations)?;
        let timeline = Timeline::solve(&game, &populations, &[], days, Target::default(), &Silent);
        Ok(Self { game, timeline, populations, start: Start::Equilibrium, discover: true, days })
    }

    /// The conditions on a day, counted from 1.
    pub fn on(&self, day: usize) -> &Conditions {
        &self.timeline.on(day).conditions
    }

    /// The mean over the days of a figure of their conditions.
    pub fn mean(&self, figure: impl Fn(&Conditions) -> f64) -> f64 {
        match self.timeline.phases() {
            [only] => figure(&only.conditions),
            _ => (1..=self.days).map(|day| figure(self.on(day))).sum::<f64>() / self.days as f64,
        }
    }

    /// Whether traffic comes in whole vehicles.
    pub fn has_vehicles(&self) -> bool {
        self.game.demand().periods().is_some()
    }

    /// Whether chance shapes what the learners see, so that costs never come to rest.
    pub(crate) fn is_noisy(&self) -> bool {
        self.has_vehicles() || self.populations.iter().any(Population::is_random)
    }

    /// Whether its pairs stand in for a larger demand.
    pub(crate) fn is_sample(&self) -> bool {
        self.on(1).unsampled.is_some()
    }

    /// The share that a new route has on its first day.
    pub(crate) fn entry_share(&self, day: usize) -> f64 {
        (1.0 / day as f64).min(if self.start == Start::FreeFlow { 1.0 } else { ENTRY_CAP })
    }

    /// The routes known on day 1, with each user class's shares of them. All have the same routes.
    pub(crate) fn first_shares(&self, classes: &[UserClass]) -> Vec<Routes> {
        let conditions = self.on(1);
        let on_union = |routes: &Routes, spread| {
            let mut union = conditions.union();
            union.absorb(routes, 1.0);
            union.carrying(spread, |_| 1.0)
        };
        let common = match self.start {
            Start::Equilibrium => {
                let solved = conditions.equilibrium.classes.iter();
                return solved.map(|class| on_union(&class.routes, SPREAD)).collect();
            }
            Start::Uniform => conditions.union().carrying(1.0, |_| 1.0),
            Start::FreeFlow => {
                let shortest = self.game.all_or_nothing(&conditions.costs.free_flow());
                if self.discover {
                    shortest.carrying(0.0, |_| 1.0)
                } else {
                    on_union(&shortest, SPREAD)
                }
            }
        };
        vec![common; classes.len()]
    }
}

/// Checks that on every pair the populations' shares add up to one.
pub(crate) fn check_shares(game: &Game, populations: &[Population]) -> Result<()> {
    let pairs = game.demand().pairs();
    let is_uniform = populations.iter().all(|population| population.pairs.is_none());
    for pair in 0..if is_uniform { 1 } else { pairs.len() } {
        let total = populations.iter().fold(0.0, |sum, population| sum + population.share_of(pair));
        if (total - 1.0).abs() > 1e-9 {
            let place = format!(" on {}", name_pairs(game.network(), &pairs[pair..=pair]));
            let place = if is_uniform { "" } else { &place };
            return Err(error!("the populations' shares{place} add up to {total}, not to 1"));
        }
    }
    Ok(())
}
