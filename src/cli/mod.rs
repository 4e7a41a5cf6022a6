//! The command line.

mod completions;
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
    /// Give the verdict that a cluster would give on some manifests
    Check(crate::check::Args),
    /// Report the live objects that break a rule today
    Audit(crate::audit::Args),
    /// Run the test cases kept beside policies
    Test(crate::cases::Args),
    /// Find rules that can never match, and CRD rules that can be bypassed
    Lint(crate::lint::command::Args),
    /// Run the admission webhook
    Serve(crate::webhook::command::ServeArgs),
    /// Keep ValidatingAdmissionPolicies, webhook configurations and certificates in step with the policies
    Manager(crate::manager::Args),
    /// Run the webhook and the manager on this machine, for the kubeconfig's cluster
    Dev(crate::dev::Args),
    /// Put holdfast into a cluster, or upgrade it
    Install(crate::install::Args),
    /// Take holdfast out of a cluster
    Uninstall(crate::install::uninstall::Args),
    /// Print the ValidatingAdmissionPolicies and bindings that the policies compile to
    Render(render::RenderArgs),
    /// Print the JSON Schema of FieldPolicy, for editors
    Schema,
    /// Print a shell's completion script
    Completions(completions::Args),
}

impl Command {
    fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Check(args) => crate::check::run(args),
            Self::Audit(args) => crate::audit::run(args),
            Self::Test(args) => crate::cases::run(args),
            Self::Lint(args) => crate::lint::command::run(args),
            Self::Completions(args) => completions::run(args),
            Self::Serve(args) => crate::webhook::command::run(args),
            Self::Manager(args) => crate::manager::run(args),
            Self::Dev(args) => crate::dev::run(args),
            Self::Install(args) => crate::install::run(args),
            Self::Uninstall(args) => crate::install::uninstall::run(args),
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
    let result = Cli::parse().command.run();
    crate::telemetry::flush_logs();
    result.unwrap_or_else(|error| {
        anstream::eprintln!("error: {error:#}");
        ExitCode::from(FAILED)
    })
}
