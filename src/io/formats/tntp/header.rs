//! The tags and comments that come before a TNTP file's data.

use super::fields::{fields, uncommented};
use crate::io::formats::roads::Factors;
use crate::io::formats::text::{number, whole_number};
use crate::io::formats::vocabulary::is_one_of;
use crate::model::network::SIZE_LIMIT;
use crate::model::network::units::{LENGTH, TIME, Units, size_of};
use crate::support::error::{Result, error, non_negative};

/// The most tags and comments that may come before the data.
const LINE_LIMIT: usize = 10_000;
/// The tags that are read, and those that only describe a file.
const KNOWN_TAGS: &str = "number_of_zones number_of_nodes number_of_links first_thru_node \
    total_od_flow toll_factor distance_factor demand_multiplier synthetic_demand time_unit \
    length_unit epsg end_of_metadata original_header scenario location comment name";

pub struct Header<'a> {
    /// Each tag's name in capitals, its value and its line.
    tags: Vec<(String, &'a str, usize)>,
    /// The comments, any of which may name the columns.
    pub comments: Vec<&'a str>,
    /// The text from the first line of data on.
    pub body: &'a str,
    /// The line that the body starts on.
    pub body_line: usize,
}

impl<'a> Header<'a> {
    pub fn read(text: &'a str) -> Result<Self> {
        let mut header = Self { tags: Vec::new(), comments: Vec::new(), body: text, body_line: 1 };
        let mut titles_allowed = text.trim_start().starts_with(char::is_alphabetic)
            && text.lines().take(100).any(|line| line.contains("<END OF METADATA>"));
        for line in text.split_inclusive('\n') {
            if let Some(tag) = line.trim_start().strip_prefix('<') {
                let unclosed = || error!("a tag has no closing >").on_line(header.body_line);
                let (name, value) = tag.split_once('>').ok_or_else(unclosed)?;
                let name = name.split_whitespace().collect::<Vec<_>>().join(" ").to_uppercase();
                header.tags.push((name, uncommented(value).trim(), header.body_line));
                titles_allowed = false;
            } else if fields(line).next().is_some() && !titles_allowed {
                break;
            }
            header.comments.extend(line.split_once('~').map(|(_, comment)| comment));
            if header.comments.len() + header.tags.len() > LINE_LIMIT {
                let cause =
                    error!(Limit: "the tags and comments pass the limit of {LINE_LIMIT} lines");
                return Err(cause.on_line(header.body_line));
            }
            header.body = &header.body[line.len()..];
            header.body_line += 1;
        }
        Ok(header)
    }

    pub fn unknown_tags(&self) -> impl Iterator<Item = String> {
        let unknown = self.tags.iter().filter(|tag| !is_one_of(&tag.0, KNOWN_TAGS));
        unknown.map(|tag| format!("<{}>", tag.0.chars().take(40).collect::<String>()))
    }

    fn value<T>(&self, name: &str, parse: impl Fn(&str, &str) -> Result<T>) -> Result<Option<T>> {
        let tag = self.tags.iter().rev().find(|tag| tag.0 == name);
        let parsed = |&(_, value, line): &(String, &str, usize)| {
            let value = value.trim_end_matches(|c: char| c == ';' || c.is_whitespace());
            parse(&format!("<{name}>"), value).map_err(|error| error.on_line(line))
        };
        tag.map(parsed).transpose()
    }

    pub fn id(&self, name: &str) -> Result<Option<u64>> {
        self.value(name, whole_number)
    }

    pub fn count(&self, name: &str) -> Result<Option<usize>> {
        self.value(name, |name, value| match whole_number(name, value)? {
            count if count <= SIZE_LIMIT as u64 => Ok(count as usize),
            count => {
                Err(error!(Limit: "{name} is {count}, which passes the limit of {SIZE_LIMIT}"))
            }
        })
    }

    pub fn amount(&self, name: &str) -> Result<Option<f64>> {
        self.value(name, |name, value| non_negative(name, number(name, value)?))
    }

    pub fn factors(&self) -> Result<Factors> {
        Ok(Factors {
            toll_factor: self.amount("TOLL FACTOR")?,
            distance_factor: self.amount("DISTANCE FACTOR")?,
            demand_multiplier: self.amount("DEMAND MULTIPLIER")?,
            is_synthetic: self.id("SYNTHETIC DEMAND")? == Some(1),
        })
    }

    pub fn units(&self) -> Result<Units> {
        Ok(Units {
            seconds: self.value("TIME UNIT", |_, name| size_of(TIME, name))?,
            metres: self.value("LENGTH UNIT", |_, name| size_of(LENGTH, name))?,
            epsg: self.id("EPSG")?.map(|code| code as u32),
        })
    }
}
