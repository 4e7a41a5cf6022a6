//! `holdfast manager` and the VAPs that it keeps.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use serde_json::{Value, json};

use crate::fixtures::*;
use crate::support::{Cluster, Process, free_port, project, run, wait_until};

const ARGS: &[&str] = &[
    "manager",
    "--enforce",
    "vap",
    "--packs",
    "none",
    "--policies",
    "mounted",
];

struct Scene {
    manager: Process,
    ops_port: u16,
    subject: Subject,
    cluster: Cluster,
}

#[test]
fn the_manager_keeps_the_cluster_in_step() {
    let cluster = Cluster::start();
    mount(&cluster, &list_of(&first_policies()));
    let ops_port = free_port();
    let manager = Process::spawn(
        cluster
            .holdfast(ARGS)
            .args(["--ops-listen", &format!("127.0.0.1:{ops_port}")]),
    );
    let mut scene = Scene {
        manager,
        ops_port,
        subject: Subject::create(&cluster, "default"),
        cluster,
    };

    scene.policies_come_before_their_bindings();
    scene.drift_is_repaired();
    scene.nothing_is_written_at_rest();
    scene.a_broken_set_prunes_nothing();
    scene.bad_policies_hold_back_no_other();
    scene.only_its_own_is_pruned();
}

fn first_policies() -> Vec<Value> {
    [&[freezing("a")][..], &forbidding("plain")].concat()
}

fn mount(cluster: &Cluster, text: &str) {
    project(
        &cluster.path("mounted"),
        &[("policies.yaml".into(), text.into())].into(),
    );
}

impl Scene {
    fn policies_come_before_their_bindings(&mut self) {
        let Self {
            cluster, subject, ..
        } = &*self;
        subject.await_refusal(cluster, "a", "a is immutable");
        subject.await_refusal(cluster, "plain", "plain is forbidden");
        let expected = [
            format!("create {POLICIES}/plain"),
            format!("create {BINDINGS}/plain"),
        ];
        assert_in_order(
            &writes_since(cluster, 0),
            &expected.each_ref().map(String::as_str),
        );
        self.await_event("ValidatingAdmissionPolicyCreated", "holdfast-a");
        self.await_event("ValidatingAdmissionPolicyBindingCreated", "plain");
    }

    fn drift_is_repaired(&mut self) {
        let (policy, binding) = (
            admission(POLICIES, "holdfast-a"),
            admission(BINDINGS, "holdfast-a"),
        );
        let nobody = json!({"objectSelector": {"matchLabels": {"nobody": "has-this"}}});
        for (path, change) in [
            (
                &policy,
                Some(
                    json!({"spec": {"matchConditions": [{"name": "never", "expression": "false"}]}}),
                ),
            ),
            (&policy, Some(json!({"spec": {"matchConstraints": nobody}}))),
            (
                &policy,
                Some(json!({"spec": {"failurePolicy": "Ignore"}, "metadata": {"labels": null}})),
            ),
            (&binding, Some(json!({"spec": {"matchResources": nobody}}))),
            (
                &binding,
                Some(json!({"spec": {"validationActions": ["Audit"]}})),
            ),
            (&binding, None),
            (&policy, None),
        ] {
            let state = |object: Value| json!([object["spec"], object["metadata"]["labels"]]);
            let before = state(self.cluster.get(path).assert_ok());
            match &change {
                Some(change) => {
                    assert_ne!(state(self.cluster.patch(path, change).assert_ok()), before)
                }
                None => drop(self.cluster.delete(path).assert_ok()),
            }
            let start = std::time::Instant::now();
            wait_until("the drift is repaired", || {
                state(self.cluster.get(path).body) == before
            });
            assert!(
                start.elapsed() < Duration::from_secs(45),
                "only the resync repaired {change:?}"
            );
        }
        self.await_event("ValidatingAdmissionPolicyUpdated", "holdfast-a");
        self.await_event("ValidatingAdmissionPolicyBindingUpdated", "holdfast-a");
    }

    fn nothing_is_written_at_rest(&mut self) {
        std::thread::sleep(Duration::from_secs(2));
        let skip = self.cluster.writes().len();
        // Another tool's annotation makes the manager look, and a second manager looks with fresh eyes.
        let annotation = json!({"metadata": {"annotations": {"example.com/note": "kept"}}});
        self.cluster
            .patch(&admission(POLICIES, "plain"), &annotation)
            .assert_ok();
        holdfast(&self.cluster, &[ARGS, &["--once"]].concat());
        std::thread::sleep(Duration::from_secs(2));
        let mut writes = writes_since(&self.cluster, skip);
        writes.retain(|it| it != "update leases/holdfast-manager");
        assert_eq!(writes, [format!("patch {POLICIES}/plain")]);
    }

