//! TOML documents whose errors name the line, or the override, that a key came from.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_path_to_error::Segment;
use toml::de::{DeTable, DeValue};
use toml::{Table, Value};

use super::text::{line_at, parse_file};
use crate::support::error::{Error, Result, error};

/// Keys are dotted paths, in which a list's entries are counted from 0: `population.0.noise`.
#[derive(Debug, Clone)]
pub struct TomlFile {
    /// Keys that come from a program have no file.
    path: Option<PathBuf>,
    text: String,
    root: Value,
    /// Each key that was set from outside, with the words that set it.
    overrides: Vec<(String, String)>,
}

impl TomlFile {
    pub fn read(path: &Path) -> Result<Self> {
        parse_file(path, |text| {
            if let Some(offset) = text.find(char::REPLACEMENT_CHARACTER) {
                let cause = error!("the text is not UTF-8; save the file as UTF-8");
                return Err(cause.on_line(line_at(text, offset)));
            }
            let root = text.parse::<Table>().map_err(|cause| syntax_error(text, &cause))?;
            Ok(Self {
                path: Some(path.into()),
                text: text.into(),
                root: root.into(),
                overrides: vec![],
            })
        })
    }

    #[cfg(feature = "python")]
    pub fn from_keys(root: Value) -> Self {
        Self { path: None, text: String::new(), root, overrides: vec![] }
    }

    /// Gives a key a value, as if the document had it.
    #[cfg(feature = "python")]
    pub fn put(&mut self, key: &str, value: &Value) -> Result<()> {
        let parts: Vec<_> = key.split('.').collect();
        assign(&mut self.root, &parts, value, String::new(), &mut Vec::new())
            .map_err(|cause| error!("{key}: {cause}"))
    }

    /// The folder that its paths are relative to.
    pub fn folder(&self) -> &Path {
        self.path.as_deref().and_then(Path::parent).unwrap_or(Path::new(""))
    }

    /// Makes sure that `key` holds a list with at least one table.
    pub fn ensure_list(&mut self, key: &str) {
        if let Value::Table(root) = &mut self.root {
            root.entry(key).or_insert_with(|| vec![Table::new()].into());
        }
    }

    /// Applies `KEY=VALUE`. A key that passes through a list without a position sets every entry.
    pub fn set(&mut self, assignment: &str) -> Result<()> {
        let failure = |cause: &str| error!("setting {assignment}: {cause}");
        let (key, text) = assignment.split_once('=').ok_or_else(|| failure("write KEY=VALUE"))?;
        let value = text.trim().parse().unwrap_or_else(|_| Value::from(text.trim()));
        let parts: Vec<_> = key.trim().split('.').collect();
        let mut keys = Vec::new();
        assign(&mut self.root, &parts, &value, String::new(), &mut keys).map_err(failure)?;
        self.overrides.extend(keys.into_iter().map(|key| (key, assignment.to_owned())));
        Ok(())
    }

    pub fn deserialize<T: DeserializeOwned>(&self) -> Result<T> {
        serde_path_to_error::deserialize(self.root.clone()).map_err(|failure| {
            let parts = failure.path().iter().filter_map(|segment| match segment {
                Segment::Seq { index } => Some(index.to_string()),
                Segment::Map { key } => Some(key.clone()),
                Segment::Enum { .. } | Segment::Unknown => None,
            });
            let key = parts.collect::<Vec<_>>().join(".");
            self.at(&key, reworded(&key, failure.inner().message()))
        })
    }

    /// Whether the text itself has a key.
    pub fn has(&self, key: &str) -> bool {
        self.line_of(key).1
    }

    /// Whether a key, or a part of it, was set from outside.
    pub fn is_overridden(&self, key: &str) -> bool {
        self.overrides.iter().any(|(set, _)| within(key, set) || within(set, key))
    }

    /// Places an error at a key, or at the nearest enclosing one that is written down.
    pub fn at(&self, key: &str, error: Error) -> Error {
        let (line, written) = self.line_of(key);
        let sets_key = |set: &str| within(key, set) || (!written && within(set, key));
        match self.overrides.iter().rev().find(|(set, _)| sets_key(set)) {
            Some((_, assignment)) => error!("setting {assignment}: {error}").of_kind(error.kind),
            None if error.file.is_some() => error,
            None => match &self.path {
                Some(path) => Error { line, ..error.in_file(path) },
                None if error.cause.contains(key) => error,
                None => error!("{key}: {error}").of_kind(error.kind),
            },
        }
    }

