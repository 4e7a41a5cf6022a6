//! A source that is a folder of plain manifests.

use std::path::Path;

use holdfast_core::Loose;
use holdfast_source::{Standing, Tree};
use holdfast_yaml as yaml;
use serde_json::Value;

use crate::failure::{Failure, Result};
use crate::inputs::{find_file, glob};
use crate::root::Object;
use crate::work::Work;

const SKIP: &str = "+argocd:skip-file-rendering";

pub fn read(work: &mut Work, tree: &Tree, folder: &Path, settings: &Value) -> Result<Vec<Object>> {
    let pattern = |key: &str| settings[key].given().map(|it| glob(it, false)).transpose();
    let (include, exclude) = (pattern("include")?, pattern("exclude")?);
    let (mut objects, mut failure) = (Vec::new(), None);
    for path in tree.paths(folder) {
        let below = path.strip_prefix(folder).unwrap_or(path);
        let extension = path
            .extension()
            .and_then(|it| it.to_str())
            .unwrap_or_default();
        if !["yaml", "yml", "json", "jsonnet"].contains(&extension)
            || (settings["recurse"] != true && below.iter().count() > 1)
            || include.as_ref().is_some_and(|it| !it.is_match(below))
            || exclude.as_ref().is_some_and(|it| it.is_match(below))
        {
            continue;
        }
        let found = find_file(tree, Path::new(""), &path.to_string_lossy());
        let (file, content) = match found.and_then(|it| Ok((it, work.inputs.read(it)?))) {
            Ok(read) => read,
            Err(cause) => {
                failure.get_or_insert(cause);
                continue;
            }
        };
        if content.text().contains(SKIP) {
            continue;
        } else if extension == "jsonnet" {
            let cause = Failure::broken("it has Jsonnet, which holdfast does not evaluate");
            failure.get_or_insert(cause.at(&file.name, None));
            continue;
        }
        let reading = yaml::examine(&file.name, &content.bytes);
        if reading.meant_as_manifest {
            // Argo CD syncs nothing if one file is broken, and an object in it must not seem deleted.
            failure = failure.or(reading.parsed.problems.first().cloned().map(Into::into));
            let documents = reading.parsed.documents.into_iter();
            objects.extend(documents.map(|it| Object::of(it, Some(file))));
        }
    }
    if tree
        .files(folder)
        .any(|(_, file)| file.standing != Standing::Fetched)
    {
        work.inputs.folders.push(folder.into());
    }
    failure.map_or(Ok(objects), Err)
}
