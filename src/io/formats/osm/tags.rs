//! An element's tags, and what they say of a car's access.

/// Keys that can speak of a car's access, the most specific first.
pub const CAR_KEYS: [&str; 4] = ["motorcar", "motor_vehicle", "vehicle", "access"];
/// How keys end that hold for one direction: along a way's nodes, and against them.
pub const SIDES: [&str; 2] = [":forward", ":backward"];
/// Barriers that stop a car unless their access tags say otherwise. Gates count as open.
const SOLID_BARRIERS: &str = "block bollard bus_trap chain cycle_barrier debris fence guard_rail \
    full-height_turnstile hedge horse_stile jersey_barrier kissing_gate log motorcycle_barrier \
    planter stile sump_buster tank_trap turnstile wall";

/// Who may drive a car somewhere, from fewest to most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Closed,
    /// Only those who start or end their trip there.
    Destination,
    Open,
}

impl Access {
    /// The most liberal value in a list such as `agricultural;destination`. As in GraphHopper and
    /// Valhalla, any other value, such as `unknown`, says nothing.
    pub fn of(list: &str) -> Option<Self> {
        let of_one = |value: &str| match value.trim() {
            "no" | "private" | "permit" | "restricted" | "military" | "official"
            | "agricultural" | "forestry" | "emergency" | "emergency_vehicle" | "psv" | "bus"
            | "minibus" | "taxi" | "share_taxi" | "foot" | "bicycle" => Some(Self::Closed),
            "destination" | "delivery" | "customers" | "residents" => Some(Self::Destination),
            "yes" | "designated" | "permissive" | "public" | "allowed" | "motorcar"
            | "motor_vehicle" | "vehicle" => Some(Self::Open),
            _ => None,
        };
        list.split(';').filter_map(of_one).max()
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Tags<'a>(pub &'a [(&'a str, &'a str)]);

impl<'a> Tags<'a> {
    pub fn get(self, key: &str) -> Option<&'a str> {
        self.0.iter().find(|tag| tag.0 == key).map(|tag| tag.1)
    }

    /// The value of the key that is made of these parts.
    pub fn joined<const N: usize>(self, parts: [&str; N]) -> Option<&'a str> {
        let length: usize = parts.iter().map(|part| part.len()).sum();
        let is_it = |key: &str| {
            key.len() == length
                && parts.iter().try_fold(key, |key, part| key.strip_prefix(part)).is_some()
        };
        self.0.iter().find(|tag| is_it(tag.0)).map(|tag| tag.1)
    }

    /// What the most specific key says, for the direction that `side` ends keys with.
    pub fn access(self, side: &str) -> Option<Access> {
        let of_key = |key: &&str| {
            [self.joined([key, side]), self.get(key)].into_iter().flatten().find_map(Access::of)
        };
        let (for_cars, general) = CAR_KEYS.split_at(2);
        (for_cars.iter().find_map(of_key))
            .or_else(|| self.is_for_car_pools().then_some(Access::Closed))
            .or_else(|| general.iter().find_map(of_key))
    }

    /// Whether the whole road is reserved for high-occupancy vehicles, not only some of its lanes.
    fn is_for_car_pools(self) -> bool {
        let lists = self.0.iter().filter(|tag| tag.0.starts_with("hov:lanes"));
        self.get("hov") == Some("designated")
            && lists.flat_map(|tag| tag.1.split('|')).all(|lane| lane == "designated")
    }

    /// Who may drive through a node.
    pub fn passage(self) -> Access {
        let Some(barrier) = self.get("barrier") else { return Access::Open };
        let is_solid = SOLID_BARRIERS.split(' ').any(|solid| solid == barrier);
        match self.access("") {
            Some(access) => access,
            None if is_solid || self.get("locked") == Some("yes") => Access::Closed,
            None => Access::Open,
        }
    }

    /// Whether a rule for cars holds only at times, as `access:conditional` does.
    pub fn has_condition(self) -> bool {
        let mut keys = self.0.iter().filter_map(|tag| tag.0.strip_suffix(":conditional"));
        keys.any(|key| {
            key.split(':').next().is_some_and(|key| key == "oneway" || CAR_KEYS.contains(&key))
        })
    }

    /// Whether a restriction that always binds cars is an `only_*` one, or else a `no_*` one.
    pub fn restriction_is_only(self) -> Option<bool> {
        let exempt = self.get("except").unwrap_or_default().split([';', ',']);
        let keys = [
            "restriction:motorcar",
            "restriction:motor_vehicle",
            "restriction:vehicle",
            "restriction",
        ];
        let is_for_others = self
            .get("type")
            .and_then(|kind| kind.strip_prefix("restriction:"))
            .is_some_and(|mode| !CAR_KEYS.contains(&mode));
        if is_for_others || exempt.map(str::trim).any(|mode| CAR_KEYS.contains(&mode)) {
            return None;
        }
        let kind = keys.iter().find_map(|key| self.get(key))?;
        let is_timed = ["hour_on", "day_on", "time"].iter().any(|key| self.get(key).is_some());
        if is_timed || kind.ends_with("_on_red") || kind.contains('@') {
            return None;
        }
        match kind.split_once('_')?.0 {
            "only" => Some(true),
            "no" => Some(false),
            _ => None,
        }
    }
}

/// The least value in a list such as `90;30;90`.
pub fn least(list: &str, parse: impl Fn(&str) -> Option<f64>) -> Option<f64> {
    list.split([';', '|']).filter_map(|part| parse(part.trim())).reduce(f64::min)
}

/// A value as OpenStreetMap writes it, if it is a list as Python prints it, such as `['2', '3']`.
pub fn listed(value: &str) -> String {
    match value.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        Some(list) => {
            let parts = list.split(", ").map(|part| part.trim_matches([' ', '\'', '"']));
            parts.collect::<Vec<_>>().join(";")
        }
        None => value.into(),
    }
}
