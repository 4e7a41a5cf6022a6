//! Finding all the roots of one tree.
//!
//! A seed is what nothing else applies: a Flux bootstrap, a file of declarations, or a kustomization
//! or chart that nothing includes. All else is reached by following what the seeds declare.

mod bare;
mod bootstrap;
pub mod catalog;
mod follow;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use holdfast_core::{Loose, Problem};
use holdfast_source::File;
use rayon::prelude::*;

use super::config::NamedRoot;
use super::declared::{Declared, Kind};
use super::flux::Sources;
use super::inputs::called;
use super::root::{Owner, Prune, Root};
use super::scope::Scope;
use super::work::Context;
pub use bare::unused_values;
use catalog::{Declarations, Package};

/// Each one follows from a seed that turned out to be applied by another.
const MAX_RESTARTS: usize = 4;

/// One side, and all that is known of it before anything is rendered.
pub struct Ground {
    pub context: Context,
    pub scope: Scope,
    pub declarations: Declarations,
    pub packages: Vec<Package>,
    pub config: Option<(Arc<File>, Vec<NamedRoot>)>,
    pub namespace: Option<String>,
}

/// What an earlier survey, of this side or the other, has taught.
#[derive(Clone, Default, PartialEq)]
pub struct Lessons {
    /// The entries of false seeds.
    pub applied: HashSet<PathBuf>,
    /// Files that the other side's roots use. If they are unused here, they declare nothing.
    pub dropped: HashSet<PathBuf>,
    /// Each seed runs an Argo CD of its own, since their Applications share names.
    pub are_apart: bool,
    /// The other side's names for clusters.
    pub renamed: HashMap<String, String>,
}

pub struct Seed {
    pub id: String,
    pub entry: Option<PathBuf>,
    /// Whether any root was found through it.
    pub declares: bool,
}

/// A root's or an ApplicationSet's place among the others.
pub struct Link {
    pub parent: Option<String>,
    pub seed: Option<usize>,
    pub file: PathBuf,
    pub prune: Prune,
    /// Whether its objects go when it leaves its parent, and that prunes.
    pub cascades: Prune,
    /// Its declaration is marked to stay.
    pub is_kept: bool,
}

pub struct Survey<'a> {
    ground: &'a Ground,
    pub lessons: Lessons,
    pub roots: Vec<Root>,
    pub notes: Vec<Problem>,
    pub seeds: Vec<Seed>,
    pub links: HashMap<String, Link>,
    /// Each used file, with the seeds of the roots that use it.
    pub claims: HashMap<PathBuf, BTreeSet<Option<usize>>>,
    /// Those that a Flux or Argo CD root uses.
    owned: HashSet<(PathBuf, Option<usize>)>,
    pub clusters: BTreeSet<String>,
    pub has_namesakes: bool,
    sources: Sources,
    pending: Vec<Declared>,
}

impl<'a> Survey<'a> {
    pub fn of(ground: &'a Ground, mut lessons: Lessons) -> Self {
        let mut restarts = 0..MAX_RESTARTS;
        loop {
            let mut survey = Self::once(ground, lessons.clone());
            lessons.applied.extend(survey.false_seeds());
            if lessons == survey.lessons || restarts.next().is_none() {
                survey.drop_self_applied();
                return survey;
            }
        }
    }

    fn once(ground: &'a Ground, lessons: Lessons) -> Self {
        let mut survey = Self {
            ground,
            lessons,
            roots: Vec::new(),
            notes: Vec::new(),
            seeds: Vec::new(),
            links: HashMap::new(),
            claims: HashMap::new(),
            owned: HashSet::new(),
            clusters: BTreeSet::new(),
            has_namesakes: false,
            sources: Sources::default(),
            pending: Vec::new(),
        };
        for object in ground.declarations.files.values().flatten() {
            survey.sources.referents.add_written(object);
        }
        survey.sow_named();
        survey.sow_bootstraps();
        survey.follow();
        // What a declaration names outright is probably no seed, so it waits.
        for waits in [true, false] {
            survey.sow_files(waits);
            survey.follow();
            let targets = if waits {
                survey.targets()
            } else {
                HashMap::new()
            };
            survey.sow_packages(|it| {
                let declares = it
                    .reach
                    .iter()
                    .any(|it| ground.declarations.files.contains_key(it));
                declares
                    && !is_target(&targets, &it.entry.key, |file| {
                        it.reach.iter().any(|it| it == file)
                    })
            });
            survey.follow();
        }
        survey.sow_packages(|_| true);
        survey.follow();
        // The rest are components and libraries that nothing uses, and roots that were passed over.
        for key in ground.packages.iter().flat_map(|it| &it.reach) {
            survey.claims.entry(key.clone()).or_default();
        }
        survey
    }

