//! Junctions in scenarios: equilibria, policies, and tuning.

use std::collections::BTreeMap;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use crate::common::{Desk, Outcome, assert_all_near, assert_near, reference, shipped};

/// Two ways from a to d. The first is 10 s quicker when empty, and turns at b.
const TWO_WAYS: &str = "time_unit = 'second'\nlength_unit = 'metre'\ntrips = [{ from = 'a', to = 'd', flow = 600 }]\nlinks = [\n\
    { from = 'a', to = 'b', length = 500, bpr = { time = 30, capacity = 1800, b = 3, power = 1 } },\n\
    { from = 'b', to = 'd', length = 500, bpr = { time = 30, capacity = 1800, b = 0 } },\n\
    { from = 'a', to = 'c', length = 500, bpr = { time = 30, capacity = 1800, b = 3, power = 1 } },\n\
    { from = 'c', to = 'd', length = 500, bpr = { time = 40, capacity = 1800, b = 0 } }]";
const TURN: &str = "[[turn]]\nfrom = 1\nto = 2\npenalty_s = 20\n";
const SIGNAL: &str =
    "[[signal]]\nnode = 'b'\ncycle_s = 60\nphases = [{ green_s = 27, links = [1] }]\n";

fn scenario(desk: &Desk, keys: &str) -> String {
    desk.scenario(&desk.write("network.toml", TWO_WAYS), keys)
}

fn solved(desk: &Desk, keys: &str, options: &[&str]) -> Outcome {
    desk.succeed(&[&["equilibrium", &scenario(desk, keys), "--turns"], options].concat())
}

#[test]
fn a_penalty_moves_the_equilibrium_on_both_loaders() {
    // 80 + x/20 = 70 + (600 - x)/20.
    let desk = Desk::new();
    let steady = solved(&desk, TURN, &["--skims"]);
    assert_all_near(&steady.column("links", "flow"), &[200.0, 200.0, 400.0, 400.0], 1e-6);
    assert_near(steady.figure("equilibrium.total_cost"), 600.0 * 90.0, 1e-6);
    assert_all_near(&steady.column("turns", "delay_s"), &[30.0, 20.0], 1e-6);
    assert_all_near(&steady.column("turns", "queue"), &[200.0 / 360.0, 400.0 / 180.0], 1e-6);
    assert!(steady.column("skims", "time").iter().any(|time| (time - 90.0).abs() < 1e-6));
    assert_eq!(steady.routes().concat().len(), 4);

    // Nobody has made the turn, and yet all know to avoid it; and likewise the signal's red.
    for keys in [TURN, &SIGNAL.replace("27", "20")] {
        let driven = solved(&desk, keys, &["--model", "events"]);
        assert_eq!(driven.column("links", "flow"), [0.0, 0.0, 600.0, 600.0]);
        assert_eq!(driven.figure("equilibrium.relative_gap"), 0.0);
    }
}

#[test]
fn a_signal_is_the_manuals_delay_function_on_the_static_model() {
    let only_way = "[[edit]]\nlinks = [3]\nclose = true\n";
    let outcome = solved(&Desk::new(), &format!("{SIGNAL}{only_way}"), &[]);
    let (share, capacity) = (0.45_f64, 810.0);
    let x: f64 = 600.0 / capacity;
    let uniform = 0.5 * 60.0 * (1.0 - share).powi(2) / (1.0 - x * share);
    let overflow = 900.0 * (x - 1.0 + ((x - 1.0).powi(2) + 8.0 * 0.5 * x / capacity).sqrt());
    assert_near(outcome.column("links", "cost")[0], 60.0 + uniform + overflow, 1e-9);
    assert_near(outcome.column("links", "volume_over_capacity")[0], x, 1e-12);
}

