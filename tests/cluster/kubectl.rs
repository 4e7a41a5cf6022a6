//! The openmcp pack as a user meets it: through real kubectl.

use serde_json::json;

use crate::fixtures::{example, install_openmcp};
use crate::support::{Cluster, eventually};

const REQUESTS: &str = "/apis/clusters.openmcp.cloud/v1alpha1/namespaces/default/clusterrequests";
const SCHEDULER: &str = "/api/v1/namespaces/openmcp-system/configmaps/openmcp-operator";

#[test]
fn every_way_of_writing_is_judged() {
    let cluster = Cluster::start();
    install_openmcp(&cluster);
    for enforce in ["webhook", "both"] {
        let mut dev = cluster.dev(&["--enforce", enforce]);
        cluster
            .kubectl(&["apply", "-f", &example("before")])
            .assert_ok();
        changes_are_refused(&cluster);
        a_dropped_parent_gets_around_nothing(&cluster);
        status_is_set_once(&cluster);
        the_default_follows_the_config_map(&cluster);
        cluster
            .kubectl(&["delete", "-f", &example("before")])
            .assert_ok();
        dev.stop("TERM").assert_ok();
    }
}

fn changes_are_refused(cluster: &Cluster) {
    let changed = example("after/cluster.yaml");
    for verb in [
        &["apply"][..],
        &["apply", "--server-side", "--force-conflicts"],
        &["replace"],
    ] {
        let refusal = cluster
            .kubectl(&[verb, &["-f", &changed]].concat())
            .assert_fails_with("profile is immutable");
        for part in [
            "spec.profile",
            "gcp",
            "aws",
            "tenancy must be Exclusive or Shared",
        ] {
            assert!(refusal.contains(part), "{verb:?} lacks {part:?}: {refusal}");
        }
    }
    let patch = |kind, patch| {
        cluster.kubectl(&[
            "patch",
            "accessrequest",
            "shop",
            "--type",
            kind,
            "-p",
            patch,
        ])
    };
    patch("merge", r#"{"spec": {"clusterRef": {"name": "other"}}}"#)
        .assert_fails_with("clusterRef is immutable");
    patch("json", r#"[{"op": "remove", "path": "/spec/requestRef"}]"#)
        .assert_fails_with("requestRef may not be removed once set");
    cluster
        .kubectl(&["label", "-f", &example("before"), "team=shop"])
        .assert_ok();
}

fn a_dropped_parent_gets_around_nothing(cluster: &Cluster) {
    let drop_spec = |kind| {
        cluster.kubectl(&[
            "patch",
            kind,
            "shop",
            "--type=merge",
            "-p",
            r#"{"spec": null}"#,
        ])
    };
    drop_spec("accessrequest").assert_fails_with("clusterRef may not be removed once set");
    drop_spec("clusterrequest").assert_fails_with("spec is immutable");
}

fn status_is_set_once(cluster: &Cluster) {
    let write = |status| {
        let patch = json!({"status": status}).to_string();
        cluster.kubectl(&[
            "patch",
            "clusterrequest",
            "shop",
            "--subresource=status",
            "--type=merge",
            "-p",
            &patch,
        ])
    };
    write(json!({"cluster": {"name": "blue"}})).assert_ok();
    write(json!({"phase": "Granted"})).assert_ok();
    write(json!({"cluster": {"name": "green"}})).assert_fails_with("cluster is immutable");
    write(json!(null)).assert_fails_with("cluster may not be removed once set");
}

fn the_default_follows_the_config_map(cluster: &Cluster) {
    let waits = |name: &str| {
        cluster.get(&format!("{REQUESTS}/{name}")).assert_ok()["spec"]["waitForClusterDeletion"]
            .take()
    };
    let request = json!({"apiVersion": "clusters.openmcp.cloud/v1alpha1", "kind": "ClusterRequest",
                         "metadata": {"name": "later"}, "spec": {"purpose": "mcp"}});
    let await_default = |expected: bool| {
        eventually("the default follows", || {
            let admitted = cluster
                .request("POST", &format!("{REQUESTS}?dryRun=All"), Some(&request))
                .ok()?;
            (admitted["spec"]["waitForClusterDeletion"] == expected)
                .then_some(())
                .ok_or(admitted.to_string())
        });
    };
    assert_eq!(waits("shop"), true);
    let original = cluster.get(SCHEDULER).assert_ok()["data"]["config"].take();
    let shared = original.as_str().unwrap().replace("Exclusive", "Shared");
    cluster
        .patch(SCHEDULER, &json!({"data": {"config": shared}}))
        .assert_ok();
    await_default(false);

    // The manifest still omits the field, and the stored value no longer is the default.
    let manifest = example("before/clusterrequest.yaml");
    for verb in [&["apply"][..], &["replace"], &["apply", "--server-side"]] {
        cluster
            .kubectl(&[verb, &["-f", &manifest]].concat())
            .assert_ok();
        assert_eq!(waits("shop"), true, "after {verb:?}");
    }

    let unmapped = request.to_string().replace("mcp\"", "unheard-of\"");
    let created = cluster.kubectl_with(&["create", "--dry-run=server", "-f", "-"], &unmapped);
    assert_eq!(
        created
            .stderr
            .matches(r#"purpose "unheard-of" is not known"#)
            .count(),
        1,
        "{created:?}"
    );
    created.assert_ok();

    cluster
        .patch(SCHEDULER, &json!({"data": {"config": original}}))
        .assert_ok();
    await_default(true);
}
