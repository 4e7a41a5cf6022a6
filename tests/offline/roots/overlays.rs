//! Kustomizations that nothing else applies, and the tree that they are read from.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use super::{NONE, Repository, borrowed, chart};
use crate::support::{database, run};

fn overlays() -> Repository {
    Repository::new(&[
        ("base/kustomization.yaml", "resources:\n  - db.yaml\n"),
        ("base/db.yaml", &database("db", "x")),
        (
            "dev/kustomization.yaml",
            "namespace: dev\nresources: [../base]\n",
        ),
        (
            "prod/kustomization.yaml",
            "namespace: prod\nresources: [../base]\npatches: [{path: big.yaml}]\n",
        ),
        ("prod/big.yaml", &database("db", "big")),
    ])
}

#[test]
fn a_finding_stands_on_the_line_that_caused_it() {
    let repository = overlays();
    let refusals = |repository: &Repository| repository.review(&[]).exits(1).refusals();
    assert_eq!(
        refusals(repository.edit("base/db.yaml", ": x", ": z")),
        ["dev/db at base/db.yaml:6"]
    );
    assert_eq!(
        refusals(repository.undo().edit("prod/big.yaml", ": big", ": z")),
        ["prod/db at prod/big.yaml:6"]
    );
    let inline = "patches:\n  - target: {kind: Database}\n    patch: |\n      - op: replace\n        path: /spec/engine\n        value: z";
    assert_eq!(
        refusals(repository.undo().append("dev/kustomization.yaml", inline)),
        ["dev/db at dev/kustomization.yaml:8"]
    );
    repository.undo().edit(
        "prod/kustomization.yaml",
        "patches: [{path: big.yaml}]\n",
        "",
    );
    assert_eq!(
        refusals(&repository),
        ["prod/db at prod/kustomization.yaml:2"]
    );
    repository
        .undo()
        .append("base/db.yaml", "  size: 2")
        .review(&[])
        .exits(0);
}

#[test]
fn files_with_a_byte_order_mark_and_crlf_give_the_same_verdict() {
    let repository = overlays();
    repository.edit("prod/big.yaml", ": big", ": z");
    for name in ["prod/kustomization.yaml", "prod/big.yaml", "base/db.yaml"] {
        let text = fs::read_to_string(repository.path(name)).unwrap();
        repository.write(name, format!("\u{feff}{}", text.replace('\n', "\r\n")));
    }
    assert_eq!(
        repository.review(&[]).exits(1).refusals(),
        ["prod/db at prod/big.yaml:6"]
    );
}

#[test]
fn the_given_paths_select_the_roots_that_read_them() {
    let repository = overlays();
    repository.edit("base/db.yaml", ": x", ": z");
    assert_eq!(
        repository.review(&["prod"]).exits(0).databases("UPDATE"),
        ["prod/db"]
    );
    assert_eq!(
        repository
            .review(&["base/db.yaml"])
            .exits(1)
            .databases("UPDATE"),
        ["dev/db", "prod/db"]
    );
    assert_eq!(
        repository
            .review(&["--exclude", "/dev/"])
            .exits(0)
            .databases("UPDATE"),
        ["prod/db"]
    );
    assert_eq!(
        repository.check(&["dev"]).exits(0).databases("CREATE"),
        ["dev/db"]
    );
    assert_eq!(
        repository
            .check(&["base/db.yaml"])
            .exits(0)
            .databases("CREATE"),
        ["db"]
    );
}

#[test]
fn old_may_be_another_copy_of_the_repository() {
    let (before, after) = (overlays(), overlays());
    after.edit("prod/big.yaml", ": big", ": z");
    let done = after.check(&["--old", before.path("").to_str().unwrap(), "."]);
    assert_eq!(done.exits(1).refusals(), ["prod/db at prod/big.yaml:6"]);
}

#[test]
fn a_link_that_is_pointed_elsewhere_changes_what_is_built() {
    let repository = overlays();
    repository.add(&[
        ("next/kustomization.yaml", "resources: [db.yaml]"),
        ("next/db.yaml", &database("db", "z")),
    ]);
    symlink("../base", repository.path("dev/used")).unwrap();
    repository
        .edit("dev/kustomization.yaml", "../base", "used")
        .commit();
    fs::remove_file(repository.path("dev/used")).unwrap();
    symlink("../next", repository.path("dev/used")).unwrap();
    assert!(repository.review(&[]).exits(1).refusals()[0].starts_with("dev/db at "));
}

#[test]
fn built_in_plugins_and_helm_charts_are_rendered() {
    let patcher =
        "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}, path: big.yaml}";
    let charts =
        "helmCharts:\n  - name: store\n    releaseName: cart\n    valuesInline: {engine: x}\n";
    let repository = overlays();
    repository
        .add(&borrowed(&chart("shop/charts/store")))
        .add(&[
            (
                "shop/kustomization.yaml",
                &format!("namePrefix: my-\n{charts}"),
            ),
            ("plugins/kustomization.yaml", "resources: [patcher.yaml]"),
            ("plugins/patcher.yaml", patcher),
        ]);
    repository
        .edit(
            "prod/kustomization.yaml",
            "patches: [{path: big.yaml}]",
            "transformers: [../plugins]",
        )
        .commit();
    repository
        .edit("prod/big.yaml", ": big", ": z")
        .edit("shop/kustomization.yaml", ": x", ": z");
    let expected = [
        "my-cart at shop/kustomization.yaml:5",
        "prod/db at prod/big.yaml:6",
    ];
    assert_eq!(repository.review(&[]).exits(1).refusals(), expected);
}

