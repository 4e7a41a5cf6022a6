//! A pull request runs nothing, reads nothing outside the repository, and can't stall the check.

use std::os::unix::fs::symlink;

use super::argo::application;
use super::fetch::Server;
use super::flux::{cluster, kustomization};
use super::{ORIGIN, Repository, borrowed, chart};
use crate::support::{Finished, Sandbox, database, run};

const SECRET: &str = "hunter2";

fn outside() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("db.yaml", database(SECRET, SECRET))
        .write("kustomization.yaml", "resources: [db.yaml]");
    sandbox
}

#[track_caller]
fn refused(done: Finished, cause: &str) {
    let done = done.exits(2).says(cause);
    assert!(!done.stdout.contains(SECRET), "{}", done.stdout);
}

#[test]
fn no_entry_of_a_kustomization_leads_outside() {
    let (repository, outside) = (cluster(), outside());
    let file = outside.path("db.yaml").display().to_string();
    let upwards = format!("../../{}", outside.path("").file_name().unwrap().display());
    symlink(outside.path(""), repository.path("apps/link")).unwrap();
    refused(
        repository.review(&[]),
        "it is a link that leads outside the repository",
    );
    repository
        .add(&[("apps/kustomization.yaml", "resources: [db.yaml]")])
        .commit()
        .review(&[])
        .exits(0);
    let plugin = format!(
        "{{apiVersion: builtin, kind: PatchTransformer, metadata: {{name: p}}, Path: {file}}}"
    );
    repository.add(&[
        ("apps/plugin/kustomization.yaml", &format!("resources: [p.yaml]\npatches: [{{target: {{name: p}}, patch: '- {{op: add, path: /path, value: {file}}}'}}]")),
        ("apps/plugin/p.yaml", "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}}"),
    ]);
    for entry in [
        format!("resources: [{file}]"),
        format!("resources: [{upwards}]"),
        "resources: [link]".into(),
        "resources: [link/db.yaml]".into(),
        format!("Re\u{17f}ources: [{file}]"),
        format!("patches: [{{PATH: {file}}}]"),
        format!("configMapGenerator: [{{name: a, files: [k={file}]}}]"),
        format!("secretGenerator: [{{name: a, envs: [{upwards}/db.yaml]}}]"),
        format!("transformers: ['{plugin}']"),
        "transformers: [plugin]".into(),
    ] {
        refused(
            repository
                .add(&[("apps/kustomization.yaml", &entry)])
                .review(&[]),
            "leads outside the repository",
        );
    }
    for hidden in [
        format!("kind: List, items: [{plugin}]"),
        format!("kind: PatchTransformer, \"<<\": {plugin}"),
    ] {
        repository.write(
            "apps/kustomization.yaml",
            format!("transformers: ['{{apiVersion: builtin, {hidden}}}']"),
        );
        refused(repository.review(&[]), "holdfast runs no plugins");
    }
    repository.add(&[(
        "apps/kustomization.yaml",
        "configMapGenerator: [{name: a, files: [../.git/config]}]",
    )]);
    refused(repository.review(&[]), "../.git/config does not exist");
    repository.add(&[(
        "apps/kustomization.yaml",
        &format!("resources: ['file://{}']", outside.path("").display()),
    )]);
    refused(
        repository.review(&["--fetch"]),
        "is no address that can be downloaded from",
    );
    repository
        .undo()
        .add(&[("cluster/apps.yaml", &kustomization("apps", &upwards[3..]))]);
    refused(repository.review(&[]), "leads outside the repository");
    repository.undo().add(&[
        ("apps/kustomization.yaml", "resources: [../db.yaml]"),
        ("db.yaml", &database("db", "x")),
    ]);
    repository.review(&[]).exits(0);
}

