//! The roots of two sides, each told what the other says about it.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use holdfast_core::Identity;

use super::locate::Earlier;
use super::marks::{Recreate, outlives_application};
use super::root::{Owner, Prune, Root};
use super::survey::{Ground, Lessons, Survey};

/// The sides take turns, so that no core waits for a render that the other side has begun.
pub fn surveys<'a>(grounds: &'a [Ground; 2]) -> [Survey<'a>; 2] {
    let first = grounds
        .each_ref()
        .map(|it| Survey::of(it, Lessons::default()));
    let lessons = [
        learn(&first[0], &first[1], &grounds[0], &grounds[1]),
        Lessons {
            renamed: renamed(&first[1], &first[0]),
            ..learn(&first[1], &first[0], &grounds[1], &grounds[0])
        },
    ];
    let [mut current, mut earlier] = first;
    for ((survey, ground), lessons) in [&mut current, &mut earlier]
        .into_iter()
        .zip(grounds)
        .zip(lessons)
    {
        if survey.lessons != lessons {
            *survey = Survey::of(ground, lessons);
        }
    }
    earlier.mirror(&current);
    pair(&mut current, &mut earlier, grounds);
    [current, earlier]
}

fn learn(survey: &Survey, other: &Survey, ground: &Ground, others: &Ground) -> Lessons {
    let ids: HashSet<_> = survey.seeds.iter().map(|it| &it.id).collect();
    let is_used_there = |key: &PathBuf| {
        let key = others
            .scope
            .anchor
            .join(key.strip_prefix(&ground.scope.anchor).unwrap_or(key));
        let mut users = other
            .claims
            .get(&key)
            .into_iter()
            .flatten()
            .flatten()
            .map(|&it| &other.seeds[it]);
        users.any(|it| ids.contains(&it.id) && it.entry.as_ref() != Some(&key))
    };
    let is_dropped = survey
        .seeds
        .iter()
        .any(|it| it.declares && it.entry.as_ref().is_some_and(is_used_there));
    // What such a seed led to is unused too, so none of that may become a seed in its place.
    let entries = ground
        .declarations
        .files
        .keys()
        .chain(ground.packages.iter().map(|it| &it.entry.key));
    Lessons {
        applied: survey.lessons.applied.clone(),
        dropped: entries
            .filter(|it| is_dropped && is_used_there(it))
            .cloned()
            .collect(),
        are_apart: survey.has_namesakes || other.has_namesakes,
        renamed: HashMap::new(),
    }
}

/// A cluster is named after its folder. One that has gone is a new one that has most of its roots.
fn renamed(earlier: &Survey, current: &Survey) -> HashMap<String, String> {
    fn only_in<'s>(survey: &'s Survey, other: &Survey) -> HashMap<&'s String, HashSet<&'s str>> {
        let mut titles: HashMap<_, HashSet<_>> = HashMap::new();
        for root in &survey.roots {
            if let Some(cluster) = root
                .cluster
                .as_ref()
                .filter(|it| survey.clusters.contains(*it) && !other.clusters.contains(*it))
            {
                titles
                    .entry(cluster)
                    .or_default()
                    .extend(root.id.split(" (").next());
            }
        }
        titles
    }
    let (gone, new) = (only_in(earlier, current), only_in(current, earlier));
    let likeness = |(old, before): (&String, &HashSet<&str>),
                    (name, now): (&String, &HashSet<&str>)| {
        let parts: HashSet<_> = old.split(['/', '-']).collect();
        let shared = before.intersection(now).count();
        (shared * 2 > before.len()).then(|| {
            (
                name.split(['/', '-'])
                    .filter(|it| parts.contains(it))
                    .count(),
                shared,
            )
        })
    };
    let mut pairs: Vec<_> = (gone
        .iter()
        .flat_map(|old| new.iter().map(move |now| (old, now))))
    .filter_map(|(old, now)| Some((likeness((old.0, old.1), (now.0, now.1))?, *old.0, *now.0)))
    .collect();
    pairs.sort();
    let (mut names, mut taken) = (HashMap::new(), HashSet::new());
    for (_, old, name) in pairs.into_iter().rev() {
        if !names.contains_key(old) && taken.insert(name) {
            names.insert(old.clone(), name.clone());
        }
    }
    names
}

