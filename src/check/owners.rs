//! What Flux or Helm refuses by itself, before a server has seen the object.

use foldhash::HashMap;
use holdfast_core::{FieldPath, Loose, Object, Violation};
use holdfast_policy::PolicySet;
use holdfast_roots::{Owner, Root};

use super::jobs::{Job, Write};
use super::rules::is_crd;
use super::side::{Group, Item};
use crate::report::Finding;

/// No `force` gets past it.
fn refusal(field: Option<FieldPath>, message: impl Into<String>) -> Violation {
    Violation {
        reason: Some("Forbidden"),
        ..Finding::own(field, message)
    }
}

fn is_helms(item: &Item) -> bool {
    item.rendered.is_some_and(|(root, object)| {
        matches!(root.owner, Owner::Helm | Owner::FluxHelmRelease)
            && !object.marks.hook
            && !object.marks.outside_release
    })
}

/// Those that the object alone decides.
pub fn refusals(item: &Item, set: &PolicySet) -> Vec<Violation> {
    let Some((root, object)) = item.rendered else {
        return Vec::new();
    };
    let found = object.refusals.iter().cloned();
    let mut all: Vec<_> = found.map(|(field, it)| refusal(Some(field), it)).collect();
    let field = |name| Some(FieldPath::of_fields(&["metadata", name]));
    if root.needs_namespaces
        && object.document.value.namespace().is_empty()
        && (set.schemas().describe(&item.kind)).is_some_and(|it| it.namespaced)
    {
        all.push(Violation {
            hint: Some("set it here, in the kustomization, or as Flux's targetNamespace".into()),
            ..refusal(
                field("namespace"),
                "Flux applies no object without a namespace",
            )
        });
    }
    if is_helms(item) && item.name().is_empty() {
        all.push(refusal(
            field("name"),
            "Helm takes generateName only in a hook",
        ));
    }
    all
}

/// Those that hang on what else the change does. `earlier` are the roots that it is compared with.
pub fn add_findings(jobs: &mut [Job], earlier: &[Root], current: &[Root]) {
    if !current.is_empty() {
        refuse_kinds_that_come_with_their_crd(jobs, earlier);
        guard_what_roots_read(jobs, current);
        warn_of_second_owners(jobs);
    }
}

/// Helm looks up every kind of a release before it applies any object.
fn refuse_kinds_that_come_with_their_crd(jobs: &mut [Job], earlier: &[Root]) {
    let key = |item: &Item, group: &str, kind: &str| (item.unit.clone(), [group, kind].join("/"));
    let is_new_crd = |job: &&Job| {
        let was_unknown =
            |root: &Root| (earlier.iter()).any(|it| it.id == root.id && it.objects.is_err());
        is_crd(&job.item.kind)
            && is_helms(&job.item)
            && matches!(job.write, Write::Create)
            && !job.item.root().is_some_and(was_unknown)
    };
    let new_crds = jobs.iter().filter(is_new_crd).map(|Job { item, .. }| {
        let spec = &item.value()["spec"];
        let key = key(item, spec["group"].text(), spec["names"]["kind"].text());
        (key, item.name().to_owned())
    });
    let new_crds: HashMap<_, _> = new_crds.collect();
    // An object that exists shows that the cluster has its kind.
    let is_created = |job: &&mut Job| is_helms(&job.item) && matches!(job.write, Write::Create);
    for job in jobs.iter_mut().filter(is_created) {
        let kind = &job.item.kind;
        if let Some(crd) = new_crds.get(&key(&job.item, &kind.group, &kind.kind)) {
            let message =
                format!("Helm finds no such kind, because {crd} is new in the same release");
            job.refusals.push(Violation {
                hint: Some("release the CRD first, or make this object a post-install and post-upgrade hook".into()),
                ..refusal(Some(FieldPath::of_fields(&["kind"])), message)
            });
        }
    }
}

fn guard_what_roots_read(jobs: &mut [Job], roots: &[Root]) {
    let needs = (roots.iter()).flat_map(|root| root.needs.iter().map(move |it| (it, &root.name)));
    let readers: HashMap<_, _> = needs.collect();
    for job in jobs
        .iter_mut()
        .filter(|it| matches!(it.write, Write::Delete))
    {
        let (Group::Cluster(cluster), kind) = (job.item.group, &*job.item.kind.kind) else {
            continue;
        };
        let key = [cluster, kind, &job.item.namespace, job.item.name()].map(String::from);
        let Some(reader) = readers.get(&key) else {
            continue;
        };
        let message = format!("{reader} still reads it, and fails without it");
        // An operator often takes a Secret over from Git.
        match kind {
            "Secret" => job.warnings.push(Finding::own(None, message)),
            _ => job.refusals.push(refusal(None, message)),
        }
    }
}

/// It is only a warning, since one name of a cluster may stand for several, as `in-cluster` does.
fn warn_of_second_owners(jobs: &mut [Job]) {
    let is_shared =
        |item: &Item| matches!(item.group, Group::Cluster(_)) && item.kind.kind != "Namespace";
    let held = (jobs.iter()).filter(|it| matches!(it.write, Write::Update) && is_shared(&it.item));
    let held: HashMap<_, _> = held
        .map(|Job { item, .. }| ((item.group, item.identity()), item))
        .collect();
    let warning = |Job { item, write, .. }: &Job| {
        let other = held.get(&(item.group, item.identity()))?;
        let differs = other.unit != item.unit && other.value() != item.value();
        (matches!(write, Write::Create) && differs).then(|| {
            let message = format!(
                "{} applies another form of this object; in one cluster they would overwrite each \
                 other, which is not judged",
                other.source()
            );
            Finding::own(None, message)
        })
    };
    let warnings: Vec<_> = jobs.iter().map(warning).collect();
    for (job, warning) in jobs.iter_mut().zip(warnings) {
        job.warnings.extend(warning);
    }
}
