//! Files and folders as people keep them.

use std::os::unix::fs::symlink;

use crate::support::{DATABASES, Sandbox, database};

#[test]
fn a_walk_passes_over_what_is_no_manifest_but_a_named_file_never_is() {
    let sandbox = Sandbox::new();
    let template = database("{{ .Release.Name }}", "x");
    let quoted_template = database("'{{ .Values.name }}'", "null");
    let others = [
        ("m/chart/Chart.yaml", "apiVersion: v2\nname: chart\n"),
        (
            "m/chart/values.yaml",
            "kind: big\nextra: [{apiVersion: v1, kind: Pod}]\n",
        ),
        ("m/chart/templates/db.yaml", &template),
        ("m/chart/templates/quoted.yaml", &quoted_template),
        (
            "m/kustomization.yaml",
            "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n",
        ),
        ("m/.github/ci.yml", "on: push\njobs: {}\n"),
        ("m/tsconfig.json", "{ // comment\n \"a\": [1,,] }"),
    ];
    for (name, text) in others {
        sandbox
            .write(name, text)
            .check(&["--render=none", "--strict", "m", name])
            .says(name);
    }
    sandbox
        .write("m/.hidden/db.YML", database("a", "'{{ alert }}'"))
        .write("m/notes.txt", database("b", "x"));
    sandbox
        .write("m/.gitignore", "build/\n")
        .write("m/build/db.yaml", database("c", "x"));
    assert_eq!(
        sandbox
            .check(&["--render=none", "./m", "m"])
            .exits(0)
            .verdicts(),
        ["m/.hidden/db.YML CREATE a: allowed"]
    );
    sandbox
        .holdfast(&["check", "--render=none", "m"])
        .says("7 files without manifests passed over");
    assert_eq!(
        sandbox.check(&["m/build"]).verdicts(),
        ["m/build/db.yaml CREATE c: allowed"]
    );
}

#[test]
fn a_walk_reports_a_manifest_that_is_broken() {
    let good = database("a", "x");
    for (text, cause) in [
        (good.replace("kind:", "knd:"), "the object has no kind"),
        (
            good.replace("spec:", "---\nspec:"),
            "not a Kubernetes object",
        ),
        (good.replace("  ", "\t"), "a tab can't indent"),
        (database("a", "{{ engine }}"), "a key must be text"),
        (format!("--- {good}"), "only a comment after the separator"),
        (
            good.chars().flat_map(|it| [it, '\0']).collect(),
            "save it as UTF-8",
        ),
        (
            r#"[{"apiVersion": "v1", "kind": "Pod"}]"#.into(),
            "can't read a bare list",
        ),
    ] {
        Sandbox::new()
            .write("m/a.yaml", text)
            .check(&["m"])
            .exits(2)
            .says(cause);
    }
}

#[test]
fn a_mounted_config_map_is_read_once_and_a_loop_ends() {
    let sandbox = Sandbox::new();
    sandbox.write("m/..2025_01_01/a.yaml", database("a", "x"));
    for (target, link) in [
        ("..2025_01_01", "m/..data"),
        ("..data/a.yaml", "m/a.yaml"),
        (".", "m/loop"),
        ("gone", "m/dead"),
    ] {
        symlink(target, sandbox.path(link)).unwrap();
    }
    assert_eq!(
        sandbox.check(&["m"]).exits(0).verdicts(),
        ["m/a.yaml CREATE a: allowed"]
    );
    symlink("gone", sandbox.path("m/dead.yaml")).unwrap();
    sandbox.check(&["m"]).exits(2).says("cannot be read");
}

#[test]
fn other_encodings_and_line_ends_give_the_same_report() {
    let sandbox = Sandbox::new();
    sandbox.write("old.yaml", database("a", "Zoë"));
    let text = format!("# Zoë\n---\n{}", database("a", "Zoé"));
    let report = |bytes: &[u8]| {
        let args = [
            "check",
            "--policies",
            "policy.yaml",
            "--old",
            "old.yaml",
            "new.yaml",
        ];
        sandbox
            .write("new.yaml", bytes)
            .holdfast(&args)
            .exits(1)
            .stdout
    };
    let (expected, marked) = (
        report(text.as_bytes()),
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
    );
    assert!(expected.contains("8 |   engine: Zoé\n"), "{expected}");
    assert_eq!(report(marked.as_bytes()), expected);
    assert_eq!(
        report(
            &marked
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect::<Vec<_>>()
        ),
        expected
    );
}

