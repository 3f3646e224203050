//! Tables of links and of trips.

use super::cases::{assert_cost, assert_warns, bpr, case};
use crate::common::{Desk, assert_near, gzipped, public};

#[test]
fn an_id_is_never_a_number_of_trips() {
    let case = case("tables/id_column");
    assert_eq!(case.solve("a_net.tntp --demand agents.csv").figure("trips.total"), 3.0);
    assert_eq!(case.solve("map.osm --demand places.csv").figure("trips.total"), 2.0);

    case.desk.write("list.csv", "trip_id,origin,destination,depart_time\n7,1,3,450\n8,1,3,460\n");
    let listed = case.solve("a_net.tntp --demand list.csv");
    assert_eq!(listed.figure("trips.total"), 2.0);
    assert_warns(&listed, "the trips of all periods are added up");
    for (table, words) in [
        ("origin,destination,hour\n1,3,7\n", "lacks the column trips"),
        ("origin,destination,x\n1,3,7\n1,3,8\n", "--matrix"),
    ] {
        case.desk.write("doubt.csv", table);
        case.refuse("equilibrium a_net.tntp --demand doubt.csv", &[words]);
    }
}

#[test]
fn vehicles_are_counted_under_any_usual_title() {
    let outcome = case("tables/count_column").run("simulate a_net.tntp --trips s.csv");
    assert_eq!(outcome.figure("events.vehicles"), 50.0);
}

#[test]
fn a_comma_that_could_group_thousands_is_refused() {
    case("tables/thousands").refuse("equilibrium g --demand d.csv", &["line 3", "thousands"]);
}

#[test]
fn columns_of_links_are_found_by_their_titles() {
    for file in ["a.txt", "b.txt", "c.txt"] {
        assert_cost(&case("tables/link_titles").solve(&format!("{file} --demand d.csv")), 3450.0);
    }
    let case = case("tables/link_csv");
    assert_cost(&case.solve("net.csv --demand d.csv"), 3450.0);
    for (name, table) in [
        ("cube.csv", "A,B,Capacity,Time\n1,2,1000,3\n"),
        (
            "units.csv",
            "FromNode;ToNode;Length (m);Speed (km/h);Capacity (veh/h)\n1;2;2500;50;1000\n",
        ),
        ("lanes.dat", "from to capacity_per_lane lanes fftt\n 1   2  500  2  3\n"),
        (
            "sides.csv",
            "a_node,b_node,direction,capacity_ab,capacity_ba,time_ab,time_ba\n2,1,0,9,1000,7,3\n",
        ),
        (
            "odd.tntp",
            "<END OF METADATA>\n~\ta_node\tb_node\tfft\tlength\tcapacity\tb\tpower\n1 2 3 2 1000 0.15 4 ;\n",
        ),
    ] {
        case.desk.write(name, table);
        assert_cost(&case.solve(&format!("{name} --demand d.csv")), 3450.0);
    }
    case.desk.write("extra.csv", "from,to,capacity,time,preload\n1,2,1000,3,400\n");
    assert_warns(&case.solve("extra.csv --demand d.csv"), "these columns are not used: preload");
    for (table, words) in [
        ("from,to,kap,time\n1,2,1000,3\n", "line 2: this link has no capacity"),
        ("from,to,capacity,time\n1,2,1000,3\n2,1,,3\n", "line 3: this link has no capacity"),
        ("from,to,capacity,length,speed\n1,2,1000,2500,50\n", "--length-unit"),
    ] {
        case.desk.write("doubt.csv", table);
        case.refuse("equilibrium doubt.csv --demand d.csv", &[words]);
    }
}

