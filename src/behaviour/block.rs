//! All the populations on one block of pairs: the unit of parallel work in a day.

use std::sync::Arc;

use multiversion::multiversion;

use super::losses::{LossTable, RouteCosts};
use super::population::Population;
use super::rule::TableStep;
use super::state::{Change, LearnerState};
use crate::math::lanes::Lanes;
use crate::math::random::Draws;
use crate::math::vector::add_scaled;
use crate::routing::{ChoiceLayout, RouteBlock, Volumes};

/// What one population learns from on one day.
#[derive(Clone, Copy)]
pub struct Feedback<'a> {
    pub population: &'a Population,
    /// Its routes' costs without noise.
    pub costs: &'a dyn RouteCosts,
    /// With noise, if there is any.
    pub observed: Option<&'a dyn RouteCosts>,
    pub day: usize,
    pub rate: f64,
}

/// One population's part of a block.
#[derive(Debug, Clone)]
pub struct PopulationBlock {
    pub state: LearnerState,
    all: Volumes,
    /// The part of its volumes that leaves when control is fully active.
    recruited: Option<Volumes>,
}

impl PopulationBlock {
    #[inline(always)]
    fn selfish(&self, bundle: usize, active: f64) -> Lanes {
        let all = self.all.choosing[bundle];
        self.recruited
            .as_ref()
            .map_or(all, |part| (all - part.choosing[bundle] * active).max(Lanes::ZERO))
    }
}

#[derive(Debug, Clone)]
pub struct LearnerBlock {
    pub choices: Arc<ChoiceLayout>,
    pub groups: Vec<PopulationBlock>,
    /// When changes are replayed, the first day on which each route is known.
    pub first_days: Option<Vec<Lanes>>,
    /// When changes are replayed, what they overwrote.
    pub undo: Vec<f64>,
    pub losses: LossTable,
    route_count: usize,
    by_route: Vec<Lanes>,
    by_segment: Vec<f64>,
}

impl LearnerBlock {
    /// Each population starts with the flows of its block as shares. The blocks' routes are alike.
    pub fn new(populations: &[Population], shares: &[&RouteBlock]) -> Self {
        let choices = ChoiceLayout::new(shares[0]);
        let group = |(population, block): (&Population, &&RouteBlock)| {
            let rule = &*population.learner.forward;
            let mut state = LearnerState::zeroed(&choices, rule);
            for (local, slot) in choices.slots() {
                let routes = block.of(local).iter().enumerate();
                routes.for_each(|(index, route)| state.set(rule, slot, index, route.flow));
            }
            PopulationBlock { state, all: Volumes::default(), recruited: None }
        };
        Self {
            groups: populations.iter().zip(shares).map(group).collect(),
            by_route: choices.table(),
            choices: Arc::new(choices),
            first_days: None,
            undo: Vec::new(),
            losses: LossTable::default(),
            route_count: shares[0].routes.len(),
            by_segment: Vec::new(),
        }
    }

    /// Whether the block has the routes that these learners are laid out for.
    pub fn fits(&self, block: &RouteBlock) -> bool {
        self.route_count == block.routes.len()
    }

    /// Lays the state out again for a block whose routes have changed. `lost` names at most one
    /// forgotten route per pair, in order. New routes get a share of zero. Volumes must be set
    /// again afterwards.
    pub fn rearrange(&mut self, populations: &[Population], block: &RouteBlock, lost: &[Change]) {
        let choices = ChoiceLayout::new(block);
        for (group, population) in self.groups.iter_mut().zip(populations) {
            let rule = &*population.learner.forward;
            let mut state = LearnerState::zeroed(&choices, rule);
            let mut lost = lost.iter().peekable();
            for (local, slot) in choices.slots() {
                let gone = lost.next_if(|change| change.local as usize == local);
                let kept = match self.choices.slot(local) {
                    Some(old) => {
                        let gone = gone.map(|change| change.route as usize);
                        state.copy(slot, (&group.state, old), gone)
                    }
                    None => {
                        state.set(rule, slot, 0, 1.0);
                        1
                    }
                };
                (kept..slot.route_count()).for_each(|route| state.set(rule, slot, route, 0.0));
            }
            group.state = state;
        }
        self.by_route = choices.table();
        self.choices = Arc::new(choices);
        self.route_count = block.routes.len();
    }

    /// `recruited` is each pair's controlled share, if there is control.
    pub fn set_volumes(
        &mut self,
        populations: &[Population],
        block: &RouteBlock,
        trips: &[f64],
        recruited: Option<&[f64]>,
    ) {
        for (group, population) in self.groups.iter_mut().zip(populations) {
            let volume = |pair: usize| trips[pair] * population.weight(pair);
            group.all = self.choices.volumes(block, volume);
            group.recruited = recruited
                .map(|shares| self.choices.volumes(block, |pair| volume(pair) * shares[pair]));
        }
    }

    /// One population's link flows when control is this active.
    pub fn link_flows(&mut self, population: usize, active: f64) -> Vec<f64> {
        let group = &self.groups[population];
        route_flows(&self.choices, group, active, &mut self.by_route);
        let mut flows = group.all.captive.clone();
        if let Some(recruited) = &group.recruited {
            add_scaled(&mut flows, -active, &recruited.captive);
            flows.iter_mut().for_each(|flow| *flow = flow.max(0.0));
        }
        add_scaled(&mut flows, 1.0, self.choices.load(&self.by_route, &mut self.by_segment));
        flows
    }

