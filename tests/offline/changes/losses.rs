//! What a merge deletes or recreates.

use serde_json::json;

use super::{BOOTSTRAP, CLAIM, Change, SETTINGS, WEB, fields, result, sync};

fn two_roots() -> Change {
    Change::from(&[
        BOOTSTRAP,
        (
            "cluster/syncs.yaml",
            &(sync("app", "prune: true") + &sync("store", "prune: true")),
        ),
        ("app/a-settings.yaml", SETTINGS),
        ("app/claim.yaml", CLAIM),
        ("app/web.yaml", WEB),
        ("store/other.yaml", &SETTINGS.replace("settings", "other")),
    ])
}

#[test]
fn what_bears_data_is_listed_first() {
    let change = two_roots();
    change
        .remove("app/a-settings.yaml")
        .remove("app/claim.yaml");
    let done = change.check(&[]).exits(0);
    assert_eq!(
        result(&done, "data")["loss"],
        json!({"data": true, "how": "deleted"})
    );
    assert_eq!(result(&done, "settings")["warnings"], json!([]));
    let text = change.report("text", &[]).stdout;
    let list = text.split_once("The change destroys:\n").unwrap().1;
    let kinds: Vec<_> = list
        .lines()
        .map_while(|it| it.split_whitespace().nth(1))
        .collect();
    assert_eq!(kinds, ["PersistentVolumeClaim", "ConfigMap"]);
}

#[test]
fn a_move_within_a_cluster_is_an_update_that_may_be_pruned_meanwhile() {
    let change = two_roots();
    change
        .remove("app/claim.yaml")
        .write("store/claim.yaml", CLAIM);
    let done = change
        .check(&[])
        .exits(0)
        .says("may prune it with its data");
    assert_eq!(result(&done, "data")["operation"], "UPDATE");
    change
        .edit("store/claim.yaml", "slow", "fast")
        .check(&[])
        .exits(1);
}

#[test]
fn a_sync_that_is_deleted_takes_its_objects_though_their_files_stay() {
    let change = two_roots();
    let done = change
        .write("cluster/syncs.yaml", sync("store", "prune: true"))
        .check(&[])
        .exits(0);
    let report = done.json();
    let deleted = report["results"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| it["operation"] == "DELETE");
    let mut deleted: Vec<_> = deleted.map(|it| it["name"].as_str().unwrap()).collect();
    deleted.sort_unstable();
    assert_eq!(deleted, ["app", "data", "settings", "web"]);
}

#[test]
fn a_root_that_the_change_breaks_deletes_nothing() {
    let change = two_roots();
    let done = change
        .write("app/kustomization.yaml", "resources: [gone.yaml]\n")
        .check(&[])
        .exits(2);
    assert!(!done.stdout.contains("DELETE"), "{}", done.stdout);
}

#[test]
fn a_plain_claim_that_leaves_is_a_delete_only_with_prune_and_unless_it_is_kept() {
    let kept = CLAIM.replace(
        "data}",
        "kept, annotations: {helm.sh/resource-policy: keep}}",
    );
    let change = Change::from(&[("a.yaml", CLAIM), ("b.yaml", &kept), ("web.yaml", WEB)]);
    change.remove("a.yaml").remove("b.yaml");
    let done = change
        .check(&[])
        .exits(0)
        .says("if what applies it prunes, that destroys the data");
    assert_eq!(done.verdicts()[1..], ["a.yaml NONE data: allowed"]);
    let done = change
        .check(&["--prune"])
        .exits(0)
        .says("will be deleted, which destroys the data");
    assert_eq!(done.verdicts()[1..], ["a.yaml DELETE data: allowed"]);
}

#[test]
fn manifests_that_become_a_kustomization_keep_their_earlier_versions() {
    let change = Change::from(&[("app/claim.yaml", CLAIM), ("app/web.yaml", WEB)]);
    change.write(
        "app/kustomization.yaml",
        "resources: [claim.yaml, web.yaml]\n",
    );
    let done = change.check(&["--strict"]).exits(0);
    assert_eq!(result(&done, "data")["operation"], "UPDATE");
    let done = change
        .edit("app/web.yaml", "app: web", "app: shop")
        .check(&[])
        .exits(1);
    assert_eq!(
        fields(&result(&done, "web")["violations"]),
        ["spec.selector"]
    );
}

#[test]
fn many_moved_overlays_each_find_their_own() {
    let claim = |site| CLAIM.replace("slow", &format!("class-{site}"));
    let files: Vec<_> = (0..40)
        .map(|it| (format!("before/site{it}/claim.yaml"), claim(it)))
        .collect();
    let change = Change::from(&Vec::from_iter(
        files.iter().map(|(name, text)| (&**name, &**text)),
    ));
    for (name, text) in &files {
        change
            .remove(name)
            .write(&name.replace("before", "after"), text);
    }
    let done = change
        .write("after/site7/claim.yaml", claim(8))
        .check(&["--prune"])
        .exits(1);
    assert_eq!(
        done.json()["summary"],
        json!({"allowed": 39, "denied": 1, "unchecked": 0})
    );
}

#[test]
fn a_chart_is_warned_of_its_next_version() {
    let chart = |labels: &str| {
        let template = WEB.replace(
            "labels: {app: web}",
            "labels: {app: web, v: '{{ .Chart.AppVersion }}'}",
        );
        let change = Change::from(&[("README.md", "")]);
        change.write(
            "shop/Chart.yaml",
            "{apiVersion: v2, name: shop, version: 0.1.0, appVersion: 1.0.0}",
        );
        change.write(
            "shop/templates/web.yaml",
            template.replace("matchLabels: {app: web}", labels),
        );
        result(&change.check(&[]).exits(0), "web")
    };
    assert_eq!(chart("matchLabels: {app: web}")["warnings"], json!([]));
    let web = chart("matchLabels: {v: '{{ .Chart.AppVersion }}'}");
    assert_eq!(fields(&web["warnings"]), ["spec.selector"]);
    assert!(
        web["warnings"][0]["message"]
            .as_str()
            .unwrap()
            .contains("next version would be refused")
    );
}

#[test]
fn force_recreates_what_is_invalid_but_not_what_is_malformed() {
    let change = two_roots();
    change.edit(
        "cluster/syncs.yaml",
        "prune: true",
        "prune: true, force: true",
    );
    let done = change
        .edit("app/claim.yaml", "slow", "fast")
        .check(&[])
        .exits(0);
    assert_eq!(
        result(&done, "data")["loss"],
        json!({"data": true, "how": "recreated"})
    );
    let done = change
        .edit("app/claim.yaml", "accessModes", "modes")
        .check(&[])
        .exits(1);
    assert_eq!(result(&done, "data")["loss"], json!(null));
}
