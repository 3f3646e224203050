//! Finite players with clocks, against closed forms and the results of Shah and Shin.

use wardrop::players::{
    Census, Chain, Clock, Exact, OfShares, PotentialGame, Response, State, kl_divergence,
    sufficient_beta, total_variation,
};
use wardrop::random::Draws;

use crate::common::{
    Desk, Outcome, assert_all_near, assert_near, grid_desk, run_on, shipped, tntp, with_settings,
};

fn scenario(name: &str) -> String {
    shipped(&format!("scenarios/players/{name}.toml"))
}

fn run(name: &str, settings: &[&str]) -> Outcome {
    Desk::new().run(&scenario(name), settings)
}

/// Many figures are compared at once, so each gets its 99.9% interval: with 19 degrees of freedom,
/// 3.883 standard errors where the reported 95% interval has 2.093.
#[track_caller]
fn assert_simulation_matches_exact_law(outcome: &Outcome) {
    const WIDER: f64 = 3.883 / 2.093;
    let [mean, error, exact] = ["mean_potential", "mean_potential_error", "exact.mean_potential"]
        .map(|key| outcome.figure(&format!("players.{key}")));
    assert_near(mean, exact, WIDER * error);
    assert!(error < 1e-3 * exact.abs(), "{error}");
    let [means, highs, exact] = ["mean_flow", "mean_flow_high", "exact_mean_flow"]
        .map(|name| outcome.column("links", name));
    for link in 0..means.len() {
        assert_near(means[link], exact[link], WIDER * (highs[link] - means[link]) + 1e-9);
        assert!(highs[link] - means[link] < 0.005);
    }
}

#[test]
fn lemmas_1_and_2_give_the_table_and_the_simulation_agrees() {
    for (beta, clock, potential, shares) in [
        (12, "standard", -0.4780399235, [0.4098454172, 0.2655758985, 0.3245786843]),
        (12, "modified", -0.4772943889, [0.5310320650, 0.1862456297, 0.2827223052]),
        (60, "standard", -0.4400110819, [0.5138112353, 0.1979961298, 0.2881926349]),
        (60, "modified", -0.4390614417, [0.5988819062, 0.1558153264, 0.2453027674]),
    ] {
        let outcome = run(
            "exact",
            &[
                &format!("players.beta={beta}"),
                &format!("players.clock={clock}"),
                "players.duration=8e5",
            ],
        );
        assert_eq!(outcome.figure("players.exact.states"), 91.0);
        assert_near(outcome.figure("players.exact.mean_potential"), potential, 1e-9);
        assert_all_near(&outcome.column("links", "exact_mean_flow"), &shares, 1e-9);
        assert_simulation_matches_exact_law(&outcome);
        let distances = outcome.column("law", "total_variation");
        assert_near(distances[10], 0.25, 1e-4);
        assert!(distances.is_sorted_by(|a, b| a > b));
    }
}

#[test]
fn two_pairs_that_share_a_link_follow_the_lemmas() {
    let desk = Desk::new();
    let network = r#"links = [
        { from = "hub", to = "end", delay = "x" },
        { from = "a", to = "end", delay = "x + 0.5" },
        { from = "b", to = "end", delay = "2x + 0.25" },
        { from = "a", to = "hub", delay = "0" },
        { from = "b", to = "hub", delay = "0" },
    ]
    trips = [{ from = "a", to = "end", flow = 0.6 }, { from = "b", to = "end", flow = 0.4 }]"#;
    let rest = "[players]\ncount = 10\nbeta = 20\nduration = 4e5\nexact = true";
    let scenario = desk.scenario(&desk.write("shared.toml", network), rest);
    let series = |players: i32, slope: f64, time: f64| {
        (1..=players).map(|k| 0.1 * (slope * 0.1 * f64::from(k) + time)).sum::<f64>()
    };
    let choose =
        |n: i32, k: i32| (1..=k).map(|i| f64::from(n - k + i) / f64::from(i)).product::<f64>();
    for clock in ["standard", "modified"] {
        let (mut total, mut mean) = (0.0, 0.0);
        for (a, b) in (0..=6).flat_map(|a| (0..=4).map(move |b| (a, b))) {
            let potential =
                -series(a + b, 1.0, 0.0) - series(6 - a, 1.0, 0.5) - series(4 - b, 2.0, 0.25);
            let orders = if clock == "standard" { choose(6, a) * choose(4, b) } else { 1.0 };
            total += orders * (20.0 * potential).exp();
            mean += orders * (20.0 * potential).exp() * potential;
        }
        let outcome = desk.run(&scenario, &[&format!("players.clock={clock}")]);
        assert_near(outcome.figure("players.exact.mean_potential"), mean / total, 1e-12);
        assert_simulation_matches_exact_law(&outcome);
    }
}

