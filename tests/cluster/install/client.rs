//! How the commands find and reach a cluster.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc;
use std::{fs, thread};

use serde_json::{Value, json};

use crate::fixtures::*;
use crate::support::{Cluster, eventually, run, tool};

const TOKEN: &str = "c3dvcmRmaXNo";

#[test]
fn a_cluster_is_found_as_kubectl_finds_it() {
    let cluster = Cluster::start();
    let kubeconfig: Value =
        serde_json::from_slice(&fs::read(cluster.kubeconfig()).unwrap()).unwrap();
    let server = kubeconfig["clusters"][0]["cluster"]["server"]
        .as_str()
        .unwrap()
        .replace("https://", "");
    let (proxy, calls) = proxy_to(server.clone());
    let uninstall = |change: Value, environment: &[(&str, &str)]| {
        let mut kubeconfig = kubeconfig.clone();
        json_patch::merge(&mut kubeconfig["clusters"][0]["cluster"], &change);
        cluster.write("changed", &kubeconfig.to_string());
        run(
            cluster
                .holdfast(&["uninstall"])
                .env("KUBECONFIG", "missing:changed")
                .envs(environment.iter().copied()),
            "",
        )
        .assert_ok();
        calls.try_iter().count()
    };
    assert_eq!(
        uninstall(
            json!({"server": server}),
            &[("HTTPS_PROXY", &proxy), ("NO_PROXY", ",127.0.0.1,")]
        ),
        0
    );
    assert_ne!(
        uninstall(json!({"proxy-url": proxy}), &[("NO_PROXY", "*")]),
        0
    );

    // An API whose Service does not exist.
    let service = json!({"namespace": "default", "name": "none"});
    let spec = json!({"group": "dead.example.com", "version": "v1", "service": service, "groupPriorityMinimum": 1, "versionPriority": 1, "insecureSkipTLSVerify": true});
    cluster.create(&json!({"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": {"name": "v1.dead.example.com"}, "spec": spec})).assert_ok();
    eventually("the API is known to be dead", || {
        cluster
            .get("/apis/dead.example.com/v1")
            .refused("unavailable")
    });
    holdfast(
        &cluster,
        &["install", "--image=holdfast", "--packs=none", "--no-wait"],
    );
    let said = holdfast(&cluster, &["uninstall"]);
    assert!(
        said.contains("may hold more (the cluster's API group dead.example.com is unavailable)"),
        "{said}"
    );
}

/// Tunnels to this server and no other, and tells of each call.
fn proxy_to(server: String) -> (String, mpsc::Receiver<()>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, (sender, calls)) = (
        format!("http://{}", listener.local_addr().unwrap()),
        mpsc::channel(),
    );
    thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let head: Vec<_> = BufReader::new(&client)
                .lines()
                .map_while(Result::ok)
                .take_while(|it| !it.is_empty())
                .collect();
            assert!(
                head[0].starts_with(&format!("CONNECT {server} ")),
                "{head:?}"
            );
            sender.send(()).ok();
            let upstream = TcpStream::connect(&server).unwrap();
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
            for (from, to) in [(&client, &upstream), (&upstream, &client)] {
                let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                thread::spawn(move || io::copy(&mut from, &mut to));
            }
        }
    });
    (url, calls)
}

#[test]
fn no_error_quotes_a_credential() {
    let held = tokio::net::TcpSocket::new_v4().unwrap();
    held.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let head = format!(
        "current-context: c\ncontexts: [{{name: c, context: {{cluster: c, user: u}}}}]\n\
         clusters: [{{name: c, cluster: {{server: '{}', insecure-skip-tls-verify: true}}}}]\nusers:\n- name: u\n  user:\n",
        held.local_addr().unwrap()
    );
    let plugin = |script: &str| {
        format!(
            "    exec: {{apiVersion: client.authentication.k8s.io/v1, command: sh, args: [-c, '{script}']}}\n"
        )
    };
    let folder = tempfile::tempdir().unwrap();
    for (user, cause) in [
        (
            format!("    token: {TOKEN}\n   as: [\n"),
            "login.conf: it is malformed at line 8",
        ),
        (
            format!("    as-groups: {TOKEN}\n"),
            "login.conf: it is malformed",
        ),
        (
            plugin(&format!("echo {TOKEN}; echo log in first >&2; exit 3")),
            "log in first",
        ),
        (
            plugin(&format!("echo {TOKEN}")),
            "printed no ExecCredential",
        ),
        (format!("    token: {TOKEN}\n"), "refused"),
    ] {
        fs::write(folder.path().join("login.conf"), format!("{head}{user}")).unwrap();
        let mut command = tool(env!("CARGO_BIN_EXE_holdfast"));
        let said = run(
            command
                .current_dir(&folder)
                .args(["uninstall", "--kubeconfig=login.conf"]),
            "",
        )
        .assert_fails_with(cause);
        assert!(!said.contains(TOKEN), "{said}");
    }
}

#[test]
fn a_full_disk_is_an_error() {
    let mut command = tool(env!("CARGO_BIN_EXE_holdfast"));
    command
        .args(["install", "--dry-run"])
        .stdout(fs::File::create("/dev/full").unwrap());
    let finished = command.output().unwrap();
    assert_eq!(finished.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&finished.stderr).contains("cannot write to standard output"));
}
