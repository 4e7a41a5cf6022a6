//! Waiting until an installation enforces its policies.

use std::sync::Arc;
use std::time::Duration;

use anyhow::anyhow;
use holdfast_cluster::{Api, Error, Filter, Kind, Surveyor, holds, kinds};
use holdfast_core::Identity;
use holdfast_pki::Bundle;
use holdfast_policy::stored::{self, Resolver};
use holdfast_policy::{Loaded, Options};
use serde_json::Value;
use tokio::time::{Instant, sleep};

use super::installation::{Component, Installation};
use super::progress::{Patience, warn};
use crate::plan::is_of_stored_policy;
use crate::registrations::{Registrations, is_webhook};
use crate::{Address, Plan, SETTLING, VERSION_LABEL, names};

const NODE: Kind = Kind::new("v1", "Node");
/// Ample for a Deployment controller to notice a Deployment.
const NOTICE: Duration = Duration::from_secs(3);

/// False if it stopped waiting because no pod can ever start.
pub async fn wait(
    api: &Api,
    installation: &Installation,
    patience: Patience,
) -> anyhow::Result<bool> {
    let start = Instant::now();
    let mut hopeless = false;
    let mut surveyor = Surveyor::new(api.client.clone());
    let waited = patience.wait(async || {
        let (mut noticed, is_late) = (false, start.elapsed() > NOTICE);
        for &component in installation.components().iter().rev() {
            let deployment = api
                .get(
                    &kinds::DEPLOYMENT,
                    &installation.namespace,
                    &component.name(),
                )
                .await?;
            // Where no controller runs pods, someone may run their commands by hand.
            if let Some(deployment) =
                deployment.filter(|it| !it["status"]["observedGeneration"].is_null())
            {
                noticed = true;
                if let Some(state) = unfinished(&deployment) {
                    let cause = cause(api, installation, component, &deployment).await?;
                    return Ok(Some(format!(
                        "{}: {state}{cause}",
                        Identity::of(&deployment)
                    )));
                }
            }
        }
        let missing = unsynced(api, installation, &mut surveyor).await?;
        // Without nodes alone there is hope, as an autoscaler adds them for pods that wait.
        hopeless = missing.is_some()
            && patience.0.is_none()
            && !noticed
            && is_late
            && api
                .list(
                    &NODE,
                    "",
                    Filter {
                        first: Some(1),
                        ..Filter::ALL
                    },
                )
                .await?
                .unwrap_or_default()
                .is_empty();
        Ok(missing.filter(|_| !hopeless))
    });
    let waited = waited.await?;
    if hopeless {
        warn("stopped waiting: this cluster has no nodes and nothing that starts pods");
    } else if waited {
        sleep(SETTLING).await;
    }
    Ok(!hopeless)
}

fn unfinished(deployment: &Value) -> Option<String> {
    let count = |field: &str| deployment["status"][field].as_u64().unwrap_or(0);
    let wanted = deployment["spec"]["replicas"].as_u64().unwrap_or(1);
    if Some(count("observedGeneration")) < deployment["metadata"]["generation"].as_u64() {
        Some("its rollout to begin".into())
    } else if count("updatedReplicas") < wanted || count("replicas") > count("updatedReplicas") {
        Some(format!(
            "{} of {wanted} replicas updated",
            count("updatedReplicas")
        ))
    } else {
        let available = count("availableReplicas");
        (available < wanted).then(|| format!("{available} of {wanted} replicas ready"))
    }
}

