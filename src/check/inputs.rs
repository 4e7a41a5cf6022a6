//! Reading both sides, and telling the change's own unreadable files and roots from the base's.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::path::{Path, PathBuf};

use holdfast_core::{Object, Problem};
use holdfast_roots::{self as roots, Cause, Failure, Root, Side, Sides};
use holdfast_source::Source;

use super::rules::{Given, is_field_policy};
use super::{Earlier, Options};
use crate::report::{self, Report, count};

pub fn read(options: &Options, given: &Given, report: &mut Report) -> Result<Sides, Vec<Problem>> {
    let (earlier, flag) = match &options.earlier {
        Earlier::Files(paths) => (roots::Earlier::Files(paths.clone()), "--old"),
        Earlier::Git(reference) => (roots::Earlier::Git(reference.clone()), "--git-base"),
        Earlier::Nothing | Earlier::Cluster(_) => (roots::Earlier::None, "."),
    };
    let sides = roots::read(&roots::Options {
        paths: options.paths.clone(),
        earlier,
        exclude: options.exclude.clone(),
        render: options.render,
        fetch: options.fetch,
        kube_version: options.kube_version,
        namespace: options.namespace.clone(),
    });
    let mut sides = sides.map_err(|error| {
        vec![error.downcast().unwrap_or_else(|error| Problem {
            file: flag.into(),
            line: None,
            message: format!("{error:#}"),
        })]
    })?;
    let tests = test_folders(files(&sides.current).chain(files(&sides.earlier)));
    for side in [&mut sides.current, &mut sides.earlier] {
        for source in side.loose.iter_mut().chain(&mut side.left_over) {
            drop_own_files(source, given);
            if !tests.is_empty()
                && !source.named
                && source.key.parent().is_some_and(|it| tests.contains(it))
            {
                (source.parsed, source.passed_over) = (Default::default(), true);
            }
        }
    }
    let Sides { current, earlier } = &sides;
    report.passed_over = files(current).filter(|it| it.passed_over).count();
    report.roots = checked(current).map(|root| root.name.clone()).collect();

    let no_base = Side::default();
    let base = if options.has_base() {
        earlier
    } else {
        &no_base
    };
    report_files(current, base, report);
    report_roots(current, base, report);
    let notes: HashSet<_> = base.notes.iter().map(|it| &it.message).collect();
    for note in &current.notes {
        report.warn(note.clone(), notes.contains(&note.message));
    }
    if matches!(options.earlier, Earlier::Files(_)) {
        report_old(earlier, report);
    }
    Ok(sides)
}

fn files(side: &Side) -> impl Iterator<Item = &Source> {
    side.loose.iter().chain(&side.left_over)
}

fn checked(side: &Side) -> impl Iterator<Item = &Root> {
    side.roots.iter().filter(|root| root.checked)
}

/// The test cases of KUTTL and Chainsaw, which are full of partial objects and of ones that must fail.
fn test_folders<'s>(files: impl Iterator<Item = &'s Source>) -> HashSet<PathBuf> {
    let folder_of_test = |key: &Path| {
        let (name, folder) = (key.file_stem()?.to_str()?, key.parent()?);
        let step = name.trim_start_matches(|c: char| c.is_ascii_digit());
        let is_telling = (step != name && step == "-assert") || name == "chainsaw-test";
        let is_among_tests = || {
            ["test", "e2e", "kuttl"]
                .iter()
                .any(|it| folder.to_string_lossy().contains(it))
        };
        (is_telling && is_among_tests()).then(|| folder.into())
    };
    files.filter_map(|it| folder_of_test(&it.key)).collect()
}

/// Tests, settings and the policies of `--policies` share a repository with the manifests.
fn drop_own_files(source: &mut Source, given: &Given) {
    if source.named {
        return;
    }
    let documents = &mut source.parsed.documents;
    let found = documents.len();
    documents.retain(|it| {
        !it.value.api_version().starts_with("holdfast.dev/")
            || (is_field_policy(&it.value) && !given.has(&it.value))
    });
    source.passed_over |= found > 0 && documents.is_empty();
}

/// The base's problems. Each excuses one of the current side, on whatever line that is now.
struct Excuses<K>(HashMap<(K, String), usize>);

