//! The top of the report: the answer in plain words, and what it rests on.

use maud::{Markup, html};

use super::words::{CostUnits, Facts, amount, percent};

pub fn render(facts: &Facts, name: &str) -> Markup {
    let parts = [events, savings, anarchy, learning, policy, payers, players, sweep, fit];
    html! {
        header #answer {
            p.kicker {
                (name)
                @if facts.has("network") {
                    " · " (facts.amount("network.links")) " links"
                }
                @if facts.has("trips") { " · " (facts.amount("trips.assigned")) (if facts.number("trips.assigned") == Some(1.0) { " trip" } else { " trips" }) }
            }
            h1 { (headline(facts)) }
            (caveats(facts))
            dl.findings {
                @for (question, answer) in parts.iter().filter_map(|part| part(facts)) {
                    div { dt { (question) } dd { (answer) } }
                }
            }
        }
    }
}

/// A question with its answer, if the job has one.
type Finding = Option<(&'static str, Markup)>;

fn excess(facts: &Facts) -> Markup {
    facts.shown("price_of_anarchy", |price| percent(price - 1.0))
}

fn headline(facts: &Facts) -> Markup {
    let saved = facts.number("events.control.seconds_saved.mean");
    let is_tolled = facts.get("control.policy") == "tolls";
    html! {
        @if let Some(saved) = saved {
            "Routing " (facts.percent("events.control.share")) " of vehicles makes the mean trip "
            b { (amount(saved.abs())) " seconds" } " " (if saved < 0.0 { "longer" } else { "shorter" })
        } @else if facts.has("events.mean_trip_seconds") {
            "The mean trip takes "
            (facts.shown("events.mean_trip_seconds", |time| CostUnits::new(Some(1.0)).trip.say(time)))
        } @else if let Some(closed) = facts.number("control.gap_closed") {
            "Selfish routing adds "
            @if facts.has("price_of_anarchy") { (excess(facts)) " " }
            "to the cost of travel. "
            @if is_tolled { "Tolling" } @else { "Routing " (facts.percent("control.mean_share")) " of trips" }
            @if closed < 0.0 { " does not recover it." }
            @else {
                " recovers " (facts.percent("control.gap_closed")) " of that, and "
                (facts.percent("control.gap_closed_settled")) " once drivers settle."
            }
        } @else if facts.has("players") {
            (facts.amount("players.count")) " players choose their own routes"
        } @else if facts.has("price_of_anarchy") {
            "Selfish routing adds " (excess(facts)) " to the cost of travel"
        } @else if let Some(key) = ["equilibrium", "optimum"].into_iter().find(|key| facts.has(key)) {
            "At the " (key) ", travel costs " (facts.total(&format!("{key}.total_cost")))
        } @else if facts.has("sweep") {
            @if let Some(closed) = span(facts, "gap_closed", percent) {
                "Control recovers " (closed) " of what selfish routing adds"
            } @else {
                (facts.amount("sweep.runs")) " runs compared"
            }
        } @else if facts.has("fit") {
            "How fast the players learn"
        } @else {
            "No vehicle arrives"
        }
    }
}

fn anarchy(facts: &Facts) -> Finding {
    let [selfish, best] = ["equilibrium.total_cost", "optimum.total_cost"];
    let (Some(higher), Some(lower)) = (facts.number(selfish), facts.number(best)) else {
        let (key, how) = [
            ("equilibrium", "takes the route that is best for them"),
            ("optimum", "is routed for the least total cost"),
        ]
        .into_iter()
        .find(|(key, _)| facts.has(key))?;
        let cost = facts.number(&format!("{key}.total_cost"))?;
        let answer = html! {
            "When every driver " (how) ", the mean trip costs "
            b { (facts.units.trip.say(cost / facts.number("trips.assigned")?)) }
            ". This is solved to a relative gap of " (facts.amount(&format!("{key}.relative_gap"))) "."
        };
        return Some(("What travel costs", answer));
    };
    let answer = html! {
        "When all drivers choose for themselves, a day's trips cost " (facts.total(selfish))
        ". The best routing would cost " (facts.total(best)) ". The avoidable cost is "
        b { (facts.units.total.say((higher - lower).max(0.0))) } " a day."
    };
    Some(("What selfish routing costs", answer))
}

fn learning(facts: &Facts) -> Finding {
    let answer = html! {
        "On day " (facts.amount("learning.days")) " the trips cost "
        (facts.total("learning.final_total_cost")) ", at a relative gap of "
        (facts.amount("learning.final_relative_gap"))
        ". At a gap of zero, no driver could do better by changing route."
    };
    (facts.has("learning") && !facts.has("control") && !facts.has("events.control"))
        .then_some(("Where learning leads", answer))
}

fn policy(facts: &Facts) -> Finding {
    let name = facts.get("control.policy").as_str()?;
    let answer = html! {
        @if facts.has("control.gap_closed") {
            "The policy “" (name) "” recovers " (facts.percent("control.gap_closed"))
            " of the avoidable cost over "
            @if facts.has("learning") { (facts.amount("learning.days")) " days" } @else { "the run" }
            ", and "
            (facts.percent("control.gap_closed_settled")) " once drivers have settled. "
            "Without control, the same run recovers " (facts.percent("control.none.gap_closed")) "."
            @if facts.has("control.over_none.low") {
                " The policy's lead is from " (facts.percent("control.over_none.low")) " to "
                (facts.percent("control.over_none.high")) ", with 95% confidence."
            }
        } @else if facts.has("control.gap_closed_settled") {
            "The policy “" (name) "” recovers " (facts.percent("control.gap_closed_settled"))
            " of the avoidable cost once drivers have settled."
        } @else {
            "Selfish routing is already optimal here, so the policy “" (name) "” has nothing to recover."
        }
    };
    Some(("What the policy recovers", answer))
}

fn payers(facts: &Facts) -> Finding {
    let control = if facts.has("events") { "events.control" } else { "control" };
    let cost = |key: String| facts.shown(&key, |cost| facts.units.trip.number(cost));
    let classes = [("controlled", "Routed"), ("selfish", "Selfish")];
    let present = || classes.iter().filter(|class| facts.has(&format!("{control}.{}", class.0)));
    let worst = format!("{control}.detour.worst");
    let answer = html! {
        @for (class, name) in present() {
            @let key = |figure| format!("{control}.{class}.{figure}");
            (name) " trips go from " (cost(key("mean_cost_before"))) " to "
            (cost(key("mean_cost_after"))) " " (facts.units.trip.name) " on average: "
            (facts.percent(&key("share_gaining"))) " gain and " (facts.percent(&key("share_losing")))
            " lose. "
        }
        @if facts.has(&worst) {
            "The worst detour is " (facts.shown(&worst, |ratio| percent(ratio - 1.0))) "."
        }
    };
    present().next().map(|_| ("Who pays, on the last day", answer))
}

fn events(facts: &Facts) -> Finding {
    let answer = html! {
        @if facts.has("learning") { "On the last day, " }
        (facts.amount("events.arrived")) " of " (facts.amount("events.vehicles"))
        " vehicles arrive, after " (facts.amount("events.mean_trip_seconds")) " seconds on average."
    };
    facts.has("events").then_some(("Vehicle by vehicle", answer))
}

fn savings(facts: &Facts) -> Finding {
    let name = facts.get("events.control.policy").as_str()?;
    let answer = html! {
        "Over the days, the mean trip takes " (facts.amount("events.control.mean_trip_seconds"))
        " seconds under the policy “" (name) "”, and "
        (facts.amount("events.control.none_mean_trip_seconds")) " without control."
        @if facts.has("events.control.seconds_saved.low") {
            " The saving is from " (facts.amount("events.control.seconds_saved.low")) " to "
            (facts.amount("events.control.seconds_saved.high")) " seconds, with 95% confidence."
        }
    };
    Some(("What the policy saves", answer))
}

fn players(facts: &Facts) -> Finding {
    let answer = html! {
        "The players reconsider their routes " (facts.amount("players.revisions"))
        " times, and their trips cost " (facts.total("players.mean_total_cost"))
        ". Their potential, which is greatest at an equilibrium, is "
        (facts.amount("players.mean_potential")) " on average."
    };
    facts.has("players").then_some(("Player by player", answer))
}

/// The least and the most of a column of the sweep.
fn span(facts: &Facts, column: &str, format: impl Fn(f64) -> String) -> Option<Markup> {
    let values =
        facts.record.table("sweep")?.get(column)?.iter().copied().filter(|value| value.is_finite());
    let [least, most] = [values.clone().reduce(f64::min)?, values.reduce(f64::max)?].map(format);
    Some(html! { @if least != most { b { (least) } " to " } b { (most) } })
}

fn sweep(facts: &Facts) -> Finding {
    let keys = &facts.record.summary.sweep.as_ref()?.keys;
    let [horizon, settled] =
        ["gap_closed", "gap_closed_settled"].map(|name| span(facts, name, percent));
    let (excess, unit) = (|ratio: f64| percent(ratio - 1.0), facts.units.total);
    let answer = html! {
        "The " (facts.amount("sweep.runs")) " runs vary " (keys.join(" and ")) ". "
        @if let Some(costs) = span(facts, "mean_total_cost", |cost| unit.number(cost)) {
            "A day's trips cost " (costs) " " (unit.name) ". "
        }
        @if let Some(prices) = span(facts, "price_of_anarchy", excess) {
            "Selfish routing adds " (prices) " to the least possible cost. "
        }
        @if let Some((horizon, settled)) = horizon.zip(settled) {
            "Control recovers " (horizon) " of that over the days, and " (settled)
            " once drivers have settled. "
        }
        @if let Some(saved) = span(facts, "seconds_saved", amount) {
            "Control saves " (saved) " seconds a trip; below zero, it does worse than none. "
        }
        @if let Some(potentials) = span(facts, "mean_potential", amount) {
            "The players' mean potential is " (potentials) ". "
        }
        @if let Some(detours) = span(facts, "mean_detour", excess) {
            "Routed trips pay with a mean detour of " (detours) "."
        }
    };
    Some(("What the runs show", answer))
}

fn fit(facts: &Facts) -> Finding {
    let fits = facts.record.summary.fit.as_ref()?;
    let fitted = fits.values().filter(|fit| fit.scale.is_some() && fit.decay.is_some()).count();
    let answer = html! {
        "A player's rate says how strongly they turn from routes that cost them more. It is fitted "
        "as scale × day" sup { "−decay" } ", per unit of loss. The observations determine both for "
        b { (fitted) } " of " b { (fits.len()) } " players."
    };
    Some(("What was fitted", answer))
}

fn caveats(facts: &Facts) -> Markup {
    let summary = &facts.record.summary;
    let is_positive = |key| facts.number(key).is_some_and(|value| value > 0.0);
    // The first caveat below says this already.
    let warnings = summary.warnings.iter().filter(|text| !text.contains("demand is synthetic"));
    html! {
        ul.caveats {
            @if summary.synthetic_demand {
                li { b { "The demand is synthetic." } " The trips are made up, so these figures "
                    "illustrate a method and do not describe real traffic." }
            }
            @if is_positive("network.defaulted.capacities") {
                li { b { "Capacities are defaults" } " for the class of road, not measurements, on "
                    (facts.percent("network.defaulted.capacities")) " of the network's length." }
            }
            @if !summary.converged {
                li { b { "The gap that was asked for was not reached," } " so the figures are approximate." }
            }
            @if is_positive("trips.unreachable") {
                li { (facts.amount("trips.unreachable")) " trips have no route and are left out." }
            }
            @if facts.has("events") && facts.has("learning") {
                li { "With queues, the static equilibrium and optimum are no bounds, so none is shown." }
            }
            @if is_positive("network.toll_factor") || is_positive("network.distance_factor") {
                li { "Costs include tolls and distance, counted as time." }
            }
            @if facts.has("network") && !facts.has("network.time_unit") && !facts.has("events") {
                li { "The network names no unit of time, so costs are in its own units." }
            }
            @for warning in warnings { li.warning { (warning) "." } }
        }
    }
}
