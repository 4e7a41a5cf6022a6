//! Sources that name a tag or a commit of this repository, or that include another source.

use super::argo::application;
use super::flux::{cluster, kustomization, source};
use super::{NONE, ORIGIN, Repository};
use crate::support::database;

/// `v1.0.0` and `v1.1.0` have the engine `x`, and `v2.0.0` has `y`. Then the branch goes on with `z`.
fn released(repository: Repository) -> Repository {
    for (engine, tag) in [("x", "v1.0.0"), ("x", "v1.1.0"), ("y", "v2.0.0")] {
        let db = database("db", engine) + &format!("  release: {tag}\n");
        repository.add(&[("shop/db.yaml", &db)]).commit();
        repository.git(&["tag", "-m", "release", tag]);
    }
    repository.edit("shop/db.yaml", ": y", ": z").commit();
    repository
}

fn with_source(spec: &str) -> Repository {
    let repository = cluster();
    let ours = source(
        "GitRepository",
        "shop",
        &format!("{{url: '{ORIGIN}', {spec}}}"),
    );
    let shop = kustomization("shop", "./shop").replacen("name: flux-system", "name: shop", 1);
    repository.add(&[("cluster/shop.yaml", &format!("{ours}---\n{shop}"))]);
    repository
}

#[test]
fn a_pin_that_moves_is_judged_by_what_it_named_and_names() {
    let argo = |revision: &str| {
        let what = format!("path: shop\n    targetRevision: '{revision}'");
        Repository::new(&[("cluster/shop.yaml", &application("shop", ORIGIN, &what))])
    };
    for (repository, first, good, bad) in [
        (
            with_source("ref: {tag: v1.0.0}"),
            "v1.0.0",
            "v1.1.0",
            "v2.0.0",
        ),
        (with_source("ref: {semver: 1.0.x}"), "1.0.x", "1.x", "2.x"),
        (argo("v1.0.0"), "v1.0.0", "1.*", "v2.0.0"),
    ] {
        let repository = released(repository);
        let moved = |to: &str| (repository.undo().edit("cluster/shop.yaml", first, to)).review(&[]);
        assert_eq!(moved(good).exits(0).databases("DELETE"), NONE);
        let refusals = moved(bad).exits(1).refusals();
        assert!(
            refusals[0].ends_with("db at shop/db.yaml:6"),
            "{refusals:?}"
        );
    }
}

#[test]
fn a_pin_that_moves_shares_no_files_with_one_that_stays() {
    // Either root may be read first.
    for name in ["early", "tardy"] {
        let repository = released(with_source("ref: {tag: v1.0.0}"));
        let spec = format!("{{url: '{ORIGIN}', ref: {{tag: v1.0.0}}}}");
        let ours = source("GitRepository", name, &spec);
        let reader = kustomization(name, "./other").replacen(
            "name: flux-system",
            &format!("name: {name}"),
            1,
        );
        repository
            .add(&[
                (
                    &format!("cluster/{name}.yaml"),
                    &format!("{ours}---\n{reader}"),
                ),
                ("other/db.yaml", &database("other", "x")),
            ])
            .commit();
        repository.edit("cluster/shop.yaml", "v1.0.0", "v1.1.0");
        repository.review(&[]).exits(0);
        let done = repository.edit("other/db.yaml", ": x", ": y").review(&[]);
        assert_eq!(done.exits(1).refusals(), ["other at other/db.yaml:6"]);
    }
}

#[test]
fn a_commit_is_a_pin_too() {
    let repository = released(with_source("ref: {tag: v1.0.0}"));
    for (tag, status) in [("v1.1.0", 0), ("v2.0.0", 1)] {
        let commit = repository.git(&["rev-list", "-1", tag]);
        let pin = format!("commit: '{}'", commit.trim());
        let repository = repository
            .undo()
            .edit("cluster/shop.yaml", "tag: v1.0.0", &pin);
        repository.review(&[]).exits(status);
    }
}

#[test]
fn a_tag_that_is_yet_to_be_cut_stands_for_the_change() {
    let repository = released(with_source("ref: {tag: v1.0.0}"));
    repository.edit("cluster/shop.yaml", "v1.0.0", "v3.0.0");
    assert_eq!(repository.review(&[]).exits(1).refusals().len(), 1);
    let done = repository.edit("shop/db.yaml", ": z", ": x").review(&[]);
    done.exits(0)
        .says("pinned to v3.0.0, which this clone lacks, so this change");
    repository
        .commit()
        .edit("cluster/shop.yaml", "v3.0.0", "v1.1.0");
    repository
        .review(&[])
        .exits(0)
        .says("pinned to v3.0.0, which this clone lacks, so the base");
}

#[test]
fn the_files_under_a_pin_that_stays_are_judged_as_its_next_release() {
    let repository = released(with_source("ref: {tag: v1.0.0}"));
    repository.review(&[]).exits(0);
    let done = repository.edit("shop/db.yaml", ": z", ": x").review(&[]);
    assert_eq!(done.exits(1).refusals(), ["db at shop/db.yaml:6"]);
    // A new reader of that tag moves nothing, and its folder is in no tag yet.
    let more = kustomization("more", "./more").replacen("name: flux-system", "name: shop", 1);
    repository.add(&[
        ("cluster/more.yaml", &more),
        ("more/db.yaml", &database("more", "x")),
    ]);
    let done = repository.review(&[]).exits(1);
    assert_eq!(done.refusals(), ["db at shop/db.yaml:6"]);
    assert_eq!(done.databases("CREATE"), ["more"]);
}

#[test]
fn an_included_source_is_part_of_the_one_that_includes_it() {
    let include = "include: [{repository: {name: parts}, fromPath: ./common, toPath: shop/common}]";
    let repository = with_source(include);
    let parts = source("GitRepository", "parts", &format!("{{url: '{ORIGIN}'}}"));
    repository
        .add(&[
            ("cluster/parts.yaml", &parts),
            ("shop/db.yaml", &database("own", "x")),
            ("common/db.yaml", &database("common", "x")),
        ])
        .append("cluster/shop.yaml", "  targetNamespace: shop")
        .commit();
    let done = repository.edit("common/db.yaml", ": x", ": y").review(&[]);
    assert_eq!(
        done.exits(1).refusals(),
        ["shop/common at common/db.yaml:6"]
    );

    repository
        .undo()
        .edit("cluster/parts.yaml", "deploy.git", "parts.git");
    let lack = "is in the included GitRepository parts, and it needs the repository";
    let done = repository
        .edit("shop/db.yaml", ": x", ": y")
        .review(&[])
        .says(lack);
    assert_eq!(done.exits(1).refusals(), ["shop/own at shop/db.yaml:6"]);
    repository.add(&[("shop/kustomization.yaml", "resources: [common/db.yaml]")]);
    repository.review(&[]).exits(2).says(lack);

    let circle = "deploy.git', include: [{repository: {name: shop}, toPath: common/more}]";
    repository
        .undo()
        .edit("cluster/parts.yaml", "deploy.git'", circle);
    repository.review(&[]).says("2 levels of them");
}
