//! The marginal costs that a policy has observed.

use std::sync::Arc;

use crate::control::policy::Morning;
use crate::equilibrium::dynamic::optimum::AverageExternalities;
use crate::simulation::{DayCosts, QueueLoader};

/// The average starts from the optimum's tolls, as the policies start from its routes.
#[derive(Debug, Default)]
pub struct MarginalCosts {
    externalities: Option<AverageExternalities>,
}

impl MarginalCosts {
    /// Takes yesterday in, and gives its own costs and its marginal costs. Gives nothing, and
    /// starts afresh, if the conditions have changed since.
    pub fn observe(&mut self, morning: &Morning) -> Option<[DayCosts; 2]> {
        let average = self.externalities.take();
        let day = morning.previous.as_ref().and(morning.yesterday)?.vehicles.as_ref()?;
        let latest = day.externalities.as_ref()?;
        let tolls = &*morning.simulation.conditions().dynamic.as_ref()?.externalities;
        let mut average = average.unwrap_or_else(|| AverageExternalities::new(tolls.clone()));
        average.observe(latest);
        let externalities = Arc::new(self.externalities.insert(average).prices().clone());
        let shifts = QueueLoader::of(morning.simulation.world().timeline.loader())?.shifts();
        Some([
            day.costs.clone(),
            day.costs.clone().charged(externalities, 1.0).shifting(shifts.max_s),
        ])
    }
}
