//! What a policy does to when people leave, and to how many travel.

use super::finding::{Answer, units_of};
use crate::report::words::{CostUnits, Listing, Text, amount, bold, column, percent, text};
use crate::study::summary::{DepartureScore, ElasticScore, Score, Shifted, Summary};

pub fn add_to(answer: &mut Answer, summary: &Summary, score: &Score) {
    answer.qualifiers.extend(score.elastic.into_iter().flat_map(|own| new_trips(summary, own)));
    let Some(own) = score.departures else { return };
    answer.qualifiers.push(split(own));
    let ways = [("earlier", own.earlier), ("later", own.later)];
    let shifted: Vec<_> = ways.into_iter().filter_map(|(way, own)| Some((way, own?))).collect();
    answer.listings.extend((!shifted.is_empty()).then(|| ("Who is shifted", listing(&shifted))));
}

fn split(own: DepartureScore) -> Text {
    let say = |seconds: f64| CostUnits::new(Some(1.0)).change.say(seconds);
    text![
        "Once settled, the mean trip spends ",
        bold(say(own.mean_trip_seconds)),
        " on the road and has a schedule cost of ",
        bold(say(own.mean_schedule_cost_seconds)),
        format!(
            ", against {} and {} without control.",
            amount(own.none_mean_trip_seconds),
            amount(own.none_mean_schedule_cost_seconds)
        ),
    ]
}

fn listing(shifted: &[(&str, Shifted)]) -> Listing {
    type Row<'a> = (&'a str, Shifted);
    let columns = vec![
        column("asked to leave", |row: &Row| Some(row.0.into())),
        column("trips", |row: &Row| Some(amount(row.1.trips as f64))),
        column("mean shift, s", |row: &Row| Some(amount(row.1.mean_shift_s))),
        column("largest", |row: &Row| Some(amount(row.1.largest_shift_s))),
        column("cost before, s", |row: &Row| Some(amount(row.1.mean_cost_before_s))),
        column("after", |row: &Row| Some(amount(row.1.mean_cost_after_s))),
        column("lose", |row: &Row| Some(percent(row.1.share_losing))),
    ];
    Listing::new(shifted, columns)
}

fn new_trips(summary: &Summary, own: ElasticScore) -> impl Iterator<Item = Text> + use<> {
    let answer = text![
        format!("With an elasticity of {}, ", own.elasticity),
        bold(amount(own.new_trips.abs())),
        if own.new_trips < 0.0 { " fewer" } else { " more" },
        " trips are made. The settled costs are net of what those are worth, so the saving is one of welfare.",
    ];
    let fixed = own.taken_back.map(|part| {
        let (verb, size) = if part < 0.0 { ("adds ", -part) } else { ("takes back ", part) };
        text![
            "With fixed trips it would be ",
            bold(units_of(summary).change.say(own.cost_saved_fixed_trips)),
            " a trip, so the change in demand ",
            verb,
            bold(percent(size)),
            "."
        ]
    });
    [answer].into_iter().chain(fixed)
}
