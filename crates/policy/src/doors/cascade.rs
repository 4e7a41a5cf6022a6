//! Requests that would delete or free guarded objects without naming them.
//!
//! Such a request must itself be refused. Once it is accepted, a namespace can't be brought back,
//! and a CRD's objects are removed without passing admission.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use holdfast_core::{
    Decision, FieldPath, Gvk, Identity, Object, Operation, Request, Selector, User, Violation,
};
use holdfast_facts::{FactSource, Facts};
use serde_json::Value;

use super::reach::lies_in;
use super::{add_new, findings};
use crate::engine::{Judge, Share};
use crate::{Action, FieldPolicy, PolicySet};

/// The webhook's routes: for Namespaces and CRDs, and for owners that are deleted in the foreground.
pub const CASCADE_PATH: &str = "/validate/cascade";
pub const OWNER_PATH: &str = "/validate/owner";

/// Enough to show what is in the way.
const MOST_FINDINGS: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Cause {
    Namespace,
    /// A Namespace loses a label by which a policy selects it.
    Labels,
    Definition,
    Owner,
}

pub struct Cascade<'a> {
    set: &'a PolicySet,
    facts: Facts,
    /// Without those that a Namespace takes with it.
    remaining_facts: OnceLock<Facts>,
    request: &'a Request,
    /// What is deleted or relabelled, as it is stored.
    subject: &'a Value,
    cause: Cause,
}

/// The objects of one resource that a cascade may reach.
pub struct Search<'a> {
    policies: Vec<&'a FieldPolicy>,
    /// Empty for every namespace.
    pub namespace: &'a str,
}

impl<'a> Search<'a> {
    /// One of those that name the resource and its versions.
    pub fn policy(&self) -> &'a FieldPolicy {
        self.policies[0]
    }

    pub fn selector(&self) -> Selector {
        let mut selectors = self.policies.iter().map(|it| &it.target.object_selector);
        let first = selectors.next().cloned().unwrap_or_default();
        if selectors.all(|it| *it == first) {
            first
        } else {
            Selector::default()
        }
    }

    pub fn needs_only_metadata(&self) -> bool {
        self.policies.iter().all(|it| it.guards_by_metadata())
    }
}

fn cause_of(kind: &Gvk, operation: Operation) -> Option<Cause> {
    match (kind.kind.as_str(), kind.group.as_str(), operation) {
        ("Namespace", "", Operation::Delete) => Some(Cause::Namespace),
        ("Namespace", "", Operation::Update) => Some(Cause::Labels),
        ("CustomResourceDefinition", "apiextensions.k8s.io", Operation::Delete) => {
            Some(Cause::Definition)
        }
        _ => None,
    }
}

impl PolicySet {
    /// Whether a write to an object of this kind can reach guarded objects of other kinds.
    pub fn has_cascade(&self, kind: &Gvk) -> bool {
        cause_of(kind, Operation::Delete).is_some() && self.guards().next().is_some()
    }
}

impl<'a> Cascade<'a> {
    /// For a write to a Namespace or a CRD.
    pub fn of(set: &'a PolicySet, facts: &Facts, request: &'a Request) -> Option<Self> {
        Self::new(
            set,
            facts,
            request,
            cause_of(&request.kind, request.operation)?,
        )
    }

    /// For a deletion in the foreground.
    pub fn of_owner(set: &'a PolicySet, facts: &Facts, request: &'a Request) -> Option<Self> {
        Self::new(set, facts, request, Cause::Owner)
            .filter(|_| request.operation == Operation::Delete)
    }

    fn new(set: &'a PolicySet, facts: &Facts, request: &'a Request, cause: Cause) -> Option<Self> {
        let subject = request.old_object.as_ref().filter(|it| !is_leaving(it))?;
        set.guards().next()?;
        let mut facts = facts.clone();
        if matches!(cause, Cause::Namespace | Cause::Labels) {
            // A watch may lag, and files show the Namespace as it will be.
            let source = FactSource::namespaces();
            let mut namespaces = facts.get(&source).cloned().unwrap_or_default();
            namespaces.insert(subject.clone());
            facts.set(source, namespaces);
        }
        Some(Self {
            set,
            facts,
            remaining_facts: OnceLock::new(),
            request,
            subject,
            cause,
        })
    }

    pub fn subject(&self) -> &Value {
        self.subject
    }

