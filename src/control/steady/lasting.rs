//! Finds the recruits and the constant routing that cost least once everyone else has settled.
//!
//! Flows can last if all trips but the recruits' are on shortest routes. That condition becomes a
//! penalty: what the potential would fall by if the others were left to settle. So the objective is
//!
//! ```text
//! θ total cost + (1 - θ) (potential - least potential beside the recruits) + μ recruits
//! ```
//!
//! At θ = 1 its minimum is the system optimum, and as θ shrinks, only flows that last are left. The
//! price μ of a recruit is the multiplier of the budget, as in an augmented Lagrangian.
//!
//! The least potential is convex, so each step replaces it by its tangent: the difference-of-convex
//! algorithm, here with momentum. The tangent's slopes are the link costs after settling. What is
//! left is an ordinary assignment, in which a route whose detour is `e` under those costs has a
//! rebate of `(1 - θ) e - μ` if that is positive. The trips on such routes are the recruits.
//!
//! Two routes that tie go on doing so until all the trips on one are recruited, so no small step
//! sees the gain in that. At first, therefore, only a small part of the others is left to settle. A
//! tie then gives way if the gain is large for the trips that it would take.

use rayon::prelude::*;

use super::budget::{hinge, ramp, top_up};
use super::{is_small, stake};
use crate::control::log::Stop;
use crate::control::plan::Plan;
use crate::control::routing_plan::RoutingPlan;
use crate::control::settings::Control;
use crate::equilibrium::{Balancer, Class, Problem, Target, solve_from, with_surcharge};
use crate::math::roots::root;
use crate::math::vector::{dot, sum_of};
use crate::model::cost::Objective;
use crate::routing::{PerRoute, RouteBlock};
use crate::simulation::{Conditions, UserClass, World};
use crate::support::progress::{Counter, Progress};

/// A demand of more pairs gets a quarter of the steps. One that is neither that large nor small
/// gets half, if its shares are given.
const LARGE_PAIRS: usize = 200_000;
/// θ in the first step and in the last.
const THETAS: [f64; 2] = [0.05, 0.003];
/// The part of the others that settles in the first step. All do after the given part of the steps.
const FIRST_MOBILITY: f64 = 0.03;
const MOBILISING: f64 = 0.9;
const MOST_MOMENTUM: f64 = 0.9;
/// Settling leaves an excess cost of θ times this part of the gap from equilibrium to optimum.
const ACCURACY: f64 = 1e-3;
/// It takes at most so many rounds, or on a large demand the second number.
const MAX_ROUNDS: [usize; 2] = [10, 2];
/// Detours below θ times this part of the gap per trip are errors of settling, and count as none.
const TIE: f64 = 0.1;
/// A search cannot take negative prices, so a rebate leaves θ times this part of a link's price.
const LEAST_NET_PRICE: f64 = 0.01;
/// μ / θ at first, and at least, as parts of that gap per trip of the budget. Without a floor,
/// rounding errors would pick recruits once the budget is ample.
const FIRST_PRICE: f64 = 0.3;
const LEAST_PRICE: f64 = 1e-3;
/// The logarithm of μ rises by these multiples of the part of the budget that is overspent: the
/// first within a step, and the second for all later ones.
const PRICE_GAINS: [f64; 2] = [3.0, 0.5];

/// The plan, and its settled cost. `plan` has the activity, and the shares unless they are chosen.
pub fn optimise(
    world: &World,
    control: &Control,
    plan: &Plan,
    progress: &dyn Progress,
) -> (Plan, f64) {
    let is_thorough = is_small(world) || control.ceiling().is_some();
    let divisor = if is_large(world) { 4 } else { 2 - usize::from(is_thorough) };
    let steps = (control.iterations / divisor).max(2);
    let counter = Counter::new(progress, "settle", steps);
    let mut search = Search::new(world, control, plan);
    for step in 0..steps {
        let done = step as f64 / (steps - 1) as f64;
        let theta = THETAS[0] * (THETAS[1] / THETAS[0]).powf(done);
        let mobility = FIRST_MOBILITY.powf((1.0 - done / MOBILISING).max(0.0));
        search.step(theta, mobility, step + 1 == steps);
        counter.count();
    }
    control.log.descent(steps, Stop::GradientLimit);
    let cost = search.conditions.costs.total(&search.settled_flows);
    (search.into_plan().with_activity_of(plan), cost)
}

