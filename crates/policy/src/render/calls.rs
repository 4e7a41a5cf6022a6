//! Packs the requests that policies need into few webhooks, so that a write seldom costs two calls
//! and an outage stops no write that a policy doesn't take.

use std::collections::{BTreeMap, BTreeSet};

use holdfast_core::{Operation, Operator, Requirement, Selector};
use serde_json::{Value, json};

/// Each carries the CA bundle, and one object must hold them all.
const MOST_WEBHOOKS: usize = 300;
/// Well below the server's limit on the size of an expression.
const MOST_CONDITION_BYTES: usize = 20_000;

/// One operation on one resource or subresource.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Write {
    pub group: String,
    pub resource: String,
    pub operation: Operation,
}

/// What a webhook holds for all of its rules.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Filter {
    pub path: &'static str,
    /// The write goes on while the webhook is down.
    pub is_optional: bool,
    /// Empty for all. A webhook with two lists would get no write converted from one to the other.
    pub versions: Vec<String>,
    /// The namespace's and the object's.
    pub selectors: [BTreeSet<Requirement>; 2],
    /// CEL, one of which must hold. Empty for always.
    pub when: BTreeSet<String>,
}

impl Filter {
    /// Whether it calls for every write that `other` does, and insists on an answer where that does.
    fn covers(&self, other: &Self) -> bool {
        let is_wider = |(own, others): (&BTreeSet<Requirement>, &BTreeSet<Requirement>)| {
            own.iter()
                .all(|it| others.iter().any(|other| other.implies(it)))
        };
        (self.path, &self.versions) == (other.path, &other.versions)
            && (!self.is_optional || other.is_optional)
            && (self.when.is_empty()
                || (!other.when.is_empty() && other.when.is_subset(&self.when)))
            && self.selectors.iter().zip(&other.selectors).all(is_wider)
    }

    fn add_conditions(&mut self, other: &Self) {
        let is_always = self.when.is_empty() || other.when.is_empty();
        self.when.extend(other.when.iter().cloned());
        if is_always || self.when.iter().map(String::len).sum::<usize>() > MOST_CONDITION_BYTES {
            self.when.clear();
        }
    }

    fn widen(&mut self, other: &Self) {
        self.add_conditions(other);
        for (own, others) in self.selectors.iter_mut().zip(&other.selectors) {
            own.retain(|it| others.contains(it));
        }
    }

    fn without_tests(&self) -> Self {
        Self {
            path: self.path,
            is_optional: self.is_optional,
            versions: self.versions.clone(),
            ..Self::default()
        }
    }

    pub fn selector(&self, side: usize) -> Selector {
        self.selectors[side].iter().cloned().collect()
    }
}

/// Merges the filters that `key` can't tell apart.
fn merged<K: Ord>(
    filters: Vec<Filter>,
    key: impl Fn(&Filter) -> K,
    merge: impl Fn(&mut Filter, &Filter),
) -> Vec<Filter> {
    let mut merged = BTreeMap::new();
    for filter in filters {
        merged
            .entry(key(&filter))
            .and_modify(|it| merge(it, &filter))
            .or_insert(filter);
    }
    merged.into_values().collect()
}

/// Takes exactly the same writes with fewer filters.
fn simplified(filters: Vec<Filter>) -> Vec<Filter> {
    let but_conditions = |it: &Filter| (it.without_tests(), it.selectors.clone());
    let mut filters = merged(filters, but_conditions, Filter::add_conditions);
    for side in 0..2 {
        let mut uses: BTreeMap<String, usize> = BTreeMap::new();
        let requirements = filters.iter().flat_map(|it| &it.selectors[side]);
        for requirement in requirements.filter(|it| it.operator == Operator::In) {
            *uses.entry(requirement.key.clone()).or_default() += 1;
        }
        for (key, _) in uses.into_iter().filter(|(_, uses)| *uses > 1) {
            filters = with_values_joined(filters, side, &key);
        }
    }
    let is_covered = |filter: &Filter| {
        filters
            .iter()
            .any(|it| it.covers(filter) && (!filter.covers(it) || it < filter))
    };
    filters
        .iter()
        .filter(|it| !is_covered(it))
        .cloned()
        .collect()
}

/// `team=a` and `team=b` become `team in (a, b)`.
fn with_values_joined(filters: Vec<Filter>, side: usize, key: &str) -> Vec<Filter> {
    let mut joined: BTreeMap<Filter, BTreeSet<String>> = BTreeMap::new();
    let mut others = Vec::new();
    for mut filter in filters {
        let lists_values = |it: &Requirement| it.key == key && it.operator == Operator::In;
        let taken = filter.selectors[side].extract_if(.., lists_values).next();
        match taken {
            Some(taken) => joined.entry(filter).or_default().extend(taken.values),
            None => others.push(filter),
        }
    }
    others.extend(joined.into_iter().map(|(mut filter, values)| {
        filter.selectors[side].insert(Requirement::new(key, Operator::In, values));
        filter
    }));
    others
}

#[derive(Default)]
pub struct Calls(BTreeMap<Write, Vec<Filter>>);

impl Calls {
    pub fn add(&mut self, write: Write, filter: Filter) {
        self.0.entry(write).or_default().push(filter);
    }

