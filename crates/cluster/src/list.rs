//! The earlier reader's names, for the callers that have not moved to [`Api`] yet.

use holdfast_core::Problem;
use holdfast_facts::{FactSource, Facts};
use serde_json::Value;

pub use super::Resource;
use super::{Api, Error, Filter, Kind};

pub const LIVE: &str = "<cluster>";

pub struct Group {
    pub name: String,
    resources: Option<Vec<Resource>>,
}

impl Resource {
    pub fn cluster_scoped(kind: &Kind) -> Self {
        kind.into()
    }
}

pub fn problem(message: String) -> Problem {
    Problem {
        file: LIVE.into(),
        line: None,
        message,
    }
}

pub struct Reader(Api);

impl Reader {
    pub fn new(client: kube::Client) -> Self {
        Self(Api::reading(client))
    }

    pub async fn groups(&self) -> Result<Vec<Group>, Error> {
        let found = self.0.discover().await?;
        let served = found
            .resources
            .chunk_by(|a, b| a.kind.group == b.kind.group);
        let served = served.map(|it| Group {
            name: it[0].kind.group.clone(),
            resources: Some(it.into()),
        });
        let dead = found.unavailable.iter().map(|it| Group {
            name: it.clone(),
            resources: None,
        });
        Ok(served.chain(dead).collect())
    }

    pub async fn resources(&self, group: &Group) -> Result<Vec<Resource>, Error> {
        group
            .resources
            .clone()
            .ok_or_else(|| Error::Unavailable(group.name.clone()))
    }

    pub async fn get(
        &self,
        resource: &Resource,
        namespace: &str,
        name: &str,
    ) -> Result<Option<Value>, Error> {
        self.0.get(resource, namespace, name).await
    }

    pub async fn pages(
        &self,
        resource: &Resource,
        namespace: &str,
        selector: &str,
        take: impl FnMut(Vec<Value>),
    ) -> Result<(), Error> {
        self.0
            .pages(resource, namespace, Filter::labels(selector), take)
            .await
            .map(drop)
    }

    pub async fn facts(
        &self,
        sources: &[FactSource],
        given: &Facts,
        problems: &mut Vec<Problem>,
    ) -> Facts {
        let (facts, failed) = self.0.facts(sources, given).await;
        for (source, error) in failed {
            problems.push(problem(format!(
                "cannot list {}, which rules read: {error}",
                source.resource
            )));
        }
        facts
    }
}
