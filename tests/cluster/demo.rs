//! `scripts/demo`.

use std::process::Command;

use crate::support::{Client, Process, repository};

#[test]
fn the_demo_shows_each_refusal_twice_and_cleans_up() {
    let [home, temporary] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let mut demo = Process::spawn(
        Command::new(repository("scripts/demo"))
            .arg("--stay")
            .env("HOLDFAST", env!("CARGO_BIN_EXE_holdfast"))
            .env("HOME", home.path())
            .env("TMPDIR", temporary.path())
            .env_remove("KUBECONFIG"),
    )
    .stopped_by("TERM");
    demo.wait_for("stays up until Ctrl-C");
    demo.wait_for("export KUBECONFIG=");
    let shown = demo.stdout();
    let (on_cluster, offline) = shown.split_once("$ holdfast check").unwrap();
    assert!(on_cluster.contains("mcp       true"), "{shown}");
    for message in [
        "profile is immutable",
        "spec is immutable",
        "clusterRef may not be removed once set",
    ] {
        assert!(
            on_cluster.contains(message) && offline.contains(message),
            "{message:?} in {shown}"
        );
    }

    let kubeconfig = shown
        .split_once("export KUBECONFIG=")
        .unwrap()
        .1
        .split(' ')
        .next()
        .unwrap();
    let client = Client::new(kubeconfig.as_ref());
    client.get("/readyz").assert_ok();
    assert_eq!(demo.stop("TERM").code, Some(143));
    assert_eq!(
        client.get("/readyz").code,
        0,
        "the API server still answers"
    );
    for folder in [home, temporary] {
        let left: Vec<_> = std::fs::read_dir(&folder).unwrap().collect();
        assert!(left.is_empty(), "{left:?}");
    }
}
