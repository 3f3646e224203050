//! Learning and control on vehicles.

use crate::common::{Desk, Outcome, assert_near, grid_desk, run_on, shipped, tntp, with_settings};

fn bottleneck(settings: &[&str]) -> Outcome {
    Desk::new().run(&shipped("scenarios/vehicles/bottleneck.toml"), settings)
}

#[test]
fn learning_equalises_two_routes_with_bottlenecks() {
    for rule in ["hedge", "euclidean", "best-response"] {
        let settings = [
            "loading.model=events",
            "days=300",
            "start=free-flow",
            "vehicles.profile=[1,1,1,1,1,1,1,1,1,1,1,1]",
            "vehicles.per_trip=true",
            &format!("population.rule={rule}"),
        ];
        let outcome = run_on(&shipped("networks/bottleneck.toml"), &settings);
        let ([departs, arrives], routes) = (
            ["depart_s", "arrive_s"].map(|name| outcome.column("trips", name)),
            outcome.cells("trips", "links"),
        );
        // After a quarter of an hour the queue has grown to the bypass's five minutes, and stays there.
        for route in ["1 2", "3"] {
            let seconds: Vec<_> = (0..routes.len())
                .filter(|&trip| routes[trip] == route && departs[trip] > 1200.0)
                .map(|trip| arrives[trip] - departs[trip])
                .collect();
            assert!(seconds.len() > 500);
            assert_near(seconds.iter().sum::<f64>() / seconds.len() as f64, 660.0, 10.0);
        }
        assert!(
            outcome.figure("learning.final_relative_gap") < 0.01
                && outcome.column("days", "relative_gap")[0] > 0.3
        );
    }
}

#[test]
fn a_fleet_on_marginal_costs_saves_time_beyond_doubt() {
    let outcome = bottleneck(&[]);
    assert!(outcome.figure("events.control.seconds_saved.low") > 30.0, "{}", outcome.stdout);
    assert!(outcome.figure("control.seconds_saved_settled_low") > 30.0);
    assert_near(outcome.column("days", "controlled_share")[39], 0.35, 0.01);
    assert_eq!(bottleneck(&["control.share=0"]).figure("events.control.seconds_saved.high"), 0.0);
}

#[test]
fn vehicles_sent_round_a_free_bridge_pay_the_whole_difference_and_it_is_called_worse() {
    // The static model finds a steep bridge worth relieving. On vehicles nobody queues for it, so it
    // takes 6 minutes and the bypass 11.
    let (desk, bridge) = (Desk::new(), "time = 1, capacity = 2000");
    let text = std::fs::read_to_string(shipped("networks/bottleneck.toml")).unwrap();
    let network = desk.write("steep.toml", text.replace(bridge, &format!("{bridge}, b = 20")));
    let planned = run_on(
        &network,
        &["demand.scale=0.45", "control.policy=stackelberg", "control.share=0.05"],
    );
    let plan = format!("control.plan={}", planned.path("plan.json"));
    let outcome = run_on(&network, &["demand.scale=0.45", "loading.model=events", "days=3", &plan]);
    for section in ["control", "events.control"] {
        let figure = |key: &str| outcome.figure(&format!("{section}.{key}"));
        for key in ["mean", "p95", "worst", "worst_on_any_day"] {
            assert_near(figure(&format!("detour.{key}")), 11.0 / 6.0, 0.01);
        }
        assert_near(figure("controlled.mean_cost_before"), 6.0, 0.02);
        assert_near(figure("controlled.mean_cost_after"), 11.0, 0.02);
        assert_near(figure("seconds_saved.mean"), -0.05 * 300.0, 0.5);
        assert_eq!([figure("controlled.share_losing"), figure("selfish.share_losing")], [1.0, 0.0]);
        assert_near(
            figure("selfish.trips") + figure("controlled.trips"),
            outcome.figure("events.vehicles"),
            1e-6,
        );
    }
    assert!(outcome.stderr.contains("worse than no control"));
}

#[test]
fn learners_who_start_at_the_equilibrium_stay_near_it() {
    let outcome = run_on(&shipped("networks/bottleneck.toml"), &["loading.model=events"]);
    let usual = outcome.figure("equilibrium.mean_trip_seconds");
    for seconds in outcome.column("days", "mean_trip_seconds") {
        assert_near(seconds, usual, 0.02 * usual);
    }
    assert!(outcome.column("days", "relative_gap").iter().all(|&gap| gap < 0.02));
    assert_eq!(outcome.value("learning.oscillates"), false);
}

