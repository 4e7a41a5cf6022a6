//! Which files a Flux source stands for.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use holdfast_core::Loose;
use holdfast_source::Tree;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde_json::{Value, json};

use super::artifact;
use crate::declared::{Declared, Referents};
use crate::failure::{Cause, Failure, Result};
use crate::tools::{Memo, Revision, url};
use crate::work::Context;

/// The name and namespace of the source and the Kustomization that `flux bootstrap` makes.
pub const BOOTSTRAP: &str = "flux-system";

/// What source-controller leaves out if nothing else is said.
const USUALLY_IGNORED: &str = "*.jpg *.jpeg *.gif *.png *.wmv *.flv *.tar.gz *.zip .github/ \
    .circleci/ .travis.yml .gitlab-ci.yml appveyor.yml .drone.yml cloudbuild.yaml \
    codeship-services.yml codeship-steps.yml .goreleaser.yml .sops.yaml .flux.yaml";

/// Together they bound the work for sources that include each other.
const MAX_INCLUDES: usize = 20;
const MAX_INCLUDE_DEPTH: usize = 2;

#[derive(Default)]
pub struct Sources {
    pub referents: Referents,
    /// The cluster, kind and name of each source that has been found to apply itself.
    own: HashSet<[String; 3]>,
    /// The repository at each revision, as each `spec.ignore` leaves it.
    views: Memo<(Option<Revision>, String), Arc<Tree>>,
}

impl Sources {
    pub fn take_as_own(&mut self, declared: &Declared) {
        self.own
            .insert(key(declared, &declared.spec()["sourceRef"]));
    }

    /// Whether the reference can be resolved from what has been rendered so far.
    pub fn knows(&self, from: &Declared, reference: &Value) -> bool {
        self.is_bootstrap(from, reference) || self.referents.find(from, reference).is_some()
    }

    fn is_bootstrap(&self, from: &Declared, reference: &Value) -> bool {
        let namespace = reference["namespace"].given().unwrap_or(&from.namespace);
        let is_usual = reference["name"] == BOOTSTRAP
            && [BOOTSTRAP, ""].contains(&namespace)
            && ["GitRepository", "OCIRepository"].contains(&reference["kind"].text());
        is_usual || self.own.contains(&key(from, reference))
    }

    /// The source's files, if they come from this repository.
    pub fn here(
        &self,
        context: &Context,
        from: &Declared,
        reference: &Value,
    ) -> Option<Result<Arc<Tree>>> {
        self.reader(context, from).here(reference)
    }

    /// The source's files, wherever they are.
    pub fn anywhere(
        &self,
        context: &Context,
        from: &Declared,
        reference: &Value,
    ) -> Result<Arc<Tree>> {
        self.reader(context, from).anywhere(reference)
    }

    fn reader<'a>(&'a self, context: &'a Context, from: &'a Declared) -> Reader<'a> {
        Reader {
            sources: self,
            context,
            from,
            depth: 0,
        }
    }
}

/// Resolves the references of one root.
#[derive(Clone, Copy)]
struct Reader<'a> {
    sources: &'a Sources,
    context: &'a Context,
    from: &'a Declared,
    /// How many sources include the present one.
    depth: usize,
}

