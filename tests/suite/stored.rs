//! Files that earlier releases wrote still open, and still mean the same.

use crate::common::{Desk, assert_all_near, shipped};

#[test]
fn format_1_still_opens() {
    let (desk, stored) =
        (Desk::new(), |name: &str| shipped(&format!("tests/stored/format_1/{name}")));
    let replayed = desk.run(&stored("scenario.toml"), &[]);
    let mut days = csv::Reader::from_path(stored("days.csv")).unwrap();
    let costs: Vec<f64> =
        days.records().map(|record| record.unwrap()[1].parse().unwrap()).collect();
    assert_all_near(&replayed.column("days", "total_cost"), &costs, 1e-8);
    assert_all_near(
        &desk.succeed(&["fit", &stored("observations.csv")]).column("players", "scale"),
        &[2.0],
        1e-6,
    );
}