fn pair(current: &mut Survey, earlier: &mut Survey, grounds: &[Ground; 2]) {
    let anchors = grounds.each_ref().map(|it| it.scope.anchor.clone());
    let fates: Vec<_> = earlier
        .roots
        .iter()
        .map(|it| fate(it, earlier, current, &anchors))
        .collect();
    let mut counterparts: HashMap<_, _> = current
        .roots
        .iter_mut()
        .map(|it| (it.id.clone(), it))
        .collect();
    counterparts
        .values_mut()
        .for_each(|it| it.checked = is_checked(it, &grounds[0]));
    for (before, fate) in earlier.roots.iter_mut().zip(fates) {
        before.checked = is_checked(before, &grounds[1]);
        let Some(now) = counterparts.get_mut(&before.id) else {
            before.prune_when_gone = fate;
            for object in before
                .objects
                .iter_mut()
                .flatten()
                .filter(|_| before.owner == Owner::ArgoCd)
            {
                object.marks.kept = object.marks.ignored || outlives_application(object.value());
            }
            continue;
        };
        now.checked |= before.checked;
        now.changed = now.fingerprint(&anchors[0]) != before.fingerprint(&anchors[1]);
        (before.checked, before.changed) = (now.checked, now.changed);
        mark_reinstalled(now, before);
        if now.changed {
            let values = before.objects.iter().flatten().map(|it| it.value());
            now.trail.earlier = Some(Earlier {
                tree: Arc::clone(&grounds[1].context.tree),
                anchors: anchors.clone(),
                objects: values.map(|it| (Identity::of(it), it.clone())).collect(),
            });
        }
    }
}

fn mark_reinstalled(now: &mut Root, before: &Root) {
    let installations = now.installation.as_ref().zip(before.installation.as_ref());
    if !installations.is_some_and(|(now, before)| now.replaces(before)) {
        return;
    }
    let uninstalled = before.objects.iter().flatten().filter(|it| !it.marks.kept);
    let uninstalled: HashSet<_> = uninstalled.map(|it| Identity::of(it.value())).collect();
    for object in now.objects.iter_mut().flatten() {
        if uninstalled.contains(&Identity::of(object.value())) {
            object.marks.recreate = Recreate::WithItsRelease;
        }
    }
}

pub fn is_checked(root: &Root, ground: &Ground) -> bool {
    let trail = &root.trail;
    let inputs = trail.ancestry.iter().chain([&trail.inputs]);
    ground.scope.is_whole()
        || inputs
            .flat_map(|it| it.keys())
            .chain([&trail.entry.key])
            .any(|it| ground.scope.covers(it))
}

/// Whether an earlier root's objects are deleted, if it is gone.
fn fate(root: &Root, earlier: &Survey, current: &Survey, anchors: &[PathBuf; 2]) -> Prune {
    // It is still declared, and only not rendered.
    if current.links.contains_key(&root.id) {
        return Prune::No;
    }
    let (mut fate, mut id) = (Prune::Yes, &root.id);
    while let Some(link) = earlier.links.get(id).filter(|_| fate != Prune::No) {
        fate = fate.and(link.cascades).and(Prune::when(!link.is_kept));
        let Some(parent) = &link.parent else {
            // A kustomization that something now includes was not removed.
            let key = anchors[0].join(link.file.strip_prefix(&anchors[1]).unwrap_or(&link.file));
            let is_bare = earlier
                .seeds
                .iter()
                .any(|it| it.id == *id && it.entry.is_some());
            let is_adopted = is_bare && current.claims.contains_key(&key);
            return fate.and(if is_adopted {
                Prune::No
            } else {
                Prune::Unknown
            });
        };
        if let Some(standing) = current.links.get(parent) {
            return fate.and(standing.prune);
        }
        id = parent;
    }
    fate.and(Prune::Unknown)
}
