//! APIService.

use super::Rules;
use crate::release::Release;
use crate::validation::{Errors, Field, names};

pub struct ApiService;

impl Rules for ApiService {
    fn name(&self, name: &str, _: &Release) -> Vec<String> {
        names::path_segment(name)
    }

    fn needs_qualified_finalizers(&self) -> bool {
        false
    }

    fn validate(&self, api: Field, errors: &mut Errors) {
        let spec = api.at("spec");
        let (group, version) = (spec.at("group"), spec.at("version"));
        let wanted = format!("{}.{}", version.text(), group.text());
        for (_, name) in api
            .at("metadata")
            .members(&["name", "generateName"])
            .filter(|(_, name)| !name.is(&wanted))
        {
            errors.invalid(
                name,
                format!(r#"must be `spec.version+"."+spec.group`: {wanted:?}"#),
            );
        }
        errors.require_format(version, names::letter_first_label);
        if !version.is("v1") {
            errors.require_with(group, "only v1 may have an empty group");
        }
        errors.format(group, names::subdomain);
        errors.require_between(spec.at("groupPriorityMinimum"), 1, 20_000);
        errors.require_between(spec.at("versionPriority"), 1, 1000);

        let [service, roots, insecure] =
            ["service", "caBundle", "insecureSkipTLSVerify"].map(|name| spec.at(name));
        if service.is_set() {
            errors.require_all(service, &["namespace", "name"]);
            errors.require_port(service.at("port"));
        } else if !roots.is_empty() {
            errors.invalid_unquoted(roots, "local APIServices may not have a caBundle");
        }
        if insecure.is_true() && !service.is_set() {
            errors.invalid(
                insecure,
                "local APIServices may not have insecureSkipTLSVerify",
            );
        } else if insecure.is_true() && !roots.is_empty() {
            errors.invalid(insecure, "may not be true if caBundle is present");
        }
    }
}
