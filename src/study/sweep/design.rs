//! What a sweep varies, and the tables that set its runs side by side.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::finished::{DAILY, Finished};
use super::leads::lead;
use super::overview::{with_figures, with_interval_columns};
use crate::io::table::Table;
use crate::study::results::record::Record;
use crate::study::results::report_data::{Lead, ReportData, SweepRun, SweepRuns};
use crate::study::results::statistics::paired;
use crate::study::results::summary::{Summary, SweepSize};

const POLICY_KEY: &str = "control.policy";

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
        let leads = self.leads(runs);
        let tables = vec![("sweep", self.overview(runs, &leads)), ("days", self.days(runs))];
        let listed = (1..).zip(runs.iter().zip(&self.points)).map(|(number, (run, point))| {
            SweepRun { number, values: point.values.clone(), summary: run.summary.clone() }
        });
        let sweep = Some(SweepRuns { keys: self.keys.clone(), runs: listed.collect(), leads });
        let report_data = ReportData { sweep, ..ReportData::default() };
        Record { wants_report: self.wants_report, report_data, ..Record::new(summary, tables) }
    }

    /// A table that begins with the number and the varied keys of some runs.
    fn keyed(&self, runs: impl Iterator<Item = usize> + Clone) -> Table {
        let table = Table::default().counts("run", runs.clone().map(|run| run + 1));
        self.keys.iter().enumerate().fold(table, |table, (key, name)| {
            table.text(name, runs.clone().map(|run| &self.points[run].values[key]))
        })
    }

    /// The sets of runs that differ only in their policy, each with its other keys in words. There
    /// are none unless the policy varies.
    fn rivals(&self) -> Vec<(String, Vec<usize>)> {
        let setting = |&run: &usize| {
            let others = self
                .keys
                .iter()
                .zip(&self.points[run].values)
                .filter(|(key, _)| *key != POLICY_KEY);
            others.map(|(key, value)| format!("{key} = {value}")).collect::<Vec<_>>().join(", ")
        };
        let varies = self.keys.iter().any(|key| key == POLICY_KEY);
        let groups = grouped((0..self.points.len()).filter(|_| varies), setting);
        groups.into_iter().map(|group| (setting(&group[0]), group)).collect()
    }

    fn leads(&self, runs: &[Finished]) -> Vec<Lead> {
        let rivals = self.rivals();
        let contests = [true, false]
            .into_iter()
            .flat_map(|is_settled| rivals.iter().map(move |set| (set, is_settled)));
        contests
            .filter_map(|((setting, set), is_settled)| lead(runs, set, setting.clone(), is_settled))
            .collect()
    }

    fn overview(&self, runs: &[Finished], leads: &[Lead]) -> Table {
        let (table, rivals) = (with_figures(self.keyed(0..runs.len()), runs), self.rivals());
        if rivals.is_empty() {
            return table;
        }
        let [mut over_first, mut over_days, mut settled] = [(); 3].map(|()| vec![None; runs.len()]);
        for (_, set) in &rivals {
            for &run in set {
                let both = runs[run].samples("gap_closed").zip(runs[set[0]].samples("gap_closed"));
                over_first[run] = both.map(|(own, first)| paired(&own, &first));
            }
        }
        for lead in leads {
            let margins = if lead.is_settled { &mut settled } else { &mut over_days };
            margins[lead.first] = Some(lead.margin);
        }
        [("over_first_policy", over_first), ("lead", over_days), ("lead_settled", settled)]
            .iter()
            .fold(table, |table, (name, intervals)| with_interval_columns(table, name, intervals))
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
