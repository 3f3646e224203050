//! The one error type: a cause, and the place in the user's files that it concerns.

use std::fmt;
use std::path::{Path, PathBuf};

/// The result of anything that can meet bad input.
pub type Result<T> = std::result::Result<T, Error>;

/// What sort of failure an [`Error`] is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file, a key or an argument is malformed, out of range, or at odds with another.
    Input,
    /// The input is sound, but larger than a stated limit.
    Limit,
    /// The model has no meaning for what was asked, such as a policy on the wrong loader.
    Unsupported,
    /// A file, a folder or a connection could not be used.
    Io,
    /// A numerical method failed on sound input.
    Numerical,
}

/// A failure, worded for the person who wrote the input.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    /// What sort of failure it is.
    pub kind: ErrorKind,
    /// The file at fault, if there is one.
    pub file: Option<PathBuf>,
    /// The line at fault, counted from 1.
    pub line: Option<usize>,
    /// What is wrong.
    pub cause: String,
}

impl Error {
    /// An error in the input that has no place yet.
    pub fn new(cause: impl fmt::Display) -> Self {
        Self { kind: ErrorKind::Input, file: None, line: None, cause: cause.to_string() }
    }

    /// Gives it another kind.
    pub fn of_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }

    /// Names the line.
    pub fn on_line(self, line: usize) -> Self {
        Self { line: Some(line), ..self }
    }

    /// Names the file, unless one is named already.
    pub fn in_file(mut self, file: &Path) -> Self {
        self.file.get_or_insert_with(|| file.to_owned());
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{}, line {line}: ", file.display())?,
            (Some(file), None) => write!(f, "{}: ", file.display())?,
            (None, Some(line)) => write!(f, "line {line}: ")?,
            (None, None) => {}
        }
        f.write_str(&self.cause)
    }
}

impl std::error::Error for Error {}

/// Builds an [`Error`] from format arguments, which may follow a kind: `error!(Limit: "...")`.
macro_rules! error {
    ($kind:ident: $($argument:tt)*) => {
        $crate::Error::new(format_args!($($argument)*)).of_kind($crate::ErrorKind::$kind)
    };
    ($($argument:tt)*) => { $crate::Error::new(format_args!($($argument)*)) };
}
pub(crate) use error;

/// Passes on a value that is finite and not below zero.
pub(crate) fn non_negative(name: &str, value: f64) -> Result<f64> {
    if !value.is_finite() {
        Err(error!("{name} must be a finite number, but is {value}"))
    } else if value < 0.0 {
        Err(error!("{name} must not be negative, but is {value}"))
    } else {
        // Turns -0 into 0.
        Ok(value.abs())
    }
}

/// Passes on a value that is finite and above zero.
pub(crate) fn positive(name: &str, value: f64) -> Result<f64> {
    if non_negative(name, value)? == 0.0 {
        return Err(error!("{name} must be above zero"));
    }
    Ok(value)
}

/// Passes on a value from 0 to 1.
pub(crate) fn fraction(name: &str, value: f64) -> Result<f64> {
    if !(0.0..=1.0).contains(&value) {
        return Err(error!("{name} must be from 0 to 1, but is {value}"));
    }
    Ok(value.abs())
}

/// An error, with the key that it concerns.
pub(crate) type Keyed<T> = std::result::Result<T, (&'static str, Error)>;

pub(crate) trait AtKey<T> {
    fn at(self, key: &'static str) -> Keyed<T>;
}

impl<T> AtKey<T> for Result<T> {
    fn at(self, key: &'static str) -> Keyed<T> {
        self.map_err(|error| (key, error))
    }
}
