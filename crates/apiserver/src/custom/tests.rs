//! tests/cluster/schemas compares generated cases with a real server. These cover what it leaves out.

use holdfast_core::{Decision, FieldPath};
use holdfast_yaml as yaml;
use serde_json::{Value, json};

use crate::Schemas;
use crate::tests::{admit, judge, lines, request};

pub fn version(name: &str, spec: Value) -> Value {
    let schema = json!({"type": "object", "properties": {"spec": spec}});
    json!({"name": name, "served": true, "storage": name == "v1", "schema": {"openAPIV3Schema": schema}})
}

pub fn definition(versions: &[Value]) -> Value {
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": "things.example.com"},
        "spec": {"group": "example.com", "scope": "Namespaced", "names": {"kind": "Thing", "plural": "things"}, "versions": versions},
    })
}

fn load(definition: Value) -> Schemas {
    let (schemas, problems) = Schemas::new(&[yaml::from_value("crd.yaml", definition)]);
    assert_eq!(problems, []);
    schemas
}

fn with_spec(spec: Value) -> Schemas {
    load(definition(&[version("v1", spec)]))
}

fn thing(version: &str, spec: Value) -> Value {
    json!({"apiVersion": format!("example.com/{version}"), "kind": "Thing", "metadata": {"name": "a"}, "spec": spec})
}

fn create(schemas: &Schemas, spec: Value) -> Decision {
    admit(schemas, None, thing("v1", spec)).1
}

fn frozen(mut schema: Value) -> Value {
    schema["x-kubernetes-validations"] = json!([{"rule": "self == oldSelf", "message": "frozen"}]);
    schema
}

#[test]
fn an_unchanged_fault_is_forgiven_and_a_rules_becomes_a_warning() {
    let size = json!({"type": "integer", "maximum": 5, "x-kubernetes-validations": [{"rule": "self < 5"}]});
    let schemas = with_spec(
        json!({"type": "object", "properties": {"size": size, "other": {"type": "integer"}}}),
    );
    let update = |spec| {
        admit(
            &schemas,
            Some(thing("v1", json!({"size": 9}))),
            thing("v1", spec),
        )
        .1
    };
    let rule = |size| format!("spec.size: Invalid value: {size}: failed rule: self < 5");

    let kept = update(json!({"size": 9, "other": 1}));
    assert_eq!(
        (kept.allowed(), lines(&kept.warnings)),
        (true, vec![rule(9)])
    );
    assert_eq!(
        lines(&update(json!({"size": 8})).violations),
        [
            "spec.size: Invalid value: 8: spec.size in body should be less than or equal to 5",
            &rule(8)
        ]
    );
}

#[test]
fn a_field_path_is_spelled_as_on_the_server() {
    let map = |path| json!({"type": "object", "additionalProperties": {"type": "string"}, "x-kubernetes-validations": [{"rule": "false", "fieldPath": path}]});
    let rules = json!([{"rule": "false", "fieldPath": ".a['x.y']"}]);
    let schemas = with_spec(
        json!({"type": "object", "properties": {"a": map(".k")}, "x-kubernetes-validations": rules}),
    );
    let violations = create(&schemas, json!({"a": {}})).violations;
    let fields: Vec<String> = violations
        .into_iter()
        .map(|it| it.field.unwrap().to_string())
        .collect();
    assert_eq!(fields, ["spec.a[x.y]", "spec.a.[k]"]);
}

#[test]
fn no_message_quotes_a_sensitive_value() {
    let rules = json!([
        {"rule": "false", "messageExpression": "self.key", "fieldPath": ".other"},
        {"rule": "quantity(self.key).isInteger()"},
    ]);
    let key = json!({"type": "string", "pattern": "^a"});
    let by_rule = json!({"type": "object", "properties": {"key": key, "other": key}, "x-kubernetes-validations": rules});
    let by_format =
        json!({"type": "object", "additionalProperties": {"type": "string", "format": "uuid"}});
    for (schema, faults) in [(by_rule, 3), (by_format, 1)] {
        let (request, mut decision) = (
            request(None, thing("v1", json!({"key": "hunter2"}))),
            Decision::default(),
        );
        with_spec(schema).validate(
            &request,
            &|| vec![FieldPath::of_fields(&["spec", "key"])],
            &mut decision,
        );
        let said = lines(&decision.violations);
        assert!(
            said.len() == faults && !said.concat().contains("hunter2"),
            "{said:#?}"
        );
    }
}

