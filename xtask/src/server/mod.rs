//! A throwaway API server, and what is recorded from it.

mod defaults;

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

pub use defaults::record_defaults;

use crate::{output, repository};

pub struct Server {
    script: Child,
    folder: TempDir,
    tools: String,
}

impl Server {
    /// Its audit log has the object of each of the administrator's creates.
    pub fn start() -> Result<Self> {
        let scripts = repository().join("scripts");
        let tools = output(Command::new(scripts.join("tools")).arg("kubectl"))?;
        let folder = TempDir::new()?;
        let rule = json!({"level": "Request", "users": ["admin"], "verbs": ["create"]});
        let policy = json!({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": [rule]});
        fs::write(folder.path().join("audit.json"), policy.to_string())?;
        let script = Command::new(scripts.join("local-cluster"))
            .arg(folder.path())
            .args([
                "--audit-policy-file=audit.json",
                "--audit-log-path=audit.log",
            ])
            .stdout(Stdio::piped())
            .spawn()?;
        let mut server = Self {
            script,
            folder,
            tools,
        };
        let said = server.script.stdout.take().context("no output")?;
        ensure!(
            BufReader::new(said).lines().next().is_some(),
            "the API server did not start"
        );
        Ok(server)
    }

    fn kubectl(&self) -> Command {
        let mut kubectl = Command::new(format!("{}/kubectl", self.tools.trim()));
        kubectl.current_dir(self.folder.path());
        kubectl.args(["--kubeconfig=kubeconfig", "--cache-dir=cache"]);
        kubectl
    }

    pub fn text(&self, path: &str) -> Result<String> {
        output(self.kubectl().args(["get", "--raw", path]))
    }

    pub fn get(&self, path: &str) -> Result<Value> {
        Ok(serde_json::from_str(&self.text(path)?)?)
    }

    pub fn minor(&self) -> Result<u16> {
        let version = self.get("/version")?;
        Ok(version["minor"].as_str().unwrap_or_default().parse()?)
    }

    /// Each object as the server read it: decoded and defaulted, but not yet validated.
    fn decoded(&self, objects: &[Value]) -> Result<Vec<Value>> {
        let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
        fs::write(self.folder.path().join("list.json"), list.to_string())?;
        let create = [
            "create",
            "--dry-run=server",
            "--validate=false",
            "-f",
            "list.json",
        ];
        // Nearly all are refused.
        self.kubectl().args(create).output()?;
        // The last request is logged before the next is answered.
        self.text("/version")?;
        let log = fs::read_to_string(self.folder.path().join("audit.log"))?;
        let events = log.lines().map(serde_json::from_str::<Value>);
        events
            .map(|event| Ok(event?["requestObject"].take()))
            .collect()
    }
}

impl Drop for Server {
    /// The script stops its servers when it is asked to end, which `Child::kill` would not do.
    fn drop(&mut self) {
        let _ = Command::new("kill")
            .arg(self.script.id().to_string())
            .status();
        let _ = self.script.wait();
    }
}
