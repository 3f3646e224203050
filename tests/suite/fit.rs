//! Learning rates from observed choices.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;
use rand_distr::{Distribution, StandardNormal};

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
    assert_eq!(outcome.cells("rates", "note"), ["negative", "unbounded", "uninformative", ""]);
    let rates = outcome.column("rates", "rate");
    assert_near(rates[0], -2.0_f64.ln(), 1e-9);
    assert_near(rates[3], 3.0_f64.ln(), 1e-9);
    assert_eq!(
        [outcome.figure("fit.p.negative_days"), outcome.figure("fit.p.zero_share_days")],
        [1.0, 2.0]
    );
    assert!(outcome.stderr.contains("negative rate") && outcome.stderr.contains("share of zero"));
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
