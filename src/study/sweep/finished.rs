//! What a sweep keeps of each run.

use serde::{Deserialize, Serialize};

use crate::io::table::Table;
use crate::simulation::Timeline;
use crate::study::results::summary::{Interval, Summary};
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
        study.analyses.keep_only_counts();
        let record = study.run(solved, progress)?;
        let series = |table, name| Series::of(record.table(table)?, name);
        let days = DAILY.iter().filter_map(|name| series("days", name)).collect();
        let gap_closed = series("replications", "gap_closed");
        let replications = PER_REPLICATION.iter().filter_map(|name| series("replications", name));
        let replications = Some(replications.collect());
        Ok(Self { identity, days, gap_closed, replications, summary: record.summary })
    }

    /// Works out the figures that a run of release 0.1 lacks from those that it has.
    pub(crate) fn upgrade(&mut self) {
        let last = |name: &str| *self.days.iter().find(|series| series.0 == name)?.1.last()?;
        let Summary { control, equilibrium, trips, .. } = &mut self.summary;
        let Some(score) = control.as_mut().filter(|_| self.replications.is_none()) else { return };
        let is_constant = (score.share - score.mean_share).abs() < 1e-9;
        score.settled_share =
            last("controlled_share").filter(|_| !is_constant).unwrap_or(score.share);
        let cars = last("total_cost").zip(last("cost_per_trip")).map(|(all, each)| all / each);
        let saving = |without: Option<f64>, with: Option<f64>| {
            let cars = cars.or(trips.map(|trips| trips.assigned))?;
            Some(Interval { mean: (without? - with?) / cars, low: None, high: None })
        };
        score.cost_saved = saving(score.none.mean_total_cost, score.mean_total_cost);
        score.cost_saved_settled =
            saving(equilibrium.map(|solved| solved.total_cost), score.settled_total_cost);
    }

    /// A figure in each replication, if all of them have it.
    pub(crate) fn samples(&self, name: &str) -> Option<Vec<f64>> {
        let mut columns = self.replications.iter().flatten().chain(&self.gap_closed);
        columns.find(|series| series.0 == name)?.1.iter().copied().collect()
    }
}
