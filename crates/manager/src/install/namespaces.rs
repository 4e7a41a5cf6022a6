//! Namespaces, which holdfast may share with others, and whose deletion takes all in them along.

use std::collections::HashSet;

use holdfast_cluster::{Api, Error, Filter, OWNER_LABEL, Owner, kinds};
use holdfast_core::{Gvk, Identity, Object};
use serde_json::{Value, json};

use super::deploy::remove;
use super::installation::with;
use super::progress::{Patience, say, tell};

/// What Kubernetes puts in every namespace.
const FURNITURE: [(&str, &str); 2] = [
    ("ServiceAccount", "default"),
    ("ConfigMap", "kube-root-ca.crt"),
];

/// Creates the namespace if it is missing. One that exists is left as it is, and so stays its maker's.
pub async fn provide(api: &Api, wanted: &Value, patience: Option<Patience>) -> anyhow::Result<()> {
    let patience = patience.unwrap_or(Patience(Some(std::time::Duration::ZERO)));
    patience
        .wait(async || {
            match api.live(wanted).await? {
                Some(live) if is_leaving(&live) => {
                    return Ok(Some(format!(
                        "the deletion of {} to end",
                        Identity::of(wanted)
                    )));
                }
                Some(_) => say("unchanged", wanted),
                None => say("created", &api.create(wanted).await?),
            }
            Ok(None)
        })
        .await?;
    Ok(())
}

/// Deletes the namespaces that the owner made, unless someone has put something else in them.
pub async fn remove_unused(api: &Api, owner: &Owner) -> Result<(), Error> {
    for namespace in api
        .labelled(&kinds::NAMESPACE, "", &owner.selector())
        .await?
    {
        if is_leaving(&namespace) {
            continue;
        }
        let reason = match occupant(api, namespace.name()).await {
            Ok(None) if is_adopted(owner, &namespace) => "another tool manages it too".into(),
            Ok(None) => {
                remove(api, &namespace).await?;
                continue;
            }
            Ok(Some(occupant)) => format!("it holds {occupant}"),
            Err(error) => format!("it may hold more ({error})"),
        };
        tell(format_args!(
            "kept      {}, because {reason}",
            Identity::of(&namespace)
        ));
        api.replace(&with(
            namespace,
            &json!({"metadata": {"labels": {OWNER_LABEL: null}}}),
        ))
        .await?;
    }
    Ok(())
}

/// Any object there that is not holdfast's. Its pods and endpoints inherit the owner's label.
async fn occupant(api: &Api, namespace: &str) -> Result<Option<Identity>, Error> {
    let labels = format!("!{OWNER_LABEL}");
    let others = Filter {
        first: Some(2),
        ..Filter::labels(&labels)
    };
    let discovery = api.discover().await?;
    let mut seen = HashSet::new();
    for resource in &discovery.resources {
        let Gvk { group, kind, .. } = &resource.kind;
        if !resource.namespaced || kind == "Event" || !seen.insert((group, kind)) {
            continue;
        }
        let objects = api
            .list(resource, namespace, others)
            .await?
            .unwrap_or_default();
        if let Some(object) = objects
            .iter()
            .find(|it| !FURNITURE.contains(&(it.kind(), it.name())))
        {
            return Ok(Some(Identity::of(object)));
        }
    }
    match discovery.unavailable.first() {
        Some(group) => Err(Error::Unavailable(group.clone())),
        None => Ok(None),
    }
}

/// holdfast made it only to hold a Role, and someone has since declared it as theirs.
fn is_adopted(owner: &Owner, namespace: &Value) -> bool {
    namespace.name() != owner.label() && !owner.is_sole_writer(namespace)
}

fn is_leaving(object: &Value) -> bool {
    !object["metadata"]["deletionTimestamp"].is_null()
}
