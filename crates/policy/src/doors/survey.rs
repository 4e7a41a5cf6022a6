//! What registration needs to know of a cluster.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use holdfast_core::{Decision, Gvk, User};
use holdfast_facts::{Collection, FactSource, Facts};

use super::reach::Path;
use super::stand_in::{BUILT_IN_SCALES, REPLICAS};
use super::{Definition, cascade, judged_versions};
use crate::engine::{Judge, Share};
use crate::{Action, FieldPolicy, PolicySet};

/// The default knows nothing, and registration then does what is safe without knowing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Survey {
    /// By name, the CRDs of the policies' kinds. `None` if the cluster's could not be read.
    pub definitions: Option<BTreeMap<String, Definition>>,
    /// By group and resource, the namespaces that hold an object which may not be deleted. The empty
    /// name stands for a cluster-scoped one. A resource that could not be read has no entry.
    pub holders: BTreeMap<(String, String), BTreeSet<String>>,
}

/// What a kind's `/scale` writes.
pub enum Scale {
    Absent,
    At(Path),
    Unknown,
}

impl Survey {
    pub(crate) fn definition(
        &self,
        set: &PolicySet,
        policy: &FieldPolicy,
    ) -> Option<Cow<'_, Definition>> {
        let live = self.definitions.as_ref().zip(policy.crd_name());
        let live = live.and_then(|(definitions, name)| definitions.get(&name));
        live.map(Cow::Borrowed)
            .or_else(|| set.definition(policy).map(Cow::Owned))
    }

    pub(crate) fn versions(&self, set: &PolicySet, policy: &FieldPolicy) -> Vec<Vec<String>> {
        judged_versions(policy, self.definition(set, policy).as_deref())
    }

    pub(crate) fn scale(&self, set: &PolicySet, policy: &FieldPolicy) -> Scale {
        let target = &policy.target;
        if BUILT_IN_SCALES.contains(&(&target.group, &target.resource)) {
            return Scale::At(super::reach::path(&REPLICAS));
        }
        match self.definition(set, policy) {
            Some(definition) => definition
                .scaled(policy, "")
                .map_or(Scale::Absent, |(_, path)| Scale::At(path)),
            None if policy.is_built_in() || self.definitions.is_some() => Scale::Absent,
            None => Scale::Unknown,
        }
    }

    pub(crate) fn may_be_namespaced(&self, set: &PolicySet, policy: &FieldPolicy) -> bool {
        match self.definition(set, policy) {
            Some(definition) => definition.namespaced,
            None => set
                .schemas()
                .describe(&policy.any_kind())
                .is_none_or(|it| it.namespaced),
        }
    }

    pub(crate) fn holders_of(&self, policy: &FieldPolicy) -> Option<&BTreeSet<String>> {
        let target = &policy.target;
        self.holders
            .get(&(target.group.clone(), target.resource.clone()))
    }

    /// The objects that a policy refuses to have deleted. `None` if it refuses none, or has no served kind.
    pub fn guarded_source(&self, set: &PolicySet, policy: &FieldPolicy) -> Option<FactSource> {
        if policy.check_only || policy.deletion != Some(Action::Deny) {
            return None;
        }
        let mut kind = policy.any_kind();
        let versions: Vec<String> = match policy.crd_name() {
            Some(_) => Vec::from_iter(
                self.definition(set, policy)?
                    .versions
                    .iter()
                    .map(|it| it.name.clone()),
            ),
            None => holdfast_apiserver::built_in_kinds()
                .filter(|(it, _)| (&it.group, &it.kind) == (&kind.group, &kind.kind))
                .map(|(it, _)| it.version)
                .collect(),
        };
        let judged = self.versions(set, policy).concat();
        kind.version = versions.into_iter().min_by_key(|it| !judged.contains(it))?;
        Some(FactSource {
            kind,
            resource: policy.target.resource.clone(),
            ..FactSource::default()
        })
    }
}

impl FieldPolicy {
    /// Its kind, without a version.
    pub(crate) fn any_kind(&self) -> Gvk {
        Gvk {
            group: self.target.group.clone(),
            version: String::new(),
            kind: self.target.kind.clone(),
        }
    }
}

/// The namespaces in which a user without privileges may not delete some of the `objects`.
/// What hangs on a fact that is not among `facts` counts as guarded.
pub fn holders(
    set: &PolicySet,
    facts: &Facts,
    source: &FactSource,
    objects: &Collection,
) -> BTreeSet<String> {
    let user = User {
        username: "system:anonymous".into(),
        ..User::default()
    };
    let (judge, mut namespaces) = (Judge { set, facts }, BTreeSet::new());
    for object in objects.packed() {
        if namespaces.contains(object.text(&["metadata", "namespace"])) {
            continue;
        }
        let Some(mut deletion) = cascade::deletion(
            source.kind.clone(),
            &source.resource,
            object.unpack(),
            &user,
        ) else {
            continue;
        };
        let mut decision = Decision::default();
        let policies = set.policies_for(&source.kind.group, &source.resource);
        for policy in policies.filter(|it| !it.check_only) {
            deletion.kind.version = policy.seen_version(&source.kind.version).into();
            judge.deletion(policy, &deletion, Share::Everything, &mut decision);
        }
        if !decision.allowed() {
            namespaces.insert(deletion.namespace);
        }
    }
    namespaces
}
