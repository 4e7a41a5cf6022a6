//! `holdfast dev`.

use serde_json::Value;

use crate::fixtures::*;
use crate::support::{Cluster, run, wait_until};

const ARGS: &[&str] = &["--packs", "none", "--policies", "policies.json"];

#[test]
fn dev_comes_and_goes() {
    let cluster = Cluster::start();
    let subject = Subject::create(&cluster, "default");
    let [policy, binding] = forbidding("plain");
    cluster.write("policies.json", &list_of(&[freezing("a"), policy, binding]));

    the_first_write_after_ready_is_judged(&cluster, &subject);
    it_recovers_from_a_killed_predecessor(&cluster, &subject);
    it_leaves_an_installed_holdfast_alone(&cluster, &subject);
    it_starts_empty_and_follows_the_files(&cluster, &subject);
}

fn the_first_write_after_ready_is_judged(cluster: &Cluster, subject: &Subject) {
    for (enforce, judge, signal) in [
        ("webhook", "", "INT"),
        ("vap", "ValidatingAdmissionPolicy", "TERM"),
        ("both", "ValidatingAdmissionPolicy", "HUP"),
    ] {
        let mut dev = cluster.dev(&[ARGS, &["--enforce", enforce]].concat());
        assert!(
            subject
                .set(cluster, "a")
                .assert_refused("a is immutable")
                .contains(judge)
        );
        assert!(
            subject
                .set(cluster, "plain")
                .assert_refused("plain is forbidden")
                .contains(judge)
        );
        subject.set(cluster, "free").assert_ok();
        let vaps: &[&str] = if enforce == "webhook" {
            &[]
        } else {
            &["holdfast-a", "plain"]
        };
        let webhooks: &[&str] = if enforce == "vap" {
            &[]
        } else {
            &["holdfast-dev"]
        };
        assert_eq!(
            all_registered(cluster),
            [vaps, vaps, webhooks].concat(),
            "under {enforce}"
        );

        dev.stop(signal).assert_ok();
        assert_eq!(all_registered(cluster), [""; 0]);
        subject.await_passage(cluster, "a");
    }
}

fn it_recovers_from_a_killed_predecessor(cluster: &Cluster, subject: &Subject) {
    let args = [ARGS, &["--enforce", "webhook"]].concat();
    let mut first = cluster.dev(&args);
    run(cluster.holdfast(&["dev"]).args(&args), "")
        .assert_fails_with("another `holdfast dev` is running");
    subject.set(cluster, "a").assert_refused("a is immutable");
    first.stop("KILL");
    subject
        .set(cluster, "free")
        .assert_refused("failed calling webhook");

    let mut second = cluster.dev(&args);
    subject.set(cluster, "free").assert_ok();
    subject.set(cluster, "a").assert_refused("a is immutable");
    second.stop("TERM").assert_ok();
}

fn it_leaves_an_installed_holdfast_alone(cluster: &Cluster, subject: &Subject) {
    let installed = || -> Vec<Value> {
        let paths = [POLICIES, BINDINGS]
            .map(|it| ["holdfast-a", "plain"].map(|name| admission(it, name)))
            .concat();
        paths
            .iter()
            .map(|path| cluster.get(path).assert_ok())
            .collect()
    };
    // The manager comes second, takes its names back, and dev steps aside.
    let mut dev = cluster.dev(ARGS);
    holdfast(
        cluster,
        &[&["manager", "--once", "--enforce", "vap"], ARGS].concat(),
    );
    let before = installed();
    wait_until("dev has stepped aside", || {
        names(cluster, BINDINGS) == ["holdfast-a", "holdfast-a.dev", "plain", "plain.dev"]
    });
    assert_eq!(
        cluster.get(&admission(BINDINGS, "plain.dev")).assert_ok()["spec"]["policyName"],
        "plain.dev"
    );
    dev.stop("TERM").assert_ok();

    assert_eq!(installed(), before);
    assert_eq!(names(cluster, POLICIES), ["holdfast-a", "plain"]);
    holdfast(cluster, &["uninstall"]);
    subject.await_passage(cluster, "a");
}

fn it_starts_empty_and_follows_the_files(cluster: &Cluster, subject: &Subject) {
    cluster.write("policies.json", &list_of(&[]));
    let mut dev = cluster.dev(ARGS);
    assert_eq!(names(cluster, POLICIES), [""; 0]);
    cluster.write("policies.json", &list_of(&[freezing("b")]));
    dev.wait_for("ready: 1 policy");
    subject.set(cluster, "b").assert_refused("b is immutable");
    dev.stop("TERM").assert_ok();
}

#[test]
fn without_the_policy_api_the_webhook_enforces_alone() {
    let api = "admissionregistration.k8s.io/v1";
    let cluster = Cluster::start_with(&[
        &format!("--runtime-config={api}/{POLICIES}=false,{api}/{BINDINGS}=false"),
        "--disable-admission-plugins=ValidatingAdmissionPolicy",
    ]);
    let subject = Subject::create(&cluster, "default");
    cluster.write("policies.json", &list_of(&[freezing("a")]));

    let mut dev = cluster.dev(ARGS);
    dev.wait_for("this cluster has no ValidatingAdmissionPolicy API");
    subject.set(&cluster, "a").assert_refused("a is immutable");
    dev.stop("TERM").assert_ok();
    assert_eq!(names(&cluster, VALIDATING), [""; 0]);

    let mut install = cluster.holdfast(&["install", "--image", "holdfast", "--enforce", "vap"]);
    run(&mut install, "").assert_fails_with("use --enforce webhook");
}
