//! The binary format. Blocks are decoded in parallel, and read in place, without copying their tags.

use std::io::{self, BufReader, Read};
use std::path::Path;

use osmpbfreader::osmformat::PrimitiveBlock;
use osmpbfreader::osmformat::relation::MemberType;
use osmpbfreader::{OsmPbfReader, primitive_block_from_blob};
use rayon::prelude::*;

use super::elements::{OsmElements, Wanted};
use super::tags::Tags;
use crate::io::formats::text::open;
use crate::support::error::{Result, error};

const BLOCKS_AT_ONCE: usize = 16;

/// Makes running out of bytes an error, which the library passes on where it would otherwise panic.
struct Strict<R>(R);

impl<R: Read> Read for Strict<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer)? {
            0 if !buffer.is_empty() => Err(io::ErrorKind::UnexpectedEof.into()),
            count => Ok(count),
        }
    }
}

/// `first_blocks` keeps those of the first batch for the next pass, so a small map is decoded once.
pub fn gather(
    path: &Path,
    wanted: Wanted,
    first_blocks: &mut Vec<PrimitiveBlock>,
) -> Result<OsmElements> {
    let broken =
        |cause| error!("this is not a whole OpenStreetMap PBF file; is it truncated? ({cause})");
    let mut reader = OsmPbfReader::new(Strict(BufReader::new(open(path)?)));
    let wanted_blocks = if let Wanted::Nodes(_, span) = wanted { span } else { usize::MAX };
    first_blocks.truncate(wanted_blocks);
    let (mut elements, mut blocks_read) = (OsmElements::default(), 0);
    let read = |block: &PrimitiveBlock| (gather_block(block, wanted), has_nodes(block));
    let mut add = |(part, has_nodes): (OsmElements, bool)| {
        elements.append(part);
        blocks_read += 1;
        if has_nodes {
            elements.node_span = blocks_read;
        }
    };
    let (mut keeps, kept) = (matches!(wanted, Wanted::Roads(_)), first_blocks.len());
    let parts: Vec<_> = first_blocks.par_drain(..).map(|block| read(&block)).collect();
    parts.into_iter().for_each(&mut add);
    let mut blobs = reader.blobs().take(wanted_blocks).skip(kept);
    loop {
        let batch = blobs
            .by_ref()
            .take(BLOCKS_AT_ONCE)
            .collect::<osmpbfreader::Result<Vec<_>>>()
            .map_err(broken)?;
        if batch.is_empty() {
            return Ok(elements);
        }
        let parts = batch.par_iter().map(|blob| {
            let block = primitive_block_from_blob(blob)?;
            let part = read(&block);
            // One without nodes only holds its place.
            let block = if keeps && part.1 { block } else { PrimitiveBlock::default() };
            Ok((part, block))
        });
        for (part, block) in parts.collect::<osmpbfreader::Result<Vec<_>>>().map_err(broken)? {
            add(part);
            first_blocks.extend(keeps.then_some(block));
        }
        keeps = false;
    }
}

fn has_nodes(block: &PrimitiveBlock) -> bool {
    block.primitivegroup.iter().any(|group| !group.nodes.is_empty() || !group.dense.id.is_empty())
}

/// The format stores ids and coordinates as differences.
fn running(steps: &[i64]) -> impl Iterator<Item = i64> {
    steps.iter().scan(0_i64, |total, &step| {
        *total = total.wrapping_add(step);
        Some(*total)
    })
}

fn gather_block(block: &PrimitiveBlock, wanted: Wanted) -> OsmElements {
    let strings: Vec<_> =
        block.stringtable.s.iter().map(|bytes| String::from_utf8_lossy(bytes)).collect();
    let string = |index: u32| strings.get(index as usize).map_or("", |text| text.as_ref());
    let tags_of = |keys: &[u32], values: &[u32]| {
        keys.iter()
            .zip(values)
            .map(|(&key, &value)| (string(key), string(value)))
            .collect::<Vec<_>>()
    };
    let degrees = |value: i64, offset: i64| {
        (offset as f64 + f64::from(block.granularity()) * value as f64) / 1e9
    };
    let position = |lon, lat| [degrees(lon, block.lon_offset()), degrees(lat, block.lat_offset())];
    let mut elements = OsmElements::default();
    for group in &block.primitivegroup {
        match wanted {
            Wanted::Roads(classes) => {
                for way in &group.ways {
                    elements.note_version(way.id(), way.info.version());
                    elements.add_way(
                        classes,
                        way.id(),
                        Tags(&tags_of(&way.keys, &way.vals)),
                        running(&way.refs),
                    );
                }
                for relation in &group.relations {
                    let members =
                        running(&relation.memids).zip(&relation.types).zip(&relation.roles_sid);
                    let members = members.map(|((id, kind), &role)| {
                        (kind.enum_value() == Ok(MemberType::WAY), id, string(role as u32))
                    });
                    elements.add_relation(Tags(&tags_of(&relation.keys, &relation.vals)), members);
                }
            }
            Wanted::Nodes(ids, _) => {
                for node in group.nodes.iter().filter(|node| ids.contains(&node.id())) {
                    elements.add_node(
                        node.id(),
                        position(node.lon(), node.lat()),
                        Tags(&tags_of(&node.keys, &node.vals)),
                    );
                }
                // Each dense node's keys and values alternate, and end with a key of zero.
                let (dense, mut rest) = (&group.dense, &group.dense.keys_vals[..]);
                let mut versions = dense
                    .id
                    .iter()
                    .zip(&dense.denseinfo.version)
                    .skip(1)
                    .zip(&dense.denseinfo.version);
                elements.has_history |= versions
                    .any(|((&step, version), before)| step == 0 && version != before)
                    || dense.denseinfo.visible.contains(&false);
                for ((id, lon), lat) in
                    running(&dense.id).zip(running(&dense.lon)).zip(running(&dense.lat))
                {
                    let own = rest.chunks_exact(2).take_while(|tag| tag[0] != 0);
                    rest = rest.get(2 * own.clone().count() + 1..).unwrap_or_default();
                    if ids.contains(&id) {
                        let tags: Vec<_> =
                            own.map(|tag| (string(tag[0] as u32), string(tag[1] as u32))).collect();
                        elements.add_node(id, position(lon, lat), Tags(&tags));
                    }
                }
            }
        }
    }
    elements
}
