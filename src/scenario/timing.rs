//! `[departure_choice]`, and the keys elsewhere that say when travellers leave.

use super::{ControlSection, PopulationSection, Scenario};
use crate::control::PolicyName;
use crate::io::formats::PlanDepartures;
use crate::model::demand::Demand;
use crate::model::timing::{DepartureChoice, Shifts};
use crate::simulation::periods;
use crate::support::error::{Result, error};
use crate::vehicles::Settings;

const NEEDS_VEHICLES: &str =
    "the static model has no time of day, so it needs loading.model = \"events\"";
const USUAL_SHIFT_COST: f64 = 0.5;

impl PopulationSection {
    /// The scenario's choice of departures, with this population's own values in it.
    pub(super) fn departure_choice(&self, all: DepartureChoice) -> DepartureChoice {
        DepartureChoice {
            arrive_s: self.arrive_s.unwrap_or(all.arrive_s),
            early: self.early.unwrap_or(all.early),
            late: self.late.unwrap_or(all.late),
        }
    }

    /// The first of its keys that changes the scenario's choice of departures.
    pub(super) fn own_wish(&self) -> Option<&'static str> {
        let keys = [
            ("arrive_s", self.arrive_s.is_some()),
            ("early", self.early.is_some()),
            ("late", self.late.is_some()),
        ];
        keys.into_iter().find(|key| key.1).map(|key| key.0)
    }
}

impl ControlSection {
    fn shifts(&self) -> Shifts {
        Shifts {
            max_s: self.max_shift_s.unwrap_or(0.0),
            cost: self.shift_cost.unwrap_or(USUAL_SHIFT_COST),
        }
    }
}

impl Scenario {
    pub(super) fn check_timing(&self) -> Result<()> {
        let (settings, refuse) =
            (self.vehicle_settings(), |key: &str, error| Err(self.at(key, error)));
        if let Some(control) = &self.control {
            self.within("control", control.shifts().check())?;
            if control.shifts().max_s > 0.0 && settings.is_none() {
                return refuse(
                    "control.max_shift_s",
                    error!(Unsupported: "max_shift_s moves departures, but {NEEDS_VEHICLES}"),
                );
            }
        }
        let Some(all) = self.departure_choice else {
            let own = self
                .population
                .iter()
                .enumerate()
                .find_map(|(index, own)| Some((index, own.own_wish()?)));
            return own.map_or(Ok(()), |(index, key)| {
                refuse(
                    &format!("population.{index}.{key}"),
                    error!("a population's {key} needs [departure_choice]"),
                )
            });
        };
        let Some(settings) = settings else {
            return refuse(
                "departure_choice",
                error!(Unsupported: "[departure_choice] moves departures, but {NEEDS_VEHICLES}"),
            );
        };
        self.within("departure_choice", all.check(settings.end_s))?;
        for (index, own) in self.population.iter().enumerate() {
            self.within(
                &format!("population.{index}"),
                own.departure_choice(all).check(settings.end_s),
            )?;
        }
        if self.output.observations > 0 {
            return refuse(
                "output.observations",
                error!(Unsupported: "observations list routes without their departures, so they take no [departure_choice]"),
            );
        }
        self.check_profile_is_unset("[departure_choice] takes its place", true)
    }

    /// Refuses a profile of departures that something else would override.
    fn check_profile_is_unset(&self, cause: &str, minds_duration: bool) -> Result<()> {
        let (usual, own) = (Settings::default(), self.vehicles.clone().unwrap_or_default());
        let keys = [
            ("profile", own.profile != usual.profile),
            ("duration_s", minds_duration && own.duration_s != usual.duration_s),
        ];
        keys.into_iter().find(|key| key.1).map_or(Ok(()), |(key, _)| {
            Err(self
                .at(&format!("vehicles.{key}"), error!("vehicles.{key} has no effect: {cause}")))
        })
    }

    /// The keys of `[vehicles]`, if the scenario is on vehicles, with the times that a demand's table
    /// gives as their profile. Any warning says what was made of those times.
    pub(crate) fn settings_for(
        &self,
        demand: &Demand,
        warnings: &mut Vec<String>,
    ) -> Result<Option<Settings>> {
        let numbered = demand.times().map(|times| times.period_count()).max();
        let Some(settings) = self.vehicle_settings() else {
            warnings.extend(numbered.map(|_| {
                "the static model has no time of day, so the trips of all periods are added up"
                    .into()
            }));
            return Ok(None);
        };
        if let Some(count) = numbered {
            self.check_profile_is_unset("the table of trips says when they leave", count == 0)?;
            warnings.extend((count > 0).then(|| {
                format!("the table's {count} numbered periods are equal parts of vehicles.duration_s, of {} s each", settings.duration_s / f64::from(count))
            }));
        }
        let mut settings = periods::with_profile_of(demand, settings)?;
        // What is measured over the time of departures then covers the wished arrivals.
        let last_wish = self.departure_choices().map(|own| own.arrive_s[1]).reduce(f64::max);
        settings.duration_s =
            last_wish.map_or(settings.duration_s, |last| last.max(settings.duration_s));
        Ok(Some(settings))
    }

    /// Each population's choice of departures, if they have any.
    fn departure_choices(&self) -> impl Iterator<Item = DepartureChoice> {
        self.population.iter().filter_map(|own| Some(own.departure_choice(self.departure_choice?)))
    }

    /// The widest span of wished arrivals, if departures are chosen.
    pub(crate) fn wished_span_s(&self) -> Option<f64> {
        self.departure_choices().map(|own| own.span_s()).reduce(f64::max)
    }

    /// How the recruits' departures may be shifted. Tolls have no recruits.
    pub(crate) fn shifts(&self) -> Shifts {
        let control = self.control.as_ref().filter(|own| own.policy != Some(PolicyName::Tolls));
        control.map(ControlSection::shifts).unwrap_or_default()
    }

    pub(crate) fn plan_departures(&self) -> PlanDepartures {
        PlanDepartures {
            are_chosen: self.departure_choice.is_some(),
            max_shift_s: self.shifts().max_s,
        }
    }
}
