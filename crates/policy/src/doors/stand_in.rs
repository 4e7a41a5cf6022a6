//! Subresources whose requests carry another kind in place of the object that they change or remove.

use holdfast_core::{Decision, Gvk, Object, Operation, Request, Violation};
use holdfast_facts::Facts;
use serde_json::{Value, json};

use super::reach::{Path, is_identity, lies_in, overlap, path};
use super::{Definition, judge_leaving, judged_versions};
use crate::engine::{Judge, Share};
use crate::{Action, FieldPolicy, PolicySet, Rule};

pub const REPLICAS: [&str; 2] = ["spec", "replicas"];
pub const NODE_NAME: [&str; 2] = ["spec", "nodeName"];

pub(super) const BUILT_IN_SCALES: [(&str, &str); 4] = [
    ("", "replicationcontrollers"),
    ("apps", "deployments"),
    ("apps", "replicasets"),
    ("apps", "statefulsets"),
];

/// What every Pod gets when it is scheduled. Only a rule that names one of these judges it, or a
/// frozen `spec` would keep Pods from ever running.
const SCHEDULING: [&[&str]; 3] = [
    &NODE_NAME,
    &["metadata", "labels", "topology.kubernetes.io/region"],
    &["metadata", "labels", "topology.kubernetes.io/zone"],
];

/// The server merges these maps of a Binding into the Pod's.
const MERGED: [&str; 2] = ["labels", "annotations"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Door {
    Scale,
    Binding,
    Eviction,
}

/// One policy facing one request through a door.
pub struct Passage<'a> {
    door: Door,
    policy: &'a FieldPolicy,
    request: &'a Request,
    /// Each field that the request sets, with its value.
    writes: Vec<(Path, Value)>,
    /// The kind of the object behind the door, in the version in which the policy sees it.
    pub parent: Gvk,
}

impl Door {
    pub fn of_kind(kind: &Gvk) -> Option<Self> {
        match (kind.kind.as_str(), kind.group.as_str()) {
            ("Scale", "autoscaling") => Some(Self::Scale),
            ("Binding", "") => Some(Self::Binding),
            ("Eviction", "policy") => Some(Self::Eviction),
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Scale => "scale",
            Self::Binding => "binding",
            Self::Eviction => "eviction",
        }
    }

    /// The policies on the object behind the door.
    pub fn policies<'a>(
        self,
        set: &'a PolicySet,
        request: &Request,
    ) -> impl Iterator<Item = &'a FieldPolicy> + use<'a> {
        let resource = match self {
            Self::Scale => &request.resource,
            // `bindings` is a resource of its own that does what `pods/binding` does.
            Self::Binding | Self::Eviction => "pods",
        };
        let policies = set.policies_for(request.resource_group_and_version().0, resource);
        policies.filter(|policy| !policy.check_only)
    }

    /// The CRD could not be read, so nobody knows which field a Scale sets.
    pub fn give_up(
        self,
        policies: &[&FieldPolicy],
        request: &Request,
        cause: &str,
        decision: &mut Decision,
    ) {
        let could_deny =
            |rule: &Rule| rule.entry.action == Action::Deny && rule.is_reached_at(&["spec"]);
        let mut binding = policies.iter().filter(|it| !it.exempts(&request.user));
        if let Some(policy) = binding.find(|it| it.rules.iter().any(could_deny)) {
            let message = format!(
                "could not judge the {}: cannot read the CRD: {cause}",
                self.name()
            );
            decision
                .unjudged
                .push(Violation::new(&policy.name, None, message));
        }
    }

    /// `None` if the policy has nothing to say about the request.
    pub fn passage<'a>(
        self,
        policy: &'a FieldPolicy,
        request: &'a Request,
        definition: Option<&Definition>,
        facts: &Facts,
    ) -> Option<Passage<'a>> {
        let (object, mut parent) = (request.object.as_ref()?, policy.any_kind());
        parent.version = request.resource_group_and_version().1.into();
        let writes = match self {
            Self::Scale => {
                let (version, field) = match definition {
                    Some(definition) => definition.scaled(policy, &parent.version)?,
                    None => (
                        policy
                            .target
                            .versions
                            .first()
                            .unwrap_or(&parent.version)
                            .clone(),
                        path(&REPLICAS),
                    ),
                };
                parent.version = version;
                let count = replicas(object);
                let is_change = replicas_before(policy, request) != count;
                Vec::from_iter(is_change.then_some((field, count)))
            }
            Self::Binding => binding_writes(object),
            Self::Eviction => Vec::new(),
        };
        let passage = Passage {
            door: self,
            policy,
            request,
            writes,
            parent,
        };
        let is_concerned = passage.rules().next().is_some() || passage.may_end_a_guard();
        (is_concerned && policy.selects_namespace(&request.namespace, facts) != Some(false))
            .then_some(passage)
    }
}

