//! The local cluster itself, on which every other test here relies.

use serde_json::json;

use crate::support::Cluster;

#[test]
fn objects_outlive_a_restart_of_the_api_server() {
    let mut cluster = Cluster::start();
    cluster.install_crd("example.com", "Widget");
    let widget = json!({"apiVersion": "example.com/v1", "kind": "Widget",
                        "metadata": {"name": "a", "namespace": "default"}, "spec": {"size": 1}});
    cluster.create(&widget).assert_ok();
    cluster.restart();
    let size = cluster.kubectl(&["get", "widget", "a", "-o", "jsonpath={.spec.size}"]);
    assert_eq!(size.assert_ok(), "1");
}
