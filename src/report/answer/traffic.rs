//! What travel costs, and how the drivers, the vehicles or the players behave.

use super::finding::{Answer, Finding, is_one_draw, units_of};
use crate::report::words::{CostUnits, Text, amount, bold, counted, percent, text};
use crate::study::summary::{PhaseSummary, Solved, Summary};

/// The most changes whose recoveries are spelt out.
const CHANGE_LIMIT: usize = 4;

/// The answer of a job in which no policy acts.
pub fn opening(summary: &Summary) -> Answer {
    let units = units_of(summary);
    let solved = [("At the equilibrium", summary.equilibrium), ("At the optimum", summary.optimum)];
    let solved = solved.into_iter().find_map(|(name, solved)| Some((name, solved?)));
    let headline = if let Some(events) = summary.events.filter(|events| events.unfinished > 0) {
        let [unfinished, all] =
            [events.unfinished, events.vehicles].map(|count| amount(count as f64));
        text![bold(unfinished), format!(" of {all} vehicles do not arrive")]
    } else if let Some(players) = summary.players {
        text![bold(amount(players.count as f64)), " players choose their own routes"]
    } else if let Some(price) = summary.price_of_anarchy {
        let at_least = summary.optimum.is_some_and(is_best_found).then_some("at least ");
        let can_move =
            summary.optimum.and_then(|own| own.on_vehicles?.mean_schedule_cost_seconds).is_some();
        text![
            if can_move { "Selfish routes and departures add " } else { "Selfish routing adds " },
            at_least,
            bold(percent(price - 1.0)),
            " to the cost of travel"
        ]
    } else if let Some(seconds) = summary.events.and_then(|events| events.mean_trip_seconds) {
        let subject = if summary.equilibrium.is_some() && summary.learning.is_none() {
            "At the equilibrium, the mean trip takes "
        } else {
            "The mean trip takes "
        };
        text![subject, bold(CostUnits::new(Some(1.0)).trip.say(seconds))]
    } else if let Some((name, solved)) = solved {
        let name = if is_best_found(solved) { "With the best routing found" } else { name };
        text![name, ", travel costs ", bold(units.total.say(solved.total_cost))]
    } else {
        "No trip is made".into()
    };
    let idle = summary
        .control
        .as_ref()
        .map(|_| "The policy is “none”, so no trip is routed and nothing is saved.");
    Answer { headline, qualifiers: idle.into_iter().map(Text::from).collect(), ..Answer::default() }
}

fn is_best_found(solved: Solved) -> bool {
    solved.on_vehicles.is_some_and(|solved| solved.best_found)
}

/// What must be said of any run's days.
pub fn qualifiers(summary: &Summary) -> impl Iterator<Item = Text> {
    let changes = summary.learning.iter().flat_map(|learning| learning.phases.iter().skip(1));
    let days: Vec<_> = changes.map(|phase| phase.first_day.to_string()).collect();
    let events = days.last().map(|last| {
        let when = match days.len() {
            1 => format!("on day {last}"),
            count if count <= CHANGE_LIMIT => format!("on days {} and {last}", days[..count - 1].join(", ")),
            count => format!("{count} times, last on day {last}"),
        };
        format!("Events change the roads or the trips {when}. The equilibrium, the optimum and what is settled are those of the last day.")
    });
    let is_optimal = summary.price_of_anarchy.is_some_and(|price| price < 1.0 + 1e-7);
    let nothing_to_recover =
        summary.control.as_ref().filter(|score| is_optimal && score.gap_closed_settled.is_none());
    let is_static = summary.equilibrium.as_ref().is_some_and(|own| own.on_vehicles.is_none());
    let sentences = [
        events,
        (is_static && !summary.classes.is_empty()).then(|| "Flows and total costs count each vehicle by its size in cars. The table by class does not.".into()),
        nothing_to_recover.map(|_| "The optimum is no better than the equilibrium, so the share of the avoidable cost is not applicable.".into()),
        is_one_draw(summary).then(|| "The days are one random draw. Set replications above 1 for intervals.".into()),
    ];
    sentences.into_iter().flatten().map(Text::from)
}

pub fn findings(summary: &Summary) -> impl Iterator<Item = Finding> {
    [anarchy, learning, vehicles, players].into_iter().filter_map(|finding| finding(summary))
}

