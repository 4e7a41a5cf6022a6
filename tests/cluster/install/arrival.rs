//! From `install` to rules that hold.

use serde_json::{Value, json};

use super::{CLUSTER, INSTALL, SERVE};
use crate::fixtures::*;
use crate::support::{Cluster, Pod, Process, route_service, run, wait_until};

pub fn it_says_what_it_waits_for(cluster: &Cluster) {
    let first = run(&mut cluster.holdfast(INSTALL), "");
    assert!(
        first.stderr.contains("this cluster has no nodes"),
        "{first:?}"
    );
    let first = first.assert_ok();
    for line in [
        "created   Namespace openmcp-system",
        "created   Deployment holdfast-system/holdfast-serve",
        "waiting for the manager to sync",
    ] {
        assert!(first.contains(line), "{first}");
    }

    let again = holdfast(cluster, &[INSTALL, &["--no-wait"]].concat());
    assert!(
        again
            .lines()
            .rev()
            .skip(1)
            .all(|line| line.starts_with("unchanged")),
        "{again}"
    );

    let status = format!("{SERVE}/status");
    let half = json!({"observedGeneration": 1, "replicas": 2, "updatedReplicas": 2, "readyReplicas": 1, "availableReplicas": 1});
    cluster.patch(&status, &json!({"status": half})).assert_ok();
    run(cluster.holdfast(INSTALL).args(["--timeout", "1s"]), "")
        .assert_fails_with("gave up after 1s of waiting for Deployment holdfast-system/holdfast-serve: 1 of 2 replicas ready");
    cluster
        .patch(
            &status,
            &json!({"status": {"readyReplicas": 2, "availableReplicas": 2}}),
        )
        .assert_ok();

    run(
        cluster.holdfast(INSTALL).args(["--namespace", "second"]),
        "",
    )
    .assert_fails_with("belongs to the holdfast in holdfast-system");
    assert_eq!(cluster.get("/api/v1/namespaces/second").code, 404);
}

pub fn pods_are_restricted(cluster: &Cluster) {
    for deployment in cluster.list("/apis/apps/v1/namespaces/holdfast-system/deployments") {
        let mut pod =
            json!({"metadata": {"name": "trial"}, "spec": deployment["spec"]["template"]["spec"]});
        let create = |pod: &Value| {
            cluster.request(
                "POST",
                "/api/v1/namespaces/holdfast-system/pods?dryRun=All",
                Some(pod),
            )
        };
        create(&pod).assert_ok();
        pod["spec"]["securityContext"] = json!({});
        create(&pod).assert_refused("violates PodSecurity \"restricted");
    }
}

pub fn webhooks_are_registered_once_they_answer(cluster: &Cluster) -> (Pod, [Pod; 2]) {
    let mut install = Process::spawn(cluster.holdfast(INSTALL).args(["--timeout", "3m"]));
    let mut manager = Pod::of_deployment(cluster, HOME, "holdfast-manager");
    manager
        .process
        .wait_for("no webhook is registered until it answers");
    install.wait_for("waiting for the manager to sync ValidatingWebhookConfiguration holdfast");
    assert!(
        !writes_since(cluster, 0)
            .iter()
            .any(|it| it.contains("webhookconfigurations"))
    );

    // A replica that is up, but that the API server cannot call, as behind a firewall.
    let mut shy = cluster.get(SERVE).assert_ok();
    let args = shy["spec"]["template"]["spec"]["containers"][0]["args"]
        .as_array_mut()
        .unwrap();
    args.extend([json!("--client-ca"), json!(cluster.path("ca.crt"))]);
    let shy = Pod::of_workload(cluster, &shy);
    route_service(cluster, HOME, &[&shy]);
    manager
        .process
        .wait_for("the API server cannot reach the webhook");
    assert_eq!(cluster.get(&admission(VALIDATING, "holdfast")).code, 404);

    let replicas = [(); 2].map(|()| Pod::of_deployment(cluster, HOME, "holdfast-serve"));
    route_service(cluster, HOME, &replicas.each_ref());
    assert!(
        install
            .wait()
            .assert_ok()
            .ends_with("holdfast is enforcing the policies\n")
    );
    (manager, replicas)
}

