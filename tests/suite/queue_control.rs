//! Control on queues: what it saves, what it promises, and what it never claims.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;
use rand_distr::{Distribution, Uniform};

use crate::common::{
    Desk, Outcome, assert_all_near, assert_near, grid_desk, reference, run_on, shipped, tntp,
    with_settings,
};

const ON_VEHICLES: &str =
    "loading.model = \"events\"\nnetwork.time_unit = \"minute\"\nvehicles.speed_kmh = 40\n";

fn bottleneck(settings: &[&str]) -> Outcome {
    run_on(
        &shipped("networks/bottleneck.toml"),
        &[&["loading.model=events", "days=10"], settings].concat(),
    )
}

#[test]
fn a_third_of_the_trips_clears_the_bridges_queue() {
    // With 1,000 on the bypass nobody queues: (2,000 × 360 + 1,000 × 660) / 3,000 = 460 s a trip.
    for policy in ["control.policy=optimal", "control.policy=stackelberg"] {
        let outcome = bottleneck(&["control.share=0.35", policy]);
        assert_near(outcome.figure("events.settled.mean_trip_seconds"), 460.0, 0.03 * 460.0);
        let saved = outcome.figure("equilibrium.mean_trip_seconds") - 460.0;
        assert_near(outcome.figure("control.seconds_saved_settled"), saved, 0.1 * saved);
        assert!(outcome.figure("control.gap_closed_settled") > 0.9);
        assert!(outcome.figure("control.planner.gradients") > 0.0);
    }
}

#[test]
fn where_nothing_beats_no_control_that_is_the_answer() {
    // Nobody queues at this demand, though the bridge's delay function says that it is worth relieving.
    let outcome = bottleneck(&["demand.scale=0.6", "control.share=0.3"]);
    assert_eq!(outcome.value("control.planner.chosen"), "none");
    assert_eq!(
        ["control.mean_share", "control.seconds_saved_settled"].map(|key| outcome.figure(key)),
        [0.0; 2]
    );
    assert!(
        outcome.stderr.contains("no saving to find") && !outcome.out.join("plan.json").exists()
    );
}

#[test]
fn a_plan_with_periods_replays_to_the_same_days() {
    let planned =
        bottleneck(&["control.share=0.2", "control.recruit=optimal", "control.policy=stackelberg"]);
    let plan = format!("control.plan={}", planned.path("plan.json"));
    assert!(planned.text("plan.json").contains("\"period\":2,"));
    // They can keep the queue from forming for the first 36 minutes, which saves about 120 s a trip.
    assert!(planned.figure("control.seconds_saved_settled") > 100.0);
    assert_all_near(
        &bottleneck(&[&plan]).column("days", "total_cost"),
        &planned.column("days", "total_cost"),
        1e-6,
    );
    let desk = Desk::new();
    let scenario = desk.scenario(&shipped("networks/bottleneck.toml"), "");
    desk.refuse(
        &with_settings(&["run", &scenario], &[&plan]),
        &["plan.json", "periods of departure"],
    );
    desk.refuse(
        &with_settings(
            &["run", &scenario],
            &[&plan, "loading.model=events", "vehicles.period_s=100"],
        ),
        &["300 s", "100 s"],
    );
}

#[test]
fn a_plan_without_periods_holds_in_all_of_them() {
    let planned = run_on(
        &shipped("networks/bottleneck.toml"),
        &["control.policy=stackelberg", "control.share=0.4"],
    );
    assert!(planned.text("plan.json").starts_with("{\"format\":1,"));
    let replayed = bottleneck(&[&format!("control.plan={}", planned.path("plan.json"))]);
    assert_all_near(
        &replayed.column("links", "controlled_flow"),
        &planned.column("links", "controlled_flow"),
        12.0,
    );
}

#[test]
fn replaying_the_settled_trips_gives_the_claimed_mean() {
    let outcome = bottleneck(&["control.share=0.2", "vehicles.per_trip=true"]);
    let replayed = Desk::new().succeed(&[
        "simulate",
        &shipped("networks/bottleneck.toml"),
        "--trips",
        &outcome.path("settled_trips.csv"),
    ]);
    assert_near(
        replayed.figure("events.mean_trip_seconds"),
        outcome.figure("events.settled.mean_trip_seconds"),
        1e-6,
    );
}

