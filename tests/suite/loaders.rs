//! Every policy, rule and kind of event does its job on both loaders.
//!
//! The network is a bridge for 2,000 cars an hour on a way of 6 minutes, and a bypass of 11, for
//! 3,000 trips. Either loader congests the bridge at its equilibrium, and spares it at its optimum.

use wardrop::control::{Morning, Policy, PolicyName};
use wardrop::lanes::Lanes;
use wardrop::learning::{Learner, Rule};
use wardrop::progress::Silent;
use wardrop::routing::Routes;
use wardrop::scenario::Scenario;
use wardrop::study::{self, Extensions};
use wardrop::{ErrorKind, report};

use crate::common::{Desk, Outcome, assert_near, run_on, shipped, with_settings};

const LOADERS: [&str; 2] = ["loading.model=static", "loading.model=events"];
const BRIDGE: usize = 1;
const BYPASS: usize = 2;

/// The shipped network, with a delay function on the bridge that is steep enough to congest it.
fn network(desk: &Desk) -> String {
    let (text, bridge) =
        (std::fs::read_to_string(shipped("networks/bottleneck.toml")), "time = 1, capacity = 2000");
    desk.write("steep.toml", text.unwrap().replace(bridge, &format!("{bridge}, b = 2")))
}

fn run(loader: &str, settings: &[&str]) -> Outcome {
    let desk = Desk::new();
    run_on(&network(&desk), &[&[loader, "days=20"], settings].concat())
}

fn flow(outcome: &Outcome, link: usize) -> f64 {
    outcome.column("links", "flow")[link]
}

#[test]
fn every_policy_moves_traffic_off_the_bridge_and_saves_time() {
    for loader in LOADERS {
        let policies = [
            "scale",
            "llf",
            "greedy",
            "optimal",
            "mpc",
            "stackelberg",
            "min-share",
            "tolls",
            "marginal",
        ];
        for policy in
            policies.into_iter().filter(|&policy| policy != "marginal" || loader == LOADERS[1])
        {
            let named = format!("control.policy={policy}");
            let share: &[_] = if ["min-share", "tolls"].contains(&policy) {
                &[]
            } else {
                &["control.share=0.95"]
            };
            let outcome = run(loader, &[&[&named[..]], share].concat());
            let case = format!("{policy}, {loader}: {}", outcome.text("summary.json"));
            assert!(
                flow(&outcome, BRIDGE) < outcome.column("links", "none_flow")[BRIDGE],
                "{case}"
            );
            assert!(outcome.figure("control.seconds_saved.mean") > 0.0, "{case}");
            assert!(outcome.figure("control.gap_closed_settled") > 0.5, "{case}");
            assert_near(flow(&outcome, BRIDGE) + flow(&outcome, BYPASS), 3000.0, 1e-6);
        }
        let idle = run(loader, &["control.policy=none"]);
        assert_eq!(
            ["control.gap_closed_settled", "control.seconds_saved.mean"]
                .map(|key| idle.figure(key)),
            [0.0; 2]
        );
    }
}

#[test]
fn every_rule_learns_from_free_flow() {
    for loader in LOADERS {
        for rule in
            ["hedge", "euclidean", "epsilon-entropy", "replicator", "accelerated", "best-response"]
        {
            let outcome = run(
                loader,
                &[
                    &format!("population.rule={rule}"),
                    "start=free-flow",
                    "days=150",
                    "demand.scale=1.5",
                ],
            );
            let (gaps, regrets) =
                (outcome.column("days", "relative_gap"), outcome.column("days", "regret_1"));
            assert!(gaps[149] < 0.05 && gaps[149] < 0.2 * gaps[0], "{rule}, {loader}: {gaps:?}");
            assert!(regrets[149] < 0.25 * regrets[0], "{rule}, {loader}: {regrets:?}");
        }
    }
}

#[test]
fn every_kind_of_event_has_its_effect() {
    for loader in LOADERS {
        let with = |event: &str| {
            run(
                loader,
                &[&format!("event=[{{from_day=3,{event}}}]"), "days=60", "start=equilibrium"],
            )
        };
        let usual = run(loader, &["start=equilibrium"]);
        let settled = |outcome: &Outcome| outcome.column("links", "equilibrium_flow")[BRIDGE];
        assert_eq!(flow(&with("links=[2],close=true"), BRIDGE), 0.0);
        for event in ["links=[2],capacity=0.5", "links=[2],toll=20"] {
            let outcome = with(event);
            assert!(settled(&outcome) < 0.6 * settled(&usual), "{event}, {loader}");
            assert!(flow(&outcome, BRIDGE) < 0.8 * flow(&usual, BRIDGE), "{event}, {loader}");
            let costs = outcome.column("days", "total_cost");
            assert!(
                costs[2] > 1.3 * costs[1] && costs[59] < 0.95 * costs[2],
                "{event}, {loader}: {costs:?}"
            );
        }
        let fewer = with("demand=0.5");
        assert_near(flow(&fewer, BRIDGE) + flow(&fewer, BYPASS), 1500.0, 1e-6);
        assert_near(fewer.column("pairs", "demand")[0], 1500.0, 1e-6);
    }
}

