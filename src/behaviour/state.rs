//! What one population has learnt on one block of pairs.

use std::ops::Range;

use super::rule::{Backward, Forward};
use crate::math::lanes::Lanes;
use crate::routing::{ChoiceLayout, PairSlot};

/// Sets the share of one route, and scales its pair's other shares to fill the rest. This is how
/// a route enters, closes or is forgotten.
#[derive(Debug, Clone, Copy)]
pub struct Change {
    /// The pair, counted from its block's first.
    pub local: u32,
    pub route: u32,
    pub share: f64,
}

/// A rule's numbers for every route, or a gradient in them.
#[derive(Debug, Default)]
pub struct LearnerState {
    /// Per bundle: its shares, then each column of its memory.
    pub table: Vec<Lanes>,
    columns: usize,
}

impl Clone for LearnerState {
    fn clone(&self) -> Self {
        Self { table: self.table.clone(), columns: self.columns }
    }

    /// Reuses the table, which the adjoint overwrites many times.
    fn clone_from(&mut self, source: &Self) {
        self.table.clone_from(&source.table);
        self.columns = source.columns;
    }
}

impl LearnerState {
    pub(crate) fn zeroed(choices: &ChoiceLayout, rule: &dyn Forward) -> Self {
        Self {
            table: vec![Lanes::ZERO; choices.row_count() * rule.columns()],
            columns: rule.columns(),
        }
    }

    /// Where a bundle's shares (column 0) or a column of its memory lie in the table.
    #[inline(always)]
    pub fn column(&self, rows: &Range<usize>, column: usize) -> Range<usize> {
        let start = rows.start * self.columns + column * rows.len();
        start..start + rows.len()
    }

    #[inline(always)]
    pub fn shares(&self, rows: &Range<usize>) -> &[Lanes] {
        &self.table[self.column(rows, 0)]
    }

    #[inline(always)]
    pub fn shares_mut(&mut self, rows: &Range<usize>) -> &mut [Lanes] {
        let column = self.column(rows, 0);
        &mut self.table[column]
    }

    /// One pair's shares.
    pub fn of(&self, slot: PairSlot) -> impl Iterator<Item = f64> + Clone {
        self.shares(&slot.rows()).iter().map(move |row| row.0[slot.lane()])
    }

    /// The route that is least used by whoever uses it most, if that is less than `bar`.
    pub fn least_used<'a>(
        all: impl Iterator<Item = &'a Self> + Clone,
        slot: PairSlot,
        bar: f64,
    ) -> Option<usize> {
        let use_of = |route| all.clone().map(|state| state.get(slot, 0, route)).fold(0.0, f64::max);
        (0..slot.route_count())
            .min_by(|&a, &b| use_of(a).total_cmp(&use_of(b)))
            .filter(|&route| use_of(route) < bar)
    }

    fn get(&self, slot: PairSlot, column: usize, route: usize) -> f64 {
        self.table[self.column(&slot.rows(), column).start + route].0[slot.lane()]
    }

    fn cell(&mut self, slot: PairSlot, column: usize, route: usize) -> &mut f64 {
        let row = self.column(&slot.rows(), column).start + route;
        &mut self.table[row].0[slot.lane()]
    }

    /// All of one pair's numbers.
    fn cells(&mut self, slot: PairSlot) -> impl Iterator<Item = &mut f64> {
        let rows = slot.rows().start * self.columns..slot.rows().end * self.columns;
        self.table[rows].iter_mut().map(move |row| &mut row.0[slot.lane()])
    }

    /// Starts a route afresh at a share.
    pub(crate) fn set(&mut self, rule: &dyn Forward, slot: PairSlot, route: usize, share: f64) {
        *self.cell(slot, 0, route) = share;
        for memory in 0..self.columns - 1 {
            *self.cell(slot, 1 + memory, route) = rule.remember(memory, share);
        }
    }

    /// Copies a pair's numbers from another layout, but for a route that is `gone`, and returns
    /// how many routes that makes.
    #[inline]
    pub fn copy(
        &mut self,
        slot: PairSlot,
        (from, old): (&Self, PairSlot),
        gone: Option<usize>,
    ) -> usize {
        let copy = |rows: &mut [Lanes], old_rows: &[Lanes]| {
            let pairs = rows.iter_mut().zip(old_rows);
            pairs.for_each(|(row, old_row)| row.0[slot.lane()] = old_row.0[old.lane()]);
        };
        for column in 0..self.columns {
            let rows = self.column(&slot.rows(), column);
            let (rows, old_rows) =
                (&mut self.table[rows], &from.table[from.column(&old.rows(), column)]);
            copy(rows, old_rows);
            if let Some(gone) = gone {
                copy(&mut rows[gone..], &old_rows[gone + 1..]);
            }
        }
        old.route_count() - usize::from(gone.is_some())
    }

    /// What a change multiplies the other shares by, unless they are all zero.
    fn rescaling(&self, slot: PairSlot, change: Change) -> Option<f64> {
        let others = self.of(slot).enumerate().filter(|&(route, _)| route != change.route as usize);
        let total: f64 = others.map(|(_, share)| share).sum();
        (total > 0.0).then(|| (1.0 - change.share) / total)
    }

    /// Applies a change. What it overwrites goes on `undo`, if given.
    pub(crate) fn change(
        &mut self,
        rule: &dyn Forward,
        slot: PairSlot,
        change: Change,
        undo: Option<&mut Vec<f64>>,
    ) {
        if let Some(undo) = undo {
            undo.extend(self.cells(slot).map(|cell| *cell));
        }
        let Some(factor) = self.rescaling(slot, change) else { return };
        for route in 0..slot.route_count() {
            let scaled = factor * self.get(slot, 0, route);
            self.set(
                rule,
                slot,
                route,
                if route == change.route as usize { change.share } else { scaled },
            );
        }
    }

    /// Undoes the latest change, and takes a gradient back through it.
    pub(crate) fn change_back(
        &mut self,
        rule: &dyn Backward,
        (slot, change): (PairSlot, Change),
        undo: &mut Vec<f64>,
        gradient: &mut Self,
    ) {
        let earlier = undo.drain(undo.len() - self.columns * slot.route_count()..);
        self.cells(slot).zip(earlier).for_each(|(cell, value)| *cell = value);
        let Some(factor) = self.rescaling(slot, change) else { return };
        let mut mean = 0.0;
        for route in 0..slot.route_count() {
            let share = factor * self.get(slot, 0, route);
            let mut by_share = gradient.get(slot, 0, route);
            for memory in 0..self.columns - 1 {
                by_share += rule.remember_slope(memory, share)
                    * std::mem::take(gradient.cell(slot, 1 + memory, route));
            }
            *gradient.cell(slot, 0, route) = by_share;
            if route != change.route as usize {
                mean += by_share * share / (1.0 - change.share);
            }
        }
        for route in 0..slot.route_count() {
            let by_share = gradient.cell(slot, 0, route);
            *by_share =
                if route == change.route as usize { 0.0 } else { factor * (*by_share - mean) };
        }
    }
}