/// Why its pods are not there or not running, such as ` (ImagePullBackOff)`.
async fn cause(
    api: &Api,
    installation: &Installation,
    component: Component,
    deployment: &Value,
) -> Result<String, Error> {
    fn condition<'a>(object: &'a Value, name: &str) -> Option<&'a str> {
        let conditions = object["status"]["conditions"].as_array()?;
        conditions.iter().find(|it| it["type"] == name)?["message"].as_str()
    }
    let pods = api
        .labelled(&kinds::POD, &installation.namespace, &component.selector())
        .await?;
    let of_pods = pods.iter().find_map(|pod| {
        let waiting = pod["status"]["containerStatuses"][0]["state"]["waiting"]["reason"].as_str();
        waiting.or(condition(pod, "PodScheduled"))
    });
    let cause = condition(deployment, "ReplicaFailure").or(of_pods);
    Ok(cause.map(|it| format!(" ({it})")).unwrap_or_default())
}

/// The first thing that the manager has yet to do.
async fn unsynced(
    api: &Api,
    installation: &Installation,
    surveyor: &mut Surveyor,
) -> anyhow::Result<Option<String>> {
    let Installation {
        owner, namespace, ..
    } = installation;
    let live = Registrations::read(api).await?;
    let loaded = with_the_clusters(api, installation).await?;
    let survey = surveyor.survey(&loaded.set, installation.enforce).await;
    let mut plan = Plan::new(&loaded, owner, installation.enforce, survey);
    plan.spare_control_plane();
    let address = Address::Service {
        namespace: namespace.clone(),
        port: names::SERVICE_PORT,
    };
    let webhooks = plan.webhooks(&address, &Bundle::default());
    let has_stored = loaded.stored.as_ref().is_some_and(|it| !it.is_empty());
    let wanted = || plan.policies.iter().chain(&plan.bindings).chain(&webhooks);
    let is_synced = |wanted: &Value| {
        live.get(wanted)
            .filter(|live| owner.owns(live))
            .is_some_and(|live| {
                // An image of another version may render the same policies differently.
                let version = |object: &Value| object["metadata"]["labels"][VERSION_LABEL].clone();
                // And what the cluster's policies add to the webhooks depends on the manager's rights.
                version(live) != version(wanted)
                    || (has_stored && is_webhook(live))
                    || holds(&unaddressed(live), &unaddressed(wanted))
            })
    };
    let step = |verb, object| format!("the manager to {verb} {}", Identity::of(object));
    // Those of the cluster's policies have a status of their own, and are not this command's to wait for.
    let missing = wanted()
        .filter(|it| !is_of_stored_policy(it))
        .find(|it| !is_synced(it))
        .map(|it| step("sync", it));
    Ok(missing.or_else(|| {
        live.surplus(owner, wanted())
            .into_iter()
            .find(|it| !is_of_stored_policy(it))
            .map(|it| step("remove", it))
    }))
}

/// The policies as the manager loads them.
async fn with_the_clusters(api: &Api, installation: &Installation) -> anyhow::Result<Loaded> {
    let objects = api.list(&kinds::FIELD_POLICY, "", Filter::ALL).await?;
    let objects = objects.map(|it| Vec::from_iter(it.into_iter().map(Arc::new)));
    let stored =
        objects.map(|it| Resolver::default().resolve(stored::given(&installation.set), &it));
    let options = Options {
        kube_version: api.version().await?,
        fact_namespaces: installation.options.fact_namespaces.clone(),
        clock: installation.options.clock,
        ..Options::default()
    };
    let set = stored::merge(
        &installation.set,
        stored.as_deref().unwrap_or_default(),
        &options,
    );
    let set = set.map_err(|problems| {
        anyhow!(
            "{}",
            Vec::from_iter(problems.iter().map(ToString::to_string)).join("\n")
        )
    })?;
    Ok(Loaded {
        stored: stored.map(Into::into),
        ..set.into()
    })
}

/// Without the parts of a webhook that only the manager knows.
fn unaddressed(object: &Value) -> Value {
    let mut object = object.clone();
    for webhook in object
        .get_mut("webhooks")
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
    {
        json_patch::merge(
            webhook,
            &serde_json::json!({"clientConfig": {"caBundle": null, "service": {"port": null}}}),
        );
    }
    object
}
