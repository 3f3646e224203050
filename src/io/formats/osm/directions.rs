//! Which ways a road runs, and what each of them is like for a car.

use super::tags::{Access, CAR_KEYS, SIDES, Tags};
use super::{lanes, speeds};
use crate::model::network::LaneUse;

/// What is tagged of one direction of a way.
#[derive(Debug, Clone, PartialEq)]
pub struct Direction {
    pub access: Access,
    /// In km/h.
    pub speed: Option<f64>,
    pub lanes: Option<f64>,
    pub turn_lanes: Vec<LaneUse>,
}

impl Tags<'_> {
    fn implies_one_way(self) -> bool {
        self.get("highway") == Some("motorway")
            || matches!(self.get("junction"), Some("roundabout" | "circular"))
    }

    /// A road's two directions, where cars may go that way, or why it is of no use.
    pub fn directions(self) -> Result<[Option<Direction>; 2], &'static str> {
        if self.get("area") == Some("yes") {
            return Err("ways that outline an area");
        }
        let is_impassable = self.get("impassable") == Some("yes")
            || ["status", "smoothness"].iter().any(|key| self.get(key) == Some("impassable"));
        if is_impassable {
            return Err("ways that are impassable");
        }
        let for_cars = CAR_KEYS[..3].iter().find_map(|key| self.joined(["oneway:", key]));
        let oneway = for_cars.or(self.get("oneway"));
        let runs = match oneway {
            Some("reversible") => return Err("ways whose direction changes with the time"),
            Some("yes" | "true" | "1") => [true, false],
            Some("-1" | "reverse") => [false, true],
            Some("no" | "false" | "0" | "alternating") => [true, true],
            _ => [true, !self.implies_one_way()],
        };
        // Where only cars are one-way, the other side's lanes are still there, for buses.
        let is_one_way = runs != [true, true]
            && (for_cars.is_none()
                || self.get("oneway").is_some_and(|value| value != "no")
                || self.implies_one_way());
        let directions = [0, 1].map(|side| {
            let mut direction = runs[side].then(|| self.side(side, is_one_way))?;
            if oneway == Some("alternating") {
                direction.lanes = Some(0.5);
            }
            Some(direction).filter(|direction| direction.access != Access::Closed)
        });
        match directions {
            [None, None] => Err("ways that are private or closed to cars"),
            directions => Ok(directions),
        }
    }

    /// The direction along the nodes, for a graph or a layer that has settled which ways it runs.
    pub fn along(self, is_one_way: bool) -> Direction {
        self.side(0, is_one_way)
    }

    fn side(self, side: usize, is_one_way: bool) -> Direction {
        let lanes = lanes::read(self, side, is_one_way);
        Direction {
            access: self.access(SIDES[side]).unwrap_or(Access::Open),
            speed: speeds::limit(self, side),
            lanes: lanes.count,
            turn_lanes: lanes.turns,
        }
    }
}
