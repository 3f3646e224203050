//! The externalities of the event engine, against closed forms and finite differences.

use wardrop::network::{LinkId, Network};
use wardrop::vehicles::{
    Fleet, LinkModel, LinkPeriods, NetworkLoading, Roadways, Settings, drive,
    drive_with_externalities,
};

use crate::common::assert_near;
use crate::vehicles::{fleet_of, network_of, random_day, roadways_of};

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
