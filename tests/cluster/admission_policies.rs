//! Random policies, bindings and writes get the same answer from `check` and from a real API server.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::{Cluster, Reply, crd, eventually, path_of, run};

const GROUP: &str = "plain.example";
const POLICIES: usize = 150;
const WRITES: [&str; 4] = ["create", "update", "status", "delete"];

/// The first choice is as likely as all the others together, and then some.
fn mostly(rng: &mut Rng, choices: Value) -> Value {
    let choices = choices.as_array().unwrap();
    choices[if rng.u8(..3) > 0 {
        0
    } else {
        rng.usize(..choices.len())
    }]
    .clone()
}

fn any(rng: &mut Rng, choices: Value) -> Value {
    rng.choice(choices.as_array().unwrap()).unwrap().clone()
}

fn rule(rng: &mut Rng, name: &str) -> Value {
    json!({
        "apiGroups": mostly(rng, json!([[GROUP], ["*"], [""]])),
        "apiVersions": mostly(rng, json!([["*"], ["v1"], ["v2"], ["v2"], ["v3"]])),
        "operations": mostly(rng, json!([["*"], ["UPDATE"], ["CREATE", "DELETE"]])),
        "resources": mostly(rng, json!([["*/*"], ["*"], ["things"], ["things/*"], ["*/status", "globes"]])),
        "resourceNames": mostly(rng, json!([[], [], [name], ["other"]])),
        "scope": mostly(rng, json!(["*", "Cluster", "Namespaced"])),
    })
}

fn match_resources(rng: &mut Rng, name: &str, rules: usize) -> Value {
    let not_prod =
        json!({"matchExpressions": [{"key": "env", "operator": "NotIn", "values": ["prod"]}]});
    json!({
        "resourceRules": (0..rules).map(|_| rule(rng, name)).collect::<Value>(),
        "excludeResourceRules": (0..usize::from(rng.u8(..8) == 0)).map(|_| rule(rng, name)).collect::<Value>(),
        "matchPolicy": mostly(rng, json!([null, "Exact"])),
        "namespaceSelector": mostly(rng, json!([null, null, {"matchLabels": {"env": "prod"}}, not_prod])),
        "objectSelector": mostly(rng, json!([null, {"matchLabels": {"env": "prod"}}])),
    })
}

fn validation(rng: &mut Rng) -> Value {
    json!({
        "expression": any(rng, json!([
            "false", "false", "true", "object.spec.n > 1", "oldObject == null", "variables.broken == 1", "variables.broken == 1 || true",
            "has(variables.broken)", "variables.maybe.?n.hasValue()", "variables.a__b__c == 1", "variables.?version.orValue('') == 'v2'", "params.spec.max > 1", "params == null", "object.status.n == 1",
            "namespaceObject.metadata.labels.env == 'prod'", "object.metadata.generation == 1", "request.namespace == 'dev'",
        ])),
        "message": any(rng, json!([null, "static ", "other"])),
        "messageExpression": any(rng, json!([
            null, "' '", "'a\\nb'", "string(variables.broken)", "'for ' + params.metadata.name", "object.apiVersion + ' ' + variables.version",
            "'%s %s %s'.format([request.operation, dyn(request.requestResource), request.?subResource.orValue('-')])",
            "'%s %s %s'.format([namespaceObject.metadata.labels, dyn(namespaceObject.spec), dyn(namespaceObject.status)])",
        ])),
    })
}

/// A policy and its binding, for the objects that are labelled with its name.
fn policy(rng: &mut Rng, name: &str) -> [Value; 2] {
    let rules = [rng.usize(1..3), usize::from(rng.u8(..4) == 0)];
    let [mut constraints, resources] = rules.map(|rules| match_resources(rng, name, rules));
    constraints["objectSelector"] = json!({"matchLabels": {"for": name}});
    let condition = |name, rng: &mut Rng| json!({"name": name, "expression": mostly(rng, json!(["true", "false", "object.nope == 1", "params != null", "namespaceObject == null"]))});
    let policy = json!({
        "matchConstraints": constraints,
        "failurePolicy": mostly(rng, json!([null, "Ignore", "Ignore"])),
        "paramKind": {"apiVersion": format!("{GROUP}/v1"), "kind": any(rng, json!(["Thing", "Thing", "Globe"]))},
        "matchConditions": [condition("a", rng), condition("b", rng)],
        "variables": [{"name": "broken", "expression": "object.nope"}, {"name": "version", "expression": "request.kind.version"},
                      {"name": "maybe", "expression": "object.?spec"}, {"name": "a__b__c", "expression": "1"}],
        "validations": [validation(rng), validation(rng)],
        "auditAnnotations": [{"key": "k", "valueExpression": mostly(rng, json!(["null", "'a'", "string(object.nope)"]))}],
    });
    let mut reference = any(
        rng,
        json!([{"name": "low"}, {"name": "low"}, {"name": "none"}, {"selector": {"matchLabels": {"param": "yes"}}}]),
    );
    reference["namespace"] = mostly(rng, json!([null, "prod"]));
    reference["parameterNotFoundAction"] = any(rng, json!(["Allow", "Deny"]));
    let binding = json!({
        "policyName": name,
        "matchResources": resources,
        "paramRef": any(rng, json!([null, reference])),
        "validationActions": any(rng, json!([["Deny"], ["Deny", "Audit"], ["Warn"], ["Warn"], ["Audit"]])),
    });
    [("ValidatingAdmissionPolicy", policy), ("ValidatingAdmissionPolicyBinding", binding)].map(|(kind, spec)| {
        json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": name}, "spec": spec})
    })
}

