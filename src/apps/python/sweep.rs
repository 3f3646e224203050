//! Sweeps from Python: here, or as bundles for an executor's workers.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;

use super::background::interruptibly;
use super::given::{Given, as_typed};
use super::results::Results;
use crate::report::{Folder, files};
use crate::study::{self, Finished, JobBundle, Journal, Record, Worker};
use crate::support::error::{Error, Result, error};

static WORKER: LazyLock<Worker> = LazyLock::new(Worker::default);

/// The arguments of `run_bundle` for one run.
type Task<'py> = (String, Vec<Bound<'py, PyBytes>>);

#[pyclass(frozen, module = "wardrop._native")]
pub struct Sweep(Arc<Runs>);

struct Runs {
    given: Given,
    sweep: study::Sweep,
    folder: Option<Folder>,
}

impl Runs {
    fn journal(&self) -> &dyn Journal {
        self.folder.as_ref().map_or(&(), |folder| folder)
    }

    /// Saves them too, if the sweep has a folder.
    fn results(&self, job: impl FnOnce() -> Result<Record>) -> Result<Results> {
        let results = self.given.results(job)?;
        self.folder.iter().try_for_each(|folder| results.save_in(folder))?;
        Ok(results)
    }
}

#[pymethods]
impl Sweep {
    #[new]
    fn new(
        py: Python,
        given: Given,
        vary: Vec<(String, Vec<Bound<PyAny>>)>,
        out: Option<PathBuf>,
    ) -> PyResult<Self> {
        let typed = vary.iter().map(|(key, values)| {
            let values = values.iter().map(|value| as_typed(key, value));
            Ok((key.clone(), values.collect::<Result<_>>()?))
        });
        let variations = typed.collect::<Result<Vec<_>>>()?;
        interruptibly(py, Some(1), move |_| {
            let sweep = given.attempt(|| study::Sweep::new(&given.document, &variations))?;
            // Inputs from memory lie in a new folder each time, so the job is known by a name alone.
            let input = PathBuf::from(format!("of {}", sweep.network_name()));
            let open = |out: PathBuf| Folder::for_job(&out, ("sweep", &input), files::SWEEP);
            let folder = out.map(open).transpose()?;
            Ok(Self(Arc::new(Runs { given, sweep, folder })))
        })
    }

    fn run(&self, py: Python, threads: Option<usize>) -> PyResult<Results> {
        let own = self.0.clone();
        interruptibly(py, threads, move |progress| {
            own.results(|| own.sweep.run(own.journal(), progress))
        })
    }

    /// By position, the runs that are kept from before, and the tasks of the others. Tasks that read
    /// one file share its bytes.
    #[expect(clippy::type_complexity)]
    fn tasks<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(BTreeMap<usize, String>, Vec<(usize, Task<'py>)>)> {
        let own = self.0.clone();
        let (kept, bundles) = interruptibly(py, None, move |_| {
            own.given.attempt(|| own.sweep.bundles(own.journal()))
        })?;
        let mut contents = BTreeMap::new();
        for path in bundles.iter().flat_map(|(_, bundle)| bundle.files.values()) {
            if !contents.contains_key(path) {
                let bytes = std::fs::read(path)
                    .map_err(|cause| error!(Io: "cannot read the file: {cause}").in_file(path))?;
                contents.insert(path, PyBytes::new(py, &bytes));
            }
        }
        let tasks = bundles.iter().map(|(index, bundle)| {
            let files = bundle.files.values().map(|path| contents[path].clone());
            Ok((*index, (serde_json::to_string(bundle).map_err(Error::new)?, files.collect())))
        });
        let kept = kept
            .iter()
            .map(|(index, run)| Ok((*index, serde_json::to_string(run).map_err(Error::new)?)));
        Ok((kept.collect::<Result<_>>()?, tasks.collect::<Result<_>>()?))
    }

    /// Keeps what `run_bundle` returned, if the sweep has a folder.
    fn keep(&self, run: &str) -> PyResult<()> {
        Ok(self.0.journal().keep(&finished(run)?)?)
    }

    /// Puts all the runs together.
    fn gather(
        &self,
        py: Python,
        runs: Vec<String>,
        reused: usize,
        seconds: f64,
    ) -> PyResult<Results> {
        let runs = runs.iter().map(|run| finished(run)).collect::<Result<Vec<_>>>()?;
        let own = self.0.clone();
        interruptibly(py, None, move |_| own.results(|| own.sweep.gather(&runs, reused, seconds)))
    }
}

fn finished(run: &str) -> Result<Finished> {
    serde_json::from_str(run).map_err(Error::new)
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
        serde_json::to_string(&bundle.run(&files, &WORKER, progress)?).map_err(Error::new)
    })
}
