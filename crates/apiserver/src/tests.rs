use holdfast_core::{Decision, Gvk, Request, Violation};
use serde_json::{Value, json};

use super::Schemas;

pub fn request(old: Option<Value>, new: Value) -> Request {
    Request {
        kind: Gvk::of(&new),
        namespace: "default".into(),
        object: Some(new),
        old_object: old,
        ..Request::default()
    }
}

pub fn judge(schemas: &Schemas, mut request: Request) -> (Value, Decision) {
    let mut decision = Decision::default();
    schemas.prepare(&mut request, &mut decision);
    if decision.allowed() {
        schemas.settle(&mut request);
        schemas.validate(&request, &Vec::new, &mut decision);
    }
    (request.object.unwrap(), decision)
}

pub fn admit(schemas: &Schemas, old: Option<Value>, new: Value) -> (Value, Decision) {
    judge(schemas, request(old, new))
}

pub fn lines(violations: &[Violation]) -> Vec<String> {
    violations.iter().map(Violation::line).collect()
}

#[test]
fn a_kind_without_a_schema_still_has_its_status_apart() {
    let thing = |spec, status| json!({"apiVersion": "example.com/v1", "kind": "Thing", "spec": spec, "status": status});
    let (admitted, decision) = admit(&Schemas::default(), Some(thing(1, 1)), thing(2, 2));
    assert_eq!((admitted, decision.covered), (thing(2, 1), false));

    let mut status_write = request(Some(thing(1, 1)), thing(2, 2));
    status_write.subresource = "status".into();
    assert_eq!(judge(&Schemas::default(), status_write).0, thing(1, 2));
}

#[test]
fn rules_see_a_stand_in_for_a_generated_name() {
    let given =
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"generateName": "a-"}});
    let (admitted, decision) = admit(&Schemas::default(), None, given);
    assert!(decision.allowed());
    assert_eq!(admitted["metadata"]["name"], "a-xxxxx");
}
