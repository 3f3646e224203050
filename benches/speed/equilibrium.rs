//! `wardrop equilibrium` beside TAP-B.

use std::process::Command;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use crate::process::{
    CHICAGO, Case, Outcome, PHILADELPHIA, THREADS, Usage, from_environment, measure,
};

pub fn beside_tap_b() {
    let cases =
        [Case::plain("Barcelona"), Case::plain("Winnipeg"), CHICAGO, Case::plain("berlin-center")];
    let mut ratios = Vec::new();
    for (case, gap) in cases.map(|case| (case, 1e-10)).into_iter().chain([(PHILADELPHIA, 1e-4)]) {
        let ours = case.solve("equilibrium", &[format!("--gap={gap}")]).usage;
        print!("{} to {gap:e}: {ours}", case.name);
        if let Some(theirs) = tap_b(case, gap) {
            let ratio = theirs.seconds / ours.seconds;
            print!(
                "; TAP-B {theirs}; {ratio:.1}x as fast in {:.2}x the memory",
                ours.megabytes / theirs.megabytes
            );
            ratios.push(ratio);
        }
        println!();
    }
    if !ratios.is_empty() {
        println!(
            "geometric mean: {:.1}x",
            ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64)
        );
    }
    println!("Philadelphia to 1e-10: {}", PHILADELPHIA.solve("equilibrium", &[]).usage);
}

/// A link's ends, capacity and free-flow time.
type Road = ([usize; 2], usize, f64);

/// Networks that are nothing like roads, each with its links, its zones and the trips of a pair.
pub fn odd_shapes() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut below = |count: usize| random.next_u32() as usize % count;
    let parallel = (0..300).map(|_| ([0, 1], 100, 1.0 + below(1000) as f64 / 1000.0)).collect();
    // Multiplying by a prime scatters the zones, which are the first nodes, over the grid.
    let node = |row: usize, column: usize| (row * 100 + column) * 7919 % 10_000;
    let blocks = (0..100).flat_map(|line| (0..99).map(move |step| (line, step)));
    let streets =
        blocks.flat_map(|(a, b)| [[node(a, b), node(a, b + 1)], [node(b, a), node(b + 1, a)]]);
    let grid = streets.flat_map(|[a, b]| [([a, b], 1000, 1.0), ([b, a], 1000, 1.0)]).collect();
    let mut random_graph = |nodes: usize| {
        let link = |index: usize| {
            let onward = if index.is_multiple_of(4) { 0 } else { below(nodes - 1) };
            let ends = [index / 4, (index / 4 + 1 + onward) % nodes];
            (ends, 300 + below(1200), 1.0 + below(900) as f64 / 100.0)
        };
        (0..4 * nodes).map(link).collect()
    };
    let shapes: [(_, Vec<Road>, _, _); 4] = [
        ("300 parallel links", parallel, 2, 45_000),
        ("a random graph of 5,000 nodes", random_graph(5000), 30, 300),
        ("a random graph of 10,000 nodes", random_graph(10_000), 30, 300),
        ("a uniform 100 x 100 grid", grid, 10, 100),
    ];
    for (name, mut links, zones, trips) in shapes {
        links.sort_by_key(|link| link.0);
        let nodes = links.iter().flat_map(|link| link.0).max().unwrap() + 1;
        let header = format!("<NUMBER OF ZONES> {zones}\n");
        let row = |([from, to], capacity, time): &Road| {
            format!("{} {} {capacity} {time} {time} 0.15 4 0 0 1 ;\n", from + 1, to + 1)
        };
        let network = format!(
            "{header}<NUMBER OF NODES> {nodes}\n<FIRST THRU NODE> 1\n<NUMBER OF LINKS> {}\n<END OF METADATA>\n{}",
            links.len(),
            links.iter().map(row).collect::<String>()
        );
        let origin = |from: usize| {
            let others = (1..=zones).filter(|&to| to != from);
            format!(
                "Origin {from}\n{}",
                others.map(|to| format!("{to} : {trips};\n")).collect::<String>()
            )
        };
        // Parallel links all lead one way.
        let origins: String = (1..=if nodes == 2 { 1 } else { zones }).map(origin).collect();
        let trips = format!("{header}<END OF METADATA>\n{origins}");
        let ours = Outcome::of(|wardrop, folder| {
            std::fs::write(folder.join("shape_net.tntp"), &network).unwrap();
            std::fs::write(folder.join("shape_trips.tntp"), &trips).unwrap();
            wardrop.arg("equilibrium").arg(folder.join("shape_net.tntp"));
        });
        print!("{name} to 1e-10: {}", ours.usage);
        // TAP-B is stopped once it is clear that it takes five times as long.
        let seconds = (5.0 * ours.usage.seconds).ceil();
        match tap_b_on(&network, &trips, 1e-10, seconds) {
            Some(theirs) => println!("; TAP-B {theirs}, stopped after {seconds} s at the latest"),
            None => println!(),
        }
    }
}

pub fn tap_b(case: Case, gap: f64) -> Option<Usage> {
    let [network, trips] =
        ["net", "trips"].map(|part| std::fs::read_to_string(case.file(part)).unwrap());
    // TAP-B takes the cost factors from the network's header.
    let factors =
        format!("<TOLL FACTOR> {}\n<DISTANCE FACTOR> {}\n", case.toll_factor, case.distance_factor);
    tap_b_on(&(factors + network.as_str()), &trips, gap, 3600.0)
}

fn tap_b_on(network: &str, trips: &str, gap: f64, seconds: f64) -> Option<Usage> {
    let (executable, folder) = (from_environment("WARDROP_TAPB")?, tempfile::tempdir().unwrap());
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    write("net.tntp", network);
    write("trips.tntp", trips);
    write(
        "parameters.txt",
        &format!(
            "<NETWORK FILE> net.tntp\n<TRIPS FILE> trips.tntp\n<FILE PATH> ./\n<DATA PATH> ./\n<FLOWS FILE> flows.txt\n\
             <CONVERGENCE GAP> {gap:e}\n<NUMBER OF THREADS> {THREADS}\n<MAX RUN TIME> {seconds}\n"
        ),
    );
    Some(measure(Command::new(executable).arg("parameters.txt").current_dir(&folder)))
}
