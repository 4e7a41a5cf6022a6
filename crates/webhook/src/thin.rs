//! Cuts out of a review what no policy reads, before serde_json sees it.
//!
//! Most of a large review is such text, and most of an update's old object repeats the new one. A
//! repeat needs no second check, and comparing is many times faster than scanning.

use holdfast_core::Gvk;
use holdfast_policy::Projection;

use super::review::{Choice, Resource};
use super::skip;

/// Shorter values are scanned as quickly as they are looked up.
const WORTH_REMEMBERING: usize = 64;
const MOST_REMEMBERED: usize = 32;

struct Thinner<'a> {
    body: &'a [u8],
    thin: Vec<u8>,
    /// How much of `body` has been copied or left out.
    done: usize,
    /// Values that were found sound, by their key.
    sound: Vec<(&'a [u8], &'a [u8])>,
}

/// The review with a `0` for each value that is not read. `None` leaves all of it to serde_json.
pub fn thinned(body: &[u8], projection: Choice<'_, '_>) -> Option<Vec<u8>> {
    let mut thinner = Thinner {
        body,
        thin: Vec::with_capacity(2048),
        done: 0,
        sound: Vec::new(),
    };
    members(body, 0, |key, at| match key {
        b"request" => thinner.request(at, projection),
        _ => skip::value(body, at),
    })?;
    thinner.thin.extend_from_slice(&body[thinner.done..]);
    Some(thinner.thin)
}

/// `each` takes a key, as it is spelled, and where its value starts. It returns where that ends.
fn members<'a>(
    json: &'a [u8],
    mut at: usize,
    mut each: impl FnMut(&'a [u8], usize) -> Option<usize>,
) -> Option<usize> {
    if !json.get(at..)?.starts_with(b"{\"") {
        return skip::value(json, at);
    }
    loop {
        let value = skip::name(json, at + 1)?;
        at = each(&json[at + 2..value - 2], value)?;
        match json.get(at)? {
            b',' => {}
            b'}' => return Some(at + 1),
            _ => return None,
        }
    }
}

impl<'a> Thinner<'a> {
    fn request(&mut self, at: usize, choose: Choice<'_, '_>) -> Option<usize> {
        let body = self.body;
        let (mut kind, mut resource): (Option<Gvk>, Option<Resource>) = (None, None);
        members(body, at, |key, at| {
            if let b"object" | b"oldObject" = key {
                let (kind, resource) = kind.as_ref().zip(resource.as_ref())?;
                let projection = choose(kind, &resource.group, &resource.resource);
                return (*projection != Projection::Everything)
                    .then(|| self.object(at, projection))?;
            }
            let end = skip::value(body, at)?;
            match key {
                b"kind" => kind = serde_json::from_slice(&body[at..end]).ok(),
                b"resource" => resource = serde_json::from_slice(&body[at..end]).ok(),
                b"requestKind" | b"requestResource" => self.leave_out(at, end),
                _ => {}
            }
            Some(end)
        })
    }

    fn object(&mut self, at: usize, projection: &Projection) -> Option<usize> {
        let Projection::Fields(fields) = projection else {
            return skip::value(self.body, at);
        };
        members(self.body, at, |key, at| {
            match fields.iter().find(|(name, _)| name.as_bytes() == key) {
                _ if key.contains(&b'\\') => skip::value(self.body, at),
                Some((_, inner)) => self.object(at, inner),
                None => self.unread(key, at).inspect(|end| self.leave_out(at, *end)),
            }
        })
    }

    fn unread(&mut self, key: &'a [u8], at: usize) -> Option<usize> {
        let rest = self.body.get(at..)?;
        let mut earlier = self.sound.iter().filter(|(name, _)| *name == key);
        if let Some((_, value)) = earlier.find(|(_, value)| rest.starts_with(value)) {
            return Some(at + value.len());
        }
        let end = skip::value(self.body, at)?;
        if end - at >= WORTH_REMEMBERING && self.sound.len() < MOST_REMEMBERED {
            self.sound.push((key, &self.body[at..end]));
        }
        Some(end)
    }

    fn leave_out(&mut self, start: usize, end: usize) {
        self.thin.extend_from_slice(&self.body[self.done..start]);
        self.thin.push(b'0');
        self.done = end;
    }
}
