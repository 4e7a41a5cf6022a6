//! A folder that has no kustomization.

use std::path::{Path, PathBuf};

use holdfast_source::{Lost, Tree};
use serde_json::{Value, json};

use super::{FILE_NAMES, file_in};
use crate::failure::Failure;
use crate::inputs::{called, walk};

/// The one that Flux writes: every YAML file, but a subfolder that has a kustomization as a whole.
pub fn listing(tree: &Tree, folder: &Path) -> Value {
    let mut resources: Vec<PathBuf> = Vec::new();
    for (path, found) in walk(tree, folder) {
        if resources.last().is_some_and(|it| path.starts_with(it)) {
            continue;
        }
        let above = path.ancestors().skip(1).filter(|it| *it != Path::new(""));
        let whole = above
            .filter(|it| file_in(tree, &folder.join(it)).is_some())
            .last();
        let is_yaml = path
            .extension()
            .is_some_and(|it| it == "yaml" || it == "yml");
        // Flux leaves submodules out unless it is told otherwise.
        let is_there = !matches!(found, Err(Lost::InSubmodule(..)));
        resources.extend(
            whole
                .map(Into::into)
                .or((is_yaml && is_there).then_some(path)),
        );
    }
    let named = resources.iter().map(|it| format!("./{}", it.display()));
    json!({"resources": Value::from_iter(named)})
}

pub fn lack(tree: &Tree, folder: &Path) -> Failure {
    let path = folder.join(FILE_NAMES[0]);
    Failure::broken(match tree.find(&path) {
        Err(Lost::Missing) | Ok(_) => format!("{} has no kustomization", called(folder)),
        Err(lost) => format!("{} {lost}", path.display()),
    })
}
