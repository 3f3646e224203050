//! The `sweep` job: a scenario at every combination of some keys' values.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::bundle::JobBundle;
use super::design::{Design, Point, grouped};
use super::finished::Finished;
use super::shard::{Shard, ShardResults};
use crate::io::checksum::Checksum;
use crate::io::formats::toml_file::TomlFile;
use crate::scenario::Scenario;
use crate::study::results::record::Record;
use crate::study::results::summary::{Summary, timed};
use crate::study::run::job::{Inputs, Study};
use crate::support::error::{Result, error};
use crate::support::progress::Progress;

const RUN_LIMIT: usize = 100_000;

/// Each with its position among a sweep's runs.
type Numbered<T> = Vec<(usize, T)>;
/// Runs that are still to be done, and that share their equilibria.
type Group<T> = Numbered<(JobBundle, T)>;

/// Keeps finished runs, so that an interrupted sweep need not do them again.
pub trait Journal: Sync {
    /// The run with this identity, if it has been kept.
    fn find(&self, identity: &str) -> Option<Finished>;
    /// Keeps a run.
    fn keep(&self, run: &Finished) -> Result<()>;
}

/// Keeps nothing.
impl Journal for () {
    fn find(&self, _: &str) -> Option<Finished> {
        None
    }

    fn keep(&self, _: &Finished) -> Result<()> {
        Ok(())
    }
}

/// Shows only how many runs are done, but as often as any run reports, so that a listener that
/// stops the work need not wait for a run to end.
struct RunCounter<'a> {
    progress: &'a dyn Progress,
    done: AtomicUsize,
    total: usize,
}

impl RunCounter<'_> {
    fn add(&self, runs: usize) {
        let done = runs + self.done.fetch_add(runs, Ordering::Relaxed);
        self.progress.update("runs", done as f64 / self.total.max(1) as f64);
    }
}

impl Progress for RunCounter<'_> {
    fn update(&self, _: &'static str, _: f64) {
        self.add(0);
    }
}

/// The runs of a sweep.
#[derive(Debug, Clone)]
pub struct Sweep {
    design: Design,
    scenarios: Vec<Scenario>,
}

impl Sweep {
    /// `settings` are `KEY=VALUE`, and `variations` are `KEY=V1,V2,...`.
    pub fn read(path: &Path, settings: &[String], variations: &[String]) -> Result<Self> {
        let parse = |variation: &String| {
            let (key, list) = variation
                .split_once('=')
                .ok_or_else(|| error!("--vary {variation}: write KEY=V1,V2,..."))?;
            Ok((key.trim().into(), split_values(list)))
        };
        let variations = variations.iter().map(parse).collect::<Result<Vec<_>>>()?;
        Self::new(&Scenario::document(path, settings)?, &variations)
    }

    pub(crate) fn new(document: &TomlFile, variations: &[(String, Vec<String>)]) -> Result<Self> {
        if variations.is_empty() {
            return Err(error!("a sweep needs a key to vary"));
        }
        let (mut keys, mut combinations) = (Vec::<String>::new(), vec![Vec::new()]);
        for (key, values) in variations {
            if values.is_empty() || values.contains(&String::new()) || keys.contains(key) {
                let list = values.join(",");
                return Err(error!(
                    "--vary {key}={list}: give each key once, and leave no value empty"
                ));
            }
            if combinations.len() * values.len() > RUN_LIMIT {
                return Err(error!(Limit: "the sweep passes the limit of {RUN_LIMIT} runs"));
            }
            keys.push(key.clone());
            let extended = |earlier: &Vec<String>| {
                let longer = |value: &String| [earlier.clone(), vec![value.clone()]].concat();
                values.iter().map(longer).collect::<Vec<_>>()
            };
            combinations = combinations.iter().flat_map(extended).collect();
        }
        let run = |values: Vec<String>| {
            let mut document = document.clone();
            for (key, value) in keys.iter().zip(&values) {
                document.set(&format!("{key}={value}"))?;
            }
            let scenario = Scenario::of(document)?;
            Ok((Point { values, days: scenario.days }, scenario))
        };
        let (points, scenarios): (_, Vec<_>) =
            combinations.into_iter().map(run).collect::<Result<_>>()?;
        let design = Design { keys, points, wants_report: scenarios[0].output.report };
        Ok(Self { design, scenarios })
    }

