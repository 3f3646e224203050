//! Proposes plans: searches vehicle by vehicle, and states the result by pair and period.

use std::sync::Arc;

use super::recruiting::{self, Limits, TIE};
use crate::control::open_loop::largest_latency_first;
use crate::control::plan::Plan;
use crate::control::routing_plan::RoutingPlan;
use crate::control::settings::Control;
use crate::math::random::Draws;
use crate::routing::Routes;
use crate::simulation::{QueueLoader, Routing, Simulation, World, driven};
use crate::support::progress::{Progress, Silent};
use crate::vehicles::Fleet;

pub struct Search<'a> {
    pub world: &'a World,
    /// The same world with the last day's conditions on every day.
    pub lasting: &'a Arc<World>,
    pub control: &'a Control,
    /// It has the shares to start from, and the activity.
    pub first: &'a Plan,
}

impl Search<'_> {
    /// Plans with their names. The first is the one expected to settle best.
    pub fn run(&self, progress: &dyn Progress) -> Vec<(String, Plan)> {
        let Self { lasting, control, first, .. } = *self;
        let (conditions, draws) = (lasting.on(1), Draws::for_planning(0));
        let loader = QueueLoader::of(lasting.timeline.loader()).expect("the world has vehicles");
        // The search starts from the equilibrium, on departures of its own. Recruits that are
        // given start on the optimum's routes.
        let mut simulation = Simulation::new(lasting.clone(), draws);
        simulation.recruit(&first.shares);
        let active = control.compliance * first.activity_on(self.world.days);
        let mut routes = conditions.optimum.routes().into_owned();
        let routing = Routing { active, routes: &mut routes, max_detour: None };
        let start = simulation.trial(control.ceiling().is_none().then_some(routing));
        let start = start.vehicles.expect("the world has vehicles");

        let classes = QueueLoader::class_costs(&lasting.populations, &conditions.costs);
        let problem = loader.problem(&lasting.game, &conditions.incidents, &classes, draws);
        let planner_costs = QueueLoader::planner_costs(&lasting.populations, &conditions.costs);
        let solved = conditions.dynamic.as_ref().expect("the world has vehicles");
        let (may_shift, is_chosen) =
            (loader.shifts().max_s > 0.0, start.fleet.chooses_departures());
        let limits = Limits {
            budget: control.ceiling().map(|_| (control.share * start.pairs.len() as f64) as usize),
            ceiling: control.ceiling().unwrap_or(1.0),
            groups: &start.pairs,
            max_detour: control.max_detour,
            max_shift_s: loader.shifts().max_s,
            planner_costs: &planner_costs,
            start: control.ceiling().is_none().then_some(&*solved.externalities),
            most_externality_s: solved.equilibrium.mean_trip_seconds,
            gradients: control.iterations,
        };
        let search = |name: &str, fleet: Fleet, limits: Limits, progress: &dyn Progress| {
            let report = |done| progress.update("plan", done);
            let found = recruiting::search(&problem, fleet, &limits, &control.log, report);
            (name.to_owned(), self.plan_of(&found, &start.pairs, control.ceiling().is_some()))
        };
        let mut fleet = Fleet::clone(&start.fleet);
        let mut plans = if may_shift && !is_chosen {
            // Nobody fills the room that a shift makes, unless they choose when to leave. But where
            // they have another route to come from, a search with shifts can end up behind one without.
            let shifting = (fleet.clone(), Limits { most_externality_s: f64::INFINITY, ..limits });
            for (vehicle, schedule) in fleet.vehicles.iter_mut().zip(&*start.fleet.schedules) {
                vehicle.depart_s = schedule.usual_s;
            }
            let unshifted = Limits { max_shift_s: 0.0, ..limits };
            Vec::from(<[_; 2]>::from(rayon::join(
                || search("plan", shifting.0, shifting.1, progress),
                || search("plan without shifts", fleet, unshifted, &Silent),
            )))
        } else {
            vec![search("plan", fleet, limits, progress)]
        };
        if let Some(ceiling) = control.ceiling().filter(|_| control.max_detour.is_none()) {
            plans.push((
                "the optimum, while the recruits last".into(),
                self.earliest_misfits(ceiling),
            ));
        }
        if may_shift && is_chosen {
            plans.push(("the edges of the optimum's peak".into(), self.costliest_trips()));
        }
        plans
    }

    /// Gives each pair's recruits the optimum's costliest trips. At one bottleneck those pass it
    /// just before and after the others' peak, without a queue, which is the best that they can do.
    fn costliest_trips(&self) -> Plan {
        let (conditions, active) =
            (self.lasting.on(1), self.control.compliance * self.first.activity_on(self.world.days));
        let routes = largest_latency_first(conditions, |pair| {
            active * self.first.shares[pair] * conditions.volumes[pair]
        });
        self.following(routes, self.first.shares.clone())
    }

    /// Holds the optimum from the start of the day until the recruits run out. At one bottleneck
    /// that puts the queue off, where recruits spread over the peak only make room for others.
    fn earliest_misfits(&self, ceiling: f64) -> Plan {
        let (mut fleet, pairs) = self.optimum_with_misfits();
        let mut misfits: Vec<_> =
            (0..pairs.len()).filter(|&vehicle| fleet.vehicles[vehicle].is_controlled).collect();
        misfits.sort_by(|&a, &b| fleet.vehicles[a].depart_s.total_cmp(&fleet.vehicles[b].depart_s));
        fleet.vehicles.iter_mut().for_each(|vehicle| vehicle.is_controlled = false);
        let mut room = recruiting::room_in_groups(&fleet, pairs, ceiling);
        misfits.retain(|&vehicle| {
            let room = &mut room[pairs[vehicle] as usize];
            room.checked_sub(1).map(|less| *room = less).is_some()
        });
        misfits.truncate((self.control.share * pairs.len() as f64) as usize);
        misfits.into_iter().for_each(|vehicle| fleet.vehicles[vehicle].is_controlled = true);
        self.plan_of(&fleet, pairs, true)
    }

    /// The optimum's fleet, in which those that would leave their routes or times are controlled, and the
    /// pair of each vehicle.
    fn optimum_with_misfits(&self) -> (Fleet, &[u32]) {
        let (game, conditions) = (&self.lasting.game, self.lasting.on(1));
        let solved = conditions.dynamic.as_ref().expect("the world has vehicles");
        let mut fleet = Fleet::clone(&solved.optimum.fleet);
        for detour in solved.optimum.costs.detours(game.network(), &solved.optimum.fleet, |_| true)
        {
            fleet.vehicles[detour.vehicle].is_controlled = detour.ratio > 1.0 + TIE;
        }
        for (vehicle, usual) in fleet.vehicles.iter_mut().zip(&solved.equilibrium.fleet.vehicles) {
            vehicle.is_controlled |= vehicle.depart_s != usual.depart_s;
        }
        (fleet, &solved.pairs)
    }

    /// The plan that routes a fleet's controlled vehicles as they are, and that may recruit them.
    fn plan_of(&self, fleet: &Fleet, pairs: &[u32], recruits: bool) -> Plan {
        let (game, conditions) = (&self.lasting.game, self.lasting.on(1));
        let size = (game.demand(), game.network().dummy_links());
        let routes = driven::routes_of(size, (fleet, pairs), |vehicle| vehicle.is_controlled);
        let mut counts = vec![[0.0; 2]; conditions.trips.len()];
        for (vehicle, &pair) in fleet.vehicles.iter().zip(pairs) {
            counts[pair as usize][usize::from(vehicle.is_controlled)] += 1.0;
        }
        let share =
            |&[selfish, controlled]: &[f64; 2]| controlled / f64::max(selfish + controlled, 1.0);
        self.following(
            routes,
            if recruits { counts.iter().map(share).collect() } else { self.first.shares.clone() },
        )
    }

    /// The plan that splits these recruits as these flows are split.
    fn following(&self, mut routes: Routes, shares: Vec<f64>) -> Plan {
        // Where the flows have no recruit, a day with more trips or more of them active may have one.
        let by_pair = routes.blocks.iter().flat_map(|block| block.by_pair());
        let is_idle: Vec<_> =
            by_pair.map(|own| own.iter().all(|route| route.flow == 0.0)).collect();
        let optimum: Routes = self.lasting.on(1).optimum.routes().into_owned();
        routes.absorb(&optimum.carrying(0.0, |pair| f64::from(is_idle[pair])), 1.0);
        routes.drop_unused();
        Plan {
            shares,
            advice: Some(RoutingPlan::constant(self.world, routes)),
            ..self.first.clone()
        }
    }
}

/// Recruits the vehicles that would leave their routes at the optimum. That is enough to hold it,
/// though it may not be the least that is.
pub fn misfits(search: &Search) -> Plan {
    let (fleet, pairs) = search.optimum_with_misfits();
    Plan { activity: vec![1.0], ..search.plan_of(&fleet, pairs, true) }
}
