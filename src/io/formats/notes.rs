//! The rule that all readers keep: whatever a user supplies is used, known to be harmless, or named.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use crate::support::error::{Error, error};

/// How many names a warning lists before it only counts the rest.
const LIST_LIMIT: usize = 30;

/// What readers have to tell besides what they read.
#[derive(Debug, Default)]
pub struct Notes {
    /// Every file that was read.
    pub files: Vec<PathBuf>,
    /// What the user should know, though it is no error.
    pub warnings: Vec<String>,
}

impl Notes {
    pub fn warn(&mut self, file: &Path, text: impl Display) {
        self.warnings.push(format!("{}: {text}", file.display()));
    }

    pub fn append(&mut self, mut other: Self) {
        self.files.append(&mut other.files);
        self.warnings.append(&mut other.warnings);
    }

    /// Names the columns, files or the like that had no effect, if there are any.
    pub fn unused(&mut self, file: &Path, kind: &str, names: impl IntoIterator<Item: Display>) {
        let mut names = names.into_iter();
        let listed: Vec<_> = names.by_ref().take(LIST_LIMIT).map(|name| name.to_string()).collect();
        let rest = match names.count() {
            0 => String::new(),
            count => format!(", and {count} more"),
        };
        if !listed.is_empty() {
            self.warn(file, format!("these {kind} are not used: {}{rest}", listed.join(", ")));
        }
    }
}

/// How to give a key such as `network.length_unit` a value, in words for a message.
pub fn option(key: &str, value: &str) -> String {
    let flag = key.split_once('.').map_or(key, |(_, name)| name).replace('_', "-");
    let quote =
        if ["true", "false"].contains(&value) || value.parse::<f64>().is_ok() { "" } else { "\"" };
    format!("--{flag} {value} (in a scenario, {key} = {quote}{value}{quote})")
}

/// The refusal to guess what the data cannot settle, with the option that settles it.
pub fn unsettled(doubt: impl Display, key: &str, value: &str) -> Error {
    error!("{doubt}. Settle it with {}", option(key, value))
}
