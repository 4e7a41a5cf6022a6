//! etcd and kube-apiserver, with RBAC and no nodes.

use std::path::{Path, PathBuf};
use std::process::Command;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Client, Finished, Process, eventually, free_port, run, tool};

/// Dereferences to a [`Client`] with an administrator's rights.
pub struct Cluster {
    client: Client,
    port: u16,
    flags: Vec<String>,
    api_server: Process,
    _etcd: Process,
    folder: TempDir,
}

impl Cluster {
    pub fn start() -> Self {
        Self::start_with(&[])
    }

    /// `flags` are added to the API server's.
    pub fn start_with(flags: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path();
        let token = write_credentials(root);
        let [store, peer] = [(); 2].map(|()| format!("http://127.0.0.1:{}", free_port()));
        let etcd = Process::spawn(tool("etcd").current_dir(root).args([
            "--data-dir=etcd",
            // A slow disk would stall the server, and the data is thrown away.
            "--unsafe-no-fsync",
            "--logger=zap",
            "--log-level=error",
            &format!("--listen-client-urls={store}"),
            &format!("--advertise-client-urls={store}"),
            &format!("--listen-peer-urls={peer}"),
            &format!("--initial-advertise-peer-urls={peer}"),
            &format!("--initial-cluster=default={peer}"),
        ]));
        let port = free_port();
        let mut flags: Vec<String> = flags.iter().map(|&it| it.into()).collect();
        flags.extend([
            format!("--etcd-servers={store}"),
            format!("--secure-port={port}"),
        ]);
        std::fs::write(root.join("kubeconfig"), kubeconfig(root, port, &token)).unwrap();
        let client = Client::new(&root.join("kubeconfig"));
        let api_server = start_api_server(root, &flags, &client);
        Self {
            client,
            port,
            flags,
            api_server,
            _etcd: etcd,
            folder,
        }
    }

    /// Kills the API server and starts it again on the same port, with the same objects.
    pub fn restart(&mut self) {
        self.api_server.stop("KILL");
        self.api_server = start_api_server(self.folder.path(), &self.flags, &self.client);
    }

    pub fn kubeconfig(&self) -> PathBuf {
        self.path("kubeconfig")
    }

    /// A kubeconfig that has only this service account's rights.
    pub fn kubeconfig_of(&self, namespace: &str, account: &str) -> PathBuf {
        let path = format!("/api/v1/namespaces/{namespace}/serviceaccounts/{account}/token");
        let issued = self
            .request("POST", &path, Some(&json!({"spec": {}})))
            .assert_ok();
        let token = issued["status"]["token"].as_str().unwrap();
        // Another pod of this account may be reading the file.
        self.write(
            &format!("kubeconfig-{account}"),
            &kubeconfig(self.folder.path(), self.port, token),
        )
    }

    /// A path in a folder that lasts as long as the cluster. Commands run in that folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Writes a file there in one step, so that nothing reads half of it.
    pub fn write(&self, name: &str, text: &str) -> PathBuf {
        let (path, draft) = (
            self.path(name),
            tempfile::NamedTempFile::new_in(&self.folder).unwrap(),
        );
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&draft, text).unwrap();
        draft.persist(&path).unwrap();
        path
    }

    /// A program that sees this cluster, and none of the user's settings.
    pub fn tool(&self, name: &str) -> Command {
        let mut command = tool(name);
        command
            .current_dir(&self.folder)
            .env("HOME", self.folder.path())
            .env("KUBECONFIG", self.kubeconfig());
        command
    }

    #[track_caller]
    pub fn kubectl(&self, args: &[&str]) -> Finished {
        self.kubectl_with(args, "")
    }

    #[track_caller]
    pub fn kubectl_with(&self, args: &[&str], stdin: &str) -> Finished {
        run(self.tool("kubectl").args(args), stdin)
    }

    /// For [`Process::spawn`] or [`run`].
    pub fn holdfast(&self, args: &[&str]) -> Command {
        let mut command = self.tool(env!("CARGO_BIN_EXE_holdfast"));
        command.args(args);
        command
    }

    /// Runs `holdfast dev` until it is ready.
    #[track_caller]
    pub fn dev(&self, args: &[&str]) -> Process {
        let mut dev = Process::spawn(self.holdfast(&["dev"]).args(args));
        eventually("dev is ready", || {
            assert!(dev.is_running(), "dev exited");
            dev.stdout()
                .contains("ready")
                .then_some(())
                .ok_or_else(String::new)
        });
        dev
    }

    /// The audit log's entry for each write so far, other than the API server's own.
    pub fn writes(&self) -> Vec<Value> {
        let log = std::fs::read_to_string(self.path("audit.log")).unwrap();
        log.lines()
            .filter_map(|line| serde_json::from_str(line).ok())
            .collect()
    }
}

