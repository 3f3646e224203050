//! `wardrop calibrate`.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use crate::common::{
    Desk, Outcome, assert_all_near, assert_near, public, shipped, small_grid, tntp,
};
use crate::counts::ROAD;

/// Fits a prior whose origins and destinations are each wrong by up to 25%, to the
/// true flows on a fifth of the links. Returns the part of the other links with a GEH below 5,
/// before and after.
fn recovery(network: &str) -> [f64; 2] {
    let desk = Desk::new();
    let truth = desk.succeed(&["equilibrium", network, "--gap", "1e-6", "--no-report"]);
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let factors: Vec<_> = (0..2000)
        .map(|_| 0.75 + 0.5 * f64::from(random.next_u32()) / f64::from(u32::MAX))
        .collect();
    let [origins, destinations, trips] =
        ["origin", "destination", "demand"].map(|name| truth.column("pairs", name));
    let cell = |pair: usize| {
        let (from, to) = (origins[pair] as usize, destinations[pair] as usize);
        format!("{from},{to},{}\n", trips[pair] * factors[from] * factors[1000 + to])
    };
    let prior = desk.write(
        "prior.csv",
        format!("origin,destination,trips\n{}", (0..trips.len()).map(cell).collect::<String>()),
    );
    let flows = truth.column("links", "flow");
    let (counted, others): (Vec<_>, Vec<_>) =
        (0..flows.len()).partition(|_| random.next_u32() % 5 == 0);
    let rows: String =
        counted.iter().map(|&link| format!("{},{}\n", link + 1, flows[link])).collect();
    let counts = desk.write("counts.csv", format!("link_id,count\n{rows}"));
    [&["equilibrium"][..], &["calibrate", "--counts", &counts, "--folds", "2"]].map(|command| {
        let options = [network, "--demand", &prior, "--gap", "1e-6", "--no-report"];
        let own = desk.succeed(&[command, &options].concat()).column("links", "flow");
        let is_good = |&&link: &&usize| {
            2.0 * (own[link] - flows[link]).powi(2) <= 25.0 * (own[link] + flows[link])
        };
        others.iter().filter(is_good).count() as f64 / others.len() as f64
    })
}

#[test_with::env(WARDROP_DATA)]
#[test]
fn anaheims_and_chicagos_flows_are_recovered_from_a_fifth_of_them() {
    for name in ["Anaheim", "ChicagoSketch"] {
        let [before, after] = recovery(&tntp(name));
        println!("{name}: from {before} to {after}");
        assert!(before < 0.8 && after >= 0.85, "{name}: from {before} to {after}");
    }
}

#[test_with::env(WARDROP_DATA)]
#[test]
fn fresno_is_fitted_better_than_by_spiess_and_with_fewer_changes() {
    let fit = Desk::new().succeed(&[
        "calibrate",
        &public("gmns/fresno"),
        "--counts",
        &public("gmns/fresno/counts.csv"),
    ]);
    assert_near(fit.figure("calibration.prior.rmse_percent"), 65.4, 0.05);
    assert!(fit.figure("calibration.held_out.rmse_percent") <= 48.9, "{}", fit.stdout);
    assert!(fit.figure("calibration.trips_moved_percent") < 48.0, "{}", fit.stdout);
}

#[test_with::env(WARDROP_DATA)]
#[test]
fn roanoke_is_fitted_from_its_zones_and_counts_alone() {
    let [network, counts, zones] =
        ["", "/links_vol.csv", "/zones.csv"].map(|file| public(&format!("gmns/roanoke{file}")));
    let fit = Desk::new().succeed(&[
        "calibrate",
        &network,
        "--counts",
        &counts,
        "--zones",
        &zones,
        "--gap",
        "1e-6",
        "--no-report",
    ]);
    assert_eq!([fit.value("validation.counts"), fit.value("validation.sites")], [504, 335]);
    assert!(fit.figure("calibration.held_out.rmse_percent") <= 28.0, "{}", fit.stdout);
    assert!(fit.stderr.contains("those of a day"), "{}", fit.stderr);
}

fn grid_fit(desk: &Desk, first_count: f64, threads: &str) -> Outcome {
    let grid = desk.write("grid.toml", small_grid());
    let flows =
        desk.succeed(&["equilibrium", &grid, "--demand-scale", "1.3"]).column("links", "flow");
    let rows: String =
        (1..flows.len()).map(|link| format!("{},{}\n", link + 1, flows[link])).collect();
    let counts =
        desk.write("counts.csv", format!("link_id,count\n1,{}\n{rows}", first_count * flows[0]));
    desk.succeed(&["calibrate", &grid, "--counts", &counts, "--threads", threads])
}

