//! What a policy saves, at what share, and who pays.

use serde::Deserialize;
use serde::de::value::{self, StrDeserializer};

use super::finding::{Answer, Finding, Verdict, is_one_draw, negated, units_of, with_interval};
use crate::control::{PlannerWork, PolicyName, Stop};
use crate::report::words::{Listing, Text, amount, bold, column, counted, percent, text};
use crate::study::summary::{ClassOutcome, Interval, Score, Summary};

/// A policy's effect, once settled or over the days.
struct Effect {
    name: &'static str,
    /// The share of trips that earned it.
    share: f64,
    per_trip: Interval,
    total: f64,
    /// The part of the avoidable cost that it is.
    recovered: Option<f64>,
}

fn effects(score: &Score) -> [Option<Effect>; 2] {
    let settled = || {
        Some(Effect {
            name: "once settled",
            share: score.settled_share,
            per_trip: score.cost_saved_settled?,
            total: score.none.settled_total_cost? - score.settled_total_cost?,
            recovered: score.gap_closed_settled,
        })
    };
    let meanwhile = || {
        Some(Effect {
            name: "over the run",
            share: score.mean_share,
            per_trip: score.cost_saved?,
            total: score.none.mean_total_cost? - score.mean_total_cost?,
            recovered: score.over_none.map(|lead| lead.mean),
        })
    };
    [settled(), meanwhile()]
}

pub fn answer(summary: &Summary, score: &Score) -> Answer {
    let [settled, meanwhile] = effects(score);
    let action = match score.policy {
        PolicyName::Tolls => "Tolling every link".into(),
        _ if score.departures.is_some_and(|own| own.earlier.or(own.later).is_some()) => {
            text!["Routing and timing ", bold(percent(score.settled_share)), " of trips"]
        }
        _ => text!["Routing ", bold(percent(score.settled_share)), " of trips"],
    };
    // Without noise in what it reacts to, a fixed plan settles the same way in every draw.
    let is_planned = summary.events.is_none()
        && !matches!(score.policy, PolicyName::Greedy | PolicyName::Mpc | PolicyName::Custom);
    let headline = match &settled {
        Some(effect) => {
            let is_one_draw = effect.per_trip.low.is_none() && is_one_draw(summary) && !is_planned;
            let draw = is_one_draw.then_some(", in one random draw");
            text![action, " ", outcome(effect, summary), " once drivers settle", draw]
        }
        None => "No saving can be stated, because some trips did not finish".into(),
    };
    let unit = units_of(summary).change;
    let interval = settled.as_ref().and_then(|effect| {
        let (verb, range) = match Verdict::of(effect.per_trip, summary) {
            Verdict::Harms => ("loss", negated(effect.per_trip)),
            _ => ("saving", effect.per_trip),
        };
        let ends = unit.ends(range)?;
        Some(text![
            format!("The 95% interval of the {verb} is "),
            bold(ends),
            format!(" {} a trip.", unit.name)
        ])
    });
    let findings = [
        settled.as_ref().and_then(|effect| what_lasts(effect, summary, score)),
        who_pays(summary, score),
        meanwhile.as_ref().and_then(|effect| on_the_way(effect, settled.as_ref(), summary)),
        score.planner.as_ref().and_then(planning),
    ];
    let effects: Vec<_> = [settled, meanwhile].into_iter().flatten().collect();
    Answer {
        headline,
        qualifiers: terms(score)
            .into_iter()
            .chain([interval, payers(summary, score)])
            .flatten()
            .collect(),
        findings: findings.into_iter().flatten().collect(),
        listings: (!effects.is_empty())
            .then(|| ("Against no control", listing(&effects, summary)))
            .into_iter()
            .collect(),
    }
}

/// What an effect does, as far as its interval allows that to be said.
fn outcome(effect: &Effect, summary: &Summary) -> Text {
    let units = units_of(summary);
    let size = text![
        bold(units.change.say(effect.per_trip.mean.abs())),
        " a trip, or ",
        bold(units.total.say(effect.total.abs())),
        " a day,",
    ];
    match Verdict::of(effect.per_trip, summary) {
        Verdict::Saves => text!["saves ", size],
        Verdict::Harms => text!["makes travel worse by ", size],
        Verdict::Unclear => "has no effect that can be told from chance".into(),
        Verdict::Nothing => "changes nothing".into(),
    }
}

