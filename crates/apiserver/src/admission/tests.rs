//! `tests/cluster` compares many more objects with a real server.

use serde_json::{Value, json};

use crate::Schemas;
use crate::tests::{judge, lines, request};

fn object(kind: &str, mut body: Value) -> Value {
    body["apiVersion"] = "admissionregistration.k8s.io/v1".into();
    body["kind"] = kind.into();
    body["metadata"] = json!({"name": "a"});
    body
}

fn constraints(operation: &str) -> Value {
    json!({"resourceRules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": [operation], "resources": ["pods"]}]})
}

fn policy(expression: &str) -> Value {
    let spec = json!({"matchConstraints": constraints("CREATE"), "validations": [{"expression": expression}]});
    object("ValidatingAdmissionPolicy", json!({"spec": spec}))
}

/// The refusals and then the warnings.
fn said(version: Option<&str>, old: Option<Value>, new: Value) -> [String; 2] {
    let mut request = request(old, new);
    request.kube_version = version.map(|it| it.parse().unwrap());
    let (_, decision) = judge(&Schemas::default(), request);
    [decision.violations, decision.warnings].map(|it| lines(&it).join("\n"))
}

#[test]
fn a_new_expression_may_sort_from_1_35_on_and_a_stored_one_always() {
    let sorting = || policy("[2, 1].sort()[0] == 1");
    assert_eq!(said(Some("1.35"), None, sorting()), ["", ""]);
    assert_eq!(said(Some("1.34"), Some(sorting()), sorting()), ["", ""]);
    let [refusal, _] = said(Some("1.34"), Some(policy("true")), sorting());
    assert!(
        refusal.contains("undeclared reference to 'sort'"),
        "{refusal}"
    );
    let [refusal, warning] = said(None, None, sorting());
    assert_eq!(refusal, "");
    assert!(
        warning.starts_with("spec.validations[0].expression: Kubernetes 1.34 would refuse this"),
        "{warning}"
    );
}

#[test]
fn a_webhook_needs_a_name_a_way_there_and_no_side_effects() {
    let refusals = |patch: Value| {
        let mut webhook = json!({
            "name": "guard.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None",
            "clientConfig": {"url": "https://guard.example.com"},
        });
        webhook
            .as_object_mut()
            .unwrap()
            .extend(patch.as_object().unwrap().clone());
        said(
            None,
            None,
            object(
                "ValidatingWebhookConfiguration",
                json!({"webhooks": [webhook]}),
            ),
        )
        .concat()
    };
    assert_eq!(refusals(json!({})), "");
    for (patch, refusal) in [
        (json!({"name": "guard"}), "at least three segments"),
        (
            json!({"sideEffects": "Some"}),
            "sideEffects: Unsupported value",
        ),
        (
            json!({"clientConfig": {"service": {"name": "guard"}}}),
            "it is the namespace that is missing",
        ),
        (
            json!({"matchConditions": [{"name": "a", "expression": "params.a == 1"}]}),
            "undeclared reference to 'params'",
        ),
        (
            json!({"clientConfig": {"url": "https://u:hunter2@a.example"}}),
            "url: Invalid value: user information is not permitted",
        ),
    ] {
        assert!(
            refusals(patch.clone()).contains(refusal),
            "{}",
            refusals(patch)
        );
    }
}

#[test]
fn a_mutating_policy_patches_in_the_way_that_it_names() {
    let refusals = |operation, mutation: Value| {
        let spec = json!({"matchConstraints": constraints(operation), "reinvocationPolicy": "Never", "mutations": [mutation]});
        said(
            Some("1.36"),
            None,
            object("MutatingAdmissionPolicy", json!({"spec": spec})),
        )
        .concat()
    };
    let patch = json!({"expression": "[JSONPatch{op: 'remove', path: '/spec/hostname'}]"});
    let good = json!({"patchType": "JSONPatch", "jsonPatch": patch});
    assert_eq!(refusals("CREATE", good.clone()), "");
    assert!(refusals("DELETE", good).contains(r#"Unsupported value: "DELETE""#));
    let mixed = refusals(
        "CREATE",
        json!({"patchType": "ApplyConfiguration", "jsonPatch": patch}),
    );
    assert!(
        mixed.contains("applyConfiguration: Required value")
            && mixed.contains("must not be specified"),
        "{mixed}"
    );
}
