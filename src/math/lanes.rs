//! Eight numbers that move through arithmetic together.
//!
//! Functions marked `#[multiversion]` compile these operations to the widest vector instructions
//! that the processor has. Only exactly rounded operations are used, so the choice of
//! instructions never changes a result.

use std::array::from_fn;
use std::ops::{Add, AddAssign, Div, Mul, Sub, SubAssign};

/// How many numbers move together.
pub const WIDTH: usize = 8;

/// Eight numbers, on which `+`, `-`, `*` and `/` work lane by lane.
#[derive(Debug, Clone, Copy, PartialEq)]
#[repr(align(64))]
pub struct Lanes(pub [f64; WIDTH]);

impl Lanes {
    /// Zero in every lane.
    pub const ZERO: Self = Self::splat(0.0);
    /// One in every lane.
    pub const ONE: Self = Self::splat(1.0);

    /// One value in every lane.
    #[inline(always)]
    pub const fn splat(value: f64) -> Self {
        Self([value; WIDTH])
    }

    /// Applies a function to each lane.
    #[inline(always)]
    pub fn map(self, operation: impl Fn(f64) -> f64) -> Self {
        Self(from_fn(|lane| operation(self.0[lane])))
    }

    /// Combines two values lane by lane.
    #[inline(always)]
    pub fn zip(self, other: Self, operation: impl Fn(f64, f64) -> f64) -> Self {
        Self(from_fn(|lane| operation(self.0[lane], other.0[lane])))
    }

    /// The greater value in each lane.
    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        self.zip(other, |a, b| if a > b { a } else { b })
    }

    /// The lesser value in each lane.
    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        self.zip(other, |a, b| if a < b { a } else { b })
    }

    /// This value in the lanes where `test` is above zero, and zero in the others.
    #[inline(always)]
    pub fn where_positive(self, test: Self) -> Self {
        self.zip(test, |value, test| if test > 0.0 { value } else { 0.0 })
    }

    /// The lane-wise least value of a column.
    #[inline(always)]
    pub fn least(column: &[Self]) -> Self {
        column.iter().fold(Self::splat(f64::MAX), |least, &row| least.min(row))
    }

    /// The lane-wise inner product of two columns.
    #[inline(always)]
    pub fn dot(left: &[Self], right: &[Self]) -> Self {
        left.iter().zip(right).fold(Self::ZERO, |sum, (&a, &b)| sum + a * b)
    }

    /// `e^x` for `x <= 0`. Results below `e^-300` are zero, which keeps slow subnormal numbers
    /// out of later products.
    #[inline(always)]
    pub fn exp_of_non_positive(self) -> Self {
        const CUT_OFF: f64 = -300.0;
        // Adding this leaves the nearest integer in the low bits of the sum.
        const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;
        const LN_2_HIGH: f64 = 0.693_147_180_369_123_8;
        const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;
        const TAYLOR: [f64; 13] = {
            let mut terms = [1.0; 13];
            let mut order = 1;
            while order < terms.len() {
                terms[order] = terms[order - 1] / order as f64;
                order += 1;
            }
            terms
        };

        let x = self.max(Self::splat(CUT_OFF));
        let rounded = x * std::f64::consts::LOG2_E + ROUNDER;
        let twos = rounded - ROUNDER;
        let rest = x - twos * LN_2_HIGH - twos * LN_2_LOW;
        let square = rest * rest;
        let mut series = Self::splat(TAYLOR[12]);
        for order in [10, 8, 6, 4, 2, 0] {
            series = series * square + (rest * TAYLOR[order + 1] + TAYLOR[order]);
        }
        let power = rounded.map(|n| f64::from_bits(n.to_bits().wrapping_add(1023) << 52));
        (series * power).zip(x, |value, x| if x > CUT_OFF { value } else { 0.0 })
    }
}

macro_rules! lane_wise {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator for Lanes {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip(other, f64::$method)
            }
        }
        impl $operator<f64> for Lanes {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                self.$method(Self::splat(other))
            }
        }
    )*};
}
lane_wise!(Add add, Sub sub, Mul mul, Div div);

impl AddAssign for Lanes {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Lanes {
    #[inline(always)]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_matches_the_standard_library() {
        for step in 0..29_000 {
            let x = -0.0103 * f64::from(step);
            let ours = Lanes::splat(x).exp_of_non_positive().0[0];
            assert!((ours / x.exp() - 1.0).abs() < 1e-15, "exp({x}) = {ours}");
        }
        assert_eq!(Lanes::splat(f64::NEG_INFINITY).exp_of_non_positive(), Lanes::ZERO);
    }
}
