//! The kind and the field that are asked about.

use std::fmt;

use anyhow::{anyhow, bail};
use holdfast_core::{Gvk, Pattern, Segment, nearest};
use holdfast_policy::PolicySet;

/// What kubectl takes for the built-in kinds.
const SHORT_NAMES: [(&str, &str); 23] = [
    ("cj", "cronjobs"),
    ("cm", "configmaps"),
    ("crd", "customresourcedefinitions"),
    ("crds", "customresourcedefinitions"),
    ("csr", "certificatesigningrequests"),
    ("deploy", "deployments"),
    ("ds", "daemonsets"),
    ("hpa", "horizontalpodautoscalers"),
    ("ing", "ingresses"),
    ("netpol", "networkpolicies"),
    ("no", "nodes"),
    ("ns", "namespaces"),
    ("pc", "priorityclasses"),
    ("pdb", "poddisruptionbudgets"),
    ("po", "pods"),
    ("pv", "persistentvolumes"),
    ("pvc", "persistentvolumeclaims"),
    ("quota", "resourcequotas"),
    ("rs", "replicasets"),
    ("sa", "serviceaccounts"),
    ("sc", "storageclasses"),
    ("sts", "statefulsets"),
    ("svc", "services"),
];

pub struct Subject {
    /// Without a version, if only policies know the kind.
    pub kind: Gvk,
    pub resource: String,
    path: Pattern,
}

/// Where a rule's field lies, seen from the one in question.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Relation {
    /// It is that field, or holds it.
    Holds,
    Within,
}

impl Subject {
    pub fn find(set: &PolicySet, text: &str, api_version: Option<&str>) -> anyhow::Result<Self> {
        let (name, path) = text.split_once('.').unwrap_or((text, "."));
        let path = path
            .parse()
            .map_err(|cause| anyhow!("{path:?} is no path: {cause}"))?;
        let (kind, resource) = kind_called(set, name, api_version)?;
        let subject = Self {
            kind,
            resource,
            path,
        };
        let names: Vec<_> = subject.names().collect();
        if let Some(Err(missing)) = set.schemas().find_field(&subject.kind, &names) {
            let (above, name) = (names[..missing.depth].join("."), names[missing.depth]);
            let known = missing.known.iter().map(String::as_str);
            let place = if above.is_empty() {
                above
            } else {
                format!(" in {above}")
            };
            bail!(
                "{} has no field {name:?}{place}{}",
                subject.kind.kind,
                suggestion(name, known)
            );
        }
        Ok(subject)
    }

    /// As in `kubectl explain`, lists are stepped through without a word.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.path.0.iter().filter_map(Segment::name)
    }

    pub fn relation(&self, rule: &Pattern) -> Option<Relation> {
        let mut asked = self
            .path
            .0
            .iter()
            .filter(|it| it.name().is_some())
            .peekable();
        for segment in &rule.0 {
            match segment.name() {
                Some(_) if asked.peek().is_none() => return Some(Relation::Within),
                Some(name) if asked.next()?.name() != Some(name) => return None,
                Some(_) => {}
                // `[*]` takes a map's values too, and then the question names the key.
                None => drop(asked.next_if(|it| matches!(it, Segment::Key(_)))),
            }
        }
        Some(Relation::Holds)
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.path.0.is_empty() {
            write!(f, "A {}", self.kind.kind)
        } else {
            write!(f, "{} of a {}", self.path, self.kind.kind)
        }
    }
}

fn kind_called(
    set: &PolicySet,
    name: &str,
    api_version: Option<&str>,
) -> anyhow::Result<(Gvk, String)> {
    let described = set
        .schemas()
        .kinds()
        .into_iter()
        .map(|(kind, info)| (kind, info.resource));
    let guarded = set.field_policies().iter().map(|policy| {
        let target = &policy.target;
        let (group, kind) = (target.group.clone(), target.kind.clone());
        (
            Gvk {
                group,
                kind,
                version: String::new(),
            },
            target.resource.clone(),
        )
    });
    let all: Vec<_> = described.chain(guarded).collect();
    let name = name.to_ascii_lowercase();
    let short = SHORT_NAMES.iter().find(|(short, _)| *short == name);
    let name = short.map_or(name.as_str(), |(_, resource)| resource);
    let wanted = api_version.map(|it| Gvk::new(it, ""));
    let fits = |(kind, resource): &&(Gvk, String)| {
        (kind.kind.eq_ignore_ascii_case(name) || resource == name)
            && wanted.as_ref().is_none_or(|it| {
                it.group == kind.group && ["", &it.version].contains(&kind.version.as_str())
            })
    };
    let found: Vec<_> = all.iter().filter(fits).collect();
    let Some(&first) = found.first() else {
        let known: Vec<_> = all
            .iter()
            .map(|(it, _)| it.kind.to_ascii_lowercase())
            .collect();
        bail!(
            "no built-in kind, CRD or policy is called {name:?}{}; give a CRD with --crds, or a policy with --policies",
            suggestion(name, known.iter().map(String::as_str))
        );
    };
    // As in kubectl, the core group has the first claim to a name.
    if let Some(&core) = found.iter().find(|(it, _)| it.group.is_empty()) {
        return Ok(core.clone());
    }
    if let Some((other, _)) = found.iter().find(|(it, _)| it.group != first.0.group) {
        bail!(
            "both {} and {} have a {}; choose with --api-version GROUP/VERSION",
            first.0.group,
            other.group,
            other.kind
        );
    }
    Ok(first.clone())
}

fn suggestion<'a>(given: &str, known: impl Iterator<Item = &'a str>) -> String {
    nearest(given, known)
        .filter(|it| *it != given)
        .map(|it| format!(" (did you mean {it:?}?)"))
        .unwrap_or_default()
}
