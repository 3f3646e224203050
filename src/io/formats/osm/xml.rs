//! The XML format, as the API, Overpass and editors write it.

use std::io::{BufReader, Read};
use std::path::Path;
use std::str::FromStr;

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::elements::{OsmElements, Wanted};
use super::tags::Tags;
use crate::io::formats::text::{open, unexpected};
use crate::support::error::{Error, Result, error};

/// The element that is being read, if it is wanted.
#[derive(Default)]
struct Element {
    id: i64,
    position: [f64; 2],
    tags: Vec<(String, String)>,
    nodes: Vec<i64>,
    members: Vec<(bool, i64, String)>,
}

pub fn gather(path: &Path, wanted: Wanted) -> Result<OsmElements> {
    let mut reader = Reader::from_reader(BufReader::with_capacity(1 << 16, open(path)?));
    reader.config_mut().expand_empty_elements = true;
    read(&mut reader, wanted).map_err(|error| {
        let before = open(path).map(|file| BufReader::new(file.take(reader.buffer_position())));
        error.on_line(
            1 + before.map_or(0, |before| {
                before.bytes().map_while(|byte| byte.ok()).filter(|&byte| byte == b'\n').count()
            }),
        )
    })
}

fn read(reader: &mut Reader<impl std::io::BufRead>, wanted: Wanted) -> Result<OsmElements> {
    let (mut elements, mut buffer, mut open) =
        (OsmElements::default(), Vec::new(), None::<Element>);
    loop {
        buffer.clear();
        match reader.read_event_into(&mut buffer).map_err(Error::new)? {
            Event::Start(start) => match (start.name().as_ref(), wanted, &mut open) {
                ("node", Wanted::Nodes(ids), _)
                    if ids.contains(&number(&start, "id")?) && is_live(&start)? =>
                {
                    let position = [number(&start, "lon")?, number(&start, "lat")?];
                    open =
                        Some(Element { id: number(&start, "id")?, position, ..Element::default() });
                }
                ("way" | "relation", Wanted::Roads(_), _) if is_live(&start)? => {
                    open = Some(Element { id: number(&start, "id")?, ..Element::default() });
                }
                ("tag", _, Some(element)) => {
                    element.tags.push((text(&start, "k")?, text(&start, "v")?))
                }
                ("nd", _, Some(element)) if element.members.is_empty() => {
                    element.nodes.push(number(&start, "ref")?)
                }
                ("member", _, Some(element)) => {
                    element.members.push((
                        text(&start, "type")? == "way",
                        number(&start, "ref")?,
                        text(&start, "role")?,
                    ));
                }
                _ => {}
            },
            Event::End(end) => match (end.name().as_ref(), wanted) {
                ("osm", _) => return Ok(elements),
                (kind @ ("node" | "way" | "relation"), _) => {
                    let Some(Element { id, position, tags, nodes, members }) = open.take() else {
                        continue;
                    };
                    let tags: Vec<_> =
                        tags.iter().map(|(key, value)| (key.as_str(), value.as_str())).collect();
                    match (kind, wanted) {
                        ("way", Wanted::Roads(classes)) => {
                            elements.add_way(classes, id, Tags(&tags), nodes.into_iter())
                        }
                        ("node", _) => elements.add_node(id, position, Tags(&tags)),
                        _ => elements.add_relation(
                            Tags(&tags),
                            members.iter().map(|(is_way, id, role)| (*is_way, *id, role.as_str())),
                        ),
                    }
                }
                _ => {}
            },
            Event::Eof => {
                return Err(error!(
                    "the file ends before </osm>; is it truncated, or no OpenStreetMap XML?"
                ));
            }
            _ => {}
        }
    }
}

/// An attribute, which is empty if it is absent.
fn text(element: &BytesStart, name: &str) -> Result<String> {
    let Some(attribute) = element.try_get_attribute(name).map_err(Error::new)? else {
        return Ok(String::new());
    };
    attribute.normalized_value(XmlVersion::Implicit1_0).map(String::from).map_err(Error::new)
}

fn number<T: FromStr>(element: &BytesStart, name: &str) -> Result<T> {
    let text = text(element, name)?;
    text.trim().parse().map_err(|_| unexpected(name, "a number", &text))
}

/// Editors and history files keep what has been deleted.
fn is_live(element: &BytesStart) -> Result<bool> {
    Ok(text(element, "action")? != "delete" && text(element, "visible")? != "false")
}