#[test]
fn a_table_without_zones_is_asked_whether_its_trip_ends_are_centroids() {
    let case = case("tables");
    let spokes = (1..=3)
        .flat_map(|zone| [4, 5].map(|node| format!("{zone},{node},9,1,0\n{node},{zone},9,1,0\n")));
    let links = format!(
        "from,to,capacity,time,b\n{}4,6,9,5,0\n6,5,9,5,0\n7,4,9,0,0\n5,8,9,0,0\n",
        spokes.collect::<String>()
    );
    case.desk.write("net.csv", links);
    case.desk.write("d.csv", "o,d,trips\n1,2,1\n2,3,1\n");
    case.refuse("equilibrium net.csv --demand d.csv", &["centroids", "--through-zones"]);
    assert_cost(&case.solve("net.csv --demand d.csv --through-zones false"), 4.0);
}

#[test]
fn trips_come_from_text_and_workbooks() {
    let case = case("tables/demand_forms");
    case.desk.write("spaces.dat", "origin  destination  trips\n1  2  1000\n");
    case.desk.write("blocks.txt", "Origin 1\n2 : 1000;\n");
    for file in ["demand.txt", "init.csv", "oid.csv", "od.xlsx", "spaces.dat", "blocks.txt"] {
        assert_cost(&case.solve(&format!("a_net.tntp --demand {file}")), 1150.0);
    }
    // Its sheets have the trips as the number 1.234, as the text 1.000, and as a square.
    let sheets = "a_net.tntp --demand sheets.xlsx";
    case.refuse(&format!("equilibrium {sheets}"), &["the sheets number, text, square", "--matrix"]);
    case.refuse(&format!("equilibrium {sheets} --matrix text"), &["line 2", "thousands"]);
    for (sheet, trips) in [("number", 1.234), ("square", 7.0)] {
        assert_eq!(case.solve(&format!("{sheets} --matrix {sheet}")).figure("trips.total"), trips);
    }
    case.desk.write("cut.xlsx", "PK\u{3}\u{4}");
    case.refuse("equilibrium a_net.tntp --demand cut.xlsx", &["not a whole Excel workbook"]);
    case.refuse("equilibrium a_net.tntp --demand init.csv --lookup zones", &["no effect"]);
}

#[test]
fn a_matrix_may_have_totals_and_need_not_be_square() {
    let case = case("tables");
    let spokes = ["a", "b", "c", "d"].map(|zone| format!("{zone},hub,9,1\nhub,{zone},9,1\n"));
    case.desk.write("net.csv", format!("from,to,capacity,time\n{}", spokes.concat()));
    let input = "net.csv --through-zones true --demand m.csv";
    let (a, b, c) = ("a,0,100,200", "b,300,0,400", "c,500,600,0");
    for (table, trips) in [
        (format!(",a,b,c,Oi\n{a},301\n{b},700\n{c},1099\nDj,800,700,600,2100\n"), 2100.0),
        (format!(",a,b,c,Summe\n{a},300\n{b},700\n{c},1100\nSumme,800,700,600,\n"), 2100.0),
        (
            format!(
                ",a,b,c,sum,new sum\n{a},300,9\n{b},700,9\n{c},1100,9\nsum,800,700,600,,\nnew sum,9,9,9,,\n"
            ),
            2100.0,
        ),
        (format!(",a,b,c,sent\n{a},300\n{b},700\n{c},1100\n"), 2100.0),
        (format!(",a,b,c\n{a}\n{b}\n{c}\nreceived,800,700,600\n"), 2100.0),
        // Zone d receives as much as all the others together, but it is a zone.
        (format!(",a,b,c,d\n{a},300\n{b},700\n{c},1100\nd,1,1,1,0\n"), 4203.0),
        (format!(",a,b,c\n{a}\nd,1,2,3\n{c}\n"), 1406.0),
    ] {
        case.desk.write("m.csv", &table);
        assert_eq!(case.solve(input).figure("trips.total"), trips, "{table}");
    }
    for (table, words) in [
        (format!(",a,b,c,target\n{a},400\n{b},900\n{c},900\n"), "delete its column"),
        (format!(",a,b,c\n{a}\n{b}\n{c}\ntarget,900,900,900\n"), "delete its row"),
        (format!(",a,b,c\n{a}\n{b}\n{b}\n"), "line 4: \"b\" heads two rows"),
        // This is a long table with no header.
        ("1,3,100\n3,1,50\n2,1,50\n100,1,5\n".into(), "not square"),
    ] {
        case.desk.write("m.csv", table);
        case.refuse(&format!("equilibrium {input}"), &[words]);
    }
}

