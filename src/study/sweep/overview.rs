//! The figures of `sweep.csv` that each run has by itself.

use super::finished::Finished;
use crate::io::table::Table;
use crate::study::results::statistics::{Confidence, with_intervals};
use crate::study::results::summary::{Interval, Spread, Summary, Uncertainty};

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

const OF_EVERY_RUN: [(&str, Figure); 18] = [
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
    ("settled_share", |run| Some(run.control.as_ref()?.settled_share)),
    ("final_selfish_gap", |run| run.learning.as_ref()?.final_selfish_gap),
    ("vehicle_hours_saved_settled", |run| run.control.as_ref()?.vehicle_hours_saved_settled),
];

/// Adds a column for each figure to a table with a row for each run.
pub fn with_figures(mut table: Table, runs: &[Finished]) -> Table {
    let has = |section: fn(&Summary) -> bool| runs.iter().any(|run| section(&run.summary));
    let of_players = OF_PLAYERS.into_iter().filter(|_| has(|run| run.players.is_some()));
    let trip_time: (_, Figure) = ("mean_trip_seconds", |run| run.events?.mean_trip_seconds);
    let of_vehicles = has(|run| run.events.is_some()).then_some(trip_time);
    for (name, figure) in OF_EVERY_RUN.into_iter().chain(of_players).chain(of_vehicles) {
        table = table.numbers(name, runs.iter().map(|run| figure(&run.summary)));
    }

    type Range = fn(&Finished) -> Option<Interval>;
    let savings: [(&str, Range); 5] = [
        ("over_none", |run| run.summary.control.as_ref()?.over_none),
        ("cost_saved", |run| run.summary.control.as_ref()?.cost_saved),
        ("cost_saved_settled", |run| run.summary.control.as_ref()?.cost_saved_settled),
        ("seconds_saved", |run| match &run.summary.control {
            Some(score) => score.seconds_saved,
            // Stored shards of runs on vehicles have only this.
            None => Some(run.summary.events?.control?.seconds_saved),
        }),
        ("seconds_saved_settled", |run| {
            let score = run.summary.control.as_ref()?;
            let (low, high) = (score.seconds_saved_settled_low, score.seconds_saved_settled_high);
            Some(Interval { mean: score.seconds_saved_settled?, low, high })
        }),
    ];
    for (name, saving) in savings {
        table = with_interval_columns(table, name, &runs.iter().map(saving).collect::<Vec<_>>());
    }

    type OverDraws = fn(Uncertainty) -> Option<Spread>;
    let over_draws: [(&str, OverDraws); 3] = [
        ("range_cost_saved_settled", |own| own.cost_saved_settled),
        ("range_seconds_saved_settled", |own| own.seconds_saved_settled),
        ("range_vehicle_hours_saved_settled", |own| own.vehicle_hours_saved_settled),
    ];
    for (name, spread) in over_draws.into_iter().filter(|_| has(|run| run.uncertainty.is_some())) {
        let range = |run: &Finished| {
            let Spread { low, median, high } = spread(run.summary.uncertainty?)?;
            Some(Interval { mean: median, low: Some(low), high: Some(high) })
        };
        table = with_interval_columns(table, name, &runs.iter().map(range).collect::<Vec<_>>());
    }
    if has(|run| run.validation.is_some()) {
        let fits = || runs.iter().map(|run| Some(run.summary.validation.as_ref()?.fit));
        table = table
            .numbers("rmse_percent", fits().map(|fit| fit?.rmse_percent))
            .numbers("geh_below_5", fits().map(|fit| Some(fit?.geh_below_5)));
    }

    // These figures have their column already. Each gains the interval of its own mean.
    let ranges: [(&str, Range); 4] = [
        ("gap_closed", |run| over_replications(run, "gap_closed")),
        ("gap_closed_settled", |run| {
            let score = run.summary.control.as_ref()?;
            let (mean, saving) = (score.gap_closed_settled?, score.cost_saved_settled?);
            let scaled = |end: Option<f64>| Some(end? * mean / saving.mean);
            Some(Interval { mean, low: scaled(saving.low), high: scaled(saving.high) })
        }),
        ("mean_total_cost", |run| match run.summary.players {
            Some(players) => around(players.mean_total_cost, players.mean_total_cost_error),
            None => over_replications(run, "mean_total_cost"),
        }),
        ("mean_potential", |run| {
            around(run.summary.players?.mean_potential, run.summary.players?.mean_potential_error)
        }),
    ];
    for (name, range) in ranges {
        if table.get(name).is_some() {
            table = table
                .numbers(&format!("{name}_low"), runs.iter().map(|run| range(run)?.low))
                .numbers(&format!("{name}_high"), runs.iter().map(|run| range(run)?.high));
        }
    }
    table
}

/// Adds `name`, `name_low` and `name_high`.
pub fn with_interval_columns(table: Table, name: &str, intervals: &[Option<Interval>]) -> Table {
    with_intervals(table, ["", "_low", "_high"].map(|end| format!("{name}{end}")), intervals)
}

fn over_replications(run: &Finished, name: &str) -> Option<Interval> {
    run.samples(name).map(|samples| Confidence::new(samples.len()).interval(&samples))
}

fn around(mean: f64, error: Option<f64>) -> Option<Interval> {
    error.map(|error| Interval { mean, low: Some(mean - error), high: Some(mean + error) })
}
