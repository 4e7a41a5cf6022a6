//! Which earlier object each current one replaces.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use holdfast_core::{FieldPath, Object, Violation};
use serde_json::Value;

use super::side::{Broken, Item, Role, Side};
use crate::report::Finding;

/// Past this many files with one identity, all moved at once, comparing their paths is guesswork.
const MAX_CANDIDATES: usize = 1000;

/// One object to judge.
pub struct Job {
    /// The current object, or the earlier one if it is gone.
    pub item: Item,
    pub write: Write,
    pub warnings: Vec<Violation>,
}

pub enum Write {
    Create,
    /// The earlier object, which the manifest replaces.
    Update(Value),
    /// The live object, which the manifest is merged into.
    Apply(Value),
    Delete,
    /// Why it can't be told which of those it is.
    Unknown(String),
}

#[derive(Clone, Copy)]
enum Partner {
    None,
    Earlier(usize),
    /// Two of the earlier objects that fit equally well.
    Ambiguous(usize, usize),
}

/// The current objects in their order, then with `prune` those that are gone.
pub fn jobs(earlier: Side, current: Side, prune: bool) -> Vec<Job> {
    let partners = partners(&earlier.items, &current.items);
    let mut claimed = vec![false; earlier.items.len()];
    let namesakes: HashMap<_, _> = earlier
        .items
        .iter()
        .map(|it| (without_namespace(it), it))
        .collect();
    let mut jobs = Vec::with_capacity(current.items.len());
    let repeats = repeats(&current.items);
    for ((item, partner), repeat) in current.items.into_iter().zip(partners).zip(repeats) {
        let mut warnings = Vec::from_iter(repeat);
        let write = match partner {
            Partner::Earlier(index) => {
                claimed[index] = true;
                Write::Update(earlier.items[index].document.value.clone())
            }
            Partner::Ambiguous(one, other) => {
                (claimed[one], claimed[other]) = (true, true);
                let [one, other] = [one, other].map(|index| earlier.items[index].place());
                Write::Unknown(format!(
                    "its earlier version may be {one} or {other}; check each overlay in a run of its own"
                ))
            }
            Partner::None if item.role == Role::Patch => Write::Create,
            Partner::None => match earlier.broken.hiding(&item) {
                Some(file) => Write::Unknown(format!(
                    "its earlier version may be in {file}, which could not be read"
                )),
                None => {
                    warnings.extend(
                        namesakes
                            .get(&without_namespace(&item))
                            .and_then(|it| namespace_warning(&item, it)),
                    );
                    Write::Create
                }
            },
        };
        if item.role != Role::Elsewhere {
            jobs.push(Job {
                item,
                write,
                warnings,
            });
        }
    }
    if prune {
        let gone = gone(&earlier.items, &claimed);
        let gone = earlier
            .items
            .into_iter()
            .zip(gone)
            .filter(|(_, gone)| *gone);
        jobs.extend(gone.map(|(item, _)| deletion(item, &current.broken)));
    }
    jobs
}

/// The job for an earlier object that the current files seem to lack.
pub fn deletion(item: Item, broken: &Broken) -> Job {
    let write = match broken.hiding(&item) {
        Some(file) => Write::Unknown(format!(
            "it seems deleted, but may be in {file}, which could not be read"
        )),
        None => Write::Delete,
    };
    Job {
        item,
        write,
        warnings: Vec::new(),
    }
}

fn partners(earlier: &[Item], current: &[Item]) -> Vec<Partner> {
    let mut groups: HashMap<_, (Vec<usize>, Vec<usize>)> = HashMap::with_capacity(earlier.len());
    // An object with only a generateName is new each time.
    for (index, item) in earlier
        .iter()
        .enumerate()
        .filter(|(_, it)| !it.name().is_empty())
    {
        let is_patch = item.role == Role::Patch;
        groups
            .entry((item.identity(), is_patch))
            .or_default()
            .0
            .push(index);
    }
    for (index, item) in current.iter().enumerate() {
        if let Some((_, group)) = groups.get_mut(&(item.identity(), item.role == Role::Patch)) {
            group.push(index);
        }
    }
    let mut partners = vec![Partner::None; current.len()];
    for (olds, news) in groups.values() {
        if let ([old], [new]) = (&olds[..], &news[..]) {
            partners[*new] = Partner::Earlier(*old);
            continue;
        }
        let (mut olds, news) = (by_file(earlier, olds), by_file(current, news));
        let mut newcomers = Vec::new();
        for (file, news) in news {
            let Some(olds) = olds.remove(file) else {
                newcomers.extend(news);
                continue;
            };
            // As many as before are the same ones, in order. Otherwise the last was what got stored.
            for (position, new) in news.iter().enumerate() {
                let old = olds
                    .get(position)
                    .filter(|_| olds.len() == news.len())
                    .or(olds.last());
                partners[*new] = old.map_or(Partner::None, |old| Partner::Earlier(*old));
            }
        }
        // Only an object that has left its file can have moved. A copy is a new overlay's own.
        let mut moved: Vec<usize> = olds
            .values()
            .filter_map(|olds| olds.last().copied())
            .collect();
        moved.sort_unstable();
        for new in newcomers {
            partners[new] = nearest(earlier, &moved, &current[new]);
        }
    }
    partners
}

