//! Reads an AdmissionReview in one pass, keeping only what the matching policies read.

use std::cell::Cell;
use std::fmt;

use holdfast_core::{Gvk, Operation, Request};
use holdfast_policy::{PolicySet, Projection};
use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use super::compact;
use super::projected::{Key, MAX_PARSED_BYTES, Projected};

pub const API_VERSION: &str = "admission.k8s.io/v1";

pub struct Review {
    pub uid: String,
    pub request: Request,
}

impl Review {
    /// The error names the field that is missing.
    pub fn of(uid: String, mut request: Request, resource: Resource) -> Result<Self, &'static str> {
        request.resource = resource.resource;
        request.resource_api = Some((resource.group, resource.version))
            .filter(|api| (&api.0, &api.1) != (&request.kind.group, &request.kind.version));
        request.object.take_if(|it| !it.is_object());
        request.old_object.take_if(|it| !it.is_object());
        // The deletion of a collection names none of its objects.
        if let Some(old) = (request.old_object.as_ref()).filter(|_| request.name.is_empty()) {
            request.name = holdfast_core::Object::name(old).into();
        }
        match (request.operation, &request.object, &request.old_object) {
            _ if uid.is_empty() => Err("uid"),
            _ if request.kind.kind.is_empty() => Err("kind"),
            (Operation::Create | Operation::Update, None, _) => Err("object"),
            // An update without its old object would pass every rule about change.
            (Operation::Update | Operation::Delete, _, None) => Err("oldObject"),
            _ => Ok(Self { uid, request }),
        }
    }
}

/// The error says why the body is no AdmissionReview.
pub fn parse(body: &[u8], set: &PolicySet) -> Result<Review, serde_json::Error> {
    let reader = Reader {
        projection: &|kind, group, resource| set.projection(kind, group, resource),
        allowance: &Cell::new(MAX_PARSED_BYTES),
    };
    reader.read(body)
}

/// Picks what to read of the objects, by their kind and their resource's group and name.
pub type Choice<'a, 'p> = &'a dyn Fn(&Gvk, &str, &str) -> &'p Projection;

#[derive(Clone, Copy)]
pub struct Reader<'a, 'p> {
    pub projection: Choice<'a, 'p>,
    pub allowance: &'a Cell<usize>,
}

impl Reader<'_, '_> {
    pub fn read(self, body: &[u8]) -> Result<Review, serde_json::Error> {
        compact::read(body, self).map_or_else(|| self.read_any_spelling(body), Ok)
    }

    pub fn read_any_spelling(self, body: &[u8]) -> Result<Review, serde_json::Error> {
        let mut json = serde_json::Deserializer::from_slice(body);
        let review = json.deserialize_map(Envelope(self))?;
        json.end().map(|()| review)
    }
}

struct Envelope<'a, 'p>(Reader<'a, 'p>);

impl<'de> Visitor<'de> for Envelope<'_, '_> {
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
                "request" => review = Some(fields.next_value_seed(self.0)?),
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
pub struct Resource {
    #[serde(default)]
    pub group: String,
    #[serde(default)]
    pub version: String,
    pub resource: String,
}

enum Object<'de> {
    Read(Value),
    /// It came before `kind` or `resource`, which the API server never does, and is read at the end.
    Early(&'de RawValue),
}

impl<'de> DeserializeSeed<'de> for Reader<'_, '_> {
    type Value = Review;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Review, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for Reader<'_, '_> {
    type Value = Review;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an admission request")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Review, A::Error> {
        let allowance = self.allowance;
        let (mut uid, mut request) = (String::new(), Request::default());
        let (mut operation, mut kind, mut resource, mut reader) = (None, None, None, None);
        let mut objects = [Object::Read(Value::Null), Object::Read(Value::Null)];
        let text = |fields: &mut A| {
            fields
                .next_value::<Option<String>>()
                .map(Option::unwrap_or_default)
        };
        while let Some(Key(key)) = fields.next_key()? {
            match key.as_ref() {
                "uid" => uid = text(&mut fields)?,
                "kind" | "resource" => {
                    // A second one would have the objects read for one resource and judged for another.
                    let is_second = match key.as_ref() {
                        "kind" => kind.replace(fields.next_value::<Gvk>()?).is_some(),
                        _ => resource.replace(fields.next_value::<Resource>()?).is_some(),
                    };
                    if is_second {
                        return Err(de::Error::custom(format_args!("duplicate field `{key}`")));
                    }
                    reader = kind
                        .as_ref()
                        .zip(resource.as_ref())
                        .map(|(kind, it)| Projected {
                            projection: (self.projection)(kind, &it.group, &it.resource),
                            allowance,
                        });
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
        request.kind = kind.ok_or_else(|| missing("kind"))?;
        let (resource, reader) = resource.zip(reader).ok_or_else(|| missing("resource"))?;
        request.operation = operation.ok_or_else(|| missing("operation"))?;
        let [object, old_object] = objects.map(|object| match object {
            Object::Read(value) => Ok(value),
            Object::Early(raw) => reader.deserialize(raw).map_err(de::Error::custom),
        });
        (request.object, request.old_object) = (Some(object?), Some(old_object?));
        Review::of(uid, request, resource).map_err(missing)
    }
}
