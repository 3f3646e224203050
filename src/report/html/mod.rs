//! `report.html`: the answer in words, and the data from which its scripts draw the map and charts.

mod atlas;
mod data;
mod page;
mod prose;
mod thinning;

use std::io;

use maud::html;

pub(crate) use super::words::CostUnits;
pub(crate) use atlas::Atlas;
pub(crate) use data::rounded;
pub(crate) use page::{Page, map_panel};

use super::answer::answer;
use crate::study::Record;

const SCRIPTS: &[&str] = &[
    include_str!("assets/moments.js"),
    include_str!("assets/counts.js"),
    include_str!("assets/layers.js"),
    include_str!("assets/network.js"),
    include_str!("assets/charts.js"),
    include_str!("assets/sweep.js"),
    include_str!("assets/report.js"),
];

/// The whole page. `name` is that of the results' folder.
pub(crate) fn render(record: &Record, name: &str) -> io::Result<String> {
    let answer = answer(record);
    let body = html! {
        (prose::header(&answer, &record.summary, name))
        noscript { p.caveat { "The map and the charts need JavaScript." } }
        @if record.network().is_some() {
            section #network { h2 { "On the roads" } (map_panel()) }
        }
        section #charts {}
        section #listing { @for (title, listing) in &answer.listings { (prose::listing(title, listing)) } }
        footer {
            @if let Some(scenario) = &record.scenario {
                details { summary { "The scenario" } pre { (scenario) } }
            }
            p {
                "Made by wardrop " (record.summary.version) ". The figures are in summary.json "
                "and the CSV files that were written with this page."
            }
        }
    };
    let page = Page { title: name, body, scripts: SCRIPTS, may_call_server: false };
    page.render(&data::of_record(record))
}
