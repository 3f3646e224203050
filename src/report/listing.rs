//! The list of the files that wardrop wrote into a folder, and of the job that wrote each.

use std::fmt;
use std::path::{Component, Path, PathBuf};

use crate::io::checksum::Checksum;

/// The first of these files that results have shows which command wrote them.
const MARKS: [&str; 5] = ["sweep.csv", "scenario.toml", "rates.csv", "periods.csv", "summary.json"];

/// A line of the list.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Listed {
    pub name: String,
    pub checksum: String,
    /// Version 0.1 did not note it.
    pub job: Option<String>,
}

impl Listed {
    pub fn parse(line: &str) -> Option<Self> {
        let (file, job) =
            line.split_once('\t').map_or((line, None), |(file, job)| (file, Some(job)));
        let (checksum, name) = file.split_once(' ')?;
        let is_plain = Path::new(name).file_name().is_some_and(|plain| plain == name);
        is_plain.then(|| Self {
            name: name.into(),
            checksum: checksum.into(),
            job: job.map(String::from),
        })
    }

    /// Whether the file in a folder is still as it was written.
    pub fn is_intact(&self, folder: &Path) -> bool {
        let path = folder.join(&self.name);
        path.symlink_metadata().is_ok_and(|metadata| metadata.is_file())
            && Checksum::of_file(&path).is_ok_and(|found| found.to_string() == self.checksum)
    }
}

impl fmt::Display for Listed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.checksum, self.name)?;
        self.job.iter().try_for_each(|job| write!(f, "\t{job}"))
    }
}

/// What sort of results these files are, if any.
pub fn sort_of<'a>(names: impl Iterator<Item = &'a str> + Clone) -> Option<&'static str> {
    MARKS.into_iter().find(|&mark| names.clone().any(|name| name == mark))
}

/// A command on an input. The input is given as seen from the folder, so that the two can be moved
/// together.
pub fn job_name(command: &str, input: &Path, folder: &Path) -> String {
    let seen = match input.exists() {
        true => {
            let (input, folder) = (resolved(input), resolved(folder));
            let shared =
                input.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
            let up = folder.components().skip(shared).map(|_| Component::ParentDir);
            up.chain(input.components().skip(shared)).collect()
        }
        false => input.to_owned(),
    };
    format!("{command} {}", seen.to_string_lossy().replace(char::is_control, " "))
}

/// The absolute path with no links, as far as it exists.
fn resolved(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or(path.into());
    let known = |ancestor: &Path| {
        Some(ancestor.canonicalize().ok()?.join(path.strip_prefix(ancestor).ok()?))
    };
    path.ancestors().find_map(known).unwrap_or(path.clone())
}
