//! Learning rates from observed choices.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;
use rand_distr::{Distribution, Gumbel, StandardNormal};

use crate::common::{Desk, assert_all_near, assert_near, grid_desk, shipped};

const HEADER: &str = "player,day,route,share,loss\n";

/// Hedge on random losses, written down with each share off by a fraction `error`.
fn observations(scale: f64, decay: f64, error: f64, seed: u64) -> String {
    let mut normals = StandardNormal.sample_iter(ChaCha8Rng::seed_from_u64(seed));
    let (mut text, mut weights) = (HEADER.to_owned(), [1.0; 3]);
    for day in 1..=100 {
        let mut draw = || [(); 3].map(|()| normals.next().unwrap_or(0.0));
        let (losses, errors) = (draw().map(|draw| 1.0 + 0.2 * draw), draw());
        let seen: Vec<f64> = weights
            .iter()
            .zip(errors)
            .map(|(weight, draw)| weight * (1.0 + error * draw))
            .collect();
        for route in 0..3 {
            text += &format!(
                "p,{day},r{route},{},{}\n",
                seen[route] / seen.iter().sum::<f64>(),
                losses[route]
            );
            weights[route] *= (-scale * f64::from(day).powf(-decay) * losses[route]).exp();
        }
    }
    text
}

fn fitted(desk: &Desk, text: &str) -> [f64; 2] {
    let outcome = desk.succeed(&["fit", &desk.write("seen.csv", text)]);
    [outcome.figure("fit.p.scale"), outcome.figure("fit.p.decay")]
}

#[test]
fn scale_and_decay_are_recovered() {
    let desk = Desk::new();
    for (seed, (scale, decay)) in (0..).zip([(2.0, 0.5), (0.7, 0.31), (3.0, 0.8), (-1.0, 0.4)]) {
        assert_all_near(
            &fitted(&desk, &observations(scale, decay, 0.0, seed)),
            &[scale, decay],
            1e-6,
        );
        let [noisy_scale, noisy_decay] = fitted(&desk, &observations(scale, decay, 0.01, seed));
        assert_all_near(&[noisy_scale / scale, noisy_decay / decay], &[1.0; 2], 0.1);
    }
}

#[test]
fn a_runs_own_observations_give_its_rate() {
    let desk = Desk::new();
    let run = desk.run(&shipped("scenarios/learning/observed.toml"), &[]);
    let outcome = desk.succeed(&["fit", &run.path("observations.csv")]);
    assert_all_near(
        &[outcome.column("players", "scale")[0], outcome.column("players", "decay")[0]],
        &[1.5, 0.4],
        1e-6,
    );

    // With discovery, bandits and two populations, days on which routes enter are skipped.
    let (desk, scenario) = grid_desk(
        "output.observations = 2\npopulation = [{ share = 0.5, noise = 0.2 }, { share = 0.5, feedback = \"bandit\", rate.scale = 0.5 }]",
    );
    let outcome = desk.succeed(&["fit", &desk.run(&scenario, &[]).path("observations.csv")]);
    assert_all_near(&outcome.column("players", "scale"), &[2.0, 2.0, 0.5, 0.5], 1e-6);
    assert!(outcome.cells("rates", "note").contains(&"routes changed".into()));
}

