//! A Flux Kustomization. It is built first and substituted later, since its variables may come
//! from what another one builds.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use holdfast_core::{FieldPath, Gvk, Loose, Object as _, Selector};
use holdfast_source::Tree;
use serde_json::Value;

use super::variables::Variables;
use super::{add_common_metadata, destination};
use crate::declared::{Declared, Referents};
use crate::failure::{Failure, Result};
use crate::inputs::find_folder;
use crate::kustomize::{self, Built, Manner, Request};
use crate::root::{Object, Prune, Root};
use crate::unknown;
use crate::values::pointed_at;
use crate::work::{Context, Work};

const DECRYPT: &str = "kustomize.toolkit.fluxcd.io/decrypt";
const SUBSTITUTE: &str = "kustomize.toolkit.fluxcd.io/substitute";

pub struct Unsubstituted {
    pub declared: Declared,
    /// With stand-ins.
    spec: Value,
    work: Work,
    built: Result<Built>,
    /// Those of each of the build's texts.
    objects: Vec<Vec<Object>>,
}

impl Unsubstituted {
    pub fn build(context: &Context, declared: Declared, source: &Result<Arc<Tree>>) -> Self {
        let mut work = Work::default();
        let spec = work.unknowns.hide(&declared.object)["spec"].take();
        let keys = [
            "path",
            "targetNamespace",
            "namePrefix",
            "nameSuffix",
            "patches",
            "images",
        ];
        for key in keys.into_iter().chain(["components", "commonMetadata"]) {
            work.inputs.setting(&spec[key]);
        }
        let built = source
            .clone()
            .and_then(|tree| build(context, &mut work, &tree, &spec));
        let read = |it: &Built| {
            it.texts()
                .map(|text| it.read(text, &mut Vec::new()))
                .collect()
        };
        Self {
            objects: built.as_ref().map(read).unwrap_or_default(),
            declared,
            spec,
            work,
            built,
        }
    }

    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        self.objects.iter().flatten()
    }

    /// Whether all that its variables come from has been rendered.
    pub fn is_ready(&self, referents: &Referents) -> bool {
        let mut references = self.spec["postBuild"]["substituteFrom"].items().iter();
        references.all(|it| referents.find(&self.declared, it).is_some())
    }

    pub fn destination(&self) -> String {
        destination(&self.declared)
    }

    pub fn finish(mut self, context: &Context, referents: &Referents) -> Root {
        let (spec, work, mut root) = (&self.spec, &mut self.work, self.declared.root());
        root.cluster = Some(destination(&self.declared));
        root.namespace = spec["targetNamespace"].given().map(Into::into);
        root.needs_namespaces = root.namespace.is_none() && !self.declared.is_guess;
        root.force = spec["force"] == true;
        root.prune = Prune::when(spec["prune"] == true);
        root.prune_when_gone = match spec["deletionPolicy"].text() {
            _ if spec["suspend"] == true => Prune::No,
            "Delete" | "WaitForTermination" => Prune::Yes,
            "Orphan" => Prune::No,
            _ => root.prune,
        };
        let variables = Variables::of(
            &self.declared,
            &spec["postBuild"],
            referents,
            work,
            &mut root.trail,
        );
        let objects = self.built.and_then(|built| {
            if let Some(name) = variables.misnamed() {
                // A stray line of a Secret's env file becomes a key too.
                let is_key = name.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c));
                let name = if is_key { name } else { "(hidden)" };
                return Err(Failure::broken(format!(
                    "Flux refuses the variable {name}; a name has only letters, digits and _, and starts with no digit"
                )));
            }
            let mut all = Vec::new();
            for (text, objects) in built.texts().zip(self.objects) {
                all.extend(substituted(&built, text, objects, &variables, work)?);
            }
            if self.declared.is_guess && !variables.are_used() {
                all.iter_mut().for_each(unknown::mark_variables);
            }
            // What nothing here applies may get its decryption from elsewhere.
            let is_final = self.declared.parent.is_some() && !self.declared.is_guess;
            if is_final && spec["decryption"].is_null() {
                all.iter_mut().for_each(refuse_if_encrypted);
            }
            add_common_metadata(&mut all, spec);
            all.iter_mut().for_each(|it| mark_ignored(it, spec));
            Ok(all)
        });
        root.finish(context, self.work, objects)
    }
}

