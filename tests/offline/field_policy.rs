//! Loading FieldPolicies, and what they decide.

use std::fs;

use crate::support::{DATABASES, Sandbox, database, repository};

#[test]
fn the_formats_edge_cases_hold() {
    let cases = repository("tests/field-policy");
    Sandbox::new()
        .holdfast(&["test", "--strict", cases.to_str().unwrap()])
        .exits(0)
        .says(" 0 failed");
}

#[test]
fn a_bad_policy_is_refused_with_its_file_line_and_cause() {
    let sandbox = Sandbox::new();
    for (entry, cause) in [
        ("{path: a, chnage: Never}", "unknown field `chnage`"),
        ("{path: a, change: Rarely}", "unknown variant `Rarely`"),
        ("{path: a..b, change: Never}", "malformed path \"a..b\""),
        ("{path: 'a[0]', change: Never}", "[0] is a position"),
        ("{path: 'a[*]', change: Never}", "name the list's key"),
        ("{path: a}", "the entry does nothing"),
        ("{path: 'a[\"b/*\"]', change: Never}", "is no glob"),
        (
            "{path: 'metadata.labels[team]', change: Never}",
            "quote the key",
        ),
        (
            "{path: metadata.labels.example.com, change: Never}",
            "quote the key",
        ),
        (
            "{path: metadata.label.a, change: Never}",
            "no object has metadata.label",
        ),
        (
            "{path: a, writers: {users: ['*@example.com']}}",
            "may only stand at the end",
        ),
        (
            "{path: a, change: Never, compare: Version}",
            "needs `change: GrowOnly`",
        ),
        (
            "{path: a, unique: true}",
            "needs a path with several values",
        ),
        (
            "{path: a, rule: self == request.name}",
            "undefined field 'name'",
        ),
        ("{path: a, required: maybe}", "true, false or WithParent"),
        ("{path: a, rule: self >}", "bad CEL at 1:"),
        (
            "{path: a, rule: slef > 1}",
            "undeclared reference to 'slef'",
        ),
        ("{path: a, rule: size(self)}", "gives int, not bool"),
        (
            "{path: a, rule: self in facts.zones}",
            "facts.zones is not declared",
        ),
        (
            "{path: a, rule: 'true', except: [a.b]}",
            "except: needs `change`",
        ),
        (
            "{path: a, change: Never, except: [b.c]}",
            "is not a field below a",
        ),
        ("{path: 'a[k].b', default: '1'}", "outside any list"),
        (
            "{path: a, transitions: {x: [[y]]}}",
            "must be strings, numbers or booleans",
        ),
    ] {
        sandbox.write("bad.yaml", format!("{DATABASES}    - {entry}\n"));
        sandbox
            .holdfast(&["render", "--policies", "bad.yaml"])
            .exits(2)
            .says("bad.yaml:11: ")
            .says(cause);
    }
    for (good, bad, fault) in [
        (
            "{name: databases}",
            "{name: Databases}",
            "bad.yaml:3: metadata.name: \"Databases\" is not a DNS subdomain",
        ),
        (
            "{name: databases}",
            "{name: openmcp-clusters}",
            "bad.yaml:3: duplicate name",
        ),
        (
            "group: example.com, ",
            "",
            "bad.yaml:5: spec.match: missing field `group`",
        ),
        (
            "example.com,",
            "example.com/v1,",
            "bad.yaml:5: spec.match.group: must be one API group",
        ),
        (
            "databases}\n  exempt",
            "databases, objectSelector: {matchLabels: {'a b': c}}}\n  exempt",
            "spec.match.objectSelector: \"a b\"",
        ),
        (
            "[break-glass]",
            "['break-*-glass']",
            "bad.yaml:6: spec.exempt: \"break-*-glass\": a * may only",
        ),
        (
            "resource: databases",
            "resource: Databases",
            "a plural in lower case",
        ),
        (
            "{group: example.com, kind: Database, resource: databases}",
            "[]",
            "must name a kind",
        ),
        (
            "{group: example.com, kind: Database, resource: databases}",
            "[{kind: Pod, resource: pods}, {kind: A}]",
            "spec.match[1]: missing field `resource`",
        ),
        (
            "deletion: Guarded",
            "deleteRules: [{rule: has(object.spec)}]",
            "undeclared reference to 'object'",
        ),
        (
            "deletion: Guarded",
            "exceptions: [{until: 2031-01-01, reason: a}]",
            "is not a time such as",
        ),
        (
            "deletion: Guarded",
            "exceptions: [{until: 2031-01-01T00:00:00Z}]",
            "missing field `reason`",
        ),
        (
            &DATABASES[DATABASES.find("  deletion").unwrap()..],
            "",
            "the policy guards nothing",
        ),
        ("v1alpha1", "v9", "unknown variant `holdfast.dev/v9`"),
        (
            "kind: FieldPolicy",
            "kind: FeildPolicy",
            "bad.yaml:2: \"FeildPolicy\" is not a FieldPolicy",
        ),
    ] {
        sandbox.write("bad.yaml", DATABASES.replace(good, bad));
        sandbox
            .holdfast(&["render", "--policies", "bad.yaml"])
            .exits(2)
            .says(fault);
    }
}

