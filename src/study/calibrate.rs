//! The `calibrate` job: fits a trip table to counts, or on vehicles the profile of departures.

use std::path::Path;

use super::analysis::{Analyses, counts_of, validation};
use super::equilibrium;
use super::results::record::Record;
use super::results::summary::{Calibration, PriorSource, Summary};
use crate::behaviour::Population;
use crate::calibration::counts::{Count, Counts};
use crate::calibration::land_use;
use crate::calibration::matrix::{CrossValidated, Problem, ProfileAssignment, SteadyAssignment};
use crate::io::formats::{self, DemandSource, Loaded, Model, Notes, ZoneTable};
use crate::io::table::Table;
use crate::math::random::Draws;
use crate::model::cost::Objective;
use crate::model::delay::DelayFunction;
use crate::model::network::Network;
use crate::routing::game::Game;
use crate::scenario::Scenario;
use crate::simulation::QueueLoader;
use crate::support::error::{Result, error};
use crate::support::progress::Progress;

/// The usual number of folds.
pub const DEFAULT_FOLDS: usize = 5;
const FOLD_LIMIT: usize = 1000;
/// Any number would do, since made-up trips are scaled to the counts.
const MADE_UP_TRIPS: f64 = 1000.0;
/// If the median count is over this many hours of its road's capacity, the counts are of a day.
const MOST_IN_AN_HOUR: f64 = 1.5;
/// A peak hour has about a tenth of a day's traffic.
const CAPACITY_HOURS_OF_A_DAY: f64 = 10.0;

/// Fits a scenario's trips to its counts, and tests the fit on sites that are held out, in `folds`
/// turns. The prior is a gravity model on `zones` if that table is given, or else the scenario's
/// trips, or else trips made up from the map.
pub fn calibrate(
    scenario: &Scenario,
    zones: Option<&Path>,
    folds: usize,
    progress: &dyn Progress,
) -> Result<Record> {
    check(scenario, zones, folds)?;
    let (mut scenario, mut found) = (scenario.clone(), None);
    let (mut summary, game) = Summary::reading(|| {
        let (loaded, counts, source) = read(&scenario, zones)?;
        found = Some((counts, source, loaded.provenance.network.clone()));
        Ok(loaded)
    })?;
    let (counts, prior_source, network) = found.expect("the reading succeeded");
    scenario.network = network;
    summary.warnings.extend(scenario.unused_without_days());
    let analyses = Analyses::with_counts(&scenario, &game, Some(counts.clone()))?;

    if scenario.vehicle_settings().is_some()
        && (scenario.departure_choice.is_some() || game.demand().times().next().is_some())
    {
        return Err(
            error!(Unsupported: "on vehicles it is the profile of departures that is fitted, so they may be neither chosen nor given by the table of trips"),
        );
    }
    let lacks_scale = prior_source != PriorSource::Table;
    let fit = summary
        .timed("calibration", || fit(&scenario, &game, &counts, (folds, lacks_scale), progress))?;
    let estimate = &fit.estimate;
    let [total, prior_trips] =
        [&estimate.trips, &estimate.prior].map(|trips| trips.iter().sum::<f64>());
    let (demand, mut profile) = (game.demand(), None);
    let demand = match scenario.vehicle_settings() {
        Some(_) => {
            let shares =
                profile.insert(Vec::from_iter(estimate.trips.iter().map(|trips| trips / total)));
            scenario.vehicles.iter_mut().for_each(|settings| settings.profile.clone_from(shares));
            demand.scaled(|_| total / prior_trips)
        }
        None => demand.scaled(|pair| estimate.trips[pair] / demand.pairs()[pair].trips),
    };
    summary.trips = Some(demand.counts());
    let cells = demand.all_cells();
    let fitted = (summary, game.with_demand(demand));
    let mut record =
        equilibrium::solve(&scenario, fitted, &analyses, (Objective::User, None), progress)?;

    let moved: f64 = estimate
        .trips
        .iter()
        .zip(&estimate.prior)
        .map(|(after, before)| (after - before).abs())
        .sum();
    record.summary.calibration = record.summary.validation.as_ref().map(|fitted| Calibration {
        held_out: validation::fit_of(&counts, &fit.held_out, |_| true),
        fitted: fitted.fit,
        prior: validation::fit_of(&counts, &estimate.prior_flows, |_| true),
        trips_moved_percent: 100.0 * moved / prior_trips,
        prior_trips,
        prior_source,
        folds: fit.folds.iter().max().map_or(0, |last| last + 1),
        balance: estimate.balance,
        profile,
    });
    let columns = Table::default()
        .numbers("prior_flow", estimate.prior_flows.iter().copied())
        .numbers("held_out_flow", fit.held_out.iter().copied())
        .counts("fold", fit.folds.iter().map(|fold| fold + 1));
    record.extend_table("validation", columns);
    record.report_data.tables.push(("held_out_misfit", validation::misfit(&counts, &fit.held_out)));
    // Read back, a plain `origin` would be taken for the zone that has the same id as the node.
    let by_node = game.network().has_forgotten_zones;
    let [origin, destination] =
        if by_node { ["origin_node", "destination_node"] } else { ["origin", "destination"] };
    let table = Table::default()
        .zones(origin, cells.iter().map(|cell| cell.origin))
        .zones(destination, cells.iter().map(|cell| cell.destination))
        .numbers("trips", cells.iter().map(|cell| cell.trips));
    record.tables.push(("demand", table));
    let skip_unreachable = scenario.demand.skip_unreachable;
    scenario.demand =
        DemandSource { path: Some("demand.csv".into()), skip_unreachable, ..Default::default() };
    Ok(Record { scenario: Some(scenario.inputs_to_toml()?), ..record })
}

