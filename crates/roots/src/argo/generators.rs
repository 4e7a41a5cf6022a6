//! An ApplicationSet's generators, each of which gives sets of parameters.

use std::collections::BTreeSet;
use std::path::Path;

use holdfast_core::{Loose, Selector};
use holdfast_source::Tree;
use serde_json::{Map, Value, json};

use super::revision;
use super::template::{Syntax, fill};
use crate::declared::Declared;
use crate::failure::{Cause, Failure, Result};
use crate::inputs::{Inputs, called, glob};
use crate::values::{Grow, merge, printed};
use crate::work::Context;

const MAX_ROWS: usize = 10_000;

/// Argo CD allows one combining generator inside another.
const MAX_DEPTH: usize = 2;

pub struct Generators<'a> {
    pub context: &'a Context,
    pub declared: &'a Declared,
    pub inputs: &'a mut Inputs,
    pub syntax: Syntax,
}

impl Generators<'_> {
    pub fn rows(&mut self, generator: &Value, depth: usize) -> Result<Vec<Value>> {
        let mut kinds = generator.entries().filter(|(kind, _)| *kind != "selector");
        let mut rows = match kinds.next().map(|(kind, it)| (kind.as_str(), it)) {
            Some(("list", list)) => self.list(list)?,
            Some(("git", git)) => self.git(git)?,
            Some(("matrix", matrix)) if depth < MAX_DEPTH => self.matrix(matrix, depth + 1)?,
            Some(("merge", settings)) if depth < MAX_DEPTH => self.merge(settings, depth + 1)?,
            Some((kind, _)) => {
                let message = format!("its {kind} generator needs the cluster");
                return Err(Failure::new(Cause::NeedsCluster, message));
            }
            None => return Err(Failure::broken("one of its generators is empty")),
        };
        let selector = serde_json::from_value::<Option<Selector>>(generator["selector"].clone());
        let selector = selector.map_err(|it| Failure::broken(format!("in a selector, {it}")))?;
        rows.retain(|row| (selector.as_ref()).is_none_or(|it| it.matches(flat(row).as_object())));
        within_limit(rows)
    }

    /// Without Go templates, a parameter's name is its whole path.
    fn spelled(&self, row: Value) -> Value {
        if self.syntax.is_go() { row } else { flat(&row) }
    }

    fn list(&self, list: &Value) -> Result<Vec<Value>> {
        let more = holdfast_yaml::parse_value(list["elementsYaml"].text());
        let more = more.map_err(|cause| Failure::broken(format!("in elementsYaml, {cause}")))?;
        let elements = list["elements"].items().iter().chain(more.items());
        Ok(elements.map(|it| self.spelled(it.clone())).collect())
    }

    fn git(&mut self, git: &Value) -> Result<Vec<Value>> {
        if !self.context.is_this_repository(git["repoURL"].text()) {
            let message = "its Git generator reads another repository";
            return Err(Failure::new(Cause::NeedsCluster, message));
        }
        let tree = (self.context).tree_at(&revision(&git["revision"]), self.declared);
        let mut rows = Vec::new();
        for folder in matching(folders(tree), &git["directories"], true)? {
            rows.push(self.with_path(json!({}), folder, None, git)?);
        }
        for path in matching(
            tree.files(Path::new("")).map(|it| it.0),
            &git["files"],
            false,
        )? {
            let file = crate::inputs::find_file(tree, Path::new(""), &called(path))?;
            let contents = match self.inputs.read_value(file)? {
                Value::Array(items) => items,
                content => vec![content],
            };
            for content in contents {
                let (folder, name) = (path.parent().unwrap_or(path), path.file_name());
                rows.push(self.with_path(
                    self.spelled(content),
                    folder,
                    name.and_then(|it| it.to_str()),
                    git,
                )?);
            }
        }
        Ok(rows)
    }

    fn with_path(
        &self,
        mut row: Value,
        folder: &Path,
        file: Option<&str>,
        git: &Value,
    ) -> Result<Value> {
        let whole = called(folder);
        let segments: Vec<_> = whole.split('/').collect();
        let mut parts = json!({});
        for (key, name) in [("basename", segments.last().copied()), ("filename", file)] {
            if let Some(name) = name {
                parts[key] = name.into();
                parts[format!("{key}Normalized")] = normalized(name).into();
            }
        }
        let prefix = git["pathParamPrefix"].given();
        if self.syntax.is_go() {
            merge(&mut parts, &json!({"path": whole, "segments": segments}));
            *prefix
                .iter()
                .fold(&mut row, |row, it| row.slot(it))
                .slot("path") = parts;
        } else {
            let name = prefix.map_or("path".into(), |it| format!("{it}.path"));
            *row.slot(&name) = whole.as_str().into();
            for (key, part) in parts.entries() {
                row[format!("{name}.{key}")] = part.clone();
            }
            for (index, segment) in segments.iter().enumerate() {
                row[format!("{name}[{index}]")] = (*segment).into();
            }
        }
        if git["values"].is_object() {
            let values = json!({"values": git["values"]});
            for values in fill(&self.context.tools, self.syntax, &values, &[row.clone()])? {
                merge(&mut row, &self.spelled(values));
            }
        }
        Ok(row)
    }

    /// The second generator may use the parameters of the first, which win.
    fn matrix(&mut self, matrix: &Value, depth: usize) -> Result<Vec<Value>> {
        let [first, second] = matrix["generators"].items() else {
            return Err(Failure::broken("a matrix takes exactly two generators"));
        };
        let (outer, mut second, mut rows) = (self.rows(first, depth)?, second.clone(), Vec::new());
        // Its `values` are a template over its own parameters.
        let values = second
            .get_mut("git")
            .and_then(|it| it.as_object_mut()?.remove("values"));
        let seconds = fill(&self.context.tools, self.syntax, &second, &outer)?;
        for (outer, second) in outer.iter().zip(seconds) {
            for mut row in self.rows(&second, depth)? {
                merge(&mut row, outer);
                if let Some(values) = &values {
                    let filled = fill(
                        &self.context.tools,
                        self.syntax,
                        &json!({"values": values}),
                        &[row.clone()],
                    )?;
                    filled
                        .into_iter()
                        .for_each(|it| merge(&mut row, &self.spelled(it)));
                }
                rows.push(row);
            }
            rows = within_limit(rows)?;
        }
        Ok(rows)
    }

    /// Later generators override the rows of the first that have the same keys.
    fn merge(&mut self, settings: &Value, depth: usize) -> Result<Vec<Value>> {
        let keys = |row: &Value| {
            let row = flat(row);
            Value::from_iter(settings["mergeKeys"].texts().map(|it| row[it].clone())).to_string()
        };
        let mut generators = settings["generators"].items().iter();
        let mut rows = generators
            .next()
            .map_or(Ok(Vec::new()), |it| self.rows(it, depth))?;
        for generator in generators {
            let overrides = self
                .rows(generator, depth)?
                .into_iter()
                .map(|it| (keys(&it), it));
            let overrides: std::collections::HashMap<_, _> = overrides.collect();
            for row in &mut rows {
                overrides.get(&keys(row)).inspect(|it| merge(row, it));
            }
        }
        Ok(rows)
    }
}

