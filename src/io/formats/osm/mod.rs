//! OpenStreetMap files. Times come out in minutes, lengths in kilometres, capacities per hour.
//!
//! A file is read twice: for its roads and restrictions, and then for just those roads' nodes. So
//! memory follows the roads, and not the file.

mod elements;
mod pbf;
mod pieces;
mod restrictions;
mod tags;
mod xml;

use std::path::Path;

use geo::{Intersects, Point};
use rustc_hash::FxHashSet;

use super::classes::Classes;
use super::cleanup::simplify;
use super::roads::{Import, Roads};
use super::source::Clip;
use crate::support::error::{Result, error};
use elements::Wanted;
pub use tags::Tags;

/// Nodes whose id `is_needed` stay nodes, even in the middle of a road.
pub fn read(
    path: &Path,
    classes: &Classes,
    clip: Option<&Clip>,
    is_needed: impl Fn(&str) -> bool,
) -> Result<Roads> {
    let area = clip.map(super::geojson::read_area).transpose()?;
    let gather = if super::text::extension(path) == "pbf" { pbf::gather } else { xml::gather };
    let read = || {
        let mut roads = gather(path, Wanted::Roads(classes))?;
        let mut seen = FxHashSet::default();
        roads.ways.retain(|way| seen.insert(way.id));
        let wanted: FxHashSet<_> =
            roads.ways.iter().flat_map(|way| way.nodes.iter().copied()).collect();
        let places = gather(path, Wanted::Nodes(&wanted))?.places.into_iter().collect();

        let mut import = Import::default();
        roads.dropped.iter().for_each(|(reason, &count)| import.drop_count(reason, count));
        let is_inside = |position: [f64; 2]| {
            area.as_ref().is_none_or(|area| area.intersects(&Point::from(position)))
        };
        let mut pieces = pieces::cut(&roads.ways, &places, is_inside, &is_needed, &mut import)?;
        let unused = roads
            .restrictions
            .iter()
            .filter(|restriction| !restrictions::apply(restriction, &mut pieces))
            .count();
        import.drop_count("turn restrictions that are malformed or not on kept roads", unused);

        let before = pieces.network.kilometres().unwrap_or(0.0);
        let network = simplify(pieces.network, &is_needed)?;
        import.connected_km = network.kilometres();
        import.drop_km(
            "roads outside the largest strongly connected part",
            before - network.kilometres().unwrap_or(0.0),
        );
        if network.link_count() == 0 {
            return Err(error!(
                "there are no connected roads that cars may use{}",
                if clip.is_some() { " in the clipped area" } else { "" }
            ));
        }
        Ok(Roads { network, import, ..Roads::default() })
    };
    read().map_err(|error| error.in_file(path))
}
