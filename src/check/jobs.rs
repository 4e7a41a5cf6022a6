//! What the next sync does with each object, given its earlier version.

use std::path::Path;
use std::sync::Arc;

use foldhash::{HashMap, HashMapExt, HashSet};
use holdfast_core::{FieldPath, Object, Violation};
use holdfast_roots::{self as roots, Prune, Root};
use rayon::prelude::*;

use super::crd_change::{self, Break};
use super::pairing::{self, Partner};
use super::rules::is_crd;
use super::side::{Broken, Group, Item, Role, Side};
use super::{Options, loss, marks};
use crate::report::Finding;

/// One object to judge.
pub struct Job<'a> {
    /// The current object, or the earlier one if it is gone.
    pub item: Item<'a>,
    /// What the other side has in its place. A CREATE may have one too, as a hook does.
    pub earlier: Option<&'a Item<'a>>,
    pub write: Write,
    /// Why its sync fails, whatever the server would say of it.
    pub refusals: Vec<Violation>,
    pub warnings: Vec<Violation>,
    /// What a changed CRD breaks.
    pub breaks: Vec<Break>,
    /// The same object from the next version of its chart.
    pub next: Option<Box<roots::Object>>,
}

pub enum Write {
    Create,
    Update,
    /// The live object, which the manifest is merged into. As JSON it takes a tenth of the memory.
    Apply(Box<str>),
    Delete,
    /// It leaves a root of which it is not known whether it prunes.
    Leave,
    /// Why it can't be told which of those it is.
    Unknown(String),
}

impl<'a> Job<'a> {
    pub fn new(item: Item<'a>, write: Write) -> Self {
        Self {
            item,
            earlier: None,
            write,
            refusals: Vec::new(),
            warnings: Vec::new(),
            breaks: Vec::new(),
            next: None,
        }
    }

    /// For an earlier object that the current files seem to lack.
    pub fn deletion(item: Item<'a>, broken: &Broken) -> Self {
        let write = match broken.hiding(&item).filter(|_| item.rendered.is_none()) {
            Some(file) => Write::Unknown(format!(
                "it seems deleted, but may be in {file}, which could not be read"
            )),
            None => Write::Delete,
        };
        Self::new(item, write)
    }
}

#[derive(Default)]
pub struct Plan<'a> {
    /// The current objects in their order, then those that are gone.
    pub jobs: Vec<Job<'a>>,
    /// What the change no longer mentions, and is still in the cluster.
    pub standing: Vec<&'a Item<'a>>,
}

pub fn plan<'a>(options: &Options, earlier: &'a Side<'a>, current: Side<'a>) -> Plan<'a> {
    let mut partners = pairing::partners(earlier, &current);
    let pruning = Pruning::new(options, earlier.roots, current.roots);
    let strangers = Strangers::among(earlier, options);
    let mut plan = Plan::default();
    plan.jobs.reserve(current.items.len());
    let repeats = repeats(&current.items);
    for ((item, partner), repeat) in current.items.into_iter().zip(&mut partners).zip(repeats) {
        let mut job = Job::new(item, Write::Create);
        job.warnings.extend(repeat);
        match *partner {
            Partner::Earlier(index) if !replaces(&job.item, &earlier.items[index]) => {
                *partner = Partner::None;
            }
            Partner::Earlier(index) => follow(&mut job, &earlier.items[index], &pruning),
            Partner::Ambiguous(one, other) => {
                let [one, other] = [one, other].map(|index| earlier.items[index].whereabouts());
                job.write = Write::Unknown(format!(
                    "its earlier version may be {one} or {other}; check each overlay in a run of its own"
                ));
            }
            Partner::None => strangers.meet(&mut job),
        }
        plan.jobs.push(job);
    }
    let gone = earlier
        .items
        .iter()
        .zip(pairing::gone(&earlier.items, &partners));
    let gone = gone.filter(|(item, gone)| {
        *gone
            && item.role == Role::Checked
            && item.group != Group::LeftOver
            && !item.name().is_empty()
    });
    let gone: Vec<_> = gone.map(|(item, _)| item).collect();
    for (item, survivor) in gone.iter().copied().zip(survivors(&gone, &plan.jobs)) {
        match (survivor, pruning.of(item)) {
            (Some(job), _) => plan.jobs[job].warnings.extend(pruning.hazard(item)),
            (None, Prune::Yes) => plan.jobs.push(Job::deletion(item.clone(), &current.broken)),
            (None, prune) => {
                plan.standing.push(item);
                let is_hidden = item.rendered.is_none() && current.broken.hiding(item).is_some();
                if prune == Prune::Unknown && loss::data_in(item.value()).is_some() && !is_hidden {
                    plan.jobs.push(Job::new(item.clone(), Write::Leave));
                }
            }
        }
    }
    plan
}

