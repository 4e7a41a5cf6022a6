//! Who set a stored value: an earlier apply, which may take it back, or someone else.

use holdfast_core::{ApplyMode, Loose, Object};
use serde_json::Value;

use super::annotation::LAST_APPLIED;

/// The field managers that are known to apply manifests server-side.
const APPLIERS: [&str; 5] = [
    "kubectl",
    "kustomize-controller",
    "helm-controller",
    "argocd-controller",
    "helm",
];

/// For one value, and all below it.
#[derive(Default)]
pub struct Past<'a> {
    /// What the earlier manifest had here.
    pub applied: Option<&'a Value>,
    /// The field sets of server-side appliers, and of every other manager.
    own: Vec<&'a Value>,
    others: Vec<&'a Value>,
}

/// What becomes of a stored value that the manifest does not have.
pub enum Fate {
    Stays,
    Goes,
    /// Others own some of it, so only the applier's parts go.
    Shared,
}

pub fn was_applied(live: &Value) -> bool {
    let managers = live["metadata"]["managedFields"].items();
    live.annotation(LAST_APPLIED).is_some() || managers.iter().any(is_applier)
}

fn is_applier(entry: &Value) -> bool {
    entry["operation"] == "Apply"
        && entry["subresource"].is_null()
        && APPLIERS.iter().any(|name| entry["manager"] == *name)
}

/// Tells a pipeline's own field manager from a controller: no other owns as much of the manifest.
fn author<'a>(managers: &'a [Value], manifest: &Value) -> Option<&'a Value> {
    let writers = managers.iter().filter(|it| it["subresource"].is_null());
    let mut shares: Vec<_> = writers
        .map(|it| (fields_owned(&it["fieldsV1"], manifest), it))
        .collect();
    shares.sort_by_key(|(share, _)| *share);
    match shares[..] {
        [.., (second, _), (first, _)] if first == second => None,
        // Helm 3 updates, and keeps its earlier manifest elsewhere.
        [.., (_, entry)] if entry["operation"] == "Apply" || entry["manager"] == "helm" => {
            Some(entry)
        }
        _ => None,
    }
}

fn fields_owned(set: &Value, manifest: &Value) -> usize {
    let Value::Object(fields) = manifest else {
        return 1;
    };
    let owned = |(name, value)| Some(fields_owned(set.get(format!("f:{name}"))?, value));
    fields.iter().filter_map(owned).sum()
}

impl<'a> Past<'a> {
    pub fn of_manifest(applied: &'a Value) -> Self {
        Self {
            applied: Some(applied),
            ..Self::default()
        }
    }

    /// Goes by the record that this mode keeps, and for want of one by the other's.
    pub fn of_live(
        managers: &'a Value,
        last_applied: &'a Value,
        manifest: &Value,
        mode: ApplyMode,
    ) -> Self {
        let managers = managers.items();
        let has_applier = managers.iter().any(is_applier);
        if !last_applied.is_null() && (mode != ApplyMode::Server || !has_applier) {
            return Self::of_manifest(last_applied);
        }
        let author = author(managers, manifest).filter(|_| !has_applier);
        let (own, others) = (managers.iter()).partition(|it| is_applier(it) || Some(*it) == author);
        let sets = |entries: Vec<&'a Value>| entries.iter().map(|it| &it["fieldsV1"]).collect();
        Self {
            applied: None,
            own: sets(own),
            others: sets(others),
        }
    }

    pub fn fate(&self) -> Fate {
        match (self.applied, self.own.is_empty(), self.others.is_empty()) {
            (Some(_), ..) | (_, false, true) => Fate::Goes,
            (_, false, false) => Fate::Shared,
            (_, true, _) => Fate::Stays,
        }
    }

    pub fn was_null(&self, name: &str) -> bool {
        self.applied.and_then(|it| it.get(name)) == Some(&Value::Null)
    }

    pub fn field(&self, name: &str) -> Self {
        let applied = self.applied.and_then(|it| it.get(name));
        self.below(|| format!("f:{name}"), applied.filter(|it| !it.is_null()))
    }

    /// `member` gives the part's name in a field set.
    pub fn below(&self, member: impl FnOnce() -> String, applied: Option<&'a Value>) -> Self {
        if self.own.is_empty() {
            return Self {
                applied,
                ..Self::default()
            };
        }
        let member = member();
        let narrow = |sets: &[&'a Value]| sets.iter().filter_map(|set| set.get(&member)).collect();
        Self {
            applied,
            own: narrow(&self.own),
            others: narrow(&self.others),
        }
    }
}
