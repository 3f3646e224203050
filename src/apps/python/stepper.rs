//! Stepping from Python.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rayon::ThreadPool;

use super::background::interruptibly;
use super::frames;
use super::given::Given;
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

#[pymethods]
impl Stepper {
    #[new]
    fn new(py: Python, given: Given, threads: Option<usize>) -> PyResult<Self> {
        let inner = interruptibly(py, threads, move |progress| {
            given.attempt(|| study::Stepper::with_progress(&given.scenario()?, progress))
        })?;
        Ok(Self { inner, pool: threads::pool(threads)? })
    }

    fn reset(&mut self, py: Python, seed: Option<u64>) -> PyResult<()> {
        Ok(py.detach(|| self.pool.install(|| self.inner.reset(seed)))?)
    }

    fn step(&mut self, py: Python, flows: Option<PyReadonlyArrayDyn<f64>>) -> PyResult<()> {
        let flows = flows.map(|flows| flat("the flows", flows)).transpose()?;
        Ok(py.detach(|| self.pool.install(|| self.inner.step(flows.as_deref()).map(drop)))?)
    }

    fn observe<'py>(&self, py: Python<'py>) -> (Vector<'py>, Vector<'py>, f64) {
        let seen = self.inner.observe();
        let [flows, costs] =
            [&seen.link_flows, &seen.link_costs].map(|values| PyArray1::from_slice(py, values));
        (flows, costs, seen.total_cost)
    }

    fn split<'py>(&self, weights: PyReadonlyArrayDyn<'py, f64>) -> PyResult<Vector<'py>> {
        let py = weights.py();
        Ok(self.inner.split(&flat("the weights", weights)?)?.into_pyarray(py))
    }

    fn along_routes<'py>(&self, per_link: PyReadonlyArrayDyn<'py, f64>) -> PyResult<Vector<'py>> {
        let py = per_link.py();
        Ok(self.inner.along_routes(&flat("the values", per_link)?)?.into_pyarray(py))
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
        let (game, routes) = (&self.inner.world().game, self.inner.routes());
        let table = frames::route_table(game, routes)
            .counts("pair", frames::pairs_of(routes))
            .numbers("optimum_flow", frames::flows(&self.inner.optimum()));
        frames::columns(py, &table, Some(game.network()), &[])
    }
}
