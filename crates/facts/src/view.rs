//! The shapes in which CEL sees a collection, so that a rule looks a fact up and never scans for it.

use std::collections::{BTreeSet, HashSet};
use std::sync::{Arc, OnceLock};

use holdfast_cel::{self as cel, ListStore, MapStore};
use holdfast_core::Pattern;
use holdfast_yaml as yaml;
use rpds::RedBlackTreeMapSync;
use serde_json::{Map, Value};

use super::Packed;
use super::collection::Id;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum View {
    /// The objects, or the distinct values at `select`.
    List { select: Option<Pattern> },
    /// Such a list for each string at `key`.
    Keyed {
        key: Pattern,
        select: Option<Pattern>,
    },
    /// Every entry of every object's `data`, read as YAML and merged.
    MergedData,
}

/// A view of one collection. A copy shares its entries, and a changed object changes only its own.
#[derive(Clone, Debug)]
pub struct Index {
    view: Arc<View>,
    /// A view without keys has one group, under the empty name.
    groups: RedBlackTreeMapSync<String, Group>,
}

#[derive(Debug, Default)]
struct Group {
    /// What each object adds.
    members: RedBlackTreeMapSync<Id, Arc<[Arc<Packed>]>>,
    is_distinct: bool,
    /// Made on first use after a change.
    items: OnceLock<Box<[Arc<Packed>]>>,
    merged: OnceLock<Box<Value>>,
}

impl Index {
    pub(super) fn new(view: &View) -> Self {
        Self {
            view: Arc::new(view.clone()),
            groups: RedBlackTreeMapSync::new_sync(),
        }
    }

    pub fn value(&self) -> cel::Value<'_> {
        match (&*self.view, self.groups.get("")) {
            (View::Keyed { .. }, _) => cel::Value::stored_map(self, 0),
            (View::List { .. }, Some(group)) => group.list(),
            (View::List { .. }, None) => cel::Value::list(Vec::new()),
            (View::MergedData, Some(group)) => cel::Value::json(group.merged()),
            (View::MergedData, None) => cel::Value::map([]),
        }
    }

    pub(super) fn add(&mut self, id: &Id, object: &Arc<Packed>) {
        let select = match &*self.view {
            View::List { select } | View::Keyed { select, .. } => select.as_ref(),
            View::MergedData => None,
        };
        let items: Arc<[_]> = match select {
            Some(select) => find(select, object, |it| Some(Arc::new(Packed::new(it)))).into(),
            None => [object.clone()].into(),
        };
        for key in self.keys_of(object) {
            let mut members = self.take_members(&key);
            members.insert_mut(id.clone(), items.clone());
            self.put_members(key, members);
        }
    }

    pub(super) fn remove(&mut self, id: &Id, object: &Packed) {
        for key in self.keys_of(object) {
            let mut members = self.take_members(&key);
            members.remove_mut(id);
            self.put_members(key, members);
        }
    }

    fn keys_of(&self, object: &Packed) -> BTreeSet<String> {
        match &*self.view {
            View::Keyed { key, .. } => {
                BTreeSet::from_iter(find(key, object, |it| it.as_str().map(Into::into)))
            }
            View::List { .. } | View::MergedData => [String::new()].into(),
        }
    }

    /// Taken, not copied, so that they change in place where no earlier copy of the index has them.
    fn take_members(&mut self, key: &str) -> RedBlackTreeMapSync<Id, Arc<[Arc<Packed>]>> {
        let group = self.groups.get_mut(key);
        group.map_or_else(Default::default, |it| std::mem::take(&mut it.members))
    }

    fn put_members(&mut self, key: String, members: RedBlackTreeMapSync<Id, Arc<[Arc<Packed>]>>) {
        if members.is_empty() {
            self.groups.remove_mut(&key);
            return;
        }
        let is_distinct = matches!(
            &*self.view,
            View::List { select } | View::Keyed { select, .. } if select.is_some()
        );
        let group = Group {
            members,
            is_distinct,
            ..Group::default()
        };
        self.groups.insert_mut(key, group);
    }
}

/// Unpacks no more of the object than the pattern leads into.
fn find<T>(pattern: &Pattern, object: &Packed, take: impl Fn(&Value) -> Option<T>) -> Vec<T> {
    let start = object.unpack_at(pattern.leading_names());
    let rest = Pattern(pattern.0[pattern.leading_names().count()..].into());
    let found = rest.find(&start).into_iter();
    found.filter_map(|(_, value)| take(value)).collect()
}