fn within_limit(rows: Vec<Value>) -> Result<Vec<Value>> {
    let refusal = || Failure::broken(format!("it makes more than {MAX_ROWS} Applications"));
    (rows.len() <= MAX_ROWS).then_some(rows).ok_or_else(refusal)
}

/// All but the hidden ones.
fn folders(tree: &Tree) -> impl Iterator<Item = &Path> {
    let folders: BTreeSet<_> = tree
        .paths(Path::new(""))
        .flat_map(|it| it.ancestors().skip(1))
        .collect();
    let is_plain = |it: &&Path| {
        it.file_name().is_some() && !it.iter().any(|it| it.as_encoded_bytes().starts_with(b"."))
    };
    folders.into_iter().filter(is_plain)
}

/// The patterns of files are Git's, where `*` matches a slash too.
fn matching<'a>(
    paths: impl Iterator<Item = &'a Path>,
    rules: &Value,
    is_by_parts: bool,
) -> Result<Vec<&'a Path>> {
    let (mut included, mut excluded) = (Vec::new(), Vec::new());
    for rule in rules.items() {
        let list = if rule["exclude"] == true {
            &mut excluded
        } else {
            &mut included
        };
        list.push(glob(
            &rule["path"]
                .text()
                .trim_start_matches("./")
                .replace("**", "*"),
            is_by_parts,
        )?);
    }
    let fits =
        |list: &[globset::GlobMatcher], path| list.iter().any(|it| it.is_match::<&Path>(path));
    Ok(paths
        .filter(|it| fits(&included, it) && !fits(&excluded, it))
        .collect())
}

fn normalized(name: &str) -> String {
    let keep = |c: char| {
        if c.is_ascii_alphanumeric() || c == '.' {
            c.to_ascii_lowercase()
        } else {
            '-'
        }
    };
    String::from_iter(name.chars().map(keep).take(253))
        .trim_matches(['-', '.'])
        .into()
}

/// Every scalar as text, under its path with dots.
fn flat(row: &Value) -> Value {
    fn add(into: &mut Map<String, Value>, path: String, value: &Value) {
        let below = |key: &str| {
            if path.is_empty() {
                key.into()
            } else {
                format!("{path}.{key}")
            }
        };
        match value {
            Value::Object(fields) => fields
                .iter()
                .for_each(|(key, it)| add(into, below(key), it)),
            Value::Array(items) => (0..)
                .zip(items)
                .for_each(|(index, it): (usize, _)| add(into, below(&index.to_string()), it)),
            scalar => _ = into.insert(path, printed(scalar).into()),
        }
    }
    let mut flat = Map::new();
    add(&mut flat, String::new(), row);
    flat.into()
}
