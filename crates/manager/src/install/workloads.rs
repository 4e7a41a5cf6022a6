//! The Deployments, and what stands in front of `serve`.

use holdfast_cluster::{OWNER_LABEL, kinds};
use holdfast_policy::engine::Share;
use serde_json::{Value, json};

use super::installation::{Component, Installation, with};
use crate::names;

const POLICIES_FOLDER: &str = "/etc/holdfast/policies";
/// Changed policies roll the pods, so that a finished rollout shows that they are in force.
const DIGEST_ANNOTATION: &str = "holdfast.dev/policies-sha256";
const TLS_FOLDER: &str = "/etc/holdfast/tls";

pub fn manifests(installation: &Installation) -> Vec<Value> {
    let mut manifests = Vec::new();
    for &component in installation.components() {
        let object =
            |kind, fields| installation.object(component, &kind, &installation.namespace, &fields);
        if component == Component::Serve {
            let port = json!({"name": names::PORT_NAME, "port": names::SERVICE_PORT, "targetPort": names::PORT_NAME});
            manifests.push(object(
                kinds::SERVICE,
                json!({
                "metadata": {"name": names::SERVICE},
                "spec": {"selector": component.labels(), "ports": [port]}}),
            ));
            manifests.push(object(
                kinds::DISRUPTION_BUDGET,
                json!({"spec": {
                "selector": {"matchLabels": component.labels()},
                "maxUnavailable": 1,
                // Otherwise broken replicas would block the draining of a node.
                "unhealthyPodEvictionPolicy": "AlwaysAllow"}}),
            ));
        }
        manifests.push(object(
            kinds::DEPLOYMENT,
            json!({"spec": deployment(installation, component)}),
        ));
    }
    manifests
}

/// What sets one component's pods apart.
struct Parts {
    replicas: u8,
    ops_port: u16,
    flags: Vec<(&'static str, String)>,
    switch: Option<&'static str>,
    ports: Vec<Value>,
    /// Each with its mount path.
    volumes: Vec<(Value, &'static str)>,
    placement: Value,
}

fn serve(installation: &Installation) -> Parts {
    // The CA's key stays out of the pods that face the network.
    let items = ["tls.crt", "tls.key"].map(|key| json!({"key": key, "path": key}));
    Parts {
        replicas: 2,
        ops_port: 8080,
        flags: vec![
            ("--listen", format!("[::]:{}", installation.port)),
            ("--tls-cert", format!("{TLS_FOLDER}/tls.crt")),
            ("--tls-key", format!("{TLS_FOLDER}/tls.key")),
        ],
        switch: (installation.share() == Share::BesideVaps).then_some("--beside-vaps"),
        ports: vec![json!({"name": names::PORT_NAME, "containerPort": installation.port})],
        volumes: vec![(
            json!({"name": "tls", "secret": {"secretName": names::SECRET, "items": items}}),
            TLS_FOLDER,
        )],
        placement: json!({"topologySpreadConstraints": [{
            "maxSkew": 1, "topologyKey": "kubernetes.io/hostname", "whenUnsatisfiable": "ScheduleAnyway",
            "labelSelector": {"matchLabels": Component::Serve.labels()}}]}),
    }
}

fn manager(installation: &Installation) -> Parts {
    Parts {
        replicas: 1,
        ops_port: 8081,
        flags: vec![
            ("--namespace", installation.namespace.clone()),
            ("--enforce", installation.enforce.name().into()),
        ],
        switch: Some("--spare-control-plane"),
        ports: Vec::new(),
        volumes: Vec::new(),
        placement: json!({}),
    }
}

fn deployment(installation: &Installation, component: Component) -> Value {
    let mut parts = match component {
        Component::Serve => serve(installation),
        Component::Manager => manager(installation),
    };
    parts
        .flags
        .push(("--ops-listen", format!("[::]:{}", parts.ops_port)));
    parts.flags.push(("--policies", POLICIES_FOLDER.into()));
    parts
        .ports
        .push(json!({"name": "ops", "containerPort": parts.ops_port}));
    parts.volumes.push((
        json!({"name": "policies", "configMap": {"name": names::POLICIES}}),
        POLICIES_FOLDER,
    ));

    let mut args = vec![component.command()];
    args.extend(parts.switch);
    args.extend(parts.flags.iter().flat_map(|(flag, value)| [*flag, value]));
    args.extend(installation.rule_flags.iter().map(String::as_str));
    let mounts = parts
        .volumes
        .iter()
        .map(|(volume, path)| json!({"name": volume["name"], "mountPath": path, "readOnly": true}));
    let container = json!({
        "name": component.command(),
        "image": installation.image,
        "args": args,
        "ports": parts.ports,
        "livenessProbe": {"httpGet": {"path": "/healthz", "port": "ops"}, "timeoutSeconds": 5},
        "readinessProbe": {"httpGet": {"path": "/readyz", "port": "ops"}, "timeoutSeconds": 2, "periodSeconds": 2},
        "resources": {"requests": {"cpu": "20m", "memory": "32Mi"}, "limits": {"memory": "512Mi"}},
        "securityContext": {"allowPrivilegeEscalation": false, "readOnlyRootFilesystem": true, "capabilities": {"drop": ["ALL"]}},
        "volumeMounts": Vec::from_iter(mounts),
    });
    let pod = json!({
        "serviceAccountName": component.name(),
        "securityContext": {"runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}},
        "containers": [container],
        "volumes": Vec::from_iter(parts.volumes.iter().map(|(volume, _)| volume)),
    });
    let labels = with(
        component.labels(),
        &json!({OWNER_LABEL: installation.owner.label()}),
    );
    let digest = installation
        .policies_digest()
        .map(|it| json!({DIGEST_ANNOTATION: it}));
    json!({
        "replicas": parts.replicas,
        "selector": {"matchLabels": component.labels()},
        "strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxUnavailable": 0, "maxSurge": 1}},
        "template": {
            "metadata": with(json!({"labels": labels}), &json!({"annotations": digest})),
            "spec": with(pod, &parts.placement)},
    })
}
