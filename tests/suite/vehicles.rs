//! One day, vehicle by vehicle: hand-worked timelines.

use wardrop::delay::{Bpr, Delay};
use wardrop::network::{self, LaneUse, Link, LinkId, Network, units::Units};
use wardrop::vehicles::{Fleet, Incident, Roadways, Settings, Vehicle, drive};

use crate::common::{Desk, Outcome, assert_all_near, assert_near, shipped};

/// Each link is its ends, its seconds, its headway in seconds, and the vehicles that it holds.
pub type Road = (&'static str, f64, f64, f64);

fn network(desk: &Desk, roads: &[Road]) -> String {
    let link = |&(ends, time, headway, room): &Road| {
        let (from, to) = ends.split_at(1);
        format!(
            "{{ from = '{from}', to = '{to}', lanes = 1, length = {}, bpr = {{ time = {time}, capacity = {} }} }},\n",
            7.5 * room,
            3600.0 / headway
        )
    };
    desk.write(
        "roads.toml",
        format!(
            "time_unit = 'second'\nlength_unit = 'metre'\nlinks = [\n{}]",
            roads.iter().map(link).collect::<String>()
        ),
    )
}

/// The same roads for the library. Each has one lane, unless `edit` changes that.
pub fn network_of(roads: &[Road], edit: impl Fn(&str, &mut network::Road)) -> Network {
    let mut network = Network::default();
    network.units = Units { seconds: Some(1.0), metres: Some(1.0), epsg: None };
    for &(ends, time, headway, room) in roads {
        let [from, to] = [&ends[..1], &ends[1..]].map(|name| network.add_node(name).unwrap());
        let mut road = network::Road { lanes: Some(1.0), ..Default::default() };
        edit(ends, &mut road);
        let length = 7.5 * room / road.lanes.unwrap_or(2.0 / headway).max(1.0);
        let delay = Delay::Bpr(Bpr::new(time, 3600.0 / headway, 0.15, 4.0).unwrap());
        let link = Link { length, road: Some(Box::new(road)), ..Link::new(delay) };
        network.add_link(from, to, link).unwrap();
    }
    network
}

pub fn roadways_of(network: &Network) -> Roadways {
    Roadways::new(network, &Settings::default()).unwrap()
}

/// A car for each departure and route, which is spelt as its nodes.
pub fn fleet_of<'a>(network: &Network, trips: impl IntoIterator<Item = (f64, &'a str)>) -> Fleet {
    let mut fleet = Fleet::default();
    for (depart_s, nodes) in trips {
        let node = |index: usize| network.node(&nodes[index..=index]).unwrap();
        let link = |index| network.graph().find_edge(node(index - 1), node(index)).unwrap();
        let route = fleet.add_route(&(1..nodes.len()).map(link).collect::<Vec<_>>());
        fleet.vehicles.push(Vehicle::car(depart_s, route));
    }
    fleet
}

#[track_caller]
fn simulate(roads: &[Road], trips: &str, options: &[&str]) -> Outcome {
    let desk = Desk::new();
    let trips = desk.write("trips.csv", format!("depart_s,vehicles,nodes\n{trips}"));
    desk.succeed(
        &[&["simulate", &network(&desk, roads), "--trips", &trips, "--per-trip"], options].concat(),
    )
}

fn arrivals(outcome: &Outcome) -> Vec<f64> {
    outcome.column("trips", "arrive_s")
}

fn times(count: u32, time: impl Fn(f64) -> f64) -> Vec<f64> {
    (0..count).map(|vehicle| time(vehicle.into())).collect()
}

