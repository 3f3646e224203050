//! Measured travel times, the search on them, and the dynamic user equilibrium.

use std::sync::Arc;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use wardrop::cost::CLOSED;
use wardrop::delay::{Bpr, Delay};
use wardrop::equilibrium::Target;
use wardrop::equilibrium::dynamic::{self, ClassCosts, Problem, Solution, Start};
use wardrop::network::{Link, LinkId, Network, NodeId, units::Units};
use wardrop::vehicles::{
    Fleet, Incident, LinkPeriods, Roadways, Settings, TravelTimeProfiles, TripQuery, TurnGraph,
    Valuation, Vehicle,
};

use crate::common::{Desk, assert_near, reference, shipped, tntp};

/// Each link is its tail, its head, its seconds, and its vehicles an hour.
fn network(links: &[(usize, usize, f64, f64)]) -> Network {
    let mut network = Network::default();
    network.units = Units { seconds: Some(1.0), metres: Some(1.0), epsg: None };
    let last = links.iter().map(|link| link.0.max(link.1)).max().unwrap();
    (0..=last).for_each(|node| _ = network.add_node(&node.to_string()).unwrap());
    for &(from, to, time, capacity) in links {
        let delay = Delay::Bpr(Bpr::new(time, capacity, 0.15, 4.0).unwrap());
        let link = Link { length: 15.0 * time, ..Link::new(delay) };
        network.add_link(NodeId::new(from), NodeId::new(to), link).unwrap();
    }
    network
}

fn route(links: &[usize]) -> Vec<LinkId> {
    links.iter().copied().map(LinkId::new).collect()
}

/// A vehicle a second on one route.
fn stream(links: &[usize], seconds: u32) -> Fleet {
    let mut fleet = Fleet::default();
    let route = fleet.add_route(&route(links));
    fleet.vehicles.extend((0..seconds).map(|second| Vehicle::car(second.into(), route)));
    fleet
}

/// All that a problem borrows.
struct City {
    network: Network,
    turns: Arc<TurnGraph>,
    roads: Roadways,
    incidents: Vec<Incident>,
    classes: Vec<ClassCosts>,
    tolls: Option<LinkPeriods>,
    ones: Vec<f64>,
}

impl City {
    fn new(network: Network) -> Self {
        let links = network.link_count();
        Self {
            turns: Arc::new(TurnGraph::new(&network)),
            roads: Roadways::new(&network, &Settings::default()).unwrap(),
            incidents: Vec::new(),
            classes: vec![ClassCosts { per_link: vec![0.0; links], toll_weight: 1.0 }],
            tolls: None,
            ones: vec![1.0; links],
            network,
        }
    }

    fn problem(&self) -> Problem<'_> {
        Problem {
            network: &self.network,
            turns: &self.turns,
            roads: &self.roads,
            incidents: &self.incidents,
            classes: &self.classes,
            tolls: self.tolls.as_ref(),
            draws: Default::default(),
        }
    }

    fn valuation<'a>(&'a self, profiles: &'a TravelTimeProfiles) -> Valuation<'a> {
        let per_link = &self.classes[0].per_link;
        Valuation { profiles, per_second: &self.ones, per_link, charges: None }
    }

    fn solve(&self, fleet: Fleet, start: Start, gap: f64, max_rounds: usize) -> Solution {
        dynamic::solve(&self.problem(), fleet, start, Target { gap, max_rounds }, |_| ()).unwrap()
    }
}

#[test]
fn profiles_follow_the_cumulative_curves() {
    // A vehicle a second meets a link that takes one every three, so who leaves at t waits 2t.
    let city = City::new(network(&[(0, 1, 600.0, 3600.0), (1, 2, 30.0, 1200.0)]));
    let mut profiles = city.problem().load(&stream(&[0, 1], 600)).unwrap().1;
    let trip = |profiles: &_, depart_s| city.valuation(profiles).cost_of(&route(&[0, 1]), depart_s);
    for depart_s in [60.0, 100.0, 333.3, 540.0] {
        assert_near(trip(&profiles, depart_s), 630.0 + 2.0 * depart_s, 1.01);
    }
    // A later vehicle stays behind the queue until it has gone.
    assert_near(trip(&profiles, 1200.0), 630.0 + 600.0, 35.0);
    assert_near(trip(&profiles, 2000.0), 630.0, 1e-9);

    profiles.blend(0.25, 0.75, &TravelTimeProfiles::free_flow(&city.turns, &city.roads, &[]));
    assert_near(trip(&profiles, 300.0), 630.0 + 150.0, 0.3);
}

