//! What a merge changes, and what it destroys.

mod crds;
mod existing;
mod losses;
mod policies;
mod reports;
mod unknown;

use serde_json::Value;

use crate::support::{Finished, Sandbox, crd, run};

/// A repository whose files are committed. Whatever is written afterwards is the change.
pub struct Change(Sandbox);

impl Change {
    pub fn from(files: &[(&str, &str)]) -> Self {
        let change = Self(Sandbox::new());
        std::fs::remove_file(change.0.path("policy.yaml")).unwrap();
        for (name, content) in files {
            change.0.write(name, content);
        }
        let script = "git init -q -b main && git add --all && \
                      git -c user.name=test -c user.email=test@example.com commit -qm base";
        run(change.0.tool("sh").args(["-c", script]), "").exits(0);
        change
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        self.0.write(name, content);
        self
    }

    #[track_caller]
    pub fn edit(&self, name: &str, from: &str, to: &str) -> &Self {
        let text = std::fs::read_to_string(self.0.path(name)).unwrap();
        assert!(text.contains(from), "{name} lacks {from:?}");
        self.write(name, text.replace(from, to))
    }

    pub fn remove(&self, name: &str) -> &Self {
        std::fs::remove_file(self.0.path(name)).unwrap();
        self
    }

    pub fn check(&self, flags: &[&str]) -> Finished {
        self.report("json", flags)
    }

    pub fn report(&self, format: &str, flags: &[&str]) -> Finished {
        let check = [
            "check",
            "--git-base",
            "main",
            "--kube-version",
            "1.34",
            "-o",
            format,
        ];
        self.0.holdfast(&[&check, flags].concat())
    }
}

/// The result of the one object of that name.
#[track_caller]
pub fn result(done: &Finished, name: &str) -> Value {
    let mut report = done.json();
    let results = report["results"].as_array_mut().unwrap();
    results.retain(|it| it["name"] == name);
    assert_eq!(results.len(), 1, "{name} in {}", done.stdout);
    results.remove(0)
}

/// The fields of a result's violations or warnings.
pub fn fields(findings: &Value) -> Vec<&str> {
    let findings = findings.as_array().unwrap().iter();
    findings
        .map(|it| it["field"].as_str().unwrap_or_default())
        .collect()
}

pub const WEB: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: main
          image: example.com/web:1
";

pub const CLAIM: &str = "\
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: slow
  resources: {requests: {storage: 1Gi}}
";

pub const SETTINGS: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\n";

pub fn queues() -> String {
    crd(
        "Queue",
        &[
            "properties:",
            "  engine: {type: string}",
            "  days: {type: integer}",
        ],
    )
}

pub const QUEUE: &str = "apiVersion: example.com/v1\nkind: Queue\nmetadata: {name: orders}\nspec:\n  engine: log\n  days: 7\n";

/// A Flux Kustomization that applies the folder of its name to the namespace `shop`.
pub fn sync(name: &str, more: &str) -> String {
    format!(
        "\
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {{name: {name}, namespace: flux-system}}
spec: {{interval: 1m, path: ./{name}, targetNamespace: shop, sourceRef: {{kind: GitRepository, name: flux-system}}, {more}}}
"
    )
}

/// The bootstrap of a cluster that applies the folder `cluster`.
pub const BOOTSTRAP: (&str, &str) = (
    "cluster/flux-system/gotk-sync.yaml",
    "\
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: flux-system, namespace: flux-system}
spec: {interval: 1m, url: 'https://git.example.com/deploy.git'}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: flux-system, namespace: flux-system}
spec: {interval: 1m, path: ./cluster, prune: true, sourceRef: {kind: GitRepository, name: flux-system}}
",
);
