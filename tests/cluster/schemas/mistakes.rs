//! Makes one seeded change to each of many valid objects, and compares `check`'s verdict with the server's.

use std::collections::HashMap;

use fastrand::Rng;
use serde_json::{Value, json};

use super::built_in::{SERVER_ALONE, read_yaml};
use super::{check, items, list, text, try_write};
use crate::support::{Cluster, repository};

const TEXTS: [&str; 12] = [
    "",
    "web",
    "Web_1",
    "a.b",
    "-a",
    "8080",
    "/data",
    "../up",
    "a/b",
    "*",
    "10.0.0.300",
    "150%",
];
const NUMBERS: [i64; 7] = [-1, 0, 1, 2, 101, 65_536, 2_147_483_647];
/// Refusals that depend on what the cluster holds, or on how it is set up.
const ABOUT_THE_CLUSTER: [&str; 5] = [
    "allocate",
    "valid range",
    "valid ports",
    "not configured",
    "serviceAccountName is not set",
];
/// A dry run takes such a port, and a real write doesn't.
const UNALLOCATABLE: &str = "range of node ports";
/// For a Pod this warning is not modelled, as docs/reference/built-in-kinds.md says.
const APP_ARMOR_ANNOTATION: &str = "container.apparmor.security.beta.kubernetes.io";
/// Their names follow from their specs, so the cases can't be told apart by name.
const NAMED_BY_SPEC: [&str; 2] = ["APIService", "IPAddress"];
/// Stored copies of these would clash with each other, or judge the other objects.
const NOT_STORED: [&str; 4] = ["LimitRange", "ResourceQuota", "Service", "ServiceCIDR"];

struct Case {
    title: String,
    valid: Value,
    changed: Value,
}

/// Every value below `pointer`, but for what tells one object from another.
fn places(value: &Value, pointer: &str, found: &mut Vec<String>) {
    let fields = value
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, it)| (key.replace('/', "~1"), it));
    let listed = items(value)
        .iter()
        .enumerate()
        .map(|(index, it)| (index.to_string(), it));
    for (step, child) in fields.chain(listed) {
        let pointer = format!("{pointer}/{step}");
        if !["/apiVersion", "/kind", "/metadata", "/metadata/name"].contains(&&*pointer) {
            found.push(pointer.clone());
        }
        places(child, &pointer, found);
    }
}

/// A patch that drops the value, gives it another, repeats an item, or borrows from the next item.
fn mistake(object: &Value, path: &str, random: &mut Rng) -> Value {
    let value = object.pointer(path).unwrap();
    let other = match value {
        _ if random.u8(..4) == 0 => return json!({"op": "remove", "path": path}),
        Value::String(_) if random.u8(..8) == 0 => json!("x".repeat(64)),
        Value::String(_) => json!(random.choice(TEXTS)),
        Value::Number(_) => json!(random.choice(NUMBERS)),
        Value::Bool(value) => json!(!value),
        Value::Array(all) if all.len() > 1 && random.bool() => {
            let mut mixed = all[1].clone();
            json_patch::merge(&mut mixed, &all[0]);
            json!([mixed])
        }
        Value::Array(all) => json!([all, &all[..all.len().min(1)]].concat()),
        _ => json!({}),
    };
    json!({"op": "replace", "path": path, "value": other})
}

fn cases(objects: &[&Value], name: &str, count: usize, seed: u64) -> Vec<Case> {
    let (mut random, mut sites) = (Rng::with_seed(seed), Vec::new());
    for object in objects {
        let mut found = Vec::new();
        places(object, "", &mut found);
        sites.extend(found.into_iter().map(|pointer| (*object, pointer)));
    }
    let case = |number| {
        let (object, pointer) = random.choice(&sites).unwrap();
        let (mut valid, patch) = ((*object).clone(), mistake(object, pointer, &mut random));
        let title = format!("{} {} {patch}", valid["kind"], valid["metadata"]["name"]);
        valid["metadata"]["name"] = format!("{name}{number}").into();
        let mut changed = valid.clone();
        json_patch::patch(&mut changed, &[serde_json::from_value(patch).unwrap()]).unwrap();
        Case {
            title,
            valid,
            changed,
        }
    };
    (0..count).map(case).collect()
}

fn collection(cluster: &Cluster, (api_version, kind): (&str, &str)) -> String {
    let root = format!(
        "/{}/{api_version}",
        if api_version == "v1" { "api" } else { "apis" }
    );
    let served = cluster.get(&root).assert_ok();
    let resource = items(&served["resources"])
        .iter()
        .find(|it| it["kind"] == kind)
        .unwrap();
    let scope = if resource["namespaced"] == true {
        "/namespaces/default"
    } else {
        ""
    };
    format!("{root}{scope}/{}", text(&resource["name"]))
}

