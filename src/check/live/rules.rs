//! The CRDs and policies that a cluster enforces.

use std::collections::{BTreeSet, HashSet};

use holdfast_cluster::{Error, Filter, is_machinery, kinds};
use holdfast_core::{BUILT_IN_GROUPS, Gvk, Object};
use holdfast_yaml::{self as yaml, Document};
use serde_json::Value;

use super::super::rules::{Given, is_field_policy};
use super::super::side::Item;
use super::{Cluster, LIVE, problem};
use crate::load;
use crate::report::Report;

/// The manager puts it on what it renders from a FieldPolicy.
const RENDERED_FROM: &str = "holdfast.dev/field-policy";

/// Adds those that `given` does not replace. What the user may not read is an error, and the rest is judged.
pub async fn add(
    cluster: &Cluster,
    items: &[Item<'_>],
    given: &mut Given,
    report: &mut Report,
) -> Result<(), Error> {
    let api = &cluster.api;
    given.options.kube_version = cluster.version;
    given.live = or_refusal(load::cluster_policies(api, &given.documents).await, report)?;

    let policies = given
        .documents
        .iter()
        .chain(&given.live)
        .map(|it| &it.value);
    let loaded: HashSet<_> = policies
        .filter(|it| is_field_policy(it))
        .map(Object::name)
        .collect();
    let is_rendered = |object: &Value| {
        let name = object
            .name()
            .trim_end_matches(".warn")
            .trim_end_matches(".audit");
        let source = object
            .annotation(RENDERED_FROM)
            .or(name.strip_prefix("holdfast-"));
        source.is_some_and(|it| loaded.contains(it))
    };
    let mut plain = Vec::new();
    for kind in [kinds::POLICY, kinds::BINDING] {
        let listed = or_refusal(api.list(&kind, "", Filter::ALL).await, report)?;
        let others = listed.into_iter().flatten();
        plain.extend(
            others
                .filter(|it| !is_machinery(it) && !is_rendered(it) && !given.has(it))
                .map(rule),
        );
    }

    let params = plain.iter().map(|it| &it.value["spec"]["paramKind"]);
    let params: Vec<_> = params.filter(|it| it.is_object()).map(Gvk::of).collect();
    let wanted: BTreeSet<_> = items.iter().map(|it| &it.kind).chain(&params).collect();
    let served = wanted
        .into_iter()
        .filter_map(|kind| cluster.discovery.find(kind).ok()?);
    let custom = served.filter(|it| !BUILT_IN_GROUPS.contains(&it.kind.group.as_str()));
    let mut names: BTreeSet<_> = custom
        .map(|it| format!("{}.{}", it.plural, it.kind.group))
        .collect();
    let crds = given
        .documents
        .iter()
        .filter(|it| it.value.kind() == kinds::CRD.name);
    crds.for_each(|crd| drop(names.take(crd.value.name())));
    for name in names {
        let crd = or_refusal(api.get(&kinds::CRD, "", &name).await, report)?;
        given.live.extend(crd.map(rule));
    }
    given.options.live_policies = plain;
    Ok(())
}

fn or_refusal<T: Default>(answer: Result<T, Error>, report: &mut Report) -> Result<T, Error> {
    match answer {
        Err(error @ Error::Refused(_)) => {
            report.errors.push(problem(error));
            Ok(T::default())
        }
        answer => answer,
    }
}

fn rule(value: Value) -> Document {
    yaml::from_value(&format!("{LIVE} {} {}", value.kind(), value.name()), value)
}
