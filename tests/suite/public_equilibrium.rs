//! Public networks against their published answers and an independent checker.

use crate::common::{Desk, assert_near, public, reference, tntp};

const PLAIN: [&str; 2] = ["--toll-factor=0", "--distance-factor=0"];
/// Each network with its cost factors and its published Beckmann objective.
const NETWORKS: [(&str, [&str; 2], f64); 7] = [
    ("SiouxFalls", PLAIN, 4231335.28710744),
    ("EMA", PLAIN, 26160.34592),
    ("Anaheim", PLAIN, 1286032.17109603),
    ("Barcelona", PLAIN, 1265654.92203176),
    ("Winnipeg", PLAIN, 827911.494629963),
    ("ChicagoSketch", ["--toll-factor=0.02", "--distance-factor=0.04"], 17313018.7387477),
    ("berlin-center", PLAIN, 20817213.1986105),
];

#[test_with::env(WARDROP_DATA)]
#[test]
fn objectives_are_the_published_ones() {
    let desk = Desk::new();
    for (name, [toll, distance], objective) in NETWORKS {
        let outcome = desk.succeed(&["equilibrium", &tntp(name), toll, distance, "--gap=1e-12"]);
        assert_near(outcome.figure("equilibrium.beckmann_objective"), objective, 3e-10 * objective);
    }
    for (name, cost) in
        [("SiouxFalls", 7194256.053), ("EMA", 27323.93226), ("Anaheim", 1395015.087)]
    {
        let outcome =
            desk.succeed(&["equilibrium", &tntp(name), "--objective=system", "--gap=1e-12"]);
        assert_near(outcome.figure("optimum.total_cost"), cost, 1e-9 * cost);
    }
}

#[test_with::env(WARDROP_DATA)]
#[test]
fn sioux_falls_has_one_set_of_route_flows() {
    let desk = Desk::new();
    let text = std::fs::read_to_string(tntp("SiouxFalls")).unwrap();
    let is_link = |line: &&str| line.trim_start().starts_with(|c: char| c.is_ascii_digit());
    let (links, header): (Vec<_>, Vec<_>) = text.lines().partition(is_link);
    let lines: Vec<_> = header.into_iter().chain(links.into_iter().rev()).collect();
    let (reversed, trips) =
        (desk.write("net.tntp", lines.join("\n")), public("tntp/SiouxFalls_trips.tntp"));
    let [first, second] = [tntp("SiouxFalls"), reversed].map(|network| {
        let mut flows =
            desk.succeed(&["equilibrium", &network, "--demand", &trips]).column("routes", "flow");
        flows.sort_by(f64::total_cmp);
        flows
    });
    assert_eq!(first.len(), 770);
    crate::common::assert_all_near(&first, &second, 1e-3);
}

#[test_with::env(WARDROP_DATA, WARDROP_PYTHON)]
#[test]
fn an_independent_checker_confirms_the_gaps() {
    let desk = Desk::new();
    for (name, [toll, distance], objective) in NETWORKS {
        for variant in ["--objective=user", "--objective=system", "--demand-scale=2"] {
            let (network, trips) = (tntp(name), public(&format!("tntp/{name}_trips.tntp")));
            let outcome = desk.succeed(&["equilibrium", &network, toll, distance, variant]);
            let judged = reference(
                "check_flows.py",
                &[&network, &trips, &outcome.path("links.csv"), toll, distance, variant],
            );
            let figure = |key: &str| judged[key].as_f64().unwrap();
            assert!(figure("relative_gap").abs() <= 1e-10, "{name} {variant}: {judged}");
            assert!(
                figure("worst_node_imbalance") < 1e-6 && figure("least_flow") >= 0.0,
                "{name} {variant}: {judged}"
            );
            if variant == "--objective=user" {
                assert_near(figure("beckmann_objective"), objective, 3e-10 * objective);
            }
        }
    }
}

#[test_with::env(WARDROP_DATA)]
#[test]
fn odd_public_files_are_read_or_refused() {
    let desk = Desk::new();
    desk.refuse(&["equilibrium", &tntp("munich")], &["munich_net.tntp, line 1418", "is empty"]);
    assert_near(
        desk.succeed(&["equilibrium", &tntp("Braess")]).figure("equilibrium.total_cost"),
        552.0,
        1e-5,
    );

    let scenario = desk.scenario(&tntp("Philadelphia"), "");
    let loaded = wardrop::scenario::Scenario::read(scenario.as_ref(), &[]).unwrap().load().unwrap();
    assert_near(loaded.game.demand().counts().intrazonal, 4_167_810.0, 1.0);

    // Gold Coast's ninth column is a speed, so a toll factor must change nothing.
    let (network, trips) = (
        public("tntp/Goldcoast_network_2016_01.tntp"),
        desk.write("trips.tntp", "Origin 1\n2 : 500;"),
    );
    let cost = |toll| {
        desk.succeed(&["equilibrium", &network, "--demand", &trips, toll])
            .figure("equilibrium.total_cost")
    };
    assert_eq!(cost("--toll-factor=0"), cost("--toll-factor=1"));
}
