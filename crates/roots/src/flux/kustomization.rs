//! A Flux Kustomization. It is built first and substituted later, since its variables may come
//! from what another one builds.

use std::path::Path;
use std::sync::Arc;

use holdfast_core::{Gvk, Loose, Object as _, Selector};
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
            let mut all = Vec::new();
            for (text, objects) in built.texts().zip(self.objects) {
                all.extend(substituted(&built, text, objects, &variables, work)?);
            }
            if self.declared.is_guess && !variables.are_used() {
                all.iter_mut().for_each(unknown::mark_variables);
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
    let text = variables
        .substitute(text, &mut work.unknowns)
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
    work.inputs.setting(&text);
    Ok(built.read(&text, &mut work.problems))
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
