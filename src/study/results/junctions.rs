//! The table of signals.

use crate::io::table::Table;
use crate::model::network::Network;
use crate::model::network::signal::{Movement, Phase, Signal, Timing};

/// Each phase with any green: its signal, its number from 1, and when it begins in the cycle.
fn rows(signals: &[Signal]) -> Vec<(&Signal, usize, f64, &Phase)> {
    let mut rows = Vec::new();
    for signal in signals {
        let (first, mut start_s) = (rows.len(), 0.0);
        for phase in &signal.phases {
            if !phase.green.is_empty() {
                rows.push((signal, rows.len() - first + 1, start_s, phase));
            }
            start_s += phase.seconds;
        }
    }
    rows
}

/// A row per phase of green, if there are any signals.
pub fn signals(network: &Network) -> Option<(&'static str, Table)> {
    let rows = rows(network.junctions().signals());
    let word = |&Movement { from, to }: &Movement| {
        let links: Vec<_> =
            [from].into_iter().chain(to).map(|own| network.link_word(own)).collect();
        links.join(">")
    };
    let timing = |signal: &Signal| match signal.timing {
        Timing::Given => "given",
        Timing::Default => "default",
        Timing::Webster { .. } => "webster",
    };
    let table = Table::default()
        .nodes("node", rows.iter().map(|row| row.0.nodes[0]))
        .text("timing", rows.iter().map(|row| timing(row.0)))
        .numbers("cycle_s", rows.iter().map(|row| row.0.cycle_s()))
        .numbers("offset_s", rows.iter().map(|row| row.0.offset_s))
        .counts("phase", rows.iter().map(|row| row.1))
        .text(
            "links",
            rows.iter().map(|row| Vec::from_iter(row.3.green.iter().map(word)).join(" ")),
        )
        .numbers("start_s", rows.iter().map(|row| row.2))
        .numbers("green_s", rows.iter().map(|row| row.3.seconds));
    (!rows.is_empty()).then_some(("signals", table))
}

/// The column that tuning adds to that table.
pub fn tuned_greens(tuned: &[Signal]) -> Table {
    Table::default().numbers("tuned_green_s", rows(tuned).iter().map(|row| row.3.seconds))
}
