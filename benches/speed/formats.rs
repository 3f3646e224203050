//! Reading files, beside OSMnx and the reference script.

use std::path::Path;
use std::process::Command;

use crate::process::{Case, THREADS, Usage, measure, public, python};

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

fn inspect(network: &Path) -> Usage {
    measure(
        Command::new(env!("CARGO_BIN_EXE_wardrop"))
            .args(["inspect", "--threads", THREADS])
            .arg(network),
    )
}

fn compare(name: &str, file: &Path, ours: Usage, peer: &str, script: &str) {
    let folder = tempfile::tempdir().unwrap();
    let printed = python(&[
        "-c".into(),
        script.into(),
        file.display().to_string(),
        folder.path().display().to_string(),
    ]);
    let theirs = printed.and_then(|printed| printed[0].as_f64());
    println!(
        "{name}: {ours}{}",
        theirs.map_or(String::new(), |theirs| format!(
            "; {peer} {theirs:.2} s; {:.0}x as fast",
            theirs / ours.seconds
        ))
    );
}

pub fn readers() {
    for name in
        ["campo-grande.osm.pbf", "liechtenstein-latest.osm.pbf", "baltimore.osm.pbf", "monaco.osm"]
    {
        let file = public(&format!("osm/{name}"));
        compare(name, &file, inspect(&file), "OSMnx", OSMNX);
    }
    let philadelphia = Case::plain("Philadelphia");
    let ours = inspect(&philadelphia.file("net"));
    compare(
        "Philadelphia's network, trips and routability",
        &philadelphia.file("trips"),
        ours,
        "check_flows.py, on the trips alone,",
        READ_TRIPS,
    );
}
