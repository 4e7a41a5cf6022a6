//! What an object's marks tell the tool that applies it, also where that tool is not known.

use holdfast_core::Object;
use holdfast_roots::{Marks, Owner, Recreate};
use serde_json::Value;

use super::side::Item;

const RECREATE: &str = "holdfast.dev/recreate";
const ARGO_OPTIONS: &str = "argocd.argoproj.io/sync-options";

/// Flux and Argo CD read some marks from the `stored` object too.
pub fn of(item: &Item, stored: Option<&Value>) -> Marks {
    let mut marks = match (item.rendered, stored) {
        (Some((root, object)), Some(stored)) => root.marks(object, stored),
        (Some((_, object)), None) => object.marks,
        (None, _) => Marks::default(),
    };
    let object = item.value();
    if item
        .root()
        .is_none_or(|root| root.owner == Owner::Kustomize)
    {
        let is_live = |stored: &&Value| stored["metadata"]["uid"].is_string();
        let live = stored.filter(is_live);
        heed_any_tool(object, live, &mut marks);
    }
    if object.annotation(RECREATE) == Some("true") {
        marks.recreate = marks.recreate.max(Recreate::Always);
    }
    marks
}

/// Whoever wrote a tool's mark has that tool apply the object.
fn heed_any_tool(object: &Value, live: Option<&Value>, marks: &mut Marks) {
    let either = |test: &dyn Fn(&Value) -> bool| test(object) || live.is_some_and(test);
    let argo = |option| {
        either(&|it| {
            let options = it.annotation(ARGO_OPTIONS).unwrap_or_default();
            options.split(',').any(|it| it.trim() == option)
        })
    };
    let flux = |key, value| {
        either(&|it| {
            let mut found = ["annotations", "labels"].into_iter();
            found.any(|map| {
                it["metadata"][map][key]
                    .as_str()
                    .is_some_and(|it| it.eq_ignore_ascii_case(value))
            })
        })
    };
    let metadata = &object["metadata"];
    if metadata.get("annotations").is_none() && metadata.get("labels").is_none() && live.is_none() {
        return;
    }
    marks.hook |= object.annotation("helm.sh/hook").is_some()
        || object
            .annotation("argocd.argoproj.io/hook")
            .is_some_and(|it| it != "Skip");
    marks.kept |= object.annotation("helm.sh/resource-policy") == Some("keep")
        || flux("kustomize.toolkit.fluxcd.io/prune", "disabled")
        || argo("Prune=false");
    if argo("Replace=true") && argo("Force=true") {
        marks.recreate = Recreate::Always;
    } else if flux("kustomize.toolkit.fluxcd.io/force", "enabled") {
        marks.recreate = Recreate::IfRefused;
    }
}
