//! `holdfast manager`: keeps VAPs, webhook configurations and certificates in step with the policies.

mod certificates;
mod controller;
mod handover;
mod journal;
mod keys;
pub mod names;
mod plan;
pub mod probe;
mod reconciler;
pub mod registrations;
mod replicas;
mod triggers;
mod webhooks;
mod writer;

use std::net::SocketAddr;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use anyhow::Context;
use tokio::sync::watch;

pub use controller::Controller;
pub use journal::Journal;
pub use plan::{Address, Plan, VERSION_LABEL};
pub use reconciler::{Pass, Reconciler};
pub use webhooks::Backend;
pub use writer::{SETTLING, Writer};

use crate::cluster::{self, ClusterArgs, Lease, Owner};
use crate::render::Enforce;
use crate::rules::{Loaded, RuleArgs};
use crate::telemetry::{self, Metrics};
use certificates::{Certificates, Issuer};

const RELEASE_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Args {
    /// What enforces the rules
    #[arg(long, value_enum, default_value = "both")]
    enforce: Enforce,

    /// The namespace of holdfast's Service, Secret and Lease
    #[arg(long, short, default_value = names::DEFAULT_NAMESPACE, value_parser = names::namespace)]
    namespace: String,

    /// Make one pass, without taking the Lease, and exit
    #[arg(long)]
    once: bool,

    /// Only read the Secret holdfast-tls, because cert-manager or the like keeps it
    #[arg(long)]
    external_certs: bool,

    /// Keep plain ValidatingAdmissionPolicies from judging built-in kinds in this namespace and kube-system
    #[arg(long)]
    spare_control_plane: bool,

    /// Serve /healthz, /readyz and /metrics here
    #[arg(long, value_name = "ADDRESS")]
    ops_listen: Option<SocketAddr>,

    #[command(flatten)]
    cluster: ClusterArgs,

    #[command(flatten)]
    rules: RuleArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    telemetry::init_logs();
    cluster::block_on(manage(args))?;
    Ok(ExitCode::SUCCESS)
}

async fn manage(args: Args) -> anyhow::Result<()> {
    let metrics = Arc::new(Metrics::default());
    let policies = args.rules.watch()?;
    let owner = Owner::installed_in(&args.namespace);
    let api = owner.api(args.cluster.client().await?);
    let journal = Journal::new(api.client.clone(), metrics.clone());
    let issuer = if args.external_certs {
        Issuer::External
    } else {
        Issuer::Holdfast
    };
    let reconciler = || {
        let writer = Writer::new(api.clone(), owner.clone(), journal.clone());
        let backend = Backend::installed(Certificates::new(&args.namespace, issuer));
        let mut reconciler = Reconciler::new(writer, args.enforce, backend);
        reconciler.spares_control_plane = args.spare_control_plane;
        reconciler
    };

    if args.once {
        let loaded = policies.borrow().clone();
        let failures = reconciler().pass(&loaded).await?.failures;
        anyhow::ensure!(
            failures == 0,
            "{failures} of the objects could not be synced; the log says why"
        );
        return Ok(());
    }

    let stop = telemetry::shutdown_signal()?;
    // A candidate is ready too, or a rollout would wait for a Lease that the old pod still holds.
    serve_ops(args.ops_listen, metrics, Arc::new(AtomicBool::new(true))).await?;
    let host = std::env::var("HOSTNAME").unwrap_or_else(|_| "holdfast".into());
    let identity = format!("{host}_{}", names::unique());
    tracing::info!(identity, "started");
    let mut lease = Lease::new(api.clone(), &args.namespace, names::LEASE, identity);
    tokio::select! {
        () = stop => {}
        () = lead(&mut lease, reconciler, policies) => {}
    }
    if !matches!(
        tokio::time::timeout(RELEASE_TIMEOUT, lease.release()).await,
        Ok(Ok(()))
    ) {
        tracing::warn!("cannot release the Lease, so the next manager waits until it expires");
    }
    Ok(())
}

/// Runs the controller whenever this process holds the Lease. Never returns.
async fn lead(
    lease: &mut Lease,
    reconciler: impl Fn() -> Reconciler,
    policies: watch::Receiver<Loaded>,
) {
    loop {
        lease.acquire().await;
        tracing::info!("leading");
        let mut controller = Controller::new(reconciler(), policies.clone());
        let passes = async {
            loop {
                controller.next_pass().await;
            }
        };
        tokio::select! {
            biased;
            () = lease.keep() => tracing::warn!("lost the Lease"),
            () = passes => {}
        }
    }
}

/// Serves health and metrics in the background, if an address is given.
pub async fn serve_ops(
    address: Option<SocketAddr>,
    metrics: Arc<Metrics>,
    ready: Arc<AtomicBool>,
) -> anyhow::Result<()> {
    if let Some(address) = address {
        let listener = tokio::net::TcpListener::bind(address).await;
        let listener = listener.with_context(|| format!("cannot listen on {address}"))?;
        tokio::spawn(telemetry::serve_ops(listener, metrics, ready));
    }
    Ok(())
}