fn is_large(world: &World) -> bool {
    world.game.demand().pairs().len() > LARGE_PAIRS
}

struct Search<'a> {
    world: &'a World,
    control: &'a Control,
    /// Those of the last day.
    conditions: &'a Conditions,
    /// Per pair, the most that may be recruited.
    ceilings: Vec<f64>,
    /// Per pair, the cars that would be controlled if all were recruited.
    cars: Vec<f64>,
    /// The trips that may be recruited, unless the shares are given.
    budget: Option<f64>,
    user_classes: Vec<UserClass>,
    /// Per user class those who can be controlled, and then, if there are any, those who cannot.
    planned: Vec<Class>,
    /// Per class of the first kind, the part of each route's flow that is controlled.
    recruited: Vec<PerRoute<f64>>,
    balancer: Balancer<'a>,
    /// Per user class, the trips that are left to settle.
    settling: Vec<Class>,
    settled_flows: Vec<f64>,
    /// The link costs after settling, at the latest step and at the one before.
    settled_costs: [Vec<f64>; 2],
    /// The steps since the momentum last started again.
    age: f64,
    /// μ / θ, in the unit of `FIRST_PRICE`.
    price: f64,
}

impl<'a> Search<'a> {
    fn new(world: &'a World, control: &'a Control, plan: &Plan) -> Self {
        let conditions = world.on(world.days);
        let Conditions { costs, trips, volumes, equilibrium, optimum, .. } = conditions;
        // Nothing lasts if control ends before the last day, so the plan is then for its height.
        let activity = Some(plan.activity_on(world.days)).filter(|&last| last > 0.0);
        let highest = || plan.activity.iter().copied().fold(0.0, f64::max);
        let active = control.compliance * activity.unwrap_or_else(highest);
        let ceiling = control.ceiling().filter(|_| control.share > 0.0);
        let ceilings = ceiling.map_or_else(|| plan.shares.clone(), |most| vec![most; trips.len()]);
        let user_classes = UserClass::of(&world.populations);
        let has_rest = ceilings.iter().any(|ceiling| active * ceiling < 1.0);
        let (start, mut planned) = (optimum.main_routes(), Vec::new());
        for is_controllable in [true, false].into_iter().take(1 + usize::from(has_rest)) {
            for class in &user_classes {
                let volume = |pair: usize| {
                    let part = active * ceilings[pair];
                    let part = if is_controllable { part } else { 1.0 - part };
                    part * trips[pair] * class.weight(&world.populations, pair)
                };
                planned.push(start.clone().carrying(0.0, volume).into());
            }
        }
        let budget = control.share * world.on(1).trips.iter().sum::<f64>();
        Self {
            world,
            control,
            conditions,
            ceilings,
            cars: volumes.iter().map(|cars| (active * cars).max(1e-100)).collect(),
            budget: ceiling.map(|_| budget),
            user_classes,
            planned,
            recruited: Vec::new(),
            balancer: Balancer::new(&world.game, &equilibrium.classes[0].routes),
            settling: equilibrium.classes.clone(),
            settled_flows: equilibrium.link_flows.clone(),
            settled_costs: [(); 2].map(|()| costs.at(&equilibrium.link_flows)),
            age: 0.0,
            price: FIRST_PRICE,
        }
    }

