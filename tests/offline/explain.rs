//! `holdfast explain`.

use crate::support::{Finished, Sandbox, crd};

const SCHEMA: [&str; 5] = [
    "x-kubernetes-validations: [{rule: self.size >= oldSelf.size}]",
    "properties:",
    "  size: {type: integer}",
    "  note: {type: string, x-kubernetes-validations: [{rule: self != 'oldSelf'}]}",
    "  region: {type: string, x-kubernetes-validations: [{rule: self == oldSelf, message: it is fixed}]}",
];

fn explain(field: &str) -> Finished {
    let sandbox = Sandbox::new();
    sandbox.write("crd.yaml", crd("Queue", &SCHEMA));
    sandbox.holdfast(&[
        "explain",
        "--policies=policy.yaml",
        "--crds=crd.yaml",
        field,
    ])
}

#[test]
fn a_field_is_frozen_limited_or_free() {
    for (field, verdict, detail) in [
        ("deployment.spec.selector", "may not change.", "way out: "),
        (
            "Deployments.spec.selector.matchLabels",
            "may not change.",
            "rule of: Kubernetes",
        ),
        (
            "sts.spec.serviceName",
            "may not change.",
            "--cascade=orphan",
        ),
        (
            "deploy.spec",
            "only as these rules allow.",
            "spec.selector: ",
        ),
        ("deploy.spec.replicas", "may change.", ""),
        ("cm.metadata.name", "may not change.", "a new object"),
        (
            "pod.spec.containers.command",
            "may not change.",
            "way out: ",
        ),
        ("pod.spec.containers[*].image", "may change.", ""),
        ("queue.spec.region", "may not change.", "it is fixed"),
        (
            "queue.spec.size",
            "only as these rules allow.",
            "self.size >= oldSelf.size",
        ),
        ("queue.spec.note", "may change.", ""),
        (
            "database.spec.engine",
            "may not change.",
            "make a new Database; or the group break-glass",
        ),
        (
            "database.status.id",
            "only as these rules allow.",
            "may be set once",
        ),
        ("database.spec.size", "as far as the policies go.", "--crds"),
    ] {
        let said = explain(field).exits(0).says(detail).stdout;
        assert!(
            said.lines().next().unwrap().ends_with(verdict),
            "{field}: {said}"
        );
    }
}

#[test]
fn a_misspelt_name_is_an_error_and_not_a_free_field() {
    explain("deployment.spec.selectr")
        .exits(2)
        .says(r#"no field "selectr" in spec (did you mean "selector"?)"#);
    explain("queue.spec.regoin")
        .exits(2)
        .says(r#"did you mean "region""#);
    explain("deploymnt.spec")
        .exits(2)
        .says(r#"did you mean "deployment""#);
}
