//! PEM texts and the byte strings that hold them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::Field;

/// The bytes of a field that decoding has made canonical base64.
pub fn bytes(field: Field) -> Vec<u8> {
    STANDARD.decode(field.text()).unwrap_or_default()
}

pub fn byte_count(field: Field) -> usize {
    field.text().trim_end_matches('=').len() * 3 / 4
}

/// Passes over what lies between the blocks, and over malformed ones, as Go does.
pub fn blocks(text: &[u8]) -> Vec<pem::Pem> {
    let text = String::from_utf8_lossy(text);
    let parts = text.split("-----BEGIN ").skip(1);
    parts
        .filter_map(|part| pem::parse(format!("-----BEGIN {part}")).ok())
        .collect()
}
