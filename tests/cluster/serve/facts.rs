//! Facts follow the cluster through late CRDs, restarts and expired watches.

use std::process::Command;

use serde_json::{Value, json};

use super::harness::{Serve, Site, policy, review, thing};
use crate::fixtures::{forbidding, list_of};
use crate::support::{Cluster, eventually, path_of, wait_until};

fn zone(name: &str) -> Value {
    json!({"apiVersion": "example.com/v1", "kind": "Zone", "metadata": {"name": name, "namespace": "default"}})
}

/// The reason for the denial of a Thing in that zone, or "allowed".
fn verdict(serve: &Serve, zone: &str) -> String {
    let response = serve.validate(&review(None, thing(json!({"zone": zone}))));
    response["status"]["message"]
        .as_str()
        .unwrap_or("allowed")
        .into()
}

#[track_caller]
fn await_verdict(serve: &Serve, zone: &str, expected: &str) {
    eventually(expected, || match verdict(serve, zone) {
        said if said.contains(expected) => Ok(()),
        said => Err(said),
    });
}

#[test]
fn facts_follow_the_cluster() {
    let (site, mut cluster) = (Site::new(), Cluster::start());
    let facts = json!({"zones": {"apiVersion": "example.com/v1", "kind": "Zone", "keyedBy": "metadata.name"}});
    let fields = json!([{"path": "spec.zone", "rule": "self in facts.zones", "message": "the zone must exist"}]);
    site.write(
        "policy.json",
        &policy("zones", json!({"facts": facts, "fields": fields})),
    );
    let launch = |kubeconfig: std::path::PathBuf| {
        let flags = [
            "--packs=none",
            "--policies=policy.json",
            "--kubeconfig",
            kubeconfig.to_str().unwrap(),
        ];
        site.launch(Command::new(env!("CARGO_BIN_EXE_holdfast")), &flags)
    };

    // Without the right to list, nothing syncs: at first it stays unready and gives no verdict.
    cluster.create(&json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "nobody", "namespace": "default"}})).assert_ok();
    let mut forbidden = launch(cluster.kubeconfig_of("default", "nobody"));
    forbidden.process.wait_for("cannot watch facts");
    assert_eq!(forbidden.readiness(), Some(503));
    assert_eq!(
        forbidden
            .post("/validate", &review(None, thing(json!({}))))
            .code,
        503
    );
    drop(forbidden);

    // A kind that is not installed holds up nothing, and is not taken for an empty set.
    let mut serve = launch(cluster.kubeconfig());
    wait_until("serve is ready", || serve.readiness() == Some(200));
    assert!(verdict(&serve, "a").contains("could not judge"));
    cluster.install_crd("example.com", "Zone");
    await_verdict(&serve, "a", "spec.zone: the zone must exist");
    for name in ["a", "b"] {
        cluster.create(&zone(name)).assert_ok();
    }
    await_verdict(&serve, "b", "allowed");

    // While the API server is away, and while the list is made anew, the known facts hold.
    std::thread::scope(|scope| {
        let restart = scope.spawn(|| cluster.restart());
        while !restart.is_finished() {
            assert_eq!(
                (
                    verdict(&serve, "a").as_str(),
                    verdict(&serve, "z") != "allowed"
                ),
                ("allowed", true)
            );
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
    });
    eventually("the kind is served again", || {
        cluster.create(&zone("c")).ok()
    });
    wait_until("the watch has recovered", || {
        assert_eq!(verdict(&serve, "a"), "allowed");
        verdict(&serve, "c") == "allowed"
    });

    // A server that starts after these writes has no history of them, so the watch can't resume.
    serve.process.signal("STOP");
    cluster.restart();
    eventually("the kind is served again", || {
        cluster.delete(&path_of(&zone("b"))).ok()
    });
    cluster.create(&zone("d")).assert_ok();
    cluster.restart();
    serve.process.signal("CONT");
    wait_until("the facts are listed anew", || {
        assert_eq!(verdict(&serve, "a"), "allowed");
        verdict(&serve, "d") == "allowed"
    });
    assert!(verdict(&serve, "b").contains("the zone must exist"));
}

#[test]
fn facts_that_may_not_be_listed_fail_only_the_rules_that_read_them() {
    let (site, cluster) = (Site::new(), Cluster::start());
    let [mut plain, mut binding] = forbidding("plain");
    plain["spec"]["paramKind"] = json!({"apiVersion": "v1", "kind": "Secret"});
    plain["spec"]["matchConstraints"]["resourceRules"] = json!([{"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["UPDATE"], "resources": ["*"]}]);
    binding["spec"]["paramRef"] = json!({"name": "limits", "parameterNotFoundAction": "Allow"});
    let optional = json!({"apiVersion": "holdfast.dev/v1alpha1", "kind": "FieldPolicy", "metadata": {"name": "zones"}, "spec": {
        "match": {"group": "example.com", "kind": "Thing", "resource": "things"},
        "facts": {"zones": {"apiVersion": "v1", "kind": "ConfigMap", "keyedBy": "metadata.name"}},
        "fields": [{"path": "spec.zone", "rule": "self == 'home' || !has(facts.zones) || self in facts.zones"}],
    }});
    site.write("policy.json", &list_of(&[plain, binding, optional]));
    cluster.create(&json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "nobody", "namespace": "default"}})).assert_ok();
    let kubeconfig = cluster.kubeconfig_of("default", "nobody");
    let flags = [
        "--packs=none",
        "--policies=policy.json",
        "--kubeconfig",
        kubeconfig.to_str().unwrap(),
    ];

    let serve = site.launch(Command::new(env!("CARGO_BIN_EXE_holdfast")), &flags);
    wait_until("serve is ready", || serve.readiness() == Some(200));
    assert_eq!(verdict(&serve, "home"), "allowed");
    assert!(verdict(&serve, "east").contains("the set of ConfigMap objects is not known"));
    let update = serve.validate(&review(Some(thing(json!({}))), thing(json!({}))));
    assert_eq!(update["status"]["code"], 500, "{update}");
    assert!(
        update
            .to_string()
            .contains("cannot read its params, of the kind Secret"),
        "{update}"
    );
}
