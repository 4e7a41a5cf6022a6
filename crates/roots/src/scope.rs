//! Which of a tree's files were asked about.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Context;
use holdfast_source as source;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

#[derive(Clone)]
pub struct Scope {
    top: PathBuf,
    /// The given paths, from the top.
    paths: HashSet<PathBuf>,
    excluded: Gitignore,
    /// The files that differ from the other side's.
    pub changed: HashSet<PathBuf>,
    /// The folder that ids start from, so that two copies of a folder can be compared.
    pub anchor: PathBuf,
    /// Whether roots are looked for outside the given paths too.
    searches_all: bool,
}

impl Scope {
    pub fn new(top: &Path, paths: &[PathBuf], exclude: &[String]) -> anyhow::Result<Self> {
        let mut rules = GitignoreBuilder::new("");
        for line in exclude {
            let added = rules.add_line(None, line);
            added.with_context(|| format!("cannot exclude {line:?}"))?;
        }
        let key = |path: &PathBuf| Some(source::real(path).strip_prefix(top).ok()?.into());
        Ok(Self {
            top: top.into(),
            paths: paths
                .iter()
                .filter(|it| it.as_os_str() != "-")
                .filter_map(key)
                .collect(),
            excluded: rules.build()?,
            changed: HashSet::new(),
            anchor: PathBuf::new(),
            searches_all: true,
        })
    }

    /// For a side of `--old`, whose other side may lie in the same repository.
    pub fn confined(mut self) -> Self {
        if let [only] = Vec::from_iter(&self.paths)[..] {
            self.anchor = only.clone();
        }
        self.searches_all = false;
        self
    }

    pub fn is_whole(&self) -> bool {
        self.paths.contains(Path::new(""))
    }

    pub fn covers(&self, key: &Path) -> bool {
        key.ancestors().any(|it| self.paths.contains(it))
    }

    /// An object may have moved from or to a changed file, wherever that is.
    pub fn concerns(&self, key: &Path) -> bool {
        self.covers(key) || self.changed.contains(key)
    }

    pub fn is_searched(&self, key: &Path) -> bool {
        self.searches_all || self.covers(key)
    }

    pub fn has_exclusions(&self) -> bool {
        !self.excluded.is_empty()
    }

    pub fn excludes(&self, key: &Path) -> bool {
        self.is_excluded(key, false)
    }

    pub fn excludes_folder(&self, key: &Path) -> bool {
        key != Path::new("") && self.is_excluded(key, true)
    }

    fn is_excluded(&self, key: &Path, is_folder: bool) -> bool {
        let is_matched = |key| {
            self.excluded
                .matched_path_or_any_parents(key, is_folder)
                .is_ignore()
        };
        self.has_exclusions()
            && key.is_relative()
            && (is_matched(key) || key.strip_prefix(&self.anchor).is_ok_and(is_matched))
    }

    /// The path from the top of a file that is named from the current folder. Its last part may be a link.
    pub fn key_of(&self, path: &Path) -> Option<PathBuf> {
        let real = source::real(path.parent()?).join(path.file_name()?);
        Some(real.strip_prefix(&self.top).ok()?.into())
    }
}
