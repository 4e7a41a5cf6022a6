//! `kustomize build`, on a copy of just the files that a kustomization reaches.

mod built;
mod edits;
mod folder;
mod keys;
mod plugins;
mod stage;

use std::path::Path;
use std::sync::Arc;

use holdfast_source::{File, Tree};
use serde_json::Value;

use super::failure::Result;
use super::inputs::Inputs;
use super::root::Object;
use super::tools::Tools;
use super::work::{Context, Work};
pub use built::Built;
pub use edits::{add_components, as_argo_cd, as_flux};
use stage::{Stage, Stager};

pub const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Manner {
    /// A kustomization names no file outside its own folder.
    Strict,
    Lenient,
    /// Lenient, without `helmCharts`, and a folder with no kustomization stands for its manifests.
    Flux,
}

impl Manner {
    pub fn usual(context: &Context) -> Self {
        if context.is_lenient {
            Self::Lenient
        } else {
            Self::Strict
        }
    }
}

pub struct Request<'a> {
    pub tree: &'a Arc<Tree>,
    /// Has no link in it.
    pub folder: &'a Path,
    pub manner: Manner,
    /// What the owner changes in the folder's kustomization.
    pub edit: &'a dyn Fn(&mut Value),
}

pub fn file_in<'a>(tree: &'a Tree, folder: &Path) -> Option<&'a Arc<File>> {
    FILE_NAMES
        .iter()
        .find_map(|name| tree.file(&folder.join(name)))
}

pub fn build(context: &Context, work: &mut Work, request: &Request) -> Result<Built> {
    Stager::new(context, work, request.manner, false).build(request)
}

/// The files that a build would read, found without running or downloading anything.
pub fn reach(context: &Context, folder: &Path, manner: Manner) -> Inputs {
    let request = Request {
        tree: &context.tree,
        folder,
        manner,
        edit: &|_| {},
    };
    let mut work = Work::default();
    let _ = Stager::new(context, &mut work, manner, true).build(&request);
    work.inputs
}

/// Runs a HelmRelease's post-renderer, which has only inline patches and images.
pub fn patch(tools: &Tools, objects: Vec<Object>, settings: &Value) -> Result<Vec<Object>> {
    let (mut stage, folder) = (Stage::default(), Path::new("post-renderer"));
    let mut kustomization = serde_json::json!({"resources": [stage.embed(folder, objects)]});
    edits::add_patches_and_images(&mut kustomization, settings);
    stage.add_kustomization(folder, kustomization, true, None);
    let mut problems = Vec::new();
    let objects = stage
        .run(tools, folder, Manner::Strict)?
        .objects(&mut problems);
    problems.pop().map_or(Ok(objects), |it| Err(it.into()))
}
