//! Reading what a cluster holds, once and page by page. Nothing here writes.

use holdfast_core::{Gvk, Problem};
use holdfast_facts::{Collection, FactSource, Facts};
use kube::api::ListParams;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::Value;

use super::{Api, Error, Kind};

/// What reports give as the file of a live object.
pub const LIVE: &str = "<cluster>";

/// kubectl's own page size.
const PAGE: u32 = 500;

/// An API group, and its versions with the preferred one first.
pub struct Group {
    pub name: String,
    pub versions: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Resource {
    pub kind: Gvk,
    pub plural: String,
    pub namespaced: bool,
}

impl Resource {
    pub fn cluster_scoped(kind: &Kind) -> Self {
        Self {
            kind: Gvk::new(kind.api_version, kind.name),
            plural: kind.resource().plural,
            namespaced: false,
        }
    }

    /// An empty namespace is every namespace.
    fn path(&self, namespace: &str) -> String {
        let base = base_path(&self.kind.group, &self.kind.version);
        if self.namespaced && !namespace.is_empty() {
            format!("{base}/namespaces/{}/{}", escape(namespace), self.plural)
        } else {
            format!("{base}/{}", self.plural)
        }
    }
}

fn base_path(group: &str, version: &str) -> String {
    match group {
        "" => format!("/api/{version}"),
        group => format!("/apis/{group}/{version}"),
    }
}

/// A name from a manifest must stay one segment of the URL.
fn escape(name: &str) -> impl std::fmt::Display {
    utf8_percent_encode(name, NON_ALPHANUMERIC)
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
        Self(Api::new(client, String::new()))
    }

    pub async fn groups(&self) -> Result<Vec<Group>, Error> {
        let answer = self.read("/apis").await?;
        let group = |group: &Value| {
            let listed = group["versions"].as_array().into_iter().flatten();
            let mut versions: Vec<String> = listed
                .filter_map(|it| it["version"].as_str())
                .map(Into::into)
                .collect();
            versions.sort_by_key(|version| group["preferredVersion"]["version"] != *version);
            let name = group["name"].as_str()?.into();
            Some(Group { name, versions })
        };
        let core = Group {
            name: String::new(),
            versions: vec!["v1".into()],
        };
        let others = answer["groups"].as_array().into_iter().flatten();
        Ok([core].into_iter().chain(others.filter_map(group)).collect())
    }

    /// The resources that can be listed, in every version, the preferred version's first.
    pub async fn resources(&self, group: &Group) -> Result<Vec<Resource>, Error> {
        #[derive(Deserialize)]
        struct Listed {
            name: String,
            kind: String,
            namespaced: bool,
            verbs: Vec<String>,
        }
        let mut resources = Vec::new();
        for version in &group.versions {
            let answer = self.read(&base_path(&group.name, version)).await?;
            let listed = answer["resources"].as_array().into_iter().flatten();
            for listed in listed.filter_map(|it| Listed::deserialize(it).ok()) {
                if !listed.name.contains('/') && listed.verbs.iter().any(|verb| verb == "list") {
                    resources.push(Resource {
                        kind: Gvk {
                            group: group.name.clone(),
                            version: version.clone(),
                            kind: listed.kind,
                        },
                        plural: listed.name,
                        namespaced: listed.namespaced,
                    });
                }
            }
        }
        Ok(resources)
    }

    pub async fn get(
        &self,
        resource: &Resource,
        namespace: &str,
        name: &str,
    ) -> Result<Option<Value>, Error> {
        match self
            .read(&format!("{}/{}", resource.path(namespace), escape(name)))
            .await
        {
            Err(error) if error.is_not_found() => Ok(None),
            answer => answer.map(Some),
        }
    }

    /// Hands over one page at a time, so that memory does not grow with the cluster. A kind that
    /// the cluster does not serve has no pages.
    pub async fn pages(
        &self,
        resource: &Resource,
        namespace: &str,
        selector: &str,
        mut take: impl FnMut(Vec<Value>),
    ) -> Result<(), Error> {
        let request = kube::core::Request::new(resource.path(namespace));
        let mut params = ListParams::default().limit(PAGE).labels(selector);
        loop {
            let mut page = match self.0.send(request.list(&params)?).await {
                Err(error) if error.is_not_found() && params.continue_token.is_none() => {
                    return Ok(());
                }
                page => page?,
            };
            if let Some(Value::Array(mut items)) = page.get_mut("items").map(Value::take) {
                // The items of a built-in kind's list do not say what they are.
                for item in items.iter_mut().filter_map(Value::as_object_mut) {
                    item.insert("apiVersion".into(), resource.kind.api_version().into());
                    item.insert("kind".into(), resource.kind.kind.clone().into());
                }
                take(items);
            }
            match page["metadata"]["continue"].as_str() {
                None | Some("") => return Ok(()),
                Some(token) => params = params.continue_token(token),
            }
        }
    }

    /// The live facts, overlaid with `given`. A source that can't be listed stays unknown.
    pub async fn facts(
        &self,
        sources: &[FactSource],
        given: &Facts,
        problems: &mut Vec<Problem>,
    ) -> Facts {
        let mut facts = given.clone();
        for source in sources {
            let resource = Resource {
                kind: source.kind.clone(),
                plural: source.resource.clone(),
                namespaced: true,
            };
            let namespace = source.namespace.as_deref().unwrap_or_default();
            let mut collection = Collection::default();
            let keep = |page: Vec<Value>| page.into_iter().for_each(|it| collection.insert(it));
            match self
                .pages(&resource, namespace, &source.selector.to_string(), keep)
                .await
            {
                Ok(()) => {
                    let given = given.get(source).into_iter().flat_map(Collection::iter);
                    given.for_each(|object| collection.insert(object.clone()));
                    facts.set(source.clone(), collection);
                }
                Err(error) => problems.push(problem(format!(
                    "cannot list {}, which rules read: {error}",
                    source.resource
                ))),
            }
        }
        facts
    }

    async fn read(&self, path: &str) -> Result<Value, Error> {
        let request = http::Request::get(path).body(Vec::new());
        self.0
            .send(request.map_err(kube::core::request::Error::BuildRequest)?)
            .await
    }
}