#[test]
fn a_bottleneck_follows_the_cumulative_curves() {
    // A vehicle a second meets a link that takes one every three: the nth waits 2n.
    let trips: String = (0..100).map(|second| format!("{second},1,a b c\n")).collect();
    let outcome = simulate(&[("ab", 60.0, 1.0, 200.0), ("bc", 30.0, 3.0, 50.0)], &trips, &[]);
    assert_all_near(&arrivals(&outcome), &times(100, |n| 90.0 + 3.0 * n), 1e-9);
    assert_near(outcome.figure("events.mean_trip_seconds"), 90.0 + 99.0, 1e-9);
    assert_near(300.0 * outcome.column("link_periods", "queue").iter().sum::<f64>(), 9900.0, 1e-6);
    assert_near(outcome.column("link_periods", "travel_time_s")[0], 60.0 + 99.0, 1e-9);
    assert_eq!(
        [
            outcome.figure("events.link_traversals"),
            outcome.column("periods", "arrived").iter().sum()
        ],
        [200.0, 100.0]
    );
}

#[test]
fn a_table_of_trips_gives_each_entry_and_can_be_replayed() {
    let desk = Desk::new();
    let roads = network(&desk, &[("ab", 10.0, 1.0, 9.0), ("bc", 5.0, 3.0, 9.0)]);
    let replay = |trips: &str| {
        let trips = desk.write("trips.csv", trips);
        desk.succeed(&["simulate", &roads, "--trips", &trips, "--per-trip"]).text("trips.csv")
    };
    let written = replay("depart_s,vehicles,nodes\n0.1,2,a b c\n");
    assert!(
        written.contains(",1 2,0.1 10.1\n") && written.contains(",1 2,1.1 13.1\n"),
        "{written}"
    );
    assert_eq!(replay(&written), written);
    let lorries = replay("depart_s,vehicles,nodes,size,controlled\n0,2,a b c,2.5,1\n");
    assert!(lorries.contains(",1,1 2,2.5 17.5,2.5\n"), "{lorries}");
    assert_eq!(replay(&lorries), lorries);
}

#[test]
fn a_merge_is_shared_by_capacity() {
    // The links into c have capacities of 2 to 1, so while both queue, two of every three are from a.
    let roads = [("ac", 10.0, 1.0, 200.0), ("bc", 10.0, 2.0, 200.0), ("cd", 10.0, 4.0, 50.0)];
    let arrived = arrivals(&simulate(&roads, "0,60,a c d\n0,60,b c d", &[]));
    let by = |time: f64| {
        [&arrived[..60], &arrived[60..]]
            .map(|group| group.iter().filter(|&&arrival| arrival <= time).count())
    };
    assert_eq!(
        [by(20.0 + 4.0 * 29.0), by(20.0 + 4.0 * 89.0), by(20.0 + 4.0 * 119.0)],
        [[20, 10], [60, 30], [60, 60]]
    );
}

#[test]
fn spillback_blocks_a_diverge_until_the_wave_returns() {
    // The last link takes one vehicle every 100 s, and bc holds 4. The first vehicle leaves bc at
    // 12 s and the second at 112 s, and each space takes 30 m / 18 km/h = 6 s to reach b. So the
    // sixth gets into bc at 118 s, and the seventh, bound for the empty road, follows 4 s later.
    let roads = [
        ("ab", 10.0, 4.0, 100.0),
        ("bc", 2.0, 4.0, 4.0),
        ("cd", 10.0, 100.0, 100.0),
        ("be", 5.0, 1.0, 100.0),
    ];
    let arrived = arrivals(&simulate(&roads, "0,6,a b c d\n0,1,a b e", &[]));
    assert_all_near(&arrived, &[22.0, 122.0, 222.0, 322.0, 422.0, 522.0, 127.0], 1e-9);
}

#[test]
fn a_ring_that_locks_is_resolved_and_counted() {
    // Each side holds two, and its first vehicle wants the next side from 2 s on, when all are full.
    let roads = [("ab", 1.0, 1.0, 2.0), ("bc", 1.0, 1.0, 2.0), ("ca", 1.0, 1.0, 2.0)];
    let trips = "0,2,a b c\n0,2,b c a\n0,2,c a b";
    let outcome = simulate(&roads, trips, &[]);
    assert!(outcome.figure("events.forced") >= 1.0 && outcome.stderr.contains("gridlock"));
    assert_eq!(outcome.figure("events.arrived"), 6.0);
    let cut_short = simulate(&roads, trips, &["--end-s=10.5"]);
    assert_eq!(
        ["arrived", "unfinished", "forced"].map(|key| cut_short.figure(&format!("events.{key}"))),
        [0.0, 6.0, 0.0]
    );
}

