//! The profile of departures on vehicles: how many trips leave in each of its periods.

use super::{Assignment, Prior};
use crate::behaviour::Population;
use crate::calibration::counts::{Counts, Crossings};
use crate::equilibrium::Target;
use crate::equilibrium::dynamic::{self, Start};
use crate::math::random::Draws;
use crate::routing::game::Game;
use crate::simulation::QueueLoader;
use crate::simulation::departures::Travellers;
use crate::support::error::Result;
use crate::vehicles::{Incident, Settings, Vehicle};

/// Counts by period settle long before the gap does.
const TARGET: Target = Target { gap: 0.02, max_rounds: 16 };

/// Its cells are the periods of the profile. The pairs keep their proportions.
#[derive(Clone)]
pub struct ProfileAssignment<'a> {
    pub game: &'a Game,
    pub counts: &'a Counts,
    pub settings: &'a Settings,
    pub loader: &'a QueueLoader,
    pub incidents: &'a [Incident],
    pub draws: Draws,
}

impl ProfileAssignment<'_> {
    pub fn prior(&self) -> Prior {
        let profile = &self.settings.profile;
        let per_weight = self.game.demand().counts().assigned / profile.iter().sum::<f64>();
        let trips = profile.iter().map(|weight| weight * per_weight).collect();
        Prior { trips, ends: Vec::new(), lacks_scale: false }
    }
}

impl Assignment for ProfileAssignment<'_> {
    const STEPS: &'static [f64] = &[1.0, 1.0, 0.7];

    fn crossings(&mut self, trips: &[f64]) -> Result<Crossings> {
        let settings = Settings { profile: trips.into(), ..self.settings.clone() };
        let scale = trips.iter().sum::<f64>() / self.game.demand().counts().assigned;
        let game = self.game.with_demand(self.game.demand().scaled(|_| scale));
        let fleet = Travellers::at_free_flow(&game, (&settings, None), self.draws)?.fleet;
        let classes = QueueLoader::class_costs(&[Population::default()], game.costs());
        let problem = self.loader.problem(&game, self.incidents, &classes, self.draws);
        let solved = dynamic::solve(&problem, fleet, Start::Cold, TARGET, |_| {})?;
        let period_of = |vehicle: &Vehicle| {
            ((vehicle.depart_s / settings.duration_s * trips.len() as f64) as usize)
                .min(trips.len() - 1)
        };
        Ok(Crossings::of_vehicles(self.counts, (&solved.fleet, &solved.loading), trips, period_of))
    }
}
