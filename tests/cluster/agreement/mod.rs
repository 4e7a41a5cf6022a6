//! The engine and the rendered ValidatingAdmissionPolicies give one verdict, in the same words.

mod generate;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::{Cluster, Reply, eventually, path_of, run};

const POLICIES: usize = 40;
const OBJECTS_EACH: usize = 12;

/// One kind of write, for every object.
struct Round {
    method: &'static str,
    subresource: &'static str,
    flags: &'static [&'static str],
}

const ROUNDS: [Round; 6] = [
    Round {
        method: "POST",
        subresource: "",
        flags: &[],
    },
    Round {
        method: "PUT",
        subresource: "",
        flags: &["--old=old.json"],
    },
    Round {
        method: "PUT",
        subresource: "",
        flags: &["--old=old.json"],
    },
    Round {
        method: "PUT",
        subresource: "",
        flags: &["--old=old.json"],
    },
    Round {
        method: "PUT",
        subresource: "/status",
        flags: &["--old=old.json", "--subresource=status"],
    },
    Round {
        method: "DELETE",
        subresource: "",
        flags: &["--old=old.json", "--prune"],
    },
];

#[test]
fn random_policies_and_edits_get_the_same_answer() {
    let seed = std::env::var("HOLDFAST_TEST_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut rng = Rng::with_seed(seed);
    let cluster = Cluster::start();
    cluster.install_crd("example.com", "Thing");
    let policies: Vec<_> = (0..POLICIES)
        .map(|n| generate::policy(&mut rng, &format!("p{n}")))
        .collect();
    // Stored before any policy is in force, so that old objects break rules too.
    let stored: Vec<_> = (0..POLICIES * OBJECTS_EACH)
        .map(|n| store(&cluster, &mut rng, n))
        .collect();
    cluster.write("old.json", &list(&stored));
    cluster.write("policies.json", &list(&policies));
    enforce(&cluster);

    let (mut denials, mut same_words, mut disagreements) = (0, 0, Vec::new());
    for round in ROUNDS {
        let written: Vec<_> = stored
            .iter()
            .map(|old| edited(&mut rng, old, &round))
            .collect();
        let offline = check(&cluster, &round, &written);
        for (n, (old, new)) in stored.iter().zip(&written).enumerate() {
            let result = offline
                .iter()
                .find(|it| it["name"] == new["metadata"]["name"])
                .unwrap();
            let reply = write(&cluster, &round, new);
            denials += usize::from(!reply.is_ok());
            // The generated conditions read `spec.a`, and fail without it.
            let guard_may_fail = [old, new].iter().any(|it| it["spec"].get("a").is_none());
            match compare(result, &reply, guard_may_fail) {
                Ok(worded) => same_words += usize::from(worded),
                Err(fault) => {
                    let content =
                        |it: &Value| json!([it["spec"], it["status"], it["metadata"]["labels"]]);
                    let (policy, old, new) =
                        (&policies[n % POLICIES]["spec"], content(old), content(new));
                    disagreements.push(format!(
                        "{fault}\n{} {}\n{policy}\nold {old}\nnew {new}",
                        round.method, round.subresource
                    ));
                }
            }
        }
    }
    let writes = stored.len() * ROUNDS.len();
    println!(
        "seed {seed}: {writes} writes, {denials} denied, {same_words} of them compared word for word"
    );
    assert!(
        disagreements.is_empty(),
        "{} disagree:\n{}",
        disagreements.len(),
        disagreements[..disagreements.len().min(5)].join("\n\n")
    );
    assert!(
        same_words > writes / 20 && denials < writes / 2,
        "the cases are lopsided"
    );
}

fn list(items: &[Value]) -> String {
    json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string()
}

fn store(cluster: &Cluster, rng: &mut Rng, n: usize) -> Value {
    let content = generate::content(rng);
    let release = generate::pick(rng, &["true", "false"]);
    let metadata = json!({"name": format!("t{n}"), "namespace": "default", "labels": {"policy": format!("p{}", n % POLICIES)},
        "annotations": {"holdfast.dev/allow-delete": release}});
    let thing = json!({"apiVersion": "example.com/v1", "kind": "Thing", "metadata": metadata, "spec": content["spec"]});
    let mut created = cluster.create(&thing).assert_ok();
    created["status"] = content["status"].clone();
    cluster
        .request(
            "PUT",
            &format!("{}/status", path_of(&thing)),
            Some(&created),
        )
        .assert_ok()
}

fn enforce(cluster: &Cluster) {
    let last = json!({"apiVersion": "holdfast.dev/v1alpha1", "kind": "FieldPolicy", "metadata": {"name": "last"}, "spec": {
        "match": {"group": "", "kind": "ConfigMap", "resource": "configmaps"}, "fields": [{"path": "data", "required": true}]}});
    cluster.write("last.json", &last.to_string());
    let rendered = run(
        &mut cluster.holdfast(&[
            "render",
            "--packs=none",
            "--policies=policies.json",
            "--policies=last.json",
        ]),
        "",
    );
    cluster
        .kubectl_with(
            &["create", "--validate=false", "-f", "-"],
            &rendered.assert_ok(),
        )
        .assert_ok();
    // The server learns of policies and of bindings in the order of their creation.
    let probe = json!({"metadata": {"name": "probe"}});
    eventually("the last policy is in force", || {
        cluster
            .request(
                "POST",
                "/api/v1/namespaces/default/configmaps?dryRun=All",
                Some(&probe),
            )
            .refused("data is required")
    });
}

fn edited(rng: &mut Rng, old: &Value, round: &Round) -> Value {
    let mut new = old.clone();
    if round.method == "POST" {
        new["metadata"] = json!({"name": format!("new-{}", old["metadata"]["name"].as_str().unwrap()),
            "namespace": "default", "labels": old["metadata"]["labels"]});
    } else if rng.u8(..15) == 0 {
        new["metadata"]["labels"] = json!({});
    }
    for _ in 0..rng.usize(1..4) {
        let part = generate::pick(rng, &["spec", "spec", "spec", "status"]);
        generate::edit(rng, &mut new[part]);
    }
    new
}

fn check(cluster: &Cluster, round: &Round, written: &[Value]) -> Vec<Value> {
    cluster.write(
        "new.json",
        &list(if round.method == "DELETE" {
            &[]
        } else {
            written
        }),
    );
    let mut command = cluster.holdfast(&[
        "check",
        "--packs=none",
        "--policies=policies.json",
        "--as=admin",
        "--output=json",
        "new.json",
    ]);
    let finished = run(command.args(round.flags), "");
    assert!(matches!(finished.code, Some(0 | 1)), "{finished:?}");
    serde_json::from_value(
        serde_json::from_str::<Value>(&finished.stdout).unwrap()["results"].take(),
    )
    .unwrap()
}

fn write(cluster: &Cluster, round: &Round, new: &Value) -> Reply {
    let path = match round.method {
        "POST" => "/apis/example.com/v1/namespaces/default/things".into(),
        _ => path_of(new),
    };
    cluster.request(
        round.method,
        &format!("{path}{}?dryRun=All", round.subresource),
        Some(new).filter(|_| round.method != "DELETE"),
    )
}

/// Whether a denial's words could be compared: where an expression fails, the server speaks for itself.
fn compare(offline: &Value, reply: &Reply, guard_may_fail: bool) -> Result<bool, String> {
    let lines = |key: &str| -> Vec<String> {
        let line = |it: &Value| {
            format!(
                "{}: {}",
                it["field"].as_str().unwrap(),
                it["message"].as_str().unwrap()
            )
        };
        offline[key]
            .as_array()
            .unwrap()
            .iter()
            .map(line)
            .filter(|line| !line.contains("is exempt"))
            .collect()
    };
    let (violations, warnings, message) = (lines("violations"), lines("warnings"), reply.message());
    if offline["allowed"] != reply.is_ok() {
        return Err(format!(
            "offline {violations:?}, but the server: {}",
            if reply.is_ok() { "allowed" } else { &message }
        ));
    }
    if warnings.is_empty() != reply.warnings.is_empty() {
        return Err(format!(
            "offline warns {warnings:?}, but the server {:?}",
            reply.warnings
        ));
    }
    let failed = violations
        .iter()
        .any(|line| line.contains("the expression failed"));
    let said = message
        .split_once("denied request: ")
        .map_or("", |(_, said)| said);
    if reply.is_ok() || failed || (guard_may_fail && !said.contains(&violations[0])) {
        return Ok(false);
    }
    // The server takes a map's entries in any order.
    let same = violations.iter().all(|line| said.contains(line))
        && said.len() == violations.join("; ").len();
    if same {
        Ok(true)
    } else {
        Err(format!(
            "offline: {}\nserver:  {said}",
            violations.join("; ")
        ))
    }
}
