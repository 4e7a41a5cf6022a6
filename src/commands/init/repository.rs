//! What Git knows of the repository.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::Context;

pub struct Repository {
    pub top: PathBuf,
    /// The ref that branches are merged into.
    pub base: String,
    pub is_on_gitlab: bool,
}

impl Repository {
    pub fn at(path: &Path) -> anyhow::Result<Self> {
        let git = |args: &[&str]| {
            let mut git = Command::new("git");
            let output = git
                .current_dir(path)
                .args(args)
                .stderr(Stdio::null())
                .output()
                .ok()?;
            let text = String::from_utf8(output.stdout).ok()?;
            output
                .status
                .success()
                .then(|| text.trim_end_matches('\n').to_owned())
        };
        let top: PathBuf = git(&["rev-parse", "--show-toplevel"])
            .with_context(|| {
                format!(
                    "{} is in no Git repository, or git is missing",
                    path.display()
                )
            })?
            .into();
        let exists = |name: &&str| git(&["rev-parse", "--quiet", "--verify", name]).is_some();
        let usual = || {
            ["origin/main", "origin/master", "main", "master"]
                .into_iter()
                .find(exists)
        };
        let base = git(&["symbolic-ref", "--short", "refs/remotes/origin/HEAD"])
            .unwrap_or_else(|| usual().unwrap_or("origin/main").into());
        let origin = git(&["remote", "get-url", "origin"]).unwrap_or_default();
        let is_on_gitlab = !origin.contains("github.com")
            && (origin.contains("gitlab") || top.join(super::files::GITLAB).exists());
        Ok(Self {
            top,
            base,
            is_on_gitlab,
        })
    }
}
