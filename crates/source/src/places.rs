//! The repository that some paths are in, and what reports call its files.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::links::resolve;

/// Has no symbolic link in it.
static HERE: LazyLock<PathBuf> = LazyLock::new(|| {
    let here = std::env::current_dir().and_then(|it| it.canonicalize());
    here.unwrap_or_default()
});

/// Absolute, and with its links followed.
pub fn real(path: &Path) -> PathBuf {
    resolve(&HERE.join(path))
}

/// The top of the Git working tree that holds the first path. Without Git, it is the current
/// folder if that holds the path, and else the path's own.
pub fn top_of(paths: &[PathBuf]) -> PathBuf {
    let first = paths.iter().find(|it| it.as_os_str() != "-");
    let first = first.map_or_else(|| HERE.clone(), |it| real(it));
    let in_git = first.ancestors().find(|it| it.join(".git").exists());
    let here = Some(HERE.as_path()).filter(|it| first.starts_with(it));
    let own = || first.ancestors().find(|it| it.is_dir());
    in_git.or(here).or_else(own).unwrap_or(&HERE).into()
}

/// An absolute path, from the current folder if it is below that.
pub fn shown(path: &Path) -> PathBuf {
    match path.strip_prefix(&*HERE) {
        Ok(below) if below.as_os_str().is_empty() => ".".into(),
        Ok(below) => below.into(),
        Err(_) => path.into(),
    }
}
