//! Laws that hold on every day of vehicles, tried on random networks.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use wardrop::delay::{Bpr, Delay};
use wardrop::network::{self, Link, LinkId, Network};
use wardrop::vehicles::{Fleet, Incident, LinkModel, Log, Roadways, Settings, Vehicle, drive};

use crate::common::assert_all_near;
use crate::vehicles::network_of;

/// One vehicle's time on a link.
#[derive(Clone, Copy)]
struct Stay {
    entered: f64,
    left: f64,
    size: f64,
    next: Option<LinkId>,
}

/// A ring with chords, and vehicles of several sizes that wander over it.
pub fn random_day(seed: u64) -> (Network, Fleet) {
    uneven_day(seed, 0.0)
}

/// With some `unevenness`, no two times are ever equal.
fn uneven_day(seed: u64, unevenness: f64) -> (Network, Fleet) {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut below = |count: usize| random.next_u32() as usize % count;
    let mut network = network_of(&[], |_, _| ());
    let nodes: Vec<_> =
        (0..4 + below(6)).map(|name| network.add_node(&name.to_string()).unwrap()).collect();
    for index in 0..2 * nodes.len() {
        let (time, headway) = (below(20) as f64, 1.0 + below(4) as f64);
        let [time, headway] = [(time, 2.5), (headway, 3.7)]
            .map(|(value, shift)| value * (1.0 + unevenness * (index as f64 + shift).ln()));
        let lanes = [None, Some(1.0), Some(2.0)][below(3)];
        let link = Link {
            length: 5.0 * time,
            road: Some(Box::new(network::Road { lanes, ..Default::default() })),
            ..Link::new(Delay::Bpr(Bpr::new(time, 3600.0 / headway, 0.15, 4.0).unwrap()))
        };
        let to = if index < nodes.len() { index + 1 } else { below(nodes.len()) };
        network.add_link(nodes[index % nodes.len()], nodes[to % nodes.len()], link).unwrap();
    }
    let mut fleet = Fleet::default();
    for _ in 0..20 + below(400) {
        let mut links = vec![LinkId::new(below(network.link_count()))];
        for _ in 0..below(6) {
            let head = network.ends(links[links.len() - 1]).1;
            links.push(LinkId::new(head.index() + nodes.len() * below(2)));
        }
        let size = if seed.is_multiple_of(3) { [0.5, 1.0, 2.5][below(3)] } else { 1.0 };
        let car = Vehicle::car(below(200) as f64, fleet.add_route(&links));
        fleet.vehicles.push(Vehicle { size, ..car });
    }
    (network, fleet)
}

#[test]
fn laws_hold_on_random_networks() {
    let (mut forced_days, mut overtakings) = (0, 0);
    for seed in 0..200 {
        let (network, fleet) = random_day(seed);
        let link_model = if seed % 4 == 0 { LinkModel::Bpr } else { LinkModel::Queue };
        let roadways =
            Roadways::new(&network, &Settings { link_model, ..Settings::default() }).unwrap();
        let day = drive(&roadways, &[], &fleet).unwrap();
        forced_days += usize::from(day.forced > 0);

        let mut stays = vec![Vec::new(); network.link_count()];
        for (index, vehicle) in fleet.vehicles.iter().enumerate() {
            let links: Vec<_> = fleet.links(vehicle.route).collect();
            let times = [day.entries(index), &[day.arrivals[index]]].concat();
            assert!(times.len() == links.len() + 1 && times[0] >= vehicle.depart_s, "seed {seed}");
            for (step, &link) in links.iter().enumerate() {
                let (entered, left) = (times[step], times[step + 1]);
                assert!(left.is_finite() && left >= entered + roadways.free_time(link) - 1e-6);
                let (size, next) = (vehicle.size.into(), links.get(step + 1).copied());
                stays[link.index()].push(Stay { entered, left, size, next });
            }
        }
        assert_eq!(day.link_traversals as usize, stays.iter().map(Vec::len).sum::<usize>());

        let log = Log::new(&roadways, &fleet, &day);
        for (link, mut stays) in network.graph().edge_indices().zip(stays) {
            let logged = (0..log.periods()).map(|period| log.on(link, period).entered);
            assert_eq!(logged.sum::<f64>(), stays.len() as f64);
            stays.sort_by(|a, b| a.entered.total_cmp(&b.entered).then(a.left.total_cmp(&b.left)));
            let headway = roadways.headway(link);
            let is_spaced =
                |first: f64, second: f64, size: f64| second - first >= size * headway - 1e-6;
            assert!(
                stays.is_sorted_by(|a, b| is_spaced(a.entered, b.entered, a.size)),
                "seed {seed}"
            );
            overtakings += usize::from(!stays.is_sorted_by(|a, b| a.left <= b.left));
            for (index, stay) in stays.iter().enumerate() {
                let shares_queue =
                    |other: &&Stay| other.next == stay.next || !roadways.has_turn_queues(link);
                let behind = stays[index + 1..].iter().find(shares_queue);
                assert!(
                    behind.is_none_or(|behind| is_spaced(stay.left, behind.left, stay.size)),
                    "seed {seed}"
                );
                // Only a larger vehicle can take the place of a smaller in a ring that moves up.
                let ahead = stays[..index].iter().filter(|other| other.left > stay.entered + 1e-6);
                let is_overfull =
                    ahead.map(|other| other.size).sum::<f64>() >= roadways.storage(link) as f64;
                assert!(!is_overfull || (day.forced > 0 && seed.is_multiple_of(3)), "seed {seed}");
            }
            // In any minute a link lets out its capacity, and the first of each of its three queues.
            for from in stays.iter().map(|stay| stay.left).filter(|_| headway > 0.0) {
                let leaving = stays.iter().filter(|stay| (from..from + 60.0).contains(&stay.left));
                let largest = stays.iter().map(|stay| stay.size).fold(0.0, f64::max);
                let most = 60.0 / headway + 4.0 * largest;
                assert!(leaving.map(|stay| stay.size).sum::<f64>() <= most, "seed {seed}");
            }
        }
    }
    assert!((10..150).contains(&forced_days) && overtakings > 100, "{forced_days} {overtakings}");
}

/// The engine simulates junctions apart, except in a window of time that has an incident.
#[test]
fn junctions_simulated_apart_give_the_times_of_one_clock() {
    let mut compared = 0;
    for seed in 0..100 {
        let (mut network, mut fleet) = uneven_day(seed, 0.01);
        let ends = ["unused", "road"].map(|name| network.add_node(name).unwrap());
        let unused = Link::new(Delay::Bpr(Bpr::new(9.0, 900.0, 0.15, 4.0).unwrap()));
        let unused = network.add_link(ends[0], ends[1], Link { length: 45.0, ..unused }).unwrap();
        // Fewer vehicles keep clear of gridlock, and uneven departures of ties.
        fleet.vehicles.truncate(120);
        for (vehicle, index) in fleet.vehicles.iter_mut().zip(1..) {
            vehicle.depart_s += f64::from(index).ln();
        }
        let roadways = Roadways::new(&network, &Settings::default()).unwrap();
        let incident = |second| Incident::new(unused, f64::from(second), 2000.0, 1.0).unwrap();
        let [apart, in_step] = [vec![], (0..1000).map(incident).collect()]
            .map(|incidents| drive(&roadways, &incidents, &fleet).unwrap());
        if in_step.forced == 0 {
            compared += 1;
            assert_all_near(&apart.arrivals, &in_step.arrivals, 1e-6);
        }
    }
    assert!(compared > 20, "{compared}");
}
