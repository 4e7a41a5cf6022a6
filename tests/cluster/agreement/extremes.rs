//! Rendered policies on values that are long, deep or secret.

use serde_json::{Value, json};

use super::{enforce, list};
use crate::support::{Cluster, Reply, path_of};

/// Around the lengths at which a policy begins to leave a list to the webhook, and far beyond.
const LENGTHS: [usize; 5] = [300, 700, 1500, 3000, 20_000];

const SECRET: &str = "swordfish";

/// A stored object, and writes to it that are not kept.
struct Thing<'a>(&'a Cluster, Value);

impl<'a> Thing<'a> {
    fn store(cluster: &'a Cluster, spec: Value) -> Self {
        let metadata = json!({"generateName": "thing-", "namespace": "default"});
        let thing = json!({"apiVersion": "example.com/v1", "kind": "Thing", "metadata": metadata, "spec": spec});
        Self(cluster, cluster.create(&thing).assert_ok())
    }

    fn write(&self, spec: Value) -> Reply {
        let mut new = self.1.clone();
        new["spec"] = spec;
        self.0
            .request("PUT", &format!("{}?dryRun=All", path_of(&new)), Some(&new))
    }
}

fn items(numbers: impl Iterator<Item = usize>, size: u8) -> Vec<Value> {
    numbers
        .map(|n| json!({"name": format!("item-{n}"), "size": size}))
        .collect()
}

#[test]
fn no_good_write_is_denied_for_its_size_and_no_secret_shows() {
    let cluster = Cluster::start();
    cluster.install_crd("example.com", "Thing");
    let fields = json!([
        {"path": "spec.log", "change": "AppendOnly"},
        {"path": "spec.disks[name]", "change": "NoRemoval"},
        {"path": "spec.disks[name].size", "change": "GrowOnly"},
        {"path": "spec.users[*].name", "unique": true},
        {"path": "spec.pools[*].ports[*]", "rule": "self >= 1024"},
        {"path": "spec.frozen", "change": "Never"},
        {"path": "spec.zeros", "change": "Never", "unset": "Zero"},
        {"path": "spec.key", "sensitive": true, "rule": "ip(self).family() == 4", "messageExpression": "self + ' is no IPv4 address'"},
    ]);
    let policy = |(n, field)| {
        let spec = json!({"match": {"group": "example.com", "kind": "Thing", "resource": "things"}, "fields": [field]});
        json!({"apiVersion": "holdfast.dev/v1alpha1", "kind": "FieldPolicy", "metadata": {"name": format!("p{n}")}, "spec": spec})
    };
    let policies: Vec<_> = fields
        .as_array()
        .unwrap()
        .iter()
        .enumerate()
        .map(policy)
        .collect();
    cluster.write("policies.json", &list(&policies));
    enforce(&cluster, "policies.json");

    LENGTHS
        .into_iter()
        .for_each(|length| long_lists(&cluster, length));
    deep_values(&cluster);

    let thing = Thing::store(&cluster, json!({"key": "10.0.0.1"}));
    let failure = thing
        .write(json!({"key": SECRET}))
        .assert_refused("the cause is withheld");
    assert!(!failure.contains(SECRET), "{failure}");
    let denial = thing
        .write(json!({"key": "fe80::1"}))
        .assert_refused("spec.key: key must satisfy");
    assert!(!denial.contains("fe80"), "{denial}");
}

fn long_lists(cluster: &Cluster, length: usize) {
    let stored = |field: &str| Thing::store(cluster, json!({field: items(0..length, 2)}));
    let with_one_less = || items((0..=length).filter(|n| *n != length / 2), 2);

    let thing = stored("log");
    thing
        .write(json!({"log": items(0..=length, 2)}))
        .assert_ok();
    thing
        .write(json!({"log": items((0..=length).rev(), 2)}))
        .assert_ok();
    if length <= 3000 {
        thing
            .write(json!({"log": with_one_less()}))
            .assert_refused("must keep every earlier item");
    }

    let thing = stored("disks");
    thing
        .write(json!({"disks": items(0..length, 3)}))
        .assert_ok();
    thing
        .write(json!({"disks": items((0..=length).rev(), 3)}))
        .assert_ok();
    if length <= 1500 {
        let mut disks = items(0..length, 2);
        disks[7]["size"] = 1.into();
        thing
            .write(json!({"disks": disks}))
            .assert_refused("spec.disks[7].size: size may only grow");
        thing
            .write(json!({"disks": items(1..length, 2)}))
            .assert_refused("an item of disks may not be removed");
    }

    let thing = stored("users");
    thing
        .write(json!({"users": items((0..=length).rev(), 2)}))
        .assert_ok();
    if length <= 300 {
        thing
            .write(json!({"users": items((0..length).chain([5]), 2)}))
            .assert_refused("name must be unique");
    }

    let ports: Vec<_> = (1024..1024 + length).collect();
    Thing::store(cluster, json!({"pools": [{"ports": ports}]}));

    let mut frozen = items(0..length, 2);
    let thing = Thing::store(cluster, json!({"frozen": frozen, "zeros": frozen}));
    thing
        .write(json!({"frozen": items(0..length, 3), "zeros": frozen}))
        .assert_refused("frozen is immutable");
    frozen[0]["note"] = Value::Null;
    thing
        .write(json!({"frozen": frozen, "zeros": frozen}))
        .assert_ok();
}

fn deep_values(cluster: &Cluster) {
    let deep = |leaf: Value| (0..9).fold(leaf, |inner, _| json!({"in": [inner]}));
    let spec = |null: Value, zero: Value| json!({"frozen": deep(null.clone()), "log": [deep(null)], "zeros": deep(zero)});
    let plain = || json!({"a": "x\":null, l"});
    let with = |key: &str, value: Value| {
        let mut leaf = plain();
        leaf[key] = value;
        leaf
    };
    let thing = Thing::store(cluster, spec(plain(), plain()));
    thing
        .write(spec(
            with("b", Value::Null),
            with("b", json!({"c": 0, "d": [], "e": ""})),
        ))
        .assert_ok();
    thing
        .write(spec(plain(), with("b", json!({"c": 0, "d": 1}))))
        .assert_refused("zeros is immutable");
    for (field, message) in [
        ("frozen", "frozen is immutable"),
        ("log", "must keep every earlier item"),
    ] {
        let mut changed = spec(plain(), plain());
        changed[field] = spec(json!({"a": "y", "b": null}), plain())[field].take();
        thing.write(changed).assert_refused(message);
    }
}
