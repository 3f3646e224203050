//! The `sweep` job: a scenario at every combination of some keys' values.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::record::Record;
use super::run::{Inputs, Study};
use super::statistics::{paired, with_intervals};
use super::summary::{Interval, Summary, SweepSize};
use crate::checksum::Checksum;
use crate::error::{Result, error};
use crate::progress::{Progress, Silent};
use crate::scenario::Scenario;
use crate::table::Table;

const RUN_LIMIT: usize = 100_000;
const POLICY_KEY: &str = "control.policy";
/// The columns of each run's days that a sweep keeps.
const DAILY: [&str; 7] = [
    "total_cost",
    "cost_per_trip",
    "relative_gap",
    "controlled_share",
    "none_total_cost",
    "equilibrium_cost",
    "optimum_cost",
];

type Figure = fn(&Summary) -> Option<f64>;

/// The columns that a sweep gains if it has finite players.
const OF_PLAYERS: [(&str, Figure); 10] = [
    ("change_rate", |run| Some(run.players?.change_rate)),
    ("mean_potential", |run| Some(run.players?.mean_potential)),
    ("mean_potential_error", |run| run.players?.mean_potential_error),
    ("mean_distance", |run| Some(run.players?.mean_distance)),
    ("mean_distance_error", |run| run.players?.mean_distance_error),
    ("time_to_epsilon", |run| run.players?.time_to_epsilon),
    ("dynamic_price_of_anarchy", |run| run.players?.dynamic_price_of_anarchy),
    ("revisions", |run| Some(run.players?.revisions as f64)),
    ("exact_mean_potential", |run| Some(run.players?.exact?.mean_potential)),
    ("mixing_time", |run| run.players?.exact?.mixing_time),
];

/// What a sweep keeps of one run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Finished {
    /// The version, the whole scenario and its files' checksums: all that the results depend on.
    pub identity: String,
    summary: Summary,
    days: Vec<Series>,
    /// Per replication.
    gap_closed: Option<Series>,
}

/// A column of numbers in a form that JSON can hold.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Series(String, Vec<Option<f64>>);

impl Series {
    fn of(table: &Table, name: &str) -> Option<Self> {
        let values =
            table.get(name)?.iter().map(|value| Some(*value).filter(|value| value.is_finite()));
        Some(Self(name.into(), values.collect()))
    }
}

/// Keeps finished runs, so that an interrupted sweep need not do them again.
pub trait Journal: Sync {
    /// The run with this identity, if it has been kept.
    fn find(&self, identity: &str) -> Option<Finished>;
    /// Keeps a run.
    fn keep(&self, run: &Finished) -> Result<()>;
}

/// The runs of a sweep.
#[derive(Debug, Clone)]
pub struct Sweep {
    keys: Vec<String>,
    /// Each with its value of each key. The last key varies fastest.
    runs: Vec<(Vec<String>, Scenario)>,
}

impl Sweep {
    /// `settings` are `KEY=VALUE`, and `variations` are `KEY=V1,V2,...`.
    pub fn read(path: &Path, settings: &[String], variations: &[String]) -> Result<Self> {
        let (mut keys, mut combinations) = (Vec::<String>::new(), vec![Vec::new()]);
        for variation in variations {
            let (key, list) = variation
                .split_once('=')
                .ok_or_else(|| error!("--vary {variation}: write KEY=V1,V2,..."))?;
            let values = split_values(list);
            if values.contains(&"") || keys.iter().any(|earlier| earlier == key.trim()) {
                return Err(error!(
                    "--vary {variation}: give each key once, and leave no value empty"
                ));
            }
            if combinations.len() * values.len() > RUN_LIMIT {
                return Err(error!("the sweep passes the limit of {RUN_LIMIT} runs"));
            }
            keys.push(key.trim().into());
            let extended = |earlier: &Vec<String>| {
                values
                    .iter()
                    .map(|&value| [earlier.clone(), vec![value.into()]].concat())
                    .collect::<Vec<_>>()
            };
            combinations = combinations.iter().flat_map(extended).collect();
        }
        let scenario = |values: Vec<String>| {
            let varied = keys.iter().zip(&values).map(|(key, value)| format!("{key}={value}"));
            let scenario =
                Scenario::read(path, &settings.iter().cloned().chain(varied).collect::<Vec<_>>())?;
            Ok((values, scenario))
        };
        let runs = combinations.into_iter().map(scenario).collect::<Result<_>>()?;
        Ok(Self { keys, runs })
    }

