//! Kustomizations and charts that neither Flux nor Argo CD applies.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use holdfast_core::Problem;
use holdfast_source::{File, has_manifest_extension};

use super::catalog::Package;
use crate::config::NamedRoot;
use crate::failure::{Failure, Result};
use crate::helm::{CHART_FILE, Chart, Release};
use crate::inputs::{called, find_file, find_folder};
use crate::kustomize::{self, Manner, Request};
use crate::locate::Trail;
use crate::root::{Object, Owner, Prune, Root};
use crate::unknown;
use crate::work::{Context, Work};

const NAME_VALUES: &str = "name them with the chart under `roots` in holdfast.yaml";

/// `anchor` is the folder that ids start from. With `has_variables`, something may substitute them.
pub fn found(
    context: &Context,
    package: &Package,
    anchor: &Path,
    namespace: Option<&str>,
    has_variables: bool,
) -> Root {
    let folder = Some(package.folder.clone());
    let settings = NamedRoot {
        namespace: namespace.filter(|_| package.is_chart).map(Into::into),
        chart: folder.clone().filter(|_| package.is_chart),
        kustomization: folder.filter(|_| !package.is_chart),
        ..NamedRoot::default()
    };
    let mut root = render(context, &settings, &package.entry, Manner::usual(context));
    root.id = id(package, anchor);
    if let Err(Failure { problem, .. }) = &mut root.objects
        && ["execution error", "specifications of the schema"]
            .iter()
            .any(|it| problem.message.contains(it))
    {
        problem.message += &format!("; if it needs other values than its own, {NAME_VALUES}");
    }
    if has_variables && !package.is_chart {
        root.objects
            .iter_mut()
            .flatten()
            .for_each(unknown::mark_variables);
    }
    root
}

/// A note on each changed file that looks like values for a chart that is rendered without it.
pub fn unused_values(roots: &[Root], changed: &HashSet<PathBuf>) -> Vec<Problem> {
    let is_found = |it: &&Root| it.owner == Owner::Helm && it.trail.entry.key.ends_with(CHART_FILE);
    let mut notes = Vec::new();
    for root in roots.iter().filter(is_found) {
        let folder = root.trail.entry.key.parent().unwrap_or(Path::new(""));
        let is_values = |key: &Path| {
            let below = key.strip_prefix(folder).unwrap_or(Path::new(""));
            has_manifest_extension(below)
                && below.to_string_lossy().contains("values")
                && ![
                    "values.yaml",
                    "values.schema.json",
                    "templates",
                    "charts",
                    "crds",
                    "tests",
                    "ci",
                ]
                .iter()
                .any(|it| below.starts_with(it))
        };
        let files = root.trail.inputs.files.iter();
        notes.extend(files.filter(|it| changed.contains(&it.key) && is_values(&it.key)).map(|file| Problem {
            file: file.name.clone(),
            line: None,
            message: format!(
                "{} is rendered without these values, so their change is not judged; {NAME_VALUES}",
                root.name
            ),
        }));
    }
    notes
}

pub fn id(package: &Package, anchor: &Path) -> String {
    let folder = called(
        package
            .folder
            .strip_prefix(anchor)
            .unwrap_or(&package.folder),
    );
    format!(
        "{} {folder}",
        if package.is_chart {
            "chart"
        } else {
            "kustomization"
        }
    )
}

/// The roots of `holdfast.yaml`. One that is alone in its folder has the id that it would have had.
pub fn named(
    context: &Context,
    settings: &NamedRoot,
    all: &[NamedRoot],
    config: &Arc<File>,
) -> Root {
    let mut root = render(context, settings, config, Manner::Lenient);
    let folder = folder_of(settings);
    let kind = if settings.chart.is_some() {
        "chart"
    } else {
        "kustomization"
    };
    let parts = [&settings.cluster, &settings.namespace, &settings.release];
    let parts: Vec<_> = parts.into_iter().flatten().map(String::as_str).collect();
    let is_twin = |it: &&NamedRoot| {
        folder_of(it) == folder
            && [&it.cluster, &it.namespace, &it.release]
                == [&settings.cluster, &settings.namespace, &settings.release]
    };
    let mut detail = parts.join("/");
    if all.iter().filter(is_twin).count() > 1 {
        detail = format!("{detail} {:?}", settings.values).trim().into();
    }
    root.id = format!("{kind} {folder}");
    if !detail.is_empty() {
        root.id += &format!(" ({detail})");
        root.name += &format!(" ({detail})");
    }
    root
}

fn folder_of(settings: &NamedRoot) -> String {
    let folder = settings
        .chart
        .iter()
        .chain(&settings.kustomization)
        .flat_map(|it| it.iter());
    called(&folder.filter(|it| *it != ".").collect::<PathBuf>())
}

fn render(context: &Context, settings: &NamedRoot, entry: &Arc<File>, manner: Manner) -> Root {
    let owner = if settings.chart.is_some() {
        Owner::Helm
    } else {
        Owner::Kustomize
    };
    let mut root = Root::new(
        owner,
        String::new(),
        folder_of(settings),
        Trail::new(entry, "", Vec::new()),
    );
    root.cluster.clone_from(&settings.cluster);
    root.namespace.clone_from(&settings.namespace);
    root.apply = settings.apply.unwrap_or(root.apply);
    root.kube_version = settings.kube_version;
    root.prune = settings.prune.map_or(
        if owner == Owner::Helm {
            Prune::Yes
        } else {
            Prune::Unknown
        },
        Prune::when,
    );
    root.prune_when_gone = root.prune.and(Prune::Unknown);
    let mut work = Work::default();
    work.inputs.setting(format_args!("{:?}", settings.release));
    let objects =
        find_folder(&context.tree, Path::new(""), &root.name).and_then(|folder| match owner {
            Owner::Helm => chart(context, &mut work, &folder, settings),
            _ => {
                let request = Request {
                    tree: &context.tree,
                    folder: &folder,
                    manner,
                    edit: &|_| {},
                };
                Ok(kustomize::build(context, &mut work, &request)?.objects(&mut work.problems))
            }
        });
    let objects = objects.map_err(|it| it.at_text(entry, &root.name));
    root.finish(context, work, objects)
}

fn chart(
    context: &Context,
    work: &mut Work,
    folder: &Path,
    settings: &NamedRoot,
) -> Result<Vec<Object>> {
    let chart = Chart::load(&context.tools, &mut work.inputs, &context.tree, folder);
    let values = settings.values.iter().map(|path| {
        let file = find_file(&context.tree, Path::new(""), &called(path))?;
        Ok(work.unknowns.hide_encrypted(work.inputs.read(file)?))
    });
    let (values, chart): (Vec<Result<_>>, _) = (values.collect(), chart?);
    // A chart may have a name that no release can.
    let name =
        (settings.release.clone()).unwrap_or_else(|| chart.name().to_lowercase().replace('_', "-"));
    let mut release = Release::new(
        chart,
        &name,
        settings.namespace.as_deref().unwrap_or("default"),
        context,
    );
    release.values = values.into_iter().collect::<Result<_>>()?;
    release.is_installed = true;
    release.set_capabilities(
        &serde_json::json!({"kubeVersion": settings.kube_version.map(|it| format!("{it}.0"))}),
    );
    release.finish(context, work)
}