fn two_strategies<G: PotentialGame>(game: G, counts: [u64; 2]) -> State<G> {
    State::new(game, Census::new([counts.to_vec()]).unwrap())
}

#[test]
fn the_law_at_a_time_has_its_closed_form() {
    // Under the standard clock, players with a linear potential are independent. Each has revised
    // with chance 1 - exp(-t), and then holds the first strategy with chance 3/4.
    let response = Response::new(Clock::Standard, 2.0 * 3_f64.ln()).unwrap();
    let exact = Exact::new(&two_strategies(OfShares(|x: &[f64]| x[0]), [0, 2]), response).unwrap();
    let binomial = |p: f64| [p * p, 2.0 * p * (1.0 - p), (1.0 - p) * (1.0 - p)];
    assert_all_near(exact.stationary(), &binomial(0.75), 1e-14);
    let start = exact.certainty(&[0, 2]).unwrap();
    for time in [0.1, 1.0, 5.0, 1e9_f64] {
        let expected = binomial(0.75 * (1.0 - (-time).exp()));
        assert_all_near(&exact.evolve(&start, time).unwrap(), &expected, 1e-12);
    }
    assert_near(total_variation(&start, exact.stationary()), 15.0 / 16.0, 1e-14);
    assert_near(kl_divergence(&start, exact.stationary()), 16_f64.ln(), 1e-13);
    // The distance is 9/16 - p² once p has passed 1/4, and this start is the worst.
    let mixing_time = -(1.0 - (9.0 / 16.0 - 0.25_f64).sqrt() / 0.75).ln();
    assert_near(exact.mixing_time(0.25).unwrap(), mixing_time, 1e-4);
}

#[test]
fn the_exact_law_decays_at_the_spectral_gap() {
    let rosenthal = OfShares(|x: &[f64]| {
        let terms = x.iter().zip([(1.0, 0.0), (2.0, 0.25), (0.5, 0.5)]);
        -terms.map(|(x, (slope, time))| x * (slope * (x + 1.0 / 12.0) / 2.0 + time)).sum::<f64>()
    });
    let start = State::new(rosenthal, Census::new([vec![12, 0, 0]]).unwrap());
    for (clock, gap, time) in [(Clock::Standard, 1.228, 18.0), (Clock::Modified, 0.337, 50.0)] {
        let exact = Exact::new(&start, Response::new(clock, 12.0).unwrap()).unwrap();
        let law = exact.certainty(&[12, 0, 0]).unwrap();
        let distance =
            |time| total_variation(&exact.evolve(&law, time).unwrap(), exact.stationary());
        assert_near((distance(time) / distance(time + 1.0)).ln(), gap, 1e-3);
    }
}

#[test]
fn at_a_fixed_beta_only_the_standard_clock_drifts_to_the_even_split() {
    let flows = |clock: &str, count: u32| {
        // The modified clock takes time in proportion to the head count to forget its past.
        let duration = if clock == "modified" { 20 * count } else { 500 };
        let section =
            format!("players={{clock=\"{clock}\",count={count},duration={duration},beta=200}}");
        run("crowds", &[&section]).column("links", "mean_flow")
    };
    let even = [30, 300, 3000].map(|count| flows("standard", count));
    assert!(even[0][0] > 0.5 && even[0][0] > even[1][0] && even[1][0] > even[2][0], "{even:?}");
    assert_all_near(&even[2], &[1.0 / 3.0; 3], 0.02);
    for count in [30, 300, 1000] {
        assert_all_near(&flows("modified", count), &[17.0 / 28.0, 5.0 / 28.0, 6.0 / 28.0], 0.03);
    }
}

#[test]
fn example_2_escapes_in_exponential_or_in_linear_time() {
    const C: f64 = 0.5;
    let game = OfShares(|x: &[f64]| {
        let entropy: f64 = x.iter().filter(|&&x| x > 0.0).map(|x| -x * x.ln()).sum();
        (2.0 * x[0] - x[1]).abs() - entropy / C
    });
    let escape_time = |clock, beta, players: u64| {
        let time = |replication| {
            let (start, response) =
                (two_strategies(game.clone(), [0, players]), Response::new(clock, beta));
            let mut chain = Chain::new(start, response.unwrap(), Draws { seed: 1, replication });
            assert!(chain.run(1e9, |step| 3 * step.state.census().counts()[0] >= players));
            chain.time()
        };
        (0..300).map(time).sum::<f64>() / 300.0
    };
    let standard = [3, 6, 9, 12].map(|n| escape_time(Clock::Standard, C * n as f64, n));
    let modified = [24, 48, 96].map(|n| escape_time(Clock::Modified, 1.0, n));
    println!("standard, n = 3 to 12: {standard:.1?}; modified, n = 24 to 96: {modified:.1?}");
    assert!(standard.is_sorted_by(|a, b| *b > 3.0 * a), "{standard:?}");
    assert!(modified.is_sorted_by(|a, b| (1.5..2.6).contains(&(b / a))), "{modified:?}");
}

