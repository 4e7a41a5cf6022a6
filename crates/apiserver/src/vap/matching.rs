//! Whether a policy's constraints, or a binding's resources, take in a request.

use holdfast_core::{Object, Request, Selector};

use super::inputs::Context;
use super::spec::{MatchPolicy, MatchResources, Rule, Scope};

pub(super) struct Match<'a> {
    /// The version in which the policy sees the object.
    pub version: &'a str,
    /// What would have to be known to be sure of the match, or of the object in that version.
    pub doubt: Option<String>,
}

/// No policy judges these, so that none can lock out its own repair or the checks of identity.
pub(super) fn is_exempt(request: &Request) -> bool {
    let resource = request.resource.as_str();
    match request.resource_group_and_version().0 {
        "admissionregistration.k8s.io" => !resource.ends_with("webhookconfigurations"),
        "authentication.k8s.io" | "authorization.k8s.io" => resource.ends_with("reviews"),
        _ => false,
    }
}

pub(super) fn find<'a>(it: &'a MatchResources, context: &Context<'a>) -> Option<Match<'a>> {
    let request = context.request;
    let mut objects = request.object.iter().chain(&request.old_object);
    if !it.object_selector.is_empty()
        && !objects.any(|object| it.object_selector.matches(object.labels()))
    {
        return None;
    }
    let found = match it.resource_rules.as_slice() {
        [] => Match {
            version: request.resource_group_and_version().1,
            doubt: None,
        },
        rules => find_rule(rules, it.match_policy, context)?,
    };
    let exclusion = find_rule(&it.exclude_resource_rules, it.match_policy, context);
    let exclusion_doubt = match exclusion {
        // An excluded object is never converted, so only the existence of the version is in doubt.
        Some(Match { doubt, .. }) if context.schemas.describe(&request.kind).is_none() => {
            Some(doubt?)
        }
        Some(_) => return None,
        None => None,
    };
    let namespace_doubt = match selects_namespace(&it.namespace_selector, context) {
        Some(false) => return None,
        Some(true) => None,
        None => Some(context.namespace_not_given()),
    };
    Some(Match {
        version: found.version,
        doubt: found.doubt.or(exclusion_doubt).or(namespace_doubt),
    })
}

fn find_rule<'a>(
    rules: &'a [Rule],
    policy: MatchPolicy,
    context: &Context<'a>,
) -> Option<Match<'a>> {
    let (_, own) = context.request.resource_group_and_version();
    let rules = rules
        .iter()
        .filter(|rule| matches_but_for_version(rule, context));
    if rules.clone().any(|rule| lists(&rule.api_versions, own)) {
        return Some(Match {
            version: own,
            doubt: None,
        });
    }
    let mut others = rules
        .flat_map(|rule| &rule.api_versions)
        .filter(|_| policy == MatchPolicy::Equivalent);
    others.find_map(|version| equivalent(version, context))
}

/// `None` if the request's resource has no such version.
fn equivalent<'a>(version: &'a str, context: &Context) -> Option<Match<'a>> {
    let kind = &context.request.kind;
    // Its kind is the subresource's, and says nothing of the resource's versions.
    if context.request.resource_api.is_some() {
        return None;
    }
    let doubt = match context.schemas.versions(kind) {
        Some((versions, _)) if !versions.contains(&version) => return None,
        Some((_, true)) => None,
        Some((_, false)) => Some(format!(
            "only the CRD's conversion webhook can show the object as {version}"
        )),
        None if context.schemas.describe(kind).is_none() => Some(format!(
            "the policy names the version {version}; give the CRD of {} with --policies",
            kind.kind
        )),
        // No other built-in resource is served in two versions.
        None if kind.group == "autoscaling" && matches!(version, "v1" | "v2") => Some(format!(
            "only the API server can show the object as {version}"
        )),
        None => return None,
    };
    Some(Match { version, doubt })
}

fn lists(items: &[String], wanted: &str) -> bool {
    items.iter().any(|item| item == wanted || item == "*")
}

fn matches_but_for_version(rule: &Rule, context: &Context) -> bool {
    let request = context.request;
    let fits = |pattern: &str, name: &str| pattern == name || pattern == "*";
    let in_scope = match rule.scope {
        Scope::Any => true,
        Scope::Cluster => !context.is_namespaced(),
        Scope::Namespaced => context.is_namespaced(),
    };
    in_scope
        && lists(&rule.operations, request.operation.as_str())
        && lists(&rule.api_groups, request.resource_group_and_version().0)
        && rule.resources().any(|(resource, sub)| {
            fits(resource, &request.resource) && fits(sub, &request.subresource)
        })
        && (rule.resource_names.is_empty() || rule.resource_names.contains(&request.name))
}

/// `None` if that depends on labels that are not known.
fn selects_namespace(selector: &Selector, context: &Context) -> Option<bool> {
    let request = context.request;
    if selector.is_empty() {
        return Some(true);
    }
    if context.is_for_a_namespace() {
        let written = request
            .object
            .as_ref()
            .filter(|_| request.subresource.is_empty());
        let namespace = written.or(request.old_object.as_ref())?;
        return selector.selects_namespace(namespace.name(), Some(namespace));
    }
    if !context.is_namespaced() {
        return Some(true);
    }
    selector.selects_namespace(&request.namespace, context.namespace())
}
