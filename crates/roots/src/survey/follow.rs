//! Rendering declarations in waves, each on all cores, until none declares another.

use std::path::Path;
use std::sync::Arc;

use holdfast_core::Loose;
use holdfast_core::Object as _;
use rayon::prelude::*;

use super::{Link, Survey};
use crate::argo::{self, OWN_CLUSTER};
use crate::declared::{Declared, Kind};
use crate::failure::Cause;
use crate::flux::{self, Unsubstituted};
use crate::inputs::find_folder;
use crate::kustomize::{self, Manner};
use crate::root::{Object, Owner, Prune, Root};
use crate::unknown;

/// A chart can declare a release of itself under a longer name, without end.
const MAX_GENERATIONS: usize = 16;
const MAX_ROOTS: usize = 50_000;

/// Where the objects of a root go, and what they descend from.
struct Family<'a> {
    /// The cluster for Flux's objects.
    home: &'a str,
    /// Whether something says so, and Argo CD's objects are there too.
    is_certain: bool,
    seed: Option<usize>,
}

impl Survey<'_> {
    pub(super) fn follow(&mut self) {
        let (context, mut built) = (&self.ground.context, Vec::new());
        let (mut releases, mut sourceless) = (Vec::new(), Vec::new());
        loop {
            let mut applications = Vec::new();
            for declared in std::mem::take(&mut self.pending) {
                match declared.kind {
                    Kind::Kustomization => sourceless.push(declared),
                    Kind::HelmRelease => releases.push(declared),
                    Kind::Application => applications.push(declared),
                    Kind::ApplicationSet => self.expand(&declared),
                }
            }
            let roots: Vec<_> = applications
                .par_iter()
                .map(|it| argo::application(context, it))
                .collect();
            applications
                .iter()
                .zip(roots)
                .for_each(|(declared, root)| self.add(declared, root));
            // A source that has not turned up by the time that all else is done never will.
            let is_last = self.pending.is_empty() && built.is_empty();
            let knows = |it: &mut Declared| self.sources.knows(it, &it.spec()["sourceRef"]);
            let mut buildable: Vec<_> = sourceless.extract_if(.., knows).collect();
            if is_last && buildable.is_empty() {
                buildable = std::mem::take(&mut sourceless);
            }
            built.extend(self.build(buildable));
            self.substitute(&mut built);
            if self.pending.is_empty() && built.is_empty() && sourceless.is_empty() {
                if releases.is_empty() {
                    return;
                }
                let roots: Vec<_> = releases
                    .par_iter()
                    .map(|it| flux::release(context, &self.sources, it))
                    .collect();
                releases
                    .drain(..)
                    .zip(roots)
                    .for_each(|(declared, root)| self.add(&declared, root));
            }
        }
    }

    fn build(&mut self, all: Vec<Declared>) -> Vec<Unsubstituted> {
        let (context, mut buildable) = (&self.ground.context, Vec::new());
        for declared in all {
            if self.applies_itself(&declared) {
                self.sources.take_as_own(&declared);
            }
            buildable.push(declared);
        }
        let with_source = |declared: Declared| {
            let (reference, path) = (
                &declared.spec()["sourceRef"],
                declared.spec()["path"].text(),
            );
            // An image may have been pushed from any folder.
            let is_elsewhere =
                reference["kind"] == "OCIRepository" && context.tree.find(Path::new(path)).is_err();
            let source = self
                .sources
                .here(context, &declared, reference)
                .filter(|_| !is_elsewhere);
            if source.is_none() {
                self.notes.push(
                    declared.note("is not judged, because its source is not this repository"),
                );
            }
            let trees = source.iter().flatten();
            let folders = trees.filter_map(|it| Some((it, it.find(Path::new(path)).ok()?.0)));
            for (tree, folder) in folders {
                self.notes.extend(tree.gaps(&folder).map(|(gap, cause)| {
                    declared.note(&format!(
                        "is judged without {}, which {cause}",
                        gap.display()
                    ))
                }));
            }
            Some((declared, source?))
        };
        let buildable: Vec<_> = buildable.into_iter().filter_map(with_source).collect();
        let build = |(declared, source)| {
            let built = Unsubstituted::build(context, declared, &source);
            // A bootstrap's folder may patch the bootstrap itself.
            let first = &built.declared;
            let is_itself = |it: &&Object| {
                first.parent.is_none()
                    && Kind::of(it.value()) == Some(first.kind)
                    && it.value().name() == first.name()
                    && it.value().namespace() == first.namespace
                    && it.value()["spec"] != *first.spec()
            };
            let patched = built.objects().find(is_itself).map(|it| Declared {
                object: Arc::new(it.clone()),
                ..first.clone()
            });
            patched.map_or(built, |it| Unsubstituted::build(context, it, &source))
        };
        let built: Vec<_> = buildable.into_par_iter().map(build).collect();
        // A Kustomization may take its variables from a ConfigMap of its own, or of one that waits.
        for waiting in built
            .iter()
            .filter(|it| !it.is_ready(&self.sources.referents))
            .collect::<Vec<_>>()
        {
            for object in waiting
                .objects()
                .filter(|it| it.value().api_version() == "v1")
            {
                let mut object = object.clone();
                unknown::mark_variables(&mut object);
                unknown::mark_encrypted(&mut object);
                self.sources
                    .referents
                    .add(&waiting.destination(), &object, "", None);
            }
        }
        built
    }

    /// Whatever its source is called, that is then this repository.
    fn applies_itself(&self, declared: &Declared) -> bool {
        let (context, spec) = (&self.ground.context, declared.spec());
        let is_first = (declared.parent.as_ref().and_then(|it| self.links.get(it)))
            .is_none_or(|it| it.parent.is_none());
        let folder = find_folder(&context.tree, Path::new(""), spec["path"].text());
        is_first
            && self
                .sources
                .here(context, declared, &spec["sourceRef"])
                .is_none()
            && folder.is_ok_and(|folder| {
                let reach = || kustomize::reach(context, &folder, Manner::Flux);
                folder != Path::new("") && reach().keys().any(|it| *it == declared.file.key)
            })
    }

    /// Finishes those that have their variables. If none has, those that may lead to more go first.
    fn substitute(&mut self, built: &mut Vec<Unsubstituted>) {
        let referents = &self.sources.referents;
        let mut ready: Vec<_> = built.extract_if(.., |it| it.is_ready(referents)).collect();
        if ready.is_empty() && self.pending.is_empty() {
            let leads_on = |it: &mut Unsubstituted| {
                it.objects()
                    .any(|it| Kind::of(it.value()) == Some(Kind::Kustomization))
            };
            ready = built.extract_if(.., leads_on).collect();
            if ready.is_empty() {
                ready = std::mem::take(built);
            }
        }
        let finish = |it: Unsubstituted| {
            (
                it.declared.clone(),
                it.finish(&self.ground.context, referents),
            )
        };
        let roots: Vec<_> = ready.into_par_iter().map(finish).collect();
        roots
            .into_iter()
            .for_each(|(declared, root)| self.add(&declared, root));
    }

    fn expand(&mut self, declared: &Declared) {
        let (set, failed) = argo::expand(&self.ground.context, declared);
        let family = Family {
            home: &declared.cluster,
            is_certain: true,
            seed: declared.seed,
        };
        self.account_for(&set, Some(declared), declared.seed);
        self.declare_all(&set, &family);
        match failed {
            Some(Root {
                objects: Err(failure),
                ..
            }) if failure.cause == Cause::NeedsCluster => self.notes.push(failure.problem),
            failed => self.roots.extend(failed),
        }
    }

    fn add(&mut self, declared: &Declared, root: Root) {
        let family = Family {
            home: root.cluster.as_ref().unwrap_or(&declared.cluster),
            is_certain: true,
            seed: declared.seed,
        };
        self.account_for(&root, Some(declared), declared.seed);
        self.declare_all(&root, &family);
        self.roots.push(root);
    }

    pub(super) fn add_bare(&mut self, root: Root, home: &str, seed: usize, follows: bool) {
        let family = Family {
            home,
            is_certain: root.cluster.is_some(),
            seed: Some(seed),
        };
        self.account_for(&root, None, family.seed);
        if follows {
            self.declare_all(&root, &family);
        }
        self.roots.push(root);
    }

    fn account_for(&mut self, root: &Root, declared: Option<&Declared>, seed: Option<usize>) {
        for key in root.trail.inputs.keys() {
            self.claims.entry(key.clone()).or_default().insert(seed);
            if declared.is_some() {
                self.owned.insert((key.clone(), seed));
            }
        }
        let link = self.links.entry(root.id.clone()).or_insert(Link {
            parent: None,
            seed,
            file: root.trail.entry.key.clone(),
            prune: Prune::No,
            cascades: Prune::No,
            is_kept: false,
        });
        link.prune = root.prune.and(Prune::when(root.objects.is_ok()));
        link.cascades = root.prune_when_gone;
    }

    fn declare_all(&mut self, root: &Root, family: &Family) {
        let (inputs, namespace) = (
            &root.trail.inputs,
            root.namespace.as_deref().unwrap_or_default(),
        );
        // If it can't be rendered, what its files declare is still better known than nothing.
        let files = inputs
            .files
            .iter()
            .filter_map(|it| self.ground.declarations.files.get(&it.key));
        let written = files.flatten().filter(|it| is_whole(it));
        let objects: Vec<_> = match &root.objects {
            Ok(objects) => objects.iter().collect(),
            Err(_) => written.collect(),
        };
        for object in objects {
            if !object.marks.ignored {
                self.sources
                    .referents
                    .add(family.home, object, namespace, Some(inputs));
            }
            let Some(kind) = Kind::of(object.value()) else {
                continue;
            };
            let mut object = object.clone();
            let is_unsure =
                root.objects.is_err() || matches!(root.owner, Owner::Kustomize | Owner::Helm);
            if root.objects.is_err() {
                unknown::mark_variables(&mut object);
            }
            self.declare(Declared {
                kind,
                file: Arc::clone(object.origin.as_ref().unwrap_or(&root.trail.entry)),
                namespace: object.value()["metadata"]["namespace"]
                    .given()
                    .unwrap_or(namespace)
                    .into(),
                cluster: self.cluster_for(kind, family),
                parent: Some(root.id.clone()),
                ancestry: [&root.trail.ancestry[..], &[Arc::clone(inputs)]].concat(),
                seed: family.seed,
                is_guess: is_unsure,
                object: Arc::new(object),
            });
        }
    }

    pub(super) fn declare_as_written(
        &mut self,
        object: &Object,
        home: &str,
        seed: usize,
        is_guess: bool,
    ) {
        let (Some(kind), Some(file)) = (Kind::of(object.value()), &object.origin) else {
            return;
        };
        let family = Family {
            home,
            is_certain: false,
            seed: Some(seed),
        };
        let mut object = object.clone();
        if kind == Kind::HelmRelease {
            unknown::mark_variables(&mut object);
        }
        unknown::mark_encrypted(&mut object);
        self.declare(Declared {
            kind,
            file: Arc::clone(file),
            namespace: object.value().namespace().into(),
            cluster: self.cluster_for(kind, &family),
            parent: None,
            ancestry: Vec::new(),
            seed: family.seed,
            is_guess,
            object: Arc::new(object),
        });
    }

    fn cluster_for(&self, kind: Kind, family: &Family) -> String {
        let is_shared =
            kind.owner() == Owner::ArgoCd && !family.is_certain && !self.lessons.are_apart;
        if is_shared { OWN_CLUSTER } else { family.home }.into()
    }

    /// The root is known already. If that was only from its file, this is what really applies it.
    fn adopt(&mut self, declared: &Declared) {
        let id = declared.id();
        let is_circular = self.forebears(declared).any(|it| *it == id);
        let is_seed = |parent: &String| self.seeds.iter().any(|it| it.id == *parent);
        let is_orphan = self
            .links
            .get(&id)
            .is_some_and(|it| it.parent.as_ref().is_none_or(is_seed));
        if let Some(link) = self
            .links
            .get_mut(&id)
            .filter(|_| is_orphan && !is_circular && declared.parent.is_some())
        {
            link.parent.clone_from(&declared.parent);
            link.is_kept = declared.object.marks.kept;
        }
    }

    fn forebears<'s>(&'s self, declared: &'s Declared) -> impl Iterator<Item = &'s String> {
        std::iter::successors(declared.parent.as_ref(), |it| {
            self.links.get(*it)?.parent.as_ref()
        })
    }

    /// Whether the user has said that it is not to be followed.
    fn is_set_aside(&self, declared: &Declared) -> bool {
        let (ground, spec) = (self.ground, declared.spec());
        let folder = |path: &Path| Some(ground.context.tree.find(path).ok()?.0);
        let path = spec["path"].given().or(spec["source"]["path"].given());
        let target = path.and_then(|it| folder(Path::new(it)));
        // `holdfast.yaml` may tell how to render what a plugin would.
        let named = ground.config.iter().flat_map(|it| &it.1);
        let mut named = named.flat_map(|it| it.chart.iter().chain(&it.kustomization));
        ground.scope.excludes(&declared.file.key)
            || target
                .as_ref()
                .is_some_and(|it| ground.scope.excludes_folder(it))
            || (spec["source"]["plugin"].is_object() && named.any(|it| folder(it) == target))
    }

    fn declare(&mut self, mut declared: Declared) {
        let scope = &self.ground.scope;
        if self.is_set_aside(&declared) {
            return;
        }
        if let Some(known) = self.links.get(&declared.id()) {
            let is_bootstrap = declared.name() == flux::BOOTSTRAP;
            let is_same = known.file == declared.file.key
                && (known.seed == declared.seed || known.parent.is_none());
            if is_same || is_bootstrap {
                return self.adopt(&declared);
            }
            // Two of one name can't be in one cluster.
            self.has_namesakes |= declared.cluster == OWN_CLUSTER;
            let key = &declared.file.key;
            declared.cluster = format!(
                "{}, {}",
                declared.cluster,
                key.strip_prefix(&scope.anchor).unwrap_or(key).display()
            );
            if self.links.contains_key(&declared.id()) {
                return;
            }
        }
        if self.forebears(&declared).count() >= MAX_GENERATIONS || self.links.len() > MAX_ROOTS {
            let limit = format!(
                "it is past the limit of {MAX_GENERATIONS} levels of roots, or {MAX_ROOTS} in all"
            );
            let failure = Err(crate::failure::Failure::broken(limit));
            return self.roots.push(declared.root().finish(
                &self.ground.context,
                Default::default(),
                failure,
            ));
        }
        let link = Link {
            parent: declared.parent.clone(),
            seed: declared.seed,
            file: declared.file.key.clone(),
            prune: Prune::No,
            cascades: Prune::No,
            is_kept: declared.object.marks.kept,
        };
        self.links.insert(declared.id(), link);
        declared
            .seed
            .iter()
            .for_each(|&it| self.seeds[it].declares = true);
        if !declared.object.marks.ignored {
            self.pending.push(declared);
        }
    }
}

/// As opposed to a patch.
fn is_whole(object: &Object) -> bool {
    let spec = &object.value()["spec"];
    let is_set = |key: &&str| spec.get(*key).is_some();
    Kind::of(object.value()) != Some(Kind::HelmRelease)
        && ["sourceRef", "destination", "generators", "url", "artifacts"]
            .iter()
            .any(is_set)
}
