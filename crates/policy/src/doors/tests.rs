//! The doors as `check` sees them, and what they are registered and rendered as.

use std::collections::BTreeSet;

use holdfast_core::{Gvk, Object, Operation, Request};
use serde_json::{Value, json};

use super::*;
use crate::render::{self, Enforce, Target};
use crate::{Options, PolicySet, engine};

fn policy(name: &str, mut spec: Value) -> Value {
    if spec["match"]["kind"].is_null() {
        let target =
            json!({"match": {"group": "example.com", "kind": "Database", "resource": "databases"}});
        json_patch::merge(&mut spec, &target);
    }
    json!({"apiVersion": "holdfast.dev/v1alpha1", "kind": "FieldPolicy", "metadata": {"name": name}, "spec": spec})
}

fn compile(documents: &[Value]) -> PolicySet {
    let documents = documents
        .iter()
        .map(|it| holdfast_yaml::from_value("test", it.clone()));
    PolicySet::compile(documents.collect(), &Options::default()).unwrap()
}

/// v1 is stored and has `spec.engine`, which v1beta1 calls `spec.driver`. Both have `spec.zone`.
fn converting_crd() -> Value {
    let version = |name: &str, field: &str| {
        let spec = json!({"type": "object", "properties": {field: {"type": "string"}, "zone": {"type": "string"}}});
        json!({"name": name, "served": true, "storage": name == "v1",
               "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}})
    };
    json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "databases.example.com"},
           "spec": {"group": "example.com", "scope": "Namespaced", "names": {"kind": "Database", "plural": "databases"},
                    "conversion": {"strategy": "Webhook"}, "versions": [version("v1beta1", "driver"), version("v1", "engine")]}})
}

fn frozen(paths: &[&str]) -> Value {
    let fields = paths
        .iter()
        .map(|path| json!({"path": path, "change": "Never"}));
    policy("frozen", json!({"fields": Value::from_iter(fields)}))
}

fn database(version: &str, spec: Value) -> Value {
    json!({"apiVersion": format!("example.com/{version}"), "kind": "Database", "metadata": {"name": "orders", "namespace": "shop"}, "spec": spec})
}

/// What `check` refuses the write for.
fn refusals(set: &PolicySet, standing: &[Value], old: &Value, new: Option<&Value>) -> Vec<String> {
    let (resource, namespace) = engine::describe(set, old);
    let request = Request {
        operation: new.map_or(Operation::Delete, |_| Operation::Update),
        kind: Gvk::of(new.unwrap_or(old)),
        resource,
        namespace,
        name: old.name().into(),
        object: new.cloned(),
        old_object: Some(old.clone()),
        ..Request::default()
    };
    let decision = engine::admit(
        set,
        &engine::facts_of(set, standing.iter().cloned()),
        request,
    );
    decision
        .violations
        .iter()
        .chain(&decision.unjudged)
        .map(|it| it.line())
        .collect()
}

