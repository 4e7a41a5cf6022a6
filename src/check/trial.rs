//! One object's writes, under one set of rules.

use holdfast_core::{
    ApplyMode, Decision, FieldPath, KubeVersion, Operation, Request, Step, User, Violation,
};
use holdfast_facts::Facts;
use holdfast_policy::{PolicySet, engine};
use holdfast_roots::Recreate;
use holdfast_yaml as yaml;
use serde_json::Value;

use super::rules::{faults_of_policy, is_field_policy};
use super::side::{Item, Role};
use super::{guesses, kinds, loss, owners, unknown};
use crate::report::{Fate, Finding, Judgement};

const REINSTALLED: &str =
    "Flux uninstalls a release whose name, namespace, storage namespace or chart name changes";

#[derive(Clone, Copy)]
pub struct Trial<'t> {
    pub set: &'t PolicySet,
    pub facts: &'t Facts,
    pub item: &'t Item<'t>,
    pub user: &'t User,
    pub subresource: &'t str,
    pub apply: ApplyMode,
    pub kube_version: Option<KubeVersion>,
    pub old_is_live: bool,
    /// The fields that hold a stand-in for what only the cluster knows.
    pub open: &'t [FieldPath],
}

impl Trial<'_> {
    /// What a sync does to make `new` of `old`.
    pub fn sync(&self, old: Option<Value>, new: Value, recreate: Recreate) -> Judgement {
        let Some(old) = old else {
            return Judgement::of(Operation::Create, self.admit(None, Some(new)));
        };
        let update = |old, new| Judgement::of(Operation::Update, self.admit(Some(old), Some(new)));
        if recreate == Recreate::Never
            || !self.subresource.is_empty()
            || (recreate != Recreate::WithItsRelease && !self.changes(&old, &new))
        {
            return update(old, new);
        }
        let attempt = update(old.clone(), new.clone());
        let (how, cause) = match attempt.decision.violations.first() {
            _ if recreate == Recreate::Always => (Fate::Recreated, None),
            _ if recreate == Recreate::WithItsRelease => {
                (Fate::Recreated, Some(Finding::own(None, REINSTALLED)))
            }
            Some(refusal) if !calls_for_force(refusal) => return attempt,
            Some(refusal) => (Fate::Recreated, Some(refusal.clone())),
            None if attempt.decision.covered => return attempt,
            None => (Fate::RecreatedIfRefused, None),
        };
        // One result for both writes, named after the one that is refused first.
        let mut both = self.admit(Some(old.clone()), None);
        let operation = if both.allowed() {
            Operation::Create
        } else {
            Operation::Delete
        };
        let create = self.admit(None, Some(new));
        both.violations.extend(create.violations);
        both.warnings.extend(create.warnings);
        both.audited.extend(create.audited);
        both.unjudged.extend(create.unjudged);
        both.covered |= create.covered;
        both.patch = create.patch;
        let mut judgement = Judgement::of(operation, both);
        loss::record(&mut judgement, &old, how, cause);
        judgement
    }

    fn changes(&self, old: &Value, new: &Value) -> bool {
        if !self.old_is_live {
            return old != new;
        }
        let request = self.request(Some(old.clone()), Some(new.clone()));
        self.set.schemas().would_change(&request)
    }

    /// One request: a CREATE, an UPDATE or a DELETE, by the versions that are given.
    pub fn admit(&self, old: Option<Value>, new: Option<Value>) -> Decision {
        let is_written = new.is_some();
        let mut decision = if self.open.is_empty() {
            self.admit_as_given([old, new])
        } else {
            guesses::admit([old, new], self.open, &|it| self.admit_as_given(it))
        };
        if is_written {
            let refusals = owners::refusals(self.item, self.set);
            decision.violations.splice(..0, refusals);
            decision
                .violations
                .extend(kinds::impossible(&self.item.kind));
        }
        decision
    }

    fn admit_as_given(&self, [old, new]: [Option<Value>; 2]) -> Decision {
        let item = self.item;
        let is_policy =
            |object: &&Value| item.kind.group == "holdfast.dev" && is_field_policy(object);
        let policy = new.as_ref().filter(is_policy).cloned();
        let is_nameless =
            |it: &Value| item.name().is_empty() && it["metadata"]["generateName"].is_null();
        let is_nameless = new.as_ref().is_some_and(is_nameless) && item.role != Role::Patch;
        let mut decision = engine::admit(self.set, self.facts, self.request(old, new));
        if is_nameless && decision.violations.is_empty() {
            let field = FieldPath::of_fields(&["metadata", "name"]);
            let message = "name or generateName is required";
            decision.violations.push(Finding::own(Some(field), message));
        }
        if let Some(policy) = policy {
            let faults = faults_of_policy(yaml::from_value("", policy)).into_iter();
            decision
                .violations
                .extend(faults.map(|it| policy_fault(&it.message)));
            decision.covered = true;
        }
        decision
    }

    fn request(&self, old_object: Option<Value>, object: Option<Value>) -> Request {
        let (operation, subresource) = match (&old_object, &object) {
            (None, _) => (Operation::Create, ""),
            (Some(_), Some(_)) => (Operation::Update, self.subresource),
            (Some(_), None) => (Operation::Delete, ""),
        };
        let item = self.item;
        let known = |text: &str| match item.rendered {
            Some(_) => unknown::stand_in(text).into_owned(),
            None => text.into(),
        };
        Request {
            operation,
            kind: item.kind.clone(),
            resource: item.resource.clone(),
            subresource: subresource.into(),
            namespace: known(&item.namespace),
            name: known(item.name()),
            user: self.user.clone(),
            old_is_live: self.old_is_live && old_object.is_some(),
            object,
            old_object,
            apply: self.apply,
            kube_version: self.kube_version,
            ..Request::default()
        }
    }
}

/// Flux and kubectl recreate an object that the server finds invalid, and give up on any other refusal.
fn calls_for_force(refusal: &Violation) -> bool {
    matches!(refusal.reason, None | Some("Invalid"))
        && !refusal.message.starts_with("unknown field")
}

/// A FieldPolicy's fault starts with its field, as in `spec.fields[0].path: cause`.
fn policy_fault(text: &str) -> Violation {
    let is_path = |path: &str| {
        (path.starts_with("spec") || path.starts_with("metadata")) && !path.contains(' ')
    };
    let Some((path, cause)) = text.split_once(": ").filter(|(path, _)| is_path(path)) else {
        return Finding::own(None, text);
    };
    let step = |part: &str| match part.strip_suffix(']') {
        Some(key) => key
            .parse()
            .map_or_else(|_| Step::Key(key.into()), Step::Index),
        None => Step::Field(part.into()),
    };
    Finding::own(
        Some(FieldPath(path.split(['.', '[']).map(step).collect())),
        cause,
    )
}
