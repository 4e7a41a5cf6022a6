//! PodCertificateRequest.

use super::Rules;
use super::certificate_signing_request;
use crate::builtin::parts::projections;
use crate::validation::{Errors, Field, certificates, names};

pub struct PodCertificateRequest;

impl Rules for PodCertificateRequest {
    fn checks_names_again(&self) -> bool {
        false
    }

    fn validate_create(&self, request: Field, errors: &mut Errors) {
        let spec = request.at("spec");
        projections::certificate_terms(spec, "unverifiedUserAnnotations", errors);
        for (name, uid) in [
            ("podName", "podUID"),
            ("serviceAccountName", "serviceAccountUID"),
            ("nodeName", "nodeUID"),
        ] {
            errors.require_format(spec.at(name), names::subdomain);
            errors.require(spec.at(uid));
            errors.at_most_bytes(spec.at(uid), 128);
        }
        let stub = spec.at("stubPKCS10Request");
        if errors.require(stub) {
            certificate_signing_request::pkcs10(stub, &certificates::bytes(stub), errors);
        }
    }
}
