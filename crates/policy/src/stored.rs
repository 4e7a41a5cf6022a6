//! The FieldPolicies that a cluster stores, and which form of each is in force.
//!
//! That follows from the object and the files alone, so every replica, the manager and `check`
//! agree on it, also after a restart.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use holdfast_core::{FieldPath, Object, Problem};
use holdfast_facts::{FactSource, Facts};
use holdfast_yaml::{self as yaml, Document};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{FieldPolicy, Options, PolicySet};

const GROUP: &str = "holdfast.dev";
/// Marks a document as one generation of one stored object.
const REVISION: &str = "holdfast.dev/revision";

pub struct Stored {
    pub object: Arc<Value>,
    /// Why its `spec` is not in force.
    pub refusal: Option<Refusal>,
    /// Its `spec`, or else the last one that the manager accepted.
    pub form: Option<Form>,
}

pub enum Refusal {
    Invalid(Vec<Problem>),
    /// A file or pack has the name.
    NameClash,
}

pub struct Form {
    pub generation: i64,
    pub document: Document,
}

impl Form {
    fn new(object: &Value, name: &str, generation: &Value, spec: &Value) -> Self {
        let generation = generation.as_i64().unwrap_or_default();
        let uid = object["metadata"]["uid"].as_str().unwrap_or_default();
        let metadata =
            json!({"name": name, "annotations": {REVISION: format!("{uid}/{generation}")}});
        let value = json!({"apiVersion": object["apiVersion"], "kind": object["kind"], "metadata": metadata, "spec": spec});
        let document = yaml::from_value(&format!("<cluster> FieldPolicy {}", object.name()), value);
        Self {
            generation,
            document,
        }
    }

    fn current(object: &Value) -> Self {
        Self::new(
            object,
            object.name(),
            &object["metadata"]["generation"],
            &object["spec"],
        )
    }

    fn accepted(object: &Value, name: &str) -> Option<Self> {
        let accepted = &object["status"]["accepted"];
        accepted["spec"]
            .is_object()
            .then(|| Self::new(object, name, &accepted["generation"], &accepted["spec"]))
    }

    /// What it is called in the set.
    pub fn name(&self) -> &str {
        self.document.value.name()
    }

    pub fn revision(&self) -> &str {
        self.document.value.annotation(REVISION).unwrap_or_default()
    }

    fn faults(&self) -> Vec<Problem> {
        let set = match PolicySet::compile(vec![self.document.clone()], &Options::default()) {
            Ok(set) => set,
            Err(problems) => return problems,
        };
        let is_on_itself = set.policies_for(GROUP, "fieldpolicies").next().is_some();
        let cause = "spec.match: a FieldPolicy in a cluster may not match FieldPolicies, or it could block its own repair";
        let facts = set.field_policies().iter().take(1).flat_map(|it| &it.facts);
        let strays = facts.filter(|(_, it)| !is_plain(&it.source)).map(|(name, _)| format!("spec.facts.{name}: apiVersion, resource and namespace must be names in lower case"));
        let causes = is_on_itself
            .then(|| cause.to_owned())
            .into_iter()
            .chain(strays);
        causes
            .map(|it| self.document.problem(&FieldPath::default(), it))
            .collect()
    }
}

/// These go into a URL, which must lead to nothing but what the author was found to have the right for.
fn is_plain(source: &FactSource) -> bool {
    let mut parts = [&source.kind.group, &source.kind.version, &source.resource]
        .into_iter()
        .chain(&source.namespace);
    parts.all(|it| {
        !it.starts_with('.')
            && it
                .bytes()
                .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'-'))
    })
}

/// Why a FieldPolicy object's `spec` can't be put in force. Each message begins with the field.
pub fn faults(object: &Value) -> Vec<Problem> {
    Form::current(object).faults()
}

pub fn is_stored(policy: &FieldPolicy) -> bool {
    !policy.document.has_text() && policy.document.value.annotation(REVISION).is_some()
}

/// Whether a file or pack has this name for a policy.
pub fn clashes(set: &PolicySet, name: &str) -> bool {
    given(set).any(|it| claimed_name(it) == Some(name))
}

/// The documents that the files and packs gave the set.
pub fn given(set: &PolicySet) -> impl Iterator<Item = &Document> {
    let field_policies = set
        .field_policies()
        .iter()
        .filter(|it| it.position == 0 && !is_stored(it));
    field_policies
        .map(|it| &it.document)
        .chain(set.admission_policies().documents())
        .chain(set.crds())
}

