//! `holdfast init`.

use std::fs;

use crate::support::{Sandbox, database, run};

const SETTINGS: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\nimmutable: true\ndata: {size: small}\n";

fn git(sandbox: &Sandbox, args: &str) {
    let mut git = sandbox.tool("git");
    git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
    run(git.args(args.split(' ')), "").exits(0);
}

fn repository() -> Sandbox {
    let sandbox = Sandbox::new();
    fs::remove_file(sandbox.path("policy.yaml")).unwrap();
    sandbox.write(
        "app/kustomization.yaml",
        "resources: [settings.yaml, orders.yaml]\n",
    );
    sandbox.write("app/settings.yaml", SETTINGS);
    sandbox.write("app/orders.yaml", database("orders", "postgres"));
    for args in ["init -qb master", "add .", "commit -qm start"] {
        git(&sandbox, args);
    }
    sandbox
}

#[test]
fn it_says_what_it_found_and_writes_a_line_that_works() {
    let sandbox = repository();
    let line = "holdfast check --git-base master .";
    sandbox
        .holdfast(&["init", "--kube-version=1.35", "app"])
        .exits(0)
        .says("1 root:\n  app\n")
        .says("  Database.example.com\n")
        .says("2 objects, of which a cluster would refuse 0")
        .says(line);
    let read = |name| fs::read_to_string(sandbox.path(name)).unwrap();
    assert!(read("holdfast.yaml").contains("\nkubeVersion: \"1.35\"\n"));
    let job: serde_json::Value =
        serde_saphyr::from_str(&read(".github/workflows/holdfast.yml")).unwrap();
    assert_eq!(job["jobs"]["check"]["steps"][0]["with"]["fetch-depth"], 0);

    let args: Vec<_> = line.split(' ').skip(1).collect();
    sandbox.holdfast(&args).exits(0);
    sandbox.write("app/settings.yaml", SETTINGS.replace("small", "large"));
    sandbox.holdfast(&args).exits(1).says("app/settings.yaml:5");
}

#[test]
fn it_overwrites_nothing() {
    let sandbox = repository();
    let mine = [
        (
            "holdfast.yaml",
            "apiVersion: holdfast.dev/v1alpha1\nkind: Config\n",
        ),
        (".gitlab-ci.yml", "stages: [test]\n"),
    ];
    for (name, text) in mine {
        sandbox.write(name, text);
    }
    let first = sandbox.holdfast(&["init"]).exits(0);
    first
        .says("Kept holdfast.yaml")
        .says("Add `include: [.gitlab/holdfast.yml]`");
    let job = fs::read_to_string(sandbox.path(".gitlab/holdfast.yml")).unwrap();
    let job: serde_json::Value = serde_saphyr::from_str(&job).unwrap();
    assert!(
        job["holdfast"]["script"][0]
            .as_str()
            .unwrap()
            .starts_with("holdfast check --git-base")
    );
    sandbox
        .holdfast(&["init"])
        .exits(0)
        .says("Kept .gitlab/holdfast.yml");
    for (name, text) in mine {
        assert_eq!(fs::read_to_string(sandbox.path(name)).unwrap(), text);
    }
}

#[test]
fn it_needs_a_repository() {
    let sandbox = Sandbox::new();
    sandbox
        .holdfast(&["init"])
        .exits(2)
        .says("cannot find the Git repository");
    assert!(!sandbox.path("holdfast.yaml").exists());
}
