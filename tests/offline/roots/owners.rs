//! What Flux, Argo CD and Helm refuse, or destroy, by themselves.

use super::flux::{cluster, kustomization, release};
use super::{NONE, ORIGIN, Repository, borrowed, chart};
use crate::support::{Finished, crd, database};

const SETTINGS: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\n";
const TEMPLATE: &str = "store/templates/db.yaml";

impl Finished {
    /// Asserts that the one denial is of the object of that name, for that cause.
    #[track_caller]
    fn denies(self, name: &str, cause: &str) {
        let denials = self.exits(1).results_as(|it| {
            let message = it["violations"].get(0)?["message"].as_str()?;
            Some(format!("{}: {message}", it["name"].as_str()?))
        });
        let is_it = |it: &String| it.starts_with(&format!("{name}: ")) && it.contains(cause);
        assert!(matches!(&denials[..], [only] if is_it(only)), "{denials:?}");
    }
}

/// The HelmRelease `store` in `cluster/store.yaml`, of the chart in `store`.
fn with_release() -> Repository {
    let repository = cluster();
    let source = "sourceRef: {kind: GitRepository, name: flux-system}";
    let store = release(
        "store",
        &format!("chart: {{spec: {{chart: ./store, {source}}}}}"),
    );
    repository.add(&borrowed(&chart("store")));
    repository.add(&[("cluster/store.yaml", &store)]).commit();
    repository
}

#[test]
fn flux_has_no_default_namespace() {
    let repository = cluster();
    repository.add(&[("apps/settings.yaml", SETTINGS)]);
    repository
        .review(&[])
        .denies("settings", "without a namespace");
    repository.append("apps/settings.yaml", "  namespace: shop");
    repository.review(&[]).exits(0);
    repository.add(&[("apps/settings.yaml", SETTINGS)]).commit();
    repository.review(&[]).exits(0).says("without a namespace");
    repository
        .append("cluster/apps.yaml", "  targetNamespace: shop")
        .commit();
    assert!(
        !repository
            .review(&[])
            .exits(0)
            .stdout
            .contains("without a namespace")
    );
}

#[test]
fn an_encrypted_secret_needs_decryption() {
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: login, namespace: shop}\n\
                  data: {key: 'ENC[AES256_GCM,data:YQ==,type:str]'}\nsops: {mac: 'ENC[AES256_GCM,data:YQ==]'}\n";
    let repository = cluster();
    repository.add(&[("apps/login.yaml", secret)]);
    repository.review(&[]).denies("login", "has no decryption");
    repository.append("cluster/apps.yaml", "  decryption: {provider: sops}");
    repository.review(&[]).exits(0);
}

#[test]
fn variables_are_named_and_set_as_flux_demands() {
    let repository = cluster();
    repository
        .append(
            "cluster/apps.yaml",
            "  postBuild: {substitute: {zone_1: a}}",
        )
        .commit();
    repository.append("apps/db.yaml", "  zone: ${zone_1}${other:=b}$${literal}");
    assert!(
        !repository
            .review(&[])
            .exits(0)
            .stdout
            .contains("nothing sets")
    );
    repository.append("apps/db.yaml", "  size: 1${UNIT}");
    repository
        .review(&[])
        .exits(0)
        .says("nothing sets ${UNIT}:");
    repository.append("apps/db.yaml", "  image: db:${TAG}");
    repository
        .review(&[])
        .exits(2)
        .says("Database db, once it is rendered")
        .says("apps/db.yaml");
    repository
        .undo()
        .edit("cluster/apps.yaml", "zone_1", "zone-1");
    repository
        .review(&[])
        .exits(2)
        .says("Flux refuses the variable zone-1;");
    repository.edit("cluster/apps.yaml", "zone-1", "'key: hunter2'");
    repository
        .review(&[])
        .exits(2)
        .says("Flux refuses the variable (hidden);");
}

#[test]
fn what_a_root_reads_must_stay() {
    let values = SETTINGS.to_owned() + "  namespace: flux-system\ndata: {values: 'size: 2'}\n";
    let reference = "[{kind: ConfigMap, name: settings, valuesKey: values}]";
    for (file, setting) in [
        ("cluster/store.yaml", format!("  valuesFrom: {reference}")),
        (
            "cluster/apps.yaml",
            format!("  postBuild: {{substituteFrom: {reference}}}"),
        ),
    ] {
        let repository = with_release();
        repository.add(&[("cluster/settings.yaml", &values)]);
        repository
            .append(file, &setting)
            .commit()
            .review(&[])
            .exits(0);
        repository.edit("cluster/settings.yaml", "name: settings", "name: renamed");
        repository.review(&[]).denies("settings", "still reads it");
        repository
            .edit(file, "name: settings", "name: renamed")
            .review(&[])
            .exits(0);
        repository
            .edit(file, "name: renamed", "optional: true, name: settings")
            .review(&[])
            .exits(0);

        if file == "cluster/store.yaml" {
            repository
                .undo()
                .edit("cluster/settings.yaml", "{values:", "{other:");
            repository
                .review(&[])
                .exits(2)
                .says("ConfigMap settings, which has no key values");
            repository
                .edit(file, "valuesKey", "optional: true, valuesKey")
                .review(&[])
                .exits(0);
        }
    }
}