#[test]
fn a_closed_link_is_waited_for_or_driven_round() {
    let city = City::new(network(&[(0, 1, 10.0, 1e3), (1, 2, 10.0, 1e3), (1, 2, 100.0, 1e3)]));
    let closure = Incident::new(LinkId::new(1), 100.0, 400.0, 0.0).unwrap();
    let profiles = TravelTimeProfiles::free_flow(&city.turns, &city.roads, &[closure]);
    let (origin, destination) = (NodeId::new(0), NodeId::new(2));
    let trips = [89.0, 91.0, 350.0]
        .map(|depart_s| TripQuery::new((origin, destination), depart_s, f64::INFINITY));
    let expected = [(20.0, [0, 1]), (110.0, [0, 2]), (60.0, [0, 1])];
    assert_eq!(
        city.valuation(&profiles).search(&trips),
        expected.map(|(cost, links)| (cost, Some(route(&links))))
    );
}

/// Every route of up to six links that the network allows from a node.
fn every_route(network: &Network, origin: NodeId) -> Vec<Vec<LinkId>> {
    let leaving = |node| network.graph().edge_indices().filter(move |&l| network.ends(l).0 == node);
    let mut routes: Vec<_> = leaving(origin).map(|link| vec![link]).collect();
    let mut next = 0;
    while let Some(start) = routes.get(next).filter(|route| route.len() < 6).cloned() {
        let longer =
            leaving(network.follow(&start).unwrap().1).map(|l| [&start[..], &[l]].concat());
        routes.extend(longer.filter(|route| network.follow(route).is_ok()));
        next += 1;
    }
    routes
}

#[test]
fn the_search_matches_trying_every_route() {
    let (mut u_turns, mut unreachable) = (0, 0);
    for seed in 0..60 {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut below = |count: usize| random.next_u32() as usize % count;
        let mut links = Vec::new();
        for index in 0..9 {
            let (from, time) = (index % 7, [0.0, 20.0, 35.0, 60.0, 90.0][below(5)]);
            let to = (from + 1 + if index < 6 { 0 } else { below(6) }) % 7;
            links.extend([(from, to, time, 600.0), (to, from, time + 5.0, 900.0)]);
        }
        let mut network = network(&links);
        network.forbid_passing(NodeId::new(below(7)));
        for length in [2, 2, 2, 2, 3, 3, 4] {
            let mut routes = every_route(&network, NodeId::new(below(7)));
            routes.retain(|route| route.len() == length);
            if !routes.is_empty() {
                network.ban(routes.swap_remove(below(routes.len()))).unwrap();
            }
        }
        let routes: Vec<_> = (0..7).map(|node| every_route(&network, NodeId::new(node))).collect();
        let mut fleet = Fleet::default();
        for _ in 0..400 {
            let from = &routes[below(7)];
            let route = fleet.add_route(&from[below(from.len().min(30))]);
            fleet.vehicles.push(Vehicle::car(below(400) as f64, route));
        }
        let mut city = City::new(network);
        city.classes[0].per_link[below(links.len())] = CLOSED;
        let (profiles, network) = (city.problem().load(&fleet).unwrap().1, &city.network);
        let valuation = city.valuation(&profiles);
        let turns_back = |route: &[LinkId]| {
            route.windows(2).any(|turn| network.ends(turn[0]).0 == network.ends(turn[1]).1)
        };
        let trips: Vec<_> = (0..7 * 40)
            .map(|index| {
                let ends = (NodeId::new(index / 40), NodeId::new((index / 40 + 1 + below(6)) % 7));
                TripQuery::new(ends, 0.37 * below(1500) as f64, f64::INFINITY)
            })
            .collect();
        for (trip, (cost, found)) in trips.iter().zip(valuation.search_every(0.0, &trips)) {
            let least = |with_u_turns: bool| {
                (routes[trip.origin.index()].iter())
                    .filter(|route| network.ends(route[route.len() - 1]).1 == trip.destination)
                    .filter(|route| with_u_turns || !turns_back(route))
                    .map(|route| valuation.cost_of(route, trip.depart_s))
                    .fold(CLOSED, f64::min)
            };
            let Some(found) = found else {
                assert_eq!((cost, least(true)), (f64::INFINITY, CLOSED), "seed {seed}");
                unreachable += 1;
                continue;
            };
            assert_eq!(network.follow(&found).unwrap(), (trip.origin, trip.destination));
            assert_eq!(cost, valuation.cost_of(&found, trip.depart_s));
            assert!(cost <= least(turns_back(&found)) + 1e-2, "seed {seed}");
            assert!(!turns_back(&found) || least(false) == CLOSED, "seed {seed}");
            u_turns += usize::from(turns_back(&found));
        }
    }
    assert!(u_turns > 20 && unreachable > 20, "{u_turns} {unreachable}");
}

