//! The short table that a command prints.

use super::answer::{answer, phase_recovery, units};
use super::words::{CostUnits, Listing, counted, percent};
use crate::control::PolicyName;
use crate::study::summary::{Events, Fairness, Learning, Players, Solved, Summary};
use crate::study::{Inspection, Record};

/// How many rows of a long table are shown.
const ROWS_SHOWN: usize = 40;

/// A record's answer and its main figures, for a terminal.
pub fn overview(record: &Record) -> String {
    let (summary, answer, units) = (&record.summary, answer(record), units(record));
    let qualifiers = answer.qualifiers.iter().map(|sentence| format!("{sentence}\n"));
    let mut sections = Vec::from_iter(inputs(summary));
    sections.push(format!("{}.\n{}", answer.headline, qualifiers.collect::<String>()));
    sections.extend(answer.listings.iter().map(|(_, listing)| excerpt(listing)));
    let acts = summary.control.as_ref().is_some_and(|score| score.policy != PolicyName::None);
    sections.extend(
        summary
            .fairness()
            .filter(|_| acts)
            .map(|own| fairness(own, summary.events.is_some(), units)),
    );
    sections.extend(costs(summary, units));
    sections.extend(summary.learning.as_ref().map(recoveries));
    sections.extend(summary.events.as_ref().map(vehicles));
    sections.extend(summary.players.as_ref().map(|own| players(own, units)));
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

/// What was read, defaulted and dropped, for a terminal.
pub fn describe(inspection: &Inspection) -> String {
    let (network, unknown) = (&inspection.network, || "unknown".to_owned());
    let mut rows = vec![("format", format!("{:?}", inspection.format).to_lowercase())];
    let counts = [
        ("nodes", network.nodes),
        ("links", network.links),
        ("banned turns", network.banned_turns),
        ("zones", inspection.zones),
        ("pairs", network.pairs),
    ];
    rows.extend(counts.map(|(name, count)| (name, count.to_string())));
    let junctions = network.junctions.unwrap_or_default();
    let at_junctions = [
        ("turn penalties", junctions.turn_penalties),
        ("turns that give way", junctions.turns_giving_way),
        ("signals", junctions.signals),
    ];
    rows.extend(at_junctions.map(|(name, count)| (name, count.to_string())));
    rows.push((
        if inspection.synthetic_demand { "synthetic trips" } else { "trips" },
        figure(inspection.trips),
    ));
    let trips = inspection.trip_counts.iter().flat_map(|trips| {
        [("  within their zone", trips.intrazonal), ("  without a route", trips.unreachable)]
    });
    let lengths = [
        ("drivable km", network.import.drivable_km),
        ("connected km", network.import.connected_km),
    ];
    let factors =
        [("toll factor", network.toll_factor), ("distance factor", network.distance_factor)];
    let figures =
        trips.chain(lengths.into_iter().filter_map(|(name, km)| Some((name, km?)))).chain(factors);
    rows.extend(figures.map(|(name, value)| (name, figure(value))));
    rows.push(("unit of time", network.time_unit.clone().unwrap_or_else(unknown)));
    rows.push(("unit of length", network.length_unit.clone().unwrap_or_else(unknown)));
    rows.push(("coordinates", network.epsg.map_or_else(unknown, |code| format!("EPSG:{code}"))));
    let defaulted = [
        ("lanes defaulted", network.defaulted.lanes),
        ("speeds defaulted", network.defaulted.speeds),
        ("capacities defaulted", network.defaulted.capacities),
    ];
    rows.extend(defaulted.map(|(name, part)| (name, format!("{:.1}%", 100.0 * part))));
    let dropped = network.import.dropped.iter().map(|(reason, dropped)| {
        let amount = dropped
            .km
            .map_or(dropped.count.unwrap_or(0).to_string(), |km| format!("{km:.3} km of"));
        format!("dropped {amount} {reason}\n")
    });
    let plans = (junctions.default_signals > 0).then(|| {
        let signals = counted(junctions.default_signals as f64, "signal");
        format!("the plans of {signals}: two phases, by Webster's method on the roads' capacities")
    });
    let assumed = network.import.junction_defaults.iter().chain(&plans);
    let dropped = assumed.map(|own| format!("defaulted {own}\n")).chain(dropped);
    aligned(&rows.into_iter().map(|(name, value)| vec![name.into(), value]).collect::<Vec<_>>())
        + dropped.collect::<String>().as_str()
}

fn inputs(summary: &Summary) -> Option<String> {
    let (network, trips) = (summary.network.as_ref()?, summary.trips?);
    let kind = if summary.synthetic_demand { "synthetic trip" } else { "trip" };
    let sizes = [(network.nodes, "node"), (network.links, "link"), (network.pairs, "pair")];
    let sizes = sizes.map(|(count, thing)| counted(count as f64, thing)).join(", ");
    let mut line = format!("{sizes}, {}", counted(trips.assigned, kind));
    for (count, kind) in
        [(trips.intrazonal, "within their zone"), (trips.unreachable, "without a route")]
    {
        if count > 0.0 {
            line += &format!(" (and {} {kind})", figure(count));
        }
    }
    Some(line + "\n")
}

fn costs(summary: &Summary, units: CostUnits) -> Option<String> {
    let row = |name: &str, cost: Option<f64>, gap: Option<f64>| {
        let cost = cost.map(|cost| figure(units.total.of(cost)));
        vec![
            name.into(),
            cost.unwrap_or_default(),
            gap.map_or(String::new(), |gap| format!("{gap:.1e}")),
        ]
    };
    let solved =
        |name, solved: Solved| row(name, Some(solved.total_cost), Some(solved.relative_gap));
    let mut rows =
        vec![vec!["".into(), format!("total cost, {}", units.total.name), "relative gap".into()]];
    rows.extend(summary.equilibrium.map(|own| solved("user equilibrium", own)));
    rows.extend(summary.optimum.map(|own| match own.on_vehicles {
        Some(_) => row("best routing found", Some(own.total_cost), None),
        None => solved("system optimum", own),
    }));
    let bound = summary.optimum.and_then(|own| own.on_vehicles?.lower_bound);
    rows.extend(bound.map(|_| row("lower bound", bound, None)));
    if let Some(last) = &summary.learning {
        let name = format!("day {}", last.days);
        match summary.control.as_ref().filter(|score| score.policy.routes_trips()) {
            Some(_) => rows.extend([
                row(&name, last.final_total_cost, None),
                row("  its uncontrolled drivers", None, last.final_selfish_gap),
            ]),
            None => rows.push(row(&name, last.final_total_cost, last.final_selfish_gap)),
        }
    }
    rows.extend(
        summary
            .price_of_anarchy
            .map(|price| vec!["price of anarchy".into(), format!("{price:.4}")]),
    );
    (rows.len() > 1).then(|| aligned(&rows))
}

fn recoveries(learning: &Learning) -> String {
    let lines =
        learning.phases.iter().skip(1).take(ROWS_SHOWN).map(|phase| phase_recovery(phase) + "\n");
    lines.collect()
}

fn vehicles(events: &Events) -> String {
    let all = events.all_days;
    let counts = [
        ("vehicles", events.vehicles as u64, all.map(|all| all.vehicles as u64)),
        ("unfinished", events.unfinished as u64, all.map(|all| all.unfinished as u64)),
        ("forced moves", events.forced, all.map(|all| all.forced)),
        ("link traversals", events.link_traversals, None),
    ];
    let mut rows =
        Vec::from_iter(all.map(|all| {
            vec!["".into(), "last day".into(), format!("all {} loadings", all.loadings)]
        }));
    for (name, last, all) in counts {
        rows.push(
            [name.into(), last.to_string()]
                .into_iter()
                .chain(all.map(|all| all.to_string()))
                .collect(),
        );
    }
    rows.extend(
        events.mean_trip_seconds.map(|seconds| vec!["mean trip, seconds".into(), figure(seconds)]),
    );
    let schedule = events.mean_schedule_cost_seconds;
    rows.extend(
        schedule.map(|seconds| vec!["mean schedule cost, seconds".into(), figure(seconds)]),
    );
    aligned(&rows)
}

fn players(players: &Players, units: CostUnits) -> String {
    let (unit, cost_name) = (units.total, format!("mean total cost, {}", units.total.name));
    let within = |mean, error: Option<f64>| {
        let error = error.filter(|&error| error > 0.0);
        Some(figure(mean) + error.map_or(String::new(), |error| format!(" ± {error:.1e}")).as_str())
    };
    let rows = [
        ("players", Some(players.count.to_string())),
        ("beta", Some(players.beta.map_or("best response".into(), figure))),
        ("revisions", Some(players.revisions.to_string())),
        ("joins and leaves", (players.changes > 0).then(|| players.changes.to_string())),
        ("mean potential", within(players.mean_potential, players.mean_potential_error)),
        ("  in the exact law", players.exact.map(|exact| figure(exact.mean_potential))),
        ("mean distance from the best", within(players.mean_distance, players.mean_distance_error)),
        (
            &cost_name,
            within(
                unit.of(players.mean_total_cost),
                players.mean_total_cost_error.map(|error| unit.of(error)),
            ),
        ),
        ("dynamic price of anarchy", players.dynamic_price_of_anarchy.map(|p| format!("{p:.4}"))),
        ("epsilon", Some(figure(players.epsilon))),
        ("  first reached at", Some(players.time_to_epsilon.map_or("never".into(), figure))),
        ("  beta that ensures it", players.sufficient_beta.map(figure)),
        ("mixing time", players.exact.and_then(|exact| exact.mixing_time).map(figure)),
    ];
    let given = rows.into_iter().filter_map(|(name, value)| Some(vec![name.into(), value?]));
    aligned(&given.collect::<Vec<_>>())
}

fn fairness(
    Fairness { detour, selfish, controlled }: Fairness,
    is_over_days: bool,
    units: CostUnits,
) -> String {
    if selfish.or(controlled).is_none() {
        return String::new();
    }
    let when = if is_over_days { "over the days" } else { "on the last day" };
    let [before, after] =
        ["without control", "with"].map(|arm| format!("{} {arm}", units.trip.name));
    let mut rows = vec![vec![when.into(), before, after, "gain".into(), "lose".into()]];
    for (name, class) in [("routed trips", controlled), ("other trips", selfish)] {
        rows.extend(class.map(|class| {
            let costs = [class.mean_cost_before, class.mean_cost_after]
                .map(|cost| figure(units.trip.of(cost)));
            [&[name.into()], &costs[..], &[class.share_gaining, class.share_losing].map(percent)]
                .concat()
        }));
    }
    let detours = detour.map(|detour| {
        let [mean, p95, worst] =
            [detour.mean, detour.p95, detour.worst].map(|ratio| percent(ratio - 1.0));
        format!("controlled detours: mean {mean}, 95th percentile {p95}, worst {worst}\n")
    });
    aligned(&rows) + detours.unwrap_or_default().as_str()
}

/// A listing's first rows. A heading's words after a comma go on a second line, to keep it narrow.
fn excerpt(Listing { headings, rows }: &Listing) -> String {
    let halves: Vec<_> =
        headings.iter().map(|heading| heading.split_once(", ").unwrap_or(("", heading))).collect();
    let (upper, lower): (Vec<String>, Vec<String>) =
        halves.iter().map(|&(a, b)| (a.into(), b.into())).unzip();
    let mut shown = vec![upper, lower];
    shown.retain(|line| line.iter().any(|half| !half.is_empty()));
    let printable =
        |row: &Vec<String>| row.iter().map(|cell| cell.replace(char::is_control, " ")).collect();
    shown.extend(rows.iter().take(ROWS_SHOWN).map(printable));
    let hidden = rows.len().saturating_sub(ROWS_SHOWN);
    // Words read best from the left.
    for column in (0..headings.len())
        .filter(|&column| rows.iter().any(|row| row[column].starts_with(char::is_alphabetic)))
    {
        let width = shown.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        shown.iter_mut().for_each(|row| row[column] = format!("{:<width$}", row[column]));
    }
    aligned(&shown)
        + if hidden > 0 { format!("and {hidden} more\n") } else { String::new() }.as_str()
}

/// A number to about six digits.
fn figure(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        size @ 1e-3..1e12 => {
            let text = format!("{value:.*}", (5 - size.log10().floor() as i32).max(0) as usize);
            if text.contains('.') {
                text.trim_end_matches('0').trim_end_matches('.').into()
            } else {
                text
            }
        }
        _ => format!("{value:.2e}"),
    }
}

/// The first column to the left, and the others to the right.
fn aligned(rows: &[Vec<String>]) -> String {
    let width = |column: usize| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell| cell.chars().count())
            .max()
            .unwrap_or(0)
    };
    let line = |row: &Vec<String>| {
        let cells = row.iter().enumerate().map(|(column, cell)| match column {
            0 => format!("{cell:<0$}", width(0)),
            _ => format!("   {cell:>0$}", width(column)),
        });
        cells.collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}
