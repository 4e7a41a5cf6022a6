//! JSON is read as the YAML that it nearly is, so that both have the same remarks and positions.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::de::IgnoredAny;

/// JSON's strings may hold these as they are. YAML refuses them, or takes them for line ends.
static RAW_ONLY_IN_JSON: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("[\u{7f}-\u{9f}\u{2028}\u{2029}\u{feff}\u{fffe}\u{ffff}]")
        .expect("the pattern is valid")
});

/// Respells JSON so that it means the same as YAML. Other text stays as it is.
pub fn as_yaml(text: Cow<'_, str>) -> Cow<'_, str> {
    let is_json = || {
        let mut values = serde_json::Deserializer::from_str(&text).into_iter::<IgnoredAny>();
        values.all(|value| value.is_ok())
    };
    if !(text.trim_start().starts_with('{') && RAW_ONLY_IN_JSON.is_match(&text) && is_json()) {
        return text;
    }
    let escape = |found: &Captures| -> String {
        let units = found[0].encode_utf16();
        units.map(|unit| format!("\\u{unit:04x}")).collect()
    };
    RAW_ONLY_IN_JSON
        .replace_all(&text, escape)
        .into_owned()
        .into()
}
