//! Waiting until an installation enforces its policies.

use std::time::Duration;

use holdfast_cluster::{Api, Error, Filter, Kind, holds, kinds};
use holdfast_core::Identity;
use holdfast_pki::Bundle;
use holdfast_policy::render::Enforce;
use serde_json::Value;
use tokio::time::{Instant, sleep};

use super::installation::{Component, Installation};
use super::progress::{Patience, warn};
use crate::registrations::Registrations;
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
    let waited = patience.wait(async || {
        let mut noticed = false;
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
        let missing = unsynced(api, installation).await?;
        // Without nodes alone there is hope, as an autoscaler adds them for pods that wait.
        hopeless = missing.is_some()
            && patience.0.is_none()
            && !noticed
            && start.elapsed() > NOTICE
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
async fn unsynced(api: &Api, installation: &Installation) -> Result<Option<String>, Error> {
    let Installation {
        owner,
        namespace,
        set,
        ..
    } = installation;
    let live = Registrations::read(api).await?;
    let mut plan = Plan::new(
        set,
        owner,
        if live.has_policy_api {
            installation.enforce
        } else {
            Enforce::Webhook
        },
        Default::default(),
    );
    plan.spare_control_plane();
    let address = Address::Service {
        namespace: namespace.clone(),
        port: names::PORT,
    };
    let webhooks = plan.webhooks(&address, &Bundle::default());
    let wanted = || plan.policies.iter().chain(&plan.bindings).chain(&webhooks);
    let is_synced = |wanted: &Value| {
        live.get(wanted)
            .filter(|live| owner.owns(live))
            .is_some_and(|live| {
                // An image of another version may render the same policies differently.
                let version = |object: &Value| object["metadata"]["labels"][VERSION_LABEL].clone();
                version(live) != version(wanted) || holds(&unaddressed(live), &unaddressed(wanted))
            })
    };
    let step = |verb, object| format!("the manager to {verb} {}", Identity::of(object));
    let missing = wanted()
        .find(|it| !is_synced(it))
        .map(|it| step("sync", it));
    Ok(missing.or_else(|| {
        live.surplus(owner, wanted())
            .first()
            .map(|it| step("remove", it))
    }))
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
