//! `check --cluster` and `audit`. Where a manifest is applied, the server's own answer is the oracle.

use serde_json::{Value, json};

use crate::support::{Cluster, crd, eventually, path_of, run};

const POLICY: &str = "\
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata: {name: databases}
spec:
  match: {group: example.com, kind: Database, resource: databases}
  deletion: Guarded
  fields:
    - {path: spec.engine, change: Never}
    - {path: spec.node, change: SetOnce}
    - {path: spec.key, change: SetOnce, sensitive: true}
    - {path: spec.size, rule: self < 10, message: too large}
    - {path: spec.size, rule: self > 0, message: empty, action: Audit}
";

fn database(name: &str, spec: Value) -> Value {
    json!({"apiVersion": "example.com/v1", "kind": "Database", "metadata": {"name": name, "namespace": "default"}, "spec": spec})
}

fn start() -> Cluster {
    let cluster = Cluster::start();
    let mut crd = crd("example.com", "Database");
    crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"] = json!({
        "type": "object",
        "properties": {"spec": {
            "type": "object",
            "x-kubernetes-preserve-unknown-fields": true,
            "properties": {"zone": {"type": "string", "maxLength": 3}},
        }},
    });
    cluster.establish(&crd);
    cluster.write("policy.yaml", POLICY);
    cluster
}

fn report(cluster: &Cluster, args: &[&str], stdin: &str, code: i32) -> Value {
    let mut command = cluster.holdfast(args);
    let done = run(
        command.args(["-o", "json", "--policies", "policy.yaml"]),
        stdin,
    );
    assert_eq!(
        done.code,
        Some(code),
        "{stdin}\n{}\n{}",
        done.stdout,
        done.stderr
    );
    assert!(!done.stdout.contains("hunter"), "{}", done.stdout);
    serde_json::from_str(&done.stdout).unwrap()
}

fn check(cluster: &Cluster, object: &Value, code: i32) -> Value {
    report(
        cluster,
        &["check", "--cluster", "-"],
        &object.to_string(),
        code,
    )["results"][0]
        .take()
}

fn apply(cluster: &Cluster, flags: &[&str], object: &Value) -> Value {
    let args = [&["apply", "-o", "json", "-f", "-"], flags].concat();
    serde_json::from_str(&cluster.kubectl_with(&args, &object.to_string()).assert_ok()).unwrap()
}

const APPLIES: [(&str, &[&str]); 2] = [("client", &[]), ("server", &["--server-side"])];

#[test]
fn a_controllers_field_is_not_removed_but_an_applied_one_is() {
    let cluster = start();
    for (name, flags) in APPLIES {
        let manifest = database(name, json!({"engine": "x", "key": "hunter1"}));
        assert_eq!(check(&cluster, &manifest, 0)["operation"], "CREATE");
        apply(&cluster, flags, &manifest);
        cluster
            .patch(&path_of(&manifest), &json!({"spec": {"node": "n1"}}))
            .assert_ok();

        let writes = cluster.writes().len();
        assert_eq!(check(&cluster, &manifest, 0)["operation"], "UPDATE");
        for (spec, field) in [
            (json!({"engine": "z", "key": "hunter1"}), "spec.engine"),
            (json!({"engine": "x"}), "spec.key"),
            (
                json!({"engine": "x", "key": "hunter1", "node": null}),
                "spec.node",
            ),
            (
                json!({"engine": "x", "key": "hunter1", "zone": "from the live CRD"}),
                "spec.zone",
            ),
        ] {
            let violations = check(&cluster, &database(name, spec), 1)["violations"].take();
            assert_eq!(
                (&violations[0]["field"], &violations[1]),
                (&json!(field), &Value::Null)
            );
        }
        assert_eq!(cluster.writes().len(), writes);
    }
}

#[test]
fn a_pipelines_own_field_manager_is_told_from_a_controllers() {
    let cluster = start();
    let manifest = |name| database(name, json!({"engine": "x", "size": 1, "key": "hunter1"}));
    apply(
        &cluster,
        &["--server-side", "--field-manager=ci"],
        &manifest("applied"),
    );
    cluster
        .kubectl_with(&["create", "-f", "-"], &manifest("created").to_string())
        .assert_ok();
    for name in ["applied", "created"] {
        let scheduled = database(name, json!({"node": "n1"}));
        apply(
            &cluster,
            &["--server-side", "--field-manager=scheduler"],
            &scheduled,
        );
        assert_eq!(check(&cluster, &manifest(name), 0)["operation"], "UPDATE");
    }
    let keyless = database("applied", json!({"engine": "x", "size": 1}));
    assert_eq!(
        check(&cluster, &keyless, 1)["violations"][0]["field"],
        "spec.key"
    );
}

