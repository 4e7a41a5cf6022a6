//! One side of a change: its roots, and the files that they leave.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use holdfast_core::Problem;
use holdfast_source::{Source, Tree};

use super::Options;
use super::config::{self, Config};
use super::pins::Pins;
use super::root::Root;
use super::scope::Scope;
use super::survey::catalog::{self, Declarations};
use super::survey::{Ground, Survey};
use super::tools::{Tools, url};
use super::work::Context;

#[derive(Default)]
pub struct Side {
    pub roots: Vec<Root>,
    /// The files under the given paths that no root consumed.
    pub loose: Vec<Source>,
    /// Such files outside those paths. An object may have moved from or to one.
    pub elsewhere: Vec<Source>,
    /// Unused files in a root's folder. They pair only with each other, and delete nothing.
    pub left_over: Vec<Source>,
    /// What was found and could not be followed.
    pub notes: Vec<Problem>,
}

impl Ground {
    pub fn new(
        tree: Tree,
        scope: Scope,
        tools: &Arc<Tools>,
        remotes: &[String],
        options: &Options,
    ) -> Self {
        let is_searched = |key: &Path| scope.is_searched(key);
        let declarations = Declarations::of(&tree, &is_searched);
        let file = tree
            .file(Path::new(config::FILE))
            .filter(|it| is_searched(&it.key));
        let config = file.and_then(|file| {
            let config = Config::parse(&file.name, &file.content().ok()?.bytes).ok()?;
            Some((Arc::clone(file), config.roots))
        });
        let context = Context {
            tree: Arc::new(tree),
            tools: Arc::clone(tools),
            remotes: remotes.iter().filter_map(|it| url::identity(it)).collect(),
            pins: Pins::default(),
            kube_version: options.kube_version,
            is_lenient: declarations.is_lenient,
        };
        Self {
            packages: catalog::packages(&context, &is_searched),
            namespace: options.namespace.clone(),
            context,
            scope,
            declarations,
            config,
        }
    }
}

impl Side {
    pub(crate) fn has_telling_files(&self) -> bool {
        let mut sources = self.loose.iter().chain(&self.elsewhere);
        sources.any(|it| {
            let names_roots = it.path.ends_with(config::FILE) && it.file.text.contains("roots");
            names_roots
                || catalog::is_telling(&it.path)
                || catalog::may_declare(it.file.text.as_bytes())
        })
    }

    pub(crate) fn exclude(&mut self, scope: &Scope) {
        if scope.has_exclusions() {
            for sources in [&mut self.loose, &mut self.elsewhere] {
                sources.retain(|it| {
                    !scope.excludes(scope.key_of(&it.path).as_ref().unwrap_or(&it.key))
                });
            }
        }
    }

    /// Takes in the roots, and drops the files that they use. `is_stored` says that the files are
    /// a commit's, so that the working tree's links say nothing about them.
    pub(crate) fn take(&mut self, survey: Survey, ground: &Ground, is_stored: bool) {
        let key = |source: &Source| match is_stored {
            true => Some(source.key.clone()),
            false => ground.scope.key_of(&source.path),
        };
        let is_used = |source: &Source| {
            let file = key(source).and_then(|it| ground.context.tree.file(&it));
            file.is_some_and(|it| survey.claims.contains_key(&it.key))
        };
        self.loose.retain(|it| !is_used(it));
        self.elsewhere.retain(|it| !is_used(it));
        let folders: HashSet<_> = survey
            .roots
            .iter()
            .flat_map(|it| &it.trail.inputs.folders)
            .map(PathBuf::as_path)
            .collect();
        let is_left_over = |source: &mut Source| {
            // A kustomization at the top does not make the whole repository its own.
            let is_in = |key: PathBuf| {
                (key.ancestors().skip(1).enumerate())
                    .any(|(depth, it)| folders.contains(it) && (depth == 0 || it != Path::new("")))
            };
            key(source).is_some_and(is_in)
        };
        self.left_over = self.loose.extract_if(.., is_left_over).collect();
        self.elsewhere.retain_mut(|it| !is_left_over(it));
        let is_asked = |it: &Problem| {
            ground
                .scope
                .key_of(Path::new(&it.file))
                .is_some_and(|it| ground.scope.covers(&it))
        };
        self.notes.extend(survey.notes.into_iter().filter(is_asked));
        self.roots = survey.roots;
        self.roots.sort_by(|one, other| one.id.cmp(&other.id));
    }
}

/// A file that a root has just stopped using gets its earlier version beside it, so that it is
/// neither new nor the root's object moved. One that is left over on a side is so on both.
pub fn set_aside(
    current: &mut Side,
    earlier: &mut Side,
    before: &Tree,
    used_before: &HashSet<PathBuf>,
) {
    let was_left: HashSet<_> = earlier.left_over.iter().map(|it| it.key.clone()).collect();
    let is_unused = |it: &mut Source| used_before.contains(&it.key) || was_left.contains(&it.key);
    current
        .left_over
        .extend(current.loose.extract_if(.., is_unused));
    current.elsewhere.retain_mut(|it| !is_unused(it));
    let is_left: HashSet<_> = current.left_over.iter().map(|it| &it.key).collect();
    earlier
        .left_over
        .extend(earlier.loose.extract_if(.., |it| is_left.contains(&it.key)));
    let dropped = current
        .left_over
        .iter()
        .filter(|it| used_before.contains(&it.key));
    earlier.left_over.extend(
        dropped
            .filter_map(|it| before.file(&it.key))
            .map(|it| Source::of(it)),
    );
}
