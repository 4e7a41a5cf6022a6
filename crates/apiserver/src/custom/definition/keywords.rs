//! The keywords of a schema that a CRD may not use, or not in this way.

use std::collections::HashSet;

use holdfast_core::Loose;
use serde_json::Value;

use super::schema::Format;
use crate::field_error::{FieldError, Reason};
use crate::place::Place;

const TYPES: [&str; 6] = ["array", "boolean", "integer", "number", "object", "string"];
const UNSUPPORTED: [&str; 7] = [
    "$ref",
    "$schema",
    "additionalItems",
    "definitions",
    "dependencies",
    "id",
    "patternProperties",
];
const REASONS: [&str; 4] = [
    "FieldValueDuplicate",
    "FieldValueForbidden",
    "FieldValueInvalid",
    "FieldValueRequired",
];
const LIST_TYPE: &str = "x-kubernetes-list-type";
const LIST_KEYS: &str = "x-kubernetes-list-map-keys";
const MAP_TYPE: &str = "x-kubernetes-map-type";

#[derive(Default)]
pub struct Found<'a> {
    pub faults: Vec<FieldError>,
    /// Against rules that came later, which a CRD that breaks them may go on breaking.
    pub of_lists: Vec<FieldError>,
    pub formats: Vec<Format<'a>>,
    pub expressions: Vec<&'a str>,
}

/// Where a schema lies, as far as that limits it.
#[derive(Clone, Copy, Default)]
struct Context<'a> {
    is_in_metadata: bool,
    /// Completes "must not be set".
    bars_defaults: Option<&'a str>,
}

pub fn validate<'a>(root: &'a Value, place: &Place) -> Found<'a> {
    let mut found = Found::default();
    if root["nullable"] == true {
        found.forbid(
            &place.field("nullable"),
            "nullable cannot be true at the root",
        );
    }
    found.visit(root, true, Context::default(), place);
    found
}

fn choice(schema: &Value, key: &str, supported: &[&str], place: &Place) -> Option<FieldError> {
    let value = schema
        .get(key)
        .filter(|it| !supported.contains(&it.text()))?;
    let detail = format!("supported values: \"{}\"", supported.join("\", \""));
    Some(FieldError::new(Reason::Unsupported, &place.field(key), detail).of(value))
}

/// That the key is missing, or else that it has another value.
pub fn must_be(
    schema: &Value,
    key: &str,
    wanted: &str,
    reason: &str,
    place: &Place,
) -> Option<FieldError> {
    let detail = || format!("must be {wanted}{reason}");
    match schema.get(key) {
        None => Some(FieldError::required(&place.field(key), &detail())),
        Some(value) => {
            (value != wanted).then(|| FieldError::invalid(&place.field(key), value, detail()))
        }
    }
}

impl<'a> Found<'a> {
    fn forbid(&mut self, place: &Place, detail: impl Into<String>) {
        self.faults
            .push(FieldError::new(Reason::Forbidden, place, detail));
    }

    fn visit(&mut self, schema: &'a Value, is_root: bool, context: Context, place: &Place) {
        if !schema.is_object() {
            return self.forbid(place, "must be a schema object");
        }
        self.plain(schema, context, place);
        self.merging(schema, place);
        for (index, rule) in schema["x-kubernetes-validations"]
            .items()
            .iter()
            .enumerate()
        {
            self.rule(rule, &place.field("x-kubernetes-validations").index(index));
        }
        let is_resource = is_root || schema["x-kubernetes-embedded-resource"] == true;
        for (name, property) in schema["properties"].entries() {
            let mut context = context;
            if is_resource && matches!(name.as_str(), "apiVersion" | "kind" | "metadata") {
                context.is_in_metadata = true;
                context.bars_defaults = is_root
                    .then_some("in top-level apiVersion, kind or metadata")
                    .or(context.bars_defaults);
            }
            self.visit(
                property,
                false,
                context,
                &place.field("properties").key(name),
            );
        }
        if let Some(values) = schema
            .get("additionalProperties")
            .filter(|it| !it.is_boolean())
        {
            let reason = "inside additionalProperties applying to object metadata";
            let bars_defaults = context
                .is_in_metadata
                .then_some(reason)
                .or(context.bars_defaults);
            self.visit(
                values,
                false,
                Context {
                    bars_defaults,
                    ..context
                },
                &place.field("additionalProperties"),
            );
        }
        for (key, part) in ["items", "not"]
            .iter()
            .filter_map(|key| Some((key, schema.get(key)?)))
        {
            self.visit(part, false, context, &place.field(key));
        }
        for key in ["allOf", "anyOf", "oneOf"] {
            for (index, part) in schema[key].items().iter().enumerate() {
                self.visit(part, false, context, &place.field(key).index(index));
            }
        }
    }

