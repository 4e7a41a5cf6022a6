//! One X.509 certificate.

use rcgen::KeyPair;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use time::OffsetDateTime;
use x509_parser::prelude::{FromDer, GeneralName, X509Certificate};

use super::Error;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Certificate {
    der: CertificateDer<'static>,
    not_before: OffsetDateTime,
    not_after: OffsetDateTime,
}

impl Certificate {
    /// The first certificate in the text.
    pub fn from_pem(pem: &[u8]) -> Result<Self, Error> {
        CertificateDer::from_pem_slice(pem)
            .map_err(|error| Error::Certificate(error.to_string()))
            .and_then(Self::from_der)
    }

    pub(super) fn from_der(der: CertificateDer<'static>) -> Result<Self, Error> {
        let (_, parsed) = X509Certificate::from_der(&der)
            .map_err(|error| Error::Certificate(error.to_string()))?;
        let validity = parsed.validity();
        Ok(Self {
            not_before: validity.not_before.to_datetime(),
            not_after: validity.not_after.to_datetime(),
            der,
        })
    }

    pub fn der(&self) -> &CertificateDer<'static> {
        &self.der
    }

    pub fn pem(&self) -> String {
        let config = pem::EncodeConfig::new().set_line_ending(pem::LineEnding::LF);
        pem::encode_config(&pem::Pem::new("CERTIFICATE", self.der.to_vec()), config)
    }

    pub fn expiry(&self) -> OffsetDateTime {
        self.not_after
    }

    /// True in the last third of its life, which leaves months to notice a renewal that fails.
    pub fn is_due(&self, now: OffsetDateTime) -> bool {
        self.not_after - now < (self.not_after - self.not_before) / 3
    }

    pub fn is_signed_by(&self, issuer: &Self) -> bool {
        self.holds(|it| {
            issuer.holds(|issuer| it.verify_signature(Some(issuer.public_key())).is_ok())
        })
    }

    pub fn names(&self, host: &str) -> bool {
        self.holds(|it| {
            let names = it.subject_alternative_name().ok().flatten();
            names.is_some_and(|it| it.value.general_names.contains(&GeneralName::DNSName(host)))
        })
    }

    pub(super) fn is_authority(&self) -> bool {
        self.holds(|it| it.is_ca())
    }

    /// Reads the private key, and makes sure that it is this certificate's.
    pub(super) fn own_key(&self, pem: &str) -> Result<KeyPair, Error> {
        let key = KeyPair::from_pem(pem).map_err(Error::Key)?;
        self.holds(|it| *it.public_key().subject_public_key.data == *key.public_key_raw())
            .then_some(key)
            .ok_or(Error::Mismatch)
    }

    fn holds(&self, test: impl FnOnce(&X509Certificate) -> bool) -> bool {
        X509Certificate::from_der(&self.der).is_ok_and(|(_, parsed)| test(&parsed))
    }
}
