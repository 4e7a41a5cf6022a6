//! One version of one file, which is read at most once.

use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use holdfast_yaml::{self as yaml, MAX_FILE_BYTES, Parsed};
use ring::digest::{SHA256, digest};

use super::git::{Blob, Repository};
use super::read_to_limit;

pub struct File {
    /// Its path from the top of its repository.
    pub key: PathBuf,
    /// What reports call it.
    pub name: String,
    pub standing: Standing,
    place: Place,
    content: OnceLock<Result<Arc<Content>, String>>,
    documents: OnceLock<Parsed>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Own,
    /// In a submodule, or left out of a sparse checkout. It is read only when something names it.
    Aside,
    /// From another repository.
    Fetched,
}

pub(super) enum Place {
    Disk(PathBuf),
    Git(Arc<Repository>, Blob),
}

pub struct Content {
    pub bytes: Vec<u8>,
    /// SHA-256.
    pub digest: [u8; 32],
}

impl Content {
    pub fn new(bytes: impl Into<Vec<u8>>) -> Arc<Self> {
        let bytes = bytes.into();
        let mut sum = [0; 32];
        sum.copy_from_slice(digest(&SHA256, &bytes).as_ref());
        Arc::new(Self { bytes, digest: sum })
    }

    /// As the parser sees it: without a byte order mark, and in UTF-8 if that says UTF-16.
    pub fn text(&self) -> std::borrow::Cow<'_, str> {
        encoding_rs::UTF_8.decode(&self.bytes).0
    }
}

impl File {
    pub(super) fn new(key: PathBuf, name: String, standing: Standing, place: Place) -> Self {
        Self {
            key,
            name,
            standing,
            place,
            content: OnceLock::new(),
            documents: OnceLock::new(),
        }
    }

    pub(super) fn holding(self, bytes: Vec<u8>) -> Self {
        self.content.get_or_init(|| within_limit(bytes));
        self
    }

    pub fn in_memory(key: PathBuf, bytes: Vec<u8>) -> Self {
        let (name, place) = (key.to_string_lossy().into(), Place::Disk(PathBuf::new()));
        Self::new(key, name, Standing::Own, place).holding(bytes)
    }

    /// The same file, as a tool has rewritten it.
    pub fn rewritten(&self, bytes: Vec<u8>) -> Self {
        let place = Place::Disk(PathBuf::new());
        Self::new(self.key.clone(), self.name.clone(), self.standing, place).holding(bytes)
    }

    pub fn content(&self) -> Result<&Arc<Content>, &str> {
        let read = || {
            let bytes = match &self.place {
                Place::Disk(path) => std::fs::File::open(path)
                    .and_then(|file| read_to_limit(&file, file.metadata()?.len()))
                    .map_err(Into::into),
                Place::Git(repository, blob) => repository.through_filter(blob),
            };
            within_limit(bytes.map_err(|error| format!("cannot be read: {error}"))?)
        };
        self.content.get_or_init(read).as_ref().map_err(|it| &**it)
    }

    /// Its YAML documents, of any shape.
    pub fn documents(&self) -> &Parsed {
        // Parsing may run other jobs of the thread pool, which must not find this cell locked.
        self.documents.get().unwrap_or_else(|| {
            let parsed = match self.content() {
                Ok(content) => yaml::read_any(&self.name, &content.bytes),
                Err(cause) => yaml::unreadable(&self.name, cause.into()).parsed,
            };
            self.documents.get_or_init(|| parsed)
        })
    }
}

impl fmt::Debug for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

fn within_limit(bytes: Vec<u8>) -> Result<Arc<Content>, String> {
    if bytes.len() > MAX_FILE_BYTES {
        let limit = MAX_FILE_BYTES >> 20;
        return Err(format!("is larger than the limit of {limit} MiB"));
    }
    Ok(Content::new(bytes))
}
