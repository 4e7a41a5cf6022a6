//! What a renderer said when it failed, as one line that quotes no secret.

use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::unknown::pattern;

const MAX_CHARS: usize = 600;

/// Without the warnings before the error, or the name of the temporary folder.
pub fn gist(complaint: &str, folder: Option<&Path>) -> String {
    let lines: Vec<_> = complaint.lines().collect();
    let starts = ["Error: ", "error: ", "fatal: "];
    let is_start = |line: &&str| starts.iter().any(|it| line.starts_with(it));
    let lines = lines[lines.iter().position(is_start).unwrap_or(0)..].iter();
    let words = lines.filter(|it| !it.starts_with("Use --debug"));
    let words: Vec<_> = words.flat_map(|it| it.split_whitespace()).collect();
    let mut text = without_values(&words.join(" "));
    if let Some(folder) = folder.and_then(|it| it.canonicalize().ok()) {
        text = text.replace(&format!("{}/", folder.display()), "");
    }
    let text = starts
        .iter()
        .fold(&*text, |it, start| it.trim_start_matches(start));
    // Go wraps errors from the inside out, so the cause is at the end.
    let chars: Vec<_> = text.chars().filter(|it| !it.is_control()).collect();
    if chars.len() <= MAX_CHARS {
        return String::from_iter(chars);
    }
    let head = String::from_iter(&chars[..MAX_CHARS / 3]);
    let tail = String::from_iter(&chars[chars.len() - MAX_CHARS * 2 / 3..]);
    format!("{head} ... {tail}")
}

/// Nothing has been rendered, so any value may have been on its way into a Secret.
fn without_values(text: &str) -> String {
    // Each has the words before a value and those after it.
    static QUOTES: LazyLock<Vec<Regex>> = LazyLock::new(|| {
        let quotes = [
            "(with config: ).*`(: )",
            "(unknown anchor )'.*?'( referenced)",
            "(cannot (?:decode|unmarshal) !!\\w+ )`.*?`( as | into )",
            "(at '[^']*': )'.*?'( does not match | is not valid)",
            "(invalid map key: |node contents: |invalid utf8 bytes in line |invalid literal source ).*()",
        ];
        quotes.map(pattern).into()
    });
    // It tells which patch is meant, so it stays unless it may set a secret.
    static PATCH: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\[patch: ".*"\]"#));
    static SECRET: LazyLock<Regex> = LazyLock::new(|| pattern("(?i)secret|data|pass|token|key"));
    let hide = |text: String, it: &Regex| it.replace_all(&text, "${1}(hidden)${2}").into();
    let text = QUOTES.iter().fold(text.to_owned(), hide);
    let patch = |found: &Captures| match SECRET.is_match(&found[0].replace("metadata", "")) {
        true => "[patch: (hidden)]".into(),
        false => found[0].to_owned(),
    };
    PATCH.replace_all(&text, patch).into()
}
