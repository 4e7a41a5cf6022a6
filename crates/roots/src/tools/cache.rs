//! Outputs and downloads from earlier runs, in a folder that only the user can read.

use std::fs::{self, DirBuilder, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::PathBuf;
use std::sync::{Once, OnceLock};
use std::time::Duration;

use holdfast_source::{self as source, Tree};

const LIFETIME: Duration = Duration::from_secs(14 * 24 * 60 * 60);

pub struct Cache {
    folder: PathBuf,
    is_private: OnceLock<bool>,
    sweep: Once,
}

impl Cache {
    /// Without a safe place there is none, which costs only time.
    pub fn open(tree: &Tree) -> Option<Self> {
        let variable =
            |name| Some(PathBuf::from(std::env::var_os(name)?)).filter(|it| it.is_absolute());
        let home = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")))?;
        let folder = home.join("holdfast");
        // Some CI systems keep caches in the checkout, where a pull request could plant entries.
        let is_planted = folder.ancestors().any(|above| {
            let key = above.file_name().zip(above.parent());
            let key = key.map(|(name, parent)| source::real(parent).join(name));
            let key = key
                .as_deref()
                .and_then(|it| it.strip_prefix(&tree.top).ok());
            key.is_some_and(|key| above.is_symlink() || (above == folder && tree.find(key).is_ok()))
        });
        (!is_planted).then_some(Self {
            folder,
            is_private: OnceLock::new(),
            sweep: Once::new(),
        })
    }

    /// Makes the folder when it is first needed.
    pub fn is_usable(&self) -> bool {
        *self
            .is_private
            .get_or_init(|| self.prepare().unwrap_or(false))
    }

    fn prepare(&self) -> io::Result<bool> {
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&self.folder)?;
        let user = tempfile::tempfile_in(&self.folder)?.metadata()?.uid();
        let found = self.folder.metadata()?;
        if found.uid() != user || found.mode() & 0o022 != 0 {
            return Ok(false);
        }
        fs::set_permissions(&self.folder, Permissions::from_mode(0o700))?;
        self.store(".gitignore", b"*\n")?;
        Ok(true)
    }

    pub fn read(&self, key: &str) -> Option<Vec<u8>> {
        let mut bytes = fs::read(self.folder.join(key)).ok()?;
        // An entry that a crash cut short would pass for a root with fewer objects.
        let length = bytes.split_off(bytes.len().checked_sub(8)?);
        (length == (bytes.len() as u64).to_le_bytes() && !bytes.is_empty()).then_some(bytes)
    }

    pub fn write(&self, key: &str, bytes: &[u8]) {
        self.sweep.call_once(|| _ = self.remove_old());
        let _ = self.store(key, &[bytes, &(bytes.len() as u64).to_le_bytes()].concat());
    }

    fn store(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(bytes)?;
        file.persist(self.folder.join(name))?;
        Ok(())
    }

    fn remove_old(&self) -> io::Result<()> {
        for entry in fs::read_dir(&self.folder)?.flatten() {
            let written = entry.metadata().and_then(|it| it.modified());
            if written.is_ok_and(|it| it.elapsed().is_ok_and(|age| age > LIFETIME)) {
                let _ = fs::remove_file(entry.path());
            }
        }
        Ok(())
    }
}
