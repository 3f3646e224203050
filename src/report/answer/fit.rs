//! The players' fitted rates.

use std::collections::BTreeMap;

use super::finding::{Answer, Finding};
use crate::calibration::learning_rates::Fit;
use crate::io::table::{Column, Table};
use crate::report::words::{Listing, amount, bold, column, counted, ends, text};

/// `players` has the players' names, in the order of their file.
pub fn answer(fits: &BTreeMap<String, Fit>, players: Option<&Table>) -> Answer {
    let names = match players.and_then(|table| table.columns.first()) {
        Some((_, Column::Text(names))) => &names[..],
        _ => &[],
    };
    let rows: Vec<_> = names.iter().map(|name| (name, &fits[name])).collect();
    let count = |has: fn(&Fit) -> bool| fits.values().filter(|fit| has(fit)).count() as f64;
    let (rated, decaying) = (count(|fit| fit.scale.is_some()), count(|fit| fit.decay.is_some()));
    let bounded = count(|fit| fit.scale_low.is_some() != fit.scale_high.is_some());
    let meaning = "A player's rate says how strongly they turn from routes that cost them more, per unit of \
        loss. The scale is the rate on day 1, and the rate then falls as a power of the day, whose exponent is the decay.";
    let others =
        [(decaying, "They also give a decay for"), (bounded, "They give only a bound for")];
    let others = others.into_iter().filter(|(count, _)| *count > 0.0);
    let qualifiers =
        others.map(|(count, words)| format!("{words} {}.", counted(count, "player")).into());

    type Row<'a> = (&'a String, &'a Fit);
    let scale_range = |(_, fit): &Row| match (fit.scale_low, fit.scale_high) {
        (Some(low), None) => Some(format!("at least {}", amount(low))),
        (None, Some(high)) => Some(format!("at most {}", amount(high))),
        (low, high) => ends(low, high, amount),
    };
    let columns = vec![
        column("player", |row: &Row| Some(row.0.clone())),
        column("scale", |row: &Row| row.1.scale.map(amount)),
        column("95% interval", scale_range),
        column("decay", |row: &Row| row.1.decay.map(amount)),
        column("95% interval", |row: &Row| ends(row.1.decay_low, row.1.decay_high, amount)),
        column("moves used", |row: &Row| Some(row.1.days_used.to_string())),
        column("note", |row: &Row| Some(row.1.note.clone()).filter(|note| !note.is_empty())),
    ];
    Answer {
        headline: text![
            "The moves give a learning rate for ",
            bold(amount(rated)),
            " of ",
            counted(fits.len() as f64, "player")
        ],
        qualifiers: qualifiers.collect(),
        findings: Finding::of("What was fitted", [Some(meaning.into())]).into_iter().collect(),
        listings: vec![("Every player", Listing::new(&rows, columns))],
    }
}