#[test]
fn kubectl_cannot_remove_a_part_of_an_item_that_someone_else_has_removed() {
    let cluster = start();
    let variable = |name| json!({"name": name, "value": "1"});
    let template = json!({
        "apiVersion": "v1", "kind": "PodTemplate", "metadata": {"name": "web", "namespace": "default"},
        "template": {"spec": {
            "containers": [
                {"name": "a", "image": "a", "workingDir": "/a", "env": [variable("A"), variable("B")]},
                {"name": "b", "image": "b", "workingDir": "/b", "env": [variable("A"), variable("B")]},
            ],
            "volumes": [
                {"name": "a", "emptyDir": {"medium": "Memory"}},
                {"name": "b", "emptyDir": {"medium": "Memory"}},
            ],
        }},
    });
    apply(&cluster, &[], &template);
    let spec = &template["template"]["spec"];
    let firsts = json!({"containers": [spec["containers"][0]], "volumes": [spec["volumes"][0]]});
    cluster
        .patch(&path_of(&template), &json!({"template": {"spec": firsts}}))
        .assert_ok();

    for (removed, is_allowed) in [
        ("volumes/0/emptyDir/medium", true),
        ("volumes/1/emptyDir/medium", false),
        ("volumes/1", true),
        ("containers/0/env/1", true),
        ("containers/1/env/1", false),
        ("containers/1/env/1/value", false),
        ("containers/1/env", true),
        ("containers/1/workingDir", true),
    ] {
        let mut manifest = template.clone();
        let removal = json!([{"op": "remove", "path": format!("/template/spec/{removed}")}]);
        json_patch::patch(
            &mut manifest,
            &serde_json::from_value::<json_patch::Patch>(removal).unwrap(),
        )
        .unwrap();
        let dry_run = ["apply", "--dry-run=server", "-f", "-"];
        let server = cluster.kubectl_with(&dry_run, &manifest.to_string());
        assert_eq!(
            server.code == Some(0),
            is_allowed,
            "{removed}: {}",
            server.stderr
        );
        let result = check(&cluster, &manifest, i32::from(!is_allowed));
        assert_eq!(
            result["violations"]
                .to_string()
                .contains("which the cluster lacks"),
            !is_allowed,
            "{removed}"
        );
    }
}

#[test]
fn the_admitted_object_is_what_kubectl_apply_stores() {
    let cluster = start();
    let deployment = |name: &str, labels: Value, container: Value| {
        json!({"apiVersion": "apps/v1", "kind": "Deployment",
        "metadata": {"name": name, "namespace": "default", "labels": labels},
        "spec": {"selector": {"matchLabels": {"app": "a"}}, "template": {
            "metadata": {"labels": {"app": "a"}}, "spec": {"containers": [container]},
        }}})
    };
    let env =
        |names: &[&str]| Value::from_iter(names.iter().map(|it| json!({"name": it, "value": "1"})));
    let before = json!({"name": "app", "image": "app:1", "env": env(&["A", "B"]), "args": ["a", "b"],
        "ports": [{"containerPort": 80}], "livenessProbe": {"httpGet": {"port": 80}}});
    let after = json!({"name": "app", "image": "app:2", "env": env(&["B", "C"]), "args": ["c"],
        "ports": [{"containerPort": 80, "name": "http"}]});
    let controllers = json!([
        {"op": "replace", "path": "/spec/replicas", "value": 5},
        {"op": "add", "path": "/metadata/labels/theirs", "value": "1"},
        {"op": "add", "path": "/spec/template/spec/containers/0", "value": {"name": "proxy", "image": "proxy:1"}},
    ]);
    for (name, flags) in APPLIES {
        let first = deployment(name, json!({"dropped": "1", "kept": "1"}), before.clone());
        apply(&cluster, flags, &first);
        cluster.patch(&path_of(&first), &controllers).assert_ok();

        let manifest = deployment(name, json!({"kept": "2"}), after.clone());
        let patch: json_patch::Patch =
            serde_json::from_value(check(&cluster, &manifest, 0)["patch"].take()).unwrap();
        let mut predicted = manifest.clone();
        json_patch::patch(&mut predicted, &patch).unwrap();
        let stored = apply(&cluster, flags, &manifest);
        assert_eq!(predicted["spec"], stored["spec"], "{name}");
        assert_eq!(
            predicted["metadata"]["labels"], stored["metadata"]["labels"],
            "{name}"
        );
    }
}

