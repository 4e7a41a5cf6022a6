//! What is left unread must never change a decision, and what is skipped must still be JSON.

use std::cell::Cell;

use fastrand::Rng;
use holdfast_core::Decision;
use holdfast_facts::Facts;
use holdfast_policy::engine::{self, Share};
use holdfast_policy::{Options, PolicySet, Projection};
use serde::de::IgnoredAny;
use serde_json::{Map, Value, json};

use super::projected::MAX_PARSED_BYTES;
use super::review::{Choice, Reader, Review};
use super::{compact, skip};

const NAMES: [&str; 4] = ["a", "b", "name", "a<b"];
const PATHS: [&str; 12] = [
    ".",
    "spec",
    "spec.a",
    "spec.b.a",
    r#"spec["a<b"]"#,
    "spec.a[*]",
    "spec.b[name].a",
    "spec.b[name]",
    "status.a",
    "metadata.labels.a",
    "metadata.finalizers",
    "metadata.ownerReferences",
];
const TESTS: [&str; 12] = [
    "has(object.spec.a)",
    "object.?spec.?b.?a.orValue(1) == 1",
    "oldObject == null || size(oldObject.spec) > 1",
    "'a' in object.status",
    r#"object.spec["a<b"] != 2"#,
    "object.spec[string(object.status.a)] == 1",
    "[object].all(it, has(it.status.b))",
    "object.spec.exists(key, key == 'name')",
    "object.spec.b[0].name == 'a'",
    "object.metadata.?annotations.?a.hasValue()",
    "object.metadata.namespace == 'shop' && object.kind == 'Thing'",
    "oldObject == null || object.status == oldObject.status",
];

fn pick<T: Clone>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())].clone()
}

fn any_value(rng: &mut Rng, depth: u8) -> Value {
    match rng.u8(..if depth == 0 { 1 } else { 4 }) {
        0 => {
            let long = json!("long enough to be remembered, \"quoted\", é\n\u{1}".repeat(2));
            pick(
                rng,
                &[
                    json!(1),
                    json!(2),
                    json!(-0.5e30),
                    json!(-3),
                    json!(u64::MAX),
                    json!("a"),
                    json!(true),
                    Value::Null,
                    long,
                ],
            )
        }
        1 => (0..rng.u8(..3))
            .map(|_| any_value(rng, depth - 1))
            .collect(),
        _ => any_map(rng, depth),
    }
}

fn any_map(rng: &mut Rng, depth: u8) -> Value {
    let entry = |name: &str| {
        rng.bool()
            .then(|| (name.to_owned(), any_value(rng, depth - 1)))
    };
    NAMES
        .into_iter()
        .filter_map(entry)
        .collect::<Map<_, _>>()
        .into()
}

fn any_thing(rng: &mut Rng) -> Value {
    let metadata = json!({
        "name": "one", "namespace": "shop",
        "labels": {"a": pick(rng, &["x", "y"]), "b": "x"},
        "annotations": pick(rng, &[json!({}), json!({"a": "x"}), json!({"holdfast.dev/allow-delete": "true"})]),
        "finalizers": pick(rng, &[json!([]), json!(["example.com/a"]), json!(["orphan"])]),
        "ownerReferences": pick(rng, &[json!([]), json!([{"uid": "1"}])]),
        "deletionTimestamp": pick(rng, &[None, None, None, Some("2030-01-01T00:00:00Z")]),
    });
    json!({"apiVersion": "example.com/v1", "kind": "Thing", "metadata": metadata, "spec": any_map(rng, 3), "status": any_map(rng, 2)})
}

fn any_field(rng: &mut Rng) -> Value {
    let test = pick(rng, &TESTS);
    let change = pick(
        rng,
        &["Never", "SetOnce", "NoRemoval", "AppendOnly", "GrowOnly"],
    );
    let kinds = [
        json!({"change": change}),
        json!({"change": change, "when": test}),
        json!({"change": change, "messageExpression": format!("string({test})")}),
        json!({"required": true}),
        json!({"required": "WithParent"}),
        json!({"rule": test}),
        json!({"rule": test, "always": true, "action": "Warn"}),
        json!({"rule": "self == 1", "unset": "Zero"}),
        json!({"changeRule": test}),
        json!({"transitions": {"1": [2]}}),
        json!({"default": test}),
        json!({"change": "Never", "sensitive": true}),
        json!({"writers": {"users": ["bob"]}}),
        json!({"writers": {"users": ["bob"]}, "default": test}),
        json!({"unique": true}),
        json!({"change": "GrowOnly", "compare": "Version"}),
        json!({"rule": format!("request.operation == 'UPDATE' && {test}")}),
    ];
    let mut field = pick(rng, &kinds);
    field["path"] = pick(rng, &PATHS).into();
    field
}

