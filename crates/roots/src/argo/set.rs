//! The Applications that an ApplicationSet makes.

use std::collections::HashSet;

use holdfast_core::{Identity, Loose, Object as _};
use serde_json::{Value, json};

use super::generators::Generators;
use super::template::{Syntax, fill};
use crate::declared::Declared;
use crate::failure::{Failure, Result};
use crate::root::{Object, Prune, Root};
use crate::values::{Grow, merge};
use crate::work::{Context, Work};

/// A root whose objects are the Applications. Generators that failed leave the others' standing.
pub fn expand(context: &Context, declared: &Declared) -> (Root, Option<Root>) {
    let (mut work, mut root) = (Work::default(), declared.root());
    root.namespace = Some(declared.namespace.clone());
    let spec = work.unknowns.hide(&declared.object)["spec"].take();
    let mut generators = Generators {
        context,
        declared,
        inputs: &mut work.inputs,
        syntax: Syntax::of(&spec),
    };
    let (mut objects, mut failure) = (Vec::new(), None);
    for generator in spec["generators"].items() {
        match applications(&mut generators, generator, &spec) {
            Ok(made) => objects.extend(
                made.into_iter()
                    .map(|it| Object::new(it, Some(&declared.file))),
            ),
            Err(cause) => failure = failure.or(Some(cause)),
        }
    }
    let mut names = HashSet::new();
    if let Some(twin) = objects
        .iter()
        .find(|it| !names.insert(Identity::of(it.value())))
    {
        let message = format!("it makes two Applications named {}", twin.value().name());
        failure = Some(Failure::broken(message));
    }
    let deletes =
        !["create-only", "create-update"].contains(&spec["syncPolicy"]["applicationsSync"].text());
    root.prune = Prune::when(deletes && failure.is_none());
    root.prune_when_gone = Prune::Yes;
    let failed = failure.map(|failure| {
        let mut own = Work::default();
        own.inputs.setting(&spec);
        work.inputs
            .files
            .iter()
            .for_each(|it| _ = own.inputs.read(it));
        own.unknowns = work.unknowns.clone();
        declared.root().finish(context, own, Err(failure))
    });
    (root.finish(context, work, Ok(objects)), failed)
}

fn applications(
    generators: &mut Generators,
    generator: &Value,
    spec: &Value,
) -> Result<Vec<Value>> {
    let rows = generators.rows(generator, 0)?;
    let mut template = json!({"template": spec["template"], "patch": spec["templatePatch"]});
    for (_, settings) in generator
        .entries()
        .filter(|(_, it)| it["template"].is_object())
    {
        override_with(&mut template["template"], &settings["template"]);
    }
    let filled = fill(
        &generators.context.tools,
        generators.syntax,
        &template,
        &rows,
    )?;
    let application = |mut filled: Value| {
        let mut application = json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Application"});
        for key in ["metadata", "spec"] {
            application[key] = filled.slot("template").slot(key).take();
        }
        let patch = holdfast_yaml::parse_value(filled["patch"].text());
        let patch = patch.map_err(|cause| Failure::broken(format!("in templatePatch, {cause}")))?;
        if patch.is_object() {
            json_patch::merge(&mut application, &patch);
        }
        let finalizers = application.slot("metadata").slot("finalizers");
        if finalizers.items().is_empty()
            && spec["syncPolicy"]["preserveResourcesOnDeletion"] != true
        {
            *finalizers = json!(["resources-finalizer.argocd.argoproj.io"]);
        }
        Ok(application)
    };
    filled.into_iter().map(application).collect()
}

/// A generator's own template must have some fields, and leaves them empty to keep the set's.
fn override_with(template: &mut Value, over: &Value) {
    match over {
        Value::Object(fields) => fields
            .iter()
            .for_each(|(key, it)| override_with(template.slot(key), it)),
        _ if over.is_null() || over == "" => {}
        _ => merge(template, over),
    }
}