#[test]
fn a_manifest_in_another_version_is_judged() {
    let mut listed = frozen(&["spec.zone"]);
    listed["spec"]["match"]["versions"] = json!(["v1"]);
    let [a, b] = ["a", "b"].map(|zone| database("v1beta1", json!({"zone": zone})));
    for set in [
        compile(std::slice::from_ref(&listed)),
        compile(&[listed, converting_crd()]),
    ] {
        assert_eq!(
            refusals(&set, &[], &a, Some(&b)),
            [r#"spec.zone: zone is immutable (was "a", now "b")"#]
        );
        assert!(refusals(&set, &[], &a, Some(&a)).is_empty());
    }
}

#[test]
fn a_field_that_only_a_conversion_webhook_can_show_is_never_called_unchanged() {
    let set = compile(&[frozen(&["spec.engine"]), converting_crd()]);
    let [a, b] = ["a", "b"].map(|driver| database("v1beta1", json!({"driver": driver})));
    let said = refusals(&set, &[], &a, Some(&b)).concat();
    assert!(
        said.contains("could not judge spec.engine: only a cluster can show the object as v1"),
        "{said}"
    );
    assert!(refusals(&set, &[], &a, Some(&a)).is_empty());
}

#[test]
fn a_converted_kind_is_registered_in_the_versions_that_have_the_fields() {
    for (paths, versions) in [
        (&["spec.zone"][..], json!([["v1"]])),
        (&["spec.zone", "spec.driver"], json!([["v1beta1"]])),
        (
            &["spec.engine", "spec.driver"],
            json!([["v1"], ["v1beta1"]]),
        ),
    ] {
        let set = compile(&[frozen(paths), converting_crd()]);
        let rendered = render::admission_policies(&set, &Target::default());
        let constraints = rendered
            .iter()
            .map(|it| &it.policy["spec"]["matchConstraints"]);
        let listed = constraints.map(|it| it["resourceRules"][0]["apiVersions"].clone());
        assert_eq!(Value::from_iter(listed), versions);
        let names = BTreeSet::from_iter(rendered.iter().map(|it| it.policy.name()));
        assert_eq!(names.len(), rendered.len());
    }
}

#[test]
fn an_autoscaler_is_judged_in_the_version_that_has_the_field() {
    let target = json!({"group": "autoscaling", "kind": "HorizontalPodAutoscaler", "resource": "horizontalpodautoscalers"});
    let autoscaler = |version: &str, percent: u8| {
        let mut autoscaler = json!({"apiVersion": "autoscaling/v1", "kind": "HorizontalPodAutoscaler", "metadata": {"name": "web"},
            "spec": {"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}, "maxReplicas": 5, "targetCPUUtilizationPercentage": percent}});
        autoscaler::convert(&mut autoscaler, version);
        autoscaler
    };
    for field in ["metrics", "targetCPUUtilizationPercentage"] {
        let fields = json!([{"path": format!("spec.{field}"), "change": "Never"}]);
        let set = compile(&[policy("cpu", json!({"match": target, "fields": fields}))]);
        for [old, new] in [["v1", "v1"], ["v1", "v2"], ["v2", "v1"], ["v2", "v2"]] {
            let refusals = |percent| {
                refusals(
                    &set,
                    &[],
                    &autoscaler(old, 60),
                    Some(&autoscaler(new, percent)),
                )
            };
            assert_eq!(refusals(60), [""; 0], "{field} {old} {new}");
            let said = refusals(95);
            assert!(
                said.len() == 1
                    && said[0].contains("is immutable")
                    && said[0].contains("was 60, now 95"),
                "{said:?}"
            );
        }
    }
}

#[test]
fn what_holds_a_guarded_object_is_not_deleted_or_relabelled() {
    let live = json!({"namespaceSelector": {"matchLabels": {"stage": "live"}}});
    let set = compile(&[policy(
        "guard",
        json!({"match": live, "deletion": "Guarded"}),
    )]);
    let namespace = |name, labels| json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}});
    let (shop, unlabelled) = (
        namespace("shop", json!({"stage": "live"})),
        namespace("shop", json!({})),
    );
    let (guarded, mut released) = (database("v1", json!({})), database("v1", json!({})));
    released["metadata"]["annotations"] = json!({"holdfast.dev/allow-delete": "true"});
    for (old, new, words) in [
        (
            &shop,
            None,
            "Database shop/orders would be deleted with it: deletion is guarded",
        ),
        (
            &converting_crd(),
            None,
            "Database shop/orders would be deleted with it",
        ),
        (
            &shop,
            Some(&unlabelled),
            "metadata.labels: Database shop/orders would lose its guard",
        ),
    ] {
        let refusals = |object: &Value| {
            refusals(
                &set,
                &[new.unwrap_or(&shop).clone(), object.clone()],
                old,
                new,
            )
        };
        assert!(
            refusals(&guarded).concat().starts_with(words),
            "{:?}",
            refusals(&guarded)
        );
        assert!(refusals(&released).is_empty());
    }
    for free in [unlabelled, namespace("blog", json!({"stage": "live"}))] {
        assert!(refusals(&set, &[shop.clone(), guarded.clone()], &free, None).is_empty());
    }
}

#[test]
fn the_doors_that_no_rendered_policy_holds_are_named() {
    let pods = json!({"kind": "Pod", "resource": "pods"});
    let set = compile(&[
        policy("guard", json!({"match": pods, "deletion": "Guarded"})),
        policy(
            "held",
            json!({"fields": [{"path": "spec.replicas", "rule": "self > 1"}]}),
        ),
        policy(
            "open",
            json!({"fields": [{"path": "spec.replicas", "rule": "self <= object.spec.max"}]}),
        ),
    ]);
    let expected = [
        "guard: the guard on a Pod must also stop deleting its namespace, deleting its owner in the foreground, evicting it",
        "open: the rule on spec.replicas needs more of the object than a Scale shows",
    ];
    assert_eq!(render::webhook_only(&set), expected);
}

#[test]
fn an_outage_stops_only_the_namespaces_that_a_denial_selects() {
    let selecting = |name: &str, labels, action| {
        let fields = json!([{"path": "metadata.labels.a", "change": "Never"}]);
        policy(
            name,
            json!({"match": {"namespaceSelector": {"matchLabels": labels}}, "action": action, "fields": fields}),
        )
    };
    let set = compile(&[
        selecting("a", json!({"team": "a"}), "Deny"),
        selecting("b", json!({"team": "b"}), "Deny"),
        selecting("b-warns", json!({"team": "b"}), "Warn"),
        selecting("live", json!({"stage": "live"}), "Warn"),
    ]);
    let target = Target {
        enforce: Enforce::Webhook,
        ..Target::default()
    };
    let webhooks = render::webhooks(&set, &target, &|_| Value::Null).validating;
    let shown = webhooks
        .iter()
        .map(|it| json!([it["failurePolicy"], it["namespaceSelector"]]));
    let expected = json!([
        ["Fail", {"matchExpressions": [{"key": "team", "operator": "In", "values": ["a", "b"]}]}],
        ["Ignore", {"matchLabels": {"stage": "live"}}],
    ]);
    assert_eq!(Value::from_iter(shown), expected);
}

#[test]
fn a_namespace_stays_while_a_deletion_in_it_needs_a_fact_in_it() {
    let set = compile(&[policy(
        "backed-up",
        json!({"facts": {"backups": {"apiVersion": "v1", "kind": "ConfigMap", "keyedBy": "metadata.name"}},
               "deleteRules": [{"rule": "oldObject.metadata.name in facts.backups", "message": "back it up"}]}),
    )]);
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}});
    let with_backup_in = |home: &str| {
        let backup = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "orders", "namespace": home}});
        refusals(&set, &[database("v1", json!({})), backup], &namespace, None)
    };
    assert_eq!(with_backup_in("vault"), [""; 0]);
    let refused = with_backup_in("shop");
    assert!(
        matches!(&refused[..], [only] if only.contains("back it up")),
        "{refused:?}"
    );
}
