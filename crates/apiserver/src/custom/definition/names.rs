//! A CRD's group, names and scope.

use holdfast_cel::go::Url;
use holdfast_cel::go::names::dns1035_label;

use crate::admission::policy::kind_name;
use crate::validation::{Errors, Field, names};

const APPROVAL: &str = "api-approved.kubernetes.io";
const PROTECTED_DOMAINS: [&str; 2] = ["k8s.io", "kubernetes.io"];

pub fn validate(crd: Field, old: Option<Field>, errors: &mut Errors) {
    let (spec, name) = (crd.at("spec"), crd.at("metadata").at("name"));
    let (group, given) = (spec.at("group"), spec.at("names"));
    if let Some(old) = old.map(|it| it.at("spec")) {
        for (new, old) in [
            (group, old.at("group")),
            (given.at("plural"), old.at("names").at("plural")),
        ] {
            if new.value() != old.value() {
                errors.invalid(new, "field is immutable");
            }
        }
    } else if name.text() != format!("{}.{}", given.at("plural").text(), group.text()) {
        errors.invalid(name, r#"must be spec.names.plural+"."+spec.group"#);
    }
    if errors.passes(|errors| errors.require_format(group, names::subdomain))
        && !group.text().contains('.')
    {
        errors.invalid(group, "should be a domain with at least one dot");
    }
    errors.require_one_of(spec.at("scope"), &["Cluster", "Namespaced"]);
    for name in ["plural", "singular"] {
        errors.require_format(given.at(name), dns1035_label);
    }
    for name in ["kind", "listKind"] {
        errors.require_format(given.at(name), kind_name);
    }
    for name in given
        .at("shortNames")
        .items()
        .chain(given.at("categories").items())
    {
        errors.format(name, dns1035_label);
    }
    if given.at("kind").is_set() && given.at("listKind").is(given.at("kind").text()) {
        errors.invalid(
            given.at("listKind"),
            "kind and listKind may not be the same",
        );
    }
    approval(crd, old, errors);
}

#[derive(PartialEq)]
enum Approval {
    Given,
    Missing,
    Malformed,
}

fn approval<'a>(crd: Field<'a>, old: Option<Field<'a>>, errors: &mut Errors) {
    let group = format!(".{}", crd.at("spec").at("group").text());
    if !PROTECTED_DOMAINS
        .iter()
        .any(|domain| group.ends_with(&format!(".{domain}")))
    {
        return;
    }
    let annotation = |crd: Field<'a>| crd.at("metadata").at("annotations").key(APPROVAL);
    let state = |crd| match annotation(crd).text() {
        "" => Approval::Missing,
        text if text.starts_with("unapproved") => Approval::Given,
        text if Url::parse_request(text).is_ok_and(|url| !url.host.is_empty()) => Approval::Given,
        _ => Approval::Malformed,
    };
    let demand = format!("protected groups must have approval annotation {APPROVAL:?}");
    match state(crd) {
        new if old.is_some_and(|old| state(old) == new) => {}
        Approval::Given => {}
        Approval::Missing => errors.required(annotation(crd), demand),
        Approval::Malformed => errors.invalid(
            annotation(crd),
            demand + r#" with either a URL or a reason starting with "unapproved""#,
        ),
    }
}
