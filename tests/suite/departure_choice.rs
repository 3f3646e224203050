//! Chosen and shifted departures, against the closed forms of Vickrey's bottleneck.

use crate::common::{Desk, Outcome, assert_near, shipped, with_settings};

const CHOICE: &str = "loading.model = 'events'\ndeparture_choice.arrive_s = [9000, 9000]\n";

/// A scenario on parallel bottlenecks, each with its free time in seconds and its cars an hour.
fn bottlenecks(desk: &Desk, links: &[(f64, f64)], trips: f64, rest: &str) -> String {
    let link = |(time, capacity): &(f64, f64)| {
        format!(
            "{{ from = 1, to = 2, length = {}, bpr = {{ time = {time}, capacity = {capacity} }} }}",
            15.0 * time
        )
    };
    let links = links.iter().map(link).collect::<Vec<_>>().join(", ");
    let units = "time_unit = 'second'\nlength_unit = 'metre'";
    let network =
        format!("{units}\nlinks = [{links}]\ntrips = [{{ from = 1, to = 2, flow = {trips} }}]");
    desk.scenario(&desk.write("network.toml", network), rest)
}

/// (δN + Σ s f) / Σ s, over as many of the quickest bottlenecks as lower it.
fn equilibrium_cost(links: &[(f64, f64)], trips: f64, [early, late]: [f64; 2]) -> f64 {
    let of = |used: &[(f64, f64)]| {
        let capacity: f64 = used.iter().map(|link| link.1).sum();
        let free: f64 = used.iter().map(|link| link.0 * link.1).sum();
        (3600.0 * trips * early * late / (early + late) + free) / capacity
    };
    (1..=links.len()).map(|count| of(&links[..count])).fold(f64::INFINITY, f64::min)
}

fn solve(links: &[(f64, f64)], trips: f64, [early, late]: [f64; 2], objective: &str) -> Outcome {
    let (desk, costs) =
        (Desk::new(), format!("departure_choice.early = {early}\ndeparture_choice.late = {late}"));
    let scenario = bottlenecks(&desk, links, trips, &format!("{CHOICE}{costs}"));
    let outcome = desk.succeed(&["equilibrium", &scenario, "--objective", objective]);
    let exact = equilibrium_cost(links, trips, [early, late]);
    assert_near(outcome.figure("equilibrium.mean_cost_seconds"), exact, 0.01 * exact);
    outcome
}

#[test]
fn one_bottleneck_has_vickreys_equilibrium_and_half_its_cost_at_the_optimum() {
    for (link, trips, costs) in [
        ((60.0, 3000.0), 6000.0, [0.5, 2.0]),
        ((120.0, 1800.0), 1500.0, [0.3, 1.2]),
        ((30.0, 3600.0), 3000.0, [0.8, 4.0]),
    ] {
        let outcome = solve(&[link], trips, costs, "system");
        let half = (equilibrium_cost(&[link], trips, costs) - link.0) / 2.0;
        assert_near(outcome.figure("equilibrium.mean_schedule_cost_seconds"), half, 0.01 * half);
        assert_near(outcome.figure("optimum.mean_schedule_cost_seconds"), half, 0.01 * half);
        assert_near(outcome.figure("optimum.mean_trip_seconds"), link.0, 0.01 * half);
    }
}

#[test]
fn parallel_bottlenecks_are_used_until_they_cost_the_same() {
    solve(&[(300.0, 2000.0), (900.0, 1000.0)], 6000.0, [0.5, 2.0], "user");
    solve(&[(100.0, 1800.0), (400.0, 1800.0), (700.0, 900.0)], 4000.0, [0.6, 2.4], "user");
    let third_idle =
        solve(&[(300.0, 1800.0), (500.0, 1800.0), (3000.0, 3000.0)], 5000.0, [0.3, 1.2], "user");
    assert_eq!(third_idle.column("links", "flow")[2], 0.0);
}

/// A thousand cars, whose equilibrium costs 800 s above their free time, and whose optimum 400 s.
fn small_peak(desk: &Desk, settings: &[&str]) -> Outcome {
    let rest = format!("days = 3\nvehicles.per_trip = true\n{CHOICE}");
    desk.run(&bottlenecks(desk, &[(60.0, 1800.0)], 1000.0, &rest), settings)
}

