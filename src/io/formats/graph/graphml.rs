//! GraphML, in which OSMnx writes every value as text.

use std::path::Path;

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::document::{Attributes, Document};
use crate::io::formats::osm::listed;
use crate::io::formats::xml::{Item, walk};
use crate::support::error::{Result, error};

#[derive(Default)]
struct Reader {
    document: Document,
    /// Each key's attribute, by the key's id.
    names: FxHashMap<String, String>,
    /// What nodes, and what edges, have where they give no value.
    defaults: [Attributes; 2],
    /// The attribute that is being read, and the elements that a `<key>` declares it for.
    attribute: String,
    domain: String,
    /// The node or edge that is being read, and the ids that it has as an element.
    entry: Option<(Attributes, Vec<(&'static str, String)>)>,
}

pub fn read(path: &Path) -> Result<Document> {
    let mut reader = Reader::default();
    walk(path, |item| reader.visit(item))?;
    Ok(reader.document)
}

fn value(text: &str) -> Value {
    if ["", "nan", "None"].contains(&text) { Value::Null } else { listed(text).into() }
}

/// An undirected graph from OSMnx notes in `from` and `to` which way each edge ran.
fn keep_one_way(entry: &Attributes, ids: &mut [(&str, String)]) {
    let ([(_, source), (_, target), (_, directed)], Some(from)) = (ids, entry.text("from")) else {
        return;
    };
    if from == *target && entry.text("to").as_ref() == Some(source) {
        std::mem::swap(source, target);
    }
    if from == *source && entry.is_true("oneway") == Some(true) {
        *directed = "true".into();
    }
}

impl Reader {
    fn visit(&mut self, item: Item) -> Result<()> {
        match item {
            Item::Start("key", key) => {
                let [id, name, domain] = key.values(["id", "attr.name", "for"])?.map(String::from);
                (self.attribute, self.domain) =
                    (if name.is_empty() { id.clone() } else { name }, domain);
                self.names.insert(id, self.attribute.clone());
            }
            Item::End("default", text) => {
                for (defaults, domain) in self.defaults.iter_mut().zip(["node", "edge"]) {
                    if ["", "all", domain].contains(&self.domain.as_str()) {
                        defaults.0.insert(self.attribute.clone(), value(text));
                    }
                }
            }
            Item::Start("graph", _) if self.entry.is_some() => {
                return Err(error!(Unsupported: "graphs within nodes are not read"));
            }
            Item::Start("graph", graph) => {
                self.document.directed = Some(graph.values(["edgedefault"])?[0] != "undirected")
            }
            Item::Start("hyperedge", _) => {
                return Err(error!(Unsupported: "a hyperedge is no road"));
            }
            Item::Start("node", node) => {
                let [id] = node.values(["id"])?;
                self.entry = Some((self.defaults[0].clone(), vec![("id", id.into())]));
            }
            Item::Start("edge", edge) => {
                let values = edge.values(["source", "target", "directed"])?.map(String::from);
                self.entry = Some((
                    self.defaults[1].clone(),
                    ["from", "to", "directed"].into_iter().zip(values).collect(),
                ));
            }
            Item::Start("data", data) => {
                let [key] = data.values(["key"])?;
                self.attribute = self.names.get(&*key).map_or(&*key, String::as_str).into();
            }
            Item::End("data", text) => {
                let owner =
                    self.entry.as_mut().map_or(&mut self.document.graph, |entry| &mut entry.0);
                owner.0.insert(std::mem::take(&mut self.attribute), value(text));
            }
            Item::End(kind @ ("node" | "edge"), _) => {
                let Some((mut entry, mut ids)) = self.entry.take() else { return Ok(()) };
                keep_one_way(&entry, &mut ids);
                let given = ids.into_iter().filter(|id| !id.1.is_empty());
                entry.0.extend(given.map(|(key, id)| (key.into(), id.into())));
                if kind == "node" { &mut self.document.nodes } else { &mut self.document.links }
                    .push(entry);
            }
            _ => {}
        }
        Ok(())
    }
}
