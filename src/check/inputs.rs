//! Reading the manifests, their earlier versions, the rules and the facts from files.

use holdfast_apiserver::Schemas;
use holdfast_apiserver::vap::AdmissionPolicies;
use holdfast_core::{Object, Problem};
use holdfast_facts::Facts;
use holdfast_policy::PolicySet;
use holdfast_policy::engine::{facts_of, in_namespace};
use holdfast_source::{self as source, History, Source};
use holdfast_yaml::Document;
use rayon::prelude::*;
use serde_json::Value;

use super::pairing::{self, Job, Write};
use super::side::{Item, Place, Role, Side};
use super::{Earlier, Options, Work};
use crate::report::{self, Report};

pub const DEFAULT_PACKS: &[&str] = &["openmcp", "aws", "kubernetes"];

pub fn gather(options: &Options, report: &mut Report) -> Result<Work, Vec<Problem>> {
    let old = match &options.earlier {
        Earlier::Files(paths) => paths.as_slice(),
        Earlier::Git(_) | Earlier::Cluster(_) => &[],
    };
    let mut history = match &options.earlier {
        Earlier::Git(reference) => History::read(reference, &options.paths).map_err(|error| {
            vec![Problem {
                file: "--git-base".into(),
                line: None,
                message: format!("{error:#}"),
            }]
        })?,
        _ => {
            let earlier = source::read_sources(old);
            // A broken file in Git's history can't be mended, so it counts only where it hides something.
            report
                .errors
                .extend(earlier.iter().flat_map(|it| it.parsed.problems.clone()));
            History {
                current: source::read_sources(&options.paths),
                earlier,
                ..History::default()
            }
        }
    };
    account_for(&mut history.current, report);
    drop_own_files(&mut history.earlier);
    if !old.is_empty()
        && history
            .earlier
            .iter()
            .all(|it| it.parsed.documents.is_empty() && it.parsed.problems.is_empty())
    {
        // This is what a renderer that failed leaves behind.
        report::aside("warning: --old holds no objects, so every object is judged as new");
    }
    let set = load(options, crds_among(&history.current), report)?;

    let place = Place {
        set: &set,
        namespace: options.namespace.as_deref(),
    };
    let (mut earlier, mut current) = (Side::default(), Side::default());
    earlier.add(history.earlier, Role::Checked, place);
    earlier.add(history.earlier_elsewhere, Role::Elsewhere, place);
    current.add(history.current, Role::Checked, place);
    current.add(history.current_elsewhere, Role::Elsewhere, place);
    // Without --prune, what a change no longer mentions is still in the cluster.
    let left_standing = known(&set, earlier.items.iter().filter(|_| !options.prune));
    let jobs = pairing::jobs(earlier, current, options.prune);
    let facts = facts(options, &set, left_standing, &jobs, report);
    Ok(Work { set, facts, jobs })
}

/// Reports the files' problems, and leaves in them only what would be applied.
pub fn account_for(sources: &mut [Source], report: &mut Report) {
    drop_own_files(sources);
    for source in sources {
        report.errors.extend(source.parsed.problems.iter().cloned());
        report.passed_over += usize::from(source.passed_over);
    }
}

/// Policies and their tests often share a repository with the manifests, but no cluster takes them.
fn drop_own_files(sources: &mut [Source]) {
    for source in sources.iter_mut().filter(|source| !source.named) {
        let documents = &mut source.parsed.documents;
        let found = documents.len();
        documents.retain(|it| !it.value.api_version().starts_with("holdfast.dev/"));
        source.passed_over |= found > 0 && documents.is_empty();
    }
}

pub fn crds_among(sources: &[Source]) -> Vec<Document> {
    let documents = sources.iter().flat_map(|source| &source.parsed.documents);
    let is_crd = |it: &&Document| {
        it.value.kind() == "CustomResourceDefinition"
            && it.value.api_version().starts_with("apiextensions.k8s.io/")
    };
    documents.filter(is_crd).cloned().collect()
}

/// Loads the rules with those that were `found`. One of these that is broken hides no other result.
pub fn load(
    options: &Options,
    mut found: Vec<Document>,
    report: &mut Report,
) -> Result<PolicySet, Vec<Problem>> {
    found.retain(|document| {
        let alone = std::slice::from_ref(document);
        let problems = match document.value.kind() {
            "CustomResourceDefinition" => Schemas::new(alone).1,
            _ => AdmissionPolicies::compile(alone).err().unwrap_or_default(),
        };
        let is_sound = problems.is_empty();
        report.errors.extend(problems);
        is_sound
    });
    let loaded = options.rules.load(DEFAULT_PACKS, found);
    loaded.inspect(crate::load::print_warnings)
}

/// The objects being checked outrank those of `--facts`, which outrank those `left_standing`.
pub fn facts(
    options: &Options,
    set: &PolicySet,
    left_standing: Vec<Value>,
    jobs: &[Job],
    report: &mut Report,
) -> Facts {
    let given = options.rules.fact_documents();
    report.errors.extend(given.problems);
    let written = jobs
        .iter()
        .filter(|job| !matches!(job.write, Write::Delete));
    let written = known(set, written.map(|job| &job.item));
    let given = given.documents.into_iter().map(|document| document.value);
    facts_of(set, left_standing.into_iter().chain(given).chain(written))
}

/// Copies of those items that some rule may read.
fn known<'a>(set: &PolicySet, items: impl Iterator<Item = &'a Item>) -> Vec<Value> {
    let is_read = |item: &&Item| {
        let mut kinds = set.fact_sources().iter().map(|source| &source.kind);
        item.role == Role::Checked
            && kinds.any(|it| it.kind == item.kind.kind && it.group == item.kind.group)
    };
    let copy = |item: &Item| in_namespace(item.document.value.clone(), &item.namespace);
    let read: Vec<_> = items.filter(is_read).collect();
    read.into_par_iter().map(copy).collect()
}
