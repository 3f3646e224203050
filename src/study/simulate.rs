//! The `simulate` job: one day, from a table of vehicles.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use rustc_hash::{FxHashMap, FxHashSet};

use super::analysis::validation;
use super::results::record::Record;
use super::results::report_data::ReportData;
use super::results::summary::{Summary, VehicleTotals, timed};
use super::results::vehicle_tables;
use crate::calibration::counts::Crossings;
use crate::io::formats::{self, CountSource, Loaded, NetworkSource, TripRow};
use crate::model::demand::DemandBuilder;
use crate::routing::game::Game;
use crate::scenario::IncidentSection;
use crate::support::error::{Error, Result, error};
use crate::vehicles::{Fleet, Log, Roadways, Rounding, Settings, Vehicle, drive};

/// Drives the vehicles of a table. Those with only an origin and a destination take the route
/// that is shortest on an empty network.
pub fn simulate(
    network: &NetworkSource,
    trips: &Path,
    settings: &Settings,
    incidents: &[IncidentSection],
) -> Result<Record> {
    simulate_with_counts(network, trips, (settings, incidents), None)
}

/// The same, with the day held against counts.
pub(crate) fn simulate_with_counts(
    network: &NetworkSource,
    trips: &Path,
    (settings, incidents): (&Settings, &[IncidentSection]),
    counts: Option<&CountSource>,
) -> Result<Record> {
    let (read, read_seconds) = timed(|| read(network, trips));
    let (loaded, fleet) = read?;
    let (mut summary, game) = (Summary::of(&loaded), loaded.game);
    summary.seconds.insert("read".into(), read_seconds);
    summary.sources.push(trips.into());
    let roadways =
        Roadways::new(game.network(), settings).map_err(|error| error.in_file(&network.path))?;
    let incidents =
        incidents.iter().map(|section| section.build(game.network()).map_err(|(_, error)| error));
    let incidents = incidents.collect::<Result<Vec<_>>>()?.concat();

    let mut notes = formats::Notes::default();
    let counts = counts
        .map(|source| formats::read_counts(source, game.network(), settings.period_s, &mut notes))
        .transpose()?;
    summary.warnings.extend(notes.warnings);
    summary.sources.extend(notes.files);

    let loading = summary.timed("events", || drive(&roadways, &incidents, &fleet))?;
    let events = summary.events.insert(vehicle_tables::events(&fleet, &loading));
    summary.warnings.extend(VehicleTotals::of([&*events]).warnings());
    let counted =
        counts.map(|counts| (Crossings::vehicles_at(&counts, (&fleet, &loading)), counts));
    let log = Log::new(&roadways, &fleet, &loading);
    let mut tables = vec![("links", vehicle_tables::links(&game, &roadways, &log))];
    tables.extend(vehicle_tables::of_day(
        game.network(),
        &roadways,
        (&fleet.into(), &loading.into(), &log),
        None,
    ));
    let report_data = ReportData::of_periods(settings).with_incidents(&incidents);
    let mut record = Record { report_data, ..Record::new(summary, tables) };
    counted.inspect(|(flows, counts)| validation::add_to(&mut record, &game, counts, flows));
    Ok(Record { game: Some(Arc::new(game)), ..record })
}

fn read(network: &NetworkSource, trips: &Path) -> Result<(Loaded, Fleet)> {
    let mut notes = formats::Notes::default();
    let rows = formats::read_trip_rows(trips, &mut notes)?;
    // Only the reader of maps asks which nodes are named.
    let named = LazyLock::new(|| rows.iter().flat_map(TripRow::nodes).collect::<FxHashSet<_>>());
    let mut model = formats::read_network(network, |name| named.contains(name))?;
    model.provenance.warnings.extend(notes.warnings);
    let at = |row: &TripRow, error: Error| error.on_line(row.line).in_file(trips);
    let (mut demand, mut fleet, mut routes) =
        (DemandBuilder::default(), Fleet::default(), Vec::with_capacity(rows.len()));
    for row in &rows {
        let (ends, links) = row.route(&model.network).map_err(|error| at(row, error))?;
        demand.add(ends.0, ends.1, row.vehicles)?;
        routes.push((ends, links.map(|links| fleet.add_route(&links))));
    }
    model.demand = Some(demand.build(1.0)?);
    // Pairs without a route are set aside here, to be refused below with their line.
    model.provenance.demand.skip_unreachable = true;
    let loaded = model.into_game()?;

    let (game, mut rounding) = (&loaded.game, Rounding { carried: 0.5 });
    let (mut shortest, mut stored) = (None, FxHashMap::default());
    for (row, (ends, route)) in rows.iter().zip(routes).filter(|(row, _)| row.vehicles > 0.0) {
        let route = match route.or_else(|| stored.get(&ends).copied()) {
            Some(route) => route,
            None => {
                let (routes, positions) = shortest.get_or_insert_with(|| {
                    (game.all_or_nothing(&game.costs().free_flow()), game.demand().positions())
                });
                let links = positions
                    .get(&ends)
                    .map(|&pair| routes.of_pair(pair).swap_remove(0).0)
                    .or((ends.0 == ends.1).then(Vec::new));
                *stored.entry(ends).or_insert(
                    fleet.add_route(&links.ok_or_else(|| at(row, no_route(game, ends)))?),
                )
            }
        };
        let vehicle = Vehicle {
            size: row.size,
            is_controlled: row.is_controlled,
            ..Vehicle::car(row.depart_s, route)
        };
        fleet.vehicles.extend(std::iter::repeat_n(vehicle, rounding.take(row.vehicles)));
        if let Some(schedule) = row.schedule {
            Arc::make_mut(&mut fleet.schedules).resize(fleet.vehicles.len(), schedule);
        }
    }
    Ok((loaded, fleet))
}

fn no_route(
    game: &Game,
    (origin, destination): (crate::model::network::NodeId, crate::model::network::NodeId),
) -> Error {
    error!(
        "there is no route from {} to {}",
        game.network().zone_name(origin),
        game.network().zone_name(destination)
    )
}
