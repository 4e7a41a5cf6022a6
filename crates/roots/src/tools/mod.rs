//! Running kustomize and helm on copies of their inputs, once for each distinct input.
//!
//! A job's folder holds nothing but its files, so its key covers all that the program can read.

mod cache;
mod complaint;
mod fetch;
mod process;
mod program;
pub mod url;

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::hash::Hash;
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, UNIX_EPOCH};

use holdfast_source::{Content, Tree};
use ring::digest::{Context, SHA256};

use super::failure::Result;
use cache::Cache;
pub use fetch::{RemoteChart, Revision, exact, highest, is_in_range};
pub use program::Program;

pub struct Tools {
    cache: Option<Cache>,
    outputs: Memo<String, Result<Arc<str>>>,
    downloads: fetch::Downloads,
}

#[derive(Clone)]
pub struct Job {
    pub program: Program,
    pub files: BTreeMap<PathBuf, Arc<Content>>,
    pub args: Vec<String>,
    pub clock: Clock,
}

/// How a job's output depends on time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    Unread,
    /// So its output is not kept after this run.
    Read,
    /// Like [`Self::Read`], but in another second and on another date.
    Shifted,
}

impl Tools {
    /// `tree` must not be able to write the cache.
    pub fn new(tree: &Tree, may_fetch: bool) -> Self {
        Self {
            // A unit test has no home folder of its own.
            cache: (!cfg!(test)).then(|| Cache::open(tree)).flatten(),
            outputs: Memo::default(),
            downloads: fetch::Downloads::new(may_fetch),
        }
    }

    /// The program's standard output.
    pub fn run(&self, job: &Job) -> Result<Arc<str>> {
        let mut key = Key::default();
        key.add(&job.program.find()?.stamp);
        key.add(format!("{:?} {:?}", job.clock, job.args));
        for (path, content) in &job.files {
            key.add(path.as_os_str().as_encoded_bytes());
            key.add(content.digest);
        }
        let key = key.finish();
        self.outputs.get(key.clone(), || {
            let output = match job.clock {
                Clock::Unread => self.cached(&key, || execute(job))?,
                Clock::Read | Clock::Shifted => execute(job)?,
            };
            Ok(String::from_utf8_lossy(&output).into())
        })
    }

    fn cached(&self, key: &str, make: impl FnOnce() -> Result<Vec<u8>>) -> Result<Vec<u8>> {
        let Some(cache) = self.cache.as_ref().filter(|it| it.is_usable()) else {
            return make();
        };
        match cache.read(key) {
            Some(bytes) => Ok(bytes),
            None => make().inspect(|bytes| cache.write(key, bytes)),
        }
    }
}

fn execute(job: &Job) -> Result<Vec<u8>> {
    let folder = process::private_folder()?;
    for (path, content) in &job.files {
        let path = folder.path().join(path);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        // Where case does not count, one file must not replace another.
        fs::File::create_new(path)?.write_all(&content.bytes)?;
    }
    let mut command = process::command(job.program, folder.path())?;
    match job.clock {
        Clock::Unread => {}
        // These two zones never share a date.
        Clock::Read => _ = command.env("TZ", "Etc/GMT+12"),
        Clock::Shifted => {
            let now = UNIX_EPOCH.elapsed().unwrap_or_default();
            std::thread::sleep(Duration::from_secs(now.as_secs() + 1) - now);
            command.env("TZ", "Etc/GMT-14");
        }
    }
    process::run(
        job.program,
        command.args(&job.args),
        job.program.time_limit(),
    )
}

/// A digest of several parts.
pub struct Key(Context);

impl Default for Key {
    fn default() -> Self {
        Self(Context::new(&SHA256))
    }
}

impl Key {
    pub fn add(&mut self, part: impl AsRef<[u8]>) {
        let part = part.as_ref();
        self.0.update(&(part.len() as u64).to_le_bytes());
        self.0.update(part);
    }

    pub fn finish(self) -> String {
        hex(self.0.finish().as_ref())
    }
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Makes each value once, while others who ask for it wait.
pub struct Memo<K, V>(Mutex<HashMap<K, Arc<OnceLock<V>>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    /// `make` must not use the thread pool, which could hand it a job that waits for this value.
    pub fn get(&self, key: K, make: impl FnOnce() -> V) -> V {
        let mut cells = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let cell = Arc::clone(cells.entry(key).or_default());
        drop(cells);
        cell.get_or_init(make).clone()
    }

    fn clear(&self) {
        (self.0.lock().unwrap_or_else(PoisonError::into_inner)).clear();
    }
}
