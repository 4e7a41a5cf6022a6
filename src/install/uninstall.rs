//! Taking holdfast out: first the manager, then what it registered, and only then what answers that.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::Context;
use kube::api::ListParams;

use super::deploy::{remove, remove_all_but};
use super::installation::Component;
use super::namespaces;
use super::progress::{self, Patience, say, warn};
use crate::cluster::{self, Api, ClusterArgs, Error, Kind, Owner, kinds};
use crate::manager::{SETTLING, names, registrations};

const EVENT: Kind = Kind::new("v1", "Event");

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
    cluster::block_on(uninstall(&args)).context("holdfast is not fully removed")?;
    Ok(ExitCode::SUCCESS)
}

async fn uninstall(args: &Args) -> anyhow::Result<()> {
    let owner = &Owner::installed_in(&args.namespace);
    let api = &owner.api(args.cluster.client().await?);
    let manager = api
        .get(&kinds::CLUSTER_ROLE_BINDING, "", &Component::Manager.name())
        .await?;
    if let Some(other) = manager
        .as_ref()
        .and_then(Owner::of)
        .filter(|it| it != owner)
    {
        warn(format_args!(
            "the holdfast in {0} stays; to remove that one, pass --namespace {0}",
            other.label()
        ));
    }

    let deleted = |object: &_| say("deleted", object);
    let manager_left = async || {
        if let Err(error) = stop_manager(api, owner).await {
            // One of holdfast's own policies may be what refuses. Until it stops, the manager brings them back.
            registrations::delete_all(api, owner, deleted).await?;
            return Ok(Some(format!("permission to stop the manager: {error}")));
        }
        let pods = api
            .labelled(&kinds::POD, &args.namespace, &Component::Manager.selector())
            .await?;
        let running = pods
            .iter()
            .any(|it| it["metadata"]["deletionTimestamp"].is_null());
        Ok(running.then(|| "the manager's pods to stop".to_owned()))
    };
    Patience(args.timeout).wait(manager_left).await?;
    // The pause is also the API servers' time to stop calling the webhook.
    registrations::unregister(api, owner, SETTLING, deleted).await?;

    remove_own(api, owner, &kinds::SECRET, &args.namespace, names::SECRET).await?;
    remove_own(api, owner, &kinds::LEASE, &args.namespace, names::LEASE).await?;
    remove_events(api, &args.namespace).await?;
    if !args.keep_manifests {
        remove_all_but(api, owner, &[]).await?;
        namespaces::remove_unused(api, owner).await?;
    }
    anstream::println!("holdfast is removed from {}", args.namespace);
    Ok(())
}

/// Takes its rights too, because a pod can outlive its Deployment for long, on a node that is cut off.
async fn stop_manager(api: &Api, owner: &Owner) -> Result<(), Error> {
    let (name, home) = (Component::Manager.name(), owner.label());
    let mut result = Ok(());
    for (kind, namespace) in [
        (kinds::DEPLOYMENT, home),
        (kinds::CLUSTER_ROLE_BINDING, ""),
        (kinds::ROLE_BINDING, home),
    ] {
        result = result.and(remove_own(api, owner, &kind, namespace, &name).await);
    }
    result
}

async fn remove_own(
    api: &Api,
    owner: &Owner,
    kind: &Kind<'_>,
    namespace: &str,
    name: &str,
) -> Result<(), Error> {
    match api.get(kind, namespace, name).await? {
        Some(live) if owner.owns(&live) => remove(api, &live).await,
        _ => Ok(()),
    }
}

async fn remove_events(api: &Api, home: &str) -> Result<(), Error> {
    let ours = ListParams::default().fields(&format!("reportingComponent={}", names::REPORTER));
    // Events about cluster-scoped objects are kept in `default`.
    for namespace in ["default", home] {
        for event in api
            .list(&EVENT, namespace, &ours)
            .await?
            .unwrap_or_default()
        {
            api.delete(&event).await?;
        }
    }
    Ok(())
}
