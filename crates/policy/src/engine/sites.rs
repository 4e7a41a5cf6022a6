//! Finds the fields that a pattern stands for, each with its earlier value.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use holdfast_core::{FieldPath, Pattern, Segment, Step};
use serde_json::Value;

/// One field. Null is `None`.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub old: Option<&'a Value>,
    pub new: Option<&'a Value>,
    /// The object, or the list item that holds the field, was there before.
    pub paired: bool,
}

#[derive(Clone, Copy)]
pub enum Item<'a> {
    Index(usize),
    Key(&'a str),
}

/// The path that `items`, one for each list on the way, pick out of `pattern`.
pub fn path_of(pattern: &Pattern, items: &[Item<'_>]) -> FieldPath {
    let mut items = items.iter().map(|item| match item {
        Item::Index(index) => Step::Index(*index),
        Item::Key(key) => Step::Key((*key).into()),
    });
    FieldPath(
        pattern
            .0
            .iter()
            .filter_map(|segment| segment.step().or_else(|| items.next()))
            .collect(),
    )
}

pub fn visit<'a>(
    pattern: &Pattern,
    old: Option<&'a Value>,
    new: Option<&'a Value>,
    each: &mut dyn FnMut(Site<'a>, &[Item<'a>]),
) {
    descend(
        &pattern.0,
        Site {
            old,
            new,
            paired: old.is_some(),
        },
        &mut Vec::new(),
        each,
    );
}

fn descend<'a>(
    segments: &[Segment],
    site: Site<'a>,
    items: &mut Vec<Item<'a>>,
    each: &mut dyn FnMut(Site<'a>, &[Item<'a>]),
) {
    let Some((segment, rest)) = segments.split_first() else {
        return each(site, items);
    };
    let set = |value: &'a Value| Some(value).filter(|value| !value.is_null());
    let child = |parent: Option<&'a Value>, name: &str| set(parent?.get(name)?);
    if let Some(name) = segment.name() {
        return descend(
            rest,
            Site {
                old: child(site.old, name),
                new: child(site.new, name),
                ..site
            },
            items,
            each,
        );
    }
    let mut enter = |item: Item<'a>, old: Option<&'a Value>, new: &'a Value| {
        items.push(item);
        descend(
            rest,
            Site {
                old: old.and_then(set),
                new: set(new),
                paired: old.is_some(),
            },
            items,
            each,
        );
        items.pop();
    };
    match (site.new, segment) {
        (Some(Value::Array(list)), _) => {
            let earlier = EarlierItems::new(site.old, segment);
            list.iter()
                .enumerate()
                .for_each(|(i, item)| enter(Item::Index(i), earlier.partner(i, item), item));
        }
        (Some(Value::Object(map)), Segment::AllItems) => {
            for (key, value) in map.iter().filter(|(_, value)| !value.is_null()) {
                enter(Item::Key(key), child(site.old, key), value);
            }
        }
        _ => {}
    }
}

/// An old list. Its indexes are built only once an item has moved or changed.
struct EarlierItems<'a, 'p> {
    items: &'a [Value],
    segment: &'p Segment,
    verbatim: OnceCell<HashSet<&'a Value>>,
    by_key: OnceCell<HashMap<&'a Value, &'a Value>>,
}

impl<'a, 'p> EarlierItems<'a, 'p> {
    fn new(list: Option<&'a Value>, segment: &'p Segment) -> Self {
        let items = list
            .and_then(Value::as_array)
            .map_or(&[][..], Vec::as_slice);
        Self {
            items,
            segment,
            verbatim: OnceCell::new(),
            by_key: OnceCell::new(),
        }
    }

    /// An item that was already there is its own partner, wherever it stood and whoever shares its key.
    fn partner(&self, index: usize, item: &'a Value) -> Option<&'a Value> {
        let verbatim = || self.verbatim.get_or_init(|| self.items.iter().collect());
        if self.items.get(index) == Some(item) || verbatim().contains(item) {
            return Some(item);
        }
        let Segment::KeyedItems(key) = self.segment else {
            return self.items.get(index);
        };
        // Items that lack the key, such as a Service's one unnamed port, pair with each other.
        let key_of = |item: &'a Value| &item[key];
        // Reversed, so that the first of two items with one key is the one that stays.
        let index = || {
            self.items
                .iter()
                .rev()
                .map(|item| (key_of(item), item))
                .collect()
        };
        self.by_key.get_or_init(index).get(key_of(item)).copied()
    }
}
