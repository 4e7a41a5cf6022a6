//! Which earlier object `--old` gives each checked one.

use crate::support::{DATABASES, Sandbox, database};

fn with_metadata(object: String, line: &str) -> String {
    object.replace("metadata:\n", &format!("metadata:\n  {line}\n"))
}

fn between(old: &str, new: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("old/a.yaml", old).write("new/a.yaml", new);
    sandbox
}

const BOTH: [&str; 3] = ["--old", "old", "new"];
const PRUNED: [&str; 4] = ["--prune", "--old", "old", "new"];

#[test]
fn objects_pair_across_files_and_versions() {
    let sandbox = between(
        &[database("a", "x"), database("gone", "x")].join("---\n"),
        &database("b", "z"),
    );
    sandbox.write("new/moved.yaml", database("a", "z").replace("/v1", "/v2"));
    let expected = [
        "new/a.yaml CREATE b: allowed",
        "new/moved.yaml UPDATE a: engine is immutable",
    ];
    assert_eq!(sandbox.check(&BOTH).exits(1).verdicts(), expected);
    let pruned = sandbox
        .check(&PRUNED)
        .says("holdfast.dev/allow-delete")
        .verdicts();
    assert!(
        pruned.len() == 3 && pruned[2].starts_with("old/a.yaml DELETE gone: "),
        "{pruned:?}"
    );
}

#[test]
fn a_missing_namespace_is_the_default_one() {
    let in_namespace = |name| with_metadata(database("a", "x"), &format!("namespace: {name}"));
    let denied = ["new/a.yaml UPDATE a: engine is immutable"];
    assert_eq!(
        between(&in_namespace("default"), &database("a", "z"))
            .check(&BOTH)
            .verdicts(),
        denied
    );

    let sandbox = between(&in_namespace("prod"), &database("a", "z"));
    let unsure = sandbox.check(&BOTH).says("pass --namespace prod");
    assert_eq!(unsure.verdicts(), ["new/a.yaml CREATE a: allowed"]);
    assert_eq!(
        sandbox
            .check(&["-n", "prod", "--old", "old", "new"])
            .verdicts(),
        denied
    );

    let another = between(&in_namespace("prod"), &in_namespace("dev"));
    another
        .check(&["--strict", "--old", "old", "new"])
        .exits(0)
        .says("CREATE");
}

#[test]
fn a_generated_name_is_new_each_time() {
    let object = |engine| database("a-", engine).replace("name:", "generateName:");
    let done = between(&object("x"), &object("z")).check(&PRUNED).exits(0);
    assert_eq!(done.verdicts(), ["new/a.yaml CREATE a-: allowed"]);
}

#[test]
fn an_identity_given_twice_is_judged_twice_with_a_warning() {
    let twice = [database("a", "x"), database("a", "z")].join("---\n");
    let done = between(&database("a", "x"), &twice)
        .check(&BOTH)
        .says("also given on line 1");
    assert_eq!(
        done.verdicts(),
        [
            "new/a.yaml UPDATE a: allowed",
            "new/a.yaml UPDATE a: engine is immutable"
        ]
    );
    between(&twice, &twice).check(&PRUNED).exits(0);
    between(&twice, &database("a", "z")).check(&PRUNED).exits(0);
}

#[test]
fn earlier_versions_that_fit_equally_are_not_guessed_between() {
    let sandbox = Sandbox::new();
    sandbox
        .write("old/one.yaml", database("a", "x"))
        .write("old/two.yaml", database("a", "w"));
    let done = sandbox
        .write("new/a.yaml", database("a", "z"))
        .check(&BOTH)
        .exits(2);
    assert_eq!(
        done.says("may be old/one.yaml:1 or old/two.yaml:1")
            .verdicts(),
        ["new/a.yaml UPDATE a: not judged"]
    );
}

#[test]
fn a_broken_file_makes_neither_a_create_nor_a_delete() {
    let new = [database("db-1", "z"), database("db-2", "z")].join("---\n");
    let done = between(&database("db-1", "[x"), &new).check(&BOTH).exits(2);
    assert_eq!(
        done.verdicts(),
        [
            "new/a.yaml UPDATE db-1: not judged",
            "new/a.yaml CREATE db-2: allowed"
        ]
    );

    let done = between(&database("db-1", "x"), &database("db-1", "[x"))
        .check(&PRUNED)
        .exits(2);
    assert_eq!(
        done.says("it seems deleted").verdicts(),
        ["old/a.yaml UPDATE db-1: not judged"]
    );

    let done = between("", &database("db-1", "x"))
        .check(&["--old", "typo", "new"])
        .exits(2);
    assert_eq!(done.verdicts(), ["new/a.yaml UPDATE db-1: not judged"]);
}

#[test]
fn an_object_marked_to_be_recreated_is_deleted_and_created() {
    for mark in [
        "annotations: {kustomize.toolkit.fluxcd.io/force: Enabled}",
        "labels: {kustomize.toolkit.fluxcd.io/force: enabled}",
        "annotations: {argocd.argoproj.io/sync-options: 'Force=true, Replace=true'}",
        "annotations: {holdfast.dev/recreate: 'true'}",
    ] {
        let marked = |engine| with_metadata(database("a", engine), mark);
        let sandbox = between(&database("a", "x"), &marked("z"));
        let guarded = sandbox
            .check(&BOTH)
            .exits(1)
            .says("holdfast.dev/allow-delete");
        assert_eq!(
            guarded.json()["results"][0]["operation"],
            "DELETE",
            "{mark}"
        );

        sandbox.write("policy.yaml", DATABASES.replace("deletion: Guarded", ""));
        let done = sandbox.check(&BOTH).exits(0).says("will be destroyed");
        assert_eq!(done.verdicts(), ["new/a.yaml CREATE a: allowed"]);

        let invalid = sandbox.write("new/a.yaml", marked("null")).check(&BOTH);
        assert_eq!(
            invalid.verdicts(),
            ["new/a.yaml CREATE a: engine is required"]
        );

        let unchanged =
            between(&marked("x"), &marked("x")).check(&["--strict", "--old", "old", "new"]);
        assert_eq!(
            unchanged.exits(0).verdicts(),
            ["new/a.yaml UPDATE a: allowed"]
        );
    }
}

#[test]
fn flux_recreates_only_what_it_cannot_update_and_argo_needs_both_options() {
    let flux = with_metadata(
        database("a", "x"),
        "annotations: {kustomize.toolkit.fluxcd.io/force: enabled}",
    );
    let done = between(&database("a", "x"), &flux).check(&BOTH);
    assert_eq!(done.verdicts(), ["new/a.yaml UPDATE a: allowed"]);

    let unknown = |object: String| object.replace("Database", "Cache");
    between(&unknown(database("a", "x")), &unknown(flux))
        .check(&BOTH)
        .says("destroyed and recreated if the cluster refuses the update");

    let argo = with_metadata(
        database("a", "z"),
        "annotations: {argocd.argoproj.io/sync-options: Replace=true}",
    );
    let done = between(&database("a", "x"), &argo).check(&BOTH);
    assert_eq!(
        done.verdicts(),
        ["new/a.yaml UPDATE a: engine is immutable"]
    );
}
