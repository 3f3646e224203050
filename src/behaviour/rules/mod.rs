//! The built-in rules. In their formulas `x` is the shares, `ℓ` the losses and `η` the rate.

mod accelerated;
mod averages;
mod epsilon_entropy;
mod euclidean;
mod hedge;
mod replicator;

pub use accelerated::Accelerated;
pub use averages::SuccessiveAverages;
pub use epsilon_entropy::EpsilonEntropy;
pub use euclidean::Euclidean;
pub use hedge::Hedge;
pub use replicator::Replicator;