/// Whether its owner counts it among what it applied, and so deletes it when it leaves.
fn is_tracked(item: &Item) -> bool {
    let marks = marks::of(item, None);
    !marks.hook && !marks.outside_release
}

/// Helm deletes what its release no longer holds, even if `crds/` or a hook still has it.
fn replaces(current: &Item, earlier: &Item) -> bool {
    current.rendered.is_none() || is_tracked(current) || !is_tracked(earlier)
}

fn follow<'a>(job: &mut Job<'a>, earlier: &'a Item<'a>, pruning: &Pruning) {
    job.earlier = Some(earlier);
    if !marks::of(earlier, None).hook {
        job.write = Write::Update;
    }
    if earlier.unit != job.item.unit
        && matches!(earlier.group, Group::Cluster(_))
        && earlier.group == job.item.group
    {
        job.warnings.extend(pruning.hazard(earlier));
    }
    if is_crd(&job.item.kind) {
        job.breaks = crd_change::breaks(earlier.value(), job.item.value());
    }
}

/// For each object that left a root, the job of the same object in another root of its cluster.
fn survivors(gone: &[&Item], jobs: &[Job]) -> Vec<Option<usize>> {
    let in_cluster = |item: &Item| matches!(item.group, Group::Cluster(_));
    let mut applied = HashMap::new();
    if gone.iter().any(|item| in_cluster(item)) {
        let items = jobs.iter().map(|job| &job.item).enumerate();
        let items = items.filter(|(_, item)| in_cluster(item) && is_tracked(item));
        applied.extend(items.map(|(index, item)| ((item.group, item.identity()), index)));
    }
    gone.iter()
        .map(|it| applied.get(&(it.group, it.identity())).copied())
        .collect()
}

/// Who deletes what leaves them.
struct Pruning<'a> {
    is_forced: bool,
    has_base: bool,
    roots: HashMap<&'a str, &'a Root>,
    /// A root that the change broke may hold the objects, or make the roots, that seem to be gone.
    broken_clusters: HashSet<&'a str>,
    broken_roots: HashSet<&'a str>,
}

impl<'a> Pruning<'a> {
    fn new(options: &Options, earlier: &'a [Root], current: &'a [Root]) -> Self {
        let problems: HashMap<_, _> = earlier
            .iter()
            .map(|it| (&it.id, it.problems.len()))
            .collect();
        let is_broken = |root: &&Root| {
            root.objects.is_err()
                || root.problems.len() > problems.get(&root.id).copied().unwrap_or(0)
        };
        let is_own_fault = |root: &&Root| {
            root.changed
                && root
                    .objects
                    .as_ref()
                    .is_err_and(|it| it.cause == roots::Cause::Broken)
        };
        let clusters = current
            .iter()
            .filter(is_own_fault)
            .filter_map(|it| it.cluster.as_deref());
        Self {
            is_forced: options.prune,
            has_base: options.has_base(),
            roots: current.iter().map(|root| (&*root.id, root)).collect(),
            broken_clusters: clusters.collect(),
            broken_roots: current.iter().filter(is_broken).map(|it| &*it.id).collect(),
        }
    }

    fn of(&self, earlier: &Item) -> Prune {
        let marks = marks::of(earlier, None);
        let is_in_doubt = earlier.root().is_some_and(|root| {
            self.broken_roots.contains(&*root.id)
                || root
                    .cluster
                    .as_deref()
                    .is_some_and(|it| self.broken_clusters.contains(it))
        });
        match earlier.root() {
            _ if marks.kept || marks.ignored || !is_tracked(earlier) || is_in_doubt => Prune::No,
            _ if self.is_forced => Prune::Yes,
            Some(root) => self
                .roots
                .get(&*root.id)
                .map_or(root.prune_when_gone, |it| it.prune),
            None if self.has_base => Prune::Unknown,
            // `--old` may hold a whole cluster, of which the files are a part.
            None => Prune::No,
        }
    }

    /// The warning for an object that another root goes on applying.
    fn hazard(&self, earlier: &Item) -> Option<Violation> {
        let data = if loss::data_in(earlier.value()).is_some() {
            " with its data"
        } else {
            ""
        };
        (self.of(earlier) == Prune::Yes).then(|| {
            let message = format!(
                "it leaves {}, which may prune it{data} before this root has taken it over",
                earlier.source()
            );
            Violation {
                hint: Some("mark it to be kept first, in a change of its own".into()),
                ..Finding::own(None, message)
            }
        })
    }
}

