//! Reads the files of `--policies` and `--facts`. One that is passed over lets writes through, so
//! nothing is guessed, and `.gitignore` does not count.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read};
use std::ops::RangeInclusive;
use std::path::{Component, Path, PathBuf};

use holdfast_core::{Object, Problem};
use holdfast_yaml::{self as yaml, Document, MAX_FILE_BYTES, Parsed, Reading};
use ignore::WalkBuilder;
use serde_json::Value;

use super::damage;

struct Entry {
    path: PathBuf,
    /// It was named outright, not found in a folder.
    is_named: bool,
}

/// A file that holds nothing is an error, because a write that was cut short leaves one.
pub fn read_policies(paths: &[PathBuf]) -> Parsed {
    read(entries(paths), |reading| {
        let message = "the file holds nothing; to retire its rules, delete it".into();
        Problem {
            file: reading.file.name.clone(),
            line: None,
            message,
        }
        .into()
    })
}

pub fn read_facts(paths: &[PathBuf]) -> Parsed {
    read(entries(paths), |_| Parsed::default())
}

/// Like [`read_facts`], but holds one object at a time. Returns the problems.
pub fn each_fact(paths: &[PathBuf], take: &mut dyn FnMut(Document)) -> Vec<Problem> {
    /// A file that is parsed whole takes twenty times its size.
    const LARGE: RangeInclusive<u64> = 1 << 20..=MAX_FILE_BYTES as u64;
    let mut problems = Vec::new();
    for entry in entries(paths) {
        let is_large = entry
            .path
            .metadata()
            .is_ok_and(|it| LARGE.contains(&it.len()));
        if is_large && let Ok(bytes) = std::fs::read(&entry.path) {
            problems.extend(yaml::each_document(
                &entry.path.to_string_lossy(),
                &bytes,
                take,
            ));
        } else {
            let parsed = read(vec![entry], |_| Parsed::default());
            parsed.documents.into_iter().for_each(&mut *take);
            problems.extend(parsed.problems);
        }
    }
    problems
}

/// The files that [`read_policies`] reads.
pub fn paths(paths: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
    entries(paths).into_iter().map(|it| it.path)
}

fn read(entries: Vec<Entry>, when_empty: impl Fn(&Reading) -> Parsed) -> Parsed {
    let mut all = Parsed::default();
    for Entry { path, is_named } in entries {
        let mut reading = read_file(&path);
        let Parsed {
            documents,
            problems,
        } = &mut reading.parsed;
        if !reading.meant_as_manifest && problems.is_empty() {
            all.append(when_empty(&reading));
        } else if is_named {
            all.append(reading.parsed);
        } else if reading.meant_as_manifest
            || (!path.ends_with("Chart.yaml") && damage::may_be_a_policy(&reading.file.text))
        {
            documents.retain(|it| !is_kept_beside_policies(&it.value));
            all.append(reading.parsed);
        }
    }
    all
}

/// Test cases and tools' settings have a kind, but no cluster stores them.
fn is_kept_beside_policies(object: &Value) -> bool {
    match object.api_version().split('/').next() {
        Some("holdfast.dev") => matches!(object.kind(), "PolicyTest" | "Config"),
        group => matches!(
            group,
            Some("kustomize.config.k8s.io" | "skaffold" | "builtin")
        ),
    }
}

fn read_file(path: &Path) -> Reading {
    let (name, input): (_, io::Result<Box<dyn Read>>) = if path == Path::new("-") {
        ("<stdin>".into(), Ok(Box::new(io::stdin())))
    } else {
        (
            path.to_string_lossy(),
            File::open(path).map(|it| Box::new(it) as _),
        )
    };
    let mut bytes = Vec::new();
    // One byte past the limit is enough for the file to be refused.
    match input.and_then(|it| it.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)) {
        Ok(_) => yaml::examine(&name, &bytes),
        Err(error) => yaml::unreadable(&name, format!("cannot be read: {error}")),
    }
}

/// Sorted within each folder. A file that several paths cover is listed once.
fn entries(paths: &[PathBuf]) -> Vec<Entry> {
    // Code hosts do not match a path with `./` to a repository's files.
    let tidy =
        |path: &Path| PathBuf::from_iter(path.components().filter(|it| *it != Component::CurDir));
    let is_folder = |path: &Path| path != Path::new("-") && path.is_dir();
    let named: HashSet<_> = paths
        .iter()
        .filter(|it| !is_folder(it))
        .map(|it| tidy(it))
        .collect();
    let mut seen = HashSet::new();
    let found = paths.iter().flat_map(|it| {
        if is_folder(it) {
            walk(it)
        } else {
            vec![it.clone()]
        }
    });
    found
        .map(|it| tidy(&it))
        .filter(|it| seen.insert(it.clone()))
        .map(|path| Entry {
            is_named: named.contains(&path),
            path,
        })
        .collect()
}

/// With the places that can't be read and may hide a policy, so that reading them fails.
fn walk(folder: &Path) -> Vec<PathBuf> {
    let is_manifest = |path: &Path| {
        path.extension().is_some_and(|it| {
            ["yaml", "yml", "json"]
                .iter()
                .any(|known| it.eq_ignore_ascii_case(known))
        })
    };
    let walk = WalkBuilder::new(folder)
        .standard_filters(false)
        .follow_links(true)
        .sort_by_file_path(Ord::cmp)
        // A mounted ConfigMap links each file to a copy in a folder that starts with `..`.
        .filter_entry(|it| {
            it.file_name() != ".git" && !it.file_name().as_encoded_bytes().starts_with(b"..")
        })
        .build();
    let found = walk.filter_map(|found| match found {
        Ok(file) => {
            (file.file_type()?.is_file() && is_manifest(file.path())).then(|| file.into_path())
        }
        Err(error) => Some(place_of(&error).unwrap_or(folder).to_owned())
            .filter(|it| error.is_io() && (is_manifest(it) || it.is_dir())),
    });
    found.collect()
}

fn place_of(error: &ignore::Error) -> Option<&Path> {
    match error {
        ignore::Error::WithDepth { err, .. } => place_of(err),
        ignore::Error::WithPath { path, .. } => Some(path),
        _ => None,
    }
}
