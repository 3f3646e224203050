//! The replicator equation, `d ln x / dτ = ⟨ℓ, x⟩ - ℓ`, which Hedge follows as its rate shrinks.

use std::cell::RefCell;

use ode_solvers::dop_shared::OutputType;
use ode_solvers::{DVector, Dopri5, System};

use super::costs::DayCosts;
use super::days::Simulation;
use super::perception::Perceptions;
use super::traffic::Traffic;
use crate::behaviour::block::LearnerBlock;
use crate::math::vector::add_scaled;
use crate::model::cost::is_closed;
use crate::support::error::{Result, error};

const TOLERANCE: f64 = 1e-9;
/// Log-weights are integrated from no lower than this, where a share is zero.
const FLOOR: f64 = -300.0;

/// One day of the equation, in a time that runs from 0 to 1. Everyone else's flows, and the
/// day's noise, stay as they are.
struct Equation<'a> {
    simulation: RefCell<&'a mut Simulation>,
    members: Vec<usize>,
    others_flows: Vec<f64>,
}

impl Simulation {
    pub(crate) fn integrate(&mut self, traffic: &Traffic) -> Result<()> {
        let populations = &self.world.populations;
        let members: Vec<_> =
            (0..populations.len()).filter(|&k| populations[k].learner.is_continuous).collect();
        let mut others_flows = traffic.link_flows.clone();
        members
            .iter()
            .for_each(|&member| add_scaled(&mut others_flows, -1.0, &traffic.selfish[member]));
        let mut start = Vec::new();
        for block in &mut self.learners.blocks {
            for &member in &members {
                for_each_log_weight(block, member, |weight| start.push(weight.max(FLOOR)));
            }
        }
        if start.is_empty() {
            return Ok(());
        }

        let day = self.day;
        let equation = Equation { simulation: RefCell::new(self), members, others_flows };
        let mut solver =
            Dopri5::new(&equation, 0.0, 1.0, 1.0, DVector::from_vec(start), TOLERANCE, TOLERANCE);
        solver.set_output(OutputType::Sparse);
        solver.integrate().map_err(|cause| {
            error!(Numerical: "on day {day}, the replicator equation is too stiff to integrate; lower its rate ({cause})")
        })?;
        solver.y_out().last().inspect(|end| equation.adopt(end));
        Ok(())
    }
}

fn for_each_log_weight(block: &mut LearnerBlock, member: usize, mut visit: impl FnMut(&mut f64)) {
    let state = &mut block.groups[member].state;
    for rows in block.choices.bundles() {
        let column = state.column(&rows, 1);
        state.table[column].iter_mut().flat_map(|row| &mut row.0).for_each(&mut visit);
    }
}

impl Equation<'_> {
    fn adopt(&self, log_weights: &DVector<f64>) {
        let Simulation { learners, world, .. } = &mut **self.simulation.borrow_mut();
        let mut values =
            log_weights.iter().map(|&weight| if weight > FLOOR { weight } else { 2.0 * FLOOR });
        for block in &mut learners.blocks {
            for &member in &self.members {
                for_each_log_weight(block, member, |weight| {
                    *weight = values.next().unwrap_or(FLOOR)
                });
                // A step of zero turns the log-weights into shares.
                let (table, no_losses) =
                    (&mut block.groups[member].state.table, block.choices.table());
                world.populations[member].learner.forward.step_all(
                    &block.choices,
                    table,
                    &no_losses,
                    0.0,
                );
            }
        }
    }
}

impl System<f64, DVector<f64>> for &Equation<'_> {
    fn system(&self, _: f64, log_weights: &DVector<f64>, change: &mut DVector<f64>) {
        self.adopt(log_weights);
        let simulation = &mut **self.simulation.borrow_mut();
        let selfish = simulation.learners.link_flows();
        let mut flows = self.others_flows.clone();
        self.members.iter().for_each(|&member| add_scaled(&mut flows, 1.0, &selfish[member]));
        let costs = DayCosts::of_links(simulation.conditions().costs.at(&flows));
        let by_class = simulation.class_costs(&costs);
        let traffic = Traffic { by_class, link_costs: costs.per_link, ..Traffic::default() };
        let Simulation { learners, world, classes, day, draws, .. } = simulation;
        let perceptions =
            Perceptions::new(world, classes, (*day, *draws), &traffic, &learners.routes);
        let feedback = perceptions.feedback();
        let mut change = change.iter_mut();
        for (index, block) in learners.blocks.iter_mut().enumerate() {
            for &member in &self.members {
                block.observe(member, &feedback[member], *draws, index);
                for (rows, &mean) in block.choices.bundles().zip(&block.losses.means) {
                    let speed = |loss, mean| {
                        if is_closed(loss) { 0.0 } else { feedback[member].rate * (mean - loss) }
                    };
                    let speeds =
                        block.losses.values[rows].iter().flat_map(|row| row.zip(mean, speed).0);
                    speeds.zip(&mut change).for_each(|(speed, change)| *change = speed);
                }
            }
        }
    }
}
