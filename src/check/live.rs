//! `--cluster`: earlier versions, CRDs, admission policies and facts from a live cluster.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;

use futures::{StreamExt, stream};
use holdfast_apiserver::apply;
use holdfast_cluster::list::{self, LIVE, Reader, Resource};
use holdfast_cluster::{Access, Error, Kind, kinds};
use holdfast_core::{BUILT_IN_GROUPS, Gvk, Object, Problem};
use holdfast_policy::PolicySet;
use holdfast_source as source;
use holdfast_yaml::{self as yaml, Document};
use serde_json::Value;

use super::pairing::{self, Job, Write};
use super::side::{Item, Place, Role, Side};
use super::{Options, Work, inputs};
use crate::report::{Finding, Report};

const CRD: Kind = Kind::new("apiextensions.k8s.io/v1", "CustomResourceDefinition");

/// Up to this many objects of a kind and namespace are fetched by name; more are listed.
const FEW: usize = 10;
const REQUESTS_AT_ONCE: usize = 8;

pub async fn gather(
    options: &Options,
    access: &Access,
    report: &mut Report,
) -> Result<Work, Vec<Problem>> {
    let mut sources = source::read_sources(&options.paths);
    inputs::account_for(&mut sources, report);
    let failed = |error: anyhow::Error| vec![list::problem(format!("{error:#}"))];
    let client = access.client().await.map_err(failed)?;
    let namespace = options
        .namespace
        .clone()
        .unwrap_or_else(|| client.default_namespace().into());
    let reader = Reader::new(client);

    let own = options.rules.load(inputs::DEFAULT_PACKS, Vec::new())?;
    let mut rules = admission_policies(&reader, &own, report)
        .await
        .map_err(|error| failed(error.into()))?;
    let objects = sources.iter().flat_map(|source| &source.parsed.documents);
    let params = rules
        .iter()
        .map(|it| &it.value["spec"]["paramKind"])
        .filter(|it| it.is_object());
    let kinds = objects
        .map(|it| &it.value)
        .chain(params)
        .map(Gvk::of)
        .collect();
    let served = discover(&reader, kinds)
        .await
        .map_err(|error| failed(error.into()))?;
    rules.extend(crds(&reader, &served, &own, report).await);
    rules.extend(inputs::crds_among(&sources));
    let set = inputs::load(options, rules, report)?;

    let place = Place {
        set: &set,
        namespace: Some(&namespace),
    };
    let mut current = Side::default();
    current.add(sources, Role::Checked, place);
    let jobs = jobs(&reader, &served, current, place, options.prune).await;
    let given = inputs::facts(options, &set, Vec::new(), &jobs, report);
    let facts = reader
        .facts(set.fact_sources(), &given, &mut report.errors)
        .await;
    Ok(Work { set, facts, jobs })
}

/// The cluster's policies and bindings, less those that the loaded rules replace.
async fn admission_policies(
    reader: &Reader,
    own: &PolicySet,
    report: &mut Report,
) -> Result<Vec<Document>, Error> {
    let given = own.admission_policies().documents().iter();
    let given: HashSet<_> = given.map(|it| (it.value.kind(), it.value.name())).collect();
    let loaded: HashSet<&str> = own
        .field_policies()
        .iter()
        .map(|it| it.name.as_str())
        .collect();
    let is_rendered = |name: &str| {
        let name = name.trim_end_matches(".warn").trim_end_matches(".audit");
        name.strip_prefix("holdfast-")
            .is_some_and(|it| loaded.contains(it))
    };
    let mut documents = Vec::new();
    for kind in [kinds::POLICY, kinds::BINDING] {
        let keep = |page: Vec<Value>| {
            let others = page
                .into_iter()
                .filter(|it| !given.contains(&(it.kind(), it.name())) && !is_rendered(it.name()));
            documents.extend(others.map(rule));
        };
        match reader
            .pages(&Resource::cluster_scoped(&kind), "", "", keep)
            .await
        {
            Err(error @ Error::Refused(_)) => report.errors.push(list::problem(error.to_string())),
            listed => listed?,
        }
    }
    Ok(documents)
}

fn rule(value: Value) -> Document {
    yaml::from_value(&format!("{LIVE} {} {}", value.kind(), value.name()), value)
}

/// How the cluster serves each of the kinds that it has: in the same version, if it can.
type Served = HashMap<Gvk, Result<Resource, String>>;

