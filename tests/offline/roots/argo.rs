//! Argo CD's Applications and ApplicationSets.

use super::{NONE, ORIGIN, Repository, borrowed, chart};
use crate::support::database;

/// Further lines of its source can be appended, from line 10 on.
pub fn application(name: &str, url: &str, what: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\n\
         metadata: {{name: {name}, namespace: argocd, finalizers: [resources-finalizer.argocd.argoproj.io]}}\n\
         spec:\n  destination: {{name: in-cluster, namespace: shop}}\n  syncPolicy: {{automated: {{prune: true}}}}\n  \
         source:\n    repoURL: '{url}'\n    {what}\n"
    )
}

fn set(settings: &str, name: &str, source: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {{name: all, namespace: argocd}}\nspec:\n  {settings}\n  \
         template:\n    metadata: {{name: '{name}'}}\n    spec:\n      destination: {{name: in-cluster, namespace: '{name}'}}\n      \
         source: {{repoURL: '{ORIGIN}', {source}}}\n"
    )
}

#[test]
fn a_directory_is_read_as_its_settings_say() {
    let settings = "    directory: {recurse: true, exclude: '{drafts/*,*.json}'}";
    let repository = Repository::new(&[
        ("site.yaml", &application("site", ORIGIN, "path: site")),
        ("site/db.yaml", &database("top", "x")),
        ("site/deep/db.yaml", &database("deep", "x")),
        ("site/drafts/db.yaml", &database("draft", "x")),
    ]);
    assert_eq!(
        repository.review(&[]).exits(0).databases("UPDATE"),
        ["deep", "draft", "shop/top"]
    );
    repository.append("site.yaml", settings).commit();
    assert_eq!(
        repository.review(&[]).exits(0).databases("UPDATE"),
        ["draft", "shop/deep", "shop/top"]
    );
    let broken = repository
        .append("site/db.yaml", "broken: [")
        .review(&[])
        .exits(2);
    assert_eq!(broken.databases("DELETE"), NONE);
}

#[test]
fn a_chart_of_applications_is_followed_and_its_finalizers_cascade() {
    let repository = Repository::new(&[
        ("root.yaml", &application("root", ORIGIN, "path: apps")),
        (
            "apps/Chart.yaml",
            "{apiVersion: v2, name: apps, version: 1.0.0}",
        ),
        ("apps/values.yaml", "path: site\n"),
        (
            "apps/templates/site.yaml",
            &application("site", ORIGIN, "path: {{ .Values.path }}"),
        ),
        ("site/kustomization.yaml", "resources: [db.yaml, kept.yaml]"),
        ("site/db.yaml", &database("db", "x")),
        (
            "site/kept.yaml",
            &database(
                "kept\n  annotations: {argocd.argoproj.io/sync-options: Delete=false}",
                "x",
            ),
        ),
    ]);
    let deleted = || {
        repository
            .remove("apps/templates")
            .review(&[])
            .databases("DELETE")
    };
    assert_eq!(deleted(), ["shop/db"]);
    repository
        .undo()
        .edit(
            "apps/templates/site.yaml",
            "resources-finalizer.argocd.argoproj.io",
            "",
        )
        .commit();
    assert_eq!(deleted(), NONE);
    // With nothing to apply the chart, it is found all the same, and the folder is no second root.
    repository.undo().remove("root.yaml").commit();
    assert_eq!(
        repository.review(&[]).exits(0).databases("UPDATE"),
        ["shop/db", "shop/kept"]
    );
}

#[test]
fn an_application_that_is_dropped_but_whose_file_stays_is_deleted() {
    let repository = Repository::new(&[
        (
            "apps/kustomization.yaml",
            "resources: [root.yaml, site.yaml]",
        ),
        ("apps/root.yaml", &application("root", ORIGIN, "path: apps")),
        ("apps/site.yaml", &application("site", ORIGIN, "path: site")),
        ("site/db.yaml", &database("db", "x")),
    ]);
    repository.edit("apps/kustomization.yaml", ", site.yaml", "");
    assert_eq!(
        repository.review(&[]).exits(1).databases("DELETE"),
        ["shop/db"]
    );
}

