//! The XML format, as the API, Overpass and editors write it.

use std::path::Path;

use super::elements::{OsmElements, Wanted};
use super::tags::Tags;
use crate::io::formats::xml::{Element, Item, number, walk_while};
use crate::support::error::{Result, error};

/// The node, way or relation that is being read, if it is wanted.
#[derive(Default)]
struct Entity {
    id: i64,
    position: [f64; 2],
    tags: Vec<(String, String)>,
    nodes: Vec<i64>,
    /// The positions that Overpass writes into a way under `out geom`.
    positions: Vec<(i64, [f64; 2])>,
    members: Vec<(bool, i64, String)>,
}

pub fn gather(path: &Path, wanted: Wanted) -> Result<OsmElements> {
    let (mut elements, mut open) = (OsmElements::default(), None::<Entity>);
    let wanted_nodes = if let Wanted::Nodes(_, span) = wanted { span } else { usize::MAX };
    walk_while(path, |item| {
        elements.node_span += usize::from(matches!(item, Item::End("node", _)));
        match (item, wanted, &mut open) {
            (Item::Start("node", node), Wanted::Nodes(ids, _), _) => {
                open = begin("node", &node, &mut elements, |id| ids.contains(&id))?;
                if let Some(entity) = &mut open {
                    let [lon, lat] = node.values(["lon", "lat"])?;
                    entity.position = [number("lon", &lon)?, number("lat", &lat)?];
                }
            }
            (Item::Start(kind @ ("way" | "relation"), element), Wanted::Roads(_), _) => {
                open = begin(kind, &element, &mut elements, |_| true)?;
            }
            (Item::Start(kind, part), _, Some(entity)) => entity.add(kind, &part)?,
            (Item::End(kind @ ("node" | "way" | "relation"), _), ..) => {
                open.take()
                    .into_iter()
                    .for_each(|entity| entity.finish(kind, wanted, &mut elements));
            }
            (Item::End("remark", text), ..) if text.contains("error") => {
                return Err(error!(
                    "the map is incomplete, since Overpass gave up: {text:?}. Ask again for a smaller area, or with a longer timeout"
                ));
            }
            _ => {}
        }
        Ok(elements.node_span < wanted_nodes)
    })?;
    Ok(elements)
}

fn begin(
    kind: &str,
    element: &Element,
    elements: &mut OsmElements,
    is_wanted: impl Fn(i64) -> bool,
) -> Result<Option<Entity>> {
    let [id, version, action, visible] = element.values(["id", "version", "action", "visible"])?;
    let id = number("id", &id)?;
    if kind != "relation" {
        elements.note_version(id, version.parse().unwrap_or(0));
    }
    // Editors keep what has been deleted.
    let is_live = action != "delete" && visible != "false";
    Ok((is_live && is_wanted(id)).then(|| Entity { id, ..Entity::default() }))
}

impl Entity {
    fn add(&mut self, kind: &str, part: &Element) -> Result<()> {
        match kind {
            "tag" => self.tags.push(part.values(["k", "v"])?.map(String::from).into()),
            "nd" if self.members.is_empty() => {
                let [id, lon, lat] = part.values(["ref", "lon", "lat"])?;
                let id = number("ref", &id)?;
                self.nodes.push(id);
                if !lon.is_empty() {
                    self.positions.push((id, [number("lon", &lon)?, number("lat", &lat)?]));
                }
            }
            "member" => {
                let [kind, id, role] = part.values(["type", "ref", "role"])?;
                self.members.push((kind == "way", number("ref", &id)?, role.into()));
            }
            _ => {}
        }
        Ok(())
    }

    fn finish(self, kind: &str, wanted: Wanted, elements: &mut OsmElements) {
        let tags: Vec<_> = self.tags.iter().map(|(key, value)| (&key[..], &value[..])).collect();
        match (kind, wanted) {
            ("way", Wanted::Roads(classes)) => {
                elements.add_way(classes, self.id, Tags(&tags), self.nodes.into_iter());
                self.positions
                    .into_iter()
                    .for_each(|(id, at)| elements.add_node(id, at, Tags(&[])));
            }
            ("node", _) => elements.add_node(self.id, self.position, Tags(&tags)),
            _ => elements.add_relation(
                Tags(&tags),
                self.members.iter().map(|(is_way, id, role)| (*is_way, *id, role.as_str())),
            ),
        }
    }
}
