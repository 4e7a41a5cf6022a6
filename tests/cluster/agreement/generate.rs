//! Random FieldPolicies, and objects and edits that often touch their paths.

use fastrand::Rng;
use serde_json::{Value, json};

const SINGLE_PATHS: [&str; 8] = [
    "metadata",
    "spec",
    "spec.a",
    "spec.b",
    "spec.b.c",
    r#"spec.b["x/y \"z\""]"#,
    "spec.items",
    "status.a",
];
const KEYED_PATHS: [&str; 3] = [
    "spec.items[name]",
    "spec.items[name].a",
    "spec.items[name].items[name].a",
];
const EVERY_PATHS: [&str; 4] = [
    "spec.items[*]",
    "spec.items[*].a",
    "spec.b[*]",
    "spec.items[*].items[*].a",
];
const RULES: [&str; 7] = [
    "self != 1",
    "type(self) == string // a comment",
    "self > 1",
    "self != oldSelf && type(self) == type(oldSelf)",
    "oldSelf == null || type(oldSelf) == int",
    "type(self) != map || has(self.c)",
    "oldObject.metadata.name == 'nobody'",
];
const CONDITIONS: [&str; 3] = [
    "object.spec.a != 1",
    "has(object.spec) && has(object.spec.b)",
    "object.spec.?a.orValue(0) != 'A'",
];

pub fn pick<T: Clone>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.usize(..options.len())].clone()
}

fn sometimes(rng: &mut Rng, object: &mut Value, key: &str, one_in: u8, options: &[Value]) {
    if rng.u8(..one_in) == 0 {
        object[key] = pick(rng, options);
    }
}

pub fn policy(rng: &mut Rng, name: &str) -> Value {
    let mut target = json!({"group": "example.com", "kind": "Thing", "resource": "things", "objectSelector": {"matchLabels": {"policy": name}}});
    sometimes(
        rng,
        &mut target,
        "condition",
        5,
        &CONDITIONS.map(Value::from),
    );
    let fields: Vec<_> = (0..rng.usize(1..5)).map(|_| field(rng)).collect();
    let mut spec = json!({"match": target, "fields": fields});
    sometimes(rng, &mut spec, "deletion", 4, &[json!("Guarded")]);
    sometimes(
        rng,
        &mut spec,
        "exempt",
        20,
        &[json!({"users": ["admin"]}), json!({"groups": ["others"]})],
    );
    json!({"apiVersion": "holdfast.dev/v1alpha1", "kind": "FieldPolicy", "metadata": {"name": name}, "spec": spec})
}

fn field(rng: &mut Rng) -> Value {
    let paired = [&SINGLE_PATHS[..], &KEYED_PATHS].concat();
    let (path, any_path) = (
        pick(rng, &paired),
        pick(rng, &[&paired[..], &EVERY_PATHS].concat()),
    );
    let mut field = match rng.u8(..14) {
        0..5 => {
            json!({"path": path, "change": pick(rng, &["Never", "SetOnce", "NoRemoval", "AppendOnly", "GrowOnly"])})
        }
        5..7 => {
            let except = pick(
                rng,
                &[
                    &["spec.a"][..],
                    &["spec.b.c", "spec.items[*].a"],
                    &["spec.b", "spec.items"],
                    &["spec.b[*].c"],
                ],
            );
            json!({"path": "spec", "change": pick(rng, &["Never", "SetOnce", "AppendOnly"]), "except": except})
        }
        7 => {
            json!({"path": path, "transitions": {"A": ["B", 1], "1": [2, "A"], "true": [false], "B": []}})
        }
        8 => json!({"path": any_path, "required": true}),
        9 => {
            json!({"path": pick(rng, &["spec.b.c", "spec.items[name].a", "spec"]), "required": "WithParent"})
        }
        10 => {
            json!({"path": path, "changeRule": pick(rng, &["self != null", "type(self) == type(oldSelf)"])})
        }
        _ => json!({"path": any_path, "rule": pick(rng, &RULES), "always": rng.u8(..5) == 0}),
    };
    sometimes(rng, &mut field, "unset", 4, &[json!("Zero")]);
    sometimes(rng, &mut field, "action", 6, &[json!("Warn")]);
    sometimes(rng, &mut field, "when", 6, &CONDITIONS.map(Value::from));
    sometimes(rng, &mut field, "sensitive", 10, &[json!(true)]);
    sometimes(
        rng,
        &mut field,
        "message",
        5,
        &[json!(r#"no") + ("\ %s é"#), json!("two\nlines")],
    );
    sometimes(
        rng,
        &mut field,
        "messageExpression",
        10,
        &[json!("self == null ? 'gone' : 'there'"), json!("''")],
    );
    sometimes(rng, &mut field, "hint", 5, &[json!("try 'another'")]);
    field
}

fn value(rng: &mut Rng) -> Value {
    let values = json!([null, 0, 1, 2, 10, 1.5, true, false, "", "A", "B", "1", "1Gi", "1024Mi", "1G", "1e1000", "a\n\"%s\" é", "long ".repeat(30),
        [], ["A"], ["A", "B"], ["B", "A", 1], [null], {}, {"c": 1}, {"c": null}, {"c": "", "d": {"e": 0}}, {"c": 1, "d": [{"e": null}]}]);
    pick(rng, values.as_array().unwrap())
}

fn items(rng: &mut Rng, nested: bool) -> Value {
    let item = |rng: &mut Rng| {
        let mut item = json!({"name": pick(rng, &["x", "y", "z"]), "a": value(rng)});
        if nested && rng.bool() {
            item["items"] = items(rng, false);
        }
        if rng.u8(..12) == 0 { value(rng) } else { item }
    };
    (0..rng.usize(..4)).map(|_| item(rng)).collect()
}

/// An object's `spec` and `status`.
pub fn content(rng: &mut Rng) -> Value {
    let b = json!({"c": value(rng), "x/y \"z\"": value(rng)});
    let mut content = json!({"spec": {"a": value(rng), "b": b, "items": items(rng, true)}, "status": {"a": value(rng)}});
    for _ in 0..rng.usize(..3) {
        edit(rng, &mut content["spec"]);
    }
    content
}

/// Replaces, removes, adds or moves something, at any depth.
pub fn edit(rng: &mut Rng, target: &mut Value) {
    match (target, rng.u8(..12)) {
        (Value::Object(map), 0) => {
            drop(map.insert(pick(rng, &["a", "c", "other"]).into(), value(rng)))
        }
        (Value::Object(map), choice @ 1..11) if !map.is_empty() => {
            let key = map.keys().nth(rng.usize(..map.len())).unwrap().clone();
            if choice < 3 {
                drop(map.remove(&key))
            } else {
                edit(rng, &mut map[&key])
            }
        }
        (Value::Array(list), 0) => rng.shuffle(list),
        (Value::Array(list), 1 | 2) => {
            list.insert(0, json!({"name": pick(rng, &["x", "w"]), "a": value(rng)}))
        }
        (Value::Array(list), 3) => drop(list.pop()),
        (Value::Array(list), 4..11) if !list.is_empty() => {
            let index = rng.usize(..list.len());
            edit(rng, &mut list[index]);
        }
        (target, _) => *target = value(rng),
    }
}