    /// The line of as much of the key as the text has, and whether that is all of it.
    fn line_of(&self, key: &str) -> (Option<usize>, bool) {
        let Ok(root) = DeTable::parse(&self.text) else { return (None, false) };
        let root = DeValue::Table(root.into_inner());
        let (mut value, mut line) = (&root, None);
        for part in key.split('.') {
            let by_position = part.parse::<usize>().ok().and_then(|index| value.get(index));
            let Some(inner) = by_position.or_else(|| value.get(part)) else { return (line, false) };
            (value, line) = (inner.get_ref(), Some(line_at(&self.text, inner.span().start)));
        }
        (line, true)
    }
}

/// Whether a key is another, or a part of it.
fn within(inner: &str, outer: &str) -> bool {
    format!("{inner}.").starts_with(&format!("{outer}."))
}

fn syntax_error(text: &str, failure: &toml::de::Error) -> Error {
    let offset = failure.span().map_or(0, |span| span.start);
    let (before, after) = text.split_at_checked(offset).unwrap_or_default();
    let no_value = before.trim_end().ends_with('=')
        && after
            .trim_start_matches([' ', '\t'])
            .chars()
            .next()
            .is_none_or(|c| "\r\n,}#".contains(c));
    let cause = if no_value { "a value is empty" } else { failure.message() };
    error!("{cause}").on_line(line_at(text, offset))
}

fn assign(
    target: &mut Value,
    parts: &[&str],
    value: &Value,
    key: String,
    keys: &mut Vec<String>,
) -> std::result::Result<(), &'static str> {
    let longer =
        |part: &str| if key.is_empty() { part.to_owned() } else { format!("{key}.{part}") };
    match (target, parts) {
        (target, []) => {
            *target = value.clone();
            keys.push(key);
            Ok(())
        }
        (Value::Table(table), [part, rest @ ..]) => {
            let inner = table.entry(*part).or_insert_with(|| Table::new().into());
            assign(inner, rest, value, longer(part), keys)
        }
        (Value::Array(list), [part, rest @ ..]) => match part.parse::<usize>() {
            Ok(index) => {
                let entry =
                    list.get_mut(index).ok_or("the list has no such entry; count from 0")?;
                assign(entry, rest, value, longer(part), keys)
            }
            Err(_) => list.iter_mut().enumerate().try_for_each(|(index, entry)| {
                assign(entry, parts, value, longer(&index.to_string()), keys)
            }),
        },
        _ => Err("that key has no parts"),
    }
}

/// Puts serde's message in the file's terms, and suggests the nearest name for an unknown one.
fn reworded(key: &str, message: &str) -> Error {
    let quoted: Vec<_> = message.split('`').skip(1).step_by(2).collect();
    match quoted.as_slice() {
        [given, known @ ..] if message.starts_with("unknown field") => {
            error!("unknown key `{key}`; {}", advice(given, known))
        }
        [given, known @ ..] if message.starts_with("unknown variant") => {
            error!("unknown value `{given}` for {key}; {}", advice(given, known))
        }
        [missing] if message.starts_with("missing field") => {
            error!("the key `{}` is missing", format!("{key}.{missing}").trim_start_matches('.'))
        }
        _ => {
            let plain =
                [("f64", "a number"), ("u64", "a whole number"), ("usize", "a whole number")];
            let message = plain.iter().fold(message.to_owned(), |text, (a, b)| text.replace(a, b));
            error!("{key}: {message}")
        }
    }
}

/// Lists the known names, and suggests one if it is within a slip of the pen of the one given.
pub fn advice(given: &str, known: &[&str]) -> String {
    let given = given.to_lowercase();
    let slips = |name: &&&str| strsim::damerau_levenshtein(&given, name);
    let is_near = |name: &&&str| slips(name) <= name.len().max(given.len()).div_ceil(4).min(3);
    match known.iter().filter(is_near).min_by_key(slips) {
        Some(nearest) => format!("did you mean `{nearest}`? (known: {})", known.join(", ")),
        None => format!("known: {}", known.join(", ")),
    }
}
