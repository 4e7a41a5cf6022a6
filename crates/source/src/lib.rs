//! Manifests from files, folders, standard input and Git.

mod checkout;
mod file;
mod git;
mod history;
mod links;
mod patches;
mod places;
mod sift;
mod tree;
mod walk;

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use checkout::{Base, Checkout};
pub use file::{Content, File, Standing};
pub use git::Repository;
pub use history::History;
use holdfast_yaml::{self as yaml, MAX_FILE_BYTES, Parsed, Reading, SourceFile};
pub use links::resolve;
pub use patches::kustomize_patches;
pub use places::{real, shown, top_of};
use rayon::prelude::*;
pub use sift::is_policy_test;
pub use tree::{Found, Lost, Tree};
pub use walk::has_manifest_extension;

/// What the reports call standard input.
const STDIN: &str = "<stdin>";

/// What a folder is searched for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Search {
    /// Among whatever else a repository holds.
    Manifests,
    /// Policies or facts. One that is passed over lets writes through, so nothing is guessed.
    Rules,
}

/// One file that was read.
pub struct Source {
    pub file: Arc<SourceFile>,
    pub path: PathBuf,
    /// Its path below the folder that was given, which is the same in an old and a new tree.
    pub key: PathBuf,
    /// It was named outright, not found in a folder.
    pub named: bool,
    pub parsed: Parsed,
    /// It was found in a folder and is no manifest.
    pub passed_over: bool,
}

impl Source {
    /// A tree's file, as a search of its folder would have found it.
    pub fn of(file: &File) -> Self {
        let reading = match file.content() {
            Ok(content) => yaml::examine(&file.name, &content.bytes),
            Err(cause) => yaml::unreadable(&file.name, cause.into()),
        };
        let (path, key) = (file.name.clone().into(), file.key.clone());
        Self::new(reading, path, key, false, Search::Manifests)
    }

    fn new(mut reading: Reading, path: PathBuf, key: PathBuf, named: bool, search: Search) -> Self {
        let passed_over = !named && sift::pass_over(&path, &mut reading, search);
        Self {
            file: reading.file,
            path,
            key,
            named,
            parsed: reading.parsed,
            passed_over,
        }
    }
}

/// Every object under the paths, in a stable order. `-` is standard input.
pub fn read_paths(paths: &[PathBuf]) -> Parsed {
    objects_of(read_sources(paths))
}

/// Like [`read_paths`], for the paths of `--policies` and `--facts`.
pub fn read_rules(paths: &[PathBuf]) -> Parsed {
    objects_of(read_entries(
        walk::entries(paths, Search::Rules, None),
        Search::Rules,
    ))
}

fn objects_of(sources: Vec<Source>) -> Parsed {
    let mut all = Parsed::default();
    for mut source in sources {
        // Test cases are kept beside the policies.
        let documents = &mut source.parsed.documents;
        documents.retain(|it| source.named || !is_policy_test(&it.value));
        all.append(source.parsed);
    }
    all
}

/// Like [`read_paths`], file by file.
pub fn read_sources(paths: &[PathBuf]) -> Vec<Source> {
    read_entries(
        walk::entries(paths, Search::Manifests, None),
        Search::Manifests,
    )
}

/// The files in the folder itself, without those of its subfolders.
pub fn read_folder(folder: &Path) -> Vec<Source> {
    read_entries(
        walk::walk(folder, Some(1), Search::Rules, None).collect(),
        Search::Rules,
    )
}

fn read_entries(entries: Vec<walk::Entry>, search: Search) -> Vec<Source> {
    let read = |entry: walk::Entry| {
        let reading = match entry.error {
            Some(message) => yaml::unreadable(&entry.path.to_string_lossy(), message),
            None => read_file(&entry.path),
        };
        Source::new(reading, entry.path, entry.key, entry.named, search)
    };
    // A server that loads a few policies should not start a thread pool for them.
    if entries.len() > 16 {
        entries.into_par_iter().map(read).collect()
    } else {
        entries.into_iter().map(read).collect()
    }
}

fn read_file(path: &Path) -> Reading {
    let (name, bytes) = if path == Path::new("-") {
        (STDIN.into(), read_to_limit(io::stdin(), 0))
    } else {
        let bytes =
            std::fs::File::open(path).and_then(|file| read_to_limit(&file, file.metadata()?.len()));
        (path.to_string_lossy(), bytes)
    };
    match bytes {
        Ok(bytes) => yaml::examine(&name, &bytes),
        Err(error) => yaml::unreadable(&name, format!("cannot be read: {error}")),
    }
}

/// Stops one byte past the limit, which is enough for `manifest` to refuse the file.
fn read_to_limit(input: impl Read, expected: u64) -> io::Result<Vec<u8>> {
    let limit = MAX_FILE_BYTES as u64 + 1;
    let mut bytes = Vec::with_capacity(expected.min(limit) as usize + 1);
    input.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}
