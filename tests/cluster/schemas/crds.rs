//! Generated CRDs, objects and updates get the same verdict, faults, warnings and admitted object.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::generate::Generator;
use super::{admitted, check, crd, items, text, try_write};
use crate::support::{Cluster, Reply, path_of};

const KINDS: usize = 30;
const WRITES_OF_EACH_KIND: usize = 50;

struct Write {
    old: Option<Value>,
    new: Value,
    to_status: bool,
}

/// What both sides must agree on.
#[derive(Debug, PartialEq)]
enum Outcome {
    Admitted {
        content: [Value; 2],
        warnings: BTreeSet<String>,
    },
    Refused(BTreeSet<String>),
}

#[test]
fn generated_writes_get_the_servers_answer() {
    let seed = std::env::var("HOLDFAST_TEST_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut generator = Generator {
        random: fastrand::Rng::with_seed(seed),
        malformed: false,
    };
    let cluster = Cluster::start();
    let (mut crds, mut writes) = (Vec::new(), Vec::new());
    while crds.len() < KINDS {
        let (kind, root, has_status) = (
            format!("Kind{}", crds.len()),
            generator.root(),
            generator.chance(70),
        );
        let crd = crd(&kind, &root, has_status);
        // `definitions` covers the CRDs that cost too much.
        let trial = try_write(
            &cluster,
            "POST",
            "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
            &crd,
        );
        if !trial.is_ok() && trial.message().contains("cost") {
            continue;
        }
        cluster.establish(&crd);
        crds.push(crd);
        for index in 0..WRITES_OF_EACH_KIND {
            writes.push(write(
                &mut generator,
                &kind,
                &root,
                has_status,
                &format!("o{index}"),
            ));
        }
    }
    // The server holds each create for two seconds until its CRD has been established for five.
    std::thread::sleep(std::time::Duration::from_secs(5));

    let (mut disagreements, mut admissions) = (Vec::new(), 0);
    for (to_status, flags) in [(false, &[][..]), (true, &["--subresource", "status"])] {
        let writes: Vec<&Write> = writes
            .iter()
            .filter(|write| write.to_status == to_status)
            .collect();
        let old: Vec<Value> = writes
            .iter()
            .filter_map(|write| write.old.clone())
            .collect();
        let new: Vec<Value> = writes.iter().map(|write| write.new.clone()).collect();
        for (write, result) in writes.iter().zip(check(&cluster, &crds, &old, &new, flags)) {
            let (ours, theirs) = (
                our_outcome(&write.new, &result),
                server_outcome(send(&cluster, write)),
            );
            admissions += usize::from(matches!(theirs, Outcome::Admitted { .. }));
            if ours != theirs {
                let old = write.old.as_ref().unwrap_or(&Value::Null);
                disagreements.push(format!(
                    "old {old}\nnew {}\nholdfast {ours:?}\nserver   {theirs:?}\n",
                    write.new
                ));
            }
        }
    }
    println!(
        "seed {seed}: {} writes, {admissions} admitted, {} disagreements",
        writes.len(),
        disagreements.len()
    );
    assert!(
        disagreements.is_empty(),
        "seed {seed}:\n{}",
        disagreements.join("\n")
    );
    assert!(
        (writes.len() / 5..writes.len() * 4 / 5).contains(&admissions),
        "{admissions} writes were admitted"
    );

    server_side_applies_agree(&cluster, &crds, &writes);

    let refused = check(&cluster, &[], &[], &crds, &[])
        .into_iter()
        .find(|result| result["allowed"] != true);
    assert_eq!(refused, None, "the server took every CRD");
}

fn write(
    generator: &mut Generator,
    kind: &str,
    root: &Value,
    has_status: bool,
    name: &str,
) -> Write {
    let is_update = generator.chance(70);
    generator.malformed = !is_update;
    let mut new = json!({"apiVersion": "example.com/v1", "kind": kind, "metadata": {"name": name}});
    for part in ["spec", "status"] {
        if generator.chance(90) {
            new[part] = generator.fitting(&root["properties"][part]);
        }
    }
    let mut old = is_update.then(|| new.clone());
    generator.malformed = true;
    let to_status = old.is_some() && has_status && generator.chance(25);
    if let Some(old) = &mut old {
        old["apiVersion"] = "example.com/v0".into();
        for part in ["spec", "status"] {
            if let Some(value) = new.get_mut(part).filter(|_| generator.chance(70)) {
                generator.edit(&root["properties"][part], value);
            }
        }
    }
    new["metadata"] = generator.metadata(name);
    Write {
        old,
        new,
        to_status,
    }
}

fn send(cluster: &Cluster, write: &Write) -> Reply {
    let path = path_of(&write.new);
    let Some(old) = &write.old else {
        return try_write(
            cluster,
            "POST",
            path.rsplit_once('/').unwrap().0,
            &write.new,
        );
    };
    cluster.create(old).assert_ok();
    let stored = cluster.get(&path).assert_ok();
    let subresource = if write.to_status { "/status" } else { "" };
    let patch = three_way(old, &stored, &write.new);
    try_write(cluster, "PATCH", &format!("{path}{subresource}"), &patch)
}

