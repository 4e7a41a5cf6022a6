//! Whether a schema is structural: each field has its type outside of `allOf`, `anyOf`, `oneOf` and `not`.

use holdfast_cel::go;
use holdfast_core::Loose;
use serde_json::{Value, json};

use super::keywords::must_be;
use crate::field_error::{FieldError, Reason};
use crate::place::Place;

const EMBEDDED: &str = "x-kubernetes-embedded-resource";
const INT_OR_STRING: &str = "x-kubernetes-int-or-string";
const PRESERVES: &str = "x-kubernetes-preserve-unknown-fields";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Level {
    Root,
    Item,
    Field,
}

pub fn validate(root: &Value, place: &Place, faults: &mut Vec<FieldError>) {
    visit(root, Level::Root, place, faults);
    // The server asks this of the root's alternatives alone.
    alternatives(root, place, &mut |part, at| {
        declared(part, at, root, place, faults)
    });
}

fn forbidden(place: &Place, detail: impl Into<String>) -> FieldError {
    FieldError::new(Reason::Forbidden, place, detail)
}

fn visit(schema: &Value, level: Level, place: &Place, faults: &mut Vec<FieldError>) {
    if !schema.is_object() {
        return;
    }
    own_type(schema, level, place, faults);
    if level == Level::Root || schema[EMBEDDED] == true {
        resource(schema, level, place, faults);
    }
    for key in [PRESERVES, EMBEDDED]
        .into_iter()
        .filter(|key| schema[INT_OR_STRING] == true && schema[key] == true)
    {
        faults.push(FieldError::invalid(
            &place.field(key),
            &true.into(),
            format!("must be false if {INT_OR_STRING} is true"),
        ));
    }
    pattern(schema, place, faults);
    // An integer or a string may be spelled out, by itself or as the first of all that must hold.
    let spelled_out = |schema: &Value| {
        schema
            .get("anyOf")
            .is_some_and(|it| *it == json!([{"type": "integer"}, {"type": "string"}]))
    };
    let excused = [schema, &schema["allOf"][0]]
        .map(|it| {
            if spelled_out(it) {
                it["anyOf"].items()
            } else {
                &[]
            }
        })
        .map(<[_]>::as_ptr_range);
    alternatives(schema, place, &mut |part, at| {
        nested(part, &excused, at, faults)
    });
    for (name, property) in schema["properties"].entries() {
        visit(
            property,
            Level::Field,
            &place.field("properties").key(name),
            faults,
        );
    }
    visit(
        &schema["additionalProperties"],
        Level::Field,
        &place.field("additionalProperties"),
        faults,
    );
    visit(&schema["items"], Level::Item, &place.field("items"), faults);
}

fn own_type(schema: &Value, level: Level, place: &Place, faults: &mut Vec<FieldError>) {
    let at_type = place.field("type");
    faults.extend(match (schema["type"].text(), level) {
        _ if schema[EMBEDDED] == true => must_be(
            schema,
            "type",
            "object",
            &format!(" if {EMBEDDED} is true"),
            place,
        ),
        ("", _) if schema[INT_OR_STRING] == true || schema[PRESERVES] == true => None,
        ("", Level::Root) => Some(FieldError::required(
            &at_type,
            "must not be empty at the root",
        )),
        ("", Level::Item) => Some(FieldError::required(
            &at_type,
            "must not be empty for specified array items",
        )),
        ("", Level::Field) => Some(FieldError::required(
            &at_type,
            "must not be empty for specified object fields",
        )),
        (_, Level::Root) => must_be(schema, "type", "object", " at the root", place),
        ("array", _) if schema.get("items").is_none() => Some(FieldError::required(
            &place.field("items"),
            "must be specified",
        )),
        _ => None,
    });
}

