//! Flux Kustomizations and HelmReleases.

use super::{NONE, Repository, borrowed, chart};
use crate::support::database;

const OURS: &str = "{kind: GitRepository, name: flux-system, namespace: flux-system}";

/// Further lines of its `spec` can be appended, from line 8 on.
pub fn kustomization(name: &str, path: &str) -> String {
    format!(
        "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: {name}, namespace: flux-system}}\n\
         spec:\n  sourceRef: {OURS}\n  path: {path}\n  prune: true\n"
    )
}

pub fn source(kind: &str, name: &str, spec: &str) -> String {
    format!(
        "apiVersion: source.toolkit.fluxcd.io/v1\nkind: {kind}\nmetadata: {{name: {name}, namespace: flux-system}}\nspec: {spec}\n"
    )
}

/// Further lines of its `spec` can be appended, from line 6 on.
pub fn release(name: &str, chart: &str) -> String {
    format!(
        "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: {name}, namespace: flux-system}}\nspec:\n  {chart}\n"
    )
}

/// The bootstrap applies `cluster`, and from there `apps.yaml` applies `apps`.
pub fn cluster() -> Repository {
    Repository::new(&[
        (
            "cluster/flux-system/gotk-sync.yaml",
            &kustomization("flux-system", "./cluster"),
        ),
        ("cluster/apps.yaml", &kustomization("apps", "./apps")),
        ("apps/db.yaml", &database("db", "x")),
    ])
}

fn settings(kind: &str, rest: &str) -> String {
    format!(
        "apiVersion: v1\nkind: {kind}\nmetadata: {{name: vars, namespace: flux-system}}\n{rest}\n"
    )
}

const SOPS: &str = "sops: {mac: 'ENC[AES256_GCM,data:bWFj,type:str]'}";

#[test]
fn variables_come_from_whichever_kustomization_makes_them() {
    let repository = cluster();
    let from = "  postBuild:\n    substituteFrom: [{kind: ConfigMap, name: vars}, {kind: Secret, name: absent}]";
    repository.add(&[
        ("cluster/later.yaml", &kustomization("later", "./later")),
        (
            "later/vars.yaml",
            &settings("ConfigMap", "data:\n  ENGINE: x"),
        ),
    ]);
    repository
        .append("cluster/apps.yaml", from)
        .append("cluster/later.yaml", from)
        .commit();
    repository
        .edit("apps/db.yaml", ": x", ": ${ENGINE}")
        .review(&[])
        .exits(0);
    repository.commit().edit("later/vars.yaml", ": x", ": z");
    assert_eq!(
        repository.review(&[]).exits(1).refusals(),
        ["db at later/vars.yaml:5"]
    );
    repository
        .undo()
        .edit("apps/db.yaml", "ENGINE", "OTHER:=z")
        .review(&[])
        .exits(0);
    repository.edit("cluster/apps.yaml", ", {kind: Secret, name: absent}", "");
    assert_eq!(
        repository.review(&[]).exits(1).refusals(),
        ["db at apps/db.yaml:6"]
    );
    repository.edit("apps/db.yaml", "OTHER:=z", "a.b");
    repository
        .review(&[])
        .exits(2)
        .says("Flux can't substitute ${a.b}");
}

#[test]
fn what_sops_has_encrypted_is_not_judged_and_the_rest_is() {
    let repository = cluster();
    let secret = settings(
        "Secret",
        &format!("stringData: {{ENGINE: 'ENC[AES256_GCM,data:b25l,type:str]'}}\n{SOPS}"),
    );
    repository.add(&[
        ("cluster/vars.yaml", &secret),
        ("apps/sealed.yaml", &(database("sealed", "x") + SOPS)),
    ]);
    repository
        .append(
            "cluster/apps.yaml",
            "  postBuild: {substituteFrom: [{kind: Secret, name: vars}]}",
        )
        .commit();
    repository
        .edit("apps/db.yaml", ": x", ": ${ENGINE}")
        .edit("cluster/vars.yaml", "b25l", "dHdv");
    repository.review(&[]).exits(0);
    repository.edit("apps/sealed.yaml", ": x", ": z");
    assert_eq!(
        repository.review(&[]).exits(1).refusals(),
        ["sealed at apps/sealed.yaml:6"]
    );
}