pub fn rules_hold(cluster: &Cluster, subject: &Subject) {
    cluster
        .kubectl(&[
            "apply",
            "-f",
            &example("before"),
            "-f",
            &example("database/before.yaml"),
        ])
        .assert_ok();
    let defaulted = cluster.kubectl(&[
        "get",
        "clusterrequest",
        "shop",
        "-o",
        "jsonpath={.spec.waitForClusterDeletion}",
    ]);
    assert_eq!(defaulted.assert_ok(), "true");
    cluster
        .kubectl(&["apply", "-f", &example("after/cluster.yaml")])
        .assert_fails_with("profile is immutable");
    cluster
        .kubectl(&["apply", "-f", &example("database/after.yaml")])
        .assert_fails_with("engine is immutable");
    let warned = cluster.patch(
        CLUSTER,
        &json!({"spec": {"kubernetes": {"version": "1.2"}}}),
    );
    assert!(
        warned
            .warnings
            .concat()
            .contains("is not supported by ClusterProfile"),
        "{warned:?}"
    );
    subject.set(cluster, "a").assert_refused("a is immutable");
    subject
        .set(cluster, "plain")
        .assert_refused("plain is forbidden");
    for spared in [HOME, "kube-system"] {
        let subject = Subject::create(cluster, spared);
        subject.set(cluster, "a").assert_ok();
        subject.set(cluster, "plain").assert_ok();
    }
}

pub fn rights_are_few(cluster: &Cluster) {
    let admission = "admissionregistration.k8s.io";
    for (account, verb, group, resource, namespace, name) in [
        ("serve", "list", "", "configmaps", "default", ""),
        ("serve", "get", "", "secrets", HOME, "holdfast-tls"),
        ("serve", "update", admission, POLICIES, "", "holdfast-a"),
        ("manager", "get", "", "secrets", HOME, "other"),
        ("manager", "list", "", "configmaps", "kube-system", ""),
        ("manager", "update", admission, VALIDATING, "", "other"),
    ] {
        let review = json!({"spec": {"user": format!("system:serviceaccount:{HOME}:holdfast-{account}"),
            "resourceAttributes": {"verb": verb, "group": group, "resource": resource, "namespace": namespace, "name": name}}});
        let answer = cluster.request(
            "POST",
            "/apis/authorization.k8s.io/v1/subjectaccessreviews",
            Some(&review),
        );
        assert_eq!(answer.assert_ok()["status"]["allowed"], false, "{review}");
    }
}

pub fn a_stored_policy_says_which_right_it_lacks(cluster: &Cluster, subject: &Subject) {
    cluster.create(&reading_facts("account")).assert_ok();
    let cause = await_reason(cluster, "account", "FactsUnreadable");
    assert!(
        cause.contains("serviceaccounts in the namespace default"),
        "{cause}"
    );
    subject.set(cluster, "free").assert_ok();
    grant(
        cluster,
        "accounts",
        (HOME, "holdfast-serve"),
        json!([{"apiGroups": [""], "resources": ["serviceaccounts"], "verbs": ["list", "watch"]}]),
    );
    await_reason(cluster, "account", "InForce");
    for _replica in 0..2 {
        subject
            .set(cluster, "account")
            .assert_refused("no such account");
    }

    let mut guarding = freezing("account");
    guarding["spec"] = json!({"match": {"kind": "ServiceAccount", "resource": "serviceaccounts"}, "deletion": "Guarded"});
    cluster.replace(&guarding).assert_ok();
    let cause = await_reason(cluster, "account", "RightsMissing");
    assert!(
        cause.contains("holdfast-manager may not list serviceaccounts"),
        "{cause}"
    );
    cluster.replace(&freezing("account")).assert_ok();
    await_reason(cluster, "account", "InForce");
    for path in ["clusterroles", "clusterrolebindings"] {
        cluster
            .delete(&format!(
                "/apis/rbac.authorization.k8s.io/v1/{path}/accounts"
            ))
            .assert_ok();
    }
}

pub fn webhook_drift_is_repaired(cluster: &Cluster) {
    let paths = [VALIDATING, MUTATING].map(|it| admission(it, "holdfast"));
    let webhooks = || {
        paths
            .each_ref()
            .map(|path| cluster.get(path).body["webhooks"].clone())
    };
    let before = webhooks();
    let added = json!([{"op": "add", "path": "/webhooks/0/matchConditions", "value": [{"name": "never", "expression": "false"}]}]);
    cluster.patch(&paths[0], &added).assert_ok();
    cluster.delete(&paths[1]).assert_ok();
    wait_until("both are repaired", || webhooks() == before);

    std::thread::sleep(std::time::Duration::from_secs(2));
    let skip = cluster.writes().len();
    cluster
        .patch(
            &paths[0],
            &json!({"metadata": {"labels": {"theirs": "kept"}}}),
        )
        .assert_ok();
    std::thread::sleep(std::time::Duration::from_secs(4));
    let mut writes = writes_since(cluster, skip);
    writes.retain(|it| {
        it != "update leases/holdfast-manager" && it != "create subjectaccessreviews/"
    });
    assert_eq!(writes, [format!("patch {VALIDATING}/holdfast")]);
}
