//! Searches for the recruits' routes, and for the recruits themselves, while the others answer.
//!
//! Each round loads the fleet with the adjoint. Some recruits then move to routes of lower marginal
//! cost, and some of the others to routes of lower cost to themselves. If recruits may be chosen,
//! a place goes to the vehicle whose move saves most. It is taken from the recruit that saves least
//! by keeping off the route that it would choose.

use crate::control::log::{PlannerLog, Stop};
use crate::equilibrium::dynamic::optimum::{self, AverageExternalities, MarginalRouting, Move};
use crate::equilibrium::dynamic::{ClassCosts, Problem, Rerouting};
use crate::vehicles::{Fleet, LinkPeriods, TravelTimeProfiles};

/// A vehicle would keep to its route unasked if no other is cheaper by this fraction.
pub const TIE: f64 = 0.005;
/// The part of the places that may be given in one round.
const TURNOVER: f64 = 0.1;
/// To take a recruit's place, a vehicle must save this multiple of what the recruit saves.
const MARGIN: f64 = 1.2;
/// In this last part of the rounds the recruits stay the same, while all the routes settle.
const SETTLING: f64 = 0.1;

/// What the search may do.
#[derive(Clone, Copy)]
pub struct Limits<'a> {
    /// How many vehicles it may recruit. Without a budget, those that are controlled stay so.
    pub budget: Option<usize>,
    /// The most of any group that it may recruit.
    pub ceiling: f64,
    /// Per vehicle, its group: its pair and period. A group's vehicles are adjacent.
    pub groups: &'a [u32],
    /// No recruit's route may cost more than this multiple of its cheapest.
    pub max_detour: Option<f64>,
    /// How far from its usual departure a recruit may leave.
    pub max_shift_s: f64,
    /// What the planner counts besides time, for each class.
    pub planner_costs: &'a [ClassCosts],
    /// The externalities to start from, if not zero.
    pub start: Option<&'a LinkPeriods>,
    /// The most that a link's externality counts for. The adjoint holds the others' routes fixed,
    /// but they fill most of the room that is made in a long queue.
    pub most_externality_s: f64,
    /// `control.iterations`: the most gradients to take.
    pub gradients: usize,
}

impl Limits<'_> {
    fn on<'a>(&self, may_move: Option<&'a [bool]>) -> optimum::Limits<'a> {
        optimum::Limits { may_move, max_detour: self.max_detour, max_shift_s: self.max_shift_s }
    }
}

/// Returns the fleet with its controlled vehicles on the routes of the plan.
pub fn search(
    problem: &Problem,
    mut fleet: Fleet,
    limits: &Limits,
    log: &PlannerLog,
    report: impl Fn(f64),
) -> Fleet {
    let rounds = limits.gradients.min(optimum::usual_loadings(&fleet));
    let mut others = Rerouting::new(problem, &fleet);
    let mut routing =
        MarginalRouting::new(&Problem { classes: limits.planner_costs, ..*problem }, &fleet);
    if let Some(start) = limits.start {
        routing.externalities = AverageExternalities::new(start.clone());
    }
    let mut round = 0;
    while round < rounds && !routing.is_at_rest() {
        report(round as f64 / rounds as f64);
        let ((loading, profiles), mut latest) =
            problem.load_with_adjoint(&fleet).expect("the day's length was checked");
        latest.values.iter_mut().for_each(|value| *value = value.min(limits.most_externality_s));
        routing.externalities.observe(&latest);

        match limits.budget.filter(|_| (round as f64) < (1.0 - SETTLING) * rounds as f64) {
            Some(budget) => recruit(&mut routing, &mut fleet, &profiles, limits, budget),
            None => {
                let recruits: Vec<_> = fleet.vehicles.iter().map(|one| one.is_controlled).collect();
                routing.step(&mut fleet, &profiles, limits.on(Some(&recruits)));
            }
        }
        others.step(&mut fleet, &loading, &profiles);
        round += 1;
    }
    log.descent(round, if routing.is_at_rest() { Stop::Converged } else { Stop::GradientLimit });
    report(1.0);
    fleet
}

