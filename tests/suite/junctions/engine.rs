//! Junctions vehicle by vehicle, against the formulas of the textbooks.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use wardrop::network::signal::{Movement, Phase, Signal, Timing};
use wardrop::network::{LinkId, Network};
use wardrop::vehicles::{Fleet, NetworkLoading, Vehicle, drive, drive_with_externalities};

use crate::common::{assert_all_near, assert_near};
use crate::vehicles::{Road, fleet_of, network_of, roadways_of};

const HEADWAY: f64 = 2.0;
const APPROACH: [Road; 2] = [("ab", 30.0, HEADWAY, 2000.0), ("bc", 10.0, HEADWAY, 50.0)];

fn link(network: &Network, ends: &str) -> LinkId {
    let [from, to] = [&ends[..1], &ends[1..]].map(|name| network.node(name).unwrap());
    network.graph().find_edge(from, to).unwrap()
}

/// Each approach gets its green in turn, and the rest of the cycle is lost at the end.
fn add_signal(network: &mut Network, greens: &[(&str, f64)], cycle_s: f64, offset_s: f64) {
    let phase = |&(ends, seconds): &(&str, f64)| {
        let green = vec![Movement { from: link(network, ends), to: None }];
        Phase { seconds, green, is_fixed: false }
    };
    let lost = Phase::lost(cycle_s - greens.iter().map(|own| own.1).sum::<f64>());
    let phases = greens.iter().map(phase).chain([lost]).collect();
    let nodes = vec![network.node(&greens[0].0[1..]).unwrap()];
    network.add_signal(Signal { nodes, offset_s, phases, timing: Timing::Given }).unwrap();
}

fn one_approach(green_s: f64, cycle_s: f64) -> Network {
    let mut network = network_of(&APPROACH, |_, _| {});
    add_signal(&mut network, &[("ab", green_s)], cycle_s, 0.0);
    network
}

fn driven(network: &Network, fleet: &Fleet) -> NetworkLoading {
    drive(&roadways_of(network), &[], fleet).unwrap()
}

fn trip_times(network: &Network, fleet: &Fleet) -> Vec<f64> {
    let arrivals = driven(network, fleet).arrivals;
    arrivals.iter().zip(&fleet.vehicles).map(|(end, own)| end - own.depart_s).collect()
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn uniform(random: &mut ChaCha8Rng) -> f64 {
    (random.next_u64() >> 11) as f64 / (1_u64 << 53) as f64
}

fn poisson(per_second: f64, count: usize, seed: u64) -> impl Iterator<Item = f64> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    (0..count).scan(0.0, move |time, _| {
        *time -= (1.0 - uniform(&mut random)).ln() / per_second;
        Some(*time)
    })
}

fn uniform_delay(green_s: f64, cycle_s: f64, per_second: f64) -> f64 {
    (cycle_s - green_s).powi(2) / (2.0 * cycle_s * (1.0 - per_second * HEADWAY))
}

const TIMINGS: [(f64, f64); 4] = [(27.0, 60.0), (20.0, 90.0), (61.0, 90.0), (45.5, 120.0)];

#[test]
fn even_arrivals_wait_websters_uniform_delay() {
    for (green_s, cycle_s) in TIMINGS {
        let network = one_approach(green_s, cycle_s);
        for saturation in [0.1, 0.5, 0.8, 0.95] {
            // The odd factor lets them come at every moment of the cycle.
            let rate = 1.013_7 * saturation * green_s / cycle_s / HEADWAY;
            let fleet = fleet_of(&network, (0..3000).map(|car| (f64::from(car) / rate, "abc")));
            let delay = mean(&trip_times(&network, &fleet)) - 40.0;
            assert_near(delay, uniform_delay(green_s, cycle_s, rate), HEADWAY);
        }
    }
}

#[test]
fn a_queue_that_never_clears_passes_the_green_share_of_the_saturation_flow() {
    for (green_s, cycle_s) in TIMINGS.into_iter().chain([(1.5, 30.0)]) {
        let network = one_approach(green_s, cycle_s);
        let fleet = fleet_of(&network, (0..2000).map(|car| (f64::from(car), "abc")));
        let (loading, span) = (driven(&network, &fleet), 2.0 * cycle_s..42.0 * cycle_s);
        let passed =
            (0..2000).filter(|&car| loading.entries(car).get(1).is_some_and(|t| span.contains(t)));
        assert_near(passed.count() as f64, 40.0 * green_s / HEADWAY, 1.0);
    }
}

