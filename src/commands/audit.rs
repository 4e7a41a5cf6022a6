//! `holdfast audit`: the live objects that break a rule today.

use std::collections::HashSet;
use std::process::ExitCode;

use holdfast_cluster::list::{self, Group, LIVE, Reader, Resource};
use holdfast_cluster::{self as cluster, Access};
use holdfast_core::{Object, Operation, Problem, Request};
use holdfast_facts::Facts;
use holdfast_policy::PolicySet;
use holdfast_policy::engine;
use holdfast_yaml as yaml;
use rayon::prelude::*;
use serde_json::Value;

use super::flags::{ClusterArgs, ReportArgs, RuleArgs};
use crate::load::Sources;
use crate::report::{Outcome, Progress, Report, Subject, Verdict};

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
    let (access, namespace) = (args.access.access(), args.namespace.unwrap_or_default());
    let set = sources.load_for_cluster()?;
    crate::load::print_warnings(&set);
    if let Err(problem) = cluster::block_on(async {
        Ok(audit(&access, &sources, &namespace, &set, &mut report).await)
    })? {
        report.errors.push(problem);
    }
    drop(progress);
    report.print(args.report.output, args.report.strict)
}

async fn audit(
    access: &Access,
    sources: &Sources,
    namespace: &str,
    set: &PolicySet,
    report: &mut Report,
) -> Result<(), Problem> {
    let client = access.client().await;
    let reader = Reader::new(client.map_err(|error| list::problem(format!("{error:#}")))?);
    let groups = reader
        .groups()
        .await
        .map_err(|error| list::problem(error.to_string()))?;
    let given = sources.fact_documents();
    report.errors.extend(given.problems);
    let given = engine::facts_of(set, given.documents.into_iter().map(|it| it.value));
    let facts = reader
        .facts(set.fact_sources(), &given, &mut report.errors)
        .await;

    for group in groups.iter().filter(|group| has_rules(set, group)) {
        let resources = reader.resources(group).await.unwrap_or_else(|error| {
            report.errors.push(list::problem(format!(
                "cannot discover the API group {}: {error}",
                group.name
            )));
            Vec::new()
        });
        for resource in covered(set, resources)
            .iter()
            .filter(|it| it.namespaced || namespace.is_empty())
        {
            let take = |page: Vec<Value>| {
                let outcomes = page
                    .into_par_iter()
                    .map(|it| judge(set, &facts, resource, it));
                for outcome in outcomes.collect::<Vec<_>>() {
                    let passes = matches!(outcome.verdict, Verdict::Allowed | Verdict::Unchecked);
                    if passes && outcome.warnings.is_empty() {
                        report.tally(&outcome);
                    } else {
                        report.add(outcome);
                    }
                }
            };
            if let Err(error) = reader.pages(resource, namespace, "", take).await {
                report.errors.push(list::problem(format!(
                    "cannot list {}: {error}",
                    resource.plural
                )));
            }
        }
    }
    Ok(())
}

/// Asked before discovery, so that a broken API that no rule concerns fails nothing.
fn has_rules(set: &PolicySet, group: &Group) -> bool {
    let names_group = |rule: &Value| {
        let mut groups = rule["apiGroups"].as_array().into_iter().flatten();
        groups.any(|it| *it == "*" || *it == group.name)
    };
    set.field_policies()
        .iter()
        .any(|it| it.target.group == group.name)
        || set
            .crds()
            .iter()
            .any(|it| it.value["spec"]["group"] == group.name)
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
            plural.clone(),
            !policies.any(|it| it.target.versions.contains(&kind.version)),
        )
    });
    let mut seen = HashSet::new();
    resources.retain(|resource| seen.insert(resource.plural.clone()));
    resources
}

fn judge(set: &PolicySet, facts: &Facts, resource: &Resource, object: Value) -> Outcome {
    let subject = Subject::new(&object, object.namespace());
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
    let document = yaml::from_value(LIVE, Value::Null);
    Outcome::new(&document, subject, Operation::Create, decision, true)
}
