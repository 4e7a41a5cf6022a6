//! Which files a Flux source stands for.

use std::collections::HashSet;
use std::path::Path;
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

#[derive(Default)]
pub struct Sources {
    pub referents: Referents,
    /// The cluster, kind and name of each source that has been found to apply itself.
    own: HashSet<[String; 3]>,
    /// The repository as each `spec.ignore` leaves it.
    views: Memo<String, Arc<Tree>>,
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
        let source = self
            .referents
            .find_source(from, reference)
            .map(|it| it.object.value());
        let spec = source.map_or(&Value::Null, |it| &it["spec"]);
        if reference["kind"] == "ExternalArtifact" {
            let namespace = reference["namespace"].given().unwrap_or(&from.namespace);
            let resolve = |part: &Value| {
                let namespace = part["namespace"].given().unwrap_or(namespace);
                let part =
                    json!({"kind": part["kind"], "name": part["name"], "namespace": namespace});
                self.here(
                    context,
                    from,
                    Some(&part).filter(|it| it["kind"] != "ExternalArtifact")?,
                )?
                .ok()
            };
            return artifact::generate(spec, reference["name"].text(), &resolve)
                .map(|it| it.map(Arc::new));
        }
        let bootstrap = json!({"kind": "GitRepository", "name": BOOTSTRAP, "namespace": BOOTSTRAP});
        let bootstrap = self
            .referents
            .find(from, &bootstrap)
            .map(|it| it.object.value());
        let address = url::identity(spec["url"].text());
        let is_bootstraps = address.is_some()
            && address == bootstrap.and_then(|it| url::identity(it["spec"]["url"].text()));
        let is_here = self.is_bootstrap(from, reference)
            || is_bootstraps
            || (reference["kind"] == "GitRepository"
                && context.is_this_repository(spec["url"].text()));
        let ignore = spec["ignore"].text();
        is_here.then(|| {
            Ok(self
                .views
                .get(ignore.into(), || unignored(&context.tree, ignore)))
        })
    }

    /// The source's files, wherever they are.
    pub fn anywhere(
        &self,
        context: &Context,
        from: &Declared,
        reference: &Value,
    ) -> Result<Arc<Tree>> {
        if let Some(tree) = self.here(context, from, reference) {
            return tree;
        }
        let source = self.referents.find_source(from, reference);
        let source = source.filter(|_| reference["kind"] == "GitRepository");
        let spec = &source
            .ok_or_else(|| out_of_reach(context, reference))?
            .object
            .value()["spec"];
        let named = |key: &str, prefix: &str| {
            Some(Revision::Named(format!(
                "{prefix}{}",
                spec["ref"][key].given()?
            )))
        };
        let revision = (named("commit", "").or_else(|| named("name", "")))
            .or_else(|| Some(Revision::Range(spec["ref"]["semver"].given()?.into())))
            .or_else(|| named("tag", "refs/tags/").or_else(|| named("branch", "refs/heads/")))
            .unwrap_or(Revision::Named("refs/heads/master".into()));
        let tree = context.tools.fetch_repository(spec["url"].text(), revision);
        let tree = tree.map_err(|it| it.for_want_of(spec.get("secretRef").is_some()))?;
        Ok(unignored(&tree, spec["ignore"].text()))
    }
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
