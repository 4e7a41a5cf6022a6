//! A repository's files at one moment. No path or link leads out of it.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Bound;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::file::File;
use super::links::MAX_HOPS;

#[derive(Clone, Default)]
pub struct Tree {
    /// Where the working tree lies. It is empty for a tree that was put together.
    pub top: PathBuf,
    pub(super) entries: BTreeMap<PathBuf, Entry>,
}

#[derive(Clone)]
pub(super) enum Entry {
    File(Arc<File>),
    Link(PathBuf),
    /// A submodule whose files are not at hand, with its commit.
    Submodule(String),
    /// Files of another source that are not at hand, with what to say of a path among them.
    Gap(String),
}

pub enum Found<'a> {
    File(&'a Arc<File>),
    Folder,
}

/// Why a path leads nowhere.
#[derive(Debug, PartialEq, Eq)]
pub enum Lost {
    Missing,
    Outside,
    Loop,
    InSubmodule(PathBuf, String),
    InGap(String),
}

impl fmt::Display for Lost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing => f.write_str("does not exist"),
            Self::Outside => f.write_str("leads outside the repository"),
            Self::Loop => f.write_str("is a loop of symbolic links"),
            Self::InGap(cause) => f.write_str(cause),
            Self::InSubmodule(path, commit) => write!(
                f,
                "is in the submodule {}, whose commit {commit:.12} is not at hand; run `git \
                 submodule update --init`",
                path.display()
            ),
        }
    }
}

impl Tree {
    pub fn of_files(files: impl IntoIterator<Item = (PathBuf, Arc<File>)>) -> Self {
        let entries = files.into_iter().map(|(at, file)| (at, Entry::File(file)));
        Self {
            top: PathBuf::new(),
            entries: entries.collect(),
        }
    }

    pub fn filtered(&self, keep: impl Fn(&Path) -> bool) -> Self {
        let mut tree = self.clone();
        tree.entries.retain(|path, _| keep(path));
        tree
    }

    /// Copies the file or the folder `from` of another tree to `to`.
    pub fn graft(&mut self, to: PathBuf, other: &Self, from: &Path) {
        for (path, entry) in other.below(from) {
            let below = path.strip_prefix(from).unwrap_or(path);
            self.entries.insert(to.join(below), entry.clone());
        }
        (self.entries).extend(other.entries.get(from).map(|it| (to, it.clone())));
    }

    pub fn leave_gap(&mut self, at: PathBuf, cause: String) {
        self.entries.insert(at, Entry::Gap(cause));
    }

    pub fn gaps<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = (&'a PathBuf, &'a String)> {
        self.below(folder).filter_map(|(path, entry)| match entry {
            Entry::Gap(cause) => Some((path, cause)),
            _ => None,
        })
    }

    /// What a path leads to, and its path without links or `..`.
    pub fn find(&self, path: &Path) -> Result<(PathBuf, Found<'_>), Lost> {
        let real = self.follow(PathBuf::new(), path, &mut (0..MAX_HOPS))?;
        let found = match self.entries.get(&real) {
            Some(Entry::File(file)) => Found::File(file),
            _ if self.below(&real).next().is_some() || real.as_os_str().is_empty() => Found::Folder,
            _ => return Err(Lost::Missing),
        };
        Ok((real, found))
    }

    pub fn file(&self, path: &Path) -> Option<&Arc<File>> {
        match self.find(path) {
            Ok((_, Found::File(file))) => Some(file),
            _ => None,
        }
    }

    /// The files at any depth, in order, without those that only a link leads to.
    pub fn files<'a>(
        &'a self,
        folder: &'a Path,
    ) -> impl Iterator<Item = (&'a Path, &'a Arc<File>)> {
        self.below(folder).filter_map(|(path, entry)| match entry {
            Entry::File(file) => Some((path.as_path(), file)),
            _ => None,
        })
    }

    /// The paths of the files, links and absent submodules at any depth, in order.
    pub fn paths<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a Path> {
        self.below(folder).map(|(path, _)| path.as_path())
    }

    fn below<'a>(&'a self, folder: &Path) -> impl Iterator<Item = (&'a PathBuf, &'a Entry)> {
        let after = (Bound::Excluded(folder), Bound::Unbounded);
        let entries = self.entries.range::<Path, _>(after);
        entries.take_while(move |(path, _)| path.starts_with(folder))
    }

    fn follow(
        &self,
        mut reached: PathBuf,
        path: &Path,
        hops: &mut impl Iterator<Item = usize>,
    ) -> Result<PathBuf, Lost> {
        for part in path.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir if reached.pop() => {}
                Component::Normal(name) => {
                    reached.push(name);
                    match self.entries.get(&reached) {
                        Some(Entry::Link(target)) => {
                            hops.next().ok_or(Lost::Loop)?;
                            reached.pop();
                            reached = self.follow(reached, target, hops)?;
                        }
                        Some(Entry::Submodule(commit)) => {
                            return Err(Lost::InSubmodule(reached, commit.clone()));
                        }
                        Some(Entry::Gap(cause)) => return Err(Lost::InGap(cause.clone())),
                        Some(Entry::File(_)) | None => {}
                    }
                }
                _ => return Err(Lost::Outside),
            }
        }
        Ok(reached)
    }
}
