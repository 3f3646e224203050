//! What a sweep keeps of each run.

use serde::{Deserialize, Serialize};

use crate::io::table::Table;
use crate::simulation::Timeline;
use crate::study::results::summary::Summary;
use crate::study::run::job::Study;
use crate::support::error::Result;
use crate::support::progress::Progress;

/// The columns of each run's days that a sweep keeps.
pub(crate) const DAILY: [&str; 8] = [
    "total_cost",
    "cost_per_trip",
    "relative_gap",
    "controlled_share",
    "none_total_cost",
    "equilibrium_cost",
    "optimum_cost",
    "selfish_gap",
];
/// And of its replications, besides `gap_closed`.
const PER_REPLICATION: [&str; 3] = ["mean_total_cost", "cost_saved", "cost_saved_settled"];

/// What a sweep keeps of one run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Finished {
    /// The version, the whole scenario and its files' checksums: all that the results depend on.
    pub identity: String,
    pub(crate) summary: Summary,
    pub(crate) days: Vec<Series>,
    /// Per replication.
    pub(crate) gap_closed: Option<Series>,
    /// More columns with a value per replication. Stored runs may lack them.
    pub(crate) replications: Option<Vec<Series>>,
}

/// A column of numbers in a form that JSON can hold.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Series(pub String, pub Vec<Option<f64>>);

impl Series {
    fn of(table: &Table, name: &str) -> Option<Self> {
        let values =
            table.get(name)?.iter().map(|value| Some(*value).filter(|value| value.is_finite()));
        Some(Self(name.into(), values.collect()))
    }
}

impl Finished {
    pub(crate) fn run(
        identity: String,
        mut study: Study,
        solved: (Timeline, f64),
        progress: &dyn Progress,
    ) -> Result<Self> {
        let output = &mut study.scenario.output;
        (output.routes, output.plan, output.report) = (false, false, false);
        let record = study.run(solved, progress)?;
        let series = |table, name| Series::of(record.table(table)?, name);
        let days = DAILY.iter().filter_map(|name| series("days", name)).collect();
        let gap_closed = series("replications", "gap_closed");
        let replications = PER_REPLICATION.iter().filter_map(|name| series("replications", name));
        let replications = Some(replications.collect());
        Ok(Self { identity, days, gap_closed, replications, summary: record.summary })
    }

    /// A figure in each replication, if all of them have it.
    pub(crate) fn samples(&self, name: &str) -> Option<Vec<f64>> {
        let mut columns = self.replications.iter().flatten().chain(&self.gap_closed);
        columns.find(|series| series.0 == name)?.1.iter().copied().collect()
    }
}
