//! Everything that was loaded, indexed so that unrelated policies cost a request nothing.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashMapExt};
use holdfast_apiserver::Schemas;
use holdfast_apiserver::vap::AdmissionPolicies;
use holdfast_core::{FieldPath, Gvk, KubeVersion, Object, Pattern, Problem};
use holdfast_facts::FactSource;
use holdfast_yaml::Document;
use serde_json::Value;

use super::doors::{self, Door};
use super::{FieldPolicy, Projection, secrets};

#[derive(Default)]
pub struct Options {
    /// Replaces the namespace of the facts that have these names.
    pub fact_namespaces: BTreeMap<String, String>,
    /// Without one, no exception is in force.
    pub clock: Option<fn() -> std::time::SystemTime>,
    /// The server whose CEL the plain policies are held to. `None` is the newest.
    pub kube_version: Option<KubeVersion>,
    /// A cluster's own plain policies and bindings, which are never refused.
    pub live_policies: Vec<Document>,
}

pub struct PolicySet {
    field_policies: Vec<FieldPolicy>,
    admission_policies: AdmissionPolicies,
    crds: Vec<Document>,
    schemas: Schemas,
    fact_sources: Vec<FactSource>,
    groups: HashMap<String, Group>,
}

#[derive(Default)]
struct Group {
    resources: HashMap<String, Resource>,
    resource_of_kind: HashMap<String, String>,
}

#[derive(Default)]
struct Resource {
    /// Positions in `field_policies`.
    policies: Vec<usize>,
    projection: Projection,
    secrets: Vec<Pattern>,
}

impl PolicySet {
    /// Reports every fault, so that one run shows all that needs mending.
    pub fn compile(documents: Vec<Document>, options: &Options) -> Result<Self, Vec<Problem>> {
        let (mut field_policies, mut plain, mut crds, mut problems) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for document in documents {
            match document.value.kind() {
                "FieldPolicy" => match FieldPolicy::compile(document, options) {
                    Ok(policies) => field_policies.extend(policies),
                    Err(faults) => problems.extend(faults),
                },
                "ValidatingAdmissionPolicy" | "ValidatingAdmissionPolicyBinding" => {
                    plain.push(document)
                }
                "CustomResourceDefinition" => crds.push(document),
                kind => problems.push(not_a_policy(&document, kind)),
            }
        }
        let (schemas, faults) = Schemas::new(&crds);
        problems.extend(faults);
        problems.extend(duplicates(&field_policies));
        problems.extend(
            field_policies
                .iter()
                .filter_map(|policy| missing_group(policy, &schemas)),
        );
        match AdmissionPolicies::compile_for(&plain, &options.live_policies, options.kube_version) {
            Ok(admission_policies) if problems.is_empty() => {
                field_policies.iter_mut().for_each(settle);
                let fact_sources =
                    fact_sources(&field_policies, admission_policies.fact_sources(&schemas));
                secrets::mark(&mut field_policies);
                let groups = index(&field_policies);
                Ok(Self {
                    field_policies,
                    admission_policies,
                    crds,
                    schemas,
                    fact_sources,
                    groups,
                })
            }
            compiled => Err(problems
                .into_iter()
                .chain(compiled.err().into_iter().flatten())
                .collect()),
        }
    }

    pub fn field_policies(&self) -> &[FieldPolicy] {
        &self.field_policies
    }

    pub fn admission_policies(&self) -> &AdmissionPolicies {
        &self.admission_policies
    }

    pub fn crds(&self) -> &[Document] {
        &self.crds
    }

    pub fn schemas(&self) -> &Schemas {
        &self.schemas
    }

    pub fn fact_sources(&self) -> &[FactSource] {
        &self.fact_sources
    }

    /// The policies that a cluster enforces on deletion.
    pub fn guards(&self) -> impl Iterator<Item = &FieldPolicy> {
        let policies = self.field_policies.iter();
        policies.filter(|it| it.deletion.is_some() && !it.check_only)
    }

    /// Whether a rule reads objects of this kind, or a cascade may reach them.
    pub fn reads_kind(&self, kind: &Gvk) -> bool {
        let resource = self.resource_of(kind).unwrap_or_default();
        let is_fact = |it: &FactSource| it.kind.kind == kind.kind && it.kind.group == kind.group;
        self.fact_sources.iter().any(is_fact)
            || self
                .policies_for(&kind.group, resource)
                .any(|it| it.deletion.is_some())
    }

    /// Those that remain when the API server runs the plain policies.
    pub fn fact_sources_beside_vaps(&self) -> Vec<FactSource> {
        fact_sources(&self.field_policies, Vec::new())
    }

    fn resource(&self, group: &str, resource: &str) -> Option<&Resource> {
        self.groups.get(group)?.resources.get(resource)
    }

