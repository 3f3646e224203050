//! The average of the externalities over several loadings.

use crate::vehicles::LinkPeriods;

/// The weight of the latest loading in the average: at first, and at last.
const WEIGHTS: [f64; 2] = [0.1, 0.05];
/// It falls from the first to the last over this many loadings.
const SETTLING_LOADINGS: f64 = 50.0;
/// Vehicles choose by the average and this much more of the latest loading, which damps its swings.
const DAMPING: f64 = 0.1;

/// A queue's externality jumps from nothing to its whole duration as soon as it forms. So the
/// average moves slowly, as the prices do in dual ascent. All values are in seconds.
#[derive(Debug, Clone)]
pub struct AverageExternalities {
    mean: LinkPeriods,
    prices: LinkPeriods,
    loadings: usize,
}

impl AverageExternalities {
    /// Start from zero at the equilibrium, and from the optimum's tolls at the optimum.
    pub fn new(start: LinkPeriods) -> Self {
        Self { mean: start.clone(), prices: start, loadings: 0 }
    }

    /// Takes a loading's externalities in.
    pub fn observe(&mut self, latest: &LinkPeriods) {
        let weight = settled(WEIGHTS, self.loadings as f64 / SETTLING_LOADINGS);
        self.mean.blend(1.0 - weight, weight, latest);
        self.prices.clone_from(&self.mean);
        self.prices.blend(1.0 - DAMPING, DAMPING, latest);
        self.loadings += 1;
    }

    /// The average.
    pub fn mean(&self) -> &LinkPeriods {
        &self.mean
    }

    /// What vehicles should choose their next routes by.
    pub fn prices(&self) -> &LinkPeriods {
        &self.prices
    }
}

/// A value on its way from the first to the last, which it reaches at a progress of 1.
pub(super) fn settled([first, last]: [f64; 2], progress: f64) -> f64 {
    first * (last / first).powf(progress.min(1.0))
}
