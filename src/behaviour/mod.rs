//! How travellers learn: rules, populations, and the shares that they keep for their routes.
//!
//! Nothing here knows how traffic is loaded. Each forward step has its pullback beside it.

pub(crate) mod block;
pub(crate) mod choice_set;
pub(crate) mod learners;
pub(crate) mod losses;
pub(crate) mod population;
pub(crate) mod rule;
pub mod rules;
pub(crate) mod state;

pub use population::{Bandit, Losses, NoiseModel, Population, Rate};
pub use rule::{Differentiable, Gradient, Learner, Rule, Taken};
