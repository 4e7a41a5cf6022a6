//! From dead replicas to `uninstall`.

use serde_json::json;

use super::{CLUSTER, INSTALL, SERVE};
use crate::fixtures::*;
use crate::support::{Cluster, Pod, Reply, eventually, repository, run};

pub fn the_vaps_enforce_without_any_replica(cluster: &Cluster) {
    cluster
        .patch(CLUSTER, &json!({"spec": {"profile": "aws"}}))
        .assert_refused("profile is immutable");
    cluster
        .kubectl(&["apply", "-f", &example("after/accessrequest.yaml")])
        .assert_fails_with("clusterRef may not be removed");
    let harmless = json!({"metadata": {"labels": {"still": "writable"}}});
    cluster.patch(CLUSTER, &harmless).assert_ok();
    rehearse_a_default(cluster).assert_refused("failed calling webhook");
    // Its rendered policy would pass over a very long list, so a change to this one needs the webhook.
    let listed = json!({"spec": {"purposes": ["another"]}});
    cluster
        .patch(CLUSTER, &listed)
        .assert_refused("failed calling webhook");

    // The milder remedy lets it through, and the manager does not undo that while nothing answers.
    let webhooks = format!("{VALIDATING},{MUTATING}");
    let registered =
        [VALIDATING, MUTATING].map(|it| cluster.get(&admission(it, "holdfast")).assert_ok());
    cluster
        .kubectl(&["delete", &webhooks, "-l", "holdfast.dev/owner"])
        .assert_ok();
    std::thread::sleep(std::time::Duration::from_secs(3));
    eventually("the write passes", || rehearse_a_default(cluster).ok());
    cluster
        .patch(CLUSTER, &json!({"spec": {"profile": "aws"}}))
        .assert_refused("profile is immutable");

    for mut configuration in registered {
        configuration["metadata"]["resourceVersion"].take();
        cluster.create(&configuration).assert_ok();
    }
}

/// A write that only the webhook can complete.
fn rehearse_a_default(cluster: &Cluster) -> Reply {
    let create = json!({"apiVersion": "clusters.openmcp.cloud/v1alpha1", "kind": "ClusterRequest",
                        "metadata": {"name": "urgent", "namespace": "default"}, "spec": {"purpose": "mcp"}});
    let path =
        "/apis/clusters.openmcp.cloud/v1alpha1/namespaces/default/clusterrequests?dryRun=All";
    cluster.request("POST", path, Some(&create))
}

pub fn one_command_frees_the_cluster(cluster: &Cluster, subject: &Subject, manager: &mut Pod) {
    eventually("the cluster is wedged", || {
        rehearse_a_default(cluster).refused("failed calling webhook")
    });

    let page = std::fs::read_to_string(repository("docs/guides/recovery.md")).unwrap();
    let command = page
        .lines()
        .find_map(|line| line.strip_prefix("kubectl delete "))
        .unwrap();
    cluster
        .kubectl(&[&["delete"][..], &Vec::from_iter(command.split(' '))].concat())
        .assert_ok();
    manager.process.wait_for("cannot sync");
    assert_eq!(all_registered(cluster), names(cluster, POLICIES));
    eventually("the write passes", || rehearse_a_default(cluster).ok());
    subject.await_passage(cluster, "a");

    holdfast(cluster, &[INSTALL, &["--no-wait"]].concat());
    subject.await_refusal(cluster, "a", "a is immutable");
}

/// Changes to `--enforce vap` while a webhook is registered, adding a policy that stands in the way of an
/// uninstall. Returns the new manager.
pub fn serve_outlives_its_webhooks(cluster: &Cluster, subject: &Subject) -> Pod {
    let registered = json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration",
                            "metadata": {"name": "holdfast", "labels": {"holdfast.dev/owner": HOME}}});
    cluster.create(&registered).assert_ok();
    cluster
        .delete("/apis/coordination.k8s.io/v1/namespaces/holdfast-system/leases/holdfast-manager")
        .assert_ok();
    let [mut lock, its_binding] = forbidding("lock");
    lock["spec"] = json!({"validations": [{"expression": "false"}], "matchConstraints": {"resourceRules": [{
        "apiGroups": ["*"], "apiVersions": ["*"], "operations": ["DELETE"],
        "resources": ["clusterrolebindings"], "resourceNames": ["holdfast-manager"]}]}});
    cluster.write("policies/lock.json", &list_of(&[lock, its_binding]));
    let vap = [INSTALL, &["--enforce", "vap"]].concat();
    let early = run(cluster.holdfast(&vap).arg("--no-wait"), "");
    for warning in [
        "serve stays while its webhooks are registered",
        "runs no webhook: openmcp-clusterrequests: spec.waitForClusterDeletion",
    ] {
        assert!(early.stderr.contains(warning), "{early:?}");
    }
    cluster.get(SERVE).assert_ok();

    let manager = Pod::of_deployment(cluster, HOME, "holdfast-manager");
    holdfast(cluster, &[&vap[..], &["--timeout", "2m"]].concat());
    assert_eq!(names(cluster, VALIDATING), [""; 0]);
    assert_eq!(cluster.get(SERVE).code, 404);
    subject.set(cluster, "a").assert_refused("a is immutable");
    manager
}

pub fn uninstall_leaves_nothing(cluster: &Cluster, before: &[String]) {
    cluster
        .delete("/api/v1/namespaces/holdfast-system/configmaps/subject")
        .assert_ok();
    let skip = cluster.writes().len();
    let said = holdfast(cluster, &["uninstall"]);
    assert!(
        said.contains("waiting for permission to stop the manager"),
        "{said}"
    );
    assert!(
        said.contains("kept      Namespace openmcp-system, because it holds ConfigMap"),
        "{said}"
    );
    let order = [
        "delete deployments/holdfast-manager",
        &format!("delete {BINDINGS}/plain"),
        &format!("delete {POLICIES}/plain"),
        "delete namespaces/holdfast-system",
    ];
    assert_in_order(&writes_since(cluster, skip), &order);

    await_reason(cluster, "account", "NotRunning");
    let mut left = inventory(cluster);
    left.retain(|it| !before.contains(it));
    assert_eq!(left, ["configmap/openmcp-operator"]);
    cluster.kubectl(&["get", "database", "orders"]).assert_ok();
    let labelled = cluster.list("/api/v1/namespaces?labelSelector=holdfast.dev/owner");
    // Nothing on this cluster finishes the deletion of a namespace.
    assert!(
        labelled
            .iter()
            .all(|it| it["status"]["phase"] == "Terminating"),
        "{labelled:?}"
    );
    assert_eq!(
        holdfast(cluster, &["uninstall"]),
        "holdfast is removed from holdfast-system\n"
    );
}
