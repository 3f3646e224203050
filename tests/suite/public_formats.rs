//! Real cities and planners' files.

use wardrop::formats::{self, NetworkSource};

use crate::common::{Desk, assert_near, gzipped, public, run_on, tntp};

#[test_with::env(WARDROP_DATA)]
#[test]
fn drivable_lengths_are_the_reference_ones_and_routes_obey_the_bans() {
    for (file, drivable, connected) in [
        ("campo-grande.osm.pbf", 2628.417, 2580.619),
        ("liechtenstein-latest.osm.pbf", 693.086, 690.556),
        ("baltimore.osm.pbf", 690.911, 631.355),
        ("monaco.osm", 84.808, 78.705),
        ("melborne.osm.pbf", 72.591, 59.845),
        ("helsinki.osm.pbf", 30.423, 27.178),
    ] {
        let source = NetworkSource {
            path: public(&format!("osm/{file}")).into(),
            ..NetworkSource::default()
        };
        let formats::Loaded { game, provenance } =
            formats::load(&source, &Default::default()).unwrap();
        assert_near(provenance.import.drivable_km.unwrap(), drivable, 1e-3);
        assert!(
            (0.8 * connected..connected + 1e-3).contains(&provenance.import.connected_km.unwrap()),
            "{file}"
        );

        let (routes, bans) =
            (game.all_or_nothing(&game.costs().free_flow()), game.network().bans().sequences());
        for (links, _) in
            (0..game.demand().pairs().len()).step_by(7).flat_map(|pair| routes.of_pair(pair))
        {
            assert!(
                bans.iter().all(|ban| links.windows(ban.len()).all(|part| part != ban)),
                "{file}"
            );
        }
    }
}

#[test_with::env(WARDROP_DATA)]
#[test]
fn a_bare_city_runs_through_to_a_result() {
    let outcome = run_on(
        &public("osm/campo-grande.osm.pbf"),
        &[
            "demand.synthetic_trips=50000",
            "control.share=0.1",
            "days=10",
            "control.iterations=8",
            "equilibrium.gap=1e-8",
            "output.routes=false",
            "output.plan=false",
        ],
    );
    assert!(
        outcome.figure("control.gap_closed") > outcome.figure("control.none.gap_closed")
            && outcome.value("synthetic_demand") == true
    );
}

#[test_with::env(WARDROP_DATA)]
#[test]
fn sioux_falls_is_the_same_from_every_format() {
    let (desk, network, gmns) = (Desk::new(), tntp("SiouxFalls"), public("gmns/sioux_falls"));
    let zip = |part: &str| {
        desk.write(
            &format!("SF_{part}.tntp.gz"),
            gzipped(&std::fs::read(public(&format!("tntp/SiouxFalls_{part}.tntp"))).unwrap()),
        )
    };
    let (zipped, [csv, omx]) =
        (["net", "trips"].map(zip), ["csv/SiouxFalls_od.csv", "omx/SiouxFalls.omx"].map(public));
    let inputs: [&[&str]; 6] = [
        &["sioux-falls"],
        &[&zipped[0]],
        &[&gmns],
        &[&network, "--demand", &csv],
        &[&network, "--demand", &omx],
        &[&gmns, "--demand", &omx],
    ];
    for input in inputs {
        assert_near(
            desk.succeed(&[&["equilibrium"], input].concat())
                .figure("equilibrium.beckmann_objective"),
            4231335.28710744,
            1e-3,
        );
    }
    for name in ["SiouxFalls", "Anaheim", "ChicagoSketch"] {
        crate::convert::check_round_trips(&tntp(name), name, &[]);
    }

    let bytes = std::fs::read(&omx).unwrap();
    for cut in (0..bytes.len() - 500).step_by(997) {
        desk.refuse(
            &["equilibrium", &network, "--demand", &desk.write("cut.omx", &bytes[..cut])],
            &["cut.omx"],
        );
    }
}

#[test_with::env(WARDROP_DATA)]
#[test]
fn odd_gmns_folders_are_read_or_refused() {
    let (desk, [spec, dtalite]) =
        (Desk::new(), ["gmns/lima_spec", "gmns/lima_dtalite"].map(public));
    desk.refuse(&["inspect", &spec], &["look like feet", "--length-unit foot"]);
    assert_eq!(
        desk.succeed(&["equilibrium", &spec, "--length-unit=foot"]).figure("network.links"),
        6095.0
    );
    desk.refuse(&["equilibrium", &dtalite], &["demand.csv, line", "unknown zone"]);
    assert!(
        desk.succeed(&["equilibrium", &dtalite, "--skip-unreachable"]).figure("trips.unreachable")
            >= 95.0
    );
    assert_eq!(desk.inspect(&[&public("gmns/arlington_signals")])["links"], 10);
}
