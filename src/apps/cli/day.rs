//! The options of a day of vehicles, which `simulate` and `equilibrium` share.

use clap::Args;

use crate::io::formats::Name;
use crate::scenario::IncidentSection;
use crate::vehicles::{LinkModel, Settings};

#[derive(Debug, Args)]
pub struct DayOptions {
    /// How a link delays its vehicles
    #[arg(long, value_enum, default_value_t)]
    link_model: LinkModel,
    /// Multiply a link's capacity for a while, or close it with a factor of 0; may be repeated
    #[arg(long, value_name = "LINK,FROM_S,TO_S,FACTOR", value_parser = incident)]
    pub incident: Vec<IncidentSection>,
    /// When the day ends for vehicles still under way [default: a day after the last departure]
    #[arg(long, value_name = "S")]
    end_s: Option<f64>,
    /// The length of the periods in the results
    #[arg(long, value_name = "S", default_value_t = Settings::default().period_s)]
    period_s: f64,
    /// The time over which the network's capacities are counted
    #[arg(long, value_name = "S", default_value_t = Settings::default().capacity_period_s)]
    capacity_period_s: f64,
    /// The speed that turns times into lengths, for a network that has none
    #[arg(long, value_name = "KMH")]
    speed_kmh: Option<f64>,
    /// Write trips.csv, with each vehicle's times and route
    #[arg(long)]
    per_trip: bool,
}

fn incident(text: &str) -> std::result::Result<IncidentSection, &'static str> {
    let parts: Vec<_> = text.rsplitn(4, ',').map(str::trim).collect();
    let numbers: Option<Vec<f64>> = parts.iter().take(3).map(|part| part.parse().ok()).collect();
    let (Some(&[capacity, to_s, from_s]), Some(link)) = (numbers.as_deref(), parts.get(3)) else {
        return Err("write a link's id and three numbers, separated by commas");
    };
    Ok(IncidentSection {
        links: vec![Name::Word((*link).into())],
        from_s,
        to_s,
        capacity,
        from_day: None,
        to_day: None,
    })
}

impl DayOptions {
    pub fn settings(&self) -> Settings {
        let Self { link_model, end_s, period_s, capacity_period_s, speed_kmh, per_trip, .. } =
            *self;
        Settings {
            link_model,
            end_s,
            period_s,
            capacity_period_s,
            speed_kmh,
            per_trip,
            ..Settings::default()
        }
    }
}