    /// Gives up the manifests that charts only stand beside, so that they are judged as they are.
    pub fn without_bystanders(mut self) -> Self {
        let inputs = || self.roots.iter().map(|it| &it.trail.inputs);
        let mut idle: HashSet<_> = inputs().flat_map(|it| &it.bystanders).collect();
        let kustomizations = self.ground.packages.iter().filter(|it| !it.is_chart);
        let used = inputs().flat_map(|it| it.keys().filter(|key| !it.bystanders.contains(*key)));
        for key in used.chain(kustomizations.flat_map(|it| &it.reach)) {
            idle.remove(key);
        }
        self.claims.retain(|key, _| !idle.contains(key));
        self
    }

    fn is_free(&self, key: &Path) -> bool {
        !self.claims.contains_key(key)
            && !self.lessons.applied.contains(key)
            && !self.ground.scope.excludes(key)
    }

    fn add_seed(&mut self, id: String, entry: Option<&Path>) -> usize {
        self.seeds.push(Seed {
            id,
            entry: entry.map(Into::into),
            declares: false,
        });
        self.seeds.len() - 1
    }

    /// The name of the cluster that a folder's Flux objects are in.
    fn cluster_at(&mut self, folder: &Path) -> String {
        let name = called(
            folder
                .strip_prefix(&self.ground.scope.anchor)
                .unwrap_or(folder),
        );
        let name = self.lessons.renamed.get(&name).cloned().unwrap_or(name);
        self.clusters.insert(name.clone());
        name
    }

    fn sow_named(&mut self) {
        let ground = self.ground;
        let Some((file, all)) = &ground.config else {
            return;
        };
        let roots: Vec<_> = all
            .par_iter()
            .map(|it| bare::named(&ground.context, it, all, file))
            .collect();
        for root in roots {
            if !self.links.contains_key(&root.id) {
                let home = root.cluster.clone().unwrap_or_else(|| root.name.clone());
                let seed = self.add_seed(root.id.clone(), None);
                self.add_bare(root, &home, seed, true);
            }
        }
    }

    /// Files of declarations that nothing includes.
    fn sow_files(&mut self, waits: bool) {
        let ground = self.ground;
        let kustomizations = ground.packages.iter().filter(|it| !it.is_chart);
        let included: HashSet<_> = kustomizations.flat_map(|it| &it.reach).collect();
        let targets = if waits {
            self.targets()
        } else {
            HashMap::new()
        };
        let sown: HashSet<_> = self
            .seeds
            .iter()
            .filter_map(|it| it.entry.clone())
            .collect();
        let in_use: HashSet<_> = self
            .roots
            .iter()
            .flat_map(|it| it.trail.inputs.folders.clone())
            .collect();
        let mut homes = HashSet::new();
        for (key, objects) in &ground.declarations.files {
            if !self.is_free(key)
                || included.contains(key)
                || sown.contains(key)
                || self.lessons.dropped.contains(key)
                || is_target(&targets, key, |file| file == key)
                || !objects.iter().any(|it| Kind::of(it.value()).is_some())
            {
                continue;
            }
            let folder = key.parent().unwrap_or(key);
            let home = self.cluster_at(folder);
            if homes.insert(folder) {
                self.add_neighbours(folder, &home);
            }
            let name = key.strip_prefix(&ground.scope.anchor).unwrap_or(key);
            let seed = self.add_seed(format!("file {}", name.display()), Some(key));
            let is_guess = in_use.contains(folder);
            objects
                .iter()
                .for_each(|it| self.declare_as_written(it, &home, seed, is_guess));
        }
    }

    /// Whatever applies a file of declarations presumably applies those beside it too.
    fn add_neighbours(&mut self, folder: &Path, cluster: &str) {
        let files = self
            .ground
            .context
            .tree
            .files(folder)
            .filter(|(path, _)| path.parent() == Some(folder));
        for (_, file) in files.filter(|(path, _)| holdfast_source::has_manifest_extension(path)) {
            for document in &file.documents().documents {
                let mut object = crate::root::Object::new(document.value.clone(), Some(file));
                crate::unknown::mark_encrypted(&mut object);
                self.sources.referents.add(cluster, &object, "", None);
            }
        }
    }

