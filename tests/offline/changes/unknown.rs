//! Variables whose values only the cluster has.

use serde_json::json;

use super::{BOOTSTRAP, CLAIM, Change, QUEUE, WEB, fields, queues, result, sync};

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
            &queues().replace("type: object\n              properties", rule),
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

#[test]
fn a_crds_rule_denies_what_it_reads_of_known_fields_and_nothing_else() {
    let frozen = "engine: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}";
    for (rule, changed, status) in [
        ("has(self.days) && self.days > 100", "log", 0),
        ("[self].all(it, it.days > 100)", "log", 0),
        ("true", "stream", 1),
        ("self == oldSelf", "stream", 1),
        ("self.engine != 'bad'", "bad", 1),
    ] {
        let rules = format!(
            "type: object\n              required: [days]\n              x-kubernetes-validations: [{{rule: \"{rule}\"}}]\n              properties"
        );
        let mut crd = queues().replace("type: object\n              properties", &rules);
        if rule == "true" {
            crd = crd.replace("engine: {type: string}", frozen);
        }
        let queue = QUEUE.replace('7', "${DAYS}");
        let change = Change::from(&[
            BOOTSTRAP,
            ("cluster/syncs.yaml", &sync("app", FROM_SECRET)),
            ("app/crd.yaml", &crd),
            ("app/queue.yaml", &queue),
        ]);
        let name = if status == 0 { "new" } else { "orders" };
        change.write(
            "app/queue.yaml",
            queue.replace("log", changed).replace("orders", name),
        );
        change.check(&[]).exits(status);
    }
}

#[test]
fn what_one_value_of_an_unknown_enum_allows_is_allowed() {
    let service = "apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec:\n  type: ${TYPE}\n  externalTrafficPolicy: Local\n  ports: [{port: 80, nodePort: 30080}]\n";
    let login = "apiVersion: v1\nkind: Secret\nmetadata: {name: login}\ntype: kubernetes.io/basic-auth\ndata:\n  password: ${PASSWORD}!\n";
    let change = Change::from(&[
        BOOTSTRAP,
        ("cluster/syncs.yaml", &sync("app", FROM_SECRET)),
        ("app/claim.yaml", CLAIM),
    ]);
    change.write("app/service.yaml", service);
    change.write("app/login.yaml", login);
    change.check(&[]).exits(0);
    change.edit("app/service.yaml", "port: 80", "port: 70000");
    let done = change.check(&[]).exits(1);
    assert_eq!(
        fields(&result(&done, "web")["violations"])[0],
        "spec.ports[0].port"
    );
}
