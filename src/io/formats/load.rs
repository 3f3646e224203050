//! From the names of files to a checked game.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::catalogue::{CATALOGUE, Entry};
use super::classes::Classes;
use super::demand::{self, Unplaced};
use super::roads::{Import, Roads, Tags};
use super::source::{DemandSource, Format, NetworkSource};
use super::text::{extension, find_file, parse_file};
use super::{geojson, gmns, graph, osm, textbook, tntp};
use crate::calibration::gravity;
use crate::model::cost::CostFactors;
use crate::model::demand::{Demand, DemandBuilder};
use crate::model::network::Network;
use crate::model::network::units::Units;
use crate::routing::game::{Game, Unreachable};
use crate::support::error::{Result, error};

/// What a reader has to say about a network and its trips.
#[derive(Debug, Clone)]
pub struct Provenance {
    /// The network's format.
    pub format: Format,
    /// The network's source, with all that was left to defaults filled in.
    pub network: NetworkSource,
    /// The same for the trips.
    pub demand: DemandSource,
    /// Every file that was read.
    pub files: Vec<PathBuf>,
    /// What was kept and dropped.
    pub import: Import,
    /// What the user should know, though it is no error.
    pub warnings: Vec<String>,
}

/// A network and its trips, not yet checked against each other.
#[derive(Debug)]
pub struct Model {
    /// The roads.
    pub network: Network,
    /// The trips, unless none were given or found.
    pub demand: Option<Demand>,
    /// How tolls and lengths convert to time.
    pub factors: CostFactors,
    /// Where it all came from.
    pub provenance: Provenance,
}

/// A game, and where it came from.
#[derive(Debug)]
pub struct Loaded {
    /// What was read.
    pub game: Game,
    /// Where it came from.
    pub provenance: Provenance,
}

/// Reads a network and its trips, and checks them against each other.
pub fn load(network: &NetworkSource, demand: &DemandSource) -> Result<Loaded> {
    let mut model = read(network, demand)?;
    model.add_default_demand()?;
    model.into_game()
}

/// Reads a network, and its trips if it has any.
pub fn read(source: &NetworkSource, trips: &DemandSource) -> Result<Model> {
    let (mut provenance, known) = Provenance::new(source, trips)?;
    let (path, format) = (provenance.network.path.clone(), provenance.format);
    if trips.path.is_none() && trips.synthetic_trips.is_none() {
        provenance.demand.path = match format {
            Format::Tntp => beside(&path, known.map(|(_, entry)| &entry.trips.name), "trips"),
            Format::Gmns => gmns::table_in(gmns::folder_of(&path), "demand"),
            Format::Osm | Format::Wardrop | Format::Graph => None,
        };
    }

    // A table is read first, since the nodes that it names must survive the merging of chains.
    let trips_path = provenance.demand.path.clone();
    let unplaced =
        trips_path.as_deref().map(|file| demand::read(file, trips)).transpose()?.flatten();
    let named: FxHashSet<_> = unplaced.iter().flat_map(Unplaced::names).collect();
    let mut roads =
        provenance.read_roads(known.map(|(_, entry)| entry), |name| named.contains(name))?;
    let mut tags = roads.tags;
    let builder = match (unplaced, &trips_path) {
        (Some(unplaced), Some(file)) => {
            tags.is_synthetic = unplaced.is_synthetic;
            Some(
                unplaced
                    .place(&mut roads.network, trips.skip_unreachable)
                    .map_err(|error| error.in_file(file))?,
            )
        }
        (None, Some(file)) => {
            let mut warn = |text| provenance.warnings.push(format!("{}: {text}", file.display()));
            let (builder, own_tags) = parse_file(file, |text| {
                tntp::read_trips(text, &roads.network, roads.zones, &mut warn)
            })?;
            tags = own_tags.or(tags);
            Some(builder)
        }
        (_, None) => roads.trips.take(),
    };
    provenance.files.extend(trips_path);

    let factors = provenance.settle_factors(tags, known);
    let scale = trips.scale * tags.demand_multiplier.unwrap_or(1.0);
    let build = |builder: DemandBuilder| {
        builder.build(scale).map(|demand| demand.labelled(tags.is_synthetic))
    };
    let demand = builder.map(build).transpose().map_err(|error| error.in_file(&path))?;
    let mut model = Model { network: roads.network, demand, factors, provenance };
    trips.synthetic_trips.into_iter().try_for_each(|count| model.make_up_demand(count))?;
    Ok(model)
}

/// Reads a network without any trips. Nodes whose names are needed survive the merging of chains.
pub fn read_network(source: &NetworkSource, is_needed: impl Fn(&str) -> bool) -> Result<Model> {
    let (mut provenance, known) = Provenance::new(source, &DemandSource::default())?;
    let roads = provenance.read_roads(known.map(|(_, entry)| entry), is_needed)?;
    Ok(Model {
        factors: provenance.settle_factors(roads.tags, known),
        network: roads.network,
        demand: None,
        provenance,
    })
}

/// The file of a TNTP network's trips or nodes: under its catalogued name, or its usual one.
fn beside(network: &Path, catalogued: Option<&String>, part: &str) -> Option<PathBuf> {
    let names = tntp::sibling_names(network, part).into_iter().chain(catalogued.cloned());
    find_file(network.parent()?, &names.collect::<Vec<_>>())
}

/// A network's name and entry in the catalogue.
type Known = Option<(&'static str, &'static Entry)>;

