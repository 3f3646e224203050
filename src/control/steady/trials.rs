//! Tries plans and the simple policies in the simulator, and picks one that none of those beats.
//!
//! The trials have the learners' noise, on draws that no replication uses.

use std::sync::Arc;

use rayon::prelude::*;

use super::greedy::Greedy;
use crate::control::controller::Controller;
use crate::control::log::Candidate;
use crate::control::open_loop::{FollowPlan, LargestLatencyFirst, Scale};
use crate::control::plan::Plan;
use crate::control::policy::Policy;
use crate::control::settings::{Control, PolicyName};
use crate::equilibrium::Target;
use crate::math::random::Draws;
use crate::math::vector::{dot, mean};
use crate::routing::Routes;
use crate::simulation::{Simulation, World};
use crate::support::error::Result;

const SIMPLE_POLICIES: [PolicyName; 4] =
    [PolicyName::Greedy, PolicyName::Llf, PolicyName::Scale, PolicyName::None];
/// A plan can be saved and replayed, so it is kept even if it closes this much less of the gap.
const MARGIN: f64 = 0.002;
/// Under noise, it must do that well on every draw, and on one that is this many standard deviations unlucky.
const DEVIATIONS: f64 = 2.5;
/// Small demands are noisier and cheaper, so they get more draws: as many as make up this many
/// pairs times days, within bounds.
const PAIR_DAYS: usize = 100_000;
const DRAWS: [usize; 2] = [2, 24];
/// On a large demand, `greedy` solves its days to this gap.
const ROUGH_GAP: f64 = 1e-5;

/// The total cost that is compared.
#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    /// The mean over the days, with any price of control.
    Days,
    Settled,
}

struct Trial {
    name: String,
    plan: Plan,
    /// Per draw.
    costs: Vec<f64>,
    /// On the first draw.
    ending: Ending,
}

/// How a trial's days end.
#[derive(Default)]
struct Ending {
    /// The last day's controlled flows.
    routes: Option<Routes>,
    last_cost: f64,
    /// Zero where it is no part of the objective: on a sample, or with a price.
    settled_cost: f64,
}

fn cheapest<'t>(trials: impl Iterator<Item = &'t Trial>) -> Option<&'t Trial> {
    trials.min_by(|a, b| mean(&a.costs).total_cmp(&mean(&b.costs)))
}

pub struct Trials<'a> {
    world: Arc<World>,
    control: &'a Control,
    goal: Goal,
    simple: Vec<Trial>,
    planned: Vec<Trial>,
}

impl<'a> Trials<'a> {
    /// Tries the simple policies with a plan's recruits.
    pub fn new(world: &World, control: &'a Control, plan: &Plan, goal: Goal) -> Self {
        // The planner knows the noise, but it does not know a rate that it has misjudged.
        let mut world = world.clone();
        for population in &mut world.populations {
            population.rate = control.assumed_rate.unwrap_or(population.rate);
        }
        let mut trials =
            Self { world: Arc::new(world), control, goal, simple: Vec::new(), planned: Vec::new() };
        let of_policy = |policy: &PolicyName| {
            let plan = Plan::recruiting(plan.shares.clone()).with_activity_of(plan);
            trials.run(policy.to_string(), Plan { stand_in: Some(*policy), ..plan })
        };
        trials.simple = SIMPLE_POLICIES.par_iter().filter_map(of_policy).collect();
        trials
    }

    /// Tries a plan, and says whether it holds its own against every simple policy.
    pub fn add(&mut self, name: &str, plan: Plan) -> bool {
        let Some(trial) = self.run(name.into(), plan) else { return false };
        let is_safe = self.is_safe(&trial);
        self.planned.push(trial);
        is_safe
    }

    /// The last day's controlled flows under the simple policy that settles best.
    pub fn best_simple_routes(&self) -> Option<Routes> {
        let routed = self.simple.iter().filter(|trial| trial.ending.routes.is_some());
        let endings = routed.map(|trial| &trial.ending);
        endings.min_by(|a, b| a.settled_cost.total_cmp(&b.settled_cost))?.routes.clone()
    }

    /// Of the plans that hold their own, the cheapest with its settled cost added. Or else a
    /// simple policy that does, or failing that, whatever costs least in the mean.
    pub fn winner(self) -> Option<Plan> {
        let all = || self.planned.iter().chain(&self.simple);
        let safe = self.planned.iter().filter(|trial| self.is_safe(trial));
        let objective = |trial: &Trial| mean(&trial.costs) + trial.ending.settled_cost;
        // Rounding does not pick among equals: the first stays unless another is clearly better.
        let least = safe.clone().map(objective).fold(f64::INFINITY, f64::min);
        let winner = (safe.clone().find(|trial| objective(trial) <= least + 0.01 * self.margin()))
            .or_else(|| cheapest(self.simple.iter().filter(|trial| self.is_safe(trial))))
            .or_else(|| cheapest(all().filter(|trial| !self.ends_badly(trial))))?;
        let candidate =
            |trial: &Trial| Candidate { name: trial.name.clone(), cost: Some(mean(&trial.costs)) };
        self.control.log.record(|work| {
            work.candidates.extend(all().map(candidate));
            work.chosen = Some(winner.name.clone());
        });
        Some(winner.plan.clone())
    }

