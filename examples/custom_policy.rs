//! Routes the recruits by a policy of your own, on vehicles, and writes its scores and its report.

use wardrop::control::{Morning, Policy};
use wardrop::progress::Silent;
use wardrop::report::{self, Folder};
use wardrop::routing::Routes;
use wardrop::scenario::Scenario;
use wardrop::study::{self, Extensions, Record};

/// Keeps off the links that have ever taken more than twice their free-flow cost.
struct AvoidJams {
    /// Per link, whether it has ever been jammed.
    is_jammed: Vec<bool>,
}

impl Policy for AvoidJams {
    fn route(&mut self, morning: Morning) -> wardrop::Result<Routes> {
        let free_flow = morning.simulation.conditions().costs.free_flow();
        self.is_jammed.resize(free_flow.len(), false);
        for (link, cost) in
            morning.yesterday.iter().flat_map(|day| day.link_costs.iter().enumerate())
        {
            self.is_jammed[link] |= *cost > 2.0 * free_flow[link];
        }
        let known = morning.known_routes();
        morning.split(|pair| {
            let mut routes = known.of_pair(pair);
            for (links, weight) in &mut routes {
                *weight = f64::from(!links.iter().any(|link| self.is_jammed[link.index()]));
            }
            routes
        })
    }
}

fn study() -> wardrop::Result<Record> {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/scenarios/vehicles/bottleneck.toml");
    let scenario = Scenario::read(path.as_ref(), &["replications=2".into()])?;
    let extensions = Extensions::default().policy(|| AvoidJams { is_jammed: Vec::new() });
    study::run_with(&scenario, extensions, &Silent)
}

fn main() -> wardrop::Result<()> {
    let record = study()?;
    print!("{}", report::overview(&record));
    report::save(&record, &Folder::open("results/custom_policy".as_ref(), &[])?)
}

#[test]
fn it_drains_the_queue() -> wardrop::Result<()> {
    let score = study()?.summary.control.unwrap();
    assert!(score.seconds_saved_settled_low.unwrap() > 30.0, "{score:?}");
    Ok(())
}
