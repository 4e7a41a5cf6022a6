//! The objects that a binding hands to its policy as `params`.

use holdfast_core::{Gvk, Object};
use holdfast_facts::{Collection, FactSource};
use serde_json::Value;

use super::inputs::Context;
use super::spec::{BindingSpec, NotFoundAction, ParamRef, PolicySpec};
use crate::Schemas;

pub(super) struct Params<'a> {
    /// The policy runs once for each. The error is a fault of the binding.
    pub found: Result<Vec<&'a Value>, &'static str>,
    /// The kind, if no object of it is given at all, which is more often an oversight than meant.
    pub missing_kind: Option<String>,
    /// The cluster would not list that kind.
    pub is_unreadable: bool,
}

pub(super) fn source(
    policy: &PolicySpec,
    binding: &BindingSpec,
    schemas: &Schemas,
) -> Option<FactSource> {
    let (kind, reference) = policy.param_kind.as_ref().zip(binding.param_ref.as_ref())?;
    let kind = Gvk::new(&kind.api_version, &kind.kind);
    let known = schemas.describe(&kind);
    let namespaced = known.as_ref().is_none_or(|it| it.namespaced);
    Some(FactSource {
        resource: known.map_or_else(|| kind.conventional_resource(), |it| it.resource),
        namespace: (namespaced && !reference.namespace.is_empty())
            .then(|| reference.namespace.clone()),
        kind,
        ..FactSource::default()
    })
}

pub(super) fn collect<'a>(
    policy: &PolicySpec,
    binding: &BindingSpec,
    context: &Context<'a>,
) -> Params<'a> {
    let (Some(source), Some(reference)) =
        (source(policy, binding, context.schemas), &binding.param_ref)
    else {
        return Params {
            found: Ok(vec![&Value::Null]),
            missing_kind: None,
            is_unreadable: false,
        };
    };
    let given = context.facts.get(&source);
    // Without the CRD, the objects themselves show the scope.
    let namespaced = match (
        context.schemas.describe(&source.kind),
        given.and_then(|it| it.iter().next()),
    ) {
        (Some(kind), _) => kind.namespaced,
        (None, Some(object)) => !object.namespace().is_empty(),
        (None, None) => !reference.namespace.is_empty(),
    };
    let namespace = namespace_to_search(reference, namespaced, context.namespace_name());
    Params {
        found: namespace.and_then(|namespace| select(reference, namespace, given)),
        is_unreadable: context.facts.is_unreadable(&source),
        missing_kind: given.is_none().then_some(source.kind.kind),
    }
}

fn namespace_to_search<'n>(
    reference: &'n ParamRef,
    namespaced: bool,
    of_request: &'n str,
) -> Result<&'n str, &'static str> {
    match (namespaced, reference.namespace.as_str(), of_request) {
        (false, "", _) => Ok(""),
        (false, _, _) => {
            Err("paramRef.namespace must not be provided for a cluster-scoped `paramKind`")
        }
        (true, "", "") => Err(
            "cannot use namespaced paramRef in policy binding that matches cluster-scoped resources",
        ),
        (true, "", namespace) | (true, namespace, _) => Ok(namespace),
    }
}

fn select<'a>(
    reference: &ParamRef,
    namespace: &str,
    given: Option<&'a Collection>,
) -> Result<Vec<&'a Value>, &'static str> {
    let found: Vec<_> = match (given, &reference.selector) {
        (None, _) => Vec::new(),
        (Some(given), None) => Vec::from_iter(given.get(namespace, &reference.name)),
        (Some(given), Some(selector)) => given
            .in_namespace(namespace)
            .filter(|it| selector.matches(it.labels()))
            .collect(),
    };
    if found.is_empty() && reference.parameter_not_found_action == NotFoundAction::Deny {
        return Err("no params found for policy binding with `Deny` parameterNotFoundAction");
    }
    Ok(found)
}