    pub fn searches(&self) -> Vec<Search<'a>> {
        let namespace = match self.cause {
            Cause::Namespace | Cause::Labels => self.subject.name(),
            Cause::Definition => "",
            Cause::Owner => &self.request.namespace,
        };
        // A request for a Namespace gives its name as its namespace.
        let is_owning_namespace =
            self.cause == Cause::Owner && self.request.resource == "namespaces";
        let namespace = if is_owning_namespace { "" } else { namespace };
        let mut searches = BTreeMap::new();
        for policy in self.set.guards().filter(|it| self.concerns(it, namespace)) {
            let target = &policy.target;
            // The version in which a policy sees its objects hangs on the fields that it names.
            let fields = (!policy.guards_by_metadata()).then(|| policy.named_fields());
            let key = (&target.group, &target.resource, &target.versions, fields);
            let search = searches.entry(key).or_insert_with(|| Search {
                policies: Vec::new(),
                namespace,
            });
            search.policies.push(policy);
        }
        searches.into_values().collect()
    }

    fn concerns(&self, policy: &FieldPolicy, namespace: &str) -> bool {
        let is_cluster_scoped = || {
            self.set
                .schemas()
                .describe(&policy.any_kind())
                .is_some_and(|it| !it.namespaced)
        };
        let is_within_reach = namespace.is_empty()
            || (policy.selects_namespace(namespace, &self.facts) != Some(false)
                && !is_cluster_scoped());
        let selector = &policy.target.namespace_selector;
        is_within_reach
            && match self.cause {
                Cause::Namespace | Cause::Owner => true,
                Cause::Labels => {
                    selector.selects_namespace(namespace, self.request.object.as_ref())
                        == Some(false)
                }
                Cause::Definition => policy
                    .crd_name()
                    .is_some_and(|it| it == self.subject.name()),
            }
    }

    /// Whether more objects could change neither the verdict nor its words.
    pub fn is_settled(&self, decision: &Decision) -> bool {
        decision.violations.len() >= MOST_FINDINGS
    }

    /// Whether [`Self::judge`] would find anything to say about the object.
    pub fn minds(&self, search: &Search<'_>, object: &Value) -> bool {
        self.verdict(search, object.clone()).has_findings()
    }

    /// Judges the deletion of one object that the search found.
    pub fn judge(&self, search: &Search<'_>, object: Value, decision: &mut Decision) {
        let identity = Identity::of(&object);
        let target = &search.policy().target;
        let is_secret = self.set.has_secrets(&target.group, &target.resource);
        let mut found = self.verdict(search, object);
        for finding in findings(&mut found).into_iter().flatten() {
            self.retell(&identity, is_secret, finding);
        }
        Self::gather(found, decision);
    }

    /// Adds no more findings than are worth reading.
    pub fn gather(mut found: Decision, decision: &mut Decision) {
        for (more, known) in findings(&mut found).into_iter().zip(findings(decision)) {
            more.truncate(MOST_FINDINGS.saturating_sub(known.len()));
        }
        add_new(found, decision);
    }

    fn verdict(&self, search: &Search<'_>, object: Value) -> Decision {
        let (mut kind, target) = (Gvk::of(&object), &search.policy().target);
        kind.version = search.policy().seen_version(&kind.version).into();
        let Some(mut deletion) = deletion(kind, &target.resource, object, &self.request.user)
        else {
            return Decision::default();
        };
        deletion.dry_run = self.request.dry_run;
        let verdict = |deletion: &Request, facts: &Facts| {
            let (set, mut verdict) = (self.set, Decision::default());
            let judge = Judge { set, facts };
            let policies = search.policies.iter();
            policies.for_each(|it| judge.deletion(it, deletion, Share::Everything, &mut verdict));
            verdict
        };
        let of_user = verdict(&deletion, &self.facts);
        // The controller's own DELETE meets the guard too, and the deletion would never end.
        let Some(controller) = self.controller().filter(|_| of_user.allowed()) else {
            return of_user;
        };
        deletion.user = controller;
        let refusal = |facts: &Facts, why: &str| {
            let mut refusal = Some(verdict(&deletion, facts)).filter(|it| !it.allowed())?;
            for violation in &mut refusal.violations {
                violation.hint = Some(format!("delete that object first: {why}"));
            }
            Some(refusal)
        };
        // It empties a namespace in any order.
        let once_emptied = || {
            let reads_facts = search.policies.iter().any(|it| !it.facts.is_empty());
            let remaining = || self.facts.without_namespace(self.subject.name());
            let remaining = (self.cause == Cause::Namespace && reads_facts)
                .then(|| self.remaining_facts.get_or_init(remaining))?;
            refusal(remaining, "what allows that would be deleted too")
        };
        refusal(&self.facts, "you may, but a controller may not")
            .or_else(once_emptied)
            .unwrap_or(of_user)
    }

    fn controller(&self) -> Option<User> {
        let account = match self.cause {
            Cause::Namespace => "namespace-controller",
            Cause::Owner => "generic-garbage-collector",
            Cause::Labels | Cause::Definition => return None,
        };
        let groups = [
            "system:serviceaccounts",
            "system:serviceaccounts:kube-system",
            "system:authenticated",
        ];
        Some(User {
            username: format!("system:serviceaccount:kube-system:{account}"),
            groups: groups.map(Into::into).into(),
            ..User::default()
        })
    }

    /// The finding is about another object than the request's, and shows nothing of it but its name.
    fn retell(&self, object: &Identity, is_secret: bool, finding: &mut Violation) {
        let (fate, field) = match self.cause {
            Cause::Labels => (
                "lose its guard with these labels",
                Some(FieldPath::of_fields(&["metadata", "labels"])),
            ),
            _ => ("be deleted with it", None),
        };
        let why = match finding.rule {
            Some(_) if is_secret => "a deleteRule forbids that",
            _ => &finding.message,
        };
        finding.message = format!("{object} would {fate}: {why}");
        (finding.field, finding.values) = (field, None);
        finding.within.clear();
        // On `Invalid`, Flux may try to delete the object and create it again.
        finding.reason = Some("Forbidden");
    }

    /// The search failed. An owner's guarded dependents survive it in any case, so that is no refusal.
    pub fn give_up(&self, search: &Search<'_>, cause: &str, decision: &mut Decision) {
        let could_refuse = |it: &&&FieldPolicy| it.deletion == Some(Action::Deny);
        if let Some(policy) = search.policies.iter().find(could_refuse) {
            let resource = &policy.target.resource;
            let message = format!("could not judge whether it holds guarded {resource}: {cause}");
            let findings = match self.cause {
                Cause::Owner => &mut decision.warnings,
                _ => &mut decision.unjudged,
            };
            findings.push(Violation::new(&policy.name, None, message));
        }
    }
}

