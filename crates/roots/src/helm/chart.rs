//! A chart in memory, with all its dependencies unpacked in `charts/`.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use holdfast_core::Loose;
use holdfast_source::{Content, File, Lost, Standing, Tree};
use holdfast_yaml as yaml;
use ignore::gitignore::GitignoreBuilder;
use serde_json::{Value, json};

use super::bystanders::bystanders;
use super::{Release, unpack};
use crate::failure::{Cause, Failure, Result};
use crate::inputs::{Inputs, called, find_file, find_folder, walk};
use crate::tools::{RemoteChart, Tools, exact, is_in_range};
use crate::values::printed;

pub const CHART_FILE: &str = "Chart.yaml";
pub const SCHEMA_FILE: &str = "values.schema.json";

/// Helm's own limit.
const MAX_UNPACKED_BYTES: u64 = 100 << 20;
const MAX_DEPTH: usize = 16;
const MAX_FILES: usize = 50_000;

#[derive(Clone, Default)]
pub struct Chart {
    files: BTreeMap<PathBuf, Arc<Content>>,
    origins: HashMap<PathBuf, Arc<File>>,
    /// A subchart's folder, by its parent's folder and the name that it goes by.
    subcharts: HashMap<(PathBuf, String), PathBuf>,
    /// Why a dependency is missing. That does no harm if the values switch it off.
    pub lack: Option<Failure>,
}

impl Chart {
    pub fn load(tools: &Tools, inputs: &mut Inputs, tree: &Tree, folder: &Path) -> Result<Self> {
        let mut loader = Loader {
            tools,
            inputs,
            tree,
            chart: Self::default(),
            dependents: Vec::new(),
        };
        loader.add_folder(folder, Path::new(""))?;
        loader.chart.settled()
    }

    pub fn fetch(tools: &Tools, remote: &RemoteChart) -> Result<Self> {
        Self::of_archive(&*tools.fetch_chart(remote)?)
    }

    pub fn of_archive(archive: &Content) -> Result<Self> {
        let mut chart = Self::default();
        chart.add_archive(archive, Path::new(""), &mut MAX_UNPACKED_BYTES.clone())?;
        chart.settled()
    }

    pub fn name(&self) -> String {
        printed(&self.metadata(Path::new(""))["name"])
    }

    pub fn is_here(&self) -> bool {
        self.origin(Path::new(CHART_FILE)).is_some()
    }

    pub fn file(&self, path: &str) -> Option<Arc<Content>> {
        self.files
            .get(Path::new(path.trim_start_matches("./")))
            .cloned()
    }

    pub fn files(&self) -> impl Iterator<Item = (&PathBuf, &Arc<Content>)> {
        self.files.iter()
    }

    pub fn set_defaults(&mut self, values: &Value) {
        (self.files).insert("values.yaml".into(), Release::values_file(values));
    }

    pub fn copies(&self, folder: &Path) -> BTreeMap<PathBuf, Arc<Content>> {
        let copy = |(path, content)| (folder.join(path), Arc::clone(content));
        self.files.iter().map(copy).collect()
    }

    pub fn origin(&self, path: &Path) -> Option<&Arc<File>> {
        self.origins.get(path)
    }

    /// The path of a template that Helm names by its charts' names and aliases.
    pub fn path_of(&self, source: &str) -> PathBuf {
        let (mut folder, mut rest) = (PathBuf::new(), source.split_once('/').map_or("", |it| it.1));
        while let Some((name, below)) = rest
            .strip_prefix("charts/")
            .and_then(|it| it.split_once('/'))
            && let Some(subchart) = self.subcharts.get(&(folder.clone(), name.into()))
        {
            (folder, rest) = (subchart.clone(), below);
        }
        folder.join(rest)
    }

