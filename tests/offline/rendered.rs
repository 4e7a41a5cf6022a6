//! The output of real helm and kustomize, piped in on either side.

use crate::support::{Sandbox, database, run};

fn render(sandbox: &Sandbox, tool: &str, args: &[&str]) -> String {
    run(sandbox.tool(tool).args(args), "").exits(0).stdout
}

#[test]
fn helm_template() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "chart/Chart.yaml",
        "apiVersion: v2\nname: db\nversion: 1.0.0\n",
    );
    sandbox.write("chart/values.yaml", "engine: postgres\n");
    sandbox.write(
        "chart/templates/optional.yaml",
        "# Only with backups.\n{{ if .Values.backups }}a{{ end }}\n",
    );
    sandbox.write(
        "chart/templates/db.yaml",
        database(
            "{{ .Release.Name }}\n  annotations:",
            "{{ .Values.engine }}",
        ),
    );
    let old = render(&sandbox, "helm", &["template", "shop", "chart"]);
    let new = render(
        &sandbox,
        "helm",
        &["template", "shop", "chart", "--set", "engine=mysql"],
    );
    sandbox.write("old.yaml", &old).write("new.yaml", &new);

    let piped = |args: &[&str], text| run(&mut sandbox.check_command(args), text);
    assert_eq!(
        piped(&["--old", "old.yaml", "-"], &new).verdicts(),
        ["<stdin> UPDATE shop: engine is immutable"]
    );
    assert_eq!(
        piped(&["--old", "-", "new.yaml"], &old).verdicts(),
        ["new.yaml UPDATE shop: engine is immutable"]
    );
    piped(&["--strict", "--old", "old.yaml", "-"], &old).exits(0);
    piped(&["--old", "-", "new.yaml"], "").says("--old holds no objects");
    sandbox
        .check(&["--render=none", "chart"])
        .exits(0)
        .says("Nothing was checked");
}

#[test]
fn kustomize_build_through_process_substitution() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "base/kustomization.yaml",
        "namespace: shop\nresources: [db.yaml]\n",
    );
    sandbox.write("base/db.yaml", database("a", "postgres"));
    sandbox.write(
        "next/kustomization.yaml",
        "resources: [../base]\npatches: [{path: db.yaml, target: {kind: Database}}]\n",
    );
    sandbox.write("next/db.yaml", database("a", "mysql"));
    let kustomize = sandbox.tool("kustomize");
    let script =
        r#""$1" build next | "$0" check -o json --policies policy.yaml --old <("$1" build base) -"#;
    let mut bash = sandbox.tool("bash");
    bash.args(["-c", script, env!("CARGO_BIN_EXE_holdfast")])
        .arg(kustomize.get_program());
    assert_eq!(
        run(&mut bash, "").exits(1).verdicts(),
        ["<stdin> UPDATE a: engine is immutable"]
    );
}
