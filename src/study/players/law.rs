//! What a run reports of a small game's exact laws.

use crate::io::table::Table;
use crate::players::{Exact, kl_divergence, total_variation};
use crate::study::results::summary::ExactLaw;
use crate::support::error::Result;

/// The distance in total variation that defines the mixing time.
const MIXED: f64 = 0.25;
/// The law is tabulated for so many mixing times, with so many rows in each.
const MIXING_TIMES: usize = 4;
const ROWS_EACH: usize = 10;

/// The summary's figures, and the tables `states` and `law`. `start` is the first head counts.
pub fn describe(
    exact: &Exact,
    start: &[u64],
    warnings: &mut Vec<String>,
) -> (ExactLaw, Vec<(&'static str, Table)>) {
    let words = |counts: &Vec<u64>| counts.iter().map(u64::to_string).collect::<Vec<_>>().join(" ");
    let states = Table::default()
        .text("players_by_route", exact.states().iter().map(words))
        .numbers("potential", exact.potentials().iter().copied())
        .numbers("probability", exact.stationary().iter().copied());
    let (mut tables, mut mixing_time) = (vec![("states", states)], None);
    let law = exact.certainty(start).expect("the start is a state of its own game");
    let outcome = exact.mixing_time_from(&law, MIXED).and_then(|time| {
        mixing_time = Some(time);
        approach(exact, law, time / ROWS_EACH as f64)
    });
    match outcome {
        Ok(table) => tables.push(("law", table)),
        Err(cause) => warnings.push(format!("the exact law over time is left out: {cause}")),
    }
    let mean_potential = exact.mean_potential(exact.stationary());
    (ExactLaw { states: exact.states().len(), mean_potential, mixing_time }, tables)
}

fn approach(exact: &Exact, start: Vec<f64>, step: f64) -> Result<Table> {
    let mut laws = vec![start];
    for row in 0..if step > 0.0 { MIXING_TIMES * ROWS_EACH } else { 0 } {
        laws.push(exact.evolve(&laws[row], step)?);
    }
    let distances = |distance: fn(&[f64], &[f64]) -> f64| {
        laws.iter()
            .map(move |law| Some(distance(law, exact.stationary())).filter(|d| d.is_finite()))
    };
    Ok(Table::default()
        .numbers("time", (0..laws.len()).map(|row| row as f64 * step))
        .numbers("mean_potential", laws.iter().map(|law| exact.mean_potential(law)))
        .numbers("total_variation", distances(total_variation))
        .numbers("kl_divergence", distances(kl_divergence)))
}