#[test]
fn short_links_and_connectors_neither_block_nor_distort() {
    let plain = arrivals(&simulate(&[("ae", 60.0, 2.0, 100.0)], "0,50,a e", &[]));
    let roads = [
        ("za", 0.0, 0.01, 0.0),
        ("ab", 29.9, 2.0, 50.0),
        ("bc", 0.1, 2.0, 0.1),
        ("cd", 0.1, 2.0, 0.1),
        ("de", 29.9, 2.0, 50.0),
    ];
    let outcome = simulate(&roads, "0,50,z a b c d e", &[]);
    assert_all_near(&arrivals(&outcome), &plain, 1e-6);
    assert_eq!(outcome.column("links", "flow"), [50.0; 5]);
}

#[test]
fn incidents_close_a_link_or_cut_its_capacity_for_a_while() {
    let roads = [("ab", 10.0, 1.0, 100.0), ("bc", 10.0, 2.0, 100.0)];
    assert_all_near(
        &arrivals(&simulate(&roads, "0,4,a b c", &["--incident=2,11,100,0"])),
        &[20.0, 110.0, 112.0, 114.0],
        1e-9,
    );
    assert_all_near(
        &arrivals(&simulate(&roads, "0,3,a b c\n500,2,a b c", &["--incident=2,0,400,0.25"])),
        &[20.0, 28.0, 36.0, 520.0, 522.0],
        1e-9,
    );
}

#[test]
fn a_bpr_link_takes_its_delay_at_the_recent_inflow() {
    let trips: String = (0..20_000).map(|second| format!("{second},1,a b\n")).collect();
    let arrived = arrivals(&simulate(&[("ab", 100.0, 2.0, 1.0)], &trips, &["--link-model=bpr"]));
    assert_eq!(arrived[0], 100.0);
    assert_near(arrived[19_999] - 19_999.0, 100.0 * (1.0 + 0.15 * 16.0), 1.0);
}

#[test]
fn trips_may_give_only_their_ends_and_fractions_add_up() {
    let desk = Desk::new();
    let roads =
        network(&desk, &[("ab", 10.0, 1.0, 9.0), ("bc", 10.0, 1.0, 9.0), ("ac", 30.0, 1.0, 9.0)]);
    let trips = desk.write(
        "trips.csv",
        format!("Origin;Destination;Depart_s;Vehicles\n{}", "a;c;0;0,25\n".repeat(12)),
    );
    assert_eq!(
        desk.succeed(&["simulate", &roads, "--trips", &trips]).column("links", "flow"),
        [3.0, 3.0, 0.0]
    );
    for (row, cause) in [
        ("0,1,a b a,,", "no link from b to a"),
        ("-5,1,a b,,", "negative"),
        ("0,1,a x,,", "unknown node \"x\""),
        ("0,1,,c,a", "no route from c to a"),
        ("0,1e12,a b,,", "limit"),
    ] {
        let trips = desk.write(
            "trips.csv",
            format!("depart_s,vehicles,nodes,origin,destination\n0,1,a b,,\n{row}\n"),
        );
        desk.refuse(&["simulate", &roads, "--trips", &trips], &["trips.csv, line 3:", cause]);
    }
    let (city, trips) = (
        desk.write("bare_net.tntp", "<END OF METADATA>\n1 2 1000 1 1 0.15 4 0 0 1 ;\n"),
        desk.write("trips.csv", "depart_s,origin,destination\n0,1,2\n"),
    );
    desk.refuse(&["simulate", &city, "--trips", &trips], &["--time-unit"]);
    desk.refuse(&["simulate", &city, "--trips", &trips, "--time-unit=minute"], &["--length-unit"]);
}

