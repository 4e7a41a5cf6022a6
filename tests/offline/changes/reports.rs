//! How a change with several roots reads.

use super::{CLAIM, Change, QUEUE, WEB};

/// Five overlays of one base, in which a selector changes and a claim is dropped.
fn overlays() -> Change {
    let overlay = |site| {
        (
            format!("sites/s{site}/kustomization.yaml"),
            format!("namespace: s{site}\nresources: [../../base]\n"),
        )
    };
    let overlays: Vec<_> = (1..=5).map(overlay).collect();
    let mut files: Vec<_> = overlays
        .iter()
        .map(|(name, text)| (&**name, &**text))
        .collect();
    files.extend([
        (
            "base/kustomization.yaml",
            "resources: [web.yaml, claim.yaml]\n",
        ),
        ("base/web.yaml", WEB),
        ("base/claim.yaml", CLAIM),
        ("queue.yaml", QUEUE),
        (
            "old.yaml",
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: old}\n'`@all <b>': x\n",
        ),
    ]);
    let change = Change::from(&files);
    change.edit("base/web.yaml", "app: web", "app: shop");
    change
        .edit("base/kustomization.yaml", ", claim.yaml", "")
        .remove("base/claim.yaml");
    change
}

#[test]
fn a_fault_that_overlays_share_is_shown_once() {
    let change = overlays();
    assert_eq!(change.check(&[]).exits(1).json()["summary"]["denied"], 5);
    insta::assert_snapshot!("text", change.report("text", &[]).exits(1).stdout);
    insta::assert_snapshot!("markdown", change.report("markdown", &[]).exits(1).stdout);
    let annotations = change.report("github", &[]).stdout;
    assert_eq!(
        annotations.matches("::error file=base/web.yaml,").count(),
        1,
        "{annotations}"
    );
}

#[test]
fn markdown_fits_a_comment_however_much_is_wrong() {
    let long = "k".repeat(2000);
    let object = |n| {
        format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: m{n}}}\n? {long}\n: 1\n---\n")
    };
    let change = Change::from(&[("old.yaml", &(0..100).map(object).collect::<String>())]);
    change.write("new.yaml", (100..200).map(object).collect::<String>());
    let comment = change
        .report("markdown", &[])
        .exits(1)
        .says(" more\n")
        .stdout;
    assert!(comment.len() < 65_536, "{}", comment.len());
}
