//! Follows the policy files while a server runs.
//!
//! It polls, because a ConfigMap's symlink swap and many mounted file systems give no reliable event.

use std::path::PathBuf;
use std::thread;
use std::time::{Duration, SystemTime};

use holdfast_policy::{Loaded, PolicySet};
use tokio::sync::watch::{self, Receiver, Sender};

use super::{Sources, files};

const POLL: Duration = Duration::from_millis(500);

/// Each file's real path, size and time of change.
type Fingerprint = Vec<(PathBuf, u64, Option<SystemTime>)>;

impl Sources {
    /// Fails if the first load does: there is no good set to keep yet.
    pub fn watch(&self) -> anyhow::Result<Receiver<Loaded>> {
        let loaded = fingerprint(&self.policies);
        let (sender, receiver) = watch::channel(self.load_and_log()?.into());
        let sources = self.clone();
        thread::Builder::new()
            .name("reload".into())
            .spawn(move || sources.follow(loaded, &sender))?;
        Ok(receiver)
    }

    fn load_and_log(&self) -> anyhow::Result<PolicySet> {
        let set = self.load_for_cluster()?;
        for warning in holdfast_policy::lint::load_warnings(&set) {
            tracing::warn!(%warning, "a rule does not run where it seems meant to");
        }
        let plain = set.admission_policies().documents().len();
        tracing::info!(
            field_policies = set
                .field_policies()
                .iter()
                .filter(|it| it.position == 0)
                .count(),
            plain_policies_and_bindings = plain,
            "policies loaded"
        );
        Ok(set)
    }

    fn follow(&self, mut loaded: Fingerprint, sender: &Sender<Loaded>) {
        let mut previous = loaded.clone();
        while !sender.is_closed() && !self.policies.is_empty() {
            thread::sleep(POLL);
            let current = fingerprint(&self.policies);
            // A file that is half written may be a valid set with fewer rules, so the files must be at rest.
            if current != loaded && current == previous {
                let result = self.load_and_log();
                if fingerprint(&self.policies) == current {
                    loaded.clone_from(&current);
                    sender.send_modify(|state| update(state, result));
                }
            }
            previous = current;
        }
        // Receivers take a closed channel for a fault.
        futures::executor::block_on(sender.closed());
    }
}

fn update(state: &mut Loaded, result: anyhow::Result<PolicySet>) {
    match result {
        Ok(set) => *state = set.into(),
        Err(error) => {
            let error = format!("{error:#}");
            tracing::error!(
                error,
                "the policies are broken; the last good set stays in force"
            );
            state.error = Some(error);
        }
    }
}

fn fingerprint(paths: &[PathBuf]) -> Fingerprint {
    let stamp = |path: PathBuf| {
        let metadata = path.metadata().ok().filter(|it| it.is_file())?;
        Some((
            path.canonicalize().ok()?,
            metadata.len(),
            metadata.modified().ok(),
        ))
    };
    files::paths(paths).filter_map(stamp).collect()
}