    fn plain(&mut self, schema: &'a Value, context: Context, place: &Place) {
        self.faults.extend(choice(schema, "type", &TYPES, place));
        for (key, value) in schema.entries() {
            let detail = match key.as_str() {
                key if UNSUPPORTED.contains(&key) => format!("{key} is not supported"),
                "default" if let Some(reason) = context.bars_defaults => format!("must not be set {reason}"),
                "uniqueItems" => "uniqueItems cannot be set to true since the runtime complexity becomes quadratic".into(),
                "additionalProperties" if *value != true && schema.get("properties").is_some() => {
                    "additionalProperties and properties are mutual exclusive".into()
                }
                "x-kubernetes-embedded-resource" if context.is_in_metadata => "must not be used inside of resource meta".into(),
                "x-kubernetes-preserve-unknown-fields" if *value == false => "must be true or undefined".into(),
                _ => continue,
            };
            self.forbid(&place.field(key), detail);
        }
        match (schema["type"].text(), schema["format"].text()) {
            (_, "") | ("integer", "int32" | "int64") | ("number", "double" | "float") => {}
            (type_name, name) => self.formats.push(Format {
                path: place.path().field("format"),
                type_name,
                name,
            }),
        }
    }

    fn merging(&mut self, schema: &Value, place: &Place) {
        self.faults
            .extend(choice(schema, MAP_TYPE, &["atomic", "granular"], place));
        self.faults
            .extend(choice(schema, LIST_TYPE, &["atomic", "set", "map"], place));
        for (key, type_name) in [(MAP_TYPE, "object"), (LIST_TYPE, "array")] {
            if schema.get(key).is_some() {
                self.faults.extend(must_be(
                    schema,
                    "type",
                    type_name,
                    &format!(" if {key} is specified"),
                    place,
                ));
            }
        }
        if schema.get(LIST_KEYS).is_some() {
            self.faults.extend(must_be(
                schema,
                LIST_TYPE,
                "map",
                &format!(" if {LIST_KEYS} is non-empty"),
                place,
            ));
        }
        let (item, at_item) = (&schema["items"], place.field("items"));
        let list_type = schema[LIST_TYPE].text();
        match list_type {
            "set" => self.set_item(item, &at_item),
            "map" => self.keys(schema, place),
            _ => return,
        }
        if item["nullable"] == true {
            let detail = format!("cannot be nullable when {LIST_TYPE} is {list_type}");
            self.of_lists.push(FieldError::new(
                Reason::Forbidden,
                &at_item.field("nullable"),
                detail,
            ));
        }
    }

    fn set_item(&mut self, item: &Value, place: &Place) {
        let key = match item["type"].text() {
            "array" if item.get(LIST_TYPE).is_some() => LIST_TYPE,
            "object" => MAP_TYPE,
            _ => return,
        };
        let reason = format!(" as item of a list with {LIST_TYPE}=set");
        self.of_lists
            .extend(must_be(item, key, "atomic", &reason, place));
    }

    fn keys(&mut self, list: &Value, place: &Place) {
        let (keys, item) = (&list[LIST_KEYS], &list["items"]);
        let (at_keys, at_item) = (place.field(LIST_KEYS), place.field("items"));
        let reason = format!(" if parent array's {LIST_TYPE} is map");
        if keys.is_null() {
            self.faults.push(FieldError::required(
                &at_keys,
                &format!("must not be empty if {LIST_TYPE} is map"),
            ));
        }
        self.faults
            .extend(must_be(item, "type", "object", &reason, &at_item));
        let required: HashSet<_> = item["required"].items().iter().collect();
        let mut seen = HashSet::new();
        for key in keys.items() {
            if !seen.insert(key) {
                self.faults.push(FieldError::invalid(
                    &at_keys,
                    keys,
                    "must not contain duplicate entries",
                ));
            }
            let Some(property) = item["properties"].get(key.text()) else {
                self.faults.push(FieldError::invalid(
                    &at_keys,
                    keys,
                    "entries must all be names of item properties",
                ));
                continue;
            };
            let at = |name| {
                at_item
                    .field("properties")
                    .key(key.text())
                    .field(name)
                    .path()
            };
            if matches!(property["type"].text(), "array" | "object") {
                self.faults.push(FieldError::invalid(
                    at("type"),
                    &property["type"],
                    format!("must be a scalar type{reason}"),
                ));
            }
            let so = |what| format!("this property is in {LIST_KEYS}, so it {what}");
            if !required.contains(key) && property.get("default").is_none() {
                self.of_lists.push(FieldError::required(
                    at("default"),
                    &so("must have a default or be a required property"),
                ));
            }
            if property["nullable"] == true {
                self.of_lists.push(FieldError::new(
                    Reason::Forbidden,
                    at("nullable"),
                    so("cannot be nullable"),
                ));
            }
        }
    }

    fn rule(&mut self, rule: &'a Value, place: &Place) {
        let trimmed = |key: &str| rule[key].text().trim();
        let breaks = |key| trimmed(key).contains(['\n', '\r']);
        self.expressions
            .extend(["rule", "messageExpression"].map(|key| rule[key].text()));
        self.faults.extend(choice(rule, "reason", &REASONS, place));
        if trimmed("rule").is_empty() {
            self.faults.push(FieldError::required(
                &place.field("rule"),
                "rule is not specified",
            ));
        } else if breaks("rule") && rule.get("message").is_none() {
            let detail = "message must be specified if rule contains line breaks";
            self.faults
                .push(FieldError::required(&place.field("message"), detail));
        }
        for key in ["message", "messageExpression", "fieldPath"] {
            let detail = match rule.get(key) {
                Some(_) if trimmed(key).is_empty() => "must be non-empty if specified",
                Some(_) if key != "messageExpression" && breaks(key) => {
                    "must not contain line breaks"
                }
                _ => continue,
            };
            self.faults
                .push(FieldError::invalid(&place.field(key), &rule[key], detail));
        }
    }
}
