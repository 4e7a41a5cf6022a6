//! The source text of one field. It never holds another field, so no neighbour's secret can show.

use std::ops::Range;

use holdfast_yaml::Position;

/// Longer parts of a line are left out, as in a file that is one line of JSON.
const MAX_BYTES: usize = 120;

#[derive(Debug)]
pub struct Snippet {
    pub text: String,
    pub underline: Range<usize>,
}

impl Snippet {
    pub fn cut(file: &str, position: &Position, show_value: bool) -> Option<Self> {
        let key = file.get(position.key.clone())?;
        let is_far = key.len() > 4 * MAX_BYTES || position.column > MAX_BYTES;
        if position.steps == 0 || is_far || key.contains(['\n', '\r']) {
            return None;
        }
        let indentation = indentation(file.get(..position.key.start)?);
        let rest = rest_of_line(file.get(position.key.end..)?);
        let value = position
            .value_end
            .and_then(|end| file.get(position.key.end..end));
        // Another field on the line would need a colon of its own.
        let stands_alone = |rest: &&str| rest.matches(':').count() == usize::from(!key.is_empty());
        let shown = match (rest.filter(stands_alone), value) {
            (Some(rest), _) if rest == ":" || (show_value && indentation.is_some()) => rest,
            (_, Some(value)) if show_value && value.len() <= MAX_BYTES => value,
            _ if key.is_empty() => return None,
            _ => ":",
        };
        // Padded, so that the field stays in its column.
        let width = position.column.saturating_sub(1);
        let before = indentation.map_or_else(|| format!("{:>width$.width$}", "… "), String::from);
        let after = if rest == Some(shown) { "" } else { " …" };
        let underlined = if key.is_empty() {
            value.unwrap_or(shown)
        } else {
            key
        };
        Some(Self {
            text: [&before, key, shown, after].concat(),
            underline: before.len()..before.len() + underlined.len().min(key.len() + shown.len()),
        })
    }
}

/// The start of the last line, if it is only spaces and list markers.
fn indentation(before: &str) -> Option<&str> {
    let is_blank = |byte: &u8| matches!(byte, b' ' | b'\t' | b'-');
    let length = before
        .bytes()
        .rev()
        .take(MAX_BYTES)
        .take_while(is_blank)
        .count();
    let (earlier, indentation) = before.split_at_checked(before.len() - length)?;
    (earlier.is_empty() || earlier.ends_with(['\n', '\r'])).then_some(indentation)
}

/// The first line, if it is short.
fn rest_of_line(after: &str) -> Option<&str> {
    let is_end = |byte: u8| matches!(byte, b'\n' | b'\r');
    let length = after
        .bytes()
        .chain([b'\n'])
        .take(MAX_BYTES)
        .position(is_end)?;
    after.get(..length).map(str::trim_end)
}

#[cfg(test)]
mod tests {
    use super::*;
    use holdfast_core::FieldPath;
    use holdfast_yaml as yaml;

    /// The snippet with its underlined part in «».
    fn cut(rest: &str, path: FieldPath, show_value: bool) -> Option<String> {
        let text = format!("apiVersion: v1\nkind: K\n{rest}");
        let document = yaml::read("f", text.as_bytes()).documents.remove(0);
        let mut snippet = Snippet::cut(&text, &document.locate(&path), show_value)?;
        snippet.text.insert(snippet.underline.end, '»');
        snippet.text.insert(snippet.underline.start, '«');
        Some(snippet.text)
    }

    #[test]
    fn a_snippet_holds_its_own_field_and_no_other() {
        let field = || FieldPath::of_fields(&["s", "a"]);
        let long = format!("s:\n  a: {}", "x".repeat(200));
        for (rest, shown, hidden) in [
            (
                "s:\n  a: [x, z] # why\n  b: 1",
                "  «a»: [x, z] # why",
                "  «a»: …",
            ),
            ("s:\n  a: http://x", "  «a»: http://x", "  «a»: …"),
            ("s:\n  a:\n    b: 1", "  «a»:", "  «a»:"),
            (
                "s: {key: secret, a: é, b: secret}",
                "               … «a»: é …",
                "               … «a»: …",
            ),
            ("s: {\n  a: 1, b: secret}", "  «a»: 1 …", "  «a»: …"),
            ("s: {b: secret}", "«s»: …", "«s»: …"),
            (&long, "  «a»: …", "  «a»: …"),
        ] {
            assert_eq!(cut(rest, field(), true).as_deref(), Some(shown));
            assert_eq!(cut(rest, field(), false).as_deref(), Some(hidden));
        }
    }

    #[test]
    fn a_list_item_is_all_value() {
        let item = || FieldPath::of_fields(&["s"]).index(0);
        assert_eq!(
            cut("s:\n- x # why", item(), true).as_deref(),
            Some("- «x» # why")
        );
        assert_eq!(cut("s:\n- x", item(), false), None);
        assert_eq!(cut("s:\n- {name: x, b: 1}", item(), true), None);
    }
}
