//! Runs a policy for each of its bindings, and files what it finds by the binding's actions.

use std::borrow::Cow;
use std::collections::BTreeMap;

use holdfast_core::{Decision, Request, Violation};
use serde_json::Value;

use super::evaluate::{Finding, Subject, evaluate};
use super::inputs::Context;
use super::spec::{Action, FailurePolicy, Reason};
use super::{Binding, Policy, matching, params};

pub(super) fn judge(policy: &Policy, context: &Context, decision: &mut Decision) {
    let Some(matched) = matching::find(&policy.spec.match_constraints, context) else {
        return;
    };
    let request = context.request;
    let objects = [&request.object, &request.old_object]
        .map(|it| Some(in_version(it.as_ref()?, request, matched.version)));
    let subject = Subject {
        version: matched.version,
        objects: objects.each_ref().map(|it| it.as_deref()),
    };
    let mut annotations = BTreeMap::<String, Vec<String>>::new();
    for binding in &policy.bindings {
        let Some(bound) = matching::find(&binding.spec.match_resources, context) else {
            continue;
        };
        decision.covered = true;
        let mut findings = run(policy, binding, context, &subject, decision);
        if let Some(doubt) = matched.doubt.as_ref().or(bound.doubt.as_ref()) {
            findings = findings
                .into_iter()
                .filter_map(|it| it.doubted(doubt))
                .collect();
            // An object that could not be converted proves nothing by passing.
            if matched.doubt.is_some() && matched.version != request.resource_group_and_version().1
            {
                findings.push(Finding::Unknown(doubt.clone()));
            }
        }
        for finding in findings {
            file(finding, policy, binding, &mut annotations, decision);
        }
    }
    let named = |(key, values): (String, Vec<String>)| {
        (format!("{}/{key}", policy.name), values.join(", "))
    };
    decision
        .audit_annotations
        .extend(annotations.into_iter().map(named));
}

/// As a CRD without a conversion webhook converts it.
fn in_version<'a>(object: &'a Value, request: &Request, version: &str) -> Cow<'a, Value> {
    let mut object = Cow::Borrowed(object);
    let kind = &request.kind;
    if request.resource_api.is_none()
        && kind.version != version
        && let Some(api_version) = object.to_mut().get_mut("apiVersion")
    {
        *api_version = format!("{}/{version}", kind.group).into();
    }
    object
}

fn run(
    policy: &Policy,
    binding: &Binding,
    context: &Context,
    subject: &Subject,
    decision: &mut Decision,
) -> Vec<Finding> {
    if let Some(cause) = &binding.unreadable {
        return vec![Finding::Unknown(cause.clone())];
    }
    let params = params::collect(&policy.spec, &binding.spec, context);
    if let Some(kind) = params
        .missing_kind
        .as_ref()
        .filter(|_| params.is_unreadable)
    {
        return vec![Finding::Unknown(format!(
            "holdfast cannot read its params, of the kind {kind}"
        ))];
    }
    let advice = params
        .missing_kind
        .map(|kind| format!("no {kind} is known; give the params with --facts"));
    let findings: Vec<_> = match params.found {
        Ok(found) => found
            .into_iter()
            .flat_map(|params| evaluate(policy, context, subject, params))
            .collect(),
        Err(_) if policy.spec.failure_policy == FailurePolicy::Ignore => Vec::new(),
        Err(cause) => {
            let advice = advice
                .as_ref()
                .map_or(String::new(), |advice| format!(" ({advice})"));
            vec![Finding::Broken(format!(
                "failed to configure binding: {cause}{advice}"
            ))]
        }
    };
    if let Some(advice) = advice.filter(|_| findings.is_empty()) {
        let message = format!("the binding {:?} was passed over: {advice}", binding.name);
        decision
            .warnings
            .push(Violation::new(&policy.name, None, message));
    }
    findings
}

fn file(
    finding: Finding,
    policy: &Policy,
    binding: &Binding,
    annotations: &mut BTreeMap<String, Vec<String>>,
    decision: &mut Decision,
) {
    let actions = &binding.spec.validation_actions;
    let violation = |message: &str| Violation::new(&policy.name, None, message);
    match finding {
        Finding::Annotation { key, value } => add_new(annotations.entry(key).or_default(), value),
        Finding::Broken(message) => add_new(&mut decision.violations, violation(&message)),
        Finding::Unknown(cause) if actions.contains(&Action::Deny) => {
            add_new(&mut decision.unjudged, violation(&cause))
        }
        // The verdict is the same either way.
        Finding::Unknown(cause) if actions.contains(&Action::Warn) => {
            add_new(
                &mut decision.warnings,
                violation(&format!("could not judge: {cause}")),
            );
        }
        Finding::Unknown(_) => {}
        Finding::Failed { message, reason } => {
            let violation = Violation {
                reason: match reason {
                    Reason::Invalid => None,
                    Reason::Forbidden => Some("Forbidden"),
                    Reason::RequestEntityTooLarge => Some("RequestEntityTooLarge"),
                },
                ..violation(&message)
            };
            for action in actions {
                match action {
                    Action::Deny => add_new(&mut decision.violations, violation.clone()),
                    Action::Warn => add_new(&mut decision.warnings, violation.clone()),
                    Action::Audit => add_new(&mut decision.audited, violation.clone()),
                }
            }
        }
    }
}

/// Several bindings or params often say the same thing.
fn add_new<T: PartialEq>(list: &mut Vec<T>, item: T) {
    const LOOK_BACK: usize = 64;
    if !list
        .iter()
        .rev()
        .take(LOOK_BACK)
        .any(|earlier| *earlier == item)
    {
        list.push(item);
    }
}