#[test]
fn what_kubectl_would_silently_lose_is_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.write("a.yaml", database("a", "x") + &database("b", "x"));
    let done = sandbox
        .check(&["a.yaml"])
        .exits(0)
        .says("is a `---` missing");
    assert_eq!(done.verdicts(), ["a.yaml CREATE b: allowed"]);
    assert_eq!(done.json()["results"][0]["warnings"][0]["line"], 7);
    sandbox.check(&["--strict", "a.yaml"]).exits(1);
}

#[test]
fn it_says_so_when_nothing_was_checked() {
    let sandbox = Sandbox::new();
    sandbox.write("a.yaml", "# retired\n");
    sandbox
        .holdfast(&["check", "a.yaml"])
        .exits(0)
        .says("Nothing was checked");
    sandbox.check(&[]).exits(0).says("Nothing was checked");
    sandbox.check(&["--strict"]).exits(1);
}

#[test]
fn an_endless_input_is_refused_at_the_limit() {
    Sandbox::new()
        .check(&["/dev/zero"])
        .exits(2)
        .says("larger than the limit of 64 MiB");
}

#[test]
fn a_manifest_that_mentions_helm_is_no_template() {
    let quoting = database("a", "'{{ .Release.Name }}'");
    let sandbox = Sandbox::new();
    let valid = sandbox.write("m/templates/a.yaml", &quoting).check(&["m"]);
    assert_eq!(valid.verdicts(), ["m/templates/a.yaml CREATE a: allowed"]);
    sandbox.write("m/templates/a.yaml", format!("{quoting}\tsize: 1\n"));
    sandbox.check(&["m"]).exits(2).says("a tab can't indent");

    for template in [
        format!(
            "{{{{- if .Values.db }}}}\n{}{{{{- end }}}}\n",
            database("a", "x")
        ),
        database("a", "x\n{{- if .Values.big }}\n  size: 9\n{{- end }}"),
        database("a", "\"{{ include \"engine\" . }}\""),
        database("db-{{ .Values.name }}", "x"),
    ] {
        let without_a_chart = sandbox.write("m/templates/a.yaml", &template).check(&["m"]);
        assert_eq!(without_a_chart.exits(0).verdicts(), [""; 0], "{template}");
    }
}

#[test]
fn no_policy_in_a_folder_is_passed_over() {
    let marked = "{name: databases, annotations: {config.kubernetes.io/local-config: 'true'}}";
    for (name, policy, code, finding) in [
        ("p/ignored.yaml", DATABASES.into(), 1, "engine is required"),
        (
            "p/templates/a.yaml",
            DATABASES.replace("make a new Database", "'see {{ .Values.engine }}'"),
            1,
            "engine is required",
        ),
        (
            "p/a.yaml",
            DATABASES.replace("{name: databases}", marked),
            1,
            "engine is required",
        ),
        (
            "p/a.yaml",
            DATABASES
                .replace("metadata:", "meta:")
                .replace("spec:", "spek:"),
            2,
            "unknown field `meta`",
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox
            .write("p/.gitignore", "ignored.yaml\n")
            .write("p/Chart.yaml", "apiVersion: v2\n")
            .write(
                "p/kustomization.yaml",
                "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n",
            )
            .write("db.yaml", database("a", "null"))
            .write(name, policy);
        sandbox
            .holdfast(&["check", "--policies", "p", "db.yaml"])
            .exits(code)
            .says(finding);
    }
}

#[test]
fn an_encrypted_secret_is_unchecked_with_a_warning_when_it_changes() {
    let secret = |cipher: &str| {
        format!(
            "apiVersion: v1\nkind: Secret\nmetadata: {{name: a}}\nimmutable: true\n\
             data: {{key: 'ENC[AES256_GCM,data:{cipher},type:str]'}}\nsops: {{mac: {cipher}}}\n"
        )
    };
    let sandbox = Sandbox::new();
    sandbox
        .write("old.yaml", secret("one"))
        .write("new.yaml", secret("two"));
    for (file, warnings) in [("old.yaml", 0), ("new.yaml", 1)] {
        let report = sandbox.check(&["--old", "old.yaml", file]).exits(0).json();
        assert_eq!(report["summary"]["unchecked"], 1);
        assert_eq!(
            report["results"][0]["warnings"].as_array().unwrap().len(),
            warnings
        );
    }
    sandbox
        .check(&["--strict", "new.yaml"])
        .exits(1)
        .says("sops --decrypt");
}

#[test]
fn a_kind_that_only_looks_right_is_denied() {
    for (right, wrong, cause) in [
        ("Database", "Ｄatabase", "U+FF24"),
        ("/v1", "/v1\u{a0}", "U+00A0"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("a.yaml", database("a", "x").replace(right, wrong));
        sandbox.check(&["a.yaml"]).exits(1).says(cause);
    }
}