/// The simpler policy that ran in place of the one asked for, if any did.
fn stand_in(score: &Score) -> Option<PolicyName> {
    let chosen = score.planner.as_ref()?.chosen.as_deref()?;
    let policy = PolicyName::deserialize(StrDeserializer::<value::Error>::new(chosen));
    policy.ok().filter(|&policy| policy != score.policy)
}

/// The conditions under which the figures were earned.
fn terms(score: &Score) -> [Option<Text>; 4] {
    let is_ramp = percent(score.mean_share) != percent(score.settled_share);
    [
        stand_in(score).map(|name| format!("No plan did better than the policy “{name}”, so that is what ran.").into()),
        (score.policy == PolicyName::MinShare)
            .then(|| "That is the least share with which the optimum can be reached.".into()),
        is_ramp.then(|| {
            let (last, mean) = (percent(score.settled_share), percent(score.mean_share));
            format!("The share changes over the run: {last} on the last day, and {mean} on average.").into()
        }),
        (score.compliance < 1.0 && score.policy.routes_trips()).then(|| {
            let [follow, all] = [score.compliance, score.compliance * score.settled_share].map(percent);
            format!("Only {follow} of the routed drivers follow the advice, which is {all} of all trips.").into()
        }),
    ]
}

fn what_lasts(effect: &Effect, summary: &Summary, score: &Score) -> Option<Finding> {
    let (unit, verdict) = (units_of(summary).total, Verdict::of(effect.per_trip, summary));
    let costs =
        score.settled_total_cost.zip(score.none.settled_total_cost).map(|(with, without)| {
            text![
                format!(
                    "Once the other drivers have adjusted to the policy “{}”, a day's trips cost ",
                    stand_in(score).unwrap_or(score.policy)
                ),
                bold(unit.say(with)),
                ", against ",
                bold(unit.number(without)),
                " without control.",
            ]
        });
    let recovered = effect.recovered.filter(|_| verdict == Verdict::Saves).map(|part| {
        let found = summary.events.map(|_| ", measured against the best routing found");
        text!["That recovers ", bold(percent(part)), " of the avoidable cost", found, "."]
    });
    let tolls = (score.policy == PolicyName::Tolls)
        .then(|| "The tolls themselves are not counted as a cost.".into());
    Finding::of("What lasts", [costs, recovered, tolls])
}

fn on_the_way(effect: &Effect, settled: Option<&Effect>, summary: &Summary) -> Option<Finding> {
    let (unit, verdict) = (units_of(summary).change, Verdict::of(effect.per_trip, summary));
    let span = summary
        .learning
        .as_ref()
        .map_or("run".into(), |learning| counted(learning.days as f64, "day"));
    let mean = |saving: Interval| {
        text![bold(unit.say(saving.mean)), " a trip", with_interval(saving, unit)]
    };
    let outcome = match verdict {
        Verdict::Saves => text!["saves ", mean(effect.per_trip)],
        Verdict::Harms => text!["makes travel worse by ", mean(negated(effect.per_trip))],
        Verdict::Unclear => text![
            "has no saving that can be told from chance",
            with_interval(effect.per_trip, unit)
        ],
        Verdict::Nothing => "changes nothing".into(),
    };
    let draw = is_one_draw(summary).then_some(", in one random draw");
    let recovered = effect.recovered.filter(|_| verdict == Verdict::Saves);
    let least = effect.per_trip.low.unwrap_or(effect.per_trip.mean);
    let flatters = verdict == Verdict::Saves
        && settled.is_some_and(|settled| {
            least > 1.01 * settled.per_trip.high.unwrap_or(settled.per_trip.mean)
        });
    Finding::of(
        "While drivers adjust",
        [
            Some(text![format!("Over the {span}, the policy "), outcome, draw, "."]),
            recovered.map(|part| text!["That is ", bold(percent(part)), " of the avoidable cost."]),
            flatters.then(|| "It does not all last, since drivers take a while to use the room that is made for them.".into()),
        ],
    )
}

