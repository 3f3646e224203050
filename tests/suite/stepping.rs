//! A controller of one's own, on both loaders.

use wardrop::scenario::Scenario;
use wardrop::study::Stepper;

use crate::common::{Desk, assert_all_near, shipped};

#[test]
fn stepping_the_optimums_split_equals_the_policy_scale() {
    let path = shipped("scenarios/vehicles/bottleneck.toml");
    for loader in ["loading.model=static", "loading.model=events"] {
        let settings = [
            loader,
            "control.policy=scale",
            "replications=1",
            "days=12",
            "demand.scale=1.5",
            "population.noise=0.1",
        ];
        let expected = Desk::new().run(&path, &settings);
        let mut stepper =
            Stepper::new(&Scenario::read(path.as_ref(), &settings.map(String::from)).unwrap())
                .unwrap();
        let flows: Vec<_> = stepper.optimum_by_period().iter().map(|flow| 0.35 * flow).collect();
        for (column, flows) in [("total_cost", Some(&flows[..])), ("none_total_cost", None)] {
            stepper.reset(None).unwrap();
            let costs: Vec<_> = (0..12).map(|_| stepper.step(flows).unwrap().total_cost).collect();
            // On vehicles, the order of the routes decides which vehicle takes which.
            let tolerance =
                if loader.ends_with("events") && flows.is_some() { 0.02 } else { 1e-12 };
            assert_all_near(&costs, &expected.column("days", column), tolerance * costs[0]);
        }
        for (flows, cause) in
            [(&[1.0][..], "2 routes"), (&[f64::NAN, 1.0], "finite"), (&[1.0, 1.0], "add up to 2")]
        {
            assert!(stepper.step(Some(flows)).unwrap_err().cause.contains(cause));
        }
    }
}
