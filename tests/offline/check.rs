//! `check`'s flags, report and exit status.

use serde_json::json;

use crate::support::{Sandbox, crd, database, run};

fn widgets() -> String {
    crd(
        "Widget",
        &["properties: {country: {type: string}, size: {type: integer, default: 3}}"],
    )
}

fn widget(spec: &str) -> String {
    format!("apiVersion: example.com/v1\nkind: Widget\nmetadata: {{name: w}}\nspec: {spec}\n")
}

fn database_policy(spec: &str, validation: &str, binding: &str) -> String {
    format!(
        "\
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {{name: plain}}
spec:
  {spec}
  matchConstraints:
    resourceRules: [{{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [databases]}}]
  validations: [{{expression: {validation:?}, message: refused}}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {{name: plain}}
spec: {{policyName: plain, validationActions: [Deny], {binding}}}
"
    )
}

#[test]
fn the_json_report_has_the_promised_shape() {
    let sandbox = Sandbox::new();
    sandbox.write("old.yaml", database("a", "postgres"));
    sandbox.write("new.yaml", database("a", "mysql"));
    let report = sandbox
        .check(&["--old", "old.yaml", "new.yaml"])
        .exits(1)
        .json();
    let expected = json!({
        "results": [{
            "file": "new.yaml", "line": 1, "apiVersion": "example.com/v1", "kind": "Database",
            "namespace": "", "name": "a", "operation": "UPDATE", "allowed": false,
            "violations": [{
                "policy": "databases", "field": "spec.engine", "line": 6, "column": 3,
                "message": "engine is immutable (was \"postgres\", now \"mysql\"); hint: make a new Database",
            }],
            "warnings": [], "patch": [],
        }],
        "errors": [], "warnings": [],
        "summary": {"allowed": 0, "denied": 1, "unchecked": 0},
    });
    assert_eq!(report, expected);
}

#[test]
fn a_broken_file_hides_no_other_result() {
    let sandbox = Sandbox::new();
    let broken = format!("{}---\n{}", database("a", "[x"), database("b", "null"));
    sandbox
        .write("m/1.yaml", broken)
        .write("m/2.yaml", database("c", "mysql"));
    let done = sandbox.check(&["m", "absent.yaml"]).exits(2);
    assert_eq!(
        done.verdicts(),
        [
            "m/1.yaml CREATE b: engine is required",
            "m/2.yaml CREATE c: allowed"
        ]
    );
    let errors = &done.json()["errors"];
    assert_eq!(
        (&errors[0]["file"], &errors[0]["line"]),
        (&json!("absent.yaml"), &json!(null))
    );
    assert_eq!(
        (&errors[1]["file"], &errors[1]["line"]),
        (&json!("m/1.yaml"), &json!(6))
    );
}

#[test]
fn a_bad_policy_is_reported_with_its_line_and_judges_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "policy.yaml",
        crate::support::DATABASES.replace("deletion", "deleton"),
    );
    let report = sandbox
        .write("a.yaml", database("a", "x"))
        .check(&["a.yaml"])
        .exits(2)
        .json();
    assert_eq!(
        (&report["results"], &report["errors"][0]["line"]),
        (&json!([]), &json!(7))
    );
}

#[test]
fn what_cannot_be_known_offline_is_never_allowed() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "policy.yaml",
        database_policy("", "authorizer.path('/').check('get').allowed()", ""),
    );
    let done = sandbox
        .write("a.yaml", database("a", "x"))
        .check(&["a.yaml"])
        .exits(2);
    assert_eq!(done.verdicts(), ["a.yaml CREATE a: not judged"]);
    assert_eq!(
        done.json()["summary"],
        json!({"allowed": 0, "denied": 0, "unchecked": 0})
    );
    done.says("could not judge Database a");
}

#[test]
fn the_user_and_the_subresource_reach_the_rules() {
    let sandbox = Sandbox::new();
    sandbox.write("old.yaml", database("a", "postgres") + "status: {id: 1}\n");
    sandbox.write("new.yaml", database("a", "mysql") + "status: {id: 2}\n");
    let check =
        |flags: &[&str]| sandbox.check(&[&["--old", "old.yaml", "new.yaml"], flags].concat());
    assert_eq!(
        check(&["--subresource", "status"]).verdicts(),
        ["new.yaml UPDATE a: id is immutable"]
    );
    let exempt = check(&["--as", "ann", "--as-group", "break-glass"])
        .exits(0)
        .json();
    assert_eq!(exempt["results"][0]["warnings"][0]["field"], "spec.engine");
    check(&["--as", "ann", "--as-group", "break-glass", "--strict"]).exits(1);
}

