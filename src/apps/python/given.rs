//! A scenario as Python gives it: a file or a dict, whose network and demand may be in memory.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use pyo3::prelude::*;
use tempfile::TempDir;
use toml::Value;

use super::results::Results;
use crate::io::formats::toml_file::TomlFile;
use crate::scenario::{LoadingModel, Scenario};
use crate::study::Record;
use crate::support::error::{Error, Result, error};

/// Inputs from memory go to a scratch folder, so that the readers of files serve them too.
struct Scratch {
    _folder: TempDir,
    root: PathBuf,
    files: Vec<(String, Arc<str>)>,
}

#[pyclass(frozen, from_py_object, module = "wardrop._native")]
#[derive(Clone)]
pub struct Given {
    pub document: TomlFile,
    /// The table of zones for `calibrate`, which is no key of a scenario.
    pub zones: Option<PathBuf>,
    scratch: Option<Arc<Scratch>>,
}

#[pymethods]
impl Given {
    /// Each of `files` is the key that is to name it, its name and its text.
    #[new]
    #[pyo3(signature = (scenario, settings, files, zones=None))]
    fn new(
        scenario: &Bound<PyAny>,
        settings: Vec<(String, Bound<PyAny>)>,
        files: Vec<(String, String, String)>,
        mut zones: Option<PathBuf>,
    ) -> PyResult<Self> {
        let mut document = match scenario.extract::<PathBuf>() {
            Ok(path) => TomlFile::read(&path)?,
            Err(_) => TomlFile::from_keys(toml_value("the scenario", scenario)?),
        };
        let scratch = (!files.is_empty()).then(|| Scratch::new(&files)).transpose();
        let scratch =
            scratch.map_err(|cause| error!(Io: "cannot write a scratch file: {cause}"))?;
        document.ensure_list("population");
        for ((key, name, _), scratch) in files.iter().zip(scratch.iter().cycle()) {
            match (key.as_str(), scratch.root.join(name)) {
                ("zones", path) => zones = Some(path),
                (key, path) => document.put(key, &path.to_string_lossy().as_ref().into())?,
            }
        }
        for (key, value) in &settings {
            document.set(&format!("{key}={}", as_typed(key, value)?))?;
        }
        Ok(Self { document, zones, scratch: scratch.map(Arc::new) })
    }
}

pub fn needs_vehicles() -> Error {
    error!(Unsupported: "vehicles, incidents and start need model=\"events\"")
}

fn toml_value(name: &str, value: &Bound<PyAny>) -> Result<Value> {
    pythonize::depythonize(value)
        .map_err(|cause| error!("{name} has a value that TOML cannot hold: {cause}"))
}

/// A value as it would be typed after `--set KEY=`.
pub fn as_typed(key: &str, value: &Bound<PyAny>) -> Result<String> {
    Ok(match toml_value(key, value)? {
        Value::String(word) if word.trim() == word && word.parse::<Value>().is_err() => word,
        other => other.to_string(),
    })
}

impl Scratch {
    fn new(given: &[(String, String, String)]) -> std::io::Result<Self> {
        let folder = tempfile::tempdir()?;
        let root = folder.path().canonicalize()?.join("");
        given.iter().try_for_each(|(_, name, text)| std::fs::write(root.join(name), text))?;
        let files = given.iter().map(|(_, name, text)| (name.clone(), text.as_str().into()));
        Ok(Self { _folder: folder, root, files: files.collect() })
    }
}

impl Given {
    pub fn scenario(&self) -> Result<Scenario> {
        Scenario::of(self.document.clone())
    }

    /// The keys of a job that has no days, as they were given.
    pub fn inputs(&self) -> Result<Scenario> {
        let mut keys: Scenario = self.document.deserialize()?;
        match keys.loading.model {
            LoadingModel::Events => _ = keys.vehicles.get_or_insert_default(),
            _ if keys.vehicles.is_some() || !keys.incident.is_empty() => {
                return Err(needs_vehicles());
            }
            _ => {}
        }
        Ok(keys)
    }

    fn root(&self) -> Option<&Path> {
        self.scratch.as_ref().map(|scratch| scratch.root.as_path())
    }

    /// Leaves the scratch folder out of any path in the text.
    fn relative(&self, text: &str) -> String {
        self.root().map_or_else(|| text.into(), |root| text.replace(&*root.to_string_lossy(), ""))
    }

    /// Does a job, whose error then names no scratch folder.
    pub fn attempt<T>(&self, job: impl FnOnce() -> Result<T>) -> Result<T> {
        job().map_err(|error| Error::new(self.relative(&error.to_string())))
    }

    /// Does a job. Inputs from memory are kept with its results, and its scenario names those.
    pub fn results(&self, job: impl FnOnce() -> Result<Record>) -> Result<Results> {
        let mut record = self.attempt(job)?;
        for text in record.scenario.iter_mut().chain(&mut record.summary.warnings) {
            *text = self.relative(text);
        }
        record.inputs = self.scratch.iter().flat_map(|scratch| scratch.files.clone()).collect();
        Ok(record.into())
    }
}
