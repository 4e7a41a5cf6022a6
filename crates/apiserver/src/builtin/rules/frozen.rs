//! The fields that only older versions freeze. A FieldPolicy knows no version, so the `kubernetes` pack can't hold them.

use holdfast_core::KubeVersion;

use super::{csi_node, job};

pub struct OnceFrozen {
    pub group: &'static str,
    pub kind: &'static str,
    /// In a FieldPolicy's notation.
    pub path: &'static str,
    /// The last version that freezes it.
    pub until: KubeVersion,
    pub reason: &'static str,
    pub way_out: &'static str,
}

const fn of_job(path: &'static str, reason: &'static str) -> OnceFrozen {
    OnceFrozen {
        group: "batch",
        kind: "Job",
        path,
        until: KubeVersion::V1_35,
        reason,
        way_out: job::WAY_OUT,
    }
}

const EVEN_IF_SUSPENDED: &str = "it is immutable even while the Job is suspended";

pub const ONCE_FROZEN: &[OnceFrozen] = &[
    of_job(
        "spec.template",
        "it is immutable once the Job has started, even if the Job is suspended again",
    ),
    of_job(
        "spec.template.spec.containers[*].resources",
        EVEN_IF_SUSPENDED,
    ),
    of_job(
        "spec.template.spec.initContainers[*].resources",
        EVEN_IF_SUSPENDED,
    ),
    OnceFrozen {
        group: "storage.k8s.io",
        kind: "CSINode",
        path: "spec.drivers[name].allocatable",
        until: KubeVersion::V1_34,
        reason: "it is immutable",
        way_out: csi_node::WAY_OUT,
    },
];
