//! A Go template's actions, and their words.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Match, Regex};

use crate::unknown::pattern;

const STRING: &str = r#""(?:[^"\\\n]|\\.)*"|`[^`]*`"#;

/// What stands between `{{` and `}}`, without the dashes that trim.
pub struct Action<'a> {
    /// In the template's text.
    pub start: usize,
    pub code: &'a str,
}

/// All but the comments.
pub fn actions(text: &str) -> impl Iterator<Item = Action<'_>> {
    // In a file of values, an action's quotes may be escaped.
    static ACTION: LazyLock<Regex> = LazyLock::new(|| {
        pattern(&format!(
            r#"(?s)\{{\{{(?:[- ]*/\*.*?\*/.*?|(?:{STRING}|\\.|[^"`])*?)\}}\}}"#
        ))
    });
    let action = |found: Match<'_>| {
        let inner = &text[found.start() + 2..found.end() - 2];
        let is_space = |c: char| c.is_ascii_whitespace();
        let rest = (inner
            .strip_prefix('-')
            .filter(|it| it.starts_with(is_space)))
        .unwrap_or(inner);
        let code = (rest.strip_suffix('-').filter(|it| it.ends_with(is_space))).unwrap_or(rest);
        let start = found.end() - 2 - rest.trim_start().len();
        let code = code.trim();
        (!code.starts_with("/*")).then_some(Action { start, code })
    };
    ACTION.find_iter(text).filter_map(action)
}

impl<'a> Action<'a> {
    /// Its names, whole strings with their quotes, `:=` and `=`.
    pub fn words(&self) -> impl Iterator<Item = Match<'a>> + use<'a> {
        static WORD: LazyLock<Regex> =
            LazyLock::new(|| pattern(&format!(r#"{STRING}|:?=|[A-Za-z0-9_.$]+"#)));
        WORD.find_iter(self.code)
    }
}

/// Where a command's function, each of its arguments and each `|` stand in it.
pub fn operands(code: &str) -> Vec<Range<usize>> {
    static TOKEN: LazyLock<Regex> =
        LazyLock::new(|| pattern(&format!(r#"{STRING}|[()|]|[^\s()|"`]+"#)));
    let (mut found, mut depth) = (Vec::<Range<usize>>::new(), 0_usize);
    for token in TOKEN.find_iter(code) {
        let text = token.as_str();
        match found.last_mut() {
            Some(last) if depth > 0 || (last.end == token.start() && text.starts_with('.')) => {
                last.end = token.end()
            }
            _ => found.push(token.range()),
        }
        depth = (depth + usize::from(text == "(")).saturating_sub(usize::from(text == ")"));
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn braces_in_strings_and_comments_end_no_action() {
        let text = "a {{- /* {{ no }} */ -}} {{- if \"}}\" -}}\n{{`{{ no }}`}} {{-1}} {{ f \\\"x\\\" }}{{-  -}}";
        let found: Vec<_> = actions(text).collect();
        let codes: Vec<_> = found.iter().map(|it| it.code).collect();
        assert_eq!(codes, ["if \"}}\"", "`{{ no }}`", "-1", "f \\\"x\\\"", ""]);
        assert!(found.iter().all(|it| text[it.start..].starts_with(it.code)));
    }
}
