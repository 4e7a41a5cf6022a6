//! An Application: its destination, its sync policy and its sources.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use holdfast_core::{ApplyMode, Gvk, Identity, Loose, Object as _};
use holdfast_source::Tree;
use serde_json::Value;

use super::environment::Environment;
use super::{OWN_CLUSTER, directory, jq, revision};
use crate::declared::Declared;
use crate::failure::{Cause, Failure, Result};
use crate::helm::{CHART_FILE, Chart};
use crate::inputs::find_folder;
use crate::kustomize::{self, Manner, Request};
use crate::root::{Object, Prune, Root};
use crate::tools::{RemoteChart, url};
use crate::unknown;
use crate::values::{pointed_at, printed};
use crate::work::{Context, Work};

const FINALIZER: &str = "resources-finalizer.argocd.argoproj.io";

/// The cluster that it deploys to, if that is not Argo CD's own.
fn destination(spec: &Value) -> Option<&str> {
    let named = ["name", "server"]
        .iter()
        .find_map(|it| spec["destination"][it].given())?;
    let is_own = named == OWN_CLUSTER || named.contains("://kubernetes.default");
    (!is_own).then(|| named.trim_end_matches('/'))
}

pub fn application(context: &Context, declared: &Declared) -> Root {
    let (mut work, mut root) = (Work::default(), declared.root());
    let object = work.unknowns.hide(&declared.object);
    let (spec, policy) = (&object["spec"], &object["spec"]["syncPolicy"]);
    let has = |option: &str| policy["syncOptions"].texts().any(|it| it == option);
    root.cluster = Some(
        destination(declared.spec())
            .unwrap_or(&declared.cluster)
            .into(),
    );
    root.namespace = spec["destination"]["namespace"].given().map(Into::into);
    if has("Replace=true") {
        root.apply = ApplyMode::Helm;
    } else if has("ServerSideApply=true") {
        root.apply = ApplyMode::Server;
    }
    let automated = &policy["automated"];
    root.prune = Prune::when(
        automated["prune"] == true && automated["enabled"] != false && !has("Prune=false"),
    );
    let cascades = object["metadata"]["finalizers"]
        .texts()
        .any(|it| it.starts_with(FINALIZER));
    root.prune_when_gone = Prune::when(cascades && !has("Delete=false"));

    let single = spec
        .get("source")
        .or(spec["sourceHydrator"].get("drySource"));
    let sources = match spec["sources"].items() {
        [] => single.map_or(&[][..], std::slice::from_ref),
        several => several,
    };
    work.inputs.setting(Value::from(sources));
    let mut renderer = Renderer {
        context,
        declared,
        work: &mut work,
        application: &object,
        sources,
    };
    // Each source is rendered even after another has failed, so that its files are accounted for.
    let rendered: Vec<_> = sources.iter().map(|it| renderer.source(it)).collect();
    if sources.iter().filter(|it| !is_only_a_reference(it)).count() > 1 {
        work.release = None;
    }
    let objects = rendered
        .into_iter()
        .collect::<Result<Vec<_>>>()
        .map(|lists| {
            let mut objects = last_of_each(lists.into_iter().flatten().collect());
            if has("RespectIgnoreDifferences=true") {
                objects.iter_mut().for_each(|it| mark_ignored(it, spec));
            }
            objects
        });
    root.finish(context, work, objects)
}

pub struct Renderer<'a> {
    pub context: &'a Context,
    pub declared: &'a Declared,
    pub work: &'a mut Work,
    /// With stand-ins.
    pub application: &'a Value,
    pub sources: &'a [Value],
}