    fn a_broken_set_prunes_nothing(&mut self) {
        let mut misspelt = freezing("b");
        misspelt["spec"]["fields"][0]["chnage"] = "Never".into();
        mount(&self.cluster, &list_of(&[misspelt]));
        let note = self.await_event("ConfigMapReloadFailed", "holdfast-policies");
        assert!(
            note.contains("policies.yaml:1") && note.contains("chnage"),
            "{note}"
        );

        // The last good set is still kept in repair.
        self.cluster
            .delete(&admission(BINDINGS, "plain"))
            .assert_ok();
        wait_until("the binding is back", || {
            names(&self.cluster, BINDINGS) == ["holdfast-a", "plain"]
        });
        assert_eq!(names(&self.cluster, POLICIES), ["holdfast-a", "plain"]);
    }

    fn bad_policies_hold_back_no_other(&mut self) {
        let [mut theirs, _] = forbidding("theirs");
        theirs["metadata"]["name"] = "holdfast-b".into();
        let theirs = self.cluster.create(&theirs).assert_ok();
        let [mut invalid, its_binding] = forbidding("invalid");
        // Only the server knows how much its etcd takes.
        invalid["spec"]["validations"][0]["message"] = "x".repeat(1_700_000).into();
        let added = vec![freezing("b"), invalid, its_binding, freezing("c")];
        mount(&self.cluster, &list_of(&[first_policies(), added].concat()));

        self.subject
            .await_refusal(&self.cluster, "c", "c is immutable");
        assert!(
            self.await_event("ValidatingAdmissionPolicyCreateFailed", "holdfast-b")
                .contains("belongs to someone else")
        );
        assert!(
            self.await_event("ValidatingAdmissionPolicyCreateFailed", "invalid")
                .contains("too large")
        );
        assert_eq!(
            self.cluster
                .get(&admission(POLICIES, "holdfast-b"))
                .assert_ok(),
            theirs
        );
        assert_eq!(
            names(&self.cluster, BINDINGS),
            ["holdfast-a", "holdfast-c", "plain"]
        );
        run(self.cluster.holdfast(ARGS).arg("--once"), "")
            .assert_fails_with("2 of the objects could not be synced");
    }

    fn only_its_own_is_pruned(&mut self) {
        let skip = self.cluster.writes().len();
        mount(&self.cluster, &list_of(&[freezing("d")]));
        self.await_event("ValidatingAdmissionPolicyDeleted", "plain");
        self.await_event("ValidatingAdmissionPolicyBindingDeleted", "plain");
        assert_eq!(
            all_registered(&self.cluster),
            ["holdfast-b", "holdfast-d", "holdfast-d"]
        );
        let expected = [
            format!("create {BINDINGS}/holdfast-d"),
            format!("delete {BINDINGS}/plain"),
            format!("delete {POLICIES}/plain"),
        ];
        assert_in_order(
            &writes_since(&self.cluster, skip),
            &expected.each_ref().map(String::as_str),
        );
    }

    /// Waits for the Event, checks that a log line and a metric say the same, and returns its note.
    #[track_caller]
    fn await_event(&mut self, reason: &str, name: &str) -> String {
        let path =
            format!("/api/v1/events?fieldSelector=reason={reason},involvedObject.name={name}");
        wait_until(reason, || !self.cluster.list(&path).is_empty());
        let event = self.cluster.list(&path).remove(0);
        let kind = event["involvedObject"]["kind"].as_str().unwrap();
        let outcome = reason.strip_prefix(kind).unwrap();
        self.manager.wait_for(&format!(
            r#""kind":"{kind}","name":"{name}","outcome":"{outcome}""#
        ));

        let mut metrics = String::new();
        let mut ops = TcpStream::connect(("127.0.0.1", self.ops_port)).unwrap();
        ops.write_all(b"GET /metrics HTTP/1.0\r\n\r\n").unwrap();
        ops.read_to_string(&mut metrics).unwrap();
        assert!(
            metrics.contains(&format!(r#"{{kind="{kind}",outcome="{outcome}"}}"#)),
            "{metrics}"
        );
        event["message"].as_str().unwrap().into()
    }
}