#[test]
fn a_vehicle_of_size_two_congests_as_two_cars_do() {
    for loader in LOADERS {
        let (cars, trucks) =
            (run(loader, &[]), run(loader, &["population.vehicle_size=2", "demand.scale=0.5"]));
        let expected = cars.figure("equilibrium.total_cost");
        assert_near(trucks.figure("equilibrium.total_cost"), expected, 0.015 * expected);
        assert_near(flow(&trucks, BRIDGE) + flow(&trucks, BYPASS), 3000.0, 1e-6);
    }
}

#[test]
fn fit_recovers_the_rate_from_a_runs_observations() {
    for loader in LOADERS {
        let rate = "population.rate={scale=0.7,decay=0.4}";
        let outcome = run(
            loader,
            &[
                "output.observations=1",
                "start=uniform",
                "routes.discover=false",
                "demand.scale=1.5",
                rate,
            ],
        );
        let fitted = Desk::new().succeed(&["fit", &outcome.path("observations.csv")]);
        let scales = fitted.column("players", "scale");
        assert!(if loader == LOADERS[0] { scales.len() == 1 } else { scales.len() > 6 });
        for (scale, decay) in scales.into_iter().zip(fitted.column("players", "decay")) {
            assert_near(scale, 0.7, 1e-4);
            assert_near(decay, 0.4, 1e-4);
        }
    }
}

#[test]
fn what_one_loader_refuses_has_a_reason_in_its_model() {
    let desk = Desk::new();
    let path = desk.scenario(&network(&desk), "");
    let incident = "incident=[{links=[2],from_s=0,to_s=9,capacity=0}]";
    for (settings, reason) in [
        ([LOADERS[1], "population.rule=replicator-ode"], "whole vehicles"),
        ([LOADERS[1], "players.count=10"], "players"),
        ([LOADERS[0], "control.policy=marginal"], "need not be learnt"),
        ([LOADERS[0], incident], "no time of day"),
    ] {
        desk.refuse(&with_settings(&["run", &path], &settings), &[reason]);
    }
    let kind = |settings: &[&str]| {
        let settings: Vec<_> = settings.iter().map(|setting| setting.to_string()).collect();
        Scenario::read(path.as_ref(), &settings)
            .and_then(|own| study::run(&own, &Silent))
            .unwrap_err()
            .kind
    };
    assert_eq!(kind(&["control.policy=marginal"]), ErrorKind::Unsupported);
    assert_eq!(kind(&[LOADERS[1], "demand.scale=1e6"]), ErrorKind::Limit);
    assert_eq!(kind(&["control.share=2"]), ErrorKind::Input);
    assert_eq!(kind(&["demand.path=missing.csv"]), ErrorKind::Io);
}

/// Never changes its shares.
#[derive(Debug)]
struct Stubborn;

impl Rule for Stubborn {
    fn step(&self, _: &mut [Lanes], _: &mut [Lanes], _: &[Lanes], _: f64) {}
}

struct AllByBypass;

impl Policy for AllByBypass {
    fn route(&mut self, morning: Morning) -> wardrop::Result<Routes> {
        let bypass = morning.simulation.world().game.network().link("3")?;
        morning.split(|_| vec![(vec![bypass], 1.0)])
    }
}

#[test]
fn a_rule_and_a_policy_of_ones_own_get_scores_and_a_report() {
    for loader in LOADERS {
        let desk = Desk::new();
        let path = desk
            .scenario(&network(&desk), "days = 4\nstart = \"free-flow\"\nroutes.discover = false");
        let scenario =
            Scenario::read(path.as_ref(), &[loader.into(), "control.share=0.5".into()]).unwrap();
        let extensions =
            Extensions::default().rule(0, Learner::new(Stubborn)).policy(|| AllByBypass);
        let record = study::run_with(&scenario, extensions, &Silent).unwrap();
        // The stubborn keep to the bridge, but for the hundredth that starts spread over both ways.
        assert_near(record.table("links").unwrap().get("flow").unwrap()[BYPASS], 1507.5, 8.0);
        let costs = record.table("days").unwrap().get("total_cost").unwrap();
        assert_near(costs[3], costs[0], 1e-9);
        let score = record.summary.control.as_ref().unwrap();
        assert!(score.policy == PolicyName::Custom && score.gap_closed_settled.is_some());
        report::save(&record, &report::Folder::open(desk.path("out").as_ref(), &[]).unwrap())
            .unwrap();
        assert!(std::fs::read_to_string(desk.path("out/report.html")).unwrap().contains("custom"));
        assert!(record.scenario.is_none());
    }
}
