//! The server that answers a request: its version, and the gates that are on by default.

use std::cell::Cell;

use holdfast_core::{KubeVersion, Request};

use crate::field_error::{Effect, FieldError};
use crate::gates::Gate;

/// Notes which of its answers an older version would give differently, so that a check runs again
/// only for the versions that could change its result. So ask only when the answer matters.
pub struct Release {
    asked_for: Option<KubeVersion>,
    version: KubeVersion,
    /// Every answer so far holds from this version on.
    same_since: Cell<KubeVersion>,
}

impl Release {
    pub fn of(request: &Request) -> Self {
        // A fragment, or an object that is stored already, goes to no older server.
        let newest = request.is_partial.then_some(KubeVersion::NEWEST);
        Self::new(request.kube_version.or(newest))
    }

    /// Without a version, the newest.
    pub fn new(asked_for: Option<KubeVersion>) -> Self {
        Self {
            asked_for,
            version: asked_for.map_or(KubeVersion::NEWEST, KubeVersion::nearest_known),
            same_since: Cell::new(KubeVersion::OLDEST),
        }
    }

    pub fn is_at_least(&self, version: KubeVersion) -> bool {
        let holds = self.version >= version;
        if holds {
            self.same_since.set(self.same_since.get().max(version));
        }
        holds
    }

    pub fn has(&self, gate: Gate) -> bool {
        let is_on = gate.is_on(self.version);
        let mut since = self.version;
        while since > KubeVersion::OLDEST && gate.is_on(since.previous()) == is_on {
            since = since.previous();
        }
        self.is_at_least(since) && is_on
    }

    /// The newest version that would have answered some question differently.
    fn last_to_differ(&self) -> Option<KubeVersion> {
        let since = self.same_since.get();
        (since > KubeVersion::OLDEST).then(|| since.previous())
    }

    /// For checks that give their own warning, since asking this makes nothing run again.
    pub fn version(&self) -> KubeVersion {
        self.version
    }

    /// No version was named, so what an older one refuses is worth a warning.
    pub fn is_assumed(&self) -> bool {
        self.asked_for.is_none()
    }

    pub fn is_newer_than_known(&self) -> bool {
        self.asked_for.is_some_and(KubeVersion::is_newer_than_known)
    }
}

/// The faults that `check` finds for the request's version. If none was named and it finds no reason
/// to refuse, the refusals of the newest version that does are added as warnings.
pub(crate) fn check_each(
    request: &Request,
    check: impl Fn(&Release) -> Vec<FieldError>,
) -> Vec<FieldError> {
    let refuses = |fault: &FieldError| fault.effect == Effect::Deny;
    let release = Release::of(request);
    let mut faults = check(&release);
    let is_open = release.is_assumed() && !faults.iter().any(refuses);
    let mut older = release.last_to_differ().filter(|_| is_open);
    while let Some(version) = older {
        let (release, before) = (Release::new(Some(version)), faults.len());
        let refusals = check(&release).into_iter().filter(refuses);
        faults.extend(refusals.map(|fault| fault.only_until(version)));
        older = release.last_to_differ().filter(|_| faults.len() == before);
    }
    faults
}

impl FieldError {
    /// Makes it a warning that this version, and perhaps older ones, would refuse the object.
    pub(crate) fn only_until(self, version: KubeVersion) -> Self {
        let hint = "name the cluster's version with --kube-version";
        let prefix = format!("Kubernetes {version} would refuse this");
        self.introduced_by(&prefix)
            .hint(Some(hint.into()))
            .effect(Effect::Warn)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_answer_that_changed_calls_for_an_older_version() {
        let release = Release::new(None);
        assert!(!release.has(Gate::CrossNamespaceVolumeDataSource));
        assert_eq!(release.last_to_differ(), None);
        assert!(release.has(Gate::RelaxedServiceNameValidation));
        assert_eq!(release.last_to_differ(), Some(KubeVersion::V1_35));

        let older = Release::new(Some(KubeVersion::V1_35));
        assert!(!older.has(Gate::RelaxedServiceNameValidation));
        assert_eq!(older.last_to_differ(), None);
    }
}