#[test]
fn a_share_that_leaves_around_the_peak_closes_what_the_closed_form_says() {
    for (share, policy) in [(0.1, "llf"), (0.5, "optimal"), (1.0, "scale")] {
        let settings = [format!("control.share={share}"), format!("control.policy={policy}")];
        let outcome =
            small_peak(&Desk::new(), &[&settings[0], &settings[1], "control.max_shift_s=3600"]);
        let closed = outcome.figure("control.seconds_saved_settled") / 400.0;
        assert_near(closed, 1.0 - (1.0_f64 - share).powi(2), 0.02);
        assert_near(outcome.figure("control.departures.mean_schedule_cost_seconds"), 400.0, 4.0);
        // The queue is a triangle, whose height falls with the selfish trips.
        let [with, without] = ["queue", "none_queue"]
            .map(|name| outcome.column("settled_periods", name).iter().sum::<f64>());
        assert_near(with / without, (1.0 - share).powi(2), 0.03);
    }
}

#[test]
fn tolls_by_time_of_day_take_the_place_of_the_queue() {
    let outcome = small_peak(&Desk::new(), &["control.policy=tolls"]);
    assert!(outcome.figure("control.gap_closed_settled") > 0.85);
    let tolls = outcome.column("externalities", "externality_s");
    assert_near(tolls.into_iter().fold(0.0, f64::max), 800.0, 25.0);
}

#[test]
fn recruits_who_may_not_be_shifted_leave_when_they_would_have() {
    let outcome = small_peak(&Desk::new(), &["control.share=0.3", "control.policy=llf"]);
    assert!(outcome.column("settled_trips", "shift_s").iter().all(|&shift| shift == 0.0));
    assert!(outcome.figure("control.seconds_saved_settled").abs() < 8.0);
}

#[test]
fn those_who_mind_their_time_least_travel_at_the_edges_of_the_peak() {
    let desk = Desk::new();
    let groups = "days = 1\n[[population]]\nshare = 0.5\nearly = 0.2\nlate = 0.8\n[[population]]\nshare = 0.5";
    let outcome =
        desk.run(&bottlenecks(&desk, &[(60.0, 1800.0)], 2000.0, &format!("{CHOICE}{groups}")), &[]);
    // The first pay δ₁N/s, and the others δ₁N₁/s + δ₂N₂/s (Arnott, de Palma and Lindsey, 1988).
    let exact = 60.0 + (0.16 * 4000.0 + (0.16 + 0.4) * 2000.0) / 2.0;
    assert_near(outcome.figure("equilibrium.mean_cost_seconds"), exact, 0.01 * exact);
}

#[test]
fn learners_who_circle_are_reported_and_those_with_room_are_not() {
    let jammed = small_peak(&Desk::new(), &["days=100"]);
    assert!(
        jammed.value("learning.oscillates") == true
            && jammed.text("summary.json").contains("circle")
    );
    assert_near(jammed.column("days", "cost_per_trip")[0], 860.0, 9.0);

    let roomy = small_peak(
        &Desk::new(),
        &["days=20", "departure_choice.arrive_s=[3600, 7200]", "population.noise=0.1"],
    );
    assert_eq!(roomy.value("learning.oscillates"), false);
    assert!(roomy.figure("events.mean_schedule_cost_seconds") < 3.0);
}

#[test]
fn learners_find_better_departures_from_a_poor_start() {
    for rule in ["hedge", "euclidean", "best-response"] {
        let outcome = small_peak(
            &Desk::new(),
            &["days=40", "start=free-flow", &format!("population.rule={rule}")],
        );
        let costs = outcome.column("days", "cost_per_trip");
        // At first all leave together, and the mean one is 1,000 s in the queue and as much late.
        assert_near(costs[0], 3060.0, 10.0);
        assert!(costs[39] < 0.8 * costs[0], "{rule}: {costs:?}");
    }
}

