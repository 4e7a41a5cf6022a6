//! What Flux and Argo CD write into a kustomization before they build it.

use std::path::Path;

use holdfast_core::Loose;
use holdfast_source::Tree;
use serde_json::{Value, json};

use crate::values::{Grow, merge, printed};

/// `spec` is a Flux Kustomization's.
pub fn as_flux(kustomization: &mut Value, spec: &Value) {
    copy(kustomization, "namespace", &spec["targetNamespace"]);
    for key in ["namePrefix", "nameSuffix"] {
        copy(kustomization, key, &spec[key]);
    }
    if !spec["buildMetadata"].items().is_empty() {
        *kustomization.slot("buildMetadata") = spec["buildMetadata"].clone();
    }
    add_patches_and_images(kustomization, spec);
}

/// Only the keys that Flux knows are taken, so no patch can name a file.
pub fn add_patches_and_images(kustomization: &mut Value, settings: &Value) {
    for key in ["patchesStrategicMerge", "patchesJson6902", "patches"] {
        let patches = settings[key].items().iter().map(|it| match key {
            "patchesStrategicMerge" => json!({"patch": it.to_string()}),
            _ => json!({"patch": printed(&it["patch"]), "target": it["target"]}),
        });
        kustomization.slot("patches").append(patches);
    }
    for image in settings["images"].items() {
        let entry = entry_named(kustomization.slot("images"), image["name"].text());
        copy(entry, "newName", &image["newName"]);
        if image["newTag"]
            .given()
            .or(image["digest"].given())
            .is_some()
        {
            for key in ["newTag", "digest"] {
                *entry.slot(key) = image[key].text().into();
            }
        }
    }
}

/// Flux and Argo CD spell this alike.
pub fn add_components(kustomization: &mut Value, settings: &Value, tree: &Tree, folder: &Path) {
    let is_wanted = |named: &&str| {
        settings["ignoreMissingComponents"] != true || tree.find(&folder.join(named)).is_ok()
    };
    let components = settings["components"].texts().filter(is_wanted);
    (kustomization.slot("components")).append(components.map(Into::into));
}

/// `settings` is an Application's `source.kustomize`.
pub fn as_argo_cd(kustomization: &mut Value, settings: &Value) {
    for key in ["namespace", "namePrefix", "nameSuffix"] {
        copy(kustomization, key, &settings[key]);
    }
    for image in settings["images"].texts() {
        set_image(kustomization.slot("images"), image);
    }
    for replicas in settings["replicas"].items() {
        let count = printed(&replicas["count"]).parse::<i64>().ok();
        let entry = entry_named(kustomization.slot("replicas"), replicas["name"].text());
        *entry.slot("count") = count.map_or(replicas["count"].clone(), Into::into);
    }
    if let labels @ Value::Object(_) = &settings["commonLabels"] {
        if settings["labelWithoutSelector"] == true {
            let in_templates = settings["labelIncludeTemplates"] == true;
            let entry = json!({"pairs": labels, "includeTemplates": in_templates});
            kustomization.slot("labels").append([entry]);
        } else {
            merge(kustomization.slot("commonLabels"), labels);
        }
    }
    if let annotations @ Value::Object(_) = &settings["commonAnnotations"] {
        merge(kustomization.slot("commonAnnotations"), annotations);
    }
    (kustomization.slot("patches")).append(settings["patches"].items().iter().cloned());
}

/// As `kustomize edit set image [NAME=]IMAGE[:TAG][@DIGEST]`, where `*` keeps a part as it is.
fn set_image(images: &mut Value, text: &str) {
    let (name, image) = text.split_once('=').unwrap_or(("", text));
    let (image, digest) = image.split_once('@').unwrap_or((image, ""));
    let (image, tag) = (image.rsplit_once(':'))
        .filter(|(_, tag)| !tag.contains('/'))
        .unwrap_or((image, ""));
    let (name, new_name) = if name.is_empty() {
        (image, "")
    } else {
        (name, image)
    };
    let entry = entry_named(images, name);
    for (key, part) in [("newName", new_name), ("newTag", tag), ("digest", digest)] {
        if part != "*" {
            *entry.slot(key) = part.into();
        }
    }
}

fn entry_named<'a>(list: &'a mut Value, name: &str) -> &'a mut Value {
    let found = list.items().iter().position(|it| it["name"] == name);
    let index = found.unwrap_or_else(|| {
        list.append([json!({"name": name})]);
        list.items().len() - 1
    });
    &mut list[index]
}

fn copy(into: &mut Value, key: &str, value: &Value) {
    if value.given().is_some() {
        *into.slot(key) = value.clone();
    }
}
