//! The checked files beside their versions at a Git merge base. Keys are paths in the repository.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use holdfast_core::FieldPath;
use holdfast_yaml::{self as yaml, Parsed, Remark};
use rayon::prelude::*;

use super::checkout::{Base, Checkout};
use super::git::{Blob, Listed, Mode, Repository, Tree};
use super::links::{Links, leaves, resolve};
use super::places::shown;
use super::walk::{self, has_manifest_extension};
use super::{Search, Source, read_entries, read_file};

pub struct History {
    /// The files under the given paths.
    pub current: Vec<Source>,
    /// The same paths at the merge base.
    pub earlier: Vec<Source>,
    /// Files outside those paths that have changed. An object may have moved from or to one.
    pub current_elsewhere: Vec<Source>,
    pub earlier_elsewhere: Vec<Source>,
}

impl History {
    /// Also gives the two versions that were compared.
    pub fn compare(reference: &str, paths: &[PathBuf]) -> anyhow::Result<(Self, Checkout, Base)> {
        let here = std::env::current_dir()?.canonicalize()?;
        let resolved: Vec<_> = paths.iter().map(|path| resolve(&here.join(path))).collect();
        let folder = resolved
            .iter()
            .flat_map(|path| path.ancestors())
            .find(|it| it.is_dir());
        let checkout = Checkout::of(Repository::holding(folder.unwrap_or(&here))?)?;
        let repository = &*checkout.repository;
        let base = repository.merge_base(reference)?;
        let tree = repository.tree(&base)?;
        let links = Links::of(repository, &tree)?;
        let key = |path: &PathBuf| key_in(repository, &tree, &links.follow(&here.join(path)));
        let scope: Vec<_> = paths.iter().map(key).collect::<Result<_, _>>()?;

        // A path that only the base has was deleted, which is no error.
        let was_deleted = |path: &PathBuf, key: &PathBuf| {
            !path.exists() && tree.files.iter().any(|file| file.path.starts_with(key))
        };
        let present = paths
            .iter()
            .zip(&scope)
            .filter(|(path, key)| !was_deleted(path, key));
        let present: Vec<_> = present.map(|(path, _)| path.clone()).collect();
        let entries = walk::entries(&present, Search::Manifests, Some(checkout.top()));
        let mut current = read_entries(entries, Search::Manifests);
        heed_ignore_rules_as_git_does(&checkout, &here, &resolved, &mut current);
        let moved_submodules = repository.changed_among(&base, &tree.submodules)?;
        for source in &mut current {
            let path = links.follow(&here.join(&source.path));
            let is_in = |submodule: &PathBuf| path.starts_with(repository.root.join(submodule));
            match key_in(repository, &tree, &path) {
                Ok(key) => source.key = key,
                Err(_) if source.passed_over => source.key = path,
                Err(error) => {
                    let unchanged = tree.submodules.iter().any(|it| is_in(&it.path))
                        && !moved_submodules.iter().any(is_in);
                    let reading = yaml::unreadable(&source.file.name, error.to_string());
                    source.parsed = if unchanged {
                        Parsed::default()
                    } else {
                        reading.parsed
                    };
                    source.passed_over = unchanged;
                    source.key = path;
                }
            }
        }

        current.extend(links_that_leave(&checkout, &links, &resolved));

        let checked: HashSet<&Path> = current.iter().map(|it| it.key.as_path()).collect();
        let named: HashSet<&Path> = current
            .iter()
            .filter(|it| it.named)
            .map(|it| &*it.key)
            .collect();
        let scope: HashSet<&Path> = scope.iter().map(PathBuf::as_path).collect();
        let in_scope =
            |path: &Path| checked.contains(path) || path.ancestors().any(|it| scope.contains(it));
        let named_extensions: HashSet<_> = named.iter().map(|path| path.extension()).collect();
        let is_sparse = checkout.listed.iter().any(|it| it.is_sparse);
        let changed: HashSet<PathBuf> = if scope.contains(Path::new("")) && !is_sparse {
            HashSet::new()
        } else {
            let may_hold_objects = |path: &PathBuf| {
                has_manifest_extension(path) || named_extensions.contains(&path.extension())
            };
            repository
                .changed_since(&base)?
                .into_iter()
                .filter(may_hold_objects)
                .collect()
        };
        let absent = checkout.absent();
        let is_wanted = |blob: &&Blob| {
            let path = blob.path.as_path();
            checked.contains(path)
                || changed.contains(path)
                || (has_manifest_extension(path) && in_scope(path))
        };
        let blobs: Vec<_> = (tree.files.iter().filter(is_wanted))
            .filter(|blob| !absent.contains(&*blob.path) || changed.contains(&blob.path))
            .cloned()
            .collect();

        let source = |key: &PathBuf, bytes: Option<Vec<u8>>| {
            let shown = shown(&repository.root.join(key));
            let reading = match bytes {
                Some(bytes) => yaml::examine(&shown.to_string_lossy(), &bytes),
                None => read_file(&shown),
            };
            Source::new(
                reading,
                shown,
                key.clone(),
                named.contains(key.as_path()),
                Search::Manifests,
            )
        };
        let (earlier, earlier_elsewhere) =
            (blobs.par_iter().zip(repository.check_out(&base, &blobs)?))
                .map(|(blob, bytes)| source(&blob.path, Some(bytes)))
                .partition(|source| in_scope(&source.key) && !absent.contains(&*source.key));
        // A file that is still there, but was not among those given, was not deleted.
        let unchecked: BTreeSet<_> = (blobs.iter().map(|blob| &blob.path).chain(&changed))
            .filter(|key| !checked.contains(key.as_path()) && repository.root.join(key).is_file())
            .collect();
        let mut current_elsewhere: Vec<_> = unchecked
            .into_par_iter()
            .map(|key| source(key, None))
            .collect();
        // An object may have moved to a file that a sparse checkout has left out.
        let unseen: Vec<_> = (checkout.listed.iter().map(|it| &it.blob))
            .filter(|blob| changed.contains(&blob.path) && absent.contains(&*blob.path))
            .collect();
        for blob in unseen {
            current_elsewhere.push(source(&blob.path, Some(repository.through_filter(blob)?)));
        }
        let history = Self {
            current,
            earlier,
            current_elsewhere,
            earlier_elsewhere,
        };
        Ok((history, checkout, Base { commit: base, tree }))
    }
}

