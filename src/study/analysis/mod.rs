//! What a planner asks of an equilibrium: its fit to counts, skims, select links, results by turn,
//! and results by class.

mod assigned;
pub mod classes;
mod route_use;
mod skims;
mod turns;
pub mod validation;

pub use assigned::{Assigned, Driven};

use super::results::record::Record;
use super::results::summary::{Summary, timed};
use crate::calibration::counts::Counts;
use crate::io::formats::{Name, Notes, read_counts};
use crate::math::random::Draws;
use crate::model::network::{LinkId, Network};
use crate::routing::game::Game;
use crate::scenario::Scenario;
use crate::simulation::{QueueLoader, World};
use crate::support::error::Result;

/// The analyses that a job is asked for, checked against its network before any work is done.
#[derive(Debug, Clone, Default)]
pub struct Analyses {
    pub counts: Option<Counts>,
    has_skims: bool,
    selected: Vec<LinkId>,
    has_turns: bool,
}

/// A scenario's counts, in the form that its loader can match.
pub fn counts_of(
    scenario: &Scenario,
    network: &Network,
    notes: &mut Notes,
) -> Result<Option<Counts>> {
    let Some(source) = &scenario.counts else { return Ok(None) };
    let settings = scenario.vehicle_settings();
    let period_s = settings.cloned().unwrap_or_default().period_s;
    let mut counts = read_counts(source, network, period_s, notes)?;
    counts.hours = settings
        .map_or(scenario.network.capacity_hours.unwrap_or(1.0), |own| own.duration_s / 3600.0);
    if settings.is_none() && counts.add_up_periods().map_err(|error| error.in_file(&source.path))? {
        notes.warn(&source.path, format!(
            "the static model has no time of day, so each place's periods are added up, to {:.2} hours",
            counts.hours
        ));
    }
    Ok(Some(counts))
}

impl Analyses {
    pub fn new(scenario: &Scenario, game: &Game, summary: &mut Summary) -> Result<Self> {
        let mut notes = Notes::default();
        let counts = counts_of(scenario, game.network(), &mut notes)?;
        summary.warnings.extend(notes.warnings);
        summary.sources.extend(notes.files);
        Self::with_counts(scenario, game, counts)
    }

    pub fn with_counts(scenario: &Scenario, game: &Game, counts: Option<Counts>) -> Result<Self> {
        let output = &scenario.output;
        if output.skims {
            let periods = scenario.vehicle_settings().map_or(1, |settings| settings.profile.len());
            skims::check_size(game, periods).map_err(|error| scenario.at("output.skims", error))?;
        }
        let selected = Name::links(&output.select_links, game.network());
        let selected = selected.map_err(|error| scenario.at("output.select_links", error))?;
        Ok(Self { counts, has_skims: output.skims, selected, has_turns: output.turns })
    }

    /// Leaves out the analyses that give only tables.
    pub fn keep_only_counts(&mut self) {
        *self = Self { counts: self.counts.take(), ..Self::default() };
    }

    pub fn is_empty(&self) -> bool {
        self.counts.is_none() && !self.has_skims && self.selected.is_empty() && !self.has_turns
    }

    /// Those of the last day's equilibrium. `whole` is the game before it was split by period.
    pub fn add_last_day(&self, record: &mut Record, world: &World, whole: &Game) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        let day = world.on(world.days);
        let Some((solved, loader)) =
            day.dynamic.as_ref().zip(QueueLoader::of(world.timeline.loader()))
        else {
            let flows = (&*day.equilibrium.routes(), &day.equilibrium.link_flows[..]);
            self.add_to(record, &Assigned::steady(whole, &day.costs, flows, Some(&day.trips)));
            return Ok(());
        };
        let fleet = &*solved.equilibrium.fleet;
        let (loading, profiles) =
            &loader.problem(whole, &day.incidents, &[], Draws::default()).load(fleet)?;
        let pairs: Vec<_> = solved
            .pairs
            .iter()
            .map(|&own| world.game.demand().od_period(own as usize).pair.0)
            .collect();
        let driven = Driven { roads: loader.roads(), fleet, loading, profiles };
        self.add_to(record, &Assigned::on_vehicles(whole, &day.costs, driven, &pairs));
        Ok(())
    }

    pub fn add_to(&self, record: &mut Record, assigned: &Assigned) {
        if self.is_empty() {
            return;
        }
        let ((), seconds) = timed(|| {
            if let Some(counts) = &self.counts {
                validation::add_to(record, assigned.game, counts, &assigned.flows_at(counts));
            }
            record.tables.extend(self.has_skims.then(|| ("skims", skims::table(assigned))));
            if !self.selected.is_empty() {
                record
                    .tables
                    .push(("select_link", route_use::select_link(assigned, &self.selected)));
            }
            record.tables.extend(self.has_turns.then(|| ("turns", turns::table(assigned))));
        });
        record.summary.seconds.insert("analysis".into(), seconds);
    }
}
