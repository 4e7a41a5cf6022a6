//! How many stored objects each change of a CRD hits.

use std::collections::BTreeSet;

use holdfast_apiserver::Schemas;
use holdfast_cluster::{Api, Error, Filter, Resource};
use holdfast_core::{Decision, Gvk, Object, Request, Violation};
use rayon::prelude::*;
use serde_json::Value;

use super::super::jobs::Job;

pub async fn count_hits(api: &Api, job: &mut Job<'_>) -> Result<(), Error> {
    let (schemas, _) = Schemas::new(std::slice::from_ref(&*job.item.document));
    let spec = &job.item.value()["spec"];
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let versions: BTreeSet<_> = job.breaks.iter().map(|it| it.version.clone()).collect();
    for version in versions {
        let mut breaks: Vec<_> = job
            .breaks
            .iter_mut()
            .filter(|it| it.version == version)
            .collect();
        let resource = Resource {
            kind: Gvk {
                group: text(&spec["group"]),
                version,
                kind: text(&spec["names"]["kind"]),
            },
            plural: text(&spec["names"]["plural"]),
            namespaced: spec["scope"] != "Cluster",
        };
        let mut hits = vec![0; breaks.len()];
        let count = |page: Vec<Value>| {
            let faults = page
                .into_par_iter()
                .map(|it| faults(&schemas, &resource, it));
            for faults in faults.collect::<Vec<_>>() {
                for (it, hits) in breaks.iter().zip(&mut hits) {
                    *hits +=
                        usize::from(it.hits_all || faults.iter().any(|fault| it.causes(fault)));
                }
            }
        };
        api.pages(&resource, "", Filter::ALL, count).await?;
        breaks
            .iter_mut()
            .zip(hits)
            .for_each(|(it, hits)| it.hits = Some(hits));
    }
    Ok(())
}

/// As it stands, status and all.
fn faults(schemas: &Schemas, resource: &Resource, object: Value) -> Vec<Violation> {
    let mut request = Request {
        kind: resource.kind.clone(),
        resource: resource.plural.clone(),
        namespace: object.namespace().into(),
        name: object.name().into(),
        object: Some(object),
        ..Request::default()
    };
    let mut decision = Decision::default();
    schemas.prepare(&mut request, &mut decision);
    schemas.validate(&request, &Vec::new, &mut decision);
    decision.violations
}
