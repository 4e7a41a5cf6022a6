//! Makes the generated files.

mod kubernetes;
mod server;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};

const USAGE: &str = "\
usage: cargo xtask generate [FOLDER]

Makes every generated file again. The tables of Kubernetes' kinds, types and gates need FOLDER,
with a checkout of kubernetes/kubernetes for each known version: FOLDER/1.36 and so on.";

const TABLES: &str = "crates/apiserver/tables";

/// Marks the objects of an installation that the chart takes as they are.
const POLICY_API: &str = "\n    holdfast.dev/lasting: policy-api\n";

pub struct Generated {
    /// From the top of the repository.
    path: String,
    text: String,
}

impl Generated {
    fn new(path: String, text: String) -> Self {
        Self { path, text }
    }

    fn write(&self) -> Result<()> {
        let path = repository().join(&self.path);
        // An untouched file keeps its time, and so causes no rebuild.
        if fs::read_to_string(&path).ok().as_ref() != Some(&self.text) {
            fs::write(&path, &self.text).with_context(|| self.path.clone())?;
            eprintln!("wrote {}", self.path);
        }
        Ok(())
    }
}

fn main() -> Result<()> {
    match Vec::from_iter(env::args().skip(1)).as_slice() {
        [verb, sources @ ..] if verb == "generate" && sources.len() < 2 => {
            generate(sources.first())
        }
        _ => bail!(USAGE),
    }
}

/// Each step builds on the files of those before it.
fn generate(sources: Option<&String>) -> Result<()> {
    match sources {
        Some(folder) => {
            (kubernetes::tables(Path::new(folder))?.iter()).try_for_each(Generated::write)?
        }
        None => eprintln!("kept the tables that are made from Kubernetes' source"),
    }
    server::record_defaults(&server::Server::start()?)?.write()?;
    printed()?.iter().try_for_each(Generated::write)
}

/// The files that holdfast itself prints.
fn printed() -> Result<Vec<Generated>> {
    let holdfast = |arguments: &[&str]| {
        output(
            cargo()
                .args(["run", "--quiet", "--bin", "holdfast", "--"])
                .args(arguments),
        )
    };
    let installation = holdfast(&["install", "--dry-run"])?;
    let objects = installation
        .split_inclusive("\n---\n")
        .map(|it| it.trim_end_matches("---\n"));
    let policy_api = Vec::from_iter(objects.filter(|it| it.contains(POLICY_API))).join("---\n");
    let files = [
        ("schemas/config.json", holdfast(&["schema", "config"])?),
        ("schemas/field-policy.json", holdfast(&["schema"])?),
        ("manifests/helm/files/policy-api.yaml", policy_api),
        ("manifests/kustomize/holdfast.yaml", installation),
    ];
    Ok(files
        .map(|(path, text)| Generated::new(path.into(), text))
        .into())
}

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn cargo() -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(repository());
    cargo
}

fn output(command: &mut Command) -> Result<String> {
    let finished = command.stderr(Stdio::inherit()).output();
    let finished = finished.with_context(|| format!("{command:?}"))?;
    ensure!(finished.status.success(), "{command:?} failed");
    Ok(String::from_utf8(finished.stdout)?)
}
