//! Finding and rendering roots, with the real git, kustomize and helm.
//!
//! A Database's engine may not change and its deletion is guarded, so a verdict shows what was
//! rendered.

mod argo;
mod charts;
mod config;
mod fetch;
mod flux;
mod overlays;
mod owners;
mod pins;
mod untrusted;
mod unused;

use std::fs;
use std::ops::Deref;

use serde_json::Value;

use crate::support::{Finished, Sandbox, database, run};

const ORIGIN: &str = "https://git.example.com/acme/deploy.git";

/// Its first files are committed on `main`, and later edits are the pull request.
struct Repository(Sandbox);

impl Deref for Repository {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}

impl Repository {
    fn new(files: &[(&str, &str)]) -> Self {
        let repository = Self(Sandbox::new());
        repository.git(&["init", "-b", "main"]);
        repository.git(&["remote", "add", "origin", ORIGIN]);
        repository.add(files).commit();
        repository
    }

    fn git(&self, args: &[&str]) -> String {
        let identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
        run(self.tool("git").args(identity).args(args), "")
            .exits(0)
            .stdout
    }

    fn add(&self, files: &[(&str, &str)]) -> &Self {
        for (name, text) in files {
            self.write(name, text);
        }
        self
    }

    fn commit(&self) -> &Self {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--allow-empty", "-m", "change"]);
        self
    }

    fn undo(&self) -> &Self {
        self.git(&["reset", "--hard"]);
        self.git(&["clean", "-fd"]);
        self
    }

    #[track_caller]
    fn edit(&self, name: &str, old: &str, new: &str) -> &Self {
        let text = fs::read_to_string(self.path(name)).unwrap();
        assert!(text.contains(old), "{name} lacks {old:?}");
        self.write(name, text.replace(old, new));
        self
    }

    fn append(&self, name: &str, line: &str) -> &Self {
        let text = fs::read_to_string(self.path(name)).unwrap();
        self.write(name, format!("{}\n{line}\n", text.trim_end()));
        self
    }

    fn remove(&self, name: &str) -> &Self {
        self.git(&["rm", "-rf", name]);
        self
    }

    fn review(&self, args: &[&str]) -> Finished {
        self.check(&[&["--git-base", "HEAD"], args].concat())
    }
}

/// A chart whose Database has the release's name and the value `engine`, which is `x` by default.
fn chart(folder: &str) -> [(String, String); 3] {
    let name = folder.rsplit('/').next().unwrap();
    [
        (
            "Chart.yaml",
            format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\n"),
        ),
        ("values.yaml", "size: 1\nengine: x\n".into()),
        (
            "templates/db.yaml",
            database("{{ .Release.Name }}", "{{ .Values.engine }}"),
        ),
    ]
    .map(|(file, text)| (format!("{folder}/{file}"), text))
}

fn borrowed(files: &[(String, String)]) -> Vec<(&str, &str)> {
    files
        .iter()
        .map(|(name, text)| (&**name, &**text))
        .collect()
}

impl Finished {
    fn results_as(&self, line: impl Fn(&Value) -> Option<String>) -> Vec<String> {
        let mut lines: Vec<_> = self.json()["results"]
            .as_array()
            .unwrap()
            .iter()
            .filter_map(line)
            .collect();
        lines.sort();
        lines
    }

    /// Each refused update, as `NAMESPACE/NAME at FILE:LINE`.
    fn refusals(&self) -> Vec<String> {
        self.results_as(|it| {
            let violation = it["violations"]
                .get(0)
                .filter(|_| it["operation"] == "UPDATE")?;
            assert!(
                violation["message"].as_str()?.contains("immutable"),
                "{violation}"
            );
            Some(format!(
                "{} at {}:{}",
                name_of(it),
                it["file"].as_str()?,
                it["line"]
            ))
        })
    }

    /// The Databases that are judged as this operation.
    fn databases(&self, operation: &str) -> Vec<String> {
        self.results_as(|it| {
            (it["kind"] == "Database" && it["operation"] == operation).then(|| name_of(it))
        })
    }
}

fn name_of(result: &Value) -> String {
    let name = result["name"].as_str().unwrap();
    match result["namespace"].as_str() {
        None | Some("" | "default") => name.into(),
        Some(namespace) => format!("{namespace}/{name}"),
    }
}

const NONE: [&str; 0] = [];
