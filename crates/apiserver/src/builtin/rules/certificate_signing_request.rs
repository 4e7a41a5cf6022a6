//! CertificateSigningRequest.

use serde_json::Value;
use x509_parser::certification_request::X509CertificationRequest;
use x509_parser::prelude::FromDer;

use super::Rules;
use crate::edit::Edit;
use crate::release::Release;
use crate::validation::{Errors, Field, certificates, names};

pub struct CertificateSigningRequest;

const USAGES: &[&str] = &[
    "any",
    "cert sign",
    "client auth",
    "code signing",
    "content commitment",
    "crl sign",
    "data encipherment",
    "decipher only",
    "digital signature",
    "email protection",
    "encipher only",
    "ipsec end system",
    "ipsec tunnel",
    "ipsec user",
    "key agreement",
    "key encipherment",
    "microsoft sgc",
    "netscape sgc",
    "ocsp signing",
    "s/mime",
    "server auth",
    "signing",
    "timestamping",
];

impl Rules for CertificateSigningRequest {
    fn name(&self, name: &str, _: &Release) -> Vec<String> {
        names::path_segment(name)
    }

    /// The server ignores a change of the spec.
    fn complete(&self, request: &mut Value, old: Option<&Value>, _: &Release) {
        if let Some(old) = old {
            request.copy("spec", old);
        }
    }

    fn validate_create(&self, request: Field, errors: &mut Errors) {
        let spec = request.at("spec");
        let [text, usages, signer] = ["request", "usages", "signerName"].map(|name| spec.at(name));
        match certificates::blocks(&certificates::bytes(text)).first() {
            Some(block) if block.tag() == "CERTIFICATE REQUEST" => {
                pkcs10(text, block.contents(), errors)
            }
            _ => errors.invalid_unquoted(text, "PEM block type must be CERTIFICATE REQUEST"),
        }
        errors.require(usages);
        errors.unique(usages.items());
        usages
            .items()
            .for_each(|usage| errors.one_of(usage, USAGES));
        errors.require_format(signer, names::signer);
        if signer.is("kubernetes.io/legacy-unknown") {
            errors.invalid(
                signer,
                "the legacy signerName is not allowed via this API version",
            );
        }
        errors.at_least(spec.at("expirationSeconds"), 600);
    }
}

pub fn pkcs10(field: Field, der: &[u8], errors: &mut Errors) {
    if X509CertificationRequest::from_der(der).is_err() {
        errors.invalid_unquoted(field, "must be a valid PKCS#10 CSR");
    }
}
