//! A version's schema, in the server's order: each stage runs only if those before it found nothing.

use std::collections::HashSet;

use holdfast_core::{FieldPath, KubeVersion, Loose};
use serde_json::Value;

use super::{defaults, keywords, rules, structure};
use crate::custom::formats;
use crate::custom::node::Node;
use crate::field_error::{Effect, FieldError, Reason};
use crate::place::Place;
use crate::release::Release;

/// All that the root may have if `status` is a subresource.
const BESIDE_STATUS: [&str; 22] = [
    "description",
    "example",
    "exclusiveMaximum",
    "exclusiveMinimum",
    "externalDocs",
    "format",
    "items",
    "maxItems",
    "maxLength",
    "maximum",
    "minItems",
    "minLength",
    "minimum",
    "multipleOf",
    "pattern",
    "properties",
    "required",
    "title",
    "type",
    "uniqueItems",
    "x-kubernetes-preserve-unknown-fields",
    "x-kubernetes-validations",
];

fn schema_of(version: &Value) -> &Value {
    &version["schema"]["openAPIV3Schema"]
}

pub fn validate_all(spec: &Value, old: Option<&Value>, release: &Release) -> Vec<FieldError> {
    let (versions, earlier) = (
        spec["versions"].items(),
        old.map_or(&[][..], |it| it["versions"].items()),
    );
    let stored = Stored::of(earlier);
    let mut faults = Vec::new();
    let mut seen = HashSet::new();
    for (index, version) in versions.iter().enumerate() {
        let (schema, has_status) = (
            schema_of(version),
            version["subresources"]["status"].is_object(),
        );
        if schema.is_null() || !seen.insert((schema, has_status)) {
            continue;
        }
        let spec_place = Place::Root.field("spec");
        let list = spec_place.field("versions");
        let item = list.index(index);
        let holder = item.field("schema");
        let place = holder.field("openAPIV3Schema");
        if has_status
            && let Some((key, _)) = schema
                .entries()
                .find(|(key, _)| !BESIDE_STATUS.contains(&key.as_str()))
        {
            let detail =
                "is not allowed at the root of the schema if the status subresource is enabled";
            faults.push(FieldError::new(Reason::Invalid, &place.field(key), detail));
        }
        let found = keywords::validate(schema, &place);
        let before = faults.len();
        faults.extend(found.faults);
        faults.extend(
            found
                .of_lists
                .into_iter()
                .filter(|_| !stored.has_faulty_lists),
        );
        if spec["preserveUnknownFields"] != true {
            structure::validate(schema, &place, &mut faults);
        }
        if faults.len() == before {
            let root = Node::root(schema);
            defaults::validate(&root, &place, release, &mut faults);
            let is_unchanged = earlier
                .iter()
                .any(|it| it["name"] == version["name"] && schema_of(it) == schema);
            rules::validate(
                &root,
                &place,
                release,
                &stored.expressions,
                is_unchanged,
                &mut faults,
            );
        }
        let new = found
            .formats
            .into_iter()
            .filter(|it| !stored.formats.contains(&(it.type_name, it.name)));
        faults.extend(new.filter_map(|it| unrecognized(it, release)));
    }
    faults
}

/// What the earlier CRD has, and so the server goes on taking.
#[derive(Default)]
struct Stored<'a> {
    has_faulty_lists: bool,
    expressions: HashSet<&'a str>,
    formats: HashSet<(&'a str, &'a str)>,
}

impl<'a> Stored<'a> {
    fn of(versions: &'a [Value]) -> Self {
        let mut stored = Self::default();
        for version in versions {
            let found = keywords::validate(schema_of(version), &Place::Root);
            stored.has_faulty_lists |= !found.of_lists.is_empty();
            stored.expressions.extend(found.expressions);
            stored
                .formats
                .extend(found.formats.iter().map(|it| (it.type_name, it.name)));
        }
        stored
    }
}

/// A format that is not one of a number's own.
pub struct Format<'a> {
    pub path: FieldPath,
    pub type_name: &'a str,
    pub name: &'a str,
}

fn unrecognized(format: Format, release: &Release) -> Option<FieldError> {
    let version = release.version();
    let is_known = formats::named(format.name).is_some() && formats::since(format.name) <= version;
    let warns = match format.type_name {
        "string" => !is_known && version >= KubeVersion::V1_34,
        "" => !is_known && version >= KubeVersion::V1_36,
        _ => version >= KubeVersion::V1_36,
    };
    let detail = format!("unrecognized format {:?}", format.name);
    warns.then(|| FieldError::new(Reason::Malformed, format.path, detail).effect(Effect::Warn))
}
