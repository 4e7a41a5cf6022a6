//! Running one case.

use holdfast_core::{Decision, FieldPath, Gvk, Object, Operation, Request, User, Violation, same};
use holdfast_facts::Facts;
use holdfast_policy::PolicySet;
use holdfast_policy::engine;
use serde_json::{Map, Value};

use super::format::{Case, Suite, Verdict};

pub struct Trial {
    pub request: Request,
    pub decision: Decision,
    /// The new object as the server would store it. Null on a DELETE.
    pub admitted: Value,
    /// The FieldPolicies that applied.
    pub policies: Vec<String>,
    matched: bool,
}

impl Trial {
    pub fn run(set: &PolicySet, given_facts: &[Value], suite: &Suite, case: &Case) -> Self {
        let facts = given_facts.iter().chain(&suite.facts).chain(&case.facts);
        let facts = engine::facts_of(set, facts);
        let request = request(set, suite, case);
        let decision = engine::admit(set, &facts, request.clone());
        let mut admitted = request.object.clone().unwrap_or_default();
        // The patch was computed from this very object, so it applies.
        let _ = json_patch::patch(&mut admitted, &decision.patch);
        // Selectors and conditions see the object with its defaults.
        let defaulted = Request {
            object: request.object.as_ref().map(|_| admitted.clone()),
            ..request.clone()
        };
        let policies = [&request, &defaulted].map(|it| engine::matching(set, &facts, it));
        let policies: Vec<String> = policies.concat().iter().map(|it| it.name.clone()).collect();
        let tripped = decision.violations.len() + decision.warnings.len() + decision.audited.len();
        Self {
            matched: tripped > 0
                || !policies.is_empty()
                || other_rules_match(set, &facts, &defaulted),
            policies,
            request,
            decision,
            admitted,
        }
    }

    /// Why the case fails, if it does.
    pub fn failure(&self, set: &PolicySet, case: &Case) -> Option<String> {
        let Decision {
            violations,
            warnings,
            unjudged,
            ..
        } = &self.decision;
        if !unjudged.is_empty() {
            let lines = lines(unjudged).replace("--as and --as-group", "the case's `user`");
            return Some(format!("could not be judged: {lines}"));
        }
        let is_expected = |violation: &Violation| {
            let field = violation.field.as_ref().map(FieldPath::to_string);
            violation
                .line()
                .contains(case.message.as_deref().unwrap_or_default())
                && (case.field.is_none() || case.field == field)
        };
        match (case.verdict, self.matched) {
            (Verdict::Unmatched, false) => {}
            (Verdict::Unmatched, true) => {
                return Some("expected Unmatched, but a policy applies".into());
            }
            (_, false) => {
                return Some("no policy matched it; if that is the point, expect Unmatched".into());
            }
            (Verdict::Allowed, _) if !violations.is_empty() => {
                return Some(format!(
                    "expected Allowed, but it is denied: {}",
                    lines(violations)
                ));
            }
            (Verdict::Denied, _) if violations.is_empty() => {
                return Some("expected Denied, but it is allowed".into());
            }
            (Verdict::Denied, _) if !violations.iter().any(is_expected) => {
                return Some(format!(
                    "denied, but for another reason: {}",
                    lines(violations)
                ));
            }
            _ => {}
        }
        if let Some(expected) = &case.warnings {
            if expected.is_empty() && !warnings.is_empty() {
                return Some(format!("expected no warning, but got: {}", lines(warnings)));
            }
            let is_missing = |text: &&String| !warnings.iter().any(|it| it.line().contains(*text));
            if let Some(text) = expected.iter().find(is_missing) {
                return Some(format!(
                    "expected the warning {text:?}, but got: {}",
                    lines(warnings)
                ));
            }
        }
        let (path, found) = difference(
            case.admitted.as_ref()?,
            &self.admitted,
            &FieldPath::default(),
        )?;
        if set.has_secrets(&self.request.kind.group, &self.request.resource) {
            return Some(format!("the admitted object's {path} is not as expected"));
        }
        Some(format!("the admitted object's {path} is {found}"))
    }
}

fn request(set: &PolicySet, suite: &Suite, case: &Case) -> Request {
    let [old_object, object] = suite.objects(case);
    let sample = object
        .as_ref()
        .or(old_object.as_ref())
        .unwrap_or(&Value::Null);
    let (resource, namespace) = engine::describe(set, sample);
    Request {
        operation: match (&old_object, &object) {
            (None, _) => Operation::Create,
            (Some(_), Some(_)) => Operation::Update,
            (Some(_), None) => Operation::Delete,
        },
        kind: Gvk::of(sample),
        resource,
        subresource: case.subresource.as_ref().map_or("", |_| "status").into(),
        namespace,
        name: sample.name().into(),
        user: User {
            username: case.user.username.clone(),
            groups: case.user.groups.clone(),
            ..User::default()
        },
        object,
        old_object,
        dry_run: case.dry_run,
        is_partial: true,
        ..Request::default()
    }
}

/// A CRD counts only where it is all there is to test. Beside a policy, it would hide a wrong match.
fn other_rules_match(set: &PolicySet, facts: &Facts, request: &Request) -> bool {
    let mut decision = Decision::default();
    set.admission_policies()
        .judge(request, facts, set.schemas(), &Vec::new, &mut decision);
    let crd = format!("{}.{}", request.resource, request.kind.group);
    let has_policies = super::coverage::authored(set).next().is_some();
    decision.covered || (!has_policies && set.crds().iter().any(|it| it.value.name() == crd))
}

/// The first expected field that the object does not hold, and what it holds there.
fn difference<'a>(
    expected: &Map<String, Value>,
    object: &'a Value,
    at: &FieldPath,
) -> Option<(FieldPath, &'a Value)> {
    expected.iter().find_map(|(name, expected)| {
        let (path, found) = (at.clone().field(name), &object[name]);
        match expected {
            Value::Object(fields) if !fields.is_empty() => difference(fields, found, &path),
            _ => (!same(expected, found)).then_some((path, found)),
        }
    })
}

fn lines(violations: &[Violation]) -> String {
    let lines: Vec<String> = violations.iter().map(Violation::line).collect();
    if lines.is_empty() {
        "none".into()
    } else {
        lines.join(" | ")
    }
}
