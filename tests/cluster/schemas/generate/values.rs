//! Random values for a schema, and edits of them.

use serde_json::{Value, json};

use super::{Generator, NAMES, items, text};

const TEXTS: [&str; 9] = [
    "",
    "a",
    "ab",
    "abc",
    "é",
    "7",
    "1h",
    "aGk=",
    "2024-02-29T10:00:00Z",
];

impl Generator {
    /// A value that is now and then null or of the wrong type.
    pub fn value(&mut self, schema: &Value) -> Value {
        match self.random.u8(..100) {
            0..=3 => Value::Null,
            4 if self.malformed => self.anything(),
            _ => self.fitting(schema),
        }
    }

    /// A list keeps a null that an object would lose.
    fn item(&mut self, schema: &Value) -> Value {
        match self.malformed || schema["nullable"] == true {
            true => self.value(schema),
            false => self.fitting(schema),
        }
    }

    fn anything(&mut self) -> Value {
        self.pick(&[
            json!(true),
            json!(1),
            json!(1.5),
            json!("a"),
            json!([]),
            json!({}),
        ])
    }

    pub fn fitting(&mut self, schema: &Value) -> Value {
        match (text(&schema["type"]), text(&schema["format"])) {
            ("string", _) if self.malformed && self.chance(10) => "a".into(),
            ("string", "date-time") => self
                .pick(&[
                    "2024-02-29T10:00:00Z",
                    "2024-02-29T12:00:00+02:00",
                    "2001-01-01T00:00:00Z",
                ])
                .into(),
            ("string", "duration") => self.pick(&["1h", "60m", "2 days", "1s"]).into(),
            ("string", "byte") => self.pick(&["aGk=", "YQ=="]).into(),
            ("string", _) => self.pick(&TEXTS).into(),
            ("number", _) if self.chance(50) => {
                (f64::from(self.random.i8(-1..4)) + self.pick(&[0.5, 0.25])).into()
            }
            ("integer" | "number", _) => self.random.i8(-1..5).into(),
            ("boolean", _) => self.random.bool().into(),
            ("array", _) => (0..self.random.u8(..4))
                .map(|_| self.item(&schema["items"]))
                .collect(),
            ("object", _) => self.members(schema),
            _ if schema["x-kubernetes-int-or-string"] == true => {
                self.pick(&[json!(1), json!(4), json!("a"), json!("7")])
            }
            _ => self.pick(&[json!({"a": {"b": null}}), json!([1]), json!("a")]),
        }
    }

    fn members(&mut self, schema: &Value) -> Value {
        let mut members = json!({});
        for name in NAMES {
            let is_required = items(&schema["required"]).contains(&name.into());
            if self.chance(if is_required { 92 } else { 40 }) {
                members[name] = self.value(member(schema, name));
            }
        }
        let is_preserved = schema["x-kubernetes-preserve-unknown-fields"] == true;
        if self.chance(if is_preserved {
            50
        } else {
            self.malformed.into()
        }) {
            members["extra"] = self.anything();
        }
        if schema["x-kubernetes-embedded-resource"] == true && self.chance(90) {
            members["apiVersion"] = "v1".into();
            members["kind"] = "Thing".into();
            self.sprinkle(&mut members, 10, json!([
                {"kind": "a_b"}, {"apiVersion": "a/b/c"}, {"metadata": {"name": "a/b"}},
                {"metadata": {"labels": {"a": "b"}, "annotations": {}}}, {"metadata": {"namespace": "A"}},
            ]));
        }
        members
    }

    /// Changes one place in the value, so that the rest is there to be ratcheted.
    pub fn edit(&mut self, schema: &Value, value: &mut Value) {
        match value {
            Value::Object(members) if schema["type"] == "object" => {
                let name = self.pick(&NAMES);
                match members.get_mut(name) {
                    Some(_) if self.chance(15) => drop(members.remove(name)),
                    Some(value) => self.edit(member(schema, name), value),
                    None => drop(members.insert(name.into(), self.value(member(schema, name)))),
                }
            }
            Value::Array(list) if schema["type"] == "array" && !list.is_empty() => {
                let index = self.random.usize(..list.len());
                match self.random.u8(..5) {
                    0 => list.reverse(),
                    1 => list.insert(index, self.item(&schema["items"])),
                    2 => drop(list.remove(index)),
                    _ => self.edit(&schema["items"], &mut list[index]),
                }
            }
            _ => *value = self.value(schema),
        }
    }

    pub fn metadata(&mut self, name: &str) -> Value {
        let mut metadata = json!({"name": name});
        self.sprinkle(&mut metadata, 1, json!([
            {"labels": {"a b": "c"}}, {"labels": {"a/b": "-"}}, {"labels": {"a/b/c": ""}}, {"annotations": {"A.b/c": ""}},
            {"annotations": {"/a": ""}}, {"finalizers": ["tidy"]}, {"finalizers": ["orphan", "foregroundDeletion"]},
            {"ownerReferences": [{"apiVersion": "v1", "kind": "Pod", "name": "a"}]}, {"lables": {}},
        ]));
        metadata
    }
}

fn member<'a>(schema: &'a Value, name: &str) -> &'a Value {
    schema["properties"]
        .get(name)
        .unwrap_or(&schema["additionalProperties"])
}
