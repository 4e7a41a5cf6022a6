//! The kustomize base, the Helm chart and the plain webhook configuration.

use base64::prelude::{BASE64_STANDARD, Engine};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use serde_json::{Value, json};

use crate::fixtures::*;
use crate::support::{
    Cluster, Pod, crd, decoded, eventually, repository, route_service, run, tool, wait_until,
};

fn dry_run(args: &[&str]) -> Vec<Value> {
    let mut command = tool(env!("CARGO_BIN_EXE_holdfast"));
    objects_in(
        &run(
            command
                .args(["install", "--dry-run"])
                .args(args)
                .env("KUBECONFIG", "/nowhere"),
            "",
        )
        .assert_ok(),
    )
}

fn chart() -> String {
    repository("manifests/helm").to_str().unwrap().into()
}

#[test]
fn the_kustomize_base_is_what_install_prints() {
    let built = run(
        tool("kustomize")
            .arg("build")
            .arg(repository("manifests/kustomize")),
        "",
    )
    .assert_ok();
    let remedy = "run: holdfast install --dry-run > manifests/kustomize/holdfast.yaml";
    assert_eq!(objects_in(&built), dry_run(&[]), "{remedy}");
}

#[test]
fn the_chart_is_what_install_prints() {
    let policy = example("database/policy.yaml");
    let own = dry_run(&["--policies", &policy])
        .into_iter()
        .find(|it| it["kind"] == "ConfigMap")
        .unwrap();
    for (namespace, flags, values) in [
        (HOME, &[][..], json!({})),
        (HOME, &["--enforce", "vap"], json!({"enforce": "vap"})),
        (
            "123",
            &[
                "--enforce",
                "webhook",
                "--image",
                "example.com/h:1",
                "--port",
                "9443",
            ],
            json!({"enforce": "webhook", "image": "example.com/h:1", "port": 9443}),
        ),
        (
            HOME,
            &["--packs", "none", "--policies", &policy],
            json!({"packs": [], "policies": own["data"]}),
        ),
        (
            "ops",
            &[
                "--packs",
                "openmcp,aws",
                "--fact-namespace",
                "scheduler=ops",
            ],
            json!({"packs": ["openmcp", "aws"], "factNamespaces": {"scheduler": "ops"}}),
        ),
    ] {
        let mut helm = tool("helm");
        helm.args([
            "template",
            "holdfast",
            &chart(),
            "--no-hooks",
            "--namespace",
            namespace,
            "--values",
            "-",
        ]);
        let rendered = objects_in(&run(&mut helm, &values.to_string()).assert_ok());
        let mut printed = dry_run(&[flags, &["--namespace", namespace]].concat());
        printed.retain(|it| it["kind"] != "Namespace");
        assert_eq!(rendered.len(), printed.len(), "with {values}");
        let unordered = |mut object: Value| {
            if let Some(Value::Array(rules)) = object.get_mut("rules") {
                rules.sort_by_key(Value::to_string);
                rules.dedup();
            }
            object
        };
        for (rendered, printed) in rendered.into_iter().zip(printed) {
            assert_eq!(unordered(rendered), unordered(printed), "with {values}");
        }
    }
}

#[test]
fn a_helm_release_works_and_its_hook_cleans_up() {
    let cluster = Cluster::start();
    let before = inventory(&cluster);
    helm(
        &cluster,
        &[
            "install",
            "holdfast",
            &chart(),
            "--create-namespace",
            "--set",
            "enforce=webhook",
        ],
    );
    run(
        &mut cluster.holdfast(&["install", "--image", "holdfast"]),
        "",
    )
    .assert_fails_with("belongs to a Helm release");
    install_openmcp(&cluster);
    cluster
        .kubectl(&["apply", "-f", &example("before/cluster.yaml")])
        .assert_ok();

    let mut manager = Pod::of_deployment(&cluster, HOME, "holdfast-manager");
    let serve = Pod::of_deployment(&cluster, HOME, "holdfast-serve");
    route_service(&cluster, HOME, &[&serve]);
    await_refusal(&cluster);
    the_plain_configuration_has_the_same_rules(&cluster);

    manager.process.stop("TERM").assert_ok();
    let _manager = with_every_option_and_another_issuer(&cluster, &serve);

    cluster.create(&freezing("kept")).assert_ok();
    await_reason(&cluster, "kept", "InForce");

    let hooks = helm(&cluster, &["get", "hooks", "holdfast"]);
    cluster
        .kubectl_with(&["apply", "-f", "-"], &hooks)
        .assert_ok();
    let job = cluster
        .get("/apis/batch/v1/namespaces/holdfast-system/jobs/holdfast-uninstall")
        .assert_ok();
    Pod::of_workload(&cluster, &job).process.wait().assert_ok();
    cluster
        .kubectl_with(&["delete", "-f", "-"], &hooks)
        .assert_ok();
    helm(&cluster, &["uninstall", "holdfast", "--no-hooks"]);
    await_reason(&cluster, "kept", "NotRunning");
    let mut left = inventory(&cluster);
    left.retain(|it| !before.contains(it));
    assert_eq!(
        left,
        ["configmap/openmcp-operator", "secret/holdfast-tls"],
        "the user's and the issuer's"
    );
    assert_eq!(
        cluster.get("/api/v1/namespaces/openmcp-system").assert_ok()["status"]["phase"],
        "Active"
    );
    // What it left does not stand in the way of another release.
    helm(&cluster, &["install", "another", &chart()]);
}

