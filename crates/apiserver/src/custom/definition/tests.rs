//! The expected values are kube-apiserver 1.34.3's. `tests/cluster` compares generated CRDs with it.

use serde_json::{Value, json};

use crate::Schemas;
use crate::custom::tests::{definition, version};
use crate::tests::{admit, lines};

fn crd(spec: Value) -> Value {
    definition(&[version("v1", spec)])
}

fn refusals(old: Option<Value>, new: Value) -> String {
    lines(&admit(&Schemas::default(), old, new).1.violations).join("\n")
}

fn unique_names(most: Option<u64>) -> Value {
    let rules = json!([{"rule": "self.all(a, self.exists_one(b, a == b))"}]);
    let item = json!({"type": "string", "maxLength": most});
    crd(
        json!({"type": "array", "maxItems": most, "items": item, "x-kubernetes-validations": rules}),
    )
}

#[test]
fn a_rule_must_be_cheap_for_the_largest_object() {
    assert_eq!(refusals(None, unique_names(Some(100))), "");
    for (most, factor) in [(Some(400), "2.6x"), (None, "more than 100x")] {
        let said = refusals(None, unique_names(most));
        let words = format!(
            "properties[spec].x-kubernetes-validations[0].rule: Forbidden: estimated rule cost exceeds budget by factor of {factor}"
        );
        assert!(said.contains(&words), "{said}");
    }
}

#[test]
fn a_stored_schema_may_keep_a_dear_rule() {
    let dear = || unique_names(Some(400));
    assert_eq!(refusals(Some(dear()), dear()), "");
    assert!(refusals(Some(unique_names(Some(100))), dear()).contains("exceeds budget"));
}

#[test]
fn a_schema_must_be_structural_and_agree_with_itself() {
    let text = json!({"type": "string"});
    let keyed = json!({
        "type": "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["a"],
        "items": {"type": "object", "properties": {"a": text}},
    });
    let frozen =
        json!({"type": "string", "x-kubernetes-validations": [{"rule": "self == oldSelf"}]});
    for (spec, refusal) in [
        (
            json!({"description": "a"}),
            "properties[spec].type: Required value",
        ),
        (
            json!({"type": "array"}),
            "properties[spec].items: Required value",
        ),
        (
            json!({"type": "array", "items": text, "uniqueItems": true}),
            "uniqueItems: Forbidden",
        ),
        (
            json!({"type": "string", "oneOf": [text]}),
            "oneOf[0].type: Forbidden: must be empty to be structural",
        ),
        (
            json!({"type": "integer", "default": 0, "minimum": 1}),
            "properties[spec].default: Invalid value: 0",
        ),
        (
            json!({"type": "array", "items": frozen}),
            "uncorrelatable portion",
        ),
        (keyed, "must have a default or be a required property"),
    ] {
        let said = refusals(None, crd(spec));
        assert!(said.contains(refusal), "{said}");
    }
    let either = json!({"x-kubernetes-int-or-string": true, "anyOf": [{"type": "integer"}, text]});
    assert_eq!(refusals(None, crd(either)), "");
}

#[test]
fn a_protected_group_needs_its_approval() {
    let mut protected = crd(json!({"type": "string"}));
    protected["spec"]["group"] = "things.k8s.io".into();
    protected["metadata"]["name"] = "things.things.k8s.io".into();
    assert!(refusals(None, protected.clone()).contains("must have approval annotation"));
    protected["metadata"]["annotations"] =
        json!({"api-approved.kubernetes.io": "unapproved, a test"});
    assert_eq!(refusals(None, protected), "");
}