/// One step in which any vehicle may move, and by moving becomes a recruit.
fn recruit(
    routing: &mut MarginalRouting,
    fleet: &mut Fleet,
    profiles: &TravelTimeProfiles,
    limits: &Limits,
    budget: usize,
) {
    // The recruits from the least useful: what each saves, and the move that it would make.
    let mut recruits: Vec<_> = (0..fleet.vehicles.len())
        .filter(|&vehicle| fleet.vehicles[vehicle].is_controlled)
        .map(|vehicle| (vehicle, 0.0, None))
        .collect();
    for back in routing.selfish_moves(fleet, profiles, TIE) {
        let position = recruits.partition_point(|recruit| recruit.0 < back.vehicle);
        recruits[position] = (back.vehicle, -back.gain, Some(back));
    }
    recruits.sort_by(|a, b| a.1.total_cmp(&b.1));
    let places = budget.saturating_sub(recruits.len());

    let choose = |fleet: &Fleet, moves: &mut Vec<Move>| {
        let mut applicants: Vec<_> =
            moves.iter_mut().filter(|one| !fleet.vehicles[one.vehicle].is_controlled).collect();
        applicants.sort_by(|a, b| b.gain.total_cmp(&a.gain));
        let (mut room, mut expected) = (room_in_groups(fleet, limits.groups, limits.ceiling), 0.0);
        for applicant in applicants {
            let to_beat = (expected as usize).checked_sub(places).map_or(0.0, |rank| {
                recruits.get(rank).map_or(f64::INFINITY, |recruit| MARGIN * recruit.1.max(0.0))
            });
            let room = &mut room[limits.groups[applicant.vehicle] as usize];
            if expected < TURNOVER * budget as f64 && applicant.gain > to_beat && *room > 0 {
                (expected, *room) = (expected + applicant.chance, *room - 1);
            } else {
                applicant.chance = 0.0;
            }
        }
    };
    let mut moved = routing.step_with(fleet, profiles, limits.on(None), choose).moved;
    moved.sort_unstable();

    let newcomers: Vec<_> =
        moved.iter().copied().filter(|&vehicle| !fleet.vehicles[vehicle].is_controlled).collect();
    newcomers.iter().for_each(|&vehicle| fleet.vehicles[vehicle].is_controlled = true);
    // A recruit that has just moved is let go only if the budget leaves no choice.
    recruits.sort_by_key(|recruit| moved.binary_search(&recruit.0).is_ok());
    let surplus = newcomers.len().saturating_sub(places);
    let leaving = recruits.into_iter().map(|(vehicle, _, back)| (vehicle, back));
    for (vehicle, back) in leaving.chain(newcomers.into_iter().map(|one| (one, None))).take(surplus)
    {
        fleet.vehicles[vehicle].is_controlled = false;
        back.inspect(|back| back.apply(fleet));
        if let Some(schedule) = fleet.schedules.get(vehicle) {
            fleet.vehicles[vehicle].depart_s = schedule.usual_s;
        }
    }
}

/// Per group, how many more it may give.
pub fn room_in_groups(fleet: &Fleet, groups: &[u32], ceiling: f64) -> Vec<usize> {
    let mut counts = vec![[0_usize; 2]; groups.iter().max().map_or(0, |&last| last as usize + 1)];
    for (vehicle, &group) in fleet.vehicles.iter().zip(groups) {
        let [all, recruits] = &mut counts[group as usize];
        (*all, *recruits) = (*all + 1, *recruits + usize::from(vehicle.is_controlled));
    }
    let room =
        |[all, recruits]: [usize; 2]| ((ceiling * all as f64) as usize).saturating_sub(recruits);
    counts.into_iter().map(room).collect()
}