/// What the earlier side can still say of an object that has no partner.
struct Strangers<'a> {
    broken: &'a Broken,
    has_base: bool,
    /// The plain manifests, by group, kind and name.
    namesakes: HashMap<[&'a str; 3], &'a Item<'a>>,
    /// By file or root, kind and `generateName`.
    nameless: HashMap<(Arc<Path>, String, String), &'a Item<'a>>,
}

impl<'a> Strangers<'a> {
    fn among(earlier: &'a Side<'a>, options: &Options) -> Self {
        let plain = earlier.items.iter().filter(|it| it.group == Group::Plain);
        let nameless = earlier.items.iter().filter(|it| it.name().is_empty());
        Self {
            broken: &earlier.broken,
            has_base: options.has_base(),
            namesakes: plain.map(|it| (without_namespace(it), it)).collect(),
            nameless: nameless.map(|it| (nameless_key(it), it)).collect(),
        }
    }

    fn meet(&self, job: &mut Job<'a>) {
        let item = &job.item;
        if item.name().is_empty() {
            job.earlier = self.nameless.get(&nameless_key(item)).copied();
            return;
        }
        if item.role == Role::Patch || item.group != Group::Plain {
            return;
        }
        if let Some(file) = self.broken.hiding(item) {
            let cause = format!("its earlier version may be in {file}, which could not be read");
            // Git's history can't be mended, so an error would stop the very change that mends the file.
            if self.has_base {
                job.warnings
                    .push(Finding::own(None, format!("judged as new, but {cause}")));
            } else {
                job.write = Write::Unknown(cause);
            }
        } else if let Some(namesake) = self.namesakes.get(&without_namespace(item)) {
            job.warnings.extend(namespace_warning(item, namesake));
        }
    }
}

fn nameless_key(item: &Item) -> (Arc<Path>, String, String) {
    let prefix = item.value()["metadata"]["generateName"]
        .as_str()
        .unwrap_or_default();
    (
        Arc::clone(&item.unit),
        item.kind.kind.clone(),
        prefix.into(),
    )
}

fn without_namespace<'i>(item: &'i Item) -> [&'i str; 3] {
    [&item.kind.group, &item.kind.kind, item.name()]
}

/// A manifest meant for `kubectl apply -n` would otherwise pass for a new object without a word.
fn namespace_warning(item: &Item, namesake: &Item) -> Option<Violation> {
    let [ours, theirs] = [item.value(), namesake.value()].map(Object::namespace);
    let namespace = if ours.is_empty() { theirs } else { ours };
    let one_is_unnamed =
        ours.is_empty() != theirs.is_empty() && item.identity() != namesake.identity();
    one_is_unnamed.then(|| {
        let message = format!(
            "judged as a new object, because only one of it and {} names a namespace; if both are \
             in {namespace}, pass --namespace {namespace}",
            namesake.whereabouts()
        );
        Finding::own(
            Some(FieldPath::of_fields(&["metadata", "namespace"])),
            message,
        )
    })
}

/// For each object, a warning if its file has given it before. Across files, that is an overlay.
pub fn repeats(items: &[Item]) -> Vec<Option<Violation>> {
    let mut warnings = Vec::with_capacity(items.len());
    for file in items.chunk_by(|a, b| Arc::ptr_eq(&a.unit, &b.unit)) {
        let mut lines = HashMap::with_capacity(file.len());
        warnings.extend(file.iter().map(|item| {
            let line = lines.insert(item.identity(), item.document.line)?;
            let message = format!("this object is also given on line {line}; applied in order, this one overwrites that");
            let field = FieldPath::of_fields(&["metadata", "name"]);
            (!item.name().is_empty() && item.rendered.is_none()).then(|| Finding::own(Some(field), message))
        }));
    }
    warnings
}

/// Renders each changed chart once more, as if it had been released again.
pub fn add_next_versions(jobs: &mut [Job], roots: &[Root]) {
    let key = |root: &Root, object: &roots::Object| {
        (
            root.id.clone(),
            holdfast_core::Identity::of(&object.document.value),
        )
    };
    let changed = roots.par_iter().filter(|root| root.changed && root.checked);
    let bumped = changed.flat_map_iter(|root| {
        root.bumped()
            .into_iter()
            .flatten()
            .map(move |it| (key(root, &it), it))
    });
    let mut bumped: HashMap<_, _> = bumped.collect();
    if bumped.is_empty() {
        return;
    }
    for job in jobs
        .iter_mut()
        .filter(|job| !matches!(job.write, Write::Delete | Write::Leave))
    {
        let next = job
            .item
            .rendered
            .and_then(|(root, object)| bumped.remove(&key(root, object)));
        job.next = next
            .filter(|it| it.document.value != *job.item.value())
            .map(Box::new);
    }
}