#[test]
fn what_is_not_known_is_never_taken_for_a_pass() {
    let sandbox = Sandbox::new();
    let by_fact = format!(
        "{DATABASES}    - {{path: spec.engine, rule: size(facts.engines) > 1}}\n  facts: {{engines: {{apiVersion: example.com/v1, kind: Engine}}}}\n"
    );
    let by_namespace = DATABASES.replace(
        "resource: databases",
        "resource: databases, namespaceSelector: {matchLabels: {a: b}}",
    );
    sandbox
        .write("old.yaml", database("a", "pg"))
        .write("new.yaml", database("a", "mysql"));

    sandbox
        .write("policy.yaml", by_fact)
        .check(&["new.yaml"])
        .exits(2)
        .says("the set of Engine objects is not known");
    sandbox.write("policy.yaml", by_namespace);
    sandbox
        .check(&["--namespace=prod", "--old=old.yaml", "new.yaml"])
        .exits(2)
        .says("is not known");
    // No rule is broken, so the namespace's labels don't matter.
    sandbox
        .check(&["--namespace=prod", "--old=old.yaml", "old.yaml"])
        .exits(0);
}

#[test]
fn the_examples_pass_their_tests() {
    let examples = ["quota", "no-downgrade", "keep-volume", "in-use"]
        .map(|it| repository("examples").join(it));
    let paths = examples.iter().map(|it| it.to_str().unwrap());
    let args: Vec<_> = ["test", "--strict"].into_iter().chain(paths).collect();
    Sandbox::new().holdfast(&args).exits(0).says(" 0 failed");
}

#[test]
fn a_rule_on_who_writes_needs_the_user() {
    let sandbox = Sandbox::new();
    sandbox.write("old.yaml", database("a", "pg"));
    sandbox.write("new.yaml", database("a", "pg") + "  quota: 2\n");
    for rule in [
        "writers: {users: [ann]}",
        "changeRule: request.userInfo.username == 'ann'",
        "change: Never, when: request.userInfo.username != 'ann'",
    ] {
        sandbox.write(
            "policy.yaml",
            format!("{DATABASES}    - {{path: spec.quota, {rule}}}\n"),
        );
        sandbox.check(&["--old=old.yaml", "old.yaml"]).exits(0);
        let check =
            |flags: &[&str]| sandbox.check(&[&["--old=old.yaml", "new.yaml"], flags].concat());
        check(&[])
            .exits(2)
            .says("the user is not known")
            .says("--as");
        check(&["--as=bob"]).exits(1).says("spec.quota");
        check(&["--as=ann"]).exits(0);
    }
}

