//! The contents of the certificate Secret, and when they are renewed. No I/O.

use base64::prelude::{BASE64_STANDARD, Engine};
use holdfast_pki::{Authority, Bundle, Error, Serving};
use serde_json::{Value, json};
use time::OffsetDateTime;

#[derive(Clone, PartialEq, Eq)]
pub struct Keys {
    pub authority: Authority,
    /// Earlier authorities, trusted until no replica presents a certificate of theirs.
    pub earlier: Bundle,
    pub serving: Serving,
}

impl Keys {
    /// What the Secret holds, with whatever is missing, broken or due made anew.
    pub fn renewed(secret: &Value, host: &str, now: OffsetDateTime) -> Result<Self, Error> {
        let key = |name| String::from_utf8(entry(secret, name)).unwrap_or_default();
        let authorities = entry(secret, "ca.crt");
        let authority = match Authority::from_pem(&authorities, &key("ca.key")) {
            Ok(stored) if !stored.certificate.is_due(now) => stored,
            _ => Authority::generate(now)?,
        };
        let serving = Serving::from_pem(&entry(secret, "tls.crt"), &key("tls.key"))
            .ok()
            .filter(|it| {
                let it = &it.certificate;
                it.is_signed_by(&authority.certificate) && it.names(host) && !it.is_due(now)
            });
        let stored = Bundle::from_pem(&authorities);
        let earlier = stored
            .iter()
            .filter(|it| **it != authority.certificate && it.expiry() > now);
        Ok(Self {
            serving: serving.map_or_else(|| authority.issue(host, now), Ok)?,
            earlier: earlier.cloned().collect(),
            authority,
        })
    }

    /// The Secret's `data`.
    pub fn data(&self) -> Value {
        let authorities = Bundle::from(self.authority.certificate.clone()).and(&self.earlier);
        json!({
            "ca.crt": BASE64_STANDARD.encode(authorities.pem()),
            "ca.key": BASE64_STANDARD.encode(&self.authority.key_pem),
            "tls.crt": BASE64_STANDARD.encode(self.serving.certificate.pem()),
            "tls.key": BASE64_STANDARD.encode(&self.serving.key_pem),
        })
    }
}

/// Empty if the Secret lacks it.
pub fn entry(secret: &Value, name: &str) -> Vec<u8> {
    decoded(&secret["data"][name])
}

/// The bytes that the API gives as base64.
pub fn decoded(field: &Value) -> Vec<u8> {
    BASE64_STANDARD
        .decode(field.as_str().unwrap_or_default())
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use time::Duration;

    use super::*;

    const HOST: &str = "holdfast.ns.svc";

    /// First keys, and what becomes of them after a change to the Secret's data and some days.
    fn renewal(change: Value, days: i64) -> (Keys, Keys) {
        let now = OffsetDateTime::now_utc();
        let first = Keys::renewed(&Value::Null, HOST, now).unwrap();
        let mut data = first.data();
        json_patch::merge(&mut data, &change);
        let next = Keys::renewed(&json!({"data": data}), HOST, now + Duration::days(days)).unwrap();
        assert!(
            next.serving
                .certificate
                .is_signed_by(&next.authority.certificate)
        );
        (first, next)
    }

    #[test]
    fn young_keys_are_left_alone() {
        let (first, next) = renewal(json!({}), 200);
        assert!(first == next);
    }

    #[test]
    fn a_due_or_broken_serving_certificate_is_replaced_under_the_same_authority() {
        for (change, days) in [
            (json!({}), 250),
            (json!({"tls.key": "AAAA"}), 0),
            (json!({"tls.crt": null}), 0),
        ] {
            let (first, next) = renewal(change, days);
            assert!(first.authority == next.authority && first.serving != next.serving);
            assert!(next.earlier.is_empty());
        }
    }

    #[test]
    fn a_replaced_authority_stays_trusted_unless_it_has_expired() {
        for (change, days, trusted) in [
            (json!({}), 2500, true),
            (json!({"ca.key": null}), 0, true),
            (json!({}), 4000, false),
        ] {
            let (first, next) = renewal(change, days);
            assert!(first.authority != next.authority);
            assert_eq!(next.earlier.contains(&first.authority.certificate), trusted);
        }
    }

    #[test]
    fn a_certificate_for_another_namespace_is_replaced() {
        let now = OffsetDateTime::now_utc();
        let copied = Keys::renewed(&Value::Null, "holdfast.other.svc", now).unwrap();
        let next = Keys::renewed(&json!({"data": copied.data()}), HOST, now).unwrap();
        assert!(next.serving.certificate.names(HOST));
    }
}