#[test]
fn values_come_from_another_source_and_from_the_applications_name() {
    let sources = format!(
        "sources:\n    - {{repoURL: '{ORIGIN}', ref: env}}\n    - repoURL: '{ORIGIN}'\n      path: store\n      \
         helm: {{valueFiles: [$env/envs/$ARGOCD_APP_NAME.yaml, gone.yaml], ignoreMissingValueFiles: true}}"
    );
    let repository = Repository::new(&borrowed(&chart("store")));
    repository.add(&[
        ("cart.yaml", &application("cart", "", "")),
        ("envs/cart.yaml", "engine: big\n"),
    ]);
    repository
        .edit("cart.yaml", "source:\n    repoURL: ''", &sources)
        .commit();
    repository
        .edit("store/values.yaml", ": x", ": z")
        .review(&[])
        .exits(0);
    repository.edit("envs/cart.yaml", "big", "small");
    assert_eq!(
        repository.review(&[]).exits(1).refusals(),
        ["shop/cart at envs/cart.yaml:1"]
    );
    repository.undo().add(&[(
        "store/.argocd-source-cart.yaml",
        "helm:\n  parameters: [{name: engine, value: 'a,b'}]\n",
    )]);
    let done = repository.review(&[]).exits(1).says("a,b");
    assert_eq!(
        done.refusals(),
        ["shop/cart at store/.argocd-source-cart.yaml:2"]
    );
}

#[test]
fn namesakes_in_two_clusters_stay_apart_when_a_third_comes_before_them() {
    let repository = Repository::new(&[]);
    let add = |cluster: &str| {
        repository.write(
            &format!("argo/{cluster}/site.yaml"),
            application("site", ORIGIN, &format!("path: {cluster}")),
        );
        repository.write(&format!("{cluster}/db.yaml"), database("db", cluster));
    };
    add("prod");
    repository.commit();
    add("dev");
    let done = repository.review(&[]).exits(0);
    assert_eq!(
        [done.databases("UPDATE"), done.databases("CREATE")],
        [["shop/db"]; 2]
    );
    repository.commit().edit("prod/db.yaml", "prod", "dev");
    assert_eq!(
        repository.review(&[]).exits(1).refusals(),
        ["shop/db at prod/db.yaml:6"]
    );
}

#[test]
fn a_git_generator_makes_an_application_of_each_folder() {
    let generators = format!(
        "generators: [{{git: {{repoURL: '{ORIGIN}', directories: [{{path: 'apps/*'}}, {{path: apps/off, exclude: true}}]}}}}]"
    );
    let repository = Repository::new(&[
        (
            "set.yaml",
            &set(&generators, "{{ path.basename }}", "path: '{{path}}'"),
        ),
        ("apps/one/db.yaml", &database("db", "x")),
        ("apps/two/db.yaml", &database("db", "x")),
        ("apps/off/db.yaml", &database("db", "x")),
    ]);
    let done = repository.remove("apps/two").review(&[]).exits(1);
    assert_eq!(done.databases("UPDATE"), ["db", "one/db"]);
    assert_eq!(done.databases("DELETE"), ["two/db"]);
    repository.edit(
        "set.yaml",
        "generators:",
        "syncPolicy: {preserveResourcesOnDeletion: true}\n  generators:",
    );
    repository.git(&["commit", "-m", "preserve", "set.yaml"]);
    assert_eq!(repository.review(&[]).exits(0).databases("DELETE"), NONE);
}

