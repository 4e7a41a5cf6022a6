//! Which CRD judges an object, and what a CRD's change does to the others.

use serde_json::json;

use super::{BOOTSTRAP, Change, QUEUE, fields, queues, result, sync};

#[test]
fn a_narrowed_field_warns_at_the_crd_and_at_each_object_that_it_hits() {
    let change = Change::from(&[("crd.yaml", &queues()), ("queue.yaml", QUEUE)]);
    change.edit("crd.yaml", "{type: integer}", "{type: integer, maximum: 7}");
    let done = change
        .check(&[])
        .exits(0)
        .says("v1 spec.days is narrowed by maximum");
    assert_eq!(
        result(&done, "queues.example.com")["warnings"][0]["line"],
        20
    );
    assert_eq!(result(&done, "orders")["warnings"], json!([]));

    let done = change
        .edit("crd.yaml", "maximum: 7", "maximum: 6")
        .check(&[])
        .exits(0);
    assert_eq!(fields(&result(&done, "orders")["warnings"]), ["spec.days"]);
    done.says("it could not be created again");

    let done = change
        .edit("crd.yaml", "days:", "hours:")
        .check(&[])
        .exits(1);
    assert_eq!(
        fields(&result(&done, "orders")["violations"]),
        ["spec.days"]
    );
}

#[test]
fn a_root_borrows_a_crd_of_one_form_and_a_cluster_none() {
    let faulty = QUEUE.replace("days", "dys");
    let change = Change::from(&[
        ("a/kustomization.yaml", "resources: [crd.yaml]\n"),
        ("a/crd.yaml", &queues()),
        ("app/kustomization.yaml", "resources: [queue.yaml]\n"),
        ("app/queue.yaml", QUEUE),
    ]);
    change
        .write("app/queue.yaml", &faulty)
        .check(&[])
        .exits(1)
        .says("spec.dys");

    let rival = queues().replace("days", "dys");
    let change = Change::from(&[
        ("a.yaml", &queues()),
        ("b.yaml", &rival),
        ("app/kustomization.yaml", "resources: [queue.yaml]\n"),
        ("app/queue.yaml", QUEUE),
    ]);
    let report = change
        .write("app/queue.yaml", &faulty)
        .check(&[])
        .exits(0)
        .json();
    assert_eq!(report["uncheckedKinds"], json!({"Queue.example.com": 1}));
    change.check(&["--crds", "a.yaml"]).exits(1);

    let syncs = sync("app", "prune: true");
    let change = Change::from(&[
        BOOTSTRAP,
        ("cluster/syncs.yaml", &syncs),
        ("app/queue.yaml", QUEUE),
        ("crd.yaml", &queues()),
    ]);
    change
        .write("app/queue.yaml", &faulty)
        .check(&[])
        .exits(0)
        .says("Queue.example.com");
}

#[test]
fn two_copies_among_plain_files_each_judge_their_neighbours() {
    let change = Change::from(&[
        ("lab/crd.yaml", &queues().replace("days", "hours")),
        ("prod/crd.yaml", &queues()),
    ]);
    change
        .write("lab/queue.yaml", QUEUE)
        .write("prod/queue.yaml", QUEUE);
    let done = change
        .check(&[])
        .exits(1)
        .says("differs from its copy lab/crd.yaml:1");
    let verdicts = done.verdicts();
    assert_eq!(
        verdicts[1],
        "lab/queue.yaml CREATE orders: unknown field \"spec.days\""
    );
    assert_eq!(verdicts[3], "prod/queue.yaml CREATE orders: allowed");
}

#[test]
fn holdfast_yaml_gives_the_flags_defaults() {
    let config =
        "apiVersion: holdfast.dev/v1alpha1\nkind: Config\ncrds: [vendor]\nexclude: [vendor/]\n";
    let bundle = format!(
        "{}---\napiVersion: v1\nkind: Pod\nmetadata: {{name: Not_A_Name}}\n",
        queues()
    );
    let change = Change::from(&[("holdfast.yaml", config), ("vendor/all.yaml", &bundle)]);
    let done = change
        .write("queue.yaml", QUEUE)
        .check(&["--strict"])
        .exits(0);
    assert_eq!(done.verdicts(), ["queue.yaml CREATE orders: allowed"]);
    change
        .check(&["--crds", "queue.yaml"])
        .exits(2)
        .says("given for its CRDs, but holds none");
    change.write("holdfast.yaml", config.to_owned() + "packs: [azure]\n");
    change.check(&[]).exits(2).says("there is no pack");
}
