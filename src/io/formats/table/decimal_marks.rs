//! Tells decimal marks from thousands separators by the rest of the file.

use std::cell::Cell;

use crate::support::error::{Error, Result, error};

#[derive(Default)]
pub struct DecimalMarks {
    /// Whether a number has shown that the decimal mark is a comma, and whether one has shown a point.
    shown: [Cell<bool>; 2],
    /// The first number such as `1,234`, and the first such as `1.234`, that could be either.
    doubts: [Cell<Option<Error>>; 2],
}

impl DecimalMarks {
    /// `line` is `None` for a number that nobody writes with a thousands separator.
    #[inline]
    pub fn note(&self, name: &str, digits: &str, line: Option<usize>) {
        let digits = digits.trim_start_matches(['-', '+']);
        let Some(at) = digits.bytes().position(|byte| byte == b',' || byte == b'.') else { return };
        let (mark, rest) = (usize::from(digits.as_bytes()[at] == b'.'), &digits[at + 1..]);
        let could_group = (1..=3).contains(&at)
            && rest.len() == 3
            && !digits.starts_with('0')
            && rest.bytes().all(|byte| byte.is_ascii_digit());
        match line {
            _ if !could_group => self.shown[mark].set(true),
            Some(line) => {
                let doubt = || {
                    error!("{name} is {digits:?}, which could be thousands or a decimal; write numbers without thousands separators and with one decimal mark").on_line(line)
                };
                self.doubts[mark].set(self.doubts[mark].take().or_else(|| Some(doubt())));
            }
            None => {}
        }
    }

    /// Fails if a mark was read as a decimal one and the file does not bear that out. `separator`
    /// is `None` for a worksheet, where such a number is text in an unknown convention.
    pub fn settle(self, separator: Option<u8>) -> Result<()> {
        let [has_comma, has_point] = self.shown.map(|shown| shown.get() && separator.is_some());
        let [comma, point] = self.doubts.map(Cell::into_inner);
        let comma_is_decimal = has_comma && !has_point;
        // Semicolons come from countries where a point may group thousands.
        let point_is_decimal =
            !has_comma && (has_point || separator.is_some_and(|own| own != b';'));
        comma
            .filter(|_| !comma_is_decimal)
            .or(point.filter(|_| !point_is_decimal))
            .map_or(Ok(()), Err)
    }
}
