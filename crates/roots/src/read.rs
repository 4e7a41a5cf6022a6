//! From the given paths to both sides of the change.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use holdfast_source::{self as source, Checkout, History, Standing, Tree, has_manifest_extension};
use rayon::prelude::*;

use super::compare;
use super::pins::Moved;
use super::scope::Scope;
use super::side::{self, Side};
use super::survey::catalog::{is_telling, may_declare};
use super::survey::{Ground, Lessons, Survey, unused_values};
use super::tools::Tools;
use super::{Config, Earlier, Options, Render, Sides, kustomize};

const MAX_NESTED_PINS: usize = 4;

pub fn read(options: &Options) -> anyhow::Result<Sides> {
    match &options.earlier {
        Earlier::Git(reference) => against_commit(reference, options),
        Earlier::Files(old) if !old.is_empty() => against_files(old, options),
        Earlier::Files(_) | Earlier::None => alone(options),
    }
}

fn against_commit(reference: &str, options: &Options) -> anyhow::Result<Sides> {
    let (history, checkout, base) = History::compare(reference, &options.paths)?;
    let side = |loose, elsewhere| Side {
        loose,
        elsewhere,
        ..Side::default()
    };
    let mut current = side(history.current, history.current_elsewhere);
    let mut earlier = side(history.earlier, history.earlier_elsewhere);
    let loosening = Config::loosening([&current, &earlier]);
    current.notes.extend(loosening);
    let mut scope = Scope::new(checkout.top(), &options.paths, &options.exclude)?;
    let may_have_roots = || {
        let is_told = checkout.paths().chain(base.paths()).any(is_telling);
        is_told
            || current.has_telling_files()
            || earlier.has_telling_files()
            || declares_elsewhere(&checkout, &scope)
    };
    let has_roots = options.render == Render::Auto && may_have_roots();
    [&mut current, &mut earlier]
        .into_iter()
        .for_each(|it| it.exclude(&scope));
    if !has_roots {
        return Ok(Sides { current, earlier });
    }
    let tree = checkout.tree()?;
    let (before, changed) = checkout.earlier(&base, &tree)?;
    scope.changed = changed.into_iter().collect();
    let (tools, remotes) = (
        Arc::new(Tools::new(&tree, options.fetch)),
        checkout.remotes(),
    );
    let mut grounds =
        [tree, before].map(|it| Ground::new(it, scope.clone(), &tools, &remotes, options));
    // A first holdfast.yaml tells how the base was applied too.
    if grounds[1].config.is_none() {
        grounds[1].config = grounds[0].config.clone();
        let [
            _,
            Ground {
                config, context, ..
            },
        ] = &mut grounds;
        let was_there = |it: &PathBuf| context.tree.find(it).is_ok();
        config.iter_mut().for_each(|(_, roots)| {
            roots.retain(|it| it.chart.iter().chain(&it.kustomization).all(was_there))
        });
    }
    // What a pinned root declares may be pinned too.
    let (mut rounds, mut moved) = (0..MAX_NESTED_PINS, Moved::default());
    let [mut now, then] = loop {
        let surveys = compare::surveys(&grounds);
        let pins = grounds.each_ref().map(|it| &it.context.pins);
        if !moved.learn(pins, &checkout, &grounds[0].context.tree)? || rounds.next().is_none() {
            break surveys.map(Survey::without_bystanders);
        }
        drop(surveys);
        (grounds.iter_mut()).for_each(|it| it.context.pins.moved = moved.clone());
    };
    now.notes.extend(moved.notes);
    now.notes.extend(unused_values(&now.roots, &scope.changed));
    let used_before: HashSet<_> = then.claims.keys().cloned().collect();
    current.take(now, &grounds[0], false);
    earlier.take(then, &grounds[1], true);
    side::set_aside(
        &mut current,
        &mut earlier,
        &grounds[1].context.tree,
        &used_before,
    );
    tools.drop_downloads();
    Ok(Sides { current, earlier })
}

