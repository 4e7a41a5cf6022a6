//! `holdfast lint`, and the warnings that every load gives.

use serde_json::{Value, json};

use crate::support::{DATABASES, Sandbox, database};

fn frozen() -> Value {
    json!({"type": "string", "x-kubernetes-validations": [{"rule": "self == oldSelf"}]})
}

fn merged(mut base: Value, changes: Value) -> Value {
    json_patch::merge(&mut base, &changes);
    base
}

fn object(properties: Value) -> Value {
    json!({"type": "object", "properties": properties})
}

fn guarded(schema: Value, rule: &str) -> Value {
    merged(
        schema,
        json!({"x-kubernetes-validations": [{"rule": rule}]}),
    )
}

fn keyed_list(keys: &[&str], field: Value) -> Value {
    let item = merged(
        object(json!({"a": {"type": "string"}, "b": {"type": "string"}, "size": field})),
        json!({"required": keys}),
    );
    json!({"type": "array", "items": item, "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": keys})
}

/// A CRD for [`database`], whose `spec` is required.
fn crd(spec: Value) -> Value {
    let schema = merged(object(json!({"spec": spec})), json!({"required": ["spec"]}));
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "databases.example.com"},
        "spec": {"group": "example.com", "scope": "Namespaced", "names": {"kind": "Database", "plural": "databases"},
                 "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}}]}})
}

fn holding(documents: &[Value]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "given.json",
        json!({"apiVersion": "v1", "kind": "List", "items": documents}).to_string(),
    );
    sandbox
}

#[test]
fn a_sound_rule_draws_no_finding() {
    let plain = || object(json!({"engine": frozen()}));
    let optional = json!({"x-kubernetes-validations": [{"rule": "oldSelf.orValue('a') == self", "optionalOldSelf": true}]});
    for spec in [
        merged(plain(), json!({"required": ["engine"]})),
        object(json!({"engine": merged(frozen(), json!({"default": "a"}))})),
        object(json!({"engine": merged(frozen(), optional)})),
        guarded(plain(), "!has(oldSelf.engine) || has(self.engine)"),
        guarded(plain(), "has(self.engine) == has(oldSelf.engine)"),
        guarded(plain(), "has(oldSelf.engine) || !has(self.engine)"),
        guarded(plain(), "has(self.engine)"),
        guarded(object(json!({"a": plain()})), "self == oldSelf"),
        guarded(
            object(json!({"a-b": plain()})),
            "self.?a__dash__b.?engine == oldSelf.?a__dash__b.?engine",
        ),
        object(
            json!({"disks": merged(keyed_list(&["a"], frozen()), json!({"items": {"required": ["a", "size"]}}))}),
        ),
    ] {
        holding(&[crd(spec)])
            .holdfast(&["lint", "given.json"])
            .exits(0)
            .says("no findings");
    }
}

