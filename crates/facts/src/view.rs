//! The shapes in which CEL sees a collection, so that a rule looks a fact up and never scans for it.

use std::collections::{BTreeMap, HashSet};

use holdfast_core::Pattern;
use holdfast_yaml as yaml;
use serde_json::{Map, Value};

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

impl View {
    pub fn of<'a>(&self, objects: impl Iterator<Item = &'a Value>) -> Value {
        match self {
            Self::List { select } => list(objects, select.as_ref()),
            Self::Keyed { key, select } => {
                let mut groups: BTreeMap<&str, Vec<&Value>> = BTreeMap::new();
                for object in objects {
                    let keys: HashSet<_> = key
                        .find(object)
                        .iter()
                        .filter_map(|(_, key)| key.as_str())
                        .collect();
                    keys.into_iter()
                        .for_each(|key| groups.entry(key).or_default().push(object));
                }
                groups
                    .into_iter()
                    .map(|(key, group)| (key, list(group.into_iter(), select.as_ref())))
                    .collect()
            }
            Self::MergedData => merged_data(objects),
        }
    }
}

fn list<'a>(objects: impl Iterator<Item = &'a Value>, select: Option<&Pattern>) -> Value {
    let Some(select) = select else {
        return objects.cloned().collect();
    };
    let mut seen = HashSet::new();
    let values = objects
        .flat_map(|object| select.find(object))
        .map(|(_, value)| value);
    values
        .filter(|value| seen.insert(*value))
        .cloned()
        .collect()
}

/// An entry that is no YAML map is passed over: someone else's typo must not block writes.
fn merged_data<'a>(objects: impl Iterator<Item = &'a Value>) -> Value {
    let texts = objects
        .filter_map(|object| object["data"].as_object())
        .flat_map(Map::values)
        .filter_map(Value::as_str);
    let mut merged = Value::Object(Map::new());
    for layer in texts
        .filter_map(|text| yaml::parse_value(text).ok())
        .filter(Value::is_object)
    {
        json_patch::merge(&mut merged, &layer);
    }
    merged
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn keyed_values_are_distinct() {
        let objects = [
            json!({"uses": ["a", "b", "a"], "size": 1}),
            json!({"uses": ["a"], "size": 1}),
            json!({"uses": ["b"], "size": 2}),
        ];
        let view = View::Keyed {
            key: "uses[*]".parse().unwrap(),
            select: "size".parse().ok(),
        };
        assert_eq!(view.of(objects.iter()), json!({"a": [1], "b": [1, 2]}));
    }

    #[test]
    fn later_entries_win_and_broken_ones_are_passed_over() {
        let map =
            json!({"data": {"2": "a: {x: 2}", "1": "a: {x: 1, z: 1}", "3": "a: [", "4": "text"}});
        assert_eq!(
            View::MergedData.of([&map].into_iter()),
            json!({"a": {"x": 2, "z": 1}})
        );
    }
}
