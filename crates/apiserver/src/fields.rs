//! Which fields a kind has, for those who write rules about them.

use holdfast_core::Gvk;

use crate::apply::Layout;
use crate::builtin::Shape;
use crate::custom::Additional;
use crate::{KindInfo, Schemas, built_in_kinds};

#[derive(Debug, PartialEq, Eq)]
pub struct NoSuchField {
    /// How many of the names were found.
    pub depth: usize,
    /// The fields that there are in that place.
    pub known: Vec<String>,
}

impl Schemas {
    /// The built-in kinds of the newest version, and each served version of each CRD.
    pub fn kinds(&self) -> Vec<(Gvk, KindInfo)> {
        let crds = self.crds.values().flat_map(|groups| groups.values());
        let custom = crds.flat_map(|crd| {
            crd.served_kinds()
                .map(|kind| (crd.describe(&kind.version), kind))
        });
        let mut kinds =
            Vec::from_iter(built_in_kinds().chain(custom.map(|(info, kind)| (kind, info))));
        kinds.sort_by(|a, b| a.0.cmp(&b.0));
        kinds
    }

    /// Steps through lists by itself, and takes any name for a map's key. `None` for an unknown kind.
    pub fn find_field(&self, kind: &Gvk, names: &[&str]) -> Option<Result<(), NoSuchField>> {
        let mut layout = self.layout(kind)?;
        for (depth, name) in names.iter().enumerate() {
            while !matches!(layout.item(), Layout::Unknown) {
                layout = layout.item();
            }
            if let Some(known) =
                field_names(layout).filter(|known| !known.iter().any(|it| it == name))
            {
                return Some(Err(NoSuchField { depth, known }));
            }
            layout = layout.member(name);
        }
        Some(Ok(()))
    }
}

/// `None` where any name will do.
fn field_names(layout: Layout) -> Option<Vec<String>> {
    match layout {
        Layout::BuiltIn(Shape::Struct(fields), _) => {
            Some(fields.names().map(String::from).collect())
        }
        Layout::BuiltIn(Shape::Any | Shape::Map(_) | Shape::Subschema, _) | Layout::Unknown => None,
        Layout::BuiltIn(..) => Some(Vec::new()),
        Layout::Custom(node)
            if node.preserves_unknown || !matches!(node.additional, Additional::Unset) =>
        {
            None
        }
        Layout::Custom(node) => {
            let implied = ["apiVersion", "kind", "metadata"].into_iter();
            let implied =
                implied.filter(|name| node.is_resource && !node.properties.contains_key(*name));
            Some(
                implied
                    .map(String::from)
                    .chain(node.properties.keys().cloned())
                    .collect(),
            )
        }
    }
}
