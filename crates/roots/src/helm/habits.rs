//! What a chart's templates read besides their values.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use holdfast_core::BUILT_IN_GROUPS;
use holdfast_source::Content;

use super::Chart;
use super::syntax::actions;

const RANDOM: [&str; 18] = [
    "randAlphaNum",
    "randAlpha",
    "randAscii",
    "randNumeric",
    "randBytes",
    "randInt",
    "uuidv4",
    "shuffle",
    "genCA",
    "genCAWithKey",
    "genPrivateKey",
    "genSelfSignedCert",
    "genSelfSignedCertWithKey",
    "genSignedCert",
    "genSignedCertWithKey",
    "htpasswd",
    "bcrypt",
    "encryptAES",
];

const HISTORY: [&str; 2] = [".Release.Revision", ".Release.IsInstall"];

#[derive(Default)]
pub struct Habits {
    pub is_random: bool,
    pub reads_clock: bool,
    /// It tells an upgrade from the first install, or from the one before.
    pub reads_history: bool,
    /// It may have objects that only an upgrade brings.
    pub asks_if_upgrade: bool,
    /// The templates that call `lookup`, also through helpers.
    pub consult_cluster: HashSet<PathBuf>,
    /// The custom APIs that it tests for.
    pub asks_for: Vec<String>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Template {
    File(PathBuf),
    Helper(String),
}

impl Habits {
    /// Values count too, because `tpl` runs them.
    pub fn of(chart: &Chart, values: &[Arc<Content>]) -> Self {
        let (mut habits, nowhere) = (Self::default(), PathBuf::new());
        let is_rendered = |(path, _): &(&PathBuf, _)| {
            !path.ends_with("NOTES.txt")
                && path
                    .extension()
                    .is_none_or(|it| it != "md" && it != "gotmpl")
        };
        let mut callers: HashMap<String, Vec<Template>> = HashMap::new();
        let (mut consulting, mut apis) = (Vec::new(), BTreeSet::new());
        let values = values.iter().map(|it| (&nowhere, it));
        for (path, content) in chart.files().filter(is_rendered).chain(values) {
            let (mut within, mut depth) = (Template::File(path.clone()), 0);
            for action in actions(&content.text()) {
                let words: Vec<_> = action.words().map(|it| it.as_str()).collect();
                for (index, &word) in words.iter().enumerate() {
                    let quoted = || {
                        let next = words.get(index + 1).and_then(|it| it.strip_prefix('"'));
                        next.unwrap_or_default().trim_end_matches('"')
                    };
                    match word {
                        "define" => (within, depth) = (Template::Helper(quoted().into()), 1),
                        "if" | "with" if words[0] == "else" => {}
                        "if" | "range" | "with" | "block" if depth > 0 => depth += 1,
                        "end" if depth == 1 => (within, depth) = (Template::File(path.clone()), 0),
                        "end" if depth > 1 => depth -= 1,
                        "include" | "template" => callers
                            .entry(quoted().into())
                            .or_default()
                            .push(within.clone()),
                        "lookup" => consulting.push(within.clone()),
                        "now" => habits.reads_clock = true,
                        _ if word.ends_with(".Release.IsUpgrade") => habits.asks_if_upgrade = true,
                        _ if HISTORY.iter().any(|it| word.ends_with(it)) => {
                            habits.reads_history = true
                        }
                        _ if word.ends_with(".APIVersions.Has") => {
                            _ = apis.insert(quoted().to_owned())
                        }
                        _ => habits.is_random |= RANDOM.contains(&word),
                    }
                }
            }
        }
        while let Some(template) = consulting.pop() {
            match template {
                Template::File(path) => _ = habits.consult_cluster.insert(path),
                Template::Helper(name) => {
                    consulting.extend(callers.remove(&name).into_iter().flatten())
                }
            }
        }
        let is_custom = |api: &String| {
            let group = api.split('/').next().unwrap_or_default();
            group.contains('.')
                && !group.ends_with("openshift.io")
                && !BUILT_IN_GROUPS.contains(&group)
        };
        habits.asks_for = apis.into_iter().filter(is_custom).collect();
        habits
    }
}