/// A Thing in a namespace, or else a Globe.
fn object(name: &str, namespace: &Value, labels: Value, spec: Value) -> Value {
    let kind = if namespace.is_null() {
        "Globe"
    } else {
        "Thing"
    };
    let mut object = json!({"apiVersion": format!("{GROUP}/v1"), "kind": kind, "spec": spec});
    json_patch::merge(
        &mut object,
        &json!({"metadata": {"name": name, "namespace": namespace, "labels": labels}}),
    );
    object
}

/// Returns the CRDs, and the other objects.
fn set_up(cluster: &Cluster) -> [Vec<Value>; 2] {
    let crds = [("Thing", "Namespaced"), ("Globe", "Cluster")].map(|(kind, scope)| {
        let mut crd = crd(GROUP, kind);
        let first = crd["spec"]["versions"][0].clone();
        let mut second = first.clone();
        json_patch::merge(&mut second, &json!({"name": "v2", "storage": false}));
        json_patch::merge(
            &mut crd["spec"],
            &json!({"scope": scope, "versions": [first, second]}),
        );
        cluster.establish(&crd);
        crd
    });
    let namespace = |name| json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": {"env": name}}});
    let mut facts = vec![namespace("prod"), namespace("dev")];
    for (name, namespace, max) in [
        ("low", json!("prod"), 1),
        ("high", json!("prod"), 9),
        ("low", Value::Null, 1),
    ] {
        facts.push(object(
            name,
            &namespace,
            json!({"param": "yes"}),
            json!({"max": max}),
        ));
    }
    for fact in &facts {
        cluster.create(fact).assert_ok();
    }
    [crds.into(), facts]
}

fn dry_run(cluster: &Cluster, write: &str, object: &Value) -> Reply {
    let path = path_of(object);
    let (method, path) = match write {
        "create" => ("POST", path.rsplit_once('/').unwrap().0.into()),
        "update" => ("PUT", path),
        "status" => ("PUT", path + "/status"),
        _ => return cluster.request("DELETE", &format!("{path}?dryRun=All"), None),
    };
    cluster.request(method, &format!("{path}?dryRun=All"), Some(object))
}

/// The server names one denial, and errors in its own words.
fn difference(reply: &Reply, result: &Value) -> Option<String> {
    let messages = |key: &str| -> Vec<String> {
        let found = result[key]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["message"].as_str().unwrap());
        found
            .map(|it| it.split(" in error").next().unwrap().replace('"', ""))
            .collect()
    };
    let said = |theirs: &str, ours: &String| theirs.replace(['\\', '"'], "").contains(ours);
    let (denials, warnings) = (messages("violations"), messages("warnings"));
    let agrees = reply.is_ok() == result["allowed"]
        && (reply.is_ok() || denials.iter().any(|ours| said(&reply.message(), ours)))
        && warnings
            .iter()
            .all(|ours| reply.warnings.iter().any(|theirs| said(theirs, ours)))
        && reply
            .warnings
            .iter()
            .all(|theirs| warnings.iter().any(|ours| said(theirs, ours)));
    (!agrees).then(|| {
        format!(
            "server: {} {} {:?}\nholdfast: {result}",
            reply.code, reply.body["message"], reply.warnings
        )
    })
}