#[test]
fn exact_counts_give_back_their_trips_and_the_written_scenario_gives_the_same_flows() {
    let desk = Desk::new();
    let fit = grid_fit(&desk, 1.0, "2");
    assert_near(fit.column("demand", "trips").iter().sum(), 1.3 * 460.0, 6.0);
    let [fitted, held_out, prior] = ["fitted", "held_out", "prior"]
        .map(|flows| fit.figure(&format!("calibration.{flows}.rmse_percent")));
    assert!(fitted < 2.0 && held_out < prior / 2.0, "{}", fit.stdout);
    assert!(fit.stdout.contains("never saw"));
    let again = desk.succeed(&["equilibrium", &fit.path("scenario.toml")]);
    assert_all_near(&again.column("links", "flow"), &fit.column("links", "flow"), 1e-5);
    assert_eq!(grid_fit(&desk, 1.0, "1").tables(), fit.tables());
}

#[test]
fn a_held_out_count_has_no_say_in_its_prediction_nor_has_the_other_direction() {
    let desk = Desk::new();
    let [usual, spoilt] = [1.0, 3.0].map(|factor| grid_fit(&desk, factor, "2"));
    let (folds, [from, to]) =
        (usual.column("validation", "fold"), ["from", "to"].map(|end| usual.cells("links", end)));
    let back =
        (0..from.len()).find(|&link| (&from[link], &to[link]) == (&to[0], &from[0])).unwrap();
    assert_eq!(folds[back], folds[0]);
    let [usual, spoilt] = [usual, spoilt].map(|fit| fit.column("validation", "held_out_flow"));
    assert_eq!([usual[0], usual[back]], [spoilt[0], spoilt[back]]);
    assert_ne!(usual, spoilt);
}

#[test]
fn a_prior_comes_from_zones_or_from_the_map() {
    let (desk, city) = (Desk::new(), shipped("networks/city_net.tntp"));
    let fit = |options: &[&str]| {
        let counts = [
            "calibrate",
            &city,
            "--counts",
            &shipped("networks/city_counts.csv"),
            "--folds",
            "2",
            "--gap",
            "1e-4",
            "--no-report",
        ]
        .map(String::from);
        desk.succeed(&[&counts.each_ref().map(String::as_str)[..], options].concat())
    };
    for (fit, source) in [
        (fit(&["--zones", &shipped("networks/city_zones.csv")]), "zones"),
        (fit(&["--synthetic-trips", "7"]), "map"),
    ] {
        assert_eq!(fit.value("calibration.prior_source"), source);
        assert!(
            fit.figure("calibration.held_out.rmse_percent")
                < fit.figure("calibration.prior.rmse_percent"),
            "{}",
            fit.stdout
        );
        assert_near(fit.figure("calibration.held_out.bias_percent"), 0.0, 8.0);
        // These counts are made up, and so then are the trips.
        assert_eq!(fit.value("synthetic_demand"), true);
    }
}

#[test]
fn on_vehicles_the_profile_is_recovered_from_counts_by_period() {
    let desk = Desk::new();
    let road = desk.write("road.toml", ROAD);
    let truth = desk.succeed(&[
        "equilibrium",
        &road,
        "--model",
        "events",
        "--profile",
        "1,4,3,2",
        "--demand-scale",
        "1.2",
    ]);
    let [links, starts, flows] =
        ["link_id", "start_s", "flow"].map(|name| truth.cells("link_periods", name));
    let rows: String = (0..links.len())
        .map(|row| format!("{},{},{}\n", links[row], starts[row], flows[row]))
        .collect();
    let counts = desk.write("counts.csv", format!("link_id,start_s,count\n{rows}"));
    let fit = desk.succeed(&["calibrate", &road, "--counts", &counts, "--model", "events"]);
    let profile: Vec<f64> = serde_json::from_value(fit.value("calibration.profile")).unwrap();
    assert_all_near(&profile, &[0.1, 0.4, 0.3, 0.2], 0.01);
    assert_near(fit.figure("trips.assigned"), 1.2 * 1300.0, 25.0);
    let again = desk.succeed(&["equilibrium", &fit.path("scenario.toml"), "--counts", &counts]);
    assert_eq!(again.column("validation", "flow"), fit.column("validation", "flow"));
}

#[test]
fn a_fit_that_cannot_be_made_or_tested_is_refused() {
    let desk = Desk::new();
    let (road, counts) =
        (desk.write("road.toml", ROAD), desk.write("counts.csv", "link_id,count\n1,900\n3,500\n"));
    desk.refuse(&["calibrate", &road], &["--counts"]);
    desk.refuse(
        &["calibrate", &road, "--counts", &desk.write("one.csv", "link_id,count\n1,9\n2,9\n")],
        &["two sites"],
    );
    desk.refuse(&["calibrate", &road, "--counts", &counts, "--folds", "1"], &["folds"]);
    desk.refuse(&["calibrate", &road, "--counts", &counts, "--model", "events"], &["start_s"]);
    for (zones, words) in [
        ("zone,jobs\nw,5\nq,5\n", ["line 3", "no zone or node"]),
        ("zone,jobs\nw,5\nw,6\n", ["line 3", "line 2"]),
        ("zone,area\nw,5\n", ["line 1", "households"]),
    ] {
        desk.refuse(
            &["calibrate", &road, "--counts", &counts, "--zones", &desk.write("zones.csv", zones)],
            &words,
        );
    }
}