#[test]
fn feedback_policies_answer_an_incident_that_no_plan_foresaw() {
    // From day 5 to 30 the bridge has half its capacity. The plans are made for the last day's.
    let incident = "incident=[{links=[2],from_s=0,to_s=9000,capacity=0.5,from_day=5,to_day=30}]";
    let costs = |policy: &str| {
        bottleneck(&["days=31", "control.share=0.7", incident, policy]).column("days", "total_cost")
    };
    let constant = costs("control.policy=stackelberg");
    for policy in ["control.policy=greedy", "control.policy=mpc"] {
        let costs = costs(policy);
        assert!(
            costs[29] < 0.9 * costs[4] && costs[29] < 0.95 * constant[29],
            "{policy}: {costs:?} against {constant:?}"
        );
    }
}

#[test]
fn the_limit_on_detours_holds_for_every_policy() {
    let (desk, scenario) = grid_desk(&format!("days = 6\ndemand.scale = 2\n{ON_VEHICLES}"));
    // This jam of a few cars has no equilibrium within the default gap, and the runs say so.
    let run = |settings: &[&str]| desk.attempt(&with_settings(&["run", &scenario], settings));
    let free = run(&["control.share=0.5", "control.policy=marginal"]);
    assert!(free.figure("control.detour.worst") > 1.3);
    for policy in
        ["scale", "llf", "greedy", "marginal", "optimal", "mpc", "stackelberg", "min-share"]
    {
        let named = format!("control.policy={policy}");
        let share: &[_] = if policy == "min-share" { &[] } else { &["control.share=0.5"] };
        // Each day may be loaded thousands of times, and a lone replication would settle on dozens of draws.
        let outcome =
            run(&[&[&named[..], "days=2", "replications=2", "control.max_detour=1.15"], share]
                .concat());
        // A planner may find that within this limit nothing beats no control.
        if outcome.figure("control.mean_share") > 0.0 {
            assert!(
                outcome.figure("control.detour.p99") <= 1.15 * 1.02,
                "{policy}: {}",
                outcome.text("summary.json")
            );
        }
    }
}

#[test]
fn a_placebo_saves_nothing_and_makes_no_losers() {
    let outcome = run_on(
        &shipped("networks/bottleneck.toml"),
        &["loading.model=events", "days=20", "control.share=0.0004", "control.policy=scale"],
    );
    assert!(outcome.column("days", "controlled_share")[0] > 0.0);
    let [low, high] =
        ["low", "high"].map(|end| outcome.figure(&format!("control.seconds_saved_settled_{end}")));
    assert!(low <= 0.0 && 0.0 <= high && high - low < 5.0, "{low} to {high}");
    assert!(
        outcome.figure("control.selfish.share_losing")
            + outcome.figure("control.selfish.share_gaining")
            < 0.02
    );
}

#[test]
fn an_uncertain_saving_is_settled_on_more_draws() {
    let draws = |settings: &[&str]| {
        let outcome = bottleneck(&[&["control.policy=scale", "days=2"], settings].concat());
        outcome.figure("events.settled.draws")
    };
    assert_eq!(draws(&["control.share=1"]), 12.0);
    // A tenth of the cars on a tenth of the capacity are far noisier.
    let sparse = ["demand.scale=0.1", "vehicles.capacity_period_s=36000"];
    let noisy = [&sparse[..], &["control.share=0.2", "vehicles.departures=poisson"]].concat();
    assert!(draws(&noisy) > 12.0);
}

#[test]
fn no_figure_rests_on_vehicles_that_did_not_arrive() {
    let desk = Desk::new();
    let scenario = desk.scenario(
        &shipped("networks/bottleneck.toml"),
        "days = 6\nreplications = 2\nloading.model = \"events\"",
    );
    // The bridge is shut on the second day only, until after the day has ended.
    let incident = "incident=[{links=[2],from_s=3000,to_s=9000,capacity=0,from_day=2,to_day=2}]";
    let outcome = desk.attempt(&with_settings(
        &["run", &scenario],
        &[incident, "vehicles.end_s=6000", "control.policy=scale"],
    ));
    let stranded = outcome
        .column("replications", "unfinished")
        .into_iter()
        .chain(outcome.column("replications", "none_unfinished"));
    assert_eq!(outcome.figure("events.all_days.unfinished"), stranded.sum::<f64>());
    assert_eq!(
        ["events.unfinished", "events.all_days.loadings_with_unfinished"]
            .map(|key| outcome.figure(key)),
        [0.0, 4.0]
    );
    for key in [
        "control.seconds_saved",
        "control.gap_closed",
        "control.selfish",
        "learning.mean_total_cost",
    ] {
        assert!(outcome.value(key).is_null(), "{key}");
    }
    assert!(
        outcome.stderr.contains("had not arrived")
            && outcome.column("days", "total_cost")[1].is_nan()
    );
}

