//! Reading objects, as plain JSON.

use holdfast_core::{KubeVersion, Object};
use holdfast_facts::{Collection, FactSource, Facts};
use kube::api::ListParams;
use kube::core::Request;
use serde_json::Value;

use super::api::{found, get, parse};
use super::resource::segment;
use super::{Api, Error, Kind, Resource};

/// Nothing is known yet of the objects' size, which may be a mebibyte each.
const FIRST_PAGE: u32 = 32;
/// kubectl's own page size.
const LARGEST_PAGE: usize = 500;
const PAGE_BYTES: usize = 4 << 20;

/// Which objects of a list to read. An empty selector selects all.
#[derive(Clone, Copy)]
pub struct Filter<'a> {
    pub labels: &'a str,
    pub fields: &'a str,
    /// Stops after one page of at most this many.
    pub first: Option<u32>,
}

impl<'a> Filter<'a> {
    pub const ALL: Self = Self::labels("");

    pub const fn labels(labels: &'a str) -> Self {
        Self {
            labels,
            fields: "",
            first: None,
        }
    }
}

impl Api {
    /// `None` if the server names no version of Kubernetes.
    pub async fn version(&self) -> Result<Option<KubeVersion>, Error> {
        let answer: Value = self.send(get("/version")?).await?;
        Ok(answer["gitVersion"]
            .as_str()
            .and_then(KubeVersion::of_server))
    }

    pub async fn get(
        &self,
        resource: impl Into<Resource>,
        namespace: &str,
        name: &str,
    ) -> Result<Option<Value>, Error> {
        // No object has such a name, and the server refuses to look for one.
        if matches!(name, "" | "." | "..") || name.contains(['/', '%']) {
            return Ok(None);
        }
        let path = format!("{}/{}", resource.into().path(namespace), segment(name));
        found(self.send(get(&path)?).await)
    }

    /// What the cluster has under this object's name.
    pub async fn live(&self, object: &Value) -> Result<Option<Value>, Error> {
        self.get(&Kind::of(object), object.namespace(), object.name())
            .await
    }

    /// Hands over one page at a time, so that memory does not grow with the cluster. False if the
    /// cluster does not serve the kind.
    pub async fn pages(
        &self,
        resource: impl Into<Resource>,
        namespace: &str,
        filter: Filter<'_>,
        mut take: impl FnMut(Vec<Value>),
    ) -> Result<bool, Error> {
        let resource = resource.into();
        let request = Request::new(resource.path(namespace));
        let mut params = ListParams::default()
            .labels(filter.labels)
            .fields(filter.fields)
            .limit(filter.first.unwrap_or(FIRST_PAGE));
        loop {
            let answer = self.send_for_text(request.list(&params)?).await;
            if let Some(token) = resumption(&answer) {
                params.continue_token = Some(token);
                continue;
            }
            let (bytes, mut page): (_, Value) = match answer {
                Ok(text) => (text.len(), parse(&text)?),
                Err(error)
                    if params.continue_token.is_none()
                        && self.is_unserved(&resource, &error).await =>
                {
                    return Ok(false);
                }
                Err(error) => return Err(error),
            };
            if let Some(Value::Array(mut items)) = page.get_mut("items").map(Value::take) {
                let fitting = (items.len() * PAGE_BYTES / bytes).clamp(1, LARGEST_PAGE);
                params.limit = fitting.try_into().ok();
                items.iter_mut().for_each(|it| name_kind(it, &resource));
                take(items);
            }
            match page["metadata"]["continue"].as_str() {
                Some(token) if !token.is_empty() && filter.first.is_none() => {
                    params.continue_token = Some(token.into())
                }
                _ => return Ok(true),
            }
        }
    }

    /// `None` if the cluster does not serve the kind.
    pub async fn list(
        &self,
        resource: impl Into<Resource>,
        namespace: &str,
        filter: Filter<'_>,
    ) -> Result<Option<Vec<Value>>, Error> {
        let mut objects = Vec::new();
        let is_served = self
            .pages(resource, namespace, filter, |page| objects.extend(page))
            .await?;
        Ok(is_served.then_some(objects))
    }

    /// Empty if the cluster does not serve the kind.
    pub async fn labelled(
        &self,
        kind: &Kind<'_>,
        namespace: &str,
        selector: &str,
    ) -> Result<Vec<Value>, Error> {
        Ok(self
            .list(kind, namespace, Filter::labels(selector))
            .await?
            .unwrap_or_default())
    }

    /// The live facts, overlaid with `given`, and the sources that could not be listed.
    pub async fn facts(
        &self,
        sources: &[FactSource],
        given: &Facts,
    ) -> (Facts, Vec<(FactSource, Error)>) {
        let (mut facts, mut failed) = (given.clone(), Vec::new());
        for source in sources {
            let namespace = source.namespace.as_deref().unwrap_or_default();
            let selector = source.selector.to_string();
            let mut collection = Collection::default();
            let keep = |page: Vec<Value>| page.into_iter().for_each(|it| collection.insert(it));
            match self
                .pages(source, namespace, Filter::labels(&selector), keep)
                .await
            {
                Ok(_) => {
                    let given = given.get(source).into_iter().flat_map(Collection::iter);
                    given.for_each(|object| collection.insert(object.clone()));
                    facts.set(source.clone(), collection);
                }
                Err(error) => {
                    facts.set_unreadable(source.clone());
                    failed.push((source.clone(), error));
                }
            }
        }
        (facts, failed)
    }

    /// The server checks rights before it looks for the kind, but anyone may ask for the group.
    pub(super) async fn is_unserved(&self, resource: &Resource, error: &Error) -> bool {
        let group = async { self.send_for_text(get(&resource.group_path())?).await };
        error.is_not_found()
            || (error.is_forbidden() && group.await.is_err_and(|it| it.is_not_found()))
    }
}

/// A list that outlasts etcd's history may go on from the present.
fn resumption(answer: &Result<String, Error>) -> Option<String> {
    match answer {
        Err(Error::Refused(status)) if status.code == 410 => status
            .metadata
            .as_ref()?
            .continue_
            .clone()
            .filter(|it| !it.is_empty()),
        _ => None,
    }
}

/// The items of a built-in kind's list do not say what they are.
pub(super) fn name_kind(item: &mut Value, resource: &Resource) {
    if let Some(item) = item.as_object_mut() {
        item.insert("apiVersion".into(), resource.kind.api_version().into());
        item.insert("kind".into(), resource.kind.kind.clone().into());
    }
}
