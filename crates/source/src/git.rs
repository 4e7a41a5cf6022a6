//! The git command line.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{ChildStdout, Command, Stdio};

use anyhow::{Context, anyhow, bail, ensure};

use super::read_to_limit;

pub struct Repository {
    /// Has no symbolic link in it.
    pub root: PathBuf,
}

#[derive(Clone)]
pub struct Blob {
    pub path: PathBuf,
    pub id: String,
}

impl Blob {
    fn read_failure(&self) -> String {
        format!("git cannot read the earlier {}", self.path.display())
    }
}

#[derive(Default)]
pub struct Tree {
    pub files: Vec<Blob>,
    /// The blob of a symbolic link is its target's name.
    pub links: Vec<Blob>,
    /// The id of each is its commit.
    pub submodules: Vec<Blob>,
}

/// A path of the working tree. The blob is the index's, and has no id if the file is untracked.
pub struct Listed {
    pub blob: Blob,
    pub mode: Mode,
    /// A sparse checkout may have left it out.
    pub is_sparse: bool,
}

pub enum Mode {
    File,
    Link,
    Submodule,
}

impl Repository {
    pub fn holding(folder: &Path) -> anyhow::Result<Self> {
        let found = run(folder, &["rev-parse", "--show-toplevel"])
            .with_context(|| format!("cannot find the Git repository of {}", folder.display()))?;
        let root = path(found.strip_suffix(b"\n").unwrap_or(&found)).canonicalize()?;
        Ok(Self { root })
    }

    pub fn commit(&self, reference: &str) -> Option<String> {
        let commit = format!("{reference}^{{commit}}");
        (self.line(&["rev-parse", "--verify", "--end-of-options", &commit])).ok()
    }

    pub fn tags(&self) -> String {
        (self.line(&["for-each-ref", "--format=%(refname)", "refs/tags"])).unwrap_or_default()
    }

