//! Reads an AdmissionReview in one pass, keeping only what the matching policies read.

use std::cell::Cell;
use std::fmt;

use holdfast_core::{Gvk, Operation, Request};
use holdfast_policy::{PolicySet, Projection};
use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use super::projected::{Key, MAX_PARSED_BYTES, Projected};

pub const API_VERSION: &str = "admission.k8s.io/v1";

pub struct Review {
    pub uid: String,
    pub request: Request,
}

/// The error says why the body is no AdmissionReview.
pub fn parse(body: &[u8], set: &PolicySet) -> Result<Review, serde_json::Error> {
    let mut json = serde_json::Deserializer::from_slice(body);
    let review = json.deserialize_map(Envelope(set))?;
    json.end().map(|()| review)
}

struct Envelope<'a>(&'a PolicySet);

impl<'de> Visitor<'de> for Envelope<'_> {
    type Value = Review;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an AdmissionReview")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Review, A::Error> {
        let (mut has_version, mut has_kind, mut review) = (false, false, None);
        while let Some(Key(key)) = fields.next_key()? {
            match key.as_ref() {
                "apiVersion" => has_version = fields.next_value::<Key<'_>>()?.0 == API_VERSION,
                "kind" => has_kind = fields.next_value::<Key<'_>>()?.0 == "AdmissionReview",
                "request" => review = Some(fields.next_value_seed(RequestReader(self.0))?),
                _ => drop(fields.next_value::<IgnoredAny>()?),
            }
        }
        if !has_version || !has_kind {
            return Err(de::Error::custom(format_args!(
                "apiVersion must be {API_VERSION} and kind AdmissionReview"
            )));
        }
        review.ok_or_else(|| de::Error::missing_field("request"))
    }
}

#[derive(Deserialize)]
struct Resource {
    #[serde(default)]
    group: String,
    #[serde(default)]
    version: String,
    resource: String,
}

enum Object<'de> {
    Read(Value),
    /// It came before `resource`, which the API server never does, and is read at the end.
    Early(&'de RawValue),
}

struct RequestReader<'a>(&'a PolicySet);

impl<'de> DeserializeSeed<'de> for RequestReader<'_> {
    type Value = Review;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Review, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for RequestReader<'_> {
    type Value = Review;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an admission request")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Review, A::Error> {
        let allowance = &Cell::new(MAX_PARSED_BYTES);
        let (mut uid, mut request) = (String::new(), Request::default());
        let (mut operation, mut reader) = (None, None);
        let mut objects = [Object::Read(Value::Null), Object::Read(Value::Null)];
        let text = |fields: &mut A| {
            fields
                .next_value::<Option<String>>()
                .map(Option::unwrap_or_default)
        };
        while let Some(Key(key)) = fields.next_key()? {
            match key.as_ref() {
                "uid" => uid = text(&mut fields)?,
                "kind" => request.kind = fields.next_value()?,
                // A second one would have the objects read for one resource and judged for another.
                "resource" if reader.is_some() => {
                    return Err(de::Error::duplicate_field("resource"));
                }
                "resource" => {
                    let Resource {
                        group,
                        version,
                        resource,
                    } = fields.next_value()?;
                    reader = Some(Projected {
                        projection: self.0.projection(&group, &resource),
                        allowance,
                    });
                    request.resource = resource;
                    request.resource_api = Some((group, version));
                }
                "subResource" => request.subresource = text(&mut fields)?,
                "name" => request.name = text(&mut fields)?,
                "namespace" => request.namespace = text(&mut fields)?,
                "operation" => operation = Some(fields.next_value()?),
                "userInfo" => request.user = fields.next_value::<Option<_>>()?.unwrap_or_default(),
                "dryRun" => {
                    request.dry_run = fields.next_value::<Option<bool>>()?.unwrap_or_default()
                }
                // Only a plain policy can read them, and it makes the projection whole.
                "options" if reader.is_none_or(|it| *it.projection == Projection::Everything) => {
                    request.options = Some(fields.next_value_seed(Projected {
                        projection: &Projection::Everything,
                        allowance,
                    })?);
                }
                "object" | "oldObject" => {
                    objects[usize::from(key == "oldObject")] = match reader {
                        Some(reader) => Object::Read(fields.next_value_seed(reader)?),
                        None => Object::Early(fields.next_value()?),
                    };
                }
                _ => drop(fields.next_value::<IgnoredAny>()?),
            }
        }
        let missing = de::Error::missing_field;
        if uid.is_empty() {
            return Err(missing("uid"));
        }
        if request.kind.kind.is_empty() {
            return Err(missing("kind"));
        }
        let Gvk { group, version, .. } = &request.kind;
        (request.resource_api).take_if(|api| (&api.0, &api.1) == (group, version));
        let reader = reader.ok_or_else(|| missing("resource"))?;
        request.operation = operation.ok_or_else(|| missing("operation"))?;
        let [object, old_object] = objects.map(|object| match object {
            Object::Read(value) => Ok(value),
            Object::Early(raw) => reader.deserialize(raw).map_err(de::Error::custom),
        });
        (request.object, request.old_object) = (
            Some(object?).filter(Value::is_object),
            Some(old_object?).filter(Value::is_object),
        );
        // An update without its old object would pass every rule about change.
        match (request.operation, &request.object, &request.old_object) {
            (Operation::Create | Operation::Update, None, _) => Err(missing("object")),
            (Operation::Update | Operation::Delete, _, None) => Err(missing("oldObject")),
            _ => Ok(Review { uid, request }),
        }
    }
}
