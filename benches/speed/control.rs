//! Control studies, counted in TAP-B solves, and the cost of a gradient.

use std::sync::Arc;
use std::time::Instant;

use wardrop::control::{Advice, Control, Model, Plan};
use wardrop::learning::{Population, Simulation, World};
use wardrop::random::Draws;
use wardrop::scenario::Scenario;

use crate::equilibrium::tap_b;
use crate::process::{CHICAGO, Case, Outcome, THREADS};

pub fn studies() {
    let solve = tap_b(CHICAGO, 1e-10);
    solve.inspect(|solve| println!("one TAP-B solve of ChicagoSketch: {solve}"));
    let show = |name: &str, outcome: Outcome| {
        let solves = solve.map_or(String::new(), |solve| {
            format!(", {:.1} TAP-B solves", outcome.usage.seconds / solve.seconds)
        });
        println!(
            "{name}: {}{solves}; closes {:.1}%",
            outcome.usage,
            100.0 * outcome.figure("/control/gap_closed")
        );
    };
    for days in [100, 200, 400] {
        show(
            &format!("optimal at 30%, {days} days"),
            CHICAGO.run(&["control.share=0.3", &format!("days={days}")]),
        );
    }
    show("greedy at 30%", CHICAGO.run(&["control.share=0.3", "control.policy=greedy"]));
    show("min-share", CHICAGO.solve("min-share", &[]));
}

pub fn adjoint() {
    let pool =
        rayon::ThreadPoolBuilder::new().num_threads(THREADS.parse().unwrap()).build().unwrap();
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
        let mut plan =
            Plan { shares, activity: vec![1.0], advice: Some(Advice::near_optimum(&world, None)) };
        let mut model = Model::new(
            &Simulation::new(Arc::new(world), Draws::default()),
            &Control::default(),
            &mut plan,
            Model::TAPE_BUDGET,
        );
        let forward = pool.install(|| best_seconds(|| _ = model.cost(&plan)));
        let gradient = pool.install(|| best_seconds(|| _ = model.sensitivity(&plan, false)));
        println!(
            "{}, {days} days: forward {forward:.4} s, gradient {gradient:.4} s, {:.2} forward runs",
            case.name,
            gradient / forward
        );
    }
}

fn best_seconds(mut work: impl FnMut()) -> f64 {
    let time = |_| {
        let began = Instant::now();
        work();
        began.elapsed().as_secs_f64()
    };
    (0..5).map(time).fold(f64::INFINITY, f64::min)
}
