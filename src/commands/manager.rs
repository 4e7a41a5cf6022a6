//! `holdfast manager`.

use std::net::SocketAddr;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::Context;
use holdfast_cluster::{self as cluster, Filter, Lease, Owner, kinds};
use holdfast_manager::{
    self as manager, Backend, Certificates, Issuer, Journal, Reconciler, Writer, names,
};
use holdfast_telemetry::{self as telemetry, Metrics};

use super::flags::{ClusterArgs, EnforceArg, RuleArgs};
use crate::load::Sources;

#[derive(clap::Args)]
pub struct Args {
    /// What enforces the rules
    #[arg(long, value_enum, default_value = "both")]
    enforce: EnforceArg,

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
    let owner = Owner::installed_in(&args.namespace);
    let api = owner.api(args.cluster.client()?);
    let mut policies = Sources::from(args.rules).watch_in(api.client.clone())?;
    let journal = Journal::new(api.client.clone(), metrics.clone());
    let issuer = if args.external_certs {
        Issuer::External
    } else {
        Issuer::Holdfast
    };
    let reconciler = || {
        let writer = Writer::new(api.clone(), owner.clone(), journal.clone());
        let backend = Backend::installed(Certificates::new(&args.namespace, issuer));
        let mut reconciler = Reconciler::new(writer, args.enforce.into(), backend);
        reconciler.spares_control_plane = args.spare_control_plane;
        reconciler
    };

    if args.once {
        api.list(
            &kinds::FIELD_POLICY,
            "",
            Filter {
                first: Some(1),
                ..Filter::ALL
            },
        )
        .await
        .context("cannot list FieldPolicies")?;
        let loaded = policies.wait_for(|it| !it.is_partial).await?.clone();
        let failures = reconciler().pass(&loaded).await?.failures;
        anyhow::ensure!(
            failures == 0,
            "{failures} of the objects could not be synced; the log says why"
        );
        return Ok(());
    }

    let stop = telemetry::shutdown_signal()?;
    // A candidate is ready too, or a rollout would wait for a Lease that the old pod still holds.
    telemetry::spawn_ops(args.ops_listen, metrics, Arc::new(AtomicBool::new(true)))?;
    let host = std::env::var("HOSTNAME").unwrap_or_else(|_| "holdfast".into());
    let identity = format!("{host}_{}", names::unique());
    tracing::info!(identity, "started");
    let lease = Lease::new(api.clone(), &args.namespace, names::LEASE, identity);
    manager::lead_until(stop, lease, reconciler, policies).await;
    Ok(())
}
