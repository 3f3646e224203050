//! `[[event]]`.

use serde::{Deserialize, Serialize};

use super::pairs;
use crate::io::formats::Name;
use crate::routing::game::Game;
use crate::simulation::{Effect, Event};
use crate::support::error::{AtKey, Keyed, error, non_negative, positive};

/// One `[[event]]`. Each field is a key of the file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[allow(missing_docs)]
pub struct EventSection {
    pub from_day: usize,
    pub to_day: Option<usize>,
    #[serde(default)]
    pub links: Vec<Name>,
    #[serde(default)]
    pub close: bool,
    pub capacity: Option<f64>,
    pub toll: Option<f64>,
    pub demand: Option<f64>,
    pub origins: Option<Vec<Name>>,
    pub destinations: Option<Vec<Name>>,
    pub pairs: Option<Vec<[Name; 2]>>,
    #[serde(default)]
    pub restart_rates: bool,
}

impl EventSection {
    pub(super) fn build(&self, game: &Game) -> Keyed<Event> {
        if self.from_day == 0 {
            return Err(("from_day", error!("days are counted from 1")));
        }
        if let Some(last) = self.to_day.filter(|&last| last < self.from_day) {
            return Err(("to_day", error!("to_day is {last}, which is before from_day")));
        }
        let links = Name::links(&self.links, game.network()).at("links")?;
        let capacity =
            self.capacity.map(|factor| positive("the capacity factor", factor)).transpose();
        let capacity = capacity
            .map_err(|error| error!("{error}; to shut a link, use close = true"))
            .at("capacity")?;
        let toll = self.toll.map(|toll| non_negative("the toll", toll)).transpose().at("toll")?;
        let demand = self
            .demand
            .map(|factor| non_negative("the demand factor", factor))
            .transpose()
            .at("demand")?;
        let chosen = pairs::select(
            game,
            self.origins.as_deref(),
            self.destinations.as_deref(),
            self.pairs.as_deref(),
        )?;
        if links.is_empty() == (self.close || capacity.is_some() || toll.is_some()) {
            return Err((
                "links",
                error!("links and one of close, capacity and toll must be given together"),
            ));
        }
        if demand.is_none() && (chosen.is_some() || (links.is_empty() && !self.restart_rates)) {
            return Err((
                "",
                error!("an event needs links to change, or a demand factor for its pairs"),
            ));
        }

        let mut effects = Vec::new();
        for link in links {
            effects.extend(capacity.map(|factor| Effect::Capacity(link, factor)));
            effects.extend(toll.map(|toll| Effect::Toll(link, toll)));
            effects.extend(self.close.then_some(Effect::Close(link)));
        }
        let pairs = (0..game.demand().pairs().len())
            .filter(|&pair| chosen.as_ref().is_none_or(|chosen| chosen[pair]));
        effects.extend(demand.map(|factor| Effect::Demand(pairs.collect(), factor)));
        Ok(Event {
            first_day: self.from_day,
            last_day: self.to_day,
            effects,
            restarts_rates: self.restart_rates,
        })
    }
}
