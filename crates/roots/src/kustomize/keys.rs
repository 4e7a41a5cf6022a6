//! The keys of a kustomization, which Go matches whatever their case.

use serde_json::{Map, Value};

const KNOWN: &str = "apiVersion kind metadata openapi namePrefix nameSuffix namespace commonLabels \
    labels commonAnnotations patchesStrategicMerge patchesJson6902 patches images imageTags \
    replacements replicas vars sortOptions resources components crds bases configMapGenerator \
    secretGenerator helmGlobals helmCharts helmChartInflationGenerator generatorOptions \
    configurations generators transformers validators buildMetadata";

/// The places that name one file, in a kustomization or in a built-in plugin's settings.
pub const FILES: [&[&str]; 10] = [
    &["crds", "*"],
    &["configurations", "*"],
    &["openapi", "path"],
    &["patches", "*", "path"],
    &["patchesJson6902", "*", "path"],
    &["replacements", "*", "path"],
    &["path"],
    &["targetFilePath"],
    &["envs", "*"],
    &["env"],
];

/// Those that hold a patch or name its file.
pub const PATCHES: [&[&str]; 2] = [&["patchesStrategicMerge", "*"], &["paths", "*"]];

pub const GENERATORS: [&[&str]; 2] = [&["configMapGenerator", "*"], &["secretGenerator", "*"]];

/// Go also folds the long s and the Kelvin sign.
fn is_spelling_of(key: &str, name: &str) -> bool {
    let fold = |c| match c {
        '\u{17f}' => 's',
        '\u{212a}' => 'k',
        _ => char::to_ascii_lowercase(&c),
    };
    key.chars().map(fold).eq(name.chars().map(fold))
}

/// Gives each key its usual spelling. Flux drops a key that kustomize would refuse.
pub fn respelled(kustomization: Map<String, Value>, drops_unknown: bool) -> Value {
    let entries = kustomization.into_iter().filter_map(|(key, value)| {
        match KNOWN.split_whitespace().find(|it| is_spelling_of(&key, it)) {
            Some(known) => Some((known.into(), value)),
            None => (!drops_unknown).then_some((key, value)),
        }
    });
    Value::Object(entries.collect())
}

/// Visits the values at a path, where `*` is each item of a list.
pub fn each(value: &mut Value, path: &[&str], visit: &mut dyn FnMut(&mut Value)) {
    match (path, value) {
        ([], value) => visit(value),
        (["*", rest @ ..], Value::Array(items)) => {
            items.iter_mut().for_each(|it| each(it, rest, visit));
        }
        ([name, rest @ ..], Value::Object(fields)) => {
            let named = fields.iter_mut().filter(|it| is_spelling_of(it.0, name));
            named.for_each(|(_, it)| each(it, rest, visit));
        }
        _ => {}
    }
}
