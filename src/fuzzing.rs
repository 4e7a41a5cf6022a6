//! Entry points for `fuzz/`. Each takes any bytes and must return without a panic.
//!
//! Compiled only for fuzzing and tests, so it is no part of the library's API.

use std::sync::LazyLock;

use holdfast_cel::{self as cel, Budget, Env, Type};
use holdfast_core::{FieldPath, Gvk, Operation, Pattern, Quantity, Request};
use holdfast_facts::Facts;
use holdfast_policy::engine;
use holdfast_policy::render;
use holdfast_policy::{Options, PolicySet};
use holdfast_webhook as webhook;
use holdfast_yaml as yaml;
use serde_json::{Value, json};

use crate::load::packs;

static PACKS: LazyLock<Option<PolicySet>> = LazyLock::new(|| {
    let documents = packs::names()
        .filter_map(packs::read)
        .flat_map(|pack| pack.documents);
    PolicySet::compile(documents.collect(), &Options::default()).ok()
});

/// A manifest file. What is read must print as YAML that reads back the same.
pub fn manifest(bytes: &[u8]) {
    for document in yaml::read("input", bytes).documents {
        document.locate(&FieldPath::of_fields(&["metadata", "name"]));
        let printed = yaml::to_yaml(std::slice::from_ref(&document.value));
        let again = yaml::parse_value(&printed);
        assert!(
            again
                .as_ref()
                .is_ok_and(|it| holdfast_core::same(it, &document.value)),
            "{printed}\n{again:?}"
        );
    }
}

/// A CEL expression, which reaches every parser behind its functions too.
pub fn expression(bytes: &[u8]) {
    let object = json!({"s": "text", "n": 3, "d": 1.5, "l": [1, "a", null], "m": {"k": "v"}});
    if let Ok(program) = Env::new()
        .variable("o", Type::Dyn)
        .compile(&String::from_utf8_lossy(bytes))
    {
        program.reads("o");
        drop(
            program
                .eval(&[cel::Value::json(&object)], &Budget::new(10_000))
                .map(|value| value.to_json()),
        );
    }
}

/// A field path, a selector or a quantity. Each prints as a text that parses again.
pub fn scalar(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    if let Ok(pattern) = text.parse::<Pattern>() {
        assert_eq!(pattern.to_string().parse(), Ok(pattern));
    }
    let _ = text
        .parse::<holdfast_core::Selector>()
        .map(|it| it.matches(None));
    if let Ok(quantity) = Quantity::parse(&text) {
        // Zeros that pad the exponent to a multiple of three may take it past the limit of 1,000 digits.
        let canonical = quantity.canonical();
        assert!(canonical.len() > 1000 || Quantity::parse(&canonical).is_ok());
    }
}

/// Policies, CRDs and objects in one file, through the whole offline chain.
pub fn admission(bytes: &[u8]) {
    let documents = yaml::read("input", bytes).documents;
    let objects: Vec<Value> = documents
        .iter()
        .map(|document| document.value.clone())
        .collect();
    let is_policy = |kind: &str| kind.contains("Policy") || kind == "CustomResourceDefinition";
    let policies = documents
        .into_iter()
        .filter(|it| it.value["kind"].as_str().is_some_and(is_policy));
    let own = PolicySet::compile(policies.collect(), &Options::default()).ok();
    own.iter()
        .for_each(|set| drop(render::admission_policies(set, &render::Target::default())));
    for set in own.iter().chain(PACKS.as_ref()) {
        let facts = engine::facts_of(set, &objects);
        let earlier = [None].into_iter().chain(objects.iter().cloned().map(Some));
        for (old_object, object) in earlier.zip(&objects) {
            let (resource, namespace) = engine::describe(set, object);
            let operation = if old_object.is_some() {
                Operation::Update
            } else {
                Operation::Create
            };
            let (kind, object) = (Gvk::of(object), Some(object.clone()));
            engine::admit(
                set,
                &facts,
                Request {
                    operation,
                    kind,
                    resource,
                    namespace,
                    object,
                    old_object,
                    ..Request::default()
                },
            );
        }
    }
}

/// The files that say how a repository is rendered.
pub fn roots(bytes: &[u8]) {
    use holdfast_roots::fuzzing as roots;
    roots::config(bytes);
    roots::substitution(bytes);
    roots::kustomization(bytes);
    roots::chart_archive(bytes);
    roots::application_set(bytes);
}

/// An AdmissionReview. After a space only serde_json reads it, and must make the same of it.
pub fn review(bytes: &[u8]) {
    let Some(set) = PACKS.as_ref() else { return };
    let [compact, spaced] =
        [bytes, &[b" ", bytes].concat()].map(|it| webhook::parse_review(it, set).ok());
    let [read, expected] =
        [&compact, &spaced].map(|it| it.as_ref().map(|it| format!("{:?}", it.request)));
    assert_eq!(read, expected);
    if let Some(mut review) = compact {
        let (facts, mut decision) = (Facts::default(), Default::default());
        engine::mutate(set, &facts, &mut review.request, &mut decision);
        engine::validate(
            set,
            &facts,
            &review.request,
            engine::Share::Everything,
            &mut decision,
        );
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    use super::*;

    /// Splices each seed with itself, which is a fuzzer's most fruitful move.
    fn survives(target: fn(&[u8]), name: &str) {
        let mut rng = fastrand::Rng::with_seed(1);
        let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("fuzz/seeds")
            .join(name);
        let mut seeds: Vec<_> = fs::read_dir(folder)
            .unwrap()
            .map(|file| fs::read(file.unwrap().path()).unwrap())
            .collect();
        seeds.sort();
        seeds.iter().for_each(|seed| target(seed));
        for _ in 0..400 {
            let mut input = seeds[rng.usize(..seeds.len())].clone();
            let span = |rng: &mut fastrand::Rng, length: usize| {
                let start = rng.usize(..=length);
                start..(start + rng.usize(..12)).min(length)
            };
            for _ in 0..rng.usize(1..3) {
                let piece = input[span(&mut rng, input.len())].to_vec();
                input.splice(span(&mut rng, input.len()), piece);
            }
            target(&input);
        }
    }

    #[test]
    fn mangled_input_causes_no_panic() {
        assert!(PACKS.is_some());
        survives(manifest, "manifest");
        survives(expression, "expression");
        survives(scalar, "scalar");
        survives(admission, "admission");
        survives(review, "review");
        survives(roots, "roots");
    }
}