#[test]
fn random_policies_and_writes_get_the_same_answer() {
    let seed = std::env::var("HOLDFAST_TEST_SEED").map_or(1, |seed| seed.parse().unwrap());
    let (mut rng, cluster) = (Rng::with_seed(seed), Cluster::start());
    let write_list = |name: &str, items: &[Value]| {
        cluster.write(
            name,
            &json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string(),
        )
    };
    let [crds, facts] = set_up(&cluster);
    let (mut policies, mut stored, mut changed, mut fresh) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for name in (0..POLICIES).map(|n| format!("p{n}")) {
        policies.push(policy(&mut rng, &name));
        let namespace = any(&mut rng, json!(["prod", "prod", "dev", null]));
        let mut version = |called: &str| {
            let labels = json!({"for": name, "env": any(&mut rng, json!(["prod", "dev"]))});
            object(called, &namespace, labels, json!({"n": rng.u8(1..3)}))
        };
        let old = cluster.create(&version(&name)).assert_ok();
        let mut new = old.clone();
        json_patch::merge(&mut new, &version(&name));
        new["status"] = json!({"n": 1});
        fresh.push(version(&format!("{name}-new")));
        changed.push(new);
        stored.push(old);
    }
    // The server takes policies in as a whole, so once the last one holds they all do.
    let mut last = policy(&mut rng, "last");
    last[0]["spec"] = json!({"validations": [{"expression": "false", "message": "in force"}], "matchConstraints": {"resourceRules": [
        {"apiGroups": [GROUP], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["globes"], "resourceNames": ["last"]}]}});
    last[1]["spec"] = json!({"policyName": "last", "validationActions": ["Deny"]});
    for document in policies.iter().flatten().chain(&last) {
        cluster.create(document).assert_ok();
    }
    let probe = object("last", &Value::Null, json!({}), json!({}));
    eventually("the policies are in force", || {
        dry_run(&cluster, "create", &probe).refused("in force")
    });

    write_list("policies.json", &[crds, policies.concat()].concat());
    write_list("facts.json", &facts);
    write_list("old.json", &stored);
    let (mut denied, mut warned) = (0, 0);
    for (write, objects) in WRITES
        .into_iter()
        .zip([&fresh, &changed, &changed, &stored])
    {
        write_list("new.json", if write == "delete" { &[] } else { objects });
        let mut command = cluster.holdfast(&[
            "check",
            "-o",
            "json",
            "--policies",
            "policies.json",
            "--facts",
            "facts.json",
            "--old",
            "old.json",
            "new.json",
        ]);
        command.args(match write {
            "status" => &["--subresource", "status"][..],
            "delete" => &["--prune"],
            _ => &[],
        });
        let report: Value = serde_json::from_str(&run(&mut command, "").stdout).unwrap();
        assert_eq!(report["errors"], json!([]));
        for (object, policy) in objects.iter().zip(&policies) {
            let mut results = report["results"].as_array().unwrap().iter();
            let result = results
                .find(|it| it["name"] == object["metadata"]["name"])
                .unwrap();
            let reply = dry_run(&cluster, write, object);
            let difference = difference(&reply, result);
            assert!(
                difference.is_none(),
                "seed {seed}, {write}\n{}\n{}\n{object}",
                difference.unwrap(),
                json!(policy)
            );
            denied += usize::from(!reply.is_ok());
            warned += usize::from(!reply.warnings.is_empty());
        }
    }
    println!(
        "seed {seed}: {} writes, {denied} denied, {warned} with warnings",
        WRITES.len() * POLICIES
    );
    assert!(
        denied > 20 && warned > 20,
        "the policies match too little to show anything"
    );
}

/// The kind of such a request is `autoscaling/v1 Scale`, but rules name `apps` and `deployments`.
#[test]
fn the_webhook_judges_a_subresource_with_watched_params() {
    let cluster = Cluster::start();
    cluster.write("policy.yaml", SCALE_POLICY);
    let limits = |max| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "limits", "namespace": "default"}, "data": {"max": max}});
    cluster.create(&limits("3")).assert_ok();
    cluster
        .kubectl(&["create", "deployment", "web", "--image=web"])
        .assert_ok();
    let _dev = cluster.dev(&[
        "--enforce",
        "webhook",
        "--packs",
        "none",
        "--policies",
        "policy.yaml",
    ]);
    let scale = |replicas: u8| {
        cluster.patch(
            "/apis/apps/v1/namespaces/default/deployments/web/scale",
            &json!({"spec": {"replicas": replicas}}),
        )
    };
    scale(3).assert_ok();
    let reply = scale(4);
    assert_eq!(reply.code, 403);
    reply.assert_refused("at most 3 for Scale of apps");
    cluster.replace(&limits("5")).assert_ok();
    eventually("the new limit holds", || scale(4).ok());
}

const SCALE_POLICY: &str = "\
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: scale}
spec:
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints:
    resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [UPDATE], resources: [deployments/scale]}]
  validations:
    - expression: object.spec.replicas <= int(params.data.max)
      messageExpression: \"'at most %s for %s of %s'.format([params.data.max, request.kind.kind, request.resource.group])\"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: scale}
spec:
  policyName: scale
  validationActions: [Deny]
  paramRef: {name: limits, parameterNotFoundAction: Deny}
";
