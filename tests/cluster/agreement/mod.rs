//! The engine and the rendered ValidatingAdmissionPolicies give one verdict, in the same words.

mod extremes;
mod generate;
mod words;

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
    enforce(&cluster, "policies.json");

    let (mut denials, mut compared, mut disagreements) = (0, [0; 2], Vec::new());
    let mut with_values = 0;
    for round in ROUNDS {
        let written: Vec<_> = stored
            .iter()
            .zip(policies.iter().cycle())
            .map(|(old, policy)| edited(&mut rng, old, &policy["spec"], &round))
            .collect();
        let offline = check(&cluster, &round, &written);
        for (n, (old, new)) in stored.iter().zip(&written).enumerate() {
            let result = offline
                .iter()
                .find(|it| it["name"] == new["metadata"]["name"])
                .unwrap();
            let reply = write(&cluster, &round, new);
            denials += usize::from(!reply.is_ok());
            with_values += usize::from(reply.message().contains(", now "));
            let is_fragile = policies[n % POLICIES]
                .to_string()
                .contains(generate::FRAGILE);
            let guard_fails =
                is_fragile && [old, new].iter().any(|it| it["spec"].get("a").is_none());
            match words::compare(result, &reply, guard_fails) {
                Ok(texts) => (0..2).for_each(|kind| compared[kind] += texts[kind]),
                Err(fault) => {
                    let content = |it: &Value| {
                        json!([
                            it["spec"],
                            it["status"],
                            it["metadata"]["labels"],
                            it["metadata"]["finalizers"],
                            it["metadata"]["deletionTimestamp"]
                        ])
                    };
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
        "seed {seed}: {writes} writes, {denials} denied, {with_values} with values; {} denials and {} warnings compared word for word",
        compared[0], compared[1]
    );
    assert!(
        disagreements.is_empty(),
        "{} disagree:\n{}",
        disagreements.len(),
        disagreements[..disagreements.len().min(5)].join("\n\n")
    );
    assert!(
        compared[0] > denials / 2
            && with_values > denials / 5
            && compared[1] > writes / 100
            && denials > writes / 10
            && denials < writes / 2,
        "the cases are lopsided"
    );
}

fn list(items: &[Value]) -> String {
    json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string()
}

fn store(cluster: &Cluster, rng: &mut Rng, n: usize) -> Value {
    let content = generate::content(rng);
    let release = generate::pick(rng, &["true", "false"]);
    // Some come under their policy only with the edit.
    let label = if rng.u8(..8) == 0 { "later" } else { "policy" };
    let metadata = json!({"name": format!("p{}-{}", n % POLICIES, n / POLICIES), "namespace": "default", "labels": {label: format!("p{}", n % POLICIES)},
        "finalizers": ["example.com/a", "example.com/b"], "annotations": {"holdfast.dev/allow-delete": release}});
    let thing = json!({"apiVersion": "example.com/v1", "kind": "Thing", "metadata": metadata, "spec": content["spec"]});
    let mut created = cluster.create(&thing).assert_ok();
    created["status"] = content["status"].clone();
    let status = format!("{}/status", path_of(&thing));
    let stored = cluster.request("PUT", &status, Some(&created)).assert_ok();
    match rng.u8(..6) {
        0 => cluster.delete(&path_of(&thing)).assert_ok(),
        _ => stored,
    }
}

fn enforce(cluster: &Cluster, file: &str) {
    let last = json!({"apiVersion": "holdfast.dev/v1alpha1", "kind": "FieldPolicy", "metadata": {"name": "last"}, "spec": {
        "match": {"group": "", "kind": "ConfigMap", "resource": "configmaps"}, "fields": [{"path": "data", "required": true}]}});
    cluster.write("last.json", &last.to_string());
    let rendered = run(
        &mut cluster.holdfast(&[
            "render",
            "--packs=none",
            &format!("--policies={file}"),
            "--policies=last.json",
        ]),
        "",
    );
    // One at a time, because the server compiles each, and a busy machine would outlast any one timeout.
    for object in rendered.assert_ok().split("\n---\n") {
        let object = holdfast_yaml::parse_value(object).unwrap();
        let resource = match object["kind"] == "ValidatingAdmissionPolicy" {
            true => "validatingadmissionpolicies",
            false => "validatingadmissionpolicybindings",
        };
        let path = format!("/apis/admissionregistration.k8s.io/v1/{resource}");
        cluster.request("POST", &path, Some(&object)).assert_ok();
    }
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

fn edited(rng: &mut Rng, old: &Value, policy: &Value, round: &Round) -> Value {
    let mut new = old.clone();
    if let Some(name) = old["metadata"]["labels"].get("later") {
        new["metadata"]["labels"] = json!({"policy": name});
    }
    if round.method == "POST" {
        new["metadata"] = json!({"name": format!("new-{}", old["metadata"]["name"].as_str().unwrap()),
            "namespace": "default", "labels": new["metadata"]["labels"]});
    } else if rng.u8(..4) == 0 {
        new["metadata"]["finalizers"] = json!(["example.com/a"]);
        if rng.bool() {
            return new;
        }
    } else if rng.u8(..15) == 0 && policy["deletion"].is_null() && policy["deleteRules"].is_null() {
        // Freeing a guarded object is refused by another policy, and the server names only one.
        new["metadata"]["labels"] = json!({});
    }
    if new["spec"].is_object() && rng.bool() {
        new["spec"]["version"] = generate::version(rng);
    }
    for _ in 0..rng.usize(1..4) {
        let part = generate::pick(rng, &["spec", "spec", "spec", "status"]);
        generate::edit(rng, &mut new[part]);
        generate::drop_deep_zeros(&mut new[part], 1);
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
