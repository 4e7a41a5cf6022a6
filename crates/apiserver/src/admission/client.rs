//! How the server reaches a webhook, for admission or for a CRD's conversion.

use holdfast_cel::go::Url;

use crate::validation::{Errors, Field, names};

const URL_FORM: &str = "; desired format: https://host[/path]";

pub fn config(config: Field, errors: &mut Errors) {
    match (config.at("url").present(), config.at("service").present()) {
        (Some(given), None) => url(given, errors),
        (None, Some(given)) => service(given, errors),
        _ => errors.required(config, "exactly one of url or service is required"),
    }
}

/// No part is quoted, since the parts that are refused are those that hold credentials.
fn url(field: Field, errors: &mut Errors) {
    let url = match Url::parse(field.text()) {
        Ok(url) => url,
        Err(cause) => {
            return errors.required(field, format!("url must be a valid URL: {cause}{URL_FORM}"));
        }
    };
    if url.scheme != "https" {
        errors.invalid_as(
            field,
            url.scheme,
            format!("'https' is the only allowed URL scheme{URL_FORM}"),
        );
    }
    if url.host.is_empty() {
        errors.invalid_as(field, "", format!("host must be specified{URL_FORM}"));
    }
    for (is_there, what) in [
        (url.user.is_some(), "user information is"),
        (!url.fragment.is_empty(), "fragments are"),
        (
            url.raw_query.is_some_and(|it| !it.is_empty()),
            "query parameters are",
        ),
    ] {
        if is_there {
            errors.invalid_unquoted(field, format!("{what} not permitted in the URL"));
        }
    }
}

fn service(service: Field, errors: &mut Errors) {
    for (missing, blamed) in [("name", "namespace"), ("namespace", "name")] {
        if service.at(missing).is_empty() {
            errors.required(service.at(blamed), "");
            errors.hint(format!(
                "it is the {missing} that is missing; the server mixes up the two"
            ));
        }
    }
    if !(1..=65_535).contains(&service.at("port").int()) {
        errors.invalid(
            service.at("port"),
            "port is not valid: must be between 1 and 65535, inclusive",
        );
    }
    let path = service.at("path");
    let segments = match path.text().strip_prefix('/') {
        _ if matches!(path.text(), "" | "/") => return,
        Some(rest) => rest.strip_suffix('/').unwrap_or(rest).split('/'),
        None => return errors.invalid(path, "must start with a '/'"),
    };
    for (index, segment) in segments.enumerate() {
        match (segment, names::subdomain(segment).first()) {
            ("", _) => errors.invalid(path, format!("segment[{index}] may not be empty")),
            (_, Some(fault)) => errors.invalid(path, format!("segment[{index}]: {fault}")),
            _ => {}
        }
    }
}

/// The versions of AdmissionReview or ConversionReview that the webhook speaks.
pub fn review_versions(versions: Field, errors: &mut Errors) {
    if !errors.require_with(versions, "must specify one of v1, v1beta1") {
        return;
    }
    for repeat in Errors::repeats(versions.items(), Field::text) {
        errors.invalid(repeat, "duplicate version");
    }
    for version in versions.items() {
        errors.format(version, holdfast_cel::go::names::dns1035_label);
    }
    errors.tolerable("review versions", |errors| {
        if !versions.texts().any(|it| matches!(it, "v1" | "v1beta1")) {
            errors.invalid(versions, "must include at least one of v1, v1beta1");
        }
    });
}
