//! What a sweep varies, and the tables that set its runs side by side.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::finished::{DAILY, Finished};
use crate::io::table::Table;
use crate::study::results::record::Record;
use crate::study::results::statistics::{paired, with_intervals};
use crate::study::results::summary::{Interval, Summary, SweepSize};

const POLICY_KEY: &str = "control.policy";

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

/// All that the tables need to know of a sweep, besides what its runs found.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Design {
    pub keys: Vec<String>,
    /// One per run. The last key varies fastest.
    pub points: Vec<Point>,
    pub wants_report: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Point {
    /// One per key.
    pub values: Vec<String>,
    pub days: usize,
}

impl Design {
    /// Whether one that was read from a file has runs, each with a value of every key.
    pub fn is_sound(&self) -> bool {
        let is_full = |point: &Point| point.values.len() == self.keys.len();
        !self.points.is_empty() && self.points.iter().all(is_full)
    }

    pub fn record(&self, mut summary: Summary, runs: &[Finished], reused: usize) -> Record {
        summary.sweep = Some(SweepSize { keys: self.keys.clone(), runs: runs.len(), reused });
        summary.synthetic_demand = runs.iter().any(|run| run.summary.synthetic_demand);
        let network = &runs[0].summary.network;
        summary.network =
            network.clone().filter(|_| runs.iter().all(|run| run.summary.network == *network));
        summary.converged = runs.iter().all(|run| run.summary.converged);
        summary.sources = runs.iter().flat_map(|run| run.summary.sources.clone()).collect();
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
        Record { wants_report: self.wants_report, ..Record::new(summary, tables) }
    }

    /// A table that begins with the number and the varied keys of some runs.
    fn keyed(&self, runs: impl Iterator<Item = usize> + Clone) -> Table {
        let table = Table::default().counts("run", runs.clone().map(|run| run + 1));
        self.keys.iter().enumerate().fold(table, |table, (key, name)| {
            table.text(name, runs.clone().map(|run| &self.points[run].values[key]))
        })
    }

    fn overview(&self, runs: &[Finished]) -> Table {
        let figures: [(&str, Figure); 15] = [
            ("share", |run| Some(run.control.as_ref()?.share)),
            ("mean_share", |run| Some(run.control.as_ref()?.mean_share)),
            ("gap_closed", |run| run.control.as_ref()?.gap_closed),
            ("gap_closed_settled", |run| run.control.as_ref()?.gap_closed_settled),
            ("none_gap_closed", |run| run.control.as_ref()?.none.gap_closed),
            ("mean_detour", |run| Some(run.fairness()?.detour?.mean)),
            ("p95_detour", |run| Some(run.fairness()?.detour?.p95)),
            ("worst_detour", |run| Some(run.fairness()?.detour?.worst)),
            ("mean_priced_cost", |run| run.control.as_ref()?.mean_priced_cost),
            ("mean_total_cost", |run| {
                let of_players = run.players.map(|players| players.mean_total_cost);
                of_players.or_else(|| run.learning.as_ref()?.mean_total_cost)
            }),
            ("final_total_cost", |run| run.learning.as_ref()?.final_total_cost),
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
        let others =
            |&run: &usize| [&self.points[run].values[..key], &self.points[run].values[key + 1..]];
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
                .flat_map(|run| (0..self.points[run].days).map(move |day| (run, day)))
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

/// Groups items by a key. Groups, and items within them, stay in order of first sight.
pub(crate) fn grouped<T, K: Ord>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<Vec<T>> {
    let (mut positions, mut groups) = (BTreeMap::new(), Vec::<Vec<T>>::new());
    for item in items {
        let position = *positions.entry(key(&item)).or_insert(groups.len());
        groups.resize_with(groups.len().max(position + 1), Vec::new);
        groups[position].push(item);
    }
    groups
}