fn classes(score: &Score) -> impl Iterator<Item = (&'static str, ClassOutcome)> {
    let classes = [("routed", score.fairness.controlled), ("other", score.fairness.selfish)];
    classes.into_iter().filter_map(|(name, class)| Some((name, class?)))
}

/// When gains and losses were measured.
fn when(summary: &Summary) -> &'static str {
    if summary.events.is_some() { "Over the days" } else { "On the last day" }
}

/// Who pays, in one sentence.
fn payers(summary: &Summary, score: &Score) -> Option<Text> {
    let has_both = classes(score).count() > 1;
    let mut losers = classes(score).map(|(name, class)| {
        let name = if has_both { name } else { "all" };
        text![bold(percent(class.share_losing)), format!(" of {name} trips")]
    });
    let (first, second) = (losers.next()?, losers.next().map(|second| text![" and ", second]));
    Some(text![when(summary), ", ", first, second, " cost more than without control."])
}

fn who_pays(summary: &Summary, score: &Score) -> Option<Finding> {
    let unit = units_of(summary).trip;
    let changes = classes(score).map(|(name, class)| {
        let name = if score.fairness.controlled.is_some() { name } else { "selfish" };
        Some(text![
            format!("{}, the mean {name} trip goes from ", when(summary)),
            bold(unit.number(class.mean_cost_before)),
            " to ",
            bold(unit.say(class.mean_cost_after)),
            format!(
                "; {} gain and {} lose.",
                percent(class.share_gaining),
                percent(class.share_losing)
            ),
        ])
    });
    let detours = score.fairness.detour.map(|detour| {
        let [mean, worst] = [detour.mean, detour.worst].map(|ratio| bold(percent(ratio - 1.0)));
        text!["The mean detour is ", mean, ". The worst detour is ", worst, "."]
    });
    Finding::of("Who pays", changes.chain([detours]))
}

fn planning(work: &PlannerWork) -> Option<Finding> {
    let sample =
        work.sample.map(|pairs| format!(", on a sample of {}", counted(pairs as f64, "pair")));
    let chosen = work.chosen.as_ref().map(|name| {
        format!(
            "Of {} tried in the simulator, it chose “{name}”.",
            counted(work.candidates.len() as f64, "candidate")
        )
    });
    let sentences = [
        (work.gradients > 0).then(|| {
            text!["The planner took ", counted(work.gradients as f64, "gradient"), sample, "."]
        }),
        work.stopped.get(&Stop::GradientLimit).map(|&count| {
            let all = counted(work.stopped.values().sum::<usize>() as f64, "descent");
            format!(
                "{} of {all} stopped at the limit on gradients, so a better plan may exist.",
                amount(count as f64)
            )
            .into()
        }),
        chosen.map(Text::from),
    ];
    let failures =
        work.failed_starts.iter().map(|cause| Some(format!("A start failed: {cause}.").into()));
    Finding::of("How the plan was found", sentences.into_iter().chain(failures))
}

fn listing(effects: &[Effect], summary: &Summary) -> Listing {
    let units = units_of(summary);
    let saves = |effect: &Effect| Verdict::of(effect.per_trip, summary) == Verdict::Saves;
    let columns = vec![
        column("saving", |effect: &Effect| Some(effect.name.into())),
        column("share routed", |effect: &Effect| Some(percent(effect.share))),
        column(format!("{} a trip", units.change.name), |effect: &Effect| {
            Some(units.change.number(effect.per_trip.mean))
        }),
        column("95% interval", |effect: &Effect| units.change.ends(effect.per_trip)),
        column(format!("{} a day", units.total.name), |effect: &Effect| {
            Some(units.total.number(effect.total))
        }),
        column("of the avoidable cost", |effect: &Effect| {
            effect.recovered.filter(|_| saves(effect)).map(percent)
        }),
    ];
    Listing::new(effects, columns)
}
