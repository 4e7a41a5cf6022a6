//! The command line.

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// The exit status for "could not judge" and for every failure of holdfast itself.
pub const FAILED: u8 = 2;

#[derive(Parser)]
#[command(version, about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {}

impl Command {
    fn run(self) -> anyhow::Result<ExitCode> {
        match self {}
    }
}

/// Runs the `holdfast` command with this process's arguments.
pub fn run() -> ExitCode {
    Cli::parse().command.run().unwrap_or_else(|error| {
        anstream::eprintln!("error: {error:#}");
        ExitCode::from(FAILED)
    })
}
