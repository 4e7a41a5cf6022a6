//! Flux's Kustomizations and HelmReleases, rendered as its controllers would.

mod artifact;
mod envsubst;
mod kustomization;
#[cfg(test)]
mod oracle;
mod release;
mod source;
mod variables;

use holdfast_core::Loose;
use serde_json::Value;

use super::declared::Declared;
use super::root::Object;
use super::values::{Grow, merge};
pub use envsubst::{Variable, substitute};
pub use kustomization::Unsubstituted;
pub use release::{Installation, release};
pub use source::{BOOTSTRAP, Sources};

/// It reaches no selector and no template.
pub fn add_common_metadata(objects: &mut [Object], spec: &Value) {
    for key in ["labels", "annotations"] {
        if let entries @ Value::Object(_) = &spec["commonMetadata"][key] {
            for object in &mut *objects {
                merge(object.document.value.slot("metadata").slot(key), entries);
            }
        }
    }
}

/// The cluster that a Kustomization or a HelmRelease deploys to.
fn destination(declared: &Declared) -> String {
    let access = &declared.spec()["kubeConfig"];
    match access["secretRef"]["name"]
        .given()
        .or(access["configMapRef"]["name"].given())
    {
        Some(name) => format!("{}/{name} from {}", declared.namespace, declared.cluster),
        None => declared.cluster.clone(),
    }
}
