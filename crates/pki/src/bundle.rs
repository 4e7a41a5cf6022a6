//! The authorities that a client trusts.

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use super::Certificate;

/// In the order given, each certificate once.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bundle(Vec<Certificate>);

impl Bundle {
    /// Passes over whatever is no certificate, as the API server does with a `caBundle`.
    pub fn from_pem(pem: &[u8]) -> Self {
        CertificateDer::pem_slice_iter(pem)
            .filter_map(|der| Certificate::from_der(der.ok()?).ok())
            .collect()
    }

    pub fn pem(&self) -> String {
        self.iter().map(Certificate::pem).collect()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Certificate> {
        self.0.iter()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, certificate: &Certificate) -> bool {
        self.0.contains(certificate)
    }

    pub fn and(&self, other: &Self) -> Self {
        self.iter().chain(other.iter()).cloned().collect()
    }
}

impl From<Certificate> for Bundle {
    fn from(certificate: Certificate) -> Self {
        Self(vec![certificate])
    }
}

impl FromIterator<Certificate> for Bundle {
    fn from_iter<I: IntoIterator<Item = Certificate>>(certificates: I) -> Self {
        let mut seen = std::collections::HashSet::new();
        let distinct = certificates
            .into_iter()
            .filter(|it| seen.insert(it.der().to_vec()));
        Self(distinct.collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Authority;

    #[test]
    fn reads_back_in_order_without_repeats_or_rubbish() {
        let now = time::OffsetDateTime::now_utc();
        let [a, b] = [(); 2].map(|()| Authority::generate(now).unwrap().certificate);
        let broken = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
        let text = [b.pem(), "a note\n".into(), broken.into(), a.pem(), b.pem()].concat();
        assert_eq!(Bundle::from_pem(text.as_bytes()).pem(), b.pem() + &a.pem());
        assert!(Bundle::from_pem(b"\xff\x00").is_empty());
    }
}
