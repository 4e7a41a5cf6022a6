//! Writing to standard output, standard error and files, which may be closed or full.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::Context;
use holdfast_core::printable;

use super::FAILED;

pub fn print(text: &str) -> anyhow::Result<ExitCode> {
    to_stdout(|out| out.write_all(text.as_bytes())).map(|()| ExitCode::SUCCESS)
}

/// Says why a command failed. Its lines stay lines, so users' text in it must be escaped already.
pub fn fail(error: &anyhow::Error) -> ExitCode {
    format!("error: {error:#}").split('\n').for_each(aside);
    ExitCode::from(FAILED)
}

/// A line beside the report. A closed standard error must not change the verdict.
pub fn aside(line: &str) {
    let _ = writeln!(io::stderr(), "{}", printable(line));
}

/// A reader that has seen enough, such as `head`, is no failure and changes no exit status.
pub fn to_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> anyhow::Result<()> {
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(anyhow::Error::new(error).context("cannot write to standard output"))
        }
        _ => Ok(()),
    }
}

pub fn to_file(
    path: &Path,
    write: impl FnOnce(&mut (dyn Write + 'static)) -> io::Result<()>,
) -> anyhow::Result<()> {
    let save = || {
        let mut out = BufWriter::new(File::create(path)?);
        write(&mut out).and_then(|()| out.flush())
    };
    save().with_context(|| format!("cannot write {}", printable(&path.to_string_lossy())))
}

/// Keeps the text's colours only if standard output and `NO_COLOR` want them.
pub fn to_terminal(
    out: &mut dyn Write,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut text =
        anstream::AutoStream::new(Vec::new(), anstream::AutoStream::choice(&io::stdout()));
    write(&mut text)?;
    out.write_all(&text.into_inner())
}

pub fn one_line(text: &str) -> String {
    printable(&text.replace(char::is_control, " ")).into()
}