fn is_leaving(object: &Value) -> bool {
    !object["metadata"]["deletionTimestamp"].is_null()
}

/// `None` if the object's deletion was accepted already.
pub(super) fn deletion(kind: Gvk, resource: &str, object: Value, user: &User) -> Option<Request> {
    (!is_leaving(&object)).then(|| Request {
        operation: Operation::Delete,
        kind,
        resource: resource.into(),
        namespace: object.namespace().into(),
        name: object.name().into(),
        user: user.clone(),
        old_object: Some(object),
        ..Request::default()
    })
}

/// Without a cluster, the guarded objects are those among the facts.
pub fn judge_offline(set: &PolicySet, facts: &Facts, request: &Request, decision: &mut Decision) {
    let Some(cascade) = Cascade::of(set, facts, request) else {
        return;
    };
    for search in cascade.searches() {
        let source = search.policy().guarded_objects();
        if facts.is_unreadable(&source) {
            cascade.give_up(&search, "they could not be listed", decision);
        }
        let known = facts.get(&source).into_iter();
        let found = known.flat_map(|all| -> Box<dyn Iterator<Item = _>> {
            match search.namespace {
                "" => Box::new(all.packed()),
                namespace => Box::new(all.packed_in(namespace)),
            }
        });
        for object in found {
            if !cascade.is_settled(decision) {
                cascade.judge(&search, object.unpack(), decision);
            }
        }
    }
}

impl FieldPolicy {
    /// Whether judging a deletion needs only what every version has.
    pub fn guards_by_metadata(&self) -> bool {
        self.deletion_reads().all(|it| lies_in(&it, &["metadata"]))
    }

    /// Where [`Facts`] keep the objects of its kind for cascades. It names no version.
    pub fn guarded_objects(&self) -> FactSource {
        FactSource {
            kind: self.any_kind(),
            resource: self.target.resource.clone(),
            ..FactSource::default()
        }
    }
}