#[test]
fn random_arrivals_wait_websters_full_delay() {
    for (green_s, cycle_s) in TIMINGS {
        let (network, share) = (one_approach(green_s, cycle_s), green_s / cycle_s);
        for x in [0.2, 0.5, 0.7, 0.84] {
            let rate = x * share / HEADWAY;
            let expected = uniform_delay(green_s, cycle_s, rate) + x * x / (2.0 * rate * (1.0 - x))
                - 0.65 * (cycle_s / rate.powi(2)).cbrt() * x.powf(2.0 + 5.0 * share);
            let fleet = fleet_of(&network, poisson(rate, 20_000, 1).map(|time| (time, "abc")));
            let delay = mean(&trip_times(&network, &fleet)) - 40.0;
            println!("green {green_s} of {cycle_s}, x {x}: {delay:.2} s against {expected:.2}");
            assert_near(delay, expected, 0.15 * expected);
        }
    }
}

#[test]
fn a_green_wave_passes_a_platoon_and_the_opposite_offset_stops_it() {
    let stops = |offset_s: f64| {
        let roads = [APPROACH[0], ("bc", 20.0, HEADWAY, 50.0), ("cd", 10.0, HEADWAY, 50.0)];
        let mut network = network_of(&roads, |_, _| {});
        add_signal(&mut network, &[("ab", 27.0)], 60.0, 0.0);
        add_signal(&mut network, &[("bc", 27.0)], 60.0, offset_s);
        // They gather at the first red, and leave at 60, 62 and so on.
        let loading = driven(
            &network,
            &fleet_of(&network, (0..10).map(|car| (2.5 * f64::from(car), "abcd"))),
        );
        (0..10)
            .map(|car| loading.entries(car)[2] - loading.entries(car)[1] - 20.0)
            .collect::<Vec<_>>()
    };
    assert_all_near(&stops(20.0), &[0.0; 10], 1e-6);
    assert_all_near(&stops(50.0), &[30.0; 10], 1e-6);
}

#[test]
fn a_penalty_delays_its_own_turn_and_costs_no_capacity() {
    let roads = [("ab", 5.0, HEADWAY, 4.0), APPROACH[1], ("bd", 10.0, HEADWAY, 50.0)];
    let mut network = network_of(&roads, |_, _| {});
    network.set_penalty([link(&network, "ab"), link(&network, "bd")], 20.0).unwrap();
    let times =
        trip_times(&network, &fleet_of(&network, [(0.0, "abd"), (2.0, "abc"), (4.0, "ab")]));
    assert_all_near(&times, &[35.0, 15.0, 5.0], 1e-9);
    let stream = fleet_of(&network, (0..200).map(|car| (HEADWAY * f64::from(car), "abd")));
    assert_all_near(&trip_times(&network, &stream), &[35.0; 200], 1e-6);
}

/// A main road from w to e, and a side road from s that turns either way or crosses to n.
fn priority_junction() -> Network {
    let roads = ["wc", "ce", "ec", "cw", "sc", "cn"].map(|ends| (ends, 10.0, 0.01, 1e4));
    let mut network = network_of(&roads, |_, _| {});
    for (name, position) in
        [("c", [0, 0]), ("w", [-9, 0]), ("e", [9, 0]), ("s", [0, -9]), ("n", [0, 9])]
    {
        network.place(network.node(name).unwrap(), position.map(f64::from)).unwrap();
    }
    for onto in ["ce", "cw", "cn"] {
        network.set_giving_way([link(&network, "sc"), link(&network, onto)], true).unwrap();
    }
    network
}

#[test]
fn a_minor_road_waits_adamss_delay_and_the_major_road_does_not_wait() {
    let (network, rate, gap_s) = (priority_junction(), 0.15, 4.5_f64);
    let delays = |major: &'static str, minor: &'static str| {
        let majors = poisson(rate, 60_000, 2).map(|time| (time, major));
        let minors = (0..4000).map(|car| (97.0 * f64::from(car), minor));
        let times = trip_times(&network, &fleet_of(&network, majors.chain(minors)));
        [mean(&times[..60_000]) - 20.0, mean(&times[60_000..]) - 20.0]
    };
    let adams = ((rate * gap_s).exp_m1() - rate * gap_s) / rate;
    assert_all_near(&delays("wce", "scn"), &[0.0, adams], 0.06 * adams);
    assert_all_near(&delays("wce", "sce"), &[0.0, adams], 0.06 * adams);
    // A right turn neither crosses nor joins the far lane.
    assert_all_near(&delays("ecw", "sce"), &[0.0; 2], 1e-3);
}

