//! The lanes that cars may use in one direction of a way, and the turns that they allow.

use super::tags::{Access, CAR_KEYS, SIDES, Tags, least};
use crate::model::network::LaneUse;

/// Modes for which a lane can be reserved. Cycle lanes are not counted in `lanes`.
const RESERVING: [&str; 5] = ["bus", "psv", "taxi", "hov", "bicycle"];

#[derive(Default)]
pub struct Lanes {
    /// A lane that both directions share counts half.
    pub count: Option<f64>,
    /// From the left, at the end of the way.
    pub turns: Vec<LaneUse>,
}

pub fn read(tags: Tags, side: usize, is_one_way: bool) -> Lanes {
    if !tags.0.iter().any(|tag| tag.0.contains("lanes")) {
        return Lanes::default();
    }
    let number = |text: &str| {
        least(text, |part| part.parse().ok().filter(|lanes| (0.5..=50.0).contains(lanes)))
    };
    let count = |key: &str, ending: &str| tags.joined([key, ending]).and_then(number);
    let share = if is_one_way { 1.0 } else { 0.5 };
    let both = count("lanes", "").map(|lanes| lanes - count("lanes", ":both_ways").unwrap_or(0.0));
    let rest =
        |both: f64| count("lanes", SIDES[1 - side]).map_or(both * share, |other| both - other);
    let all = count("lanes", SIDES[side]).or(both.map(rest));
    let reserved = ["lanes:bus", "lanes:psv"].into_iter().filter_map(|key| {
        let is_by_side = SIDES.iter().any(|side| count(key, side).is_some());
        if is_by_side { count(key, SIDES[side]) } else { count(key, "").map(|lanes| lanes * share) }
    });
    let unreserved = all.map(|all| all - reserved.fold(0.0, f64::max));

    // A key such as `bus:lanes` has a value per lane, between bars.
    let per_lane = |key: &str| {
        let plain = || tags.joined([key, ":lanes"]).filter(|_| is_one_way);
        tags.joined([key, ":lanes", SIDES[side]])
            .or_else(plain)
            .map(|list| list.split('|').map(str::trim))
    };
    let lists = CAR_KEYS.iter().chain(&RESERVING).filter_map(|key| per_lane(key));
    let width = lists.map(Iterator::count).max();
    let is_open = |&lane: &usize| {
        let value = |key: &&str| per_lane(key)?.nth(lane).filter(|value| !value.is_empty());
        match CAR_KEYS.iter().find_map(value) {
            Some(access) => Access::of(access) != Some(Access::Closed),
            None => !RESERVING.iter().filter_map(value).any(|value| value == "designated"),
        }
    };
    let open = width.map(|width| (0..width.min(50)).filter(is_open).count() as f64);
    let least_count = if both == Some(1.0) { share } else { 1.0 };
    let count =
        unreserved.into_iter().chain(open).reduce(f64::min).map(|lanes| lanes.max(least_count));

    let marks: Vec<_> = per_lane("turn").into_iter().flatten().take(50).collect();
    let fits = width.is_none_or(|width| width == marks.len());
    let open_marks: Vec<_> =
        (0..marks.len()).filter(|lane| !fits || is_open(lane)).map(|lane| marks[lane]).collect();
    Lanes { count, turns: arrows(&open_marks) }
}

/// A lane with no arrow goes straight on. On the outside it also takes a turn that no lane shows.
fn arrows(marks: &[&str]) -> Vec<LaneUse> {
    let shows = |mark: &str, arrow: &str| {
        let mut arrows = mark.split(';').filter(|own| !own.contains("merge"));
        arrows.any(|own| own.contains(arrow) || (arrow == "left" && own == "reverse"))
    };
    let lane = |(lane, mark): (usize, &&str)| {
        let [left, through, right] = ["left", "through", "right"].map(|arrow| shows(mark, arrow));
        let is_bare = !(left || through || right);
        let takes = |arrow, outermost| {
            is_bare && lane == outermost && !marks.iter().any(|mark| shows(mark, arrow))
        };
        LaneUse::Arrows {
            left: left || takes("left", 0),
            through: through || is_bare,
            right: right || takes("right", marks.len() - 1),
        }
    };
    marks.iter().enumerate().map(lane).collect()
}
