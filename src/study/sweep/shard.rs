//! A sweep split among the jobs of a batch scheduler, and put together again.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::design::Design;
use super::finished::Finished;
use crate::io::formats::text::parse_file;
use crate::study::results::record::Record;
use crate::study::results::summary::Summary;
use crate::support::error::{Error, Result, error};

const SHARD_LIMIT: usize = 100_000;
/// How many missing shards an error lists.
const NAMED_LIMIT: usize = 50;

/// One of several parts of a sweep, written `I/N` and counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    number: usize,
    count: usize,
}

impl Shard {
    pub(crate) const WHOLE: Self = Self { number: 1, count: 1 };

    /// Its runs. They are dealt out in turn, since neighbours tend to take equally long.
    pub(crate) fn runs(self, total: usize) -> impl ExactSizeIterator<Item = usize> {
        (self.number - 1..total).step_by(self.count)
    }

    /// The name of its folder, within that of the sweep.
    pub fn folder(self) -> String {
        format!("shard-{}-of-{}", self.number, self.count)
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parts = text.split_once('/').and_then(|(number, count)| {
            Some(Self { number: number.trim().parse().ok()?, count: count.trim().parse().ok()? })
        });
        parts
            .filter(|shard| (1..=shard.count).contains(&shard.number) && shard.count <= SHARD_LIMIT)
            .ok_or_else(|| error!("write I/N, with I from 1 to N, and N at most {SHARD_LIMIT}"))
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

impl TryFrom<String> for Shard {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

/// What one shard found, with all that a merge needs to know of the sweep.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ShardResults {
    pub(crate) shard: Shard,
    /// Of the version, every run's scenario and its files, wherever those are kept.
    pub(crate) fingerprint: String,
    pub(crate) design: Design,
    pub(crate) runs: Vec<Finished>,
}

impl ShardResults {
    /// The name of its file.
    pub const FILE: &str = "shard.json";

    /// The summaries of its runs.
    pub fn summaries(&self) -> impl Iterator<Item = &Summary> {
        self.runs.iter().map(|run| &run.summary)
    }

    fn read(path: &Path) -> Result<Self> {
        parse_file(path, |text| {
            let mut results: Self = serde_json::from_str(text)
                .map_err(|cause| error!("this is no shard that this version wrote: {cause}"))?;
            results.runs.iter_mut().for_each(Finished::upgrade);
            let is_whole = results.design.is_sound()
                && results.shard.runs(results.design.points.len()).len() == results.runs.len();
            is_whole.then_some(results).ok_or_else(|| error!("the shard lacks some of its runs"))
        })
    }
}

/// The shards' files that a path stands for: itself, the one in it, or those in its folders.
fn shard_files(path: &Path) -> Result<Vec<PathBuf>> {
    if path.is_file() {
        return Ok(vec![path.into()]);
    }
    let entries = path
        .read_dir()
        .map_err(|cause| error!(Io: "cannot read the folder: {cause}").in_file(path))?;
    let folders = entries.flatten().map(|entry| entry.path()).chain([path.into()]);
    let mut files: Vec<_> = folders.map(|folder| folder.join(ShardResults::FILE)).collect();
    files.retain(|file| file.is_file());
    files.sort();
    Ok(files)
}

/// The results of a whole sweep, from the folders of all its shards.
pub fn merge(paths: &[PathBuf]) -> Result<Record> {
    let files = paths.iter().map(|path| shard_files(path)).collect::<Result<Vec<_>>>()?.concat();
    let Some(first_file) = files.first() else {
        return Err(error!(
            "found no {}; `wardrop sweep --shard I/N` writes it",
            ShardResults::FILE
        ));
    };
    let first = ShardResults::read(first_file)?;
    let (count, total) = (first.shard.count, first.design.points.len());
    let mut shards = BTreeMap::from([(first.shard.number, first.runs)]);
    for file in &files[1..] {
        let ShardResults { shard, fingerprint, design, runs } = ShardResults::read(file)?;
        let other = first_file.display();
        if shard.count != count {
            let cause = error!("this is shard {shard}, but {other} is one of {count}");
            return Err(cause.in_file(file));
        }
        if fingerprint != first.fingerprint || design != first.design {
            let cause = error!(
                "this shard and {other} are of different sweeps: their scenarios, varied values, input files or versions differ"
            );
            return Err(cause.in_file(file));
        }
        shards.insert(shard.number, runs);
    }
    let missing = (1..=count).filter(|number| !shards.contains_key(number));
    let mut missing: Vec<_> = missing.map(|number| Shard { number, count }.to_string()).collect();
    if missing.len() > NAMED_LIMIT {
        let more = missing.split_off(NAMED_LIMIT).len();
        missing.push(format!("and {more} more"));
    }
    match &missing[..] {
        [] => {}
        [one] => return Err(error!("shard {one} is missing")),
        several => return Err(error!("these shards are missing: {}", several.join(", "))),
    }
    let mut shards: Vec<_> = shards.into_values().map(Vec::into_iter).collect();
    let runs: Vec<_> = (0..total).filter_map(|run| shards[run % count].next()).collect();
    Ok(first.design.record(Summary::new(), &runs, 0))
}
