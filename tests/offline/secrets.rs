//! No format shows a Secret's data or a sensitive field, however the file is laid out.

use serde_json::json;

use crate::support::{DATABASES, Sandbox, database};

/// The start of every secret below, as it is and in base64.
const SECRETS: [&str; 2] = ["hunter", "aHVudGVy"];

fn assert_hidden(sandbox: &Sandbox, old: &str, new: &str, expected: &str) {
    sandbox.write("old.yaml", old).write("new.yaml", new);
    for format in ["text", "json", "sarif", "junit", "github"] {
        let args = [
            "check",
            "--policies",
            "policy.yaml",
            "--prune",
            "--old",
            "old.yaml",
            "-o",
            format,
            "new.yaml",
        ];
        let done = sandbox.holdfast(&args).says(expected);
        let said = done.stdout + &done.stderr;
        assert!(!SECRETS.iter().any(|it| said.contains(it)), "{new}\n{said}");
    }
}

#[test]
fn a_secrets_data() {
    let sandbox = Sandbox::new();
    let secret =
        |rest: &str| format!("apiVersion: v1\nkind: Secret\nmetadata: {{name: s}}\n{rest}\n");
    let old = secret("immutable: true\ndata: {key: aHVudGVyMQ==}");
    for (new, expected) in [
        ("immutable: true\ndata:\n  key: aHVudGVyMg==", "immutable"),
        ("immutable: true\nstringData: {key: hunter2}", "immutable"),
        (
            "stringData:\n  key: hunter2\n  key: hunter3",
            "duplicate key",
        ),
        ("stringdata: hunter2", "stringdata"),
        ("data:\n  key: hunter2!", "data"),
        ("stringData:\n  key: \"hunter2", "invalid YAML"),
        ("stringData:\n  key: *hunter2", "unknown anchor"),
        ("stringData:\n  key: !!int hunter2", "does not fit its tag"),
        (
            "stringData: hunter2\napiVersion: v1\nkind: ConfigMap",
            "duplicate key",
        ),
    ] {
        assert_hidden(&sandbox, &old, &secret(new), expected);
    }
    assert_hidden(&sandbox, "", &secret("stringData: {key: hunter2}"), "");
}

#[test]
fn data_is_secret_by_its_resource_whatever_its_kind_is_called() {
    let sandbox = Sandbox::new();
    let policy = |kind| {
        json!({"apiVersion": "holdfast.dev/v1alpha1", "kind": "FieldPolicy", "metadata": {"name": "keys"}, "spec": {
            "match": {"kind": kind, "resource": "secrets", "group": ""},
            "fields": [{"path": "data", "change": "Never"}],
        }})
    };
    let render = |kind| {
        sandbox.write("keys.json", policy(kind).to_string());
        sandbox
            .holdfast(&["render", "--packs=none", "--policies=keys.json"])
            .exits(0)
            .stdout
    };
    assert_eq!(render("secret"), render("Secret"));
}

#[test]
fn a_secret_on_the_same_line_as_a_denied_object() {
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "stringData": {"k": "hunter2"}});
    let denied = json!({"apiVersion": "example.com/v1", "kind": "Database", "metadata": {"name": "a"}, "spec": {"engine": "z"}});
    let list = json!({"apiVersion": "v1", "kind": "List", "items": [secret, denied, secret]});
    for new in [list.to_string(), format!("{secret}{denied}{secret}")] {
        assert_hidden(
            &Sandbox::new(),
            &database("a", "x"),
            &new,
            "engine is immutable",
        );
    }
}

#[test]
fn a_sensitive_field_and_its_neighbours() {
    let sandbox = Sandbox::new();
    let rule = "    - {path: spec.auth.key, change: SetOnce, sensitive: true, default: \"'hunter' + '0'\"}\n";
    sandbox.write("policy.yaml", DATABASES.to_owned() + rule);
    let old = database("a", "x") + "  auth: {key: hunter1}\n";
    let head = "apiVersion: example.com/v1\nkind: Database\nmetadata: {name: a}\n";
    for (spec, expected) in [
        (
            "spec:\n  engine: x\n  auth:\n    key: hunter2 # was hunter1",
            "key is immutable",
        ),
        (
            "spec:\n  auth: {key: hunter1}\n  engine: z",
            "engine is immutable",
        ),
        (
            "spec: {auth: {key: hunter1}, engine: z, b: hunter1}",
            "engine is immutable",
        ),
        ("spec: {auth: {key: hunter1}}", "engine"),
        // The stored key is carried forward, which a patch would show.
        ("spec: {engine: z}", "engine is immutable"),
    ] {
        assert_hidden(&sandbox, &old, &format!("{head}{spec}\n"), expected);
    }
    assert_hidden(&sandbox, &old, "", "allow-delete");
    assert_hidden(&sandbox, "", &database("a", "x"), "");
}
