//! A source that is a chart.

use std::path::Path;
use std::sync::Arc;

use holdfast_core::Loose;
use holdfast_core::Object as _;
use holdfast_source::{Content, Tree};
use serde_json::Value;

use super::application::Renderer;
use super::environment::Environment;
use crate::failure::{Cause, Failure, Result};
use crate::helm::{Chart, Release};
use crate::inputs::{find_file, glob};
use crate::root::Object;
use crate::values::printed;

/// The repository and folder of a chart that is not packaged.
type Home<'a> = Option<(&'a Arc<Tree>, &'a Path)>;

impl Renderer<'_> {
    pub fn chart(
        &mut self,
        chart: Result<Chart>,
        home: Home,
        source: &Value,
    ) -> Result<Vec<Object>> {
        let settings = &source["helm"];
        let environment = Environment::of(self.application, source, &mut self.work.unknowns);
        // These are read even if the chart is not at hand, since a change to one changes the root.
        let mut read = |named: &str| {
            let is_reference = named.starts_with('$') && !named.starts_with("$ARGOCD_");
            let (alias, rest) =
                named.split_at(named.find('/').filter(|_| is_reference).unwrap_or(0));
            self.files(
                &format!("{alias}{}", environment.expand(rest)),
                chart.as_ref().ok(),
                home,
            )
        };
        let values: Vec<_> = settings["valueFiles"].texts().map(&mut read).collect();
        let parameters = settings["fileParameters"].items().iter();
        let parameters: Vec<_> = parameters
            .map(|it| (it["name"].text(), read(it["path"].text())))
            .collect();

        let name = settings["releaseName"]
            .given()
            .unwrap_or(self.application.name());
        let destination = self.application["spec"]["destination"]["namespace"].given();
        let namespace = settings["namespace"]
            .given()
            .or(destination)
            .unwrap_or("default");
        let mut release = Release::new(chart?, name, namespace, self.context);
        for files in values {
            match files {
                Err(it)
                    if it.cause == Cause::Broken && settings["ignoreMissingValueFiles"] == true => {
                }
                files => release.values.extend(files?),
            }
        }
        release.values.extend(
            match settings.get("valuesObject").filter(|it| it.is_object()) {
                Some(values) => Some(Release::values_file(values)),
                None => settings["values"].given().map(Content::new),
            },
        );
        for parameter in settings["parameters"].items() {
            let flag = if parameter["forceString"] == true {
                "--set-string"
            } else {
                "--set"
            };
            let value =
                environment.expand(&parameter.get("value").map(printed).unwrap_or_default());
            release.flags.push(format!(
                "{flag}={}={}",
                parameter["name"].text(),
                escaped(&value)
            ));
        }
        for (name, files) in parameters {
            release
                .value_files
                .extend(files?.pop().map(|it| (name.into(), it)));
        }
        release.has_crds = settings["skipCrds"] != true;
        let skips_schema = settings["skipSchemaValidation"] == true;
        release
            .flags
            .extend(skips_schema.then(|| "--skip-schema-validation".into()));
        release.set_capabilities(settings);
        release.finish(self.context, self.work)
    }

    /// What an entry of `valueFiles` stands for.
    fn files(
        &mut self,
        named: &str,
        chart: Option<&Chart>,
        home: Home,
    ) -> Result<Vec<Arc<Content>>> {
        // The helm-secrets plugin decrypts such a file.
        let named = match named
            .strip_prefix("secrets")
            .and_then(|it| it.split_once("://"))
        {
            Some((_, rest)) => rest.rsplit('?').next().unwrap_or(rest),
            None => named,
        };
        let top = Path::new("");
        let (tree, folder, named) = match (named.split_once('/'), home) {
            _ if named.contains("://") => return Ok(vec![self.context.tools.fetch_file(named)?]),
            (Some((alias, rest)), _) if alias.starts_with('$') => {
                let alias = &alias[1..];
                let source = self.sources.iter().find(|it| it["ref"] == alias);
                let source = source
                    .ok_or_else(|| Failure::broken(format!("no source has the ref {alias}")))?;
                (self.tree(source)?, top, rest)
            }
            (Some(("", rest)), Some((tree, _))) => (Arc::clone(tree), top, rest),
            (_, Some((tree, folder))) => (Arc::clone(tree), folder, named),
            (_, None) => {
                let file = chart.and_then(|it| it.file(named));
                return Ok(vec![file.ok_or_else(|| {
                    Failure::broken(format!("the chart has no {named}"))
                })?]);
            }
        };
        let files = match named.find(['*', '?', '[']) {
            None => vec![find_file(&tree, folder, named)?],
            Some(at) => {
                let (fixed, pattern) =
                    named.split_at(named[..at].rfind('/').map_or(0, |it| it + 1));
                let (folder, pattern) = (
                    crate::inputs::find_folder(&tree, folder, fixed)?,
                    glob(pattern, true)?,
                );
                let fits = |path: &Path| {
                    path.strip_prefix(&folder)
                        .is_ok_and(|it| pattern.is_match(it))
                };
                let paths: Vec<_> = tree.paths(&folder).filter(|it| fits(it)).collect();
                paths.into_iter().filter_map(|it| tree.file(it)).collect()
            }
        };
        let work = &mut *self.work;
        files
            .into_iter()
            .map(|it| Ok(work.unknowns.hide_encrypted(work.inputs.read(it)?)))
            .collect()
    }
}

/// A comma is part of the value, unless that is a list in braces.
fn escaped(value: &str) -> String {
    match value.starts_with('{') && value.ends_with('}') {
        true => value.into(),
        false => value.replace("\\,", ",").replace(',', "\\,"),
    }
}
