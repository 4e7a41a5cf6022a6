//! Several managers, of which one leads.

use serde_json::{Value, json};

use crate::fixtures::*;
use crate::support::{Cluster, Process, wait_until};

const ARGS: &[&str] = &[
    "manager",
    "--enforce",
    "vap",
    "--packs",
    "none",
    "--policies",
    "policies.json",
];
const LEASE: &str =
    "/apis/coordination.k8s.io/v1/namespaces/holdfast-system/leases/holdfast-manager";
const POLICY_COUNT: usize = 100;

#[test]
fn a_successor_finishes_what_a_killed_leader_began() {
    let mut cluster = Cluster::start();
    let policies: Vec<Value> = (0..POLICY_COUNT)
        .flat_map(|n| forbidding(&format!("key{n}")))
        .collect();
    cluster.write("policies.json", &list_of(&policies));
    let start = |cluster: &Cluster| Process::spawn(&mut cluster.holdfast(ARGS));

    let mut first = start(&cluster);
    first.wait_for(r#""outcome":"Created""#);
    first.stop("KILL");
    assert!(
        names(&cluster, BINDINGS).len() < POLICY_COUNT,
        "the kill came too late to prove anything"
    );

    let mut second = start(&cluster);
    second.wait_for("waiting to lead");
    second.wait_for("in step with the policies");
    assert_eq!(names(&cluster, POLICIES).len(), POLICY_COUNT);
    assert_eq!(names(&cluster, BINDINGS), names(&cluster, POLICIES));

    // A candidate writes nothing, and a leader that stops hands over.
    let mut third = start(&cluster);
    third.wait_for("waiting to lead");
    repairs(&cluster);
    assert!(!third.log().contains("synced"));
    second.stop("TERM").assert_ok();
    third.wait_for("in step with the policies");
    assert_eq!(
        cluster.get(LEASE).assert_ok()["spec"]["leaseTransitions"],
        2
    );
    assert!(!third.log().contains("synced"), "nothing differed");

    // A leader whose Lease is taken stops, and does not take it back while that claim is good.
    let taken = json!({"spec": {"holderIdentity": "another", "leaseDurationSeconds": 3600}});
    cluster.patch(LEASE, &taken).assert_ok();
    third.wait_for("lost the Lease");
    cluster.delete(&admission(BINDINGS, "key0")).assert_ok();
    third.wait_for("another leads");
    std::thread::sleep(std::time::Duration::from_secs(3));
    assert_eq!(names(&cluster, BINDINGS).len(), POLICY_COUNT - 1);
    cluster.delete(LEASE).assert_ok();
    wait_until("it leads again", || {
        names(&cluster, BINDINGS).len() == POLICY_COUNT
    });

    cluster.restart();
    repairs(&cluster);
}

fn repairs(cluster: &Cluster) {
    let binding = admission(BINDINGS, "key1");
    cluster.delete(&binding).assert_ok();
    wait_until("the binding is back", || cluster.get(&binding).is_ok());
}
