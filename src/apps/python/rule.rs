//! A learning rule that is a Python function on arrays.

use std::panic::resume_unwind;
use std::sync::Arc;

use numpy::{AllowTypeChange, PyArray1, PyArrayLikeDyn, PyArrayMethods};
use pyo3::prelude::*;

use crate::behaviour::Learner;
use crate::behaviour::rule::{Forward, relative_entropy};
use crate::math::lanes::Lanes;
use crate::model::cost::is_closed;
use crate::routing::{ChoiceLayout, PairSlot};
use crate::study::Extensions;
use crate::support::error::{Result, error};

/// Functions, each with the position of its population.
pub type Rules = Vec<(usize, Py<PyAny>)>;

pub fn extensions(rules: Rules) -> Extensions {
    rules.into_iter().fold(Extensions::default(), |extensions, (population, function)| {
        let forward = Arc::new(ArrayRule(function));
        extensions.rule(population, Learner { forward, backward: None, is_continuous: false })
    })
}

/// It is called as `function(shares, losses, rate)`, with a row per pair and a column per route.
#[derive(Debug)]
struct ArrayRule(Py<PyAny>);

impl ArrayRule {
    /// Steps some pairs that have equally many routes.
    fn step(
        &self,
        py: Python,
        pairs: &[PairSlot],
        table: &mut [Lanes],
        losses: &[Lanes],
        rate: f64,
    ) -> PyResult<()> {
        let shape = [pairs.len(), pairs[0].route_count()];
        let array = |table: &[Lanes]| {
            let values = pairs.iter().flat_map(|pair| pair.values(table));
            let values: Vec<_> =
                values.map(|value| if is_closed(value) { f64::INFINITY } else { value }).collect();
            PyArray1::from_vec(py, values).reshape(shape)
        };
        let returned = self.0.bind(py).call1((array(table)?, array(losses)?, rate))?;
        let returned: PyArrayLikeDyn<f64, AllowTypeChange> = returned.extract()?;
        let weights = returned.as_array();
        if weights.shape() != shape {
            Err(error!(
                "the rule was given shares of the shape {shape:?}, but returned {:?}",
                weights.shape()
            ))?;
        }
        for (pair, row) in pairs.iter().zip(weights.rows()) {
            let open = row
                .iter()
                .zip(pair.values(losses))
                .map(|(&weight, loss)| if is_closed(loss) { 0.0 } else { weight });
            let total = total_weight(open.clone())?;
            pair.values_mut(table).zip(open).for_each(|(share, weight)| *share = weight / total);
        }
        Ok(())
    }
}

fn total_weight(mut weights: impl Iterator<Item = f64> + Clone) -> Result<f64> {
    let total: f64 = weights.clone().sum();
    match weights.find(|weight| !(0.0..f64::INFINITY).contains(weight)) {
        Some(bad) => Err(error!(
            "the rule returned a share of {bad}; shares must be finite and not negative"
        )),
        None if total == 0.0 => Err(error!("the rule returned no share above zero for some pair")),
        None => Ok(total),
    }
}

impl Forward for ArrayRule {
    fn columns(&self) -> usize {
        1
    }

    fn remember(&self, _: usize, _: f64) -> f64 {
        0.0
    }

    fn divergence(&self, target: f64, share: f64) -> f64 {
        relative_entropy(target, share)
    }

    fn step_all(&self, choices: &ChoiceLayout, table: &mut [Lanes], losses: &[Lanes], rate: f64) {
        let mut pairs: Vec<_> = choices.slots().map(|(_, slot)| slot).collect();
        pairs.sort_by_key(|slot| slot.route_count());
        let mut alike = pairs.chunk_by(|a, b| a.route_count() == b.route_count());
        // A rule has no way to fail, so an exception unwinds to the call that came from Python.
        if let Err(exception) = Python::attach(|py| {
            alike.try_for_each(|pairs| self.step(py, pairs, table, losses, rate))
        }) {
            resume_unwind(Box::new(exception));
        }
    }
}
