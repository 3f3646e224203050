//! The example scenarios and their networks, which every installed copy carries.

use std::path::PathBuf;

use include_dir::{Dir, include_dir};

static BUNDLED: [(&str, Dir); 2] = [
    ("scenarios", include_dir!("$CARGO_MANIFEST_DIR/scenarios")),
    ("networks", include_dir!("$CARGO_MANIFEST_DIR/networks")),
];

/// One folder of examples.
#[derive(Debug)]
pub struct ExampleFolder {
    /// Where it belongs, relative to the others.
    pub path: PathBuf,
    /// Each with its name.
    pub files: Vec<(&'static str, &'static [u8])>,
}

/// Every folder of examples.
pub fn examples() -> Vec<ExampleFolder> {
    let mut waiting: Vec<_> = BUNDLED.iter().map(|(root, folder)| (root, folder)).collect();
    let mut folders = Vec::new();
    while let Some((root, folder)) = waiting.pop() {
        waiting.extend(folder.dirs().map(|inner| (root, inner)));
        let files = folder
            .files()
            .filter_map(|file| Some((file.path().file_name()?.to_str()?, file.contents())));
        folders.push(ExampleFolder {
            path: PathBuf::from(root).join(folder.path()),
            files: files.collect(),
        });
    }
    folders
}
