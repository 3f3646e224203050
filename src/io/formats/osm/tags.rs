//! What tags mean for a car.

/// Keys that can speak of a car's access, the most specific first.
const CAR_KEYS: [&str; 4] = ["motorcar", "motor_vehicle", "vehicle", "access"];
/// Barriers that stop a car unless their access tags say otherwise. Gates count as open.
const SOLID_BARRIERS: [&str; 16] = [
    "block",
    "bollard",
    "bus_trap",
    "chain",
    "cycle_barrier",
    "debris",
    "fence",
    "jersey_barrier",
    "kissing_gate",
    "log",
    "motorcycle_barrier",
    "planter",
    "stile",
    "sump_buster",
    "turnstile",
    "wall",
];
const KMH_PER_MPH: f64 = 1.609344;

#[derive(Debug, Clone, Copy)]
pub struct Tags<'a>(pub &'a [(&'a str, &'a str)]);

/// What is tagged of one direction of a way.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Direction {
    /// In km/h.
    pub speed: Option<f64>,
    pub lanes: Option<f64>,
}

impl<'a> Tags<'a> {
    pub fn get(self, key: &str) -> Option<&'a str> {
        self.0.iter().find(|tag| tag.0 == key).map(|tag| tag.1)
    }

    fn lets_cars_in(self) -> Option<bool> {
        CAR_KEYS
            .iter()
            .find_map(|key| self.get(key))
            .map(|access| !matches!(access, "no" | "private"))
    }

    pub fn blocks_cars(self) -> bool {
        self.get("barrier").is_some_and(|barrier| {
            self.get("locked") == Some("yes")
                || !self.lets_cars_in().unwrap_or(!SOLID_BARRIERS.contains(&barrier))
        })
    }

    /// A road's two directions, or why it is of no use.
    pub fn directions(self) -> Result<[Option<Direction>; 2], &'static str> {
        if self.get("area") == Some("yes") {
            return Err("ways that outline an area");
        }
        if self.lets_cars_in() == Some(false) {
            return Err("ways that are private or closed to cars");
        }
        let is_implied = self.get("highway") == Some("motorway")
            || matches!(self.get("junction"), Some("roundabout" | "circular"));
        let open = match self.get("oneway") {
            Some("reversible" | "alternating") => {
                return Err("ways whose direction changes with the time");
            }
            Some("yes" | "true" | "1") => [true, false],
            Some("-1" | "reverse") => [false, true],
            Some("no" | "false" | "0") => [true, true],
            _ => [true, !is_implied],
        };
        let count = |key: &str| {
            self.get(key).and_then(|text| {
                least(text, |part| part.parse().ok().filter(|lanes| (0.5..=50.0).contains(lanes)))
            })
        };
        let by_side = ["lanes:forward", "lanes:backward"].map(count);
        let both = count("lanes").map(|lanes| lanes - count("lanes:both_ways").unwrap_or(0.0));
        let direction = |side: usize| {
            let rest = |both: f64| {
                by_side[1 - side]
                    .map_or(if open[1 - side] { both / 2.0 } else { both }, |other| both - other)
            };
            let keys = [
                ["maxspeed:forward", "maxspeed:backward"][side],
                "maxspeed",
                "maxspeed:type",
                "zone:maxspeed",
                "source:maxspeed",
            ];
            Direction {
                speed: keys.iter().find_map(|key| least(self.get(key)?, speed)),
                lanes: by_side[side].or(both.map(rest)).map(|lanes| lanes.max(1.0)),
            }
        };
        Ok([0, 1].map(|side| open[side].then(|| direction(side))))
    }

    /// Whether a restriction that binds cars is an `only_*` one, or else a `no_*` one.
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
        match keys.iter().find_map(|key| self.get(key))?.split_once('_')?.0 {
            "only" => Some(true),
            "no" => Some(false),
            _ => None,
        }
    }
}

/// The least value in a list such as `90;30;90`.
fn least(list: &str, parse: impl Fn(&str) -> Option<f64>) -> Option<f64> {
    list.split([';', '|']).filter_map(|part| parse(part.trim())).reduce(f64::min)
}

/// A speed limit in km/h.
fn speed(text: &str) -> Option<f64> {
    let text = text.to_lowercase();
    let (country, limit) = text.split_once(':').unwrap_or(("", &text));
    let is_imperial = matches!(country, "gb" | "uk" | "us");
    let number = limit.trim_start_matches("zone").trim_start_matches(':');
    if let Ok((value, length)) = fast_float2::parse_partial::<f64, _>(number) {
        let unit = match number[length..].trim() {
            "" if is_imperial => KMH_PER_MPH,
            "" | "km/h" | "kmh" | "kph" => 1.0,
            "mph" => KMH_PER_MPH,
            "knots" => 1.852,
            _ => return None,
        };
        return Some(value * unit).filter(|speed| (1.0..=300.0).contains(speed));
    }
    Some(match (country, limit) {
        (_, "walk" | "living_street") => 7.0,
        (_, "bicycle_road") => 30.0,
        (_, "nsl_restricted" | "urban") if is_imperial => 30.0 * KMH_PER_MPH,
        (_, "nsl_single" | "rural") if is_imperial => 60.0 * KMH_PER_MPH,
        (_, "nsl_dual" | "motorway") if is_imperial => 70.0 * KMH_PER_MPH,
        ("ru" | "by", "urban") => 60.0,
        (_, "urban") => 50.0,
        ("de" | "at", "rural") | (_, "trunk") => 100.0,
        ("fr" | "ch" | "li" | "nl" | "dk" | "no" | "fi", "rural") => 80.0,
        (_, "rural") => 90.0,
        ("ch" | "be" | "es" | "pt", "motorway") => 120.0,
        (_, "none" | "motorway") => 130.0,
        _ => return None,
    })
}
