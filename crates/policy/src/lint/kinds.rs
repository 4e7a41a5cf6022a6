//! The kinds that are known to exist: the built-in ones and those of the given CRDs.

use std::cell::OnceCell;
use std::collections::HashMap;

use holdfast_apiserver as apiserver;
use holdfast_core::Loose;
use holdfast_yaml::Document;
use serde_json::Value;

pub(super) struct Kind<'a> {
    pub name: String,
    pub resource: String,
    pub namespaced: bool,
    /// The served versions, each with its schema. That of a built-in kind is null.
    pub versions: Vec<(String, &'a Value)>,
    pub built_in: bool,
}

pub(super) struct Kinds<'a> {
    crds: &'a [Document],
    by_group: OnceCell<HashMap<String, Vec<Kind<'a>>>>,
}

impl<'a> Kinds<'a> {
    pub fn new(crds: &'a [Document]) -> Self {
        Self {
            crds,
            by_group: OnceCell::new(),
        }
    }

    pub fn in_group(&self, group: &str) -> &[Kind<'a>] {
        self.by_group().get(group).map_or(&[], Vec::as_slice)
    }

    /// The first group, by name, that has such a built-in resource.
    pub fn built_in_group_of(&self, resource: &str) -> Option<&str> {
        let has_it = |kinds: &[Kind]| {
            kinds
                .iter()
                .any(|kind| kind.built_in && kind.resource == resource)
        };
        self.by_group()
            .iter()
            .filter(|(_, kinds)| has_it(kinds))
            .map(|(group, _)| group.as_str())
            .min()
    }

    /// A group that has the kind, if `written` is a slip for it. Unrelated groups share kinds too.
    pub fn group_meant(&self, written: &str, kind: &str) -> Option<&str> {
        let is_slip = |group: &&str| match written {
            "core" | "v1" => group.is_empty(),
            _ => {
                written.is_empty()
                    || strsim::levenshtein(written, group) <= 2
                    || group
                        .strip_prefix(written)
                        .is_some_and(|rest| rest.starts_with('.'))
            }
        };
        let groups = self.by_group().iter();
        let having_it = groups.filter(|(_, kinds)| kinds.iter().any(|it| it.name == kind));
        having_it
            .map(|(group, _)| group.as_str())
            .filter(is_slip)
            .min()
    }

    fn by_group(&self) -> &HashMap<String, Vec<Kind<'a>>> {
        self.by_group.get_or_init(|| {
            let mut groups = HashMap::<_, Vec<Kind>>::new();
            // Reversed, because the later of two CRDs of a kind is the one in force.
            let custom = self.crds.iter().rev().map(|crd| of_crd(&crd.value["spec"]));
            for (group, kind) in built_in().chain(custom) {
                let kinds = groups.entry(group).or_default();
                match kinds.iter_mut().find(|known| known.name == kind.name) {
                    Some(known) if kind.built_in => known.versions.extend(kind.versions),
                    Some(_) => {}
                    None => kinds.push(kind),
                }
            }
            groups
        })
    }
}

fn built_in<'a>() -> impl Iterator<Item = (String, Kind<'a>)> {
    apiserver::built_in_kinds().map(|(gvk, info)| {
        let kind = Kind {
            name: gvk.kind,
            resource: info.resource,
            namespaced: info.namespaced,
            versions: vec![(gvk.version, &Value::Null)],
            built_in: true,
        };
        (gvk.group, kind)
    })
}

fn of_crd(spec: &Value) -> (String, Kind<'_>) {
    let served = spec["versions"]
        .items()
        .iter()
        .filter(|version| version["served"] == true);
    let kind = Kind {
        name: spec["names"]["kind"].text().into(),
        resource: spec["names"]["plural"].text().into(),
        namespaced: spec["scope"] == "Namespaced",
        versions: served
            .map(|it| (it["name"].text().into(), &it["schema"]["openAPIV3Schema"]))
            .collect(),
        built_in: false,
    };
    (spec["group"].text().into(), kind)
}
