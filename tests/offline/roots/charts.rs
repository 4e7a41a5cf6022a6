//! Charts, and what their templates read besides values.

use super::{NONE, Repository, borrowed, chart};
use crate::support::{database, run};

fn with_template(text: &str) -> Repository {
    let repository = Repository::new(&borrowed(&chart("store")));
    repository
        .add(&[("store/templates/other.yaml", text)])
        .commit();
    repository
}

#[test]
fn what_differs_between_two_renders_is_not_denied_and_hides_nothing() {
    for engine in [
        "{{ randAlphaNum 16 | quote }}",
        "{{ now | unixEpoch | quote }}",
        "{{ uuidv4 }}",
    ] {
        let repository = with_template(&database("other", engine));
        let done = repository
            .edit("store/values.yaml", "size: 1", "size: 2")
            .review(&[]);
        assert_eq!(
            done.exits(0).databases("UPDATE"),
            ["other", "store"],
            "{engine}"
        );
        repository.edit("store/values.yaml", ": x", ": z");
        assert_eq!(
            repository.review(&[]).exits(1).refusals(),
            ["store at store/values.yaml:2"]
        );
    }
}

#[test]
fn an_object_that_is_named_anew_by_each_upgrade_is_created() {
    for name in ["job-{{ .Release.Revision }}", "job-{{ randNumeric 12 }}"] {
        let repository = with_template(&database(name, "a"));
        let done = repository
            .edit("store/templates/other.yaml", "engine: a", "engine: b")
            .review(&[])
            .exits(0);
        assert_eq!(done.databases("CREATE").len(), 1, "{name}");
        assert_eq!(done.databases("DELETE"), NONE);
    }
}

#[test]
fn an_object_that_only_upgrades_bring_is_judged() {
    let template = format!(
        "{{{{ if .Release.IsUpgrade }}}}\n{}{{{{ end }}}}",
        database("later", "a")
    );
    let repository = with_template(&template);
    assert_eq!(
        repository.review(&[]).exits(0).databases("UPDATE"),
        ["later", "store"]
    );
    let done = repository
        .edit("store/templates/other.yaml", "engine: a", "engine: b")
        .review(&[]);
    assert_eq!(done.exits(1).refusals().len(), 1);
}

#[test]
fn an_object_of_the_first_install_is_never_updated() {
    let repository = with_template(&format!(
        "{{{{ if .Release.IsInstall }}}}\n{}{{{{ end }}}}",
        database("seed", "a")
    ));
    let done = repository
        .edit("store/templates/other.yaml", "engine: a", "engine: b")
        .review(&[]);
    assert_eq!(done.exits(0).databases("UPDATE"), ["store"]);
}

const LOOKUP: &str = r#"(lookup "v1" "Secret" "a" "b")"#;