impl Provenance {
    fn new(source: &NetworkSource, trips: &DemandSource) -> Result<(Self, Known)> {
        source.check().and(trips.check()).map_err(|(_, error)| error)?;
        let path = source.locate(Path::new(""))?;
        let format = Format::of(&path);
        let known = if format == Format::Tntp { CATALOGUE.recognise(&path) } else { None };
        let (network, demand) = (NetworkSource { path, ..source.clone() }, trips.clone());
        Ok((
            Self {
                format,
                network,
                demand,
                files: Vec::new(),
                import: Import::default(),
                warnings: Vec::new(),
            },
            known,
        ))
    }

    fn read_roads(
        &mut self,
        known: Option<&Entry>,
        is_needed: impl Fn(&str) -> bool,
    ) -> Result<Roads> {
        let source = self.network.clone();
        let (path, classes) = (&source.path, Classes::new(&source.classes)?);
        let mut warn = |text| self.warnings.push(format!("{}: {text}", path.display()));
        if source.clip.is_some() && self.format != Format::Osm {
            return Err(error!("only OpenStreetMap files can be clipped").in_file(path));
        }
        self.files.extend(if self.format == Format::Gmns {
            gmns::files(path)
        } else {
            vec![path.clone()]
        });
        let mut roads = match self.format {
            Format::Wardrop => textbook::read(path)?,
            Format::Graph => parse_file(path, |text| graph::read(text, &classes))?,
            Format::Gmns => gmns::read(&source, &classes, &mut warn)?,
            Format::Osm => osm::read(path, &classes, source.clip.as_ref(), is_needed)?,
            Format::Tntp => {
                let mut roads = parse_file(path, |text| tntp::read_links(text, &mut warn))?;
                if let Some(nodes) =
                    beside(path, known.and_then(|entry| Some(&entry.nodes.as_ref()?.name)), "node")
                {
                    let read = if extension(&nodes) == "geojson" {
                        geojson::read_positions
                    } else {
                        tntp::read_positions
                    };
                    parse_file(&nodes, |text| read(text, &mut roads.network))?;
                    self.files.push(nodes);
                }
                roads
            }
        };
        if self.format.is_a_real_place() {
            self.network.classes = classes.sections();
        }
        let catalogued = known.map(|entry| {
            Units::named(entry.time_unit.as_deref(), entry.length_unit.as_deref(), entry.epsg)
        });
        // OpenStreetMap's units are not the file's but the importer's own, so nothing overrides them.
        let stated = if self.format == Format::Osm { Units::default() } else { source.units()? };
        roads.network.units =
            stated.or(roads.network.units).or(catalogued.transpose()?.unwrap_or_default());
        self.import = std::mem::take(&mut roads.import);
        Ok(roads)
    }

    /// The user's factors come first, then the files', then the catalogue's.
    fn settle_factors(&mut self, tags: Tags, known: Known) -> CostFactors {
        let mut settle = |key: &str, own: Option<f64>, catalogued: fn(&Entry) -> f64| {
            let from_catalogue = known
                .map(|(name, entry)| (name, catalogued(entry)))
                .filter(|&(_, factor)| own.is_none() && factor != 0.0);
            self.warnings.extend(from_catalogue.map(|(name, factor)| {
                format!(
                    "this is the catalogue's {name}, so its published {key} of {factor} applies"
                )
            }));
            own.or(from_catalogue.map(|(_, factor)| factor)).unwrap_or(0.0)
        };
        let toll_factor =
            settle("toll factor", self.network.toll_factor.or(tags.toll_factor), |entry| {
                entry.toll_factor
            });
        let distance_factor = settle(
            "distance factor",
            self.network.distance_factor.or(tags.distance_factor),
            |entry| entry.distance_factor,
        );
        (self.network.toll_factor, self.network.distance_factor) =
            (Some(toll_factor), Some(distance_factor));
        CostFactors { toll_factor, distance_factor }
    }
}

impl Model {
    /// Makes up trips for a real place that has none.
    pub fn add_default_demand(&mut self) -> Result<()> {
        let is_bare = self.demand.is_none() && self.provenance.format.is_a_real_place();
        gravity::usual_trips(&self.network)
            .filter(|_| is_bare)
            .map_or(Ok(()), |count| self.make_up_demand(count))
    }

    fn make_up_demand(&mut self, count: f64) -> Result<()> {
        let source = &mut self.provenance.demand;
        source.synthetic_trips = Some(count);
        let demand =
            gravity::trips(&self.network, self.factors, count, *source.seed.get_or_insert(1));
        let demand = demand
            .and_then(|builder| builder.build(source.scale))
            .map_err(|error| error.in_file(&self.provenance.network.path))?;
        self.demand = Some(demand.labelled(true));
        Ok(())
    }

    /// Checks that every pair has a route, or sets aside those that have none if asked to.
    pub fn into_game(self) -> Result<Loaded> {
        let Self { network, demand, factors, mut provenance } = self;
        let unreachable = if provenance.demand.skip_unreachable {
            Unreachable::Skip
        } else {
            Unreachable::Refuse
        };
        let missing = || {
            error!("found no trips beside it; name them with --demand (in a scenario, demand.path)")
        };
        let game = demand
            .ok_or_else(missing)
            .and_then(|demand| Game::new(network, demand, factors, unreachable));
        let game = game.map_err(|error| error.in_file(&provenance.network.path))?;
        if let skipped @ [_, ..] = game.demand().unreachable() {
            let (trips, pairs) = (game.demand().counts().unreachable, skipped.len());
            provenance
                .warnings
                .push(format!("skipped {trips} trips with no route, in {pairs} pairs"));
        }
        if game.demand().is_synthetic() {
            provenance.warnings.push("the demand is synthetic: it comes from a gravity model, not from any survey or count".into());
        }
        Ok(Loaded { game, provenance })
    }
}
