//! `--fetch`, against servers on loopback: `git daemon`, Docker's registry, and files over HTTP.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::process::{Child, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::argo::application;
use super::flux::{cluster, release, source};
use super::{Repository, borrowed, chart};
use crate::support::{Sandbox, database, run};

pub struct Server {
    pub url: String,
    files: Arc<Repository>,
    requests: Arc<AtomicUsize>,
}

impl Server {
    fn start(scheme: &str, serve: fn(&Repository, TcpStream)) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            url: format!("{scheme}://{}", listener.local_addr().unwrap()),
            files: Arc::new(Repository::new(&[])),
            requests: Arc::default(),
        };
        let (files, requests) = (Arc::downgrade(&server.files), Arc::clone(&server.requests));
        std::thread::spawn(move || {
            for stream in listener.incoming() {
                requests.fetch_add(1, Ordering::SeqCst);
                files.upgrade().inspect(|it| serve(it, stream.unwrap()));
            }
        });
        server
    }

    pub fn of_files() -> Self {
        Self::start("http", |files, mut stream| {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|it| !it.is_empty()).collect();
            let path = head[0].split([' ', '?']).nth(1).unwrap();
            let (status, body) = match std::fs::read(files.path(&path[1..])) {
                Ok(body) => ("200 OK", body),
                Err(_) => ("404 Not Found", Vec::new()),
            };
            let head = format!(
                "HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
                body.len()
            );
            stream
                .write_all(&[head.as_bytes(), &body].concat())
                .unwrap();
        })
    }

    /// Serves its files' repository as `/.git`.
    fn of_git() -> Self {
        Self::start("git", |files, stream| {
            let mut daemon = files.tool("git");
            daemon.args([
                "daemon",
                "--inetd",
                "--export-all",
                "--log-destination=none",
                "--base-path=.",
            ]);
            daemon
                .stdin(OwnedFd::from(stream.try_clone().unwrap()))
                .stdout(OwnedFd::from(stream));
            daemon.status().unwrap();
        })
    }

    pub fn requests(&self) -> usize {
        self.requests.load(Ordering::SeqCst)
    }
}

struct Registry(Child);

