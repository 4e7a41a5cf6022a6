//! Kustomize patches, which look like manifests but are only parts of one.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use holdfast_yaml as yaml;
use serde_json::Value;

use super::Source;

/// The paths of the files that the kustomizations among the sources use as patches.
pub fn kustomize_patches(sources: &[Source]) -> HashSet<PathBuf> {
    let mut patches = HashSet::new();
    for source in sources {
        if source
            .path
            .file_stem()
            .is_none_or(|stem| stem != "kustomization")
        {
            continue;
        }
        let kustomization = yaml::parse_value(&source.file.text).unwrap_or_default();
        let listed = ["patches", "patchesStrategicMerge"].map(|key| kustomization[key].as_array());
        for patch in listed.into_iter().flatten().flatten() {
            if let Some(Value::String(name)) = patch.get("path").or(Some(patch)) {
                patches.insert(beside(&source.path, name));
            }
        }
    }
    patches
}

fn beside(file: &Path, relative: &str) -> PathBuf {
    let mut path = file.with_file_name("");
    for part in Path::new(relative).components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if path.file_name().is_some() => drop(path.pop()),
            part => path.push(part),
        }
    }
    path
}
