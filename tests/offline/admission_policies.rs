//! Plain ValidatingAdmissionPolicies in `check`: what only a cluster knows, secrets, and faults at load.

use serde_json::{Value, json};

use crate::support::{Finished, Sandbox};

const SECRET: &str = "apiVersion: v1\nkind: Secret\nmetadata: {name: s, namespace: team}\nstringData: {password: hunter2}\n";

/// Judges [`SECRET`]. The two specs are merged into those of a policy that always fails, and its binding.
fn check(policy: Value, binding: Value, args: &[&str]) -> Finished {
    let rule = json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["*"], "resources": ["secrets"]});
    let document = |kind: &str, mut spec: Value, changes: &Value| {
        json_patch::merge(&mut spec, changes);
        format!(
            "{:#}\n",
            json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": "p"}, "spec": spec})
        )
    };
    let refusing = json!({"matchConstraints": {"resourceRules": [rule]}, "validations": [{"expression": "false", "message": "refused"}]});
    let denying = json!({"policyName": "p", "validationActions": ["Deny"]});
    let sandbox = Sandbox::new();
    sandbox.write(
        "p/policy.json",
        document("ValidatingAdmissionPolicy", refusing, &policy),
    );
    sandbox.write(
        "p/binding.json",
        document("ValidatingAdmissionPolicyBinding", denying, &binding),
    );
    sandbox.write(
        "team.yaml",
        "apiVersion: v1\nkind: Namespace\nmetadata: {name: team, labels: {env: prod}}\n",
    );
    sandbox
        .write("secret.yaml", SECRET)
        .check(&[args, &["--policies", "p", "secret.yaml"]].concat())
}

fn validating(expression: &str) -> Value {
    json!({"validations": [{"expression": expression, "message": "refused"}]})
}

#[test]
fn the_authorizer_is_never_guessed() {
    let asks = "authorizer.requestResource.check('bypass').allowed()";
    check(validating(asks), json!({}), &[])
        .exits(2)
        .says("only the API server can ask `authorizer`");
    let mut ignoring = validating(asks);
    ignoring["failurePolicy"] = "Ignore".into();
    check(ignoring, json!({}), &[]).exits(2).says("authorizer");
    check(
        json!({"matchConditions": [{"name": "a", "expression": asks}]}),
        json!({}),
        &[],
    )
    .exits(2)
    .says("authorizer");
    check(
        validating(&format!("{asks} || object.kind == 'Secret'")),
        json!({}),
        &[],
    )
    .exits(0);
    check(
        validating(asks),
        json!({"validationActions": ["Warn"]}),
        &[],
    )
    .exits(0)
    .says("could not judge");
}

#[test]
fn a_namespace_is_needed_only_where_it_decides() {
    let selecting = |key: &str, value: &str| json!({"matchResources": {"namespaceSelector": {"matchLabels": {key: value}}}});
    check(json!({}), selecting("env", "prod"), &[])
        .exits(2)
        .says("is not known; give it with --facts");
    check(
        json!({}),
        selecting("env", "prod"),
        &["--facts", "team.yaml"],
    )
    .exits(1)
    .says("refused");
    check(validating("true"), selecting("env", "prod"), &[]).exits(0);
    check(
        json!({}),
        selecting("kubernetes.io/metadata.name", "team"),
        &[],
    )
    .exits(1)
    .says("refused");
    check(
        json!({}),
        selecting("kubernetes.io/metadata.name", "other"),
        &[],
    )
    .exits(0);
    check(
        validating("namespaceObject.metadata.name == 'team'"),
        json!({}),
        &[],
    )
    .exits(0);
    check(
        validating("!has(namespaceObject.metadata.labels.env)"),
        json!({}),
        &[],
    )
    .exits(2)
    .says("--facts");
}

#[test]
fn the_user_must_be_named() {
    let policy = || validating("request.userInfo.username == 'ada'");
    check(policy(), json!({}), &[]).exits(2).says("--as");
    check(policy(), json!({}), &["--as", "ada"]).exits(0);
    check(policy(), json!({}), &["--as", "bob"])
        .exits(1)
        .says("refused");
}

#[test]
fn params_that_nobody_gave_are_remarked_on() {
    let policy = || json!({"paramKind": {"apiVersion": "v1", "kind": "ConfigMap"}});
    let binding =
        |action| json!({"paramRef": {"name": "limits", "parameterNotFoundAction": action}});
    check(policy(), binding("Allow"), &[])
        .exits(0)
        .says("no ConfigMap is known");
    check(policy(), binding("Deny"), &[])
        .exits(1)
        .says("no params found");
}

#[test]
fn no_message_shows_a_secrets_data() {
    let policy = json!({
        "variables": [{"name": "password", "expression": "object.data.password"}],
        "validations": [
            {"expression": "false", "message": "fallback", "messageExpression": "'got ' + variables.password"},
            {"expression": "false", "messageExpression": "'named ' + object.metadata.name"},
            {"expression": "ip(variables.password).family() == 4"}]});
    let finished = check(policy, json!({}), &[])
        .exits(1)
        .says("fallback")
        .says("named s")
        .says("withheld");
    assert!(
        !finished.stdout.contains("aHVudGVyMg"),
        "{}",
        finished.stdout
    );
}

#[test]
fn what_the_server_refuses_is_refused_at_load() {
    let rule = json!({"apiGroups": ["*", ""], "apiVersions": ["v1"], "operations": ["PATCH"], "resources": ["pods"]});
    for (policy, cause) in [
        (
            validating("object.a +\n nope"),
            "undeclared reference to 'nope' (at 2:2 of the expression)",
        ),
        (validating("object.a"), "must evaluate to bool but got dyn"),
        (
            validating("params.a == 1"),
            "undeclared reference to 'params'",
        ),
        (validating("request.user == 'a'"), "undefined field 'user'"),
        (
            json!({"validations": null}),
            "must contain at least one item",
        ),
        (
            json!({"validation": []}),
            "unknown field \\\"spec.validation\\\"",
        ),
        (
            json!({"variables": [{"name": "a-b", "expression": "1"}]}),
            "must be a valid CEL identifier",
        ),
        (
            json!({"matchConstraints": {"resourceRules": [rule]}}),
            "must not specify other API groups",
        ),
        (
            json!({"matchConstraints": {"resourceRules": [rule]}}),
            "operations[0]: Unsupported value",
        ),
    ] {
        let report = check(policy, json!({}), &[]).exits(2).says(cause).json();
        assert_eq!(report["errors"][0]["file"], "p/policy.json");
        assert!(report["errors"][0]["line"].as_u64() > Some(5), "{report}");
    }
    check(
        json!({}),
        json!({"validationActions": ["Deny", "Warn"]}),
        &[],
    )
    .exits(2)
    .says("both Deny and Warn");
    let unnamed = json!({"paramRef": {"parameterNotFoundAction": "Deny"}});
    check(json!({}), unnamed, &[])
        .exits(2)
        .says("one of name or selector must be specified");
}