/// A random grid with penalties and a ban, and the same with a node for each end of each link.
fn grid_and_its_expansion(seed: u64) -> [(String, String); 2] {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut draw = |count: u32| random.next_u32() % count;
    let streets = (0..16_u32)
        .flat_map(|a| [(a, a + 1), (a, a + 4)])
        .filter(|&(a, b)| b < 16 && (b == a + 4 || b % 4 > 0));
    let ends: Vec<_> = streets.flat_map(|(a, b)| [(a, b), (b, a)]).collect();
    let link = |from: &str, to: &str, delay: &str| {
        format!("{{ from = '{from}', to = '{to}', delay = '{delay}' }},\n")
    };
    let (mut links, mut expanded, mut turns, mut bans) =
        (String::new(), String::new(), String::new(), String::new());
    for (id, &(from, to)) in (1..).zip(&ends) {
        let delay = format!("{} + 0.{}x", 10 + draw(20), 1 + draw(9));
        links += &link(&from.to_string(), &to.to_string(), &delay);
        expanded += &link(&format!("tail{id}"), &format!("head{id}"), &delay);
        expanded += &link(&format!("from{from}"), &format!("tail{id}"), "0");
        expanded += &link(&format!("head{id}"), &format!("to{to}"), "0");
        for (next, _) in (1..).zip(&ends).filter(|next| next.1.0 == to) {
            let penalty = [0, 0, 4, 9, 60][draw(5) as usize];
            if id == 11 && bans.is_empty() {
                bans = format!("bans = [[{id}, {next}]]\n");
                continue;
            }
            turns += &format!("[[turn]]\nfrom = {id}\nto = {next}\npenalty_s = {penalty}\n");
            expanded += &link(&format!("head{id}"), &format!("tail{next}"), &penalty.to_string());
        }
    }
    let trips: BTreeMap<_, _> = (0..12).map(|_| ((draw(8), 8 + draw(8)), 10 + draw(40))).collect();
    let network = |[from, to]: [&str; 2], links: &str| {
        let trip = |(ends, flow): (&(u32, u32), _)| {
            format!("{{ from = '{from}{}', to = '{to}{}', flow = {flow} }},", ends.0, ends.1)
        };
        format!(
            "time_unit = 'second'\ntrips = [{}]\nlinks = [\n{links}]\n",
            trips.iter().map(trip).collect::<String>()
        )
    };
    [
        (network(["", ""], &links) + bans.as_str(), turns),
        (network(["from", "to"], &expanded), String::new()),
    ]
}

#[test]
fn penalties_are_the_same_as_links_for_the_turns() {
    for seed in 0..6 {
        let [ours, expanded] = grid_and_its_expansion(seed).map(|(network, turns)| {
            let desk = Desk::new();
            let scenario = desk.scenario(&desk.write("network.toml", network), &turns);
            let run = desk.run(&scenario, &["days=2"]);
            let least =
                desk.run(&scenario, &["days=1", "control.policy=min-share", "control.share=1"]);
            [
                run.figure("equilibrium.total_cost"),
                run.figure("optimum.total_cost"),
                least.figure("control.settled_total_cost"),
            ]
        });
        assert_all_near(&ours, &expanded, 1e-2);
    }
}

#[test]
fn every_policy_runs_with_junctions_and_a_plan_is_replayed() {
    let desk = Desk::new();
    let junctions = SIGNAL.to_owned()
        + TURN.replace("20", "2").as_str()
        + "[[turn]]\nfrom = 3\nto = 4\npenalty_s = 5\n";
    let scenario =
        scenario(&desk, &format!("days = 8\n{junctions}[demand]\nscale = 2\n[control]\nshare = 1"));
    for policy in ["greedy", "marginal", "mpc", "llf", "scale", "tolls", "stackelberg", "optimal"] {
        let setting = format!("control.policy={policy}");
        if policy != "marginal" {
            assert!(desk.run(&scenario, &[&setting]).closed()[1] > 95.0, "{policy}");
        }
        let driven =
            desk.attempt(&["run", &scenario, "--set", &setting, "--set", "loading.model=events"]);
        assert!(driven.figure("events.unfinished") == 0.0, "{policy}: {}", driven.stderr);
    }
    let planned = desk.run(&scenario, &["control.policy=optimal", "control.share=0.3"]);
    let replay = format!(
        "days = 8\n{junctions}[demand]\nscale = 2\n[control]\nplan = '{}'",
        planned.path("plan.json")
    );
    let replayed = desk.run(&self::scenario(&desk, &replay), &[]);
    assert_all_near(
        &replayed.column("days", "total_cost"),
        &planned.column("days", "total_cost"),
        1e-6,
    );
}

#[test]
fn players_and_noisy_learners_pay_penalties() {
    let desk = Desk::new();
    let players = desk.run(&scenario(&desk, &format!("{TURN}[players]\ncount = 600")), &[]);
    assert_near(players.column("links", "flow")[0], 200.0, 40.0);
    let learners = desk.run(&scenario(&desk, &format!("{TURN}[[population]]\nnoise = 0.01")), &[]);
    assert_near(learners.column("links", "flow")[0], 200.0, 10.0);
}

