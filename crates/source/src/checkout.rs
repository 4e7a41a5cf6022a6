//! Making trees: of a working tree, of a commit that it is compared with, and of a plain folder.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::WalkBuilder;
use rayon::prelude::*;

use super::file::{File, Place, Standing};
use super::git::{self, Blob, Listed, Repository};
use super::places::shown;
use super::tree::{Entry, Tree};
use super::walk::has_manifest_extension;

/// A Git working tree, with the files that Git tracks or would.
pub struct Checkout {
    pub(super) repository: Arc<Repository>,
    pub(super) listed: Vec<Listed>,
}

/// The commit that a working tree is compared with.
pub struct Base {
    pub(super) commit: String,
    pub(super) tree: git::Tree,
}

impl Checkout {
    /// `top` must have no symbolic link in it.
    pub fn at(top: &Path) -> anyhow::Result<Self> {
        Self::of(Repository { root: top.into() })
    }

    pub(super) fn of(repository: Repository) -> anyhow::Result<Self> {
        Ok(Self {
            listed: repository.unignored()?,
            repository: Arc::new(repository),
        })
    }

    pub fn top(&self) -> &Path {
        &self.repository.root
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.listed.iter().map(|it| it.blob.path.as_path())
    }

    /// The URLs of its remotes, and of theirs if one is a folder on this machine.
    pub fn remotes(&self) -> Vec<String> {
        let mut urls = self.repository.remotes();
        let folders = urls.iter().map(|url| url.trim_start_matches("file://"));
        let folders = folders.filter(|it| it.starts_with('/'));
        let theirs = folders.flat_map(|root| Repository { root: root.into() }.remotes());
        urls.append(&mut theirs.collect());
        urls
    }

    /// The full name of each tag, on a line of its own.
    pub fn tags(&self) -> String {
        self.repository.tags()
    }

    /// The commit that a ref or an id names, if the repository has it.
    pub fn commit(&self, name: &str) -> Option<Base> {
        let commit = self.repository.commit(name)?;
        let tree = self.repository.tree(&commit).ok()?;
        Some(Base { commit, tree })
    }

    /// Those that a sparse checkout has left out.
    pub(super) fn absent(&self) -> HashSet<&Path> {
        let absent = self.listed.iter().filter(|it| self.lacks(it));
        absent.map(|it| it.blob.path.as_path()).collect()
    }

    fn lacks(&self, listed: &Listed) -> bool {
        listed.is_sparse
            && self
                .top()
                .join(&listed.blob.path)
                .symlink_metadata()
                .is_err()
    }

    pub fn tree(&self) -> anyhow::Result<Tree> {
        Ok(Tree {
            top: self.top().into(),
            entries: self.entries(Path::new(""))?.into_iter().collect(),
        })
    }

    /// `at` is its place in the outermost repository.
    fn entries(&self, at: &Path) -> anyhow::Result<Vec<(PathBuf, Entry)>> {
        let standing = match at.as_os_str().is_empty() {
            true => Standing::Own,
            false => Standing::Aside,
        };
        let entries = |listed: &Listed| {
            let Listed { blob, mode, .. } = listed;
            let (key, path) = (at.join(&blob.path), self.top().join(&blob.path));
            let entry = match mode {
                git::Mode::Submodule if path.join(".git").exists() => {
                    return Self::at(&path)?.entries(&key);
                }
                git::Mode::Submodule => Some(Entry::Submodule(blob.id.clone())),
                git::Mode::Link if self.lacks(listed) => Some(link(&self.repository, blob)?),
                git::Mode::File if self.lacks(listed) => Some(Entry::File(
                    stored(&self.repository, blob, &key, Standing::Aside).into(),
                )),
                _ => on_disk(&key, shown(&path), path, standing),
            };
            Ok(Vec::from_iter(entry.map(|entry| (key, entry))))
        };
        let all: anyhow::Result<Vec<_>> = self.listed.par_iter().map(entries).collect();
        Ok(all?.concat())
    }