/// Many combinations are refused at load.
fn any_set(rng: &mut Rng) -> Option<PolicySet> {
    let test = pick(rng, &TESTS);
    let fields = Value::from_iter((0..rng.u8(1..3)).map(|_| any_field(rng)));
    let mut spec = json!({"match": {"group": "example.com", "kind": "Thing", "resource": "things"}, "fields": fields});
    let extras = [
        json!({"match": {"objectSelector": {"matchLabels": {"a": "x"}}}}),
        json!({"match": {"condition": test}}),
        json!({"deletion": "Guarded"}),
        json!({"deletion": "Never"}),
        json!({"deleteRules": [{"rule": "has(oldObject.status.a)", "messageExpression": "string(oldObject.spec.b)"}]}),
        json!({"exceptions": [{"namespace": "shop", "name": "one", "path": "spec.a", "until": "2031-01-01T00:00:00Z", "reason": "a move"}]}),
    ];
    for extra in extras.iter().filter(|_| rng.u8(..4) == 0) {
        json_patch::merge(&mut spec, extra);
    }
    let policy = json!({"apiVersion": "holdfast.dev/v1alpha1", "kind": "FieldPolicy", "metadata": {"name": "things"}, "spec": spec});
    let options = Options {
        clock: Some(|| std::time::UNIX_EPOCH),
        ..Options::default()
    };
    PolicySet::compile(vec![holdfast_yaml::from_value("test", policy)], &options).ok()
}

/// In the API server's order and spelling.
fn any_review(rng: &mut Rng) -> Vec<u8> {
    let (old, other) = (any_thing(rng), any_thing(rng));
    let mut new = old.clone();
    for part in [
        "/spec",
        "/spec/a",
        "/spec/b",
        "/status",
        "/metadata/labels",
        "/metadata/finalizers",
        "/metadata/ownerReferences",
    ] {
        if let Some(changed) = new.pointer_mut(part).filter(|_| rng.u8(..3) == 0) {
            *changed = other.pointer(part).cloned().unwrap_or_default();
        }
    }
    let (operation, subresource, new, old) = match rng.u8(..6) {
        0 => ("CREATE", "", new, Value::Null),
        1 => ("DELETE", "", Value::Null, old),
        2 => ("UPDATE", "status", new, old),
        _ => ("UPDATE", "", new, old),
    };
    let user = pick(
        rng,
        &[
            "ann",
            "ann",
            "system:serviceaccount:kube-system:generic-garbage-collector",
        ],
    );
    let more = pick(
        rng,
        &[
            "",
            r#","uid":"1","groups":["a<b","c"],"extra":{"a":["b"],"c":[]}"#,
        ],
    );
    let dry_run = rng.bool();
    let version = r#""group":"example.com","version":"v1""#;
    let text = format!(
        r#"{{"kind":"AdmissionReview","apiVersion":"admission.k8s.io/v1","request":{{"uid":"1","kind":{{{version},"kind":"Thing"}},"resource":{{{version},"resource":"things"}},"subResource":"{subresource}","requestKind":{{{version}}},"name":"one","namespace":"shop","operation":"{operation}","userInfo":{{"username":"{user}"{more}}},"object":{new},"oldObject":{old},"dryRun":{dry_run},"options":{{"kind":"UpdateOptions"}}}}}}"#
    );
    text.replace('<', r"\u003c").into()
}

fn with_reader<T>(projection: Choice<'_, '_>, read: impl FnOnce(Reader<'_, '_>) -> T) -> T {
    read(Reader {
        projection,
        allowance: &Cell::new(MAX_PARSED_BYTES),
    })
}

fn decide(set: &PolicySet, mut review: Review) -> Decision {
    let (facts, mut decision) = (Facts::default(), Decision::default());
    engine::mutate(set, &facts, &mut review.request, &mut decision);
    engine::validate(
        set,
        &facts,
        &review.request,
        Share::Everything,
        &mut decision,
    );
    decision
}

