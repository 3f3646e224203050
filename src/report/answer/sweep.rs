//! Which of a sweep's policies leads, and a row for each run.

use std::collections::BTreeSet;

use super::finding::{Answer, Finding, Verdict, is_one_draw, units_of, with_interval};
use super::uncertainty;
use crate::control::PolicyName;
use crate::report::words::{
    CostUnits, Listing, Text, amount, bold, column, counted, percent, text,
};
use crate::study::summary::{Interval, Score, Summary};
use crate::study::{Lead, SweepRun, SweepRuns};

/// The most settings whose leaders are spelt out in sentences.
const SENTENCE_LIMIT: usize = 3;

pub fn units(sweep: &SweepRuns) -> CostUnits {
    let name =
        |run: &SweepRun| run.summary.network.as_ref().map(|network| network.time_unit.clone());
    let agree = sweep.runs.iter().all(|run| name(run) == name(&sweep.runs[0]));
    if agree { units_of(&sweep.runs[0].summary) } else { CostUnits::new(None) }
}

pub fn answer(sweep: &SweepRuns) -> Answer {
    let runs = counted(sweep.runs.len() as f64, "run");
    let mut qualifiers =
        vec![format!("The sweep has {runs}, over {}.", sweep.keys.join(" and ")).into()];
    let (settled, meanwhile): (Vec<_>, Vec<_>) =
        sweep.leads.iter().partition(|lead| lead.is_settled);
    if let [only] = settled[..] {
        qualifiers.push(contest(sweep, only));
    }
    let is_ranked = |run: &SweepRun| {
        sweep.leads.iter().any(|lead| [lead.first, lead.second].contains(&(run.number - 1)))
    };
    let mut unranked = sweep.runs.iter().filter(|run| !sweep.leads.is_empty() && !is_ranked(run));
    if unranked.any(|run| acting(run).is_some_and(|score| Lead::ignores_share(score.policy))) {
        qualifiers.push(
            "“tolls” and “min-share” ignore the share that is set, so they are not ranked.".into(),
        );
    }
    if sweep.runs.iter().any(|run| is_one_draw(&run.summary)) {
        qualifiers.push("A run with one replication is one random draw. Set replications above 1 for intervals.".into());
    }
    if let Some(own) = &sweep.runs[0].summary.uncertainty {
        qualifiers.push(
            format!(
                "The range of the inputs is the 5th to the 95th percentile, with {}.",
                uncertainty::inputs(own)
            )
            .into(),
        );
    }
    let contests = |title, leads: &[&Lead]| {
        Finding::of(
            title,
            leads.iter().map(|lead| (leads.len() <= SENTENCE_LIMIT).then(|| contest(sweep, lead))),
        )
    };
    let findings = [
        contests("Once drivers settle", &settled).filter(|_| settled.len() > 1),
        contests("While drivers adjust", &meanwhile),
        extremes(sweep),
    ];
    let headline = leader(sweep, &settled)
        .or_else(|| best_run(sweep))
        .unwrap_or_else(|| format!("{runs} compared").into());
    let leads = (!sweep.leads.is_empty()).then(|| ("Which policy leads", lead_listing(sweep)));
    Answer {
        headline,
        qualifiers,
        findings: findings.into_iter().flatten().collect(),
        listings: leads.into_iter().chain([("Every run", run_listing(sweep))]).collect(),
    }
}

fn verdict(sweep: &SweepRuns, lead: &Lead) -> Verdict {
    Verdict::of(lead.margin, &sweep.runs[lead.first].summary)
}

/// A run's score, if a policy acts in it.
fn acting(run: &SweepRun) -> Option<&Score> {
    run.summary.control.as_ref().filter(|score| score.policy != PolicyName::None)
}

/// A run's policy, with the share that it used.
fn policy_of(run: &SweepRun, is_settled: bool) -> String {
    let Some(score) = &run.summary.control else { return "no control".into() };
    let share = percent(if is_settled { score.settled_share } else { score.mean_share });
    if score.policy.routes_trips() {
        format!("“{}” at {share}", score.policy)
    } else {
        format!("“{}”", score.policy)
    }
}

