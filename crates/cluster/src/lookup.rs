//! Reads, at the moment of asking, the objects that a request reaches without carrying them.

use std::collections::HashSet;

use holdfast_core::Gvk;
use holdfast_facts::{Collection, Facts};
use holdfast_policy::doors::{Definition, judged_versions};
use holdfast_policy::{FieldPolicy, PolicySet};
use kube::api::ListParams;
use kube::core::Request;
use serde_json::Value;
use tokio::sync::OnceCell;

use super::api::found;
use super::read::name_kind;
use super::{Api, Discovery, Error, Filter, Resource, kinds};

const PAGE: u32 = 100;

/// For one request or one run: it asks only once what the cluster serves.
pub struct Lookup {
    pub api: Api,
    discovery: OnceCell<Discovery>,
}

/// A list that its reader may stop early.
pub struct Pages<'a> {
    api: &'a Api,
    resource: &'a Resource,
    request: Request,
    only_metadata: bool,
    /// `None` after the last page.
    next: Option<ListParams>,
}

impl Lookup {
    pub fn new(client: kube::Client) -> Self {
        Self {
            api: Api::reading(client),
            discovery: OnceCell::new(),
        }
    }

    async fn discovery(&self) -> Result<&Discovery, Error> {
        self.discovery.get_or_try_init(|| self.api.discover()).await
    }

    /// The policy's kind, in the version in which it sees a write, or else in any. `None` if the cluster serves none.
    pub async fn resource_of(&self, policy: &FieldPolicy) -> Result<Option<&Resource>, Error> {
        let (discovery, target) = (self.discovery().await?, &policy.target);
        let is_it =
            |it: &&Resource| (&it.kind.group, &it.plural) == (&target.group, &target.resource);
        let served: Vec<_> = discovery.resources.iter().filter(is_it).collect();
        if served.is_empty() && discovery.unavailable.contains(&target.group) {
            return Err(Error::Unavailable(target.group.clone()));
        }
        let is_choice = served.len() > 1 && !policy.guards_by_metadata();
        let definition = match policy.crd_name().filter(|_| is_choice) {
            Some(name) => self.definition(&name).await?,
            None => None,
        };
        let judged = judged_versions(policy, definition.as_ref()).concat();
        Ok(served
            .into_iter()
            .min_by_key(|it| !judged.contains(&it.kind.version)))
    }

    /// The namespace is ignored if the kind has none.
    pub async fn owner(
        &self,
        kind: &Gvk,
        namespace: &str,
        name: &str,
    ) -> Result<Option<Value>, Error> {
        let resource = self.discovery().await?.find(kind)?;
        let resource = resource.ok_or_else(|| Error::Unavailable(kind.group.clone()))?;
        self.api.get(resource, namespace, name).await
    }

    pub async fn definition(&self, name: &str) -> Result<Option<Definition>, Error> {
        Ok(self
            .api
            .get(&kinds::CRD, "", name)
            .await?
            .as_ref()
            .map(Definition::of))
    }

    pub fn pages<'a>(
        &'a self,
        resource: &'a Resource,
        namespace: &str,
        labels: &str,
        only_metadata: bool,
    ) -> Pages<'a> {
        Pages {
            api: &self.api,
            resource,
            request: Request::new(resource.path(namespace)),
            only_metadata,
            next: Some(ListParams::default().labels(labels).limit(PAGE)),
        }
    }

    /// Adds the cluster's objects of every guarded kind to those in `facts`, for cascades judged offline.
    /// A kind that can't be listed is marked, so that only the writes that could reach it go unjudged.
    pub async fn guarded(&self, set: &PolicySet, facts: &mut Facts) -> Result<(), Error> {
        self.discovery().await?;
        let mut seen = HashSet::new();
        for policy in set.guards().filter(|it| seen.insert(it.guarded_objects())) {
            let (source, mut objects) = (policy.guarded_objects(), Collection::default());
            let keep = |page: Vec<Value>| page.into_iter().for_each(|it| objects.insert(it));
            let listed = match self.resource_of(policy).await {
                Ok(Some(resource)) => self
                    .api
                    .pages(resource, "", Filter::ALL, keep)
                    .await
                    .is_ok(),
                unserved => unserved.is_ok(),
            };
            if !listed {
                facts.set_unreadable(source.clone());
            }
            let given = facts.get(&source).into_iter().flat_map(Collection::packed);
            given.for_each(|it| objects.insert(it.unpack()));
            facts.set(source, objects);
        }
        Ok(())
    }
}

impl Pages<'_> {
    pub async fn next(&mut self) -> Result<Option<Vec<Value>>, Error> {
        let Some(params) = self.next.take() else {
            return Ok(None);
        };
        let request = match self.only_metadata {
            true => self.request.list_metadata(&params)?,
            false => self.request.list(&params)?,
        };
        let mut page: Value = found(self.api.send(request).await)?.unwrap_or_default();
        let token = page["metadata"]["continue"]
            .as_str()
            .filter(|it| !it.is_empty());
        self.next = token.map(|token| params.continue_token(token));
        let mut items = match page.get_mut("items").map(Value::take) {
            Some(Value::Array(items)) => items,
            _ => Vec::new(),
        };
        items.iter_mut().for_each(|it| name_kind(it, self.resource));
        Ok(Some(items))
    }
}