    pub fn bumped(&self) -> Option<Self> {
        let mut metadata = self.metadata(Path::new(""));
        for key in ["version", "appVersion"] {
            if let Some(version) = metadata.get_mut(key) {
                *version = next_version(&printed(version)).into();
            }
        }
        let mut chart = self.clone();
        *chart.files.get_mut(Path::new(CHART_FILE))? = Release::values_file(&metadata);
        Some(chart)
    }

    /// With that in place of whatever follows the `+` of its version.
    pub fn with_build(mut self, build: &str) -> Self {
        let mut metadata = self.metadata(Path::new(""));
        if let Some(version) = metadata.get_mut("version") {
            let written = printed(version);
            *version = format!("{}+{build}", written.split('+').next().unwrap_or_default()).into();
            (self.files).insert(CHART_FILE.into(), Release::values_file(&metadata));
        }
        self
    }

    fn value(&self, path: &Path) -> Value {
        let parsed = self.files.get(path).map(|it| yaml::read_any("", &it.bytes));
        let document = parsed.and_then(|it| it.documents.into_iter().next());
        document.map(|it| it.value).unwrap_or_default()
    }

    fn metadata(&self, folder: &Path) -> Value {
        self.value(&folder.join(CHART_FILE))
    }

    /// A chart of Helm 2's format keeps them, and their lock, in files of other names.
    fn dependencies(&self, folder: &Path, names: [&str; 2]) -> Vec<Value> {
        let lists = names.map(|it| {
            self.value(&folder.join(it))["dependencies"]
                .items()
                .to_vec()
        });
        lists.concat()
    }

    fn subchart_folders(&self, folder: &Path) -> Vec<PathBuf> {
        let charts = folder.join("charts");
        let below = (self.files.range(charts.clone()..)).take_while(|it| it.0.starts_with(&charts));
        let files = below.map(|it| it.0).filter(|it| it.ends_with(CHART_FILE));
        let folders = files.filter_map(|it| it.parent());
        folders
            .filter(|it| it.parent() == Some(&charts))
            .map(Into::into)
            .collect()
    }

    fn add_archive(&mut self, archive: &Content, at: &Path, room: &mut u64) -> Result<()> {
        let files = unpack(&archive.bytes, room).map_err(Failure::broken)?;
        for (path, bytes) in files {
            self.files.insert(at.join(path), Content::new(bytes));
        }
        Ok(())
    }

    /// Unpacks the archives in `charts/`, so that every template and schema can be looked at.
    fn unpack_subcharts(&mut self) -> Result<()> {
        let mut room = MAX_UNPACKED_BYTES;
        for _ in 0..MAX_DEPTH {
            let is_archive = |path: &&PathBuf| {
                path.extension().is_some_and(|it| it == "tgz")
                    && path.parent().is_some_and(|it| it.ends_with("charts"))
            };
            let archives: Vec<_> = self.files.keys().filter(is_archive).cloned().collect();
            if archives.is_empty() {
                return Ok(());
            }
            for path in archives {
                let Some(archive) = self.files.remove(&path) else {
                    continue;
                };
                let name = self
                    .origin(&path)
                    .map(|it| it.name.clone())
                    .unwrap_or_default();
                let added = self.add_archive(&archive, &path.with_extension("unpacked"), &mut room);
                added.map_err(|it| it.at(&name, None))?;
            }
        }
        Err(too_deep())
    }

    fn settled(mut self) -> Result<Self> {
        self.unpack_subcharts()?;
        // Helm has applied `.helmignore` to an archive already, and would download a schema's parts.
        self.files.retain(|path, content| {
            !(path.ends_with(".helmignore")
                || (path.ends_with(SCHEMA_FILE) && refers_outside(content)))
        });
        let mut folders = vec![PathBuf::new()];
        while let Some(folder) = folders.pop() {
            let dependencies = self.dependencies(&folder, [CHART_FILE, "requirements.yaml"]);
            for subchart in self.subchart_folders(&folder) {
                let name = self.metadata(&subchart)["name"].clone();
                let uses = dependencies.iter().filter(|it| it["name"] == name);
                for name in uses
                    .filter_map(|it| it["alias"].given())
                    .chain(name.given())
                {
                    (self.subcharts).insert((folder.clone(), name.into()), subchart.clone());
                }
                folders.push(subchart);
            }
        }
        Ok(self)
    }
}