#[test]
fn live_admission_policies_read_live_params() {
    let cluster = start();
    let admission = "admissionregistration.k8s.io/v1";
    for object in [
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "p", "namespace": "default"}, "data": {"engine": "x"}}),
        json!({"apiVersion": admission, "kind": "ValidatingAdmissionPolicy", "metadata": {"name": "live"}, "spec": {
            "paramKind": {"apiVersion": "v1", "kind": "ConfigMap"},
            "matchConstraints": {"resourceRules": [{"apiGroups": ["example.com"], "apiVersions": ["*"], "operations": ["*"], "resources": ["*"]}]},
            "validations": [{"expression": "object.spec.engine == params.data.engine", "message": "not the platform's engine"}],
        }}),
        json!({"apiVersion": admission, "kind": "ValidatingAdmissionPolicyBinding", "metadata": {"name": "live"}, "spec": {
            "policyName": "live", "validationActions": ["Deny"], "paramRef": {"name": "p", "parameterNotFoundAction": "Deny"},
        }}),
    ] {
        apply(&cluster, &[], &object);
    }
    check(&cluster, &database("a", json!({"engine": "x"})), 0);
    let violation =
        check(&cluster, &database("a", json!({"engine": "z"})), 1)["violations"][0].take();
    assert_eq!(
        (&violation["policy"], &violation["message"]),
        (&json!("live"), &json!("not the platform's engine"))
    );
}

#[test]
fn prune_and_audit_read_every_page() {
    let cluster = start();
    let filler = |index: usize| database(&format!("db-{index:03}"), json!({"size": 1}));
    (0..510).for_each(|index| drop(cluster.create(&filler(index)).assert_ok()));
    cluster
        .create(&database("x-empty", json!({"size": 0})))
        .assert_ok();
    apply(
        &cluster,
        &[],
        &database("z-large", json!({"size": 10, "key": "hunter1"})),
    );
    let names = |report: &Value| -> Vec<String> {
        let results = report["results"].as_array().unwrap().iter();
        results
            .map(|it| {
                format!("{} {} {}", it["operation"], it["name"], it["allowed"]).replace('"', "")
            })
            .collect()
    };

    let pruned = report(
        &cluster,
        &["check", "--cluster", "--prune", "-"],
        &filler(509).to_string(),
        1,
    );
    assert_eq!(
        names(&pruned),
        ["UPDATE db-509 true", "DELETE z-large false"]
    );

    let writes = cluster.writes().len();
    let audit = report(&cluster, &["audit"], "", 1);
    assert_eq!(
        names(&audit),
        ["CREATE x-empty true", "CREATE z-large false"]
    );
    assert_eq!(audit["results"][0]["warnings"][0]["field"], "spec.size");
    assert_eq!(
        audit["summary"],
        json!({"allowed": 511, "denied": 1, "unchecked": 0})
    );
    assert_eq!(cluster.writes().len(), writes);

    let text = run(
        &mut cluster.holdfast(&["audit", "--policies", "policy.yaml"]),
        "",
    )
    .stdout;
    assert!(
        text.contains("spec.size: too large") && text.contains("Database default/z-large"),
        "{text}"
    );
    assert_eq!(
        report(&cluster, &["audit", "-n", "kube-public"], "", 0)["results"],
        json!([])
    );
}

