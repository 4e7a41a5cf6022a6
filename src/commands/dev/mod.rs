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
    Address, Backend, Controller, Files, Journal, Pass, Reconciler, Writer, policy_api,
    registrations,
};
use holdfast_pki::{Authority, Bundle};
use holdfast_policy::Loaded;
use holdfast_policy::engine::Share;
use holdfast_policy::render::Enforce;
use holdfast_telemetry::{self as telemetry, Metrics};
use holdfast_webhook::{ClientAuth, FactsFrom, Identity, Limits, Server, Settings};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch::Receiver;

use super::flags::{ClusterArgs, EnforceArg, RuleArgs};
use crate::load::Sources;
use lock::Lock;

/// The webhook goes on answering for this long, until the API server has stopped calling it.
const UNREGISTER_PAUSE: Duration = Duration::from_millis(500);
const LOAD_TIMEOUT: Duration = Duration::from_secs(60);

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
    let files = Sources::from(args.rules.clone());
    let url = args.cluster.access().config()?.cluster_url.to_string();
    let api = Owner::Dev.api(args.cluster.client()?);
    let _lock = Lock::take(&url)?;
    let policies = load(&api, &files, &url).await?;

    let listener = telemetry::listen(args.listen)?;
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
    telemetry::spawn_ops(args.ops_listen, metrics.clone(), session.ready.clone())?;
    let writer = Writer::new(
        api.clone(),
        Owner::Dev,
        Journal::new(api.client.clone(), metrics),
    );
    let backend = Backend::Local {
        socket,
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

/// Brings the FieldPolicy API, and returns once the cluster's policies are read.
async fn load(api: &Api, files: &Sources, url: &str) -> anyhow::Result<Receiver<Loaded>> {
    let mut policies = files.watch_in(api.client.clone())?;
    let registered = registrations::Registrations::read(api).await;
    let registered = registered.with_context(|| format!("cannot use the cluster at {url}"))?;
    let mut is_served = registered.has_policy_api;
    if is_served && let Err(error) = policy_api::provide(api, &Owner::Dev).await {
        tracing::warn!(%error, "cannot bring the FieldPolicy CRD");
        is_served = false;
    }
    let read = policies.wait_for(|it| !it.is_partial && (it.stored.is_some() || !is_served));
    tokio::time::timeout(LOAD_TIMEOUT, read)
        .await
        .context("cannot list FieldPolicies; the log says why")??;
    Ok(policies)
}

struct Session {
    api: Api,
    address: Address,
    trust: Bundle,
    ready: Arc<AtomicBool>,
}

impl Session {
    /// Says `ready` whenever a new reading of the files is in force. Returns only if the first never can be.
    async fn enforce(&self, mut controller: Controller) -> anyhow::Result<()> {
        let mut announced = None;
        loop {
            let Some(pass) = controller.next_pass().await else {
                continue;
            };
            let files = Some(Files::of(&pass.set));
            if pass.failures > 0 || pass.was_early || pass.was_superseded || announced == files {
                continue;
            }
            match self.confirm(pass.enforce).await {
                Ok(()) => {
                    self.ready.store(true, Ordering::Relaxed);
                    progress::tell(format_args!("holdfast is ready: {}", summary(&pass)));
                    announced = files;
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
    match pass
        .set
        .field_policies()
        .iter()
        .filter(|it| it.position == 0)
        .count()
        + plain
    {
        1 => format!("1 policy, enforced by {means}"),
        count => format!("{count} policies, enforced by {means}"),
    }
}

async fn unregister(api: &Api) -> anyhow::Result<()> {
    let unregistered = registrations::unregister(api, &Owner::Dev, UNREGISTER_PAUSE, |_| {});
    unregistered.await.context(
        "cannot unregister; run `holdfast dev` again and stop it, to remove what is left",
    )?;
    tracing::info!("unregistered");
    Ok(())
}
