//! FlowSchema.

use super::Rules;
use crate::validation::{Errors, Field, names};

pub struct FlowSchema;

const VERBS: &[&str] = &[
    "*",
    "create",
    "delete",
    "deletecollection",
    "get",
    "list",
    "patch",
    "proxy",
    "update",
    "watch",
];

impl Rules for FlowSchema {
    fn validate(&self, schema: Field, errors: &mut Errors) {
        let spec = schema.at("spec");
        let precedence = spec.at("matchingPrecedence");
        errors.require_between(precedence, 1, 10_000);
        if precedence.int() == 1 && !schema.at("metadata").at("name").is("exempt") {
            errors.invalid(
                precedence,
                "only the schema named 'exempt' may have matchingPrecedence 1",
            );
        }
        if let Some(method) = spec.at("distinguisherMethod").present() {
            errors.require_one_of(method.at("type"), &["ByNamespace", "ByUser"]);
        }
        errors.require_format(
            spec.at("priorityLevelConfiguration").at("name"),
            names::subdomain,
        );
        spec.at("rules").items().for_each(|it| rule(it, errors));
    }
}

fn rule(rule: Field, errors: &mut Errors) {
    let [subjects, of_resources, of_paths] =
        ["subjects", "resourceRules", "nonResourceRules"].map(|name| rule.at(name));
    errors.require_with(subjects, "subjects must contain at least one value");
    subjects.items().for_each(|it| subject(it, errors));
    if of_resources.is_empty() && of_paths.is_empty() {
        errors.required(
            rule,
            "at least one of resourceRules and nonResourceRules has to be non-empty",
        );
    }
    for verbs in of_resources.each("verbs").chain(of_paths.each("verbs")) {
        wildcard_or_list(verbs, "verbs", errors).for_each(|verb| errors.one_of(verb, VERBS));
    }
    for resources in of_resources.items() {
        wildcard_or_list(resources.at("apiGroups"), "api groups", errors).for_each(drop);
        wildcard_or_list(resources.at("resources"), "resources", errors).for_each(drop);
        let namespaces = resources.at("namespaces");
        if !namespaces.is_empty() || !resources.at("clusterScope").is_true() {
            wildcard_or_list(namespaces, "namespaces", errors)
                .for_each(|name| errors.format(name, names::label));
        }
    }
    for paths in of_paths.each("nonResourceURLs") {
        wildcard_or_list(paths, "non-resource URLs", errors).for_each(|it| errors.format(it, path));
    }
}

/// Requires either `*` alone or other items, and returns those.
fn wildcard_or_list<'a>(
    list: Field<'a>,
    noun: &str,
    errors: &mut Errors,
) -> impl Iterator<Item = Field<'a>> + use<'a> {
    errors.require(list);
    if list.len() > 1 && list.texts().any(|item| item == "*") {
        errors.invalid(
            list,
            format!("if '*' is present, must not specify other {noun}"),
        );
    }
    list.items().filter(|item| !item.is("*"))
}

fn path(path: &str) -> Vec<String> {
    names::faults([
        (!path.starts_with('/'), "must start with slash"),
        (path.contains(' '), "must not contain white-space"),
        (path.contains("//"), "must not contain double slash"),
        (
            path.strip_suffix("/*").unwrap_or(path).contains('*'),
            "wildcard can only do suffix matching",
        ),
    ])
}

fn subject(subject: Field, errors: &mut Errors) {
    const KINDS: [&str; 3] = ["Group", "ServiceAccount", "User"];
    let kind = subject.at("kind");
    if !errors.passes(|errors| errors.require_one_of(kind, &KINDS)) {
        return;
    }
    for (own_kind, key) in KINDS.into_iter().zip(["group", "serviceAccount", "user"]) {
        let member = subject.at(key);
        if !kind.is(own_kind) {
            errors.forbid(
                member,
                &format!("{key} is forbidden when subject kind is not '{own_kind}'"),
            );
        } else if errors.require_set(
            member,
            &format!("{key} is required when subject kind is '{own_kind}'"),
        ) {
            errors.require(member.at("name"));
        }
    }
    if let Some(account) = subject
        .at("serviceAccount")
        .present()
        .filter(|_| kind.is("ServiceAccount"))
    {
        errors.require_format(account.at("namespace"), names::label);
        if !account.at("name").is("*") {
            errors.format(account.at("name"), names::subdomain);
        }
    }
}