async fn discover(reader: &Reader, kinds: BTreeSet<Gvk>) -> Result<Served, Error> {
    let mut served = HashMap::new();
    for group in reader.groups().await? {
        let kinds: Vec<_> = kinds.iter().filter(|it| it.group == group.name).collect();
        if kinds.is_empty() {
            continue;
        }
        let resources = reader.resources(&group).await;
        for kind in kinds {
            let found = match &resources {
                Ok(all) => {
                    let versions = all.iter().filter(|it| it.kind.kind == kind.kind);
                    versions.min_by_key(|it| it.kind != *kind).cloned().map(Ok)
                }
                Err(error) => Some(Err(error.to_string())),
            };
            served.extend(found.map(|found| (kind.clone(), found)));
        }
    }
    Ok(served)
}

/// The CRDs of the kinds at hand, unless `--policies` gives them.
async fn crds(
    reader: &Reader,
    served: &Served,
    own: &PolicySet,
    report: &mut Report,
) -> Vec<Document> {
    let custom = served
        .values()
        .flatten()
        .filter(|it| !BUILT_IN_GROUPS.contains(&it.kind.group.as_str()));
    let mut names: BTreeSet<_> = custom
        .map(|it| format!("{}.{}", it.plural, it.kind.group))
        .collect();
    own.crds()
        .iter()
        .for_each(|crd| drop(names.take(crd.value.name())));
    let (resource, mut crds) = (Resource::cluster_scoped(&CRD), Vec::new());
    for name in names {
        match reader.get(&resource, "", &name).await {
            Ok(crd) => crds.extend(crd.map(rule)),
            Err(error) => report.errors.push(list::problem(error.to_string())),
        }
    }
    crds
}

async fn jobs(
    reader: &Reader,
    served: &Served,
    current: Side,
    place: Place<'_>,
    prune: bool,
) -> Vec<Job> {
    // The server refuses to look up such a name, which would fail the objects fetched with it.
    let can_exist =
        |item: &&Item| !matches!(item.name(), "" | "." | "..") && !item.name().contains(['/', '%']);
    let mut wanted: HashMap<(&Resource, String), HashSet<String>> = HashMap::new();
    for item in current.items.iter().filter(can_exist) {
        if let Some(Ok(resource)) = served.get(&item.kind) {
            wanted
                .entry((resource, item.namespace.clone()))
                .or_default()
                .insert(item.name().into());
        }
    }
    let fetches = stream::iter(wanted).map(async |((resource, namespace), names)| {
        let found = fetch(reader, resource, &namespace, &names, prune).await;
        ((resource, namespace), found)
    });
    let live: HashMap<_, _> = fetches.buffer_unordered(REQUESTS_AT_ONCE).collect().await;

    let mut gone = BTreeMap::new();
    if prune {
        let kept: HashSet<_> = current.items.iter().map(Item::identity).collect();
        for object in live.values().flatten().flat_map(HashMap::values) {
            let document = yaml::from_value(LIVE, object.clone());
            let item = Item::new(document, Path::new(LIVE).into(), Role::Checked, place);
            if !kept.contains(&item.identity()) {
                gone.insert(
                    item.identity().map(String::from),
                    pairing::deletion(item, &current.broken),
                );
            }
        }
    }
    let repeats = pairing::repeats(&current.items);
    let jobs = current
        .items
        .into_iter()
        .zip(repeats)
        .map(|(item, repeat)| {
            let mut warnings = Vec::from_iter(repeat);
            let write = match served.get(&item.kind) {
                Some(Ok(resource)) => match live.get(&(resource, item.namespace.clone())) {
                    Some(Ok(objects)) => objects
                        .get(item.name())
                        .cloned()
                        .map_or(Write::Create, Write::Apply),
                    Some(Err(error)) => Write::Unknown(error.to_string()),
                    None => Write::Create,
                },
                Some(Err(cause)) => Write::Unknown(cause.clone()),
                None => {
                    if place.set.schemas().describe(&item.kind).is_none() {
                        let message =
                            "the cluster does not serve this kind, and no CRD for it is given";
                        warnings.push(Finding::own(None, message));
                    }
                    Write::Create
                }
            };
            Job {
                item,
                write,
                warnings,
            }
        });
    jobs.chain(gone.into_values()).collect()
}

/// The named objects that exist, and with `prune` all others that were applied.
async fn fetch(
    reader: &Reader,
    resource: &Resource,
    namespace: &str,
    names: &HashSet<String>,
    prune: bool,
) -> Result<HashMap<String, Value>, Error> {
    let mut found = HashMap::new();
    let mut keep = |objects: Vec<Value>| {
        let wanted = |it: &Value| names.contains(it.name()) || (prune && apply::was_applied(it));
        found.extend(
            objects
                .into_iter()
                .filter(wanted)
                .map(|it| (it.name().to_owned(), it)),
        );
    };
    if prune || names.len() > FEW {
        reader.pages(resource, namespace, "", keep).await?;
    } else {
        for name in names {
            keep(Vec::from_iter(reader.get(resource, namespace, name).await?));
        }
    }
    Ok(found)
}
