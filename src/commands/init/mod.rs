//! `holdfast init`: looks at a repository, and writes `holdfast.yaml` and a CI job. It overwrites nothing.

mod files;

use std::fmt::Write as _;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use holdfast_core::{KubeVersion, printable};
use holdfast_source::Repository;

use crate::check;
use crate::report::{self, Report, count};

/// A longer list ends with the number of the rest.
const LISTED: usize = 12;

#[derive(clap::Args)]
pub struct Args {
    /// A folder of the Git repository
    #[arg(value_name = "PATH", default_value = ".")]
    path: PathBuf,

    /// The CI system to write a job for [default: gitlab if the repository looks like GitLab's, else github]
    #[arg(long, value_enum)]
    ci: Option<Ci>,

    /// The version of Kubernetes that the clusters run
    #[arg(long, value_name = "1.N")]
    kube_version: Option<KubeVersion>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Ci {
    Github,
    Gitlab,
    None,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let repository = Repository::holding(&args.path)?;
    let base = repository.default_branch().unwrap_or("origin/main".into());
    std::env::set_current_dir(&repository.root)?;
    let mut text = describe(&check::run(check::Options {
        paths: vec![".".into()],
        ..Default::default()
    }))?;

    text += &create("holdfast.yaml", &files::config(args.kube_version))?;
    match args.ci.unwrap_or_else(|| usual_ci(&repository)) {
        Ci::Github => text += &create(files::GITHUB, &files::github(&base))?,
        Ci::Gitlab if is_taken(files::GITLAB) => {
            text += &create(files::GITLAB_PART, &files::gitlab())?;
            writeln!(
                text,
                "Add `include: [{}]` to {}.",
                files::GITLAB_PART,
                files::GITLAB
            )?;
        }
        Ci::Gitlab => text += &create(files::GITLAB, &files::gitlab())?,
        Ci::None => {}
    }
    if files::HOME.is_none() && !matches!(args.ci, Some(Ci::None)) {
        writeln!(
            text,
            "This build does not know where holdfast is published, so replace OWNER in the job."
        )?;
    }
    writeln!(
        text,
        "\nTo check a branch, run:\n  {}",
        printable(&files::command(&base))
    )?;
    report::print(&text)
}

fn usual_ci(repository: &Repository) -> Ci {
    let origin = repository.origin().unwrap_or_default();
    let seems_gitlab = origin.contains("gitlab") || is_taken(files::GITLAB);
    if seems_gitlab && !origin.contains("github.com") {
        Ci::Gitlab
    } else {
        Ci::Github
    }
}

fn describe(survey: &Report) -> Result<String, std::fmt::Error> {
    let mut text = String::new();
    let mut list = |heading: String, items: &[String]| {
        if !items.is_empty() {
            writeln!(text, "{heading}:")?;
            for item in items.iter().take(LISTED) {
                writeln!(text, "  {}", printable(item))?;
            }
            if items.len() > LISTED {
                writeln!(text, "  and {} more", items.len() - LISTED)?;
            }
        }
        Ok(())
    };
    list(count(survey.roots.len(), "root"), &survey.roots)?;
    list(count(survey.crds.len(), "CRD"), &survey.crds)?;
    let kinds: Vec<_> = survey.unchecked_kinds.keys().cloned().collect();
    let unchecked = count(kinds.len(), "kind");
    list(
        format!("{unchecked} unchecked for want of a CRD (holdfast.yaml says how to give them)"),
        &kinds,
    )?;
    let errors: Vec<_> = survey.errors.iter().map(ToString::to_string).collect();
    list(count(errors.len(), "error"), &errors)?;
    writeln!(
        text,
        "{}, of which a cluster would refuse {}.\n",
        count(survey.summary.objects(), "object"),
        survey.summary.denied
    )?;
    Ok(text)
}

/// A link that leads nowhere counts too.
fn is_taken(path: impl AsRef<Path>) -> bool {
    path.as_ref().symlink_metadata().is_ok()
}

/// Gives a line that says what became of the file.
fn create(path: &str, content: &str) -> anyhow::Result<String> {
    if is_taken(path) {
        return Ok(format!("Kept {path}, which exists.\n"));
    }
    let write = || -> io::Result<()> {
        Path::new(path)
            .parent()
            .map(fs::create_dir_all)
            .transpose()?;
        let mut file = File::create_new(path)?;
        // Half a file would be kept by the next run.
        file.write_all(content.as_bytes())
            .inspect_err(|_| drop(fs::remove_file(path)))
    };
    write().with_context(|| format!("cannot write {path}"))?;
    Ok(format!("Wrote {path}.\n"))
}
