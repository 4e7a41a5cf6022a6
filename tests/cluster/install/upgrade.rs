//! From the objects of the first release, as recorded from a cluster that ran it.

use serde_json::json;

use crate::fixtures::*;
use crate::support::{Cluster, Pod, route_service};

#[test]
fn the_first_release_is_upgraded_with_no_moment_unguarded() {
    let cluster = Cluster::start();
    let subject = Subject::create(&cluster, "default");
    let apply = [
        "apply",
        "--server-side",
        "--field-manager=holdfast/holdfast-system",
        "-f",
        "-",
    ];
    cluster
        .kubectl_with(&apply, include_str!("first-release.yaml"))
        .assert_ok();
    let files = cluster
        .get("/api/v1/namespaces/holdfast-system/configmaps/holdfast-policies")
        .assert_ok();
    for (name, text) in files["data"].as_object().unwrap() {
        cluster.write(&format!("policies/{name}"), text.as_str().unwrap());
    }
    subject.await_refusal(&cluster, "a", "a is immutable");
    subject.await_refusal(&cluster, "plain", "plain is forbidden");
    let service = || {
        cluster
            .get("/api/v1/namespaces/holdfast-system/services/holdfast")
            .assert_ok()["spec"]
            .take()
    };
    let before = service();

    subject.keep_writing(&cluster, &["a", "plain"], || {
        let install = [
            "install",
            "--image=holdfast:new",
            "--packs=none",
            "--policies=policies",
        ];
        holdfast(&cluster, &[&install[..], &["--no-wait"]].concat());
        // It finds old and new pods by their port's name.
        assert_eq!(service(), before);
        assert_eq!(before["ports"][0]["targetPort"], "https");
        let container =
            &cluster.get(super::SERVE).assert_ok()["spec"]["template"]["spec"]["containers"][0];
        assert_eq!(
            container["ports"][0],
            json!({"name": "https", "containerPort": 10250, "protocol": "TCP"})
        );
        assert_eq!(container["ports"].as_array().unwrap().len(), 2);

        let _manager = Pod::of_deployment(&cluster, HOME, "holdfast-manager");
        let serve = Pod::of_deployment(&cluster, HOME, "holdfast-serve");
        route_service(&cluster, HOME, &[&serve]);
        holdfast(&cluster, &[&install[..], &["--timeout=2m"]].concat());
        cluster.create(&freezing("stored")).assert_ok();
        await_reason(&cluster, "stored", "InForce");
    });
    assert_eq!(
        names(&cluster, POLICIES),
        ["holdfast-a", "holdfast-stored", "plain"]
    );
}
