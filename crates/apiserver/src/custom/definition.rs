//! Validation of a CRD itself: the faults for which the server would refuse it.

use holdfast_cel::go;
use holdfast_core::FieldPath;
use serde_json::Value;

use super::node::{ListType, Node};
use super::{coerce, values};
use crate::edit::Read;
use crate::field_error::{FieldError, Reason};
use crate::place::Place;

pub fn validate_definition(crd: &Value, faults: &mut Vec<FieldError>) {
    let (name, spec) = (&crd["metadata"]["name"], &crd["spec"]);
    if name.text()
        != format!(
            "{}.{}",
            spec["names"]["plural"].text(),
            spec["group"].text()
        )
    {
        let detail = r#"must be spec.names.plural+"."+spec.group"#;
        faults.push(FieldError::invalid(
            FieldPath::of_fields(&["metadata", "name"]),
            name,
            detail,
        ));
    }
    let (versions, place) = (spec["versions"].items(), Place::Root.field("spec"));
    let place = place.field("versions");
    if versions
        .iter()
        .filter(|entry| entry["storage"] == true)
        .count()
        != 1
    {
        let detail = "must have exactly one version marked as storage version";
        faults.push(FieldError::new(Reason::Invalid, &place, detail));
    }
    for (index, entry) in versions.iter().enumerate() {
        let place = place.index(index);
        let place = place.field("schema");
        let place = place.field("openAPIV3Schema");
        match entry["schema"].get("openAPIV3Schema") {
            Some(schema) => validate_node(&Node::root(schema), true, &place, faults),
            None => faults.push(FieldError::required(&place, "schemas are required")),
        }
    }
}

/// `has_earlier_self` is false below a list whose items can't be paired.
fn validate_node(node: &Node, has_earlier_self: bool, place: &Place, faults: &mut Vec<FieldError>) {
    validate_structure(node, place, faults);
    validate_rules(node, has_earlier_self, place, faults);
    validate_default(node, place, faults);
    if let Some(pattern) = &node.pattern
        && let Err(cause) = go::Pattern::new(&pattern.source)
    {
        let detail = format!("must be a valid regular expression, but isn't: {cause}");
        faults.push(FieldError::new(
            Reason::Invalid,
            &place.field("pattern"),
            detail,
        ));
    }
    for (name, property) in &node.properties {
        validate_node(
            property,
            has_earlier_self,
            &place.field("properties").key(name),
            faults,
        );
    }
    if let Some(values) = node.values() {
        validate_node(
            values,
            has_earlier_self,
            &place.field("additionalProperties"),
            faults,
        );
    }
    if let Some(items) = &node.items {
        let paired = has_earlier_self && matches!(node.list_type, ListType::Map(_));
        validate_node(items, paired, &place.field("items"), faults);
    }
}

fn validate_structure(node: &Node, place: &Place, faults: &mut Vec<FieldError>) {
    match node.type_name.as_str() {
        "" if node.int_or_string || node.preserves_unknown => {}
        "" => faults.push(FieldError::required(
            &place.field("type"),
            "must not be empty",
        )),
        "array" if node.items.is_none() => {
            faults.push(FieldError::required(
                &place.field("items"),
                "must be specified",
            ));
        }
        "array" | "boolean" | "integer" | "number" | "object" | "string" => {}
        other => {
            let detail =
                r#"supported values: "array", "boolean", "integer", "number", "object", "string""#;
            faults.push(
                FieldError::new(Reason::Unsupported, &place.field("type"), detail)
                    .of(&other.into()),
            );
        }
    }
    if node.values().is_some() && !node.properties.is_empty() {
        let detail = "additionalProperties and properties are mutual exclusive";
        faults.push(FieldError::new(
            Reason::Forbidden,
            &place.field("additionalProperties"),
            detail,
        ));
    }
    if let (ListType::Map(keys), Some(item)) = (&node.list_type, &node.items) {
        let is_certain = |key: &String| {
            let property = item.properties.get(key);
            property
                .is_some_and(|property| property.default.is_some() || item.required.contains(key))
        };
        if keys.is_empty() || !keys.iter().all(is_certain) {
            let detail = "must name properties of the items, each required or with a default";
            faults.push(FieldError::new(
                Reason::Invalid,
                &place.field("x-kubernetes-list-map-keys"),
                detail,
            ));
        }
    }
}

fn validate_rules(
    node: &Node,
    has_earlier_self: bool,
    place: &Place,
    faults: &mut Vec<FieldError>,
) {
    if node.rules.is_empty() {
        return;
    }
    let mut refuse = |index, key, detail: &str| {
        let path = place.path().field("x-kubernetes-validations").index(index);
        faults.push(FieldError::new(Reason::Invalid, path.field(key), detail));
    };
    match node.compiled_rules() {
        Err(refusal) => refuse(refusal.index, refusal.key, &refusal.cause),
        Ok(compiled) => {
            for (index, rule) in compiled.rules.iter().enumerate() {
                if rule.is_transition && !has_earlier_self {
                    refuse(
                        index,
                        "rule",
                        "oldSelf cannot be used on the uncorrelatable portion of the schema",
                    );
                }
            }
        }
    }
}

fn validate_default(node: &Node, place: &Place, faults: &mut Vec<FieldError>) {
    if let Some(default) = &node.default {
        let place = place.field("default");
        coerce::prune(
            node,
            coerce::Nulls::Go,
            &mut default.clone(),
            &place,
            faults,
        );
        values::validate(
            node,
            default,
            None,
            &place,
            &crate::Release::new(None),
            faults,
        );
    }
}
