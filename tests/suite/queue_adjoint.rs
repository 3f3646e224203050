//! The externalities of the event engine, against closed forms and finite differences, and the
//! dynamic optimum that they lead to.

use std::sync::Arc;

use wardrop::equilibrium::Target;
use wardrop::equilibrium::dynamic::optimum::{self, Limits};
use wardrop::equilibrium::dynamic::{self, ClassCosts, Problem, Solution, Start};
use wardrop::network::{LinkId, Network};
use wardrop::vehicles::{
    Fleet, Incident, LinkModel, LinkPeriods, NetworkLoading, Roadways, Settings, TurnGraph,
    Valuation, Vehicle, drive, drive_with_externalities,
};

use crate::common::assert_near;
use crate::vehicle_laws::random_day;
use crate::vehicles::{Road, fleet_of, network_of, roadways_of};

/// A network with its traffic.
struct Case {
    network: Network,
    roadways: Roadways,
    trips: Vec<(f64, &'static str)>,
}

impl Case {
    /// Each stream is a route, its number of cars, and the seconds between them.
    fn new(network: Network, streams: &[(&'static str, u32, f64)]) -> Self {
        let cars = |&(route, count, gap): &(&'static str, u32, f64)| {
            (0..count).map(move |car| (f64::from(car) * gap, route))
        };
        let trips = streams.iter().flat_map(cars).collect();
        Self { roadways: roadways_of(&network), network, trips }
    }

    fn load(&self, extra: &[(f64, &'static str)]) -> (Fleet, NetworkLoading, LinkPeriods) {
        let fleet = fleet_of(&self.network, self.trips.iter().chain(extra).copied());
        let (day, externalities) =
            drive_with_externalities(&self.roadways, &[], &fleet, 10.0).unwrap();
        (fleet, day, externalities)
    }

    /// What one more car costs the others: by the adjoint along its route, and by driving it. Both
    /// are means over a few departures, as a single car may just catch or miss a gap.
    fn costs(&self, route: &'static str, depart_s: f64) -> [f64; 2] {
        let ((_, before, externalities), mut means) = (self.load(&[]), [0.0; 2]);
        for shift in 0..8 {
            let (fleet, after, _) = self.load(&[(depart_s + 1.37 * f64::from(shift), route)]);
            let car = self.trips.len();
            let entries = fleet.links(fleet.vehicles[car].route).zip(after.entries(car));
            let adjoint: f64 = entries.map(|(link, &time)| externalities.at(link, time)).sum();
            let measured: f64 =
                before.arrivals.iter().zip(&after.arrivals).map(|(a, b)| b - a).sum();
            means = [means[0] + adjoint / 8.0, means[1] + measured / 8.0];
        }
        means
    }

    #[track_caller]
    fn check(&self, route: &'static str, depart_s: f64, tolerance: f64) -> f64 {
        let [adjoint, measured] = self.costs(route, depart_s);
        assert_near(adjoint, measured, tolerance * measured);
        adjoint
    }
}

#[test]
fn at_one_bottleneck_a_car_costs_the_time_until_the_queue_clears() {
    // From 60 s on, bc takes 600 cars 3 s apart, so the last enters at 1,857 s.
    let roads = [("ab", 60.0, 0.5, 2000.0), ("bc", 30.0, 3.0, 50.0), ("bd", 30.0, 1.0, 50.0)];
    let case = Case::new(network_of(&roads, |_, _| ()), &[("abc", 600, 1.0)]);
    let externalities = case.load(&[]).2;
    for time in [65.0, 905.0, 1705.0] {
        assert_near(externalities.at(LinkId::new(1), time), 1857.0 - time, 3.0);
    }
    assert_eq!([55.0, 1865.0].map(|time| externalities.at(LinkId::new(1), time)), [0.0; 2]);
    for unhindered in [0, 2] {
        assert!(externalities.of(LinkId::new(unhindered)).iter().all(|&value| value == 0.0));
    }
    [20.0, 200.0, 400.0].into_iter().for_each(|time| _ = case.check("abc", time, 0.02));
}

#[test]
fn two_bottlenecks_in_series_count_once() {
    for (first, second) in [(2.0, 3.0), (3.0, 2.0), (3.0, 3.0)] {
        let roads =
            [("ab", 60.0, 0.5, 2000.0), ("bc", 60.0, first, 2000.0), ("cd", 30.0, second, 50.0)];
        let case = Case::new(network_of(&roads, |_, _| ()), &[("abcd", 600, 1.0)]);
        // It delays each of the 395 or so cars behind it by the longer headway.
        assert_near(case.check("abcd", 200.0, 0.02), 3.0 * 395.0, 15.0);
    }
}

#[test]
fn spillback_across_a_diverge_charges_for_those_bound_elsewhere() {
    for lanes in [1.0, 2.0] {
        let roads = [
            ("za", 30.0, 0.5, 3000.0),
            ("ab", 20.0, 0.5, 100.0),
            ("bc", 10.0, 1.0, 30.0),
            ("cd", 10.0, 4.0, 30.0),
            ("be", 10.0, 0.5, 100.0),
        ];
        let network = network_of(&roads, |_, road| road.lanes = Some(lanes));
        let case = Case::new(network, &[("zabcd", 600, 2.0), ("zabe", 1200, 1.0)]);
        // At the bottleneck alone, a car that leaves at 600 s delays 300 others by 4 s each.
        assert!(case.check("zabcd", 600.0, 0.05) > 2.0 * 1200.0, "{lanes} lanes");
        case.check("zabcd", 100.0, 0.05);
        let [adjoint, measured] = case.costs("zabe", 600.0);
        assert_near(adjoint, measured, 0.05 * 3000.0);
    }
}

#[test]
fn on_a_bpr_link_a_car_costs_the_flow_times_the_slope() {
    let network = network_of(&[("ab", 100.0, 1.0, 1.0)], |_, _| ());
    let settings = Settings { link_model: LinkModel::Bpr, ..Settings::default() };
    let roadways = Roadways::new(&network, &settings).unwrap();
    let case = Case { roadways, ..Case::new(network, &[("ab", 6000, 1.0)]) };
    assert_near(case.check("ab", 3000.0, 0.02), 100.0 * 0.15 * 4.0, 1.0);
    // Near the end, few are left to delay.
    assert!(case.check("ab", 5900.0, 0.05) < 20.0);
}

#[test]
fn recording_changes_nothing_and_externalities_are_never_negative() {
    for seed in 0..60 {
        let (network, fleet) = random_day(seed);
        let roadways = roadways_of(&network);
        let (day, externalities) = drive_with_externalities(&roadways, &[], &fleet, 30.0).unwrap();
        assert_eq!(day, drive(&roadways, &[], &fleet).unwrap());
        assert!(externalities.values.iter().all(|value| (0.0..1e9).contains(value)), "seed {seed}");
    }
}

/// A fleet at its equilibrium, with all that the solvers borrow.
struct Settled {
    case: Case,
    turns: Arc<TurnGraph>,
    incidents: Vec<Incident>,
    classes: [ClassCosts; 1],
    fleet: Fleet,
}

impl Settled {
    fn new(case: Case, fleet: Fleet, incidents: Vec<Incident>) -> Self {
        let per_link = vec![0.0; case.network.link_count()];
        let (turns, classes) =
            (Arc::new(TurnGraph::new(&case.network)), [ClassCosts { per_link, toll_weight: 1.0 }]);
        let settled = Self { case, turns, incidents, classes, fleet: Fleet::default() };
        let target = Target { gap: 0.002, max_rounds: 40 };
        let solved = dynamic::solve(&settled.problem(), fleet, Start::Cold, target, |_| ());
        Self { fleet: solved.unwrap().fleet, ..settled }
    }

    fn of(roads: &[Road], streams: &[(&'static str, u32, f64)]) -> Self {
        let case = Case::new(network_of(roads, |_, road| road.lanes = None), streams);
        let fleet = fleet_of(&case.network, case.trips.iter().copied());
        Self::new(case, fleet, Vec::new())
    }

    fn problem(&self) -> Problem<'_> {
        let Self { case: Case { network, roadways: roads, .. }, turns, incidents, classes, .. } =
            self;
        Problem {
            network,
            turns,
            roads,
            incidents,
            classes,
            tolls: None,
            draws: Default::default(),
        }
    }

    fn optimum(&self, limits: Limits) -> Solution {
        optimum::solve(&self.problem(), self.fleet.clone(), limits, |_| ()).unwrap().solution
    }

    /// The total cost of a fleet when it is driven afresh, per vehicle.
    fn mean(&self, fleet: &Fleet) -> f64 {
        let loading = drive(&self.case.roadways, &self.incidents, fleet).unwrap();
        optimum::total_cost(&self.problem(), fleet, &loading) / fleet.vehicles.len() as f64
    }

    fn bound(&self, solution: &Solution) -> Option<f64> {
        Some(optimum::lower_bound(&self.problem(), solution)? / self.fleet.vehicles.len() as f64)
    }
}

/// A car a second for an hour. The short way takes 300 s and half of them, and the long way 600 s.
fn two_routes() -> Settled {
    let roads = [
        ("ob", 120.0, 0.5, 900.0),
        ("bd", 180.0, 2.0, 900.0),
        ("oc", 300.0, 0.5, 900.0),
        ("cd", 300.0, 0.5, 900.0),
    ];
    Settled::of(&roads, &[("obd", 3600, 1.0)])
}

#[test]
fn the_optimum_of_two_routes_keeps_the_short_one_just_full() {
    // Half take each way, until a queue would clear within the 300 s that the short way saves. So
    // in the last 150 s all take it, and the 75 more that do so save 150 s each on average.
    let (routes, exact) = (two_routes(), 450.0 - 75.0 * 150.0 / 3600.0);
    let best = routes.optimum(Limits::default());
    let (found, bound) = (routes.mean(&best.fleet), routes.bound(&best).unwrap());
    assert!(routes.mean(&routes.fleet) > 550.0);
    assert!((0.995 * exact..exact).contains(&bound), "{bound}");
    assert!((exact - 0.5..1.02 * bound).contains(&found), "{found}");
    assert_near(dynamic::mean_trip_seconds(&best.fleet, &best.loading), found, 1e-9);
}

#[test]
fn with_one_destination_the_optimum_is_within_two_percent_of_the_bound() {
    let braess = [
        ("ob", 120.0, 2.0, 900.0),
        ("oc", 480.0, 1.0, 900.0),
        ("bc", 60.0, 1.0, 900.0),
        ("bd", 480.0, 1.0, 900.0),
        ("cd", 120.0, 2.0, 900.0),
    ];
    let merge = [
        ("am", 120.0, 1.0, 900.0),
        ("bm", 180.0, 1.0, 900.0),
        ("md", 120.0, 1.5, 900.0),
        ("ad", 420.0, 3.0, 900.0),
        ("bd", 720.0, 1.0, 900.0),
    ];
    for settled in [
        Settled::of(&braess, &[("obcd", 2400, 1.25)]),
        Settled::of(&merge, &[("amd", 1800, 1.5), ("bmd", 1500, 2.0)]),
    ] {
        let best = settled.optimum(Limits::default());
        let (found, bound) = (settled.mean(&best.fleet), settled.bound(&best).unwrap());
        assert!((bound..1.02 * bound).contains(&found), "{found} against {bound}");
        assert!(settled.mean(&settled.fleet) > 1.05 * found);
    }
}

#[test]
fn the_optimum_moves_only_those_that_may_and_keeps_the_limit_on_detours() {
    let routes = two_routes();
    let (before, may_move) = (routes.mean(&routes.fleet), [true, false, false].repeat(1200));
    let part = routes.optimum(Limits { may_move: Some(&may_move), ..Limits::default() });
    assert!(routes.mean(&part.fleet) < before - 30.0);
    for (index, vehicle) in part.fleet.vehicles.iter().enumerate() {
        assert!(may_move[index] || *vehicle == routes.fleet.vehicles[index]);
    }

    // The long way may take 1.5 times the short, which must then keep a queue of 100 s.
    let limits = Limits { max_detour: Some(1.5), ..Limits::default() };
    let limited = routes.optimum(limits);
    let short = [0, 1].map(LinkId::new);
    let valuation = Valuation {
        profiles: &limited.profiles,
        per_second: &[1.0; 4],
        per_link: &[0.0; 4],
        charges: None,
    };
    let over = limited.fleet.vehicles.iter().zip(&limited.loading.arrivals).filter(|(car, end)| {
        *end - car.depart_s > 1.02 * 1.5 * valuation.cost_of(&short, car.depart_s).min(600.0)
    });
    assert!(over.count() <= 36);
    assert!((490.0..before - 20.0).contains(&routes.mean(&limited.fleet)));
}

#[test]
fn the_optimum_lies_between_the_bound_and_the_equilibrium() {
    let mut bounded = 0;
    for seed in 0..12 {
        let (network, mut fleet) = random_day(seed);
        let is_kept = |vehicle: &Vehicle| {
            let mut links = fleet.links(vehicle.route).map(|link| network.ends(link));
            let (origin, destination) =
                (links.clone().next().unwrap().0, links.next_back().unwrap().1);
            origin != destination && destination.index() < 2
        };
        fleet.vehicles = fleet.vehicles.iter().copied().filter(is_kept).collect();
        let incidents = [(0, 0.0), (1, 0.3), (2, 2.0)].map(|(link, factor)| {
            Incident::new(LinkId::new(link), 20.0, 21.0 + 7.0 * seed as f64, factor).unwrap()
        });
        let settled = Settled::new(Case::new(network, &[]), fleet, incidents.into());
        let best = settled.optimum(Limits::default());
        let (found, bound) = (settled.mean(&best.fleet), settled.bound(&best));
        assert!(found <= settled.mean(&settled.fleet), "seed {seed}");
        assert!(bound.is_none_or(|bound| bound <= found + 1e-6), "seed {seed}");
        bounded += usize::from(bound.is_some_and(|bound| bound > 0.7 * found));
    }
    assert!(bounded >= 6, "{bounded}");
}
