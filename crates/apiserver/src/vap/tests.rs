use holdfast_core::{Decision, Gvk, Request};
use holdfast_facts::Facts;
use holdfast_yaml::{Document, from_value};
use serde_json::{Value, json};

use super::AdmissionPolicies;
use crate::Schemas;
use crate::tests::lines;

fn document(kind: &str, spec: Value) -> Document {
    let api_version = "admissionregistration.k8s.io/v1";
    from_value(
        "cluster",
        json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "p"}, "spec": spec}),
    )
}

#[test]
fn a_later_servers_policy_leaves_only_what_it_matches_unjudged() {
    let rule = json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["*"], "resources": ["pods"]});
    let policy = |validation| {
        let conditions = json!([{"name": "a", "expression": "request.name != 'spared'"}]);
        let spec = json!({"matchConstraints": {"resourceRules": [rule]}, "matchConditions": conditions, "validations": [validation]});
        document("ValidatingAdmissionPolicy", spec)
    };
    let binding = |action| {
        document(
            "ValidatingAdmissionPolicyBinding",
            json!({"policyName": "p", "validationActions": [action]}),
        )
    };
    for (live, cause) in [
        (
            [
                policy(json!({"expression": "object.teleport()"})),
                binding("Deny"),
            ],
            "undeclared reference to 'teleport'",
        ),
        (
            [
                policy(json!({"expression": "true", "severity": 3})),
                binding("Deny"),
            ],
            "unknown field `severity`",
        ),
        (
            [policy(json!({"expression": "true"})), binding("Quarantine")],
            "unknown variant `Quarantine`",
        ),
    ] {
        assert!(AdmissionPolicies::compile(&live).is_err());
        let policies = AdmissionPolicies::compile_for(&[], &live, None).unwrap();
        let unjudged = |resource: &str, name: &str| {
            let request = Request {
                kind: Gvk::new("v1", "Pod"),
                resource: resource.into(),
                name: name.into(),
                object: Some(json!({})),
                ..Request::default()
            };
            let mut decision = Decision::default();
            policies.judge(
                &request,
                &Facts::default(),
                &Schemas::default(),
                &Vec::new,
                &mut decision,
            );
            assert_eq!(decision.violations, []);
            lines(&decision.unjudged).concat()
        };
        assert!(
            unjudged("pods", "a").contains(cause),
            "{}",
            unjudged("pods", "a")
        );
        assert_eq!(unjudged("services", "a"), "");
        assert_eq!(
            unjudged("pods", "spared").is_empty(),
            !cause.contains("Quarantine")
        );
    }
}
