//! Making and signing certificates.

use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    KeyUsagePurpose,
};
use time::{Duration, OffsetDateTime};

use super::{Certificate, Error};

const AUTHORITY_LIFE: Duration = Duration::days(3650);
const SERVING_LIFE: Duration = Duration::days(365);
/// The API server's clock may be behind ours.
const BACKDATING: Duration = Duration::hours(1);

/// A certificate authority. It has no `Debug`, so that its key cannot reach a log.
#[derive(Clone, PartialEq, Eq)]
pub struct Authority {
    pub certificate: Certificate,
    pub key_pem: String,
}

/// A server's certificate and key.
#[derive(Clone, PartialEq, Eq)]
pub struct Serving {
    pub certificate: Certificate,
    pub key_pem: String,
}

impl Authority {
    pub fn generate(now: OffsetDateTime) -> Result<Self, Error> {
        let key = KeyPair::generate()?;
        let mut params = CertificateParams::default();
        // Two authorities share a bundle during a change, and some clients pick one by name alone.
        let name = format!("holdfast CA {}", now.unix_timestamp_nanos());
        params.distinguished_name.push(DnType::CommonName, name);
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        params.not_before = now - BACKDATING;
        params.not_after = now + AUTHORITY_LIFE;
        Ok(Self {
            certificate: Certificate::from_der(params.self_signed(&key)?.into())?,
            key_pem: key.serialize_pem(),
        })
    }

    pub fn from_pem(certificate: &[u8], key_pem: &str) -> Result<Self, Error> {
        let certificate = Certificate::from_pem(certificate)?;
        if !certificate.is_authority() {
            return Err(Error::NoAuthority);
        }
        certificate.own_key(key_pem)?;
        Ok(Self {
            certificate,
            key_pem: key_pem.into(),
        })
    }

    /// `host` is a DNS name or an IP address.
    pub fn issue(&self, host: &str, now: OffsetDateTime) -> Result<Serving, Error> {
        let signer = self.certificate.own_key(&self.key_pem)?;
        let issuer = Issuer::from_ca_cert_der(self.certificate.der(), signer)?;
        let key = KeyPair::generate()?;
        let mut params = CertificateParams::new([host.to_owned()])?;
        params
            .distinguished_name
            .push(DnType::CommonName, "holdfast");
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        params.use_authority_key_identifier_extension = true;
        params.not_before = now - BACKDATING;
        params.not_after = now + SERVING_LIFE;
        Ok(Serving {
            certificate: Certificate::from_der(params.signed_by(&key, &issuer)?.into())?,
            key_pem: key.serialize_pem(),
        })
    }
}

impl Serving {
    pub fn from_pem(certificate: &[u8], key_pem: &str) -> Result<Self, Error> {
        let certificate = Certificate::from_pem(certificate)?;
        certificate.own_key(key_pem)?;
        Ok(Self {
            certificate,
            key_pem: key_pem.into(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOST: &str = "holdfast.holdfast-system.svc";

    #[test]
    fn a_certificate_knows_its_host_and_its_signer() {
        let now = OffsetDateTime::now_utc();
        let [ours, other] = [(); 2].map(|()| Authority::generate(now).unwrap());
        let issued = ours.issue(HOST, now).unwrap().certificate;
        assert!(issued.names(HOST) && !issued.names("holdfast.other.svc"));
        assert!(issued.is_signed_by(&ours.certificate));
        assert!(!issued.is_signed_by(&other.certificate));
    }

    #[test]
    fn renewal_is_due_in_the_last_third() {
        let now = OffsetDateTime::now_utc();
        let issued = Authority::generate(now).unwrap().issue(HOST, now).unwrap();
        let due_after = |days| issued.certificate.is_due(now + Duration::days(days));
        assert_eq!(
            [0, 243, 244, 400].map(due_after),
            [false, false, true, true]
        );
    }

    #[test]
    fn only_a_matching_pair_is_read_back() {
        let now = OffsetDateTime::now_utc();
        let authority = Authority::generate(now).unwrap();
        let serving = authority.issue(HOST, now).unwrap();
        let read = |certificate: &Certificate, key: &str| {
            Authority::from_pem(certificate.pem().as_bytes(), key)
        };
        assert!(read(&authority.certificate, &authority.key_pem).unwrap() == authority);
        assert!(matches!(
            read(&authority.certificate, &serving.key_pem),
            Err(Error::Mismatch)
        ));
        assert!(matches!(
            read(&authority.certificate, "rubbish"),
            Err(Error::Key(_))
        ));
        assert!(matches!(
            read(&serving.certificate, &serving.key_pem),
            Err(Error::NoAuthority)
        ));
    }
}
