//! Mistakes in what a policy matches, each of which would leave it guarding nothing.

use holdfast_cel::go::names;
use holdfast_core::Selector;

use crate::entry::BadKey;
use crate::format::Match;

pub fn faults(target: &Match) -> impl Iterator<Item = BadKey> {
    let not_one = |text: &str| text.contains(['/', '*', ' ', ',']);
    let not_plain = |text: &str| not_one(text) || text.contains(char::is_uppercase);
    let faults = [
        (
            "group",
            not_plain(&target.group)
                .then(|| "must be one API group, in lower case and without a version".into()),
        ),
        (
            "kind",
            (target.kind.is_empty() || not_one(&target.kind)).then(|| "must name one kind".into()),
        ),
        (
            "resource",
            (target.resource.is_empty() || not_plain(&target.resource)).then(|| {
                "must name one resource, as a plural in lower case and without a subresource".into()
            }),
        ),
        (
            "versions",
            target
                .versions
                .iter()
                .any(|it| it.is_empty() || not_plain(it))
                .then(|| "must list versions such as v1; leave it out for all".into()),
        ),
        (
            "namespaceSelector",
            selector_fault(&target.namespace_selector),
        ),
        ("objectSelector", selector_fault(&target.object_selector)),
    ];
    faults
        .into_iter()
        .filter_map(|(key, cause)| Some((key, cause?)))
}

pub fn selector_fault(selector: &Selector) -> Option<String> {
    let (labels, tests) = (&selector.match_labels, &selector.match_expressions);
    let keys = labels
        .keys()
        .chain(tests.iter().map(|it| &it.key))
        .map(|key| (key, names::qualified_name(key)));
    let values = labels
        .values()
        .chain(tests.iter().flat_map(|it| &it.values))
        .map(|value| (value, names::label_value(value)));
    let malformed = keys
        .chain(values)
        .find_map(|(text, causes)| Some(format!("{text:?}: {}", causes.first()?)));
    malformed.or_else(|| selector.fault())
}
