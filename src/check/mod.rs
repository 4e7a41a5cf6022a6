//! The verdict that a cluster would give on some manifests.

mod inputs;
mod judge;
mod kinds;
mod live;
mod opaque;
mod pairing;
mod recreate;
mod side;

use std::path::PathBuf;

use holdfast_cluster::{self as cluster, Access};
use holdfast_core::User;
use holdfast_facts::Facts;
use holdfast_policy::PolicySet;
use rayon::prelude::*;

use crate::load::Sources;
use crate::report::{Progress, Report};
use judge::Judge;
use pairing::Job;

pub struct Options {
    pub paths: Vec<PathBuf>,
    pub earlier: Earlier,
    /// Whether earlier objects that are gone are DELETEs.
    pub prune: bool,
    /// For objects that name none.
    pub namespace: Option<String>,
    /// Empty for the object itself.
    pub subresource: String,
    pub user: User,
    pub rules: Sources,
}

/// Where the objects' earlier versions come from.
pub enum Earlier {
    /// With none, every object is new.
    Files(Vec<PathBuf>),
    /// The merge base of HEAD and this ref.
    Git(String),
    Cluster(Access),
}

/// Everything that was read, so that judging needs no more I/O.
struct Work {
    set: PolicySet,
    facts: Facts,
    jobs: Vec<Job>,
}

pub fn run(options: &Options) -> anyhow::Result<Report> {
    let mut report = Report::default();
    let progress = Progress::start("Reading");
    let work = if let Earlier::Cluster(access) = &options.earlier {
        cluster::block_on(async { Ok(live::gather(options, access, &mut report).await) })?
    } else {
        inputs::gather(options, &mut report)
    };
    match work {
        Ok(Work { set, facts, jobs }) => {
            progress.stage("Checking", Some(jobs.len()));
            let judge = Judge {
                set: &set,
                facts: &facts,
                user: options.user.clone(),
                kinds: kinds::KnownKinds::of(&set),
                subresource: &options.subresource,
            };
            let outcomes = jobs.into_par_iter().map(|job| judge.run(job));
            let outcomes = outcomes.inspect(|_| progress.advance()).collect_vec_list();
            outcomes.into_iter().flatten().for_each(|it| report.add(it));
            // The process ends soon, and freeing the facts one by one would only delay that.
            std::mem::forget(facts);
        }
        Err(problems) => report.errors.extend(problems),
    }
    drop(progress);
    Ok(report)
}
