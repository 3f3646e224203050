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

use crate::common::assert_near;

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
    let trips = [89.0, 91.0, 350.0].map(|depart_s| TripQuery {
        origin,
        destination,
        depart_s,
        bound: f64::INFINITY,
    });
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
            .map(|index| TripQuery {
                origin: NodeId::new(index / 40),
                destination: NodeId::new((index / 40 + 1 + below(6)) % 7),
                depart_s: 0.37 * below(1500) as f64,
                bound: f64::INFINITY,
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
    let solution = two_bottlenecks().solve(stream(&[1], 3600), Start::Cold, 1e-2, 100);
    assert!(solution.relative_gap <= 1e-2, "{:?}", solution.history);
    for (vehicle, arrival) in solution.fleet.vehicles.iter().zip(&solution.loading.arrivals) {
        let by_hand = (120.0 + 2.0 * vehicle.depart_s).min(282.0 + 0.2 * vehicle.depart_s);
        assert_near(arrival - vehicle.depart_s, by_hand, 60.0);
    }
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