#[test]
fn tuned_splits_beat_websters_on_the_shipped_scenario() {
    let (desk, path) = (Desk::new(), shipped("scenarios/vehicles/signals.toml"));
    let driven = desk.run(&path, &["control.share=0.2", "control.policy=marginal", "days=10"]);
    let saved = |lever: &str, end: &str| {
        driven.figure(&format!("signal_tuning.{lever}.cost_saved_settled.{end}"))
    };
    assert!(
        saved("signals", "low") > saved("routing", "high").max(0.0) && saved("both", "low") > 0.0
    );
    assert_near(saved("routing", "mean"), driven.figure("control.cost_saved_settled.mean"), 1e-9);

    // The tuned plans can be given as they are written, and cost what was claimed.
    let network = shipped("networks/high_street.toml");
    let text = std::fs::read_to_string(path).unwrap();
    let steady = desk.run(&desk.scenario(&network, &text[text.find("[[signal]]").unwrap()..]), &[]);
    let again = desk
        .succeed(&["equilibrium", &desk.scenario(&network, &steady.text("tuned_signals.toml"))]);
    let saving = steady.figure("equilibrium.total_cost") - again.figure("equilibrium.total_cost");
    assert_near(
        saving / 1850.0,
        steady.figure("signal_tuning.signals.seconds_saved_settled"),
        1e-4,
    );

    // Webster's greens are in proportion to the flows that they bring about.
    let (flows, greens) =
        (steady.column("links", "equilibrium_flow"), steady.column("signals", "green_s"));
    assert_near(greens[0] / greens[1], flows[1] / flows[6], 0.03);
}

#[test]
fn tuning_finds_the_best_split_where_drivers_have_a_choice() {
    let desk = Desk::new();
    let network = desk.write(
        "network.toml",
        TWO_WAYS
            .replace("to = 'd', flow = 600", "to = 'e', flow = 1300")
            .replace("b = 0 } }]", "b = 0 } },\n{ from = 'd', to = 'e', delay = 1 }]"),
    );
    let plan = |green: f64| {
        format!(
            "[[signal]]\nnode = 'd'\ncycle_s = 60\nphases = [{{ green_s = {green}, links = [2] }}, {{ green_s = {}, links = [4] }}]\n",
            52.0 - green
        )
    };
    let cost = |green: u32| {
        desk.succeed(&["equilibrium", &desk.scenario(&network, &plan(green.into()))])
            .figure("equilibrium.total_cost")
    };
    let best = (6..=46).step_by(2).map(cost).fold(f64::MAX, f64::min);
    let tuned = desk.run(&desk.scenario(&network, &(plan(26.0) + "[signal_tuning]")), &["days=1"]);
    let saving = 1300.0 * tuned.figure("signal_tuning.signals.seconds_saved_settled");
    assert!(
        best < cost(26) && saving > 0.999 * (cost(26) - best),
        "{saving} of {}",
        cost(26) - best
    );
}

#[test]
fn faults_in_junctions_name_their_line() {
    let fork = "[[edit]]\nadd_links = [{ from = 'c', to = 'b', bpr = { time = 1, capacity = 900 } }, { from = 'b', to = 'c', delay = 1 }]\n";
    let by_turn = SIGNAL.replace("links = [1]", "links = [5], turns = [[1, 2]]");
    let faults = [
        (SIGNAL.replace("27", "61"), "phases", "longer than the cycle of 60 s"),
        (
            format!("{fork}{SIGNAL}"),
            "phases",
            "link 5 (c -> b) enters the signal at node b, but is never green",
        ),
        (format!("{fork}{by_turn}"), "phases", "to link 6 (b -> c) is never green"),
        (SIGNAL.replace("[1]", "[[1, 4]]"), "phases", "do not meet"),
        (SIGNAL.replace("[1]", "[3]"), "phases", "does not enter"),
        (SIGNAL.replace("60", "nan"), "cycle_s", "finite"),
        (TURN.replace("to = 2", "to = 4"), "to = 4", "do not meet"),
        (TURN.replace("20", "-1"), "penalty_s", "negative"),
        (format!("{SIGNAL}[signal_tuning]"), "[signal_tuning]", "nothing to tune"),
    ];
    for (keys, start, cause) in faults {
        let desk = Desk::new();
        let path = scenario(&desk, &keys);
        let line = std::fs::read_to_string(&path)
            .unwrap()
            .lines()
            .position(|line| line.starts_with(start));
        desk.refuse(&["run", &path], &[&format!("line {}:", line.unwrap() + 1), cause]);
    }
}

/// `WARDROP_SUMO` says that the Python has the eclipse-sumo package.
#[test_with::env(WARDROP_PYTHON, WARDROP_SUMO)]
#[test]
fn mean_trips_on_a_signalised_grid_are_near_sumos() {
    let desk = Desk::new();
    let theirs = reference("signal_peer.py", &["--n=3", "--flow=250", "--out", &desk.path("")]);
    let ours =
        desk.succeed(&["simulate", &desk.path("grid.net.xml"), "--trips", &desk.path("trips.csv")]);
    let theirs = theirs["mean_trip_s"].as_f64().unwrap();
    assert_near(ours.figure("events.mean_trip_seconds"), theirs, 0.1 * theirs);
}