/// The headline, if policies are compared.
fn leader(sweep: &SweepRuns, leads: &[&Lead]) -> Option<Text> {
    let clear: Vec<_> =
        leads.iter().filter(|lead| verdict(sweep, lead) == Verdict::Saves).collect();
    let name = |run: usize| Some(sweep.runs[run].summary.control.as_ref()?.policy.to_string());
    let leaders: BTreeSet<_> = clear.iter().filter_map(|lead| name(lead.first)).collect();
    let is_one_draw = clear
        .iter()
        .any(|lead| lead.margin.low.is_none() && is_one_draw(&sweep.runs[lead.first].summary));
    let outcome = match (leads.len(), leaders.first()) {
        (0, _) => return None,
        (_, None) => "no policy has a clear lead".into(),
        (_, Some(_)) if leaders.len() > 1 => "the leading policy depends on the setting".into(),
        (1, Some(only)) => text![
            bold(format!("“{only}”")),
            " leads by ",
            bold(units(sweep).change.say(leads[0].margin.mean)),
            " a trip"
        ],
        (all, Some(only)) => {
            text![bold(format!("“{only}”")), format!(" leads at {} of {all} settings", clear.len())]
        }
    };
    Some(text!["Once drivers settle, ", outcome, is_one_draw.then_some(", in one random draw")])
}

fn contest(sweep: &SweepRuns, lead: &Lead) -> Text {
    let unit = units(sweep).change;
    let [first, second] =
        [lead.first, lead.second].map(|run| policy_of(&sweep.runs[run], lead.is_settled));
    let outcome = match verdict(sweep, lead) {
        Verdict::Saves => text![
            format!("{first} leads {second} by "),
            bold(unit.say(lead.margin.mean)),
            " a trip"
        ],
        Verdict::Nothing => format!("{first} and {second} are level").into(),
        _ => format!("{first} and {second} cannot be told apart").into(),
    };
    let setting = (!lead.setting.is_empty()).then(|| format!("With {}, ", lead.setting));
    text![setting, outcome, with_interval(lead.margin, unit), "."]
}

/// The headline, if some runs have control: the largest saving that its interval supports.
fn best_run(sweep: &SweepRuns) -> Option<Text> {
    let saving = |run: &SweepRun| acting(run)?.cost_saved_settled;
    let measured: Vec<_> = sweep.runs.iter().filter_map(|run| Some((run, saving(run)?))).collect();
    measured.first()?;
    let clear = measured
        .iter()
        .filter(|(run, saving)| Verdict::of(*saving, &run.summary) == Verdict::Saves);
    Some(clear.rev().max_by(|a, b| a.1.mean.total_cmp(&b.1.mean)).map_or_else(
        || "Once drivers settle, no run has a clear saving".into(),
        |(run, saving)| {
            let saved = bold(units(sweep).change.say(saving.mean));
            let policy = policy_of(run, true);
            text![
                format!(
                    "Once drivers settle, the best run, number {} with {policy}, saves ",
                    run.number
                ),
                saved,
                " a trip"
            ]
        },
    ))
}

fn mean_total_cost(summary: &Summary) -> Option<f64> {
    summary
        .players
        .map(|players| players.mean_total_cost)
        .or_else(|| summary.learning.as_ref()?.mean_total_cost)
}

fn extremes(sweep: &SweepRuns) -> Option<Finding> {
    let range =
        |opening: &str, figure: fn(&Summary) -> Option<f64>, say: &dyn Fn(f64) -> String| {
            let values =
                || sweep.runs.iter().filter_map(|run| Some((figure(&run.summary)?, run.number)));
            let least = values().min_by(|a, b| a.0.total_cmp(&b.0))?;
            let most = values().max_by(|a, b| a.0.total_cmp(&b.0))?;
            let end = |(value, number)| text![bold(say(value)), format!(" in run {number}")];
            Some(match say(least.0) == say(most.0) {
                true => text![opening, " ", bold(say(least.0)), " in every run."],
                false => text![opening, " from ", end(least), " to ", end(most), "."],
            })
        };
    let unit = units(sweep).total;
    Finding::of(
        "What the runs span",
        [
            range("A day's trips cost", mean_total_cost, &|cost| unit.say(cost)),
            range("Selfish routing adds", |run| run.price_of_anarchy, &|price| {
                percent(price - 1.0)
            }),
            range(
                "The uncontrolled drivers' last gap is",
                |run| run.learning.as_ref()?.final_selfish_gap,
                &amount,
            ),
        ],
    )
}