#[test]
fn an_observed_route_that_is_once_spelt_another_way_is_named() {
    let case = case("tables");
    let days = [(1, 0.5), (2, 0.4), (3, 0.35), (4, 0.3)]
        .map(|(day, share)| format!("p,{day},north,{share},2\np,{day},south,{},1\n", 1.0 - share));
    let table = format!("player,day,route,share,loss\n{}", days.concat());
    case.desk.write("seen.csv", &table);
    assert!(!case.run("fit seen.csv").stderr.contains("alone has"));
    case.desk.write("seen.csv", table.replace("1,north", "1,North"));
    assert_warns(
        &case.run("fit seen.csv"),
        r#"line 2 alone has the route "North", in place of "north""#,
    );
}

#[test]
fn a_comment_that_denies_it_does_not_make_capacity_per_lane() {
    let case = case("tables/per_lane_comment");
    assert_eq!(case.solve("t_net.tntp").column("links", "capacity"), [1000.0]);
    assert_eq!(case.solve("t_net.tntp --capacity-per lane").column("links", "capacity"), [3000.0]);
}

#[test]
fn a_matrix_without_a_lookup_runs_between_the_networks_zones() {
    let outcome = case("tables/omx_zones").solve(". --demand d.omx");
    assert_eq!(
        (outcome.cells("pairs", "origin"), outcome.cells("pairs", "destination")),
        (vec!["101".into()], vec!["102".into()])
    );
    assert_cost(&outcome, 100.0 * bpr(6.848, 100.0, 1800.0));
}

#[test]
fn other_formats_are_read_or_named() {
    let case = case("tables/other_formats");
    for (file, format) in [
        ("geom.osm", "osm"),
        ("network.xml", "matsim"),
        ("roads.geojson", "geojson"),
        ("s.net.xml", "sumo"),
    ] {
        assert_eq!(case.inspect(file)["format"], format);
    }
    case.refuse("inspect g.graphml", &["GraphML", "delay is missing"]);
    for (name, text, format) in [
        ("a.net", "$VISION\n* a network\n", "Visum"),
        ("a.edg.xml", "<edges/>", "SUMO's plain XML"),
        ("a.xml", "<population/>", "<population>"),
        ("a.json", r#"{"osm3s": {}, "elements": []}"#, "Overpass JSON"),
        ("a.xodr", "", "OpenDRIVE"),
        ("a.zip", "", "archive"),
        ("a.bin", "\0\u{1}\0\0", "binary"),
    ] {
        case.desk.write(name, text);
        case.refuse(&format!("inspect {name}"), &[format, "does not read"]);
    }
}

#[test]
fn a_small_archive_of_blank_lines_is_refused_at_once() {
    let desk = Desk::new();
    let blank = gzipped(&vec![b'\n'; 1 << 20]).repeat(2000);
    desk.refuse(&["inspect", &desk.write("a_net.tntp.gz", blank)], &["blank space"]);
}

#[test_with::env(WARDROP_DATA)]
#[test]
fn a_catalogued_network_keeps_its_factors_with_windows_line_ends() {
    let (desk, text) =
        (Desk::new(), std::fs::read_to_string(public("tntp/ChicagoSketch_net.tntp")));
    let copy =
        desk.write("copy_net.tntp", format!("\u{feff}{}", text.unwrap().replace('\n', "\r\n")));
    assert_near(desk.inspect(&[&copy])["distance_factor"].as_f64().unwrap(), 0.04, 0.0);
}