#[test]
fn crds_among_the_files_apply_to_the_others() {
    let sandbox = Sandbox::new();
    sandbox.write("m/a.yaml", widget("{country: fr}"));
    let alone = sandbox.check(&["m"]).exits(0).json();
    assert_eq!(
        alone["summary"],
        json!({"allowed": 0, "denied": 0, "unchecked": 1})
    );
    sandbox.check(&["m", "--strict"]).exits(1);

    let result = &sandbox
        .write("m/z.yaml", widgets())
        .check(&["m"])
        .exits(0)
        .json()["results"][0];
    assert_eq!(result["namespace"], "default");
    assert_eq!(
        result["patch"],
        json!([{"op": "add", "path": "/spec/size", "value": 3}])
    );

    let norway = sandbox
        .write("m/a.yaml", widget("{country: no}"))
        .check(&["m"]);
    norway.exits(1).says("must be of type string");
}

#[test]
fn a_broken_crd_is_denied_and_hides_no_other_result() {
    let sandbox = Sandbox::new();
    sandbox.write("m/a.yaml", database("a", "null"));
    sandbox.write(
        "m/crd.yaml",
        widgets().replace("  names: {kind: Widget, plural: widgets}\n", ""),
    );
    let done = sandbox.check(&["m"]).exits(1);
    assert_eq!(done.verdicts()[0], "m/a.yaml CREATE a: engine is required");
    assert_eq!(done.json()["results"][1]["allowed"], false);

    // Its objects are not judged by it, and that is no error either.
    let unsound = widgets().replace("{type: string}", "{type: string, maxLength: many}");
    sandbox
        .write("m/crd.yaml", unsound)
        .write("m/a.yaml", widget("{}"));
    let done = sandbox
        .check(&["m"])
        .exits(1)
        .says("not checked, because the CRD is not valid");
    assert_eq!(
        done.json()["summary"],
        json!({"allowed": 0, "denied": 1, "unchecked": 1})
    );
}

#[test]
fn checked_objects_are_facts_and_outrank_the_given_ones() {
    let sandbox = Sandbox::new();
    let (kind, reference) = (
        "paramKind: {apiVersion: v1, kind: ConfigMap}",
        "paramRef: {name: p, namespace: default, parameterNotFoundAction: Deny}",
    );
    let params = |engine| {
        format!(
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: p}}\ndata: {{engine: {engine}}}\n"
        )
    };
    sandbox.write(
        "policy.yaml",
        database_policy(kind, "object.spec.engine == params.data.engine", reference),
    );
    sandbox.write("a.yaml", database("a", "mysql"));
    sandbox
        .write("facts.yaml", params("postgres"))
        .write("params.yaml", params("mysql"));
    sandbox
        .check(&["--facts", "facts.yaml", "a.yaml"])
        .exits(1)
        .says("refused");
    sandbox
        .check(&["--facts", "facts.yaml", "a.yaml", "params.yaml"])
        .exits(0);
}

#[test]
fn a_misspelled_kind_is_pointed_out() {
    let sandbox = Sandbox::new();
    for kind in ["database", "Database."] {
        sandbox.write("a.yaml", database("a", "x").replace("Database", kind));
        sandbox.check(&["a.yaml"]).says("did you mean Database?");
    }
}

#[test]
fn a_frozen_map_is_reported_on_the_line_that_changed() {
    let sandbox = Sandbox::new();
    let object = |version| database("a", &format!("\n    name: x\n    version: {version}"));
    sandbox
        .write("old.yaml", object(1))
        .write("new.yaml", object(2));
    let report = sandbox.check(&["--old", "old.yaml", "new.yaml"]).json();
    let violation = &report["results"][0]["violations"][0];
    assert_eq!(
        (&violation["field"], &violation["line"]),
        (&json!("spec.engine"), &json!(8))
    );
}

#[test]
fn an_object_needs_a_name() {
    let sandbox = Sandbox::new();
    let nameless = run(&mut sandbox.check_command(&["-"]), &database("null", "x"));
    assert_eq!(
        nameless.verdicts(),
        ["<stdin> CREATE : name or generateName is required"]
    );
}

#[test]
fn flags_that_contradict_each_other_are_refused() {
    let sandbox = Sandbox::new();
    for (flags, cause) in [
        (
            &["--old", "-", "-"][..],
            "standard input can be read only once",
        ),
        (
            &["--git-base", "main", "-"],
            "standard input has no history",
        ),
        (&["--context", "prod"], "do nothing without --cluster"),
        (&["--old", "a", "--cluster"], "cannot be used with"),
        (&["--prune"], "--old <PATH>|--git-base <REF>|--cluster"),
    ] {
        sandbox.check(flags).exits(2).says(cause);
    }
}

#[test]
fn a_built_in_kind_in_a_group_that_no_crd_can_have_is_denied() {
    let sandbox = Sandbox::new();
    let job = |group: &str| {
        format!("apiVersion: {group}/v1\nkind: Job\nmetadata: {{name: a}}\nspec: {{}}\n")
    };
    sandbox.write("job.yaml", job("bacth"));
    sandbox
        .check(&["job.yaml"])
        .exits(1)
        .says("did you mean batch/v1?");
    sandbox.write("job.yaml", job("batch.example.com"));
    sandbox.check(&["job.yaml"]).exits(0);
}
