//! A graph's nodes and links, each as a set of attributes.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::io::formats::text::number;
use crate::io::formats::vocabulary::{self, Names, is_one_of, same};
use crate::support::error::{Result, error, positive};

#[derive(Default, Deserialize)]
pub struct Document {
    pub directed: Option<bool>,
    #[serde(default)]
    pub graph: Attributes,
    #[serde(default)]
    pub nodes: Vec<Attributes>,
    #[serde(alias = "edges")]
    pub links: Vec<Attributes>,
}

/// Null stands for NaN, which JSON lacks.
#[derive(Clone, Default, Deserialize)]
pub struct Attributes(pub Map<String, Value>);

/// The keys that some nodes or links have, and that no one has asked for yet.
pub struct Keys<'a>(BTreeSet<&'a str>);

impl<'a> Keys<'a> {
    pub fn of(entries: &'a [Attributes]) -> Self {
        let mut keys = BTreeSet::new();
        entries
            .iter()
            .flat_map(|entry| entry.0.keys())
            .for_each(|key| _ = keys.insert(key.as_str()));
        Self(keys)
    }

    /// The key that goes by the first of these names that occurs.
    pub fn find(&mut self, names: Names) -> Option<&'a str> {
        let found = names.split(' ').find_map(|name| self.0.iter().find(|key| same(key, name)));
        found.copied().inspect(|key| _ = self.0.remove(key))
    }

    /// The same, or else their usual name.
    pub fn take(&mut self, names: Names) -> &'a str {
        self.find(names).unwrap_or(vocabulary::usual(names))
    }

    pub fn unused(self, harmless: Names) -> impl Iterator<Item = &'a str> {
        let lists = [harmless, vocabulary::ROW_ID, vocabulary::REMARKS];
        self.0.into_iter().filter(move |key| !lists.iter().any(|names| is_one_of(key, names)))
    }
}

/// A value as text. A list, which OSMnx makes when it joins ways, is written as OpenStreetMap does.
pub fn words(value: &Value) -> String {
    match value {
        Value::String(text) => text.trim().into(),
        Value::Array(parts) => parts.iter().map(words).collect::<Vec<_>>().join(";"),
        Value::Number(value) if value.is_f64() => value.as_f64().unwrap_or_default().to_string(),
        other => other.to_string(),
    }
}

impl Attributes {
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.0.get(key).filter(|value| !value.is_null())
    }

    pub fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    pub fn text(&self, key: &str) -> Option<String> {
        self.get(key).map(words)
    }

    pub fn name(&self, key: &str) -> Result<String> {
        self.text(key).ok_or_else(|| error!("`{key}` is missing or NaN"))
    }

    pub fn is_true(&self, key: &str) -> Option<bool> {
        self.text(key)
            .map(|text| ["true", "yes", "1", "-1"].contains(&text.to_lowercase().as_str()))
    }

    /// A number that may be left out, but may not be NaN.
    pub fn number(&self, key: &str) -> Result<Option<f64>> {
        let parse = |value: &Value| match value {
            Value::Null => Err(error!("{key} must be a finite number, but is NaN")),
            Value::Number(value) => Ok(value.as_f64().unwrap_or_default()),
            other => number(key, &words(other)),
        };
        self.0.get(key).map(parse).transpose()
    }

    /// A number for which NaN means that it is not known.
    pub fn known(&self, key: &str) -> Result<Option<f64>> {
        self.has(key).then(|| positive(key, self.required(key)?)).transpose()
    }

    pub fn required(&self, key: &str) -> Result<f64> {
        self.number(key)?.ok_or_else(|| error!("`{key}` is missing"))
    }
}
