//! A network's turns and signals as GMNS tables.

use std::collections::{BTreeMap, BTreeSet};

use crate::io::table::Table;
use crate::model::network::signal::{Movement, Signal};
use crate::model::network::{LinkId, Network, THROUGH_DEGREES, bend};

/// Each table with its name, and the spec's columns that it leaves blank.
pub fn tables(network: &Network) -> Vec<(&'static str, Table, &'static str)> {
    let (junctions, bans) = (network.junctions(), network.bans().sequences().iter());
    let banned: BTreeSet<[LinkId; 2]> = bans.filter_map(|ban| ban[..].try_into().ok()).collect();
    let special = banned.iter().chain(junctions.penalties_s().keys()).chain(junctions.giving_way());
    let signalised: BTreeSet<_> =
        junctions.signals().iter().flat_map(|own| own.nodes.clone()).collect();
    let nodes: BTreeSet<_> =
        special.map(|turn| network.ends(turn[0]).1).chain(signalised.clone()).collect();
    // A node that has any movement must list them all.
    let turns: Vec<_> = nodes.into_iter().flat_map(|node| network.turns_at(node)).collect();
    if turns.is_empty() {
        return Vec::new();
    }
    let headings = network.headings();
    let kind = |turn: &[LinkId; 2]| match bend(&headings, *turn).unwrap_or(0.0) {
        _ if network.is_u_turn(*turn) => "uturn",
        bend if bend > THROUGH_DEGREES => "left",
        bend if bend < -THROUGH_DEGREES => "right",
        _ => "thru",
    };
    let control = |turn: &[LinkId; 2]| match signalised.contains(&network.ends(turn[0]).1) {
        true => "signal",
        false if junctions.giving_way().contains(turn) => "yield",
        false => "",
    };
    let movements = Table::default()
        .counts("mvmt_id", 1..=turns.len())
        .nodes("node_id", turns.iter().map(|turn| network.ends(turn[0]).1))
        .links("ib_link_id", turns.iter().map(|turn| turn[0]))
        .links("ob_link_id", turns.iter().map(|turn| turn[1]))
        .text("type", turns.iter().map(kind))
        .text(
            "allowed_uses",
            turns.iter().map(|turn| if banned.contains(turn) { "none" } else { "" }),
        )
        .numbers("penalty", turns.iter().map(|turn| junctions.penalties_s().get(turn).copied()))
        .text("ctrl_type", turns.iter().map(control));
    let blanks =
        "name start_ib_lane end_ib_lane start_ob_lane end_ob_lane capacity mvmt_code geometry";
    let mut tables = vec![("movement", movements, blanks)];
    if !junctions.signals().is_empty() {
        tables.extend(signal_tables(network, &turns.into_iter().zip(1..).collect()));
    }
    tables
}

/// Each signal is a controller with one plan, whose phases follow each other in one ring.
fn signal_tables(
    network: &Network,
    movement_ids: &BTreeMap<[LinkId; 2], usize>,
) -> Vec<(&'static str, Table, &'static str)> {
    let (junctions, mut phases, mut lit) = (network.junctions(), Vec::new(), Vec::new());
    let signals = junctions.signals();
    for (plan, signal) in (1..).zip(signals) {
        for turn in signal.nodes.iter().flat_map(|&node| network.turns_at(node)) {
            let (lights, is_inner) =
                (signal.lights(Movement::from(turn)), !signal.approaches().contains(&turn[0]));
            let own = (0..lights.len()).filter(|&phase| lights[phase] || is_inner);
            lit.extend(own.map(|phase| (phases.len() + phase + 1, turn)));
        }
        phases
            .extend((1..).zip(&signal.phases).map(|(position, own)| (plan, position, own.seconds)));
    }
    let ids = |name| Table::default().counts(name, 1..=signals.len());
    let plans = ids("timing_plan_id")
        .counts("controller_id", 1..=signals.len())
        .text("time_day", signals.iter().map(|_| "11111111_0000_2400"))
        .numbers("cycle_length", signals.iter().map(Signal::cycle_s));
    let coordination = ids("coordination_id")
        .counts("timing_plan_id", 1..=signals.len())
        .counts("controller_id", 1..=signals.len())
        .numbers("offset", signals.iter().map(|signal| signal.offset_s));
    let timings = Table::default()
        .counts("timing_phase_id", 1..=phases.len())
        .counts("timing_plan_id", phases.iter().map(|phase| phase.0))
        .counts("signal_phase_num", phases.iter().map(|phase| phase.1))
        .numbers("min_green", phases.iter().map(|phase| phase.2))
        .counts("ring", phases.iter().map(|_| 1))
        .counts("barrier", phases.iter().map(|_| 1))
        .counts("position", phases.iter().map(|phase| phase.1));
    let protection =
        |turn| if junctions.giving_way().contains(turn) { "permitted" } else { "protected" };
    let served = Table::default()
        .counts("signal_phase_mvmt_id", 1..=lit.len())
        .counts("timing_phase_id", lit.iter().map(|row| row.0))
        .counts("mvmt_id", lit.iter().map(|row| movement_ids[&row.1]))
        .text("protection", lit.iter().map(|row| protection(&row.1)));
    let nodes = signals.iter().flat_map(|signal| &signal.nodes);
    let near: BTreeSet<_> = nodes.flat_map(|&node| network.turns_at(node)).flatten().collect();
    let near = || near.iter().copied().filter(|&link| junctions.saturation_factor(link) > 1.0);
    let saturation = Table::default()
        .links("link_id", near())
        .numbers("saturation_flow", near().map(|link| network.saturation_flow(link)));
    let mut tables = vec![
        ("signal_controller", ids("controller_id"), ""),
        ("signal_timing_plan", plans, "timeday_id"),
        ("signal_coordination", coordination, "coord_contr_id coord_phase coord_ref_to"),
        ("signal_timing_phase", timings, "max_green extension clearance walk_time ped_clearance"),
        ("signal_phase_mvmt", served, "link_id"),
    ];
    tables.extend((saturation.rows() > 0).then_some(("saturation_flow", saturation, "")));
    tables
}