    /// By resource, not kind, because that is how the API server picks a rendered policy.
    pub fn policies_for(
        &self,
        group: &str,
        resource: &str,
    ) -> impl Iterator<Item = &FieldPolicy> + use<'_> {
        let positions = self
            .resource(group, resource)
            .map_or(&[][..], |resource| &resource.policies);
        positions
            .iter()
            .filter_map(|position| self.field_policies.get(*position))
    }

    /// The plural that a FieldPolicy gives for the kind.
    pub fn resource_of(&self, kind: &Gvk) -> Option<&str> {
        self.groups
            .get(&kind.group)?
            .resource_of_kind
            .get(&kind.kind)
            .map(String::as_str)
    }

    /// What to read of a request's objects, which are of that `kind`.
    pub fn projection(&self, kind: &Gvk, group: &str, resource: &str) -> &Projection {
        static NOTHING: Projection = Projection::Fields(Vec::new());
        if Door::of_kind(kind).is_some() || self.admission_policies.may_match(group, resource) {
            return &Projection::Everything;
        }
        self.resource(group, resource)
            .map_or(&NOTHING, |resource| &resource.projection)
    }

    pub fn has_secrets(&self, group: &str, resource: &str) -> bool {
        (group, resource) == ("", "secrets")
            || self
                .resource(group, resource)
                .is_some_and(|it| !it.secrets.is_empty())
    }

    /// The fields of `object` whose values may not be shown.
    pub fn sensitive_paths(&self, kind: &Gvk, object: &Value) -> Vec<FieldPath> {
        let find = |patterns: &[Pattern]| {
            patterns
                .iter()
                .flat_map(|it| it.find(object))
                .map(|(path, _)| path)
                .collect()
        };
        match self
            .resource_of(kind)
            .and_then(|resource| self.resource(&kind.group, resource))
        {
            Some(resource) => find(&resource.secrets),
            None => find(&secrets::patterns(
                &kind.group,
                &kind.conventional_resource(),
                [].into_iter(),
            )),
        }
    }
}

fn settle(policy: &mut FieldPolicy) {
    policy.settle_selectors();
    doors::settle_versions(policy);
    policy.subresources = policy.reached_subresources();
}

fn index(policies: &[FieldPolicy]) -> HashMap<String, Group> {
    let mut groups: HashMap<String, Group> = HashMap::new();
    for (position, policy) in policies.iter().enumerate() {
        let target = &policy.target;
        let group = groups.entry(target.group.clone()).or_default();
        group
            .resource_of_kind
            .entry(target.kind.clone())
            .or_insert_with(|| target.resource.clone());
        let resource = group.resources.entry(target.resource.clone()).or_default();
        resource.policies.push(position);
        resource.projection.add_policy(policy);
    }
    for resource in groups
        .values_mut()
        .flat_map(|group| group.resources.values_mut())
    {
        let own = resource
            .policies
            .iter()
            .map(|position| &policies[*position]);
        let target = &policies[resource.policies[0]].target;
        resource.secrets = secrets::patterns(&target.group, &target.resource, own);
    }
    groups
}

impl FieldPolicy {
    /// Those that it declares, and the Namespaces if it selects by them.
    pub fn fact_sources(&self) -> impl Iterator<Item = FactSource> {
        let selects = !self.target.namespace_selector.is_empty();
        let declared = self.facts.values().map(|fact| fact.source.clone());
        declared.chain(selects.then(FactSource::namespaces))
    }
}

fn fact_sources(policies: &[FieldPolicy], of_plain_policies: Vec<FactSource>) -> Vec<FactSource> {
    let declared = policies.iter().flat_map(FieldPolicy::fact_sources);
    let sources: BTreeSet<_> = declared.chain(of_plain_policies).collect();
    sources.into_iter().collect()
}

fn not_a_policy(document: &Document, kind: &str) -> Problem {
    let kinds = "FieldPolicy, ValidatingAdmissionPolicy, ValidatingAdmissionPolicyBinding or CustomResourceDefinition";
    let cause = format!("{kind:?} is not a {kinds}; objects that rules read belong in --facts");
    document.problem(&FieldPath::of_fields(&["kind"]), cause)
}

fn duplicates(policies: &[FieldPolicy]) -> Vec<Problem> {
    let mut seen: HashMap<&str, &Document> = HashMap::new();
    let repeated = policies
        .iter()
        .filter(|it| it.position == 0)
        .filter_map(|policy| {
            let other = seen.insert(&policy.name, &policy.document)?;
            let cause = format!(
                "duplicate name: FieldPolicy {:?} is already defined at {}:{}",
                policy.name, other.file.name, other.line
            );
            Some(
                policy
                    .document
                    .problem(&FieldPath::of_fields(&["metadata", "name"]), cause),
            )
        });
    repeated.collect()
}

/// A forgotten group would read as the core group, and the policy would guard nothing.
fn missing_group(policy: &FieldPolicy, schemas: &Schemas) -> Option<Problem> {
    let place = policy.place_of_target();
    let omitted = place.get(&policy.document.value)?["group"].is_null();
    (omitted
        && schemas
            .describe(&Gvk::new("v1", &policy.target.kind))
            .is_none())
    .then(|| {
        let cause = format!(
            "{place}: missing field `group`; {:?} is not a kind of the core group",
            policy.target.kind
        );
        policy.document.problem(&place, cause)
    })
}
