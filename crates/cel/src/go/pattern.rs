//! A regular expression in Go's syntax, checked at once and compiled when first used.

use std::borrow::Cow;
use std::sync::OnceLock;

use regex::{Regex, RegexBuilder};

use super::re2;
use crate::{ErrorKind, EvalError};

#[derive(Debug)]
pub struct Pattern {
    /// In the `regex` crate's syntax.
    translated: Cow<'static, str>,
    compiled: OnceLock<Option<Regex>>,
}

impl Pattern {
    pub fn new(source: &str) -> Result<Self, String> {
        let translated = re2::translate(source)
            .map_err(|cause| format!("error parsing regexp: {cause}: `{source}`"))?;
        Ok(Self {
            translated: translated.into(),
            compiled: OnceLock::new(),
        })
    }

    pub(crate) const fn translated(pattern: &'static str) -> Self {
        Self {
            translated: Cow::Borrowed(pattern),
            compiled: OnceLock::new(),
        }
    }

    /// Whether it matches anywhere in the text.
    pub fn is_match(&self, text: &str) -> Result<bool, EvalError> {
        Ok(self.regex()?.is_match(text))
    }

    pub(crate) fn regex(&self) -> Result<&Regex, EvalError> {
        // `\pL{1,253}` needs more than the crate's default.
        let compile = || {
            RegexBuilder::new(&self.translated)
                .size_limit(32 << 20)
                .build()
                .ok()
        };
        (self.compiled.get_or_init(compile).as_ref()).ok_or_else(|| {
            EvalError::new(
                ErrorKind::Unknown,
                "the regular expression is too large for holdfast",
            )
        })
    }
}
