//! The CRD's structural schema, made from the file format's JSON Schema.

use holdfast_core::Loose;
use serde_json::{Value, json};

const ANY_SHAPE: &str = "x-kubernetes-preserve-unknown-fields";

pub fn of_field_policy() -> Value {
    let format = holdfast_policy::json_schema();
    let spec = structural(&format["properties"]["spec"], &format);
    json!({
        "type": "object",
        "description": format["description"],
        "required": ["spec"],
        "properties": {
            "apiVersion": {"type": "string"}, "kind": {"type": "string"}, "metadata": {"type": "object"},
            "spec": spec, "status": status()}})
}

/// Defaults are left out, so that a policy is stored as it was written.
fn structural(schema: &Value, root: &Value) -> Value {
    let reference = schema["$ref"]
        .as_str()
        .and_then(|it| root.pointer(it.strip_prefix('#')?));
    let alternatives = ["allOf", "anyOf", "oneOf"]
        .iter()
        .flat_map(|key| schema[key].items().iter());
    let alternatives = alternatives
        .chain(reference)
        .filter(|it| it["type"] != "null");
    let mut result = either(alternatives.map(|it| structural(it, root)).collect());
    for (key, value) in schema.as_object().into_iter().flatten() {
        let (key, value) = match (key.as_str(), value) {
            ("type", Value::Array(types)) => {
                match Vec::from_iter(types.iter().filter(|it| *it != "null"))[..] {
                    [only] => ("type", only.clone()),
                    _ => continue,
                }
            }
            ("const", _) => ("enum", json!([value])),
            ("description", Value::String(own)) => {
                ("description", format!("{own}{}", meanings(&result)).into())
            }
            (key @ ("type" | "enum" | "required"), _) => (key, value.clone()),
            ("properties", Value::Object(fields)) => (
                "properties",
                fields
                    .iter()
                    .map(|(name, it)| (name, structural(it, root)))
                    .collect(),
            ),
            (key @ ("items" | "additionalProperties"), _) if *value != false => {
                (key, structural(value, root))
            }
            _ => continue,
        };
        result[key] = value;
    }
    if let Some(fields) = result.as_object_mut() {
        match fields.contains_key("type") {
            true => fields.remove(ANY_SHAPE),
            false => fields.insert(ANY_SHAPE.into(), true.into()),
        };
    }
    result
}

/// A CRD has no unions. Constants become an enum. Other alternatives lose their type, and keep
/// their fields for `kubectl explain`.
fn either(mut alternatives: Vec<Value>) -> Value {
    if alternatives.len() < 2 {
        return alternatives.pop().unwrap_or_else(|| json!({}));
    }
    if alternatives
        .iter()
        .all(|it| it["type"] == "string" && it["enum"].is_array())
    {
        let meaning = |it: &Value| {
            Some(format!(
                "\n- {}: {}",
                it["enum"][0].as_str()?,
                it["description"].as_str()?
            ))
        };
        let values = Vec::from_iter(alternatives.iter().flat_map(|it| it["enum"].items().iter()));
        return json!({"type": "string", "enum": values, "description": String::from_iter(alternatives.iter().filter_map(meaning))});
    }
    let parts = alternatives
        .iter()
        .flat_map(|it| ["properties", "items"].map(|key| Some((key, it.get(key)?.clone()))));
    Value::Object(
        parts
            .flatten()
            .map(|(key, value)| (key.into(), value))
            .collect(),
    )
}

/// What [`either`] said of each constant.
fn meanings(schema: &Value) -> &str {
    schema["description"]
        .as_str()
        .and_then(|it| Some(&it[it.find("\n- ")?..]))
        .unwrap_or_default()
}

fn status() -> Value {
    let text = |description| json!({"type": "string", "description": description});
    let generation =
        |description| json!({"type": "integer", "format": "int64", "description": description});
    let condition = json!({
        "type": "object",
        "required": ["type", "status", "reason", "message", "lastTransitionTime"],
        "properties": {
            "type": text("Accepted, Ready or FullyEnforced."),
            "status": {"type": "string", "enum": ["True", "False", "Unknown"]},
            "reason": text("The cause, in a word."),
            "message": text("The cause, in a sentence."),
            "observedGeneration": generation("The generation that the condition is about."),
            "lastTransitionTime": {"type": "string", "format": "date-time"}}});
    json!({
        "type": "object",
        "description": "What holdfast's manager has made of the policy.",
        "properties": {
            "observedGeneration": generation("The generation that this status is about."),
            "controller": text("The namespace of the holdfast that wrote this status, or local.dev."),
            "kinds": text("The kinds that the form in force matches."),
            "action": text("What a broken rule of that form does."),
            "enforcedBy": text("vap, webhook, both, or check."),
            "accepted": {
                "type": "object",
                "description": "The last spec that compiled. It stays in force while the present one does not.",
                "properties": {"generation": generation("Its generation."), "spec": {"type": "object", ANY_SHAPE: true}}},
            "conditions": {
                "type": "array", "items": condition,
                "description": "Accepted: the spec compiles and its name is free. Ready: a write is judged by it. FullyEnforced: so is every other way to make the write.",
                "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["type"]}}})
}
