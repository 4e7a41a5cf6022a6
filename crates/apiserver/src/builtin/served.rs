//! Whether a version of Kubernetes serves a kind.

use holdfast_core::{FieldPath, Gvk, KubeVersion, Request};

use super::kinds::{Kind, Nature};
use crate::field_error::{Effect, FieldError, Reason};
use crate::release::Release;

/// Groups that no CRD can have, as its group needs a dot.
const RESERVED_GROUPS: [&str; 6] = ["", "apps", "autoscaling", "batch", "extensions", "policy"];

/// What the server has to say about the kind itself, unless a CRD is given for it.
pub fn fault(request: &Request, release: &Release) -> Option<FieldError> {
    request.object.as_ref()?;
    let (gvk, version) = (&request.kind, release.version());
    let Some(kind) = Kind::named(&gvk.kind).find(|kind| kind.is(gvk)) else {
        // A later version may have new kinds, but brings no old one back.
        let may_be_new = release.is_newer_than_known() && successor(gvk, version).is_none();
        return (is_taken(gvk) && !may_be_new && !request.old_is_live)
            .then(|| unserved(gvk, version, None));
    };
    let warning = |detail: String| {
        let path = FieldPath::of_fields(&["apiVersion"]);
        FieldError::new(Reason::Malformed, path, detail).effect(Effect::Warn)
    };
    let name = || format!("{} {}", gvk.api_version(), gvk.kind);
    if let Some(since) = kind.deprecated_since.filter(|since| *since <= version) {
        let successor = match kind.name {
            "Endpoints" => "; use discovery.k8s.io/v1 EndpointSlice",
            _ => "",
        };
        return Some(warning(format!(
            "{} is deprecated in v{since}+{successor}",
            name()
        )));
    }
    match kind.nature {
        _ if request.old_is_live => None,
        _ if !kind.span.contains(version) => {
            Some(unserved(gvk, version, Some(kind.span.hint(version))))
        }
        Nature::Optional => {
            let detail = format!(
                "Kubernetes {version} serves {} only if a flag switches it on, and holdfast doesn't check it",
                name()
            );
            Some(warning(detail).hint(successor(gvk, version)))
        }
        _ if release.is_assumed() && kind.span.since > KubeVersion::OLDEST => {
            Some(FieldError::no_such_kind(gvk).only_until(kind.span.since.previous()))
        }
        _ => None,
    }
}

/// Whether the server keeps this group and version, or this kind of the group, for itself.
fn is_taken(gvk: &Gvk) -> bool {
    let mut own = Kind::all()
        .iter()
        .filter(|kind| kind.group == gvk.group && kind.is_stored());
    RESERVED_GROUPS.contains(&gvk.group.as_str())
        || own.any(|kind| kind.version == gvk.version || kind.name == gvk.kind)
}

fn successor(gvk: &Gvk, version: KubeVersion) -> Option<String> {
    let served =
        Kind::named(&gvk.kind).filter(|kind| kind.is_stored() && kind.span.contains(version));
    let kind = served.max_by_key(|kind| kind.group == gvk.group)?;
    Some(format!("use {}", kind.gvk().api_version()))
}

fn unserved(gvk: &Gvk, version: KubeVersion, otherwise: Option<String>) -> FieldError {
    FieldError::no_such_kind(gvk).hint(successor(gvk, version).or(otherwise))
}
