//! The source's imports run one way, as `docs/architecture.md` says.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::common::shipped;

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] });
    files.filter(|path| path.extension().is_some_and(|ending| ending == "rs")).collect()
}

/// Each module's path, with its code but for its tests and comments.
fn modules() -> BTreeMap<Vec<String>, String> {
    let root = PathBuf::from(shipped("src"));
    let module = |path: PathBuf| {
        let relative = path.strip_prefix(&root).unwrap().with_extension("");
        let names = relative.iter().map(|name| name.to_str().unwrap().to_owned());
        let text = std::fs::read_to_string(&path).unwrap();
        let lines = text.lines().take_while(|line| *line != "#[cfg(test)]");
        let code: Vec<_> = lines.filter(|line| !line.trim_start().starts_with("//")).collect();
        (names.filter(|name| name != "mod").collect(), code.join("\n"))
    };
    files_in(&root).into_iter().map(module).collect()
}

/// The paths that follow a prefix such as `crate::`, with the first name of each in a list.
fn paths_after(code: &str, prefix: &str) -> Vec<Vec<String>> {
    let is_name = |symbol: char| symbol.is_alphanumeric() || symbol == '_';
    let mut paths = Vec::new();
    for rest in code.split(prefix).skip(1) {
        let (path, rest) = rest.split_at(rest.find(|c| !is_name(c) && c != ':').unwrap_or(0));
        let path: Vec<_> = path.split("::").filter(|name| !name.is_empty()).collect();
        let list = rest.strip_prefix('{').and_then(|list| list.split('}').next()).unwrap_or("");
        for item in list.split(',') {
            let name = item.trim().split("::").next().filter(|name| !name.is_empty());
            paths.push(path.iter().copied().chain(name).map(String::from).collect());
        }
    }
    paths
}

#[test]
fn a_folder_imports_only_from_the_rows_above_it() {
    let page = std::fs::read_to_string(shipped("docs/architecture.md")).unwrap();
    let table = page.lines().skip_while(|line| !line.starts_with("| Folder"));
    let rows = table.take_while(|line| line.starts_with('|')).map(|line| line.split('|').nth(1));
    let folders: Vec<_> = rows.flat_map(|cell| cell.unwrap().split('`').nth(1)).collect();
    let row = |name: &str| folders.iter().position(|folder| *folder == name);
    for (module, code) in modules() {
        if ["lib", "main"].contains(&module[0].as_str()) {
            continue;
        }
        let own = row(&module[0]).unwrap_or_else(|| panic!("{} is not in the table", module[0]));
        for path in paths_after(&code, "crate::").iter().filter(|path| !path.is_empty()) {
            assert!(row(&path[0]).is_none_or(|other| other <= own), "{module:?} imports {path:?}");
        }
    }
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let modules = modules();
    let imports = |(module, code): (&Vec<String>, &String)| {
        let parent = &module[..module.len() - 1];
        let near = paths_after(code, "super::").into_iter().map(|path| [parent, &path].concat());
        let file_of = |path: Vec<String>| {
            (1..=path.len())
                .rev()
                .map(|end| path[..end].to_vec())
                .find(|own| modules.contains_key(own))
        };
        // A folder's own file belongs with those in it.
        let files = paths_after(code, "crate::").into_iter().chain(near).filter_map(file_of);
        let others = files.filter(|file| !module.starts_with(file) && !file.starts_with(module));
        (module.clone(), others.collect::<BTreeSet<_>>())
    };
    let mut left: BTreeMap<_, _> = modules.iter().map(imports).collect();
    // Files that import none of those left, or that none of them imports, are in no circle.
    while let Some(end) = left
        .keys()
        .find(|&file| {
            left[file].iter().all(|other| !left.contains_key(other))
                || left.values().all(|imports| !imports.contains(file))
        })
        .cloned()
    {
        left.remove(&end);
    }
    assert!(left.is_empty(), "{:?}", left.keys());
}
