//! The command line.

mod render;

use std::io::{self, Write};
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
enum Command {
    /// Run the admission webhook
    Serve(crate::webhook::command::ServeArgs),
    /// Print the ValidatingAdmissionPolicies and bindings that the policies compile to
    Render(render::RenderArgs),
    /// Print the JSON Schema of FieldPolicy, for editors
    Schema,
}

impl Command {
    fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Serve(args) => crate::webhook::command::run(args),
            Self::Render(args) => render::run(args),
            Self::Schema => print(&format!("{:#}\n", crate::policy::json_schema())),
        }
    }
}

/// A reader that has seen enough, such as `head`, is no error.
pub fn print(text: &str) -> anyhow::Result<ExitCode> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(ExitCode::SUCCESS),
    }
}

/// Runs the `holdfast` command with this process's arguments.
pub fn run() -> ExitCode {
    Cli::parse().command.run().unwrap_or_else(|error| {
        anstream::eprintln!("error: {error:#}");
        ExitCode::from(FAILED)
    })
}
