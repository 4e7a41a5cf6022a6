//! What Flux does to a release's objects. It passes them through kustomize, which is stricter than Helm.
//!
//! `spec` is the HelmRelease's, and null for any other release.

use std::collections::HashSet;

use holdfast_core::{FieldPath, Identity, Loose, Object as _};
use serde_json::Value;

use crate::failure::Result;
use crate::root::Object;
use crate::tools::Tools;
use crate::unknown::has_stand_in;
use crate::{flux, kustomize};

const REPEATED_KEY: &str = "Flux refuses a key that is given twice";
const REPEATED_OBJECT: &str = "Flux refuses a release that has this object twice";

fn is_passed(spec: &Value, object: &Object) -> bool {
    !spec.is_null()
        && !object.marks.outside_release
        && object.value().annotation("helm.sh/hook").is_none()
}

pub fn refuse_keys(spec: &Value, object: &mut Object, repeated: Vec<FieldPath>) {
    if is_passed(spec, object) {
        let known = repeated
            .into_iter()
            .filter(|it| !has_stand_in(&it.to_string()));
        object.refusals.extend(known.map(|it| (it, REPEATED_KEY)));
    }
}

pub fn run(tools: &Tools, spec: &Value, objects: Vec<Object>) -> Result<Vec<Object>> {
    let (mut objects, mut apart): (Vec<_>, Vec<_>) =
        objects.into_iter().partition(|it| is_passed(spec, it));
    let mut seen = HashSet::new();
    for object in &mut objects {
        let value = object.value();
        if !seen.insert((value.api_version().to_owned(), Identity::of(value))) {
            let field = FieldPath::of_fields(&["metadata", "name"]);
            object.refusals.push((field, REPEATED_OBJECT));
        }
    }
    for renderer in spec["postRenderers"].items() {
        if !objects.is_empty() && renderer["kustomize"].is_object() {
            objects = kustomize::patch(tools, objects, &renderer["kustomize"])?;
        }
    }
    flux::add_common_metadata(&mut objects, spec);
    apart.append(&mut objects);
    Ok(apart)
}