    /// The commit where HEAD left `reference`. Later commits there are not this branch's changes.
    pub fn merge_base(&self, reference: &str) -> anyhow::Result<String> {
        let Some(commit) = self.commit(reference) else {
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

    /// The ref that branches are merged into, as far as Git knows.
    pub fn default_branch(&self) -> Option<String> {
        let exists = |name: &&str| self.line(&["rev-parse", "--verify", name]).is_ok();
        let usual = ["origin/main", "origin/master", "main", "master"];
        let named = self.line(&["symbolic-ref", "--short", "refs/remotes/origin/HEAD"]);
        named
            .ok()
            .or_else(|| usual.into_iter().find(exists).map(Into::into))
    }

    pub fn origin(&self) -> Option<String> {
        self.line(&["remote", "get-url", "origin"]).ok()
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
            let blob = |id: &str| Blob {
                path: path(name),
                id: id.into(),
            };
            match String::from_utf8_lossy(head).split(' ').collect::<Vec<_>>()[..] {
                [_, "commit", id] => tree.submodules.push(blob(id)),
                ["120000", _, id] => tree.links.push(blob(id)),
                [_, _, id] => tree.files.push(blob(id)),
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
        Ok(paths(&names))
    }

    /// The working tree's files that Git tracks, or would.
    pub fn unignored(&self) -> anyhow::Result<Vec<Listed>> {
        let args = [
            "ls-files",
            "-tz",
            "--stage",
            "--others",
            "--exclude-standard",
        ];
        let listed = |record: &[u8]| {
            let (head, name) = match record.strip_prefix(b"? ") {
                Some(name) => (&b""[..], name),
                None => {
                    let tab = record.iter().position(|&byte| byte == b'\t')?;
                    (&record[..tab], &record[tab + 1..])
                }
            };
            let mut words = str::from_utf8(head).ok()?.split(' ');
            Some(Listed {
                is_sparse: words.next() == Some("S"),
                mode: match words.next() {
                    Some("120000") => Mode::Link,
                    Some("160000") => Mode::Submodule,
                    _ => Mode::File,
                },
                blob: Blob {
                    path: path(name),
                    id: words.next().unwrap_or_default().into(),
                },
            })
        };
        let records = run(&self.root, &args)?;
        Ok(records.split(|&it| it == 0).filter_map(listed).collect())
    }

    pub fn remotes(&self) -> Vec<String> {
        let settings = self.line(&["config", "--get-regexp", r"^remote\..*\.(push)?url$"]);
        let url = |line: &str| Some(line.split_once(' ')?.1.into());
        settings
            .unwrap_or_default()
            .lines()
            .filter_map(url)
            .collect()
    }

    pub fn changed_among(&self, commit: &str, blobs: &[Blob]) -> anyhow::Result<Vec<PathBuf>> {
        if blobs.is_empty() {
            return Ok(Vec::new());
        }
        let mut changed = self.changed_since(commit)?;
        changed.retain(|path| blobs.iter().any(|it| it.path == *path));
        Ok(changed)
    }

    /// The files as a checkout of the commit would have them, through filters such as git-crypt's.
    pub fn check_out(&self, commit: &str, files: &[Blob]) -> anyhow::Result<Vec<Vec<u8>>> {
        let (mut contents, filtered) = (self.read(files)?, self.filtered(files)?);
        if filtered.is_empty() {
            return Ok(contents);
        }
        let changed: HashSet<_> = self.changed_since(commit)?.into_iter().collect();
        for (file, content) in files.iter().zip(&mut contents) {
            if filtered.contains(&file.path) {
                // A filter may be slow or download, so it runs only where it must.
                let read = if changed.contains(&file.path) {
                    self.through_filter(file)
                } else {
                    File::open(self.root.join(&file.path))
                        .and_then(|it| read_to_limit(it, 0))
                        .map_err(Into::into)
                };
                *content = read.with_context(|| file.read_failure())?;
            }
        }
        Ok(contents)
    }

    pub fn through_filter(&self, file: &Blob) -> anyhow::Result<Vec<u8>> {
        let mut command = git(&self.root, &["cat-file", "--filters", "--path"]);
        output_of(command.arg(&file.path).arg(&file.id))
    }

    fn filtered(&self, files: &[Blob]) -> anyhow::Result<HashSet<PathBuf>> {
        let names = files
            .iter()
            .flat_map(|it| [it.path.as_os_str().as_bytes(), b"\0"]);
        let names: Vec<u8> = names.flatten().copied().collect();
        self.converse(
            &["check-attr", "--stdin", "-z", "filter"],
            &names,
            |output| {
                let fields: Vec<_> = output.split(0).collect::<Result<_, _>>()?;
                let records = fields.as_chunks().0.iter();
                let filtered = records
                    .filter(|[_, _, filter]| !matches!(&filter[..], b"unspecified" | b"unset"));
                Ok(filtered.map(|[name, ..]| path(name)).collect())
            },
        )
    }

    /// Reads all the blobs through one process.
    pub fn read(&self, blobs: &[Blob]) -> anyhow::Result<Vec<Vec<u8>>> {
        let ids: String = blobs.iter().flat_map(|blob| [&blob.id, "\n"]).collect();
        self.converse(
            &["cat-file", "--batch", "--buffer"],
            ids.as_bytes(),
            |mut output| {
                let read =
                    |blob: &Blob| next_blob(&mut output).with_context(|| blob.read_failure());
                blobs.iter().map(read).collect()
            },
        )
    }

    fn converse<T>(
        &self,
        args: &[&str],
        questions: &[u8],
        read: impl FnOnce(BufReader<ChildStdout>) -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        let mut command = git(&self.root, args);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let pipes = child.stdin.take().zip(child.stdout.take());
        let (mut input, output) = pipes.context("git has no pipes")?;
        let answers = std::thread::scope(|scope| {
            // On its own thread, or both sides would wait on a full pipe. A failure shows below.
            scope.spawn(move || input.write_all(questions));
            read(BufReader::with_capacity(64 << 10, output))
        });
        let status = child.wait()?;
        let answers = answers?;
        ensure!(status.success(), "git {} failed", args.join(" "));
        Ok(answers)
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
    // A hook's index is not a submodule's. A worktree has such a file too, but is never below its own top.
    if std::env::var_os("GIT_INDEX_FILE").is_some()
        && folder.join(".git").is_file()
        && !super::real(Path::new("")).starts_with(folder)
    {
        command.env_remove("GIT_INDEX_FILE");
    }
    command
}

fn run(folder: &Path, args: &[&str]) -> anyhow::Result<Vec<u8>> {
    output_of(&mut git(folder, args))
}

fn output_of(command: &mut Command) -> anyhow::Result<Vec<u8>> {
    let output = command.output().context("cannot run git")?;
    if !output.status.success() {
        bail!("{}", String::from_utf8_lossy(&output.stderr).trim());
    }
    Ok(output.stdout)
}

fn paths(names: &[u8]) -> Vec<PathBuf> {
    let names = names.split(|&byte| byte == 0);
    names.filter(|name| !name.is_empty()).map(path).collect()
}

pub fn path(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}
