//! Places where kubectl would silently lose or alter what a file says.

use super::scalar::{Scalar, Typed};
use crate::object::{FieldPath, Step};

/// Its message never quotes a value, which may be a secret.
#[derive(Clone, Debug, PartialEq)]
pub struct Remark {
    pub field: FieldPath,
    pub line: usize,
    pub column: usize,
    pub message: String,
    /// The spelling is often meant, as in `enabled: yes`, so it only serves to explain a denial.
    pub only_if_denied: bool,
}

impl Remark {
    /// Puts the remark under a map's key, spelled as the API server would.
    pub(super) fn nest_under(&mut self, key: &str) {
        if let ("labels" | "annotations", [step]) = (key, self.field.0.as_mut_slice())
            && let Step::Field(name) = step
        {
            *step = Step::Key(std::mem::take(name));
        }
        let step = if key.chars().all(|c| c.is_alphanumeric() || c == '_') {
            Step::Field(key.into())
        } else {
            Step::Key(key.into())
        };
        self.field.0.insert(0, step);
    }
}

/// What to say of a value that does not come out as it was written, and `only_if_denied`.
pub(super) fn on_value(key: &str, scalar: &Scalar) -> Option<(&'static str, bool)> {
    let text = scalar.text.as_ref();
    let digits = text.trim_start_matches(['+', '-']);
    let all_digits = || digits.bytes().all(|byte| byte.is_ascii_digit());
    match scalar.typed? {
        Typed::Null => None,
        Typed::Bool(_) if matches!(text, "true" | "false") => None,
        Typed::Bool(_) => Some(("YAML reads this as a boolean; quote it if it is text", true)),
        Typed::Int(value)
            if digits.starts_with('0') && all_digits() && value.unsigned_abs() > 7 =>
        {
            let file_mode = key.ends_with("mode") || key.ends_with("Mode");
            let message = "YAML reads a number with a leading zero as octal; drop the zero, or \
                           quote it if it is text";
            Some((message, file_mode))
        }
        Typed::Float(_) if !digits.starts_with('0') && all_digits() => Some((
            "the number is too large for 64 bits and loses digits; quote it if it is text",
            false,
        )),
        Typed::Int(_) if all_digits() && (digits == "0" || !digits.starts_with('0')) => None,
        Typed::Float(value) if value.to_string() == text => None,
        Typed::Int(_) | Typed::Float(_) => Some((
            "YAML reads this as a number and spells it another way; quote it if it is text",
            !key.eq_ignore_ascii_case("version"),
        )),
    }
}
