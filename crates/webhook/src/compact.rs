//! Reads a review that is spelled as the API server spells it: without spaces, and in the order of
//! its Go type. `None` is not a refusal: it leaves the text to serde_json.
//!
//! Most of a large review is text that no policy reads, and most of an update's old object repeats
//! the new one. A repeat needs no second check, and comparing is many times faster than scanning.

use std::borrow::Cow;

use holdfast_core::{Gvk, Operation, Request, User};
use holdfast_policy::Projection;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::projected::{MAP_BYTES, VALUE_BYTES};
use super::review::{Reader, Resource, Review};
use super::skip;

const START: &str =
    r#"{"kind":"AdmissionReview","apiVersion":"admission.k8s.io/v1","request":{"uid":"#;
/// Well within serde_json's limit.
const DEEPEST: usize = 64;
/// Shorter values are scanned as quickly as they are looked up.
const WORTH_REMEMBERING: usize = 64;
const MOST_REMEMBERED: usize = 32;

struct Cursor<'a> {
    json: &'a str,
    at: usize,
    /// The bytes that parsed values may still take.
    allowance: usize,
    /// Unread values that were found sound, by their key.
    sound: Vec<(&'a str, &'a str)>,
}

pub fn read(body: &[u8], reader: Reader<'_, '_>) -> Option<Review> {
    let mut json = Cursor {
        json: str::from_utf8(body).ok()?,
        at: 0,
        allowance: reader.allowance.get(),
        sound: Vec::new(),
    };
    let uid = json.text_after(START)?;
    let [group, version, kind] = json.triple(r#","kind":{"group":"#, r#","kind":"#)?;
    let mut request = Request {
        kind: Gvk {
            group,
            version,
            kind,
        },
        ..Request::default()
    };
    let [group, version, resource] = json.triple(r#","resource":{"group":"#, r#","resource":"#)?;
    let projection = (reader.projection)(&request.kind, &group, &resource);
    request.subresource = json.text_if(r#","subResource":"#)?;
    json.skip_if(r#","requestKind":"#)?;
    json.skip_if(r#","requestResource":"#)?;
    json.skip_if(r#","requestSubResource":"#)?;
    request.name = json.text_if(r#","name":"#)?;
    request.namespace = json.text_if(r#","namespace":"#)?;
    request.operation = json.operation()?;
    request.user = json.user()?;
    json.expect(r#","object":"#)?;
    request.object = Some(json.value(projection, 0)?);
    json.expect(r#","oldObject":"#)?;
    request.old_object = Some(json.value(projection, 0)?);
    request.dry_run = json.takes(r#","dryRun":true"#);
    if !request.dry_run {
        json.takes(r#","dryRun":false"#);
    }
    json.expect(r#","options":"#)?;
    match projection {
        Projection::Everything => request.options = Some(json.value(projection, 0)?),
        Projection::Fields(_) => drop(json.pass(skip::value)?),
    }
    json.expect("}}")?;
    let resource = Resource {
        group,
        version,
        resource,
    };
    let review = Review::of(uid, request, resource).ok()?;
    matches!(json.rest(), b"" | b"\n").then(|| {
        reader.allowance.set(json.allowance);
        review
    })
}

impl<'a> Cursor<'a> {
    fn rest(&self) -> &'a [u8] {
        self.json.as_bytes().get(self.at..).unwrap_or_default()
    }

    #[inline(always)]
    fn takes(&mut self, literal: &str) -> bool {
        let is_next = self.rest().starts_with(literal.as_bytes());
        self.at += if is_next { literal.len() } else { 0 };
        is_next
    }

    #[inline(always)]
    fn expect(&mut self, literal: &str) -> Option<()> {
        self.takes(literal).then_some(())
    }

    #[inline(always)]
    fn pass(&mut self, end: impl FnOnce(&[u8], usize) -> Option<usize>) -> Option<&'a str> {
        let start = self.at;
        self.at = end(self.json.as_bytes(), start)?;
        self.json.get(start..self.at)
    }

    #[cold]
    fn by_serde<T: DeserializeOwned>(&mut self) -> Option<T> {
        serde_json::from_str(self.pass(skip::value)?).ok()
    }

    fn plain_text(&mut self) -> Option<&'a str> {
        let quoted = self.pass(skip::plain_string)?;
        quoted.get(1..quoted.len() - 1)
    }

    fn text(&mut self) -> Option<Cow<'a, str>> {
        let plain = self.plain_text().map(Cow::Borrowed);
        plain.or_else(|| self.by_serde().map(Cow::Owned))
    }

    #[inline(always)]
    fn text_after(&mut self, literal: &str) -> Option<String> {
        self.expect(literal)?;
        self.text().map(Cow::into_owned)
    }

    #[inline(always)]
    fn text_if(&mut self, literal: &str) -> Option<String> {
        match self.takes(literal) {
            true => self.text().map(Cow::into_owned),
            false => Some(String::new()),
        }
    }

    #[inline(always)]
    fn skip_if(&mut self, literal: &str) -> Option<()> {
        if self.takes(literal) {
            self.pass(skip::value)?;
        }
        Some(())
    }

    #[inline(always)]
    fn triple(&mut self, first: &str, last: &str) -> Option<[String; 3]> {
        let texts = [
            self.text_after(first)?,
            self.text_after(r#","version":"#)?,
            self.text_after(last)?,
        ];
        self.expect("}").map(|()| texts)
    }

    fn operation(&mut self) -> Option<Operation> {
        use Operation::{Connect, Create, Delete, Update};
        self.expect(r#","operation":"#)?;
        let name = self.plain_text()?;
        let all = [Update, Create, Delete, Connect];
        all.into_iter().find(|it| it.as_str() == name)
    }

    fn user(&mut self) -> Option<User> {
        let mut user = User {
            username: self.text_after(r#","userInfo":{"username":"#)?,
            uid: self.text_if(r#","uid":"#)?,
            ..User::default()
        };
        if self.takes(r#","groups":"#) {
            user.groups = self.texts()?;
        }
        if self.takes(r#","extra":{"#) {
            self.until("}", |json| {
                let key = json.text()?.into_owned();
                json.expect(":")?;
                user.extra.insert(key, json.texts()?);
                Some(())
            })?;
        }
        self.expect("}").map(|()| user)
    }

    fn texts(&mut self) -> Option<Vec<String>> {
        let mut texts = Vec::new();
        self.expect("[")?;
        self.until("]", |json| {
            json.text().map(|it| texts.push(it.into_owned()))
        })?;
        Some(texts)
    }

    /// Has `each` read the parts of a list or map that has been opened.
    #[inline(always)]
    fn until(&mut self, end: &str, mut each: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        if self.takes(end) {
            return Some(());
        }
        loop {
            each(self)?;
            if !self.takes(",") {
                return self.expect(end);
            }
        }
    }

    fn value(&mut self, projection: &Projection, depth: usize) -> Option<Value> {
        self.allowance = self.allowance.checked_sub(VALUE_BYTES)?;
        match self.rest().first().filter(|_| depth < DEEPEST)? {
            b'"' => self.text().map(Value::from),
            b'{' => self.map(projection, depth).map(Value::Object),
            b'[' => {
                let mut list = Vec::new();
                self.at += 1;
                self.until("]", |json| {
                    let item = json.value(&Projection::Everything, depth + 1);
                    item.map(|item| list.push(item))
                })?;
                Some(Value::Array(list))
            }
            _ => match self.pass(skip::value)? {
                "null" => Some(Value::Null),
                "true" => Some(true.into()),
                "false" => Some(false.into()),
                number => match number.parse::<u64>() {
                    Ok(whole) => Some(whole.into()),
                    Err(_) => serde_json::from_str(number).ok(),
                },
            },
        }
    }

    fn map(&mut self, projection: &Projection, depth: usize) -> Option<Map<String, Value>> {
        self.allowance = self.allowance.checked_sub(MAP_BYTES)?;
        let mut map = Map::new();
        self.at += 1;
        self.until("}", |json| {
            let key = json.text()?;
            json.expect(":")?;
            match (projection.field(&key), key) {
                (Some(inner), key) => drop(map.insert(key.into(), json.value(inner, depth + 1)?)),
                (None, Cow::Borrowed(key)) => json.unread(key)?,
                (None, Cow::Owned(_)) => drop(json.pass(skip::value)?),
            }
            Some(())
        })?;
        Some(map)
    }

    fn unread(&mut self, key: &'a str) -> Option<()> {
        let mut earlier = self.sound.iter().filter(|(name, _)| *name == key);
        if let Some((_, value)) = earlier.find(|(_, it)| self.rest().starts_with(it.as_bytes())) {
            self.at += value.len();
            return Some(());
        }
        let value = self.pass(skip::value)?;
        if value.len() >= WORTH_REMEMBERING && self.sound.len() < MOST_REMEMBERED {
            self.sound.push((key, value));
        }
        Some(())
    }
}
