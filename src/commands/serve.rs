//! `holdfast serve`.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use holdfast_cluster as cluster;
use holdfast_facts::Packed;
use holdfast_policy::engine::Share;
use holdfast_telemetry::{self as telemetry, Metrics};
use holdfast_webhook::{ClientAuth, FactsFrom, Identity, Limits, Server, Settings};

use super::flags::{ClusterArgs, RuleArgs};
use crate::load::Sources;

#[derive(clap::Args)]
pub struct Args {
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

    /// Admit only clients whose certificate this CA signed, such as the API server
    #[arg(long, value_name = "FILE")]
    client_ca: Option<PathBuf>,

    /// Admit only a client certificate with this common name or DNS name; repeatable
    #[arg(long, value_name = "NAME", requires = "client_ca")]
    client_name: Vec<String>,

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
    limits: LimitArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
struct LimitArgs {
    /// With this many open, a new connection takes the place of the most idle one
    #[arg(long, value_name = "N", default_value_t = Limits::default().max_connections)]
    max_connections: usize,

    /// How long a TLS handshake or a request's body may take
    #[arg(long, value_name = "SECONDS", default_value_t = Limits::default().read_timeout, value_parser = clap::value_parser!(u32).range(1..))]
    read_timeout: u32,

    /// A connection that starts no request for this long is closed, at the latest after twice as long
    #[arg(long, value_name = "SECONDS", default_value_t = Limits::default().idle_timeout, value_parser = clap::value_parser!(u32).range(1..))]
    idle_timeout: u32,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    telemetry::init_logs();
    cluster::block_on(serve(args)).map(|()| ExitCode::SUCCESS)
}

async fn serve(args: Args) -> anyhow::Result<()> {
    let shutdown = telemetry::shutdown_signal()?;
    let sources = Sources::from(args.rules.clone());
    let facts = facts(&args, &sources)?;
    let policies = match &facts {
        FactsFrom::Cluster(client, _) => sources.watch_in(client.clone())?,
        FactsFrom::Files(_) => sources.watch()?,
    };
    let ops = telemetry::listen(args.ops_listen)?;
    let listener = telemetry::listen(args.listen)?;
    let (listen, ops_listen) = (listener.local_addr()?, ops.local_addr()?);

    let metrics = Arc::new(Metrics::default());
    let identity = Identity::Files {
        cert: args.tls_cert,
        key: args.tls_key,
    };
    let settings = Settings {
        identity,
        clients: ClientAuth {
            client_ca: args.client_ca,
            client_name: args.client_name,
        },
        limits: Limits {
            max_connections: args.limits.max_connections,
            read_timeout: args.limits.read_timeout,
            idle_timeout: args.limits.idle_timeout,
        },
    };
    let server = Server::start(listener, settings, policies, facts, metrics.clone())?;
    telemetry::serve_ops(ops, metrics, server.readiness())?;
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

fn facts(args: &Args, sources: &Sources) -> anyhow::Result<FactsFrom> {
    if !args.offline {
        if !sources.facts.is_empty() {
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
            .map(|client| FactsFrom::Cluster(client, share))
            .context("cannot reach a cluster; --offline serves without one");
    }
    let mut objects = Vec::new();
    let problems = crate::load::each_fact(&sources.facts, &mut |document| {
        objects.push(Arc::new(Packed::new(&document.value)));
    });
    match problems.into_iter().next() {
        Some(problem) => Err(problem.into()),
        None => Ok(FactsFrom::Files(objects)),
    }
}
