//! The FieldPolicies that a repository applies, and the facts that they read.

use super::{BOOTSTRAP, Change, QUEUE, SETTINGS, fields, result, sync};

fn policy(rest: &str) -> String {
    format!(
        "apiVersion: holdfast.dev/v1alpha1\nkind: FieldPolicy\nmetadata: {{name: queues}}\nspec:\n  \
         match: {{group: example.com, kind: Queue, resource: queues}}\n  {rest}\n"
    )
}

fn cluster(rule: &str) -> Change {
    Change::from(&[
        BOOTSTRAP,
        ("cluster/syncs.yaml", &sync("app", "prune: true")),
        ("cluster/policy.yaml", &policy(rule)),
        ("app/queue.yaml", QUEUE),
        ("app/settings.yaml", SETTINGS),
    ])
}

#[test]
fn a_write_must_pass_the_policy_before_and_after_the_change() {
    let change = cluster("fields: [{path: spec.engine, change: Never}]");
    change
        .edit("app/queue.yaml", "days: 7", "days: 8")
        .check(&[])
        .exits(0);
    change.edit("cluster/policy.yaml", "spec.engine", "spec.days");
    change.check(&[]).exits(1).says("days is immutable");

    change.write("app/queue.yaml", QUEUE).check(&[]).exits(0);
    let done = change
        .edit("app/queue.yaml", "log", "stream")
        .check(&[])
        .exits(1);
    done.says("engine is immutable").says("merge that first");
}

#[test]
fn a_broken_policy_is_denied_at_its_field_and_its_last_good_form_holds() {
    let change = cluster("fields: [{path: spec.engine, change: Never}]");
    change
        .edit("cluster/policy.yaml", "Never", "Nevr")
        .edit("app/queue.yaml", "log", "stream");
    let done = change.check(&[]).exits(1);
    assert_eq!(
        fields(&result(&done, "queues")["violations"]),
        ["spec.fields[0].change"]
    );
    assert_eq!(
        fields(&result(&done, "orders")["violations"]),
        ["spec.engine"]
    );
}

#[test]
fn deleting_a_guard_with_its_object_is_refused() {
    let change = cluster("deletion: Guarded");
    change.remove("cluster/policy.yaml").check(&[]).exits(0);
    change
        .remove("app/queue.yaml")
        .check(&[])
        .exits(1)
        .says("deletion is guarded");
}

#[test]
fn an_overlays_policy_is_its_own_but_a_root_of_policies_is_for_all() {
    let frozen = policy("fields: [{path: spec.engine, change: Never}]");
    for (resources, status) in [("[policy.yaml, settings.yaml]", 0), ("[policy.yaml]", 1)] {
        let change = Change::from(&[
            ("a/kustomization.yaml", &format!("resources: {resources}\n")),
            ("a/policy.yaml", &frozen),
            ("a/settings.yaml", SETTINGS),
            ("b/kustomization.yaml", "resources: [queue.yaml]\n"),
            ("b/queue.yaml", QUEUE),
        ]);
        change
            .edit("b/queue.yaml", "log", "stream")
            .check(&[])
            .exits(status);
    }
}

#[test]
fn facts_come_from_the_objects_own_cluster() {
    let change = cluster(
        "facts: {maps: {apiVersion: v1, kind: ConfigMap, keyedBy: metadata.name}}\n  \
         fields: [{path: spec.engine, rule: self in facts.maps, message: no such engine}]",
    );
    change
        .edit("app/queue.yaml", "log", "settings")
        .check(&[])
        .exits(0);
    change.write("elsewhere.yaml", SETTINGS.replace("settings", "outside"));
    change
        .edit("app/queue.yaml", "settings", "outside")
        .check(&[])
        .exits(1)
        .says("no such engine");
}

#[test]
fn a_namespace_that_holds_a_guarded_object_may_not_be_deleted() {
    let namespace = |name| format!("apiVersion: v1\nkind: Namespace\nmetadata: {{name: {name}}}\n");
    let change = Change::from(&[
        BOOTSTRAP,
        ("cluster/syncs.yaml", &sync("app", "prune: true")),
        ("cluster/policy.yaml", &policy("deletion: Guarded")),
        ("cluster/empty.yaml", &namespace("empty")),
        ("cluster/shop.yaml", &namespace("shop")),
        ("app/queue.yaml", QUEUE),
    ]);
    change.remove("cluster/empty.yaml").check(&[]).exits(0);
    let done = change.remove("cluster/shop.yaml").check(&[]).exits(1);
    done.says("Queue shop/orders would be deleted with it");
}
