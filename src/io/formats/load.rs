//! From the names of files to a checked game.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::catalogue::{CATALOGUE, Entry};
use super::classes::Classes;
use super::demand::{self, TripTable};
use super::format::Format;
use super::model::{Loaded, Model, Provenance};
use super::notes::{Notes, option};
use super::roads::{Factors, Roads, TripEnds};
use super::source::{DemandSource, NetworkSource};
use super::text::{extension, find_file, parse_file};
use super::{geojson, gmns, graph, layer, links, matsim, osm, sumo, textbook, tntp, zones};
use crate::model::cost::CostFactors;
use crate::model::demand::{Demand, DemandBuilder};
use crate::model::network::units::Units;
use crate::model::network::{Network, NodeId};
use crate::support::error::{Result, error};

/// Reads a network and its trips, and checks them against each other.
pub fn load(network: &NetworkSource, demand: &DemandSource) -> Result<Loaded> {
    let mut model = read(network, demand)?;
    model.add_default_demand()?;
    model.into_game()
}

/// Reads a network, and its trips if it has any.
pub fn read(source: &NetworkSource, trips: &DemandSource) -> Result<Model> {
    read_with_tables(source, trips, &[], true).map(|read| read.0)
}

/// The same, with more tables of trips, each of which becomes a demand of its own. The trips in
/// or beside the network are passed over unless `has_own_trips`.
pub fn read_with_tables(
    source: &NetworkSource,
    trips: &DemandSource,
    others: &[DemandSource],
    has_own_trips: bool,
) -> Result<(Model, Vec<Demand>)> {
    let mut reading = Reading::new(source, trips)?;
    let wants_own_trips = has_own_trips && trips.path.is_none() && trips.synthetic_trips.is_none();
    if wants_own_trips && matches!(reading.format, Format::Tntp | Format::Table) {
        reading.trips.path = reading.beside("trips", |entry| Some(&entry.trips.name));
    }

    // A table is read first, since the nodes that it names must survive the merging of chains.
    let mut files = Vec::new();
    if let Some(path) = reading.trips.path.clone() {
        files.push(reading.trip_file(path, 1.0)?);
    }
    let mut other_files = Vec::new();
    for other in others {
        let path = other.path.clone().unwrap_or_default();
        let table = demand::read(&path, other, &mut reading.notes)?;
        other_files.push(TripFile { path, weight: 1.0, table });
    }
    let tables = || files.iter().chain(&other_files).filter_map(|file| file.table.as_ref());
    let points: Vec<_> = tables().flat_map(TripTable::points).collect();
    let is_named = |name: &str| tables().any(|table| table.names(name));
    // A GMNS folder's usual table of trips is read beside its links, in case it is the one to use.
    let is_gmns = wants_own_trips && reading.format == Format::Gmns;
    let usual = is_gmns.then(|| gmns::usual_trip_table(&reading.network.path)).flatten();
    let read_usual = |path: PathBuf| {
        let mut notes = Notes::default();
        (demand::read(&path, trips, &mut notes), path, notes)
    };
    let (roads, mut usual) = rayon::join(
        || reading.roads(TripEnds { is_named: &is_named, points: &points }),
        || usual.map(read_usual),
    );
    let mut roads = roads?;
    let mut other_demands = Vec::new();
    for (file, other) in other_files.into_iter().zip(others).rev() {
        other_demands.insert(0, reading.place_apart(file, other.scale, &mut roads)?);
    }
    if wants_own_trips {
        for (path, weight) in std::mem::take(&mut roads.trip_tables) {
            files.push(match usual.take_if(|usual| usual.1 == path) {
                Some((table, _, notes)) => {
                    reading.notes.append(notes);
                    TripFile { path, weight, table: table? }
                }
                None => reading.trip_file(path, weight)?,
            });
        }
    }
    let builder = if files.is_empty() {
        roads.trips.take().filter(|_| has_own_trips)
    } else {
        Some(reading.place(&files, &mut roads)?)
    };
    if files.is_empty() && !trips.periods.is_empty() {
        return Err(error!("demand.periods needs a file of trips"));
    }
    if files.is_empty() && (trips.matrix.is_some() || trips.lookup.is_some()) {
        return Err(error!(
            "--matrix and --lookup (in a scenario, demand.matrix and demand.lookup) need a file of trips"
        ));
    }

    let Factors { demand_multiplier, is_synthetic, .. } = roads.factors;
    let scale = trips.scale * demand_multiplier.unwrap_or(1.0);
    let demand =
        builder.map(|builder| builder.build(scale).map(|demand| demand.labelled(is_synthetic)));
    let demand = demand.transpose().map_err(|error| error.in_file(&reading.network.path))?;
    let mut model = Model { demand, ..reading.into_model(roads) };
    trips.synthetic_trips.into_iter().try_for_each(|count| model.make_up_demand(count))?;
    Ok((model, other_demands))
}

