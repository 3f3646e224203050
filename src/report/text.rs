//! The short table that a command prints.

use crate::io::table::{Column, Table};
use crate::study::summary::{
    Events, Fairness, Interval, Learning, Players, Score, Solved, Summary,
};
use crate::study::{Inspection, Record};

/// How many rows of a long table are shown.
const ROWS_SHOWN: usize = 40;

/// A record's headline figures, for a terminal.
pub fn overview(record: &Record) -> String {
    let summary = &record.summary;
    let mut sections = Vec::new();
    sections.extend(inputs(summary));
    sections.extend(costs(summary));
    sections.extend(summary.learning.as_ref().and_then(recoveries));
    sections.extend(summary.events.as_ref().map(vehicles));
    sections.extend(summary.players.as_ref().map(players));
    sections.extend(summary.control.as_ref().map(scores));
    sections.extend(summary.fairness().map(fairness));
    if let (Some(sweep), Some(table)) = (&summary.sweep, record.table("sweep")) {
        let figures = [
            "gap_closed",
            "gap_closed_settled",
            "none_gap_closed",
            "over_none_low",
            "over_none_high",
            "seconds_saved",
            "seconds_saved_low",
            "seconds_saved_high",
            "mean_total_cost",
            "final_relative_gap",
            "change_rate",
            "mean_distance",
            "mean_distance_error",
            "time_to_epsilon",
            "mixing_time",
        ];
        sections.push(excerpt(table, |name| {
            sweep.keys.iter().any(|key| key == name) || figures.contains(&name)
        }));
    }
    sections.extend(
        summary.fit.as_ref().and(record.table("players")).map(|table| excerpt(table, |_| true)),
    );
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

/// What was read, defaulted and dropped, for a terminal.
pub fn describe(inspection: &Inspection) -> String {
    let (network, unknown) = (&inspection.network, || "unknown".to_owned());
    let mut rows = vec![("format", format!("{:?}", inspection.format).to_lowercase())];
    let counts = [
        ("nodes", network.nodes),
        ("links", network.links),
        ("banned turns", network.banned_turns),
        ("zones", inspection.zones),
        ("pairs", network.pairs),
    ];
    rows.extend(counts.map(|(name, count)| (name, count.to_string())));
    rows.push((
        if inspection.synthetic_demand { "synthetic trips" } else { "trips" },
        figure(inspection.trips),
    ));
    let trips = inspection.trip_counts.iter().flat_map(|trips| {
        [("  within their zone", trips.intrazonal), ("  without a route", trips.unreachable)]
    });
    let lengths = [
        ("drivable km", network.import.drivable_km),
        ("connected km", network.import.connected_km),
    ];
    let factors =
        [("toll factor", network.toll_factor), ("distance factor", network.distance_factor)];
    let figures =
        trips.chain(lengths.into_iter().filter_map(|(name, km)| Some((name, km?)))).chain(factors);
    rows.extend(figures.map(|(name, value)| (name, figure(value))));
    rows.push(("unit of time", network.time_unit.clone().unwrap_or_else(unknown)));
    rows.push(("unit of length", network.length_unit.clone().unwrap_or_else(unknown)));
    rows.push(("coordinates", network.epsg.map_or_else(unknown, |code| format!("EPSG:{code}"))));
    let defaulted = [
        ("lanes defaulted", network.defaulted.lanes),
        ("speeds defaulted", network.defaulted.speeds),
        ("capacities defaulted", network.defaulted.capacities),
    ];
    rows.extend(defaulted.map(|(name, part)| (name, percent(Some(part)))));
    let dropped = network.import.dropped.iter().map(|(reason, dropped)| {
        let amount = dropped
            .km
            .map_or(dropped.count.unwrap_or(0).to_string(), |km| format!("{km:.3} km of"));
        format!("dropped {amount} {reason}\n")
    });
    aligned(&rows.into_iter().map(|(name, value)| vec![name.into(), value]).collect::<Vec<_>>())
        + dropped.collect::<String>().as_str()
}

fn inputs(summary: &Summary) -> Option<String> {
    let (network, trips) = (summary.network.as_ref()?, summary.trips?);
    let kind = if summary.synthetic_demand { "synthetic trips" } else { "trips" };
    let mut line = format!(
        "{} nodes, {} links, {} pairs, {} {kind}",
        network.nodes,
        network.links,
        network.pairs,
        figure(trips.assigned)
    );
    for (count, kind) in
        [(trips.intrazonal, "within their zone"), (trips.unreachable, "without a route")]
    {
        if count > 0.0 {
            line += &format!(" (and {} {kind})", figure(count));
        }
    }
    Some(line + "\n")
}

fn costs(summary: &Summary) -> Option<String> {
    let row = |name: &str, cost, gap: f64| vec![name.into(), figure(cost), format!("{gap:.1e}")];
    let solved = |name, solved: Option<Solved>| {
        solved.map(|solved| row(name, solved.total_cost, solved.relative_gap))
    };
    let mut rows = vec![vec!["".into(), "total cost".into(), "relative gap".into()]];
    rows.extend(solved("user equilibrium", summary.equilibrium));
    rows.extend(solved("system optimum", summary.optimum));
    rows.extend(summary.learning.iter().filter_map(|last| {
        Some(row(&format!("day {}", last.days), last.final_total_cost?, last.final_relative_gap))
    }));
    rows.extend(
        summary
            .price_of_anarchy
            .map(|price| vec!["price of anarchy".into(), format!("{price:.4}")]),
    );
    (rows.len() > 1).then(|| aligned(&rows))
}

fn recoveries(learning: &Learning) -> Option<String> {
    let lines =
        learning.phases.iter().skip(1).take(ROWS_SHOWN).map(|phase| match phase.recovery_days {
            Some(days) => {
                format!("after the change on day {}, recovery took {days} days\n", phase.first_day)
            }
            None => format!(
                "after the change on day {}, there was no recovery in that phase\n",
                phase.first_day
            ),
        });
    Some(lines.collect())
}

fn vehicles(events: &Events) -> String {
    let counts = [
        ("vehicles", events.vehicles as u64),
        ("arrived", events.arrived as u64),
        ("forced moves", events.forced),
        ("link traversals", events.link_traversals),
    ];
    let mut rows: Vec<_> =
        counts.iter().map(|&(name, count)| vec![name.into(), count.to_string()]).collect();
    rows.extend(
        events.mean_trip_seconds.map(|seconds| vec!["mean trip, seconds".into(), figure(seconds)]),
    );
    let verdict = events.control.map(|score| {
        let Interval { mean, low, high } = score.seconds_saved;
        let interval = low.zip(high).map_or(String::new(), |(low, high)| {
            format!(" (95% interval of the saving: {low:.2} to {high:.2})")
        });
        let outcome = if mean < 0.0 { "worse" } else { "better" };
        format!(
            "over the days, routing {} is {:.2} s a trip {outcome} than no control{interval}\n",
            percent(Some(score.share)),
            mean.abs()
        )
    });
    aligned(&rows) + verdict.unwrap_or_default().as_str()
}

fn players(players: &Players) -> String {
    let within = |mean, error: Option<f64>| {
        let error = error.filter(|&error| error > 0.0);
        Some(figure(mean) + error.map_or(String::new(), |error| format!(" ± {error:.1e}")).as_str())
    };
    let rows = [
        ("players", Some(players.count.to_string())),
        ("beta", Some(players.beta.map_or("best response".into(), figure))),
        ("revisions", Some(players.revisions.to_string())),
        ("joins and leaves", (players.changes > 0).then(|| players.changes.to_string())),
        ("mean potential", within(players.mean_potential, players.mean_potential_error)),
        ("  in the exact law", players.exact.map(|exact| figure(exact.mean_potential))),
        ("mean distance from the best", within(players.mean_distance, players.mean_distance_error)),
        ("mean total cost", within(players.mean_total_cost, players.mean_total_cost_error)),
        ("dynamic price of anarchy", players.dynamic_price_of_anarchy.map(|p| format!("{p:.4}"))),
        ("epsilon", Some(figure(players.epsilon))),
        ("  first reached at", Some(players.time_to_epsilon.map_or("never".into(), figure))),
        ("  beta that ensures it", players.sufficient_beta.map(figure)),
        ("mixing time", players.exact.and_then(|exact| exact.mixing_time).map(figure)),
    ];
    let given = rows.into_iter().filter_map(|(name, value)| Some(vec![name.into(), value?]));
    aligned(&given.collect::<Vec<_>>())
}

fn percent(fraction: Option<f64>) -> String {
    fraction.map_or("n/a".into(), |fraction| format!("{:.1}%", 100.0 * fraction))
}

fn scores(score: &Score) -> String {
    let name = serde_json::to_value(score.policy)
        .ok()
        .and_then(|name| name.as_str().map(String::from))
        .unwrap_or_default();
    let share = format!("{:.3}", 100.0 * score.mean_share);
    let share = share.trim_end_matches('0').trim_end_matches('.');
    let mut rows =
        vec![vec!["gap closed by".into(), "over the days".into(), "once settled".into()]];
    rows.push(vec![
        format!("{name}, routing {share}%"),
        percent(score.gap_closed),
        percent(score.gap_closed_settled),
    ]);
    rows.extend((name != "none").then(|| {
        vec!["none".into(), percent(score.none.gap_closed), percent(score.none.gap_closed_settled)]
    }));
    let mut text = aligned(&rows);
    match score.over_none {
        Some(Interval { mean, low: Some(low), high: Some(high) }) => {
            text += &format!(
                "{:.1} points over none (95% interval {:.1} to {:.1})\n",
                100.0 * mean,
                100.0 * low,
                100.0 * high
            );
        }
        None => text += "the score is not applicable: the equilibrium is already optimal\n",
        Some(_) => {}
    }
    text
}

fn fairness(Fairness { detour, selfish, controlled }: Fairness) -> String {
    if selfish.or(controlled).is_none() {
        return String::new();
    }
    let mut rows = vec![
        ["on the last day", "cost before", "cost after", "gain", "lose"].map(String::from).to_vec(),
    ];
    for (name, class) in [("selfish trips", selfish), ("controlled trips", controlled)] {
        rows.extend(class.map(|class| {
            let shares =
                [class.share_gaining, class.share_losing].map(|share| percent(Some(share)));
            [
                &[name.into(), figure(class.mean_cost_before), figure(class.mean_cost_after)],
                &shares[..],
            ]
            .concat()
        }));
    }
    let detours = detour.map(|detour| {
        let [mean, p95, worst] =
            [detour.mean, detour.p95, detour.worst].map(|ratio| percent(Some(ratio - 1.0)));
        format!("controlled detours: mean {mean}, 95th percentile {p95}, worst {worst}\n")
    });
    aligned(&rows) + detours.unwrap_or_default().as_str()
}

/// The first rows of those columns that are wanted and not blank.
fn excerpt(table: &Table, is_wanted: impl Fn(&str) -> bool) -> String {
    let is_blank = |column: &Column| matches!(column, Column::Numbers(values) if values.iter().all(|value| value.is_nan()));
    let columns: Vec<_> = table
        .columns
        .iter()
        .filter(|(name, column)| is_wanted(name) && !is_blank(column))
        .collect();
    let cell = |row: usize, (name, column): &(String, Column)| match column {
        Column::Numbers(values) if values[row].is_nan() => "n/a".into(),
        Column::Numbers(values) if name.contains("gap_closed") || name.starts_with("over_") => {
            percent(Some(values[row]))
        }
        Column::Numbers(values) => figure(values[row]),
        Column::Counts(values) => values[row].to_string(),
        Column::Text(values) => values[row].replace(char::is_control, " "),
        _ => String::new(),
    };
    let mut rows = vec![columns.iter().map(|(name, _)| name.clone()).collect()];
    rows.extend(
        (0..table.rows().min(ROWS_SHOWN))
            .map(|row| columns.iter().map(|column| cell(row, column)).collect()),
    );
    let hidden = table.rows().saturating_sub(ROWS_SHOWN);
    let more = if hidden > 0 { format!("and {hidden} more\n") } else { String::new() };
    aligned(&rows) + more.as_str()
}

/// A number to about six digits.
fn figure(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        size @ 1e-3..1e12 => {
            let text = format!("{value:.*}", (5 - size.log10().floor() as i32).max(0) as usize);
            if text.contains('.') {
                text.trim_end_matches('0').trim_end_matches('.').into()
            } else {
                text
            }
        }
        _ => format!("{value:.2e}"),
    }
}

/// The first column to the left, and the others to the right.
fn aligned(rows: &[Vec<String>]) -> String {
    let width = |column: usize| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell| cell.chars().count())
            .max()
            .unwrap_or(0)
    };
    let line = |row: &Vec<String>| {
        let cells = row.iter().enumerate().map(|(column, cell)| match column {
            0 => format!("{cell:<0$}", width(0)),
            _ => format!("   {cell:>0$}", width(column)),
        });
        cells.chain(["\n".into()]).collect::<String>()
    };
    rows.iter().map(line).collect()
}
