//! What `serve` and the manager must be allowed to read for a set of policies.

use std::collections::BTreeSet;

use holdfast_facts::FactSource;

use super::reach::{overlap, path};
use super::{NODE_NAME, Scale, Survey};
use crate::engine::Share;
use crate::render::Enforce;
use crate::{Action, FieldPolicy, PolicySet, Rule};

const GET: &[&str] = &["get"];
const LIST: &[&str] = &["list"];
const WATCH: &[&str] = &["list", "watch"];

/// The built-in kinds that own Pods and have owners of their own.
const POD_OWNERS: [(&str, &str); 4] = [
    ("apps", "daemonsets"),
    ("apps", "replicasets"),
    ("apps", "statefulsets"),
    ("batch", "jobs"),
];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Right {
    /// `None` is every namespace.
    pub namespace: Option<String>,
    pub group: String,
    pub resource: String,
    pub verbs: &'static [&'static str],
}

/// Beyond these, `serve` gets CRDs, and the manager lists and watches them.
#[derive(Debug, Default)]
pub struct Rights {
    pub serve: Vec<Right>,
    pub manager: Vec<Right>,
}

impl Right {
    fn everywhere(group: &str, resource: &str, verbs: &'static [&'static str]) -> Self {
        Self {
            namespace: None,
            group: group.into(),
            resource: resource.into(),
            verbs,
        }
    }

    fn to_watch(source: &FactSource) -> Self {
        Self {
            namespace: source.namespace.clone(),
            ..Self::everywhere(&source.kind.group, &source.resource, WATCH)
        }
    }
}

impl FieldPolicy {
    pub fn rights(&self, enforce: Enforce, set: &PolicySet, survey: &Survey) -> Rights {
        let mut rights = Rights::default();
        if enforce == Enforce::Vap || self.check_only {
            return rights;
        }
        let own = |verbs| Right::everywhere(&self.target.group, &self.target.resource, verbs);
        let namespaces = (!self.target.namespace_selector.is_empty())
            .then(|| Right::to_watch(&FactSource::namespaces()));
        rights
            .serve
            .extend(self.facts.values().map(|it| Right::to_watch(&it.source)));
        rights.serve.extend(namespaces.clone());
        rights.serve.extend(self.deletion.map(|_| own(LIST)));
        if self.deletion == Some(Action::Deny) {
            rights
                .manager
                .extend([own(WATCH)].into_iter().chain(namespaces));
        }
        let node = path(&NODE_NAME);
        let judges_bindings = || {
            !self.binding_entries().is_empty()
                || self
                    .rules
                    .iter()
                    .any(|it| it.is_reached_through_stand_in(&node))
        };
        if self.is_on_pods() && (self.deletion.is_some() || judges_bindings()) {
            rights.serve.push(own(GET));
        }
        if self.is_on_pods() && self.deletion.is_some() {
            rights
                .serve
                .extend(POD_OWNERS.map(|(group, it)| Right::everywhere(group, it, GET)));
        }
        if self.reads_what_is_scaled(&survey.scale(set, self)) {
            rights.serve.push(own(GET));
        }
        rights
    }

    fn reads_what_is_scaled(&self, scale: &Scale) -> bool {
        let is_blind = |rule: &Rule| match scale {
            Scale::Absent => true,
            Scale::At(field) => !rule.is_reached_at(field) || self.can_judge_blind(rule, field),
            Scale::Unknown => {
                let fields = rule
                    .triggers()
                    .into_iter()
                    .filter(|it| overlap(it, &["spec"]));
                let own = rule.own_path();
                fields.count() == 0
                    || (self.can_judge_blind(rule, &own)
                        && (own.len() > 1 || rule.cel_reads().count() == 0))
            }
        };
        !self.rules.iter().all(is_blind)
    }
}

impl PolicySet {
    pub fn rights(&self, enforce: Enforce) -> Rights {
        let share = match enforce {
            Enforce::Vap => return Rights::default(),
            Enforce::Webhook => Share::Everything,
            Enforce::Both => Share::BesideVaps,
        };
        let mut serve: Vec<_> = share
            .fact_sources(self)
            .iter()
            .map(Right::to_watch)
            .collect();
        let mut manager = BTreeSet::new();
        for policy in self.field_policies().iter().filter(|it| !it.check_only) {
            let rights = policy.rights(enforce, self, &Survey::default());
            serve.extend(rights.serve);
            manager.extend(rights.manager);
        }
        let mut seen = BTreeSet::new();
        serve.retain(|it| seen.insert(it.clone()));
        Rights {
            serve,
            manager: manager.into_iter().collect(),
        }
    }
}