#[test]
fn a_decision_is_the_same_with_and_without_the_projection() {
    let (mut rng, mut verdicts) = (Rng::with_seed(1), [0; 2]);
    for set in (0..1200).filter_map(|seed| any_set(&mut Rng::with_seed(seed))) {
        for _ in 0..6 {
            let body = any_review(&mut rng);
            let whole = with_reader(&|_, _, _| &Projection::Everything, |it| it.read(&body));
            let [whole, projected] =
                [whole, super::parse_review(&body, &set)].map(|it| decide(&set, it.unwrap()));
            let (policy, body) = (
                &set.field_policies()[0].document.value,
                String::from_utf8_lossy(&body),
            );
            assert_eq!(
                format!("{projected:?}"),
                format!("{whole:?}"),
                "\n{policy}\n{body}"
            );
            verdicts[usize::from(whole.allowed())] += 1;
        }
    }
    assert!(verdicts.iter().all(|count| *count > 400), "{verdicts:?}");
}

fn damaged(rng: &mut Rng, mut text: Vec<u8>) -> Vec<u8> {
    const PIECES: [&[u8]; 20] = [
        b"", b"\"", b"\\", b"\\u12", b"\\ud800", b"\x1f", b"\xff", b",", b":", b"{", b"}", b"[",
        b"]", b"0", b"-", b".", b"e", b"E+", b" ", b"nul",
    ];
    for _ in 0..rng.u8(..3) {
        let at = rng.usize(..text.len());
        text.splice(at..at + rng.usize(..2), pick(rng, &PIECES).iter().copied());
        text.push(b' ');
    }
    text
}

#[test]
fn skipping_takes_only_what_serde_json_takes_and_ends_where_it_does() {
    let (mut rng, mut taken) = (Rng::with_seed(2), [0; 2]);
    for _ in 0..30_000 {
        let sound = any_value(&mut rng, 3).to_string().into_bytes();
        let text = damaged(&mut rng, sound.clone());
        let is_intact = text == sound;
        let text = [text, b",       ".into()].concat();
        let end = skip::value(&text, 0);
        let shown = String::from_utf8_lossy(&text);
        assert!(!is_intact || end == Some(sound.len()), "{shown}");
        assert!(
            end.is_none_or(|end| serde_json::from_slice::<IgnoredAny>(&text[..end]).is_ok()),
            "{shown}"
        );
        taken[usize::from(end.is_some())] += 1;
    }
    assert!(taken.iter().all(|count| *count > 5000), "{taken:?}");
}

#[test]
fn the_compact_reader_agrees_with_serde_json() {
    let (mut rng, mut outcomes) = (Rng::with_seed(3), [0; 3]);
    for set in (0..300).filter_map(|seed| any_set(&mut Rng::with_seed(seed))) {
        for round in 0..40 {
            let projection: Choice<'_, '_> = &|kind, group, resource| match round % 4 {
                0 => &Projection::Everything,
                _ => set.projection(kind, group, resource),
            };
            let sound = any_review(&mut rng);
            let body = damaged(&mut rng, sound.clone());
            let body = body.trim_ascii_end();
            let shown = |review: Review, reader: Reader<'_, '_>| {
                format!("{} {:?} {:?}", review.uid, review.request, reader.allowance)
            };
            let any = with_reader(projection, |it| {
                Some(shown(it.read_any_spelling(body).ok()?, it))
            });
            let compact = with_reader(projection, |it| Some(shown(compact::read(body, it)?, it)));
            if compact.is_some() || body == sound {
                assert_eq!(compact, any, "{}", String::from_utf8_lossy(body));
            }
            outcomes[usize::from(any.is_some()) + usize::from(compact.is_some())] += 1;
        }
    }
    assert!(outcomes.iter().all(|count| *count > 50), "{outcomes:?}");
}

#[test]
fn the_compact_reader_knows_the_api_servers_spelling() {
    let recorded = include_bytes!("../../../bench/small-allow.json");
    let review = with_reader(&|_, _, _| &Projection::Everything, |it| {
        compact::read(recorded, it)
    });
    assert_eq!(review.unwrap().request.name, "deployer");
}
