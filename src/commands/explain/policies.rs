//! What FieldPolicies, and so the packs, say about changing a field.

use holdfast_core::Loose;
use holdfast_policy::{Action, FieldPolicy, PolicySet};
use serde_json::Value;

use super::subject::Relation;
use super::{Reach, Reason, Subject};
use crate::report::one_line;

/// The server keeps these for every kind.
const IDENTITY: [&str; 2] = ["name", "namespace"];

pub fn reasons(set: &PolicySet, subject: &Subject) -> Vec<Reason> {
    let names: Vec<_> = subject.names().collect();
    if let ["metadata", name] = names[..]
        && IDENTITY.contains(&name)
    {
        return vec![Reason {
            path: names.join("."),
            reach: Reach::Freezes,
            says: "it tells objects apart, so a manifest with another one is a new object".into(),
            source: "Kubernetes".into(),
            way_out: Some(
                "create the new object, move any data, and then delete the old one".into(),
            ),
        }];
    }
    let policies = set.policies_for(&subject.kind.group, &subject.resource);
    policies
        .flat_map(|policy| of_policy(policy, subject))
        .collect()
}

fn of_policy(policy: &FieldPolicy, subject: &Subject) -> Vec<Reason> {
    let spec = &policy.document.value["spec"];
    let target = &policy.target;
    let is_for_some = policy.condition.is_some()
        || !target.object_selector.is_empty()
        || !target.namespace_selector.is_empty();
    let reasons = policy.entries.iter().filter_map(|entry| {
        let (written, relation) = (&spec["fields"][entry.index], subject.relation(&entry.path)?);
        let excepted: Vec<_> = written["except"]
            .texts()
            .filter_map(|it| subject.relation(&it.parse().ok()?))
            .collect();
        let mut clauses = clauses(written, excepted.contains(&Relation::Holds));
        if clauses.is_empty() {
            return None;
        }
        let is_certain = relation == Relation::Holds
            && excepted.is_empty()
            && entry.when.is_none()
            && !is_for_some;
        let reach = match entry.action {
            Action::Deny if is_certain && written["change"] == "Never" => Reach::Freezes,
            Action::Deny => Reach::Limits,
            Action::Warn | Action::Audit => Reach::Notes,
        };
        if let Some(message) = &entry.message {
            clauses = vec![message.clone()];
        } else if let Some(when) = written["when"].as_str() {
            clauses.push(format!("this holds only where {}", one_line(when.trim())));
        }
        clauses.extend(
            is_for_some.then(|| "this holds only for the objects that the policy selects".into()),
        );
        clauses.extend(
            (reach == Reach::Notes).then(|| "a write that breaks this is let through".into()),
        );
        let exempt = people(&spec["exempt"]).map(|who| format!("{who} may make the change"));
        let anew = (reach == Reach::Freezes).then(|| format!("create a new {}", target.kind));
        let ways: Vec<_> = entry
            .hint
            .clone()
            .or(anew)
            .into_iter()
            .chain(exempt)
            .collect();
        Some(Reason {
            path: entry.path.to_string(),
            reach,
            says: clauses.join("; "),
            source: match policy
                .document
                .file
                .name
                .starts_with("built-in:kubernetes/")
            {
                true => "Kubernetes".into(),
                false => format!(
                    "the FieldPolicy {} ({})",
                    policy.name, policy.document.file.name
                ),
            },
            way_out: (!ways.is_empty()).then(|| ways.join("; or ")),
        })
    });
    reasons.collect()
}

/// `is_excepted` leaves out the keys that `except` applies to.
fn clauses(entry: &Value, is_excepted: bool) -> Vec<String> {
    let except: Vec<_> = entry["except"].texts().collect();
    let but = if except.is_empty() {
        String::new()
    } else {
        format!(", but for {}", except.join(", "))
    };
    let change = entry["change"].as_str().map(|change| match change {
        "SetOnce" => "it may be set once, and is then immutable",
        "NoRemoval" => "it may not be removed once set",
        "AppendOnly" => "it must keep every earlier item",
        "GrowOnly" => "it may only grow",
        _ => "it is immutable",
    });
    let writers = people(&entry["writers"]).map(|who| format!("only {who} may write it"));
    let maskable = change.map(str::to_owned).into_iter().chain(writers);
    let mut clauses: Vec<_> = maskable
        .filter(|_| !is_excepted)
        .map(|it| it + &but)
        .collect();
    for (from, to) in entry["transitions"].as_object().into_iter().flatten() {
        clauses.push(format!("from {from} it may go to {to}"));
    }
    if entry["required"] == true || entry["required"].is_string() {
        clauses.push("it is required".into());
    }
    if entry["unique"] == true {
        clauses.push("its values must differ".into());
    }
    let rules = ["changeRule", "rule"]
        .into_iter()
        .filter_map(|key| entry[key].as_str());
    clauses.extend(rules.map(|rule| format!("it must satisfy {}", one_line(rule.trim()))));
    clauses
}

fn people(names: &Value) -> Option<String> {
    let users = names["users"].texts().map(|it| format!("the user {it}"));
    let groups = names["groups"].texts().map(|it| format!("the group {it}"));
    users.chain(groups).reduce(|a, b| format!("{a} or {b}"))
}
