//! The version in which a policy sees an object, whichever one it was written in.
//!
//! A cluster converts the request for us. Offline, that falls to this module.

use holdfast_core::{Decision, FieldPath, Operation, Request, Violation};

use super::reach::Path;
use super::{Definition, add_new, autoscaler};
use crate::engine::{Judge, Share};
use crate::{Action, FieldPolicy, PolicySet, Rule};

impl Rule {
    /// Every field that it names, in its path or its CEL.
    pub(super) fn named_fields(&self) -> impl Iterator<Item = Path> {
        let own = self.entry.path.0.iter().filter_map(|it| it.name());
        self.cel_reads().chain([own.map(Into::into).collect()])
    }
}

impl FieldPolicy {
    pub(super) fn named_fields(&self) -> Vec<Path> {
        let of_rules = self.rules.iter().flat_map(Rule::named_fields);
        let defaults = self.defaults.iter();
        let of_defaults =
            defaults.map(|it| it.entry.path.leading_names().map(Into::into).collect());
        of_rules
            .chain(of_defaults)
            .chain(self.deletion_reads())
            .collect()
    }

    /// The server converts an object of a version that is not listed.
    pub(super) fn seen_version<'a>(&'a self, given: &'a str) -> &'a str {
        let first = self.target.versions.first();
        first
            .filter(|_| !self.lists_version(given))
            .map_or(given, String::as_str)
    }

    pub fn lists_version(&self, version: &str) -> bool {
        let listed = &self.target.versions;
        listed.is_empty() || listed.iter().any(|it| it == version)
    }
}

/// One list for each registration that the policy needs. The server converts a write in any other
/// version to one of the list. An empty list takes every write in its own version.
pub fn judged_versions(policy: &FieldPolicy, definition: Option<&Definition>) -> Vec<Vec<String>> {
    let listed = &policy.target.versions;
    if autoscaler::is_target_of(policy) {
        return listed.iter().map(|it| vec![it.clone()]).collect();
    }
    let versions = definition
        .iter()
        .filter(|it| it.converts)
        .flat_map(|it| &it.versions);
    let candidates: Vec<_> = versions
        .filter(|it| policy.lists_version(&it.name))
        .collect();
    if candidates.is_empty() {
        return vec![listed.clone()];
    }
    let named = policy.named_fields();
    match candidates
        .iter()
        .find(|it| named.iter().all(|path| it.has(path)))
    {
        Some(complete) => vec![vec![complete.name.clone()]],
        None => candidates.iter().map(|it| vec![it.name.clone()]).collect(),
    }
}

/// A version other than the request's in which a cluster would show it to the policy.
struct Other<'a> {
    policy: &'a FieldPolicy,
    version: String,
    definition: Option<Definition>,
}

fn others<'a>(set: &'a PolicySet, request: &Request) -> Vec<Other<'a>> {
    let own = &request.kind.version;
    let policies = set.policies_for(&request.kind.group, &request.resource);
    let convertible = |policy: &&FieldPolicy| {
        !policy.check_only && (!policy.is_built_in() || autoscaler::is_target_of(policy))
    };
    let mut found = Vec::new();
    for policy in policies.filter(convertible) {
        let converts = || {
            set.schemas()
                .versions(&request.kind)
                .is_some_and(|(_, alike)| !alike)
        };
        if policy.lists_version(own) && !policy.is_built_in() && !converts() {
            continue;
        }
        let definition = set.definition(policy);
        let is_served = |name: &String| {
            definition
                .as_ref()
                .is_none_or(|it| it.version(name).is_some())
        };
        let lists = judged_versions(policy, definition.as_ref()).into_iter();
        let lists = lists.filter(|list| !list.contains(own));
        found.extend(lists.filter_map(|list| {
            Some(Other {
                policy,
                version: list.into_iter().find(is_served)?,
                definition: definition.clone(),
            })
        }));
    }
    found
}

impl Other<'_> {
    /// The request in this version, as far as that can be told without a cluster.
    fn show(&self, request: &Request) -> Request {
        let mut shown = request.clone();
        shown.kind.version.clone_from(&self.version);
        for object in shown.object.iter_mut().chain(&mut shown.old_object) {
            match self.policy.is_built_in() {
                true => autoscaler::convert(object, &self.version),
                false => object["apiVersion"] = shown.kind.api_version().into(),
            }
        }
        shown
    }

    /// A field that both versions have is taken to be the same field.
    fn can_show(&self, request: &Request, path: &[String]) -> bool {
        match &self.definition {
            _ if self.policy.is_built_in() => autoscaler::can_show(request, path),
            Some(it) => it
                .version(&request.kind.version)
                .is_none_or(|it| it.has(path)),
            None => true,
        }
    }
}

pub fn default_in_other_versions(judge: Judge<'_>, request: &mut Request, decision: &mut Decision) {
    for other in others(judge.set, request) {
        let policy = other.policy;
        let is_alike =
            other.definition.as_ref().is_none_or(|it| !it.converts) && !policy.is_built_in();
        if is_alike && !policy.defaults.is_empty() {
            let own = std::mem::replace(&mut request.kind.version, other.version);
            judge.defaults(policy, request, decision);
            request.kind.version = own;
        }
    }
}

pub fn judge_in_other_versions(judge: Judge<'_>, request: &Request, decision: &mut Decision) {
    for other in others(judge.set, request) {
        let (policy, shown) = (other.policy, other.show(request));
        let can_show = |rule: &Rule| rule.named_fields().all(|it| other.can_show(request, &it));
        // A policy that lists the request's version has judged all that this one could show.
        let is_news = policy.is_built_in() || !policy.lists_version(&request.kind.version);
        if is_news {
            let mut more = Decision::default();
            judge.write(policy, &shown, Share::Everything, &can_show, &mut more);
            add_new(more, decision);
        }
        let could_refuse = |rule: &&Rule| match request.operation {
            _ if rule.entry.action != Action::Deny || policy.exempts(&request.user) => false,
            Operation::Create => rule.judges_create(),
            Operation::Update => request.object != request.old_object,
            Operation::Delete | Operation::Connect => false,
        };
        let unseen = policy
            .rules
            .iter()
            .filter(could_refuse)
            .find(|it| !can_show(it));
        if let Some(rule) = unseen.filter(|_| judge.applies(policy, &shown)) {
            let version = &other.version;
            let message = format!(
                "could not judge {}: only a cluster can show the object as {version}",
                rule.entry.path
            );
            decision.unjudged.push(Violation {
                rule: Some(rule.entry.index),
                hint: Some(format!("write the manifest in {version}")),
                ..Violation::new(
                    &policy.name,
                    Some(FieldPath::of_fields(&["apiVersion"])),
                    message,
                )
            });
        }
    }
}
