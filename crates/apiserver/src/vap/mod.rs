//! Plain ValidatingAdmissionPolicies and their bindings, judged as the API server judges them.

mod dispatch;
pub(crate) mod environment;
mod evaluate;
mod inputs;
mod load;
mod matching;
mod params;
mod salvage;
pub mod spec;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap};

use holdfast_core::{Decision, FieldPath, KubeVersion, Object, Problem, Request};
use holdfast_facts::{FactSource, Facts};
use holdfast_yaml::Document;
use serde_json::Value;

use crate::Schemas;
use crate::admission::policy::Programs;
use spec::{BindingSpec, PolicySpec};

const POLICY_KIND: &str = "ValidatingAdmissionPolicy";

#[derive(Default)]
pub struct AdmissionPolicies {
    documents: Vec<Document>,
    policies: Vec<Policy>,
    /// Bindings whose policy is not given.
    orphans: Vec<Binding>,
    /// The positions of the bound policies, by group and then resource. Either may be `*`.
    index: HashMap<String, HashMap<String, BTreeSet<usize>>>,
}

pub struct Policy {
    pub name: String,
    /// Its position in [`AdmissionPolicies::documents`].
    pub document: usize,
    pub spec: PolicySpec,
    pub bindings: Vec<Binding>,
    programs: Programs,
    /// Only what is read is built for a request.
    reads_request: bool,
    reads_namespace: bool,
    /// Why holdfast can't run this policy of a cluster.
    unreadable: Option<String>,
}

pub struct Binding {
    pub name: String,
    /// Its position in [`AdmissionPolicies::documents`].
    pub document: usize,
    pub spec: BindingSpec,
    unreadable: Option<String>,
}

impl AdmissionPolicies {
    pub fn compile(documents: &[Document]) -> Result<Self, Vec<Problem>> {
        Self::compile_for(documents, &[], None)
    }

    /// Refuses what this version of the API server would refuse among `given`, and reports every
    /// fault. A fault in one of a cluster's own, `live`, leaves only what it matches unjudged.
    pub fn compile_for(
        given: &[Document],
        live: &[Document],
        version: Option<KubeVersion>,
    ) -> Result<Self, Vec<Problem>> {
        let (mut policies, mut bindings, mut problems) = (Vec::new(), Vec::new(), Vec::new());
        let mut seen = HashMap::new();
        for (position, document) in given.iter().enumerate() {
            let (kind, name) = (document.value.kind(), document.value.name());
            if let Some(Document { file, line, .. }) = seen.insert((kind, name), document) {
                let cause = format!(
                    "metadata.name: duplicate name: {kind} {name:?} is already defined at {}:{line}",
                    file.name
                );
                problems
                    .push(document.problem(&FieldPath::of_fields(&["metadata", "name"]), cause));
            }
            let loaded = match kind {
                POLICY_KIND => {
                    Policy::given(document, position, version).map(|it| policies.push(it))
                }
                _ => Binding::given(document, position).map(|it| bindings.push(it)),
            };
            problems.extend(loaded.err().into_iter().flatten());
        }
        let mut documents = given.to_vec();
        let is_replaced = |it: &&Document| seen.contains_key(&(it.value.kind(), it.value.name()));
        for document in live.iter().filter(|it| !is_replaced(it)) {
            match document.value.kind() {
                POLICY_KIND => policies.push(Policy::stored(document, documents.len())),
                _ => bindings.push(Binding::stored(document, documents.len())),
            }
            documents.push(document.clone());
        }
        if !problems.is_empty() {
            return Err(problems);
        }
        let mut compiled = Self {
            documents,
            policies,
            ..Self::default()
        };
        compiled.bind(bindings);
        compiled.build_index();
        Ok(compiled)
    }

    fn bind(&mut self, bindings: Vec<Binding>) {
        let mut policies: HashMap<_, _> = self
            .policies
            .iter_mut()
            .map(|it| (it.name.as_str(), &mut it.bindings))
            .collect();
        for binding in bindings {
            match policies.get_mut(binding.spec.policy_name.as_str()) {
                Some(bound) => bound.push(binding),
                None => self.orphans.push(binding),
            }
        }
    }

    fn build_index(&mut self) {
        let bound = self
            .policies
            .iter()
            .enumerate()
            .filter(|(_, it)| !it.bindings.is_empty());
        for (position, policy) in bound {
            for rule in &policy.spec.match_constraints.resource_rules {
                for group in &rule.api_groups {
                    let resources = self.index.entry(group.clone()).or_default();
                    for (resource, _) in rule.resources() {
                        resources
                            .entry(resource.into())
                            .or_default()
                            .insert(position);
                    }
                }
            }
        }
    }

    /// The policies and bindings, as given.
    pub fn documents(&self) -> &[Document] {
        &self.documents
    }

    pub fn policies(&self) -> &[Policy] {
        &self.policies
    }

    /// The bindings whose policy is not given.
    pub fn orphans(&self) -> &[Binding] {
        &self.orphans
    }

    fn bound(&self) -> impl Iterator<Item = &Policy> {
        self.policies
            .iter()
            .filter(|policy| !policy.bindings.is_empty())
    }

    pub fn fact_sources(&self, schemas: &Schemas) -> Vec<FactSource> {
        let mut sources = BTreeSet::new();
        for policy in self.bound() {
            let bindings = policy.bindings.iter().map(|binding| &binding.spec);
            let mut matches = bindings
                .clone()
                .map(|it| &it.match_resources)
                .chain([&policy.spec.match_constraints]);
            if policy.reads_namespace || matches.any(|it| !it.namespace_selector.is_empty()) {
                sources.insert(FactSource::namespaces());
            }
            sources.extend(
                bindings.filter_map(|binding| params::source(&policy.spec, binding, schemas)),
            );
        }
        sources.into_iter().collect()
    }

    /// The rules by which a webhook sees every request that a policy matches.
    pub fn resource_rules(&self) -> Vec<Value> {
        let rules = self
            .bound()
            .flat_map(|policy| &policy.spec.match_constraints.resource_rules);
        let distinct: BTreeSet<_> = rules.map(spec::Rule::for_every_name).collect();
        distinct
            .iter()
            .map(|rule| serde_json::json!(rule))
            .collect()
    }

    fn candidates(&self, group: &str, resource: &str) -> impl Iterator<Item = usize> {
        let groups = [group, "*"]
            .into_iter()
            .filter_map(|group| self.index.get(group));
        let sets = groups.flat_map(move |resources| [resources.get(resource), resources.get("*")]);
        sets.flatten().flatten().copied()
    }

    pub fn may_match(&self, group: &str, resource: &str) -> bool {
        self.candidates(group, resource).next().is_some()
    }

    /// `sensitive` lists the fields whose values no message may quote.
    pub fn judge(
        &self,
        request: &Request,
        facts: &Facts,
        schemas: &Schemas,
        sensitive: &dyn Fn() -> Vec<FieldPath>,
        decision: &mut Decision,
    ) {
        let (group, _) = request.resource_group_and_version();
        let candidates: BTreeSet<_> = self.candidates(group, &request.resource).collect();
        if candidates.is_empty() || matching::is_exempt(request) {
            return;
        }
        let context = inputs::Context::new(request, facts, schemas, sensitive);
        for policy in candidates
            .into_iter()
            .filter_map(|it| self.policies.get(it))
        {
            dispatch::judge(policy, &context, decision);
        }
    }
}
