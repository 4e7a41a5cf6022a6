//! Which files the given paths stand for.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use ignore::WalkBuilder;

use super::Search;
use super::links::leaves;

pub struct Entry {
    pub path: PathBuf,
    /// The path below the folder that was given, if that is the only one.
    pub key: PathBuf,
    pub named: bool,
    pub error: Option<String>,
}

/// Sorted within each folder. A file that several paths cover is listed once. No link is
/// followed out of `bound`.
pub fn entries(paths: &[PathBuf], search: Search, bound: Option<&Path>) -> Vec<Entry> {
    let files = paths.iter().filter(|path| !is_folder(path));
    let named: HashSet<PathBuf> = files.map(|path| tidy(path)).collect();
    let mut entries = Vec::new();
    for path in paths {
        if is_folder(path) {
            entries.extend(walk(path, None, search, bound));
        } else {
            entries.push(Entry {
                path: tidy(path),
                key: tidy(path),
                named: true,
                error: None,
            });
        }
    }
    let several_folders = paths.len() > named.len() + 1;
    let mut seen = HashSet::new();
    entries.retain_mut(|entry| {
        entry.named = named.contains(&entry.path);
        if several_folders {
            entry.key.clone_from(&entry.path);
        }
        seen.insert(entry.path.clone())
    });
    entries
}

fn is_folder(path: &Path) -> bool {
    path != Path::new("-") && path.is_dir()
}

/// kubectl's three extensions, in any case.
pub fn has_manifest_extension(path: &Path) -> bool {
    let known = ["yaml", "yml", "json"];
    path.extension()
        .is_some_and(|extension| known.iter().any(|it| extension.eq_ignore_ascii_case(it)))
}

/// Without `./`, which code hosts do not match to a repository's files.
fn tidy(path: &Path) -> PathBuf {
    let parts = path.components().filter(|part| *part != Component::CurDir);
    parts.collect()
}

pub fn walk(
    folder: &Path,
    depth: Option<usize>,
    search: Search,
    bound: Option<&Path>,
) -> impl Iterator<Item = Entry> {
    let bound = bound.map(Path::to_owned);
    let in_repository = folder
        .canonicalize()
        .is_ok_and(|folder| folder.ancestors().any(|it| it.join(".git").exists()));
    WalkBuilder::new(folder)
        .standard_filters(false)
        .git_ignore(search == Search::Manifests)
        // Outside a repository, a .gitignore above the folder belongs to something else.
        .require_git(in_repository)
        .parents(in_repository)
        .follow_links(true)
        .max_depth(depth)
        .sort_by_file_path(Ord::cmp)
        // A mounted ConfigMap links each file to a copy in a folder that starts with `..`.
        .filter_entry(move |entry| {
            let name = entry.file_name().as_encoded_bytes();
            let is_outside =
                |bound: &PathBuf| entry.path_is_symlink() && leaves(entry.path(), bound);
            name != b".git" && !name.starts_with(b"..") && !bound.as_ref().is_some_and(is_outside)
        })
        .build()
        .filter_map(move |found| {
            let (path, error) = match found {
                Ok(file) if file.file_type()?.is_file() && has_manifest_extension(file.path()) => {
                    (file.into_path(), None)
                }
                Ok(_) => return None,
                Err(error) => hidden_by(&error, folder)?,
            };
            Some(Entry {
                key: path.strip_prefix(folder).unwrap_or(&path).into(),
                path: tidy(&path),
                named: false,
                error,
            })
        })
}

/// The path and the cause, if the error may hide a manifest. A loop or a stray dead link can't.
fn hidden_by(error: &ignore::Error, folder: &Path) -> Option<(PathBuf, Option<String>)> {
    let path = match error {
        ignore::Error::WithDepth { err, .. } => return hidden_by(err, folder),
        ignore::Error::WithPath { path, .. } => path,
        _ => folder,
    };
    let cause = error.io_error()?;
    (has_manifest_extension(path) || path.is_dir()).then(|| {
        (
            path.into(),
            Some(format!("cannot be read: {}", cause.kind())),
        )
    })
}
