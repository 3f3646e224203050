//! `wardrop._native`, the part of the Python package that is compiled. It only converts values.

mod background;
mod frames;
mod given;
mod results;
mod rule;
mod stepper;
mod sweep;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

pyo3::create_exception!(wardrop, Error, PyValueError, "Bad input, worded as the command words it.");

impl From<crate::Error> for PyErr {
    fn from(error: crate::Error) -> Self {
        Error::new_err(error.to_string())
    }
}

#[pymodule]
mod _native {
    use std::ffi::OsString;
    use std::path::PathBuf;

    use pyo3::prelude::*;

    #[pymodule_export]
    use super::Error;
    use super::background::interruptibly;
    #[pymodule_export]
    use super::given::Given;
    #[pymodule_export]
    use super::results::Results;
    use super::rule::{Rules, extensions};
    #[pymodule_export]
    use super::stepper::Stepper;
    #[pymodule_export]
    use super::sweep::{Sweep, run_bundle};
    use crate::equilibrium::dynamic::DEFAULT_TARGET;
    use crate::model::cost::Objective;
    use crate::support::error::error;
    use crate::{cli, report, study};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    const DYNAMIC_TARGET: (f64, usize) = (DEFAULT_TARGET.gap, DEFAULT_TARGET.max_rounds);

    #[pyfunction]
    fn main(py: Python, arguments: Vec<OsString>) -> u8 {
        py.detach(|| cli::main(arguments))
    }

    #[pyfunction]
    fn run(py: Python, given: Given, rules: Rules, threads: Option<usize>) -> PyResult<Results> {
        interruptibly(py, threads, move |progress| {
            given.results(|| study::run_with(&given.scenario()?, extensions(rules), progress))
        })
    }

    #[pyfunction]
    fn equilibrium(
        py: Python,
        given: Given,
        objective: &str,
        start: Option<PathBuf>,
        threads: Option<usize>,
    ) -> PyResult<Results> {
        let objective = match objective {
            "user" => Objective::User,
            "system" => Objective::System,
            other => Err(error!("the objective must be user or system, but is `{other}`"))?,
        };
        interruptibly(py, threads, move |progress| {
            given.results(|| {
                let scenario = given.inputs()?;
                if start.is_some() && scenario.vehicle_settings().is_none() {
                    return Err(super::given::needs_vehicles());
                }
                study::equilibrium_of(&scenario, objective, start.as_deref(), progress)
            })
        })
    }

    #[pyfunction]
    fn calibrate(
        py: Python,
        given: Given,
        folds: usize,
        threads: Option<usize>,
    ) -> PyResult<Results> {
        interruptibly(py, threads, move |progress| {
            given.results(|| {
                study::calibrate(&given.inputs()?, given.zones.as_deref(), folds, progress)
            })
        })
    }

    #[pyfunction]
    fn compare(py: Python, a: PathBuf, b: PathBuf, different_demands: bool) -> PyResult<Results> {
        interruptibly(py, None, move |_| {
            study::compare([&a, &b], different_demands).map(Results::from)
        })
    }

    #[pyfunction]
    fn merge(py: Python, shards: Vec<PathBuf>) -> PyResult<Results> {
        interruptibly(py, None, move |_| study::merge(&shards).map(Results::from))
    }

    #[pyfunction]
    fn examples(folder: PathBuf) -> PyResult<()> {
        Ok(report::save_examples(&folder)?)
    }
}
