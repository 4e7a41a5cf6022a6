//! `--git-base`, on real repositories.

use std::os::unix::fs::symlink;

use crate::support::{Finished, Sandbox, database, run};

fn git(sandbox: &Sandbox, args: &[&str]) {
    let identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
    run(sandbox.tool("git").args(identity).args(args), "").exits(0);
}

fn commit(sandbox: &Sandbox) {
    git(sandbox, &["add", "--all"]);
    git(sandbox, &["commit", "--allow-empty", "-m", "change"]);
}

/// The files are on `main`, and the branch `topic` is checked out.
fn branched(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    git(&sandbox, &["init", "-b", "main"]);
    for (name, content) in files {
        sandbox.write(name, content);
    }
    commit(&sandbox);
    git(&sandbox, &["switch", "-c", "topic"]);
    sandbox
}

fn check_in(sandbox: &Sandbox, folder: &str, args: &[&str]) -> Finished {
    run(
        sandbox
            .check_command(args)
            .current_dir(sandbox.path(folder)),
        "",
    )
}

#[test]
fn the_merge_base_counts_and_not_later_commits_on_the_ref() {
    let sandbox = branched(&[
        ("a.yaml", &database("a", "x")),
        ("b.yaml", &database("b", "x")),
    ]);
    git(&sandbox, &["switch", "main"]);
    commit(sandbox.write("b.yaml", database("b", "later")));
    git(&sandbox, &["switch", "topic"]);
    sandbox
        .write("a.yaml", database("a", "z"))
        .write("untracked.yaml", database("c", "x"));
    let expected = [
        "a.yaml UPDATE a: engine is immutable",
        "b.yaml UPDATE b: allowed",
        "untracked.yaml CREATE c: allowed",
    ];
    assert_eq!(
        sandbox
            .check(&["--git-base", "main", "."])
            .exits(1)
            .verdicts(),
        expected
    );
}

#[test]
fn objects_are_followed_through_splits_and_moves_from_any_folder() {
    let (before, after) = ("before/-all \"é\"\n.yaml", "after/ü, b.yml");
    let sandbox = branched(&[(
        before,
        &[database("a", "x"), database("b", "x")].join("---\n"),
    )]);
    git(&sandbox, &["rm", "-r", "before"]);
    commit(
        sandbox
            .write("after/a.txt", database("a", "x"))
            .write(after, database("b", "z")),
    );
    let denied = "ü, b.yml UPDATE b: engine is immutable";
    assert_eq!(
        check_in(&sandbox, "after", &["--git-base", "main"]).verdicts(),
        [denied]
    );
    let named = check_in(
        &sandbox,
        "after",
        &["--git-base", "main", "--prune", "..", "a.txt"],
    );
    assert_eq!(named.verdicts()[1..], ["a.txt UPDATE a: allowed"]);

    let outside =
        Sandbox::new().check(&["--git-base", "main", sandbox.path(after).to_str().unwrap()]);
    assert!(outside.verdicts()[0].ends_with(denied));
}

#[test]
fn overlays_pair_by_file() {
    let sandbox = branched(&[
        ("o/dev/db.yaml", &database("a", "small")),
        ("o/prod/db.yaml", &database("a", "large")),
    ]);
    sandbox.write("o/test/db.yaml", database("a", "tiny"));
    let expected = [
        "o/dev/db.yaml UPDATE a: allowed",
        "o/prod/db.yaml UPDATE a: allowed",
        "o/test/db.yaml CREATE a: allowed",
    ];
    assert_eq!(
        sandbox.check(&["--git-base", "main", "o"]).verdicts(),
        expected
    );
    assert_eq!(
        sandbox.check(&["--git-base", "main", "o/test"]).verdicts(),
        expected[2..]
    );

    git(&sandbox, &["mv", "o", "envs"]);
    sandbox.write("envs/prod/db.yaml", database("a", "small"));
    let moved = sandbox.check(&["--git-base", "main", "envs/dev", "envs/prod"]);
    assert_eq!(
        moved.verdicts(),
        [
            "envs/dev/db.yaml UPDATE a: allowed",
            "envs/prod/db.yaml UPDATE a: engine is immutable"
        ]
    );
}

#[test]
fn prune_deletes_only_what_left_the_repository_from_the_given_paths() {
    let files = ["m/gone", "m/moved", "other/outside"];
    let files = files.map(|it| {
        (
            format!("{it}.yaml"),
            database(it.split('/').next_back().unwrap(), "x"),
        )
    });
    let sandbox = branched(
        &files
            .each_ref()
            .map(|(name, text)| (name.as_str(), text.as_str())),
    );
    git(&sandbox, &["mv", "m/moved.yaml", "moved.yaml"]);
    git(&sandbox, &["rm", "m/gone.yaml", "other/outside.yaml"]);
    for (path, deleted) in [
        ("m", "m/gone.yaml DELETE gone"),
        ("other", "other/outside.yaml DELETE outside"),
    ] {
        let verdicts = sandbox
            .check(&["--git-base", "main", "--prune", path])
            .exits(1)
            .verdicts();
        assert!(
            matches!(&verdicts[..], [only] if only.starts_with(deleted)),
            "{verdicts:?}"
        );
    }
}

#[test]
fn mending_a_file_passes_with_a_warning_if_it_may_have_hidden_the_object() {
    let sandbox = branched(&[("a.yaml", &database("db-1", "[x"))]);
    sandbox
        .write("a.yaml", database("db-2", "x"))
        .check(&["--git-base", "main"])
        .exits(0);
    let mended = sandbox
        .write("a.yaml", database("db-1", "x"))
        .check(&["--git-base", "main"]);
    mended
        .exits(0)
        .says("judged as new, but its earlier version may be in a.yaml");
}