    /// Does the runs that the journal lacks, in parallel. Runs with the same inputs read them once,
    /// and those with the same equilibrium solve it once.
    pub fn run(&self, journal: &dyn Journal, progress: &dyn Progress) -> Result<Record> {
        let (done, reused) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let count = |run| {
            progress.update(
                "runs",
                (1 + done.fetch_add(1, Ordering::Relaxed)) as f64 / self.runs.len() as f64,
            );
            run
        };
        let with_inputs = |indices: Vec<usize>| {
            let inputs = Inputs::read(&self.runs[indices[0]].1)?;
            let (mut finished, mut waiting, mut checksums) =
                (Vec::new(), Vec::new(), BTreeMap::new());
            for index in indices {
                let study = Study::new(&self.runs[index].1, &inputs)?;
                let identity = identity(&study.scenario, &inputs.provenance.files, &mut checksums)?;
                match journal.find(&identity) {
                    Some(run) => finished.push(count((index, run))),
                    None => waiting.push((index, identity, study)),
                }
            }
            reused.fetch_add(finished.len(), Ordering::Relaxed);
            let with_timeline = |studies: Vec<(usize, String, Study)>| {
                let solved = studies[0].2.solve(&Silent);
                studies.into_par_iter().with_max_len(1).map(move |(index, identity, mut study)| {
                    (study.scenario.output.routes, study.scenario.output.plan) = (false, false);
                    study.scenario.output.report = false;
                    let run = Finished::new(identity, study.run(solved.clone(), &Silent)?);
                    journal.keep(&run).map(|()| count((index, run)))
                })
            };
            let groups = grouped(waiting, |(.., study)| study.timeline_key());
            finished.extend(
                groups.into_par_iter().flat_map(with_timeline).collect::<Result<Vec<_>>>()?,
            );
            Ok(finished)
        };

        let mut summary = Summary::new();
        progress.update("runs", 0.0);
        let groups = grouped(0..self.runs.len(), |&index| {
            format!("{:?}", (&self.runs[index].1.network, self.runs[index].1.demand_source()))
        });
        let mut finished = summary
            .timed("sweep", || groups.into_par_iter().map(with_inputs).collect::<Result<Vec<_>>>())?
            .concat();
        finished.sort_by_key(|(index, _)| *index);
        Ok(self.record(
            summary,
            &finished.into_iter().map(|(_, run)| run).collect::<Vec<_>>(),
            reused.into_inner(),
        ))
    }

    fn record(&self, mut summary: Summary, runs: &[Finished], reused: usize) -> Record {
        summary.sweep = Some(SweepSize { keys: self.keys.clone(), runs: runs.len(), reused });
        summary.synthetic_demand = runs.iter().any(|run| run.summary.synthetic_demand);
        let network = &runs[0].summary.network;
        summary.network =
            network.clone().filter(|_| runs.iter().all(|run| run.summary.network == *network));
        summary.converged = runs.iter().all(|run| run.summary.converged);
        let warnings = runs.iter().zip(1..).flat_map(|(run, number)| {
            run.summary.warnings.iter().map(move |warning| (number, warning))
        });
        for group in grouped(warnings, |(_, warning)| *warning) {
            let others = if group.len() > 1 {
                format!(" and {} more", group.len() - 1)
            } else {
                String::new()
            };
            summary.warnings.push(format!("run {}{others}: {}", group[0].0, group[0].1));
        }
        let tables = vec![("sweep", self.overview(runs)), ("days", self.days(runs))];
        Record { wants_report: self.runs[0].1.output.report, ..Record::new(summary, tables) }
    }

    /// A table that begins with the number and the varied keys of some runs.
    fn keyed(&self, runs: impl Iterator<Item = usize> + Clone) -> Table {
        let table = Table::default().counts("run", runs.clone().map(|run| run + 1));
        self.keys.iter().enumerate().fold(table, |table, (key, name)| {
            table.text(name, runs.clone().map(|run| &self.runs[run].0[key]))
        })
    }