/// What lies behind such a link is not read. One that the base has too is passed over.
fn links_that_leave(checkout: &Checkout, links: &Links, given: &[PathBuf]) -> Vec<Source> {
    let source = |Listed { blob, mode, .. }: &Listed| {
        let (path, is_manifest) = (
            checkout.top().join(&blob.path),
            has_manifest_extension(&blob.path),
        );
        let may_be_link = is_manifest || matches!(mode, Mode::Link) || blob.id.is_empty();
        let is_given = || given.iter().any(|it| path.starts_with(it));
        if !(may_be_link
            && leaves(&path, checkout.top())
            && is_given()
            && (is_manifest || path.is_dir()))
        {
            return None;
        }
        let (name, message) = (
            shown(&path),
            "it is a link that leads outside the repository",
        );
        let mut reading = yaml::unreadable(&name.to_string_lossy(), message.into());
        reading.meant_as_manifest = !links.is_unchanged(&path);
        Some(Source::new(
            reading,
            name,
            blob.path.clone(),
            false,
            Search::Manifests,
        ))
    };
    checkout.listed.par_iter().filter_map(source).collect()
}

/// Adds the tracked files that `.gitignore` hid from the walk, since a merge ships them all the
/// same, and remarks on the ignored files that were asked for, which would always pass for new.
fn heed_ignore_rules_as_git_does(
    checkout: &Checkout,
    here: &Path,
    given: &[PathBuf],
    sources: &mut Vec<Source>,
) {
    let unignored: BTreeSet<_> = checkout.paths().map(|it| checkout.top().join(it)).collect();
    let mut read = HashSet::new();
    for source in sources.iter_mut() {
        let path = resolve(&here.join(&source.path));
        if let Some(first) = source
            .parsed
            .documents
            .first_mut()
            .filter(|_| !unignored.contains(&path))
        {
            first.remarks.push(Remark {
                field: FieldPath::default(),
                line: first.line,
                column: 1,
                message:
                    "Git ignores this file, so it has no earlier version; if it is generated, \
                          generate the base's too and pass that with --old"
                        .into(),
            });
        }
        read.insert(path);
    }
    let given: HashSet<_> = given.iter().map(PathBuf::as_path).collect();
    let is_hidden = |path: &&PathBuf| {
        has_manifest_extension(path)
            && !read.contains(*path)
            && path.ancestors().any(|it| given.contains(it))
            && path.is_file()
            && !read.contains(&resolve(path))
            && !leaves(path, checkout.top())
    };
    sources.extend(unignored.iter().filter(is_hidden).map(|path| {
        let path = shown(path);
        Source::new(
            read_file(&path),
            path.clone(),
            path,
            false,
            Search::Manifests,
        )
    }));
}

/// Refuses a file whose history is not here, which would pass for a new one.
fn key_in(repository: &Repository, tree: &Tree, path: &Path) -> anyhow::Result<PathBuf> {
    let (shown, root) = (path.display(), &repository.root);
    let key = path.strip_prefix(root).ok();
    let key =
        key.with_context(|| format!("{shown} is outside the repository {}", root.display()))?;
    if let Some(submodule) = tree.submodules.iter().find(|it| key.starts_with(&it.path)) {
        let submodule = submodule.path.display();
        bail!(
            "{shown} is in the submodule {submodule}, which has its own history; check it in a run of its own"
        );
    }
    Ok(key.into())
}
