//! One `dev` for each cluster. The kernel frees the lock of one that was killed, so its successor
//! knows that what it finds in the cluster is left over.

use std::fs::{File, TryLockError};
use std::path::PathBuf;

use anyhow::Context;

pub struct Lock {
    path: PathBuf,
    _file: File,
}

impl Lock {
    pub fn take(cluster_url: &str) -> anyhow::Result<Self> {
        let cluster = cluster_url.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let path = std::env::temp_dir().join(format!("holdfast-dev-{cluster:.200}.lock"));
        let failed = || format!("cannot lock {}", path.display());
        let file = File::options()
            .append(true)
            .create(true)
            .open(&path)
            .with_context(failed)?;
        match file.try_lock() {
            Ok(()) => Ok(Self { path, _file: file }),
            Err(TryLockError::WouldBlock) => {
                anyhow::bail!("another `holdfast dev` is running for {cluster_url}")
            }
            Err(TryLockError::Error(error)) => Err(error).with_context(failed),
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // An empty file that stays behind harms nobody.
        std::fs::remove_file(&self.path).ok();
    }
}