#[test]
fn theorem_3s_beta_brings_the_potential_within_epsilon() {
    assert_near(sufficient_beta(3, 2.0, 0.1), 80.0 * 480_f64.ln(), 1e-9);
    assert_near(sufficient_beta(3, 0.01, 0.1), 80.0 * 6_f64.ln(), 1e-9);
    let asked = run("exact", &["players.epsilon=0.05", "players.duration=1"]);
    let beta = asked.figure("players.sufficient_beta");
    assert_near(beta, sufficient_beta(3, 2.25, 0.05), 1e-9);
    let outcome = run("exact", &[&format!("players.beta={beta}"), "players.duration=1"]);
    let best = outcome.figure("players.best_potential");
    assert_eq!(best, outcome.column("states", "potential").into_iter().fold(f64::MIN, f64::max));
    assert!(outcome.figure("players.exact.mean_potential") > best - 0.05);
}

#[test]
fn theorem_4_distance_rises_with_the_rate_of_change() {
    let intervals = "players.change_interval=1,0.1,0.03,0.01";
    // The two slowest rates differ by little, which takes a long run to show.
    let longer = "--set=players.duration=10000";
    let sweep = Desk::new().succeed(&["sweep", &scenario("turnover"), "--vary", intervals, longer]);
    assert_all_near(&sweep.column("sweep", "change_rate"), &[1.0, 10.0, 33.333, 100.0], 0.01);
    let [distances, errors] =
        ["mean_distance", "mean_distance_error"].map(|n| sweep.column("sweep", n));
    for run in 1..4 {
        let least = distances[run - 1] + errors[run - 1];
        assert!(distances[run] - errors[run] > least, "{distances:?} ± {errors:?}");
    }
    assert!(sweep.stdout.contains("mean distance from the best"));
}

#[test]
fn best_response_and_a_huge_beta_reach_the_equilibrium() {
    for beta in ["players.beta=inf", "players.beta=1e308"] {
        let outcome =
            run("crowds", &[beta, "players.count=2800", "players.duration=50", "start=free-flow"]);
        let flows = outcome.column("links", "mean_flow");
        assert_all_near(&flows, &[17.0 / 28.0, 5.0 / 28.0, 6.0 / 28.0], 1.0 / 2800.0);
        assert!(outcome.figure("players.mean_distance") < 1e-12);
        assert!((0.1..10.0).contains(&outcome.figure("players.time_to_epsilon")));
        let ratio = outcome.figure("players.dynamic_price_of_anarchy");
        assert_near(ratio, outcome.figure("price_of_anarchy"), 1e-3);
    }
}

#[test]
fn the_default_beta_does_not_depend_on_the_unit_of_time() {
    let desk = Desk::new();
    let flows = [1, 64].map(|unit| {
        let link = |time| format!("{{ from = 1, to = 2, delay = \"{unit}x + {time}\" }}");
        let links = [link(unit), link(2 * unit)].join(", ");
        let network = format!("links = [{links}]\ntrips = [{{ from = 1, to = 2, flow = 100 }}]");
        let scenario = desk.scenario(&desk.write("roads.toml", network), "[players]");
        desk.run(&scenario, &[]).column("links", "mean_flow")
    });
    assert_all_near(&flows[0], &flows[1], 1e-9);
    assert_all_near(&flows[0], &[50.5, 49.5], 0.3);
}

#[test]
fn the_best_potential_follows_a_schedule() {
    let settings = ["players.count=4", "players.duration=4", "players.samples=4"];
    let schedule = "players.schedule=[[0.5, 8], [1.5, 0], [2.5, 2]]";
    // On Pigou's roads, the kth player pays the lesser of 1 and k times the weight.
    for (joining, best) in [
        ("players.joining=adds-demand", [-0.625, -1.625, 0.0, -0.1875, -0.1875]),
        ("players.joining=shares-demand", [-0.625, -0.5625, 0.0, -0.75, -0.75]),
    ] {
        let settings = [&settings[..], &[schedule, joining]].concat();
        let outcome = run_on(&shipped("networks/pigou.toml"), &settings);
        assert_eq!(outcome.column("potential", "players"), [4.0, 8.0, 0.0, 2.0, 2.0]);
        assert_all_near(&outcome.column("potential", "best_potential"), &best, 1e-12);
        assert_eq!(outcome.figure("players.changes"), 14.0);
        assert!(outcome.stderr.contains("without players for a time: home -> work"));
    }
}