/// Returns how many the server refused, and how many it took.
fn creates(cluster: &Cluster, cases: &[Case], wrong: &mut Vec<String>) -> [usize; 2] {
    let objects: Vec<Value> = cases.iter().map(|case| case.changed.clone()).collect();
    let (mut tally, mut collections) = ([0, 0], HashMap::new());
    for (case, result) in cases.iter().zip(check(cluster, &[], &[], &objects, &[])) {
        let kind = (text(&case.valid["apiVersion"]), text(&case.valid["kind"]));
        let collection = collections
            .entry(kind)
            .or_insert_with(|| collection(cluster, kind));
        let needs_real_write = result["violations"].to_string().contains(UNALLOCATABLE);
        let reply = match needs_real_write {
            true => cluster.request("POST", collection, Some(&case.changed)),
            false => try_write(cluster, "POST", collection, &case.changed),
        };
        let said = reply.message();
        let is_about_the_cluster =
            !needs_real_write && ABOUT_THE_CLUSTER.iter().any(|it| said.contains(it));
        if !reply.is_ok() && (is_about_the_cluster || !matches!(reply.code, 400 | 422)) {
            continue;
        }
        tally[usize::from(reply.is_ok())] += 1;
        let has_same_warnings = || {
            let is_modelled = |it: &&String| kind.1 != "Pod" || !it.contains(APP_ARMOR_ANNOTATION);
            items(&result["warnings"]).len() == reply.warnings.iter().filter(is_modelled).count()
        };
        if result["allowed"] != reply.is_ok() || reply.is_ok() && !has_same_warnings() {
            wrong.push(format!(
                "{}\n  server: {said} {:?}\n  holdfast: {} {}",
                case.title, reply.warnings, result["violations"], result["warnings"]
            ));
        }
    }
    tally
}

fn updates(cluster: &Cluster, cases: &[Case], side: &str, wrong: &mut Vec<String>) -> [usize; 2] {
    let apply = |objects: &[Value], flag: &str| {
        let server_side = format!("--server-side={}", side == "server");
        let command = [
            "apply",
            SERVER_ALONE,
            &server_side,
            flag,
            "--output=name",
            "-f",
            "-",
        ];
        cluster.kubectl_with(&command, &list(objects))
    };
    let old: Vec<Value> = cases.iter().map(|case| case.valid.clone()).collect();
    let new: Vec<Value> = cases.iter().map(|case| case.changed.clone()).collect();
    apply(&old, "--dry-run=none").assert_ok();
    let applied = apply(&new, "--dry-run=server");
    let mut tally = [0, 0];
    for (case, result) in cases
        .iter()
        .zip(check(cluster, &[], &old, &new, &["--apply", side]))
    {
        // The pack warns where only the live object can decide.
        if result["allowed"] == true
            && items(&result["warnings"])
                .iter()
                .any(|it| it["policy"] != "kubernetes")
        {
            continue;
        }
        let passed = applied
            .stdout
            .contains(&format!("/{}\n", text(&case.changed["metadata"]["name"])));
        tally[usize::from(passed)] += 1;
        if result["allowed"] != passed {
            wrong.push(format!(
                "{side}-side update {}: {}\n  holdfast: {}",
                result["name"], case.title, result["violations"]
            ));
        }
    }
    tally
}

#[test]
fn objects_with_one_mistake_get_the_servers_verdict() {
    let cluster = Cluster::start_with(&["--allow-privileged=true"]);
    let objects = read_yaml(&cluster, &repository("tests/cluster/schemas/mistakes.yaml"));
    let without = |kinds: &[&str]| -> Vec<&Value> {
        objects
            .iter()
            .filter(|it| !kinds.contains(&text(&it["kind"])))
            .collect()
    };
    let as_given = |object: &Value| Case {
        title: format!("{} as given", object["kind"]),
        valid: object.clone(),
        changed: object.clone(),
    };

    let mut wrong = Vec::new();
    let given = creates(
        &cluster,
        &Vec::from_iter(objects.iter().map(as_given)),
        &mut wrong,
    );
    assert_eq!(
        given,
        [0, objects.len()],
        "the server takes every object as it is given"
    );

    let node_port = |number: i64| {
        let service = json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": format!("port{number}")},
                             "spec": {"type": "NodePort", "ports": [{"port": 80, "nodePort": number}]}});
        as_given(&service)
    };
    let ports = [-1, 30_080, 65_536].map(node_port);
    assert_eq!(creates(&cluster, &ports, &mut wrong), [2, 1]);

    let storable = without(&[&NAMED_BY_SPEC[..], &NOT_STORED].concat());
    let tallies = [
        creates(
            &cluster,
            &cases(&without(&NAMED_BY_SPEC), "new", 1500, 1),
            &mut wrong,
        ),
        updates(
            &cluster,
            &cases(&storable, "client", 150, 2),
            "client",
            &mut wrong,
        ),
        updates(
            &cluster,
            &cases(&storable, "server", 150, 3),
            "server",
            &mut wrong,
        ),
    ];
    println!("refused and taken, of creates and of each kind of update: {tallies:?}");
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(
        tallies.as_flattened().iter().all(|count| *count > 20),
        "{tallies:?}"
    );
}
