//! Finds the fields that a pattern stands for, each with its earlier value. `render::sites` is its twin in CEL.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use holdfast_core::{FieldPath, Pattern, Segment, Step, member};
use serde_json::Value;

use crate::rule::Visit;

/// One field. Null is `None`.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub old: Option<&'a Value>,
    pub new: Option<&'a Value>,
    /// The object, or the list item that holds the field, was there before.
    pub paired: bool,
    /// The same for what holds the last list.
    holder_paired: bool,
}

#[derive(Clone, Copy)]
pub enum Item<'a> {
    Index(usize),
    Key(&'a str),
}

/// The path that `items`, one for each list on the way, pick out of `pattern`. It ends where they do.
pub fn path_of(pattern: &Pattern, items: &[Item<'_>]) -> FieldPath {
    let mut items = items.iter().map(|item| match item {
        Item::Index(index) => Step::Index(*index),
        Item::Key(key) => Step::Key((*key).into()),
    });
    let steps = pattern
        .0
        .iter()
        .map_while(|segment| segment.step().or_else(|| items.next()));
    FieldPath(steps.collect())
}

type Each<'e, 'a> = dyn FnMut(Site<'a>, &[Item<'a>]) + 'e;

pub fn visit<'a>(
    pattern: &Pattern,
    visit: Visit,
    [old, new]: [Option<&'a Value>; 2],
    each: &mut Each<'_, 'a>,
) {
    let mut seen = |site: Site<'a>, items: &[Item<'a>]| {
        let paired = site.holder_paired;
        match visit {
            Visit::Fields => each(site, items),
            Visit::Items => each(Site { paired, ..site }, items),
            Visit::Lost { .. } if site.paired => {}
            Visit::Lost { .. } => each(
                Site {
                    old: site.new,
                    new: None,
                    paired,
                    ..site
                },
                items,
            ),
        }
    };
    // What is lost is what would be gained by going back.
    let (old, new, exact) = match visit {
        Visit::Lost { exact } => (new, old, exact),
        Visit::Fields | Visit::Items => (old, new, false),
    };
    let site = Site {
        old,
        new,
        paired: old.is_some(),
        holder_paired: false,
    };
    descend(&pattern.0, site, exact, &mut Vec::new(), &mut seen);
}

fn descend<'a>(
    segments: &[Segment],
    site: Site<'a>,
    exact: bool,
    items: &mut Vec<Item<'a>>,
    each: &mut Each<'_, 'a>,
) {
    let Some((segment, rest)) = segments.split_first() else {
        return each(site, items);
    };
    let set = |value: &'a Value| Some(value).filter(|value| !value.is_null());
    let child = |parent: Option<&'a Value>, name: &str| set(member(parent?, name)?);
    if let Some(name) = segment.name() {
        let (old, new) = (child(site.old, name), child(site.new, name));
        return descend(rest, Site { old, new, ..site }, exact, items, each);
    }
    let mut enter = |item: Item<'a>, old: Option<&'a Value>, new: &'a Value| {
        let inner = Site {
            old: old.and_then(set),
            new: set(new),
            paired: old.is_some(),
            holder_paired: site.paired,
        };
        items.push(item);
        descend(rest, inner, exact, items, each);
        items.pop();
    };
    match (site.new, segment) {
        (Some(Value::Array(list)), _) => {
            let [earlier, later] = [site.old, site.new].map(|it| Indexed::new(it, segment));
            for (i, item) in list.iter().enumerate() {
                // An item that was already there is its own partner, wherever it stood and whoever shares its key.
                let partner = match earlier.holds(i, item) {
                    true => Some(item),
                    false => earlier
                        .counterpart(i, item)
                        .filter(|it| !exact || !later.holds(i, it)),
                };
                enter(Item::Index(i), partner, item);
            }
        }
        (Some(Value::Object(map)), Segment::AllItems) => {
            for (key, value) in map.iter().filter(|(_, value)| !value.is_null()) {
                enter(Item::Key(key), child(site.old, key), value);
            }
        }
        _ => {}
    }
}

/// A list whose indexes are built only once an item has moved or changed.
struct Indexed<'a, 'p> {
    items: &'a [Value],
    segment: &'p Segment,
    verbatim: OnceCell<HashSet<&'a Value>>,
    by_key: OnceCell<HashMap<Vec<&'a Value>, &'a Value>>,
}

impl<'a, 'p> Indexed<'a, 'p> {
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

    fn holds(&self, likely_index: usize, item: &Value) -> bool {
        let index = || self.items.iter().collect();
        self.items.get(likely_index) == Some(item)
            || self.verbatim.get_or_init(index).contains(item)
    }

    /// The item with the same key or, without a key, in the same place.
    fn counterpart(&self, index: usize, item: &'a Value) -> Option<&'a Value> {
        if *self.segment == Segment::AllItems || self.items.is_empty() {
            return self.items.get(index);
        }
        // Items that lack the key, such as a Service's one unnamed port, pair with each other.
        let key_of = |item: &'a Value| -> Vec<_> {
            let parts = self.segment.key_parts();
            parts
                .map(|names| names.fold(item, |value, name| &value[name]))
                .collect()
        };
        let index = || {
            let mut by_key = HashMap::new();
            for item in self.items {
                by_key.entry(key_of(item)).or_insert(item);
            }
            by_key
        };
        self.by_key.get_or_init(index).get(&key_of(item)).copied()
    }
}
