//! `holdfast uninstall`.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::Context;
use holdfast_cluster as cluster;
use holdfast_manager::install::{Removal, progress, uninstall};
use holdfast_manager::names;

use super::flags::ClusterArgs;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    cluster: ClusterArgs,

    /// The namespace that holdfast runs in
    #[arg(long, short, default_value = names::DEFAULT_NAMESPACE, value_parser = names::namespace)]
    namespace: String,

    /// Remove only the manager and what it made, and leave the rest to Helm or whatever applied it
    #[arg(long)]
    keep_manifests: bool,

    /// How long to wait for the manager to stop [default: 5m]
    #[arg(long, value_name = "DURATION", value_parser = progress::duration)]
    timeout: Option<Duration>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let removal = Removal {
        namespace: args.namespace,
        keep_manifests: args.keep_manifests,
        timeout: args.timeout,
    };
    cluster::block_on(async { uninstall(args.cluster.client()?, &removal).await })
        .context("holdfast is not fully removed")?;
    Ok(ExitCode::SUCCESS)
}
