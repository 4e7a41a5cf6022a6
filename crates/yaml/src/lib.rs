//! Text to documents, as kubectl reads it, and back.

mod causes;
mod chunk;
mod dialect;
mod document;
mod emit;
mod json;
mod limits;
mod objects;
mod outline;
#[cfg(test)]
mod properties;
mod remark;
mod scalar;
mod simple;
#[cfg(test)]
mod tests;
mod yaml;

use std::sync::Arc;

use rayon::prelude::*;
use serde_json::Value;

pub use document::{Document, SourceFile, from_value};
pub use emit::to_yaml;
pub use outline::Position;
pub use remark::Remark;

use chunk::Chunk;
use holdfast_core::Problem;

/// Far above a whole cluster's rendered manifests.
pub const MAX_FILE_BYTES: usize = 64 << 20;

/// The values that aliases may copy in one file, beyond one for each byte of their document.
const SPARE_COPIES: usize = 200_000;

/// Fewer documents than this are not worth a thread.
const DOCUMENTS_PER_THREAD: usize = 256;

#[derive(Clone, Debug, Default)]
pub struct Parsed {
    pub documents: Vec<Document>,
    pub problems: Vec<Problem>,
}

impl Parsed {
    pub fn append(&mut self, mut other: Self) {
        self.documents.append(&mut other.documents);
        self.problems.append(&mut other.problems);
    }
}

impl From<Problem> for Parsed {
    fn from(problem: Problem) -> Self {
        Self {
            documents: Vec::new(),
            problems: vec![problem],
        }
    }
}

/// A file's objects, with what it takes to tell a broken manifest from some other YAML.
pub struct Reading {
    pub file: Arc<SourceFile>,
    pub parsed: Parsed,
    /// Some document is an object, or was evidently meant as one.
    pub meant_as_manifest: bool,
}

/// Why some text can't be read. It never quotes a value, which may be a secret.
#[derive(Debug)]
struct SyntaxError {
    line: usize,
    message: String,
    /// Set if kubectl would read the text.
    respelling: Option<dialect::Respelling>,
}

impl SyntaxError {
    fn new(line: usize, message: impl Into<String>) -> Self {
        Self {
            line,
            message: message.into(),
            respelling: None,
        }
    }

    fn in_file(self, file: &SourceFile) -> Problem {
        Problem {
            file: file.name.clone(),
            line: Some(self.line),
            message: self.message,
        }
    }
}

/// Reads every object of a file. A broken document hides no other.
pub fn read(name: &str, bytes: &[u8]) -> Parsed {
    examine(name, bytes).parsed
}

/// Like [`read`], for a file that may be no manifest at all.
pub fn examine(name: &str, bytes: &[u8]) -> Reading {
    let Opened {
        file,
        chunks,
        spare_copies,
        lossy,
    } = match open(name, bytes) {
        Ok(opened) => opened,
        Err(message) => return unreadable(name, message),
    };
    let read_chunk = |chunk| objects::read(&file, chunk, spare_copies, lossy);
    let parts: Vec<_> = if chunks.len() > DOCUMENTS_PER_THREAD {
        chunks.into_par_iter().map(read_chunk).collect()
    } else {
        chunks.into_iter().map(read_chunk).collect()
    };
    let mut reading = Reading {
        file,
        parsed: Parsed::default(),
        meant_as_manifest: false,
    };
    for (parsed, meant_as_manifest) in parts {
        reading.parsed.append(parsed);
        reading.meant_as_manifest |= meant_as_manifest;
    }
    reading
}

/// Like [`read`], but hands over one object at a time, so that a large file is never held whole.
pub fn each_document(name: &str, bytes: &[u8], take: &mut dyn FnMut(Document)) -> Vec<Problem> {
    let opened = match open(name, bytes) {
        Ok(opened) => opened,
        Err(message) => return unreadable(name, message).parsed.problems,
    };
    let mut problems = Vec::new();
    for chunk in opened.chunks {
        let (parsed, _) = objects::read(&opened.file, chunk, opened.spare_copies, opened.lossy);
        parsed.documents.into_iter().for_each(&mut *take);
        problems.extend(parsed.problems);
    }
    problems
}

/// Reads every document that is not null, whatever its shape, as for a values file or a patch.
pub fn read_any(name: &str, bytes: &[u8]) -> Parsed {
    let opened = match open(name, bytes) {
        Ok(opened) => opened,
        Err(message) => return unreadable(name, message).parsed,
    };
    let mut parsed = Parsed::default();
    for chunk in opened.chunks {
        match objects::read_any(&opened.file, chunk, opened.spare_copies) {
            Ok(document) if document.value.is_null() => {}
            Ok(document) => parsed.documents.push(document),
            Err(fault) => parsed.problems.push(fault.in_file(&opened.file)),
        }
    }
    parsed
}

/// A file that is cut into its documents.
struct Opened {
    file: Arc<SourceFile>,
    chunks: Vec<Result<Chunk, SyntaxError>>,
    /// Each document's share.
    spare_copies: usize,
    lossy: bool,
}

fn open(name: &str, bytes: &[u8]) -> Result<Opened, String> {
    let (text, lossy) = decode(bytes)?;
    let chunks = chunk::split(&text);
    Ok(Opened {
        file: Arc::new(SourceFile {
            name: name.into(),
            text,
        }),
        spare_copies: SPARE_COPIES / chunks.len().max(1),
        chunks,
        lossy,
    })
}

/// A file of which nothing is known, so that it may have held any object.
pub fn unreadable(name: &str, message: String) -> Reading {
    Reading {
        file: Arc::new(SourceFile {
            name: name.into(),
            text: String::new(),
        }),
        parsed: Parsed::from(Problem {
            file: name.into(),
            line: None,
            message,
        }),
        meant_as_manifest: true,
    }
}

/// The text, and whether bytes were replaced because they are not UTF-8.
fn decode(bytes: &[u8]) -> Result<(String, bool), String> {
    if bytes.len() > MAX_FILE_BYTES {
        let limit = MAX_FILE_BYTES >> 20;
        return Err(format!("larger than the limit of {limit} MiB; split it"));
    }
    let (text, _, lossy) = encoding_rs::UTF_8.decode(bytes);
    if text.contains('\0') {
        return Err(
            "holds NUL characters, so it is binary or in an encoding that kubectl \
                    can't read; save it as UTF-8"
                .into(),
        );
    }
    Ok((json::as_yaml(text).into_owned(), lossy))
}

/// Reads one YAML or JSON value of any shape, such as a ConfigMap's entry. Empty text is null.
pub fn parse_value(text: &str) -> Result<Value, String> {
    yaml::parse(text, &Chunk::whole(text), SPARE_COPIES)
        .map(|tree| tree.value)
        .map_err(|SyntaxError { line, message, .. }| format!("line {line}: {message}"))
}