impl std::ops::Deref for Cluster {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

fn start_api_server(root: &Path, flags: &[String], client: &Client) -> Process {
    let audit = json!({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"],
        "rules": [{"level": "None", "users": ["system:apiserver"]},
                  {"level": "Metadata", "verbs": ["create", "update", "patch", "delete"]}]});
    std::fs::write(root.join("audit.json"), audit.to_string()).unwrap();
    let mut server = Process::spawn(
        tool("kube-apiserver")
            .current_dir(root)
            // Collecting garbage less often saves much of the processor time of a start.
            .env("GOGC", "400")
            .args([
                "--bind-address=127.0.0.1",
                "--advertise-address=127.0.0.1",
                "--endpoint-reconciler-type=none",
                "--service-cluster-ip-range=10.96.0.0/16",
                "--tls-cert-file=server.crt",
                "--tls-private-key-file=server.key",
                "--token-auth-file=tokens.csv",
                "--authorization-mode=RBAC",
                "--service-account-key-file=accounts.pub",
                "--service-account-signing-key-file=accounts.key",
                "--service-account-issuer=https://kubernetes.default.svc",
                "--disable-admission-plugins=ServiceAccount",
                "--audit-policy-file=audit.json",
                "--audit-log-path=audit.log",
            ])
            .args(flags),
    );
    for path in [
        "/readyz",
        "/api/v1/namespaces/default",
        "/api/v1/namespaces/kube-system",
    ] {
        eventually("the API server is ready", || {
            assert!(server.is_running(), "the API server exited");
            client.get(path).ok()
        });
    }
    server
}

/// Returns the administrator's token.
fn write_credentials(root: &Path) -> String {
    let [authority_key, server_key, accounts_key] = [(); 3].map(|()| KeyPair::generate().unwrap());
    let mut authority = CertificateParams::default();
    authority
        .distinguished_name
        .push(DnType::CommonName, "test cluster");
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let authority = CertifiedIssuer::self_signed(authority, authority_key).unwrap();
    let server = CertificateParams::new(["127.0.0.1".into()]).unwrap();
    let server = server.signed_by(&server_key, &authority).unwrap();
    let random: [u8; 16] = ring::rand::generate(&ring::rand::SystemRandom::new())
        .unwrap()
        .expose();
    let token = format!("{:x}", u128::from_le_bytes(random));
    for (name, text) in [
        ("ca.crt", authority.pem()),
        ("server.crt", server.pem()),
        ("server.key", server_key.serialize_pem()),
        ("accounts.key", accounts_key.serialize_pem()),
        ("accounts.pub", accounts_key.public_key_pem()),
        (
            "tokens.csv",
            format!("{token},admin,admin,system:masters\n"),
        ),
    ] {
        std::fs::write(root.join(name), text).unwrap();
    }
    token
}

fn kubeconfig(root: &Path, port: u16, token: &str) -> String {
    json!({
        "apiVersion": "v1", "kind": "Config", "current-context": "local",
        "contexts": [{"name": "local", "context": {"cluster": "local", "user": "local"}}],
        "clusters": [{"name": "local", "cluster": {
            "server": format!("https://127.0.0.1:{port}"), "certificate-authority": root.join("ca.crt")}}],
        "users": [{"name": "local", "user": {"token": token}}]})
    .to_string()
}
