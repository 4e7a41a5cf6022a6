//! Which rules no passing case has tripped.

use std::collections::{BTreeMap, HashMap};

use holdfast_core::{FieldPath, Loose, Object, Operation, Problem};
use holdfast_policy::PolicySet;
use holdfast_yaml::Document;

use super::trial::Trial;

/// Where a pack's documents claim to come from.
const BUILT_IN: &str = "built-in:";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    /// An entry of a FieldPolicy's `fields`, or of its `deleteRules`, which are counted after them.
    Field(usize),
    Deletion,
    /// A ValidatingAdmissionPolicy.
    Whole,
}

/// Rules are known by file, line and part, because `--policies` is loaded once for each folder.
#[derive(Default)]
pub struct Coverage(BTreeMap<(String, usize, Part), Rule>);

struct Rule {
    if_uncovered: Problem,
    covered: bool,
}

/// The policies under test. The packs that are only loaded beside them have their own cases.
pub fn authored(set: &PolicySet) -> impl Iterator<Item = &Document> {
    let plain = set.admission_policies().documents().iter();
    let plain = plain.filter(|it| it.value.kind() == "ValidatingAdmissionPolicy");
    let all = set
        .field_policies()
        .iter()
        .map(|it| &it.document)
        .chain(plain);
    all.filter(|document| !document.file.name.starts_with(BUILT_IN))
}

impl Coverage {
    pub fn expect(&mut self, set: &PolicySet) {
        for document in authored(set) {
            let (spec, path) = (&document.value["spec"], FieldPath::of_fields);
            let mut add = |part, path: FieldPath, what: &str| {
                let message = format!("no case covers {what} of {}", document.value.name());
                let rule = Rule {
                    if_uncovered: document.problem(&path, message),
                    covered: false,
                };
                self.0.entry(key(document, part)).or_insert(rule);
            };
            if document.value.kind() != "FieldPolicy" {
                add(
                    Part::Whole,
                    path(&["spec", "validations"]),
                    "any validation",
                );
            }
            if !spec["deletion"].is_null() {
                add(
                    Part::Deletion,
                    path(&["spec", "deletion"]),
                    "the deletion guard",
                );
            }
            let listed = |key: &str| spec[key].items();
            for index in 0..listed("deleteRules").len() {
                let place = path(&["spec", "deleteRules"]).index(index);
                add(
                    Part::Field(listed("fields").len() + index),
                    place,
                    "a delete rule",
                );
            }
            for (index, field) in listed("fields").iter().enumerate() {
                // An entry that only marks a secret has nothing to trip.
                let mut keys = field.as_object().into_iter().flat_map(|it| it.keys());
                if keys.any(|key| key != "path" && key != "sensitive") {
                    let what =
                        format!("the rule on {}", field["path"].as_str().unwrap_or_default());
                    add(
                        Part::Field(index),
                        path(&["spec", "fields"]).index(index),
                        &what,
                    );
                }
            }
        }
    }

    pub fn record(&mut self, set: &PolicySet, trial: &Trial) {
        let documents: HashMap<_, _> = authored(set).map(|it| (it.value.name(), it)).collect();
        let mut cover = |policy: &str, part| {
            let rule = documents
                .get(policy)
                .and_then(|it| self.0.get_mut(&key(it, part)));
            rule.into_iter().for_each(|rule| rule.covered = true);
        };
        let Trial {
            request,
            decision,
            admitted,
            policies,
            ..
        } = trial;
        for violation in decision
            .violations
            .iter()
            .chain(&decision.warnings)
            .chain(&decision.audited)
        {
            cover(&violation.policy, Part::Whole);
            match violation.rule {
                Some(index) => cover(&violation.policy, Part::Field(index)),
                None if request.operation == Operation::Delete => {
                    cover(&violation.policy, Part::Deletion)
                }
                None => {}
            }
        }
        for policy in set
            .field_policies()
            .iter()
            .filter(|it| policies.contains(&it.name))
        {
            for default in &policy.defaults {
                let given = request.object.as_ref().and_then(|it| default.field.get(it));
                if default
                    .field
                    .get(admitted)
                    .is_some_and(|value| Some(value) != given)
                {
                    cover(&policy.name, Part::Field(default.entry.index));
                }
            }
        }
    }

    pub fn rules(&self) -> usize {
        self.0.len()
    }

    pub fn uncovered(&self) -> impl Iterator<Item = &Problem> {
        self.0
            .values()
            .filter(|it| !it.covered)
            .map(|it| &it.if_uncovered)
    }
}

fn key(document: &Document, part: Part) -> (String, usize, Part) {
    (document.file.name.clone(), document.line, part)
}
