//! A second result against a first: the totals, and who wins and loses.

use rustc_hash::FxHashMap;

use super::finding::{Answer, Finding, units_of};
use crate::io::table::{Column, Table};
use crate::report::words::{CostUnits, Listing, amount, bold, column, counted, percent, text};
use crate::study::summary::{Comparison, ResultTotals};
use crate::study::{NOTICEABLE_CHANGE, Record};

/// How many origins are listed at each end of the ranking.
const ORIGINS_LISTED: usize = 5;

pub fn answer(record: &Record, comparison: &Comparison) -> Answer {
    let (units, Comparison { a, b, cost_saved, .. }) = (units_of(&record.summary), comparison);
    let (trips, is_same) = ((a.trips + b.trips) / 2.0, comparison.same_demand);
    let size = text![
        bold(units.change.say(cost_saved.abs() / trips)),
        " a trip, or ",
        bold(units.total.say(cost_saved.abs())),
        " in all"
    ];
    let outcome = match *cost_saved {
        saved if saved.abs() <= 1e-9 * a.total_cost => "costs the same".into(),
        saved if saved > 0.0 => text!["saves ", size],
        _ => text!["costs more, by ", size],
    };
    let demands = (!is_same).then(|| {
        text![bold("The two have different trips,"), " so the difference is not the effect of the roads alone. The saving is by the rule of a half."]
    });
    let noise = record.summary.comparison.as_ref().filter(|own| own.on_vehicles).map(|_| {
        "Each result is one loading of the queues, so small changes may be chance.".into()
    });
    let winners = text![
        bold(percent(comparison.trips_gaining / trips)),
        format!(" of the trips gain, {} together, and ", units.total.say(comparison.cost_gained)),
        bold(percent(comparison.trips_losing / trips)),
        format!(" lose, {} together.", units.total.say(comparison.cost_lost)),
    ];
    let threshold =
        format!("A pair counts if its cost changes by over {}.", percent(NOTICEABLE_CHANGE));
    let links = [(comparison.links_added, "adds"), (comparison.links_removed, "removes")].map(
        |(count, verb)| {
            (count > 0)
                .then(|| format!("“{}” {verb} {}.", b.name, counted(count as f64, "link")).into())
        },
    );
    let columns = vec![
        column("result", |own: &&ResultTotals| Some(own.name.clone())),
        column("trips", |own: &&ResultTotals| Some(amount(own.trips))),
        column(format!("total cost, {}", units.total.name), |own: &&ResultTotals| {
            Some(units.total.number(own.total_cost))
        }),
        column(format!("a trip, {}", units.trip.name), |own: &&ResultTotals| {
            Some(units.trip.number(own.total_cost / own.trips))
        }),
        column("distance", |own: &&ResultTotals| {
            (own.distance > 0.0).then(|| amount(own.distance))
        }),
    ];
    let origins = record.table("pairs").and_then(|pairs| origins(pairs, units));
    Answer {
        headline: text![format!("Against “{}”, “{}” ", a.name, b.name), outcome],
        qualifiers: [demands, Some(winners), noise].into_iter().flatten().collect(),
        findings: [
            Finding::of("Winners and losers", [Some(threshold.into())]),
            Finding::of("The roads", links),
        ]
        .into_iter()
        .flatten()
        .collect(),
        listings: [("Totals", Listing::new(&[a, b], columns))]
            .into_iter()
            .chain(origins.map(|own| ("The origins that gain and lose most", own)))
            .collect(),
    }
}

fn origins(pairs: &Table, units: CostUnits) -> Option<Listing> {
    let Some((_, Column::Text(names))) = pairs.columns.first() else { return None };
    let mut sums = FxHashMap::<&String, [f64; 2]>::default();
    for ((name, saved), trips) in
        names.iter().zip(pairs.get("cost_saved")?).zip(pairs.get("demand")?)
    {
        if saved.is_finite() {
            let sum = sums.entry(name).or_default();
            *sum = [sum[0] + saved, sum[1] + trips];
        }
    }
    let mut rows: Vec<_> = sums.into_iter().filter(|row| row.1[0] != 0.0).collect();
    rows.sort_by(|a, b| b.1[0].total_cmp(&a.1[0]).then(a.0.cmp(b.0)));
    if rows.len() > 2 * ORIGINS_LISTED {
        rows.drain(ORIGINS_LISTED..rows.len() - ORIGINS_LISTED);
    }
    type Row<'a> = (&'a String, [f64; 2]);
    let columns = vec![
        column("origin", |row: &Row| Some(row.0.clone())),
        column("trips", |row: &Row| Some(amount(row.1[1]))),
        column(format!("saved, {}", units.total.name), |row: &Row| {
            Some(units.total.number(row.1[0]))
        }),
        column(format!("saved, {} a trip", units.change.name), |row: &Row| {
            (row.1[1] > 0.0).then(|| units.change.number(row.1[0] / row.1[1]))
        }),
    ];
    (!rows.is_empty()).then(|| Listing::new(&rows, columns))
}
