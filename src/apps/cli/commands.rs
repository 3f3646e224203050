//! What each command does.

use std::collections::BTreeSet;
use std::path::Path;

use super::arguments::{Arguments, Command};
use super::equilibrium::{Assignment, Calibrate};
use super::input::Input;
use crate::control::PolicyName;
use crate::io::formats::catalogue::{self, CATALOGUE};
use crate::io::formats::{self, ExportFormat, text::stem};
use crate::report::{self, Folder, files};
use crate::scenario::{ControlSection, Scenario};
use crate::study::{self, Record, Shard, ShardResults, Sweep};
use crate::support::error::{Error, Result};
use crate::support::progress::Progress;

const DONE: u8 = 0;
const GAP_NOT_REACHED: u8 = 3;

/// What a command has to say once it is done.
pub struct Outcome {
    pub text: String,
    pub warnings: Vec<String>,
    pub code: u8,
}

pub fn execute(arguments: &Arguments, progress: &dyn Progress) -> Result<Outcome> {
    let out = |input: &Path, suffix: &str| {
        arguments.out.clone().unwrap_or_else(|| Path::new("results").join(stem(input) + suffix))
    };
    let open = |input: &Path, suffix: &str, files: &[&str], wants_report: bool| {
        let wants_report = wants_report && !arguments.no_report;
        let files = [files, if wants_report { &[files::REPORT] } else { &[] }].concat();
        let job = (if suffix.is_empty() { "run" } else { suffix.trim_start_matches('-') }, input);
        let open = if arguments.out.is_some() { Folder::for_job } else { Folder::first_free };
        open(&out(input, suffix), job, &files)
    };
    let deliver = |folder: Folder, mut record: Record| {
        record.wants_report &= !arguments.no_report;
        save(&folder, record)
    };
    match &arguments.command {
        Command::Run(file) => {
            let mut scenario = Scenario::read(&file.path, &file.set)?;
            scenario.output.report &= !arguments.no_report;
            let folder = open(&file.path, "", files::RUN, scenario.output.report)?;
            deliver(folder, study::run(&scenario, progress)?)
        }
        Command::Sweep { scenario, vary, shard } => {
            let sweep = Sweep::read(&scenario.path, &scenario.set, vary)?;
            if let Some(shard) = *shard {
                let out = out(&scenario.path, "-sweep");
                return sweep_shard((&sweep, &scenario.path), shard, &out, progress);
            }
            let folder = open(&scenario.path, "-sweep", files::SWEEP, sweep.wants_report())?;
            deliver(folder.clone(), sweep.run(&folder, progress)?)
        }
        Command::Merge { shards } => {
            deliver(open(&shards[0], "-merged", files::SWEEP, false)?, study::merge(shards)?)
        }
        Command::Equilibrium(options) => {
            let (scenario, input) =
                (options.assignment.scenario()?, &options.assignment.input.roads.network);
            let folder = open(
                input,
                options.suffix(&scenario),
                &Assignment::files(&scenario),
                scenario.output.report,
            )?;
            deliver(folder, options.run(&scenario, progress)?)
        }
        Command::Calibrate(Calibrate { zones, folds, fold_seed, assignment }) => {
            let mut scenario = assignment.scenario()?;
            // Made-up trips keep their seed, so that only the folds change.
            scenario.demand =
                if zones.is_some() { scenario.demand } else { scenario.demand_source() };
            scenario.seed = fold_seed.unwrap_or(scenario.seed);
            let files = [&Assignment::files(&scenario), files::CALIBRATE].concat();
            let folder = open(
                &assignment.input.roads.network,
                "-calibration",
                &files,
                scenario.output.report,
            )?;
            deliver(folder, study::calibrate(&scenario, zones.as_deref(), *folds, progress)?)
        }
        Command::Compare { a, b, different_demands } => deliver(
            open(b, "-comparison", files::COMPARE, true)?,
            study::compare([a, b], *different_demands)?,
        ),
        Command::MinShare { input, accuracy, counts } => {
            let mut scenario = Scenario::default();
            scenario.counts = counts.source();
            ((scenario.network, scenario.demand), scenario.equilibrium) =
                (input.sources(), accuracy.target());
            scenario.control = Some(ControlSection {
                policy: Some(PolicyName::MinShare),
                ..ControlSection::default()
            });
            let folder = open(&scenario.network.path, "-min-share", files::RUN, true)?;
            deliver(folder, study::run(&scenario.complete(Path::new(""))?, progress)?)
        }
        Command::Simulate(options) => {
            deliver(open(&options.roads.network, "-day", files::SIMULATE, true)?, options.run()?)
        }
        Command::Fit { observations } => {
            deliver(open(observations, "-fit", files::FIT, true)?, study::fit(observations)?)
        }
        #[cfg(feature = "play")]
        Command::Play(hosting) => {
            let folder = Folder::open(&out(&hosting.scenario.path, "-play"), &[])?;
            match super::hosting::host(hosting, &folder)? {}
        }
        Command::Inspect { input, json } => inspect(input, *json),
        Command::Convert { input, to } => convert(
            input,
            *to,
            &open(&input.roads.network, &format!("-{to:?}").to_lowercase(), &[], false)?,
        ),
        Command::Examples => {
            let root = arguments.out.as_deref().unwrap_or(Path::new("wardrop-examples"));
            report::save_examples(root)?;
            let first = root.join("scenarios").join("braess.toml");
            let (root, first) = (root.display(), first.display());
            let text = format!("the examples are in {root}; try: wardrop run {first}\n");
            Ok(Outcome { text, warnings: Vec::new(), code: DONE })
        }
        #[cfg(feature = "fetch")]
        Command::Fetch { name, mirror } => {
            let (entry, folder) =
                (CATALOGUE.entry(name)?, arguments.out.clone().map_or_else(catalogue::cache, Ok)?);
            entry.fetch(mirror.as_ref().unwrap_or(&CATALOGUE.address), &folder, progress)?;
            Ok(Outcome {
                text: format!("{name} is in {}\n{}\n", folder.display(), CATALOGUE.terms),
                warnings: Vec::new(),
                code: DONE,
            })
        }
    }
}