#[test]
fn a_link_of_no_time_keeps_its_capacity_and_its_incidents() {
    let case = |file: &str| shipped(&format!("tests/cases/queues/zero_time/{file}"));
    let mean = |network: &str, options: &[&str]| {
        let (network, trips) = (case(network), case("t.csv"));
        Desk::new()
            .succeed(&[&["simulate", &network, "--trips", &trips], options].concat())
            .figure("events.mean_trip_seconds")
    };
    // The nth of 2,000 vehicles waits n times the 3.6 s headway less the 1.8 s between departures.
    assert_near(mean("zero.toml", &[]), 120.0 + 1.8 * 999.5, 1e-6);
    assert_near(mean("tiny.toml", &[]), 120.0 + 1.8 * 999.5, 1e-6);
    assert_near(mean("zero.toml", &["--incident=2,0,inf,0.5"]), 120.0 + 5.4 * 999.5, 1e-6);
}

#[test]
fn a_ring_in_gridlock_drains_near_its_capacity() {
    let case = |file: &str| shipped(&format!("tests/cases/queues/ring/{file}"));
    let (desk, network, trips) = (Desk::new(), case("ring.toml"), case("trips.csv"));
    let outcome = desk.succeed(&["simulate", &network, "--trips", &trips, "--per-trip"]);
    assert_eq!(outcome.figure("events.arrived"), 2000.0);
    assert!(outcome.figure("events.forced") > 0.0);
    // Each link carries 1,500 vehicles, which takes 3,000 s at capacity.
    let last = arrivals(&outcome).into_iter().fold(0.0, f64::max);
    assert!((3000.0..4000.0).contains(&last), "{last}");
}

/// Roads from the south, `sj`, into a junction whose other arms lead west, north, east and back.
/// All take 10 s and a car a second.
fn junction(lanes: Option<f64>, turn_lanes: Vec<LaneUse>) -> Network {
    let roads = ["sj", "jw", "jn", "je", "js"].map(|ends| (ends, 10.0, 1.0, 11.0));
    let mut network = network_of(&roads, |ends, road| {
        if ends == "sj" {
            (road.lanes, road.turn_lanes) = (lanes, turn_lanes.clone());
        }
    });
    for (name, x, y) in [("s", 0, -1), ("j", 0, 0), ("w", -1, 0), ("n", 0, 1), ("e", 1, 0)] {
        let position = [1000.0 + 100.0 * f64::from(x), 1000.0 + 110.0 * f64::from(y)];
        network.place(network.node(name).unwrap(), position).unwrap();
    }
    network
}

/// Drives vehicles that all leave at once, while a link is closed for the first 100 s.
fn with_closure(network: &Network, closed: usize, routes: &[&str]) -> Vec<f64> {
    let fleet = fleet_of(network, routes.iter().map(|&route| (0.0, route)));
    let closure = Incident::new(LinkId::new(closed), 0.0, 100.0, 0.0).unwrap();
    drive(&roadways_of(network), &[closure], &fleet).unwrap().arrivals
}

#[test]
fn a_blocked_turn_holds_up_only_those_in_its_lane() {
    let arrows = |marks: &str| LaneUse::Arrows {
        left: marks.contains('<'),
        through: marks.contains('^'),
        right: marks.contains('>'),
    };
    let onto =
        |links: &[usize]| LaneUse::Onto(links.iter().map(|&link| LinkId::new(link)).collect());
    // Whether one that goes north passes one that waits to go west, and one that waits to go east.
    for (lanes, turn_lanes, passes) in [
        (Some(1.0), vec![], [false, false]),
        (Some(2.0), vec![], [true, true]),
        (None, vec![], [true, true]),
        (Some(1.0), vec![arrows("<"), arrows("^>")], [true, false]),
        (Some(2.0), vec![arrows("<^"), arrows(">")], [false, true]),
        (Some(2.0), vec![arrows("<^"), arrows("^>")], [true, true]),
        (Some(2.0), vec![arrows("<^>")], [false, false]),
        (Some(2.0), vec![onto(&[1]), onto(&[2, 3])], [true, false]),
    ] {
        let network = junction(lanes, turn_lanes.clone());
        let arrived = [(1, "sjw"), (3, "sje")]
            .map(|(closed, blocked)| with_closure(&network, closed, &[blocked, "sjn"])[1]);
        assert_eq!(
            arrived,
            passes.map(|passes| if passes { 21.0 } else { 111.0 }),
            "{turn_lanes:?}"
        );
    }
}

