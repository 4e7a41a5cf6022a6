//! The command line.

mod completions;
mod man;
mod schema;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::commands::{
    audit, check, crds, dev, explain, init, install, lint, manager, render, serve, test, uninstall,
};
use crate::report::fail;

#[derive(Parser)]
#[command(version, about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Give the verdict that a cluster would give on some manifests
    Check(check::Args),
    /// Look at a repository, and write its holdfast.yaml and CI job
    Init(init::Args),
    /// Say whether a field may change, why not, and the way out
    Explain(explain::Args),
    /// Report the live objects that break a rule today
    Audit(audit::Args),
    /// Print a cluster's CRDs, for `check --crds`
    Crds(crds::Args),
    /// Run the test cases kept beside policies
    Test(test::Args),
    /// Find rules that can never match, and CRD rules that can be bypassed
    Lint(lint::Args),
    /// Run the admission webhook
    Serve(serve::Args),
    /// Keep ValidatingAdmissionPolicies, webhook configurations and certificates in step with the policies
    Manager(manager::Args),
    /// Run the webhook and the manager on this machine, for the kubeconfig's cluster
    Dev(dev::Args),
    /// Put holdfast into a cluster, or upgrade it
    Install(install::Args),
    /// Take holdfast out of a cluster
    Uninstall(uninstall::Args),
    /// Print the ValidatingAdmissionPolicies and bindings that the policies compile to
    Render(render::Args),
    /// Print the JSON Schema of FieldPolicy or of holdfast.yaml, for editors
    Schema(schema::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
    /// Write the manual pages into a folder
    Man(man::Args),
}

impl Command {
    fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Check(args) => check::run(args),
            Self::Init(args) => init::run(args),
            Self::Explain(args) => explain::run(args),
            Self::Audit(args) => audit::run(args),
            Self::Crds(args) => crds::run(args),
            Self::Test(args) => test::run(args),
            Self::Lint(args) => lint::run(args),
            Self::Completions(args) => completions::run(args),
            Self::Man(args) => man::run(args),
            Self::Serve(args) => serve::run(args),
            Self::Manager(args) => manager::run(args),
            Self::Dev(args) => dev::run(args),
            Self::Install(args) => install::run(args),
            Self::Uninstall(args) => uninstall::run(args),
            Self::Render(args) => render::run(args),
            Self::Schema(args) => schema::run(args),
        }
    }
}

/// Runs the `holdfast` command with this process's arguments.
pub fn run() -> ExitCode {
    let result = Cli::parse().command.run();
    holdfast_telemetry::flush_logs();
    result.unwrap_or_else(|error| fail(&error))
}
