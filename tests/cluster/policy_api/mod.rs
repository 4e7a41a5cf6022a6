//! FieldPolicies as objects of the cluster, under `holdfast dev`.

mod authors;
mod counting;

use serde_json::{Value, json};

use crate::fixtures::*;
use crate::support::{Cluster, Process, eventually, free_port, path_of, run, wait_until};

struct Scene {
    dev: Process,
    ops_port: u16,
    subject: Subject,
    cluster: Cluster,
}

#[test]
fn a_policy_is_applied_broken_mended_and_deleted() {
    let cluster = Cluster::start();
    cluster.write("policies/file.json", &freezing("file").to_string());
    let ops_port = free_port();
    let mut scene = Scene {
        dev: start(&cluster, ops_port),
        ops_port,
        subject: Subject::create(&cluster, "default"),
        cluster,
    };

    scene.the_schema_is_explained();
    scene.the_first_write_after_ready_is_judged();
    scene.what_does_not_compile_is_refused();
    scene.a_change_rewrites_only_its_own();
    scene.refusals_are_counted();
    scene.a_clash_replaces_nothing();
    scene.an_exception_ends();
    scene.authors_gain_no_rights();
    scene.a_broken_edit_leaves_the_last_good_form();
    scene.a_deleted_policy_refuses_nothing();
}

fn start(cluster: &Cluster, ops_port: u16) -> Process {
    cluster.dev(&[
        "--packs=none",
        "--policies=policies",
        &format!("--ops-listen=127.0.0.1:{ops_port}"),
    ])
}

fn with(mut policy: Value, spec: Value) -> Value {
    json_patch::merge(&mut policy["spec"], &spec);
    policy
}

fn broken(name: &str) -> Value {
    with(
        freezing(name),
        json!({"fields": [{"path": "data.a", "rule": "self +", "message": "never"}]}),
    )
}

impl Scene {
    fn the_schema_is_explained(&self) {
        for (field, words) in [
            ("spec.fields.change", "SetOnce: May be added"),
            ("spec.match", "namespaceSelector"),
        ] {
            eventually("the schema is published", || {
                let shown = self
                    .cluster
                    .kubectl(&["explain", &format!("fieldpolicy.{field}")]);
                shown
                    .stdout
                    .contains(words)
                    .then_some(())
                    .ok_or(format!("{shown:?}"))
            });
        }
    }

    fn the_first_write_after_ready_is_judged(&self) {
        let Self {
            cluster, subject, ..
        } = self;
        let kinds = json!([{"kind": "ConfigMap", "resource": "configmaps"}, {"kind": "Secret", "resource": "secrets"}]);
        let several = with(freezing("several"), json!({"match": kinds}));
        let unserved = with(freezing("typo"), json!({"match": {"group": "example.com"}}));
        cluster
            .kubectl_with(
                &["apply", "--server-side", "-f", "-"],
                &list_of(&[freezing("a"), several, unserved]),
            )
            .assert_ok();
        cluster
            .kubectl(&[
                "wait",
                "--for=condition=Ready",
                "--timeout=2m",
                "fieldpolicies",
                "--all",
            ])
            .assert_ok();
        for key in ["a", "several"] {
            subject
                .set(cluster, key)
                .assert_refused(&format!("{key} is immutable"));
        }
        subject.set(cluster, "free").assert_ok();

        let table = cluster
            .kubectl(&["get", "fieldpolicies", "--no-headers"])
            .assert_ok();
        let rows: Vec<_> = table
            .lines()
            .map(|it| Vec::from_iter(it.split_whitespace().take(6)).join(" "))
            .collect();
        assert_eq!(
            rows,
            [
                "a ConfigMap Deny both True InForce",
                "several ConfigMap,Secret Deny both True InForce",
                "typo ConfigMap Deny both True KindNotServed"
            ]
        );
        cluster
            .kubectl(&["delete", "fieldpolicy", "several", "typo"])
            .assert_ok();
        wait_until("their VAPs are gone", || {
            names(cluster, POLICIES) == ["holdfast-a", "holdfast-file"]
        });
    }

    fn what_does_not_compile_is_refused(&self) {
        let on_itself =
            json!({"group": "holdfast.dev", "kind": "FieldPolicy", "resource": "fieldpolicies"});
        let astray = json!({"accounts": {"resource": "../../secrets"}});
        for (policy, cause) in [
            (broken("b"), "spec.fields[0].rule"),
            (
                with(
                    freezing("b"),
                    json!({"match": on_itself, "deletion": "Never"}),
                ),
                "could block its own repair",
            ),
            (
                with(reading_facts("b"), json!({"facts": astray})),
                "spec.facts.accounts",
            ),
            (
                with(freezing("b"), json!({"action": "Refuse"})),
                "Unsupported value",
            ),
        ] {
            self.cluster.create(&policy).assert_refused(cause);
        }
        self.cluster
            .replace(&broken("a"))
            .assert_refused("spec.fields[0].rule");
    }

