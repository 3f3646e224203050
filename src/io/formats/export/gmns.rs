//! A model as GMNS tables, with every column that the spec's schemas have.
//!
//! Each quantity is written once, so that editing it has its effect. `VDF_fftt1` holds a time only
//! where no length and speed can.

use super::gmns_junctions;
use super::output::{Export, bpr_of, zones_of};
use crate::io::formats::model::Model;
use crate::io::table::Table;
use crate::model::network::{LinkId, Network};
use crate::support::error::Result;

const LINK_BLANKS: &str = "geometry_id parent_link_id grade bike_facility ped_facility parking \
    allowed_uses jurisdiction row_width";
/// The highest `free_speed` that the spec allows.
const SPEED_LIMIT: f64 = 200.0;

pub fn write(model: &Model) -> Result<Export> {
    let network = &model.network;
    let zones = Table::default().zones("zone_id", zones_of(model));
    let mut tables = vec![
        ("config", with_blanks(config(model), "currency id_type")),
        ("node", with_blanks(nodes(model), "name z_coord ctrl_type parent_node_id")),
        ("link", with_blanks(links(network)?, LINK_BLANKS)),
        ("zone", with_blanks(zones, "name boundary super_zone")),
    ];
    if let Some(demand) = &model.demand {
        let cells = demand.all_cells();
        let table = Table::default()
            .zones("o_zone_id", cells.iter().map(|cell| cell.origin))
            .zones("d_zone_id", cells.iter().map(|cell| cell.destination))
            .numbers("volume", cells.iter().map(|cell| cell.trips));
        tables.push(("demand", table));
    }
    let junctions = gmns_junctions::tables(network).into_iter();
    tables.extend(junctions.map(|(name, table, blanks)| (name, with_blanks(table, blanks))));
    let paths: Vec<_> = network.bans().sequences().iter().filter(|ban| ban.len() > 2).collect();
    if !paths.is_empty() {
        let rows = || {
            (1..).zip(&paths).flat_map(|(path, links)| links.iter().map(move |&link| (path, link)))
        };
        tables.push((
            "banned_path",
            Table::default()
                .counts("path_id", rows().map(|row| row.0))
                .links("link_id", rows().map(|row| row.1)),
        ));
    }
    Ok(Export { tables, ..Export::default() })
}

fn with_blanks(table: Table, names: &str) -> Table {
    let rows = table.rows();
    names.split_whitespace().fold(table, |table, name| table.numbers(name, vec![f64::NAN; rows]))
}

fn config(model: &Model) -> Table {
    let units = model.network.units;
    let [time, length] = units.names().map(|name| name.unwrap_or("unknown".into()));
    Table::default()
        .text("dataset_name", [crate::io::formats::text::stem(&model.provenance.network.path)])
        .text("short_length", ["meter"])
        .text("long_length", [length.replace("metre", "meter")])
        .text("speed", ["kph"])
        .text(
            "crs",
            [units
                .epsg
                .filter(|&code| code != 0)
                .map_or("unknown".into(), |code| code.to_string())],
        )
        .text("geometry_field_format", ["wkt"])
        .text("version_number", ["0.96"])
        .text("time_unit", [time])
        .numbers("toll_factor", [model.factors.toll_factor])
        .numbers("distance_factor", [model.factors.distance_factor])
}

fn nodes(model: &Model) -> Table {
    let (network, zones) = (&model.network, zones_of(model));
    let nodes = || network.graph().node_weights();
    // The spec demands coordinates. Zeros can stand for none only if no node has any.
    let nowhere = (!network.is_placed()).then_some([0.0; 2]);
    Table::default()
        .nodes("node_id", network.graph().node_indices())
        .numbers("x_coord", nodes().map(|node| Some(node.position.or(nowhere)?[0])))
        .numbers("y_coord", nodes().map(|node| Some(node.position.or(nowhere)?[1])))
        .text("node_type", nodes().map(|node| if node.passable { "" } else { "centroid" }))
        .text(
            "zone_id",
            network
                .graph()
                .node_indices()
                .map(|node| if zones.contains(&node) { network.zone_name(node) } else { "" }),
        )
}

fn links(network: &Network) -> Result<Table> {
    let ids = || network.graph().edge_indices();
    let curves = ids().map(|link| bpr_of(network, link)).collect::<Result<Vec<_>>>()?;
    let lanes = |link: LinkId| network.road(link).lanes.map_or(1.0, |lanes| lanes.round().max(1.0));
    let geometry = |link: LinkId| {
        let points: Vec<_> =
            network.line_of(link).iter().map(|[x, y]| format!("{x} {y}")).collect();
        if network.road(link).shape.is_empty() {
            String::new()
        } else {
            format!("LINESTRING({})", points.join(","))
        }
    };
    let speed = |link: LinkId| {
        Some(
            3.6 * network.graph()[link].length * network.units.metres?
                / (curves[link.index()].time() * network.units.seconds?),
        )
        .filter(|&speed| speed > 0.0 && speed <= SPEED_LIMIT)
    };
    Ok(Table::default()
        .links("link_id", ids())
        .text("name", ids().map(|link| &network.road(link).name))
        .nodes("from_node_id", ids().map(|link| network.ends(link).0))
        .nodes("to_node_id", ids().map(|link| network.ends(link).1))
        .text("directed", ids().map(|_| "true"))
        .text("geometry", ids().map(geometry))
        .counts("dir_flag", ids().map(|_| 1))
        .numbers("length", ids().map(|link| network.graph()[link].length))
        .text("facility_type", ids().map(|link| &network.road(link).class))
        .numbers("capacity", ids().map(|link| curves[link.index()].capacity() / lanes(link)))
        .numbers("free_speed", ids().map(speed))
        .counts("lanes", ids().map(|link| lanes(link) as usize))
        .numbers("toll", ids().map(|link| network.graph()[link].toll))
        .text("osm_way_ids", ids().map(|link| network.road(link).way_ids()))
        .numbers(
            "VDF_fftt1",
            ids().map(|link| speed(link).is_none().then(|| curves[link.index()].time())),
        )
        .numbers("VDF_alpha1", curves.iter().map(|curve| curve.b()))
        .numbers("VDF_beta1", curves.iter().map(|curve| curve.power())))
}
