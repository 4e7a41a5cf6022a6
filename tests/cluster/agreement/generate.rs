//! Random FieldPolicies, and objects and edits that often touch their paths.

use fastrand::Rng;
use serde_json::{Value, json};

const SINGLE_PATHS: [&str; 7] = [
    "spec",
    "spec.a",
    "spec.b",
    "spec.b.c",
    r#"spec.b["x/y \"z\""]"#,
    "spec.items",
    "status.a",
];
const WHOLE_PATHS: [&str; 3] = [".", "metadata", "metadata.finalizers"];
const KEYED_PATHS: [&str; 8] = [
    "spec.items[name].name",
    "spec.items[name,a]",
    "spec.items[name,ref.id].a",
    "spec.items[ref.id]",
    "spec.items[name].items[name]",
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
const RULES: [&str; 13] = [
    "self != object.?spec.?a.orValue(1)",
    "!has(object.status) || size(object.metadata.?finalizers.orValue([])) != 1",
    "self != 1 && self == oldSelf && self != 'A'",
    "request.operation == 'CREATE' || request.?subResource.hasValue() || self == oldSelf",
    "request.userInfo.username == 'admin' && self != 2",
    "self != true && object.?status.?a.orValue(0) != 2",
    "self != 1",
    "type(self) == string // a comment",
    "self > 1",
    "self != oldSelf && type(self) == type(oldSelf)",
    "oldSelf == null || type(oldSelf) == int",
    "type(self) != map || has(self.c)",
    "oldObject.metadata.name == 'nobody'",
];
/// It fails on an object without `spec.a`, and only there.
pub const FRAGILE: &str = "object.spec.a != 1";
const CONDITIONS: [&str; 3] = [
    FRAGILE,
    "has(object.spec) && type(object.spec) == map && has(object.spec.b)",
    "!has(object.spec) || type(object.spec) != map || object.spec.?a.orValue(0) != 'A'",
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
    let other = json!({"group": "example.com", "kind": "Other", "resource": "others"});
    let mut spec = json!({"match": target, "fields": fields});
    sometimes(rng, &mut spec, "match", 10, &[json!([other, target])]);
    sometimes(
        rng,
        &mut spec,
        "deletion",
        4,
        &[json!("Guarded"), json!("Guarded"), json!("Never")],
    );
    let delete_rules = [
        json!([{"rule": "oldObject.metadata.name.endsWith('1')", "hint": "wait"}, {"rule": "type(oldObject.spec.a) != int", "message": "a number"}]),
        json!([{"rule": "'system:authenticated' in request.userInfo.groups && !has(oldObject.status)", "messageExpression": "oldObject.metadata.name + ' is busy'"}]),
    ];
    sometimes(rng, &mut spec, "deleteRules", 5, &delete_rules);
    let exceptions: Vec<_> = (0..rng.usize(1..3)).map(|_| exception(rng, name)).collect();
    sometimes(rng, &mut spec, "exceptions", 3, &[exceptions.into()]);
    sometimes(
        rng,
        &mut spec,
        "exempt",
        20,
        &[json!({"users": ["adm*"]}), json!({"groups": ["others"]})],
    );
    json!({"apiVersion": "holdfast.dev/v1alpha1", "kind": "FieldPolicy", "metadata": {"name": name}, "spec": spec})
}

fn exception(rng: &mut Rng, policy: &str) -> Value {
    let until = pick(
        rng,
        &[
            "2999-01-01T00:00:00Z",
            "2999-01-01T00:00:00Z",
            "2020-01-01T00:00:00+01:00",
        ],
    );
    let mut exception = json!({"until": until, "reason": r#"a "move""#});
    sometimes(
        rng,
        &mut exception,
        "namespace",
        2,
        &[json!("default"), json!("default"), json!("other")],
    );
    sometimes(
        rng,
        &mut exception,
        "name",
        2,
        &[json!(format!("{policy}-{}", 1))],
    );
    sometimes(
        rng,
        &mut exception,
        "path",
        2,
        &["spec", "spec.b.c", "spec.items[*].a"].map(Value::from),
    );
    exception
}

fn field(rng: &mut Rng) -> Value {
    let paired = [&SINGLE_PATHS[..], &KEYED_PATHS].concat();
    let (path, any_path) = (
        pick(rng, &paired),
        pick(rng, &[&paired[..], &EVERY_PATHS].concat()),
    );
    let mut field = match rng.u8(..22) {
        14 => json!({"path": pick(rng, &WHOLE_PATHS), "change": "Never"}),
        15 => json!({"path": pick(rng, &WHOLE_PATHS), "changeRule": "false"}),
        16 | 17 => {
            let mut field = json!({"path": pick(rng, &["spec.version", "spec.version", "spec.a"]), "change": "GrowOnly"});
            sometimes(
                rng,
                &mut field,
                "compare",
                2,
                &["Version", "Version", "Quantity"].map(Value::from),
            );
            field
        }
        18 | 19 => {
            let others = json!({"users": ["ann", "admin:*"], "groups": ["admin"]});
            json!({"path": any_path, "writers": pick(rng, &[others.clone(), others, json!({"groups": ["system:auth*"]})])})
        }
        20 | 21 => {
            json!({"path": pick(rng, &[&KEYED_PATHS[..], &EVERY_PATHS].concat()), "unique": true})
        }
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
    // A secret is one to every policy of the kind, so any other would leave few values to compare.
    field["sensitive"] = (field["path"] == "metadata.finalizers").into();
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
    let values = json!([null, 0, 1, 2, 10, 1.5, true, false, "", "A", "B", "1", "1Gi", "1024Mi", "1G", "1e1000", "a\n\"%s\" é", "long ".repeat(30), "long ".repeat(20) + "é" + &"er".repeat(50),
        {"c": {"c": {"c": {"c": {"c": {"c": 1}}}}}},
        [], ["A"], ["A", "B"], ["B", "A", 1], [null], {}, {"c": 1}, {"c": null}, {"c": "", "d": {"e": 0}}, {"c": 1, "d": [{"e": null}]}]);
    pick(rng, values.as_array().unwrap())
}

pub fn version(rng: &mut Rng) -> Value {
    let versions = json!([
        "1.9",
        "1.10",
        "1.1",
        "v1.10.0",
        "1.10.0+b.1",
        "1.10-rc.2",
        "1.10.0-rc.10",
        "1.10-rc",
        "1.10-1",
        "01.2.3.4",
        "1.2.3.4.5",
        "2",
        2,
        1.5,
        "2Gi",
        "latest"
    ]);
    pick(rng, versions.as_array().unwrap())
}

fn items(rng: &mut Rng, nested: bool) -> Value {
    let item = |rng: &mut Rng| {
        let mut item = json!({"name": pick(rng, &["x", "y", "z"]), "a": value(rng)});
        sometimes(
            rng,
            &mut item,
            "ref",
            2,
            &[json!({"id": 1}), json!({"id": 2})],
        );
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
    let mut content = json!({"spec": {"a": value(rng), "b": b, "items": items(rng, true), "version": version(rng)}, "status": {"a": value(rng)}});
    for _ in 0..rng.usize(..3) {
        edit(rng, &mut content["spec"]);
    }
    drop_deep_zeros(&mut content, 0);
    content
}

/// More than five levels inside `spec` or `status`, a rendered policy overlooks them but still prints them.
pub fn drop_deep_zeros(value: &mut Value, depth: usize) {
    let zeros = json!([null, "", 0, false, [], {}]);
    match value {
        Value::Array(items) => items
            .iter_mut()
            .for_each(|it| drop_deep_zeros(it, depth + 1)),
        Value::Object(fields) => fields.retain(|_, field| {
            drop_deep_zeros(field, depth + 1);
            depth <= 5 || !zeros.as_array().unwrap().contains(field)
        }),
        _ => {}
    }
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