    /// `mobility` is the part of the uncontrolled trips that is left to settle.
    fn step(&mut self, theta: f64, mobility: f64, is_last: bool) {
        let costs = &self.conditions.costs;
        let [latest, earlier] = &self.settled_costs;
        let momentum = (self.age / (self.age + 3.0)).min(MOST_MOMENTUM);
        let ahead = |(now, before): (&f64, &f64)| (now + momentum * (now - before)).max(0.5 * now);
        let tangent: Vec<_> = latest.iter().zip(earlier).map(ahead).collect();
        let problem = Problem::new(costs, Objective::Mixed(theta));
        let link_flows = problem.link_flows(self.planned.iter().map(|class| &class.routes));
        let prices = costs.prices(problem.objective, &link_flows);
        let detours = self.detours(theta, mobility, &prices, &tangent);

        // Per trip, what recruiting it would take off the penalty.
        let weight = mobility * (1.0 - theta);
        let price = self.price_of_recruits(theta, weight, &detours, false);
        let rebates = self.per_route(&detours, |detour, outlay| {
            let recruited = outlay.map_or(0.0, |own| hinge(weight * detour.allowed, price * own));
            (1.0 - theta - weight) * detour.whole + recruited
        });
        self.balancer.balance(problem, &link_flows, &mut self.planned, &rebates);

        let price =
            if is_last { self.price_of_recruits(theta, weight, &detours, true) } else { price };
        let recruited = self.per_route(&detours, |detour, outlay| {
            outlay.map_or(0.0, |own| ramp(weight * detour.allowed, price * own))
        });
        let (controlled_links, controlled) = self.load(&recruited);
        if let Some(budget) = self.budget {
            let spent = dot(&self.shares(&controlled), &self.world.on(1).trips);
            self.price *= (PRICE_GAINS[1] * (spent / budget - 1.0).min(1.0)).exp();
            self.price = self.price.max(LEAST_PRICE);
        }
        let flows = problem.link_flows(self.planned.iter().map(|class| &class.routes));
        let mix = |(all, own): (&f64, &f64)| (1.0 - mobility) * all + mobility * own;
        let held: Vec<_> = flows.iter().zip(&controlled_links).map(mix).collect();
        self.settle(theta, mobility, &held, &controlled, &tangent);
        match is_last {
            true => self.recruited = recruited,
            false => self.planned.iter_mut().for_each(|class| class.routes.drop_unused()),
        }
    }

    /// Finds the routes that a step may need, and returns each class's detours under `tangent`.
    fn detours(
        &mut self,
        theta: f64,
        mobility: f64,
        prices: &[f64],
        tangent: &[f64],
    ) -> Vec<PerRoute<Detour>> {
        let (game, count) = (&*self.world.game, self.user_classes.len());
        let limit = self.control.max_detour.unwrap_or(f64::INFINITY);
        let surcharges: Vec<_> = self
            .user_classes
            .iter()
            .map(|own| own.surcharge(&self.conditions.costs, None))
            .collect();
        let shortest =
            |own: &Option<Vec<f64>>| game.shortest_costs(&with_surcharge(tangent, own.as_deref()));
        let least: Vec<_> = surcharges.iter().map(shortest).collect();
        let tie = self.tie(theta);
        let of_class = |(index, class): (usize, &mut Class)| {
            let own = &surcharges[index % count];
            class.surcharge =
                own.as_ref().map(|own| own.iter().map(|term| (1.0 - theta) * term).collect());
            // The prices net of rebates, for those who are not recruited and for those who are.
            for part in [1.0 - mobility, 1.0].into_iter().take(1 + usize::from(index < count)) {
                let net = |(price, slope): (&f64, &f64)| {
                    (price - part * (1.0 - theta) * slope).max(LEAST_NET_PRICE * theta * price)
                };
                let net: Vec<_> = prices.iter().zip(tangent).map(net).collect();
                let surcharge = class.surcharge.as_deref().filter(|_| part < 1.0);
                game.discover(&mut class.routes, &with_surcharge(&net, surcharge));
            }
            let (tangent, least) = (with_surcharge(tangent, own.as_deref()), &least[index % count]);
            class.routes.per_route(&tangent, |pair, cost| {
                let whole = (cost - least[pair] - tie).max(0.0);
                Detour { whole, allowed: whole.min((limit - 1.0) * least[pair]) }
            })
        };
        self.planned.iter_mut().enumerate().map(of_class).collect()
    }