struct Loader<'a> {
    tools: &'a Tools,
    inputs: &'a mut Inputs,
    tree: &'a Tree,
    chart: Chart,
    dependents: Vec<PathBuf>,
}

impl Loader<'_> {
    fn add_folder(&mut self, folder: &Path, at: &Path) -> Result<()> {
        if self.dependents.iter().any(|it| it == folder) {
            return Err(Failure::broken(format!(
                "{} depends on itself, in a cycle",
                called(folder)
            )));
        } else if self.dependents.len() > MAX_DEPTH || self.chart.files.len() > MAX_FILES {
            return Err(too_deep());
        }
        let file = find_file(
            self.tree,
            Path::new(""),
            &folder.join(CHART_FILE).to_string_lossy(),
        )?;
        self.add_files(folder, at, file.standing)?;
        self.inputs.read_value(file)?;
        self.chart.unpack_subcharts()?;
        let present = self.chart.subchart_folders(at).into_iter();
        let mut present: Vec<_> = present
            .map(|it| self.chart.metadata(&it)["name"].clone())
            .collect();
        let locked = self
            .chart
            .dependencies(at, ["Chart.lock", "requirements.lock"]);
        let wanted = self
            .chart
            .dependencies(at, [CHART_FILE, "requirements.yaml"]);
        self.dependents.push(folder.into());
        let mut first_failure = None;
        for (index, dependency) in wanted.iter().enumerate() {
            if !present.contains(&dependency["name"]) {
                present.push(dependency["name"].clone());
                let at = at.join(format!("charts/dependency-{index}"));
                let added = self.add_dependency(dependency, &locked, folder, &at);
                let placed = |it: Failure| it.at_text(file, dependency["repository"].text());
                first_failure = first_failure.or(added.err().map(placed));
            }
        }
        self.dependents.pop();
        first_failure.map_or(Ok(()), Err)
    }

    fn add_files(&mut self, folder: &Path, at: &Path, standing: Standing) -> Result<()> {
        let mut rules = GitignoreBuilder::new("");
        if let Some(file) = self.tree.file(&folder.join(".helmignore")) {
            for line in self.inputs.read(file)?.text().lines() {
                let _ = rules.add_line(None, line.trim());
            }
        }
        let rules = rules
            .build()
            .map_err(|it| Failure::broken(format!(".helmignore: {it}")))?;
        if standing != Standing::Fetched {
            self.inputs.folders.push(folder.into());
        }
        let mut lost = None;
        let files = walk(self.tree, folder);
        self.inputs.bystanders.extend(bystanders(&files));
        for (path, found) in files {
            let is_ignored = rules.matched_path_or_any_parents(&path, false).is_ignore();
            match found {
                Ok(file) if is_ignored => self.inputs.skipped.push(file.key.clone()),
                Ok(file) => {
                    self.chart
                        .files
                        .insert(at.join(&path), self.inputs.read(&file)?);
                    if file.standing != Standing::Fetched {
                        self.chart.origins.insert(at.join(path), file);
                    }
                }
                Err(Lost::InSubmodule(..)) if !path.starts_with("charts") => {}
                Err(cause) if !is_ignored => {
                    lost = Some(format!("{} {cause}", folder.join(path).display()))
                }
                Err(_) => {}
            }
        }
        lost.map_or(Ok(()), |it| Err(Failure::broken(it)))
    }

    fn add_dependency(
        &mut self,
        wanted: &Value,
        locked: &[Value],
        folder: &Path,
        at: &Path,
    ) -> Result<()> {
        let (name, repository) = (wanted["name"].text(), wanted["repository"].text());
        if let Some(path) = repository.strip_prefix("file://") {
            return self.add_folder(&find_folder(self.tree, folder, path)?, at);
        } else if !repository.contains("://") {
            let message =
                format!("the dependency {name} is not in charts/, and has no repository's URL");
            return Err(Failure::broken(message));
        }
        let range = wanted.get("version").map(printed).unwrap_or_default();
        let pins = locked
            .iter()
            .filter(|it| it["name"] == name)
            .map(|it| it["version"].text());
        let mut pins = pins.filter(|it| exact(it).is_some_and(|it| is_in_range(&it, &range)));
        let version = pins.next().unwrap_or(&range);
        // `helm dependency build` leaves this, and Git usually ignores it.
        let built = self
            .tree
            .ignored(&folder.join(format!("charts/{name}-{version}.tgz")));
        let archive = match built {
            Some(file) => self.inputs.read(&file),
            None => self
                .tools
                .fetch_chart(&RemoteChart::new(repository, name, version)),
        };
        let is_optional = wanted.get("condition").or(wanted.get("tags")).is_some();
        match archive {
            Ok(archive) => self
                .chart
                .add_archive(&archive, at, &mut MAX_UNPACKED_BYTES.clone()),
            Err(failure) if failure.cause == Cause::NeedsFetch && is_optional => {
                let version = version.trim_start_matches(['^', '~', '>', '=', ' ']);
                let version = version.split([' ', ',']).next().unwrap_or_default();
                let version = version.replace(['x', '*'], "0");
                let metadata = json!({"apiVersion": "v2", "name": name, "version": version});
                let files = &mut self.chart.files;
                files.insert(at.join(CHART_FILE), Release::values_file(&metadata));
                files.insert(
                    at.join("templates/missing.yaml"),
                    Content::new(r#"{{ fail "" }}"#),
                );
                self.chart.lack.get_or_insert(failure);
                Ok(())
            }
            Err(failure) => Err(failure),
        }
    }
}