/// A Scale leaves a zero out.
fn replicas(scale: &Value) -> Value {
    scale["spec"]["replicas"].as_i64().unwrap_or(0).into()
}

/// A custom object without the field shows a zero too. Nobody scales from zero to zero, so that sets it.
fn replicas_before(policy: &FieldPolicy, request: &Request) -> Value {
    let [old, new] = [&request.old_object, &request.object].map(|it| it.as_ref().map(replicas));
    let may_be_absent =
        |old: &Value| !policy.is_built_in() && *old == 0 && Some(old) == new.as_ref();
    old.filter(|it| !may_be_absent(it)).unwrap_or_default()
}

fn binding_writes(binding: &Value) -> Vec<(Path, Value)> {
    let entries = MERGED.into_iter().flat_map(|map| {
        let entries = binding["metadata"][map].as_object().into_iter().flatten();
        entries.map(move |(key, value)| (path(&["metadata", map, key]), value.clone()))
    });
    let node = (path(&NODE_NAME), binding["target"]["name"].clone());
    entries.chain([node]).collect()
}

impl Definition {
    /// The version in which the policy sees a scaled object, and the field that is written there.
    pub(super) fn scaled(&self, policy: &FieldPolicy, requested: &str) -> Option<(String, Path)> {
        let judged = judged_versions(policy, Some(self)).concat();
        let is_judged = |name: &String| judged.is_empty() || judged.contains(name);
        let mut versions: Vec<_> = self.versions.iter().collect();
        versions.sort_by_key(|it| {
            (
                !is_judged(&it.name),
                it.replicas.is_none(),
                it.name != requested,
            )
        });
        let field = versions.iter().find_map(|it| it.replicas.clone())?;
        Some((versions.first()?.name.clone(), field))
    }
}

impl Rule {
    fn names_scheduling(&self) -> bool {
        let is_named = |it: &Path| SCHEDULING.iter().any(|field| lies_in(it, field));
        self.triggers()
            .into_iter()
            .chain(self.cel_reads())
            .any(|it| is_named(&it))
    }

    /// Whether a write of that field through a Scale or a Binding can break the rule.
    pub(crate) fn is_reached_through_stand_in(&self, field: &[String]) -> bool {
        let is_scheduling = SCHEDULING.iter().any(|it| field == *it);
        self.is_reached_at(field) && (!is_scheduling || self.names_scheduling())
    }
}

impl FieldPolicy {
    /// Whether the request alone shows all that the rule needs, given that it sets this field.
    pub(crate) fn can_judge_blind(&self, rule: &Rule, field: &[String]) -> bool {
        !self.selects_by_content() && rule.sees_only(field)
    }

    pub(crate) fn can_judge_deletion_blind(&self) -> bool {
        self.deletion_reads().all(|it| is_identity(&it))
    }

    pub(crate) fn is_on_pods(&self) -> bool {
        self.target.group.is_empty() && self.target.resource == "pods"
    }

    /// The entries of a Binding's `metadata` through which a rule can be broken or a guard left. A
    /// path that ends above an entry stands for every entry but those of scheduling.
    pub(crate) fn binding_entries(&self) -> Vec<Path> {
        let selector = self.can_be_left().then_some(&self.target.object_selector);
        let keys = selector.into_iter().flat_map(|it| it.keys());
        let selecting = keys.map(|key| path(&["metadata", "labels", key]));
        let triggers = self.rules.iter().flat_map(Rule::triggers).chain(selecting);
        let is_merged = |it: &Path| MERGED.iter().any(|map| overlap(it, &["metadata", map]));
        triggers.filter(is_merged).collect()
    }
}