fn by_file<'a>(items: &'a [Item], indexes: &[usize]) -> HashMap<&'a Path, Vec<usize>> {
    let mut files: HashMap<&Path, Vec<usize>> = HashMap::new();
    for &index in indexes {
        files.entry(&items[index].file_key).or_default().push(index);
    }
    files
}

/// The candidate whose path has the most parts in common with the item's, then an unchanged one.
fn nearest(earlier: &[Item], candidates: &[usize], item: &Item) -> Partner {
    if let [one, other, ..] = candidates
        && candidates.len() > MAX_CANDIDATES
    {
        return Partner::Ambiguous(*one, *other);
    }
    fn parts(item: &Item) -> impl Iterator<Item = &str> {
        item.document.file.name.split(['/', '.', '-', '_'])
    }
    let own: HashSet<&str> = parts(item).collect();
    let value = |index: usize| &earlier[index].document.value;
    let score = |&index: &usize| {
        let shared = parts(&earlier[index]).filter(|part| own.contains(part));
        (shared.count(), *value(index) == item.document.value)
    };
    let Some(&best) = candidates.iter().max_by_key(|index| score(index)) else {
        return Partner::None;
    };
    let best_score = score(&best);
    match candidates
        .iter()
        .find(|&it| score(it) == best_score && value(*it) != value(best))
    {
        Some(&rival) => Partner::Ambiguous(rival, best),
        None => Partner::Earlier(best),
    }
}

/// For each earlier object, whether it is deleted. One that a file gave twice is deleted once.
fn gone(earlier: &[Item], claimed: &[bool]) -> Vec<bool> {
    fn key(item: &Item) -> ([&str; 4], &Path) {
        (item.identity(), &item.file_key)
    }
    let kept = earlier.iter().zip(claimed).filter(|(_, claimed)| **claimed);
    let mut settled: HashSet<_> = kept.map(|(item, _)| key(item)).collect();
    let is_gone =
        |item| settled.insert(key(item)) && item.role == Role::Checked && !item.name().is_empty();
    let mut gone: Vec<bool> = earlier.iter().rev().map(is_gone).collect();
    gone.reverse();
    gone
}

/// For each object, a warning if its file has given it before. Across files, that is an overlay.
pub fn repeats(items: &[Item]) -> Vec<Option<Violation>> {
    let mut warnings = Vec::with_capacity(items.len());

    for file in items.chunk_by(|a, b| Arc::ptr_eq(&a.file_key, &b.file_key)) {
        let mut lines = HashMap::with_capacity(file.len());
        warnings.extend(file.iter().map(|item| {
            let line = lines.insert(item.identity(), item.document.line)?;
            let message = format!("this object is also given on line {line}; applied in order, this one overwrites that");
            let field = FieldPath::of_fields(&["metadata", "name"]);
            (!item.name().is_empty()).then(|| Finding::own(Some(field), message))
        }));
    }
    warnings
}

fn without_namespace(item: &Item) -> [&str; 3] {
    [&item.kind.group, &item.kind.kind, item.name()]
}

/// A manifest meant for `kubectl apply -n` would otherwise pass for a new object without a word.
fn namespace_warning(item: &Item, namesake: &Item) -> Option<Violation> {
    let [ours, theirs] = [item, namesake].map(|it| it.document.value.namespace());
    let namespace = if ours.is_empty() { theirs } else { ours };
    let one_is_unnamed =
        ours.is_empty() != theirs.is_empty() && item.identity() != namesake.identity();
    one_is_unnamed.then(|| {
        let message = format!(
            "judged as a new object, because only one of it and {} names a namespace; if both are \
             in {namespace}, pass --namespace {namespace}",
            namesake.place()
        );
        Finding::own(
            Some(FieldPath::of_fields(&["metadata", "namespace"])),
            message,
        )
    })
}
