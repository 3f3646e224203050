//! What a learning rule is: a step from today's shares and losses to tomorrow's shares.
//!
//! A rule works on eight pairs at a time. Each slice has one row per route and one lane per pair.

use std::fmt::Debug;
use std::ops::Range;
use std::sync::Arc;

use multiversion::multiversion;

use crate::math::lanes::Lanes;
use crate::routing::ChoiceLayout;

/// A way to learn. It sees losses and shares, and never the network.
pub trait Rule: Debug + Send + Sync + 'static {
    /// How many numbers the rule keeps per route besides its share.
    const MEMORY: usize = 0;

    /// What a slot of memory holds for a route that starts afresh at `share`.
    fn remember(&self, _slot: usize, _share: f64) -> f64 {
        0.0
    }

    /// Updates the shares, which must still add up to one. `memory` holds one slot for all the
    /// routes, then the next slot.
    ///
    /// A route that cannot be used has a share of zero and a loss of
    /// [`CLOSED`](crate::model::cost::CLOSED), and its share must stay zero.
    fn step(&self, shares: &mut [Lanes], memory: &mut [Lanes], losses: &[Lanes], rate: f64);

    /// One route's term in the Bregman divergence of `target` from `share`, by which progress
    /// is reported. By default it is the Kullback-Leibler divergence.
    fn divergence(&self, target: f64, share: f64) -> f64 {
        relative_entropy(target, share)
    }
}

/// One term of the Kullback-Leibler divergence, in the form that is never negative.
pub(crate) fn relative_entropy(target: f64, share: f64) -> f64 {
    if target > 0.0 { target * (target / share).ln() - target + share } else { share }
}

/// A rule that optimal control can plan against.
pub trait Differentiable: Rule {
    /// The derivative of [`Rule::remember`] in the share.
    fn remember_slope(&self, _slot: usize, _share: f64) -> f64 {
        0.0
    }

    /// Takes a gradient in a step's results back to the gradient in its inputs.
    fn pullback(&self, step: Taken, gradient: Gradient);
}

/// A step that was taken.
#[derive(Debug, Clone, Copy)]
pub struct Taken<'a> {
    /// The shares and the memory before it.
    pub before: (&'a [Lanes], &'a [Lanes]),
    /// The shares and the memory after it.
    pub after: (&'a [Lanes], &'a [Lanes]),
    /// The losses it was given.
    pub losses: &'a [Lanes],
    /// The rate it was given.
    pub rate: f64,
}

/// A gradient on its way back through a step.
#[derive(Debug)]
pub struct Gradient<'a> {
    /// Arrives as that in the new shares, and leaves as that in the old.
    pub shares: &'a mut [Lanes],
    /// Likewise for the memory.
    pub memory: &'a mut [Lanes],
    /// Is overwritten with the gradient in the losses.
    pub losses: &'a mut [Lanes],
}

/// Any rule, ready for a population to use.
#[derive(Debug, Clone)]
pub struct Learner {
    pub(crate) forward: Arc<dyn Forward>,
    pub(crate) backward: Option<Arc<dyn Backward>>,
    /// Whether shares follow the replicator equation through the day, in place of one step.
    pub(crate) is_continuous: bool,
}

impl Learner {
    /// A rule that can be simulated, but not planned against.
    pub fn new(rule: impl Rule) -> Self {
        Self { forward: Arc::new(rule), backward: None, is_continuous: false }
    }

    /// A rule that can be planned against too.
    pub fn differentiable(rule: impl Differentiable) -> Self {
        let rule = Arc::new(rule);
        Self { forward: rule.clone(), backward: Some(rule), is_continuous: false }
    }

    /// The replicator equation, integrated each day over a time equal to that day's rate.
    pub fn continuous_replicator() -> Self {
        Self { is_continuous: true, ..Self::new(super::rules::Hedge) }
    }

    /// One route's term in the rule's Bregman divergence.
    pub fn divergence(&self, target: f64, share: f64) -> f64 {
        self.forward.divergence(target, share)
    }

    /// Whether optimal control can plan against it.
    pub fn is_differentiable(&self) -> bool {
        self.backward.is_some()
    }
}

/// A rule applied to a whole table, so that choosing the rule happens once for all its pairs.
/// The table holds each bundle's shares, then its memory.
pub(crate) trait Forward: Debug + Send + Sync {
    /// Numbers per route: the share and the memory.
    fn columns(&self) -> usize;
    fn remember(&self, slot: usize, share: f64) -> f64;
    fn divergence(&self, target: f64, share: f64) -> f64;
    fn step_all(&self, choices: &ChoiceLayout, table: &mut [Lanes], losses: &[Lanes], rate: f64);
}

pub(crate) trait Backward: Debug + Send + Sync {
    fn remember_slope(&self, slot: usize, share: f64) -> f64;
    fn pullback_all(&self, step: &TableStep, by_table: &mut [Lanes], by_loss: &mut [Lanes]);
}

pub(crate) struct TableStep<'a> {
    pub choices: &'a ChoiceLayout,
    pub before: &'a [Lanes],
    pub after: &'a [Lanes],
    pub losses: &'a [Lanes],
    pub rate: f64,
}

impl<R: Rule> Forward for R {
    fn columns(&self) -> usize {
        1 + R::MEMORY
    }

    fn remember(&self, slot: usize, share: f64) -> f64 {
        Rule::remember(self, slot, share)
    }

    fn divergence(&self, target: f64, share: f64) -> f64 {
        Rule::divergence(self, target, share)
    }

    fn step_all(&self, choices: &ChoiceLayout, table: &mut [Lanes], losses: &[Lanes], rate: f64) {
        step_all(self, choices, table, losses, rate);
    }
}

impl<R: Differentiable> Backward for R {
    fn remember_slope(&self, slot: usize, share: f64) -> f64 {
        Differentiable::remember_slope(self, slot, share)
    }

    fn pullback_all(&self, step: &TableStep, by_table: &mut [Lanes], by_loss: &mut [Lanes]) {
        pullback_all(self, step, by_table, by_loss);
    }
}

#[inline(always)]
fn span<R: Rule>(rows: &Range<usize>) -> Range<usize> {
    rows.start * (1 + R::MEMORY)..rows.end * (1 + R::MEMORY)
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2"))]
fn step_all<R: Rule>(
    rule: &R,
    choices: &ChoiceLayout,
    table: &mut [Lanes],
    losses: &[Lanes],
    rate: f64,
) {
    for rows in choices.bundles() {
        let (shares, memory) = table[span::<R>(&rows)].split_at_mut(rows.len());
        rule.step(shares, memory, &losses[rows], rate);
    }
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq", "x86_64+avx2"))]
fn pullback_all<R: Differentiable>(
    rule: &R,
    step: &TableStep,
    by_table: &mut [Lanes],
    by_loss: &mut [Lanes],
) {
    for rows in step.choices.bundles() {
        let taken = Taken {
            before: step.before[span::<R>(&rows)].split_at(rows.len()),
            after: step.after[span::<R>(&rows)].split_at(rows.len()),
            losses: &step.losses[rows.clone()],
            rate: step.rate,
        };
        let (shares, memory) = by_table[span::<R>(&rows)].split_at_mut(rows.len());
        rule.pullback(taken, Gradient { shares, memory, losses: &mut by_loss[rows] });
    }
}
