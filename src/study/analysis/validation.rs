//! Holds flows against counts: overall, by volume group and by screenline.

use std::collections::BTreeMap;

use crate::calibration::counts::{Count, CountFit, Counts, geh};
use crate::io::table::Table;
use crate::routing::game::Game;
use crate::study::results::record::Record;
use crate::study::results::summary::{Screenline, Validation, VolumeGroup};

/// The counts at which one volume group ends and the next begins.
const GROUP_EDGES: [f64; 10] =
    [0.0, 100.0, 250.0, 500.0, 1000.0, 2500.0, 5000.0, 10_000.0, 25_000.0, 50_000.0];
/// How many sets of contradicting counts a warning lists.
const CONFLICTS_NAMED: usize = 10;

/// The fit of those counts that `keep` picks.
pub fn fit_of(counts: &Counts, flows: &[f64], keep: impl Fn(&Count) -> bool) -> CountFit {
    let rows = counts.rows.iter().zip(flows).filter(|(count, _)| keep(count));
    CountFit::of(rows.map(|(count, &flow)| [flow, count.vehicles, counts.hours_of(count)]))
}

/// `flows` are what the model makes of each count.
pub fn add_to(record: &mut Record, game: &Game, counts: &Counts, flows: &[f64]) {
    let group = |(index, &from): (usize, &f64)| {
        let to = GROUP_EDGES.get(index + 1).copied();
        let fit = fit_of(counts, flows, |count| {
            (from..to.unwrap_or(f64::INFINITY)).contains(&count.vehicles)
        });
        (fit.counts > 0).then_some(VolumeGroup { from, to, fit })
    };
    let mut names: Vec<&String> = Vec::new();
    for Count { screenline, .. } in &counts.rows {
        names
            .extend((!screenline.is_empty() && !names.contains(&screenline)).then_some(screenline));
    }
    let screenline = |name: &String| Screenline {
        name: name.clone(),
        fit: fit_of(counts, flows, |count| count.screenline == *name),
    };
    let conflicts = counts.conflicts(game);
    if !conflicts.is_empty() {
        let named: Vec<_> =
            conflicts.iter().take(CONFLICTS_NAMED).map(|lines| format!("{lines:?}")).collect();
        record.summary.warnings.push(format!(
            "at {} places the counts contradict each other, so no trips can match them all; their lines are {}{}",
            conflicts.len(),
            named.join(", "),
            if conflicts.len() > named.len() { " and more, all in summary.json" } else { "" },
        ));
    }
    record.summary.validation = Some(Validation {
        fit: fit_of(counts, flows, |_| true),
        sites: counts.sites(game.network()).into_iter().max().map_or(0, |last| last + 1),
        hours: counts.hours,
        by_volume: GROUP_EDGES.iter().enumerate().filter_map(group).collect(),
        screenlines: names.into_iter().map(screenline).collect(),
        unmatched_lines: counts.unmatched.clone(),
        conflicting_lines: conflicts,
    });
    record.tables.push(("validation", table(game, counts, flows)));
    record.report_data.tables.push(("misfit", misfit(counts, flows)));
}

fn table(game: &Game, counts: &Counts, flows: &[f64]) -> Table {
    let (network, rows) = (game.network(), || counts.rows.iter());
    let mut table = Table::default()
        .counts("line", rows().map(|count| count.line))
        .links("link_id", rows().map(|count| count.links[0]));
    if rows().any(|count| count.links.len() > 1) {
        table = table.text(
            "other_links",
            rows().map(|count| network.route_words(count.links[1..].iter().copied())),
        );
    }
    if rows().any(|count| count.span_s.is_some()) {
        for (name, end) in [("start_s", 0), ("end_s", 1)] {
            table = table.numbers(name, rows().map(|count| Some(count.span_s?[end])));
        }
    }
    if rows().any(|count| !count.screenline.is_empty()) {
        table = table.text("screenline", rows().map(|count| &count.screenline));
    }
    table
        .numbers("count", counts.values())
        .numbers("flow", flows.iter().copied())
        .numbers("difference", rows().zip(flows).map(|(count, flow)| flow - count.vehicles))
        .numbers(
            "geh",
            rows()
                .zip(flows)
                .map(|(count, &flow)| geh(flow, count.vehicles, counts.hours_of(count))),
        )
}

/// For the map: a row per counted link, with its periods added up.
pub fn misfit(counts: &Counts, flows: &[f64]) -> Table {
    let mut sums = BTreeMap::new();
    for (count, flow) in counts.rows.iter().zip(flows) {
        for &link in &count.links {
            // Several counts of the whole period do not add up, so the last stands for them.
            let sum: &mut [f64; 3] = sums.entry(link).or_default();
            let before = count.span_s.map_or([0.0; 3], |_| *sum);
            *sum =
                [before[0] + flow, before[1] + count.vehicles, before[2] + counts.hours_of(count)];
        }
    }
    Table::default()
        .links("link_id", sums.keys().copied())
        .numbers("flow", sums.values().map(|sum| sum[0]))
        .numbers("count", sums.values().map(|sum| sum[1]))
        .numbers("geh", sums.values().map(|&[flow, count, hours]| geh(flow, count, hours)))
}