/// Reads a network without any trips. Nodes whose names are needed survive the merging of chains.
pub fn read_network(source: &NetworkSource, is_needed: impl Fn(&str) -> bool) -> Result<Model> {
    let mut reading = Reading::new(source, &DemandSource::default())?;
    let roads = reading.roads(TripEnds { is_named: &is_needed, points: &[] })?;
    Ok(reading.into_model(roads))
}

struct TripFile {
    path: PathBuf,
    /// How many cars one of its trips counts as.
    weight: f64,
    /// A TNTP file has none, and is read once the network is known.
    table: Option<TripTable>,
}

/// The sources, as they are filled in with what the files say.
struct Reading {
    format: Format,
    network: NetworkSource,
    trips: DemandSource,
    /// The network's name and entry in the catalogue.
    known: Option<(&'static str, &'static Entry)>,
    notes: Notes,
}

impl Reading {
    fn new(source: &NetworkSource, trips: &DemandSource) -> Result<Self> {
        source.check().and(trips.check()).map_err(|(_, error)| error)?;
        let path = source.locate(Path::new(""))?;
        let format = Format::of(&path)?;
        if let Some((key, cause)) = source.clone().clear_idle_keys(format).first() {
            let flag = key.replace('_', "-");
            return Err(error!("--{flag} (in a scenario, network.{key}) has no effect: {cause}")
                .in_file(&path));
        }
        let known = if format == Format::Tntp { CATALOGUE.recognise(&path) } else { None };
        let network = NetworkSource { path, ..source.clone() };
        Ok(Self { format, network, trips: trips.clone(), known, notes: Notes::default() })
    }

    /// The file of a TNTP network's trips or nodes: under its usual name, or its catalogued one.
    fn beside(&self, part: &str, catalogued: fn(&Entry) -> Option<&String>) -> Option<PathBuf> {
        let catalogued = self.known.and_then(|(_, entry)| catalogued(entry)).cloned();
        let names = tntp::sibling_names(&self.network.path, part).into_iter().chain(catalogued);
        find_file(self.network.path.parent()?, &names.collect::<Vec<_>>())
    }

    fn trip_file(&mut self, path: PathBuf, weight: f64) -> Result<TripFile> {
        Ok(TripFile { table: demand::read(&path, &self.trips, &mut self.notes)?, path, weight })
    }

    fn roads(&mut self, ends: TripEnds) -> Result<Roads> {
        let (source, notes) = (&self.network, &mut self.notes);
        let (path, classes) = (&source.path, Classes::new(&source.classes)?);
        notes
            .files
            .extend((!matches!(self.format, Format::Gmns | Format::Table)).then(|| path.clone()));
        let roads = match self.format {
            Format::Wardrop => textbook::read(path),
            Format::Tntp => parse_file(path, |text| tntp::read_links(text, source, notes)),
            Format::Gmns => gmns::read(source, &classes, notes),
            Format::Table => links::read_file(source, &classes, notes),
            Format::Osm => osm::read(source, &classes, ends, notes),
            Format::Graph | Format::GraphMl => graph::read(path, self.format, &classes, notes),
            Format::Matsim => matsim::read(path, notes),
            Format::Sumo => sumo::read(source, &classes, notes),
            Format::GeoJson | Format::Shapefile | Format::GeoPackage => {
                layer::read(source, self.format, &classes, notes)
            }
        };
        let mut roads = roads.map_err(|error| error.in_file(path))?;
        if matches!(self.format, Format::Tntp | Format::Table)
            && !roads.network.is_placed()
            && let Some(nodes) = self.beside("node", |entry| Some(&entry.nodes.as_ref()?.name))
        {
            let is_geojson = extension(&nodes) == "geojson";
            let read = if is_geojson { geojson::read_positions } else { tntp::read_positions };
            parse_file(&nodes, |text| read(text, &mut roads.network))?;
            self.notes.files.push(nodes);
        }
        if self.format.has_classes() {
            self.network.classes = classes.sections();
        }
        let catalogued = self.known.map(|(_, entry)| {
            Units::named(entry.time_unit.as_deref(), entry.length_unit.as_deref(), entry.epsg)
        });
        roads.network.units = self
            .network
            .units()?
            .or(roads.network.units)
            .or(catalogued.transpose()?.unwrap_or_default());
        self.network.drive_on.into_iter().for_each(|side| roads.network.set_side(side));
        roads.network.set_default_saturation();
        if let Some(hours) = self.network.capacity_hours {
            roads.network.set_capacity_hours(hours)?;
        }
        let zones = roads.network.zones();
        self.set_passing(&mut roads.network, zones);
        Ok(roads)
    }

    fn set_passing(&self, network: &mut Network, nodes: impl IntoIterator<Item = NodeId>) {
        if let Some(is_passable) = self.network.through_zones {
            nodes.into_iter().for_each(|node| network.set_passable(node, is_passable));
        }
    }