#[test]
fn a_release_is_rendered_with_what_the_repository_has_of_its_values() {
    let repository = cluster();
    let chart_spec = format!("chart: {{spec: {{chart: ./store, sourceRef: {OURS}}}}}");
    repository.add(&borrowed(&chart("store"))).add(&[
        ("apps/cart.yaml", &release("cart", &chart_spec)),
        (
            "store/templates/coded.yaml",
            &database("coded", "{{ .Values.password | default \"a\" | b64enc }}"),
        ),
    ]);
    repository.append(
        "cluster/apps.yaml",
        "  postBuild: {substituteFrom: [{kind: Secret, name: absent}]}",
    );
    repository
        .append("apps/cart.yaml", "  targetNamespace: shop")
        .commit();
    repository.append(
        "apps/cart.yaml",
        "  values: {password: '${PASSWORD}', engine: '${ENGINE}'}",
    );
    assert_eq!(
        repository.review(&[]).exits(0).databases("UPDATE"),
        ["db", "shop/coded", "shop/shop-cart"]
    );
    repository.edit("apps/cart.yaml", "'${ENGINE}'", "z");
    assert_eq!(
        repository.review(&[]).exits(1).refusals(),
        ["shop/shop-cart at apps/cart.yaml:7"]
    );

    let patch = "  postRenderers:\n    - kustomize:\n        patches:\n          - target: {name: coded}\n            \
                 patch: '- {op: replace, path: /spec/engine, value: patched}'";
    repository.undo().append("apps/cart.yaml", patch);
    assert_eq!(
        repository.review(&[]).exits(1).refusals(),
        ["shop/coded at apps/cart.yaml:11"]
    );

    repository.undo().add(&[(
        "apps/vars.yaml",
        &settings("Secret", "data: {engine: eg==}"),
    )]);
    repository.append(
        "apps/cart.yaml",
        "  valuesFrom: [{kind: Secret, name: vars, valuesKey: engine, targetPath: engine}]",
    );
    assert!(repository.review(&[]).exits(1).refusals()[0].starts_with("shop/shop-cart at apps/"));

    repository.undo().edit(
        "store/templates/coded.yaml",
        "default \"a\"",
        "required \"give a password\"",
    );
    repository.review(&[]).exits(2).says("give a password");
    repository.append(
        "apps/cart.yaml",
        "  valuesFrom: [{kind: Secret, name: absent}]",
    );
    repository
        .review(&[])
        .exits(0)
        .says("without the values that only the cluster has");
}

#[test]
fn a_removed_kustomization_takes_its_objects_along_only_if_flux_would() {
    let repository = cluster();
    let deleted = || {
        repository
            .remove("cluster/apps.yaml")
            .review(&[])
            .databases("DELETE")
    };
    assert_eq!(deleted(), ["db"]);
    repository
        .undo()
        .append("cluster/apps.yaml", "  deletionPolicy: Orphan")
        .commit();
    assert_eq!(deleted(), NONE);
    repository
        .undo()
        .edit("cluster/apps.yaml", "Orphan", "Delete")
        .commit();
    assert_eq!(deleted(), ["db"]);
    repository
        .undo()
        .edit("cluster/flux-system/gotk-sync.yaml", "true", "false")
        .commit();
    assert_eq!(deleted(), NONE);
}

#[test]
fn a_folder_that_is_dropped_but_stays_hides_no_deletion_and_declares_nothing() {
    let repository = cluster();
    let remote = release(
        "cart",
        "chart: {spec: {chart: cart, sourceRef: {kind: HelmRepository, name: charts}}}",
    );
    repository.add(&[
        ("apps/kustomization.yaml", "resources: [db.yaml, shop]\n"),
        (
            "apps/shop/kustomization.yaml",
            "resources: [sync.yaml, db.yaml]\n",
        ),
        ("apps/shop/db.yaml", &database("near", "x")),
        (
            "apps/shop/sync.yaml",
            &kustomization("shop", "./apps/shop/app"),
        ),
        ("apps/shop/app/db.yaml", &database("far", "x")),
        ("apps/shop/app/cart.yaml", &remote),
        (
            "apps/shop/app/charts.yaml",
            &source(
                "HelmRepository",
                "charts",
                "{url: 'https://charts.invalid'}",
            ),
        ),
    ]);
    repository
        .commit()
        .edit("apps/kustomization.yaml", ", shop", "");
    assert_eq!(
        repository.review(&[]).exits(1).databases("DELETE"),
        ["far", "near"]
    );
}

