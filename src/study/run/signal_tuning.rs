//! Green splits as a lever: tunes them, runs the study again with them, and compares the two.

use serde::Serialize;

use crate::control::signals::{SignalDesign, largest_change_s};
use crate::math::vector::mean;
use crate::model::cost::Objective;
use crate::model::network::signal::Signal;
use crate::routing::game::Game;
use crate::scenario::{Scenario, SignalSection, SignalTuningSection};
use crate::study::analysis::Analyses;
use crate::study::equilibrium::solve;
use crate::study::results::junctions;
use crate::study::results::record::Record;
use crate::study::results::statistics::paired;
use crate::study::results::summary::{Lever, SignalTuning, Summary, timed};
use crate::support::error::{Error, Result};
use crate::support::progress::{Progress, Silent};

const STAGE: &str = "signals";
/// On vehicles, these parts of the static model's change are tried.
const PARTS_TRIED: [f64; 5] = [0.0, 0.25, 0.5, 0.75, 1.0];

/// `study` runs a scenario on a game. `record` is that of the signals as they are.
pub fn add_to(
    record: &mut Record,
    (scenario, game): (&Scenario, &Game),
    study: &dyn Fn(&Scenario, Game, &dyn Progress) -> Result<Summary>,
    progress: &dyn Progress,
) -> Result<()> {
    let Some(settings) = scenario.signal_tuning.filter(|_| !scenario.is_tuned) else {
        return Ok(());
    };
    let (tuned, seconds) = timed(|| tune(scenario, game, settings, progress));
    let (tuned, network) = (tuned?, game.network());
    let mut again = scenario.clone();
    (again.uncertainty, again.counts, again.is_tuned) = (None, None, true);
    again.output = Default::default();
    (again.output.report, again.output.diagnostics) = (false, Some(false));
    let after = study(&again, game.retimed(tuned.clone())?, progress)?;

    let summary = &mut record.summary;
    summary.seconds.insert(STAGE.into(), seconds);
    summary.converged &= after.converged;
    let new = after.warnings.iter().filter(|own| !summary.warnings.contains(own));
    let arm = if scenario.control.is_some() { "control is added to" } else { "drivers meet" };
    let new: Vec<_> = new.map(|own| format!("when {arm} the tuned signals, {own}")).collect();
    summary.warnings.extend(new);
    let complete = |costs: &Vec<Option<f64>>| costs.iter().copied().collect::<Option<Vec<_>>>();
    let [given, routed] = summary.settled_costs.each_ref().map(complete);
    let [retimed, both] = after.settled_costs.each_ref().map(complete);
    // Every arm settles on the same draws in the same order, though some on more than others.
    let lever = |costs: &Option<Vec<f64>>| {
        let (given, costs) = given.as_ref().zip(costs.as_ref().filter(|own| !own.is_empty()))?;
        let cost_saved_settled = paired(given, costs);
        let seconds_saved_settled = network.units.seconds.map(|own| own * cost_saved_settled.mean);
        Some(Lever {
            cost_saved_settled,
            seconds_saved_settled,
            draws: costs.len().min(given.len()),
        })
    };
    let changes = network.junctions().signals().iter().zip(&tuned);
    summary.signal_tuning = Some(SignalTuning {
        signals_changed: changes.filter(|(before, after)| before != after).count(),
        largest_change_s: largest_change_s(network.junctions().signals(), &tuned),
        settled_mean_cost: given.as_deref().map(mean),
        signals: lever(&retimed),
        routing: lever(&routed),
        both: lever(&both),
    });
    record.extend_table("signals", junctions::tuned_greens(&tuned));

    #[derive(Serialize)]
    struct Plans {
        signal: Vec<SignalSection>,
    }
    let plans = Plans { signal: tuned.iter().map(|own| SignalSection::of(network, own)).collect() };
    let text = toml::to_string(&plans).map_err(Error::new)?;
    record.inputs.push(("tuned_signals.toml".into(), text.into()));
    Ok(())
}

/// The static model knows nothing of platoons or of queues that spill back. So on vehicles its
/// change is taken only as far as their own equilibrium gains by it.
fn tune(
    scenario: &Scenario,
    game: &Game,
    SignalTuningSection { min_green_s, steps }: SignalTuningSection,
    progress: &dyn Progress,
) -> Result<Vec<Signal>> {
    let tuned =
        SignalDesign::new(game, scenario.steady_load()).tune(min_green_s, steps, progress)?;
    let given = game.network().junctions().signals();
    if scenario.vehicle_settings().is_none() || tuned == given {
        return Ok(tuned);
    }
    let mut usual_day = scenario.clone();
    usual_day.incident.retain(|own| own.from_day.or(own.to_day).is_none());
    let mut best = (f64::INFINITY, given.to_vec());
    for part in PARTS_TRIED {
        let mut signals = given.to_vec();
        let phases =
            signals.iter_mut().zip(&tuned).flat_map(|(a, b)| a.phases.iter_mut().zip(&b.phases));
        phases.for_each(|(own, aim)| own.seconds += part * (aim.seconds - own.seconds));
        let trial = (Summary::new(), game.retimed(signals.clone())?);
        let solved =
            solve(&usual_day, trial, &Analyses::default(), (Objective::User, None), &Silent)?;
        if let Some(own) = solved.summary.equilibrium.filter(|own| own.total_cost < best.0) {
            best = (own.total_cost, signals);
        }
        progress.update(STAGE, 1.0);
    }
    Ok(best.1)
}
