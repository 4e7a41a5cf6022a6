//! A HelmRelease.

use std::path::Path;

use holdfast_core::{ApplyMode, Loose};
use holdfast_source::Content;
use holdfast_yaml as yaml;
use ring::digest::{SHA256, digest};
use serde_json::{Value, json};

use super::source::out_of_reach;
use super::{Sources, destination};
use crate::declared::Declared;
use crate::failure::{Failure, Result};
use crate::helm::{Chart, Release};
use crate::inputs::{find_file, find_folder};
use crate::locate::Trail;
use crate::root::{Prune, Root};
use crate::tools::{RemoteChart, hex};
use crate::unknown::has_stand_in;
use crate::values::{Grow, merge, printed};
use crate::work::{Context, Work};

const MAX_NAME: usize = 53;

/// Stands for the twelve digits of a commit or a digest that Flux adds to a chart's version.
const BUILD: &str = "0123456789ab";

/// What helm-controller knows a release by.
pub struct Installation {
    /// Its name, its namespace, and that of Helm's record.
    place: [String; 3],
    chart: String,
    survives_another_chart: bool,
}

impl Installation {
    pub fn replaces(&self, earlier: &Self) -> bool {
        let is_known = |it: &Self| !it.place.iter().any(|it| has_stand_in(it));
        (self.place != earlier.place && is_known(self) && is_known(earlier))
            || (self.chart != earlier.chart && !self.survives_another_chart)
    }
}

pub fn release(context: &Context, sources: &Sources, declared: &Declared) -> Root {
    let (mut work, mut root) = (Work::default(), declared.root());
    let object = work.unknowns.hide(&declared.object);
    let spec = &object["spec"];
    let own_namespace = object["metadata"]["namespace"]
        .given()
        .unwrap_or(&declared.namespace);
    let namespace = spec["targetNamespace"].given().unwrap_or(own_namespace);
    let namespace = if namespace.is_empty() {
        "default"
    } else {
        namespace
    };
    let name = release_name(object["metadata"]["name"].text(), spec);
    root.cluster = Some(destination(declared));
    root.namespace = Some(namespace.into());
    let is_client_side = match spec["upgrade"]["serverSideApply"].text() {
        "enabled" => false,
        "disabled" => true,
        _ => spec["install"]["serverSideApply"] == false,
    };
    if is_client_side {
        root.apply = ApplyMode::Helm;
    }
    root.prune = Prune::Yes;
    root.prune_when_gone = Prune::when(spec["suspend"] != true);
    work.inputs
        .setting(json!([name, spec["postRenderers"], spec["commonMetadata"]]));

    let mut renderer = Renderer {
        context,
        sources,
        declared,
        work: &mut work,
        trail: &mut root.trail,
    };
    let mut release = Release::new(Chart::default(), &name, namespace, context);
    let has_values = renderer.add_values(&mut release, spec);
    let objects = renderer.chart(spec).and_then(|chart| {
        has_values?;
        let storage = spec["storageNamespace"].given().unwrap_or(own_namespace);
        root.installation = Some(Installation {
            place: [&name, namespace, storage].map(Into::into),
            chart: chart.name(),
            survives_another_chart: spec["upgrade"]["chartNameChangeStrategy"] == "InPlaceUpdate",
        });
        release.chart = chart;
        release.is_installed = true;
        let (install, upgrade) = (&spec["install"], &spec["upgrade"]);
        release.updates_crds = upgrade["crds"] == "CreateReplace";
        release.has_crds =
            release.updates_crds || !(install["crds"] == "Skip" || install["skipCRDs"] == true);
        let flags = [
            ("disableSchemaValidation", "--skip-schema-validation"),
            ("disableHooks", "--no-hooks"),
        ];
        let flags = flags.into_iter().filter(|(key, _)| upgrade[key] == true);
        release.flags.extend(flags.map(|(_, flag)| flag.into()));
        release.afterwards = spec.clone();
        release.finish(context, &mut work)
    });
    root.finish(context, work, objects)
}

