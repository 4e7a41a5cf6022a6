//! The commands of the README and the tutorial print what those pages show.

use std::fs;
use std::path::Path;

use crate::support::{Cluster, repository, run};

const AFTER_EACH: &str = "\u{1e}";

/// Runs the page's commands in one shell, after `set_up`.
fn follow(cluster: &Cluster, page: &str, set_up: &str) {
    let text = fs::read_to_string(repository(page)).unwrap();
    let blocks = text.split("\n```console").skip(1);
    let blocks = blocks.map(|it| it.split("\n```").next().unwrap());
    let examples: Vec<_> = blocks
        .flat_map(|block| block.split("\n$ ").skip(1))
        .map(|example| example.split_once('\n').unwrap_or((example, "")))
        .collect();
    assert!(examples.len() > 2, "{page} has too few commands");
    let mut script = format!("exec 2>&1\n{{ {set_up}\n}} >/dev/null\n");
    for (command, _) in &examples {
        script += &format!("{command}\nprintf '{AFTER_EACH}'\n");
    }

    let binaries = Path::new(env!("CARGO_BIN_EXE_holdfast")).parent().unwrap();
    let home = tempfile::tempdir().unwrap();
    let mut bash = cluster.tool("bash");
    bash.args(["-c", &script]).current_dir(repository(""));
    bash.env("HOME", home.path()).env(
        "PATH",
        format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap()),
    );
    for role in ["AUTHOR", "COMMITTER"] {
        bash.env(format!("GIT_{role}_NAME"), "test");
        bash.env(format!("GIT_{role}_EMAIL"), "test@example.com");
    }
    let printed = run(&mut bash, "").stdout;
    let transcript = |outputs: Vec<&str>| -> String {
        let pairs = examples.iter().zip(outputs);
        pairs
            .map(|((command, _), output)| format!("$ {command}\n{}\n", output.trim_end()))
            .collect()
    };
    let real = transcript(printed.split(AFTER_EACH).collect());
    let shown = transcript(examples.iter().map(|(_, shown)| *shown).collect());
    assert!(real == shown, "the commands of {page} print:\n{real}");
}

#[test]
fn the_tutorial_and_the_readme_are_true() {
    let cluster = Cluster::start();
    let _dev = cluster.dev(&[]);
    follow(&cluster, "docs/tutorial.md", ":");
    // The tutorial leaves the README's policy and Database in the cluster.
    let repository = "cp -R examples/shop ~ && cd ~/shop && git init -qb main && git add . && git commit -qm start";
    follow(&cluster, "README.md", repository);
}
