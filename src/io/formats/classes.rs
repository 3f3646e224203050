//! What a road is taken to be like where its file does not say.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::vocabulary::is_one_of;
use crate::model::delay::{Bpr, Delay};
use crate::support::error::{Result, error, non_negative, positive};

/// Each class of road that cars use, with its speed in km/h, its lanes per direction, and the cars
/// an hour that a lane carries.
const DEFAULTS: [(&str, f64, f64, f64); 13] = [
    ("motorway", 110.0, 2.0, 2000.0),
    ("motorway_link", 60.0, 1.0, 1500.0),
    ("trunk", 80.0, 2.0, 1700.0),
    ("trunk_link", 50.0, 1.0, 1300.0),
    ("primary", 60.0, 1.0, 1200.0),
    ("primary_link", 45.0, 1.0, 1000.0),
    ("secondary", 50.0, 1.0, 1000.0),
    ("secondary_link", 40.0, 1.0, 900.0),
    ("tertiary", 40.0, 1.0, 800.0),
    ("tertiary_link", 35.0, 1.0, 700.0),
    ("unclassified", 35.0, 1.0, 600.0),
    ("residential", 30.0, 1.0, 500.0),
    ("living_street", 10.0, 1.0, 300.0),
];

/// Kinds of way that are no roads for cars, in OpenStreetMap's words and in planners'.
const NOT_FOR_CARS: &str = "footway footpath path sidewalk crosswalk crossing pedestrian steps walk \
    walkway corridor elevator platform cycleway bikeway bike bike_path shared_use_path trail \
    bridleway rail railway tram subway aeroway busway bus_guideway raceway construction proposed";

/// A class's position from the highest. A slip road comes just after its own kind of road.
pub fn rank_of(name: &str) -> usize {
    DEFAULTS.iter().position(|class| class.0 == name).unwrap_or(DEFAULTS.len())
}

/// Whether a list such as `primary;footway` has a kind of way that cars cannot use.
pub fn is_closed_to_cars(kinds: &str) -> bool {
    kinds.split(';').any(|kind| is_one_of(kind, NOT_FOR_CARS))
}

/// One `[network.classes.NAME]`: changes to a class's defaults.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ClassSection {
    /// In km/h.
    pub speed: Option<f64>,
    /// Per direction.
    pub lanes: Option<f64>,
    /// Cars an hour per lane.
    pub capacity: Option<f64>,
    /// The BPR curve's factor.
    pub b: Option<f64>,
    /// The BPR curve's power.
    pub power: Option<f64>,
}

#[derive(Debug, Clone, Copy)]
pub struct Class {
    pub name: &'static str,
    pub speed: f64,
    pub lanes: f64,
    pub capacity: f64,
    pub b: f64,
    pub power: f64,
}

impl Class {
    /// A delay in minutes.
    pub fn delay(&self, kilometres: f64, speed: f64, lanes: f64) -> Result<Delay> {
        Bpr::new(60.0 * kilometres / speed, lanes * self.capacity, self.b, self.power)
            .map(Delay::Bpr)
    }
}

#[derive(Debug, Clone)]
pub struct Classes(Vec<Class>);

impl Classes {
    pub fn new(changes: &BTreeMap<String, ClassSection>) -> Result<Self> {
        if let Some(unknown) =
            changes.keys().find(|name| DEFAULTS.iter().all(|class| class.0 != *name))
        {
            return Err(error!(
                "unknown road class `{unknown}`; {}",
                super::toml_file::advice(unknown, &DEFAULTS.map(|class| class.0))
            ));
        }
        let class = |(name, speed, lanes, capacity): (&'static str, _, _, _)| {
            let change = changes.get(name).copied().unwrap_or_default();
            Ok(Class {
                name,
                speed: positive("a class's speed", change.speed.unwrap_or(speed))?,
                lanes: positive("a class's lanes", change.lanes.unwrap_or(lanes))?,
                capacity: positive("a class's capacity", change.capacity.unwrap_or(capacity))?,
                b: non_negative("b", change.b.unwrap_or(Bpr::USUAL_B))?,
                power: non_negative("power", change.power.unwrap_or(Bpr::USUAL_POWER))?,
            })
        };
        DEFAULTS.into_iter().map(class).collect::<Result<_>>().map(Self)
    }

    /// The class with this OpenStreetMap name.
    pub fn get(&self, name: &str) -> Option<Class> {
        self.0.iter().find(|class| class.name == name).copied()
    }

    /// The highest of the classes in a list such as `primary;residential`.
    fn highest(&self, list: &str) -> Option<Class> {
        self.0.iter().find(|class| list.split(';').any(|name| name == class.name)).copied()
    }

    /// The class for a road of which only the speed is known.
    pub fn by_speed(&self, kmh: f64) -> Class {
        let roads = self.0.iter().filter(|class| !class.name.ends_with("_link"));
        let nearest = roads.min_by(|a, b| (a.speed - kmh).abs().total_cmp(&(b.speed - kmh).abs()));
        *nearest.expect("there are classes")
    }

    /// The class for any `highway` of OpenStreetMap, in a graph or a layer that keeps minor kinds.
    pub fn of_highway(&self, list: &str) -> Class {
        let is_minor = list.contains("service") || list.contains("track");
        let stand_in = self.get(if is_minor { "living_street" } else { "unclassified" });
        self.highest(list).or(stand_in).expect("those are both classes")
    }

    /// The class nearest to a planning model's facility type.
    pub fn like(&self, facility: &str) -> Class {
        let facility = facility.to_lowercase();
        let words = [
            ("ramp", "motorway_link"),
            ("freeway", "motorway"),
            ("interstate", "motorway"),
            ("expressway", "trunk"),
            ("highway", "trunk"),
            ("arterial", "primary"),
            ("collector", "tertiary"),
            ("local", "residential"),
            ("service", "living_street"),
            ("track", "living_street"),
        ];
        let likeness = words
            .iter()
            .find(|(word, _)| facility.contains(word))
            .map_or("secondary", |word| word.1);
        self.highest(&facility).or(self.get(likeness)).expect("those are all classes")
    }

    /// The whole table, as a scenario would give it.
    pub fn sections(&self) -> BTreeMap<String, ClassSection> {
        let section = |&Class { name, speed, lanes, capacity, b, power }: &Class| {
            let [speed, lanes, capacity, b, power] = [speed, lanes, capacity, b, power].map(Some);
            (name.into(), ClassSection { speed, lanes, capacity, b, power })
        };
        self.0.iter().map(section).collect()
    }
}
