//! How well the flows match the counts, and what a fit to them achieved.

use super::finding::{Answer, Finding};
use crate::report::words::{
    ListedColumn, Listing, Text, amount, bold, column, counted, percent, text,
};
use crate::study::summary::{Calibration, CountFit, PriorSource, Validation};

fn in_percent(figure: Option<f64>) -> Option<String> {
    figure.map(|figure| percent(figure / 100.0))
}

/// "an RMSE of 30%, and a GEH below 5 at 80% of them".
fn quality(fit: &CountFit) -> Text {
    let error =
        in_percent(fit.rmse_percent).map(|error| text!["an RMSE of ", bold(error), ", and "]);
    text![error, "a GEH below 5 at ", bold(percent(fit.geh_below_5)), " of them"]
}

/// A row for each set of counts.
fn listing(heading: &str, rows: &[(String, CountFit)]) -> Listing {
    let figure = |heading: &str,
                  cell: fn(&CountFit) -> Option<String>|
     -> ListedColumn<(String, CountFit)> {
        column(heading, move |row: &(String, CountFit)| cell(&row.1))
    };
    let columns = vec![
        column(heading, |row: &(String, CountFit)| Some(row.0.clone())),
        figure("counts", |fit| Some(fit.counts.to_string())),
        figure("counted", |fit| Some(amount(fit.count_total))),
        figure("modelled", |fit| Some(amount(fit.flow_total))),
        figure("difference", |fit| in_percent(fit.bias_percent)),
        figure("RMSE", |fit| in_percent(fit.rmse_percent)),
        figure("GEH below 5", |fit| Some(percent(fit.geh_below_5))),
    ];
    Listing::new(rows, columns)
}

/// Adds to any job's answer. After a fit, the flows are those that were fitted to these same counts.
pub fn add_validation(answer: &mut Answer, validation: &Validation, is_fitted: bool) {
    if !is_fitted {
        let counts = counted(validation.fit.counts as f64, "count");
        answer.qualifiers.push(text![
            format!("Against {counts}, the model has "),
            quality(&validation.fit),
            "."
        ]);
    }
    let groups = validation.by_volume.iter().map(|group| {
        let name = group.to.map_or(" and over".into(), |to| format!(" to {}", amount(to)));
        (amount(group.from) + name.as_str(), group.fit)
    });
    let groups: Vec<_> = groups.chain([("all".into(), validation.fit)]).collect();
    let title = if is_fitted { "The fitted counts, by volume" } else { "Counts, by volume" };
    answer
        .listings
        .push((title, listing(if is_fitted { "fitted counts of" } else { "counts of" }, &groups)));
    let lines: Vec<_> =
        validation.screenlines.iter().map(|line| (line.name.clone(), line.fit)).collect();
    answer
        .listings
        .extend((!lines.is_empty()).then(|| ("Screenlines", listing("screenline", &lines))));
}

/// The answer of `calibrate`. `sites` is how many the counts are at.
pub fn calibration(calibration: &Calibration, sites: usize) -> Answer {
    let Calibration { held_out, fitted, prior, folds, .. } = calibration;
    let start = match calibration.prior_source {
        PriorSource::Table => "the trips that were given",
        PriorSource::Zones => "a gravity model on the zones",
        PriorSource::Map => "trips made up from the map",
    };
    let errors = in_percent(prior.rmse_percent).zip(in_percent(fitted.rmse_percent));
    let others = errors.map(|(prior, fitted)| {
        format!("The RMSE is {prior} before the fit. On the counts that were fitted it is {fitted}, which flatters.")
    });
    let is_worse = held_out.rmse_percent > prior.rmse_percent;
    let verdict =
        is_worse.then_some("The fit predicts other counts no better than the prior does.");
    let subject =
        if calibration.profile.is_some() { "profile of departures" } else { "trip table" };
    let moved = text![
        format!(
            "The fit starts from {start}, {}. Its changes add up to ",
            counted(calibration.prior_trips, "trip")
        ),
        bold(percent(calibration.trips_moved_percent / 100.0)),
        " of those.",
    ];
    let profile = calibration.profile.as_ref().map(|shares| {
        let shares: Vec<_> = shares.iter().copied().map(percent).collect();
        format!("The periods of departure get {} of the trips.", shares.join(", ")).into()
    });
    let method = format!(
        "The {} are dealt into {folds} folds. Each fold's counts are predicted by a fit that has seen none of them.",
        counted(sites as f64, "site")
    );
    let rows = [("held out", held_out), ("fitted", fitted), ("prior", prior)]
        .map(|(name, fit)| (name.into(), *fit));
    Answer {
        headline: text![
            format!("On counts that it never saw, the fitted {subject} has "),
            quality(held_out)
        ],
        qualifiers: others.map(Text::from).into_iter().chain(verdict.map(Text::from)).collect(),
        findings: [
            Finding::of("What changed", [Some(moved), profile]),
            Finding::of("How it was tested", [Some(method.into())]),
        ]
        .into_iter()
        .flatten()
        .collect(),
        listings: vec![("Before and after", listing("flows", &rows))],
    }
}
