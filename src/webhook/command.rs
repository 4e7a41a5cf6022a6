//! `holdfast serve`.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use tokio::net::TcpListener;

use super::{ClientAuth, FactsFrom, Identity, Limits, Server, Settings};
use crate::cluster::{self, ClusterArgs};
use crate::engine::Share;
use crate::rules::RuleArgs;
use crate::telemetry::{self, Metrics};

#[derive(clap::Args)]
pub struct ServeArgs {
    /// Where the API server's reviews arrive, over TLS
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8443")]
    listen: SocketAddr,

    /// Where /healthz, /readyz and /metrics are served, over plain HTTP
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8080")]
    ops_listen: SocketAddr,

    /// The serving certificate's chain in PEM form, read again when it changes
    #[arg(long, value_name = "FILE")]
    tls_cert: PathBuf,

    /// Its private key in PEM form
    #[arg(long, value_name = "FILE")]
    tls_key: PathBuf,

    #[command(flatten)]
    clients: ClientAuth,

    /// Reach no cluster, and take facts from --facts alone
    #[arg(long)]
    offline: bool,

    /// Watch no params or Namespaces for plain ValidatingAdmissionPolicies, which the API server runs
    #[arg(long, conflicts_with = "offline")]
    beside_vaps: bool,

    /// How long to keep answering after SIGTERM, while the Service's endpoints catch up
    #[arg(long, value_name = "SECONDS", default_value_t = 5)]
    shutdown_delay: u32,

    #[command(flatten)]
    cluster: ClusterArgs,

    #[command(flatten)]
    rules: RuleArgs,

    #[command(flatten)]
    limits: Limits,
}

pub fn run(args: ServeArgs) -> anyhow::Result<ExitCode> {
    telemetry::init_logs();
    cluster::block_on(serve(args)).map(|()| ExitCode::SUCCESS)
}

async fn serve(args: ServeArgs) -> anyhow::Result<()> {
    let shutdown = telemetry::shutdown_signal()?;
    let (policies, facts) = (args.rules.watch()?, facts(&args).await?);
    let bind = async |address: SocketAddr| {
        TcpListener::bind(address)
            .await
            .with_context(|| format!("cannot listen on {address}"))
    };
    let (ops, listener) = (bind(args.ops_listen).await?, bind(args.listen).await?);
    let (listen, ops_listen) = (listener.local_addr()?, ops.local_addr()?);

    let metrics = Arc::new(Metrics::default());
    let identity = Identity::Files {
        cert: args.tls_cert,
        key: args.tls_key,
    };
    let settings = Settings {
        identity,
        clients: args.clients,
        limits: args.limits,
    };
    let server = Server::start(listener, settings, policies, facts, metrics.clone())?;
    tokio::spawn(telemetry::serve_ops(ops, metrics, server.readiness()));
    tracing::info!(%listen, %ops_listen, "listening");

    let announce = async {
        server.ready().await;
        tracing::info!("ready");
        std::future::pending().await
    };
    tokio::select! {
        () = shutdown => tracing::info!("draining"),
        () = announce => {}
    }
    server
        .drain(Duration::from_secs(args.shutdown_delay.into()))
        .await;
    tracing::info!("stopped");
    Ok(())
}

async fn facts(args: &ServeArgs) -> anyhow::Result<FactsFrom> {
    if !args.offline {
        if !args.rules.facts.is_empty() {
            tracing::warn!(
                "--facts is not read: facts come from the cluster unless --offline is given"
            );
        }
        let share = if args.beside_vaps {
            Share::BesideVaps
        } else {
            Share::Everything
        };
        return args
            .cluster
            .client()
            .await
            .map(|client| FactsFrom::Cluster(client, share))
            .context("cannot reach a cluster; --offline serves without one");
    }
    let parsed = args.rules.fact_documents();
    match parsed.problems.into_iter().next() {
        Some(problem) => Err(problem.into()),
        None => Ok(FactsFrom::Files(
            parsed
                .documents
                .into_iter()
                .map(|document| document.value)
                .collect(),
        )),
    }
}