impl<K: Eq + Hash> Excuses<K> {
    fn of<'a>(problems: impl Iterator<Item = (K, &'a Problem)>) -> Self {
        let mut excuses = HashMap::new();
        for (place, problem) in problems {
            *excuses.entry(Self::key(place, problem)).or_default() += 1;
        }
        Self(excuses)
    }

    fn key(place: K, problem: &Problem) -> (K, String) {
        (place, problem.message.replace(char::is_numeric, ""))
    }

    fn report(&mut self, place: K, problem: &Problem, report: &mut Report) {
        match self.0.get_mut(&Self::key(place, problem)) {
            Some(left @ 1..) => {
                *left -= 1;
                report.warn(problem.clone(), true);
            }
            _ => report.errors.push(problem.clone()),
        }
    }
}

fn report_files(current: &Side, base: &Side, report: &mut Report) {
    let is_broken = |source: &&Source| !source.parsed.problems.is_empty();
    let broken: Vec<_> = files(base)
        .chain(&base.elsewhere)
        .filter(is_broken)
        .collect();
    let problems = broken.iter().flat_map(|source| {
        let problems = source.parsed.problems.iter();
        problems.map(|problem| (&source.key, problem))
    });
    let mut excuses = Excuses::of(problems);
    let places: HashSet<_> = files(current).map(|source| &source.key).collect();
    let moved = broken.iter().filter(|source| !places.contains(&source.key));
    let moved: HashMap<_, _> = moved.map(|it| (&it.file.text, &it.key)).collect();
    for source in files(current).filter(is_broken) {
        let place = moved.get(&source.file.text).copied().unwrap_or(&source.key);
        (source.parsed.problems.iter()).for_each(|it| excuses.report(place, it, report));
    }
}

fn report_roots(current: &Side, base: &Side, report: &mut Report) {
    let problems = base
        .roots
        .iter()
        .flat_map(|root| root.problems.iter().map(|it| (&root.id, it)));
    let mut excuses = Excuses::of(problems);
    let earlier: HashMap<_, _> = base.roots.iter().map(|root| (&root.id, root)).collect();
    let mut remote = Vec::new();
    for root in checked(current) {
        (root.problems.iter()).for_each(|it| excuses.report(&root.id, it, report));
        let before = earlier
            .get(&root.id)
            .and_then(|it| it.objects.as_ref().err());
        match (&root.objects, before) {
            (Err(Failure { cause, problem }), _) => match cause {
                Cause::NeedsCluster => report.warn(problem.clone(), before.is_some()),
                Cause::NeedsFetch if !root.changed => remote.push(problem),
                Cause::Broken if !root.changed => report.warn(problem.clone(), true),
                _ => report.errors.push(problem.clone()),
            },
            (Ok(_), Some(Failure { cause, problem })) => {
                let problem = |message| Problem {
                    message,
                    line: None,
                    ..problem.clone()
                };
                let name = &root.name;
                match cause {
                    Cause::Broken | Cause::NeedsCluster => report.warn(
                        problem(format!(
                            "the base of {name} can't be rendered, so its objects are judged as new"
                        )),
                        false,
                    ),
                    Cause::NeedsFetch | Cause::MissingRenderer => {
                        let cause = before.map_or("", |it| &it.problem.message);
                        report.errors.push(problem(format!("in the base: {cause}")));
                    }
                }
            }
            (Ok(_), None) => {}
        }
    }
    if let [first, others @ ..] = &remote[..] {
        let mut problem = (*first).clone();
        if !others.is_empty() {
            problem.message +=
                &format!(" (likewise {})", count(others.len(), "more unchanged root"));
        }
        report.warn(problem, true);
    }
}

/// Unlike Git's history, these files can be mended.
fn report_old(old: &Side, report: &mut Report) {
    let errors = report.errors.len();
    report_files(old, &Side::default(), report);
    let failures = old.roots.iter().filter_map(|it| it.objects.as_ref().err());
    report.errors.extend(failures.map(|it| it.problem.clone()));
    let is_empty = old.roots.is_empty() && files(old).all(|it| it.parsed.documents.is_empty());
    if is_empty && errors == report.errors.len() {
        // This is what a renderer that failed leaves behind.
        report::aside("warning: --old holds no objects, so every object is judged as new");
    }
}
