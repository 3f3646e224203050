//! What the authority may do.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::log::PlannerLog;
use crate::behaviour::{Population, Rate};
use crate::model::delay::DelayFunction;
use crate::routing::game::Game;
use crate::simulation::World;
use crate::support::error::{Result, error};

/// How the controlled trips are routed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PolicyName {
    /// They learn like everyone else.
    None,
    /// They split as at the optimum.
    Scale,
    /// They fill the optimum's costliest routes first.
    Llf,
    /// Each day they minimise that day's cost, given that day's selfish flow.
    Greedy,
    /// All days are optimised at once, against the learning.
    #[default]
    Optimal,
    /// The days that remain are optimised again from the observed state.
    Mpc,
    /// One constant plan minimises the settled cost.
    Stackelberg,
    /// The least share that makes the optimum an equilibrium, whatever share is asked for.
    MinShare,
    /// Nobody is routed, and every link charges its first-best toll.
    Tolls,
    /// On vehicles, they learn from the measured marginal costs at their time of day.
    Marginal,
    /// A [`Policy`](super::Policy) of your own, given through the library.
    Custom,
}

impl PolicyName {
    /// Whether it routes any trips.
    pub fn routes_trips(self) -> bool {
        !matches!(self, Self::None | Self::Tolls)
    }
}

impl fmt::Display for PolicyName {
    /// As a scenario spells it.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Whose trips are controlled.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Recruit {
    /// The same share of every pair.
    #[default]
    Uniform,
    /// Each pair's share is optimised, with the overall share as the budget.
    Optimal {
        /// The most of any pair that may be recruited.
        ceiling: f64,
    },
    /// A given share of each pair.
    ByPair(Vec<f64>),
}

/// The authority's means and limits.
#[derive(Debug, Clone)]
pub struct Control {
    /// How it routes.
    pub policy: PolicyName,
    /// The share of all trips that it recruits.
    pub share: f64,
    /// Where it recruits them.
    pub recruit: Recruit,
    /// Per day, the fraction of the recruits that it may control. The last holds for later days.
    pub activity: Vec<f64>,
    /// What it pays per controlled trip. With a price, it chooses how many to control each day.
    pub price: Option<f64>,
    /// No controlled trip may cost more than this multiple of that day's shortest.
    pub max_detour: Option<f64>,
    /// The fraction of the controlled trips that follow the advice. The others learn.
    pub compliance: f64,
    /// The learning rate that it believes everyone to have; by default it knows the true ones.
    pub assumed_rate: Option<Rate>,
    /// The most gradients in one optimisation.
    pub iterations: usize,
    /// A demand of more than twice so many pairs is planned on a sample of this size. By default
    /// it is a fiftieth of the pairs, and at least 5,000.
    pub sample: Option<usize>,
    /// The days between the plans of `mpc`.
    pub replan_every: usize,
    /// How many days `mpc` plans for; by default all that remain.
    pub look_ahead: Option<usize>,
    /// Hears what the planner does. Copies of a control share it.
    pub log: PlannerLog,
}

impl Default for Control {
    fn default() -> Self {
        Self {
            policy: PolicyName::default(),
            share: 0.1,
            recruit: Recruit::default(),
            activity: vec![1.0],
            price: None,
            max_detour: None,
            compliance: 1.0,
            assumed_rate: None,
            iterations: 80,
            sample: None,
            replan_every: 1,
            look_ahead: None,
            log: PlannerLog::default(),
        }
    }
}

impl Control {
    pub(crate) fn ceiling(&self) -> Option<f64> {
        if let Recruit::Optimal { ceiling } = self.recruit { Some(ceiling) } else { None }
    }

    /// Whether planning takes the adjoint of the learning.
    pub(crate) fn plans_against_learning(&self) -> bool {
        matches!(self.policy, PolicyName::Optimal | PolicyName::Mpc)
    }

    /// Checks that the policy can be planned for these links and learners.
    pub(crate) fn check_against(&self, game: &Game, populations: &[Population]) -> Result<()> {
        if self.policy == PolicyName::MinShare
            && populations.iter().any(|group| !group.sees_link_costs())
        {
            return Err(
                error!(Unsupported: "min-share needs every population to have a value of time of 1, and no class to have tolls or bans"),
            );
        }
        if self.policy == PolicyName::MinShare
            && populations.iter().any(|group| group.departure_choice.is_some())
        {
            return Err(
                error!(Unsupported: "where departures are chosen, every driver would leave the optimum, so min-share has no answer below 1"),
            );
        }
        let has_vehicles = game.demand().periods().is_some();
        if self.policy == PolicyName::Marginal && !has_vehicles {
            return Err(error!(
                Unsupported: "the policy marginal needs loading.model = \"events\"; on the static model, where marginal costs are known and need not be learnt, use greedy"
            ));
        }
        // On vehicles, plans are tried out in the simulator, which takes any rule and any delay.
        if has_vehicles || !self.plans_against_learning() {
            return Ok(());
        }
        let advice = "use policy greedy or stackelberg";
        if let Some(index) = populations.iter().position(|group| !group.learner.is_differentiable())
        {
            return Err(error!(
                Unsupported: "the adjoint cannot differentiate the rule of population {}; choose a mirror-descent rule, or {advice}",
                index + 1
            ));
        }
        let mut links = game.network().graph().edge_indices();
        if let Some(link) = links.find(|link| !game.costs().delay(link.index()).is_smooth()) {
            return Err(error!(
                Unsupported: "the adjoint cannot differentiate the delay of {}, whose slope is infinite at zero flow (a power between 0 and 1); {advice}",
                game.network().describe(link)
            ));
        }
        Ok(())
    }

    /// The world as the planner sees it: without noise, and with the rate that it assumes.
    pub(super) fn believed(&self, world: &World) -> World {
        let mut believed = world.clone();
        for population in &mut believed.populations {
            (population.noise, population.bandit) = (0.0, None);
            population.rate = self.assumed_rate.unwrap_or(population.rate);
        }
        believed
    }
}
