//! The verdict that a cluster would give on some manifests.

mod catalog;
mod crd_change;
mod existing;
mod facts;
mod guesses;
mod inputs;
mod jobs;
mod judge;
mod kinds;
pub mod live;
mod loss;
mod marks;
mod nearest;
mod opaque;
mod options;
mod owners;
mod pairing;
mod rules;
mod secrets;
mod side;
mod trial;
mod unknown;

use std::mem::ManuallyDrop;

use holdfast_cluster as cluster;
use holdfast_core::{KubeVersion, Problem};
use holdfast_policy::PolicySet;
use rayon::prelude::*;

use crate::report::{Progress, Report};
use facts::Knowledge;
use jobs::Job;
use judge::Judge;
use rules::{Given, Rules};
use side::Side;

pub use facts::sources_read;
pub use options::{Earlier, Options};
pub use secrets::of_stored as secrets_of_stored;

/// Everything that was read, so that judging needs no more I/O.
struct Work<'a> {
    rules: Rules,
    knowledge: Knowledge<'a>,
    jobs: Vec<Job<'a>>,
    /// The live cluster's, which outranks any other.
    server_version: Option<KubeVersion>,
}

pub fn run(options: Options) -> Report {
    let mut report = Report::default();
    let options = options.with_defaults().map_err(|problem| vec![problem]);
    if let Err(problems) = options.and_then(|options| check(&options, &mut report)) {
        report.errors.extend(problems);
    }
    report
}

/// The rules that a run has before it has read any manifest.
pub fn rules(options: Options) -> Result<PolicySet, Vec<Problem>> {
    let options = options.with_defaults().map_err(|problem| vec![problem])?;
    Given::read(&options)?.compile(&[])
}

fn check(options: &Options, report: &mut Report) -> Result<(), Vec<Problem>> {
    let progress = Progress::start("Reading");
    let given = Given::read(options)?;
    let sides = &mut *ManuallyDrop::new(inputs::read(options, &given, report)?);
    // The process ends soon, and freeing the objects one by one would only delay that.
    let mut earlier = ManuallyDrop::new(Side::of(&mut sides.earlier));
    let mut current = Side::of(&mut sides.current);
    let roots = [earlier.roots, current.roots];
    report.crds = current.crd_names();

    let mut work = if let Earlier::Cluster(access) = &options.earlier {
        let gather = live::gather(options, access, given, current, report);
        let work = cluster::block_on(async { Ok(gather.await) });
        work.map_err(|error| vec![live::problem(format!("{error:#}"))])??
    } else {
        let rules = Rules::assign(options, &given, &mut earlier, &mut current, report)?;
        let namespace = options.namespace.as_deref();
        earlier.place(&rules, namespace);
        current.place(&rules, namespace);
        let plan = jobs::plan(options, &earlier, current);
        Work {
            knowledge: Knowledge::gather(options, &rules, &earlier.items, &plan, report),
            rules,
            jobs: plan.jobs,
            server_version: None,
        }
    };
    if !matches!(options.earlier, Earlier::Nothing) {
        owners::add_findings(&mut work.jobs, roots[0], roots[1]);
    }
    work.jobs
        .retain(|job| job.item.role != side::Role::Elsewhere);
    jobs::add_next_versions(&mut work.jobs, roots[1]);

    progress.stage("Checking", Some(work.jobs.len()));
    let jobs = std::mem::take(&mut work.jobs);
    let judge = Judge::new(options, &work, roots);
    let outcomes = jobs.into_par_iter().map(|job| judge.run(job));
    report.add_all(outcomes.inspect(|_| progress.advance()).collect());
    drop(judge);
    std::mem::forget(work);
    Ok(())
}
