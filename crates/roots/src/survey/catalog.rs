//! What a tree's files are, as far as that shows without rendering.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use holdfast_core::Loose;
use holdfast_core::Object as _;
use holdfast_source::{File, Standing, Tree, has_manifest_extension};
use rayon::prelude::*;
use serde_json::Value;

use crate::helm::CHART_FILE;
use crate::inputs::Inputs;
use crate::kustomize::{self, Manner};
use crate::root::Object;
use crate::work::Context;

/// One of these stands in each file that declares a root or a source.
const SIGNS: [&str; 3] = [
    ".fluxcd.io/v",
    "argoproj.io/v1alpha1",
    "fluxcd.controlplane.io/v",
];

/// Argo CD's settings say this where kustomize may read across folders.
const LENIENCE: &str = "LoadRestrictionsNone";

fn has(bytes: &[u8], text: &str) -> bool {
    memchr::memmem::find(bytes, text.as_bytes()).is_some()
}

pub fn may_declare(bytes: &[u8]) -> bool {
    SIGNS.iter().any(|it| has(bytes, it))
}

/// Whether a file of this name may make a root.
pub fn is_telling(path: &Path) -> bool {
    let mut names = kustomize::FILE_NAMES.iter().chain(&[CHART_FILE]);
    path.file_name()
        .is_some_and(|name| names.any(|it| name == *it))
}

/// The files that hold Flux's or Argo CD's objects.
#[derive(Default)]
pub struct Declarations {
    pub files: BTreeMap<PathBuf, Vec<Object>>,
    pub has_flux: bool,
    /// Flux builds with no restriction on files, and so does an Argo CD that is told to.
    pub is_lenient: bool,
}

impl Declarations {
    pub fn of(tree: &Tree, within: &(dyn Fn(&Path) -> bool + Sync)) -> Self {
        let files: Vec<_> = own_files(tree)
            .filter(|it| has_manifest_extension(&it.key) && within(&it.key))
            .collect();
        let holds = |file: &File, test: &dyn Fn(&[u8]) -> bool| {
            file.content().is_ok_and(|it| test(it.text().as_bytes()))
        };
        let declaring = files
            .par_iter()
            .filter(|it| holds(it, &may_declare))
            .map(|file| {
                let values = file.documents().documents.iter().map(|it| &it.value);
                let values = values.flat_map(|it| match it["items"].items() {
                    [] => std::slice::from_ref(it),
                    items => items,
                });
                let is_template = in_templates(tree, &file.key);
                let values =
                    values.filter(|it| !is_template && may_declare(it.api_version().as_bytes()));
                (
                    file.key.clone(),
                    values
                        .map(|it| Object::new(it.clone(), Some(file)))
                        .collect(),
                )
            });
        let declaring: BTreeMap<_, Vec<_>> = declaring.collect();
        let has_flux = (declaring.values().flatten())
            .any(|it| it.value().api_version().starts_with("kustomize.toolkit."));
        Self {
            is_lenient: has_flux
                || files
                    .iter()
                    .any(|it| holds(it, &|bytes| has(bytes, LENIENCE))),
            files: declaring,
            has_flux,
        }
    }
}

fn own_files(tree: &Tree) -> impl Iterator<Item = &Arc<File>> {
    let files = tree.files(Path::new("")).map(|(_, file)| file);
    files.filter(|it| it.standing == Standing::Own)
}

fn in_templates(tree: &Tree, path: &Path) -> bool {
    let mut folders = path.ancestors().filter(|it| it.ends_with("templates"));
    folders.any(|it| tree.file(&it.with_file_name(CHART_FILE)).is_some())
}

/// A kustomization or a chart.
pub struct Package {
    pub is_chart: bool,
    pub folder: PathBuf,
    pub entry: Arc<File>,
    /// Every file that it reads, itself or through others.
    pub reach: Vec<PathBuf>,
    /// Nothing else includes it, and it can be rendered by itself.
    pub is_top: bool,
}

pub fn packages(context: &Context, within: &(dyn Fn(&Path) -> bool + Sync)) -> Vec<Package> {
    let tree = &*context.tree;
    let entries = tree
        .paths(Path::new(""))
        .filter(|it| is_telling(it) && within(it));
    let entries: Vec<_> = entries
        .filter_map(|path| Some((path, tree.file(path)?)))
        .collect();
    let package = |&(path, entry): &(&Path, &Arc<File>)| {
        let (folder, is_chart) = (path.parent()?, path.ends_with(CHART_FILE));
        let is_first = || kustomize::file_in(tree, folder).is_some_and(|it| Arc::ptr_eq(it, entry));
        if entry.standing != Standing::Own || !(is_chart || is_first()) || in_templates(tree, path)
        {
            return None;
        }
        let value = entry
            .documents()
            .documents
            .first()
            .map_or(&Value::Null, |it| &it.value);
        // A Flux Kustomization is often kept in a file of this name too.
        if !is_chart && may_declare(value.api_version().as_bytes()) {
            return None;
        }
        let mut inputs = Inputs::default();
        match is_chart {
            true => chart_reach(tree, folder, &mut inputs),
            false => inputs = kustomize::reach(context, folder, Manner::Lenient),
        }
        Some(Package {
            is_chart,
            folder: folder.into(),
            entry: Arc::clone(entry),
            reach: inputs.keys().cloned().collect(),
            is_top: value["kind"] != "Component" && value["type"] != "library",
        })
    };
    let mut packages: Vec<_> = entries.par_iter().filter_map(package).collect();
    let mut by_entry: HashMap<_, Vec<_>> = HashMap::new();
    for (index, package) in packages.iter().enumerate() {
        by_entry
            .entry(package.entry.key.clone())
            .or_default()
            .push(index);
    }
    let mut is_included = vec![false; packages.len()];
    for (outer, package) in packages.iter().enumerate() {
        let found = package
            .reach
            .iter()
            .filter_map(|it| by_entry.get(it))
            .flatten();
        for &inner in found.filter(|it| **it != outer) {
            let other = &packages[inner];
            // Of those in a cycle the first is a root, so that the cycle is reported.
            let leads_back = || inner < outer && other.reach.contains(&package.entry.key);
            let is_beside = package.is_chart && !other.is_chart;
            is_included[inner] |=
                !leads_back() && !is_beside && package.entry.key != other.entry.key;
        }
    }
    for (package, is_included) in packages.iter_mut().zip(is_included) {
        package.is_top &= !is_included;
    }
    packages
}

fn chart_reach(tree: &Tree, folder: &Path, inputs: &mut Inputs) {
    if inputs.folders.iter().any(|it| it == folder) {
        return;
    }
    inputs.folders.push(folder.into());
    let files = crate::inputs::walk(tree, folder)
        .into_iter()
        .filter_map(|it| it.1.ok());
    inputs.skipped.extend(files.map(|it| it.key.clone()));
    let lists = [CHART_FILE, "requirements.yaml"].map(|it| tree.file(&folder.join(it)));
    let documents = lists
        .into_iter()
        .flatten()
        .flat_map(|it| &it.documents().documents);
    for dependency in documents.flat_map(|it| it.value["dependencies"].items()) {
        let path = dependency["repository"].text().strip_prefix("file://");
        if let Some(Ok((inner, _))) = path.map(|it| tree.find(&folder.join(it))) {
            chart_reach(tree, &inner, inputs);
        }
    }
}
