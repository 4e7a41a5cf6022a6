//! Reads the generated tables. They stay text, so that a run pays only for the types that it meets.

use holdfast_core::KubeVersion;

/// A heading, and the indented rows below it.
pub type Section = (&'static str, &'static str);

/// In the table's order, which is by name.
pub fn sections(table: &'static str) -> Vec<Section> {
    let (mut sections, mut end, mut start) = (Vec::<Section>::new(), 0, 0);
    for line in table.split_inclusive('\n') {
        end += line.len();
        match (line.as_bytes().first(), sections.last_mut()) {
            (Some(b'#'), _) => {}
            (Some(b' '), Some((_, rows))) => *rows = &table[start..end],
            _ => {
                sections.push((line.trim_end(), ""));
                start = end;
            }
        }
    }
    sections
}

pub fn position(sections: &[Section], heading: &str) -> Option<usize> {
    sections.binary_search_by_key(&heading, |it| it.0).ok()
}

/// The words of a row that follow its fixed columns.
#[derive(Clone, Copy)]
pub struct Words(pub &'static str);

impl Words {
    pub fn has(self, word: &str) -> bool {
        self.0.split(' ').any(|it| it == word)
    }

    pub fn get(self, name: &str) -> Option<&'static str> {
        (self.0.split(' ')).find_map(|it| it.strip_prefix(name)?.strip_prefix('='))
    }

    pub fn version(self, name: &str) -> Option<KubeVersion> {
        self.get(name)?.parse().ok().map(KubeVersion::of_minor)
    }

    pub fn span(self) -> Span {
        Span {
            since: self.version("since").unwrap_or(KubeVersion::OLDEST),
            last: self.version("last").unwrap_or(KubeVersion::NEWEST),
        }
    }
}

/// The known versions that have a kind or a field.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub since: KubeVersion,
    pub last: KubeVersion,
}

impl Span {
    pub fn contains(self, version: KubeVersion) -> bool {
        (self.since..=self.last).contains(&version)
    }

    /// Why a version outside it lacks the thing.
    pub fn hint(self, version: KubeVersion) -> String {
        match version < self.since {
            true => format!("it needs Kubernetes {}", self.since),
            false => format!("Kubernetes {} was the last to have it", self.last),
        }
    }
}
