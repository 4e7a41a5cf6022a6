//! JSON in one allocation, which CEL reads in place. A `serde_json::Value` takes ten times the memory.
//!
//! A node is a tag and its content. A string, list or map has its size in bytes first. A list or map
//! then has its count, and where each child starts. A map's child is its name followed by its value.

use std::fmt;
use std::sync::OnceLock;

use holdfast_cel::{self as cel, ListStore, MapStore};
use serde_json::{Map, Value};

const NULL: u8 = 0;
const FALSE: u8 = 1;
const TRUE: u8 = 2;
const SIGNED: u8 = 3;
const UNSIGNED: u8 = 4;
const FLOAT: u8 = 5;
const STRING: u8 = 6;
const LIST: u8 = 7;
const MAP: u8 = 8;

const WORD: usize = size_of::<u32>();
/// A tag and a size.
const HEAD: usize = 1 + WORD;

pub struct Packed {
    bytes: Box<[u8]>,
    unpacked: OnceLock<Box<Value>>,
}

impl Packed {
    pub fn new(value: &Value) -> Self {
        let mut bytes = Vec::with_capacity(1024);
        write(value, &mut bytes);
        Self {
            bytes: bytes.as_slice().into(),
            unpacked: OnceLock::new(),
        }
    }

    pub fn unpack(&self) -> Value {
        self.json_at(0)
    }

    /// Unpacked on first use and then kept, so this is for the few objects that need it.
    pub fn json(&self) -> &Value {
        self.unpacked.get_or_init(|| Box::new(self.unpack()))
    }

    /// The value below these fields, or null.
    pub fn unpack_at<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> Value {
        self.find(names).map_or(Value::Null, |at| self.json_at(at))
    }

    /// The string below these fields. A missing one reads as empty.
    pub fn text(&self, names: &[&str]) -> &str {
        self.find(names.iter().copied())
            .filter(|at| self.bytes[*at] == STRING)
            .map_or("", |at| self.string(at))
    }

    pub fn cel(&self) -> cel::Value<'_> {
        self.cel_at(0)
    }

    /// Equal values have equal bytes.
    pub(super) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    fn find<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> Option<usize> {
        names.into_iter().try_fold(0, |at, name| {
            (self.bytes[at] == MAP).then(|| self.value_named(at, name))?
        })
    }

    fn array<const N: usize>(&self, at: usize) -> [u8; N] {
        self.bytes[at..].first_chunk().copied().unwrap_or([0; N])
    }

    fn word(&self, at: usize) -> usize {
        u32::from_le_bytes(self.array(at)) as usize
    }

    fn end(&self, at: usize) -> usize {
        at + self.word(at + 1)
    }

    fn raw_string(&self, at: usize) -> &[u8] {
        &self.bytes[at + HEAD..self.end(at)]
    }

    fn string(&self, at: usize) -> &str {
        str::from_utf8(self.raw_string(at)).unwrap_or_default()
    }

    /// How far each child lies from `at`.
    fn offsets(&self, at: usize) -> &[[u8; WORD]] {
        let table = &self.bytes[at + HEAD + WORD..];
        &table.as_chunks().0[..self.word(at + HEAD)]
    }

    fn children(&self, at: usize) -> impl Iterator<Item = usize> {
        self.offsets(at).iter().map(move |it| child(at, it))
    }

    fn value_named(&self, at: usize, name: &str) -> Option<usize> {
        let offsets = self.offsets(at);
        let order = |offset: &_| self.raw_string(child(at, offset)).cmp(name.as_bytes());
        let found = offsets.binary_search_by(order).ok()?;
        Some(self.end(child(at, &offsets[found])))
    }

    fn json_at(&self, at: usize) -> Value {
        let entry = |name| (self.string(name).into(), self.json_at(self.end(name)));
        match self.bytes[at] {
            FALSE => false.into(),
            TRUE => true.into(),
            SIGNED => i64::from_le_bytes(self.array(at + 1)).into(),
            UNSIGNED => u64::from_le_bytes(self.array(at + 1)).into(),
            FLOAT => f64::from_le_bytes(self.array(at + 1)).into(),
            STRING => self.string(at).into(),
            LIST => self.children(at).map(|item| self.json_at(item)).collect(),
            MAP => self.children(at).map(entry).collect::<Map<_, _>>().into(),
            _ => Value::Null,
        }
    }

    fn cel_at(&self, at: usize) -> cel::Value<'_> {
        match self.bytes[at] {
            FALSE => cel::Value::Bool(false),
            TRUE => cel::Value::Bool(true),
            SIGNED => cel::Value::Int(i64::from_le_bytes(self.array(at + 1))),
            UNSIGNED => cel::Value::Double(u64::from_le_bytes(self.array(at + 1)) as f64),
            FLOAT => cel::Value::Double(f64::from_le_bytes(self.array(at + 1))),
            STRING => cel::Value::string(self.string(at)),
            LIST => cel::Value::stored_list(self, at as u32),
            MAP => cel::Value::stored_map(self, at as u32),
            _ => cel::Value::Null,
        }
    }
}

