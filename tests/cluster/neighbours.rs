//! `install` and `uninstall` among objects that are not theirs.

use serde_json::json;

use crate::fixtures::*;
use crate::support::{Cluster, crd, path_of, run};

const INSTALL: &[&str] = &[
    "install",
    "--image",
    "holdfast",
    "--namespace",
    "shared",
    "--no-wait",
];

#[test]
fn what_is_not_holdfasts_is_left_alone() {
    let cluster = Cluster::start();
    cluster.create_namespace("shared");
    let namespace = || cluster.get("/api/v1/namespaces/shared").assert_ok();
    let before = namespace();

    a_taken_name_stops_it_before_any_write(&cluster);
    another_tools_crd_is_kept(&cluster);
    what_the_flags_no_longer_call_for_goes(&cluster);

    let elsewhere = run(&mut cluster.holdfast(&["uninstall"]), "");
    assert!(
        elsewhere.stderr.contains("pass --namespace shared"),
        "{elsewhere:?}"
    );
    assert!(!elsewhere.assert_ok().contains("deleted"));

    cluster
        .kubectl(&["label", "namespace", "platform", "declared=by-someone"])
        .assert_ok();
    let said = holdfast(&cluster, &["uninstall", "--namespace", "shared"]);
    for line in [
        "deleted   Namespace openmcp-system",
        "kept      Namespace platform, because another tool manages it",
    ] {
        assert!(said.contains(line), "{said}");
    }
    assert_eq!(namespace(), before);
    cluster
        .get(&path_of(&crd("example.com", "Database")))
        .assert_ok();
}

fn a_taken_name_stops_it_before_any_write(cluster: &Cluster) {
    let theirs = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "holdfast-policies", "namespace": "shared"}});
    cluster.create(&theirs).assert_ok();
    run(&mut cluster.holdfast(INSTALL), "")
        .assert_fails_with("ConfigMap shared/holdfast-policies: it belongs to someone else");
    cluster.write("broken.yaml", "kind: [");
    run(
        cluster
            .holdfast(INSTALL)
            .args(["--policies", "broken.yaml"]),
        "",
    )
    .assert_fails_with("broken.yaml:");
    assert!(
        !writes_since(cluster, 0)
            .iter()
            .any(|it| it.starts_with("patch"))
    );
    cluster.delete(&path_of(&theirs)).assert_ok();
}

fn another_tools_crd_is_kept(cluster: &Cluster) {
    let theirs = crd("example.com", "Database");
    cluster.establish(&theirs);
    let stored = || cluster.get(&path_of(&theirs)).assert_ok();
    let before = stored();
    let same = run(
        cluster.holdfast(INSTALL).args(["--policies", "-"]),
        &theirs.to_string(),
    );
    assert!(!same.stderr.contains("differs"), "{same:?}");
    assert!(
        same.assert_ok()
            .contains("kept      CustomResourceDefinition")
    );
    let [crd, policy] = ["crd", "policy"].map(|it| example(&format!("database/{it}.yaml")));
    let installed = run(
        cluster
            .holdfast(INSTALL)
            .args(["--policies", &crd, "--policies", &policy]),
        "",
    );
    assert!(
        installed
            .stderr
            .contains("databases.example.com differs from the cluster's"),
        "{installed:?}"
    );
    installed.assert_ok();
    assert_eq!(stored(), before);
}

fn what_the_flags_no_longer_call_for_goes(cluster: &Cluster) {
    let policies = "/api/v1/namespaces/shared/configmaps/holdfast-policies";
    cluster
        .patch(policies, &json!({"data": {"added-by-hand.yaml": ""}}))
        .assert_ok();
    let flags = ["--policies", "-", "--fact-namespace", "scheduler=platform"];
    let said = run(
        cluster.holdfast(INSTALL).args(flags),
        &list_of(&[freezing("a")]),
    )
    .assert_ok();
    for line in [
        "created   Role platform/holdfast-serve",
        "deleted   Role openmcp-system/holdfast-serve",
        "updated   Deployment shared/holdfast-serve",
    ] {
        assert!(said.contains(line), "{said}");
    }
    let files = cluster.get(policies).assert_ok()["data"].take();
    assert_eq!(
        Vec::from_iter(files.as_object().unwrap().keys()),
        ["fieldpolicy-a.yaml"]
    );
}
