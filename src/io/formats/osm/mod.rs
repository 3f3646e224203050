//! OpenStreetMap files. Times come out in minutes, lengths in kilometres, capacities per hour.
//!
//! A file is read twice: for its roads and restrictions, and then for just those roads' nodes. So
//! memory follows the roads, and not the file.

mod destination;
mod directions;
mod driving_side;
mod elements;
mod junctions;
mod lanes;
mod pbf;
mod pieces;
mod restrictions;
mod simplify;
mod snap;
mod speeds;
mod tags;
mod xml;

use std::path::Path;

use geo::{Intersects, Point};
use rustc_hash::{FxHashMap, FxHashSet};

use super::classes::Classes;
use super::notes::Notes;
use super::roads::{Import, Roads, Snapped, TripEnds};
use super::source::NetworkSource;
use crate::support::error::{Result, error};
use elements::{OsmElements, Place, Wanted};
use simplify::{largest_part, simplify};
pub use tags::{Access, Tags, listed};

/// The ends of trips stay nodes, even in the middle of a road.
pub fn read(
    source: &NetworkSource,
    classes: &Classes,
    ends: TripEnds,
    notes: &mut Notes,
) -> Result<Roads> {
    let (path, clip) = (&source.path, source.clip.as_ref());
    let area = clip.map(super::geojson::read_area).transpose()?;
    let is_inside =
        |position| area.as_ref().is_none_or(|area| area.intersects(&Point::from(position)));
    let (mut roads, mut places) = gather(path, classes)?;
    if !ends.points.is_empty() {
        snap::subdivide(&mut roads.ways, &mut places);
    }
    let cut = |is_needed: &dyn Fn(&str) -> bool| {
        let mut import = Import::default();
        roads.dropped.iter().for_each(|(reason, &count)| import.drop_count(reason, count));
        let mut pieces = pieces::cut(&roads.ways, &places, is_inside, is_needed, &mut import)?;
        let unused =
            roads.restrictions.iter().filter(|rule| !restrictions::apply(rule, &mut pieces));
        import.drop_count(
            "turn restrictions that are malformed or not on kept roads",
            unused.count(),
        );
        let kept = largest_part(&pieces.network, |_| true);
        Ok::<_, crate::Error>((pieces, kept, import))
    };
    let mut nearest = Vec::new();
    if !ends.points.is_empty() {
        let (pieces, kept, _) = cut(&|_| false)?;
        let nodes = snap::nearest_nodes(ends.points, &roads.ways, &places, &pieces, &kept);
        nearest.extend(nodes.into_iter().map(|id| id.map(|id| id.to_string())));
    }
    let snapped_to: FxHashSet<&str> = nearest.iter().flatten().map(String::as_str).collect();
    let is_needed = |name: &str| snapped_to.contains(name) || (ends.is_named)(name);
    let (pieces, mut kept, mut import) = cut(&is_needed)?;

    let before = pieces.network.kilometres().unwrap_or(0.0);
    let (short_cuts, has_visited_areas) =
        destination::drop_unused(&pieces.network, &mut kept, &is_needed);
    let mut network = simplify(pieces.network, kept, is_needed)?;
    import.connected_km = network.kilometres();
    import.drop_km("destination-only roads where no trip starts or ends", short_cuts);
    import.drop_km(
        "roads outside the largest strongly connected part",
        before - short_cuts - network.kilometres().unwrap_or(0.0),
    );
    if network.link_count() == 0 {
        let hint = match clip {
            _ if places.is_empty() && !roads.ways.is_empty() => {
                ": the file has ways, but none of their nodes"
            }
            Some(_) => " in the clipped area",
            None => "",
        };
        return Err(error!("there are no connected roads that cars may use{hint}"));
    }
    if has_visited_areas {
        network = destination::close_to_through_traffic(&network, &is_needed)?;
    }
    junctions::add_defaults(&mut network, (&roads.ways, &places), source, &mut import)?;
    if let Some(count) = roads.dropped.get(elements::FERRIES) {
        notes.warn(
            path,
            format!("ferries are not modelled, so {count} that carry cars are left out"),
        );
    }
    let snap = |name: &Option<String>| match name {
        Some(name) => network.find_node(name).map_or(Snapped::CutOff, Snapped::At),
        None => Snapped::FarAway,
    };
    Ok(Roads { snapped: nearest.iter().map(snap).collect(), network, import, ..Roads::default() })
}

/// The roads with their restrictions, and their nodes.
fn gather(path: &Path, classes: &Classes) -> Result<(OsmElements, FxHashMap<i64, Place>)> {
    let (is_pbf, mut decoded) = (super::text::extension(path) == "pbf", Vec::new());
    let mut gather = |wanted: Wanted| {
        if is_pbf { pbf::gather(path, wanted, &mut decoded) } else { xml::gather(path, wanted) }
    };
    let mut roads = gather(Wanted::Roads(classes))?;
    let mut seen = FxHashSet::default();
    roads.ways.retain(|way| seen.insert(way.id));
    let wanted: FxHashSet<_> =
        roads.ways.iter().flat_map(|way| way.nodes.iter().copied()).collect();
    let nodes = gather(Wanted::Nodes(&wanted, roads.node_span))?;
    if roads.has_history || nodes.has_history {
        return Err(error!(
            "this is a history file, with several versions of its elements; take one date from it, as `osmium time-filter` does"
        ));
    }
    let places = std::mem::take(&mut roads.places).into_iter().chain(nodes.places).collect();
    Ok((roads, places))
}