    fn a_change_rewrites_only_its_own(&self) {
        let Self {
            cluster, subject, ..
        } = self;
        let skip = cluster.writes().len();
        let fields =
            json!([{"path": "data.a", "change": "Never"}, {"path": "data.b", "change": "Never"}]);
        cluster
            .replace(&with(freezing("a"), json!({"fields": fields})))
            .assert_ok();
        await_reason(cluster, "a", "InForce");
        subject
            .set(cluster, "b")
            .assert_refused("ValidatingAdmissionPolicy 'holdfast-a'");
        let mut writes = writes_since(cluster, skip);
        writes.retain(|it| {
            !it.contains("events/") && !it.ends_with(".probe") && it != "update fieldpolicies/a"
        });
        assert_eq!(writes, [format!("update {POLICIES}/holdfast-a")]);
    }

    fn a_clash_replaces_nothing(&self) {
        let (cluster, subject) = (&self.cluster, &self.subject);
        let named = |name: &str, key| {
            let mut policy = freezing(key);
            policy["metadata"]["name"] = name.into();
            policy
        };
        let applied = cluster.create(&named("file", "late"));
        assert_eq!(applied.warnings.len(), 1, "{applied:?}");
        assert!(
            await_reason(cluster, "file", "NameClash")
                .ends_with("nothing of this policy is in force")
        );
        subject.set(cluster, "late").assert_ok();

        subject.keep_writing(cluster, &["a", "file"], || {
            cluster.write("policies/a.json", &named("a", "from-file").to_string());
            assert!(
                await_reason(cluster, "a", "NameClash").ends_with("generation 2 stays in force")
            );
            subject.await_refusal(cluster, "from-file", "from-file is immutable");
            std::fs::remove_file(cluster.path("policies/a.json")).unwrap();
            await_reason(cluster, "a", "InForce");
            cluster.delete(&path_of(&freezing("file"))).assert_ok();
            wait_until("only the two remain", || {
                names(cluster, POLICIES) == ["holdfast-a", "holdfast-file"]
            });
        });
    }

    fn an_exception_ends(&self) {
        let Self {
            cluster, subject, ..
        } = self;
        let excepted = |seconds| {
            let until = time::OffsetDateTime::now_utc() + time::Duration::seconds(seconds);
            let (hour, minute, second) = until.to_hms();
            let until = format!("{}T{hour:02}:{minute:02}:{second:02}Z", until.date());
            with(
                freezing("moving"),
                json!({"exceptions": [{"namespace": "default", "name": "subject", "until": until, "reason": "a migration"}]}),
            )
        };
        cluster.create(&excepted(3600)).assert_ok();
        await_reason(cluster, "moving", "InForce");
        let passed = subject.set(cluster, "moving");
        assert!(
            passed.is_ok() && passed.warnings.concat().contains("a migration"),
            "{passed:?}"
        );
        cluster.replace(&excepted(6)).assert_ok();
        let start = std::time::Instant::now();
        subject.await_refusal(
            cluster,
            "moving",
            "ValidatingAdmissionPolicy 'holdfast-moving'",
        );
        assert!(
            start.elapsed().as_secs() < 50,
            "only the resync rendered it again"
        );
        cluster.delete(&path_of(&freezing("moving"))).assert_ok();
    }

    fn a_broken_edit_leaves_the_last_good_form(&mut self) {
        let (cluster, subject) = (&self.cluster, &self.subject);
        self.dev.stop("KILL");
        cluster.replace(&broken("a")).assert_ok();
        for _ in 0..2 {
            self.dev = start(cluster, self.ops_port);
            subject.set(cluster, "a").assert_refused("a is immutable");
            let cause = await_reason(cluster, "a", "Invalid");
            assert!(
                cause.starts_with("spec.fields[0].rule")
                    && cause.ends_with("generation 2 stays in force"),
                "{cause}"
            );
            self.dev.stop("TERM").assert_ok();
            await_reason(cluster, "a", "NotRunning");
        }

        let changed = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "subject"}, "data": {"a": "new"}});
        let checked = run(
            &mut cluster.holdfast(&["check", "--cluster", "-"]),
            &changed.to_string(),
        );
        assert!(
            checked.code == Some(1) && checked.stdout.contains("a is immutable"),
            "{checked:?}"
        );

        self.dev = start(cluster, self.ops_port);
        cluster.replace(&freezing("a")).assert_ok();
        await_reason(cluster, "a", "InForce");
        subject.set(cluster, "b").assert_ok();
    }

    fn a_deleted_policy_refuses_nothing(&mut self) {
        let (cluster, subject) = (&self.cluster, &self.subject);
        // Nor does a broken file hold its removal back.
        cluster.write("policies/file.json", "");
        self.dev.wait_for("the file holds nothing");
        cluster.delete(&path_of(&freezing("a"))).assert_ok();
        subject.await_passage(cluster, "a");
        subject
            .set(cluster, "file")
            .assert_refused("file is immutable");
    }
}
