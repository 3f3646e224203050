//! How sure the figures are, if the inputs may be wrong.

use super::finding::{Answer, Finding};
use crate::report::words::{CostUnits, Text, amount, bold, percent, text};
use crate::study::summary::{Spread, Uncertainty};

/// "low to high".
pub fn range(spread: Spread, say: impl Fn(f64) -> String) -> String {
    format!("{} to {}", say(spread.low), say(spread.high))
}

/// "demand from 0.9 to 1.1 and capacity from 0.95 to 1.05 times what is stated".
pub fn inputs(uncertainty: &Uncertainty) -> String {
    let ranges = uncertainty.inputs.ranges().into_iter().filter(|own| own.1 != [1.0; 2]);
    let named = |(key, [low, high]): (&str, [f64; 2])| {
        format!(
            "{}{key} from {} to {}",
            if key == "rate" { "the learning " } else { "" },
            amount(low),
            amount(high)
        )
    };
    ranges.map(named).collect::<Vec<_>>().join(" and ") + " times what is stated"
}

pub fn add_to(
    answer: &mut Answer,
    uncertainty: &Uncertainty,
    units: CostUnits,
    is_controlled: bool,
) {
    let of = |opening: &str,
              spread: Option<Spread>,
              say: &dyn Fn(f64) -> String,
              unit: &str|
     -> Option<Text> { Some(text![opening, " ", bold(range(spread?, say)), unit]) };
    let per_trip = format!(" {} a trip", units.change.name);
    let saving = |spread: Option<Spread>| {
        of(
            "the saving is",
            spread.filter(|_| is_controlled),
            &|cost| units.change.number(cost),
            &per_trip,
        )
    };
    let hours =
        of(", or", uncertainty.vehicle_hours_saved_settled, &amount, " vehicle-hours a day");
    let cost = of(
        "the equilibrium costs",
        uncertainty.equilibrium_cost,
        &|cost| units.total.number(cost),
        &format!(" {}", units.total.name),
    );
    let settled =
        saving(uncertainty.cost_saved_settled).map(|saving| text![saving, hours, ", once settled"]);
    let lead = settled
        .or(cost.clone())
        .unwrap_or_else(|| "no range can be given, because some trips did not finish".into());
    answer.qualifiers.push(text![format!("With {}, ", inputs(uncertainty)), lead, "."]);
    let method = format!(
        "The study was repeated {} times, each on other inputs and planned anew. A range is from the 5th to the 95th percentile.",
        uncertainty.inputs.draws
    );
    let sentences = [
        Some(method.into()),
        cost.map(|cost| text!["Across them, ", cost, "."]),
        of(
            "Selfish routing adds",
            uncertainty.price_of_anarchy,
            &|price| percent(price - 1.0),
            ".",
        ),
        saving(uncertainty.cost_saved).map(|saving| text!["While drivers adjust, ", saving, "."]),
    ];
    answer.findings.extend(Finding::of("How sure it is", sentences));
}
