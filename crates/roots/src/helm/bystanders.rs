//! Manifests that only share a folder with a chart, as they do if the chart is at a repository's top.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use holdfast_core::{Loose, Object as _};
use holdfast_source::{File, Lost, Standing, has_manifest_extension};

const HELMS_OWN: [&str; 3] = ["templates", "crds", "charts"];

/// `files` are all in a chart's folder, by their paths there.
pub fn bystanders(files: &[(PathBuf, Result<Arc<File>, Lost>)]) -> Vec<PathBuf> {
    let files = || {
        files
            .iter()
            .filter_map(|(path, it)| Some((path, it.as_ref().ok()?)))
    };
    // A template may read any file with `.Files`, by a name that it or the values hold.
    let is_named = |top: &str| {
        let readers = files()
            .filter(|(path, _)| path.starts_with("templates") || path.as_os_str() == "values.yaml");
        let texts: Vec<_> = readers
            .filter_map(|(_, it)| Some(it.content().ok()?.text()))
            .collect();
        let is_in = |word: &str| texts.iter().any(|it| it.contains(word));
        is_in(".Files") && (is_in(top) || is_in(".Files.Glob \"*"))
    };
    let mut is_read = HashMap::new();
    let found = files().filter(|(path, file)| {
        let top = path
            .iter()
            .next()
            .and_then(|it| it.to_str())
            .unwrap_or_default();
        file.standing == Standing::Own
            && !HELMS_OWN.contains(&top)
            && has_manifest_extension(path)
            && is_manifest(file)
            && !*is_read.entry(top).or_insert_with(|| is_named(top))
    });
    found.map(|(_, file)| file.key.clone()).collect()
}

fn is_manifest(file: &File) -> bool {
    let parsed = file.documents();
    let mut objects = parsed.documents.iter().map(|it| &it.value);
    parsed.problems.is_empty()
        && objects.any(|it| it["kind"].given().is_some() && !it.name().is_empty())
}
