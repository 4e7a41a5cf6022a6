//! Runs programs in a folder of their own.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

/// Rules for the objects that [`database`] makes.
pub const DATABASES: &str = "\
apiVersion: holdfast.dev/v1alpha1
kind: FieldPolicy
metadata: {name: databases}
spec:
  match: {group: example.com, kind: Database, resource: databases}
  exempt: {groups: [break-glass]}
  deletion: Guarded
  fields:
    - {path: spec.engine, change: Never, required: true, hint: make a new Database}
    - {path: status.id, change: SetOnce}
";

/// Its engine stands on line 6.
pub fn database(name: &str, engine: &str) -> String {
    format!(
        "apiVersion: example.com/v1\nkind: Database\nmetadata:\n  name: {name}\nspec:\n  engine: {engine}\n"
    )
}

/// A path in this repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub struct Sandbox(TempDir);

impl Sandbox {
    /// Holds `policy.yaml`, with [`DATABASES`].
    pub fn new() -> Self {
        let sandbox = Self(TempDir::new().unwrap());
        sandbox.write("policy.yaml", DATABASES);
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Makes the file's folders too.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// A program from `KUBEBUILDER_ASSETS` or `PATH` that runs here, with none of the user's settings.
    pub fn tool(&self, name: &str) -> Command {
        let asset = std::env::var_os("KUBEBUILDER_ASSETS").map(|it| Path::new(&it).join(name));
        let mut command = Command::new(asset.filter(|it| it.exists()).unwrap_or(name.into()));
        command.env_clear().current_dir(self.0.path());
        command.envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command
            .env("HOME", self.0.path())
            .env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.tool(env!("CARGO_BIN_EXE_holdfast"));
        command.args(args);
        command
    }

    pub fn holdfast(&self, args: &[&str]) -> Finished {
        run(&mut self.command(args), "")
    }

    /// `holdfast check` with `policy.yaml` and JSON output.
    pub fn check(&self, args: &[&str]) -> Finished {
        run(&mut self.check_command(args), "")
    }

    pub fn check_command(&self, args: &[&str]) -> Command {
        let mut command = self.command(&["check", "--output", "json", "--policies"]);
        command.arg(self.path("policy.yaml")).args(args);
        command
    }
}

#[derive(Debug)]
pub struct Finished {
    /// `None` after a fatal signal.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub fn run(command: &mut Command, stdin: &str) -> Finished {
    let piped = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let spawned = piped.spawn();
    let mut child = spawned.unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    // A program may rightly exit before it has read anything.
    let _ = child.stdin.take().unwrap().write_all(stdin.as_bytes());
    let output = child.wait_with_output().unwrap();
    Finished {
        code: output.status.code(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

impl Finished {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that either stream holds the text.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let said = format!("{}\n{}", self.stdout, self.stderr);
        assert!(said.contains(text), "{text:?} is not in:\n{said}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    /// A JSON report's results, each as `FILE OPERATION NAME: VERDICT`.
    #[track_caller]
    pub fn verdicts(&self) -> Vec<String> {
        let line = |result: &Value| {
            let text = |key: &str| result[key].as_str().unwrap();
            let verdict = match (
                &result["allowed"],
                result["violations"][0]["message"].as_str(),
            ) {
                (Value::Bool(true), _) => "allowed",
                (_, Some(message)) => message.split([';', '(']).next().unwrap().trim(),
                (_, None) => "not judged",
            };
            format!(
                "{} {} {}: {verdict}",
                text("file"),
                text("operation"),
                text("name")
            )
        };
        self.json()["results"]
            .as_array()
            .unwrap()
            .iter()
            .map(line)
            .collect()
    }
}

/// A namespaced CRD in example.com. `spec` is the rest of that field's schema, one line a string.
pub fn crd(kind: &str, spec: &[&str]) -> String {
    let plural = kind.to_lowercase() + "s";
    let spec = spec.join("\n              ");
    format!(
        "\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: {plural}.example.com}}
spec:
  group: example.com
  scope: Namespaced
  names: {{kind: {kind}, plural: {plural}}}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              {spec}
"
    )
}
