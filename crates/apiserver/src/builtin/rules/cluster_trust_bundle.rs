//! ClusterTrustBundle.

use std::collections::HashSet;

use super::Rules;
use crate::release::Release;
use crate::validation::{Errors, Field, certificates, names};

pub struct ClusterTrustBundle;

impl Rules for ClusterTrustBundle {
    /// What comes before the last colon is the signer's name.
    fn name(&self, name: &str, _: &Release) -> Vec<String> {
        names::subdomain(name.rsplit(':').next().unwrap_or_default())
    }

    fn validate_create(&self, bundle: Field, errors: &mut Errors) {
        let (name, signer) = (
            bundle.at("metadata").at("name"),
            bundle.at("spec").at("signerName"),
        );
        errors.format(signer, names::signer);
        let prefix = signer.text().replace('/', ":");
        match name.text().rsplit_once(':') {
            Some(_) if signer.is_empty() => errors.invalid(
                name,
                r#"ClusterTrustBundle without signer name must not have ":" in its name"#,
            ),
            found if found.unwrap_or_default().0 == prefix => {}
            _ => errors.invalid(
                name,
                format!(
                    "ClusterTrustBundle for signerName {} must be named with prefix {prefix}:",
                    signer.text()
                ),
            ),
        }
        anchors(bundle.at("spec").at("trustBundle"), errors);
    }

    fn validate_update(&self, bundle: Field, old: Field, errors: &mut Errors) {
        let text = bundle.at("spec").at("trustBundle");
        if !text.is(old.at("spec").at("trustBundle").text()) {
            anchors(text, errors);
        }
    }
}

fn anchors(text: Field, errors: &mut Errors) {
    errors.at_most_bytes(text, 1024 * 1024);
    let (blocks, mut seen) = (certificates::blocks(text.text().as_bytes()), HashSet::new());
    if blocks.is_empty() {
        errors.invalid_unquoted(text, "at least one trust anchor must be provided");
    }
    for (index, block) in blocks.iter().enumerate() {
        let fault = match x509_parser::parse_x509_certificate(block.contents()) {
            _ if block.tag() != "CERTIFICATE" => "has bad block type",
            _ if block.headers().iter().next().is_some() => "has PEM block headers",
            Err(_) => "does not parse as X.509",
            Ok((_, certificate)) if !certificate.is_ca() => "does not have the CA bit set",
            Ok(_) if !seen.insert(block.contents()) => "is a duplicate trust anchor",
            Ok(_) => continue,
        };
        errors.invalid_unquoted(text, format!("entry {index} {fault}"));
    }
}
