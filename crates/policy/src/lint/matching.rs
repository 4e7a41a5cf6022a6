//! ValidatingAdmissionPolicies and bindings that the server accepts and then never applies.

use holdfast_apiserver::vap::spec::{MatchResources, Rule, Scope};
use holdfast_apiserver::vap::{AdmissionPolicies, Binding, Policy};
use holdfast_core::{FieldPath, Problem};

use super::kinds::{Kind, Kinds};

/// A place in a document, and what is wrong there.
type Flaw = (FieldPath, String);

pub(super) fn warnings(given: &AdmissionPolicies, kinds: &Kinds) -> Vec<Problem> {
    let mut warnings = Vec::new();
    let mut note = |document: usize, flaws: Vec<Flaw>| {
        let Some(document) = given.documents().get(document) else {
            return;
        };
        warnings.extend(
            flaws
                .iter()
                .map(|(path, cause)| document.problem(path, format!("{path}: {cause}"))),
        );
    };
    for policy in given.policies() {
        let mut flaws = match_flaws("matchConstraints", &policy.spec.match_constraints, kinds);
        if policy.bindings.is_empty() {
            let cause = format!(
                "no binding names the policy {:?}, so it judges nothing",
                policy.name
            );
            flaws.push((FieldPath::of_fields(&["metadata", "name"]), cause));
        }
        note(policy.document, flaws);
        for binding in &policy.bindings {
            note(binding.document, binding_flaws(binding, policy, kinds));
        }
    }
    for binding in given.orphans() {
        let cause = format!(
            "no policy is named {:?}, so the binding does nothing",
            binding.spec.policy_name
        );
        note(
            binding.document,
            vec![(FieldPath::of_fields(&["spec", "policyName"]), cause)],
        );
    }
    warnings
}

fn binding_flaws(binding: &Binding, policy: &Policy, kinds: &Kinds) -> Vec<Flaw> {
    let mut flaws = match_flaws("matchResources", &binding.spec.match_resources, kinds);
    let (own, theirs) = (
        &binding.spec.match_resources.resource_rules,
        &policy.spec.match_constraints.resource_rules,
    );
    if flaws.is_empty()
        && !own.is_empty()
        && !own
            .iter()
            .any(|own| theirs.iter().any(|theirs| intersect(own, theirs)))
    {
        let cause = format!(
            "can never match: the policy {:?} matches none of these requests",
            policy.name
        );
        flaws.push((
            FieldPath::of_fields(&["spec", "matchResources", "resourceRules"]),
            cause,
        ));
    }
    flaws
}

/// Versions are left out, since either rule may match another as its equivalent.
fn intersect(a: &Rule, b: &Rule) -> bool {
    let meet = |a: &str, b: &str| a == b || a == "*" || b == "*";
    let share = |a: &[String], b: &[String]| a.iter().any(|a| b.iter().any(|b| meet(a, b)));
    share(&a.api_groups, &b.api_groups)
        && share(&a.operations, &b.operations)
        && a.resources()
            .any(|a| b.resources().any(|b| meet(a.0, b.0) && meet(a.1, b.1)))
}

fn match_flaws(field: &str, it: &MatchResources, kinds: &Kinds) -> Vec<Flaw> {
    let mut flaws = Vec::new();
    for (list, rules) in [
        ("resourceRules", &it.resource_rules),
        ("excludeResourceRules", &it.exclude_resource_rules),
    ] {
        for (index, rule) in rules.iter().enumerate() {
            let path = FieldPath::of_fields(&["spec", field, list]).index(index);
            let place =
                |(key, cause)| (path.clone().field(key), format!("can never match: {cause}"));
            flaws.extend(rule_flaws(rule, kinds).into_iter().map(place));
        }
    }
    flaws
}

fn rule_flaws(rule: &Rule, kinds: &Kinds) -> Vec<(&'static str, String)> {
    let groups = rule
        .api_groups
        .iter()
        .filter_map(|group| Some(("apiGroups", group_flaw(group)?)));
    let versions = (rule
        .api_versions
        .iter()
        .filter(|version| !is_plain(version, "-*")))
    .map(|version| {
        (
            "apiVersions",
            format!("{version:?} is not a version such as v1"),
        )
    });
    let resources = rule
        .resources()
        .filter_map(|(resource, _)| resource_flaw(resource, rule, kinds));
    let names = (rule.resource_names.iter().filter(|name| *name == "*")).map(|_| {
        (
            "resourceNames",
            "\"*\" is no wildcard here; leave the list out to match every name".into(),
        )
    });
    groups
        .chain(versions)
        .chain(resources)
        .chain(names)
        .collect()
}

/// Lower-case letters and digits, and these.
fn is_plain(name: &str, also: &str) -> bool {
    name.chars()
        .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || also.contains(c))
}

fn group_flaw(group: &str) -> Option<String> {
    match group {
        "v1" | "core" => Some(format!("the core group is written \"\", not {group:?}")),
        "*" => None,
        _ if is_plain(group, "-.") => None,
        _ => Some(format!(
            "{group:?} is not a group, which has no version, capital or partial wildcard"
        )),
    }
}

fn resource_flaw(resource: &str, rule: &Rule, kinds: &Kinds) -> Option<(&'static str, String)> {
    let candidates = || {
        rule.api_groups
            .iter()
            .flat_map(|group| kinds.in_group(group))
    };
    let matched: Vec<_> = candidates()
        .filter(|kind| kind.resource == resource)
        .collect();
    if resource == "*" || !matched.is_empty() {
        return kind_flaw(&matched, rule);
    }
    let only_built_in = rule
        .api_groups
        .iter()
        .all(|group| kinds.in_group(group).iter().any(|kind| kind.built_in));
    let meant = candidates().find(|kind| {
        [&kind.name, &kind.resource]
            .iter()
            .any(|name| name.eq_ignore_ascii_case(resource))
    });
    let cause = match (
        meant,
        kinds.built_in_group_of(resource).filter(|_| only_built_in),
    ) {
        (Some(kind), _) => format!("{resource:?} is not a resource; write {:?}", kind.resource),
        (_, Some(group)) => {
            format!("{resource:?} is in the group {group:?}, which the rule does not list")
        }
        _ if is_plain(resource, "-") => return None,
        _ => format!("{resource:?} is not a resource, which is a plural in lower case"),
    };
    Some(("resources", cause))
}

/// `matched` are the known kinds that one of the rule's resources stands for.
fn kind_flaw(matched: &[&Kind], rule: &Rule) -> Option<(&'static str, String)> {
    let first = matched.first()?;
    let listed = |version: &String| {
        rule.api_versions
            .iter()
            .any(|it| it == version || it == "*")
    };
    if !matched
        .iter()
        .flat_map(|kind| &kind.versions)
        .any(|(version, _)| listed(version))
    {
        return Some((
            "apiVersions",
            format!("{} is served in none of these versions", first.resource),
        ));
    }
    let wrong_scope = if first.namespaced {
        Scope::Cluster
    } else {
        Scope::Namespaced
    };
    let scope = if first.namespaced {
        "namespaced"
    } else {
        "cluster-scoped"
    };
    (rule.scope == wrong_scope).then(|| ("scope", format!("{} is {scope}", first.resource)))
}