impl Group {
    fn items(&self) -> &[Arc<Packed>] {
        self.items.get_or_init(|| {
            let mut seen = HashSet::new();
            let all = self.members.values().flat_map(|items| items.iter());
            all.filter(|item| !self.is_distinct || seen.insert(item.bytes()))
                .cloned()
                .collect()
        })
    }

    fn list(&self) -> cel::Value<'_> {
        cel::Value::stored_list(self, 0)
    }

    /// An entry that is no YAML map is passed over: someone else's typo must not block writes.
    fn merged(&self) -> &Value {
        self.merged.get_or_init(|| {
            let mut merged = Value::Object(Map::new());
            for object in self.items() {
                let data = object.unpack_at(["data"]);
                let texts = data.as_object().into_iter().flat_map(Map::values);
                texts
                    .filter_map(|text| yaml::parse_value(text.as_str()?).ok())
                    .filter(Value::is_object)
                    .for_each(|layer| json_patch::merge(&mut merged, &layer));
            }
            Box::new(merged)
        })
    }
}

/// A group is copied only to be changed, so what was made of its members stays behind.
impl Clone for Group {
    fn clone(&self) -> Self {
        Self {
            members: self.members.clone(),
            is_distinct: self.is_distinct,
            ..Self::default()
        }
    }
}

impl ListStore for Group {
    fn count(&self, _: u32) -> usize {
        self.items().len()
    }

    fn item(&self, _: u32, index: usize) -> Option<cel::Value<'_>> {
        self.items().get(index).map(|item| item.cel())
    }
}

impl MapStore for Index {
    fn count(&self, _: u32) -> usize {
        self.groups.size()
    }

    fn field(&self, _: u32, name: &str) -> Option<cel::Value<'_>> {
        self.groups.get(name).map(Group::list)
    }

    fn fields(&self, _: u32) -> Box<dyn Iterator<Item = (&str, cel::Value<'_>)> + '_> {
        let groups = self.groups.iter();
        Box::new(groups.map(|(key, group)| (key.as_str(), group.list())))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;
    use crate::Collection;

    fn shown(collection: &Collection, view: &View) -> Value {
        collection.view(view).value().to_json().unwrap()
    }

    fn sizes_by_use() -> View {
        View::Keyed {
            key: "uses[*]".parse().unwrap(),
            select: "size".parse().ok(),
        }
    }

    fn object(name: u8, uses: &[impl AsRef<str>], size: u8) -> Value {
        let uses: Vec<_> = uses.iter().map(AsRef::as_ref).collect();
        json!({"metadata": {"name": name.to_string()}, "uses": uses, "size": size,
               "data": {"a": format!("size{size}: {name}")}})
    }

    #[test]
    fn keyed_values_are_distinct() {
        let objects = Collection::from_iter([
            object(1, &["a", "b", "a"], 1),
            object(2, &["a"], 1),
            object(3, &["b"], 2),
        ]);
        let expected = json!({"a": [1], "b": [1, 2]});
        assert_eq!(shown(&objects, &sizes_by_use()), expected);
    }

    #[test]
    fn later_entries_win_and_broken_ones_are_passed_over() {
        let map =
            json!({"data": {"2": "a: {x: 2}", "1": "a: {x: 1, z: 1}", "3": "a: [", "4": "text"}});
        assert_eq!(
            shown(&Collection::from_iter([map]), &View::MergedData),
            json!({"a": {"x": 2, "z": 1}})
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 60, ..ProptestConfig::default() })]

        #[test]
        fn a_view_that_follows_events_equals_one_made_anew(
            events in prop::collection::vec((0..4u8, prop::collection::vec("[ab]?", 0..3), 0..4u8), 1..20)
        ) {
            let views = [sizes_by_use(), View::List { select: None }, View::MergedData];
            let mut followed = Collection::default();
            for (name, uses, size) in events {
                let (earlier, was) = (followed.clone(), views.each_ref().map(|it| shown(&followed, it)));
                match size {
                    0 => drop(followed.remove(&Packed::new(&object(name, &uses, size)))),
                    _ => followed.insert(object(name, &uses, size)),
                }
                let anew: Collection = followed.iter().cloned().collect();
                for (view, was) in views.iter().zip(was) {
                    prop_assert_eq!(shown(&followed, view), shown(&anew, view));
                    prop_assert_eq!(shown(&earlier, view), was);
                }
            }
        }
    }
}
