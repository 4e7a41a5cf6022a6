//! The kinds that kube-apiserver serves without a CRD, and the versions that serve each.

use std::sync::{LazyLock, OnceLock};

use foldhash::HashMap;
use holdfast_core::{Gvk, KubeVersion};

use super::shape::Shape;
use super::table::{Span, Words};
use crate::KindInfo;

/// Sorted by name.
static KINDS: LazyLock<Vec<Kind>> = LazyLock::new(|| {
    let rows = include_str!("../../tables/kinds.txt").lines();
    rows.filter(|row| !row.starts_with('#'))
        .map(Kind::read)
        .collect()
});

pub struct Kind {
    pub name: &'static str,
    pub namespaced: bool,
    pub group: &'static str,
    pub version: &'static str,
    pub(super) span: Span,
    pub(super) deprecated_since: Option<KubeVersion>,
    pub(super) nature: Nature,
    shape: OnceLock<Shape>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Nature {
    /// Served by default, with this type.
    Stored(&'static str),
    /// An alpha or beta version, which a flag must switch on.
    Optional,
    /// A question to the server.
    Review,
}

/// Those that the newest version stores by default.
pub fn built_in_kinds() -> impl Iterator<Item = (Gvk, KindInfo)> {
    let kinds = KINDS
        .iter()
        .filter(|kind| kind.is_stored() && kind.span.contains(KubeVersion::NEWEST));
    kinds.map(|kind| (kind.gvk(), kind.describe()))
}

impl Kind {
    fn read(row: &'static str) -> Self {
        let mut columns = row.splitn(5, ' ');
        let mut column = || columns.next().unwrap_or_default();
        let (name, api_version, scope) = (column(), column(), column());
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let nature = match column() {
            "optional" => Nature::Optional,
            "review" => Nature::Review,
            type_name => Nature::Stored(type_name),
        };
        let words = Words(column());
        Self {
            name,
            namespaced: scope == "namespaced",
            group,
            version,
            span: words.span(),
            deprecated_since: words.version("deprecated"),
            nature,
            shape: OnceLock::new(),
        }
    }

    pub(super) fn all() -> &'static [Self] {
        &KINDS
    }

    /// In any group and version.
    pub(super) fn named(
        name: &str,
    ) -> impl DoubleEndedIterator<Item = &'static Self> + Clone + use<> {
        static BY_NAME: LazyLock<HashMap<&str, &[Kind]>> = LazyLock::new(|| {
            let namesakes = KINDS.chunk_by(|one, other| one.name == other.name);
            namesakes.map(|all| (all[0].name, all)).collect()
        });
        BY_NAME.get(name).copied().unwrap_or_default().iter()
    }

    /// A kind that some known version stores by default.
    pub fn find(gvk: &Gvk) -> Option<&'static Self> {
        Self::named(&gvk.kind).find(|kind| kind.is(gvk) && kind.is_stored())
    }

    pub fn of_any_version(gvk: &Gvk) -> Option<&'static Self> {
        Self::named(&gvk.kind).rfind(|kind| kind.group == gvk.group && kind.is_stored())
    }

    pub(super) fn gvk(&self) -> Gvk {
        Gvk {
            group: self.group.into(),
            version: self.version.into(),
            kind: self.name.into(),
        }
    }

    pub(super) fn is(&self, gvk: &Gvk) -> bool {
        self.name == gvk.kind && self.group == gvk.group && self.version == gvk.version
    }

    pub(super) fn is_stored(&self) -> bool {
        matches!(self.nature, Nature::Stored(_))
    }

    pub fn describe(&self) -> KindInfo {
        KindInfo {
            resource: self.gvk().conventional_resource(),
            namespaced: self.namespaced,
            has_status: self.has_status(),
        }
    }

    pub fn shape(&self) -> &Shape {
        self.shape.get_or_init(|| match self.nature {
            Nature::Stored(type_name) => Shape::named(type_name),
            Nature::Optional | Nature::Review => Shape::Any,
        })
    }

    /// Not one that came later than the kind, which an older version would take for an unknown field.
    pub(super) fn has_status(&self) -> bool {
        (self.shape().field("status")).is_some_and(|it| {
            it.span.contains(KubeVersion::OLDEST) || it.span.since == self.span.since
        })
    }

    pub(super) fn has_generation(&self) -> bool {
        match self.group {
            "" => matches!(self.name, "Pod" | "PodTemplate" | "ReplicationController"),
            "apps" => self.name != "ControllerRevision",
            "networking.k8s.io" => !matches!(self.name, "IPAddress" | "ServiceCIDR"),
            "resource.k8s.io" => matches!(self.name, "DeviceClass" | "ResourceSlice"),
            "admissionregistration.k8s.io"
            | "apiextensions.k8s.io"
            | "batch"
            | "discovery.k8s.io"
            | "flowcontrol.apiserver.k8s.io"
            | "policy"
            | "scheduling.k8s.io" => true,
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_stored_kind_has_a_type() {
        for kind in KINDS.iter().filter(|kind| kind.is_stored()) {
            let metadata = kind.shape().field("metadata").expect(kind.name);
            assert!(metadata.shape.field("labels").is_some(), "{}", kind.name);
            assert!(Kind::find(&kind.gvk()).is_some(), "{}", kind.name);
        }
    }
}
