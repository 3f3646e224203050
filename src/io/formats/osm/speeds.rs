//! Speed limits in all their spellings.

use super::tags::{SIDES, Tags, least};

const KMH_PER_MPH: f64 = 1.609344;

/// The legal limits in km/h that differ from the usual ones, by kind of road and country or region.
const EXCEPTIONS: [(&str, f64, &str); 16] = [
    ("urban", 30.0, "be-bru"),
    ("urban", 40.0, "ar ph"),
    ("urban", 60.0, "by ru za"),
    ("rural", 70.0, "be-bru be-vlg se"),
    ("rural", 80.0, "ca-on ch dk fi fr li nl no ph"),
    ("rural", 100.0, "at de za"),
    ("rural", 110.0, "ar"),
    ("trunk", 90.0, "es"),
    ("trunk", 100.0, "at ch de nl ro"),
    ("expressway", 120.0, "pl"),
    ("motorway", 100.0, "ph"),
    ("motorway", 110.0, "by no ru se"),
    ("motorway", 120.0, "be ch es fi pt za"),
    ("motorway", 140.0, "bg pl"),
    ("living_street", 20.0, "be by ch cz es fr lv pl ru"),
    ("living_street", 15.0, "nl"),
];

/// The limit in km/h for one direction of a way.
pub fn limit(tags: Tags, side: usize) -> Option<f64> {
    let others = ["maxspeed", "maxspeed:type", "zone:maxspeed", "source:maxspeed", "zone:traffic"];
    let values = [tags.joined(["maxspeed", SIDES[side]])].into_iter();
    let values = values.chain(others.into_iter().map(|key| tags.get(key)));
    values.flatten().find_map(|list| least(list, parse))
}

/// A number with any unit, or a code such as `DE:urban`, `BE-VLG:rural` or `DE:zone:30`.
fn parse(text: &str) -> Option<f64> {
    let text = text.to_lowercase();
    let (region, limit) = text.split_once(':').unwrap_or(("", &text));
    let country = region.split('-').next().unwrap_or_default();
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
    let exception = |place: &str| {
        let mut own = EXCEPTIONS.iter().filter(|exception| exception.0 == limit);
        own.find(|exception| exception.2.split(' ').any(|code| code == place)).map(|found| found.1)
    };
    exception(region).or_else(|| exception(country)).or(match limit {
        "nsl_restricted" | "urban" if region == "gb-wls" => Some(20.0 * KMH_PER_MPH),
        "nsl_restricted" | "urban" if is_imperial => Some(30.0 * KMH_PER_MPH),
        "nsl_single" | "rural" if is_imperial => Some(60.0 * KMH_PER_MPH),
        "nsl_dual" | "motorway" if is_imperial => Some(70.0 * KMH_PER_MPH),
        "walk" | "living_street" => Some(7.0),
        "bicycle_road" | "cyclestreet" => Some(30.0),
        "urban" => Some(50.0),
        "rural" => Some(90.0),
        "trunk" => Some(110.0),
        "none" | "motorway" => Some(130.0),
        _ => None,
    })
}
