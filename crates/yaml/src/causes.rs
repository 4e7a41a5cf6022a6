//! Syntax errors in the words of someone who has to mend them.

use granit_parser::{ErrorKind, ScanError};

use super::SyntaxError;
use super::limits::too_deep;

pub fn explain(error: &ScanError) -> String {
    let cause = match error.kind() {
        ErrorKind::RecursionLimitExceeded => return too_deep(),
        ErrorKind::UnknownAnchor => "unknown anchor; an anchor ends with its document",
        ErrorKind::DirectiveDisallowed => "kubectl can't read directives such as %YAML",
        ErrorKind::TabNotAllowed
        | ErrorKind::TabInIndentation
        | ErrorKind::TabInBlockIndentation => "a tab can't indent; use spaces",
        // The parser's own message would quote the character.
        ErrorKind::UnexpectedCharacter { .. } => {
            "a control character, or one that can't start an unquoted value"
        }
        _ => &error.info(),
    };
    format!("invalid YAML: {cause}")
}

/// What text picks up when it is pasted, and a parser stumbles over only a line or two later.
pub fn with_likely_cause(mut fault: SyntaxError, text: &str, first_line: usize) -> SyntaxError {
    let lines = (first_line..=fault.line).zip(text.lines());
    let mut causes = lines
        .skip(fault.line.saturating_sub(first_line + 2))
        .filter_map(|(number, line)| {
            let cause = match line.trim_start() {
                _ if line.contains('\u{a0}') => "has a no-break space",
                start if start.starts_with("```") => "is a Markdown fence",
                start if start.starts_with("//") => {
                    "is a // comment, which neither YAML nor JSON has"
                }
                _ => return None,
            };
            Some(format!("; line {number} {cause}"))
        });
    fault.message.extend(causes.next());
    fault
}
