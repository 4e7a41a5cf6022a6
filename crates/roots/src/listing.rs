//! The roots that show without rendering.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use holdfast_core::Loose;
use holdfast_core::Object as _;
use holdfast_source::{self as source, Checkout, Tree};

use super::declared::Kind;
use super::inputs::called;
use super::kustomize::{self, Manner};
use super::root::Owner;
use super::scope::Scope;
use super::survey::Ground;
use super::tools::Tools;
use super::{Config, Options};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Listed {
    pub owner: Owner,
    pub name: String,
    /// A declaration's file, or the folder of a kustomization or chart, from the repository's top.
    pub path: PathBuf,
}

/// Each declaration as it is written, and the kustomizations and charts that nothing names.
pub fn list(folder: &Path) -> anyhow::Result<Vec<Listed>> {
    let paths = [folder.to_owned()];
    let (top, config) = (source::top_of(&paths), Config::find(&paths)?);
    let tree = match top.join(".git").exists() {
        true => Checkout::at(&top)?.tree()?,
        false => Tree::of_folder(&top),
    };
    let (scope, tools) = (
        Scope::new(&top, &paths, &config.exclude)?,
        Arc::new(Tools::new(&tree, false)),
    );
    let ground = Ground::new(tree, scope, &tools, &[], &Options::default());
    let is_wanted = |key: &Path| ground.scope.covers(key) && !ground.scope.excludes(key);
    let (mut listed, mut named) = (Vec::new(), HashSet::new());
    for (key, objects) in ground
        .declarations
        .files
        .iter()
        .filter(|it| is_wanted(it.0))
    {
        for (kind, value) in objects
            .iter()
            .filter_map(|it| Some((Kind::of(it.value())?, it.value())))
        {
            let spec = &value["spec"];
            let places = [spec, &spec["source"]]
                .into_iter()
                .chain(spec["sources"].items());
            let paths = places
                .map(|it| &it["path"])
                .chain([&spec["chart"]["spec"]["chart"]]);
            for (folder, _) in
                paths.filter_map(|it| ground.context.tree.find(Path::new(it.given()?)).ok())
            {
                named.extend(
                    kustomize::reach(&ground.context, &folder, Manner::Flux)
                        .keys()
                        .cloned(),
                );
            }
            let name = format!("{kind:?} {}", value.name());
            listed.push(Listed {
                owner: kind.owner(),
                name,
                path: key.clone(),
            });
        }
    }
    let tops = ground
        .packages
        .iter()
        .filter(|it| it.is_top && is_wanted(&it.entry.key));
    listed.extend(
        tops.filter(|it| !named.contains(&it.entry.key))
            .map(|it| Listed {
                owner: if it.is_chart {
                    Owner::Helm
                } else {
                    Owner::Kustomize
                },
                name: called(&it.folder),
                path: it.folder.clone(),
            }),
    );
    listed.sort();
    listed.dedup();
    Ok(listed)
}