    /// The detour below which routes tie.
    fn tie(&self, theta: f64) -> f64 {
        TIE * theta * stake(self.conditions) / self.conditions.volumes.iter().sum::<f64>()
    }

    /// How much of the budget one controlled car of a pair takes.
    fn outlay(&self, pair: usize) -> f64 {
        self.world.on(1).trips[pair] / self.cars[pair]
    }

    fn shares(&self, controlled: &[f64]) -> Vec<f64> {
        controlled.iter().zip(&self.cars).map(|(own, cars)| own / cars).collect()
    }

    /// The price μ. It rises with what it would overspend, or if `is_strict`, until that is nothing.
    /// Given shares have none, but for telling the routes that need recruits from those that tie.
    fn price_of_recruits(
        &self,
        theta: f64,
        weight: f64,
        detours: &[PerRoute<Detour>],
        is_strict: bool,
    ) -> f64 {
        let Some(budget) = self.budget else {
            return if is_strict { self.tie(theta) } else { 0.0 };
        };
        let unit = theta * stake(self.conditions) / budget;
        let mut offers = Vec::new();
        for (class, detours) in self.planned.iter().zip(detours).take(self.user_classes.len()) {
            for (block, detours) in class.routes.blocks.iter().zip(detours) {
                for (local, pair) in block.pairs().enumerate() {
                    for route in block.span(local).filter(|&route| block.routes[route].flow > 0.0) {
                        let gain = weight * detours[route].allowed / unit;
                        if gain > 0.0 {
                            let outlay = self.outlay(pair);
                            offers.push((gain / outlay, block.routes[route].flow * outlay));
                        }
                    }
                }
            }
        }
        offers.retain(|offer| ramp(offer.0, LEAST_PRICE) > 0.0);
        let surplus = |log_price: f64| {
            let price = log_price.exp();
            let spent: f64 = offers.iter().map(|&(gain, trips)| trips * ramp(gain, price)).sum();
            let leeway = if is_strict { 0.0 } else { (price / self.price).ln() / PRICE_GAINS[0] };
            spent / budget - 1.0 - leeway
        };
        let least = if is_strict { LEAST_PRICE.max(0.5 * self.price) } else { LEAST_PRICE };
        unit * root(surplus, least.ln(), 300.0).map_or(least, f64::exp)
    }

    /// Per class and route, a function of its detour and, if it can be controlled, of its outlay.
    fn per_route(
        &self,
        detours: &[PerRoute<Detour>],
        function: impl Fn(Detour, Option<f64>) -> f64 + Sync,
    ) -> Vec<PerRoute<f64>> {
        let of_class = |(index, (class, detours)): (usize, (&Class, &PerRoute<Detour>))| {
            let of_block = |(block, detours): (&RouteBlock, &Vec<Detour>)| {
                let mut values = Vec::with_capacity(detours.len());
                for (local, pair) in block.pairs().enumerate() {
                    let outlay = (index < self.user_classes.len()).then(|| self.outlay(pair));
                    values.extend(
                        detours[block.span(local)].iter().map(|&own| function(own, outlay)),
                    );
                }
                values
            };
            class.routes.blocks.par_iter().zip(detours).map(of_block).collect()
        };
        self.planned.iter().zip(detours).enumerate().map(of_class).collect()
    }

    /// The controlled cars on each link, and on each pair.
    fn load(&self, recruited: &[PerRoute<f64>]) -> (Vec<f64>, Vec<f64>) {
        let of_block = |(block, parts): (&RouteBlock, &Vec<f64>)| {
            let flow = |route: usize| block.routes[route].flow * parts[route];
            let routes = (0..parts.len()).map(|route| block.routes[route].with_flow(flow(route)));
            let by_pair = (0..block.pairs().len()).map(|local| block.span(local).map(flow).sum());
            (block.load(routes), by_pair.collect::<Vec<f64>>())
        };
        let (mut on_links, mut on_pairs) = (Vec::new(), Vec::new());
        for (class, parts) in self.planned.iter().zip(recruited).take(self.user_classes.len()) {
            let (links, pairs): (Vec<_>, Vec<_>) =
                class.routes.blocks.par_iter().zip(parts).map(of_block).unzip();
            on_links.extend(links);
            on_pairs.push(pairs.concat());
        }
        (sum_of(on_links), sum_of(on_pairs))
    }