#[test]
fn the_printed_policy_closes_each_kind_of_hole() {
    let kept = guarded(
        object(json!({"engine": frozen()})),
        "!has(oldSelf.engine) || has(self.engine)",
    );
    let nullable = merged(
        object(json!({"engine": merged(frozen(), json!({"nullable": true}))})),
        json!({"required": ["engine"]}),
    );
    let sized = object(json!({"size": frozen()}));
    let disks = |size: Value| json!({"disks": [merged(json!({"a": "1", "b": "2"}), json!({"size": size})), {"a": "3", "b": "2"}]});
    for (spec, cause, old, without) in [
        (
            object(json!({"engine": frozen()})),
            "spec.engine is removed",
            json!({"engine": "a"}),
            json!({}),
        ),
        (
            object(json!({"a.b'c": frozen()})),
            "is removed",
            json!({"a.b'c": "a"}),
            json!({}),
        ),
        (
            object(json!({"db": kept})),
            "spec.db is removed",
            json!({"db": {"engine": "a"}}),
            json!({}),
        ),
        (
            nullable,
            "spec.engine is set to null",
            json!({"engine": "a"}),
            json!({"engine": null}),
        ),
        (
            object(json!({"disks": keyed_list(&["a"], frozen())})),
            "spec.disks[a].size is removed",
            disks("1".into()),
            disks(Value::Null),
        ),
        (
            object(json!({"disks": keyed_list(&["b", "a"], frozen())})),
            "spec.disks[b,a].size is removed",
            disks("1".into()),
            disks(Value::Null),
        ),
        (
            object(json!({"zones": {"type": "object", "additionalProperties": sized}})),
            "spec.zones[*].size is removed",
            json!({"zones": {"x": {"size": "1"}}}),
            json!({"zones": {"x": {}}}),
        ),
    ] {
        let sandbox = holding(&[crd(spec)]);
        sandbox
            .holdfast(&["lint", "given.json"])
            .exits(1)
            .says(cause)
            .says("2. kubectl patch databases.example.com NAME");
        sandbox.write(
            "fix.yaml",
            sandbox
                .holdfast(&["lint", "--fix", "given.json"])
                .exits(1)
                .stdout,
        );
        sandbox
            .holdfast(&["lint", "given.json", "fix.yaml"])
            .exits(0);

        let named = |spec: Value, labels: Value| {
            json!({"apiVersion": "example.com/v1", "kind": "Database", "metadata": {"name": "d", "labels": labels}, "spec": spec}).to_string()
        };
        sandbox.write("old.json", named(old.clone(), json!({})));
        sandbox
            .write("same.json", named(old, json!({"a": "b"})))
            .write("without.json", named(without, json!({})));
        // A client-side apply takes a null for a removal.
        let apply = if cause.ends_with("null") {
            "--apply=server"
        } else {
            "--apply=client"
        };
        let check = |more: &[&str]| {
            sandbox.holdfast(
                &[
                    &[
                        "check",
                        apply,
                        "--policies",
                        "given.json",
                        "--old",
                        "old.json",
                    ],
                    more,
                ]
                .concat(),
            )
        };
        check(&["without.json"]).exits(0);
        check(&["--policies", "fix.yaml", "without.json"])
            .exits(1)
            .says("may not be removed once set");
        check(&["--policies", "fix.yaml", "same.json"]).exits(0);
    }
}

#[test]
fn a_rule_about_another_field_hides_no_hole() {
    let typed = |name: &str| json!({"type": name});
    let kinds = json!({"type": "string", "enum": ["Local", "Remote"]});
    let lint = |rule: &str, kind: Value| {
        let fields = object(
            json!({"engine": frozen(), "url": typed("string"), "size": typed("integer"), "kind": kind}),
        );
        let spec = guarded(merged(fields, json!({"required": ["kind"]})), rule);
        holding(&[crd(spec)]).holdfast(&["lint", "given.json"])
    };
    let union = "has(self.engine) == (self.kind == 'Local')";
    for (rule, how) in [
        ("has(self.url)", "added again\n"),
        ("has(self.engine) || has(self.url)", "added again\n"),
        ("!has(self.engine) || self.size > 10", "added again\n"),
        (
            "self.size >= oldSelf.size && self.?engine.orValue('') != 'x'",
            "added again\n",
        ),
        ("has(self.engine) != has(self.url)", "also change url\n"),
        (union, "also change kind\n"),
    ] {
        lint(rule, kinds.clone())
            .exits(1)
            .says("when spec.engine is removed")
            .says(how);
    }
    lint(union, guarded(kinds.clone(), "self == oldSelf")).exits(0);
    lint(
        "has(self.engine) == has(oldSelf.engine) && self.size > 10",
        kinds,
    )
    .exits(0);
}

#[test]
fn a_hole_is_reported_once() {
    let both = merged(
        object(json!({"engine": frozen(), "zone": frozen()})),
        json!({"required": ["engine", "zone"]}),
    );
    let mut crd = crd(object(json!({"db": both})));
    let other = merged(
        crd["spec"]["versions"][0].clone(),
        json!({"name": "v2", "storage": false}),
    );
    crd["spec"]["versions"].as_array_mut().unwrap().push(other);
    holding(&[crd.clone(), crd])
        .holdfast(&["lint", "given.json"])
        .exits(1)
        .says("the rules `self == oldSelf` on spec.db.engine and `self == oldSelf` on spec.db.zone can be")
        .says("\n1 finding\n");
}

