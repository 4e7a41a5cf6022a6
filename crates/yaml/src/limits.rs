//! The bounds on nesting, on size, and on what aliases may copy.

use std::collections::HashMap;

use serde_json::Value;

/// Bounds every later recursion over the value.
pub const MAX_DEPTH: usize = 128;

/// A long text counts as one copied value for each of this many bytes.
const BYTES_PER_VALUE: usize = 64;

pub fn too_deep() -> String {
    format!("nested deeper than the limit of {MAX_DEPTH} levels")
}

/// Each takes some 600 bytes of memory. A manifest of the 1.5 MiB that etcd stores has far fewer.
const MAX_COLLECTIONS: usize = 100_000;

/// Counts the maps and lists of one document.
#[derive(Default)]
pub struct Collections(usize);

impl Collections {
    pub fn add(&mut self, more: usize) -> Result<(), String> {
        self.0 += more;
        if self.0 > MAX_COLLECTIONS {
            return Err(format!(
                "the object is too large: it has more maps and lists than the limit of {MAX_COLLECTIONS}"
            ));
        }
        Ok(())
    }

    /// The items of a List are objects of their own.
    pub fn start_item(&mut self) {
        self.0 = 0;
    }
}

/// The 3 MiB that the API server takes in one request can't hold more, even as `1,1,1`.
const MAX_ITEMS: usize = 1_600_000;

pub fn check_length(items: usize) -> Result<(), String> {
    if items > MAX_ITEMS {
        return Err(format!(
            "the list is too large: it has more items than the limit of {MAX_ITEMS}"
        ));
    }
    Ok(())
}

/// One document's anchored values.
pub struct Anchors {
    /// With each one's size and height.
    values: HashMap<usize, (Value, usize, usize)>,
    copies_left: usize,
}

impl Anchors {
    pub fn new(copies: usize) -> Self {
        Self {
            values: HashMap::new(),
            copies_left: copies,
        }
    }

    /// The parser gives the anchor 0 to a value that has none.
    pub fn remember(&mut self, anchor: usize, value: &Value) -> Result<(), String> {
        if anchor != 0 {
            let (size, height) = measure(value);
            spend(&mut self.copies_left, size)?;
            self.values.insert(anchor, (value.clone(), size, height));
        }
        Ok(())
    }

    pub fn copy(
        &mut self,
        anchor: usize,
        depth: usize,
        collections: &mut Collections,
    ) -> Result<Value, String> {
        let (value, size, height) = self
            .values
            .get(&anchor)
            .ok_or("the alias stands inside its own anchor")?;
        if depth + height > MAX_DEPTH {
            return Err(too_deep());
        }
        spend(&mut self.copies_left, *size)?;
        collections.add(collections_in(value))?;
        Ok(value.clone())
    }
}

fn spend(left: &mut usize, copies: usize) -> Result<(), String> {
    let message = "aliases expand past the limit; write the repeated parts out";
    *left = left.checked_sub(copies).ok_or(message)?;
    Ok(())
}

fn collections_in(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(collections_in).sum::<usize>(),
        Value::Object(fields) => 1 + fields.values().map(collections_in).sum::<usize>(),
        _ => 0,
    }
}

/// The number of values in a value, and its levels.
fn measure(value: &Value) -> (usize, usize) {
    let add = |(size, height): (usize, usize), (key, child): (&str, &Value)| {
        let (child_size, child_height) = measure(child);
        let size = size + child_size + key.len() / BYTES_PER_VALUE;
        (size, height.max(child_height + 1))
    };
    match value {
        Value::String(text) => (1 + text.len() / BYTES_PER_VALUE, 0),
        Value::Array(items) => items.iter().map(|item| ("", item)).fold((1, 0), add),
        Value::Object(map) => map.iter().map(|(k, v)| (k.as_str(), v)).fold((1, 0), add),
        _ => (1, 0),
    }
}