#[test]
fn learners_who_overshoot_are_said_to_oscillate() {
    let outcome = Desk::new().run(&shipped("tests/cases/queues/oscillation/s.toml"), &[]);
    assert!(outcome.value("learning.oscillates") == true && outcome.stderr.contains("oscillate"));
}

#[test]
fn totals_are_kept_and_small_pairs_do_not_vanish() {
    let settings =
        ["loading.model=events", "demand.scale=0.02", "days=1", "vehicles.profile=[1,3]"];
    let outcome = run_on(&shipped("networks/city_net.tntp"), &settings);
    assert_near(outcome.figure("events.vehicles"), outcome.figure("trips.assigned"), 1.0);
    let pairs: Vec<_> = outcome
        .column("pairs", "demand")
        .into_iter()
        .zip(outcome.column("pairs", "vehicles"))
        .collect();
    assert!(pairs.iter().all(|(demand, vehicles)| (demand - vehicles).abs() < 1.0));
    let small = pairs
        .iter()
        .filter(|pair| pair.0 < 0.3)
        .fold((0.0, 0.0), |sums, pair| (sums.0 + pair.0, sums.1 + pair.1));
    assert_near(small.1 / small.0, 1.0, 0.1);
    assert_near(
        outcome.column("periods", "departed")[..6].iter().sum::<f64>()
            / outcome.figure("events.vehicles"),
        0.25,
        0.03,
    );
}

#[test]
fn learners_find_their_way_round_a_daily_closure() {
    let incident = "incident=[{links=[2],from_s=0,to_s=9000,capacity=0,from_day=3}]";
    let outcome = run_on(
        &shipped("networks/bottleneck.toml"),
        &["loading.model=events", "demand.scale=0.3", "days=60", incident],
    );
    let seconds = outcome.column("days", "mean_trip_seconds");
    assert!(seconds[1] < 400.0 && seconds[2] > 5000.0 && seconds[59] < 700.0, "{seconds:?}");
}

#[test]
fn thread_counts_give_identical_tables_and_misfit_keys_are_refused() {
    let (desk, scenario) = grid_desk(
        "days = 8\nreplications = 2\nloading.model = \"events\"\nnetwork.time_unit = \"minute\"\nvehicles.speed_kmh = 40",
    );
    let settings = [
        "population.noise=0.1",
        "population.feedback=bandit",
        "control.policy=marginal",
        "vehicles.departures=poisson",
    ];
    let on = |threads| {
        desk.succeed(&with_settings(&["run", &scenario, "--threads", threads], &settings))
    };
    assert!(
        on("1").tables() == on("3").tables()
            && on("1").tables() == desk.run(&on("1").path("scenario.toml"), &[]).tables()
    );
    desk.refuse(
        &with_settings(
            &["run", &scenario],
            &["incident=[{links=[99],from_s=0,to_s=1,capacity=0}]"],
        ),
        &["unknown link 99"],
    );
}

#[test_with::env(WARDROP_DATA)]
#[test]
fn with_bpr_links_and_steady_demand_sioux_falls_has_its_static_times() {
    let (desk, network) = (Desk::new(), tntp("SiouxFalls"));
    let solved = desk.succeed(&["equilibrium", &network]);
    let expected = 36.0 * solved.figure("equilibrium.total_cost") / solved.figure("trips.assigned");
    // Each route's hourly flow leaves evenly for twenty hours, out of step with the other routes'.
    let mut trips = String::from("depart_s,links\n");
    let routes = solved.cells("routes", "links").into_iter().zip(solved.column("routes", "flow"));
    for (route, (links, flow)) in routes.enumerate() {
        let offset = (0.618_034 * route as f64).fract();
        let departures = (0..).map(|car| (f64::from(car) + offset) * 3600.0 / flow);
        for depart_s in departures.take_while(|&depart_s| depart_s < 72_000.0) {
            trips += &format!("{depart_s:.2},{links}\n");
        }
    }
    let trips = desk.write("trips.csv", trips);
    let driven = desk.succeed(&["simulate", &network, "--trips", &trips, "--link-model=bpr"]);
    assert_near(driven.figure("events.mean_trip_seconds"), expected, 0.02 * expected);
}