fn child(parent: usize, offset: &[u8; WORD]) -> usize {
    parent + u32::from_le_bytes(*offset) as usize
}

fn write(value: &Value, bytes: &mut Vec<u8>) {
    let mut number = |tag: u8, content: [u8; 8]| {
        bytes.push(tag);
        bytes.extend(content);
    };
    match value {
        Value::Number(it) => match (it.as_i64(), it.as_u64()) {
            (Some(signed), _) => number(SIGNED, signed.to_le_bytes()),
            (_, Some(unsigned)) => number(UNSIGNED, unsigned.to_le_bytes()),
            _ => number(FLOAT, it.as_f64().unwrap_or_default().to_le_bytes()),
        },
        Value::Null => bytes.push(NULL),
        Value::Bool(it) => bytes.push(if *it { TRUE } else { FALSE }),
        Value::String(text) => write_string(text, bytes),
        Value::Array(items) => write_children(LIST, items.iter().map(|it| (None, it)), bytes),
        // A `Map` is sorted by name, which look-ups rely on.
        Value::Object(map) => {
            let entries = map.iter().map(|(name, it)| (Some(name), it));
            write_children(MAP, entries, bytes);
        }
    }
}

/// The limits on a file and on a stored object keep every size far below 4 GiB.
fn word(size: usize) -> [u8; WORD] {
    (size as u32).to_le_bytes()
}

fn write_string(text: &str, bytes: &mut Vec<u8>) {
    bytes.push(STRING);
    bytes.extend(word(HEAD + text.len()));
    bytes.extend(text.as_bytes());
}

fn write_children<'a>(
    tag: u8,
    children: impl ExactSizeIterator<Item = (Option<&'a String>, &'a Value)>,
    bytes: &mut Vec<u8>,
) {
    let start = bytes.len();
    let table = start + HEAD + WORD;
    bytes.push(tag);
    bytes.extend(word(0));
    bytes.extend(word(children.len()));
    bytes.resize(table + WORD * children.len(), 0);
    let mark = |bytes: &mut Vec<u8>, at: usize| {
        let size_so_far = word(bytes.len() - start);
        bytes[at..at + WORD].copy_from_slice(&size_so_far);
    };
    for (index, (name, value)) in children.enumerate() {
        mark(bytes, table + WORD * index);
        if let Some(name) = name {
            write_string(name, bytes);
        }
        write(value, bytes);
    }
    mark(bytes, start + 1);
}

impl ListStore for Packed {
    fn count(&self, at: u32) -> usize {
        self.offsets(at as usize).len()
    }

    fn item(&self, at: u32, index: usize) -> Option<cel::Value<'_>> {
        let offset = self.offsets(at as usize).get(index)?;
        Some(self.cel_at(child(at as usize, offset)))
    }
}

impl MapStore for Packed {
    fn count(&self, at: u32) -> usize {
        self.offsets(at as usize).len()
    }

    fn field(&self, at: u32, name: &str) -> Option<cel::Value<'_>> {
        Some(self.cel_at(self.value_named(at as usize, name)?))
    }

    fn fields(&self, at: u32) -> Box<dyn Iterator<Item = (&str, cel::Value<'_>)> + '_> {
        let entry = |name| (self.string(name), self.cel_at(self.end(name)));
        Box::new(self.children(at as usize).map(entry))
    }
}

impl PartialEq for Packed {
    fn eq(&self, other: &Self) -> bool {
        self.bytes == other.bytes
    }
}

/// Shows no content, which may be a Secret's.
impl fmt::Debug for Packed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} packed bytes", self.bytes.len())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn any_json() -> impl Strategy<Value = Value> {
        let scalar = prop_oneof![
            Just(Value::Null),
            any::<bool>().prop_map(Value::from),
            any::<i64>().prop_map(Value::from),
            any::<u64>().prop_map(Value::from),
            any::<f64>().prop_map(Value::from),
            "[aé\0]{0,3}".prop_map(Value::from),
        ];
        scalar.prop_recursive(4, 40, 5, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..5).prop_map(Value::from),
                prop::collection::btree_map("[aBé]{0,2}", inner, 0..5).prop_map(Value::from_iter),
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 500, ..ProptestConfig::default() })]

        #[test]
        fn packing_loses_nothing(value in any_json()) {
            let packed = Packed::new(&value);
            prop_assert_eq!(packed.unpack(), value.clone());
            prop_assert_eq!(packed.cel().to_json(), cel::Value::json(&value).to_json());
            for name in ["", "a", "B", "é", "aé", "absent"] {
                prop_assert_eq!(&packed.unpack_at([name]), &value[name]);
                prop_assert_eq!(&packed.unpack_at([name, "a"]), &value[name]["a"]);
            }
        }
    }
}
