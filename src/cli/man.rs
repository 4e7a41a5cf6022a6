//! `holdfast man`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use clap::CommandFactory;

use super::Cli;

#[derive(clap::Args)]
pub struct Args {
    /// A folder that exists, such as ~/.local/share/man/man1
    folder: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    clap_mangen::generate_to(Cli::command(), &args.folder)
        .with_context(|| format!("cannot write to {}", args.folder.display()))?;
    Ok(ExitCode::SUCCESS)
}