fn save(folder: &Folder, record: Record) -> Result<Outcome> {
    report::save(&record, folder)?;
    Ok(Outcome {
        text: format!(
            "{}\nresults are in {}\n",
            report::overview(&record),
            folder.path().display()
        ),
        code: if record.summary.converged { DONE } else { GAP_NOT_REACHED },
        warnings: record.summary.warnings,
    })
}

/// Each shard has a folder of its own, so that all can be given the same `--out`.
fn sweep_shard(
    (sweep, scenario): (&Sweep, &Path),
    shard: Shard,
    out: &Path,
    progress: &dyn Progress,
) -> Result<Outcome> {
    let folder =
        Folder::for_job(&out.join(shard.folder()), ("sweep", scenario), &[ShardResults::FILE])?;
    let results = sweep.run_shard(shard, &folder, progress)?;
    report::save_shard(&results, &folder)?;
    let warnings: BTreeSet<_> = results.summaries().flat_map(|run| &run.warnings).collect();
    Ok(Outcome {
        text: format!(
            "shard {shard} is in {}\nwhen all are done: wardrop merge {}\n",
            folder.path().display(),
            out.display()
        ),
        warnings: warnings.into_iter().cloned().collect(),
        code: if results.summaries().all(|run| run.converged) { DONE } else { GAP_NOT_REACHED },
    })
}

fn inspect(input: &Input, as_json: bool) -> Result<Outcome> {
    let (network, demand) = input.sources();
    let inspection = study::inspect(&network, &demand)?;
    let text = if as_json {
        serde_json::to_string_pretty(&inspection).map_err(Error::new)? + "\n"
    } else {
        report::describe(&inspection)
    };
    Ok(Outcome { text, warnings: inspection.warnings, code: DONE })
}

fn convert(input: &Input, format: ExportFormat, folder: &Folder) -> Result<Outcome> {
    let (network, demand) = input.sources();
    let mut model = formats::read(&network, &demand)?;
    if format != ExportFormat::Geojson {
        model.add_default_demand()?;
    }
    let export = formats::export(&model, format)?;
    report::save_export(&export, &model, folder)?;
    let kind = if model.demand.is_some_and(|demand| demand.is_synthetic()) {
        ", with synthetic trips,"
    } else {
        ""
    };
    let text =
        format!("{} links{kind} are in {}\n", model.network.link_count(), folder.path().display());
    Ok(Outcome {
        text,
        warnings: [model.provenance.warnings, export.warnings].concat(),
        code: DONE,
    })
}