#[test]
fn what_the_user_may_not_read_is_not_taken_for_new() {
    let cluster = start();
    let account = json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "ci", "namespace": "default"}});
    eventually("the default namespace", || cluster.create(&account).ok());
    let kubeconfig = cluster.kubeconfig_of("default", "ci");
    let kubeconfig = kubeconfig.to_str().unwrap();
    let manifest = database("a", json!({})).to_string();
    let checked = report(
        &cluster,
        &["check", "--cluster", "--kubeconfig", kubeconfig, "-"],
        &manifest,
        2,
    );
    assert_eq!(checked["results"][0]["allowed"], false);
    let audit = report(&cluster, &["audit", "--kubeconfig", kubeconfig], "", 2);
    assert!(
        audit["errors"][0]["message"]
            .as_str()
            .unwrap()
            .contains("forbidden"),
        "{audit}"
    );

    // Nothing at hand reads the facts of the openMCP pack, so no right to them is needed.
    let role = "--resource=databases.example.com,customresourcedefinitions,validatingadmissionpolicies,validatingadmissionpolicybindings";
    cluster
        .kubectl(&["create", "clusterrole", "ci", "--verb=get,list", role])
        .assert_ok();
    let binding = [
        "create",
        "clusterrolebinding",
        "ci",
        "--clusterrole=ci",
        "--serviceaccount=default:ci",
    ];
    cluster.kubectl(&binding).assert_ok();
    for command in [&["check", "--cluster", "-"][..], &["audit"]] {
        eventually("the rights suffice", || {
            let mut command = cluster.holdfast(command);
            let done = run(command.args(["--kubeconfig", kubeconfig]), &manifest);
            let is_clean = done.code == Some(0) && !done.stdout.contains("warning");
            is_clean.then_some(()).ok_or(done.stdout)
        });
    }
}

#[test]
fn the_clusters_own_policies_crds_and_objects_reach_every_command() {
    let cluster = start();
    let mut policies = crd("holdfast.dev", "FieldPolicy");
    policies["metadata"]["name"] = "fieldpolicies.holdfast.dev".into();
    policies["spec"]["names"]["plural"] = "fieldpolicies".into();
    policies["spec"]["scope"] = "Cluster".into();
    policies["spec"]["versions"][0]["name"] = "v1alpha1".into();
    cluster.establish(&policies);
    cluster.kubectl(&["apply", "-f", "policy.yaml"]).assert_ok();
    for (name, zone) in [("a", "x"), ("b", "xyz"), ("c", "xyz")] {
        apply(
            &cluster,
            &[],
            &database(name, json!({"engine": "x", "zone": zone, "size": 10})),
        );
    }
    let holdfast = |args: &[&str], code| {
        let done = run(&mut cluster.holdfast(args), "");
        assert_eq!(done.code, Some(code), "{}{}", done.stdout, done.stderr);
        done.stdout
    };

    // A rendered root, with a mark that only the live object has.
    cluster.write("base/kustomization.yaml", "resources: [a.json]\n");
    cluster.write(
        "base/a.json",
        &database("a", json!({"engine": "z", "size": 10})).to_string(),
    );
    let check = ["check", "--cluster", "base"];
    assert!(holdfast(&check, 1).contains("engine is immutable"));
    let force =
        json!({"metadata": {"annotations": {"kustomize.toolkit.fluxcd.io/force": "enabled"}}});
    cluster
        .patch(&path_of(&database("a", json!({}))), &force)
        .assert_ok();
    assert!(holdfast(&check, 1).contains("will be destroyed and recreated"));

    let crds = holdfast(&["crds", "example.com"], 0);
    assert!(
        !crds.contains("resourceVersion") && !crds.contains("fieldpolicies"),
        "{crds}"
    );
    cluster.write("crds.yaml", &crds.replace("maxLength: 3", "maxLength: 2"));
    let narrowed = holdfast(&["check", "--cluster", "crds.yaml"], 0);
    assert!(
        narrowed.contains("this hits 2 objects in the cluster"),
        "{narrowed}"
    );
    cluster.write("b.json", &database("b", json!({"zone": "xyz"})).to_string());
    assert!(holdfast(&["check", "--crds", "crds.yaml", "b.json"], 1).contains("spec.zone"));

    let reports = holdfast(&["audit", "-o", "policyreport"], 1);
    let report: Value = serde_saphyr::from_str(&reports).unwrap();
    assert_eq!(
        (&report["kind"], &report["metadata"]["namespace"]),
        (&json!("PolicyReport"), &json!("default"))
    );
    assert_eq!(
        report["summary"],
        json!({"pass": 0, "fail": 3, "warn": 0, "error": 0, "skip": 0})
    );
    let result = &report["results"][0];
    assert_eq!(
        [
            &result["policy"],
            &result["rule"],
            &result["resources"][0]["name"]
        ],
        ["databases", "spec.size", "a"]
    );
    let log: Value = serde_json::from_str(&holdfast(&["audit", "-o", "sarif"], 1)).unwrap();
    let location = &log["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(location["region"]["startLine"], 1);
}
