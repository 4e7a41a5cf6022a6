//! `holdfast dev`: the webhook and the manager in one process, for a cluster on this machine.

mod lock;

use std::net::SocketAddr;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Context;
use holdfast_cluster::{self as cluster, Api, Owner, kinds};
use holdfast_manager::install::progress;
use holdfast_manager::probe::{self, Canary};
use holdfast_manager::{
    Address, Backend, Controller, Journal, Pass, Reconciler, Writer, registrations,
};
use holdfast_pki::{Authority, Bundle};
use holdfast_policy::engine::Share;
use holdfast_policy::render::Enforce;
use holdfast_telemetry::{self as telemetry, Metrics};
use holdfast_webhook::{ClientAuth, FactsFrom, Identity, Limits, Server, Settings};
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};

use super::flags::{ClusterArgs, EnforceArg, RuleArgs};
use crate::load::Sources;
use lock::Lock;

/// The webhook goes on answering for this long, until the API server has stopped calling it.
const UNREGISTER_PAUSE: Duration = Duration::from_millis(500);
const UNREGISTER_TIMEOUT: Duration = Duration::from_secs(20);

#[derive(clap::Args)]
pub struct Args {
    /// What enforces the rules
    #[arg(long, value_enum, default_value = "both")]
    enforce: EnforceArg,

    /// Where the webhook listens, and where the API server calls it; port 0 is any free one
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:0")]
    listen: SocketAddr,

    /// Serve /healthz, /readyz and /metrics here
    #[arg(long, value_name = "ADDRESS")]
    ops_listen: Option<SocketAddr>,

    #[command(flatten)]
    cluster: ClusterArgs,

    #[command(flatten)]
    rules: RuleArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    anyhow::ensure!(
        !args.listen.ip().is_unspecified(),
        "--listen needs the very address that the API server should call, not {}",
        args.listen.ip()
    );
    telemetry::init_logs();
    cluster::block_on(develop(args))?;
    Ok(ExitCode::SUCCESS)
}

async fn develop(args: Args) -> anyhow::Result<()> {
    let metrics = Arc::new(Metrics::default());
    let policies = Sources::from(args.rules).watch()?;
    let url = args.cluster.access().config()?.cluster_url.to_string();
    let api = Owner::Dev.api(args.cluster.client().await?);
    let _lock = Lock::take(&url)?;
    let reachable = registrations::Registrations::read(&api).await;
    reachable.with_context(|| format!("cannot use the cluster at {url}"))?;

    let listener = TcpListener::bind(args.listen).await;
    let listener = listener.with_context(|| format!("cannot listen on {}", args.listen))?;
    let socket = listener.local_addr()?;
    let now = time::OffsetDateTime::now_utc();
    let authority = Authority::generate(now)?;
    let serving = authority.issue(&socket.ip().to_string(), now)?;
    let identity = Identity::Pem {
        cert: serving.certificate.pem(),
        key: serving.key_pem,
    };
    let facts = FactsFrom::Cluster(api.client.clone(), Share::Everything);
    let settings = Settings {
        identity,
        clients: ClientAuth::default(),
        limits: Limits::default(),
    };
    let server = Server::start(listener, settings, policies.clone(), facts, metrics.clone())?;

    let session = Session {
        api: api.clone(),
        address: Address::Socket(socket),
        trust: authority.certificate.into(),
        ready: Arc::default(),
    };
    telemetry::spawn_ops(args.ops_listen, metrics.clone(), session.ready.clone()).await?;
    let writer = Writer::new(
        api.clone(),
        Owner::Dev,
        Journal::new(api.client.clone(), metrics),
    );
    let backend = Backend::Local {
        address: session.address.clone(),
        trust: session.trust.clone(),
    };
    let enforcing = async {
        server.ready().await;
        let reconciler = Reconciler::new(writer, args.enforce.into(), backend);
        session.enforce(Controller::new(reconciler, policies)).await
    };
    let stop = telemetry::shutdown_signal()?;
    // A closed terminal would otherwise leave webhooks that nothing answers.
    let mut hangup = signal(SignalKind::hangup())?;
    let result = tokio::select! {
        _ = hangup.recv() => Ok(()),
        () = stop => Ok(()),
        result = enforcing => result,
    };
    let unregistered = unregister(&api).await;
    server.drain(Duration::ZERO).await;
    result.and(unregistered)
}

struct Session {
    api: Api,
    address: Address,
    trust: Bundle,
    ready: Arc<AtomicBool>,
}

impl Session {
    /// Says `ready` whenever a new set of policies is in force. Returns only if the first never can be.
    async fn enforce(&self, mut controller: Controller) -> anyhow::Result<()> {
        let mut announced = None;
        loop {
            let Some(pass) = controller.next_pass().await else {
                continue;
            };
            if pass.failures > 0
                || announced
                    .as_ref()
                    .is_some_and(|it| Arc::ptr_eq(it, &pass.set))
            {
                continue;
            }
            match self.confirm(pass.enforce).await {
                Ok(()) => {
                    self.ready.store(true, Ordering::Relaxed);
                    progress::tell(format_args!("holdfast is ready: {}", summary(&pass)));
                    announced = Some(pass.set);
                }
                Err(error @ probe::Error::Unreachable(_)) if announced.is_none() => {
                    return Err(error).context(
                        "dev needs an API server that can call --listen, or else --enforce vap",
                    );
                }
                Err(error) if announced.is_none() => return Err(error.into()),
                Err(error) => {
                    tracing::warn!(%error, "cannot tell whether the new policies are in force")
                }
            }
        }
    }

    async fn confirm(&self, enforce: Enforce) -> Result<(), probe::Error> {
        let mut canaries = Vec::new();
        if enforce != Enforce::Webhook {
            canaries.push(Canary::policy(&Owner::Dev));
        }
        if enforce != Enforce::Vap {
            let kinds = [kinds::VALIDATING, kinds::MUTATING];
            canaries.extend(
                kinds.map(|kind| Canary::webhook(&Owner::Dev, &kind, &self.address, &self.trust)),
            );
        }
        let results =
            futures::future::join_all(canaries.into_iter().map(|it| it.confirm(&self.api))).await;
        // A policy that refuses the probe itself has by now had ample time to take effect.
        results
            .into_iter()
            .filter(|it| !matches!(it, Err(probe::Error::Obscured(_))))
            .collect()
    }
}

fn summary(pass: &Pass) -> String {
    let given = pass.set.admission_policies().documents().iter();
    let plain = given
        .filter(|it| it.value["kind"] == kinds::POLICY.name)
        .count();
    let means = match pass.enforce {
        Enforce::Webhook => "the webhook",
        Enforce::Vap => "ValidatingAdmissionPolicies",
        Enforce::Both => "the webhook and ValidatingAdmissionPolicies",
    };
    match pass.set.field_policies().len() + plain {
        1 => format!("1 policy, enforced by {means}"),
        count => format!("{count} policies, enforced by {means}"),
    }
}

async fn unregister(api: &Api) -> anyhow::Result<()> {
    let unregistered = registrations::unregister(api, &Owner::Dev, UNREGISTER_PAUSE, |_| {});
    let result = tokio::time::timeout(UNREGISTER_TIMEOUT, unregistered).await;
    result
        .unwrap_or_else(|elapsed| Err(elapsed.into()))
        .context(
            "cannot unregister; run `holdfast dev` again and stop it, to remove what is left",
        )?;
    tracing::info!("unregistered");
    Ok(())
}
