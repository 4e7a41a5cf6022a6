//! ConfigMap.

use super::Rules;
use crate::validation::{Errors, Field, certificates, names};

pub struct ConfigMap;

/// Of the values of a ConfigMap or Secret together.
pub const MOST_BYTES: usize = 1024 * 1024;

impl Rules for ConfigMap {
    fn validate(&self, map: Field, errors: &mut Errors) {
        let (texts, binaries) = (map.at("data"), map.at("binaryData"));
        let mut bytes = 0;
        for (key, text) in texts.entries() {
            errors.format_of(text, key, names::config_key);
            if binaries.key(key).is_set() {
                errors.invalid_as(text, key, "duplicate of key present in binaryData");
            }
            bytes += text.len();
        }
        for (key, binary) in binaries.entries() {
            errors.format_of(binary, key, names::config_key);
            bytes += certificates::byte_count(binary);
        }
        if bytes > MOST_BYTES {
            errors.too_long(texts.filled().unwrap_or(binaries), MOST_BYTES);
        }
    }
}
