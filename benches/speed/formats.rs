//! Reading files, beside OSMnx and the reference script.

use std::path::Path;

use wardrop::formats::{self, DemandSource, NetworkSource};

use crate::process::{PHILADELPHIA, afresh, best_seconds, in_pool, public, python};

/// Times OSMnx building a simplified graph, from XML that holds only the roads. It cannot read the
/// binary format, and converting and filtering for it are not counted.
const OSMNX: &str = "
import sys, time, osmium, osmnx, osm_reference
roads = sys.argv[2] + '/roads.osm'
with osmium.BackReferenceWriter(roads, ref_src=sys.argv[1], overwrite=True) as writer:
    known = {node.id for node in osmium.FileProcessor(sys.argv[1], osmium.osm.NODE)}
    for way in osmium.FileProcessor(sys.argv[1], osmium.osm.WAY):
        if any(osm_reference.directions(dict(way.tags))):
            writer.add(way.replace(nodes=[node.ref for node in way.nodes if node.ref in known]))
began = time.perf_counter()
osmnx.graph_from_xml(roads)
print(time.perf_counter() - began)
";
const READ_TRIPS: &str = "
import pathlib, sys, time, check_flows
began = time.perf_counter()
check_flows.read_trips(pathlib.Path(sys.argv[1]))
print(time.perf_counter() - began)
";

fn compare(name: &str, file: &Path, ours: f64, peer: &str, script: &str) {
    let folder = tempfile::tempdir().unwrap();
    let printed = python(&[
        "-c".into(),
        script.into(),
        file.display().to_string(),
        folder.path().display().to_string(),
    ]);
    let theirs = printed.and_then(|printed| printed[0].as_f64());
    println!(
        "{name}{}",
        theirs.map_or(String::new(), |theirs| format!(
            "; {peer} {theirs:.2} s; {:.1}x as fast",
            theirs / ours
        ))
    );
}

pub fn osm() {
    for name in
        ["campo-grande.osm.pbf", "liechtenstein-latest.osm.pbf", "baltimore.osm.pbf", "monaco.osm"]
    {
        let file = public(&format!("osm/{name}"));
        let ours = afresh("inspect", &file, &[]);
        compare(&format!("{name}: {ours}"), &file, ours.seconds, "OSMnx", OSMNX);
    }
}

/// Our time includes reading the network, which the trips refer to.
pub fn trips() {
    let network = NetworkSource { path: PHILADELPHIA.file("net"), ..NetworkSource::default() };
    let read = || _ = formats::read(&network, &DemandSource::default()).unwrap();
    let ours = in_pool(|| best_seconds(read));
    let name = format!("Philadelphia's trips: {ours:.3} s");
    compare(&name, &PHILADELPHIA.file("trips"), ours, "check_flows.py", READ_TRIPS);
}
