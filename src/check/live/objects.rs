//! The live version of each manifest.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use futures::{StreamExt, stream};
use holdfast_apiserver::apply;
use holdfast_cluster::{Api, Error, Filter, Resource};
use holdfast_core::{Gvk, Object};
use holdfast_yaml as yaml;
use serde_json::Value;

use super::super::jobs::{self, Job, Write};
use super::super::rules::{Rules, is_crd};
use super::super::side::{Group, Item, Role, Side};
use super::super::{crd_change, marks};
use super::{Cluster, LIVE};
use crate::report::Finding;

/// Up to this many objects of a kind and namespace are fetched by name; more are listed.
const FEW: usize = 10;
const REQUESTS_AT_ONCE: usize = 8;

/// A kind's objects in one namespace, by name and as JSON.
type Shelf = BTreeMap<String, Box<str>>;

/// The manifests in their order, then with `prune` the applied objects that they lack.
pub async fn jobs<'a>(
    cluster: &Cluster,
    rules: &Rules,
    current: Side<'a>,
    prune: bool,
) -> Vec<Job<'a>> {
    let kinds: HashSet<Gvk> = current.items.iter().map(|it| it.kind.clone()).collect();
    let find = |kind| (kind, cluster.discovery.find(kind));
    let served: HashMap<&Gvk, _> = kinds.iter().map(find).collect();
    let resource_of = |item: &Item| served.get(&item.kind).and_then(|it| *it.as_ref().ok()?);
    // A root that could not be rendered may hold any of the objects that seem to be gone.
    let prune = prune && (current.roots.iter()).all(|it| !it.checked || it.objects.is_ok());

    let mut wanted: HashMap<(&Resource, String), Vec<&Item>> = HashMap::new();
    for item in current
        .items
        .iter()
        .filter(|it| !it.namespace.contains("${"))
    {
        if let Some(resource) = resource_of(item) {
            wanted
                .entry((resource, item.namespace.clone()))
                .or_default()
                .push(item);
        }
    }
    let fetches = stream::iter(&wanted).map(async |(place, items)| {
        let prune = prune && items.iter().all(|it| has_known_name(it));
        let names = items.iter().map(|it| it.name()).collect();
        (
            place.clone(),
            fetch(&cluster.api, place.0, &place.1, &names, prune).await,
        )
    });
    let live: HashMap<_, _> = fetches.buffer_unordered(REQUESTS_AT_ONCE).collect().await;

    let mut gone = BTreeMap::new();
    if prune {
        let applied = current
            .items
            .iter()
            .filter(|it| it.group != Group::LeftOver);
        let kept: HashSet<_> = applied.map(Item::identity).collect();
        for (place, items) in &wanted {
            let [group, kind, namespace, _] = items[0].identity();
            let shelf = live.get(place).into_iter().flatten().flatten();
            let left = shelf.filter(|(name, _)| !kept.contains(&[group, kind, namespace, name]));
            for item in left.filter_map(|(_, text)| pruned(text, items[0], rules)) {
                gone.insert(
                    item.identity().map(String::from),
                    Job::deletion(item, &current.broken),
                );
            }
        }
    }
    drop(wanted);

    let repeats = jobs::repeats(&current.items);
    let jobs = current
        .items
        .into_iter()
        .zip(repeats)
        .map(|(item, repeat)| {
            let mut job = Job::new(item, Write::Create);
            let item = &job.item;
            let shelf = resource_of(item).and_then(|it| live.get(&(it, item.namespace.clone())));
            let mut doubt = None;
            match (served.get(&item.kind), shelf) {
                (Some(Err(error)), _) | (_, Some(Err(error))) => {
                    job.write = Write::Unknown(error.to_string())
                }
                _ if !has_known_name(item) => {
                    doubt = Some("only the cluster knows its name, so it is judged as new")
                }
                (_, Some(Ok(shelf))) => {
                    job.write = shelf
                        .get(item.name())
                        .cloned()
                        .map_or(Write::Create, Write::Apply);
                }
                _ if rules[item.set].schemas().describe(&item.kind).is_none() => {
                    doubt =
                        Some("the cluster does not serve this kind, and no CRD for it is given");
                }
                _ => {}
            }
            if let Write::Apply(text) = &job.write
                && is_crd(&item.kind)
                && let Ok(stored) = serde_json::from_str(text)
            {
                job.breaks = crd_change::breaks(&stored, item.value());
            }
            job.warnings.extend(
                repeat
                    .into_iter()
                    .chain(doubt.map(|it| Finding::own(None, it))),
            );
            job
        });
    jobs.chain(gone.into_values()).collect()
}

fn has_known_name(item: &Item) -> bool {
    item.rendered.is_none() || !(item.name().contains("${") || item.namespace.contains("${"))
}

/// The live object as one to delete, unless it is marked to stay. It lies where `neighbour` does.
fn pruned<'a>(text: &str, neighbour: &Item, rules: &Rules) -> Option<Item<'a>> {
    let object: Value = serde_json::from_str(text).ok()?;
    if !apply::was_applied(&object) {
        return None;
    }
    let document = Cow::Owned(yaml::from_value(LIVE, object));
    let mut item = Item::new(
        document,
        Group::Plain,
        Path::new(LIVE).into(),
        Role::Checked,
    );
    item.set = neighbour.set_at_merge.unwrap_or(neighbour.set);
    item.place(&rules[item.set], None);
    let marks = marks::of(&item, None);
    (!marks.kept && !marks.hook).then_some(item)
}

/// The named objects that exist, and with `prune` all others that were applied.
async fn fetch(
    api: &Api,
    resource: &Resource,
    namespace: &str,
    names: &HashSet<&str>,
    prune: bool,
) -> Result<Shelf, Error> {
    let mut shelf = Shelf::new();
    let mut keep = |objects: Vec<Value>| {
        let is_wanted =
            |it: &&Value| names.contains(it.name()) || (prune && apply::was_applied(it));
        let packed = |it: &Value| (it.name().to_owned(), it.to_string().as_str().into());
        shelf.extend(objects.iter().filter(is_wanted).map(packed));
    };
    if prune || names.len() > FEW {
        api.pages(resource, namespace, Filter::ALL, keep).await?;
    } else {
        for name in names {
            keep(Vec::from_iter(api.get(resource, namespace, name).await?));
        }
    }
    Ok(shelf)
}
