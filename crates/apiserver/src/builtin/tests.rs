use holdfast_core::Decision;
use serde_json::{Value, json};

use crate::Schemas;
use crate::tests::{admit, lines};

fn write(old: Option<Value>, new: Value) -> (Value, Decision) {
    admit(&Schemas::default(), old, new)
}

fn object(api_version: &str, kind: &str, mut body: Value) -> Value {
    body["apiVersion"] = api_version.into();
    body["kind"] = kind.into();
    body["metadata"]["name"] = "web".into();
    body
}

fn pod(container: Value) -> Value {
    object("v1", "Pod", json!({"spec": {"containers": [container]}}))
}

#[test]
fn every_unknown_field_and_wrong_type_is_reported() {
    let container = json!({"name": "a", "imgae": "web", "env": [{"name": "A", "value": 1}], "ports": [{"containerPort": "80"}]});
    assert_eq!(
        lines(&write(None, pod(container)).1.violations),
        [
            "spec.containers[0].env[0].value: Invalid value: must be a string, not a number; hint: put it in quotes",
            r#"spec.containers[0].imgae: unknown field "spec.containers[0].imgae"; hint: did you mean "image"?"#,
            "spec.containers[0].ports[0].containerPort: Invalid value: must be a 32-bit integer, not a string",
        ]
    );
}

#[test]
fn a_secrets_values_are_never_quoted() {
    let secret = object(
        "v1",
        "Secret",
        json!({"data": {"a": "hunter2!"}, "stringData": {"b": 4711}}),
    );
    assert_eq!(
        lines(&write(None, secret).1.violations),
        [
            "data[a]: Invalid value: illegal base64 data",
            "stringData[b]: Invalid value: must be a string, not a number; hint: put it in quotes"
        ]
    );
}

#[test]
fn a_removed_version_names_its_successor() {
    let ingress = object("extensions/v1beta1", "Ingress", json!({}));
    assert_eq!(
        lines(&write(None, ingress).1.violations),
        [
            r#"apiVersion: no matches for kind "Ingress" in version "extensions/v1beta1"; hint: use networking.k8s.io/v1"#
        ]
    );
}

#[test]
fn empty_values_go_unless_go_keeps_them() {
    let container = json!({"name": "a", "args": [], "tty": false, "workingDir": "", "securityContext": {"privileged": false}});
    let (admitted, _) = write(None, pod(container));
    let expected = json!({
        "name": "a", "securityContext": {"privileged": false}, "resources": {}, "imagePullPolicy": "IfNotPresent",
        "terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File",
    });
    assert_eq!(admitted["spec"]["containers"][0], expected);
}

#[test]
fn a_default_that_was_stored_stays() {
    let image = |image| pod(json!({"name": "a", "image": image}));
    let policy =
        |(admitted, _): (Value, _)| admitted["spec"]["containers"][0]["imagePullPolicy"].clone();
    assert_eq!(policy(write(None, image("web:latest"))), "Always");
    assert_eq!(
        policy(write(Some(image("web:1")), image("web:latest"))),
        "IfNotPresent"
    );
}

#[test]
fn string_data_joins_the_stored_data() {
    let secret = |texts| object("v1", "Secret", json!({"stringData": texts}));
    let (admitted, _) = write(Some(secret(json!({"a": "hi"}))), secret(json!({"b": "ho"})));
    assert_eq!(admitted["data"], json!({"a": "aGk=", "b": "aG8="}));
    assert_eq!(admitted.get("stringData"), None);
}
