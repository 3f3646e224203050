//! The command line: the only part that prints.

mod arguments;
mod bars;

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Parser;

use crate::control::Policy;
use crate::cost::Objective;
use crate::error::{Result, error};
use crate::report::{self, Folder, files};
use crate::scenario::{ControlSection, Scenario};
use crate::study::{self, Record, Sweep};
use arguments::{Arguments, Command, Whose};
use bars::Bars;

const DONE: u8 = 0;
const FAILED: u8 = 1;
const GAP_NOT_REACHED: u8 = 3;
const INTERRUPTED: i32 = 130;
const THREAD_LIMIT: usize = 1024;

/// Runs the command that the arguments give, the first being its own name, and returns its exit code.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let arguments = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => arguments,
        Err(usage) => {
            _ = usage.print();
            return usage.exit_code() as u8;
        }
    };
    _ = ctrlc::set_handler(|| report::abandon_writes(|| std::process::exit(INTERRUPTED)));
    // A closed pipe is no reason to fail, so printing errors are ignored.
    match in_pool(&arguments) {
        Ok((record, folder)) => {
            record
                .summary
                .warnings
                .iter()
                .for_each(|warning| _ = writeln!(std::io::stderr(), "warning: {warning}"));
            if !arguments.quiet {
                _ = writeln!(
                    std::io::stdout(),
                    "{}\nresults are in {}",
                    report::overview(&record),
                    folder.path().display()
                );
            }
            if record.summary.converged { DONE } else { GAP_NOT_REACHED }
        }
        Err(error) => {
            _ = writeln!(std::io::stderr(), "error: {error}");
            FAILED
        }
    }
}

fn in_pool(arguments: &Arguments) -> Result<(Record, Folder)> {
    let threads = arguments.threads.map_or(0, usize::from);
    if threads > THREAD_LIMIT {
        return Err(error!("--threads passes the limit of {THREAD_LIMIT}"));
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(16 << 20).build();
    pool.map_err(|cause| error!("cannot start the threads: {cause}"))?.install(|| {
        let (record, folder) = compute(arguments, &Bars::new(arguments.quiet))?;
        report::save(&record, &folder).map(|()| (record, folder))
    })
}

fn compute(arguments: &Arguments, progress: &Bars) -> Result<(Record, Folder)> {
    let open = |input: &Path, suffix: &str, files| {
        Folder::open(&arguments.out.clone().unwrap_or_else(|| default_folder(input, suffix)), files)
    };
    match &arguments.command {
        Command::Run(file) => {
            let scenario = Scenario::read(&file.path, &file.set)?;
            let folder = open(&file.path, "", files::RUN)?;
            Ok((study::run(&scenario, progress)?, folder))
        }
        Command::Sweep { scenario, vary } => {
            let sweep = Sweep::read(&scenario.path, &scenario.set, vary)?;
            let folder = open(&scenario.path, "-sweep", files::SWEEP)?;
            Ok((sweep.run(&folder, progress)?, folder))
        }
        Command::Equilibrium { input, objective } => {
            let (objective, suffix) = match objective {
                Whose::User => (Objective::User, "-equilibrium"),
                Whose::System => (Objective::System, "-optimum"),
            };
            let (folder, (network, demand)) =
                (open(&input.network, suffix, files::EQUILIBRIUM)?, input.sources());
            Ok((
                study::equilibrium(
                    || crate::formats::load(&network, &demand),
                    objective,
                    input.target(),
                    progress,
                )?,
                folder,
            ))
        }
        Command::MinShare(input) => {
            let mut scenario = Scenario::default();
            ((scenario.network, scenario.demand), scenario.equilibrium) =
                (input.sources(), input.target());
            scenario.control = Some(ControlSection {
                policy: Some(Policy::MinShare),
                ..ControlSection::default()
            });
            let folder = open(&input.network, "-min-share", files::RUN)?;
            Ok((study::run(&scenario.complete(Path::new(""))?, progress)?, folder))
        }
        Command::Fit { observations } => {
            let folder = open(observations, "-fit", files::FIT)?;
            Ok((study::fit(observations)?, folder))
        }
    }
}

fn default_folder(input: &Path, suffix: &str) -> PathBuf {
    let stem = input.file_stem().unwrap_or_default().to_string_lossy();
    Path::new("results").join(format!("{}{suffix}", stem.strip_suffix("_net").unwrap_or(&stem)))
}
