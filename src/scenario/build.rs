//! A scenario's populations, events and control, with their pairs and links found in its game.

use super::{Controlled, EventSection, Scenario};
use crate::behaviour::Population;
use crate::routing::game::Game;
use crate::simulation::{Event, Timeline, check_shares};
use crate::support::error::{Result, error};

impl Scenario {
    /// The populations, with their pairs found in the game.
    pub fn populations(&self, game: &Game) -> Result<Vec<Population>> {
        let build = |(index, class): (usize, Option<usize>)| {
            let own =
                self.within(&format!("population.{index}"), self.population[index].build(game))?;
            let departure_choice =
                self.departure_choice.map(|all| self.population[index].departure_choice(all));
            let own = Population { departure_choice, ..own };
            Ok(class.into_iter().fold(own, |own, class| own.within(game.demand(), class)))
        };
        let populations =
            self.memberships(game)?.into_iter().map(build).collect::<Result<Vec<_>>>()?;
        check_shares(game, &populations).map_err(|error| {
            self.at(&format!("population.{}.share", self.population.len() - 1), error)
        })?;
        Ok(populations)
    }

    /// For each of those populations, its `[[population]]` and its class. One that names no class
    /// is repeated in every class that has no population of its own.
    pub(crate) fn memberships(&self, game: &Game) -> Result<Vec<(usize, Option<usize>)>> {
        let (demand, mut all) = (game.demand(), Vec::new());
        let is_named =
            |name: &String| self.population.iter().any(|own| own.class.as_ref() == Some(name));
        for (index, section) in self.population.iter().enumerate() {
            let at = |error| self.at(&format!("population.{index}.class"), error);
            let classes: Vec<_> = match (&section.class, demand.classes()) {
                (Some(name), _) => vec![Some(demand.class_named(name).map_err(at)?)],
                (None, []) => vec![None],
                (None, classes) => (0..classes.len())
                    .filter(|&own| !is_named(&classes[own].0.name))
                    .map(Some)
                    .collect(),
            };
            if classes.is_empty() {
                return Err(at(error!(
                    "every class has populations of its own, so this one has no trips"
                )));
            }
            all.extend(classes.into_iter().map(|class| (index, class)));
        }
        Ok(all)
    }

    /// The events, with their links and pairs found in the game.
    pub fn events(&self, game: &Game) -> Result<Vec<Event>> {
        let build = |(index, section): (usize, &EventSection)| {
            self.within(&format!("event.{index}"), section.build(game))
        };
        let events = self.event.iter().enumerate().map(build).collect::<Result<Vec<_>>>()?;
        Timeline::check(game, &events, self.days)
            .map_err(|(index, error)| self.at(&format!("event.{index}"), error))?;
        Ok(events)
    }

    /// The control, with its files read.
    pub fn controlled(
        &self,
        game: &Game,
        populations: &[Population],
    ) -> Result<Option<Controlled>> {
        self.within(
            "control",
            self.control
                .as_ref()
                .map(|section| {
                    section.build((game, self.plan_departures()), populations, self.days)
                })
                .transpose(),
        )
    }
}
