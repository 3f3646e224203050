//! A job's record, as Python sees it.

use std::borrow::Cow;
use std::path::PathBuf;

use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::frames;
use crate::io::formats::SYNTHETIC;
use crate::io::table::Table;
use crate::report::{self, Folder};
use crate::study::Record;
use crate::support::error::Error;
use crate::support::threads;

const ROUTES: &str = "routes";

#[pyclass(frozen, module = "wardrop._native")]
pub struct Results(Record);

impl From<Record> for Results {
    fn from(record: Record) -> Self {
        Self(record)
    }
}

impl Results {
    pub fn save_in(&self, folder: &Folder) -> crate::Result<()> {
        report::save(&self.0, folder)
    }

    fn route_table(&self) -> Option<Table> {
        let (game, routes) = self.0.game.as_ref().zip(self.0.routes.as_ref())?;
        let controlled = routes.controlled.iter().flat_map(frames::flows);
        let controlled = controlled.chain(std::iter::repeat(0.0)).take(routes.all.count());
        let table = frames::route_table(game, &routes.all);
        Some(
            table
                .numbers("flow", frames::flows(&routes.all))
                .numbers("controlled_flow", controlled),
        )
    }
}

#[pymethods]
impl Results {
    fn summary(&self) -> PyResult<String> {
        Ok(serde_json::to_string(&self.0.summary).map_err(Error::new)?)
    }

    fn overview(&self) -> String {
        report::overview(&self.0)
    }

    fn names(&self) -> Vec<&'static str> {
        let routes = self.0.routes.as_ref().map(|_| ROUTES);
        self.0.tables.iter().map(|table| table.0).chain(routes).collect()
    }

    fn table<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyDict>> {
        let summary = &self.0.summary;
        let table = match name {
            ROUTES => py.detach(|| self.route_table()).map(Cow::Owned),
            _ => self.0.table(name).map(Cow::Borrowed),
        };
        let table = table.ok_or_else(|| PyKeyError::new_err(name.to_owned()))?;
        let varied = summary.sweep.as_ref().map_or(&[][..], |sweep| &sweep.keys);
        let columns = frames::columns(py, &table, self.0.network(), varied)?;
        if summary.synthetic_demand {
            columns.set_item(SYNTHETIC, true)?;
        }
        Ok(columns)
    }

    fn report(&self, py: Python) -> PyResult<String> {
        let pool = threads::pool(None)?;
        Ok(py.detach(|| pool.install(|| report::html::render(&self.0, "results")))?)
    }

    fn save(&self, py: Python, folder: PathBuf) -> PyResult<()> {
        let save = || self.save_in(&Folder::open(&folder, &[])?);
        Ok(py.detach(|| threads::pool(None)?.install(save))?)
    }
}