    /// The demand of a file that is not the main one. Its points are the last that were snapped.
    fn place_apart(&mut self, file: TripFile, scale: f64, roads: &mut Roads) -> Result<Demand> {
        let points = file.table.as_ref().map_or(0, |table| table.points().len());
        let own = roads.snapped.split_off(roads.snapped.len().saturating_sub(points));
        let kept = (std::mem::replace(&mut roads.snapped, own), roads.factors, self.trips.clone());
        (roads.factors.demand_multiplier, roads.factors.is_synthetic) = (None, false);
        let builder = self.place(&[file], roads)?;
        let Factors { demand_multiplier, is_synthetic, .. } = roads.factors;
        (roads.snapped, roads.factors, self.trips) = kept;
        Ok(builder.build(scale * demand_multiplier.unwrap_or(1.0))?.labelled(is_synthetic))
    }

    /// Adds up the files' trips.
    fn place(&mut self, files: &[TripFile], roads: &mut Roads) -> Result<DemandBuilder> {
        let (mut builder, mut ends) = (DemandBuilder::default(), FxHashSet::default());
        let lacks_zones = roads.network.zones().len() == 0;
        for TripFile { path, weight, table } in files {
            let mut warn = |text| self.notes.warn(path, text);
            if let Some(table) = table {
                let skip = self.trips.skip_unreachable;
                let placed = demand::place(table, *weight, skip, roads, &mut builder, &mut warn);
                ends.extend(placed.map_err(|error| error.in_file(path))?);
                roads.factors.is_synthetic = table.is_synthetic;
            } else if files.len() == 1 && *weight == 1.0 {
                let read =
                    |text: &str| tntp::read_trips(text, &roads.network, roads.zones, &mut warn);
                let (own, factors, own_ends) = parse_file(path, read)?;
                (builder, roads.factors) = (own, factors.or(roads.factors));
                ends.extend(own_ends);
                self.notes.files.push(path.clone());
            } else {
                return Err(error!("the trips of a mode must be a table").in_file(path));
            }
        }
        let is_timed = |file: &TripFile| file.table.as_ref().is_some_and(TripTable::has_times);
        if let Some(file) = files.iter().find(|file| !is_timed(file) && files.iter().any(is_timed))
        {
            let fault =
                error!("this table does not say when its trips leave, and another mode's does");
            builder.times().fault.get_or_insert(fault.in_file(&file.path));
        }
        self.trips.seed = None;
        match files {
            [only] if only.weight == 1.0 => self.trips.path = Some(only.path.clone()),
            _ => self.notes.warn(&self.network.path, format!(
                "the trips of {} modes are added up in car equivalents, and all may use the same links",
                files.len()
            )),
        }
        if lacks_zones
            && matches!(self.format, Format::Table | Format::Gmns)
            && self.network.through_zones.is_none()
        {
            zones::check_trip_ends(&roads.network, &ends)
                .map_err(|error| error.in_file(&self.network.path))?;
        }
        self.set_passing(&mut roads.network, ends.into_iter().filter(|_| lacks_zones));
        Ok(builder)
    }

    /// The user's factors come first, then the files', then the catalogue's.
    fn settle_factors(&mut self, own: Factors, network: &Network) -> CostFactors {
        let mut settle = |key: &str, stated: Option<f64>, catalogued: fn(&Entry) -> f64| {
            let from_catalogue = (self.known)
                .map(|(name, entry)| (name, catalogued(entry)))
                .filter(|&(_, factor)| stated.is_none() && factor != 0.0);
            self.notes.warnings.extend(from_catalogue.map(|(name, factor)| {
                format!(
                    "this is the catalogue's {name}, so its published {key} of {factor} applies"
                )
            }));
            stated.or(from_catalogue.map(|(_, factor)| factor)).unwrap_or(0.0)
        };
        let source = &mut self.network;
        let toll_factor = settle("toll factor", source.toll_factor.or(own.toll_factor), |entry| {
            entry.toll_factor
        });
        let distance_factor =
            settle("distance factor", source.distance_factor.or(own.distance_factor), |entry| {
                entry.distance_factor
            });
        let tolled = network.graph().edge_weights().filter(|link| link.toll > 0.0).count();
        if tolled > 0 && toll_factor == 0.0 {
            self.notes.warn(&source.path, format!(
                "{tolled} links have a toll, which has no effect under a toll factor of 0; give the time per unit of toll with {}",
                option("network.toll_factor", "0.1")
            ));
        }
        (source.toll_factor, source.distance_factor) = (Some(toll_factor), Some(distance_factor));
        CostFactors { toll_factor, distance_factor }
    }

    fn into_model(mut self, roads: Roads) -> Model {
        let factors = self.settle_factors(roads.factors, &roads.network);
        if self.format == Format::Gmns {
            gmns::name_unread_files(&self.network.path, &mut self.notes);
        }
        let Self { format, network, trips: demand, notes: Notes { files, warnings }, .. } = self;
        let provenance =
            Provenance { format, network, demand, files, import: roads.import, warnings };
        Model { network: roads.network, demand: None, factors, provenance }
    }
}