/// Whether a Flux or Argo CD object outside the given paths may apply what is in them.
fn declares_elsewhere(checkout: &Checkout, scope: &Scope) -> bool {
    let declares = |tree: Tree| {
        let files = tree
            .files(Path::new(""))
            .filter(|(key, _)| has_manifest_extension(key) && !scope.covers(key));
        let files: Vec<_> = files
            .map(|it| it.1)
            .filter(|it| it.standing == Standing::Own)
            .collect();
        files.par_iter().any(|it| {
            it.content()
                .is_ok_and(|it| may_declare(it.text().as_bytes()))
        })
    };
    let has_others = || {
        checkout
            .paths()
            .any(|it| has_manifest_extension(it) && !scope.covers(it))
    };
    !scope.is_whole() && has_others() && checkout.tree().is_ok_and(declares)
}

/// A side that is read from the disk alone.
struct Folder {
    side: Side,
    scope: Scope,
    /// With the Git remotes. There is none if it can have no roots.
    tree: Option<(Tree, Vec<String>)>,
}

impl Folder {
    fn read(
        paths: &[PathBuf],
        top: PathBuf,
        options: &Options,
        is_confined: bool,
    ) -> anyhow::Result<Self> {
        let scope = Scope::new(&top, paths, &options.exclude)?;
        let scope = if is_confined { scope.confined() } else { scope };
        // Files that are named outright are what the user has rendered, or means to apply as they are.
        let searches = options.render == Render::Auto && paths.iter().any(|it| it.is_dir());
        let in_git = searches && top.join(".git").exists();
        let mut side = Side {
            loose: source::read_sources(paths),
            ..Side::default()
        };
        let is_told = searches && side.has_telling_files();
        let checkout = (in_git && (is_told || !scope.is_whole()))
            .then(|| Checkout::at(&top).ok())
            .flatten();
        let tree = match checkout {
            Some(checkout)
                if is_told
                    || checkout.paths().any(is_telling)
                    || declares_elsewhere(&checkout, &scope) =>
            {
                Some((checkout.tree()?, checkout.remotes()))
            }
            _ => is_told.then(|| (Tree::of_folder(&top), Vec::new())),
        };
        side.exclude(&scope);
        Ok(Self { side, scope, tree })
    }
}

fn alone(options: &Options) -> anyhow::Result<Sides> {
    let top = source::top_of(&options.paths);
    let Folder {
        mut side,
        scope,
        tree,
    } = Folder::read(&options.paths, top, options, false)?;
    if let Some((tree, remotes)) = tree {
        let tools = Arc::new(Tools::new(&tree, options.fetch));
        let ground = Ground::new(tree, scope, &tools, &remotes, options);
        let mut survey = Survey::of(&ground, Lessons::default());
        if survey.has_namesakes {
            survey = Survey::of(
                &ground,
                Lessons {
                    are_apart: true,
                    ..survey.lessons
                },
            );
        }
        survey
            .roots
            .iter_mut()
            .for_each(|it| it.checked = compare::is_checked(it, &ground));
        side.take(survey, &ground, false);
        tools.drop_downloads();
    }
    Ok(Sides {
        current: side,
        earlier: Side::default(),
    })
}

fn against_files(old: &[PathBuf], options: &Options) -> anyhow::Result<Sides> {
    // Two copies of a repository may lie side by side, and paths in each start at its own top.
    let top = |paths: &[PathBuf]| match paths {
        [only] if only.is_dir() && only.join(crate::config::FILE).is_file() => source::real(only),
        [only]
            if only.is_dir()
                && !kustomize::FILE_NAMES
                    .iter()
                    .any(|it| only.join(it).is_file())
                && !source::top_of(paths).join(".git").exists() =>
        {
            source::real(only)
        }
        _ => source::top_of(paths),
    };
    let read = |paths: &[PathBuf]| Folder::read(paths, top(paths), options, true);
    let (then, now) = (read(old)?, read(&options.paths)?);
    let (mut current, mut earlier) = (now.side, then.side);
    if now.tree.is_none() && then.tree.is_none() {
        return Ok(Sides { current, earlier });
    }
    let ((tree, mut remotes), (before, more)) =
        (now.tree.unwrap_or_default(), then.tree.unwrap_or_default());
    remotes.extend(more);
    let tools = Arc::new(Tools::new(&tree, options.fetch));
    let grounds = [(tree, now.scope), (before, then.scope)];
    let grounds = grounds.map(|(tree, scope)| Ground::new(tree, scope, &tools, &remotes, options));
    let [now, then] = compare::surveys(&grounds);
    current.take(now, &grounds[0], false);
    earlier.take(then, &grounds[1], false);
    tools.drop_downloads();
    Ok(Sides { current, earlier })
}