#[track_caller]
fn helm(cluster: &Cluster, args: &[&str]) -> String {
    run(
        cluster.tool("helm").args(args).args(["--namespace", HOME]),
        "",
    )
    .assert_ok()
}

fn await_refusal(cluster: &Cluster) {
    eventually("kubectl is refused", || {
        let applied = cluster.kubectl(&[
            "apply",
            "--dry-run=server",
            "-f",
            &example("after/cluster.yaml"),
        ]);
        applied
            .stderr
            .contains("profile is immutable")
            .then_some(())
            .ok_or(format!("{applied:?}"))
    });
}

fn the_plain_configuration_has_the_same_rules(cluster: &Cluster) {
    let matched = |configuration: &Value| {
        let rules = configuration["webhooks"]
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|it| it["rules"].as_array().unwrap())
            .filter(|it| it["apiGroups"][0] != "holdfast.dev");
        let each = |rule: &Value, field: &str| rule[field].as_array().unwrap().clone();
        let pairs = rules.flat_map(|rule| {
            let with_operations = move |resource| {
                each(rule, "operations")
                    .into_iter()
                    .map(move |it| format!("{it} {resource}"))
            };
            each(rule, "resources")
                .into_iter()
                .flat_map(with_operations)
        });
        std::collections::BTreeSet::from_iter(pairs)
    };
    let mut plain =
        objects_in(&std::fs::read_to_string(repository("manifests/webhook.yaml")).unwrap())
            .remove(0);
    assert_eq!(
        matched(&plain),
        matched(&cluster.get(&admission(VALIDATING, "holdfast")).assert_ok())
    );
    plain["metadata"]["name"] = "by-hand".into();
    cluster
        .request(
            "POST",
            &admission(VALIDATING, "?dryRun=All&fieldValidation=Strict"),
            Some(&plain),
        )
        .assert_ok();
}

/// Plays cert-manager's part. Returns the new manager.
fn with_every_option_and_another_issuer(cluster: &Cluster, serve: &Pod) -> Pod {
    for (group, kind) in [
        ("cert-manager.io", "Certificate"),
        ("cert-manager.io", "Issuer"),
        ("monitoring.coreos.com", "ServiceMonitor"),
    ] {
        cluster.establish(&crd(group, kind));
    }
    let options = "enforce=webhook,autoscaling.enabled=true,serviceMonitor.enabled=true,networkPolicy.enabled=true,certManager.enabled=true";
    // Helm would object to the Service that stands in for kube-proxy.
    cluster
        .delete("/api/v1/namespaces/holdfast-system/services/holdfast")
        .assert_ok();
    helm(
        cluster,
        &["upgrade", "holdfast", &chart(), "--set", options],
    );
    route_service(cluster, HOME, &[serve]);

    let request = cluster
        .get("/apis/cert-manager.io/v1/namespaces/holdfast-system/certificates/holdfast-serve")
        .assert_ok();
    let mut authority = CertificateParams::default();
    authority
        .distinguished_name
        .push(DnType::CommonName, "another issuer");
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let hosts: Vec<String> = serde_json::from_value(request["spec"]["dnsNames"].clone()).unwrap();
    let issued = CertificateParams::new(hosts)
        .unwrap()
        .signed_by(&key, &authority)
        .unwrap();
    let [ca, certificate, key] =
        [authority.pem(), issued.pem(), key.serialize_pem()].map(|it| BASE64_STANDARD.encode(it));
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "type": "kubernetes.io/tls",
                        "metadata": {"name": request["spec"]["secretName"], "namespace": HOME},
                        "data": {"ca.crt": ca, "tls.crt": certificate, "tls.key": key}});
    cluster.replace(&secret).assert_ok();

    let manager = Pod::of_deployment(cluster, HOME, "holdfast-manager");
    let bundle = || {
        decoded(
            &cluster.get(&admission(VALIDATING, "holdfast")).assert_ok()["webhooks"][0]["clientConfig"]
                ["caBundle"],
        )
    };
    wait_until("the new CA is trusted", || {
        bundle().contains(&authority.pem())
    });
    await_refusal(cluster);
    serve.refresh(cluster);
    wait_until("the old CA is retired", || bundle() == authority.pem());
    await_refusal(cluster);
    manager
}

#[test]
fn other_policies_make_other_pods() {
    let templates = |name| {
        let mut command = tool(env!("CARGO_BIN_EXE_holdfast"));
        command.args(["install", "--dry-run", "--policies", "-"]);
        let mut printed = objects_in(&run(&mut command, &freezing(name).to_string()).assert_ok());
        printed.retain(|it| it["kind"] == "Deployment");
        [0, 1].map(|index| printed[index]["spec"]["template"].take())
    };
    assert_eq!(templates("a"), templates("a"));
    for (before, after) in templates("a").into_iter().zip(templates("b")) {
        assert_ne!(before, after);
    }
}

#[test]
fn printed_manifests_come_with_their_cautions() {
    let mut command = tool(env!("CARGO_BIN_EXE_holdfast"));
    command.args(["install", "--dry-run", "-n", "shared", "--policies"]);
    let printed = run(
        command
            .arg(example("database/crd.yaml"))
            .arg("--packs=none"),
        "",
    );
    for caution in [
        "only restricted pods to shared",
        "deletes all their objects",
    ] {
        assert!(printed.stderr.contains(caution), "{printed:?}");
    }
}
