//! A dead webhook must not keep a cluster from starting it again.

use serde_json::json;

use crate::support::Cluster;

#[test]
fn nodes_can_be_written_while_the_webhook_is_dead_and_their_rules_still_hold() {
    let cluster = Cluster::start();
    let policy = json!({"apiVersion": "holdfast.dev/v1alpha1", "kind": "FieldPolicy", "metadata": {"name": "nodes"}, "spec": {
        "match": {"kind": "Node", "resource": "nodes"}, "fields": [{"path": "metadata.labels.pool", "change": "SetOnce"}]}});
    cluster.write("policy.json", &policy.to_string());
    cluster.create(&json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "a", "labels": {"pool": "x"}}})).assert_ok();
    cluster
        .dev(&["--packs=none", "--policies=policy.json"])
        .stop("KILL");

    for path in ["/api/v1/nodes/a", "/api/v1/nodes/a/status"] {
        cluster
            .patch(path, &json!({"metadata": {"labels": {"other": "y"}}}))
            .assert_ok();
        cluster
            .patch(path, &json!({"metadata": {"labels": {"pool": "y"}}}))
            .assert_refused("pool is immutable");
    }
}