impl Reader<'_> {
    fn spec(&self, reference: &Value) -> Option<&Value> {
        let source = self.sources.referents.find_source(self.from, reference)?;
        Some(&source.object.value()["spec"])
    }

    fn here(&self, reference: &Value) -> Option<Result<Arc<Tree>>> {
        let Self {
            sources,
            context,
            from,
            ..
        } = *self;
        let spec = self.spec(reference).unwrap_or(&Value::Null);
        if reference["kind"] == "ExternalArtifact" {
            let namespace = reference["namespace"].given().unwrap_or(&from.namespace);
            let resolve = |part: &Value| {
                let namespace = part["namespace"].given().unwrap_or(namespace);
                let part =
                    json!({"kind": part["kind"], "name": part["name"], "namespace": namespace});
                self.here(Some(&part).filter(|it| it["kind"] != "ExternalArtifact")?)?
                    .ok()
            };
            return artifact::generate(spec, reference["name"].text(), &resolve)
                .map(|it| it.map(Arc::new));
        }
        let bootstrap = json!({"kind": "GitRepository", "name": BOOTSTRAP, "namespace": BOOTSTRAP});
        let bootstrap = (sources.referents.find(from, &bootstrap)).map(|it| it.object.value());
        let address = url::identity(spec["url"].text());
        let is_bootstraps = address.is_some()
            && address == bootstrap.and_then(|it| url::identity(it["spec"]["url"].text()));
        let is_own_git =
            reference["kind"] == "GitRepository" && context.is_this_repository(spec["url"].text());
        // A bootstrap reads its own pin at that pin, so no change to this branch moves it.
        let pin = match sources.is_bootstrap(from, reference) {
            true => None,
            false if is_bootstraps || is_own_git => Some(revision(spec)),
            false => return None,
        };
        let tree = (pin.as_ref()).map_or(&context.tree, |it| context.tree_at(it, from));
        // Of two roots that name one revision, only one whose pin moves reads it.
        let read = pin.filter(|_| !Arc::ptr_eq(tree, &context.tree));
        let ignore = spec["ignore"].text();
        Some(Ok(match spec["include"].items() {
            [] => (sources.views).get((read, ignore.into()), || unignored(tree, ignore)),
            _ => unignored(&self.with_included(tree, reference, spec), ignore),
        }))
    }

    fn anywhere(&self, reference: &Value) -> Result<Arc<Tree>> {
        if let Some(tree) = self.here(reference) {
            return tree;
        }
        let spec = (self.spec(reference)).filter(|_| reference["kind"] == "GitRepository");
        let spec = spec.ok_or_else(|| out_of_reach(self.context, reference))?;
        let tree = (self.context.tools).fetch_repository(spec["url"].text(), revision(spec));
        let tree = tree.map_err(|it| it.for_want_of(spec.get("secretRef").is_some()))?;
        let tree = self.with_included(&tree, reference, spec);
        Ok(unignored(&tree, spec["ignore"].text()))
    }

    /// One that is not at hand fails only the roots that read it.
    fn with_included(&self, tree: &Tree, reference: &Value, spec: &Value) -> Tree {
        let (mut tree, depth) = (tree.clone(), self.depth + 1);
        for (index, include) in spec["include"].items().iter().enumerate() {
            let name = include["repository"]["name"].text();
            let inner =
                json!({"kind": "GitRepository", "name": name, "namespace": reference["namespace"]});
            let included = match depth <= MAX_INCLUDE_DEPTH && index < MAX_INCLUDES {
                true => Self { depth, ..*self }.anywhere(&inner),
                false => Err(Failure::broken(format!(
                    "that is past the limit of {MAX_INCLUDES} includes, or {MAX_INCLUDE_DEPTH} levels of them"
                ))),
            };
            let from = artifact::plain(include["fromPath"].text()).collect::<PathBuf>();
            let to = artifact::plain(include["toPath"].given().unwrap_or(name)).collect();
            match included {
                Ok(included) => tree.graft(to, &included, &from),
                Err(Failure { problem, .. }) => tree.leave_gap(
                    to,
                    format!(
                        "is in the included GitRepository {name}, and {}",
                        problem.message
                    ),
                ),
            }
        }
        tree
    }
}

/// The one of a GitRepository's `ref` that counts.
fn revision(spec: &Value) -> Revision {
    let named = |key: &str, prefix: &str| {
        let name = spec["ref"][key].given()?;
        Some(Revision::Named(format!("{prefix}{name}")))
    };
    (named("commit", "").or_else(|| named("name", "")))
        .or_else(|| Some(Revision::Range(spec["ref"]["semver"].given()?.into())))
        .or_else(|| named("tag", "refs/tags/").or_else(|| named("branch", "refs/heads/")))
        .unwrap_or(Revision::Named("refs/heads/master".into()))
}

pub fn out_of_reach(context: &Context, reference: &Value) -> Failure {
    let (kind, name) = (reference["kind"].text(), reference["name"].text());
    let message = format!("only the cluster can read its source, {kind} {name}");
    match context.tools.may_fetch() {
        true => Failure::new(Cause::NeedsCluster, message),
        false => Failure::new(
            Cause::NeedsFetch,
            format!("it needs the network, and {message}; with --fetch, this is a warning"),
        ),
    }
}

fn key(from: &Declared, reference: &Value) -> [String; 3] {
    [
        &from.cluster,
        reference["kind"].text(),
        reference["name"].text(),
    ]
    .map(Into::into)
}

/// Without what `.sourceignore` files and `spec.ignore` leave out. Those replace Flux's own list.
fn unignored(tree: &Tree, extra: &str) -> Arc<Tree> {
    let files = tree
        .files(Path::new(""))
        .filter(|(path, _)| path.ends_with(".sourceignore"));
    let mut files: Vec<_> = files.collect();
    files.sort_by_key(|(path, _)| path.iter().count());
    let texts = files
        .iter()
        .filter_map(|(path, file)| Some((path.parent()?, file.content().ok()?.text())));
    let mut rules: Vec<_> = texts
        .map(|(folder, text)| rules_of(folder, text.lines()))
        .collect();
    rules.push(rules_of(Path::new(""), extra.lines()));
    if rules.iter().all(Gitignore::is_empty) {
        rules = vec![rules_of(Path::new(""), USUALLY_IGNORED.split_whitespace())];
    }
    // The last pattern that matches a file or a folder above it decides.
    Arc::new(tree.filtered(|path| {
        let rules = rules.iter().rev().filter(|it| path.starts_with(it.path()));
        let mut verdicts = rules.map(|it| it.matched_path_or_any_parents(path, false));
        !verdicts
            .find(|it| !it.is_none())
            .is_some_and(|it| it.is_ignore())
    }))
}

fn rules_of<'a>(folder: &Path, lines: impl Iterator<Item = &'a str>) -> Gitignore {
    let mut builder = GitignoreBuilder::new(folder);
    lines.for_each(|line| _ = builder.add_line(None, line));
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}
