//! The Kustomization by which Flux applies a cluster's folder, itself included.

use std::path::{Path, PathBuf};

use holdfast_core::Loose;
use holdfast_core::Object as _;
use serde_json::{Value, json};

use super::{Ground, Survey};
use crate::declared::Kind;
use crate::flux::BOOTSTRAP;
use crate::inputs::{called, find_folder};
use crate::root::Object;

const SYNC_FILE: &str = "flux-system/gotk-sync.yaml";

impl Survey<'_> {
    pub(super) fn sow_bootstraps(&mut self) {
        for (folder, object) in bootstraps(self.ground) {
            let home = self.cluster_at(&folder);
            let seed = self.add_seed(format!("bootstrap {home}"), None);
            self.declare_as_written(&object, &home, seed, false);
        }
    }
}

/// Each with the folder that it applies.
pub fn bootstraps(ground: &Ground) -> Vec<(PathBuf, Object)> {
    let (tree, mut found) = (&ground.context.tree, Vec::new());
    let folder = |path: &str| find_folder(tree, Path::new(""), path.trim_start_matches('/')).ok();
    for (key, objects) in &ground.declarations.files {
        for object in objects {
            let (value, spec) = (object.value(), &object.value()["spec"]);
            if value.kind() == "FluxInstance" && spec["sync"].is_object() {
                let name = spec["sync"]["name"].given().unwrap_or(BOOTSTRAP);
                let made = |it: PathBuf| {
                    (
                        it.clone(),
                        Object::new(usual(&it, name), object.origin.as_ref()),
                    )
                };
                found.extend(spec["sync"]["path"].given().and_then(folder).map(made));
            } else if Kind::of(value) == Some(Kind::Kustomization)
                && value.name() == BOOTSTRAP
                && spec["sourceRef"]["name"] == BOOTSTRAP
            {
                // One whose path is patched in by each cluster is found through that cluster's folder.
                let is_whole = |it: &PathBuf| {
                    spec["path"].given().is_some()
                        && (key.starts_with(it) || !is_included(ground, key))
                };
                found.extend(
                    folder(spec["path"].text())
                        .filter(is_whole)
                        .map(|it| (it, object.clone())),
                );
            }
        }
    }
    // Until `flux bootstrap` has run, this file is only a placeholder.
    for (path, file) in tree
        .files(Path::new(""))
        .filter(|(path, _)| path.ends_with(SYNC_FILE))
    {
        let is_empty = ground.scope.is_searched(path) && file.documents().documents.is_empty();
        if let Some(folder) = path.ancestors().nth(2).filter(|_| is_empty) {
            found.push((
                folder.into(),
                Object::new(usual(folder, BOOTSTRAP), Some(file)),
            ));
        }
    }
    let mut folders = std::collections::HashSet::new();
    found.retain(|(folder, object)| {
        !object
            .origin
            .as_ref()
            .is_some_and(|it| ground.scope.excludes(&it.key))
            && folders.insert(folder.clone())
    });
    found
}

fn is_included(ground: &Ground, key: &PathBuf) -> bool {
    ground
        .packages
        .iter()
        .any(|it| it.folder != key.parent().unwrap_or(key) && it.reach.contains(key))
}

fn usual(folder: &Path, name: &str) -> Value {
    json!({
        "apiVersion": "kustomize.toolkit.fluxcd.io/v1",
        "kind": "Kustomization",
        "metadata": {"name": name, "namespace": BOOTSTRAP},
        "spec": {"path": called(folder), "prune": true, "sourceRef": {"kind": "GitRepository", "name": BOOTSTRAP}},
    })
}
