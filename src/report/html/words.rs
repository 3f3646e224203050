//! The summary's figures as a reader would say them.

use maud::{Markup, html};
use serde::Serialize;
use serde_json::Value;

use crate::model::network::units::{TIME, size_of};
use crate::study::Record;

/// A unit that costs are shown in.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Unit {
    pub name: &'static str,
    /// How many of it make one of the network's own.
    factor: f64,
}

impl Unit {
    pub fn number(self, cost: f64) -> String {
        amount(cost * self.factor)
    }

    pub fn say(self, cost: f64) -> String {
        format!("{} {}", self.number(cost), self.name)
    }
}

/// The units for one trip's cost and for many trips'.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct CostUnits {
    pub trip: Unit,
    pub total: Unit,
}

impl CostUnits {
    /// From the seconds in the network's unit of time, if that is known.
    pub fn new(seconds: Option<f64>) -> Self {
        let own = Unit { name: "units", factor: 1.0 };
        seconds.map_or(Self { trip: own, total: own }, |seconds| Self {
            trip: Unit { name: "minutes", factor: seconds / 60.0 },
            total: Unit { name: "vehicle-hours", factor: seconds / 3600.0 },
        })
    }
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
    pub summary: &'a Value,
    pub record: &'a Record,
    pub units: CostUnits,
}

impl<'a> Facts<'a> {
    pub fn new(summary: &'a Value, record: &'a Record) -> Self {
        let time = summary["network"]["time_unit"].as_str();
        Self {
            summary,
            record,
            units: CostUnits::new(time.and_then(|name| size_of(TIME, name).ok())),
        }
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

    /// The cost of many trips, with its unit.
    pub fn total(&self, key: &str) -> Markup {
        self.shown(key, |cost| self.units.total.say(cost))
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
