//! One day, vehicle by vehicle: hand-worked timelines, and laws that always hold.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use wardrop::delay::{Bpr, Delay};
use wardrop::network::{Link, LinkId, Network, units::Units};
use wardrop::vehicles::{Fleet, LinkModel, Roadways, Settings, Vehicle, drive};

use crate::common::{Desk, Outcome, assert_all_near, assert_near};

/// Each link is its ends, its seconds, its headway in seconds, and the vehicles that it holds.
type Road = (&'static str, f64, f64, f64);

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
        ("za", 0.0, 1000.0, 0.0),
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
fn laws_hold_on_random_networks() {
    let mut forced_days = 0;
    for seed in 0..60 {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut below = |count: usize| random.next_u32() as usize % count;
        let mut network = Network::default();
        network.units = Units { seconds: Some(1.0), metres: Some(1.0), epsg: None };
        let nodes: Vec<_> =
            (0..4 + below(6)).map(|name| network.add_node(&name.to_string()).unwrap()).collect();
        let mut headways = Vec::new();
        for index in 0..2 * nodes.len() {
            let (time, headway) = (1.0 + below(20) as f64, 1.0 + below(4) as f64);
            let link = Link {
                length: 5.0 * time,
                ..Link::new(Delay::Bpr(Bpr::new(time, 3600.0 / headway, 0.15, 4.0).unwrap()))
            };
            let to = if index < nodes.len() { index + 1 } else { below(nodes.len()) };
            network.add_link(nodes[index % nodes.len()], nodes[to % nodes.len()], link).unwrap();
            headways.push(headway);
        }
        let mut fleet = Fleet::default();
        for _ in 0..20 + below(400) {
            let mut links = vec![LinkId::new(below(headways.len()))];
            (0..below(6)).for_each(|_| {
                links.push(LinkId::new(
                    network.ends(links[links.len() - 1]).1.index() + nodes.len() * below(2),
                ))
            });
            let route = fleet.add_route(&links);
            fleet.vehicles.push(Vehicle::car(below(200) as f64, route));
        }

        // Every time is a whole second, so periods of a second show each vehicle's entry and exit.
        let link_model = if seed % 4 == 0 { LinkModel::Bpr } else { LinkModel::Queue };
        let roadways =
            Roadways::new(&network, &Settings { link_model, period_s: 1.0, ..Settings::default() })
                .unwrap();
        let day = drive(&roadways, &[], &fleet).unwrap();
        forced_days += usize::from(day.forced > 0);
        let mut uses = vec![0.0; headways.len()];
        for (vehicle, arrival) in fleet.vehicles.iter().zip(&day.arrivals) {
            let free_flow: f64 = fleet
                .links(vehicle.route)
                .inspect(|link| uses[link.index()] += 1.0)
                .map(|link| roadways.free_time(link))
                .sum();
            assert!(
                arrival.is_finite() && arrival - vehicle.depart_s >= free_flow - 1e-6,
                "seed {seed}"
            );
        }
        assert_eq!(day.link_traversals as f64, uses.iter().sum::<f64>());
        for link in network.graph().edge_indices() {
            let cells = (0..day.log.periods())
                .map(|second| (second as f64, day.log.on(link, second)))
                .filter(|cell| cell.1.entered > 0.0);
            assert_eq!(cells.clone().map(|cell| cell.1.entered).sum::<f64>(), uses[link.index()]);
            let passages: Vec<_> = cells
                .map(|(second, cell)| (second, second + cell.seconds / cell.entered, cell.entered))
                .collect();
            if link_model == LinkModel::Bpr {
                assert!(passages.is_sorted_by(|a, b| a.1 <= b.1 + 1.0), "seed {seed}");
                continue;
            }
            let headway = headways[link.index()] - 1e-6;
            assert!(
                passages.is_sorted_by(|a, b| b.0 - a.0 >= headway && b.1 - a.1 >= headway - 1.0)
                    && passages.iter().all(|passage| passage.2 == 1.0),
                "seed {seed}"
            );
            let most = passages
                .iter()
                .map(|now| {
                    passages.iter().filter(|other| other.0 <= now.0 && now.0 < other.1).count()
                })
                .max();
            assert!(
                most.unwrap_or(0) <= roadways.storage(link) + day.forced as usize,
                "seed {seed}"
            );
        }
    }
    assert!((3..45).contains(&forced_days), "{forced_days}");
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