/// Two roads of 120 s and 300 s, which take 1,200 and 1,800 vehicles an hour.
fn two_bottlenecks() -> City {
    City::new(network(&[(0, 1, 120.0, 1200.0), (0, 1, 300.0, 1800.0)]))
}

fn on_first_link(fleet: &Fleet) -> f64 {
    let takes_it = |vehicle: &&Vehicle| fleet.links(vehicle.route).any(|link| link.index() == 0);
    fleet.vehicles.iter().filter(takes_it).count() as f64
}

#[test]
fn two_bottlenecks_match_the_equilibrium_worked_by_hand() {
    // A vehicle leaves each second. All take the short road until its wait is 180 s, at 90 s. Then
    // they split as the capacities do, and both waits grow by 3600 / 3000 - 1 a second.
    let solution = two_bottlenecks().solve(stream(&[1], 3600), Start::Cold, 1e-3, 100);
    assert!(solution.relative_gap <= 1e-3, "{:?}", solution.history);
    for (vehicle, arrival) in solution.fleet.vehicles.iter().zip(&solution.loading.arrivals) {
        let by_hand = (120.0 + 2.0 * vehicle.depart_s).min(282.0 + 0.2 * vehicle.depart_s);
        assert_near(arrival - vehicle.depart_s, by_hand, 60.0);
    }
    // Times are measured by the minute, so the long road can open 30 s late. That adds 60 s to the
    // short road's wait, which evens out to 18 s on both.
    assert_near(dynamic::mean_trip_seconds(&solution.fleet, &solution.loading), 640.0, 18.0);
    assert_near(on_first_link(&solution.fleet), 90.0 + 0.4 * 3510.0, 15.0);
}

#[test]
fn controlled_vehicles_keep_their_routes_and_stay_out_of_the_gap() {
    let mut fleet = stream(&[1], 600);
    fleet.vehicles.iter_mut().for_each(|vehicle| vehicle.depart_s *= 10.0);
    fleet.vehicles[..200].iter_mut().for_each(|vehicle| vehicle.is_controlled = true);
    let solution = two_bottlenecks().solve(fleet, Start::Warm, 0.0, 40);
    assert_eq!((solution.loadings, solution.relative_gap), (40, 0.0));
    assert_eq!(on_first_link(&solution.fleet), 400.0);
}

#[test]
fn each_class_weighs_the_tolls_of_its_own_time_of_entry() {
    // The short road is 180 s quicker, and costs 200 s for the first half hour.
    let mut city = two_bottlenecks();
    city.tolls =
        Some(LinkPeriods { start_s: 0.0, period_s: 1800.0, periods: 1, values: vec![200.0, 0.0] });
    city.classes.push(ClassCosts { toll_weight: 0.5, ..city.classes[0].clone() });
    let mut fleet = stream(&[1], 360);
    for (vehicle, index) in fleet.vehicles.iter_mut().zip(0..) {
        (vehicle.depart_s, vehicle.class) = (10.0 * vehicle.depart_s + 1.0, index % 2);
    }
    let solution = city.solve(fleet, Start::Cold, 1e-9, 40);
    assert_eq!((solution.relative_gap, on_first_link(&solution.fleet)), (0.0, 90.0 + 180.0));
}

const NARROW_BRANCH: &str = "tests/cases/queues/narrow_branch/net.toml";

