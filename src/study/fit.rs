//! The `fit` job.

use std::path::Path;

use rayon::prelude::*;

use super::results::record::Record;
use super::results::summary::Summary;
use crate::calibration::learning_rates::{self, EMPTY_ROUTE_SHARE, Estimate, Fit};
use crate::io::formats::{Notes, read_observations};
use crate::io::table::Table;
use crate::support::error::Result;

/// Fits each player's learning rates to a file of observed choices.
pub fn fit(observations: &Path) -> Result<Record> {
    let mut summary = Summary { sources: vec![observations.into()], ..Summary::new() };
    let mut notes = Notes::default();
    let players = summary.timed("read", || read_observations(observations, &mut notes))?;
    summary.warnings = notes.warnings;
    let fits: Vec<_> = summary.timed("fit", || {
        players
            .into_par_iter()
            .map(|(name, choices)| (name, learning_rates::fit(&choices)))
            .collect()
    });

    let mut warn = |applies: &dyn Fn(&Fit) -> bool, what: &str| {
        let mut names = fits.iter().filter(|(_, fit)| applies(fit)).map(|(name, _)| name);
        if let Some(first) = names.next() {
            summary.warnings.push(format!(
                "for {} of {} players, such as {first:?}, {what}",
                1 + names.count(),
                fits.len()
            ));
        }
    };
    warn(
        &|fit| fit.negative_days > 0,
        "some days have a negative rate: the shares moved towards higher losses",
    );
    warn(
        &|fit| fit.zero_share_days > 0,
        &format!(
            "a route with a share of zero counts as having {EMPTY_ROUTE_SHARE}, since Hedge could never take it up"
        ),
    );
    warn(
        &|fit| fit.scale.is_none(),
        "the moves give no finite rate; the note in players.csv says why",
    );

    let days = || {
        fits.iter().flat_map(|(name, fit)| {
            fit.days.iter().map(move |&(day, estimate)| (name, fit, day, estimate))
        })
    };
    let rates = Table::default()
        .text("player", days().map(|day| day.0))
        .counts("day", days().map(|day| day.2 as usize))
        .numbers(
            "rate",
            days().map(|day| if let Estimate::Rate(rate) = day.3 { Some(rate) } else { None }),
        )
        .numbers(
            "fitted_rate",
            days().map(|(_, fit, day, _)| {
                Some(fit.scale? * (day as f64).powf(-fit.decay.unwrap_or(0.0)))
            }),
        )
        .text("note", days().map(|day| note(day.3)));
    let players = Table::default()
        .text("player", fits.iter().map(|(name, _)| name))
        .numbers("scale", fits.iter().map(|(_, fit)| fit.scale))
        .numbers("decay", fits.iter().map(|(_, fit)| fit.decay))
        .counts("days_used", fits.iter().map(|(_, fit)| fit.days_used))
        .numbers("scale_low", fits.iter().map(|(_, fit)| fit.scale_low))
        .numbers("scale_high", fits.iter().map(|(_, fit)| fit.scale_high))
        .numbers("decay_low", fits.iter().map(|(_, fit)| fit.decay_low))
        .numbers("decay_high", fits.iter().map(|(_, fit)| fit.decay_high))
        .text("note", fits.iter().map(|(_, fit)| &fit.note));
    summary.fit = Some(fits.into_iter().collect());
    Ok(Record::new(summary, vec![("players", players), ("rates", rates)]))
}

fn note(estimate: Estimate) -> &'static str {
    match estimate {
        Estimate::Rate(rate) if rate < 0.0 => "negative",
        Estimate::Rate(_) => "",
        Estimate::Unbounded => "unbounded",
        Estimate::Uninformative => "uninformative",
        Estimate::RoutesChanged => "routes changed",
        Estimate::NoMove => "no move",
    }
}
