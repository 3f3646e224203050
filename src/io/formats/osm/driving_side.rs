//! Which side of the road people drive on, as far as a map shows it.

use rustc_hash::FxHashMap;

use super::elements::{Place, Way};
use crate::model::network::Side;

/// West, south, east and north of islands and continents where all traffic keeps left: Ireland and
/// Britain, Malta, Cyprus, Japan, and Australia with New Zealand.
const LEFT_HAND: [[f64; 4]; 8] = [
    [-11.0, 49.8, 0.9, 61.0],
    [0.9, 51.05, 1.8, 53.0],
    [14.1, 35.7, 14.7, 36.2],
    [32.2, 34.5, 34.7, 35.8],
    [127.0, 26.0, 131.0, 32.9],
    [129.7, 30.0, 146.0, 41.6],
    [139.5, 41.6, 146.0, 45.6],
    [112.0, -48.0, 179.0, -23.0],
];

/// The side, and what shows it.
pub fn find(ways: &[Way], places: &FxHashMap<i64, Place>) -> (Side, &'static str) {
    let points = |way: &Way| -> Vec<_> {
        way.nodes.iter().filter_map(|node| Some(places.get(node)?.position)).collect()
    };
    // Traffic that keeps right goes round anticlockwise.
    let circles = ways.iter().filter(|way| way.is_roundabout && way.directions[1].is_none());
    let votes: f64 = circles.map(|way| winding(&points(way))).sum();
    if votes != 0.0 {
        return (if votes > 0.0 { Side::Right } else { Side::Left }, "as its roundabouts show");
    }
    let is_left_hand = |&[x, y]: &[f64; 2]| {
        LEFT_HAND.iter().any(|own| (own[0]..own[2]).contains(&x) && (own[1]..own[3]).contains(&y))
    };
    match ways.iter().flat_map(points).next().filter(is_left_hand) {
        Some(_) => (Side::Left, "as is usual where it lies"),
        None => (Side::Right, "for lack of any roundabout to show the side"),
    }
}

/// How many more of a line's bends are to the left than to the right.
fn winding(line: &[[f64; 2]]) -> f64 {
    let cross = |own: &[[f64; 2]]| {
        (own[1][0] - own[0][0]) * (own[2][1] - own[1][1])
            - (own[1][1] - own[0][1]) * (own[2][0] - own[1][0])
    };
    line.windows(3).map(cross).filter(|&turn| turn != 0.0).map(f64::signum).sum()
}