#[test]
fn a_kustomize_patch_can_change_an_object_but_makes_none() {
    let kustomization = "resources: [../base]\npatches: [{path: ./patch.yaml}, {path: new.yaml}]\n";
    let sandbox = branched(&[
        ("prod/kustomization.yaml", kustomization),
        ("prod/patch.yaml", &database("a", "x")),
    ]);
    sandbox
        .write("prod/patch.yaml", database("a", "z"))
        .write("prod/new.yaml", database("b", "null"));
    let flags = ["--git-base", "main", "--render", "none", "prod"];
    let done = sandbox.check(&flags);
    assert_eq!(
        done.verdicts(),
        [
            "prod/new.yaml UPDATE b: allowed",
            "prod/patch.yaml UPDATE a: engine is immutable"
        ]
    );
    assert_eq!(
        done.says("only part of an object").json()["summary"]["unchecked"],
        1
    );

    sandbox.write(
        "prod/patch.yaml",
        database("a", "null") + "$patch: delete\n",
    );
    let directive = sandbox.check(&flags).exits(0);
    assert_eq!(directive.json()["summary"]["unchecked"], 2);
}

#[test]
fn git_decides_what_is_ignored() {
    let sandbox = branched(&[("build/tracked.yaml", &database("a", "x"))]);
    sandbox
        .write(".gitignore", "build/\n")
        .write("build/tracked.yaml", database("a", "z"))
        .write("build/rendered.yaml", database("b", "x"));
    assert_eq!(
        sandbox.check(&["--git-base", "main", "--prune"]).verdicts(),
        ["build/tracked.yaml UPDATE a: engine is immutable"]
    );
    sandbox
        .check(&["--git-base", "main", "--strict", "build/rendered.yaml"])
        .exits(1)
        .says("Git ignores this file, so it has no earlier version");
}

#[test]
fn a_link_that_is_pointed_elsewhere_changes_the_object() {
    for (link, before, after) in [
        ("prod/db.yaml", "../v1/db.yaml", "../v2/db.yaml"),
        ("prod/db", "../v1", "../v2"),
    ] {
        let sandbox = branched(&[
            ("v1/db.yaml", &database("a", "x")),
            ("v2/db.yaml", &database("a", "z")),
            ("prod/README", ""),
        ]);
        symlink(before, sandbox.path(link)).unwrap();
        commit(&sandbox);
        sandbox
            .check(&["--git-base", "HEAD", "--prune", "--strict"])
            .exits(0);
        std::fs::remove_file(sandbox.path(link)).unwrap();
        symlink(after, sandbox.path(link)).unwrap();
        for path in [".", "prod", link] {
            let done = sandbox
                .check(&["--git-base", "HEAD", "--prune", path])
                .exits(1);
            assert_eq!(
                done.says(r#"was \"x\", now \"z\""#).json()["summary"]["denied"],
                1
            );
        }
    }
}

#[test]
fn earlier_versions_come_through_the_repositorys_filters() {
    let sandbox = branched(&[(".gitattributes", "m/*.yaml filter=coded\n")]);
    git(&sandbox, &["config", "filter.coded.clean", "base64"]);
    git(&sandbox, &["config", "filter.coded.smudge", "base64 -d"]);
    commit(
        sandbox
            .write("m/a b.yaml", database("a", "x"))
            .write("m/same.yaml", database("b", "x")),
    );
    sandbox.write("m/a b.yaml", database("a", "z"));
    assert_eq!(
        sandbox.check(&["--git-base", "HEAD"]).verdicts(),
        [
            "m/a b.yaml UPDATE a: engine is immutable",
            "m/same.yaml UPDATE b: allowed"
        ]
    );
}

#[test]
fn a_submodule_is_passed_over_until_it_changes() {
    let (sandbox, inner) = (branched(&[]), branched(&[("a.yaml", &database("a", "x"))]));
    let url = inner.path("");
    git(
        &sandbox,
        &[
            "-c",
            "protocol.file.allow=always",
            "submodule",
            "add",
            url.to_str().unwrap(),
            "sub",
        ],
    );
    commit(&sandbox);
    sandbox.check(&["--git-base", "HEAD"]).exits(0);
    sandbox.write("sub/a.yaml", database("a", "z"));
    sandbox
        .check(&["--git-base", "HEAD"])
        .exits(2)
        .says("is in the submodule sub");
    sandbox
        .check(&["--git-base", "HEAD", "sub"])
        .exits(1)
        .says("engine is immutable");
}

#[test]
fn missing_history_gets_a_message_with_the_fix() {
    let sandbox = branched(&[("a.yaml", &database("a", "x"))]);
    commit(&sandbox);
    let unknown = sandbox.check(&["--git-base", "origin/trunk"]).exits(2);
    assert_eq!(unknown.says("git fetch origin trunk").verdicts(), [""; 0]);
    sandbox
        .check(&["--git-base=--output=written"])
        .exits(2)
        .says("unknown ref");

    let url = format!("file://{}", sandbox.path("").display());
    git(
        &sandbox,
        &["clone", "--depth=1", "--no-single-branch", &url, "shallow"],
    );
    let shallow = check_in(&sandbox, "shallow", &["--git-base", "origin/main"]).exits(2);
    shallow.says("git fetch --unshallow").says("fetch-depth: 0");

    Sandbox::new()
        .check(&["--git-base", "main"])
        .exits(2)
        .says("cannot find the Git repository");
}
