//! From a paired object to its outcome.

use holdfast_apiserver::apply;
use holdfast_core::{Decision, FieldPath, Operation, Request, User, Violation};
use holdfast_facts::Facts;
use holdfast_policy::PolicySet;
use holdfast_policy::engine;
use serde_json::Value;

use super::kinds::{self, KnownKinds};
use super::opaque;
use super::pairing::{Job, Write};
use super::recreate::Mark;
use super::side::{Item, Role};
use crate::report::{Finding, Outcome, Secrets, Subject};

pub struct Judge<'a> {
    pub set: &'a PolicySet,
    pub facts: &'a Facts,
    pub user: User,
    pub subresource: &'a str,
    pub kinds: KnownKinds<'a>,
}

impl Judge<'_> {
    pub fn run(
        &self,
        Job {
            mut item,
            write,
            warnings,
        }: Job,
    ) -> Outcome {
        let object = item.document.value.take();
        let subject = Subject::new(&object, &item.namespace);
        let has_secrets = self.set.has_secrets(&item.kind.group, &item.resource);
        let given = has_secrets.then(|| object.clone());
        let opaque = opaque::verdict(item.role, &object, &write);
        let (operation, mut decision) = match write {
            _ if let Some(verdict) = opaque => verdict,
            Write::Create if self.subresource.is_empty() => self.admit(&item, None, Some(object)),
            Write::Create => (
                Operation::Update,
                unjudged("it has no earlier version whose status could be written"),
            ),
            Write::Update(old) => self.update(&item, old, object, None),
            Write::Apply(live) => {
                let (live, merged) = apply::merge(live, &object, self.subresource);
                self.update(&item, live, merged, Some(object))
            }
            Write::Delete => {
                // What its file would lose no longer matters.
                item.document.remarks.clear();
                self.admit(&item, Some(object), None)
            }
            Write::Unknown(cause) => (Operation::Update, unjudged(&cause)),
        };
        if subject.name.is_empty() && item.role != Role::Patch && decision.violations.is_empty() {
            let field = FieldPath::of_fields(&["metadata", "name"]);
            decision.violations.push(Finding::own(
                Some(field),
                "name or generateName is required",
            ));
        }
        if let Some(given) = given {
            self.hide_secrets(&item, given, &mut decision);
        }
        if operation != Operation::Delete {
            decision.violations.extend(kinds::impossible(&item.kind));
        }
        decision.warnings.extend(warnings);
        decision.warnings.extend(self.kinds.misspelling(&item.kind));
        Outcome::new(&item.document, subject, operation, decision, has_secrets)
    }

    /// `manifest` is given if `new` is not the manifest itself, but what applying it would send.
    fn update(
        &self,
        item: &Item,
        old: Value,
        new: Value,
        manifest: Option<Value>,
    ) -> (Operation, Decision) {
        let mark = Mark::on(manifest.as_ref().unwrap_or(&new));
        if let Some(mark) = mark.filter(|_| self.subresource.is_empty() && old != new) {
            let attempt = || self.admit(item, Some(old.clone()), Some(new.clone())).1;
            let accepted = mark
                .is_last_resort()
                .then(attempt)
                .filter(Decision::allowed);
            if accepted.as_ref().is_none_or(|update| !update.covered) {
                let new = manifest.unwrap_or(new);
                let warning = mark.warning(&new, accepted.is_none());
                return self.recreate(item, old, new, warning);
            }
        }
        let Some(manifest) = manifest else {
            return self.admit(item, Some(old), Some(new));
        };
        let (operation, mut decision) = self.admit(item, Some(old), Some(new.clone()));
        decision.patch = json_patch::diff(&manifest, &admitted(new, &decision));
        (operation, decision)
    }

    /// One result for both writes, named after the one that is refused first.
    fn recreate(
        &self,
        item: &Item,
        old: Value,
        new: Value,
        warning: Violation,
    ) -> (Operation, Decision) {
        let (_, mut both) = self.admit(item, Some(old), None);
        let operation = if both.allowed() {
            Operation::Create
        } else {
            Operation::Delete
        };
        let (_, create) = self.admit(item, None, Some(new));
        both.violations.extend(create.violations);
        both.warnings
            .extend([warning].into_iter().chain(create.warnings));
        both.audited.extend(create.audited);
        both.unjudged.extend(create.unjudged);
        both.covered |= create.covered;
        both.patch = create.patch;
        (operation, both)
    }

    fn admit(
        &self,
        item: &Item,
        old_object: Option<Value>,
        object: Option<Value>,
    ) -> (Operation, Decision) {
        let (operation, subresource) = match (&old_object, &object) {
            (None, _) => (Operation::Create, ""),
            (Some(_), Some(_)) => (Operation::Update, self.subresource),
            (Some(_), None) => (Operation::Delete, ""),
        };

        let request = Request {
            operation,
            kind: item.kind.clone(),
            resource: item.resource.clone(),
            subresource: subresource.into(),
            namespace: item.namespace.clone(),
            name: item.name().into(),
            user: self.user.clone(),
            object,
            old_object,
            ..Request::default()
        };
        (operation, engine::admit(self.set, self.facts, request))
    }

    fn hide_secrets(&self, item: &Item, given: Value, decision: &mut Decision) {
        if !decision.patch.0.is_empty() {
            let mut paths = self.set.sensitive_paths(&item.kind, &given);
            paths.extend(
                self.set
                    .sensitive_paths(&item.kind, &admitted(given, decision)),
            );
            Secrets::new(paths).keep_out_of(&mut decision.patch);
        }
    }
}

fn admitted(mut given: Value, decision: &Decision) -> Value {
    // The patch was computed from this very object, so it applies.
    let _ = json_patch::patch(&mut given, &decision.patch);
    given
}

fn unjudged(cause: &str) -> Decision {
    Decision {
        unjudged: vec![Finding::own(None, cause)],
        ..Decision::default()
    }
}