    /// Whether its results come with a report.
    pub fn wants_report(&self) -> bool {
        self.design.wants_report
    }

    /// The name of its first run's network file or folder.
    pub fn network_name(&self) -> String {
        self.scenarios[0].network.path.file_name().unwrap_or_default().display().to_string()
    }

    /// Does the runs that the journal lacks, in parallel. Runs with the same inputs read them once,
    /// and those with the same equilibrium solve it once.
    pub fn run(&self, journal: &dyn Journal, progress: &dyn Progress) -> Result<Record> {
        let (outcome, seconds) = timed(|| self.finish(Shard::WHOLE, journal, progress));
        outcome.and_then(|(runs, reused)| self.gather(&runs, reused, seconds))
    }

    /// Does one shard's runs, for [`merge`](super::merge) to put with the others.
    pub fn run_shard(
        &self,
        shard: Shard,
        journal: &dyn Journal,
        progress: &dyn Progress,
    ) -> Result<ShardResults> {
        let fingerprint = self.fingerprint()?;
        let runs = self.finish(shard, journal, progress)?.0;
        Ok(ShardResults { shard, fingerprint, design: self.design.clone(), runs })
    }

    /// A checksum of every run's scenario and files, wherever those are kept.
    fn fingerprint(&self) -> Result<String> {
        let (mut fingerprint, mut checksums) = (Checksum::default(), Checksums::default());
        for runs in self.by_inputs(0..self.scenarios.len()) {
            let files = Inputs::read(&self.scenarios[runs[0]])?.files();
            for run in runs {
                let bundle = JobBundle::new(&self.scenarios[run], &files)?;
                fingerprint.add(checksums.identity(&bundle)?.as_bytes());
            }
        }
        Ok(fingerprint.to_string())
    }

    /// The runs that the journal has, and the others packed to be done elsewhere. Of those, the ones
    /// that share their equilibria are adjacent.
    pub fn bundles(
        &self,
        journal: &dyn Journal,
    ) -> Result<(Numbered<Finished>, Numbered<JobBundle>)> {
        let (mut finished, mut bundles) = (Vec::new(), Vec::new());
        for runs in self.by_inputs(0..self.scenarios.len()) {
            let (kept, groups) = self.prepare(runs, journal, drop)?;
            finished.extend(kept);
            bundles
                .extend(groups.into_iter().flatten().map(|(index, (bundle, _))| (index, bundle)));
        }
        Ok((finished, bundles))
    }

    /// The results, given every run in order, how many of them were kept from before, and how long
    /// the others took.
    pub fn gather(&self, runs: &[Finished], reused: usize, seconds: f64) -> Result<Record> {
        let total = self.scenarios.len();
        if runs.len() != total {
            return Err(error!("the sweep has {total} runs, but {} came back", runs.len()));
        }
        let summary = Summary { seconds: [("sweep".into(), seconds)].into(), ..Summary::new() };
        Ok(self.design.record(summary, runs, reused))
    }

    fn by_inputs(&self, runs: impl Iterator<Item = usize>) -> Vec<Vec<usize>> {
        grouped(runs, |&run| {
            let own = &self.scenarios[run];
            // Webster's method times a signal for the flows, which depend on how long the trips take to leave.
            let junctions = (&own.turn, &own.signal, own.signal.first().map(|_| own.steady_load()));
            format!("{:?}", (&own.network, own.demand_source(), &own.edit, &own.class, junctions))
        })
    }

