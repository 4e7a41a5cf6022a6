//! Taking holdfast out: first the manager, then what it registered, and only then what answers that.

use std::time::Duration;

use holdfast_cluster::{Api, Error, Filter, Kind, Owner, kinds};

use super::deploy::{remove, remove_all_but};
use super::installation::Component;
use super::namespaces;
use super::progress::{Patience, say, tell, warn};
use crate::{SETTLING, names, registrations};

const EVENT: Kind = Kind::new("v1", "Event");

pub struct Removal {
    pub namespace: String,
    /// Leaves to Helm, or whatever applied them, the objects that the manager did not make.
    pub keep_manifests: bool,
    pub timeout: Option<Duration>,
}

pub async fn uninstall(client: kube::Client, removal: &Removal) -> anyhow::Result<()> {
    let owner = &Owner::installed_in(&removal.namespace);
    let api = &owner.api(client);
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
            .labelled(
                &kinds::POD,
                &removal.namespace,
                &Component::Manager.selector(),
            )
            .await?;
        let running = pods
            .iter()
            .any(|it| it["metadata"]["deletionTimestamp"].is_null());
        Ok(running.then(|| "the manager's pods to stop".to_owned()))
    };
    Patience(removal.timeout).wait(manager_left).await?;
    // The pause is also the API servers' time to stop calling the webhook.
    registrations::unregister(api, owner, SETTLING, deleted).await?;

    remove_own(
        api,
        owner,
        &kinds::SECRET,
        &removal.namespace,
        names::SECRET,
    )
    .await?;
    remove_own(api, owner, &kinds::LEASE, &removal.namespace, names::LEASE).await?;
    remove_events(api, &removal.namespace).await?;
    if !removal.keep_manifests {
        remove_all_but(api, owner, &[]).await?;
        namespaces::remove_unused(api, owner).await?;
    }
    tell(format_args!(
        "holdfast is removed from {}",
        removal.namespace
    ));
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
    let fields = &format!("reportingComponent={}", names::REPORTER);
    let ours = Filter {
        fields,
        ..Filter::ALL
    };
    // Events about cluster-scoped objects are kept in `default`.
    for namespace in ["default", home] {
        for event in api.list(&EVENT, namespace, ours).await?.unwrap_or_default() {
            api.delete(&event).await?;
        }
    }
    Ok(())
}
