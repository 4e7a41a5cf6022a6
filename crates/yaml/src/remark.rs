//! Places where kubectl would silently lose or alter what a file says.

use holdfast_core::{FieldPath, Step};

use super::scalar::{Scalar, Typed};

pub(super) const GIVEN_TWICE: &str = "duplicate key: kubectl silently keeps only the last";
pub(super) const NO_SEPARATOR: &str =
    "duplicate key: kubectl silently keeps only the last; is a `---` missing above?";

/// Its message never quotes a value, which may be a secret.
#[derive(Clone, Debug, PartialEq)]
pub struct Remark {
    pub field: FieldPath,
    pub line: usize,
    pub column: usize,
    pub message: String,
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

/// What to say of a number that does not come out as it was written. Spellings that are usually
/// meant, such as `enabled: yes` or `cpu: 0.50`, are left to the schema.
pub(super) fn on_value(key: &str, scalar: &Scalar) -> Option<&'static str> {
    let digits = scalar.text.trim_start_matches(['+', '-']);
    let is_whole = || digits.bytes().all(|byte| byte.is_ascii_digit());
    let is_file_mode = || key.ends_with("mode") || key.ends_with("Mode");
    match scalar.typed? {
        Typed::Int(value)
            if digits.starts_with('0')
                && is_whole()
                && value.unsigned_abs() > 7
                && !is_file_mode() =>
        {
            Some("YAML reads a number with a leading zero as octal; drop the zero, or quote it")
        }
        Typed::Float(_) if !digits.starts_with('0') && is_whole() => {
            Some("the number is too large for 64 bits and loses digits; quote it if it is text")
        }
        Typed::Float(value)
            if (key == "version" || key.ends_with("Version") || key == "tag")
                && value.to_string() != scalar.text =>
        {
            Some("YAML reads this as a number, so that 1.30 becomes 1.3; quote it")
        }
        _ => None,
    }
}