#[test]
fn a_major_road_without_gaps_lets_a_minor_vehicle_in_at_last() {
    let network = priority_junction();
    let majors = (0..100).map(|car| (2.0 * f64::from(car), "wce"));
    let fleet = fleet_of(&network, [(51.0, "scn")].into_iter().chain(majors));
    assert_near(trip_times(&network, &fleet)[0], 40.0, 1e-6);
}

#[test]
fn nobody_passes_on_red_even_where_queues_spill_back() {
    for seed in 0..30 {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut draw = |low: f64, high: f64| low + (high - low) * uniform(&mut random);
        let roads = ["ab", "db", "bc", "be", "cf", "gc"]
            .map(|ends| (ends, draw(1.0, 15.0), draw(1.0, 4.0), draw(2.0, 12.0).floor()));
        let mut network = network_of(&roads, |_, road| road.lanes = Some(1.0 + (seed % 2) as f64));
        let plans = [["ab", "db"], ["bc", "gc"]].map(|[first, second]| {
            (
                [(first, draw(3.0, 25.0)), (second, draw(3.0, 25.0))],
                draw(52.0, 80.0),
                draw(0.0, 50.0),
            )
        });
        plans.iter().for_each(|plan| add_signal(&mut network, &plan.0, plan.1, plan.2));
        network.set_penalty([link(&network, "db"), link(&network, "bc")], draw(0.0, 9.0)).unwrap();
        network.set_giving_way([link(&network, "ab"), link(&network, "be")], true).unwrap();
        let routes = ["abcf", "abe", "dbcf", "dbe", "gcf"];
        let trips: Vec<_> = (0..300).map(|car| (draw(-100.0, 600.0), routes[car % 5])).collect();
        let fleet = fleet_of(&network, trips.clone());
        let (loading, _) =
            drive_with_externalities(&roadways_of(&network), &[], &fleet, 60.0).unwrap();
        assert_eq!(loading, driven(&network, &fleet));
        assert!(loading.arrivals.iter().all(|own| own.is_finite()), "{seed}");
        for (car, (_, route)) in trips.iter().enumerate() {
            for (step, &left) in loading.entries(car)[1..].iter().enumerate() {
                let ends = &route[step..step + 2];
                let (greens, cycle_s, offset_s) = plans[usize::from(ends.ends_with('c'))];
                let start = if greens[0].0 == ends { 0.0 } else { greens[0].1 };
                let into_green = (left - offset_s - start + 1e-6).rem_euclid(cycle_s);
                assert!(
                    into_green <= greens[usize::from(start > 0.0)].1 + 1e-5,
                    "{seed}: {car} on {ends}"
                );
            }
        }
    }
}

#[test]
fn the_adjoint_prices_a_car_at_a_signal_as_adding_one_does() {
    for (rate, tolerance) in [(0.3, 0.05), (0.19, 0.25)] {
        let network = one_approach(27.0, 60.0);
        let (mut predicted, mut measured) = (0.0, 0.0);
        for seed in 0..10 {
            let fleet = fleet_of(&network, poisson(rate, 600, seed).map(|time| (time, "abc")));
            let (loading, prices) =
                drive_with_externalities(&roadways_of(&network), &[], &fleet, 600.0).unwrap();
            predicted +=
                network.graph().edge_indices().map(|link| prices.at(link, 900.0)).sum::<f64>();
            for probe in 0..47 {
                let mut more = fleet.clone();
                more.vehicles.push(Vehicle {
                    depart_s: 600.0 + 600.0 * f64::from(probe) / 47.0,
                    ..fleet.vehicles[0]
                });
                let later = driven(&network, &more).arrivals.into_iter().zip(&loading.arrivals);
                measured += later.map(|(with, without)| with - without).sum::<f64>() / 47.0;
            }
        }
        println!("{rate} cars a second: {predicted:.0} against {measured:.0}");
        assert_near(predicted, measured, tolerance * measured);
    }
}