#[test]
fn a_clusters_folder_may_move() {
    let repository = cluster();
    repository.git(&["mv", "cluster", "prod"]);
    repository.edit("prod/flux-system/gotk-sync.yaml", "./cluster", "./prod");
    assert_eq!(repository.review(&[]).exits(0).databases("UPDATE"), ["db"]);
    repository.edit("apps/db.yaml", ": x", ": z");
    assert_eq!(
        repository.review(&[]).exits(1).refusals(),
        ["db at apps/db.yaml:6"]
    );
}

#[test]
fn a_source_is_this_repository_by_any_spelling_of_its_url() {
    let repository = cluster();
    let ours = source(
        "GitRepository",
        "ours",
        "{url: 'ssh://git@git.example.com/acme/deploy'}",
    );
    repository
        .add(&[("cluster/source.yaml", &ours)])
        .append("cluster/apps.yaml", "  targetNamespace: shop");
    repository
        .edit(
            "cluster/apps.yaml",
            "GitRepository, name: flux-system",
            "GitRepository, name: ours",
        )
        .commit();
    assert_eq!(
        repository.review(&[]).exits(0).databases("UPDATE"),
        ["shop/db"]
    );
    repository
        .edit("cluster/source.yaml", "acme/deploy", "acme/other")
        .commit();
    assert_eq!(
        repository
            .review(&[])
            .exits(0)
            .says("its source is not this repository")
            .databases("UPDATE"),
        ["db"]
    );
}

#[test]
fn a_generated_artifact_and_a_bootstrap_that_is_yet_to_run_are_followed() {
    let repository = cluster();
    let generator = "apiVersion: source.extensions.fluxcd.io/v1beta1\nkind: ArtifactGenerator\n\
        metadata: {name: parts, namespace: flux-system}\nspec:\n  sources: [{alias: git, kind: GitRepository, name: flux-system}]\n  \
        artifacts: [{name: part, copy: [{from: '@git/apps/**', to: '@artifact/here/'}]}]\n";
    repository.add(&[
        ("cluster/flux-system/gotk-sync.yaml", "# Not yet.\n"),
        ("cluster/parts.yaml", generator),
    ]);
    repository.edit(
        "cluster/apps.yaml",
        OURS,
        "{kind: ExternalArtifact, name: part}",
    );
    repository
        .edit("cluster/apps.yaml", "./apps", "./here")
        .append("cluster/apps.yaml", "  namePrefix: a-")
        .commit();
    repository.edit("apps/db.yaml", ": x", ": z");
    assert_eq!(
        repository.review(&[]).exits(1).refusals(),
        ["a-db at apps/db.yaml:6"]
    );
}

#[test]
fn a_kustomization_that_cannot_be_rendered_still_leads_to_those_that_it_declares() {
    let repository = cluster();
    let resources = "resources: [gotk-sync.yaml, 'https://git.invalid/flux/install?ref=v2']";
    repository
        .add(&[("cluster/flux-system/kustomization.yaml", resources)])
        .commit();
    let done = repository
        .edit("apps/db.yaml", "name: db", "name: new")
        .review(&[])
        .exits(1);
    assert_eq!(done.says("pass --fetch").databases("DELETE"), ["db"]);
}

#[test]
fn a_changed_release_whose_source_is_not_in_the_repository_is_never_passed_in_silence() {
    let chart = "chart: {spec: {chart: cart, sourceRef: {kind: HelmRepository, name: charts}}}";
    let repository = cluster();
    repository
        .add(&[("apps/cart.yaml", &release("cart", chart))])
        .commit();
    repository
        .append("apps/cart.yaml", "  interval: 1h")
        .review(&[])
        .exits(0);
    repository.append("apps/cart.yaml", "  values: {size: 2}");
    repository.review(&[]).exits(2).says("it needs the network");
    repository
        .review(&["--fetch"])
        .exits(0)
        .says("only the cluster can read its source, HelmRepository charts");
}

const WEB: &str =
    "chart: {spec: {chart: ./charts/web, sourceRef: {kind: GitRepository, name: flux-system}}}";