#[test]
fn a_rule_that_every_item_breaks_lists_the_first() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "policy.yaml",
        format!("{DATABASES}    - {{path: 'spec.ports[*]', rule: self > 1}}\n"),
    );
    sandbox.write(
        "new.yaml",
        format!("{}  ports: {:?}\n", database("a", "pg"), [1; 500]),
    );
    let report = sandbox
        .check(&["new.yaml"])
        .exits(1)
        .says("no later item is listed")
        .json();
    assert_eq!(
        report["results"][0]["violations"].as_array().unwrap().len(),
        101
    );
}

#[test]
fn several_kinds_get_a_policy_each_and_one_keeps_its_name() {
    let sandbox = Sandbox::new();
    let render = || {
        sandbox
            .holdfast(&["render", "--packs=none", "--policies=policy.yaml"])
            .exits(0)
    };
    render().says("name: holdfast-databases\n");
    let one = "{group: example.com, kind: Database, resource: databases}";
    sandbox.write(
        "policy.yaml",
        DATABASES.replace(
            one,
            &format!("[{one}, {{group: a.example, kind: Cache, resource: caches}}]"),
        ),
    );
    render()
        .says("name: holdfast.databases.databases\n")
        .says("name: holdfast.caches.databases\n");
}

#[test]
fn a_costly_warning_denies_nothing() {
    let sandbox = Sandbox::new();
    let costly = "    - {path: 'spec.list[*]', action: Warn, rule: 'object.spec.list.filter(x, x == self).size() == 1'}";
    sandbox.write(
        "policy.yaml",
        format!("{DATABASES}{costly}\n    - {{path: spec.engine, rule: self != ''}}\n"),
    );
    sandbox.write(
        "new.yaml",
        format!(
            "{}  list: {:?}\n",
            database("a", "pg"),
            (0..2500).collect::<Vec<_>>()
        ),
    );
    sandbox
        .check(&["new.yaml"])
        .exits(0)
        .says("running out of cost budget");
}

#[test]
fn fact_namespace_moves_the_scheduler_configuration() {
    let sandbox = Sandbox::new();
    let config = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: platform, labels: {holdfast.dev/scheduler-config: 'true'}},
        data: {config: 'scheduler: {purposeMappings: {mcp: {template: {spec: {tenancy: Shared}}}}}'}}";
    let request = "{apiVersion: clusters.openmcp.cloud/v1alpha1, kind: ClusterRequest, metadata: {name: a}, spec: {purpose: mcp}}";
    sandbox
        .write("config.yaml", format!("---\n{config}"))
        .write("request.yaml", format!("---\n{request}"));
    let patch = |flags: &[&str]| {
        sandbox
            .check(&[&["--facts=config.yaml", "request.yaml"], flags].concat())
            .exits(0)
            .json()["results"][0]["patch"]
            .to_string()
    };
    assert_eq!(patch(&[]), "[]");
    assert_eq!(
        patch(&["--fact-namespace=scheduler=platform"]),
        r#"[{"op":"add","path":"/spec/waitForClusterDeletion","value":false}]"#
    );
    sandbox
        .check(&["--fact-namespace=schedular=platform", "request.yaml"])
        .exits(2)
        .says("no policy declares facts called");
}

#[test]
fn render_names_what_stays_with_the_webhook() {
    let rendered = Sandbox::new()
        .holdfast(&["render", "--policies", "policy.yaml"])
        .exits(0);
    let rendered =
        rendered.says("# Stays with the webhook: databases: an exempt user gets a warning");
    rendered
        .says("openmcp-clusters: the rule on spec.profile reads facts")
        .says("spec.waitForClusterDeletion has a default");
    Sandbox::new()
        .holdfast(&["render", "--packs", "kubernetes"])
        .exits(2)
        .says("for `check` alone");
}

#[test]
fn the_published_schemas_are_those_that_the_types_give() {
    for (file, arguments) in [
        ("schemas/field-policy.json", &["schema"][..]),
        ("schemas/config.json", &["schema", "config"]),
    ] {
        let published = fs::read_to_string(repository(file)).unwrap();
        let generated = Sandbox::new().holdfast(arguments).exits(0).stdout;
        assert!(published == generated, "{file}: run `cargo xtask generate`");
    }
}
