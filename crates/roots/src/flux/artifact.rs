//! An ArtifactGenerator, which puts a source together from parts of others.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use holdfast_core::Loose;
use holdfast_source::{File, Tree};
use holdfast_yaml as yaml;
use serde_json::Value;

use crate::failure::Result;
use crate::inputs::glob;
use crate::values::merge;

type Files = BTreeMap<PathBuf, Arc<File>>;

/// `None` if a part of it is not in this repository.
pub fn generate(
    spec: &Value,
    name: &str,
    resolve: &dyn Fn(&Value) -> Option<Arc<Tree>>,
) -> Option<Result<Tree>> {
    let artifact = spec["artifacts"]
        .items()
        .iter()
        .find(|it| it["name"] == name)?;
    let mut files = Files::new();
    for step in artifact["copy"].items() {
        let (alias, from) = split(step["from"].text())?;
        let source = spec["sources"]
            .items()
            .iter()
            .find(|it| it["alias"] == alias)?;
        let tree = resolve(source).filter(|_| step["strategy"] != "Extract")?;
        if let Err(failure) = copy(&tree, from, split(step["to"].text())?.1, step, &mut files) {
            return Some(Err(failure));
        }
    }
    Some(Ok(Tree::of_files(files)))
}

/// `@alias/path`.
fn split(text: &str) -> Option<(&str, &str)> {
    let text = text.strip_prefix('@')?;
    let (alias, path) = text.split_once('/').unwrap_or((text, ""));
    Some((alias, path.trim_start_matches("./")))
}

/// The path's names, so that it stays below wherever it is joined to.
pub fn plain(path: &str) -> impl Iterator<Item = Component<'_>> {
    let parts = Path::new(path).components();
    parts.filter(|it| matches!(it, Component::Normal(_)))
}

/// As `cp -r` would.
fn copy(tree: &Tree, from: &str, to: &str, step: &Value, files: &mut Files) -> Result<()> {
    let is_fixed = |part: &Component| {
        !part
            .as_os_str()
            .to_string_lossy()
            .contains(['*', '?', '[', '{'])
    };
    let (fixed, into): (PathBuf, PathBuf) = (
        plain(from).take_while(is_fixed).collect(),
        plain(to).collect(),
    );
    let is_pattern = !plain(from).all(|it| is_fixed(&it));
    let pattern = glob(if is_pattern { from } else { "**" }, true)?;
    let excluded: Vec<_> = step["exclude"]
        .texts()
        .map(|it| glob(it, true))
        .collect::<Result<_>>()?;
    let single = tree.file(&fixed).map(|file| (fixed.as_path(), file));
    let stem = if is_pattern {
        &fixed
    } else {
        fixed.parent().unwrap_or(&fixed)
    };
    for (path, file) in tree.files(&fixed).chain(single) {
        let below = path.strip_prefix(stem).unwrap_or(path);
        let spellings = [path, below, Path::new(path.file_name().unwrap_or_default())];
        if !pattern.is_match(path)
            || excluded
                .iter()
                .any(|glob| spellings.iter().any(|it| glob.is_match(it)))
        {
            continue;
        }
        let is_renamed = single.is_some() && !(to.is_empty() || to.ends_with('/'));
        let target = if is_renamed {
            into.clone()
        } else {
            into.join(below)
        };
        let under = files.get(&target).filter(|_| step["strategy"] == "Merge");
        let file = under
            .and_then(|it| merged(it, file))
            .unwrap_or_else(|| Arc::clone(file));
        files.insert(target, file);
    }
    Ok(())
}

fn merged(under: &File, over: &File) -> Option<Arc<File>> {
    let mut value = under.documents().documents.first()?.value.clone();
    merge(&mut value, &over.documents().documents.first()?.value);
    Some(Arc::new(over.rewritten(yaml::to_yaml(&[value]).into())))
}