#[test]
fn what_a_template_looks_up_is_not_denied() {
    for (helper, engine) in [
        (
            "{{ with LOOKUP }}old{{ else }}a{{ end }}",
            r#"{{ include "kept" . }}"#,
        ),
        (
            "{{ if not LOOKUP }}a{{ else }}old{{ end }}",
            r#"{{ include "kept" . | b64enc }}"#,
        ),
        (
            r#"{{ $s := LOOKUP }}{{ $s.data | default "" }}{{ "" }}a{{ "" }}"#,
            r#"{{ include "kept" . | quote }}"#,
        ),
        (
            r#"{{ $old := false }}{{ if LOOKUP }}{{ $old = true }}{{ end }}{{ if $old }}old{{ else }}a{{ end }}"#,
            r#"{{ include "kept" . }}"#,
        ),
    ] {
        let helper = format!(r#"{{{{ define "kept" }}}}{helper}{{{{ end }}}}"#);
        let repository = with_template(&database("other", engine));
        repository
            .add(&[(
                "store/templates/_helpers.tpl",
                &helper.replace("LOOKUP", LOOKUP),
            )])
            .commit();
        let done = repository
            .edit("store/templates/_helpers.tpl", "}}a{{", "}}b{{")
            .review(&[])
            .exits(0);
        let unknown = done.results_as(|it| Some(format!("{} {}", it["name"], it.get("unknown")?)));
        assert_eq!(unknown, [r#""other" ["spec.engine"]"#], "{helper}");
    }
}

#[test]
fn a_lookup_hides_no_other_field() {
    for (before, size) in [
        ("", "{{ with LOOKUP }}{{ .data.size }}{{ else }}1{{ end }}"),
        ("{{ $old := LOOKUP }}", "{{ $old.size | default 1 }}"),
        // These render only in a cluster.
        ("", "{{ LOOKUP.data.size | b64dec }}"),
        (r#"{{ if not LOOKUP }}{{ fail "no Secret" }}{{ end }}"#, "1"),
    ] {
        let template = format!("{before}\n{}  size: {size}\n", database("other", "a"));
        let repository = with_template(&template.replace("LOOKUP", LOOKUP));
        repository.review(&[]).exits(0);
        let done = repository
            .edit("store/templates/other.yaml", "engine: a", "engine: b")
            .review(&[]);
        assert_eq!(done.exits(1).refusals().len(), 1, "{template}");
        repository
            .append("store/templates/other.yaml", "{{ .Values.no.such }}")
            .review(&[])
            .exits(2)
            .says("store can't be rendered");
    }
}

#[test]
fn what_the_values_switch_off_is_gone_whatever_is_looked_up() {
    let template = format!(
        "{{{{ if and .Values.size (not {LOOKUP}) }}}}\n{}{{{{ end }}}}",
        database("other", "a")
    );
    let repository = with_template(&template);
    let done = repository
        .edit("store/values.yaml", "size: 1", "size: 0")
        .review(&[]);
    assert_eq!(done.exits(1).databases("DELETE"), ["other"]);
    let done = repository
        .commit()
        .remove("store/templates/other.yaml")
        .review(&[]);
    assert_eq!(done.exits(0).databases("DELETE"), NONE);
}

#[test]
fn what_is_empty_without_the_cluster_is_not_denied() {
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: copy}\ntype: kubernetes.io/tls\n";
    let service = "apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec:\n  ports:\n";
    for template in [
        format!("{secret}data:\n  {{{{- toYaml {LOOKUP}.data | nindent 2 }}}}\n"),
        format!(
            "{secret}data:\n  a: YQ==\n{{{{- range $key, $it := {LOOKUP}.data }}}}\n  {{{{ $key }}}}: {{{{ $it }}}}\n{{{{- end }}}}\n"
        ),
        format!(
            "{{{{ define \"port\" }}}}{{{{ dig \"port\" \"\" {LOOKUP} }}}}{{{{ end }}}}\n{service}  - port: {{{{ include \"port\" . | int }}}}\n"
        ),
    ] {
        let repository = Repository::new(&borrowed(&chart("store")));
        repository
            .add(&[("store/templates/other.yaml", &template)])
            .review(&[])
            .exits(0);
    }
}

#[test]
fn a_lookup_excuses_no_missing_value() {
    let engine = format!("{{{{ {LOOKUP}.engine | default .Values.old.engine }}}}");
    let repository = with_template(&database("other", &engine));
    repository
        .append("store/values.yaml", "old: {engine: a}")
        .commit()
        .review(&[])
        .exits(0);
    repository
        .edit("store/values.yaml", "old:", "new:")
        .review(&[])
        .exits(2)
        .says("nil pointer");

    let refusal = format!("{{{{ if not {LOOKUP} }}}}{{{{ fail \"no Secret\" }}}}{{{{ end }}}}");
    with_template(&refusal)
        .review(&[])
        .exits(0)
        .says("a first install may fail");
}

#[test]
fn an_object_that_the_cluster_may_not_get_is_only_warned_of() {
    for before in [
        "{{ if LOOKUP }}",
        "{{ if not LOOKUP }}",
        r#"{{ $_ := set .Values "old" LOOKUP }}{{ if true }}"#,
    ] {
        let template = format!("{before}\n{}{{{{ end }}}}", database("other", "a"));
        let repository = with_template(&template.replace("LOOKUP", LOOKUP));
        repository
            .edit("store/templates/other.yaml", "engine: a", "engine: b")
            .review(&[])
            .exits(0)
            .says("its template calls `lookup`");
        repository.edit("store/values.yaml", ": x", ": z");
        assert_eq!(
            repository.review(&[]).exits(1).refusals(),
            ["store at store/values.yaml:2"]
        );
    }
}

#[test]
fn a_chart_sees_the_apis_that_a_cluster_has() {
    let needs = |api| {
        format!(
            "{{{{ if not (.Capabilities.APIVersions.Has {api:?}) }}}}{{{{ fail \"no API\" }}}}{{{{ end }}}}"
        )
    };
    let repository = with_template(&needs("policy/v1/PodDisruptionBudget"));
    repository
        .append(
            "store/templates/other.yaml",
            &needs("monitoring.example.com/v1"),
        )
        .review(&[])
        .exits(0);
    repository.append("store/templates/other.yaml", &needs("policy/v9"));
    repository
        .review(&[])
        .exits(2)
        .says("no API")
        .says("store/templates/other.yaml");
}

#[test]
fn subcharts_are_no_roots_and_their_findings_lead_back_to_them() {
    let repository = Repository::new(&borrowed(
        &[chart("shop"), chart("common"), chart("packed")].concat(),
    ));
    repository.edit(
        "common/templates/db.yaml",
        "{{ .Release.Name }}",
        "{{ .Chart.Name }}",
    );
    repository.edit("packed/templates/db.yaml", "{{ .Release.Name }}", "packed");
    run(
        repository
            .tool("helm")
            .args(["package", "packed", "-d", "shop/charts"]),
        "",
    )
    .exits(0);
    let dependencies = "dependencies:\n  - {name: common, alias: cart, version: 1.0.0, repository: 'file://../common'}\n  \
                        - {name: packed, version: 1.0.0, repository: 'https://charts.invalid'}";
    repository
        .remove("packed")
        .append("shop/Chart.yaml", dependencies)
        .commit();
    repository
        .edit("common/values.yaml", ": x", ": z")
        .append("shop/values.yaml", "packed: {engine: w}");
    let expected = [
        "cart at common/values.yaml:2",
        "packed at shop/values.yaml:3",
    ];
    assert_eq!(repository.review(&[]).exits(1).refusals(), expected);

    // As `helm dependency build` leaves it.
    repository
        .undo()
        .git(&["rm", "-r", "--cached", "shop/charts"]);
    repository
        .add(&[(".gitignore", "*.tgz\n")])
        .commit()
        .append("shop/values.yaml", "packed: {engine: w}");
    assert_eq!(repository.review(&[]).exits(1).refusals(), expected[1..]);
}

#[test]
fn a_remote_dependency_needs_fetch_only_while_it_is_switched_on() {
    let repository = Repository::new(&borrowed(&chart("store")));
    let dependency = "dependencies: [{name: cache, version: 2.x, condition: cache.enabled, repository: 'https://charts.invalid'}]";
    repository
        .append("store/Chart.yaml", dependency)
        .append("store/values.yaml", "cache: {enabled: false}");
    assert_eq!(
        repository.review(&[]).exits(0).databases("UPDATE"),
        ["store"]
    );
    repository.edit("store/values.yaml", "false", "true");
    repository
        .review(&[])
        .exits(2)
        .says("the chart cache 2.x from https://charts.invalid/; pass --fetch");
}

#[test]
fn a_manifest_beside_a_chart_is_judged_unless_the_chart_reads_it() {
    let repository = Repository::new(&borrowed(&chart("app")));
    repository.add(&[
        ("app/deploy/db.yaml", &database("beside", "x")),
        ("app/extra/db.yaml", &database("read", "x")),
        (
            "app/templates/extra.yaml",
            r#"{{ .Files.Get "extra/db.yaml" }}"#,
        ),
    ]);
    assert_eq!(
        repository.commit().review(&[]).exits(0).databases("UPDATE"),
        ["app", "beside", "read"]
    );
    repository.edit("app/deploy/db.yaml", ": x", ": z");
    assert_eq!(
        repository.review(&[]).exits(1).refusals(),
        ["beside at app/deploy/db.yaml:1"]
    );
}
