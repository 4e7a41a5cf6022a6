//! What roles and bindings share with their cluster-wide forms.

use holdfast_core::Loose;
use serde_json::Value;

use crate::edit::Edit;
use crate::validation::{Errors, Field, names};

const GROUP: &str = "rbac.authorization.k8s.io";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Namespace,
    Cluster,
}

pub fn default_subject(subject: &mut Value) {
    // Flow control has a type of the same name, whose subjects have no `name`.
    if matches!(subject["kind"].text(), "User" | "Group") && subject["name"].is_string() {
        subject.fill("apiGroup", GROUP);
    }
}

pub fn rules(role: Field, scope: Scope, errors: &mut Errors) {
    for rule in role.at("rules").items() {
        errors.require_with(rule.at("verbs"), "verbs must contain at least one value");
        let Some(urls) = rule.at("nonResourceURLs").filled() else {
            errors.require_with(
                rule.at("apiGroups"),
                "resource rules must supply at least one api group",
            );
            errors.require_with(
                rule.at("resources"),
                "resource rules must supply at least one resource",
            );
            continue;
        };
        if scope == Scope::Namespace {
            errors.invalid(urls, "namespaced rules cannot apply to non-resource URLs");
        }
        if rule
            .members(&["apiGroups", "resources", "resourceNames"])
            .any(|(_, list)| !list.is_empty())
        {
            errors.invalid(
                urls,
                "rules cannot apply to both regular resources and non-resource URLs",
            );
        }
    }
}

pub fn binding(binding: Field, scope: Scope, errors: &mut Errors) {
    let role = binding.at("roleRef");
    errors.one_of(role.at("apiGroup"), &[GROUP]);
    errors.require_one_of(
        role.at("kind"),
        match scope {
            Scope::Namespace => &["Role", "ClusterRole"],
            Scope::Cluster => &["ClusterRole"],
        },
    );
    errors.require_format(role.at("name"), names::path_segment);
    for subject in binding.at("subjects").items() {
        let [kind, name, group] = ["kind", "name", "apiGroup"].map(|key| subject.at(key));
        errors.require_one_of(kind, &["ServiceAccount", "User", "Group"]);
        if kind.is("ServiceAccount") {
            errors.require_format(name, names::subdomain);
            errors.one_of(group, &[""]);
            if scope == Scope::Cluster {
                errors.require(subject.at("namespace"));
            }
        } else {
            errors.require(name);
            errors.one_of(group, &[GROUP]);
        }
    }
}
