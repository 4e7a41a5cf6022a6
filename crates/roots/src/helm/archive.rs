//! A packaged chart.

use std::io::Read;
use std::path::{Component, PathBuf};

use flate2::read::GzDecoder;

/// Its files, by their paths below the chart's folder. `room` is how many bytes may yet be unpacked.
pub fn unpack(archive: &[u8], room: &mut u64) -> Result<Vec<(PathBuf, Vec<u8>)>, String> {
    let mut archive = tar::Archive::new(GzDecoder::new(archive).take(*room));
    let mut files = Vec::new();
    let mut read_all = || {
        for entry in archive.entries()? {
            let mut entry = entry?;
            let path: PathBuf = entry.path()?.components().skip(1).collect();
            if !path
                .components()
                .all(|it| matches!(it, Component::Normal(_)))
            {
                return Err(std::io::Error::other("a path in it leaves the chart"));
            }
            if entry.header().entry_type().is_file() && !path.as_os_str().is_empty() {
                let mut bytes = Vec::new();
                entry.read_to_end(&mut bytes)?;
                files.push((path, bytes));
            }
        }
        Ok(())
    };
    let outcome = read_all();
    *room = archive.into_inner().limit();
    match outcome {
        _ if *room == 0 => Err("it unpacks to more than Helm's limit".into()),
        Ok(()) => Ok(files),
        Err(error) => Err(format!("it is no chart's archive: {error}")),
    }
}
