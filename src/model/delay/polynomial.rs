//! Delays written as in a textbook, such as `2x + 0.25`.

use std::str::FromStr;

use super::{Bpr, DelayFunction, Derivatives, PowerTerm};
use crate::support::error::{Error, Result, error, non_negative};

/// A sum of terms `coefficient * flow^power`.
#[derive(Debug, Clone, PartialEq)]
pub struct Polynomial {
    terms: Vec<PowerTerm>,
}

impl Polynomial {
    /// From `(coefficient, power)` terms. Neither may be negative; powers need not be whole.
    pub fn new(terms: impl IntoIterator<Item = (f64, f64)>) -> Result<Self> {
        let term = |(coefficient, power)| {
            Ok(PowerTerm {
                coefficient: non_negative("a coefficient", coefficient)?,
                per_unit: 1.0,
                power: non_negative("a power", power)?,
            })
        };
        Ok(Self { terms: terms.into_iter().map(term).collect::<Result<_>>()? })
    }
}

impl Polynomial {
    pub(super) fn as_bpr(&self) -> Option<Bpr> {
        let time = self.at(0.0).value;
        match self.terms.iter().filter(|term| term.power > 0.0).collect::<Vec<_>>()[..] {
            [] => Bpr::new(time, 1.0, 0.0, 1.0).ok(),
            [term] => Bpr::new(time, 1.0, term.coefficient / time, term.power).ok(),
            _ => None,
        }
    }
}

impl DelayFunction for Polynomial {
    fn at(&self, flow: f64) -> Derivatives {
        let mut sum = Derivatives::default();
        for term in self.terms.iter().map(|term| term.at(flow)) {
            sum.value += term.value;
            sum.slope += term.slope;
            sum.curvature += term.curvature;
        }
        sum
    }

    fn integral(&self, flow: f64) -> f64 {
        self.terms.iter().map(|term| term.integral(flow)).sum()
    }

    fn is_smooth(&self) -> bool {
        self.terms.iter().all(PowerTerm::is_smooth)
    }
}

impl FromStr for Polynomial {
    type Err = Error;

    /// Reads terms such as `3`, `x`, `2x`, `0.5*x^4` and `x/100`, joined by `+`.
    fn from_str(text: &str) -> Result<Self> {
        let unreadable = || {
            error!(
                Io: "cannot read the delay \"{text}\"; write terms such as 3, 2x, 0.5x^4 or x/100, \
                 joined by +, with none negative"
            )
        };
        let mut rest = Unread(text);
        let mut terms = vec![rest.term().ok_or_else(unreadable)?];
        while rest.take('+') {
            terms.push(rest.term().ok_or_else(unreadable)?);
        }
        if !rest.0.trim().is_empty() {
            return Err(unreadable());
        }
        Self::new(terms)
    }
}

/// The part of a formula that is still to be read.
struct Unread<'a>(&'a str);

impl Unread<'_> {
    fn take(&mut self, symbol: char) -> bool {
        self.0.trim_start().strip_prefix(symbol).map(|rest| self.0 = rest).is_some()
    }

    fn number(&mut self) -> Option<f64> {
        let text = self.0.trim_start();
        let (value, length) = fast_float2::parse_partial(text).ok()?;
        self.0 = &text[length..];
        Some(value)
    }

    fn term(&mut self) -> Option<(f64, f64)> {
        let factor = self.number();
        let multiplied = factor.is_some() && self.take('*');
        let power = match self.take('x') {
            true if self.take('^') => self.number()?,
            true => 1.0,
            false if multiplied || factor.is_none() => return None,
            false => 0.0,
        };
        let divisor = if self.take('/') { self.number()? } else { 1.0 };
        Some((factor.unwrap_or(1.0) / divisor, power))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_textbook_notation() {
        for (text, at_two) in [
            ("2x + 0.25", 4.25),
            ("x", 2.0),
            (" 0 ", 0.0),
            ("x/100 + 45", 45.02),
            ("0.5 * x ^ 3 + 1/2", 4.5),
            ("1e+2x^2/4", 100.0),
        ] {
            assert_eq!(text.parse::<Polynomial>().unwrap().at(2.0).value, at_two, "{text}");
        }
    }

    #[test]
    fn refuses_what_is_not_a_rising_polynomial() {
        for text in ["", "x +", "2y", "1 - x", "-x", "x^-1", "2 *", "x/0", "nan", "1,5x", "x x"] {
            assert!(text.parse::<Polynomial>().is_err(), "{text}");
        }
    }
}
