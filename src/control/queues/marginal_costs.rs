//! The marginal costs that a policy has observed.

use std::sync::Arc;

use crate::control::policy::Morning;
use crate::simulation::DayCosts;
use crate::vehicles::LinkPeriods;

/// One day's externalities are a one-sided derivative of a cost with kinks, so they are averaged
/// over the days, with this weight on the latest.
const LATEST_WEIGHT: f64 = 0.3;

#[derive(Debug, Default)]
pub struct MarginalCosts {
    externalities: Option<LinkPeriods>,
}

impl MarginalCosts {
    /// Takes yesterday in, and gives its own costs and its marginal costs. Gives nothing, and
    /// starts afresh, if the conditions have changed since.
    pub fn observe(&mut self, morning: &Morning) -> Option<[DayCosts; 2]> {
        let mean = self.externalities.take();
        let day = morning.previous.as_ref().and(morning.yesterday)?.vehicles.as_ref()?;
        let latest = day.externalities.as_ref()?;
        let mut mean = mean.unwrap_or_else(|| latest.clone());
        mean.blend(1.0 - LATEST_WEIGHT, LATEST_WEIGHT, latest);
        let externalities = Arc::new(self.externalities.insert(mean).clone());
        Some([day.costs.clone(), day.costs.clone().charged(externalities, 1.0)])
    }
}
