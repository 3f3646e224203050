//! What a policy does to when people leave, and to how many travel.

use super::finding::{Finding, units_of};
use crate::report::words::{CostUnits, amount, bold, counted, percent, text};
use crate::study::sections::Shifted;
use crate::study::summary::{Score, Summary};

pub fn when_to_leave(score: &Score) -> Option<Finding> {
    let (own, units) = (score.departures?, CostUnits::new(Some(1.0)));
    let say = |seconds: f64| bold(units.change.say(seconds));
    let split = text![
        "Once settled, the mean trip spends ",
        say(own.mean_trip_seconds),
        " on the road and has a schedule cost of ",
        say(own.mean_schedule_cost_seconds),
        ". Without control those are ",
        say(own.none_mean_trip_seconds),
        " and ",
        say(own.none_mean_schedule_cost_seconds),
        ".",
    ];
    let shifted = |way: &str, shifted: Option<Shifted>| {
        shifted.map(|own| {
            text![
                "The plan asks ",
                bold(counted(own.trips as f64, "trip")),
                format!(" to leave {way}, by "),
                say(own.mean_shift_s),
                format!(
                    " on average and {} at most. Their mean cost goes from ",
                    units.change.say(own.largest_shift_s)
                ),
                say(own.mean_cost_before_s),
                " to ",
                say(own.mean_cost_after_s),
                format!(", and {} of them lose.", percent(own.share_losing)),
            ]
        })
    };
    Finding::of(
        "When to leave",
        [Some(split), shifted("earlier", own.earlier), shifted("later", own.later)],
    )
}

pub fn new_trips(summary: &Summary, score: &Score) -> Option<Finding> {
    let (own, unit) = (score.elastic?, units_of(summary).change);
    let answer = text![
        format!("With an elasticity of {}, ", own.elasticity),
        bold(amount(own.new_trips.abs())),
        if own.new_trips < 0.0 { " fewer" } else { " more" },
        " trips are made once drivers settle. The settled costs are net of what those are worth, so the saving is one of welfare.",
    ];
    let fixed = own.taken_back.map(|part| {
        let (verb, size) = if part < 0.0 { ("adds ", -part) } else { ("takes back ", part) };
        text![
            "With the trips held as they were, it would be ",
            bold(unit.say(own.cost_saved_fixed_trips)),
            " a trip, so their answer ",
            verb,
            bold(percent(size)),
            "."
        ]
    });
    Finding::of("How demand answers", [Some(answer), fixed])
}