    fn is_safe(&self, trial: &Trial) -> bool {
        self.shortfall(trial) <= self.margin() && !self.ends_badly(trial)
    }

    /// A plan may change course on its last day to last, but not so that it does harm on that day.
    fn ends_badly(&self, trial: &Trial) -> bool {
        let changes_course = trial.plan.advice.as_ref().is_some_and(|own| own.lasting.is_some());
        let does_harm =
            |idle: &Trial| trial.ending.last_cost > idle.ending.last_cost + self.margin();
        let mut idle = self.simple.iter().filter(|rival| rival.ending.routes.is_none());
        changes_course && idle.any(does_harm)
    }

    fn margin(&self) -> f64 {
        MARGIN
            * match self.goal {
                Goal::Days => self.world.mean(super::stake),
                Goal::Settled => super::stake(self.world.on(self.world.days)),
            }
    }

    /// The most that it costs above a simple policy, on an unlucky draw.
    fn shortfall(&self, trial: &Trial) -> f64 {
        let behind = |rival: &Trial| {
            // One that does not depend on the draws was run only once.
            let count = trial.costs.len().max(rival.costs.len());
            let pairs = trial.costs.iter().cycle().zip(rival.costs.iter().cycle()).take(count);
            let mut differences: Vec<_> = pairs.map(|(own, rival)| own - rival).collect();
            let worst = differences.iter().copied().fold(f64::MIN, f64::max);
            let centre = mean(&differences);
            differences.iter_mut().for_each(|difference| *difference -= centre);
            let variance = dot(&differences, &differences) / (count - 1).max(1) as f64;
            worst.max(centre + DEVIATIONS * variance.sqrt())
        };
        self.simple.iter().map(behind).fold(f64::MIN, f64::max)
    }

    fn run(&self, name: String, mut plan: Plan) -> Option<Trial> {
        let mut world = self.world.clone();
        let has_feedback =
            self.control.max_detour.is_some() || plan.stand_in == Some(PolicyName::Greedy);
        let whole = plan.clone();
        let is_one_day = self.goal == Goal::Settled && !has_feedback;
        if is_one_day {
            // These flows do not depend on what the learners have done, so the last day is enough.
            plan.activity = vec![plan.activity_on(world.days)];
            let timeline = world.timeline.held_from(world.days);
            world = Arc::new(World { timeline, days: 1, ..(*world).clone() });
        }
        let pair_days = world.game.demand().pairs().len() * world.days;
        let draws = match world.is_noisy() && !world.is_sample() && !is_one_day {
            true => (PAIR_DAYS / pair_days).clamp(DRAWS[0], DRAWS[1]),
            false => 1,
        };
        let on_draw = |draw: usize| self.simulate(&world, &plan, draw);
        match (0..draws).into_par_iter().map(on_draw).collect::<Result<(Vec<_>, Vec<_>)>>() {
            Ok((costs, mut endings)) => {
                Some(Trial { name, plan: whole, costs, ending: endings.swap_remove(0) })
            }
            Err(cause) => {
                self.control.log.record(|work| work.failed_starts.push(format!("{name}: {cause}")));
                None
            }
        }
    }

    fn simulate(&self, world: &Arc<World>, plan: &Plan, draw: usize) -> Result<(f64, Ending)> {
        let draws = Draws::for_planning(draw);
        let mut simulation = Simulation::new(world.clone(), draws);
        let policy: Option<Box<dyn Policy>> = match plan.stand_in {
            Some(PolicyName::None) => None,
            Some(PolicyName::Scale) => Some(Box::new(Scale)),
            Some(PolicyName::Llf) => Some(Box::new(LargestLatencyFirst)),
            Some(_) if !super::is_small(world) => Some(Box::new(Greedy { gap: ROUGH_GAP })),
            Some(_) => Some(Box::new(Greedy::default())),
            None => Some(Box::new(FollowPlan::default())),
        };
        let price = self.control.price.filter(|_| policy.is_some());
        let mut controller = match policy {
            Some(policy) => {
                Controller::with_policy(&mut simulation, self.control, plan.clone(), policy)
            }
            None if self.goal == Goal::Settled => {
                return Ok((world.on(world.days).equilibrium_cost, Ending::default()));
            }
            None => Controller::idle(self.control, plan.clone()),
        };
        let (mut total, mut ending) = (0.0, Ending::default());
        for day in 1..=world.days {
            let traffic = controller.travel(&mut simulation)?;
            let recruits = || plan.activity_on(day) * dot(&plan.shares, &world.on(day).trips);
            ending.last_cost = traffic.total_cost();
            total += ending.last_cost + price.map_or(0.0, |price| price * recruits());
            if day < world.days {
                simulation.advance(&traffic)?;
            }
        }
        let is_settled = self.goal == Goal::Settled;
        if is_settled || (draw == 0 && self.control.price.is_none() && !world.is_sample()) {
            let settled = controller.settle(&mut simulation, Target::gap(1e-8), &[draws]);
            ending.settled_cost = settled[0].total_cost;
        }
        ending.routes = controller.routes().filter(|_| draw == 0).cloned();
        Ok((if is_settled { ending.settled_cost } else { total / world.days as f64 }, ending))
    }
}
