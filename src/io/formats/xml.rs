//! XML files, read as a stream, so that memory does not follow their size.

use std::borrow::Cow;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::str::FromStr;

use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::text::{open, unexpected};
use crate::support::error::{Error, Result, error};

pub struct Element<'a>(&'a BytesStart<'a>);

pub enum Item<'a> {
    Start(&'a str, Element<'a>),
    /// With the text since the last tag.
    End(&'a str, &'a str),
}

/// Calls `visit` at the start and the end of each element, and gives its errors their line.
pub fn walk(path: &Path, mut visit: impl FnMut(Item) -> Result<()>) -> Result<()> {
    walk_while(path, |item| visit(item).map(|()| true))
}

/// The same, until `visit` returns false at the end of an element.
pub fn walk_while(path: &Path, visit: impl FnMut(Item) -> Result<bool>) -> Result<()> {
    let mut reader = Reader::from_reader(BufReader::with_capacity(1 << 16, open(path)?));
    reader.config_mut().expand_empty_elements = true;
    read(&mut reader, visit).map_err(|error| {
        let before = open(path).map(|file| BufReader::new(file.take(reader.buffer_position())));
        let bytes = before.into_iter().flat_map(BufReader::bytes).map_while(|byte| byte.ok());
        error.on_line(1 + bytes.filter(|&byte| byte == b'\n').count())
    })
}

fn read(
    reader: &mut Reader<impl BufRead>,
    mut visit: impl FnMut(Item) -> Result<bool>,
) -> Result<()> {
    let (mut buffer, mut text, mut depth) = (Vec::new(), String::new(), 0_usize);
    loop {
        buffer.clear();
        reader.config_mut().trim_text_start = text.is_empty();
        match reader.read_event_into(&mut buffer).map_err(Error::new)? {
            Event::Start(start) => {
                depth += 1;
                text.clear();
                visit(Item::Start(start.local_name().as_ref(), Element(&start)))?;
            }
            Event::End(end) => {
                let goes_on = visit(Item::End(end.local_name().as_ref(), text.trim_end()))?;
                text.clear();
                depth = depth.saturating_sub(1);
                if depth == 0 || !goes_on {
                    return Ok(());
                }
            }
            Event::Text(part) => text.push_str(&part),
            Event::CData(part) => text.push_str(&part),
            Event::GeneralRef(name) => {
                text.push_str(&unescape(&format!("&{};", &*name)).map_err(Error::new)?)
            }
            Event::Eof => {
                return Err(error!(
                    "the file ends before its last closing tag; is it truncated, or no XML?"
                ));
            }
            _ => {}
        }
    }
}

impl<'a> Element<'a> {
    /// Some attributes, each of which is empty if it is absent.
    pub fn values<const N: usize>(&self, names: [&str; N]) -> Result<[Cow<'a, str>; N]> {
        let mut values = [const { Cow::Borrowed("") }; N];
        for attribute in self.0.attributes().with_checks(false) {
            let attribute = attribute.map_err(Error::new)?;
            if let Some(position) = names.iter().position(|&name| attribute.key.as_ref() == name) {
                values[position] =
                    attribute.normalized_value(XmlVersion::Implicit1_0).map_err(Error::new)?;
            }
        }
        Ok(values)
    }
}

/// An attribute's value as a number.
pub fn number<T: FromStr>(name: &str, value: &str) -> Result<T> {
    value.trim().parse().map_err(|_| unexpected(name, "a number", value))
}