#[test]
fn a_u_turn_has_no_lane_of_its_own() {
    let network = junction(Some(2.0), vec![]);
    assert_eq!(with_closure(&network, 3, &["sje", "sjs"]), [110.0, 111.0]);
}

#[test]
fn turns_share_their_links_room_and_exit_capacity() {
    let network = junction(None, vec![]);
    let room = roadways_of(&network).storage(LinkId::new(0));
    let after = |blocked: usize| {
        let routes = [vec!["sjw"; blocked], vec!["sjn"]].concat();
        with_closure(&network, 1, &routes)[blocked]
    };
    assert_eq!(after(room - 1), (room - 1) as f64 + 20.0);
    assert_eq!(after(room), 120.0);

    // Four wait for each of two turns. The first of each has had its slot; the rest leave a second apart.
    let fleet = fleet_of(&network, ["sjw", "sje"].repeat(4).into_iter().map(|route| (0.0, route)));
    let closures = [1, 3].map(|link| Incident::new(LinkId::new(link), 0.0, 100.0, 0.0).unwrap());
    let arrived = drive(&roadways_of(&network), &closures, &fleet).unwrap().arrivals;
    assert_eq!(arrived, [110.0, 110.0, 111.0, 111.0, 112.0, 113.0, 114.0, 115.0]);
}

#[test]
fn a_connector_holds_up_nobody() {
    let roads = [("zj", 0.0, 0.01, 0.0), ("jw", 10.0, 1.0, 11.0), ("jn", 10.0, 1.0, 11.0)];
    let routes = [vec!["zjw"; 99], vec!["zjn"]].concat();
    assert_near(with_closure(&network_of(&roads, |_, _| ()), 1, &routes)[99], 10.99, 1e-9);
}

#[test]
fn a_vehicles_size_counts_in_headways_and_in_room() {
    let network = network_of(&[("ab", 1.0, 1.0, 6.0), ("bc", 10.0, 2.0, 50.0)], |_, _| ());
    let mut fleet = fleet_of(&network, [(0.0, "abc"); 4]);
    fleet.vehicles.iter_mut().for_each(|vehicle| vehicle.size = 3.0);
    assert_eq!(
        drive(&roadways_of(&network), &[], &fleet).unwrap().arrivals,
        [11.0, 17.0, 23.0, 29.0]
    );
    let closed = Incident::new(LinkId::new(1), 0.0, f64::INFINITY, 0.0).unwrap();
    let day = drive(&roadways_of(&network), &[closed], &fleet).unwrap();
    assert_eq!([0, 1, 2, 3].map(|vehicle| day.entries(vehicle)), [&[0.0][..], &[3.0], &[], &[]]);
}

#[test]
fn a_cut_in_capacity_does_not_outlast_its_incident() {
    let roads = [("ab", 10.0, 1.0, 100.0)];
    let arrived = arrivals(&simulate(&roads, "0,3,a b", &["--incident=1,0,100,1e-6"]));
    assert_all_near(&arrived, &[10.0, 111.0, 112.0], 1e-3);
}

#[test_with::env(WARDROP_PYTHON)]
#[test]
fn the_peers_grid_has_their_trip_times() {
    let desk = Desk::new();
    for (groups, seconds) in [(10_000, 482.0..492.0), (30_000, 479.0 + 27.5..479.0 + 110.0)] {
        crate::common::reference(
            "grid_peers.py",
            &["csv", &format!("--groups={groups}"), "--out", &desk.path("grid")],
        );
        let outcome = desk.succeed(&["simulate", "grid", "--trips", "grid/groups.csv"]);
        assert_eq!(outcome.figure("events.arrived"), 5.0 * f64::from(groups));
        assert!(
            seconds.contains(&outcome.figure("events.mean_trip_seconds")),
            "{}",
            outcome.stdout
        );
    }
}