fn lead_listing(sweep: &SweepRuns) -> Listing {
    let unit = units(sweep).change;
    let named = |run: usize, lead: &Lead| {
        Some(format!("run {}, {}", run + 1, policy_of(&sweep.runs[run], lead.is_settled)))
    };
    let is_clear = |lead: &Lead| {
        Some(if verdict(sweep, lead) == Verdict::Saves { "yes" } else { "no" }.into())
    };
    let columns = vec![
        column("when", |lead: &Lead| {
            Some(if lead.is_settled { "once settled" } else { "over the run" }.into())
        }),
        column("setting", |lead: &Lead| {
            Some(lead.setting.clone()).filter(|setting| !setting.is_empty())
        }),
        column("first", |lead: &Lead| named(lead.first, lead)),
        column("second", |lead: &Lead| named(lead.second, lead)),
        column(format!("lead, {} a trip", unit.name), |lead: &Lead| {
            Some(unit.number(lead.margin.mean))
        }),
        column("95% interval", |lead: &Lead| unit.ends(lead.margin)),
        column("clear", is_clear),
    ];
    Listing::new(&sweep.leads, columns)
}

fn run_listing(sweep: &SweepRuns) -> Listing {
    let units = units(sweep);
    let of_score = |heading: String, cell: fn(&Score, CostUnits) -> Option<String>| {
        column(heading, move |run: &SweepRun| cell(acting(run)?, units))
    };
    let of_summary = |heading: &str, figure: fn(&Summary) -> Option<f64>| {
        column(heading, move |run: &SweepRun| figure(&run.summary).map(amount))
    };
    fn mean(saving: Option<Interval>, units: CostUnits) -> Option<String> {
        Some(units.change.number(saving?.mean))
    }
    let drawn = |run: &SweepRun| acting(run).and(run.summary.uncertainty);
    let recovered = |run: &SweepRun| {
        let score = acting(run)?;
        let saves = Verdict::of(score.cost_saved_settled?, &run.summary) == Verdict::Saves;
        score.gap_closed_settled.filter(|_| saves).map(percent)
    };
    let mut columns = vec![column("run", |run: &SweepRun| Some(run.number.to_string()))];
    for (at, key) in sweep.keys.iter().enumerate() {
        columns.push(column(key, move |run: &SweepRun| Some(run.values[at].clone())));
    }
    columns.extend([
        of_score("share used".into(), |score, _| Some(percent(score.settled_share))),
        of_score(format!("saved once settled, {} a trip", units.change.name), |score, units| {
            mean(score.cost_saved_settled, units)
        }),
        of_score("95% interval".into(), |score, units| {
            units.change.ends(score.cost_saved_settled?)
        }),
        column("range of the inputs", |run: &SweepRun| {
            Some(uncertainty::range(drawn(run)?.cost_saved_settled?, |cost| {
                units.change.number(cost)
            }))
        }),
        column("saved once settled, vehicle-hours", |run: &SweepRun| {
            drawn(run).and(acting(run)?.vehicle_hours_saved_settled).map(amount)
        }),
        column("range of the inputs", |run: &SweepRun| {
            Some(uncertainty::range(drawn(run)?.vehicle_hours_saved_settled?, amount))
        }),
        column("of the avoidable cost", recovered),
        of_score(format!("saved over the run, {} a trip", units.change.name), |score, units| {
            mean(score.cost_saved, units)
        }),
        of_score("95% interval".into(), |score, units| units.change.ends(score.cost_saved?)),
        of_score("worst detour".into(), |score, _| {
            Some(percent(
                score.fairness.detour.filter(|_| score.policy.routes_trips())?.worst - 1.0,
            ))
        }),
        column(format!("daily cost, {}", units.total.name), |run: &SweepRun| {
            Some(units.total.number(mean_total_cost(&run.summary)?))
        }),
        of_summary("last gap", |run| run.learning.as_ref()?.final_selfish_gap),
        of_summary("joins and leaves per unit of time", |run| {
            Some(run.players?.change_rate).filter(|&rate| rate > 0.0)
        }),
        of_summary("mean distance from the best", |run| Some(run.players?.mean_distance)),
        of_summary("± at 95%", |run| run.players?.mean_distance_error),
        of_summary("time to epsilon", |run| run.players?.time_to_epsilon),
        of_summary("mixing time", |run| run.players?.exact?.mixing_time),
    ]);
    Listing::new(&sweep.runs, columns)
}
