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
    if schemas.prepare(&mut request, &mut decision) {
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

/// The refusals and then the warnings.
fn on(schemas: &Schemas, version: Option<&str>, new: &Value) -> [String; 2] {
    let mut request = request(None, new.clone());
    request.kube_version = version.map(|it| it.parse().unwrap());
    let (_, decision) = judge(schemas, request);
    [decision.violations, decision.warnings].map(|it| lines(&it).join("\n"))
}

fn named(api_version: &str, kind: &str, spec: Value) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "a"}, "spec": spec})
}

#[test]
fn a_field_is_known_from_its_version_on() {
    let spec = json!({"containers": [{"name": "a", "image": "a"}], "hostnameOverride": "a"});
    let said = |version| {
        on(
            &Schemas::default(),
            version,
            &named("v1", "Pod", spec.clone()),
        )
    };
    assert_eq!(said(Some("1.34")), ["", ""]);
    assert_eq!(
        said(Some("1.33"))[0],
        r#"spec.hostnameOverride: unknown field "spec.hostnameOverride"; hint: it needs Kubernetes 1.34"#
    );
    let [refusals, warnings] = said(None);
    assert_eq!(refusals, "");
    assert!(
        warnings
            .starts_with("spec.hostnameOverride: Kubernetes 1.33 would refuse this: unknown field"),
        "{warnings}"
    );
}

#[test]
fn a_kind_is_served_by_some_versions() {
    for (version, api_version, kind, refusal, warning) in [
        (Some("1.34"), "resource.k8s.io/v1", "DeviceClass", "", ""),
        (
            Some("1.33"),
            "resource.k8s.io/v1",
            "DeviceClass",
            "it needs Kubernetes 1.34",
            "",
        ),
        (
            None,
            "resource.k8s.io/v1",
            "DeviceClass",
            "",
            "1.33 would refuse this: no matches",
        ),
        (
            Some("1.36"),
            "networking.k8s.io/v1beta1",
            "ServiceCIDR",
            "",
            "only if a flag switches it on",
        ),
        (
            Some("1.37"),
            "networking.k8s.io/v1beta1",
            "ServiceCIDR",
            "use networking.k8s.io/v1",
            "",
        ),
        (
            None,
            "networking.k8s.io/v1",
            "Ingres",
            "no matches for kind",
            "",
        ),
        (None, "networking.k8s.io/v1alpha1", "Gadget", "", ""),
        (
            None,
            "authorization.k8s.io/v1",
            "SubjectAccessReview",
            "",
            "",
        ),
        (
            None,
            "v1",
            "Endpoints",
            "",
            "deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice",
        ),
    ] {
        let object = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "a"}});
        let said = on(&Schemas::default(), version, &object);
        for (said, wanted) in said.iter().zip([refusal, warning]) {
            assert!(
                said.contains(wanted) && said.is_empty() == wanted.is_empty(),
                "{kind} on {version:?}: {said}"
            );
        }
    }
}

fn widgets(spec: Value) -> Schemas {
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
    let spec = json!({
        "group": "example.com", "names": {"kind": "Widget", "plural": "widgets"},
        "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
    });
    let crd = named("apiextensions.k8s.io/v1", "CustomResourceDefinition", spec);
    Schemas::new(&[holdfast_yaml::from_value("crd", crd)]).0
}

#[test]
fn a_crds_formats_count_from_their_version_on() {
    let (int32, name) = (
        json!({"type": "integer", "format": "int32"}),
        json!({"type": "string", "format": "k8s-short-name"}),
    );
    for (schema, good, bad, [before, since], words) in [
        (
            int32,
            json!(i32::MAX),
            json!(1_i64 << 31),
            ["1.35", "1.36"],
            "must be of type integer with format int32",
        ),
        (
            name,
            json!("a-b"),
            json!("a.b"),
            ["1.34", "1.35"],
            "must be of type k8s-short-name",
        ),
    ] {
        let schemas = widgets(schema);
        let said = |version, spec: &Value| {
            on(
                &schemas,
                Some(version),
                &named("example.com/v1", "Widget", spec.clone()),
            )
            .concat()
        };
        assert_eq!(said(before, &bad) + &said(since, &good), "");
        assert!(said(since, &bad).contains(words), "{}", said(since, &bad));
    }
}

#[test]
fn without_its_crd_an_object_still_needs_metadata_that_a_server_takes() {
    for (api_version, metadata, refusal) in [
        (
            "example.com/v1",
            json!({"name": "a.b", "title": "for another tool"}),
            "",
        ),
        (
            "example.com/v1",
            json!({"name": "Not_Valid"}),
            "metadata.name: Invalid value",
        ),
        (
            "example.com/v1",
            json!({"name": "a", "labels": {"a": 1}}),
            "must be a string",
        ),
        (
            "example.com/v1",
            json!({"name": "a", "labels": {"a": "b c"}}),
            "metadata.labels",
        ),
        ("image.openshift.io/v1", json!({"name": "web:latest"}), ""),
    ] {
        let object = json!({"apiVersion": api_version, "kind": "Thing", "metadata": metadata});
        let [said, _] = on(&Schemas::default(), None, &object);
        assert!(
            said.contains(refusal) && said.is_empty() == refusal.is_empty(),
            "{said}"
        );
    }
}

#[test]
fn a_kinds_fields_can_be_looked_up() {
    let schemas = widgets(
        json!({"type": "array", "items": {"type": "object", "properties": {"size": {"type": "integer"}}}}),
    );
    let depth = |api_version, kind, names: &str| {
        let names = Vec::from_iter(names.split('.'));
        let found = schemas.find_field(&Gvk::new(api_version, kind), &names)?;
        Some(found.err().map(|it| it.depth))
    };
    assert_eq!(
        depth("v1", "Pod", "spec.containers.resources.limits.cpu"),
        Some(None)
    );
    assert_eq!(depth("v1", "Pod", "spec.containers.imgae"), Some(Some(2)));
    assert_eq!(depth("example.com/v1", "Widget", "spec.size"), Some(None));
    assert_eq!(
        depth("example.com/v1", "Widget", "metadata.labels.app"),
        Some(None)
    );
    assert_eq!(
        depth("example.com/v1", "Widget", "spec.size.unit"),
        Some(Some(2))
    );
    assert_eq!(depth("example.com/v1", "Gadget", "spec"), None);
    let kinds = Vec::from_iter(schemas.kinds().into_iter().map(|(_, info)| info.resource));
    assert!(
        ["widgets", "ingresses", "endpoints"]
            .iter()
            .all(|it| kinds.contains(&it.to_string()))
    );
}