#[test]
fn shifts_of_fixed_departures_keep_their_limit_and_replay() {
    // 1,200 cars leave in 20 minutes for a link that takes 30, and so queue for 300 s on average.
    let (desk, keys) = (
        Desk::new(),
        "days = 2\nloading.model = 'events'\nvehicles = { duration_s = 1200, per_trip = true }",
    );
    let scenario = bottlenecks(&desk, &[(60.0, 2400.0)], 1200.0, keys);
    let limits = ["control.max_shift_s=600", "control.shift_cost=0.25"];
    let planned = ["control.share=0.2", "control.recruit=optimal", "control.policy=stackelberg"];
    let outcome = desk.run(&scenario, &[&limits[..], &planned].concat());
    assert!(outcome.figure("control.seconds_saved_settled") > 150.0, "{}", outcome.stdout);

    let [shifts, controlled, departures] =
        ["shift_s", "controlled", "depart_s"].map(|name| outcome.column("settled_trips", name));
    assert!(
        shifts
            .iter()
            .zip(&controlled)
            .all(|(shift, controlled)| shift.abs() <= 600.001 * controlled)
    );
    assert!(controlled.iter().sum::<f64>() <= 241.0 && departures.iter().any(|&time| time < 0.0));
    let schedule_cost = 0.25 * shifts.iter().map(|shift| shift.abs()).sum::<f64>() / 1200.0;
    assert_near(outcome.figure("events.settled.mean_schedule_cost_seconds"), schedule_cost, 1e-6);
    let shifted = shifts.iter().filter(|shift| shift.abs() >= 1.0).count() as f64;
    assert_eq!(outcome.column("shifts", "trips").iter().sum::<f64>(), shifted);
    for column in ["departed", "none_departed", "arrived"] {
        assert_eq!(outcome.column("periods", column).iter().sum::<f64>(), 1200.0);
    }

    let replay = desk.succeed(&[
        "simulate",
        &desk.path("network.toml"),
        "--trips",
        &outcome.path("settled_trips.csv"),
    ]);
    for key in ["mean_trip_seconds", "mean_schedule_cost_seconds"] {
        assert_near(
            replay.figure(&format!("events.{key}")),
            outcome.figure(&format!("events.settled.{key}")),
            1e-6,
        );
    }
    let plan = format!("control.plan={}", outcome.path("plan.json"));
    let again = desk.run(&scenario, &[&plan, limits[0], limits[1]]);
    assert_eq!(again.text("settled_trips.csv"), outcome.text("settled_trips.csv"));
    desk.refuse(&["run", &scenario, "--set", &plan], &["plan.json", "control.max_shift_s = 600"]);
}

#[test]
fn leave_to_shift_does_not_lessen_a_saving() {
    let saving = |shift: &str| {
        let settings = ["replications=1", "days=3", "control.policy=stackelberg", shift];
        let outcome = Desk::new().run(&shipped("scenarios/vehicles/bottleneck.toml"), &settings);
        outcome.figure("control.seconds_saved_settled")
    };
    assert!(saving("control.max_shift_s=600") > 0.98 * saving("control.max_shift_s=0"));
}

#[test]
fn a_cut_in_capacity_for_whole_days_holds_before_time_zero_too() {
    let desk = Desk::new();
    let event = "[[event]]\nfrom_day = 1\nlinks = [1]\ncapacity = 0.5";
    let scenario =
        bottlenecks(&desk, &[(60.0, 3600.0)], 1000.0, &format!("days = 1\n{CHOICE}{event}"));
    let outcome = desk.run(&scenario, &["departure_choice.arrive_s=[0, 0]"]);
    assert_near(outcome.figure("equilibrium.mean_cost_seconds"), 860.0, 8.6);
}

#[test]
fn wishes_and_costs_that_make_no_sense_are_refused() {
    let (desk, scenario) = (Desk::new(), shipped("scenarios/vehicles/morning_peak.toml"));
    let refusals: [(&[&str], &str); 9] = [
        (&["departure_choice.arrive_s=[90000, 90000]"], "outside the day"),
        (&["vehicles.end_s=20000"], "outside the day, which runs from 0 to 20000"),
        (&["departure_choice.arrive_s=[9000, 8000]"], "9000 is after 8000"),
        (&["departure_choice.early=1"], "early must be below 1"),
        (&["population.early=1.5"], "early must be below 1"),
        (&["departure_choice.late=-2"], "late is a cost, so it cannot be negative"),
        (&["control.shift_cost=-1"], "shift_cost is a cost"),
        (&["vehicles.profile=[1, 2]"], "[departure_choice] takes its place"),
        (&["control.max_shift_s=-5"], "max_shift_s"),
    ];
    for (settings, cause) in refusals {
        desk.refuse(&with_settings(&["run", &scenario], settings), &[cause]);
    }
    let network = shipped("networks/bridge.toml");
    for key in ["control.max_shift_s = 900", "departure_choice.arrive_s = [0, 60]"] {
        desk.refuse(
            &["run", &desk.scenario(&network, key)],
            &["scenario.toml, line 2", "static model has no time of day"],
        );
    }
    desk.refuse(
        &["run", &desk.scenario(&network, "[[population]]\nlate = 1")],
        &["needs [departure_choice]"],
    );
}