#[test]
fn a_blocked_turn_does_not_hide_the_free_one_beside_it() {
    let (desk, network) = (Desk::new(), shipped(NARROW_BRANCH));
    let solve = |options: &[&str]| {
        desk.attempt(
            &[&["equilibrium", &network, "--model=events", "--per-trip"], options].concat(),
        )
    };
    // The narrow road takes 1,000 an hour, until its wait is the 6 s that it saves.
    let cold = solve(&["--threads=1"]);
    assert_eq!(cold.code, Some(0), "{}", cold.stderr);
    assert_near(cold.figure("equilibrium.mean_trip_seconds"), 186.0, 2.0);
    assert_near(cold.column("links", "flow")[1], 1000.0, 50.0);
    assert_near(
        60.0 * cold.column("pairs", "cost")[0],
        cold.figure("equilibrium.mean_cost_seconds"),
        1e-6,
    );
    assert_eq!(cold.tables(), solve(&["--threads=3"]).tables());

    let warm = solve(&["--start", &cold.path("trips.csv")]);
    assert_eq!((warm.figure("equilibrium.loadings"), &warm.stderr[..]), (1.0, ""));
    assert_eq!(warm.text("trips.csv"), cold.text("trips.csv"));
    assert_eq!(solve(&["--start", &cold.path("trips.csv"), "--demand-scale=1.1"]).code, Some(0));

    let missed = solve(&["--gap=1e-9", "--max-rounds=12"]);
    assert_eq!((missed.code, missed.figure("equilibrium.loadings")), (Some(3), 12.0));
    assert_eq!(solve(&["--end-s=1000", "--max-rounds=4"]).code, Some(3));
    desk.refuse(&["equilibrium", &network, "--per-trip"], &["--model events"]);
    let foreign = desk.write("trips.csv", "depart_s,links\n0,1\n");
    desk.refuse(
        &["equilibrium", &network, "--model=events", "--start", &foreign],
        &["trips.csv", "none"],
    );
}

#[test]
fn the_optimum_on_vehicles_is_the_best_found_and_has_its_externalities() {
    let network = shipped("tests/cases/queues/oscillation/net.toml");
    let outcome =
        Desk::new().succeed(&["equilibrium", &network, "--model=events", "--objective=system"]);
    // With no queue, 2,000 take six minutes and 1,000 take eleven.
    let (least, found) = (23_000.0, outcome.figure("optimum.total_cost"));
    assert!((0.98 * least..1.1 * least).contains(&found), "{found}");
    assert!(
        outcome.figure("price_of_anarchy") > 1.2 && outcome.value("optimum.best_found") == true
    );
    assert!(outcome.column("externalities", "externality_s").iter().any(|&seconds| seconds > 10.0));
}

#[test_with::env(WARDROP_DATA, WARDROP_PYTHON)]
#[test]
fn an_independent_script_confirms_the_gap_of_sioux_falls() {
    let options =
        ["--model=events", "--demand-scale=0.4", "--gap=0.001", "--per-trip", "--no-report"];
    let outcome = Desk::new().succeed(&[&["equilibrium", "sioux-falls"], &options[..]].concat());
    let (network, trips) = (tntp("SiouxFalls"), outcome.path("trips.csv"));
    let judged = reference("check_dynamic_gap.py", &[&network, &trips, "--unit-s=36"]);
    assert!(judged["relative_gap"].as_f64().unwrap() < 0.0015, "{judged}");
    assert!(outcome.figure("equilibrium.loadings") <= 30.0);

    // Twice the loadings hardly move the mean trip. An independent solver had 375.5 s after 100.
    let twice = format!("--max-rounds={}", 2.0 * outcome.figure("equilibrium.loadings"));
    let further = Desk::new().attempt(&[
        "equilibrium",
        "sioux-falls",
        options[0],
        options[1],
        "--gap=1e-9",
        &twice,
    ]);
    let [first, later] = [outcome, further].map(|own| own.figure("equilibrium.mean_trip_seconds"));
    assert_near(first, later, 0.002 * later);
    assert_near(later, 375.5, 1.0);
}

#[test_with::env(WARDROP_DATA)]
#[test]
fn synthetic_trips_spread_over_a_map_and_ignore_its_capacities_and_speeds() {
    let (desk, map) = (Desk::new(), crate::common::public("osm/monaco.osm"));
    let scenario = desk.scenario(&map, "days = 1");
    let edits = ["network.classes.primary.capacity=300", "network.classes.residential.speed=60"];
    let [before, after] = [&[], &edits[..]].map(|edits| desk.run(&scenario, edits));
    assert_eq!(before.column("pairs", "demand"), after.column("pairs", "demand"));

    let outcome = desk.succeed(&["equilibrium", &map, "--model=events"]);
    let flows = outcome.column("links", "flow");
    assert!(flows.iter().filter(|&&flow| flow > 0.0).count() > flows.len() * 3 / 4);
    assert_eq!(outcome.figure("events.forced") + outcome.figure("events.unfinished"), 0.0);
}