#[test]
fn an_exception_that_excuses_nothing_is_found() {
    let sandbox = Sandbox::new();
    let lint = |exception: &str| {
        let policy = format!("{DATABASES}  exceptions: [{{reason: a move, {exception}}}]\n");
        sandbox.write("policy.yaml", policy).holdfast(&["lint"])
    };
    lint("until: 2999-01-01T00:00:00Z, path: spec").exits(0);
    lint("until: 2020-01-01T00:00:00Z").exits(1).says("policy.yaml:11: spec.exceptions[0].until: the exception expired at 2020-01-01T00:00:00Z (a move)");
    lint("until: 2999-01-01T00:00:00Z, path: spec.engine.name")
        .exits(1)
        .says("no rule that denies has a path at or under spec.engine.name");
}

fn admission_policy(rule: Value) -> [Value; 2] {
    let sound = json!({"apiGroups": ["apps"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["deployments"]});
    let document = |kind, spec| json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": "p"}, "spec": spec});
    let spec = json!({"matchConstraints": {"resourceRules": [merged(sound, rule)]}, "validations": [{"expression": "true"}]});
    [
        document("ValidatingAdmissionPolicy", spec),
        document(
            "ValidatingAdmissionPolicyBinding",
            json!({"policyName": "p", "validationActions": ["Deny"]}),
        ),
    ]
}

#[test]
fn a_rule_that_can_never_match_is_found() {
    let lint = |documents: &[Value]| holding(documents).holdfast(&["lint", "given.json"]);
    for (rule, cause) in [
        (
            json!({"apiGroups": ["a.example"], "resources": ["Clusters"]}),
            "a plural in lower case",
        ),
        (
            json!({"resources": ["deployment"]}),
            r#"write "deployments""#,
        ),
        (json!({"apiGroups": [""]}), r#"is in the group "apps""#),
        (json!({"apiGroups": ["apps/v1"]}), "is not a group"),
        (
            json!({"apiVersions": ["v1beta1"]}),
            "served in none of these versions",
        ),
        (json!({"scope": "Cluster"}), "deployments is namespaced"),
        (json!({"resourceNames": ["*"]}), "no wildcard"),
    ] {
        lint(&admission_policy(rule)).exits(1).says(cause);
    }
    lint(&admission_policy(
        json!({"apiGroups": ["", "apps"], "resources": ["pods", "deployments/*"]}),
    ))
    .exits(0);
    lint(&admission_policy(json!({"apiGroups": ["a.example"]}))).exits(0);

    let [policy, binding] = admission_policy(json!({}));
    lint(std::slice::from_ref(&policy))
        .exits(1)
        .says("no binding names the policy");
    lint(std::slice::from_ref(&binding))
        .exits(1)
        .says("no policy is named");
    let deletes = json!({"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["DELETE"], "resources": ["*"]});
    let disjoint = merged(
        binding,
        json!({"spec": {"matchResources": {"resourceRules": [deletes]}}}),
    );
    lint(&[policy, disjoint])
        .exits(1)
        .says("matches none of these requests");
}

#[test]
fn a_field_policy_is_held_against_its_crd() {
    let spec = object(json!({
        "replicas": {"type": "integer"},
        "disks": keyed_list(&["a"], json!({"type": "string"})),
        "free": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}));
    let mut crd = crd(spec);
    crd["spec"]["versions"][0]["subresources"] =
        json!({"scale": {"specReplicasPath": ".spec.replicas", "statusReplicasPath": ".status.n"}});
    let lint = |resource: &str, path: &str| {
        let policy = json!({"apiVersion": "holdfast.dev/v1alpha1", "kind": "FieldPolicy", "metadata": {"name": "p"}, "spec": {
            "match": {"group": "example.com", "kind": "Database", "resource": resource}, "fields": [{"path": path, "change": "Never"}]}});
        holding(&[crd.clone(), policy]).holdfast(&["lint", "given.json"])
    };
    for path in [
        "spec.disks[a].size",
        "spec.free.any[name].thing",
        "metadata.labels.a",
        "spec.disks[a,b]",
        "spec.replicas",
    ] {
        lint("databases", path).exits(0);
    }
    lint("databases", "spec.disk.size")
        .exits(1)
        .says("the CRD of Database has no spec.disk\n");
    lint("databases", "spec.disks[name].size")
        .exits(1)
        .says("has no spec.disks[name]\n");
    lint("databases", "spec.disks[a,b.c]")
        .exits(1)
        .says("has no spec.disks[a,b.c]\n");
    lint("database", "spec.free")
        .exits(1)
        .says(r#"the resource of Database is "databases""#);
}

#[test]
fn a_field_policy_that_guards_nothing_is_found_without_a_crd() {
    let lint = |group: &str, kind: &str, path: &str| {
        let resource = format!("{}s", kind.to_lowercase());
        let policy = json!({"apiVersion": "holdfast.dev/v1alpha1", "kind": "FieldPolicy", "metadata": {"name": "p"}, "spec": {
            "match": {"group": group, "kind": kind, "resource": resource}, "fields": [{"path": path, "change": "NoRemoval"}]}});
        holding(&[policy]).holdfast(&["lint", "given.json"])
    };
    for (group, kind, path, finding) in [
        (
            "app",
            "Deployment",
            "spec.paused",
            r#"group of Deployment is "apps""#,
        ),
        ("storage", "CSIDriver", "spec", r#"is "storage.k8s.io""#),
    ] {
        lint(group, kind, path).exits(1).says(finding);
    }
    lint("", "Secret", "stringData.key")
        .exits(2)
        .says("folds stringData into data");
    lint("", "Secret", "data.key").exits(0);
    lint("example.com", "Database", "spec.disks[name].size").exits(0);
    lint("serving.knative.dev", "Service", "spec.template").exits(0);
}

#[test]
fn every_load_warns_without_failing() {
    let sandbox = holding(&admission_policy(json!({"resources": ["Deployments"]})));
    sandbox.write("db.yaml", database("a", "postgres"));
    for command in [&["check", "db.yaml"][..], &["render"]] {
        let finished = sandbox
            .holdfast(&[command, &["--policies", "given.json"]].concat())
            .exits(0);
        assert!(
            finished
                .stderr
                .contains("warning: given.json:1: spec.matchConstraints"),
            "{finished:?}"
        );
    }
}

#[test]
fn json_has_the_findings_the_policies_and_the_errors() {
    let sandbox = holding(&[crd(object(
        json!({"engine": frozen(), "size": guarded(json!({"type": "integer"}), "self == 'a'")}),
    ))]);
    let report = sandbox
        .holdfast(&["lint", "-o", "json", "given.json"])
        .exits(2)
        .json();
    let finding = &report["findings"][0];
    assert_eq!(
        [&finding["check"], &finding["file"], &finding["line"]],
        [&json!("bypass"), &json!("given.json"), &json!(1)]
    );
    assert!(
        finding["writes"][0]
            .as_str()
            .unwrap()
            .ends_with(r#"-p '[{"op":"remove","path":"/spec/engine"}]'"#)
    );
    assert_eq!(
        report["policies"][0]["spec"]["fields"],
        json!([{"path": "spec.engine", "change": "SetOnce"}])
    );
    assert!(
        report["errors"][0]["message"]
            .as_str()
            .unwrap()
            .contains("no matching overload")
    );

    sandbox
        .holdfast(&["lint", "missing.yaml"])
        .exits(2)
        .says("missing.yaml");
    sandbox
        .write("db.yaml", database("a", "b"))
        .holdfast(&["lint", "db.yaml"])
        .exits(2)
        .says("nothing to lint");
}

#[test]
fn a_key_that_is_robbed_of_its_effect_is_found() {
    let lint = |field: Value| {
        let policy = json!({"apiVersion": "holdfast.dev/v1alpha1", "kind": "FieldPolicy", "metadata": {"name": "p"}, "spec": {
            "match": {"group": "apps", "kind": "Deployment", "resource": "deployments"}, "deletion": "Guarded", "fields": [field]}});
        holding(&[policy]).holdfast(&["lint", "given.json"])
    };
    let resources = "spec.template.spec.containers[name].resources";
    let release = r#"metadata.annotations["holdfast.dev/allow-delete"]"#;
    for (bad, cause, good) in [
        (
            json!({"path": "spec.replicas", "default": "2"}),
            "the API server fills in 1 first",
            json!({"path": "spec.minReadySeconds", "default": "2"}),
        ),
        (
            json!({"path": resources, "required": true}),
            "add `unset: Zero`",
            json!({"path": resources, "required": true, "unset": "Zero"}),
        ),
        (
            json!({"path": ".", "change": "Never"}),
            "so nothing can be deleted",
            json!({"path": ".", "change": "Never", "except": [release]}),
        ),
    ] {
        lint(bad).exits(1).says(cause);
        lint(good).exits(0);
    }
}
