//! A kustomization's generators and transformers. Only the built-in ones run, and holdfast itself
//! renders `helmCharts`.

use holdfast_core::Loose;
use holdfast_core::Object as _;
use holdfast_source::{Content, Found};
use holdfast_yaml as yaml;
use serde_json::Value;

use super::Manner;
use super::stage::{Includer, Place, Stager, is_inline};
use crate::failure::{Failure, Result};
use crate::helm::{Chart, Release};
use crate::inputs::find_folder;
use crate::tools::RemoteChart;
use crate::values::Grow;

impl Stager<'_> {
    pub fn plugins(&mut self, kustomization: &mut Value, from: &Includer) {
        let mut resources = Vec::new();
        for key in ["generators", "transformers", "validators"] {
            let Some(Value::Array(entries)) = kustomization.get_mut(key) else {
                continue;
            };
            for entry in std::mem::take(entries).iter().map(Loose::text) {
                let copied = self.plugin(entry, from, &mut resources);
                entries.extend(
                    self.note(copied, from.file, entry)
                        .flatten()
                        .map(Into::into),
                );
            }
        }
        if self.manner != Manner::Flux
            && let Some(charts) = kustomization
                .as_object_mut()
                .and_then(|it| it.remove("helmCharts"))
        {
            for chart in charts.items() {
                let rendered = self.chart(chart, kustomization, from.place);
                resources.extend(self.note(rendered, from.file, chart["name"].text()));
            }
        }
        if !resources.is_empty() {
            (kustomization.slot("resources")).append(resources.into_iter().map(Into::into));
        }
    }

    fn plugin(
        &mut self,
        entry: &str,
        from: &Includer,
        resources: &mut Vec<String>,
    ) -> Result<Option<String>> {
        let mut built_in = Vec::new();
        for mut settings in self.settings(entry, from.place)? {
            match (settings.api_version(), settings.kind()) {
                ("builtin", kind) if !kind.ends_with("List") && !has_merge_key(&settings) => {
                    self.files_in(&mut settings, from);
                    built_in.push(settings);
                }
                // KSOPS only decrypts, and what is encrypted is not judged anyway.
                ("viaduct.ai/v1", "ksops") => {
                    for named in settings["files"].texts() {
                        resources.push(self.file(from.place, named)?);
                    }
                }
                (_, kind) => {
                    let message =
                        format!("it needs the plugin {kind}, and holdfast runs no plugins");
                    return Err(Failure::broken(message));
                }
            }
        }
        let add = || (self.stage).add(&from.place.copy(), Content::new(yaml::to_yaml(&built_in)));
        Ok((!built_in.is_empty()).then(add))
    }

    fn settings(&mut self, entry: &str, place: &Place) -> Result<Vec<Value>> {
        let parsed = if is_inline(entry) {
            yaml::read_any("", entry.as_bytes())
        } else if let Ok((real, Found::Folder)) = self.find(place, entry) {
            // It is built first, because its patches could change which files the settings name.
            let built = self.build_apart(&place.moved_to(real), &|_| {})?;
            let objects = built.objects(&mut self.work.problems).into_iter();
            return Ok(objects.map(|it| it.document.value).collect());
        } else {
            let (file, content) = self.load(place, entry)?;
            yaml::read_any(file.as_ref().map_or("", |it| &it.1.name), &content.bytes)
        };
        match parsed.problems.into_iter().next() {
            Some(problem) => Err(problem.into()),
            None => Ok(parsed.documents.into_iter().map(|it| it.value).collect()),
        }
    }

    fn chart(&mut self, entry: &Value, kustomization: &Value, place: &Place) -> Result<String> {
        let mut load = |named: &str| Ok(self.load(place, named)?.1);
        let file = entry["valuesFile"].given().map(&mut load).transpose()?;
        let more: Result<Vec<_>> = entry["additionalValuesFiles"].texts().map(load).collect();
        let [name, version, repository] = ["name", "version", "repo"].map(|it| entry[it].text());
        let home = kustomization["helmGlobals"]["chartHome"]
            .given()
            .unwrap_or("charts");
        let folder = match repository.is_empty() || version.is_empty() {
            true => format!("{home}/{name}"),
            false => format!("{home}/{name}-{version}/{name}"),
        };
        let (tools, inputs) = (&self.context.tools, &mut self.work.inputs);
        let chart = match find_folder(&place.tree, &place.folder, &folder) {
            Ok(folder) if self.is_dry => {
                inputs
                    .skipped
                    .extend(place.tree.paths(&folder).map(Into::into));
                return Ok(String::new());
            }
            _ if self.is_dry => return Ok(String::new()),
            Ok(folder) => Chart::load(tools, inputs, &place.tree, &folder)?,
            Err(failure) if repository.is_empty() => return Err(failure),
            Err(_) => Chart::fetch(tools, &RemoteChart::new(repository, name, version))?,
        };
        let name = entry["releaseName"].given().unwrap_or("release-name");
        let namespace = entry["namespace"]
            .given()
            .or(kustomization["namespace"].given());
        let defaults = chart.file("values.yaml");
        let mut release = Release::new(chart, name, namespace.unwrap_or("default"), self.context);
        let inline = entry.get("valuesInline").map(Release::values_file);
        release.values = match entry["valuesMerge"].text() {
            "merge" => [inline, file.or(defaults)],
            "replace" if inline.is_some() => [inline, None],
            _ => [file, inline],
        }
        .into_iter()
        .flatten()
        .chain(more?)
        .collect();
        release.set_capabilities(entry);
        release.has_crds = entry["includeCRDs"] == true;
        release
            .flags
            .extend((entry["skipHooks"] == true).then(|| "--no-hooks".into()));
        let objects = release.render(tools, &mut self.work.problems)?;
        Ok(self.stage.embed(&place.copy(), objects))
    }
}

/// Like a List, it would bring in settings that have not been looked at.
fn has_merge_key(value: &Value) -> bool {
    value
        .entries()
        .any(|(key, it)| key == "<<" || has_merge_key(it))
        || value.items().iter().any(has_merge_key)
}