impl Renderer<'_> {
    fn source(&mut self, source: &Value) -> Result<Vec<Object>> {
        let address = source["repoURL"].text();
        if is_only_a_reference(source) {
            return Ok(Vec::new());
        } else if source["chart"].given().is_some() || address.starts_with("oci://") {
            let (name, version) = (
                source["chart"].text(),
                source.get("targetRevision").map(printed),
            );
            let remote = match address.split_once("://") {
                Some(("oci", _)) if address.ends_with(&format!("/{name}")) => (address.into(), ""),
                Some(_) => (address.into(), name),
                None => (format!("oci://{address}"), name),
            };
            let remote = RemoteChart::new(&remote.0, remote.1, &version.unwrap_or_default());
            let chart = Chart::fetch(&self.context.tools, &remote);
            return self.chart(chart, None, source);
        }
        let tree = self.tree(source).map_err(|mut failure| {
            // Manifests in a private repository are for its own pull requests to check.
            if failure.cause == Cause::Broken && source.get("helm").is_none() {
                failure.cause = Cause::NeedsCluster;
            }
            failure
        })?;
        let folder = find_folder(&tree, Path::new(""), source["path"].text())?;
        let source = &self.with_overrides(source, &tree, &folder)?;
        let is_explicit =
            |key| source[key].is_object() && (key == "plugin" || !is_zero(&source[key]));
        let is_unsaid = !["kustomize", "helm", "directory"]
            .into_iter()
            .any(is_explicit);
        if is_explicit("plugin") {
            tree.files(&folder)
                .for_each(|(_, file)| _ = self.work.inputs.read(file));
            Err(Failure::broken(
                "it needs a plugin, and holdfast runs none; name its folder as a root in holdfast.yaml, or exclude it",
            ))
        } else if is_explicit("kustomize")
            || (is_unsaid && kustomize::file_in(&tree, &folder).is_some())
        {
            self.kustomization(&tree, &folder, source)
        } else if is_explicit("helm")
            || (is_unsaid && tree.file(&folder.join(CHART_FILE)).is_some())
        {
            let chart = Chart::load(&self.context.tools, &mut self.work.inputs, &tree, &folder);
            self.chart(chart, Some((&tree, &folder)), source)
        } else {
            directory::read(self.work, &tree, &folder, &source["directory"])
        }
    }

    pub fn tree(&self, source: &Value) -> Result<Arc<Tree>> {
        let (address, revision) = (
            source["repoURL"].text(),
            revision(&source["targetRevision"]),
        );
        if self.context.is_this_repository(address) {
            return Ok(Arc::clone(self.context.tree_at(&revision, self.declared)));
        }
        if url::anonymous(address).is_none() {
            return Err(Failure::new(
                Cause::NeedsCluster,
                format!("only the cluster can read {address}"),
            ));
        }
        self.context.tools.fetch_repository(address, revision)
    }

    /// Files in the source's folder may patch its settings.
    fn with_overrides(&mut self, source: &Value, tree: &Tree, folder: &Path) -> Result<Value> {
        let mut source = source.clone();
        for name in [
            ".argocd-source".into(),
            format!(".argocd-source-{}", self.application.name()),
        ] {
            if let Some(file) = tree.file(&folder.join(name + ".yaml"))
                && let patch @ Value::Object(_) = self.work.inputs.read_value(file)?
            {
                json_patch::merge(&mut source, &patch);
            }
        }
        Ok(source)
    }

    fn kustomization(
        &mut self,
        tree: &Arc<Tree>,
        folder: &Path,
        source: &Value,
    ) -> Result<Vec<Object>> {
        let environment = Environment::of(self.application, source, &mut self.work.unknowns);
        let mut settings = source["kustomize"].clone();
        let has_annotations = settings["commonAnnotationsEnvsubst"] == true;
        for key in ["images", "commonLabels"]
            .into_iter()
            .chain(has_annotations.then_some("commonAnnotations"))
        {
            if let Some(value) = settings.get_mut(key) {
                crate::values::rewrite_texts(value, &mut |it| {
                    it.contains('$').then(|| environment.expand(it))
                });
            }
        }
        let edit = |kustomization: &mut Value| {
            kustomize::as_argo_cd(kustomization, &settings);
            kustomize::add_components(kustomization, &settings, tree, folder);
        };
        let request = Request {
            tree,
            folder,
            manner: Manner::usual(self.context),
            edit: &edit,
        };
        Ok(kustomize::build(self.context, self.work, &request)?.objects(&mut self.work.problems))
    }
}

/// Argo CD drops such settings before it decides what kind of source it has.
fn is_zero(settings: &Value) -> bool {
    match settings {
        Value::Object(members) => members.values().all(is_zero),
        Value::Array(items) => items.is_empty(),
        scalar => scalar.is_null() || *scalar == false || *scalar == "",
    }
}

fn is_only_a_reference(source: &Value) -> bool {
    source["ref"].given().is_some() && source["path"].given().or(source["chart"].given()).is_none()
}

/// Of an object that is given twice, Argo CD takes the last.
fn last_of_each(mut objects: Vec<Object>) -> Vec<Object> {
    let mut seen = HashSet::new();
    objects.reverse();
    objects.retain(|it| it.value().name().is_empty() || seen.insert(Identity::of(it.value())));
    objects.reverse();
    objects
}

/// The cluster's values of these fields are written into the manifest before it is applied.
fn mark_ignored(object: &mut Object, spec: &Value) {
    let value = &object.document.value;
    let namespace = value["metadata"]["namespace"].given();
    let namespace = namespace.unwrap_or(spec["destination"]["namespace"].text());
    for rule in spec["ignoreDifferences"].items() {
        let fits = |key: &str, text: &str| [text, "*"].contains(&rule[key].text());
        let may_fit = |key: &str, text: &str| rule[key].given().is_none_or(|it| it == text);
        if fits("group", &Gvk::of(value).group)
            && fits("kind", value.kind())
            && may_fit("name", value.name())
            && may_fit("namespace", namespace)
        {
            let queried = rule["jqPathExpressions"]
                .texts()
                .flat_map(|it| jq::paths(it, value));
            let pointed = rule["jsonPointers"].texts().map(|it| pointed_at(value, it));
            unknown::add(&mut object.unknown, queried.chain(pointed));
        }
    }
}