#[test]
fn no_file_or_setting_of_a_chart_leads_outside() {
    let (repository, outside) = (Repository::new(&borrowed(&chart("store"))), outside());
    let file = outside.path("db.yaml").display().to_string();
    symlink(&file, repository.path("store/notes.txt")).unwrap();
    refused(
        repository.review(&[]),
        "store/notes.txt leads outside the repository",
    );
    repository.undo().append(
        "store/Chart.yaml",
        &format!("dependencies: [{{name: a, repository: 'file://{file}'}}]"),
    );
    refused(repository.review(&[]), "leads outside the repository");
    let with = |helm: &str| {
        let text = application("cart", ORIGIN, &format!("path: store\n    helm: {helm}"));
        repository.undo().add(&[("cart.yaml", &text)]).review(&[])
    };
    refused(
        with("{valueFiles: [../../values.yaml]}"),
        "leads outside the repository",
    );
    refused(with("{releaseName: --post-renderer=false}"), "release name");
    let smuggled = with(&format!(
        "{{fileParameters: [{{name: 'engine={file},b', path: values.yaml}}]}}"
    ));
    assert_eq!(smuggled.exits(0).databases("CREATE"), ["shop/cart"]);
}

#[test]
fn no_plugin_runs_and_no_environment_is_passed() {
    let repository = cluster();
    let plugin = "apiVersion: example.com/v1\nkind: Runner\nmetadata:\n  name: r\n  annotations:\n    \
                  config.kubernetes.io/function: 'exec: {path: ./run.sh}'\n";
    repository.add(&[
        ("apps/kustomization.yaml", "generators: [plugin.yaml]"),
        ("apps/plugin.yaml", plugin),
    ]);
    refused(
        repository.review(&[]),
        "it needs the plugin Runner, and holdfast runs no plugins",
    );

    repository.undo().add(&borrowed(&chart("store"))).commit();
    repository.edit(
        "store/templates/db.yaml",
        ".Values.engine",
        ".Values.engine | lower",
    );
    // Helm would take these for flags, and fail.
    let settings = [
        ("HELM_KUBEAPISERVER", ":"),
        ("HELM_DRIVER", "none"),
        ("HELM_COLOR", "wrong"),
    ];
    run(
        repository
            .tool("helm")
            .args(["template", "store"])
            .envs(settings),
        "",
    )
    .exits(1);
    run(
        repository
            .check_command(&["--git-base", "HEAD"])
            .envs(settings),
        "",
    )
    .exits(0);
}

