//! The version of Kubernetes whose verdict is wanted.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A minor version of Kubernetes 1. A server's may lie outside those that holdfast knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct KubeVersion(u16);

impl KubeVersion {
    pub const V1_33: Self = Self(33);
    pub const V1_34: Self = Self(34);
    pub const V1_35: Self = Self(35);
    pub const V1_36: Self = Self(36);
    pub const V1_37: Self = Self(37);

    pub const OLDEST: Self = Self::V1_33;
    pub const NEWEST: Self = Self::V1_37;

    pub const fn of_minor(minor: u16) -> Self {
        Self(minor)
    }

    pub const fn minor(self) -> u16 {
        self.0
    }

    /// Reads a server's `gitVersion`, such as `v1.36.2-eks-4f2d`.
    pub fn of_server(git_version: &str) -> Option<Self> {
        let rest = git_version.trim_start_matches('v').strip_prefix("1.")?;
        let minor = rest.split(['.', '-', '+']).next()?;
        minor.parse().ok().map(Self)
    }

    pub fn is_newer_than_known(self) -> bool {
        self > Self::NEWEST
    }

    pub fn nearest_known(self) -> Self {
        self.clamp(Self::OLDEST, Self::NEWEST)
    }

    pub fn previous(self) -> Self {
        Self(self.0.saturating_sub(1))
    }
}

/// Takes only the versions that holdfast knows.
impl FromStr for KubeVersion {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let known = Self::of_server(text).filter(|it| *it == it.nearest_known());
        known.ok_or_else(|| {
            let (oldest, newest) = (Self::OLDEST, Self::NEWEST);
            format!("{text:?} is not a Kubernetes version from {oldest} to {newest}")
        })
    }
}

impl TryFrom<String> for KubeVersion {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<KubeVersion> for String {
    fn from(version: KubeVersion) -> Self {
        version.to_string()
    }
}

impl fmt::Display for KubeVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.{}", self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flag_takes_only_known_versions() {
        for text in ["1.36", "v1.36", "1.36.2"] {
            assert_eq!(text.parse(), Ok(KubeVersion::V1_36));
        }
        for text in ["1.32", "1.38", "1.3", "2.36", "36", "1.36x", ""] {
            let cause = text.parse::<KubeVersion>().unwrap_err();
            assert!(cause.ends_with("from 1.33 to 1.37"), "{cause}");
        }
    }

    #[test]
    fn a_server_may_be_of_any_version() {
        let newer = KubeVersion::of_server("v1.40.1-gke.100").unwrap();
        assert!(newer.is_newer_than_known());
        assert_eq!(newer.nearest_known(), KubeVersion::NEWEST);
        assert_eq!(
            KubeVersion::of_server("v1.34+k3s1"),
            Some(KubeVersion::V1_34)
        );
    }
}
