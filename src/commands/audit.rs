//! `holdfast audit`: the live objects that break a rule today.

use std::collections::{BTreeSet, HashSet};
use std::process::ExitCode;

use holdfast_cluster::{self as cluster, Access, Filter, Resource};
use holdfast_core::{Loose, Object, Operation, Problem, Request, Secrets};
use holdfast_facts::Facts;
use holdfast_policy::{PolicySet, engine};
use holdfast_yaml::{self as yaml, Parsed};
use rayon::prelude::*;
use serde_json::Value;

use super::flags::{ClusterArgs, ReportArgs, RuleArgs};
use crate::check::live::{self, Cluster, LIVE, problem};
use crate::check::{secrets_of_stored, sources_read};
use crate::load::{self, Sources};
use crate::report::{Judgement, Origin, Outcome, Progress, Report, Subject, Verdict};

#[derive(clap::Args)]
pub struct Args {
    /// Only the objects in this namespace [default: all, and cluster-scoped ones]
    #[arg(short, long, value_name = "NAME")]
    namespace: Option<String>,

    #[command(flatten)]
    report: ReportArgs,

    #[command(flatten)]
    rules: RuleArgs,

    #[command(flatten, next_help_heading = "Cluster")]
    access: ClusterArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut report = Report::default();
    let progress = Progress::start("Auditing");
    let sources = Sources::from(args.rules);
    sources.refuse_offline_packs()?;
    let (access, namespace) = (args.access.access(), args.namespace.unwrap_or_default());
    let audit = audit(&access, &sources, &namespace, &mut report);
    if let Err(problems) = cluster::block_on(async { Ok(audit.await) })? {
        report.errors.extend(problems);
    }
    drop(progress);
    report.deliver(args.report.into())
}

async fn audit(
    access: &Access,
    sources: &Sources,
    namespace: &str,
    report: &mut Report,
) -> Result<(), Vec<Problem>> {
    let rules = sources.documents(load::CLUSTER_PACKS);
    let cluster = Cluster::connect(access).await.map_err(|it| vec![it])?;
    let set = with_the_clusters_policies(&cluster, sources, rules, report).await?;
    load::print_warnings(&set);
    let given = sources.fact_documents();
    report.errors.extend(given.problems);
    let given = engine::facts_of(&set, given.documents.into_iter().map(|it| it.value));

    let unavailable = cluster
        .discovery
        .unavailable
        .iter()
        .filter(|it| has_rules(&set, it));
    let unavailable = unavailable.map(|it| problem(format!("the API group {it} is unavailable")));
    report.errors.extend(unavailable);
    let mut resources = covered(&set, cluster.discovery.resources.clone());
    resources.retain(|it| it.namespaced || namespace.is_empty());
    let read = sources_read(&set, &resources.iter().map(name).collect());
    let (facts, unlisted) = cluster.api.facts(&read, &given).await;

    let mut inhabited = BTreeSet::new();
    for resource in &resources {
        let take = |page: Vec<Value>| {
            inhabited.extend(page.first().map(|_| name(resource)));
            let outcomes = page
                .into_par_iter()
                .map(|it| judge(&set, &facts, resource, it));
            for outcome in outcomes.collect::<Vec<_>>() {
                let passes = matches!(outcome.verdict, Verdict::Allowed | Verdict::Unchecked);
                if passes && outcome.warnings.is_empty() {
                    report.tally(&outcome);
                } else {
                    report.add(outcome);
                }
            }
        };
        if let Err(error) = cluster
            .api
            .pages(resource, namespace, Filter::ALL, take)
            .await
        {
            report
                .errors
                .push(problem(format!("cannot list {}: {error}", resource.plural)));
        }
    }
    let read = sources_read(&set, &inhabited);
    for (source, error) in unlisted.iter().filter(|(source, _)| read.contains(source)) {
        live::warn_of_unlisted(source, error, report);
    }
    Ok(())
}

fn name(resource: &Resource) -> (&str, &str) {
    (&resource.kind.group, &resource.plural)
}

async fn with_the_clusters_policies(
    cluster: &Cluster,
    sources: &Sources,
    mut rules: Parsed,
    report: &mut Report,
) -> Result<PolicySet, Vec<Problem>> {
    match load::cluster_policies(&cluster.api, &rules.documents).await {
        Ok(policies) => rules.documents.extend(policies),
        Err(error) => report.errors.push(problem(error)),
    }
    let mut options = sources.options();
    options.kube_version = cluster.version;
    load::compile(rules, &options)
}

/// A broken API that no rule concerns fails nothing.
fn has_rules(set: &PolicySet, group: &str) -> bool {
    let names_group = |rule: &Value| {
        let mut groups = rule["apiGroups"].items().iter();
        groups.any(|it| *it == "*" || *it == group)
    };
    set.field_policies()
        .iter()
        .any(|it| it.target.group == group)
        || set
            .crds()
            .iter()
            .any(|it| it.value["spec"]["group"] == group)
        || set
            .admission_policies()
            .resource_rules()
            .iter()
            .any(names_group)
}

/// The resources that rules concern, each in one version: one that a FieldPolicy names, if any does.
fn covered(set: &PolicySet, mut resources: Vec<Resource>) -> Vec<Resource> {
    resources.retain(|Resource { kind, plural, .. }| {
        let crd = format!("{plural}.{}", kind.group);
        set.policies_for(&kind.group, plural).next().is_some()
            || set.admission_policies().may_match(&kind.group, plural)
            || set.crds().iter().any(|it| it.value.name() == crd)
    });
    resources.sort_by_cached_key(|Resource { kind, plural, .. }| {
        let mut policies = set.policies_for(&kind.group, plural);
        (
            kind.group.clone(),
            plural.clone(),
            !policies.any(|it| it.target.versions.contains(&kind.version)),
        )
    });
    let mut seen = HashSet::new();
    resources
        .retain(|resource| seen.insert((resource.kind.group.clone(), resource.plural.clone())));
    resources
}

fn judge(set: &PolicySet, facts: &Facts, resource: &Resource, object: Value) -> Outcome {
    let subject = Subject::new(&object, object.namespace());
    let has_secrets = set.has_secrets(&resource.kind.group, &resource.plural);
    let secrets = has_secrets.then(|| secrets_of_stored(set, &object));
    let request = Request {
        operation: Operation::Create,
        kind: resource.kind.clone(),
        resource: resource.plural.clone(),
        namespace: subject.namespace.clone(),
        name: subject.name.clone(),
        object: Some(object),
        ..Request::default()
    };
    let mut decision = engine::audit(set, facts, request);
    // Finding these before their policy is switched to Deny is what an audit is for.
    decision.warnings.append(&mut decision.audited);
    let origin = Origin {
        document: &yaml::from_value(LIVE, Value::Null),
        rendered: None,
        has_secrets,
        own_secrets: &secrets.unwrap_or_default(),
        other_secrets: &Secrets::default(),
    };
    Judgement::of(Operation::Create, decision).into_outcome(subject, &origin)
}