fn build(context: &Context, work: &mut Work, tree: &Arc<Tree>, spec: &Value) -> Result<Built> {
    let folder = find_folder(
        tree,
        Path::new(""),
        spec["path"].text().trim_start_matches('/'),
    )?;
    if tree.top == context.tree.top {
        let ignored = context
            .tree
            .paths(&folder)
            .filter(|it| tree.find(it).is_err());
        work.inputs.skipped.extend(ignored.map(Into::into));
    }
    let edit = |kustomization: &mut Value| {
        kustomize::as_flux(kustomization, spec);
        kustomize::add_components(kustomization, spec, tree, &folder);
    };
    let request = Request {
        tree,
        folder: &folder,
        manner: Manner::Flux,
        edit: &edit,
    };
    kustomize::build(context, work, &request)
}

fn substituted(
    built: &Built,
    text: &str,
    objects: Vec<Object>,
    variables: &Variables,
    work: &mut Work,
) -> Result<Vec<Object>> {
    let Some(first) = objects.first() else {
        return Ok(built.read(text, &mut work.problems));
    };
    let metadata = &first.value()["metadata"];
    let is_exempt = ["labels", "annotations"]
        .iter()
        .any(|it| metadata[it][SUBSTITUTE] == "disabled");
    if is_exempt || !variables.are_used() || !text.contains('$') {
        return Ok(objects);
    }
    let mut unset = BTreeSet::new();
    let rewritten = variables
        .substitute(text, &mut work.unknowns, &mut unset)
        .map_err(|cause| {
            let (kind, name) = (first.value().kind(), first.value().name());
            let failure = Failure::broken(match kind {
                "Secret" => format!("in Secret {name}, Flux can't substitute what follows a `${{`; write `$${{` for the text itself"),
                _ => format!("in {kind} {name}, {cause}"),
            });
            let quoted = cause.split([' ', ';']).find(|it| it.starts_with("${"));
            match &first.origin {
                Some(file) => failure.at_text(file, quoted.unwrap_or("${")),
                None => failure,
            }
        })?;
    work.inputs.setting(&rewritten);
    let mut objects = built.read_rewritten(text, &rewritten, &mut work.problems);
    if let Some(object) = objects.first_mut().filter(|_| !unset.is_empty()) {
        // In a Secret, what looks like a variable may be a part of a password.
        let names = match object.value().kind() {
            "Secret" => "a variable in it".into(),
            _ => Vec::from_iter(unset.iter().map(|it| format!("${{{it}}}"))).join(", "),
        };
        object.warn(format!(
            "nothing sets {names}: kustomize-controller refuses that since 1.9, and left it empty \
             before; write $$ for a literal $"
        ));
    }
    Ok(objects)
}

fn refuse_if_encrypted(object: &mut Object) {
    let value = object.value();
    let is_waived =
        (value.annotation(DECRYPT)).is_some_and(|it| it.eq_ignore_ascii_case("disabled"));
    if value.kind() == "Secret" && value.get("sops").is_some() && !is_waived {
        let message = "it is encrypted with SOPS, and its Flux Kustomization has no decryption";
        (object.refusals).push((FieldPath::of_fields(&["sops"]), message));
    }
}

/// Flux keeps the cluster's values of the fields that `spec.ignore` names.
fn mark_ignored(object: &mut Object, spec: &Value) {
    for rule in spec["ignore"].items() {
        let value = &object.document.value;
        let fits = |key: &str, text: &str| {
            let pattern = rule["target"][key].given();
            pattern.is_none_or(|it| {
                regex::Regex::new(&format!("^(?:{it})$")).is_ok_and(|it| it.is_match(text))
            })
        };
        let selects = |key: &str, map: &str| {
            let selector = rule["target"][key].text().parse::<Selector>();
            selector.is_ok_and(|it| it.matches(value["metadata"][map].as_object()))
        };
        let kind = Gvk::of(value);
        if fits("kind", &kind.kind)
            && fits("group", &kind.group)
            && fits("version", &kind.version)
            && selects("labelSelector", "labels")
            && selects("annotationSelector", "annotations")
            && fits("name", value.name())
            && fits("namespace", value.namespace())
        {
            unknown::add(
                &mut object.unknown,
                rule["paths"].texts().map(|it| pointed_at(value, it)),
            );
        }
    }
}
