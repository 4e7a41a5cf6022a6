//! Where a path leads, now and at a Git commit. A link that was pointed elsewhere changes the
//! objects behind it, although no manifest has changed.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use super::git::{self, Repository, Tree};

/// Linux gives up after as many.
pub const MAX_HOPS: usize = 40;

/// Follows symbolic links, as far as the path exists.
pub fn resolve(path: &Path) -> PathBuf {
    let resolved = path.ancestors().find_map(|existing| {
        let rest = path.strip_prefix(existing).ok()?;
        Some(existing.canonicalize().ok()?.iter().chain(rest).collect())
    });
    resolved.unwrap_or_else(|| path.into())
}

/// Whether the path is a link to something outside the folder, which has no link in it.
pub fn leaves(path: &Path, folder: &Path) -> bool {
    path.is_symlink() && path.canonicalize().is_ok_and(|it| !it.starts_with(folder))
}

/// The symbolic links of a commit.
pub struct Links<'a> {
    root: &'a Path,
    tree: &'a Tree,
    targets: HashMap<PathBuf, PathBuf>,
}

impl<'a> Links<'a> {
    pub fn of(repository: &'a Repository, tree: &'a Tree) -> anyhow::Result<Self> {
        let root = &repository.root;
        let links = tree.links.iter().zip(repository.read(&tree.links)?);
        let targets = links.map(|(link, target)| (root.join(&link.path), git::path(&target)));
        Ok(Self {
            root,
            tree,
            targets: targets.collect(),
        })
    }

    pub fn is_unchanged(&self, link: &Path) -> bool {
        link.read_link()
            .is_ok_and(|now| self.targets.get(link) == Some(&now))
    }

    /// Where an absolute path led at the commit. A part that the commit lacks is taken as it is now.
    pub fn follow(&self, path: &Path) -> PathBuf {
        self.follow_within(path, &mut (0..MAX_HOPS))
    }

    fn follow_within(&self, path: &Path, hops: &mut impl Iterator<Item = usize>) -> PathBuf {
        let mut reached = PathBuf::new();
        for part in path.components() {
            if part == Component::ParentDir {
                reached.pop();
                continue;
            }
            reached.push(part);
            if let Some(target) = self.target(&reached)
                && hops.next().is_some()
            {
                reached.pop();
                reached = self.follow_within(&reached.join(target), hops);
            }
        }
        reached
    }

    fn target(&self, path: &Path) -> Option<PathBuf> {
        let was_no_link = || {
            let key = path.strip_prefix(self.root);
            key.is_ok_and(|key| self.tree.files.iter().any(|it| it.path.starts_with(key)))
        };
        let now = || path.read_link().ok().filter(|_| !was_no_link());
        self.targets.get(path).cloned().or_else(now)
    }
}
