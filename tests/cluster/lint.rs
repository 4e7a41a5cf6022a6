//! What `lint` says of a hole is true on a real API server.

use serde_json::{Value, json};

use crate::support::{Cluster, eventually, path_of, repository, run};

#[test]
fn the_two_writes_get_around_the_rule_until_the_policy_is_in_force() {
    let cluster = Cluster::start();
    let crd = repository("examples/lint/crd.yaml");
    let crd = crd.to_str().unwrap();
    cluster.kubectl(&["apply", "-f", crd]).assert_ok();
    let volume = json!({"apiVersion": "example.com/v1", "kind": "Volume", "metadata": {"name": "v", "namespace": "default"}, "spec": {"class": "slow"}});
    eventually("the CRD is served", || cluster.create(&volume).ok());
    let path = path_of(&volume);
    cluster
        .patch(&path, &json!({"spec": {"class": "fast"}}))
        .assert_refused("self == oldSelf");

    let report = run(&mut cluster.holdfast(&["lint", "-o", "json", crd]), "").stdout;
    let report: Value = serde_json::from_str(&report).unwrap();
    let write = |number: usize| {
        let command = report["findings"][0]["writes"][number].as_str().unwrap();
        let command = command.replace("NAME", "v").replace("NEW", r#""fast""#);
        let words: Vec<_> = command
            .split(' ')
            .skip(1)
            .map(|word| word.trim_matches('\''))
            .collect();
        cluster.kubectl(&words)
    };
    write(0).assert_ok();
    write(1).assert_ok();
    assert_eq!(cluster.get(&path).body["spec"]["class"], "fast");

    cluster.write("fix.json", &report["policies"][0].to_string());
    let _dev = cluster.dev(&["--packs", "none", "--policies", "fix.json"]);
    write(0).assert_fails_with("class may not be removed once set");
}