    /// Fills `losses` with what a population sees. `block` tells this block's draws from others'.
    pub fn observe(&mut self, population: usize, feedback: &Feedback, draws: Draws, block: usize) {
        let state = &self.groups[population].state;
        let barred = self.first_days.as_deref().map(|days| (days, feedback.day));
        let Feedback { costs, observed, population: &Population { losses: unit, .. }, .. } =
            *feedback;
        let lay_out = |costs: &dyn RouteCosts, table: &mut [Lanes]| {
            costs.lay_out(block, &self.choices, &mut self.by_segment, table)
        };
        self.losses.fill(&self.choices, state, (costs, observed), unit, barred, lay_out);
        self.losses.sample(
            &self.choices,
            state,
            feedback.population,
            (draws, feedback.day),
            (population, block),
        );
    }

    /// Lets a population take its step on the losses just observed.
    pub fn step(&mut self, population: usize, feedback: &Feedback) {
        let table = &mut self.groups[population].state.table;
        feedback.population.learner.forward.step_all(
            &self.choices,
            table,
            &self.losses.values,
            feedback.rate,
        );
    }

    pub fn apply(&mut self, populations: &[Population], changes: &[Change]) {
        for (group, population) in self.groups.iter_mut().zip(populations) {
            for &change in changes {
                let Some(slot) = self.choices.slot(change.local as usize) else { continue };
                let undo = self.first_days.is_some().then_some(&mut self.undo);
                group.state.change(&*population.learner.forward, slot, change, undo);
            }
        }
    }

    /// Undoes one day: its changes of the choice sets, and then its learning step. `before` holds
    /// that morning's state, and is overwritten. Pulls `gradients` back from the evening's state to
    /// the morning's, and returns the gradient in that day's link costs.
    pub fn step_back(
        &mut self,
        feedback: &[Feedback],
        changes: &[Change],
        before: &mut [LearnerState],
        gradients: &mut [LearnerState],
    ) -> Vec<f64> {
        let mut by_cost = vec![0.0; self.groups[0].all.captive.len()];
        for (population, feedback) in feedback.iter().enumerate().rev() {
            let rule = feedback
                .population
                .learner
                .backward
                .as_deref()
                .expect("the planner checks its learners");
            let (state, gradient) =
                (&mut self.groups[population].state, &mut gradients[population]);
            for &change in changes.iter().rev() {
                let Some(slot) = self.choices.slot(change.local as usize) else { continue };
                state.change_back(rule, (slot, change), &mut self.undo, gradient);
            }
            let after = &mut before[population];
            std::mem::swap(state, after);
            self.observe(population, feedback, Draws::default(), 0);
            let (choices, state) = (&*self.choices, &self.groups[population].state);
            let step = TableStep {
                choices,
                before: &state.table,
                after: &after.table,
                losses: &self.losses.values,
                rate: feedback.rate,
            };
            rule.pullback_all(&step, &mut gradient.table, &mut self.by_route);
            self.losses.pullback(
                choices,
                state,
                feedback.population.losses,
                &mut self.by_route,
                gradient,
            );
            add_scaled(&mut by_cost, 1.0, choices.load(&self.by_route, &mut self.by_segment));
        }
        by_cost
    }

    /// Adds a gradient in the link flows to that in the shares.
    pub fn pull_back_flows(
        &mut self,
        by_flow: &[f64],
        active: f64,
        gradients: &mut [LearnerState],
    ) {
        self.choices.sum_along(by_flow, &mut self.by_segment, &mut self.by_route);
        for (group, gradient) in self.groups.iter().zip(gradients) {
            add_flow_gradient(&self.choices, group, active, &self.by_route, gradient);
        }
    }

    /// After [`Self::pull_back_flows`]: per bundle, the gradient in the fraction of each pair that
    /// leaves its own split for `steered`.
    pub fn recruitment_gradient(&self, steered: &[Lanes]) -> Vec<Lanes> {
        recruitment_gradient(&self.choices, &self.groups, &self.by_route, steered)
    }
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2"))]
fn route_flows(choices: &ChoiceLayout, group: &PopulationBlock, active: f64, flows: &mut [Lanes]) {
    for (bundle, rows) in choices.bundles().enumerate() {
        let volume = group.selfish(bundle, active);
        for (&share, flow) in group.state.shares(&rows).iter().zip(&mut flows[rows]) {
            *flow = share * volume;
        }
    }
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2"))]
fn add_flow_gradient(
    choices: &ChoiceLayout,
    group: &PopulationBlock,
    active: f64,
    by_flow: &[Lanes],
    gradient: &mut LearnerState,
) {
    for (bundle, rows) in choices.bundles().enumerate() {
        let volume = group.selfish(bundle, active);
        for (by_share, &by_flow) in gradient.shares_mut(&rows).iter_mut().zip(&by_flow[rows]) {
            *by_share += by_flow * volume;
        }
    }
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2"))]
fn recruitment_gradient(
    choices: &ChoiceLayout,
    groups: &[PopulationBlock],
    by_flow: &[Lanes],
    steered: &[Lanes],
) -> Vec<Lanes> {
    let mut gradient = Vec::with_capacity(groups[0].all.choosing.len());
    for (bundle, rows) in choices.bundles().enumerate() {
        let by_flow = &by_flow[rows.clone()];
        let by_steered = Lanes::dot(&steered[rows.clone()], by_flow);
        let mut total = Lanes::ZERO;
        for group in groups {
            total += group.all.choosing[bundle]
                * (by_steered - Lanes::dot(group.state.shares(&rows), by_flow));
        }
        gradient.push(total);
    }
    gradient
}
