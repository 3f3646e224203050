//! Sweeps from Python: here, or as bundles for an executor's workers.

use std::collections::BTreeMap;
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;

use super::background::interruptibly;
use super::given::{Given, as_typed};
use super::results::Results;
use crate::study::{self, JobBundle};
use crate::support::error::{Error, Result, error};

#[pyclass(frozen, module = "wardrop._native")]
pub struct Sweep(Arc<(Given, study::Sweep)>);

#[pymethods]
impl Sweep {
    #[new]
    fn new(py: Python, given: Given, vary: Vec<(String, Vec<Bound<PyAny>>)>) -> PyResult<Self> {
        let typed = vary.iter().map(|(key, values)| {
            let values = values.iter().map(|value| as_typed(key, value));
            Ok((key.clone(), values.collect::<Result<_>>()?))
        });
        let variations = typed.collect::<Result<Vec<_>>>()?;
        interruptibly(py, Some(1), move |_| {
            let sweep = given.attempt(|| study::Sweep::new(&given.document, &variations))?;
            Ok(Self(Arc::new((given, sweep))))
        })
    }

    fn run(&self, py: Python, threads: Option<usize>) -> PyResult<Results> {
        let own = self.0.clone();
        interruptibly(py, threads, move |progress| own.0.results(|| own.1.run(&(), progress)))
    }

    /// The arguments of `run_bundle` for each run. Runs that read one file share its bytes.
    fn bundles<'py>(&self, py: Python<'py>) -> PyResult<Vec<(String, Vec<Bound<'py, PyBytes>>)>> {
        let own = self.0.clone();
        let bundles = interruptibly(py, None, move |_| own.0.attempt(|| own.1.bundles()))?;
        let mut contents = BTreeMap::new();
        for path in bundles.iter().flat_map(|bundle| bundle.files.values()) {
            if !contents.contains_key(path) {
                let bytes = std::fs::read(path)
                    .map_err(|cause| error!(Io: "cannot read the file: {cause}").in_file(path))?;
                contents.insert(path, PyBytes::new(py, &bytes));
            }
        }
        let arguments = bundles.iter().map(|bundle| {
            let files = bundle.files.values().map(|path| contents[path].clone());
            Ok((serde_json::to_string(bundle).map_err(Error::new)?, files.collect()))
        });
        arguments.collect()
    }

    /// Puts together what `run_bundle` returned for each run.
    fn gather(&self, runs: Vec<String>, seconds: f64) -> PyResult<Results> {
        let runs = runs.iter().map(|run| serde_json::from_str(run).map_err(Error::new));
        let (given, sweep) = &*self.0;
        Ok(given.results(|| sweep.gather(&runs.collect::<Result<Vec<_>>>()?, seconds))?)
    }
}

#[pyfunction]
pub fn run_bundle(
    py: Python,
    bundle: &str,
    files: Vec<PyBackedBytes>,
    threads: Option<usize>,
) -> PyResult<String> {
    let bundle: JobBundle = serde_json::from_str(bundle).map_err(Error::new)?;
    interruptibly(py, threads, move |progress| {
        serde_json::to_string(&bundle.run(&files, progress)?).map_err(Error::new)
    })
}
