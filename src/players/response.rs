//! When players revise, and what they then choose.

use serde::{Deserialize, Serialize};

use super::state::{PotentialGame, State};
use crate::math::simplex::softmax_weights;
use crate::support::error::{Result, error};

/// How often a player's clock rings.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Clock {
    /// At rate 1. The stationary law is `multinomial × exp(β P)`.
    Standard,
    /// At rate `1 / (s z)`, in a group with `s` strategies of which a fraction `z` shares the
    /// player's. The stationary law is `exp(β P)`.
    #[default]
    Modified,
}

/// Logit response: a strategy is chosen in proportion to `exp(β × the potential after the move)`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Response {
    pub(super) clock: Clock,
    pub(super) beta: f64,
}

impl Response {
    /// An infinite `beta` is best response, with ties broken evenly.
    pub fn new(clock: Clock, beta: f64) -> Result<Self> {
        if beta.is_nan() || beta < 0.0 {
            return Err(error!("beta must be zero or more (inf for best response), but is {beta}"));
        }
        Ok(Self { clock, beta })
    }

    /// Fills in the odds of each of the group's strategies, and returns their sum.
    #[inline]
    pub(super) fn odds<G: PotentialGame>(
        self,
        state: &mut State<G>,
        (group, from): (usize, usize),
        odds: &mut Vec<f64>,
    ) -> f64 {
        state.prospects(group, from, odds);
        softmax_weights(self.beta, odds)
    }
}

/// The β at which Shah and Shin's Theorem 3 puts the modified clock's expected potential within
/// `epsilon` of the best, if the potential changes by at most `lipschitz` times the ℓ¹ change in
/// shares. The theorem scales the potential to a range of 1, and that scale cancels.
pub fn sufficient_beta(strategies: usize, lipschitz: f64, epsilon: f64) -> f64 {
    let count = strategies as f64;
    4.0 * (count - 1.0) / epsilon * (2.0 * count).max(8.0 * count * lipschitz / epsilon).ln()
}
