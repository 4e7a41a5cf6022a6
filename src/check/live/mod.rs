//! `--cluster`: earlier versions, rules and facts from a live cluster.

mod objects;
mod rules;
mod stored;

use std::collections::BTreeSet;

use holdfast_cluster::{Access, Api, Discovery, Error, Lookup};
use holdfast_core::{KubeVersion, Problem};
use holdfast_facts::FactSource;

use super::facts::Knowledge;
use super::jobs::Plan;
use super::rules::{Given, Rules};
use super::side::{Group, Role, Side};
use super::{Options, Work};
use crate::report::Report;

/// What reports give as the file of a live object.
pub const LIVE: &str = "<cluster>";

pub fn problem(message: impl ToString) -> Problem {
    Problem {
        file: LIVE.into(),
        line: None,
        message: message.to_string(),
    }
}

/// It is only a warning: an object whose rules need the facts gets an error of its own.
pub fn warn_of_unlisted(source: &FactSource, error: &Error, report: &mut Report) {
    let message = format!("cannot list {}, which rules read: {error}", source.resource);
    report.warn(problem(message), false);
}

/// A cluster that is only read.
pub struct Cluster {
    pub api: Api,
    pub discovery: Discovery,
    pub version: Option<KubeVersion>,
    /// The kubeconfig context's.
    namespace: String,
    lookup: Lookup,
}

impl Cluster {
    pub async fn connect(access: &Access) -> Result<Self, Problem> {
        let client = access.client();
        let client = client.map_err(|error| problem(format!("{error:#}")))?;
        let namespace = client.default_namespace().into();
        let api = Api::reading(client.clone());
        let (discovery, version) =
            futures::try_join!(api.discover(), api.version()).map_err(problem)?;
        Ok(Self {
            api,
            discovery,
            version,
            namespace,
            lookup: Lookup::new(client),
        })
    }
}

pub(super) async fn gather<'a>(
    options: &Options,
    access: &Access,
    mut given: Given,
    mut current: Side<'a>,
    report: &mut Report,
) -> Result<Work<'a>, Vec<Problem>> {
    let cluster = Cluster::connect(access).await.map_err(|it| vec![it])?;
    // The cluster itself tells what lies outside the given paths, and it is the only cluster there is.
    current.items.retain(|item| item.role != Role::Elsewhere);
    let applied = current
        .items
        .iter_mut()
        .filter(|it| it.group != Group::LeftOver);
    applied.for_each(|item| item.group = Group::Plain);
    warn_of_several_clusters(&current, report);

    rules::add(&cluster, &current.items, &mut given, report)
        .await
        .map_err(|it| vec![problem(it)])?;
    let rules = Rules::assign(options, &given, &mut Side::default(), &mut current, report)?;
    current.place(
        &rules,
        Some(options.namespace.as_ref().unwrap_or(&cluster.namespace)),
    );
    let mut plan = Plan {
        jobs: objects::jobs(&cluster, &rules, current, options.prune).await,
        ..Plan::default()
    };
    for job in plan.jobs.iter_mut().filter(|job| !job.breaks.is_empty()) {
        if let Err(error) = stored::count_hits(&cluster.api, job).await {
            let message = format!("cannot count the objects of {}: {error}", job.item.name());
            report.warn(problem(message), false);
        }
    }
    let mut knowledge = Knowledge::gather(options, &rules, &[], &plan, report);
    for snapshot in &mut knowledge.snapshots {
        let unlisted;
        (snapshot.facts, unlisted) = cluster
            .api
            .facts(&snapshot.need.sources, &snapshot.facts)
            .await;
        unlisted
            .iter()
            .for_each(|(source, error)| warn_of_unlisted(source, error, report));
        if !snapshot.need.guarded.is_empty() {
            let listed = cluster
                .lookup
                .guarded(&rules[snapshot.set], &mut snapshot.facts)
                .await;
            listed.map_err(|error| vec![problem(error)])?;
        }
    }
    Ok(Work {
        rules,
        knowledge,
        jobs: plan.jobs,
        server_version: cluster.version,
    })
}

fn warn_of_several_clusters(current: &Side, report: &mut Report) {
    let checked = current.roots.iter().filter(|root| root.checked);
    let clusters: BTreeSet<_> = checked.filter_map(|root| root.cluster.as_deref()).collect();
    if clusters.len() > 1 {
        let names = Vec::from_iter(clusters).join(", ");
        let message = format!(
            "the roots of several clusters ({names}) are all judged by this one; give the paths of its own"
        );
        report.warn(problem(message), false);
    }
}
