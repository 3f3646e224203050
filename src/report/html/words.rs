//! The summary's figures as a reader would say them.

use maud::{Markup, html};
use serde_json::Value;

use crate::network::{Network, units::plural};
use crate::study::Record;

/// What a trip's cost is measured in, if that is known.
pub fn cost_unit(network: &Network) -> Option<String> {
    let [time, _] = network.units.names();
    let of = |name: &str| if name.contains(' ') { "units of " } else { "" };
    time.map(|name| format!("{}{}", of(&name), plural(&name)))
}

/// A number to four digits, or to the unit if it has more, with its thousands apart.
pub fn amount(value: f64) -> String {
    let size = value.abs();
    if size != 0.0 && !(1e-3..1e15).contains(&size) {
        return format!("{value:.1e}");
    }
    let decimals = (3.0 - size.log10().floor()).clamp(0.0, 6.0) as usize;
    let text = format!("{size:.decimals$}");
    let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
    let groups: Vec<_> = whole.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    let sign = if value < 0.0 { "−" } else { "" };
    format!("{sign}{}.{}", groups.join(","), fraction.trim_end_matches('0'))
        .trim_end_matches('.')
        .into()
}

pub fn percent(fraction: f64) -> String {
    let decimals = if (5e-5..0.01).contains(&fraction.abs()) { 2 } else { 1 };
    let text = format!("{:.decimals$}", 100.0 * fraction.abs());
    let sign = if fraction < 0.0 && text != "0.0" { "−" } else { "" };
    format!("{sign}{}%", text.trim_end_matches(".0"))
}

/// A summary, read by dotted keys. Each figure that it shows is marked with its key.
pub struct Facts<'a> {
    summary: &'a Value,
    pub record: &'a Record,
}

impl<'a> Facts<'a> {
    pub fn new(summary: &'a Value, record: &'a Record) -> Self {
        Self { summary, record }
    }

    pub fn get(&self, key: &str) -> &'a Value {
        key.split('.').fold(self.summary, |value, part| &value[part])
    }

    pub fn has(&self, key: &str) -> bool {
        !self.get(key).is_null()
    }

    pub fn number(&self, key: &str) -> Option<f64> {
        self.get(key).as_f64()
    }

    pub fn shown(&self, key: &str, format: impl Fn(f64) -> String) -> Markup {
        html! { b data-figure=(key) { (self.number(key).map_or("n/a".into(), format)) } }
    }

    pub fn amount(&self, key: &str) -> Markup {
        self.shown(key, amount)
    }

    pub fn percent(&self, key: &str) -> Markup {
        self.shown(key, percent)
    }

    fn network(&self) -> Option<&Network> {
        self.record.game.as_ref().map(|game| game.network())
    }

    /// The unit of one trip's cost.
    pub fn unit(&self) -> String {
        self.network().and_then(cost_unit).unwrap_or("cost units".into())
    }

    /// The cost of many trips, in vehicle-hours if the unit is known and there is at least one.
    pub fn total(&self, cost: f64) -> String {
        let seconds = self.network().and_then(|network| network.units.seconds);
        match seconds.map(|seconds| cost * seconds / 3600.0).filter(|hours| hours.abs() >= 1.0) {
            Some(hours) => format!("{} vehicle-hours", amount(hours)),
            None => format!("{} {}", amount(cost), self.unit()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_rounded_and_grouped() {
        let shown = [7480225.3, -1234.56, 20.5, 0.0, 0.012346, 3e-11].map(amount);
        assert_eq!(shown, ["7,480,225", "−1,235", "20.5", "0", "0.01235", "3.0e-11"]);
        assert_eq!([0.1, -0.256, 0.0042, -1e-9].map(percent), ["10%", "−25.6%", "0.42%", "0%"]);
    }
}