fn anarchy(summary: &Summary) -> Option<Finding> {
    let (units, trips) = (units_of(summary), summary.trips?.assigned);
    let cost = |solved: Solved| {
        let each = (trips > 0.0)
            .then(|| text![", or ", bold(units.trip.say(solved.total_cost / trips)), " each"]);
        // Events and vehicles' sizes can change how many trips the last day has.
        text![bold(units.total.say(solved.total_cost)), each.filter(|_| summary.learning.is_none())]
    };
    let selfish = summary.equilibrium.map(|solved| {
        text!["When all drivers choose for themselves, a day's trips cost ", cost(solved), "."]
    });
    let best = summary.optimum.map(|solved| {
        let opening = if is_best_found(solved) {
            "With the best routing found"
        } else {
            "With the best routing"
        };
        text![opening, ", the trips cost ", cost(solved), "."]
    });
    let avoidable = summary.equilibrium.zip(summary.optimum).map(|(selfish, best)| {
        let excess = units.total.say((selfish.total_cost - best.total_cost).max(0.0));
        text![
            "The avoidable cost is ",
            is_best_found(best).then_some("at least "),
            bold(excess),
            " a day."
        ]
    });
    let bound = summary
        .optimum
        .and_then(|solved| solved.on_vehicles?.lower_bound)
        .map(|bound| text!["No routing can cost less than ", bold(units.total.say(bound)), "."]);
    let accuracy = summary.equilibrium.or(summary.optimum).map(|solved| {
        let loadings = solved
            .on_vehicles
            .map(|own| format!(", in {}", counted(own.loadings as f64, "loading")));
        let subject = if summary.equilibrium.is_some() { "The equilibrium" } else { "It" };
        text![
            subject,
            " is solved to a relative gap of ",
            amount(solved.relative_gap),
            loadings,
            "."
        ]
    });
    let split = |name: &str, solved: Option<Solved>| {
        let (own, unit) = (solved?.on_vehicles?, CostUnits::new(Some(1.0)).change);
        let [road, schedule] = [own.mean_trip_seconds, own.mean_schedule_cost_seconds?]
            .map(|seconds| bold(unit.say(seconds)));
        Some(text![
            format!("At the {name}, the mean trip spends "),
            road,
            " on the road and has a schedule cost of ",
            schedule,
            "."
        ])
    };
    let splits = [split("equilibrium", summary.equilibrium), split("optimum", summary.optimum)];
    let title =
        if avoidable.is_some() { "What selfish routing costs" } else { "What travel costs" };
    Finding::of(
        title,
        [selfish, best, avoidable, bound].into_iter().chain(splits).chain([accuracy]),
    )
}

fn learning(summary: &Summary) -> Option<Finding> {
    let learning = summary.learning.as_ref()?;
    let first = (learning.replications > 1).then_some(" of the first replication");
    let cost = learning.final_total_cost.map(|cost| {
        text![
            format!("On day {}", learning.days),
            first,
            " the trips cost ",
            bold(units_of(summary).total.say(cost)),
            "."
        ]
    });
    let gap = learning.final_selfish_gap.map(|gap| {
        let whose = if summary.control.as_ref().is_some_and(|score| score.policy.routes_trips()) {
            "The uncontrolled drivers"
        } else {
            "The drivers"
        };
        text![
            whose,
            " end at a relative gap of ",
            bold(amount(gap)),
            "; at zero, none could do better by changing ",
            if summary
                .equilibrium
                .and_then(|own| own.on_vehicles?.mean_schedule_cost_seconds)
                .is_some_and(|cost| cost > 0.0)
            {
                "route or departure."
            } else {
                "route."
            }
        ]
    });
    let recoveries = learning
        .phases
        .iter()
        .skip(1)
        .take(CHANGE_LIMIT)
        .map(|phase| Some(phase_recovery(phase).into()));
    Finding::of("Where learning leads", [cost, gap].into_iter().chain(recoveries))
}

pub fn phase_recovery(phase: &PhaseSummary) -> String {
    let outcome = phase.recovery_days.map_or("no recovery was seen".into(), |days| {
        format!("recovery took {}", counted(days as f64, "day"))
    });
    format!("After the change on day {}, {outcome}.", phase.first_day)
}

fn vehicles(summary: &Summary) -> Option<Finding> {
    let events = summary.events?;
    let [arrived, all] = [events.arrived, events.vehicles].map(|count| bold(amount(count as f64)));
    let time = events
        .mean_trip_seconds
        .map(|seconds| text![", after ", bold(amount(seconds)), " seconds on average"]);
    let schedule = events
        .mean_schedule_cost_seconds
        .map(|seconds| text![", with a mean schedule cost of ", bold(amount(seconds)), " seconds"]);
    let day = match (&summary.learning, summary.optimum) {
        (Some(_), _) => "On the last day, ",
        (None, Some(_)) => "With the best routing found, which the map shows, ",
        (None, None) => "",
    };
    let totals = events.all_days.map(|all| {
        let [loadings, unfinished, forced] =
            [all.loadings as f64, all.unfinished as f64, all.forced as f64];
        text![
            format!("In all {}, ", counted(loadings, "loading")),
            bold(counted(unfinished, "trip")),
            " did not finish, and gridlock took ",
            bold(counted(forced, "forced move")),
            ".",
        ]
    });
    Finding::of(
        "Vehicle by vehicle",
        [Some(text![day, arrived, " of ", all, " vehicles arrive", time, schedule, "."]), totals],
    )
}

fn players(summary: &Summary) -> Option<Finding> {
    let (players, unit) = (summary.players?, units_of(summary).total);
    let error = players
        .mean_total_cost_error
        .map(|error| format!(" (± {} with 95% confidence)", unit.number(error)));
    let sentence = text![
        "The players reconsider their routes ",
        bold(amount(players.revisions as f64)),
        " times, and the trips cost ",
        bold(unit.say(players.mean_total_cost)),
        error,
        " on average. Their mean potential, which is greatest at an equilibrium, is ",
        bold(amount(players.mean_potential)),
        ".",
    ];
    Finding::of("Player by player", [Some(sentence)])
}
