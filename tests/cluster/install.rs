//! An installation's life: install, faults, recovery, a change of mode, uninstall.

use serde_json::{Value, json};

use crate::fixtures::*;
use crate::support::{
    Cluster, Pod, Process, eventually, repository, route_service, run, wait_until,
};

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
    webhook_drift_is_repaired(&cluster);
    for pod in replicas.iter().chain([&manager]) {
        assert!(
            !pod.process.log().contains("forbidden"),
            "{}",
            pod.process.log()
        );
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

fn it_says_what_it_waits_for(cluster: &Cluster) {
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

fn pods_are_restricted(cluster: &Cluster) {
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

fn webhooks_are_registered_once_they_answer(cluster: &Cluster) -> (Pod, [Pod; 2]) {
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

fn rules_hold(cluster: &Cluster, subject: &Subject) {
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
        Subject::create(cluster, spared)
            .set(cluster, "a")
            .assert_ok();
    }
}

fn rights_are_few(cluster: &Cluster) {
    let admission = "admissionregistration.k8s.io";
    for (account, verb, group, resource, namespace, name) in [
        ("serve", "list", "", "configmaps", "default-other", ""),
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

fn webhook_drift_is_repaired(cluster: &Cluster) {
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
    writes.retain(|it| it != "update leases/holdfast-manager");
    assert_eq!(writes, [format!("patch {VALIDATING}/holdfast")]);
}

fn the_vaps_enforce_without_any_replica(cluster: &Cluster) {
    cluster
        .patch(CLUSTER, &json!({"spec": {"profile": "aws"}}))
        .assert_refused("profile is immutable");
    cluster
        .kubectl(&["apply", "-f", &example("after/accessrequest.yaml")])
        .assert_fails_with("clusterRef may not be removed");
    let harmless = json!({"metadata": {"labels": {"still": "writable"}}});
    cluster
        .patch(CLUSTER, &harmless)
        .assert_refused("failed calling webhook");

    // The milder remedy lets it through, and the manager does not undo that while nothing answers.
    let webhooks = format!("{VALIDATING},{MUTATING}");
    let registered =
        [VALIDATING, MUTATING].map(|it| cluster.get(&admission(it, "holdfast")).assert_ok());
    cluster
        .kubectl(&["delete", &webhooks, "-l", "holdfast.dev/owner"])
        .assert_ok();
    std::thread::sleep(std::time::Duration::from_secs(3));
    eventually("the write passes", || {
        cluster.patch(CLUSTER, &harmless).ok()
    });
    cluster
        .patch(CLUSTER, &json!({"spec": {"profile": "aws"}}))
        .assert_refused("profile is immutable");

    for mut configuration in registered {
        configuration["metadata"]["resourceVersion"].take();
        cluster.create(&configuration).assert_ok();
    }
}

fn one_command_frees_the_cluster(cluster: &Cluster, subject: &Subject, manager: &mut Pod) {
    let create = json!({"apiVersion": "clusters.openmcp.cloud/v1alpha1", "kind": "ClusterRequest",
                        "metadata": {"name": "urgent", "namespace": "default"}, "spec": {"purpose": "mcp"}});
    let rehearsal =
        "/apis/clusters.openmcp.cloud/v1alpha1/namespaces/default/clusterrequests?dryRun=All";
    eventually("the cluster is wedged", || {
        cluster
            .request("POST", rehearsal, Some(&create))
            .refused("failed calling webhook")
    });

    let page = std::fs::read_to_string(repository("docs/recovery.md")).unwrap();
    let command = page
        .lines()
        .find_map(|line| line.strip_prefix("kubectl delete "))
        .unwrap();
    cluster
        .kubectl(&[&["delete"][..], &Vec::from_iter(command.split(' '))].concat())
        .assert_ok();
    manager.process.wait_for("cannot list admission objects");
    assert_eq!(all_registered(cluster), names(cluster, POLICIES));
    eventually("the write passes", || cluster.create(&create).ok());
    subject.await_passage(cluster, "a");

    holdfast(cluster, &[INSTALL, &["--no-wait"]].concat());
    subject.await_refusal(cluster, "a", "a is immutable");
}

/// Changes to `--enforce vap` while a webhook is registered, adding a policy that stands in the way of an
/// uninstall. Returns the new manager.
fn serve_outlives_its_webhooks(cluster: &Cluster, subject: &Subject) -> Pod {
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

fn uninstall_leaves_nothing(cluster: &Cluster, before: &[String]) {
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

/// Every object of every kind that holdfast may make, but CRDs and namespaces.
pub fn inventory(cluster: &Cluster) -> Vec<String> {
    let kinds = format!(
        "{POLICIES},{BINDINGS},{VALIDATING},{MUTATING},clusterroles,clusterrolebindings,roles,rolebindings,\
         serviceaccounts,configmaps,secrets,services,deployments,poddisruptionbudgets,leases,events"
    );
    let listed = cluster
        .kubectl(&["get", &kinds, "--all-namespaces", "-o", "name"])
        .assert_ok();
    // The API server makes some of its own after it is ready.
    let is_its_own = |name: &&str| {
        ["/apiserver-", "/kubernetes", "/kube-", "/extension-"]
            .iter()
            .any(|it| name.contains(it))
    };
    listed
        .lines()
        .filter(|name| !is_its_own(name))
        .map(Into::into)
        .collect()
}
