//! The expected values are kube-apiserver 1.34.3's. `tests/cluster` compares more with it.

use holdfast_core::{ApplyMode, Decision, KubeVersion, Request};
use holdfast_yaml::from_value;
use serde_json::{Value, json};

use crate::Schemas;
use crate::tests::{judge, lines, request};
use ApplyMode::{Client, Helm, Server};

fn deployment(strategy: Value, container: Value) -> Value {
    let labels = json!({"app": "web"});
    let mut container = container;
    container["name"] = "web".into();
    container["image"] = "web:1".into();
    json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"},
        "spec": {
            "selector": {"matchLabels": labels}, "strategy": strategy,
            "template": {"metadata": {"labels": labels}, "spec": {"containers": [container]}},
        },
    })
}

fn queues() -> Schemas {
    let text = json!({"type": "string"});
    let item = json!({"type": "object", "required": ["name"], "properties": {"name": text}});
    let spec = json!({"type": "object", "properties": {
        "engine": text,
        "tags": {"type": "object", "additionalProperties": text},
        "peers": {"type": "array", "items": item, "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]},
    }});
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
    let crd = json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "spec": {
            "group": "example.com", "names": {"kind": "Queue", "plural": "queues"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    });
    Schemas::new(&[from_value("crd", crd)]).0
}

fn queue(spec: Value) -> Value {
    json!({"apiVersion": "example.com/v1", "kind": "Queue", "metadata": {"name": "orders"}, "spec": spec})
}

fn apply(mode: ApplyMode, old: Option<Value>, new: Value) -> (Value, Decision) {
    judge(
        &queues(),
        Request {
            apply: mode,
            ..request(old, new)
        },
    )
}

fn to_live(mode: ApplyMode, live: Value, new: Value) -> Request {
    Request {
        apply: mode,
        old_is_live: true,
        ..request(Some(live), new)
    }
}

fn refusals(mode: ApplyMode, old: Option<Value>, new: Value) -> Vec<String> {
    lines(&apply(mode, old, new).1.violations)
}

#[test]
fn only_kubectl_drops_the_settings_of_the_earlier_strategy() {
    let strategy = |mode| {
        let new = deployment(json!({"type": "Recreate"}), json!({}));
        apply(mode, Some(deployment(json!({}), json!({}))), new).0["spec"]["strategy"].take()
    };
    assert_eq!(strategy(Client), json!({"type": "Recreate"}));
    assert_eq!(strategy(Server)["rollingUpdate"]["maxSurge"], "25%");
}

#[test]
fn server_side_apply_refuses_two_items_of_one_key() {
    let ports = |protocol| {
        let ports = json!([{"containerPort": 53}, {"containerPort": 53, "protocol": protocol}]);
        deployment(json!({}), json!({"ports": ports}))
    };
    let [refusal] = &refusals(Server, None, ports("TCP"))[..] else {
        panic!("not one refusal");
    };
    let words = r#"spec.template.spec.containers[0].ports[1]: duplicate entries for key [containerPort=53,protocol="TCP"]"#;
    assert!(refusal.starts_with(words), "{refusal}");
    assert!(refusals(Server, None, ports("UDP")).is_empty());
    assert!(refusals(Client, None, ports("TCP")).is_empty());
}

#[test]
fn only_client_side_apply_forgives_an_unchanged_value_of_the_wrong_type() {
    let same = |mode| {
        refusals(
            mode,
            Some(queue(json!({"engine": 7}))),
            queue(json!({"engine": 7})),
        )
    };
    assert!(same(Client).is_empty());
    assert_eq!(
        same(Server),
        ["spec.engine: Invalid value: expected string, got a number; hint: put it in quotes"]
    );
}

#[test]
fn server_side_apply_keeps_nulls_and_makes_one_of_an_emptied_map() {
    let tagged = Some(queue(json!({"tags": {"a": "b"}})));
    for (old, spec) in [(None, json!({"tags": null})), (tagged, json!({"tags": {}}))] {
        assert!(refusals(Client, old.clone(), queue(spec.clone())).is_empty());
        assert_eq!(
            refusals(Server, old, queue(spec)),
            [
                r#"spec.tags: Invalid value: "null": spec.tags in body must be of type object: "null""#
            ]
        );
    }
}

#[test]
fn the_last_applied_copy_must_fit_among_the_annotations() {
    let map = |text: String| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": {"a": text}});
    let copy = r#"{"apiVersion":"v1","data":{"a":""},"kind":"ConfigMap","metadata":{"annotations":{},"name":"a","namespace":"default"}}"#;
    let room = 256 * 1024 - super::LAST_APPLIED.len() - copy.len() - "\n".len();
    assert!(refusals(Client, None, map("a".repeat(room))).is_empty());
    for text in ["a".repeat(room + 1), "<".repeat(room / 6 + 1)] {
        let refusal = refusals(Client, None, map(text.clone())).concat();
        assert!(
            refusal.starts_with("metadata.annotations: Too long"),
            "{refusal}"
        );
        assert!(refusal.contains("--server-side"), "{refusal}");
        assert!(refusals(Server, None, map(text.clone())).is_empty());
        assert!(refusals(Helm, None, map(text)).is_empty());
    }
}

#[test]
fn of_a_live_object_only_what_was_applied_goes() {
    let peers = json!([{"name": "added"}, {"name": "kept"}, {"name": "gone"}]);
    let mut live = queue(json!({"engine": "log", "tags": {"by": "controller"}, "peers": peers}));
    let own = json!({"f:spec": {"f:engine": {}, "f:peers": {r#"k:{"name":"kept"}"#: {}, r#"k:{"name":"gone"}"#: {}}}});
    let others = json!({"f:spec": {"f:tags": {}, "f:peers": {r#"k:{"name":"added"}"#: {}}}});
    live["metadata"]["managedFields"] = json!([
        {"manager": "kubectl", "operation": "Apply", "fieldsV1": own},
        {"manager": "operator", "operation": "Update", "fieldsV1": others},
    ]);
    let spec = |mode| {
        let new = queue(json!({"peers": [{"name": "kept"}]}));
        judge(&queues(), to_live(mode, live.clone(), new)).0["spec"].take()
    };
    let tags = json!({"by": "controller"});
    assert_eq!(
        spec(Server),
        json!({"tags": tags, "peers": [{"name": "added"}, {"name": "kept"}]})
    );
    assert_eq!(
        spec(Client),
        json!({"tags": tags, "peers": [{"name": "kept"}]})
    );

    let changes = |spec| queues().would_change(&to_live(Server, live.clone(), queue(spec)));
    assert!(!changes(
        json!({"engine": "log", "peers": [{"name": "kept"}, {"name": "gone"}]})
    ));
    assert!(changes(json!({"engine": "log"})));
}

#[test]
fn a_field_that_the_server_wrote_is_never_denied() {
    let live = deployment(json!({}), json!({"quantumPolicy": "Entangle"}));
    let judged = |minor, container| {
        let mut request = to_live(Client, live.clone(), deployment(json!({}), container));
        request.kube_version = Some(KubeVersion::of_minor(minor));
        judge(&Schemas::default(), request)
    };
    for container in [json!({}), json!({"quantumPolicy": "Observe"})] {
        let (admitted, decision) = judged(40, container);
        assert!(
            decision.allowed() && decision.warnings.is_empty(),
            "{decision:?}"
        );
        assert!(admitted["spec"]["template"]["spec"]["containers"][0]["quantumPolicy"].is_string());
    }
    let new = json!({"warpFactor": 9});
    assert!(
        lines(&judged(40, new.clone()).1.warnings)
            .concat()
            .contains("may be new")
    );
    for (minor, container) in [(37, new), (40, json!({"comand": []}))] {
        assert!(
            lines(&judged(minor, container).1.violations)
                .concat()
                .contains("unknown field")
        );
    }
}