    /// Of runs that share their inputs, those that the journal has, and the others. A study can be
    /// large, so only what `keep` makes of it is kept.
    fn prepare<T>(
        &self,
        runs: Vec<usize>,
        journal: &dyn Journal,
        keep: impl Fn(Study) -> T,
    ) -> Result<(Numbered<Finished>, Vec<Group<T>>)> {
        let inputs = Inputs::read(&self.scenarios[runs[0]])?;
        let (mut finished, mut waiting, mut checksums) =
            (Vec::new(), Vec::new(), Checksums::default());
        // Equilibria are known by the identity of the first run that needs them.
        let mut first_runs = BTreeMap::new();
        for index in runs {
            let study = Study::new(&self.scenarios[index], &inputs)?;
            let mut bundle = JobBundle::new(&self.scenarios[index], study.sources())?;
            bundle.identity = checksums.identity(&bundle)?;
            if let Some(mut run) = journal.find(&bundle.identity) {
                run.summary.sources = study.sources().into();
                finished.push((index, run));
                continue;
            }
            let first = first_runs.entry(study.timeline_key()).or_insert(bundle.identity.clone());
            bundle.timeline_key.clone_from(first);
            waiting.push((index, (bundle, keep(study))));
        }
        Ok((finished, grouped(waiting, |(_, (bundle, _))| bundle.timeline_key.clone())))
    }

    /// A shard's runs in order, and how many of them the journal had.
    fn finish(
        &self,
        shard: Shard,
        journal: &dyn Journal,
        progress: &dyn Progress,
    ) -> Result<(Vec<Finished>, usize)> {
        let (runs, reused) = (shard.runs(self.scenarios.len()), AtomicUsize::new(0));
        let counter = &RunCounter { progress, done: AtomicUsize::new(0), total: runs.len() };
        let with_inputs = |indices: Vec<usize>| {
            let (mut finished, groups) = self.prepare(indices, journal, |study| study)?;
            reused.fetch_add(finished.len(), Ordering::Relaxed);
            counter.add(finished.len());
            let with_timeline = |group: Group<Study>| {
                let (_, (_, first)) = &group[0];
                let solved = first.solve(counter);
                group.into_par_iter().with_max_len(1).map(move |(index, (bundle, study))| {
                    let run = Finished::run(bundle.identity, study, solved.clone(), counter)?;
                    journal.keep(&run)?;
                    counter.add(1);
                    Ok((index, run))
                })
            };
            finished.extend(
                groups.into_par_iter().flat_map(with_timeline).collect::<Result<Vec<_>>>()?,
            );
            Ok(finished)
        };
        counter.add(0);
        let groups = self.by_inputs(runs).into_par_iter();
        let mut finished = groups.map(with_inputs).collect::<Result<Vec<_>>>()?.concat();
        finished.sort_by_key(|(index, _)| *index);
        Ok((finished.into_iter().map(|(_, run)| run).collect(), reused.into_inner()))
    }
}

/// Those of the files that have been read so far.
#[derive(Default)]
struct Checksums(BTreeMap<PathBuf, Checksum>);

impl Checksums {
    /// The version, a run's scenario and its files' checksums.
    fn identity(&mut self, bundle: &JobBundle) -> Result<String> {
        let mut identity = format!("{}\n{}", env!("CARGO_PKG_VERSION"), bundle.scenario);
        for path in bundle.files.values() {
            if !self.0.contains_key(path) {
                let checksum = Checksum::of_file(path)
                    .map_err(|cause| error!(Io: "cannot read the file: {cause}").in_file(path))?;
                self.0.insert(path.clone(), checksum);
            }
            identity += &format!("{}\n", self.0[path]);
        }
        Ok(identity)
    }
}

/// Splits at the commas that are outside brackets.
fn split_values(list: &str) -> Vec<String> {
    let mut depth = 0;
    let is_separator = |symbol| {
        depth += i32::from(matches!(symbol, '[' | '{')) - i32::from(matches!(symbol, ']' | '}'));
        symbol == ',' && depth == 0
    };
    list.split(is_separator).map(|value| value.trim().into()).collect()
}
