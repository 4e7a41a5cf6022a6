//! The writes that finish a deletion, which no rule may refuse.
//!
//! A rule is shown an earlier object that already has those changes, so it still sees every other.

use holdfast_core::{Pattern, Request};
use serde_json::Value;

use crate::format::Match;
use crate::render::syntax::{bind_sides, get, quote, strings};
use crate::render::variables::{OBJECTS, Variables};

/// The garbage collector, with and without an account of its own.
const COLLECTORS: [&str; 2] = [
    "system:serviceaccount:kube-system:generic-garbage-collector",
    "system:kube-controller-manager",
];

/// A field whose change is none to a rule, on one occasion.
#[derive(Clone, Copy)]
pub struct Leeway {
    occasion: Occasion,
    parent: Option<&'static str>,
    field: &'static str,
}

#[derive(Clone, Copy)]
enum Occasion {
    /// The object's own deletion has been accepted.
    Terminating,
    /// The garbage collector lets go of an owner that is being deleted.
    Collecting,
}

impl Occasion {
    fn is_met(self, request: &Request) -> bool {
        match self {
            Self::Terminating => is_terminating(request),
            Self::Collecting => COLLECTORS.contains(&request.user.username.as_str()),
        }
    }

    fn is_met_in_cel(self, variables: &mut Variables) -> String {
        match self {
            Self::Terminating => is_terminating_in_cel(variables),
            Self::Collecting => format!("request.userInfo.username in {}", strings(COLLECTORS)),
        }
    }
}

pub fn is_terminating(request: &Request) -> bool {
    let old = request.old_object.as_ref();
    old.is_some_and(|old| !old["metadata"]["deletionTimestamp"].is_null())
}

pub fn is_terminating_in_cel(variables: &mut Variables) -> String {
    let since = get("dyn(oldObject)", ["metadata", "deletionTimestamp"]);
    variables.define("terminating", format!("{since} != null"))
}

/// Whether the write may be one that a deletion waits for.
pub fn may_finish_deletion(request: &Request) -> bool {
    Occasion::Terminating.is_met(request) || Occasion::Collecting.is_met(request)
}

pub fn may_finish_deletion_in_cel(variables: &mut Variables) -> String {
    let occasions = [Occasion::Terminating, Occasion::Collecting];
    format!(
        "({})",
        occasions.map(|it| it.is_met_in_cel(variables)).join(" || ")
    )
}

/// What a rule that looks at these paths must overlook.
pub fn leeway<'a>(target: &Match, paths: impl Iterator<Item = &'a Pattern> + Clone) -> Vec<Leeway> {
    let is_namespace = target.group.is_empty() && target.resource == "namespaces";
    let candidates = [
        (true, Occasion::Terminating, Some("metadata"), "finalizers"),
        (
            true,
            Occasion::Collecting,
            Some("metadata"),
            "ownerReferences",
        ),
        (
            is_namespace,
            Occasion::Terminating,
            Some("spec"),
            "finalizers",
        ),
        // A controller reports its progress before it lets go. A rule on `status` itself still holds.
        (
            paths.clone().any(|it| it.0.is_empty()),
            Occasion::Terminating,
            None,
            "status",
        ),
    ];
    let concerned = candidates
        .into_iter()
        .filter(|(applies, _, parent, field)| {
            let names: Vec<_> = parent.iter().chain([field]).copied().collect();
            *applies
                && paths
                    .clone()
                    .any(|path| path.overlaps(&Pattern::of_names(&names)))
        });
    concerned
        .map(|(_, occasion, parent, field)| Leeway {
            occasion,
            parent,
            field,
        })
        .collect()
}

/// The earlier object as the rule sees it, if that is not the request's own.
pub fn earlier(leeway: &[Leeway], request: &Request) -> Option<Value> {
    let (old, new) = request.old_object.as_ref().zip(request.object.as_ref())?;
    let mut earlier = None;
    for it in leeway.iter().filter(|it| it.occasion.is_met(request)) {
        let earlier = earlier.get_or_insert_with(|| old.clone());
        let holders = match it.parent {
            Some(parent) => earlier.get_mut(parent).zip(new.get(parent)),
            None => Some((earlier, new)),
        };
        if let Some((Value::Object(old), Value::Object(new))) = holders {
            old.remove(it.field);
            old.extend(
                new.get(it.field)
                    .map(|value| (it.field.into(), value.clone())),
            );
        }
    }
    earlier
}

/// A list of that earlier object and the new one.
pub fn objects_in_cel(leeway: &[Leeway], variables: &mut Variables) -> String {
    leeway.iter().fold(OBJECTS.into(), |objects, it| {
        let field = quote(it.field);
        let [old, new] = ["old", "new"].map(|side| get(side, it.parent));
        let holder = format!(
            "dyn([{old}.transformMap(k, v, k != {field}, v), {new}.transformMap(k, v, k == {field}, v)].transformMapEntry(i, m, m))"
        );
        let earlier = match it.parent.map(quote) {
            Some(parent) => format!("dyn(old.transformMap(name, part, name == {parent} ? {holder} : part))"),
            None => holder,
        };
        let is_met = it.occasion.is_met_in_cel(variables);
        let replaced = format!("type({old}) == map && type({new}) == map ? [{earlier}, new] : [old, new]");
        let replaced = bind_sides(["old", "new"], &objects, &replaced);
        variables.define(&format!("with{}", it.field), format!("{is_met} ? {replaced} : {objects}"))
    })
}