#[test]
fn an_unknown_value_does_not_excuse_a_broken_chart() {
    let repository = cluster();
    repository
        .add(&borrowed(&chart("charts/web")))
        .add(&[("apps/web.yaml", &release("web", WEB))]);
    repository.append(
        "cluster/apps.yaml",
        "  postBuild: {substituteFrom: [{kind: Secret, name: absent}]}",
    );
    repository
        .append("apps/web.yaml", "  values:\n    host: a.${DOMAIN}")
        .commit()
        .review(&[])
        .exits(0);
    for (line, cause) in [
        ("   a: b", "YAML parse error"),
        ("a: {{ .Values.imgae.tag }}", "nil pointer"),
    ] {
        repository
            .append("charts/web/templates/db.yaml", line)
            .review(&[])
            .exits(2)
            .says(cause);
        repository.undo();
    }
}

#[test]
fn a_release_may_turn_server_side_apply_off() {
    let twice = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec: {containers: [{name: a, image: a, env: [{name: A}, {name: A}]}]}";
    for (settings, status) in [
        ("install: {}", 1),
        ("install: {serverSideApply: false}", 0),
        ("upgrade: {serverSideApply: disabled}", 0),
    ] {
        let repository = cluster();
        repository.add(&borrowed(&chart("charts/web")));
        repository
            .add(&[(
                "apps/web.yaml",
                &release("web", &format!("{WEB}\n  {settings}")),
            )])
            .commit();
        repository.add(&[("charts/web/templates/pod.yaml", twice)]);
        repository
            .holdfast(&["check", "--git-base=HEAD"])
            .exits(status);
    }
}

#[test]
fn a_kustomization_that_is_no_longer_followed_deletes_nothing() {
    let repository = cluster();
    let disabled = "name: apps, annotations: {kustomize.toolkit.fluxcd.io/reconcile: disabled}";
    for (old, new) in [
        ("name: apps", disabled),
        (OURS, "{kind: OCIRepository, name: elsewhere}"),
    ] {
        let done = repository.edit("cluster/apps.yaml", old, new).review(&[]);
        assert_eq!(done.exits(0).databases("DELETE"), NONE);
        repository.undo();
    }
    assert_eq!(
        repository
            .remove("cluster/apps.yaml")
            .review(&[])
            .exits(1)
            .databases("DELETE"),
        ["db"]
    );
}

#[test]
fn only_the_targets_of_ignore_keep_their_values() {
    for (target, status) in [
        ("{kind: Database, labelSelector: '!free'}", 0),
        ("{labelSelector: free=yes}", 1),
        ("{annotationSelector: free}", 1),
        ("{group: apps}", 1),
    ] {
        let repository = cluster();
        let rule = format!("  ignore: [{{paths: [/spec/engine], target: {target}}}]");
        repository.append("cluster/apps.yaml", &rule).commit();
        repository
            .edit("apps/db.yaml", ": x", ": z")
            .review(&[])
            .exits(status);
    }
}

#[test]
fn a_renderers_error_shows_no_secret() {
    let from = "valuesFrom: [{kind: Secret, name: vars, valuesKey: key, targetPath: key}]";
    let repository = cluster();
    repository.add(&borrowed(&chart("charts/web"))).add(&[
        (
            "apps/web.yaml",
            &release("web", &format!("{WEB}\n  {from}")),
        ),
        (
            "apps/vars.yaml",
            &settings("Secret", "stringData: {key: hunter22}"),
        ),
    ]);
    repository
        .append("cluster/apps.yaml", "  postBuild: {substitute: {A: b}}")
        .commit();
    for (file, text) in [
        ("charts/web/templates/a.yaml", "{{ fail .Values.key }}"),
        (
            "apps/kustomization.yaml",
            "secretGenerator: [{name: a, literals: [key=hunter22, token]}]",
        ),
        (
            "apps/vars.yaml",
            &settings("Secret", "stringData:\n  key: a${-hunter22"),
        ),
    ] {
        let done = repository
            .add(&[(file, text)])
            .review(&[])
            .exits(2)
            .says("can't be rendered");
        assert!(!(done.stdout + &done.stderr).contains("hunter"), "{file}");
        repository.undo();
    }
}
