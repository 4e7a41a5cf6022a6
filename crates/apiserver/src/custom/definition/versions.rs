//! A CRD's versions, but for their schemas.

use holdfast_cel::go::names::dns1035_label;

use crate::validation::{Errors, Field};

const COLUMN_TYPES: [&str; 5] = ["boolean", "date", "integer", "number", "string"];
const COLUMN_FORMATS: [&str; 8] = [
    "byte",
    "date",
    "date-time",
    "double",
    "float",
    "int32",
    "int64",
    "password",
];
const WARNING_BYTES: usize = 256;
const MOST_SELECTABLE_FIELDS: usize = 8;

pub fn validate(spec: Field, old: Option<Field>, errors: &mut Errors) {
    let (versions, preserves) = (spec.at("versions"), spec.at("preserveUnknownFields"));
    // Only a CRD that was made through v1beta1 can have this, or go without a schema.
    let is_ancient = old.is_some_and(|old| old.at("preserveUnknownFields").is_true());
    if preserves.is_true() && !is_ancient {
        let detail = "cannot set to true, set x-kubernetes-preserve-unknown-fields to true in spec.versions[*].schema instead";
        errors.invalid(preserves, detail);
    }
    if versions.each("storage").filter(|it| it.is_true()).count() != 1 {
        errors.invalid_unquoted(
            versions,
            "must have exactly one version marked as storage version",
        );
    }
    for repeat in Errors::repeats(versions.each("name"), Field::text) {
        errors.invalid(repeat, "must contain unique version names");
    }
    for version in versions.items() {
        errors.format_of(version.at("name"), version.at("name").text(), dns1035_label);
        let schema = version.at("schema").at("openAPIV3Schema");
        if !is_ancient {
            errors.require_set(schema, "schemas are required");
        }
        deprecation(version, errors);
        scale(version.at("subresources").at("scale"), errors);
        version
            .at("additionalPrinterColumns")
            .items()
            .for_each(|it| column(it, errors));
        selectable_fields(version.at("selectableFields"), schema, errors);
    }
}

fn deprecation(version: Field, errors: &mut Errors) {
    let warning = version.at("deprecationWarning");
    let detail = match warning.text() {
        _ if !warning.is_set() => return,
        _ if !version.at("deprecated").is_true() => "can only be set for deprecated versions",
        "" => "must not be an empty string",
        text if text.len() > WARNING_BYTES => "must be <= 256 characters long",
        text if text.contains(|it: char| it.is_control() || it.is_whitespace() && it != ' ') => {
            "must only contain printable UTF-8 characters"
        }
        _ => return,
    };
    errors.invalid(warning, detail);
}

/// Whether it is one.
fn json_path(path: Field, errors: &mut Errors) -> bool {
    let is_path = path.text().starts_with('.');
    if errors.require(path) && !is_path {
        errors.invalid(path, "must be a simple json path starting with .");
    }
    is_path
}

fn scale(scale: Field, errors: &mut Errors) {
    let paths = [
        (Some(scale.at("specReplicasPath")), &[".spec."][..], ".spec"),
        (
            Some(scale.at("statusReplicasPath")),
            &[".status."],
            ".status",
        ),
        (
            scale.at("labelSelectorPath").filled(),
            &[".spec.", ".status."],
            "either .spec or .status",
        ),
    ];
    for (path, prefixes, place) in paths {
        if let Some(path) = path.filter(|_| scale.is_set())
            && json_path(path, errors)
            && !prefixes
                .iter()
                .any(|prefix| path.text().starts_with(prefix))
        {
            errors.invalid(path, format!("should be a json path under {place}"));
        }
    }
}

fn column(column: Field, errors: &mut Errors) {
    errors.require(column.at("name"));
    errors.require_one_of(column.at("type"), &COLUMN_TYPES);
    errors.one_of(column.at("format"), &COLUMN_FORMATS);
    json_path(column.at("jsonPath"), errors);
}

fn selectable_fields(list: Field, schema: Field, errors: &mut Errors) {
    errors.at_most_items(list, MOST_SELECTABLE_FIELDS);
    errors.unique(list.each("jsonPath").filter_map(Field::filled));
    for path in list.each("jsonPath") {
        if !errors.require(path) {
            continue;
        }
        let mut names = path.text().split('.');
        let start = names.next().filter(|it| it.is_empty()).map(|_| schema);
        let found = start.and_then(|schema| {
            names.try_fold(schema, |schema, name| {
                match schema.at("properties").filled() {
                    _ if name.is_empty() || name.contains(['[', ']']) => None,
                    Some(properties) => properties.key(name).present(),
                    None => {
                        Some(schema.at("additionalProperties")).filter(|it| it.value().is_object())
                    }
                }
            })
        });
        let detail = match found.map(|schema| schema.at("type").text()) {
            None => "is an invalid path: does not refer to a valid field",
            _ if path.text().split('.').nth(1) == Some("metadata") => {
                "must not point to fields in metadata"
            }
            Some("boolean" | "integer" | "string") => continue,
            Some(_) => "must point to a field of type string, boolean or integer",
        };
        errors.invalid(path, detail);
    }
}
