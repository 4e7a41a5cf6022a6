//! Handing rules over between the webhook and VAPs.

use serde_json::json;

use crate::fixtures::*;
use crate::support::{Cluster, Pod, route_service, run};

const RULES: &[&str] = &["--packs", "none", "--policies", "policies.json"];

#[test]
fn no_write_slips_through_while_the_mode_changes() {
    let cluster = Cluster::start();
    let subject = Subject::create(&cluster, "default");
    let [policy, binding] = forbidding("plain");
    cluster.write("policies.json", &list_of(&[freezing("a"), policy, binding]));
    holdfast(
        &cluster,
        &[&["install", "--image", "holdfast", "--no-wait"], RULES].concat(),
    );
    let pass = |enforce| {
        run(
            cluster
                .holdfast(&["manager", "--once", "--enforce", enforce])
                .args(RULES),
            "",
        )
    };

    // Nothing answers yet, so the VAPs stay.
    pass("vap").assert_ok();
    pass("webhook").assert_ok();
    assert_eq!(
        all_registered(&cluster),
        ["holdfast-a", "plain", "holdfast-a", "plain"]
    );
    let serve = Pod::of_deployment(&cluster, HOME, "holdfast-serve");
    route_service(&cluster, HOME, &[&serve]);
    subject.await_refusal(&cluster, "plain", "plain is forbidden");

    subject.keep_writing(&cluster, &["a", "plain"], || {
        for enforce in ["webhook", "both", "webhook", "vap", "webhook"] {
            pass(enforce).assert_ok();
            assert_eq!(names(&cluster, POLICIES).is_empty(), enforce == "webhook");
            assert_eq!(names(&cluster, VALIDATING).is_empty(), enforce == "vap");
        }
        // With its VAP's name taken, a rule stays with the webhook.
        take_name(&cluster, "holdfast-a");
        take_name(&cluster, "plain");
        for enforce in ["both", "vap"] {
            pass(enforce).assert_fails_with("belongs to someone else");
            assert_eq!(names(&cluster, VALIDATING), ["holdfast"]);
        }
    });
}

fn take_name(cluster: &Cluster, name: &str) {
    let [mut theirs, _] = forbidding("theirs");
    theirs["metadata"]["name"] = name.into();
    cluster.create(&theirs).assert_ok();
}

#[test]
fn a_renamed_and_edited_policy_stays_until_its_successor_is_in_force() {
    let cluster = Cluster::start();
    let pass = |policies: &[_]| {
        cluster.write("policies.json", &list_of(policies));
        run(
            cluster
                .holdfast(&["manager", "--once", "--enforce", "vap"])
                .args(RULES),
            "",
        )
    };
    let mut dropped = freezing("dropped");
    dropped["spec"]["match"] = json!({"kind": "Secret", "resource": "secrets"});
    pass(&[freezing("a"), dropped]).assert_ok();
    let mut renamed = [freezing("b")];
    renamed[0]["spec"]["fields"] =
        json!([{"path": "data.a", "change": "SetOnce"}, {"path": "data.b", "change": "Never"}]);
    take_name(&cluster, "holdfast-b");
    pass(&renamed).assert_fails_with("belongs to someone else");
    assert_eq!(names(&cluster, POLICIES), ["holdfast-a", "holdfast-b"]);
    assert_eq!(names(&cluster, BINDINGS), ["holdfast-a"]);

    cluster
        .delete(&admission(POLICIES, "holdfast-b"))
        .assert_ok();
    pass(&renamed).assert_ok();
    assert_eq!(all_registered(&cluster), ["holdfast-b", "holdfast-b"]);
}
