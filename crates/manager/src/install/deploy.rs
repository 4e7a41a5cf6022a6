//! Bringing a cluster to an installation's manifests.

use std::collections::HashSet;

use anyhow::{Context, anyhow, bail};
use holdfast_cluster::{self as cluster, Api, Error, Outcome, Owner, is_machinery, kinds};
use holdfast_core::{Identity, Object};
use holdfast_policy::render::Enforce;
use serde_json::Value;

use super::installation::{Installation, KINDS};
use super::progress::{Patience, say, tell, warn};
use super::{namespaces, rollout};
use crate::registrations::{Registrations, is_webhook};
use crate::{names, params};

/// Without `patience`, returns as soon as the manifests are applied.
pub async fn deploy(
    api: &Api,
    mut installation: Installation,
    patience: Option<Patience>,
) -> anyhow::Result<()> {
    let registered = Registrations::read(api)
        .await
        .context("cannot use the cluster")?;
    installation.enforce = feasible(registered.has_policy_api, installation.enforce)?;
    installation.has_policy_api = registered.has_policy_api;
    let installation = &installation;
    let Installation {
        owner, namespace, ..
    } = installation;
    let manifests = installation.manifests();
    for wanted in manifests
        .iter()
        .filter(|it| KINDS.iter().any(|kind| kind.name == it.kind()))
    {
        check_name(api, owner, wanted)
            .await
            .with_context(|| format!("cannot install {}", Identity::of(wanted)))?;
    }

    // The new manager may lack the rights for the params of a policy that it is about to remove.
    if let Some(warning) = params::keep_if_possible(api, &registered.of(owner)).await {
        warn(warning);
    }
    for other in installation.other_namespaces() {
        namespaces::provide(api, &owner.namespace(&other), patience).await?;
    }
    for wanted in &manifests {
        let applied = match wanted.kind() {
            kind if kind == kinds::NAMESPACE.name => {
                namespaces::provide(api, wanted, patience).await
            }
            _ => apply(api, owner, wanted).await.map_err(Into::into),
        };
        applied.with_context(|| format!("cannot install {}", Identity::of(wanted)))?;
    }

    let enforcing = match patience {
        Some(patience) => rollout::wait(api, installation, patience)
            .await
            .map_err(|error| {
                anyhow!(
                    "{error:#}
holdfast stays installed; see `kubectl -n {namespace} logs deployment/holdfast-manager`"
                )
            })?,
        None => false,
    };
    prune(api, installation, &manifests)
        .await
        .context("cannot remove what an earlier installation needed")?;
    match enforcing {
        true => tell("holdfast is enforcing the policies"),
        false => tell("holdfast is installed, and enforces the policies once its pods run"),
    }
    Ok(())
}

fn feasible(has_policy_api: bool, enforce: Enforce) -> anyhow::Result<Enforce> {
    const LACK: &str = "this cluster has no ValidatingAdmissionPolicy API";
    match (has_policy_api, enforce) {
        (false, Enforce::Vap) => bail!("{LACK}: use --enforce webhook"),
        (false, _) => {
            warn(format_args!(
                "{LACK}, so the webhook enforces alone, and FieldPolicies come only from files"
            ));
            Ok(Enforce::Webhook)
        }
        _ => Ok(enforce),
    }
}

/// Done for every object before the first write, so that a refusal leaves no half of an installation.
async fn check_name(api: &Api, owner: &Owner, wanted: &Value) -> Result<(), Error> {
    match api.live(wanted).await? {
        Some(live) if live["metadata"]["labels"]["app.kubernetes.io/managed-by"] == "Helm" => {
            Err(Error::Foreign("a Helm release".into()))
        }
        Some(live) if !is_rerouted(&live) => owner.claim(&live),
        _ => Ok(()),
    }
}

async fn apply(api: &Api, owner: &Owner, wanted: &Value) -> Result<(), Error> {
    let live = api.live(wanted).await?;
    if live.as_ref().is_some_and(is_rerouted) {
        say("kept", wanted);
        return Ok(());
    }
    let stored = if wanted.kind() == kinds::CRD.name && !is_machinery(wanted) {
        let Some(stored) = apply_crd(api, owner, wanted, live.as_ref()).await? else {
            say("kept", wanted);
            return Ok(());
        };
        stored
    } else if wanted.kind() == kinds::CONFIG_MAP.name {
        // Applying would keep a policy that another tool put there.
        cluster::ensure(api, owner, wanted, live.as_ref()).await?.1
    } else {
        api.apply(wanted, true).await?
    };
    let outcome = match Outcome::between(live.as_ref(), &stored) {
        Outcome::Created => "created",
        Outcome::Updated => "updated",
        Outcome::Unchanged => "unchanged",
    };
    say(outcome, wanted);
    Ok(())
}

/// `None` if it is another tool's. Forcing an older or simpler schema on it would prune its objects,
/// and even applying the same one would make that tool's next upgrade conflict with holdfast.
async fn apply_crd(
    api: &Api,
    owner: &Owner,
    wanted: &Value,
    live: Option<&Value>,
) -> Result<Option<Value>, Error> {
    let theirs = live.filter(|it| !owner.has_written(it));
    let applied = match theirs {
        Some(_) => api.rehearse_apply(wanted).await,
        None => api.apply(wanted, false).await,
    };
    match (applied, theirs) {
        (Ok(stored), None) => return Ok(Some(stored)),
        (Ok(rehearsed), Some(live)) if rehearsed["spec"] == live["spec"] => {}
        (Err(error), _) if !error.is_conflict() => return Err(error),
        _ => warn(format_args!(
            "{} differs from the cluster's, which another tool manages",
            Identity::of(wanted)
        )),
    }
    Ok(None)
}

/// A Service that the operator has given another port or host. The manager follows it there.
fn is_rerouted(live: &Value) -> bool {
    let spec = &live["spec"];
    live.kind() == kinds::SERVICE.name
        && (spec["type"] == "ExternalName" || spec["ports"][0]["port"] != names::SERVICE_PORT)
}

async fn prune(api: &Api, installation: &Installation, manifests: &[Value]) -> Result<(), Error> {
    let owner = &installation.owner;
    if installation.enforce == Enforce::Vap
        && Registrations::read(api)
            .await?
            .of(owner)
            .into_iter()
            .any(is_webhook)
    {
        warn(
            "serve stays while its webhooks are registered; run this again once the manager has removed them",
        );
        return Ok(());
    }
    remove_all_but(api, owner, manifests).await
}

/// Deletes the owner's installed objects that are not among `kept`.
pub async fn remove_all_but(api: &Api, owner: &Owner, kept: &[Value]) -> Result<(), Error> {
    let kept: HashSet<_> = kept.iter().map(Identity::of).collect();
    for kind in KINDS {
        // Only roles go to other namespaces. Anything else there is a user's copy.
        let namespace = if kind.api_version == kinds::ROLE.api_version {
            ""
        } else {
            owner.label()
        };
        for live in api.labelled(&kind, namespace, &owner.selector()).await? {
            if !kept.contains(&Identity::of(&live)) {
                remove(api, &live).await?;
            }
        }
    }
    Ok(())
}

pub async fn remove(api: &Api, live: &Value) -> Result<(), Error> {
    if api.delete(live).await? {
        say("deleted", live);
    }
    Ok(())
}