    fn sow_packages(&mut self, is_wanted: impl Fn(&Package) -> bool) {
        let ground = self.ground;
        let is_needed = |it: &Package| {
            it.reach.iter().any(|key| {
                ground.scope.concerns(key) || ground.declarations.files.contains_key(key)
            })
        };
        let packages = ground
            .packages
            .iter()
            .filter(|it| it.is_top && self.is_free(&it.entry.key));
        self.add_packages(
            packages
                .filter(|it| is_wanted(it) && is_needed(it))
                .collect(),
            true,
        );
    }

    /// Renders here too each bare root of the other side that is no root here.
    pub fn mirror(&mut self, other: &Survey) {
        let (ground, ids): (_, HashSet<_>) =
            (self.ground, other.roots.iter().map(|it| &it.id).collect());
        let is_missing = |it: &&Package| {
            let id = bare::id(it, &ground.scope.anchor);
            ids.contains(&id) && !self.links.contains_key(&id)
        };
        self.add_packages(ground.packages.iter().filter(is_missing).collect(), false);
    }

    fn add_packages(&mut self, packages: Vec<&Package>, follows: bool) {
        let Ground {
            context,
            scope,
            namespace,
            declarations,
            ..
        } = self.ground;
        let render = |it: &&Package| {
            bare::found(
                context,
                it,
                &scope.anchor,
                namespace.as_deref(),
                declarations.has_flux,
            )
        };
        let roots: Vec<_> = packages.par_iter().map(render).collect();
        for (package, root) in packages.into_iter().zip(roots) {
            let (home, entry) = (self.cluster_at(&package.folder), &package.entry.key);
            let seed = self.add_seed(
                root.id.clone(),
                Some(entry).filter(|_| follows).map(|it| &**it),
            );
            self.add_bare(
                root,
                &home,
                seed,
                follows && !self.lessons.dropped.contains(entry),
            );
        }
    }

    /// The folders that unused declarations name, each with the files that do.
    fn targets(&self) -> HashMap<PathBuf, Vec<&'a Path>> {
        let mut targets: HashMap<_, Vec<_>> = HashMap::new();
        let files = self.ground.declarations.files.iter();
        for (key, objects) in files.filter(|(key, _)| self.is_free(key)) {
            for spec in objects.iter().map(|it| &it.value()["spec"]) {
                let places = [spec, &spec["source"]]
                    .into_iter()
                    .chain(spec["sources"].items());
                let paths = places.filter_map(|it| {
                    self.ground
                        .context
                        .tree
                        .find(Path::new(it["path"].given()?))
                        .ok()
                });
                paths
                    .for_each(|(folder, _)| targets.entry(folder).or_default().push(key.as_path()));
            }
        }
        targets
    }

    /// The entries of the seeds that another seed's roots apply. Of two that apply each other, one stays.
    fn false_seeds(&self) -> Vec<PathBuf> {
        let mut false_ones = BTreeSet::new();
        for (index, entry) in self
            .seeds
            .iter()
            .enumerate()
            .filter_map(|(index, it)| Some((index, it.entry.as_ref()?)))
        {
            let mut others = self.claims.get(entry).into_iter().flatten();
            let applies = |other: &Option<usize>| {
                other.is_none_or(|it| it != index && !false_ones.contains(&it))
                    && self.owned.contains(&(entry.clone(), *other))
            };
            if others.any(applies) {
                false_ones.insert(index);
            }
        }
        false_ones
            .into_iter()
            .filter_map(|it| self.seeds[it].entry.clone())
            .collect()
    }

    /// A kustomization that declares its own application is that root, and no second one.
    fn drop_self_applied(&mut self) {
        let (links, owned) = (&mut self.links, &self.owned);
        self.roots.retain(|root| {
            let seed = links.get(&root.id).and_then(|it| it.seed);
            let is_bare = matches!(root.owner, Owner::Kustomize | Owner::Helm);
            !(is_bare && owned.contains(&(root.trail.entry.key.clone(), seed)))
        });
    }
}

/// Whether a file other than its own names a folder above `key`.
fn is_target(
    targets: &HashMap<PathBuf, Vec<&Path>>,
    key: &Path,
    is_own: impl Fn(&Path) -> bool,
) -> bool {
    let above = key.ancestors().filter(|it| *it != Path::new(""));
    above
        .filter_map(|it| targets.get(it))
        .flatten()
        .any(|it| !is_own(it))
}