#[test]
fn a_sparse_checkout_deletes_nothing_and_still_has_its_bases() {
    let repository = overlays();
    repository
        .add(&[("plain/db.yaml", &database("plain", "x"))])
        .commit();
    repository.git(&["sparse-checkout", "set", "prod"]);
    assert!(!repository.path("base").exists());
    let done = repository.review(&["--prune"]).exits(0);
    assert_eq!(done.databases("UPDATE"), ["prod/db"]);
    assert_eq!(done.databases("DELETE"), NONE);
    repository.edit("prod/big.yaml", ": big", ": z");
    assert_eq!(
        repository.review(&[]).exits(1).refusals(),
        ["prod/db at prod/big.yaml:6"]
    );
}

#[test]
fn a_base_in_a_submodule_is_read_at_each_sides_commit() {
    let (repository, inner) = (Repository::new(&[]), overlays());
    let url = inner.path("");
    repository.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "add",
        url.to_str().unwrap(),
        "sub",
    ]);
    repository
        .add(&[("app/kustomization.yaml", "resources: [../sub/base]")])
        .commit();
    assert_eq!(
        repository.review(&["--prune"]).exits(0).databases("UPDATE"),
        ["db"]
    );
    repository.edit("sub/base/db.yaml", ": x", ": z");
    repository.git(&["-C", "sub", "commit", "-am", "next"]);
    assert_eq!(
        repository.review(&["app"]).exits(1).refusals(),
        ["db at sub/base/db.yaml:6"]
    );
    repository.git(&["submodule", "deinit", "--force", "sub"]);
    let absent = repository
        .review(&["--prune"])
        .exits(0)
        .says("git submodule update --init");
    assert_eq!(absent.databases("DELETE"), NONE);
}

#[test]
fn a_missing_renderer_is_named_and_kubectl_stands_in_for_kustomize() {
    let repository = overlays();
    repository
        .add(&[(".gitignore", "bin/\n")])
        .edit("base/db.yaml", ": x", ": z");
    let with = |programs: &[&str]| {
        fs::create_dir_all(repository.path("bin")).unwrap();
        for program in programs {
            let found = run(
                repository
                    .tool("sh")
                    .args(["-c", "command -v \"$0\"", program]),
                "",
            );
            symlink(
                found.exits(0).stdout.trim(),
                repository.path("bin").join(program),
            )
            .unwrap();
        }
        run(
            repository
                .check_command(&["--git-base", "HEAD"])
                .env("PATH", repository.path("bin")),
            "",
        )
    };
    with(&["git"])
        .exits(2)
        .says("neither kustomize nor kubectl is on the PATH; install one (https://");
    assert_eq!(
        with(&["kubectl"]).exits(1).refusals(),
        ["dev/db at base/db.yaml:6"]
    );
    repository.add(&borrowed(&chart("store")));
    with(&[])
        .exits(2)
        .says("helm is not on the PATH; install it (https://");
}

#[test]
fn each_distinct_input_is_rendered_once_into_a_private_cache() {
    let repository = overlays();
    let real = run(
        repository.tool("sh").args(["-c", "command -v kustomize"]),
        "",
    )
    .stdout;
    let log = repository.path("bin/log");
    let counter = format!(
        "#!/bin/sh\necho >> '{}'\nexec '{}' \"$@\"\n",
        log.display(),
        real.trim()
    );
    repository
        .add(&[(".gitignore", "bin/\n"), ("bin/counter", &counter)])
        .commit();
    // A file that this process has had open for writing may be busy in another test's child.
    run(
        repository
            .tool("install")
            .args(["bin/counter", "bin/kustomize"]),
        "",
    )
    .exits(0);
    let path = format!(
        "{}:{}",
        repository.path("bin").display(),
        std::env::var("PATH").unwrap()
    );
    let builds = |status| {
        fs::write(&log, "").unwrap();
        run(
            repository
                .check_command(&["--git-base", "HEAD"])
                .env("PATH", &path),
            "",
        )
        .exits(status);
        fs::read(&log).unwrap().len()
    };
    repository.edit("prod/big.yaml", ": big", ": z");
    assert_eq!([builds(1), builds(1)], [3, 0]);
    repository.undo().append("base/db.yaml", "  size: 2");
    assert_eq!(builds(0), 2);

    let cache = repository.path(".cache/holdfast");
    for entry in fs::read_dir(&cache)
        .unwrap()
        .map(|it| it.unwrap().path())
        .chain([cache.clone()])
    {
        assert_eq!(
            entry.metadata().unwrap().permissions().mode() & 0o077,
            0,
            "{entry:?}"
        );
        if entry.is_file() && !entry.ends_with(".gitignore") {
            fs::write(&entry, &fs::read(&entry).unwrap()[..40]).unwrap();
        }
    }
    assert_eq!(builds(0), 4, "entries that were cut short are made again");
    repository.git(&["add", "--force", ".cache"]);
    assert_eq!(
        builds(0),
        4,
        "a cache that the pull request could fill is not used"
    );
}

#[test]
fn a_finding_in_a_list_leads_to_its_item() {
    let item = |name: &str| {
        format!(
            "- {}\n",
            database(name, "x").trim_end().replace('\n', "\n  ")
        )
    };
    let list = format!(
        "apiVersion: v1\nitems:\n{}{}kind: List\n",
        item("one"),
        item("two")
    );
    let repository = Repository::new(&[
        (
            "shop/kustomization.yaml",
            "resources: [all.yaml]\nnamePrefix: a-\n",
        ),
        (
            "shop/all.yaml",
            &format!("{list}---\n{}", database("three", "x")),
        ),
    ]);
    let done = repository.edit("shop/all.yaml", ": x", ": y").review(&[]);
    assert_eq!(
        done.exits(1).refusals(),
        [
            "a-one at shop/all.yaml:8",
            "a-three at shop/all.yaml:22",
            "a-two at shop/all.yaml:14"
        ]
    );
}
