//! Control studies, counted in TAP-B solves, and the cost of a gradient.

use std::sync::Arc;

use wardrop::control::{Control, Model, Plan, RoutingPlan};
use wardrop::learning::{Population, Simulation, World};
use wardrop::random::Draws;
use wardrop::scenario::Scenario;

use crate::equilibrium::tap_b;
use crate::process::{CHICAGO, Case, Outcome, PHILADELPHIA, best_seconds, in_pool};

/// Times TAP-B once, and returns what prints a study beside that.
fn beside_tap_b(case: Case, gap: f64) -> impl Fn(&str, Outcome) {
    let solve = tap_b(case, gap);
    solve.inspect(|solve| println!("one TAP-B solve of {} to {gap:e}: {solve}", case.name));
    move |name, outcome| {
        let solves = solve.map_or(String::new(), |solve| {
            format!(", {:.1} TAP-B solves", outcome.usage.seconds / solve.seconds)
        });
        println!(
            "{name}: {}{solves}; closes {:.1}%, and {:.1}% once settled",
            outcome.usage,
            100.0 * outcome.figure("/control/gap_closed"),
            100.0 * outcome.figure("/control/gap_closed_settled")
        );
    }
}

pub fn metropolis() {
    let study = PHILADELPHIA.run(&["population.noise=0.1", "control.share=0.1"]);
    println!("seconds by stage: {}", study.summary["seconds"]);
    let show = beside_tap_b(PHILADELPHIA, 1e-4);
    show("optimal at 10%, 100 noisy days", study);
    let recruits = [
        "control.share=0.1",
        "control.recruit=optimal",
        "output.routes=false",
        "output.plan=false",
    ];
    show("optimal at 10% with chosen recruits", PHILADELPHIA.run(&recruits));
}

pub fn studies() {
    let show = beside_tap_b(CHICAGO, 1e-10);
    for days in [100, 200, 400] {
        show(
            &format!("optimal at 30%, {days} days"),
            CHICAGO.run(&["control.share=0.3", &format!("days={days}")]),
        );
    }
    show("greedy at 30%", CHICAGO.run(&["control.share=0.3", "control.policy=greedy"]));
    for days in [100, 400] {
        let settings = ["control.share=0.3", "control.policy=mpc", &format!("days={days}")];
        println!("mpc on Anaheim, {days} days: {}", Case::plain("Anaheim").run(&settings).usage);
    }
    for policy in ["optimal", "stackelberg"] {
        let settings =
            ["control.share=0.05", "control.recruit=optimal", &format!("control.policy={policy}")];
        show(&format!("{policy} at 5% with chosen recruits"), CHICAGO.run(&settings));
    }
    show("min-share", CHICAGO.solve("min-share", &[]));
}

pub fn adjoint() {
    for (case, days) in [
        (Case::plain("SiouxFalls"), 100),
        (Case::plain("Anaheim"), 100),
        (CHICAGO, 100),
        (CHICAGO, 1000),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let game = Arc::new(
            Scenario::read(&case.scenario_in(folder.path()), &[]).unwrap().load().unwrap().game,
        );
        let shares = vec![0.3; game.demand().pairs().len()];
        let world = World::new(game, vec![Population::default()], days).unwrap();
        let mut plan = Plan {
            advice: Some(RoutingPlan::near_optimum(&world, None)),
            ..Plan::recruiting(shares)
        };
        let mut model = Model::new(
            &Simulation::new(Arc::new(world), Draws::default()),
            &Control::default(),
            &mut plan,
            Model::TAPE_BUDGET,
        );
        let forward = in_pool(|| best_seconds(|| _ = model.cost(&plan)));
        let gradient = in_pool(|| best_seconds(|| _ = model.sensitivity(&plan, false)));
        println!(
            "{}, {days} days: forward {forward:.4} s, gradient {gradient:.4} s, {:.2} forward runs",
            case.name,
            gradient / forward
        );
    }
}