#[test]
fn zero_shares_and_negative_rates_are_reported() {
    let shares =
        [[0.5, 0.5, 0.0], [0.2, 0.4, 0.4], [1.0, 0.0, 0.0], [0.5, 0.5, 0.0], [0.75, 0.25, 0.0]];
    let rows = (1..).zip(shares).flat_map(|(day, shares)| {
        (0..3).map(move |route| format!("p,{day},{route},{},{route}\n", shares[route]))
    });
    let desk = Desk::new();
    let outcome = desk.succeed(&[
        "fit",
        &desk.write("seen.csv", HEADER.to_owned() + rows.collect::<String>().as_str()),
    ]);
    assert_eq!(outcome.cells("rates", "note"), ["negative", "unbounded", "negative", ""]);
    let rates = outcome.column("rates", "rate");
    // With the empty route at 0.01, the predicted mean loss is the observed 1.2 where
    // 0.008 w² - 0.1 w - 0.6 = 0, for w = exp(-rate).
    assert_near(rates[0], -((0.1 + 0.0292_f64.sqrt()) / 0.016).ln(), 1e-9);
    assert_near(rates[3], 3.0_f64.ln(), 1e-9);
    assert_eq!(
        [outcome.figure("fit.p.negative_days"), outcome.figure("fit.p.zero_share_days")],
        [2.0, 2.0]
    );
    assert!(outcome.stderr.contains("negative rate") && outcome.stderr.contains("share of zero"));
}

/// The rows of a player on two routes whose losses are 1 and 2, from the share on the first and
/// whether it was chosen.
fn on_two_routes(player: &str, days: &[(f64, u8)]) -> String {
    let rows = |(day, (share, moved)): (usize, &(f64, u8))| {
        format!("{player},{day},a,{share},1,{moved}\n{player},{day},b,{},2,{moved}\n", 1.0 - share)
    };
    (1..).zip(days).map(rows).collect()
}

#[test]
fn everyone_who_moved_gets_an_estimate_or_a_bound_and_the_rest_a_reason() {
    let players = [
        on_two_routes("best", &[(0.5, 0), (1.0, 1)]),
        on_two_routes("worst", &[(0.0, 1), (0.0, 1)]),
        on_two_routes("fickle", &[(1.0, 1), (1.0, 1), (1.0, 1), (0.0, 1)]),
        on_two_routes("away", &[(0.5, 1), (0.5, 0), (0.5, 0), (0.75, 1), (0.75, 0)]),
        on_two_routes("hasty", &[(0.5, 1), (0.5, 1), (0.5, 1), (0.5, 1), (0.9, 1)]),
        on_two_routes("idle", &[(0.5, 0), (0.5, 0)]),
    ];
    let (desk, header) = (Desk::new(), "player,day,route,share,loss,moved\n");
    let outcome = desk
        .succeed(&["fit", &desk.write("seen.csv", header.to_owned() + players.concat().as_str())]);
    // The chosen route has a chance of 5% at odds of 1 to 19.
    assert_near(outcome.figure("fit.best.scale_low"), -19.0_f64.ln(), 1e-9);
    assert_near(outcome.figure("fit.worst.scale_high"), 1900.0_f64.ln(), 1e-9);
    // Staying two times in three, against odds of 100 to 1. The model's own variance is 3/2, and
    // the sandwich's 27/8.
    assert_near(outcome.figure("fit.fickle.scale"), 0.02_f64.ln(), 1e-9);
    assert_near(
        outcome.figure("fit.fickle.scale_high"),
        0.02_f64.ln() + 1.959964 * 3.375_f64.sqrt(),
        1e-4,
    );
    assert_near(outcome.figure("fit.away.scale"), 3.0_f64.ln(), 1e-9);
    // Its best decay lies at the end of the search. The constant rate predicts its mean share, 0.6.
    assert_near(outcome.figure("fit.hasty.scale"), 1.5_f64.ln(), 1e-9);
    assert!(outcome.column("players", "decay").iter().all(|decay| decay.is_nan()));
    assert_eq!(outcome.column("players", "days_used"), [1.0, 1.0, 3.0, 1.0, 4.0, 0.0]);
    let reasons = ["best route", "worst route", "constant", "constant", "constant", "no move"];
    assert!(
        outcome.cells("players", "note").iter().zip(reasons).all(|(note, why)| note.contains(why))
    );

    for (rows, cause) in [("p,1,a,1,1,2", "0 or 1"), ("p,1,a,1,1,1\np,1,b,0,1,0", "differs")] {
        desk.refuse(
            &["fit", &desk.write("seen.csv", format!("{header}{rows}\n"))],
            &["moved", cause],
        );
    }
}

