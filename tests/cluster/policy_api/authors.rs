//! What the right to write FieldPolicies does not give.

use holdfast_core::Gvk;
use serde_json::json;

use super::{Scene, with};
use crate::fixtures::*;
use crate::support::{Client, eventually, path_of};

impl Scene {
    pub fn authors_gain_no_rights(&self) {
        let cluster = &self.cluster;
        let account = json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "author", "namespace": "default"}});
        cluster.create(&account).assert_ok();
        let allow = |name, rule| grant(cluster, name, ("default", "author"), json!([rule]));
        allow(
            "policies",
            json!({"apiGroups": ["holdfast.dev"], "resources": ["*"], "verbs": ["*"]}),
        );
        let author = Client::new(&cluster.kubeconfig_of("default", "author"));
        let rehearse = |policy| {
            author.request(
                "POST",
                &format!("{FIELD_POLICIES}?dryRun=All"),
                Some(&policy),
            )
        };
        eventually("a policy that reads nothing passes", || {
            rehearse(freezing("plain")).ok()
        });

        let field = |entry| with(freezing("own"), json!({"fields": [entry]}));
        let message =
            json!({"path": "data.x", "rule": "false", "messageExpression": "oldObject.data.y"});
        rehearse(field(message.clone())).assert_refused("get configmaps in the whole cluster");
        rehearse(field(json!({"path": "data.x", "default": "'y'"})))
            .assert_refused("patch configmaps in the whole cluster");
        rehearse(reading_facts("own"))
            .assert_refused("list serviceaccounts in the namespace default");
        for kind in [
            "Secret",
            "Endpoints",
            "NetworkPolicy",
            "Gateway",
            "Ingress",
            "PodMetrics",
            "Mesh",
        ] {
            let facts = json!({"accounts": {"apiVersion": "example.com/v1", "kind": kind, "namespace": null}});
            let plural = Gvk::new("v1", kind).conventional_resource();
            rehearse(with(reading_facts("own"), json!({"facts": facts})))
                .assert_refused(&format!("list {plural}.example.com in the whole cluster"));
        }

        // Another's policy can be labelled, but neither edited nor given another last good form.
        let path = path_of(&cluster.create(&reading_facts("theirs")).assert_ok());
        await_reason(cluster, "theirs", "InForce");
        self.subject
            .set(cluster, "theirs")
            .assert_refused("no such account");
        author
            .patch(&path, &json!({"metadata": {"labels": {"seen": "yes"}}}))
            .assert_ok();
        author
            .patch(&path, &json!({"spec": {"action": "Warn"}}))
            .assert_refused("list serviceaccounts");
        let forged =
            json!({"status": {"accepted": {"spec": {"facts": {"accounts": {"kind": "Secret"}}}}}});
        author
            .patch(&format!("{path}/status"), &forged)
            .assert_refused("must be the policy's spec");
        author.delete(&path).assert_ok();

        allow(
            "reading",
            json!({"apiGroups": [""], "resources": ["serviceaccounts", "configmaps"], "verbs": ["get", "list"]}),
        );
        eventually("what the author may read passes", || {
            rehearse(reading_facts("own")).ok()
        });
        rehearse(field(message)).assert_ok();
        let many = |last: &str, count| {
            let fact = |kind: &str| json!({"apiVersion": "v1", "kind": kind});
            let mut facts = serde_json::Map::from_iter(
                (1..count).map(|n| (format!("f{n}"), fact("ConfigMap"))),
            );
            facts.insert("last".into(), fact(last));
            with(reading_facts("own"), json!({"facts": facts}))
        };
        rehearse(many("ConfigMap", 15)).assert_ok();
        rehearse(many("Secret", 15)).assert_refused("list secrets");
        rehearse(many("ConfigMap", 16)).assert_refused("more than 16 rights");
        cluster
            .request(
                "POST",
                &format!("{FIELD_POLICIES}?dryRun=All"),
                Some(&many("Secret", 40)),
            )
            .assert_ok();
    }
}