    /// Each webhook's filter and `rules`. Past the limit, filters keep only what they have in common.
    pub fn pack(self) -> Vec<(Filter, Vec<Value>)> {
        let exact = self
            .0
            .into_iter()
            .map(|(write, it)| (write, simplified(it)));
        let mut calls: Vec<_> = exact.collect();
        if by_filter(&calls).len() > MOST_WEBHOOKS {
            for (_, filters) in &mut calls {
                *filters = merged(
                    std::mem::take(filters),
                    Filter::without_tests,
                    Filter::widen,
                );
            }
        }
        if by_filter(&calls).len() > MOST_WEBHOOKS {
            // What is left differs by resource. Exclusions stay, since they spare the control plane.
            for filter in calls.iter_mut().flat_map(|(_, filters)| filters) {
                let is_sparing = |it: &Requirement| {
                    it.key == holdfast_core::NAME_LABEL && it.operator == Operator::NotIn
                };
                filter
                    .selectors
                    .iter_mut()
                    .for_each(|it| it.retain(is_sparing));
                // A wildcard without its condition would send every deletion in the cluster.
                if filter.path != crate::doors::OWNER_PATH {
                    filter.when.clear();
                }
            }
        }
        let webhooks = by_filter(&calls).into_iter();
        webhooks
            .map(|(filter, writes)| (filter.clone(), rules(&filter.versions, &writes)))
            .collect()
    }
}

fn by_filter(calls: &[(Write, Vec<Filter>)]) -> BTreeMap<&Filter, Vec<&Write>> {
    let mut writes: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (write, filters) in calls {
        filters
            .iter()
            .for_each(|it| writes.entry(it).or_default().push(write));
    }
    writes
}

/// One rule for each run of writes to the same resource.
pub fn rules(versions: &[String], writes: &[&Write]) -> Vec<Value> {
    let versions = if versions.is_empty() {
        json!(["*"])
    } else {
        json!(versions)
    };
    let rule = |writes: &[&Write]| {
        let (first, operations) = (
            writes[0],
            Vec::from_iter(writes.iter().map(|it| it.operation)),
        );
        json!({"apiGroups": [first.group], "apiVersions": versions, "resources": [first.resource], "operations": operations})
    };
    let by_resource = writes.chunk_by(|a, b| (&a.group, &a.resource) == (&b.group, &b.resource));
    by_resource.map(rule).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::Map;

    use super::*;

    fn any_filter() -> impl Strategy<Value = Filter> {
        let operators = vec![
            Operator::In,
            Operator::In,
            Operator::NotIn,
            Operator::Exists,
            Operator::DoesNotExist,
        ];
        let values = prop::collection::btree_set("[xyz]", 1..3);
        let requirement = ("[ab]", prop::sample::select(operators), values).prop_map(
            |(key, operator, mut values)| {
                values.retain(|_| matches!(operator, Operator::In | Operator::NotIn));
                Requirement::new(&key, operator, values)
            },
        );
        let (selector, when) = (
            prop::collection::btree_set(requirement, 0..3),
            prop::collection::btree_set("[pq]", 0..2),
        );
        (any::<bool>(), selector, when).prop_map(|(is_optional, namespaces, when)| Filter {
            is_optional,
            selectors: [namespaces, BTreeSet::new()],
            when,
            ..Filter::default()
        })
    }

    /// `None` if no webhook is called, else whether the write needs an answer.
    fn outcome(filters: &[Filter], labels: &Map<String, Value>, holding: &str) -> Option<bool> {
        let is_called = |it: &&Filter| {
            it.selector(0).matches(Some(labels))
                && (it.when.is_empty() || it.when.contains(holding))
        };
        filters
            .iter()
            .filter(is_called)
            .map(|it| !it.is_optional)
            .max()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 400, ..ProptestConfig::default() })]

        #[test]
        fn fewer_filters_take_the_same_writes(filters in prop::collection::vec(any_filter(), 1..7)) {
            let fewer = simplified(filters.clone());
            let values = [json!("x"), json!("y"), json!("z"), Value::Null];
            for (a, b) in values.iter().flat_map(|a| values.iter().map(move |b| (a, b))) {
                let labels = Map::from_iter([("a".into(), a.clone()), ("b".into(), b.clone())]);
                for holding in ["p", "q", ""] {
                    prop_assert_eq!(outcome(&fewer, &labels, holding), outcome(&filters, &labels, holding));
                }
            }
        }
    }

    #[test]
    fn a_thousand_selectors_fit_one_configuration() {
        let count = |requirement: &dyn Fn(usize) -> Requirement| {
            let mut calls = Calls::default();
            for n in 0..1000 {
                let write = Write {
                    group: "a".into(),
                    resource: "things".into(),
                    operation: Operation::Update,
                };
                calls.add(
                    write,
                    Filter {
                        selectors: [[requirement(n)].into(), [].into()],
                        ..Filter::default()
                    },
                );
            }
            let webhooks = calls.pack();
            (webhooks.len(), webhooks[0].0.selectors[0].len())
        };
        assert_eq!(
            count(&|n| Requirement::new("team", Operator::In, [n.to_string()])),
            (1, 1)
        );
        assert_eq!(
            count(&|n| Requirement::new(&n.to_string(), Operator::In, ["yes"])),
            (1, 0)
        );
    }
}