    fn overview(&self, runs: &[Finished]) -> Table {
        let figures: [(&str, Figure); 15] = [
            ("share", |run| Some(run.control.as_ref()?.share)),
            ("mean_share", |run| Some(run.control.as_ref()?.mean_share)),
            ("gap_closed", |run| run.control.as_ref()?.gap_closed),
            ("gap_closed_settled", |run| run.control.as_ref()?.gap_closed_settled),
            ("none_gap_closed", |run| run.control.as_ref()?.none.gap_closed),
            ("mean_detour", |run| Some(run.control.as_ref()?.detour?.mean)),
            ("p95_detour", |run| Some(run.control.as_ref()?.detour?.p95)),
            ("worst_detour", |run| Some(run.control.as_ref()?.detour?.worst)),
            ("mean_priced_cost", |run| run.control.as_ref()?.mean_priced_cost),
            ("mean_total_cost", |run| {
                let of_players = run.players.map(|players| players.mean_total_cost);
                of_players.or_else(|| Some(run.learning.as_ref()?.mean_total_cost))
            }),
            ("final_total_cost", |run| Some(run.learning.as_ref()?.final_total_cost)),
            ("final_relative_gap", |run| Some(run.learning.as_ref()?.final_relative_gap)),
            ("equilibrium_cost", |run| Some(run.equilibrium?.total_cost)),
            ("optimum_cost", |run| Some(run.optimum?.total_cost)),
            ("price_of_anarchy", |run| run.price_of_anarchy),
        ];
        let mut table = self.keyed(0..runs.len());
        let has_players = runs.iter().any(|run| run.summary.players.is_some());
        for (name, figure) in
            figures.into_iter().chain(OF_PLAYERS.into_iter().filter(|_| has_players))
        {
            table = table.numbers(name, runs.iter().map(|run| figure(&run.summary)));
        }
        let mut differences = vec![(
            "over_none",
            runs.iter().map(|run| run.summary.control.as_ref()?.over_none).collect::<Vec<_>>(),
        )];
        if let Some(policy) = self.keys.iter().position(|key| key == POLICY_KEY) {
            differences.push(("over_first_policy", self.over_first(runs, policy)));
        }
        if runs.iter().any(|run| run.summary.events.is_some()) {
            table = table.numbers(
                "mean_trip_seconds",
                runs.iter().map(|run| run.summary.events?.mean_trip_seconds),
            );
            differences.push((
                "seconds_saved",
                runs.iter().map(|run| Some(run.summary.events?.control?.seconds_saved)).collect(),
            ));
        }
        for (name, intervals) in differences {
            table = with_intervals(
                table,
                [name.into(), format!("{name}_low"), format!("{name}_high")],
                &intervals,
            );
        }
        table
    }

    /// Each run's `gap_closed` less that of the run with the key's first value, draw by draw.
    fn over_first(&self, runs: &[Finished], key: usize) -> Vec<Option<Interval>> {
        let samples = |run: usize| {
            runs[run].gap_closed.as_ref()?.1.iter().copied().collect::<Option<Vec<_>>>()
        };
        let others = |&run: &usize| [&self.runs[run].0[..key], &self.runs[run].0[key + 1..]];
        let mut intervals = vec![None; runs.len()];
        for group in grouped(0..runs.len(), others) {
            for &run in &group {
                intervals[run] =
                    samples(run).zip(samples(group[0])).map(|(own, first)| paired(&own, &first));
            }
        }
        intervals
    }

    fn days(&self, runs: &[Finished]) -> Table {
        let rows = || {
            (0..runs.len())
                .filter(|&run| runs[run].summary.players.is_none())
                .flat_map(|run| (0..self.runs[run].1.days).map(move |day| (run, day)))
        };
        let table =
            self.keyed(rows().map(|(run, _)| run)).counts("day", rows().map(|(_, day)| day + 1));
        DAILY.iter().fold(table, |table, name| {
            table.numbers(
                name,
                rows().map(|(run, day)| {
                    *runs[run].days.iter().find(|series| series.0 == *name)?.1.get(day)?
                }),
            )
        })
    }
}

impl Finished {
    fn new(identity: String, record: Record) -> Self {
        let series = |table, name| Series::of(record.table(table)?, name);
        let days = DAILY.iter().filter_map(|name| series("days", name)).collect();
        Self {
            identity,
            days,
            gap_closed: series("replications", "gap_closed"),
            summary: record.summary,
        }
    }
}

fn identity(
    scenario: &Scenario,
    files: &[PathBuf],
    checksums: &mut BTreeMap<PathBuf, Checksum>,
) -> Result<String> {
    let mut identity = format!("{}\n{}", env!("CARGO_PKG_VERSION"), scenario.to_toml()?);
    let named: Vec<_> =
        scenario.clone().paths().into_iter().map(|(_, path)| path.clone()).collect();
    for path in named.iter().filter(|path| path.is_file()).chain(files) {
        if !checksums.contains_key(path) {
            let checksum = Checksum::of_file(path)
                .map_err(|cause| error!("cannot read the file: {cause}").in_file(path))?;
            checksums.insert(path.clone(), checksum);
        }
        identity += &format!("{}\n", checksums[path]);
    }
    Ok(identity)
}

/// Splits at the commas that are outside brackets.
fn split_values(list: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_separator = |symbol| {
        depth += i32::from(matches!(symbol, '[' | '{')) - i32::from(matches!(symbol, ']' | '}'));
        symbol == ',' && depth == 0
    };
    list.split(is_separator).map(str::trim).collect()
}

/// Groups items by a key. Groups, and items within them, stay in order of first sight.
fn grouped<T, K: Ord>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<Vec<T>> {
    let (mut positions, mut groups) = (BTreeMap::new(), Vec::<Vec<T>>::new());
    for item in items {
        let position = *positions.entry(key(&item)).or_insert(groups.len());
        groups.resize_with(groups.len().max(position + 1), Vec::new);
        groups[position].push(item);
    }
    groups
}
