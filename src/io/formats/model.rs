//! A network and its trips as they were read, and the checked game that they become.

use std::path::PathBuf;

use super::format::Format;
use super::roads::Import;
use super::source::{DemandSource, NetworkSource};
use crate::calibration::gravity;
use crate::model::cost::CostFactors;
use crate::model::demand::Demand;
use crate::model::elasticity::Elasticity;
use crate::model::network::Network;
use crate::routing::game::{Game, Unreachable};
use crate::support::error::{Result, error};

/// What a reader has to say about a network and its trips.
#[derive(Debug, Clone)]
pub struct Provenance {
    /// The network's format.
    pub format: Format,
    /// The network's source, with all that was left to defaults filled in.
    pub network: NetworkSource,
    /// The same for the trips.
    pub demand: DemandSource,
    /// Every file that was read.
    pub files: Vec<PathBuf>,
    /// What was kept and dropped.
    pub import: Import,
    /// What the user should know, though it is no error.
    pub warnings: Vec<String>,
}

/// A network and its trips, not yet checked against each other.
#[derive(Debug)]
pub struct Model {
    /// The roads.
    pub network: Network,
    /// The trips, unless none were given or found.
    pub demand: Option<Demand>,
    /// How tolls and lengths convert to time.
    pub factors: CostFactors,
    /// Where it all came from.
    pub provenance: Provenance,
}

/// A game, and where it came from.
#[derive(Debug)]
pub struct Loaded {
    /// What was read.
    pub game: Game,
    /// Where it came from.
    pub provenance: Provenance,
}

impl Model {
    /// Makes up trips for a real place that has none.
    pub fn add_default_demand(&mut self) -> Result<()> {
        let is_bare = self.demand.is_none() && self.provenance.format.is_a_real_place();
        let count = is_bare.then(|| gravity::usual_trips(&self.network)).flatten();
        count.map_or(Ok(()), |count| self.make_up_demand(count))
    }

    pub(crate) fn make_up_demand(&mut self, count: f64) -> Result<()> {
        let source = &mut self.provenance.demand;
        source.synthetic_trips = Some(count);
        let demand =
            gravity::trips(&self.network, self.factors, count, *source.seed.get_or_insert(1));
        let demand = demand
            .and_then(|builder| builder.build(source.scale))
            .map_err(|error| error.in_file(&self.provenance.network.path))?;
        self.demand = Some(demand.labelled(true));
        Ok(())
    }

    /// Checks that every pair has a route, or sets aside those that have none if asked to.
    pub fn into_game(self) -> Result<Loaded> {
        let Self { network, demand, factors, mut provenance } = self;
        let unreachable = if provenance.demand.skip_unreachable {
            Unreachable::Skip
        } else {
            Unreachable::Refuse
        };
        let missing = || {
            error!("found no trips beside it; name them with --demand (in a scenario, demand.path)")
        };
        let elasticity = Elasticity::new(provenance.demand.elasticity.unwrap_or(0.0))?;
        let game = (demand.map(|demand| demand.with_elasticity(elasticity)))
            .ok_or_else(missing)
            .and_then(|demand| Game::new(network, demand, factors, unreachable));
        let game = game.map_err(|error| error.in_file(&provenance.network.path))?;
        if let skipped @ [_, ..] = game.demand().unreachable() {
            let (trips, pairs) = (game.demand().counts().unreachable, skipped.len());
            provenance
                .warnings
                .push(format!("skipped {trips} trips with no route, in {pairs} pairs"));
        }
        if game.demand().is_synthetic() {
            provenance.warnings.push("the demand is synthetic: it comes from a gravity model, not from any survey or count".into());
        }
        Ok(Loaded { game, provenance })
    }
}
