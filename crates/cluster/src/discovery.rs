//! What a cluster serves. The server answers from memory, so a dead aggregated API costs no time.

use std::collections::BTreeSet;

use holdfast_core::{Gvk, Loose};
use http::header::{ACCEPT, HeaderValue};
use serde_json::Value;

use super::api::get;
use super::{Api, Error, Resource};

const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,\
                          application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList";

#[derive(Default)]
pub struct Discovery {
    /// Those that can be listed, group by group, and the preferred version's first.
    pub resources: Vec<Resource>,
    /// The groups of which a version does not answer.
    pub unavailable: BTreeSet<String>,
}

impl Api {
    pub async fn discover(&self) -> Result<Discovery, Error> {
        let mut discovery = Discovery::default();
        for path in ["/api", "/apis"] {
            let mut request = get(path)?;
            request
                .headers_mut()
                .insert(ACCEPT, HeaderValue::from_static(AGGREGATED));
            let answer: Value = self.send(request).await?;
            if answer["kind"] != "APIGroupDiscoveryList" {
                return Err(Error::Unreachable(
                    "it lacks aggregated discovery, which came with Kubernetes 1.27".into(),
                ));
            }
            answer["items"]
                .items()
                .iter()
                .for_each(|group| discovery.add(group));
        }
        Ok(discovery)
    }
}

impl Discovery {
    /// How the cluster serves the kind: in the same version, if it can.
    pub fn find(&self, kind: &Gvk) -> Result<Option<&Resource>, Error> {
        let versions = self
            .resources
            .iter()
            .filter(|it| it.kind.group == kind.group && it.kind.kind == kind.kind);
        match versions.min_by_key(|it| it.kind.version != kind.version) {
            None if self.unavailable.contains(&kind.group) => {
                Err(Error::Unavailable(kind.group.clone()))
            }
            found => Ok(found),
        }
    }

    fn add(&mut self, group: &Value) {
        let name = group["metadata"]["name"].text().to_owned();
        for version in group["versions"].items() {
            if version["freshness"] == "Stale" {
                self.unavailable.insert(name.clone());
                continue;
            }
            let listable = version["resources"]
                .items()
                .iter()
                .filter(|it| it["verbs"].items().iter().any(|verb| verb == "list"));
            self.resources.extend(listable.map(|it| Resource {
                kind: Gvk {
                    group: name.clone(),
                    version: version["version"].text().to_owned(),
                    kind: it["responseKind"]["kind"].text().to_owned(),
                },
                plural: it["resource"].text().to_owned(),
                namespaced: it["scope"] == "Namespaced",
            }));
        }
    }
}