#[test]
fn a_broken_crd_gives_no_verdict() {
    for (spec, cause) in [
        (
            json!({"type": "string", "maxLength": "3"}),
            "properties[spec].maxLength must be a 64-bit integer",
        ),
        (
            json!({"type": "string", "pattern": "(?=a)"}),
            "does not compile",
        ),
        (
            json!({"type": "string", "x-kubernetes-validations": [{"rule": "self > 1"}]}),
            "[0].rule: compilation failed",
        ),
    ] {
        let decision = create(&with_spec(spec.clone()), json!("a"));
        assert!(
            lines(&decision.unjudged).concat().contains(cause),
            "{decision:?}"
        );
        let (_, itself) = admit(
            &Schemas::default(),
            None,
            definition(&[version("v1", spec)]),
        );
        assert_eq!(itself.violations.len(), 1, "{itself:?}");
    }
}

#[test]
fn defaults_that_multiply_are_stopped() {
    let nest = |inner, _| {
        let item = json!({"type": "object", "properties": {"a": inner}});
        json!({"type": "array", "items": item, "default": vec![json!({}); 100]})
    };
    let schemas = with_spec((0..6).fold(json!({"type": "string"}), nest));
    assert_eq!(
        lines(&create(&schemas, json!([{}])).unjudged),
        ["the CRD's defaults add more than holdfast's limit of 1 MiB"]
    );
}

#[test]
fn versions_are_served_deprecated_or_neither() {
    let mut versions =
        ["v1", "v1beta1", "v1alpha1"].map(|name| version(name, json!({"type": "string"})));
    versions[1]["deprecated"] = true.into();
    versions[2]["served"] = false.into();
    let schemas = load(definition(&versions));
    let decision = |version| admit(&schemas, None, thing(version, json!("a"))).1;
    assert_eq!(
        lines(&decision("v1beta1").warnings),
        ["apiVersion: example.com/v1beta1 Thing is deprecated; use example.com/v1 Thing"]
    );
    assert_eq!(
        lines(&decision("v1alpha1").violations),
        [
            r#"apiVersion: no matches for kind "Thing" in version "example.com/v1alpha1"; hint: the CRD serves v1, v1beta1"#
        ]
    );
}

#[test]
fn an_earlier_version_is_converted_unless_a_webhook_must() {
    let text = json!({"type": "string"});
    let mut definition = definition(&[version("v1", frozen(text.clone())), version("v0", text)]);
    let update = |schemas| {
        admit(
            &schemas,
            Some(thing("v0", json!("a"))),
            thing("v1", json!("b")),
        )
        .1
    };
    assert_eq!(
        lines(&update(load(definition.clone())).violations),
        [r#"spec: Invalid value: "b": frozen"#]
    );
    definition["spec"]["conversion"] = json!({"strategy": "Webhook"});
    assert!(
        lines(&update(load(definition)).unjudged)
            .concat()
            .contains("conversion webhook")
    );
}

#[test]
fn subresources_must_exist_and_replicas_be_a_count() {
    let mut scaled = version("v1", json!({"type": "integer"}));
    scaled["subresources"] =
        json!({"scale": {"specReplicasPath": ".spec", "statusReplicasPath": ".status"}});
    let schemas = load(definition(&[scaled]));
    assert_eq!(
        lines(&create(&schemas, json!(-1)).violations),
        ["spec: Invalid value: -1: should be a non-negative integer"]
    );

    let mut status_write = request(Some(thing("v1", json!(1))), thing("v1", json!(1)));
    status_write.subresource = "status".into();
    assert_eq!(
        lines(&judge(&schemas, status_write).1.violations),
        ["Thing has no status subresource"]
    );
}

#[test]
fn an_object_being_deleted_gains_no_finalizer() {
    let (mut old, mut new) = (thing("v1", json!(1)), thing("v1", json!(2)));
    old["metadata"]["deletionTimestamp"] = "2025-01-01T00:00:00Z".into();
    new["metadata"]["finalizers"] = json!(["example.com/tidy"]);
    let (admitted, decision) = admit(&with_spec(json!({"type": "integer"})), Some(old), new);
    assert!(
        lines(&decision.violations)
            .concat()
            .contains("no new finalizers")
    );
    assert_eq!(admitted["metadata"]["generation"], 2);
}
