//! Secret. No message quotes its data.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use super::Rules;
use super::config_map::MOST_BYTES;
use crate::edit::Edit;
use crate::validation::{Errors, Field, certificates, names};

pub struct Secret;

pub fn fold_string_data(secret: &mut Value) {
    for (key, text) in Field::root(&secret.unset("stringData").unwrap_or_default()).entries() {
        secret.within("data", |data| data.set(key, STANDARD.encode(text.text())));
    }
}

impl Rules for Secret {
    fn validate(&self, secret: Field, errors: &mut Errors) {
        let data = secret.at("data");
        data.entries()
            .for_each(|(key, value)| errors.format_of(value, key, names::config_key));
        if data
            .entries()
            .map(|(_, value)| certificates::byte_count(value))
            .sum::<usize>()
            > MOST_BYTES
        {
            errors.too_long(data, MOST_BYTES);
        }
        match secret
            .at("type")
            .text()
            .strip_prefix("kubernetes.io/")
            .unwrap_or_default()
        {
            "service-account-token" => {
                errors.require(
                    secret
                        .at("metadata")
                        .at("annotations")
                        .key("kubernetes.io/service-account.name"),
                );
            }
            "dockercfg" => registry_logins(data.key(".dockercfg"), errors),
            "dockerconfigjson" => registry_logins(data.key(".dockerconfigjson"), errors),
            "basic-auth" if !data.key("password").is_set() => {
                errors.require_set(data.key("username"), "a username or a password is needed");
            }
            "ssh-auth" => {
                errors.require(data.key("ssh-privatekey"));
            }
            "tls" => {
                errors.require_set(data.key("tls.crt"), "");
                errors.require_set(data.key("tls.key"), "");
            }
            _ => {}
        }
    }

    fn warn(&self, secret: Field, _: Option<Field>, errors: &mut Errors) {
        if !secret.at("type").is("kubernetes.io/tls") {
            return;
        }
        for (key, input, tag) in [
            ("tls.crt", "certificate", "CERTIFICATE"),
            ("tls.key", "key", "PRIVATE KEY"),
        ] {
            let value = secret.at("data").key(key);
            match &certificates::blocks(&certificates::bytes(value))[..] {
                [] => {
                    return errors.warn(
                        value,
                        format!("tls: failed to find any PEM data in {input} input"),
                    );
                }
                blocks if blocks.iter().any(|block| block.tag().ends_with(tag)) => {}
                _ => {
                    return errors.warn(
                        value,
                        format!("tls: failed to find {tag:?} PEM block in {input} input"),
                    );
                }
            }
        }
    }
}

fn registry_logins(value: Field, errors: &mut Errors) {
    let is_object = || {
        let text = certificates::bytes(value);
        matches!(
            serde_json::from_str(&String::from_utf8_lossy(&text)),
            Ok(Value::Object(_) | Value::Null)
        )
    };
    if errors.require_set(value, "") && !is_object() {
        errors.invalid_as(value, "<secret contents redacted>", "must be a JSON object");
    }
}
