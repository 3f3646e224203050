//! How far a study's figures move if its inputs are wrong. The whole study, planning included, is
//! repeated on a Latin hypercube of factors on the demand, the capacities and the learning rates.

use rand_chacha::rand_core::Rng;
use rayon::prelude::*;

use crate::io::table::Table;
use crate::math::random::{Draws, Purpose};
use crate::routing::game::{Game, Unreachable};
use crate::scenario::{OutputSection, Scenario, UncertaintySection};
use crate::study::results::record::Record;
use crate::study::results::summary::{Spread, Summary, Uncertainty};
use crate::support::error::{Error, Result};
use crate::support::progress::{Counter, Progress};

type Figure = fn(&Summary) -> Option<f64>;

const FIGURES: [(&str, Figure); 7] = [
    ("equilibrium_cost", |run| Some(run.equilibrium?.total_cost)),
    ("price_of_anarchy", |run| run.price_of_anarchy),
    ("cost_saved_settled", |run| Some(run.control.as_ref()?.cost_saved_settled?.mean)),
    ("seconds_saved_settled", |run| run.control.as_ref()?.seconds_saved_settled),
    ("vehicle_hours_saved_settled", |run| run.control.as_ref()?.vehicle_hours_saved_settled),
    ("gap_closed_settled", |run| run.control.as_ref()?.gap_closed_settled),
    ("cost_saved", |run| Some(run.control.as_ref()?.cost_saved?.mean)),
];

/// Reports only whole draws, but as often as any of them reports, so that the work can be stopped.
struct DrawCounter<'a>(Counter<'a>);

impl Progress for DrawCounter<'_> {
    fn update(&self, _: &'static str, _: f64) {
        self.0.report();
    }
}

/// `study` runs a scenario on a game.
pub fn add_to(
    record: &mut Record,
    (scenario, game): (&Scenario, &Game),
    study: &(dyn Fn(&Scenario, Game, &dyn Progress) -> Result<Summary> + Sync),
    progress: &dyn Progress,
) -> Result<()> {
    let Some(inputs) = scenario.uncertainty else { return Ok(()) };
    let factors = latin_hypercube(&inputs, scenario.seed);
    let counter = DrawCounter(Counter::new(progress, "draws", inputs.draws));
    let run = |draw: usize| {
        let [demand, capacity, rate] = factors.each_ref().map(|column| column[draw]);
        let mut network = game.network().clone();
        network.scale_capacities(capacity)?;
        let game = Game::new(
            network,
            game.demand().scaled(|_| demand),
            game.factors(),
            Unreachable::Skip,
        )?;
        study(&redrawn(scenario, draw, rate), game, &counter).inspect(|_| counter.0.count())
    };
    let named = |draw: usize| {
        run(draw).map_err(|error| Error {
            cause: format!("in draw {}, {}", draw + 1, error.cause),
            ..error
        })
    };
    let runs =
        || (0..inputs.draws).into_par_iter().with_max_len(1).map(named).collect::<Result<Vec<_>>>();
    let runs = record.summary.timed("uncertainty", runs)?;

    if let count @ 1.. = runs.iter().filter(|run| !run.converged).count() {
        record.summary.converged = false;
        record.summary.warnings.push(format!(
            "in {count} of the {} draws an equilibrium did not reach its gap",
            runs.len()
        ));
    }
    let mut table = Table::default().counts("draw", 1..=runs.len());
    for ((key, _), column) in inputs.ranges().iter().zip(&factors) {
        table = table.numbers(&format!("{key}_factor"), column.iter().copied());
    }
    for (name, figure) in FIGURES {
        table = table.numbers(name, runs.iter().map(figure));
    }
    let [
        equilibrium_cost,
        price_of_anarchy,
        cost_saved_settled,
        seconds_saved_settled,
        vehicle_hours_saved_settled,
        gap_closed_settled,
        cost_saved,
    ] = FIGURES.map(|(_, figure)| runs.iter().map(figure).collect::<Option<_>>().map(spread));
    record.summary.uncertainty = Some(Uncertainty {
        inputs,
        equilibrium_cost,
        price_of_anarchy,
        cost_saved_settled,
        seconds_saved_settled,
        vehicle_hours_saved_settled,
        gap_closed_settled,
        cost_saved,
    });
    record.tables.push(("draws", table));
    Ok(())
}

/// Per range, each draw's factor: the middles of equal parts of the range, in a random order.
fn latin_hypercube(inputs: &UncertaintySection, seed: u64) -> [Vec<f64>; 3] {
    let mut random = Draws { seed, replication: 0 }.stream(0, Purpose::UncertainInputs);
    inputs.ranges().map(|(_, [low, high])| {
        let mut parts: Vec<_> = (0..inputs.draws).collect();
        parts.sort_by_cached_key(|_| random.next_u64());
        parts
            .iter()
            .map(|&part| low + (high - low) * (part as f64 + 0.5) / inputs.draws as f64)
            .collect()
    })
}

/// One replication on days of its own, which writes nothing.
fn redrawn(scenario: &Scenario, draw: usize, rate: f64) -> Scenario {
    let mut own = scenario.clone();
    (own.uncertainty, own.counts, own.replications) = (None, None, 1);
    own.signal_tuning = None;
    own.seed = scenario.seed.wrapping_add(1 + draw as u64);
    own.output = OutputSection {
        routes: false,
        plan: false,
        report: false,
        diagnostics: Some(false),
        ..Default::default()
    };
    own.population
        .iter_mut()
        .flat_map(|group| &mut group.rate.scale)
        .for_each(|scale| *scale *= rate);
    own
}

/// Each value stands at the middle of its part of the whole, as its draw does.
fn spread(mut values: Vec<f64>) -> Spread {
    values.sort_by(f64::total_cmp);
    let [low, median, high] = [0.05, 0.5, 0.95].map(|part| {
        let place = (part * values.len() as f64 - 0.5).clamp(0.0, (values.len() - 1) as f64);
        let (below, above) = (values[place.floor() as usize], values[place.ceil() as usize]);
        below + place.fract() * (above - below)
    });
    Spread { low, median, high }
}
