//! Stepping from Python.

use std::panic::{AssertUnwindSafe, catch_unwind};

use numpy::{IntoPyArray, PyArray1, PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rayon::ThreadPool;

use super::background::{interruptibly, raise_again};
use super::frames;
use super::given::Given;
use super::rule::{Rules, extensions};
use crate::io::table::Table;
use crate::study;
use crate::support::error::{Result, error};
use crate::support::threads;

type Vector<'py> = Bound<'py, PyArray1<f64>>;

#[pyclass(module = "wardrop._native")]
pub struct Stepper {
    inner: study::Stepper,
    pool: ThreadPool,
}

/// A copy, since Python may change the array while the GIL is released.
fn flat(name: &str, array: PyReadonlyArrayDyn<f64>) -> Result<Vec<f64>> {
    if array.ndim() != 1 {
        let shape = array.shape();
        return Err(error!("{name} must have one dimension, but their shape is {shape:?}"));
    }
    Ok(array.as_array().iter().copied().collect())
}

impl Stepper {
    /// A value per route, or on vehicles a row of them per period.
    fn per_route(&self, name: &str, array: PyReadonlyArrayDyn<f64>) -> Result<Vec<f64>> {
        let by_period = [self.inner.periods(), self.inner.routes().count()];
        match array.shape() {
            shape if by_period[0] > 1 && shape == by_period => {
                Ok(array.as_array().iter().copied().collect())
            }
            shape if by_period[0] > 1 && shape.len() != 1 => Err(error!(
                "{name} must have one dimension, or the shape {by_period:?} of periods and routes, but their shape is {shape:?}"
            )),
            _ => flat(name, array),
        }
    }
}

#[pymethods]
impl Stepper {
    #[new]
    fn new(py: Python, given: Given, rules: Rules, threads: Option<usize>) -> PyResult<Self> {
        let inner = interruptibly(py, threads, move |progress| {
            given.attempt(|| {
                study::Stepper::extended(&given.scenario()?, extensions(rules), progress)
            })
        })?;
        Ok(Self { inner, pool: threads::pool(threads)? })
    }

    fn reset(&mut self, py: Python, seed: Option<u64>) -> PyResult<()> {
        Ok(py.detach(|| self.pool.install(|| self.inner.reset(seed)))?)
    }

    fn step(&mut self, py: Python, flows: Option<PyReadonlyArrayDyn<f64>>) -> PyResult<()> {
        let flows = flows.map(|flows| self.per_route("the flows", flows)).transpose()?;
        let step = || self.pool.install(|| self.inner.step(flows.as_deref()).map(drop));
        raise_again(py.detach(|| catch_unwind(AssertUnwindSafe(step))))
    }

    fn add_route(&mut self, links: Vec<String>) -> PyResult<usize> {
        let network = self.inner.world().game.network();
        let links = links.iter().map(|name| network.link(name)).collect::<Result<Vec<_>>>()?;
        Ok(self.inner.add_route(&links)?)
    }

    fn periods(&self) -> usize {
        self.inner.periods()
    }

    fn observe_periods<'py>(&self, py: Python<'py>) -> (usize, [Vector<'py>; 3]) {
        let study::ObservedPeriods { periods, queues, times, externalities } =
            self.inner.observe_periods();
        (periods, [queues, times, externalities].map(|values| values.into_pyarray(py)))
    }

    fn controlled_demand_by_period<'py>(&self, py: Python<'py>) -> Vector<'py> {
        self.inner.controlled_demand_by_period().into_pyarray(py)
    }

    fn optimum_by_period<'py>(&self, py: Python<'py>) -> Vector<'py> {
        self.inner.optimum_by_period().into_pyarray(py)
    }

    fn observe<'py>(&self, py: Python<'py>) -> (Vector<'py>, Vector<'py>, f64) {
        let seen = self.inner.observe();
        let [flows, costs] =
            [&seen.link_flows, &seen.link_costs].map(|values| PyArray1::from_slice(py, values));
        (flows, costs, seen.total_cost)
    }

    fn split<'py>(&self, weights: PyReadonlyArrayDyn<'py, f64>) -> PyResult<Vector<'py>> {
        let py = weights.py();
        Ok(self.inner.split(&self.per_route("the weights", weights)?)?.into_pyarray(py))
    }

    fn along_routes<'py>(&self, per_link: PyReadonlyArrayDyn<'py, f64>) -> PyResult<Vector<'py>> {
        let py = per_link.py();
        Ok(self.inner.along_routes(&flat("the values", per_link)?)?.into_pyarray(py))
    }

    fn route_penalties<'py>(&self, py: Python<'py>) -> Vector<'py> {
        self.inner.route_penalties().into_pyarray(py)
    }

    fn controlled_demand<'py>(&self, py: Python<'py>) -> Vector<'py> {
        self.inner.controlled_demand().into_pyarray(py)
    }

    fn day(&self) -> usize {
        self.inner.day()
    }

    fn days(&self) -> usize {
        self.inner.world().days
    }

    fn benchmarks(&self) -> (f64, f64) {
        let today = self.inner.world().on(self.inner.day());
        (today.equilibrium_cost, today.optimum_cost)
    }

    fn links<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let network = self.inner.world().game.network();
        frames::columns(py, &Table::of_links(network).with_roads(network), Some(network), &[])
    }

    fn routes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (game, routes) = (&self.inner.world().game.whole(), self.inner.routes());
        let table = frames::route_table(game, routes)
            .counts("pair", frames::pairs_of(routes))
            .numbers("optimum_flow", frames::flows(&self.inner.optimum()));
        frames::columns(py, &table, Some(game.network()), &[])
    }
}