fn resource(schema: &Value, level: Level, place: &Place, faults: &mut Vec<FieldError>) {
    let (properties, at_properties) = (&schema["properties"], place.field("properties"));
    if schema.get("additionalProperties").is_some() {
        let detail = match level {
            Level::Root => "must not be used at the root".into(),
            _ => format!("must not be used if {EMBEDDED} is set"),
        };
        faults.push(forbidden(&place.field("additionalProperties"), detail));
    }
    if schema[EMBEDDED] == true && schema[PRESERVES] != true && properties.is_null() {
        faults.push(FieldError::required(
            &at_properties,
            &format!("must not be empty if {EMBEDDED} is true without {PRESERVES}"),
        ));
    }
    for (name, type_name) in [
        ("apiVersion", "string"),
        ("kind", "string"),
        ("metadata", "object"),
    ] {
        faults.extend(
            properties
                .get(name)
                .and_then(|it| must_be(it, "type", type_name, "", &at_properties.key(name))),
        );
    }
    let is_harmless = |(key, value): (&String, &Value)| match key.as_str() {
        "properties" => value
            .entries()
            .all(|(name, _)| name == "name" || name == "generateName"),
        key => matches!(key, "default" | "example" | "externalDocs" | "type"),
    };
    if level == Level::Root && !properties["metadata"].entries().all(is_harmless) {
        let detail = "must not specify anything other than name and generateName, but metadata is implicitly specified";
        faults.push(forbidden(&at_properties.key("metadata"), detail));
    }
}

fn pattern(schema: &Value, place: &Place, faults: &mut Vec<FieldError>) {
    if let Some(Err(cause)) = schema["pattern"].as_str().map(go::Pattern::new) {
        let detail = format!("must be a valid regular expression, but isn't: {cause}");
        faults.push(FieldError::invalid(
            &place.field("pattern"),
            &schema["pattern"],
            detail,
        ));
    }
}

fn alternatives(schema: &Value, place: &Place, visit: &mut dyn FnMut(&Value, &Place)) {
    for key in ["allOf", "anyOf", "oneOf"] {
        for (index, part) in schema[key].items().iter().enumerate() {
            visit(part, &place.field(key).index(index));
        }
    }
    if let Some(part) = schema.get("not") {
        visit(part, &place.field("not"));
    }
}

/// An alternative may limit a value, and say nothing else about it.
fn nested(
    schema: &Value,
    excused: &[std::ops::Range<*const Value>],
    place: &Place,
    faults: &mut Vec<FieldError>,
) {
    if excused
        .iter()
        .any(|parts| parts.contains(&std::ptr::from_ref(schema)))
    {
        return;
    }
    for (key, _) in schema.entries() {
        let wanted = match key.as_str() {
            "description"
            | "title"
            | "type"
            | "x-kubernetes-list-map-keys"
            | "x-kubernetes-validations" => "empty",
            "additionalProperties"
            | "default"
            | "x-kubernetes-list-type"
            | "x-kubernetes-map-type" => "undefined",
            "nullable" | EMBEDDED | INT_OR_STRING | PRESERVES => "false",
            _ => continue,
        };
        faults.push(forbidden(
            &place.field(key),
            format!("must be {wanted} to be structural"),
        ));
    }
    pattern(schema, place, faults);
    alternatives(schema, place, &mut |part, at| {
        nested(part, excused, at, faults)
    });
    if let Some(item) = schema.get("items") {
        nested(item, excused, &place.field("items"), faults);
    }
    for (name, property) in schema["properties"].entries() {
        let list = place.field("properties");
        if name == "metadata" {
            faults.push(forbidden(
                &list.key(name),
                "must not be specified in a nested context",
            ));
        }
        nested(property, excused, &list.key(name), faults);
    }
}

/// Each field that an alternative limits must be in the schema itself.
fn declared(part: &Value, at: &Place, schema: &Value, place: &Place, faults: &mut Vec<FieldError>) {
    if schema.is_null() {
        return faults.push(FieldError::required(
            place,
            &format!("because it is defined in {at}"),
        ));
    }
    alternatives(part, at, &mut |part, at| {
        declared(part, at, schema, place, faults)
    });
    if let Some(item) = part.get("items") {
        declared(
            item,
            &at.field("items"),
            &schema["items"],
            &place.field("items"),
            faults,
        );
    }
    for (name, property) in part["properties"].entries() {
        let lists = [at, place].map(|it| it.field("properties"));
        declared(
            property,
            &lists[0].key(name),
            &schema["properties"][name],
            &lists[1].key(name),
            faults,
        );
    }
}