#[test]
fn poisson_turnover_settles_at_arrivals_over_departures() {
    let rates = ["players.arrival_rate=20", "players.departure_rate=0.5"];
    let outcome = run("crowds", &[rates[0], rates[1], "players.joining=adds-demand"]);
    // The mean's variance is 2 × 40 / (0.5 × 1600), so this is about three standard errors.
    let count = outcome.figure("players.mean_count");
    assert_near(count, 40.0, 1.0);
    assert_near(outcome.figure("players.change_rate"), 40.0, 0.6);
    assert_near(outcome.column("links", "mean_flow").iter().sum(), count / 100.0, 1e-9);
    assert!(outcome.value("players.dynamic_price_of_anarchy").is_null());
}

#[test]
fn a_constant_plan_is_a_background_flow() {
    for policy in ["control.policy=llf", "control.policy=stackelberg"] {
        let outcome = run("controlled", &[policy]);
        assert_all_near(&outcome.column("links", "controlled_flow"), &[0.25, 0.0], 1e-3);
        assert_all_near(&outcome.column("links", "mean_flow"), &[0.25, 0.75], 1e-3);
        assert_all_near(&outcome.closed(), &[75.0, 75.0], 0.2);
        assert_near(outcome.figure("control.none.gap_closed"), 0.0, 0.02);
        assert_near(outcome.figure("players.dynamic_price_of_anarchy"), 13.0 / 12.0, 1e-3);
    }
}

#[test]
fn the_written_scenario_gives_the_same_results_on_any_threads() {
    let rest =
        "replications = 3\ncontrol.policy = \"scale\"\n[players]\nduration = 20\narrival_rate = 5";
    let (desk, scenario) = grid_desk(rest);
    let first = desk.succeed(&["run", &scenario, "--threads", "2"]);
    let again = desk.succeed(&["run", &first.path("scenario.toml"), "--threads", "1"]);
    assert_eq!(first.tables(), again.tables());
    assert_eq!(first.value("players"), again.value("players"));
    assert_eq!(first.figure("players.count"), 414.0);
    assert_ne!(first.tables(), desk.run(&scenario, &["seed=2"]).tables());
}

#[test]
fn pairs_too_small_for_a_player_are_named() {
    let (desk, scenario) = grid_desk("[players]\ncount = 5");
    let outcome = desk.run(&scenario, &[]);
    assert!(outcome.stderr.contains("carry their demand: 0 -> "), "{}", outcome.stderr);
    assert_eq!(outcome.column("pairs", "players").iter().sum::<f64>(), 5.0);
}

#[test]
fn bad_keys_are_refused_at_their_line() {
    let desk = Desk::new();
    for (keys, cause) in [
        ("count = 0", "number of players must be from 1"),
        ("beta = -1", "beta must be zero or more"),
        ("beta = nan", "beta must be zero or more"),
        ("clock = \"modifed\"", "did you mean `modified`"),
        ("duration = 0", "above zero"),
        ("duration = 1e-320", "at least"),
        ("duration = 1e15", "revisions would pass the limit"),
        ("warm_up = 1", "from 0 to 0.99"),
        ("change_interval = 1e-12", "joins and leaves would pass the limit"),
        ("arrival_rate = -1\ndeparture_rate = 1", "must not be negative"),
        ("schedule = [[2, 5], [1, 5]]", "rising time"),
        ("schedule = []\narrival_rate = 1", "in one way"),
        ("exact = true\ncount = 1000", "501501 states"),
        ("exact = true\nbeta = inf", "finite beta"),
        ("exact = true\nchange_interval = 1", "fixed number"),
    ] {
        let scenario =
            desk.scenario(&shipped("networks/parallel.toml"), &format!("[players]\n{keys}"));
        desk.refuse(&["run", &scenario], &["line 3", cause]);
    }
    for (setting, cause) in [
        ("control.policy=greedy", "constant plan"),
        ("control.share=1", "no players"),
        ("population.noise=0.1", "remove population"),
        ("days=5", "remove days"),
    ] {
        desk.refuse(&with_settings(&["run", &scenario("controlled")], &[setting]), &[cause]);
    }
}

#[test_with::env(WARDROP_DATA)]
#[test]
fn anaheim_runs_with_a_player_per_trip() {
    let outcome = run_on(&tntp("Anaheim"), &["players.duration=20", "players.clock=standard"]);
    assert_eq!(outcome.figure("players.count"), 104_694.0);
    assert_near(outcome.figure("players.revisions") / 104_694.0, 20.0, 0.1);
    let beckmann = outcome.figure("equilibrium.beckmann_objective");
    assert_near(-outcome.figure("players.best_potential") / beckmann, 1.0, 1e-3);
    assert!(outcome.figure("players.mean_distance") < 1e-3 * beckmann);
}