/// The patch that `kubectl apply` sends for a custom resource, without a process for each write.
fn three_way(applied: &Value, stored: &Value, new: &Value) -> Value {
    let Some(members) = new.as_object() else {
        return new.clone();
    };
    let dropped = applied
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(name, _)| !members.contains_key(*name));
    let changed = members.iter().filter(|(name, value)| match value {
        Value::Null => applied.get(name) != Some(value),
        _ => stored.get(name) != Some(value),
    });
    let changed =
        changed.map(|(name, value)| (name, three_way(&applied[name], &stored[name], value)));
    dropped
        .map(|(name, _)| (name, Value::Null))
        .chain(changed)
        .collect()
}

/// The same updates server-side, as far as the earlier manifests can be applied in that way.
fn server_side_applies_agree(cluster: &Cluster, crds: &[Value], writes: &[Write]) {
    let apply = |manifest: &Value, query| {
        let path = format!(
            "{}?fieldManager=kubectl&force=true&fieldValidation=Strict{query}",
            path_of(manifest)
        );
        cluster.request("PATCH", &path, Some(manifest))
    };
    let (mut old, mut new) = (Vec::new(), Vec::new());
    for write in writes.iter().filter(|write| !write.to_status) {
        let renamed = |manifest: &Value| {
            let mut manifest = manifest.clone();
            manifest["apiVersion"] = "example.com/v1".into();
            // holdfast takes an earlier manifest's status for stored, which no apply would make it.
            manifest.as_object_mut().unwrap().remove("status");
            manifest["metadata"] =
                json!({"name": format!("{}s", text(&manifest["metadata"]["name"]))});
            manifest
        };
        old.extend(
            write
                .old
                .as_ref()
                .map(renamed)
                .filter(|old| apply(old, "").is_ok()),
        );
        new.push(renamed(&write.new));
    }
    let mut disagreements = Vec::new();
    for (manifest, result) in
        new.iter()
            .zip(check(cluster, crds, &old, &new, &["--apply", "server"]))
    {
        let reply = apply(manifest, "&dryRun=All");
        let ours = (result["allowed"] == true).then(|| content(&admitted(manifest, &result)));
        if ours != reply.is_ok().then(|| content(&reply.body)) {
            let old = old
                .iter()
                .find(|it| path_of(it) == path_of(manifest))
                .unwrap_or(&Value::Null);
            let theirs = [&reply.body["spec"], &reply.body["message"]].map(Value::to_string);
            disagreements.push(format!(
                "old {old}\nnew {manifest}\nholdfast {} {}\nserver   {theirs:?}\n",
                json!(ours),
                result["violations"]
            ));
        }
    }
    println!(
        "{} server-side applies, {} of them updates, {} disagreements",
        new.len(),
        old.len(),
        disagreements.len()
    );
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
    assert!(old.len() > 50, "only {} updates", old.len());
}

fn content(object: &Value) -> [Value; 2] {
    [object["spec"].clone(), object["status"].clone()]
}

fn server_outcome(reply: Reply) -> Outcome {
    let cause = |cause: &Value| line(text(&cause["field"]), text(&cause["message"]));
    match reply.code {
        200 | 201 => {
            let warning = |header: &String| {
                let warning: String =
                    serde_json::from_str(header.trim_start_matches("299 - ")).unwrap();
                let (field, message) = warning.split_once(": ").unwrap();
                line(field, message)
            };
            Outcome::Admitted {
                content: content(&reply.body),
                warnings: reply.warnings.iter().map(warning).collect(),
            }
        }
        422 if !reply.message().contains("strict decoding error") => Outcome::Refused(
            items(&reply.body["details"]["causes"])
                .iter()
                .map(cause)
                .collect(),
        ),
        _ => {
            let message = reply.message();
            let (_, unknown) = message
                .split_once("strict decoding error: ")
                .expect(&message);
            Outcome::Refused(unknown.split(", ").map(|it| line("", it)).collect())
        }
    }
}

fn our_outcome(given: &Value, result: &Value) -> Outcome {
    let lines = |findings: &Value| {
        let line = |it: &Value| {
            line(
                text(&it["field"]),
                text(&it["message"]).split("; hint: ").next().unwrap(),
            )
        };
        items(findings).iter().map(line).collect()
    };
    match result["allowed"] == true {
        true => Outcome::Admitted {
            content: content(&admitted(given, result)),
            warnings: lines(&result["warnings"]),
        },
        false => Outcome::Refused(lines(&result["violations"])),
    }
}

/// Leaves out what docs/reference/crds.md lists as different: a field that only holdfast names, the value that
/// pads the server's note on unchecked rules, and the Go type of invalid data.
fn line(field: &str, message: &str) -> String {
    let is_unplaced = ["unknown field", "\" must validate", "\" must not validate"]
        .iter()
        .any(|it| message.contains(it));
    let field = if is_unplaced || field == "<nil>" {
        ""
    } else {
        field
    };
    match message.split_once(" evaluating rule: ") {
        Some((cause, rule)) if cause.contains("invalid data") => {
            format!("{field}: invalid data: {rule}")
        }
        _ => format!(
            "{field}: {}",
            message.replace("Invalid value: null: some", "some")
        ),
    }
}
