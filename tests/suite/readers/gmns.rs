//! GMNS as its tools write it.

use wardrop::formats::{self, NetworkSource};
use wardrop::network::{LaneUse, LinkId};

use super::cases::{assert_cost, assert_warns, bpr, case};
use crate::common::{Desk, assert_all_near, assert_near, public, shipped};

#[test]
fn no_route_crosses_zones_that_are_laid_out_as_centroids() {
    let case = case("gmns/zones_crossed");
    assert_cost(&case.solve("."), 10_000.0);
    assert_eq!(case.solve(". --through-zones true").figure("equilibrium.total_cost"), 0.0);
}

#[test]
fn the_link_file_that_is_named_is_the_one_that_is_read() {
    assert_cost(&case("gmns/named_file").solve("link_widened.csv"), 1000.0 * bpr(0.89, 1.0, 3.0));
}

#[test]
fn capacity_is_for_the_whole_link_only_where_that_is_shown_or_said() {
    let case = case("gmns/whole_link_capacity");
    case.refuse("equilibrium .", &["per lane", "--capacity-per link"]);
    for (per, capacity) in [("link", 5400.0), ("lane", 16_200.0)] {
        assert_eq!(
            case.solve(&format!(". --capacity-per {per}")).column("links", "capacity"),
            [capacity]
        );
    }
    case.desk.write("osm/node.csv", "node_id,x_coord,y_coord\n1,10,50\n2,10.01,50\n");
    case.desk.write(
        "osm/link.csv",
        "link_id,osm_way_id,from_node_id,to_node_id,directed,length,facility_type,free_speed,lanes,capacity\n\
         1,7,1,2,1,715,tertiary,50,2,2400\n2,7,2,1,1,715,tertiary,50,1,1200\n",
    );
    assert_eq!(case.solve("osm").column("links", "capacity"), [2400.0, 1200.0]);
}

#[test]
fn the_map_shows_the_unit_of_length() {
    let case = case("gmns/metres");
    assert_cost(&case.solve("lonlat"), 1000.0 * bpr(0.715, 1.0, 1.0));
    let day = |options: &str| case.run(&format!("simulate fftt --trips s.csv{options}")).tables();
    assert_eq!(day(""), day(" --length-unit metre"));

    // With no map, hours on one link show that its length is not in miles.
    case.desk.write(
        "bare/link.csv",
        "from_node_id,to_node_id,length,free_speed,capacity\n1,2,715,60,900\n",
    );
    case.refuse("inspect bare/link.csv", &["--length-unit metre"]);
}

#[test]
fn side_tables_apply_or_are_named() {
    let case = case("gmns/side_tables");
    assert_eq!(case.solve("zones").column("links", "flow"), [0.0, 0.0, 1000.0]);
    assert_near(case.solve("period").column("pairs", "cost")[0], bpr(0.89, 1.0, 1.0), 1e-12);
    assert_eq!(case.solve("modes").figure("trips.total"), 2000.0);
    // The way by node 3 takes 2 minutes and its turn 2 more, so all take the link of 3.
    assert_cost(&case.solve("penalty"), 3000.0);

    for name in ["link.csv", "node.csv", "demand.csv"] {
        let text = std::fs::read(shipped(&format!("tests/cases/gmns/named_file/{name}")));
        case.desk.write(&format!("more/{name}"), text.unwrap());
    }
    for name in ["link_tod.csv", "settings.yml", "link_performance.csv"] {
        case.desk.write(&format!("more/{name}"), "a");
    }
    assert_warns(&case.solve("more"), "these files are not used: link_tod.csv, settings.yml\n");
}

#[test]
fn a_zone_of_several_nodes_uses_one_that_is_connected() {
    let case = case("gmns");
    case.desk.write(
        "z/node.csv",
        "node_id,zone_id,x_coord,y_coord\n1,A,0,0\n2,A,500,0\n3,A,900,0\n4,B,999,0\n",
    );
    case.desk.write(
        "z/link.csv",
        "from_node_id,to_node_id,directed,vdf_fftt,capacity\n3,4,0,1,9\n3,2,1,1,9\n2,1,1,1,9\n",
    );
    case.desk.write("z/demand.csv", "o_zone_id,d_zone_id,volume\nA,B,5\nB,A,\n");
    assert_eq!(case.solve("z").column("links", "flow"), [5.0, 0.0, 0.0, 0.0]);
}

#[test]
fn a_written_scenario_keeps_the_period_and_the_modes() {
    for folder in ["period", "modes"] {
        let desk = Desk::new();
        let first = desk.run(
            &desk.scenario(&shipped(&format!("tests/cases/gmns/side_tables/{folder}")), "days = 1"),
            &[],
        );
        assert_eq!(desk.run(&first.path("scenario.toml"), &[]).tables(), first.tables());
    }
}

#[test]
fn without_directed_a_dir_flag_of_zero_is_two_way() {
    assert_cost(&case("gmns/dir_flag").solve("."), 100.0 * bpr(0.86, 100.0, 1800.0));
}

