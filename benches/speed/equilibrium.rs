//! `wardrop equilibrium` beside TAP-B.

use std::process::Command;

use crate::process::{CHICAGO, Case, PHILADELPHIA, THREADS, Usage, from_environment, measure};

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

pub fn tap_b(case: Case, gap: f64) -> Option<Usage> {
    let (executable, folder) = (from_environment("WARDROP_TAPB")?, tempfile::tempdir().unwrap());
    let write = |name: &str, text: String| std::fs::write(folder.path().join(name), text).unwrap();
    // TAP-B takes the cost factors from the network's header.
    let factors =
        format!("<TOLL FACTOR> {}\n<DISTANCE FACTOR> {}\n", case.toll_factor, case.distance_factor);
    write("net.tntp", factors + std::fs::read_to_string(case.file("net")).unwrap().as_str());
    std::fs::copy(case.file("trips"), folder.path().join("trips.tntp")).unwrap();
    write(
        "parameters.txt",
        format!(
            "<NETWORK FILE> net.tntp\n<TRIPS FILE> trips.tntp\n<FILE PATH> ./\n<DATA PATH> ./\n<FLOWS FILE> flows.txt\n\
             <CONVERGENCE GAP> {gap:e}\n<NUMBER OF THREADS> {THREADS}\n<MAX RUN TIME> 3600\n"
        ),
    );
    Some(measure(Command::new(executable).arg("parameters.txt").current_dir(&folder)))
}
