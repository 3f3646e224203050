//! Finds the files that a scenario names.

use std::path::{Path, PathBuf};

use crate::error::{Result, error};

/// A path that starts with this is in the folder of public data.
const DATA: &str = "$WARDROP_DATA";
const HOW_TO_GET: &str = "Put the network's files in the subfolder tntp of some folder, and set \
    WARDROP_DATA to that folder. They are at https://github.com/bstabler/TransportationNetworks, \
    unless the scenario's comments name another source";

/// The absolute path of a file that exists.
pub fn find(path: &Path, folder: &Path) -> Result<PathBuf> {
    let (found, advice) = match path.strip_prefix(DATA) {
        Ok(rest) => {
            let unset = || {
                error!(
                    "{} is public data, and WARDROP_DATA is not set. {HOW_TO_GET}",
                    rest.display()
                )
            };
            let data =
                std::env::var_os(&DATA[1..]).filter(|data| !data.is_empty()).ok_or_else(unset)?;
            (Path::new(&data).join(rest), format!(". {HOW_TO_GET}"))
        }
        Err(_) => (folder.join(path), String::new()),
    };
    let missing = |cause| error!("cannot find {}: {cause}{advice}", found.display());
    found.metadata().map_err(missing)?;
    // Only the folder is resolved, since the files beside a link are found by the link's own name.
    let (Some(parent), Some(name)) = (found.parent(), found.file_name()) else { return Ok(found) };
    Ok(parent.join(".").canonicalize().map_err(missing)?.join(name))
}