#[test]
fn flux_refuses_what_a_chart_gives_twice_and_helm_does_not() {
    for (more, cause) in [
        ("  engine: x".into(), "a key that is given twice"),
        (
            format!("---\n{}", database("store", "x")),
            "this object twice",
        ),
    ] {
        with_release()
            .append(TEMPLATE, &more)
            .review(&[])
            .denies("store", cause);
        let bare = Repository::new(&borrowed(&chart("store")));
        bare.append(TEMPLATE, &more).review(&[]).exits(0);
    }
}

#[test]
fn a_release_that_gets_another_name_or_chart_is_uninstalled_first() {
    let released = || {
        let repository = with_release();
        repository
            .edit(TEMPLATE, "{{ .Release.Name }}", "store")
            .commit();
        repository
    };
    for setting in ["  releaseName: other", "  storageNamespace: other"] {
        let done = released().append("cluster/store.yaml", setting).review(&[]);
        done.says("Flux uninstalls a release")
            .denies("store", "deletion is guarded");
    }
    let repository = released();
    repository
        .append("cluster/store.yaml", "  releaseName: store")
        .review(&[])
        .exits(0);
    repository.edit("store/Chart.yaml", "name: store", "name: other");
    repository
        .review(&[])
        .denies("store", "deletion is guarded");
    repository.append(
        "cluster/store.yaml",
        "  upgrade: {chartNameChangeStrategy: InPlaceUpdate}",
    );
    repository.review(&[]).exits(0);

    let kept = "  annotations: {helm.sh/resource-policy: keep}\nspec:";
    repository.undo().edit(TEMPLATE, "spec:", kept).commit();
    let done = repository
        .append("cluster/store.yaml", "  releaseName: other")
        .review(&[]);
    assert_eq!(done.exits(0).databases("DELETE"), NONE);
}

#[test]
fn flux_puts_the_commit_into_a_charts_version() {
    let repository = with_release();
    let labelled = SETTINGS.to_owned() + "  labels: {chart: v{{ .Chart.Version }} }\n";
    repository.add(&[("store/templates/settings.yaml", &labelled)]);
    repository.review(&[]).exits(0);
    repository.edit(
        "cluster/store.yaml",
        "chart: ./store",
        "reconcileStrategy: Revision, chart: ./store",
    );
    repository.review(&[]).denies("settings", "v1.0.0+");
}

#[test]
fn helm_needs_a_name_and_a_kind_that_the_cluster_has() {
    let hook = "metadata:\n  annotations: {helm.sh/hook: 'post-install,post-upgrade'}";
    let repository = Repository::new(&borrowed(&chart("store")));
    let file = "store/templates/other.yaml";
    repository.add(&[(file, &SETTINGS.replace("name:", "generateName:"))]);
    repository
        .review(&[])
        .denies("settings", "generateName only in a hook");
    repository
        .edit(file, "metadata:", hook)
        .review(&[])
        .exits(0);

    let zone = "apiVersion: example.com/v1\nkind: Zone\nmetadata:\n  name: north\n";
    repository.add(&[
        (file, zone),
        ("store/templates/crd.yaml", &crd("Zone", &[])),
    ]);
    repository
        .review(&[])
        .denies("north", "zones.example.com is new in the same release");
    repository
        .edit(file, "metadata:", hook)
        .review(&[])
        .exits(0);
    repository
        .commit()
        .add(&[("store/templates/zone.yaml", &zone.replace("north", "south"))]);
    repository.review(&[]).exits(0);
}

#[test]
fn a_second_root_that_applies_an_object_is_named() {
    let repository = cluster();
    repository.add(&[
        ("cluster/copy.yaml", &kustomization("copy", "./copy")),
        ("copy/db.yaml", &database("db", "y")),
    ]);
    repository
        .review(&[])
        .exits(0)
        .says("flux-system/apps (cluster) applies another form");
}

#[test]
fn a_set_may_not_make_one_application_twice() {
    let set = format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {{name: all}}\nspec:\n  \
         generators: [{{git: {{repoURL: '{ORIGIN}', directories: [{{path: 'teams/*/*'}}]}}}}]\n  \
         template:\n    metadata: {{name: '{{{{path.basename}}}}'}}\n    \
         spec: {{destination: {{name: in-cluster}}, source: {{repoURL: '{ORIGIN}', path: '{{{{path}}}}'}}}}\n"
    );
    let repository = Repository::new(&[
        ("set.yaml", &set),
        ("teams/a/web/db.yaml", &database("a", "x")),
    ]);
    repository
        .add(&[("teams/b/api/db.yaml", &database("b", "x"))])
        .review(&[])
        .exits(0);
    repository.add(&[("teams/b/web/db.yaml", &database("c", "x"))]);
    repository
        .review(&[])
        .exits(2)
        .says("two Applications named web");
}
