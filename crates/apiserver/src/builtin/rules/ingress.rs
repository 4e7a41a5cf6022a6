//! Ingress.

use super::Rules;
use super::service;
use crate::validation::{Errors, Field, names, network};

pub struct Ingress;

const CLASS_ANNOTATION: &str = "kubernetes.io/ingress.class";

impl Rules for Ingress {
    fn validate(&self, ingress: Field, errors: &mut Errors) {
        let spec = ingress.at("spec");
        errors.format(spec.at("ingressClassName"), names::subdomain);
        match spec.at("defaultBackend").present() {
            Some(default) => backend(default, errors),
            None if spec.at("rules").is_empty() => errors
                .invalid_unquoted(spec, "either `defaultBackend` or `rules` must be specified"),
            None => {}
        }
        spec.at("rules").items().for_each(|it| rule(it, errors));
        for tls in spec.at("tls").items() {
            tls.at("hosts")
                .items()
                .for_each(|host| errors.format(host, names::host));
            errors.tolerable("secret names", |errors| {
                errors.format(tls.at("secretName"), names::subdomain)
            });
        }
    }

    fn validate_create(&self, ingress: Field, errors: &mut Errors) {
        let (annotated, class) = classes(ingress);
        if annotated.is_set() && class.is_set() && !annotated.is(class.text()) {
            errors.invalid(
                annotated,
                "must match `ingressClassName` when both are specified",
            );
        }
    }

    fn warn(&self, ingress: Field, old: Option<Field>, errors: &mut Errors) {
        let (annotated, class) = classes(ingress);
        if old.is_none() && annotated.is_set() && !class.is_set() {
            errors.warn(annotated, format!("annotation {CLASS_ANNOTATION:?} is deprecated, please use 'spec.ingressClassName' instead"));
        }
    }
}

fn classes(ingress: Field<'_>) -> (Field<'_>, Field<'_>) {
    (
        ingress
            .at("metadata")
            .at("annotations")
            .key(CLASS_ANNOTATION),
        ingress.at("spec").at("ingressClassName"),
    )
}

fn rule(rule: Field, errors: &mut Errors) {
    let (host, http) = (rule.at("host"), rule.at("http"));
    errors.format(host, names::host);
    if network::parse_address(host.text()).is_some() {
        errors.invalid(host, "must be a DNS name, not an IP address");
    }
    let paths = |errors: &mut Errors| {
        if http.is_set() && errors.require(http.at("paths")) {
            http.at("paths").items().for_each(|it| path(it, errors));
        }
    };
    match host.text().contains('*') {
        true => errors.tolerable("the paths of wildcard hosts", paths),
        false => paths(errors),
    }
}

fn path(route: Field, errors: &mut Errors) {
    let (kind, path) = (route.at("pathType"), route.at("path"));
    if errors.require_set(kind, "pathType must be specified") {
        errors.one_of(kind, &["Exact", "ImplementationSpecific", "Prefix"]);
    }
    let is_matched = matches!(kind.text(), "Exact" | "Prefix");
    if (is_matched || path.is_set()) && !path.text().starts_with('/') {
        errors.invalid(path, "must be an absolute path");
    }
    if is_matched {
        for part in ["//", "/./", "/../", "%2f", "%2F"]
            .iter()
            .filter(|part| path.text().contains(*part))
        {
            errors.invalid(path, format!("must not contain '{part}'"));
        }
        for end in ["/..", "/."]
            .iter()
            .filter(|end| path.text().ends_with(*end))
        {
            errors.invalid(path, format!("cannot end with '{end}'"));
        }
    }
    backend(route.at("backend"), errors);
}

fn backend(backend: Field, errors: &mut Errors) {
    match (
        backend.at("resource").present(),
        backend.at("service").present(),
    ) {
        (Some(resource), None) => typed_reference(resource, errors),
        (None, Some(service)) => service_backend(service, errors),
        (None, None) => errors.invalid_unquoted(backend, "resource or service backend is required"),
        _ => errors.invalid_unquoted(backend, "cannot set both resource and service backends"),
    }
}

fn service_backend(service: Field, errors: &mut Errors) {
    let (name, port) = (service.at("name"), service.at("port"));
    if errors.require(name) {
        let label = if names::label(name.text()).is_empty() {
            "a digit first"
        } else {
            name.text()
        };
        errors.tolerable(label, |errors| {
            service::reference(name.text(), errors.release())
                .into_iter()
                .for_each(|detail| errors.invalid(name, detail));
        });
    }
    match (port.at("name").filled(), port.at("number").int()) {
        (Some(name), 0) => errors.format(name, names::port_name),
        (Some(_), _) => errors.invalid(port, "cannot set both port name & port number"),
        (None, 0) => errors.required(port, "port name or number is required"),
        (None, _) => errors.require_port(port.at("number")),
    }
}

pub fn typed_reference(reference: Field, errors: &mut Errors) {
    errors.format(reference.at("apiGroup"), names::subdomain);
    errors.require_format(reference.at("kind"), names::path_segment);
    errors.require_format(reference.at("name"), names::path_segment);
}
