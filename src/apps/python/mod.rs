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
    use crate::scenario::LoadingModel;
    use crate::support::error::error;
    use crate::{cli, formats, report, study};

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
                let keys: crate::scenario::Scenario = given.document.deserialize()?;
                let load = || formats::load(&keys.network, &keys.demand);
                let (target, default) = (keys.equilibrium, Default::default());
                if keys.loading.model == LoadingModel::Events {
                    let settings = keys.vehicles.as_ref().unwrap_or(&default);
                    let (incidents, start) = (&keys.incident[..], start.as_deref());
                    let options = study::VehicleOptions { settings, incidents, start };
                    study::dynamic_equilibrium(load, objective, target, options, progress)
                } else if keys.vehicles.is_some() || !keys.incident.is_empty() || start.is_some() {
                    Err(error!(Unsupported: "vehicles, incidents and start need model=\"events\""))
                } else {
                    study::equilibrium(load, objective, target, progress)
                }
            })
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