    /// The tree of the base, which shares its unchanged files with `current`, and the paths where
    /// the two may differ.
    pub fn earlier(&self, base: &Base, current: &Tree) -> anyhow::Result<(Tree, Vec<PathBuf>)> {
        let changed = self.repository.changed_since(&base.commit)?;
        let is_changed: HashSet<&Path> = changed.iter().map(PathBuf::as_path).collect();
        let mut tree = current.filtered(|path| !path.ancestors().any(|it| is_changed.contains(it)));
        let among = |blobs: &[Blob]| -> Vec<Blob> {
            let blobs = blobs.iter().filter(|it| is_changed.contains(&*it.path));
            blobs.cloned().collect()
        };
        let standing = |blob: &Blob| match current.entries.get(&blob.path) {
            Some(Entry::File(file)) => file.standing,
            _ => Standing::Own,
        };
        let (manifests, others): (Vec<_>, Vec<_>) = among(&base.tree.files)
            .into_iter()
            .partition(|it| has_manifest_extension(&it.path) && standing(it) == Standing::Own);
        let file = |blob: &Blob| stored(&self.repository, blob, &blob.path, standing(blob));
        let contents = self.repository.check_out(&base.commit, &manifests)?;
        let read = (manifests.iter().zip(contents)).map(|(blob, bytes)| file(blob).holding(bytes));
        for file in read.chain(others.iter().map(file)) {
            (tree.entries).insert(file.key.clone(), Entry::File(file.into()));
        }
        for blob in among(&base.tree.links) {
            (tree.entries).insert(blob.path.clone(), link(&self.repository, &blob)?);
        }
        for submodule in among(&base.tree.submodules) {
            let entries = submodule_at(&self.repository, &submodule, Path::new(""))?;
            tree.entries.extend(entries);
        }
        Ok((tree, changed))
    }
}

impl Base {
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.tree.files.iter().map(|it| it.path.as_path())
    }
}

impl Tree {
    /// A folder that Git does not know. `.gitignore` files count as they do for manifests.
    pub fn of_folder(top: &Path) -> Self {
        let mut walk = WalkBuilder::new(top);
        walk.standard_filters(false).git_ignore(true);
        Self::walked(top, walk.require_git(false), None)
    }

    /// A checkout of another repository, whose files are named after its URL.
    pub fn of_download(top: &Path, url: &str) -> Self {
        Self::walked(
            top,
            WalkBuilder::new(top).standard_filters(false),
            Some(url),
        )
    }

    fn walked(top: &Path, walk: &mut WalkBuilder, url: Option<&str>) -> Self {
        let walk = walk.filter_entry(|it| it.file_name() != ".git").build();
        let entries = walk.flatten().filter_map(|found| {
            let key = found.path().strip_prefix(top).ok()?.to_owned();
            let (name, standing) = match url {
                Some(url) => (Path::new(url).join(&key), Standing::Fetched),
                None => (shown(found.path()), Standing::Own),
            };
            let entry = on_disk(&key, name, found.into_path(), standing)?;
            Some((key, entry))
        });
        Self {
            top: top.into(),
            entries: entries.collect(),
        }
    }

    /// A file of the working tree that Git ignores, such as a chart that Helm has downloaded.
    pub fn ignored(&self, key: &Path) -> Option<Arc<File>> {
        let path = self.top.join(key);
        let is_direct = self.top.is_absolute() && path.canonicalize().is_ok_and(|it| it == path);
        match on_disk(key, shown(&path), path, Standing::Aside)? {
            Entry::File(file) if is_direct => Some(file),
            _ => None,
        }
    }
}

fn on_disk(key: &Path, name: PathBuf, path: PathBuf, standing: Standing) -> Option<Entry> {
    let kind = path.symlink_metadata().ok()?.file_type();
    if kind.is_symlink() {
        return path.read_link().ok().map(Entry::Link);
    }
    let name = name.to_string_lossy().into();
    let file = || File::new(key.into(), name, standing, Place::Disk(path));
    kind.is_file().then(|| Entry::File(file().into()))
}

fn stored(repository: &Arc<Repository>, blob: &Blob, key: &Path, standing: Standing) -> File {
    let name = shown(&repository.root.join(&blob.path));
    let place = Place::Git(Arc::clone(repository), blob.clone());
    File::new(key.into(), name.to_string_lossy().into(), standing, place)
}

fn link(repository: &Repository, blob: &Blob) -> anyhow::Result<Entry> {
    let target = repository.read(std::slice::from_ref(blob))?.concat();
    Ok(Entry::Link(git::path(&target)))
}

/// A submodule's files at the commit that `pin` names. `at` is the place of the repository around it.
fn submodule_at(
    outer: &Repository,
    pin: &Blob,
    at: &Path,
) -> anyhow::Result<Vec<(PathBuf, Entry)>> {
    let (root, at) = (outer.root.join(&pin.path), at.join(&pin.path));
    let is_there = root.join(".git").exists();
    let repository = Arc::new(Repository { root });
    let Some(Ok(tree)) = is_there.then(|| repository.tree(&pin.id)) else {
        return Ok(vec![(at, Entry::Submodule(pin.id.clone()))]);
    };
    let mut entries = Vec::new();
    for blob in &tree.files {
        let file = stored(&repository, blob, &at.join(&blob.path), Standing::Aside);
        entries.push((file.key.clone(), Entry::File(file.into())));
    }
    for blob in &tree.links {
        entries.push((at.join(&blob.path), link(&repository, blob)?));
    }
    for inner in &tree.submodules {
        entries.extend(submodule_at(&repository, inner, &at)?);
    }
    Ok(entries)
}
