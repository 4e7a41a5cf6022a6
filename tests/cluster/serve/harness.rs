//! Starts `serve` with certificates of a test's own.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::connection::{self, Answer, Connection, trusting};
use crate::support::{Cluster, Process, eventually, free_port, wait_until};

/// A folder with a CA's signed `tls.crt` and `tls.key`.
pub struct Site {
    pub folder: TempDir,
    authority: CertifiedIssuer<'static, KeyPair>,
}

impl Site {
    pub fn new() -> Self {
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        let authority =
            CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
        let site = Self {
            folder: tempfile::tempdir().unwrap(),
            authority,
        };
        site.write("ca.crt", &site.ca());
        site.issue("tls", "holdfast");
        site
    }

    pub fn ca(&self) -> String {
        self.authority.pem()
    }

    pub fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    /// Writes STEM.crt and STEM.key, and returns their paths.
    pub fn issue(&self, stem: &str, common_name: &str) -> [PathBuf; 2] {
        let (mut params, key) = (
            CertificateParams::new(["127.0.0.1".into()]).unwrap(),
            KeyPair::generate().unwrap(),
        );
        params
            .distinguished_name
            .push(DnType::CommonName, common_name);
        let certificate = params.signed_by(&key, &self.authority).unwrap();
        [
            self.write(&format!("{stem}.crt"), &certificate.pem()),
            self.write(&format!("{stem}.key"), &key.serialize_pem()),
        ]
    }

    /// Returns once it is ready.
    pub fn serve(&self, flags: &[&str]) -> Serve {
        let serve = self.launch(Command::new(env!("CARGO_BIN_EXE_holdfast")), flags);
        wait_until("serve is ready", || serve.readiness() == Some(200));
        serve
    }

    /// `holdfast` is the binary, or something that runs it with the arguments that follow.
    pub fn launch(&self, mut holdfast: Command, flags: &[&str]) -> Serve {
        let (port, ops) = (free_port(), free_port());
        holdfast.current_dir(&self.folder).args([
            "serve",
            "--tls-cert=tls.crt",
            "--tls-key=tls.key",
        ]);
        holdfast.args([
            format!("--listen=127.0.0.1:{port}"),
            format!("--ops-listen=127.0.0.1:{ops}"),
        ]);
        let mut process = Process::spawn(holdfast.args(flags));
        process.wait_for("listening");
        Serve {
            process,
            port,
            ops,
            ca: self.ca(),
        }
    }

    /// Has the API server send updates of Things to the port, and waits until it does.
    pub fn register(&self, cluster: &Cluster, port: u16, refusal: &str) {
        cluster.install_crd("example.com", "Thing");
        cluster.create(&thing(json!({"a": 1}))).assert_ok();
        let webhook = json!({"name": "test.holdfast.dev", "admissionReviewVersions": ["v1"], "sideEffects": "None",
            "clientConfig": {"url": format!("https://127.0.0.1:{port}/validate"), "caBundle": BASE64_STANDARD.encode(self.ca())},
            "rules": [{"apiGroups": ["example.com"], "apiVersions": ["*"], "resources": ["things"], "operations": ["UPDATE"]}]});
        let configuration = json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration",
            "metadata": {"name": "test"}, "webhooks": [webhook]});
        cluster.create(&configuration).assert_ok();
        eventually("the webhook is called", || {
            cluster
                .patch(THING_DRY_RUN, &json!({"spec": {"a": 2}}))
                .refused(refusal)
        });
    }
}

pub const THING_DRY_RUN: &str = "/apis/example.com/v1/namespaces/default/things/one?dryRun=All";

pub struct Serve {
    pub process: Process,
    pub port: u16,
    pub ops: u16,
    ca: String,
}

impl Serve {
    pub fn connect(&self) -> Connection {
        Connection::open(self.port, trusting(&self.ca)).unwrap()
    }

    pub fn post(&self, path: &str, review: &Value) -> Answer {
        self.connect().post(path, &review.to_string()).unwrap()
    }

    /// The `response` to a review.
    pub fn validate(&self, review: &Value) -> Value {
        self.post("/validate", review).response()
    }

    pub fn readiness(&self) -> Option<u16> {
        connection::get(self.ops, "/readyz")
            .ok()
            .map(|answer| answer.code)
    }

    pub fn metrics(&self) -> String {
        connection::get(self.ops, "/metrics").unwrap().text
    }
}

/// A FieldPolicy for Things, with these additions to its `spec`.
pub fn policy(name: &str, mut spec: Value) -> String {
    spec["match"] = json!({"group": "example.com", "kind": "Thing", "resource": "things"});
    json!({"apiVersion": "holdfast.dev/v1alpha1", "kind": "FieldPolicy", "metadata": {"name": name}, "spec": spec}).to_string()
}

pub fn freezing(field: &str) -> String {
    policy(
        field,
        json!({"fields": [{"path": format!("spec.{field}"), "change": "Never"}]}),
    )
}

pub fn thing(spec: Value) -> Value {
    json!({"apiVersion": "example.com/v1", "kind": "Thing", "metadata": {"name": "one", "namespace": "default"}, "spec": spec})
}

/// A CREATE if there is no old object.
pub fn review(old: Option<Value>, new: Value) -> Value {
    let (group, version) = new["apiVersion"]
        .as_str()
        .unwrap()
        .rsplit_once('/')
        .unwrap_or(("", "v1"));
    let resource = new["kind"].as_str().unwrap().to_lowercase() + "s";
    json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {
        "uid": "the-uid", "operation": if old.is_some() { "UPDATE" } else { "CREATE" },
        "kind": {"group": group, "version": version, "kind": new["kind"]},
        "resource": {"group": group, "version": version, "resource": resource},
        "name": new["metadata"]["name"], "namespace": new["metadata"]["namespace"],
        "userInfo": {"username": "ann", "groups": ["developers"]}, "object": new, "oldObject": old}})
}

/// An update of a Thing's `spec`.
pub fn update(old: Value, new: Value) -> Value {
    review(Some(thing(old)), thing(new))
}
