//! What the base has too does not fail a change, and hides nothing that the change does.

use super::{Change, SETTINGS, WEB, fields, result};

const BROKEN: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: [\n";

#[test]
fn an_old_fault_is_a_warning_wherever_it_has_moved() {
    let change = Change::from(&[(
        "web.yaml",
        &(WEB.to_owned() + "          imagePull: Always\n"),
    )]);
    change.edit(
        "web.yaml",
        "      containers:\n",
        "      containers:\n        - {name: proxy, image: proxy}\n",
    );
    let web = result(&change.check(&[]).exits(0), "web");
    assert_eq!(
        fields(&web["warnings"]),
        ["spec.template.spec.containers[1].imagePull"]
    );
    assert_eq!(web["warnings"][0]["existing"], true);
    change.check(&["--strict"]).exits(1);

    change.edit(
        "web.yaml",
        "image: proxy",
        "image: proxy, imagePull: Always",
    );
    let web = result(&change.check(&[]).exits(1), "web");
    assert_eq!(
        (
            fields(&web["violations"]).len(),
            fields(&web["warnings"]).len()
        ),
        (1, 1)
    );
}

#[test]
fn an_old_fault_that_stops_decoding_hides_no_new_one() {
    let change = Change::from(&[("web.yaml", &(WEB.to_owned() + "  pause: true\n"))]);
    let done = change
        .edit("web.yaml", "app: web", "app: shop")
        .check(&[])
        .exits(1);
    let web = result(&done, "web");
    assert_eq!(fields(&web["violations"]), ["spec.selector"]);
    assert_eq!(fields(&web["warnings"]), ["spec.pause"]);
}

#[test]
fn what_is_created_on_each_sync_has_a_base_too() {
    let faulty = SETTINGS.to_owned() + "dta: {}\n";
    let hook = faulty.replace(
        "settings}",
        "settings, annotations: {helm.sh/hook: pre-upgrade}}",
    );
    let nameless = faulty.replace("name: settings", "generateName: run-");
    let change = Change::from(&[("hook.yaml", &hook), ("nameless.yaml", &nameless)]);
    let done = change.check(&[]).exits(0);
    for name in ["settings", "run-"] {
        let result = result(&done, name);
        assert_eq!(result["operation"], "CREATE");
        assert_eq!(result["warnings"][0]["existing"], true);
    }
}

#[test]
fn a_file_that_was_broken_may_stay_so_or_move_but_excuses_no_other() {
    let change = Change::from(&[("a.yaml", BROKEN), ("web.yaml", WEB)]);
    let report = change
        .remove("a.yaml")
        .write("b.yaml", BROKEN)
        .check(&[])
        .exits(0)
        .json();
    assert_eq!(report["warnings"][0]["file"], "b.yaml");
    assert_eq!(report["warnings"][0]["existing"], true);

    let report = change.write("c.yaml", BROKEN).check(&[]).exits(2).json();
    assert_eq!(report["errors"][0]["file"], "c.yaml");
}

#[test]
fn a_broken_root_fails_only_the_change_that_touches_it() {
    let change = Change::from(&[
        ("app/kustomization.yaml", "resources: [gone.yaml]\n"),
        ("web.yaml", WEB),
    ]);
    assert_eq!(
        change.check(&[]).exits(0).json()["warnings"][0]["existing"],
        true
    );
    change.edit(
        "app/kustomization.yaml",
        "resources",
        "namespace: shop\nresources",
    );
    change.check(&[]).exits(2).says("gone.yaml");
    change
        .write("app/gone.yaml", SETTINGS)
        .check(&[])
        .exits(0)
        .says("its objects are judged as new");
}