fn check(scenario: &Scenario, zones: Option<&Path>, folds: usize) -> Result<()> {
    scenario.check_solvable()?;
    if !(2..=FOLD_LIMIT).contains(&folds) {
        return Err(error!(
            "the folds must be from 2 to the limit of {FOLD_LIMIT}, but are {folds}"
        ));
    }
    if !scenario.class.is_empty() {
        return Err(scenario.at(
            "class",
            error!(Unsupported: "calibrate fits one table of trips, and takes no classes"),
        ));
    }
    if zones.is_some() && scenario.vehicle_settings().is_some() {
        return Err(
            error!(Unsupported: "on vehicles, calibrate fits the profile of a table that is given; fit a table to the zones on the static model first"),
        );
    }
    if zones.is_some() && scenario.demand != DemandSource::default() {
        return Err(error!("the prior comes from the zones, so no other trips may be given"));
    }
    Ok(())
}

/// The prior on its network, and the counts.
fn read(scenario: &Scenario, zones: Option<&Path>) -> Result<(Loaded, Counts, PriorSource)> {
    let mut notes = Notes::default();
    let zones = zones.map(|path| ZoneTable::read(path, &mut notes)).transpose()?;
    let mut model = match &zones {
        Some(zones) => {
            let mut model = formats::read_network(&scenario.network, |name| zones.names(name))?;
            scenario.apply_edits(&mut model).map(|()| model)?
        }
        None => scenario.read_model()?,
    };
    let counts = counts_of(scenario, &model.network, &mut notes)?;
    let mut counts = counts
        .ok_or_else(|| error!("name the counts with --counts (in a scenario, counts.path)"))?;
    if zones.is_none() && model.demand.is_none() {
        model.make_up_demand(MADE_UP_TRIPS)?;
    }
    let source = match (&zones, model.provenance.demand.synthetic_trips) {
        (Some(_), _) => PriorSource::Zones,
        (None, Some(_)) => PriorSource::Map,
        (None, None) => PriorSource::Table,
    };
    if scenario.vehicle_settings().is_none() {
        settle_hours(&mut model, &mut counts, source, &mut notes)?;
        if let Some(zones) = &zones {
            let zones = zones.place(&model.network, &mut notes)?;
            model.demand =
                Some(land_use::trips(&model.network, model.factors, &zones, counts.hours)?);
        }
        // Once they fit counts, trips are only as made up as those are.
        model.demand = model.demand.map(|demand| demand.labelled(counts.is_synthetic));
    }
    model.provenance.warnings.extend(notes.warnings);
    model.provenance.files.extend(notes.files);
    Ok((model.into_game()?, counts, source))
}

/// Gives the roads as many hours of capacity as the counts cover, unless the user has said how many.
fn settle_hours(
    model: &mut Model,
    counts: &mut Counts,
    source: PriorSource,
    notes: &mut Notes,
) -> Result<()> {
    if model.provenance.network.capacity_hours.is_some() || source == PriorSource::Table {
        return Ok(());
    }
    if let Some(load) = median_load(&model.network, counts)
        .filter(|&load| counts.hours == 1.0 && load > MOST_IN_AN_HOUR)
    {
        counts.hours = CAPACITY_HOURS_OF_A_DAY;
        notes.warnings.push(format!(
            "the median count is {load:.1} times its road's capacity, so the counts are taken as those of a day, with {CAPACITY_HOURS_OF_A_DAY} hours of capacity; for another period, use --capacity-hours (in a scenario, network.capacity_hours)"
        ));
    }
    model.provenance.network.capacity_hours = Some(counts.hours).filter(|&hours| hours != 1.0);
    model.network.scale_capacities(counts.hours)
}

/// The median of count over capacity.
fn median_load(network: &Network, counts: &Counts) -> Option<f64> {
    let load = |count: &Count| {
        let capacities = count.links.iter().map(|&link| network.graph()[link].delay.capacity());
        // Some networks have capacities of 1, and the real ones hidden in other factors.
        Some(count.vehicles / capacities.sum::<Option<f64>>().filter(|&capacity| capacity > 2.0)?)
    };
    let mut loads: Vec<_> = counts.rows.iter().filter_map(load).collect();
    loads.sort_by(f64::total_cmp);
    loads.get(loads.len() / 2).copied()
}

fn fit(
    scenario: &Scenario,
    game: &Game,
    counts: &Counts,
    (folds, lacks_scale): (usize, bool),
    progress: &dyn Progress,
) -> Result<CrossValidated> {
    let (values, sites, seed) = (counts.values(), counts.sites(game.network()), scenario.seed);
    if values.iter().all(|&vehicles| vehicles == 0.0) {
        return Err(error!("every count is zero, so there is nothing to fit"));
    }
    let Some(settings) = scenario.vehicle_settings() else {
        let assignment = SteadyAssignment::new(game, counts);
        let prior = &assignment.prior(lacks_scale);
        return Problem { prior, counts: &values, sites: &sites, seed }
            .solve(assignment, folds, progress);
    };
    if counts.rows.iter().all(|count| count.span_s.is_none()) {
        return Err(error!(
            "on vehicles, calibrate fits the profile of departures, which needs counts with start_s and end_s"
        ));
    }
    let draws = Draws { seed: 1, replication: 0 };
    let loader = &QueueLoader::new(game, settings, &[Population::default()], draws.seed)?;
    let incidents = &super::dynamic_equilibrium::incidents_of(&scenario.incident, game.network())?;
    let assignment = ProfileAssignment { game, counts, settings, loader, incidents, draws };
    let prior = &assignment.prior();
    Problem { prior, counts: &values, sites: &sites, seed }.solve(assignment, folds, progress)
}