#[test]
fn without_fetch_no_server_is_asked() {
    let (repository, server) = (cluster(), Server::of_files());
    let url = &server.url;
    let schema = format!(r#"{{"properties": {{"engine": {{"$ref": "{url}/schema.json"}}}}}}"#);
    repository
        .add(&borrowed(&chart("store")))
        .add(&[("store/values.schema.json", &schema)])
        .review(&[])
        .exits(0);
    for entry in [
        format!("resources: ['{url}/db.yaml']"),
        format!("resources: ['{url}/a/b.git//c?ref=main']"),
        format!("patches: [{{path: '{url}/patch.yaml'}}]"),
        format!("configMapGenerator: [{{name: a, files: ['k={url}/file']}}]"),
        format!("openapi: {{path: '{url}/openapi.json'}}"),
    ] {
        refused(
            repository
                .add(&[("apps/kustomization.yaml", &entry)])
                .review(&[]),
            "pass --fetch",
        );
    }
    assert_eq!(server.requests(), 0);
    repository.review(&["--fetch"]).exits(2).says("404");
    assert_eq!(server.requests(), 1);
}

#[test]
fn cycles_are_named() {
    let repository = Repository::new(&[]);
    repository.add(&[
        ("a/kustomization.yaml", "resources: [../b]"),
        ("b/kustomization.yaml", "resources: [../a]"),
    ]);
    refused(repository.review(&[]), "a includes itself, in a cycle");
    repository
        .undo()
        .add(&[("a/kustomization.yaml", "resources: [loop]")]);
    symlink("loop", repository.path("a/loop")).unwrap();
    refused(repository.review(&[]), "loop is a loop of symbolic links");
    repository.undo().add(&borrowed(&chart("store")));
    repository.append(
        "store/Chart.yaml",
        "dependencies: [{name: store, repository: 'file://.'}]",
    );
    refused(
        repository.review(&[]),
        "store depends on itself, in a cycle",
    );
    repository.undo().add(&borrowed(&chart("store")));
    repository.add(&[(
        "store/templates/more.yaml",
        &application("{{ .Release.Name }}-a", ORIGIN, "path: store"),
    )]);
    refused(
        repository.review(&[]),
        "past the limit of 16 levels of roots",
    );
}

#[test]
fn a_template_that_never_ends_is_stopped() {
    let repository = Repository::new(&borrowed(&chart("store")));
    let endless = "{{ $l := until 10000 }}{{ range $l }}{{ range $l }}{{ range $l }}{{ end }}{{ end }}{{ end }}";
    repository
        .commit()
        .add(&[("store/templates/more.yaml", endless)]);
    let done = run(
        repository
            .check_command(&["--git-base", "HEAD"])
            .env("HOLDFAST_RENDER_TIMEOUT", "1"),
        "",
    );
    refused(done, "helm did not finish within 1 s");
    if cfg!(target_os = "linux") {
        repository.add(&[(
            "store/templates/more.yaml",
            "{{ repeat 4000000000 \"a\" | len }}",
        )]);
        refused(
            repository.review(&[]),
            "helm needs more than 2 GiB of memory",
        );
    }
}

#[test]
fn no_complaint_of_a_renderer_quotes_a_secret() {
    let secret = |value: &str| {
        format!(
            "apiVersion: v1\nkind: Secret\nmetadata: {{name: s}}\nstringData:\n  key: {value}\n"
        )
    };
    let patched = |patch: &str| format!("resources: [secret.yaml]\npatches:\n- {patch}\n");
    let generated = "secretGenerator: [{name: s, envs: [env]}]";
    let (overlay, values) = ("app/kustomization.yaml", "store/values.yaml");
    let schema = r#"{"properties": {"key": {"pattern": "^[a-z]*$"}}}"#;
    for (files, cause) in [
        (
            vec![(
                overlay,
                &*patched("patch: '- {op: add, path: /stringData/a, value: hunter2}'"),
            )],
            "must specify a target",
        ),
        (
            vec![(overlay, &patched("patch: 'stringData: {a: hunter2}'"))],
            "unable to parse",
        ),
        (
            vec![(
                overlay,
                &patched(
                    "{target: {kind: Secret}, patch: '{kind: Secret, metadata: {name: s}, stringData: [hunter2]}'}",
                ),
            )],
            "kustomize says",
        ),
        (
            vec![("app/secret.yaml", &secret("{{hunter2}}"))],
            "invalid map key",
        ),
        (
            vec![("app/secret.yaml", &secret("!!int hunter2"))],
            "cannot decode",
        ),
        (
            vec![(overlay, generated), ("app/env", "KEY: hunter2\n")],
            "a valid config key",
        ),
        (
            vec![
                (overlay, generated),
                ("app/env", "KEY=begin\nhunter2/+a==\n"),
            ],
            "a valid config key",
        ),
        (vec![(values, "key: '*hunter2'")], "unknown anchor"),
        (vec![(values, "key: '{{hunter2}}'")], "invalid map key"),
        (
            vec![
                (values, "key: hunter2"),
                ("store/values.schema.json", schema),
            ],
            "does not match pattern",
        ),
    ] {
        let repository = Repository::new(&[
            (overlay, "resources: [secret.yaml]"),
            ("app/secret.yaml", &secret("a")),
            (
                "store/Chart.yaml",
                "{apiVersion: v2, name: store, version: 1.0.0}",
            ),
            ("store/templates/secret.yaml", &secret("{{ .Values.key }}")),
        ]);
        let done = repository.add(&files).review(&[]).says(cause);
        assert!(!format!("{done:?}").contains(SECRET), "{done:?}");
    }
}