impl Passage<'_> {
    pub fn policy(&self) -> &FieldPolicy {
        self.policy
    }

    /// The name of the object behind the door.
    pub fn name(&self) -> &str {
        self.request.object.as_ref().map_or("", Object::name)
    }

    fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.policy.rules.iter().filter(|rule| self.reaches(rule))
    }

    fn reaches(&self, rule: &Rule) -> bool {
        self.writes
            .iter()
            .any(|(field, _)| rule.is_reached_through_stand_in(field))
    }

    fn may_end_a_guard(&self) -> bool {
        let selector = &self.policy.target.object_selector;
        let selects = |field: &Path| {
            selector
                .keys()
                .any(|key| *field == ["metadata", "labels", key])
        };
        match self.door {
            Door::Scale => false,
            Door::Binding => {
                self.policy.can_be_left() && self.writes.iter().any(|(it, _)| selects(it))
            }
            Door::Eviction => self.policy.deletion.is_some(),
        }
    }

    /// The little of the object that the request shows, if that is all it takes to judge.
    pub fn glimpse(&self) -> Option<Value> {
        let (Door::Scale, [(field, _)]) = (self.door, self.writes.as_slice()) else {
            return None;
        };
        let mut object =
            json!({"metadata": {"name": self.name(), "namespace": self.request.namespace}});
        set(
            &mut object,
            field,
            replicas_before(self.policy, self.request),
        );
        self.rules()
            .all(|it| self.policy.can_judge_blind(it, field))
            .then_some(object)
    }

    /// Judges what the request does to `parent`.
    pub fn judge(
        &self,
        set: &PolicySet,
        facts: &Facts,
        parent: &Value,
        share: Share,
        decision: &mut Decision,
    ) {
        let (judge, policy) = (Judge { set, facts }, self.policy);
        let mut write = Request {
            kind: self.parent.clone(),
            resource: policy.target.resource.clone(),
            resource_api: None,
            name: self.name().into(),
            old_object: Some(parent.clone()),
            ..self.request.clone()
        };
        if self.door == Door::Eviction {
            (write.operation, write.object) = (Operation::Delete, None);
            let is_rendered = policy.can_judge_deletion_blind();
            return judge.deletion(
                policy,
                &write,
                if is_rendered {
                    share
                } else {
                    Share::Everything
                },
                decision,
            );
        }
        write.operation = Operation::Update;
        write.object = Some(self.written(parent, |_| true));
        judge_leaving(judge, policy, &write, Share::Everything, decision);
        let is_rendered = |rule: &Rule| {
            self.writes
                .iter()
                .any(|(it, _)| policy.can_judge_blind(rule, it) && !lies_in(it, &["metadata"]))
        };
        let takes =
            |rule: &Rule| self.reaches(rule) && (share.takes_rule(rule) || !is_rendered(rule));
        judge.rules(
            policy,
            &write,
            &|it| takes(it) && it.names_scheduling(),
            decision,
        );
        write.old_object =
            Some(self.written(parent, |field| SCHEDULING.iter().any(|it| field == it)));
        judge.rules(
            policy,
            &write,
            &|it| takes(it) && !it.names_scheduling(),
            decision,
        );
    }

    fn written(&self, parent: &Value, is_taken: impl Fn(&Path) -> bool) -> Value {
        let mut object = parent.clone();
        for (field, value) in self.writes.iter().filter(|(field, _)| is_taken(field)) {
            set(&mut object, field, value.clone());
        }
        object
    }

    /// The object behind the door could not be read.
    pub fn give_up(&self, cause: &str, decision: &mut Decision) {
        let deletion = self.policy.deletion.filter(|_| self.may_end_a_guard());
        let mut actions = self.rules().map(|it| it.entry.action).chain(deletion);
        if actions.any(|it| it == Action::Deny) && !self.policy.exempts(&self.request.user) {
            let (door, kind) = (self.door.name(), &self.parent.kind);
            let message = format!("could not judge the {door}: cannot read the {kind}: {cause}");
            decision
                .unjudged
                .push(Violation::new(&self.policy.name, None, message));
        }
    }
}

fn set(object: &mut Value, field: &[String], value: Value) {
    let nested = field
        .iter()
        .rev()
        .fold(value, |inner, name| json!({name: inner}));
    json_patch::merge(object, &nested);
}