#[test]
fn go_templates_fill_a_matrix_of_files_and_a_list() {
    let generators = format!(
        "goTemplate: true\n  generators:\n    - clusters: {{}}\n    - matrix:\n        generators:\n          \
         - git: {{repoURL: '{ORIGIN}', files: [{{path: 'teams/**/team.json'}}]}}\n          - list: {{elements: [{{stage: a}}, {{stage: b}}]}}"
    );
    let source = r#"path: store, helm: {values: 'engine: {{ if eq .stage "a" }}{{ .db.engine | upper }}{{ else }}{{ .absent.key | default "b" }}{{ end }}'}"#;
    let repository = Repository::new(&borrowed(&chart("store")));
    repository.add(&[
        (
            "set.yaml",
            &set(
                &generators,
                "{{ .path.basename | normalize }}-{{ .stage }}",
                source,
            ),
        ),
        (
            "teams/Big_Shop/team.json",
            "{\n  \"db\": {\"engine\": \"OLD\"}\n}\n",
        ),
    ]);
    repository
        .commit()
        .edit("teams/Big_Shop/team.json", "OLD", "NEW");
    let done = repository
        .review(&[])
        .exits(1)
        .says("its clusters generator needs the cluster");
    assert_eq!(
        done.refusals(),
        ["big-shop-a/big-shop-a at teams/Big_Shop/team.json:2"]
    );
}

#[test]
fn replace_and_force_are_read_from_the_stored_object_too() {
    let mark = "\n  annotations: {argocd.argoproj.io/sync-options: 'Replace=true,Force=true'}";
    let repository = Repository::new(&[
        ("site.yaml", &application("site", ORIGIN, "path: site")),
        ("site/db.yaml", &database(&format!("db{mark}"), "x")),
    ]);
    let done = repository
        .add(&[("site/db.yaml", &database("db", "z"))])
        .review(&[]);
    assert_eq!(done.says("recreated").databases("DELETE"), ["shop/db"]);
}

#[test]
fn a_plugins_folder_is_rendered_only_as_holdfast_yaml_says() {
    let repository = Repository::new(&[
        (
            "site.yaml",
            &application("site", ORIGIN, "path: site\n    plugin: {name: wrapper}"),
        ),
        ("site/kustomization.yaml", "resources: [db.yaml]"),
        ("site/db.yaml", &database("db", "x")),
    ]);
    repository
        .edit("site/db.yaml", ": x", ": z")
        .review(&[])
        .exits(2)
        .says("it needs a plugin");
    let config =
        "{apiVersion: holdfast.dev/v1alpha1, kind: Config, roots: [{kustomization: site}]}";
    let done = repository.add(&[("holdfast.yaml", config)]).review(&[]);
    assert_eq!(done.exits(1).refusals(), ["db at site/db.yaml:6"]);
}

#[test]
fn settings_that_say_nothing_do_not_make_a_kustomization_a_directory() {
    let repository = Repository::new(&[
        (
            "site.yaml",
            &application(
                "site",
                ORIGIN,
                "path: site\n    directory: {recurse: false, jsonnet: {}}",
            ),
        ),
        ("site/kustomization.yaml", "resources: [../base]"),
        ("base/kustomization.yaml", "resources: [db.yaml]"),
        ("base/db.yaml", &database("db", "x")),
    ]);
    assert_eq!(
        repository.review(&[]).exits(0).databases("UPDATE"),
        ["shop/db"]
    );
}

#[test]
fn an_application_in_utf_16_is_followed() {
    let repository = Repository::new(&[("site/db.yaml", &database("db", "x"))]);
    let text = format!("\u{feff}{}", application("site", ORIGIN, "path: site"));
    repository.write(
        "site.yaml",
        Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)),
    );
    assert_eq!(
        repository.commit().review(&[]).exits(0).databases("UPDATE"),
        ["shop/db"]
    );
}

#[test]
fn each_item_of_a_list_has_its_own_line() {
    let item =
        |name| format!("- {{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}}}\n");
    let list = format!(
        "apiVersion: v1\nkind: List\nitems:\n{}{}",
        item("A"),
        item("B")
    );
    let repository = Repository::new(&[("site.yaml", &application("site", ORIGIN, "path: site"))]);
    let done = repository
        .add(&[("site/all.yaml", &list)])
        .review(&[])
        .exits(1);
    let lines = done.results_as(|it| (it["kind"] == "ConfigMap").then(|| it["line"].to_string()));
    assert_eq!(lines, ["4", "5"]);
}
