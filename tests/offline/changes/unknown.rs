//! Variables whose values only the cluster has.

use serde_json::json;

use super::{BOOTSTRAP, CLAIM, Change, QUEUE, QUEUES, WEB, fields, result, sync};

const FROM_SECRET: &str = "prune: true, postBuild: {substituteFrom: [{kind: Secret, name: vars}]}";

const OPEN: &str = r#"
          ports:
            - containerPort: ${PORT}
          stdin: ${STDIN}
          imagePullPolicy: ${PULL}
          resources:
            requests: {memory: 500Mi}
            limits:
              memory: ${MEMORY}
"#;

#[test]
fn no_type_of_field_is_denied_and_none_hides_another() {
    let rule = "type: object\n              x-kubernetes-validations: [{rule: self.days > 100 || self.engine == 'log'}]\n              properties";
    let change = Change::from(&[
        BOOTSTRAP,
        ("cluster/syncs.yaml", &sync("app", FROM_SECRET)),
        ("app/claim.yaml", CLAIM),
        (
            "app/crd.yaml",
            &QUEUES.replace("type: object\n              properties", rule),
        ),
    ]);
    let web = WEB
        .replace("replicas: 2", "replicas: ${N}")
        .replace("{app: web}", "{app: web, 'zone-${Z}': '${Z}'}");
    change.write("app/web.yaml", web + &OPEN[1..]);
    change.write(
        "app/queue.yaml",
        QUEUE.replace("log", "stream").replace('7', "${DAYS}"),
    );
    change.edit("app/claim.yaml", "slow", "${CLASS}");
    let done = change.check(&[]).exits(0);
    assert_eq!(
        result(&done, "data")["unknown"],
        json!(["spec.storageClassName"])
    );

    change.edit("app/claim.yaml", "ReadWriteOnce", "ReadWriteMany");
    change.edit(
        "app/web.yaml",
        "{name: web}",
        "{name: web, finalizers: [a b]}",
    );
    let done = change.check(&[]).exits(1);
    assert!(fields(&result(&done, "data")["violations"])[0].starts_with("spec"));
    assert!(fields(&result(&done, "web")["violations"])[0].starts_with("metadata.finalizers"));
}

#[test]
fn a_variable_from_a_secret_in_the_repository_is_judged_but_not_shown() {
    let secret = "---\napiVersion: v1\nkind: Secret\nmetadata: {name: vars, namespace: flux-system}\nstringData: {CLASS: hunter1}\n";
    let change = Change::from(&[
        BOOTSTRAP,
        ("cluster/syncs.yaml", &(sync("app", FROM_SECRET) + secret)),
        ("app/claim.yaml", &CLAIM.replace("slow", "${CLASS}")),
    ]);
    change.edit("cluster/syncs.yaml", "hunter1", "hunter2");
    for format in ["text", "json"] {
        let said = change.report(format, &[]).exits(1).says("immutable").stdout;
        assert!(!said.contains("hunter"), "{said}");
    }
}
