//! A rule holds for every way to make the write.

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::support::{Client, Cluster, Reply, crd, eventually};

const RULES: [&str; 2] = ["--packs=none", "--policies=policies.yaml"];

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    patch: Option<String>,
    post: Option<String>,
    put: Option<String>,
    delete: Option<String>,
    body: Option<Value>,
    user: Option<String>,
    refused: Option<String>,
    warns: Option<String>,
    #[serde(default)]
    open: bool,
    #[serde(default)]
    harmless: bool,
    #[serde(default)]
    waits: Vec<String>,
}

impl Case {
    fn send(&self, cluster: &Cluster, rescue: &Client) -> Reply {
        let methods = [
            ("PATCH", &self.patch),
            ("POST", &self.post),
            ("PUT", &self.put),
            ("DELETE", &self.delete),
        ];
        let (method, path) = methods
            .into_iter()
            .find_map(|(method, path)| Some((method, path.as_ref()?)))
            .unwrap();
        let separator = if path.contains('?') { '&' } else { '?' };
        let client: &Client = if self.user.is_some() { rescue } else { cluster };
        client.request(
            method,
            &format!("{path}{separator}dryRun=All"),
            self.body.as_ref(),
        )
    }

    /// What its refusal must say, if it must be refused.
    fn expected(&self, mode: &str, is_down: bool) -> Option<&str> {
        let is_unasked = self.open && (mode == "vap" || (self.harmless && is_down));
        let is_rendered = !self.open && mode != "webhook";
        match self.refused.as_deref().filter(|_| !is_unasked) {
            Some(words) if is_rendered || !is_down => Some(words),
            None if !is_down || !self.waits.iter().any(|it| it == mode) => None,
            _ => Some("failed calling webhook"),
        }
    }
}

fn furnish(cluster: &Cluster) {
    let mut databases = crd("example.com", "Database");
    let versions = databases["spec"]["versions"].as_array_mut().unwrap();
    versions[0]["subresources"]["scale"] =
        json!({"specReplicasPath": ".spec.instances", "statusReplicasPath": ".status.instances"});
    versions.push(versions[0].clone());
    (versions[1]["name"], versions[1]["storage"]) = ("v1beta1".into(), false.into());
    cluster.establish(&databases);
    cluster.install_crd("example.com", "Cache");
    let mut vaults = crd("example.com", "Vault");
    let versions = vaults["spec"]["versions"].as_array_mut().unwrap();
    versions.push(versions[0].clone());
    json_patch::merge(
        &mut versions[1],
        &json!({"name": "v1alpha1", "served": false, "storage": false}),
    );
    cluster.establish(&vaults);

    let mut uids = HashMap::new();
    for mut object in serde_saphyr::from_str::<Vec<Value>>(include_str!("objects.yaml")).unwrap() {
        if let Some(owner) = object.pointer_mut("/metadata/ownerReferences/0") {
            owner["uid"] = Value::clone(&uids[&owner["name"]]);
        }
        let created = cluster.create(&object).assert_ok();
        uids.insert(
            object["metadata"]["name"].take(),
            created["metadata"]["uid"].clone(),
        );
    }
    cluster.delete("/api/v1/namespaces/leaving").assert_ok();
    let key = rcgen::KeyPair::generate().unwrap();
    let request = rcgen::CertificateParams::default()
        .serialize_request(&key)
        .unwrap();
    let spec = json!({"request": BASE64_STANDARD.encode(request.pem().unwrap()), "signerName": "example.com/a", "usages": ["client auth"]});
    let request = json!({"apiVersion": "certificates.k8s.io/v1", "kind": "CertificateSigningRequest", "metadata": {"name": "ann"}, "spec": spec});
    cluster.create(&request).assert_ok();
    cluster.write("policies.yaml", include_str!("policies.yaml"));
}

/// The cases that go wrong.
fn play(cluster: &Cluster, rescue: &Client, mode: &str, is_down: bool) -> Vec<String> {
    let cases: Vec<Case> = serde_saphyr::from_str(include_str!("cases.yaml")).unwrap();
    let play = |case: &Case| {
        let reply = case.send(cluster, rescue);
        let warning = case.warns.as_ref().filter(|_| !is_down && mode != "vap");
        let outcome = match case.expected(mode, is_down) {
            Some(words) => reply.refused(words).map(drop),
            None if warning.is_some_and(|it| !reply.warnings.concat().contains(it)) => {
                Err(format!("{reply:?}"))
            }
            None => reply.ok().map(drop),
        };
        outcome
            .err()
            .map(|error| format!("{mode}, down={is_down}: {case:?}\n  {error}"))
    };
    cases.iter().filter_map(play).collect()
}

/// Fails if a newer server has a way to write that nobody has looked at.
fn assert_every_subresource_is_known(cluster: &Cluster) {
    let held = [
        "approval",
        "binding",
        "ephemeralcontainers",
        "eviction",
        "finalize",
        "resize",
        "scale",
        "status",
    ];
    let changing_nothing = ["attach", "exec", "log", "portforward", "proxy", "token"];
    let groups = cluster.get("/apis").assert_ok();
    let versions = groups["groups"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|it| it["versions"].as_array().unwrap());
    let paths = versions.map(|it| format!("/apis/{}", it["groupVersion"].as_str().unwrap()));
    let mut seen = std::collections::BTreeSet::new();
    for path in paths.chain(["/api/v1".into()]) {
        for resource in cluster.get(&path).assert_ok()["resources"]
            .as_array()
            .unwrap()
        {
            seen.extend(
                resource["name"]
                    .as_str()
                    .unwrap()
                    .split_once('/')
                    .map(|(_, it)| it.to_owned()),
            );
        }
    }
    seen.retain(|it| !changing_nothing.contains(&it.as_str()));
    assert_eq!(Vec::from_iter(seen), held);
}

#[test]
fn every_door_is_held_in_each_mode_and_an_outage_stops_no_more_than_it_must() {
    let cluster = Cluster::start();
    assert_every_subresource_is_known(&cluster);
    furnish(&cluster);
    let rescue = Client::new(&cluster.kubeconfig_of("default", "rescue"));
    let mut wrong = Vec::new();
    for mode in ["webhook", "both", "vap"] {
        let mut dev = cluster.dev(&[&["--enforce", mode][..], &RULES].concat());
        // The server takes a moment to forget what the mode before had registered.
        let mut tries = 0..3;
        wrong.extend(eventually("the mode is in force", || {
            match play(&cluster, &rescue, mode, false) {
                wrong if !wrong.is_empty() && tries.next().is_some() => Err(wrong.join("\n")),
                wrong => Ok(wrong),
            }
        }));
        dev.stop("KILL");
        wrong.extend(play(&cluster, &rescue, mode, true));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
