//! Which of the uses that a link allows are ordinary cars.

use rustc_hash::FxHashMap;

use crate::support::error::{Result, error};

/// `a` is Path4GMNS's letter for a car, and `c` AequilibraE's.
const CARS: &str = "all auto automobile car cars sov drive motor_vehicle vehicle passenger a c";
const OTHERS: &str = "none closed walk walking foot pedestrian ped bike bicycle bus transit pt rail \
    railway tram aeroway truck trucks hgv hov hov2 hov3 hov3+ taxi parking shoulder w b t p";

/// Each known use or group of uses, in lower case, with whether it includes ordinary cars.
pub struct Uses(FxHashMap<String, bool>);

impl Default for Uses {
    fn default() -> Self {
        let named =
            |names: &'static str, is_car| names.split(' ').map(move |name| (name.into(), is_car));
        Self(named(CARS, true).chain(named(OTHERS, false)).collect())
    }
}

fn words(list: &str) -> impl Iterator<Item = &str> {
    list.split([',', ';', '|', ' ']).filter(|name| !name.is_empty())
}

impl Uses {
    pub fn define(&mut self, name: &str, is_car: bool) {
        self.0.insert(name.to_lowercase(), is_car);
    }

    /// Whether a list of uses has one that is known to include cars.
    pub fn has_car(&self, list: &str) -> bool {
        words(list).any(|name| self.is_car(name) == Some(true))
    }

    fn is_car(&self, name: &str) -> Option<bool> {
        let name = name.to_lowercase();
        // A word such as `cpb` has a letter for each mode.
        let by_letter = || {
            let mut modes =
                name.chars().map(|letter| self.0.get(&*letter.encode_utf8(&mut [0; 4])));
            modes.try_fold(false, |has_car, is_car| Some(has_car | is_car?))
        };
        self.0.get(&name).copied().or_else(by_letter)
    }

    /// An empty list allows everything.
    pub fn allow_cars(&self, list: &str) -> Result<bool> {
        if words(list).next().is_none() || self.has_car(list) {
            return Ok(true);
        }
        match words(list).find(|name| self.is_car(name).is_none()) {
            Some(name) => Err(error!(
                "cannot tell whether the use {name:?} includes cars; write auto for cars and none for a closed link, or define it in GMNS's use_group.csv"
            )),
            None => Ok(false),
        }
    }
}
