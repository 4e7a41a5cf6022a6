//! What a root reads, which tells whether it has changed and which files are spoken for.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use holdfast_source::{Content, File, Found, Lost, Standing, Tree};
use serde_json::Value;

use super::failure::{Failure, Result};
use super::tools::Key;

/// Links that lead to more links could otherwise multiply without end.
const MAX_LINKED_FOLDERS: usize = 256;

#[derive(Default)]
pub struct Inputs {
    /// Of two files that set one field, the later is likelier to win.
    pub files: Vec<Arc<File>>,
    seen: HashSet<PathBuf>,
    /// Files that belong to it, although its owner passes over them.
    pub skipped: Vec<PathBuf>,
    /// Manifests that lie in a chart's folder, and of which the chart makes nothing.
    pub bystanders: HashSet<PathBuf>,
    /// The folders of its kustomizations and charts.
    pub folders: Vec<PathBuf>,
    settings: Vec<String>,
}

impl Inputs {
    pub fn read(&mut self, file: &Arc<File>) -> Result<Arc<Content>> {
        if file.standing != Standing::Fetched && self.seen.insert(file.key.clone()) {
            self.files.push(Arc::clone(file));
        }
        let content = file.content().map(Arc::clone);
        content.map_err(|cause| Failure::broken(cause).at(&file.name, None))
    }

    /// The file's first document, or null.
    pub fn read_value(&mut self, file: &Arc<File>) -> Result<Value> {
        self.read(file)?;
        let parsed = file.documents();
        match parsed.problems.first() {
            Some(problem) => Err(problem.clone().into()),
            None => Ok((parsed.documents.first()).map_or(Value::Null, |it| it.value.clone())),
        }
    }

    /// Something besides a file that decides what is rendered.
    pub fn setting(&mut self, value: impl ToString) {
        self.settings.push(value.to_string());
    }

    pub fn keys(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().map(|it| &it.key).chain(&self.skipped)
    }

    /// `anchor` is left out of the paths, so that a copy of a folder equals the folder.
    pub fn fingerprint(&self, anchor: &Path) -> String {
        let mut key = Key::default();
        self.settings.iter().for_each(|it| key.add(it));
        for file in &self.files {
            let path = file.key.strip_prefix(anchor).unwrap_or(&file.key);
            key.add(path.as_os_str().as_encoded_bytes());
            key.add(file.content().map_or([0; 32], |it| it.digest));
        }
        key.finish()
    }
}

/// `named` is the path as it was written.
pub fn find_file<'a>(tree: &'a Tree, folder: &Path, named: &str) -> Result<&'a Arc<File>> {
    match tree.find(&folder.join(named)) {
        Ok((_, Found::File(file))) => Ok(file),
        Ok(_) => Err(Failure::broken(format!("{named} is a folder, not a file"))),
        Err(lost) => Err(Failure::broken(format!("{named} {lost}"))),
    }
}

/// The folder's path without links.
pub fn find_folder(tree: &Tree, folder: &Path, named: &str) -> Result<PathBuf> {
    match tree.find(&folder.join(named)) {
        Ok((real, Found::Folder)) => Ok(real),
        Ok(_) => Err(Failure::broken(format!("{named} is a file, not a folder"))),
        Err(lost) => Err(Failure::broken(format!("{named} {lost}"))),
    }
}

/// The files below a folder, by their paths from it, with links followed.
pub fn walk(tree: &Tree, folder: &Path) -> Vec<(PathBuf, std::result::Result<Arc<File>, Lost>)> {
    let mut found = Vec::new();
    let mut folders = vec![(PathBuf::new(), folder.to_owned())];
    let mut links = 0..MAX_LINKED_FOLDERS;
    while let Some((prefix, folder)) = folders.pop() {
        for path in tree.paths(&folder) {
            let below = prefix.join(path.strip_prefix(&folder).unwrap_or(path));
            match tree.find(path) {
                Ok((_, Found::File(file))) => found.push((below, Ok(Arc::clone(file)))),
                Ok((real, _)) if !path.starts_with(&real) && links.next().is_some() => {
                    folders.push((below, real));
                }
                Ok(_) => found.push((below, Err(Lost::Loop))),
                Err(lost) => found.push((below, Err(lost))),
            }
        }
    }
    found.sort_by(|one, other| one.0.cmp(&other.0));
    found
}

/// What a path is called in a message.
pub fn called(path: &Path) -> String {
    match path.to_string_lossy() {
        name if name.is_empty() => ".".into(),
        name => name.into(),
    }
}

/// With `is_by_parts`, only `**` matches a slash.
pub fn glob(pattern: &str, is_by_parts: bool) -> Result<globset::GlobMatcher> {
    let built = globset::GlobBuilder::new(pattern)
        .literal_separator(is_by_parts)
        .build();
    let glob = built.map_err(|error| Failure::broken(error.to_string()))?;
    // Unlike a set, a single matcher panics if it grows too large.
    globset::GlobSet::new([&glob]).map_err(|error| Failure::broken(error.to_string()))?;
    Ok(glob.compile_matcher())
}