#[test]
fn other_titles_footways_and_excels_letters_change_nothing() {
    let good = case("gmns/defaults").solve("good").figure("equilibrium.total_cost");
    assert_near(good, 20_780.0, 0.5);
    for (folder, input) in [("gmns/defaults", "bad"), ("gmns/footway", "."), ("gmns/excel", ".")] {
        assert_cost(&case(folder).solve(input), good);
    }
}

#[test]
fn mode_letters_sketches_and_shared_ids_are_read() {
    assert_cost(&case("gmns/refused").solve("mode_c"), 1000.0 * bpr(0.89, 1.0, 1.0));
    assert_cost(&case("gmns/refused").solve("schematic"), 11_500.0);
    for input in ["modes --length-unit km", "named --length-unit km", "modes"] {
        let outcome = case("gmns/aequilibrae").solve(&format!("{input} --demand trips.csv"));
        assert_eq!(outcome.cells("links", "link_id"), ["1", "1:back"]);
        assert_cost(&outcome, 2000.0 * bpr(0.822, 2.0, 1.0));
    }
    let case = case("gmns");
    case.desk
        .write("link.csv", "from_node_id,to_node_id,vdf_fftt,capacity,allowed_uses\n1,2,1,9,pkw\n");
    case.refuse("inspect link.csv", &["line 2", "\"pkw\" includes cars"]);
}

#[test]
fn lengths_and_points_are_measured_in_any_known_system() {
    for folder in ["crs_degrees", "crs_mercator"] {
        let case = case(&format!("gmns/{folder}"));
        assert_eq!(case.inspect(".")["links"], 1);
        case.desk.write("points.csv", "o_lon,o_lat,d_lon,d_lat\n13.001,52,13.009,52\n");
        assert_eq!(case.solve(". --demand points.csv").column("links", "flow"), [1.0]);
    }
}

#[test]
fn movements_with_lanes_become_turn_lanes() {
    let desk = Desk::new();
    desk.write("node.csv", "node_id\n1\n2\n3\n4\n");
    desk.write(
        "link.csv",
        "link_id,from_node_id,to_node_id,vdf_fftt,capacity\nin,1,2,1,9\nleft,2,3,1,9\non,2,4,1,9\n",
    );
    desk.write(
        "movement.csv",
        "node_id,ib_link_id,start_ib_lane,end_ib_lane,ob_link_id\n2,in,-1,1,left\n2,in,1,3,on\n",
    );
    desk.write("lane.csv", "link_id,lane_num,allowed_uses\nin,1,auto\nin,3,bus\n");
    let source = NetworkSource { path: desk.path("").into(), ..Default::default() };
    let network = formats::read_network(&source, |_| false).unwrap().network;
    let [into, left, on] = [0, 1, 2].map(LinkId::new);
    assert_eq!(
        network.road(into).turn_lanes,
        [vec![left], vec![left, on], vec![on]].map(LaneUse::Onto)
    );
}

#[test]
fn an_export_has_the_specs_columns_and_its_lanes_and_speeds_take_effect() {
    let case = case("gmns/defaults");
    let (before, export) = (case.solve("good"), case.run("convert good --to gmns"));
    assert!(
        export.text("link.csv").contains("row_width")
            && export.text("zone.csv").contains("super_zone")
    );
    let mut table = csv::Reader::from_path(export.path("link.csv")).unwrap();
    let titles = table.headers().unwrap().clone();
    let rows: Vec<_> = table.records().map(Result::unwrap).collect();
    let mut edited = csv::Writer::from_path(export.path("link.csv")).unwrap();
    edited.write_record(&titles).unwrap();
    for row in rows {
        let cell = |(title, cell): (&str, &str)| match title {
            "lanes" | "free_speed" => (2.0 * cell.parse::<f64>().unwrap()).to_string(),
            _ => cell.into(),
        };
        edited.write_record(titles.iter().zip(&row).map(cell)).unwrap();
    }
    edited.flush().unwrap();
    let after = case.solve(&export.path(""));
    assert_eq!(after.stderr, "");
    for (column, factor) in [("capacity", 2.0), ("free_flow_time", 0.5)] {
        let expected: Vec<_> =
            before.column("links", column).iter().map(|value| factor * value).collect();
        assert_all_near(&after.column("links", column), &expected, 1e-9);
    }
}

#[test_with::env(WARDROP_DATA)]
#[test]
fn roanoke_has_a_link_per_row_and_centroids_that_no_route_crosses() {
    let source = NetworkSource { path: public("gmns/roanoke").into(), ..Default::default() };
    let network = formats::read_network(&source, |_| false).unwrap().network;
    // All of its 8,863 rows but the 13 that are only for walking and cycling.
    assert_eq!((network.link_count(), network.zones().len()), (8850, 205));
    assert!(network.zones().all(|zone| !network.graph()[zone].passable));
    assert_eq!(network.units.metres, Some(1609.344));
}