impl Registry {
    /// With its host and port.
    fn start(folder: &Sandbox) -> (Self, String) {
        let settings = format!(
            "version: 0.1\nlog: {{accesslog: {{disabled: true}}}}\nhttp: {{addr: '127.0.0.1:0'}}\nstorage: {{filesystem: {{rootdirectory: {}}}}}\n",
            folder.path("images").display()
        );
        let mut command = folder
            .write("registry.yml", settings)
            .tool("docker-registry");
        let started = command
            .args(["serve", "registry.yml"])
            .stderr(Stdio::piped())
            .spawn();
        let mut registry = Self(started.expect("docker-registry is needed"));
        let mut log = BufReader::new(registry.0.stderr.take().unwrap())
            .lines()
            .map_while(Result::ok);
        let address = log.find_map(|it| {
            Some(
                it.split_once("listening on ")?
                    .1
                    .split('"')
                    .next()?
                    .to_owned(),
            )
        });
        std::thread::spawn(move || log.count());
        (registry, address.expect("the registry starts"))
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Versions 1.0.0 and 1.0.1 of the chart `store` have the same engine, and 2.0.0 another.
fn publish(repository: &Repository, mut each: impl FnMut(&str)) {
    repository.add(&borrowed(&chart("store")));
    for (version, engine) in [("1.0.0", "x"), ("1.0.1", "x"), ("2.0.0", "z")] {
        repository.write(
            "store/Chart.yaml",
            format!("{{apiVersion: v2, name: store, version: {version}}}"),
        );
        repository.write("store/values.yaml", format!("engine: {engine}"));
        each(version);
    }
}

fn helm(sandbox: &Sandbox, args: &[&str]) {
    run(sandbox.tool("helm").args(args), "").exits(0);
}

/// The file names version 1.0.0. Gives where the bump to 2.0.0 is refused.
#[track_caller]
fn bump(repository: &Repository, file: &str) -> Vec<String> {
    repository.commit().edit(file, "1.0.0", "1.0.1");
    repository.review(&[]).exits(2).says("pass --fetch");
    repository.review(&["--fetch"]).exits(0);
    let refusals = repository
        .edit(file, "1.0.1", "2.0.0")
        .review(&["--fetch"])
        .exits(1)
        .refusals();
    repository.undo();
    refusals
}

#[test]
fn a_chart_comes_from_a_helm_repository() {
    let server = Server::of_files();
    publish(&server.files, |_| {
        helm(&server.files, &["package", "store"])
    });
    helm(&server.files, &["repo", "index", "."]);
    let repository = cluster();
    repository.add(&[
        ("apps/charts.yaml", &source("HelmRepository", "charts", &format!("{{url: '{}'}}", server.url))),
        ("apps/cart.yaml", &release("cart", "chart: {spec: {chart: store, version: 1.0.0, sourceRef: {kind: HelmRepository, name: charts}}}")),
    ]);
    assert_eq!(
        bump(&repository, "apps/cart.yaml"),
        ["flux-system/cart at apps/cart.yaml:5"]
    );
    let requests = server.requests();
    repository.review(&["--fetch"]).exits(0);
    assert_eq!(
        server.requests(),
        requests,
        "an exact version is downloaded once"
    );
    repository
        .edit("apps/cart.yaml", "1.0.0", "'>=1.0.0'")
        .review(&["--fetch"])
        .exits(1);
    repository
        .edit("apps/cart.yaml", ">=1.0.0", "3.0.0")
        .review(&["--fetch"])
        .exits(2)
        .says("cannot download from");

    let dependency = format!(
        "dependencies: [{{name: store, version: 1.0.0, repository: '{}'}}]",
        server.url
    );
    let repository = Repository::new(&[(
        "shop/Chart.yaml",
        &format!("apiVersion: v2\nname: shop\nversion: 0.1.0\n{dependency}"),
    )]);
    assert_eq!(
        bump(&repository, "shop/Chart.yaml"),
        ["shop at shop/Chart.yaml:4"]
    );
}

#[test]
fn a_chart_comes_from_a_registry() {
    let publisher = Repository::new(&[]);
    let (_registry, address) = Registry::start(&publisher);
    let url = format!("oci://{address}/charts");
    publish(&publisher, |version| {
        helm(&publisher, &["package", "store"]);
        helm(
            &publisher,
            &[
                "push",
                "--plain-http",
                &format!("store-{version}.tgz"),
                &url,
            ],
        );
    });
    let repository = cluster();
    repository.add(&[
        (
            "apps/store.yaml",
            &source(
                "OCIRepository",
                "store",
                &format!("{{url: '{url}/store', insecure: true, ref: {{tag: 1.0.0}}}}"),
            ),
        ),
        (
            "apps/cart.yaml",
            &release("cart", "chartRef: {kind: OCIRepository, name: store}"),
        ),
    ]);
    assert_eq!(
        bump(&repository, "apps/store.yaml"),
        ["flux-system/cart at apps/store.yaml:4"]
    );

    let text = application(
        "cart",
        &format!("{address}/charts"),
        "chart: store\n    targetRevision: 1.0.0",
    );
    assert_eq!(
        bump(&Repository::new(&[("cart.yaml", &text)]), "cart.yaml"),
        ["shop/cart at cart.yaml:10"]
    );
}

#[test]
fn charts_and_bases_come_from_git() {
    let server = Server::of_git();
    let (upstream, url) = (&server.files, format!("{}/.git", server.url));
    upstream.add(&[
        ("deploy/kustomization.yaml", "resources: [../base]"),
        ("base/kustomization.yaml", "resources: [db.yaml]"),
    ]);
    publish(upstream, |version| {
        upstream.write("base/db.yaml", database("far", &format!("v{version:.1}")));
        upstream.commit().git(&["tag", version]);
    });
    let repository = cluster();
    repository.add(&[
        (
            "apps/theirs.yaml",
            &source(
                "GitRepository",
                "theirs",
                &format!("{{url: '{url}', ref: {{semver: '<=1.0.0'}}}}"),
            ),
        ),
        (
            "apps/cart.yaml",
            &release(
                "cart",
                "chart: {spec: {chart: ./store, sourceRef: {kind: GitRepository, name: theirs}}}",
            ),
        ),
    ]);
    assert_eq!(
        bump(&repository, "apps/theirs.yaml"),
        ["flux-system/cart at apps/theirs.yaml:4"]
    );

    let repository = Repository::new(&[(
        "app/kustomization.yaml",
        &format!("namePrefix: a-\nresources: ['{url}//deploy?ref=1.0.0']"),
    )]);
    assert_eq!(
        bump(&repository, "app/kustomization.yaml"),
        ["a-far at app/kustomization.yaml:2"]
    );
    let commit = upstream.git(&["rev-parse", "--short", "HEAD"]);
    repository
        .edit("app/kustomization.yaml", "1.0.0", commit.trim())
        .review(&["--fetch"])
        .exits(1);
    repository
        .undo()
        .edit("app/kustomization.yaml", "1.0.0", "--upload-pack=false");
    repository
        .review(&["--fetch"])
        .exits(2)
        .says("is no name of a revision");
    // Another repository is held to the same bounds.
    upstream
        .add(&[("deploy/kustomization.yaml", "resources: [../../home]")])
        .commit();
    repository
        .undo()
        .edit("app/kustomization.yaml", "1.0.0", "main");
    repository
        .review(&["--fetch"])
        .exits(2)
        .says("leads outside the repository");
}

#[test]
fn a_single_manifest_comes_over_http() {
    let server = Server::of_files();
    for (version, engine) in [("1.0.0", "x"), ("1.0.1", "x"), ("2.0.0", "z")] {
        server
            .files
            .write(&format!("{version}/db.yaml"), database("far", engine));
    }
    let repository = Repository::new(&[(
        "kustomization.yaml",
        &format!("resources: ['{}/1.0.0/db.yaml']", server.url),
    )]);
    assert_eq!(
        bump(&repository, "kustomization.yaml"),
        ["far at kustomization.yaml:1"]
    );
    server.files.write("token/db.yaml", "hunter2");
    let done = repository
        .edit("kustomization.yaml", "1.0.0", "token")
        .review(&["--fetch"]);
    assert!(
        !done
            .exits(2)
            .says("holds no manifests")
            .stdout
            .contains("hunter2")
    );
}
