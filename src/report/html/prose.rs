//! The parts of the report that need no script: the answer, and its tables.

use maud::{Markup, Render, html};

use crate::report::answer::{Answer, caveats};
use crate::report::words::{Listing, Text, amount, counted};
use crate::study::Summary;

const LISTED_ROW_LIMIT: usize = 200;

impl Render for Text {
    fn render(&self) -> Markup {
        html! {
            @for (words, stands_out) in &self.pieces {
                @if *stands_out { b { (words) } } @else { (words) }
            }
        }
    }
}

pub fn header(answer: &Answer, summary: &Summary, name: &str) -> Markup {
    html! {
        header #answer {
            p.kicker {
                (name)
                @if let Some(network) = &summary.network { " · " (counted(network.links as f64, "link")) }
                @if let Some(trips) = summary.trips { " · " (counted(trips.assigned, "trip")) }
            }
            h1 { (answer.headline) }
            p #qualifiers { @for sentence in &answer.qualifiers { (sentence) " " } }
            ul.caveats { @for caveat in caveats(summary) { li { (caveat) } } }
            dl.findings {
                @for finding in &answer.findings {
                    div {
                        dt { (finding.title) }
                        dd { @for sentence in &finding.sentences { (sentence) " " } }
                    }
                }
            }
        }
    }
}

pub fn listing(title: &str, Listing { headings, rows }: &Listing) -> Markup {
    html! {
        h2 { (title) }
        div.scroll {
            table {
                tr { @for heading in headings { th { (heading) } } }
                @for row in rows.iter().take(LISTED_ROW_LIMIT) {
                    tr { @for cell in row { td { (cell) } } }
                }
            }
        }
        @if rows.len() > LISTED_ROW_LIMIT {
            p.note { "The other " (amount((rows.len() - LISTED_ROW_LIMIT) as f64)) " rows are in the CSV file." }
        }
    }
}
