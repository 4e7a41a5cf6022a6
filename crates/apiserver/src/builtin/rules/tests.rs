//! What no real server at hand can show: other versions, and faults that only an older server would have stored.

use holdfast_core::{Decision, KubeVersion};
use serde_json::{Value, json};

use crate::Schemas;
use crate::tests::{judge, lines, request};

const NONE: [&str; 0] = [];

fn on(minor: Option<u16>, old: Option<&Value>, new: &Value) -> (Value, Decision) {
    let mut request = request(old.cloned(), new.clone());
    request.kube_version = minor.map(|minor| format!("1.{minor}").parse::<KubeVersion>().unwrap());
    judge(&Schemas::default(), request)
}

fn faults(minor: u16, old: Option<&Value>, new: &Value) -> Vec<String> {
    lines(&on(Some(minor), old, new).1.violations)
}

fn fields(minor: u16, old: Option<&Value>, new: &Value) -> Vec<String> {
    let violations = on(Some(minor), old, new).1.violations;
    violations
        .iter()
        .flat_map(|it| &it.field)
        .map(ToString::to_string)
        .collect()
}

fn object(api_version: &str, kind: &str, spec: Value) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "web"}, "spec": spec})
}

fn workload(kind: &str, pod: Value) -> Value {
    let labels = json!({"app": "web"});
    object(
        "apps/v1",
        kind,
        json!({"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}}),
    )
}

fn pod() -> Value {
    json!({"containers": [{"name": "app", "image": "web:1"}]})
}

fn with(object: &Value, pointer: &str, value: Value) -> Value {
    let (mut object, (parent, key)) = (object.clone(), pointer.rsplit_once('/').unwrap());
    object.pointer_mut(parent).unwrap()[key] = value;
    object
}

#[test]
fn every_fault_of_an_object_is_named_at_its_field() {
    let valid = workload("Deployment", pod());
    assert_eq!(faults(34, None, &valid), NONE);
    let container = json!({"name": "app", "ports": [{"containerPort": 70000}], "volumeMounts": [{"name": "data", "mountPath": "/data"}]});
    let faulty = with(
        &workload("Deployment", json!({"containers": [container]})),
        "/spec/selector/matchLabels/app",
        json!("db"),
    );
    assert_eq!(
        faults(34, None, &faulty),
        [
            r#"spec.template.metadata.labels: Invalid value: {"app":"web"}: `selector` does not match template `labels`"#,
            "spec.template.spec.containers[0].image: Required value",
            "spec.template.spec.containers[0].ports[0].containerPort: Invalid value: 70000: must be between 1 and 65535, inclusive",
            r#"spec.template.spec.containers[0].volumeMounts[0].name: Not found: "data""#,
        ]
    );
}

#[test]
fn a_warning_can_name_a_second_field() {
    let ports = json!([{"containerPort": 80}, {"containerPort": 80}]);
    let decision = on(
        Some(34),
        None,
        &object("v1", "Pod", with(&pod(), "/containers/0/ports", ports)),
    )
    .1;
    assert_eq!(
        lines(&decision.warnings),
        ["spec.containers[0].ports[1]: duplicate port definition with spec.containers[0].ports[0]"]
    );
}

#[test]
fn a_services_name_may_start_with_a_digit_from_1_36() {
    let service = with(
        &object("v1", "Service", json!({"ports": [{"port": 80}]})),
        "/metadata/name",
        json!("3scale"),
    );
    assert_eq!(fields(35, None, &service), ["metadata.name"]);
    assert_eq!(faults(36, None, &service), NONE);
    let assumed = on(None, None, &service).1;
    assert!(assumed.allowed() && lines(&assumed.warnings)[0].contains("1.35 would refuse"));
}

#[test]
fn an_ambiguous_range_is_refused_from_1_36_unless_it_is_stored() {
    let policy = |cidr| {
        object(
            "networking.k8s.io/v1",
            "NetworkPolicy",
            json!({"egress": [{"to": [{"ipBlock": {"cidr": cidr}}]}]}),
        )
    };
    let (ambiguous, other) = (policy("10.0.0.1/8"), policy("10.0.0.2/8"));
    let lenient = on(Some(35), None, &ambiguous).1;
    assert!(lenient.allowed() && lines(&lenient.warnings)[0].contains("is ambiguous"));
    assert!(
        faults(36, None, &ambiguous)[0].contains("must not have bits set beyond the prefix length")
    );
    assert_eq!(faults(36, Some(&ambiguous), &ambiguous), NONE);
    assert_eq!(
        fields(36, Some(&ambiguous), &other),
        ["spec.egress[0].to[0].ipBlock.cidr"]
    );
}

#[test]
fn a_stateful_sets_pod_spec_is_checked_from_1_34_unless_the_stored_one_is_faulty() {
    let (valid, faulty) = (
        workload("StatefulSet", pod()),
        workload("StatefulSet", json!({"containers": [{"name": "app"}]})),
    );
    let image = ["spec.template.spec.containers[0].image"];
    assert_eq!(fields(33, None, &faulty), NONE);
    assert_eq!(fields(34, None, &faulty), image);
    assert_eq!(fields(34, Some(&valid), &faulty), image);
    let scaled = with(&faulty, "/spec/replicas", json!(-1));
    assert_eq!(fields(34, Some(&faulty), &scaled), ["spec.replicas"]);
}

#[test]
fn a_zone_may_stay_in_a_schedule_but_not_come_into_one() {
    let template =
        json!({"spec": {"template": {"spec": with(&pod(), "/restartPolicy", json!("Never"))}}});
    let job = |schedule| {
        object(
            "batch/v1",
            "CronJob",
            json!({"schedule": schedule, "jobTemplate": template}),
        )
    };
    let (plain, zoned) = (job("0 1 * * *"), job("TZ=UTC 0 2 * * *"));
    assert!(faults(34, Some(&plain), &zoned)[0].contains("use timeZone field instead"));
    assert_eq!(faults(34, Some(&job("TZ=UTC 0 1 * * *")), &zoned), NONE);
}

#[test]
fn what_the_server_has_stored_can_make_an_update_invalid() {
    let set = workload("StatefulSet", pod());
    let on_delete = with(&set, "/spec/updateStrategy", json!({"type": "OnDelete"}));
    assert_eq!(faults(34, None, &on_delete), NONE);
    assert!(faults(34, Some(&set), &on_delete)[0].contains("hint: set `rollingUpdate: null`"));

    let service = |key: &str, value| {
        object(
            "v1",
            "Service",
            json!({"ports": [{"port": 80}], key: value}),
        )
    };
    let (headless, balancer) = (
        service("clusterIP", "None"),
        service("type", "LoadBalancer"),
    );
    assert_eq!(faults(34, None, &balancer), NONE);
    assert!(
        faults(34, Some(&headless), &balancer)[0].contains("stays headless until it is recreated")
    );
}

#[test]
fn a_field_behind_a_gate_is_dropped_until_the_gate_is_on() {
    let given = workload(
        "Deployment",
        with(&pod(), "/hostnameOverride", json!("Not a name")),
    );
    let (admitted, decision) = on(Some(34), None, &given);
    assert!(decision.allowed());
    assert_eq!(
        admitted["spec"]["template"]["spec"].get("hostnameOverride"),
        None
    );
    assert_eq!(
        fields(35, None, &given),
        ["spec.template.spec.hostnameOverride"]
    );
}

#[test]
fn a_suspended_jobs_resources_may_change_from_1_36() {
    let job = object(
        "batch/v1",
        "Job",
        json!({"suspend": true, "template": {"spec": with(&pod(), "/restartPolicy", json!("Never"))}}),
    );
    let larger = with(
        &job,
        "/spec/template/spec/containers/0/resources",
        json!({"limits": {"cpu": "2"}}),
    );
    assert_eq!(
        fields(35, Some(&job), &larger),
        ["spec.template.spec.containers[0].resources"]
    );
    assert_eq!(faults(36, Some(&job), &larger), NONE);

    let status = json!({"startTime": "2030-01-01T00:00:00Z", "conditions": [{"type": "Suspended", "status": "True"}]});
    let (started, moved) = (
        with(&job, "/status", status),
        with(
            &job,
            "/spec/template/spec/nodeSelector",
            json!({"pool": "a"}),
        ),
    );
    assert_eq!(fields(35, Some(&started), &moved), ["spec.template"]);
    assert_eq!(faults(36, Some(&started), &moved), NONE);
}

#[test]
fn a_csi_nodes_limit_may_change_from_1_35() {
    let node = |count| {
        object(
            "storage.k8s.io/v1",
            "CSINode",
            json!({"drivers": [{"name": "a", "nodeID": "b", "allocatable": {"count": count}}]}),
        )
    };
    assert_eq!(
        fields(34, Some(&node(1)), &node(2)),
        ["spec.drivers[0].allocatable"]
    );
    assert_eq!(faults(35, Some(&node(1)), &node(2)), NONE);
}

#[test]
fn the_kinds_of_1_37_have_their_rules() {
    let taint = |effect| {
        object(
            "resource.k8s.io/v1",
            "DeviceTaintRule",
            json!({"taint": {"key": "slow", "effect": effect}}),
        )
    };
    assert_eq!(faults(37, None, &taint("None")), NONE);
    assert_eq!(fields(37, None, &taint("Sometimes")), ["spec.taint.effect"]);

    let migration = |name| {
        object(
            "storagemigration.k8s.io/v1",
            "StorageVersionMigration",
            json!({"resource": {"group": "", "resource": name}}),
        )
    };
    assert_eq!(faults(37, None, &migration("secrets")), NONE);
    assert_eq!(
        fields(37, None, &migration("Secrets")),
        ["spec.resource.resource"]
    );

    let bundle = object(
        "certificates.k8s.io/v1",
        "ClusterTrustBundle",
        json!({"signerName": "example.com/ca", "trustBundle": "none"}),
    );
    assert_eq!(
        fields(37, None, &bundle),
        ["metadata.name", "spec.trustBundle"]
    );
    assert_eq!(
        fields(
            37,
            None,
            &with(&bundle, "/metadata/name", json!("example.com:ca:web"))
        ),
        ["spec.trustBundle"]
    );
}

#[test]
fn a_registry_login_is_never_quoted() {
    let secret = |text| json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "web"}, "type": "kubernetes.io/dockercfg", "stringData": {".dockercfg": text}});
    assert_eq!(faults(34, None, &secret("{}")), NONE);
    assert_eq!(
        faults(34, None, &secret("hunter2")),
        [r#"data[.dockercfg]: Invalid value: "<secret contents redacted>": must be a JSON object"#]
    );
}

#[test]
fn a_tests_fragment_is_not_asked_to_be_whole() {
    let mut fragment = request(
        None,
        object("apps/v1", "Deployment", json!({"replicas": 1})),
    );
    assert!(!judge(&Schemas::default(), fragment.clone()).1.allowed());
    fragment.is_partial = true;
    assert!(judge(&Schemas::default(), fragment).1.allowed());
}