    /// Lets the mobile trips reach their equilibrium beside the link flows that are `held`.
    fn settle(
        &mut self,
        theta: f64,
        mobility: f64,
        held: &[f64],
        controlled: &[f64],
        tangent: &[f64],
    ) {
        let (world, conditions) = (self.world, self.conditions);
        let Conditions { costs, trips, volumes, .. } = conditions;
        let resize = |(class, user_class): (Class, &UserClass)| {
            let volume = |pair: usize| {
                let part = mobility * (1.0 - controlled[pair] / volumes[pair].max(1e-100)).max(0.0);
                part * trips[pair] * user_class.weight(&world.populations, pair)
            };
            Class { routes: class.routes.carrying(0.0, volume), ..class }
        };
        let start = self.settling.drain(..).zip(&self.user_classes).map(resize).collect();
        let problem = Problem::new(costs, Objective::User).beside(held);
        let gap = ACCURACY * theta * stake(conditions) / conditions.equilibrium_cost;
        let max_rounds = MAX_ROUNDS[usize::from(is_large(world))];
        let target = Target { gap: gap.max(1e-13), max_rounds };
        let solution = solve_from(&world.game, problem, start, target, |_| {});

        // The momentum starts again when the tangent has run ahead of where the flows then went.
        let settled = costs.at(&solution.link_flows);
        let moves = solution.link_flows.iter().zip(&self.settled_flows).map(|(now, was)| now - was);
        let misses = settled.iter().zip(tangent).map(|(cost, slope)| cost - slope);
        let is_ahead = moves.zip(misses).map(|(moved, miss)| moved * miss).sum::<f64>() < 0.0;
        self.age = if is_ahead { 0.0 } else { self.age + 1.0 };
        self.settled_costs = [settled, std::mem::take(&mut self.settled_costs[0])];
        (self.settling, self.settled_flows) = (solution.classes, solution.link_flows);
    }

    /// Recruits that nothing needs are split like the rest of their pair, which changes no flow.
    fn into_plan(mut self) -> Plan {
        let needed = self.shares(&self.load(&self.recruited).1);
        let shares = match self.control.ceiling() {
            Some(ceiling) => top_up(self.world, &needed, ceiling, self.control.share),
            None => self.ceilings.clone(),
        };
        let mut rest = self.planned[0].routes.clone();
        self.planned[1..].iter().for_each(|class| rest.absorb(&class.routes, 1.0));
        for (class, parts) in self.planned.iter_mut().zip(&self.recruited) {
            for (block, parts) in class.routes.blocks.iter_mut().zip(parts) {
                block.routes.iter_mut().zip(parts).for_each(|(route, part)| route.flow *= part);
            }
            rest.absorb(&class.routes, -1.0);
        }
        rest.set_flows(|_, routes| {
            routes.iter_mut().for_each(|route| route.flow = route.flow.max(0.0))
        });
        let mut routes =
            rest.carrying(0.0, |pair| (shares[pair] - needed[pair]).max(0.0) * self.cars[pair]);
        self.planned.iter().for_each(|class| routes.absorb(&class.routes, 1.0));
        routes.drop_unused();
        Plan { advice: Some(RoutingPlan::constant(self.world, routes)), ..Plan::recruiting(shares) }
    }
}

/// What a route costs above its pair's shortest.
#[derive(Clone, Copy)]
struct Detour {
    whole: f64,
    /// The part that is within the limit on detours. A recruit is penalised for the rest.
    allowed: f64,
}
