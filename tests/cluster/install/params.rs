//! The API server stops watching ConfigMaps for good once no binding has one as a param.

use serde_json::json;

use crate::fixtures::*;
use crate::support::{Cluster, path_of};

#[test]
fn params_stay_fresh_after_holdfast_has_removed_its_bindings() {
    let cluster = Cluster::start();
    let subject = Subject::create(&cluster, "default");
    let banned = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "banned", "namespace": "kube-public"}, "data": {"first": ""}});
    cluster.create(&banned).assert_ok();
    let [mut policy, mut binding] = forbidding("plain");
    policy["spec"]["paramKind"] = json!({"apiVersion": "v1", "kind": "ConfigMap"});
    policy["spec"]["validations"] = json!([{"expression": "object.metadata.name != 'subject' || !object.data.exists(key, key in params.data)", "message": "it is banned"}]);
    binding["spec"]["paramRef"] =
        json!({"namespace": "kube-public", "name": "banned", "parameterNotFoundAction": "Deny"});
    cluster.write("policies.json", &list_of(&[policy, binding]));
    let pass = ["manager", "--once", "--enforce=vap", "--packs=none"];
    let enforces_a_new = |key: &str| {
        holdfast(
            &cluster,
            &[&pass[..], &["--policies=policies.json"]].concat(),
        );
        subject.await_refusal(&cluster, "first", "it is banned");
        subject.set(&cluster, key).assert_ok();
        cluster
            .patch(&path_of(&banned), &json!({"data": {key: ""}}))
            .assert_ok();
        subject.await_refusal(&cluster, key, "it is banned");
    };
    enforces_a_new("second");

    let recover = || {
        cluster
            .kubectl(&["delete", BINDINGS, "-l", "holdfast.dev/owner"])
            .assert_ok()
    };
    let (retire, uninstall) = (
        || holdfast(&cluster, &pass),
        || holdfast(&cluster, &["uninstall"]),
    );
    for (key, remove) in [
        ("recovered", &recover as &dyn Fn() -> String),
        ("retired", &retire),
        ("uninstalled", &uninstall),
    ] {
        if key != "recovered" {
            // As an earlier release left it.
            cluster
                .kubectl(&[
                    "delete",
                    &format!("{BINDINGS},{POLICIES}"),
                    "-l",
                    "holdfast.dev/lasting=params",
                ])
                .assert_ok();
        }
        remove();
        subject.await_passage(&cluster, "first");
        enforces_a_new(key);
    }
}