fn too_deep() -> Failure {
    let message =
        format!("its subcharts pass the limit of {MAX_DEPTH} levels or {MAX_FILES} files");
    Failure::broken(message)
}

fn refers_outside(schema: &Content) -> bool {
    fn is_outside((key, value): (&String, &Value)) -> bool {
        match (key.as_str(), value) {
            ("$ref" | "$dynamicRef" | "$recursiveRef", Value::String(to)) => !to.starts_with('#'),
            ("$schema", Value::String(to)) => {
                let draft = to
                    .split_once("://json-schema.org/")
                    .map(|it| it.1.trim_end_matches('#'));
                let known = [
                    "",
                    "draft-04/",
                    "draft-06/",
                    "draft-07/",
                    "draft/2019-09/",
                    "draft/2020-12/",
                ];
                !draft
                    .and_then(|it| it.strip_suffix("schema"))
                    .is_some_and(|it| known.contains(&it))
            }
            _ => has_outside(value),
        }
    }
    fn has_outside(value: &Value) -> bool {
        value.entries().any(is_outside) || value.items().iter().any(has_outside)
    }
    match serde_json::from_str(&schema.text()) {
        Ok(schema) => has_outside(&schema),
        // Helm will refuse it too, unless it only goes past this parser's limits.
        Err(_) => schema.bytes.iter().any(|it| b"$\\".contains(it)),
    }
}

/// Raises the last number before any suffix.
fn next_version(version: &str) -> String {
    let (core, suffix) = version.split_at(version.find(['-', '+']).unwrap_or(version.len()));
    let stem = core.trim_end_matches(|c: char| c.is_ascii_digit());
    match core[stem.len()..].parse::<u64>() {
        Ok(number) => format!("{stem}{}{suffix}", number.wrapping_add(1)),
        Err(_) => format!("{version}1"),
    }
}
