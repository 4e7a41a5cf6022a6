//! The API server's whole chain, for when there is no API server.

use holdfast_core::{Decision, Gvk, Object, Request, member};
use holdfast_facts::Facts;
use serde_json::Value;

use super::assumed_defaults::with_defaults_stored;
use super::normal::present;
use super::{Context, Judge, Share, judge_plain_policies, mutate, rules, validate};
use crate::{PolicySet, doors};

/// The resource that the object belongs to, and the namespace that it would land in.
pub fn describe(set: &PolicySet, object: &Value) -> (String, String) {
    place(set, &Gvk::of(object), object.namespace())
}

/// The same for an object of this kind that names this namespace.
pub fn place(set: &PolicySet, kind: &Gvk, namespace: &str) -> (String, String) {
    match set.schemas().describe(kind) {
        Some(known) if !known.namespaced => (known.resource, String::new()),
        Some(known) if namespace.is_empty() => (known.resource, "default".into()),
        Some(known) => (known.resource, namespace.into()),
        None => (
            set.resource_of(kind)
                .map_or_else(|| kind.conventional_resource(), str::to_owned),
            namespace.into(),
        ),
    }
}

/// Unlike the server, it goes on after validation has refused, so that one run shows every violation.
pub fn admit(set: &PolicySet, facts: &Facts, request: Request) -> Decision {
    let alternative = with_defaults_stored(set, facts, &request);
    let mut decision = run_chain(set, facts, request);
    // Only the cluster knows whether the object is older than the default, so the doubt is a warning.
    if let Some(alternative) = alternative.filter(|_| decision.allowed()) {
        for mut violation in run_chain(set, facts, alternative).violations {
            violation.message += " if the earlier version got its default";
            decision.warnings.push(violation);
        }
    }
    decision
}

fn run_chain(set: &PolicySet, facts: &Facts, mut request: Request) -> Decision {
    let schemas = set.schemas();
    let given = (request.object.as_ref())
        .filter(|it| may_change(set, &request, it))
        .cloned();
    let (judge, mut decision) = (Judge { set, facts }, Decision::default());
    doors::align_versions(&mut request);
    // An object that doesn't decode would draw findings that mending it makes untrue.
    if !schemas.prepare(&mut request, &mut decision) {
        return decision;
    }
    mutate(set, facts, &mut request, &mut decision);
    doors::default_in_other_versions(judge, &mut request, &mut decision);
    schemas.settle(&mut request);
    check_schema(set, &request, &mut decision);
    validate(set, facts, &request, Share::Everything, &mut decision);
    doors::judge_in_other_versions(judge, &request, &mut decision);
    doors::judge_cascade_offline(set, facts, &request, &mut decision);
    if let Some((given, mut admitted)) = given.zip(request.object) {
        keep_server_metadata_out(&given, &mut admitted);
        // Comparing is far cheaper than a diff that finds nothing.
        if given != admitted {
            decision.patch = json_patch::diff(&given, &admitted);
        }
    }
    decision
}

/// Whether the admitted object can differ from the given one. If not, the patch needs no copy of that.
fn may_change(set: &PolicySet, request: &Request, object: &Value) -> bool {
    let policies = set.policies_for(&request.kind.group, &request.resource);
    request.old_object.is_some()
        || set.schemas().has_schema(&request.kind)
        || member(object, "status").is_some()
        || (policies.flat_map(|it| &it.defaults))
            .any(|it| present(it.field.get(object), it.entry.unset).is_none())
}

fn check_schema(set: &PolicySet, request: &Request, decision: &mut Decision) {
    let sensitive = || {
        let objects = request.object.iter().chain(&request.old_object);
        objects
            .flat_map(|object| set.sensitive_paths(&request.kind, object))
            .collect()
    };
    set.schemas().validate(request, &sensitive, decision);
}

/// Rules see stand-ins for what only a real server can assign, but a patch must not hand them out.
fn keep_server_metadata_out(given: &Value, admitted: &mut Value) {
    let Some(metadata) = admitted.get_mut("metadata").and_then(Value::as_object_mut) else {
        return;
    };
    for key in [
        "name",
        "namespace",
        "uid",
        "resourceVersion",
        "generation",
        "creationTimestamp",
        "managedFields",
    ] {
        match given["metadata"].get(key) {
            Some(value) if metadata.get(key) == Some(value) => {}
            Some(value) => drop(metadata.insert(key.into(), value.clone())),
            None => drop(metadata.remove(key)),
        }
    }
}

/// Judges a stored object, given as a CREATE, as it stands: no default is filled in and its status stays.
pub fn audit(set: &PolicySet, facts: &Facts, mut request: Request) -> Decision {
    request.is_partial = true;
    let mut decision = Decision::default();
    check_schema(set, &request, &mut decision);
    judge_plain_policies(set, facts, &request, &mut decision);
    for context in Context::all(set, facts, &request) {
        decision.covered = true;
        context
            .policy
            .rules
            .iter()
            .filter(|rule| !rule.asks_who())
            .for_each(|rule| rules::judge(&context, rule, &mut decision));
    }
    decision
}