/// A grid of three by three with random times and capacities, and five random pairs.
fn random_network(seed: u64) -> String {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut draw = |low: usize, high: usize| Uniform::new(low, high).unwrap().sample(&mut random);
    let mut text = String::from("links = [\n");
    for (from, to) in (0..9_usize).flat_map(|from| (0..9_usize).map(move |to| (from, to))) {
        if (from % 3).abs_diff(to % 3) + (from / 3).abs_diff(to / 3) == 1 {
            let (time, capacity) = (draw(1, 6), draw(100, 400));
            text += &format!(
                "{{ from = {from}, to = {to}, bpr = {{ time = {time}, capacity = {capacity} }} }},\n"
            );
        }
    }
    text += "]\ntrips = [\n";
    for _ in 0..5 {
        let from = draw(0, 9);
        text += &format!(
            "{{ from = {from}, to = {}, flow = {} }},\n",
            (from + draw(1, 9)) % 9,
            draw(80, 300)
        );
    }
    text + "]\n"
}

/// `WARDROP_NETWORKS` asks for more than the usual few.
#[test]
fn optimal_is_never_clearly_worse_than_a_simpler_policy() {
    let count = std::env::var("WARDROP_NETWORKS").map_or(4, |count| count.parse().unwrap());
    let mut faults = Vec::new();
    for seed in 0..count {
        let desk = Desk::new();
        let rest = format!(
            "days = 10\nreplications = 4\ncontrol.share = {}\n{ON_VEHICLES}",
            [0.1, 0.3, 0.6, 1.0][seed as usize % 4]
        );
        let scenario = desk.scenario(&desk.write("net.toml", random_network(seed)), &rest);
        let run = |policy: &str| {
            desk.attempt(&with_settings(
                &["run", &scenario],
                &[&format!("control.policy={policy}")],
            ))
        };
        // The planner's objective: the mean of the savings over the days and once settled.
        let savings = |outcome: &Outcome| -> Vec<f64> {
            let [daily, settled] = ["seconds_saved", "seconds_saved_settled"]
                .map(|name| outcome.column("replications", name));
            daily.iter().zip(settled).map(|(daily, settled)| 0.5 * (daily + settled)).collect()
        };
        let optimal = run("optimal");
        for (name, other) in [
            ("none", vec![0.0; 4]),
            ("scale", savings(&run("scale"))),
            ("marginal", savings(&run("marginal"))),
        ] {
            let leads: Vec<_> =
                savings(&optimal).iter().zip(other).map(|(own, other)| own - other).collect();
            let mean = leads.iter().sum::<f64>() / 4.0;
            let error = (leads.iter().map(|lead| (lead - mean).powi(2)).sum::<f64>() / 12.0).sqrt();
            // Student's t for three degrees of freedom, one-sided at 0.5%.
            if mean + 5.841 * error < 0.0 {
                faults.push(format!("network {seed}: {mean:.2} ± {error:.2} s against {name}"));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test_with::env(WARDROP_DATA, WARDROP_PYTHON)]
#[test]
fn a_tenth_of_sioux_falls_goes_over_half_the_way_to_the_bound() {
    let settings = [
        "loading.model=events",
        "demand.scale=0.4",
        "days=2",
        "control.recruit=optimal",
        "control.policy=stackelberg",
        "vehicles.per_trip=true",
    ];
    let outcome = run_on(&tntp("SiouxFalls"), &settings);
    // The bound is that of tools/dynamic_bound.py.
    let way = outcome.figure("equilibrium.mean_trip_seconds") - 328.5;
    assert!(
        outcome.figure("control.seconds_saved_settled") >= 0.55 * way,
        "{}",
        outcome.text("summary.json")
    );
    let judged = reference(
        "check_dynamic_gap.py",
        &[&tntp("SiouxFalls"), &outcome.path("settled_trips.csv"), "--unit-s", "36"],
    );
    assert!(judged["relative_gap"].as_f64().unwrap() < 0.005, "{judged}");
}
