//! The adjoint against finite differences, and the planner's model against the simulator.

use std::sync::Arc;

use wardrop::control::{Control, Controller, Model, Plan, RoutingPlan};
use wardrop::learning::{Simulation, Timeline, World};
use wardrop::progress::Silent;
use wardrop::random::Draws;
use wardrop::scenario::Scenario;

use crate::common::{assert_near, grid_desk};

const DAYS: usize = 14;
const STEP: f64 = 1e-6;

/// Numbers from -1 to 1 with no pattern to speak of.
fn wobble(index: usize) -> f64 {
    (index as f64 * 12.9898).sin()
}

fn check(rest: &str, tape_budget: usize) {
    let (_desk, path) = grid_desk(&format!("network.toll_factor = 0.7\n{rest}"));
    let scenario = Scenario::read(path.as_ref(), &[]).unwrap();
    let game = Arc::new(scenario.load().unwrap().game);
    let (populations, events) =
        (scenario.populations(&game).unwrap(), scenario.events(&game).unwrap());
    let timeline =
        Timeline::solve(&game, &populations, &events, DAYS, scenario.equilibrium, &Silent);
    let (links, pairs) = (game.network().link_count(), game.demand().pairs().len());
    let world = World {
        game,
        timeline,
        populations,
        start: scenario.start.unwrap(),
        discover: true,
        days: DAYS,
    };

    let mut advice = RoutingPlan::near_optimum(&world, None);
    advice.guides = (0..DAYS)
        .map(|day| (0..links).map(|link| 5.0 * wobble(day * links + link)).collect())
        .collect();
    let mut plan = Plan {
        shares: (0..pairs).map(|pair| 0.3 + 0.2 * wobble(pair)).collect(),
        activity: (0..DAYS).map(|day| 0.7 + 0.2 * wobble(day)).collect(),
        advice: Some(advice),
        ..Plan::recruiting(Vec::new())
    };
    let control = Control { compliance: 0.9, ..Control::default() };
    let mut simulation = Simulation::new(Arc::new(world), Draws::default());
    // A model adds the learners' routes to the plan, so it is exact once there are none to add.
    let mut model = loop {
        let count = |plan: &Plan| plan.advice.as_ref().map(RoutingPlan::route_count);
        let (before, model) =
            (count(&plan), Model::new(&simulation, &control, &mut plan, tape_budget));
        if count(&plan) == before {
            break model;
        }
    };
    let exact = model.sensitivity(&plan, true);

    let mut controller = Controller::new(&mut simulation, &control, plan.clone());
    let mut simulated = 0.0;
    for _ in 0..DAYS {
        let traffic = controller.travel(&mut simulation).unwrap();
        simulated += traffic.total_cost();
        simulation.advance(&traffic).unwrap();
    }
    assert_near(exact.cost, simulated, 1e-10 * simulated);

    let mut compare = |change: &dyn Fn(&mut Plan, f64),
                       predict: &dyn Fn(&mut Model, &[Plan; 2]) -> f64| {
        let ends = [-STEP, STEP].map(|step| {
            let mut moved = plan.clone();
            change(&mut moved, step);
            moved
        });
        let measured = (model.cost(&ends[1]) - model.cost(&ends[0])) / (2.0 * STEP);
        let predicted = predict(&mut model, &ends);
        assert!(
            (measured - predicted).abs() <= 1e-5 * predicted.abs() + 1e-9 * exact.cost,
            "{rest}: {measured} is not {predicted}"
        );
    };
    for pair in 0..pairs {
        compare(&|plan, step| plan.shares[pair] += step, &|_, _| exact.by_share[pair]);
    }
    for day in 0..DAYS {
        compare(&|plan, step| plan.activity[day] += step, &|_, _| exact.by_activity[day]);
        let steer = |plan: &mut Plan, step: f64| {
            let guide = &mut plan.advice.as_mut().unwrap().guides[day];
            guide
                .iter_mut()
                .enumerate()
                .for_each(|(link, value)| *value += 100.0 * step * wobble(link + 5));
        };
        compare(&steer, &|model, ends| {
            let [low, high] = ends.each_ref().map(|plan| model.controlled_flows(plan, day + 1));
            (0..links)
                .map(|link| exact.by_flow[day][link] * (high[link] - low[link]) / (2.0 * STEP))
                .sum()
        });
    }
}

#[test]
fn the_adjoint_of_every_rule_equals_finite_differences() {
    for rule in ["hedge", "euclidean", "epsilon-entropy", "replicator", "accelerated"] {
        for start in ["equilibrium", "uniform", "free-flow"] {
            for losses in ["", "losses = \"absolute\"\nrate.scale = 0.03"] {
                check(
                    &format!("start = \"{start}\"\n[[population]]\nrule = \"{rule}\"\n{losses}"),
                    usize::MAX,
                );
            }
        }
    }
}

#[test]
fn the_adjoint_holds_with_mixed_populations_events_and_checkpoints() {
    let rest = r#"
        start = "free-flow"
        population = [{ share = 0.6 }, { share = 0.4, rule = "epsilon-entropy", value_of_time = 3, vehicle_size = 1.5 }]
        event = [
            { from_day = 4, to_day = 8, links = [3], close = true, restart_rates = true },
            { from_day = 6, links = [1, 12], capacity = 0.7, demand = 1.1, origins = [0] },
        ]"#;
    check(rest, usize::MAX);
    check(rest, 0);
}