fn release_name(own: &str, spec: &Value) -> String {
    let name = match (spec["releaseName"].given(), spec["targetNamespace"].given()) {
        (Some(name), _) => name.into(),
        (None, Some(namespace)) => format!("{namespace}-{own}"),
        (None, None) => own.to_owned(),
    };
    if name.len() <= MAX_NAME {
        return name;
    }
    let sum = hex(digest(&SHA256, name.as_bytes()).as_ref());
    format!("{name:.40}-{sum:.12}")
}

struct Renderer<'a> {
    context: &'a Context,
    sources: &'a Sources,
    declared: &'a Declared,
    work: &'a mut Work,
    trail: &'a mut Trail,
}

impl Renderer<'_> {
    fn add_values(&mut self, release: &mut Release, spec: &Value) -> Result<()> {
        for reference in spec["valuesFrom"].items() {
            let key = reference["valuesKey"].given().unwrap_or("values.yaml");
            let referent = self.sources.referents.find(self.declared, reference);
            self.trail.ancestry.extend(referent.map(|it| it.trail()));
            let data = referent.map(|it| self.work.data_of(&it.object));
            // Something in the cluster fills one that is empty, or only created.
            let is_whole = referent.is_some_and(|it| !it.object.marks.create_only)
                && data.as_ref().is_some_and(|it| !it.is_empty());
            let text = data.and_then(|it| Some(it.into_iter().rfind(|(name, _)| name == key)?.1));
            self.work
                .inputs
                .setting(json!([reference["targetPath"], text]));
            if referent.is_none() {
                self.work.miss(self.declared, reference);
            }
            match (reference["targetPath"].given(), text) {
                (_, None) if is_whole && reference["optional"] == true => {}
                (_, None) if is_whole => {
                    let (kind, name) = (reference["kind"].text(), reference["name"].text());
                    return Err(Failure::broken(format!(
                        "its valuesFrom names {kind} {name}, which has no key {key}"
                    )));
                }
                (Some(path), Some(text)) => release.flags.push(assignment(path, &text, reference)),
                (Some(path), None) => {
                    let placeholder = format!("${{{}.{key}}}", reference["name"].text());
                    release.flags.push(format!(
                        "--set={path}={}",
                        self.work.unknowns.stand_in(&placeholder)
                    ));
                }
                (None, Some(text)) if !yaml::parse_value(&text).is_ok_and(|it| it.is_string()) => {
                    release.values.push(Content::new(text));
                }
                // It is not in the repository, or is encrypted as a whole.
                (None, _) => release.lacks_values = true,
            }
        }
        self.work.inputs.setting(&spec["values"]);
        release.values.extend(
            spec.get("values")
                .filter(|it| it.is_object())
                .map(Release::values_file),
        );
        Ok(())
    }

    /// Its `spec`, with stand-ins.
    fn source(&mut self, reference: &Value) -> Result<Value> {
        let found = self.sources.referents.find_source(self.declared, reference);
        let found = found.ok_or_else(|| out_of_reach(self.context, reference))?;
        self.trail.ancestry.push(found.trail());
        let spec = self.work.unknowns.hide(&found.object)["spec"].take();
        self.work.inputs.setting(json!([spec["url"], spec["ref"]]));
        Ok(spec)
    }

    fn chart(&mut self, spec: &Value) -> Result<Chart> {
        let reference = &spec["chartRef"];
        match reference["kind"].text() {
            "" => self.templated(&spec["chart"]["spec"]),
            "HelmChart" => {
                let mut template = self.source(reference)?;
                *template.slot("sourceRef").slot("namespace") = reference["namespace"].clone();
                self.templated(&template)
            }
            "OCIRepository" => {
                let source = self.source(reference)?;
                let version = ["digest", "semver", "tag"]
                    .iter()
                    .find_map(|it| source["ref"].get(it));
                let chart = self.remote(&source, "", &version.map_or("latest".into(), printed));
                Ok(chart?.with_build(BUILD))
            }
            _ => {
                let tree = self
                    .sources
                    .anywhere(self.context, self.declared, reference)?;
                // The chart is the whole artifact, or its one folder.
                let charts = tree
                    .paths(Path::new(""))
                    .filter(|it| it.ends_with(crate::helm::CHART_FILE));
                let folder = charts
                    .min_by_key(|it| it.iter().count())
                    .and_then(Path::parent);
                Chart::load(
                    &self.context.tools,
                    &mut self.work.inputs,
                    &tree,
                    folder.unwrap_or(Path::new("")),
                )
            }
        }
    }

    fn templated(&mut self, template: &Value) -> Result<Chart> {
        let (name, reference) = (template["chart"].text(), &template["sourceRef"]);
        let files = template["valuesFiles"]
            .texts()
            .chain(template["valuesFile"].given());
        self.work
            .inputs
            .setting(json!([name, template["valuesFiles"]]));
        let (mut chart, files): (_, Vec<_>) = if reference["kind"] == "HelmRepository" {
            let version = template.get("version").map_or("*".into(), printed);
            self.work.inputs.setting(&version);
            let source = self.source(reference)?;
            let chart = self.remote(&source, name, &version)?;
            let missing = |named| Failure::broken(format!("the chart has no {named}"));
            let files = files
                .map(|it| chart.file(it).ok_or_else(|| missing(it)))
                .collect();
            (chart, files)
        } else {
            if self
                .sources
                .here(self.context, self.declared, reference)
                .is_none()
            {
                self.source(reference)?;
            }
            let tree = self
                .sources
                .anywhere(self.context, self.declared, reference)?;
            let (top, inputs, name) = (
                Path::new(""),
                &mut self.work.inputs,
                name.trim_start_matches('/'),
            );
            let chart = match tree.file(Path::new(name)) {
                Some(archive) => Chart::of_archive(&*inputs.read(archive)?)?,
                None => Chart::load(
                    &self.context.tools,
                    inputs,
                    &tree,
                    &find_folder(&tree, top, name)?,
                )?,
            };
            (
                chart,
                files
                    .map(|it| inputs.read(find_file(&tree, top, it)?))
                    .collect(),
            )
        };
        // These files replace the chart's own defaults.
        let mut defaults = None;
        for file in files {
            if file.is_ok() || template["ignoreMissingValuesFiles"] != true {
                let values = yaml::parse_value(&file?.text());
                let values =
                    values.map_err(|it| Failure::broken(format!("in its valuesFiles, {it}")))?;
                let values = if values.is_null() { json!({}) } else { values };
                merge(defaults.get_or_insert_default(), &values);
            }
        }
        defaults.iter().for_each(|it| chart.set_defaults(it));
        let has_build =
            template["reconcileStrategy"] == "Revision" && reference["kind"] == "GitRepository";
        self.work.inputs.setting(has_build);
        Ok(if has_build {
            chart.with_build(BUILD)
        } else {
            chart
        })
    }

    fn remote(&self, source: &Value, name: &str, version: &str) -> Result<Chart> {
        let mut remote = RemoteChart::new(source["url"].text(), name, version);
        remote.plain_http = source["insecure"] == true;
        if has_stand_in(&format!("{remote:?}")) {
            return Err(Failure::broken(format!(
                "its chart is {} {name} {version}",
                remote.repository
            )));
        }
        let has_credentials = source.get("secretRef").is_some()
            || source["provider"].given().is_some_and(|it| it != "generic");
        Chart::fetch(&self.context.tools, &remote).map_err(|it| it.for_want_of(has_credentials))
    }
}

/// The flag that sets a `targetPath` as helm-controller does.
fn assignment(path: &str, text: &str, reference: &Value) -> String {
    let is_quoted = ['"', '\'']
        .iter()
        .any(|it| text.starts_with(*it) && text.ends_with(*it));
    if reference["literal"] == true {
        format!("--set-literal={path}={text}")
    } else if is_quoted {
        format!("--set-string={path}={}", text.trim_matches(['"', '\'']))
    } else {
        format!("--set={path}={text}")
    }
}