/// A plain policy or binding claims the name of the FieldPolicy that would render to its own.
fn claimed_name(document: &Document) -> Option<&str> {
    let name = document.value.name();
    match document.value.kind() {
        "FieldPolicy" => Some(name),
        "CustomResourceDefinition" => None,
        _ => name
            .trim_end_matches(".warn")
            .trim_end_matches(".audit")
            .strip_prefix("holdfast-"),
    }
}

/// Remembers which forms compile, so that a change of one policy compiles only that one alone.
#[derive(Default)]
pub struct Resolver {
    faults: HashMap<String, Vec<Problem>>,
}

impl Resolver {
    pub fn resolve<'a>(
        &mut self,
        given: impl Iterator<Item = &'a Document>,
        objects: &[Arc<Value>],
    ) -> Vec<Stored> {
        let claimed: HashSet<&str> = given.filter_map(claimed_name).collect();
        let mut taken: HashSet<String> = claimed
            .iter()
            .copied()
            .chain(objects.iter().map(|it| it.name()))
            .map(Into::into)
            .collect();
        let mut known = std::mem::take(&mut self.faults);
        let mut faults = |form: &Form| {
            let key = format!("{} {}", form.name(), form.document.value["spec"]);
            let faults = self
                .faults
                .entry(key)
                .or_insert_with_key(|key| known.remove(key).unwrap_or_else(|| form.faults()));
            faults.clone()
        };
        let resolve = |object: &Arc<Value>| {
            let current = Form::current(object);
            let (refusal, name) = if claimed.contains(object.name()) {
                // What was in force before a file took the name stays in force beside it.
                (Refusal::NameClash, another_name(object.name(), &mut taken))
            } else {
                match faults(&current) {
                    faults if faults.is_empty() => {
                        return Stored {
                            object: object.clone(),
                            refusal: None,
                            form: Some(current),
                        };
                    }
                    faults => (Refusal::Invalid(faults), object.name().into()),
                }
            };
            Stored {
                object: object.clone(),
                refusal: Some(refusal),
                form: Form::accepted(object, &name).filter(|it| faults(it).is_empty()),
            }
        };
        objects.iter().map(resolve).collect()
    }
}

fn another_name(name: &str, taken: &mut HashSet<String>) -> String {
    let stem = format!("{name:.180}");
    let mut names =
        (1..).map(|number| format!("{}.cluster-{number}", stem.trim_end_matches(['.', '-'])));
    names
        .find(|it| taken.insert(it.clone()))
        .unwrap_or_default()
}

/// The documents of the forms that are in force.
pub fn documents(stored: &[Stored]) -> impl Iterator<Item = &Document> {
    stored
        .iter()
        .filter_map(|it| Some(&it.form.as_ref()?.document))
}

/// The files' set, with the cluster's policies added.
pub fn merge(
    files: &PolicySet,
    stored: &[Stored],
    options: &Options,
) -> Result<PolicySet, Vec<Problem>> {
    PolicySet::compile(
        given(files).chain(documents(stored)).cloned().collect(),
        options,
    )
}

/// What one replica of the webhook judges by: each stored form's revision, with the facts that it lacks.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct InForce(pub BTreeMap<String, Vec<Lack>>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lack {
    /// Such as `configmaps in the namespace shop`.
    pub facts: String,
    /// Otherwise the cluster does not serve the kind.
    pub is_unreadable: bool,
}

impl InForce {
    pub fn of(set: &PolicySet, facts: &Facts) -> Self {
        let mut revisions = BTreeMap::<String, Vec<Lack>>::new();
        let namespaces = FactSource::namespaces();
        for policy in set.field_policies().iter().filter(|it| is_stored(it)) {
            let revision = policy
                .document
                .value
                .annotation(REVISION)
                .unwrap_or_default();
            let lacks = revisions.entry(revision.into()).or_default();
            let selected = (!policy.target.namespace_selector.is_empty()).then_some(&namespaces);
            for source in policy.facts.values().map(|it| &it.source).chain(selected) {
                let lack = Lack {
                    facts: describe(
                        &source.kind.group,
                        &source.resource,
                        source.namespace.as_deref(),
                    ),
                    is_unreadable: facts.is_unreadable(source),
                };
                if facts.get(source).is_none() && !lacks.contains(&lack) {
                    lacks.push(lack);
                }
            }
        }
        Self(revisions)
    }
}

/// A resource as kubectl spells it.
pub fn describe(group: &str, resource: &str, namespace: Option<&str>) -> String {
    let dot = if group.is_empty() { "" } else { "." };
    match namespace {
        Some(namespace) => format!("{resource}{dot}{group} in the namespace {namespace}"),
        None => format!("{resource}{dot}{group}"),
    }
}
