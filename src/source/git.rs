//! The git command line.

use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, anyhow, bail};

use super::read_to_limit;

pub struct Repository {
    /// Has no symbolic link in it.
    pub root: PathBuf,
}

pub struct Blob {
    pub path: PathBuf,
    id: String,
}

#[derive(Default)]
pub struct Tree {
    pub files: Vec<Blob>,
    pub submodules: Vec<PathBuf>,
}

impl Repository {
    pub fn holding(folder: &Path) -> anyhow::Result<Self> {
        let found = run(folder, &["rev-parse", "--show-toplevel"])
            .with_context(|| format!("cannot find the Git repository of {}", folder.display()))?;
        let root = path(found.strip_suffix(b"\n").unwrap_or(&found)).canonicalize()?;
        Ok(Self { root })
    }

    /// The commit where HEAD left `reference`. Later commits there are not this branch's changes.
    pub fn merge_base(&self, reference: &str) -> anyhow::Result<String> {
        let commit = format!("{reference}^{{commit}}");
        let Ok(commit) = self.line(&["rev-parse", "--verify", "--end-of-options", &commit]) else {
            let branch = reference.strip_prefix("origin/").unwrap_or(reference);
            bail!(
                "unknown ref {reference:?}; check its spelling, or fetch it with \
                 `git fetch origin {branch}:refs/remotes/origin/{branch}` and pass origin/{branch}{}",
                self.advice_if_shallow()
            );
        };
        self.line(&["merge-base", &commit, "HEAD"]).map_err(|_| {
            anyhow!(
                "HEAD has no merge base with {reference:?}{}",
                self.advice_if_shallow()
            )
        })
    }

    fn advice_if_shallow(&self) -> &'static str {
        match self
            .line(&["rev-parse", "--is-shallow-repository"])
            .as_deref()
        {
            Ok("true") => {
                "; this is a shallow clone, so run `git fetch --unshallow`, or set \
                 `fetch-depth: 0` on actions/checkout"
            }
            _ => "",
        }
    }

    pub fn tree(&self, commit: &str) -> anyhow::Result<Tree> {
        let mut tree = Tree::default();
        for record in run(&self.root, &["ls-tree", "-r", "-z", commit])?.split(|&byte| byte == 0) {
            let mut halves = record.splitn(2, |&byte| byte == b'\t');
            let (Some(head), Some(name)) = (halves.next(), halves.next()) else {
                continue;
            };
            match String::from_utf8_lossy(head).split(' ').collect::<Vec<_>>()[..] {
                [_, "commit", _] => tree.submodules.push(path(name)),
                // A symbolic link's blob is its target's name. The target has a blob of its own.
                ["120000", ..] => {}
                [_, _, id] => tree.files.push(Blob {
                    path: path(name),
                    id: id.into(),
                }),
                _ => bail!("cannot read the output of git ls-tree"),
            }
        }
        Ok(tree)
    }

    /// The files that may differ between the commit and the working tree, new ones included.
    pub fn changed_since(&self, commit: &str) -> anyhow::Result<Vec<PathBuf>> {
        let mut names = run(
            &self.root,
            &["diff-index", "--name-only", "-z", commit, "--"],
        )?;
        names.extend(run(
            &self.root,
            &["ls-files", "--others", "--exclude-standard", "-z"],
        )?);
        let names = names.split(|&byte| byte == 0);
        Ok(names.filter(|name| !name.is_empty()).map(path).collect())
    }

    pub fn changed_among(&self, commit: &str, paths: &[PathBuf]) -> anyhow::Result<Vec<PathBuf>> {
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let mut changed = self.changed_since(commit)?;
        changed.retain(|path| paths.contains(path));
        Ok(changed)
    }

    /// Reads all the blobs through one process.
    pub fn read(&self, blobs: &[Blob]) -> anyhow::Result<Vec<Vec<u8>>> {
        let mut command = git(&self.root, &["cat-file", "--batch", "--buffer"]);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let pipes = child.stdin.take().zip(child.stdout.take());
        let (mut input, output) = pipes.context("git has no pipes")?;
        let ids: String = blobs.iter().flat_map(|blob| [&blob.id, "\n"]).collect();
        let contents = std::thread::scope(|scope| {
            // On its own thread, or both sides would wait on a full pipe. A failure shows below.
            scope.spawn(move || input.write_all(ids.as_bytes()));
            let mut output = BufReader::with_capacity(64 << 10, output);
            let read = |blob: &Blob| {
                let failed = || format!("git cannot read the earlier {}", blob.path.display());
                next_blob(&mut output).with_context(failed)
            };
            blobs.iter().map(read).collect()
        });
        child.wait()?;
        contents
    }

    fn line(&self, args: &[&str]) -> anyhow::Result<String> {
        Ok(String::from_utf8_lossy(&run(&self.root, args)?)
            .trim()
            .into())
    }
}

fn next_blob(output: &mut impl BufRead) -> anyhow::Result<Vec<u8>> {
    let mut header = String::new();
    output.read_line(&mut header)?;
    let size = header
        .split_whitespace()
        .nth(2)
        .and_then(|size| size.parse().ok());
    let size: u64 = size.context("the repository lacks it")?;
    let bytes = read_to_limit(output.take(size), size)?;
    let rest = size + 1 - bytes.len() as u64;
    if io::copy(&mut output.take(rest), &mut io::sink())? != rest {
        bail!("its output ends early");
    }
    Ok(bytes)
}

fn git(folder: &Path, args: &[&str]) -> Command {
    let mut command = Command::new("git");
    command.current_dir(folder).args(args).stdin(Stdio::null());
    // A hook's GIT_DIR alone would make any folder that git runs in the top of the working tree.
    if std::env::var_os("GIT_WORK_TREE").is_none() {
        command.env_remove("GIT_DIR");
    }
    command
}

fn run(folder: &Path, args: &[&str]) -> anyhow::Result<Vec<u8>> {
    let output = git(folder, args).output().context("cannot run git")?;
    if !output.status.success() {
        bail!("{}", String::from_utf8_lossy(&output.stderr).trim());
    }
    Ok(output.stdout)
}

fn path(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}
