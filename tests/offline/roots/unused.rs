//! Files that look as if a sync used them, and that none does.

use super::{Repository, borrowed, chart};
use crate::support::database;

const PART: &str =
    "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec: {replicas: 3}\n";

#[test]
fn a_patch_that_is_switched_off_fails_nothing() {
    let repository = Repository::new(&[
        ("shop/kustomization.yaml", "resources: [db.yaml]\n"),
        ("shop/db.yaml", &database("db", "x")),
    ]);
    repository.add(&[("shop/web.yaml", PART)]);
    repository.review(&[]).exits(0).says("which may be a patch");
    repository.edit("shop/kustomization.yaml", "db.yaml", "db.yaml, web.yaml");
    repository.review(&[]).exits(1).says("Required value");
}

#[test]
fn the_cases_of_a_test_tool_are_passed_over() {
    for (folder, name, status) in [
        ("e2e/scale", "00-assert", 0),
        ("tests", "chainsaw-test", 0),
        ("tests", "20-assert-db-ready", 1),
        ("deploy", "00-assert", 1),
    ] {
        let repository = Repository::new(&[("db.yaml", &database("db", "x"))]);
        let [check, step] = [name, "01-scale"].map(|it| format!("{folder}/{it}.yaml"));
        repository.add(&[(&check, PART), (&step, PART)]);
        repository.review(&[]).exits(status);
        repository.edit("db.yaml", ": x", ": y");
        assert_eq!(
            repository.review(&[]).exits(1).refusals(),
            ["db at db.yaml:1"]
        );
    }
}

#[test]
fn values_that_no_root_names_are_not_passed_in_silence() {
    let repository = Repository::new(&borrowed(&chart("store")));
    repository
        .add(&[("store/values-prod.yaml", "engine: y\n")])
        .commit();
    assert_eq!(
        repository.review(&[]).exits(0).json()["warnings"][0],
        serde_json::Value::Null
    );
    repository.edit("store/values-prod.yaml", "y", "z");
    repository
        .review(&[])
        .exits(0)
        .says("store is rendered without these values");
    let config = "apiVersion: holdfast.dev/v1alpha1\nkind: Config\n\
                  roots: [{chart: store, values: [store/values-prod.yaml]}]\n";
    let done = repository.add(&[("holdfast.yaml", config)]).review(&[]);
    assert_eq!(
        done.exits(1).refusals(),
        ["store at store/values-prod.yaml:1"]
    );
}

#[test]
fn a_chart_that_requires_values_says_where_to_name_them() {
    let repository = Repository::new(&borrowed(&chart("store")));
    repository.append(
        "store/templates/db.yaml",
        r#"  host: {{ required "no host" .Values.host }}"#,
    );
    repository
        .review(&[])
        .exits(2)
        .says("no host")
        .says("under `roots` in holdfast.yaml");
}
