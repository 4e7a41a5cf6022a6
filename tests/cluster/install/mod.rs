//! An installation's life: install, faults, recovery, a change of mode, uninstall.

mod arrival;
mod client;
mod departure;
mod params;
mod upgrade;

use serde_json::json;

use crate::fixtures::*;
use crate::support::Cluster;
use arrival::*;
use departure::*;

const INSTALL: &[&str] = &[
    "install",
    "--image",
    "holdfast:test",
    "--policies",
    "policies",
];
const SERVE: &str = "/apis/apps/v1/namespaces/holdfast-system/deployments/holdfast-serve";
const CLUSTER: &str =
    "/apis/clusters.openmcp.cloud/v1alpha1/namespaces/default/clusters/shop?dryRun=All";

#[test]
fn an_installation_works_under_its_own_rights_and_leaves_nothing() {
    let cluster = Cluster::start();
    let subject = Subject::create(&cluster, "default");
    write_policies(&cluster);
    let before = inventory(&cluster);

    it_says_what_it_waits_for(&cluster);
    install_openmcp(&cluster);
    pods_are_restricted(&cluster);
    let (mut manager, mut replicas) = webhooks_are_registered_once_they_answer(&cluster);
    rules_hold(&cluster, &subject);
    rights_are_few(&cluster);
    a_stored_policy_says_which_right_it_lacks(&cluster, &subject);
    webhook_drift_is_repaired(&cluster);
    for pod in replicas.iter().chain([&manager]) {
        let log = pod.process.log();
        let mut others = log.lines().filter(|it| !it.contains("serviceaccounts"));
        assert_eq!(others.find(|it| it.contains("forbidden")), None);
    }

    replicas
        .iter_mut()
        .for_each(|it| drop(it.process.stop("KILL")));
    the_vaps_enforce_without_any_replica(&cluster);
    one_command_frees_the_cluster(&cluster, &subject, &mut manager);
    manager.process.stop("KILL");
    let mut manager = serve_outlives_its_webhooks(&cluster, &subject);

    uninstall_leaves_nothing(&cluster, &before);
    assert!(
        manager.process.is_running(),
        "the manager was to be there, to bring things back if it could"
    );
    subject.await_passage(&cluster, "a");
}

/// A FieldPolicy, a CRD with its own, and a plain VAP with a param.
fn write_policies(cluster: &Cluster) {
    let [mut policy, mut binding] = forbidding("plain");
    policy["spec"]["paramKind"] = json!({"apiVersion": "v1", "kind": "ConfigMap"});
    binding["spec"]["paramRef"] =
        json!({"namespace": "default", "name": "subject", "parameterNotFoundAction": "Deny"});
    let mut by_label = binding.clone();
    by_label["metadata"]["name"] = "plain-by-label".into();
    by_label["spec"]["paramRef"] =
        json!({"namespace": "default", "selector": {}, "parameterNotFoundAction": "Allow"});
    cluster.write(
        "policies/own.json",
        &list_of(&[freezing("a"), policy, binding, by_label]),
    );
    for name in ["crd.yaml", "policy.yaml"] {
        std::fs::copy(
            example(&format!("database/{name}")),
            cluster.path("policies").join(name),
        )
        .unwrap();
    }
}
