//! `holdfast.yaml`.

use super::{NONE, Repository, borrowed, chart};

const HEAD: &str = "apiVersion: holdfast.dev/v1alpha1\nkind: Config\n";

#[test]
fn a_mistake_is_named_with_its_line() {
    let repository = Repository::new(&[]);
    for (text, line, cause) in [
        ("exlude: [docs/]", 3, "unknown field `exlude`"),
        (
            "kubeVersion: \"1.20\"",
            3,
            "is not a Kubernetes version from",
        ),
        (
            "roots:\n  - {chart: a}\n  - {release: b}",
            5,
            "roots[1]: give either chart or kustomization",
        ),
        (
            "roots:\n  - kustomization: a\n    apply: helm",
            5,
            "unknown variant `helm`",
        ),
        (
            "roots:\n  - {kustomization: a, values: [b]}",
            4,
            "only for a chart",
        ),
        (
            "policies:\n  - rules\n  - ../rules",
            5,
            "policies[1]: give a path below the top",
        ),
    ] {
        let report = repository
            .add(&[("holdfast.yaml", &format!("{HEAD}{text}\n"))])
            .review(&[])
            .exits(2)
            .json();
        let error = &report["errors"][0];
        assert!(
            error["message"].as_str().unwrap().contains(cause),
            "{error}"
        );
        assert_eq!(
            (&error["file"], &error["line"]),
            (&"holdfast.yaml".into(), &line.into()),
            "{error}"
        );
    }
    repository.add(&[(
        "holdfast.yaml",
        &format!("{HEAD}roots: [{{chart: gone}}]\n"),
    )]);
    repository.review(&[]).exits(2).says("gone does not exist");
    repository
        .add(&[("holdfast.yaml", &format!("{HEAD}exclude: [docs/]\n"))])
        .review(&[])
        .exits(0);
}

#[test]
fn a_first_config_describes_the_base_too() {
    let repository = Repository::new(&borrowed(&chart("store")));
    repository.add(&[("prod.yaml", "engine: big\n")]).commit();
    let roots = "roots: [{chart: ./store/, release: live, namespace: prod, values: [prod.yaml]}]";
    let done = repository
        .add(&[("holdfast.yaml", &format!("{HEAD}{roots}"))])
        .review(&[])
        .exits(0);
    assert_eq!(done.databases("UPDATE"), ["prod/live"]);
    assert_eq!(done.databases("DELETE"), NONE);
    repository.edit("prod.yaml", "big", "z");
    assert_eq!(
        repository.review(&[]).exits(1).refusals(),
        ["prod/live at prod.yaml:1"]
    );
}

#[test]
fn a_change_that_loosens_its_own_check_says_so() {
    let settings = format!("{HEAD}exclude: [docs/]\npacks: [aws, kubernetes]\n");
    let repository = Repository::new(&[("holdfast.yaml", &settings)]);
    let warnings = |old: &str, new: &str| {
        let done = repository
            .undo()
            .edit("holdfast.yaml", old, new)
            .review(&[]);
        done.exits(0).json()["warnings"].to_string()
    };
    assert!(warnings("docs/", "'*'").contains("its own `exclude`,"));
    assert!(warnings("aws, ", "").contains("its own `packs`,"));
    let first = Repository::new(&[])
        .add(&[("holdfast.yaml", &settings)])
        .review(&[]);
    first.exits(0).says("its own `exclude` and `packs`,");
    assert_eq!(warnings("[docs/]", "[]"), "[]");
    assert_eq!(warnings("aws, ", "aws, openmcp, "), "[]");
}