/// Players of three kinds at a scale of 3: Hedge with slips, with and without a decay of 0.5, and
/// one who puts everything on a route drawn from Hedge's prediction.
#[test]
fn intervals_cover_the_true_rate() {
    let (desk, mut random) = (Desk::new(), ChaCha8Rng::seed_from_u64(1));
    for (decay, is_all_in) in [(0.0, false), (0.5, false), (0.0, true)] {
        let mut text = "player,day,route,share,loss,moved\n".to_owned();
        for player in 0..300 {
            let mut shares = [1.0 / 3.0_f64; 3];
            for day in 1..=20 {
                let spread = if is_all_in { 1.0 } else { 0.15 };
                let losses = [(); 3]
                    .map(|()| spread * Distribution::<f64>::sample(&StandardNormal, &mut random));
                let logits = [0, 1, 2].map(|route| {
                    text +=
                        &format!("{player},{day},{route},{},{},1\n", shares[route], losses[route]);
                    let slip = Gumbel::new(0.0, if is_all_in { 1.0 } else { 0.05 })
                        .unwrap()
                        .sample(&mut random);
                    let share = if shares[route] > 0.0 { shares[route] } else { 0.01 };
                    share.ln() - 3.0 * f64::from(day).powf(-decay) * losses[route] + slip
                });
                let top = logits.into_iter().fold(f64::MIN, f64::max);
                let weights = logits
                    .map(|logit| if is_all_in { f64::from(logit == top) } else { logit.exp() });
                shares = weights.map(|weight| weight / weights.iter().sum::<f64>());
            }
        }
        let outcome = desk.succeed(&["fit", &desk.write("seen.csv", text)]);
        for (name, truth) in [("scale", 3.0), ("decay", decay)] {
            let [low, high] =
                ["low", "high"].map(|end| outcome.column("players", &format!("{name}_{end}")));
            let misses =
                low.iter().zip(&high).filter(|&(&low, &high)| truth < low || high < truth).count();
            // At 5%, 300 players miss 15 times, give or take 4.
            assert!(misses <= 26, "{name} at {decay}, {is_all_in}: {misses}");
            assert!(is_all_in || misses >= 2, "the intervals are needlessly wide");
        }
        assert!(outcome.column("players", "scale_low").iter().all(|low| low.is_finite()));
    }
}

#[test]
fn a_spreadsheets_table_reads_like_a_clean_one() {
    let (desk, clean) = (Desk::new(), observations(2.0, 0.5, 0.01, 1));
    let saved = clean
        .replace(',', " ; ")
        .replace('.', ",")
        .replace('\n', "\r\n\r\n")
        .replace("share", "Share");
    assert_eq!(fitted(&desk, &format!("\u{feff}Lab session;;\r\n{saved}")), fitted(&desk, &clean));
}

#[test]
fn bad_observations_are_refused_with_their_line() {
    let desk = Desk::new();
    for (rows, cause) in [
        ("ann,3,a,1,1", "player \"ann\" has a gap: day 3 follows day 1"),
        ("ann,2,a,0.5,1\nann,2,b,0.3,1", "on day 2 add up to 0.8"),
        ("ann,1,a,0.5,1", "on line 2 too"),
        ("ann,2,a,1,nan", "finite"),
        ("ann,2,a,-1,1", "negative"),
        ("ann,2,a,1", "loss is empty"),
        ("ann,2,a,1,\"1,234\"", "thousands"),
    ] {
        let file =
            desk.write("seen.csv", format!("{HEADER}ann,1,a,0.5,1\nann,1,b,0.5,2\n{rows}\n"));
        desk.refuse(&["fit", &file], &["seen.csv, line 4:", cause]);
    }
    desk.refuse(
        &["fit", &desk.write("seen.csv", "player,day,route,share\n")],
        &["line 1", "lacks the column loss"],
    );
}
