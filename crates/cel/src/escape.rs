//! Writing names and texts in CEL.

use std::borrow::Cow;

const LITERAL_WORDS: [&str; 4] = ["true", "false", "null", "in"];
const RESERVED_WORDS: [&str; 17] = [
    "as",
    "break",
    "const",
    "continue",
    "else",
    "for",
    "function",
    "if",
    "import",
    "let",
    "loop",
    "package",
    "namespace",
    "return",
    "var",
    "void",
    "while",
];
const ESCAPES: [(&str, &str); 4] = [
    ("__underscores__", "__"),
    ("__dot__", "."),
    ("__dash__", "-"),
    ("__slash__", "/"),
];

/// A string literal, on one line, whose value is `text`.
pub fn quote(text: &str) -> String {
    let mut literal = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => literal.extend(['\\', c]),
            '\n' => literal.push_str("\\n"),
            c if c.is_control() || matches!(c, '\u{2028}' | '\u{2029}') => {
                literal.push_str(&format!("\\u{:04x}", u32::from(c)));
            }
            c => literal.push(c),
        }
    }
    literal + "\""
}

/// Whether `name` may follow a dot in every version of CEL.
pub fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_')
        && !is_keyword(name)
}

fn is_keyword(name: &str) -> bool {
    LITERAL_WORDS.contains(&name) || RESERVED_WORDS.contains(&name)
}

/// The name by which a CRD rule selects a property.
pub(super) fn escape(property: &str) -> Cow<'_, str> {
    if is_keyword(property) {
        return format!("__{property}__").into();
    }
    ESCAPES
        .iter()
        .fold(property.into(), |name: Cow<str>, (escaped, plain)| {
            if name.contains(plain) {
                name.replace(plain, escaped).into()
            } else {
                name
            }
        })
}

/// The property that a CRD rule means by `name`.
pub fn unescape(name: &str) -> Cow<'_, str> {
    if !name.as_bytes().windows(2).any(|pair| pair == b"__") {
        return name.into();
    }
    let word = name.strip_prefix("__").and_then(|it| it.strip_suffix("__"));
    if let Some(word) = word.filter(|word| is_keyword(word)) {
        return word.into();
    }
    let mut property = String::new();
    let mut rest = name.chars();
    loop {
        let escape = ESCAPES
            .iter()
            .find_map(|(escaped, plain)| Some((rest.as_str().strip_prefix(escaped)?, plain)));
        if let Some((after, plain)) = escape {
            property.push_str(plain);
            rest = after.chars();
        } else if let Some(c) = rest.next() {
            property.push(c);
        } else {
            return property.into();
        }
    }
}

/// The property that `name` selects, unless `name` lacks an escape that it needs.
pub(super) fn property_named(name: &str) -> Option<Cow<'_, str>> {
    let property = unescape(name);
    (!name.contains("__") || escape(&property) == name).then_some(property)
}
