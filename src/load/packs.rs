//! The policies that ship inside the binary.

use holdfast_yaml::{self as yaml, Parsed};
use include_dir::{Dir, include_dir};

static PACKS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/policies");

pub fn names() -> impl Iterator<Item = &'static str> {
    PACKS.dirs().filter_map(|pack| pack.path().to_str())
}

/// `None` if there is no such pack.
pub fn read(name: &str) -> Option<Parsed> {
    let pack = PACKS.dirs().find(|pack| pack.path().as_os_str() == name)?;
    let mut parsed = Parsed::default();
    for file in pack.files() {
        let path = format!("built-in:{}", file.path().display());
        if path.ends_with(".yaml") && !path.ends_with(".test.yaml") {
            let Parsed {
                documents,
                problems,
            } = yaml::read(&path, file.contents());
            parsed.documents.extend(documents);
            parsed.problems.extend(problems);
        }
    }
    Some(parsed)
}
