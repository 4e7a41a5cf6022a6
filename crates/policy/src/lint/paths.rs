//! FieldPolicies that name a resource, a version or a field that their kind lacks.

use holdfast_core::{FieldPath, Loose, Pattern, Problem, Segment};
use serde_json::Value;

use super::kinds::{Kind, Kinds};
use super::outcomes;
use crate::idle::is_in_metadata;
use crate::{FieldPolicy, PolicySet};

pub(super) fn warnings(set: &PolicySet, kinds: &Kinds) -> Vec<Problem> {
    // A pack spans several releases of its CRDs, and its user could not mend it anyway.
    let own = set
        .field_policies()
        .iter()
        .filter(|policy| !policy.document.file.name.starts_with("built-in:"));
    own.flat_map(|policy| {
        let problem = |(path, cause): (FieldPath, String)| {
            policy.document.problem(&path, format!("{path}: {cause}"))
        };
        flaws(set, policy, kinds).into_iter().map(problem)
    })
    .collect()
}

fn flaws(set: &PolicySet, policy: &FieldPolicy, kinds: &Kinds) -> Vec<(FieldPath, String)> {
    let target = &policy.target;
    let at = |key| policy.place_of_target().field(key);
    let in_group = kinds.in_group(&target.group);
    let Some(kind) = in_group.iter().find(|kind| kind.name == target.kind) else {
        let meant = in_group
            .iter()
            .find(|kind| kind.resource == target.resource);
        let flaw = match meant {
            Some(kind) => Some((
                at("kind"),
                format!(
                    "can never match: the kind of {} is {}",
                    kind.resource, kind.name
                ),
            )),
            None => kinds.group_meant(&target.group, &target.kind).map(|group| {
                (
                    at("group"),
                    format!("can never match: the group of {} is {group:?}", target.kind),
                )
            }),
        };
        return Vec::from_iter(flaw);
    };
    let mut flaws = Vec::new();
    if kind.resource != target.resource {
        flaws.push((
            at("resource"),
            format!(
                "can never match: the resource of {} is {:?}",
                kind.name, kind.resource
            ),
        ));
    }
    let judged = |version: &String| target.versions.is_empty() || target.versions.contains(version);
    let schemas: Vec<_> = kind
        .versions
        .iter()
        .filter(|it| judged(&it.0))
        .map(|it| it.1)
        .collect();
    if schemas.is_empty() {
        flaws.push((
            at("versions"),
            format!(
                "can never match: {} is served in none of these versions",
                kind.name
            ),
        ));
    } else if !kind.built_in {
        flaws.extend(field_flaws(
            &policy.document.value["spec"]["fields"],
            kind,
            &schemas,
        ));
    }
    if let Some((version, _)) = kind.versions.iter().find(|it| judged(&it.0)) {
        flaws.extend(outcomes::flaws(set, policy, version));
    }
    flaws
}

fn field_flaws(fields: &Value, kind: &Kind, schemas: &[&Value]) -> Vec<(FieldPath, String)> {
    let mut flaws = Vec::new();
    for (index, field) in fields.items().iter().enumerate() {
        let entry = FieldPath::of_fields(&["spec", "fields"]).index(index);
        let exceptions = field["except"].items().iter().map(|path| ("except", path));
        for (key, written) in [("path", &field["path"])].into_iter().chain(exceptions) {
            let Some(pattern) = written.as_str().and_then(|it| it.parse::<Pattern>().ok()) else {
                continue;
            };
            let reached = schemas
                .iter()
                .map(|schema| segments_found(schema, &pattern.0))
                .max()
                .unwrap_or(0);
            if let Some(missing) = pattern.0.get(..=reached) {
                let cause = format!(
                    "can never match: the CRD of {} has no {}",
                    kind.name,
                    Pattern(missing.into())
                );
                flaws.push((entry.clone().field(key), cause));
            }
        }
    }
    flaws
}

/// How many of the segments the schema has.
fn segments_found(root: &Value, segments: &[Segment]) -> usize {
    let mut schema = root;
    for (found, segment) in segments.iter().enumerate() {
        let is_resource = found == 0 || schema["x-kubernetes-embedded-resource"] == true;
        let next = match segment.name() {
            Some("metadata") if is_resource => {
                let field = segments.get(found + 1).and_then(Segment::name);
                return if field.is_none_or(is_in_metadata) {
                    segments.len()
                } else {
                    found + 1
                };
            }
            Some("apiVersion" | "kind") if is_resource => return found + 1,
            Some(name) => schema["properties"]
                .get(name)
                .or(schema.get("additionalProperties")),
            None => item_schema(schema, segment),
        };
        match next {
            Some(next) if next.is_object() => schema = next,
            Some(Value::Bool(true)) => break,
            _ if keeps_unknown_fields(schema)
                && (segment.name().is_some() || schema["type"] != "array") =>
            {
                break;
            }
            _ => return found,
        }
    }
    segments.len()
}

fn item_schema<'a>(schema: &'a Value, segment: &Segment) -> Option<&'a Value> {
    match segment {
        Segment::KeyedItems(_) => schema.get("items").filter(|items| {
            segment.key_parts().all(|mut names| {
                let mut schema = *items;
                names.all(|name| {
                    schema = schema["properties"].get(name).unwrap_or(
                        match keeps_unknown_fields(schema) {
                            true => schema,
                            false => &schema["additionalProperties"],
                        },
                    );
                    !schema.is_null()
                })
            })
        }),
        // The values of an object are of as many schemas as it has fields.
        _ if schema.get("properties").is_some() => Some(&Value::Bool(true)),
        _ => schema.get("items").or(schema.get("additionalProperties")),
    }
}

fn keeps_unknown_fields(schema: &Value) -> bool {
    schema["x-kubernetes-preserve-unknown-fields"] == true
}
