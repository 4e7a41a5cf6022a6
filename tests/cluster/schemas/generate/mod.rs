//! Random CRD schemas, and values that mostly fit them.

mod values;

use fastrand::Rng;
use serde_json::{Map, Value, json};

use super::{items, text};

const NAMES: [&str; 4] = ["a", "b", "c-d", "if"];

pub struct Generator {
    pub random: Rng,
    /// Allows values of the wrong type or format, which keep rules from running unless they are stored already.
    pub malformed: bool,
}

impl Generator {
    pub fn chance(&mut self, percent: u8) -> bool {
        self.random.u8(..100) < percent
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    /// Adds each of the keyword sets with the given chance.
    fn sprinkle(&mut self, schema: &mut Value, percent: u8, options: Value) {
        for option in items(&options) {
            if self.chance(percent) {
                json_patch::merge(schema, option);
            }
        }
    }

    pub fn root(&mut self) -> Value {
        let properties = json!({"spec": self.object(3, true), "status": self.object(2, true)});
        let mut root = json!({"type": "object", "properties": properties});
        let short_name = json!({"type": "object", "properties": {"name": {"type": "string", "pattern": "^o[1-3]"}}});
        self.sprinkle(
            &mut root,
            15,
            json!([{"required": ["spec"]}, {"properties": {"metadata": short_name}}]),
        );
        // None compares the whole object, whose managedFields only the server can compute.
        let rules = [
            "self.metadata.name.size() > 2",
            "has(self.spec)",
            "has(self.status) == has(oldSelf.status)",
        ];
        self.choose_rules(&mut root, &rules);
        root
    }

    pub fn small_root(&mut self) -> Value {
        json!({"type": "object", "properties": {"spec": self.schema(2, true)}})
    }

    /// `paired` says that a value here has an earlier self, so that rules may read `oldSelf`.
    fn schema(&mut self, depth: u8, paired: bool) -> Value {
        let mut schema = match self.random.u8(..if depth == 0 { 7 } else { 14 }) {
            0..=2 => self.string(paired),
            3 | 4 => self.number(paired),
            5 => json!({"type": "boolean"}),
            6 => self.loose(paired),
            7..=9 => self.object(depth - 1, paired),
            10 => self.map(depth - 1, paired),
            _ => self.list(depth - 1, paired),
        };
        self.sprinkle(&mut schema, 12, json!([{"nullable": true}]));
        // The server refuses a CRD whose default breaks a constraint, so only plain nodes get one.
        let is_plain = schema
            .as_object()
            .unwrap()
            .keys()
            .all(|key| key == "type" || key == "nullable");
        if is_plain && self.chance(50) {
            schema["default"] = self.fitting(&schema);
        }
        schema
    }

    fn add_rules(&mut self, schema: &mut Value, paired: bool, candidates: &[&str]) {
        let mut rules = [
            candidates,
            &[
                "self == oldSelf",
                "oldSelf.hasValue() && oldSelf.value() == self",
            ],
        ]
        .concat();
        rules.retain(|rule| paired || !rule.contains("oldSelf"));
        self.choose_rules(schema, &rules);
    }

    fn choose_rules(&mut self, schema: &mut Value, candidates: &[&str]) {
        let mut rules = Vec::new();
        for rule in candidates {
            if self.chance(12) {
                let mut rule = json!({"rule": rule});
                if text(&rule["rule"]).contains("hasValue") {
                    rule["optionalOldSelf"] = true.into();
                }
                self.sprinkle(&mut rule, 25, json!([
                    {"message": "refused"}, {"reason": "FieldValueForbidden"}, {"reason": "FieldValueRequired"},
                    {"messageExpression": "'computed'"}, {"messageExpression": "' '"},
                ]));
                rules.push(rule);
            }
        }
        if !rules.is_empty() {
            schema["x-kubernetes-validations"] = rules.into();
        }
    }

    fn string(&mut self, paired: bool) -> Value {
        let mut schema = json!({"type": "string"});
        let (format, rule) = match self.random.u8(..10) {
            0 => ("date-time", "self.getFullYear() > 2023"),
            1 => ("duration", "self > duration('1m')"),
            2 => ("byte", "size(self) == 2"),
            _ => ("", "self.startsWith('a')"),
        };
        self.sprinkle(&mut schema, 10, json!([
            {"minLength": 1}, {"maxLength": 2}, {"pattern": "^\\w*$"}, {"enum": ["a", "ab", ""]},
            {"anyOf": [{"maxLength": 1}, {"pattern": "b", "minLength": 3}]}, {"not": {"enum": ["ab"]}},
        ]));
        if !format.is_empty() {
            schema = json!({"type": "string", "format": format});
        }
        self.add_rules(&mut schema, paired, &[rule]);
        schema
    }

    fn number(&mut self, paired: bool) -> Value {
        let (name, rule) = self.pick(&[("integer", "6 / self > 1"), ("number", "self < 2.5")]);
        let mut schema = json!({"type": name});
        self.sprinkle(&mut schema, 8, json!([
            {"minimum": 1}, {"minimum": 0.5, "exclusiveMinimum": true}, {"maximum": 3.5},
            {"maximum": 4, "exclusiveMaximum": true}, {"multipleOf": 2}, {"multipleOf": 0.5}, {"enum": [1, 2, 3]},
            {"format": "int32"}, {"oneOf": [{"minimum": 2}, {"multipleOf": 2}]}, {"allOf": [{"minimum": 0}, {"maximum": 3}]},
        ]));
        self.add_rules(&mut schema, paired, &[rule, "self >= oldSelf"]);
        schema
    }

    fn loose(&mut self, paired: bool) -> Value {
        if self.chance(30) {
            return json!({"x-kubernetes-preserve-unknown-fields": true});
        }
        let mut schema = json!({"x-kubernetes-int-or-string": true});
        self.sprinkle(&mut schema, 25, json!([
            {"anyOf": [{"type": "integer"}, {"type": "string"}]}, {"pattern": "^a"}, {"maximum": 3},
        ]));
        self.add_rules(
            &mut schema,
            paired,
            &["type(self) == int", "type(self) == string || self > 1"],
        );
        schema
    }

    fn object(&mut self, depth: u8, paired: bool) -> Value {
        let properties: Map<_, _> = NAMES
            .iter()
            .map(|name| (name.to_string(), self.schema(depth, paired)))
            .collect();
        let is_typed = |schema: &Value| !schema.to_string().contains("preserve");
        let has_visible_fields = properties.values().all(is_typed);
        let mut schema = json!({"type": "object", "properties": properties});
        self.sprinkle(&mut schema, 7, json!([
            {"required": ["a"]}, {"minProperties": 2}, {"maxProperties": 3},
            {"x-kubernetes-preserve-unknown-fields": true}, {"x-kubernetes-embedded-resource": true},
            {"oneOf": [{"required": ["a"]}, {"required": ["b"], "properties": {"a": {"enum": [1, "a"]}}}]},
            {"anyOf": [{"required": ["if"]}, {"properties": {"b": {"maxLength": 1, "maximum": 1, "maxItems": 1}}}]},
            {"allOf": [{"properties": {"a": {"minLength": 1, "minimum": 1, "minItems": 1}}}]},
            {"not": {"required": ["a", "b", "if"]}},
        ]));
        let rules = [
            "has(self.a) || has(self.c__dash__d)",
            "has(self.__if__) == has(oldSelf.__if__)",
            "self.b == self.b",
        ];
        self.add_rules(
            &mut schema,
            paired,
            if has_visible_fields { &rules } else { &[] },
        );
        schema
    }

    fn map(&mut self, depth: u8, paired: bool) -> Value {
        let mut schema = json!({"type": "object", "maxProperties": 3, "additionalProperties": self.typed(depth, paired)});
        self.add_rules(
            &mut schema,
            paired,
            &["'a' in self", "oldSelf.all(key, key in self)"],
        );
        schema
    }

    /// A schema that CEL can see.
    fn typed(&mut self, depth: u8, paired: bool) -> Value {
        loop {
            let schema = self.schema(depth, paired);
            if schema.get("type").is_some() {
                return schema;
            }
        }
    }

    fn list(&mut self, depth: u8, paired: bool) -> Value {
        let mut schema = match self.random.u8(..3) {
            0 => json!({"items": self.typed(depth, false)}),
            1 => {
                json!({"x-kubernetes-list-type": "set", "items": {"type": self.pick(&["string", "integer"]), "maxLength": 2}})
            }
            _ => {
                let mut item = self.object(depth, paired);
                item["properties"]["a"] = json!({"type": "integer"});
                item["properties"]["b"] = json!({"type": "string", "default": "a"});
                item["required"] = json!(["a"]);
                let keys = self.pick(&[json!(["a"]), json!(["a", "b"])]);
                json!({"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": keys, "items": item})
            }
        };
        json_patch::merge(&mut schema, &json!({"type": "array", "maxItems": 3}));
        self.sprinkle(&mut schema, 10, json!([{"minItems": 1}]));
        self.add_rules(
            &mut schema,
            paired,
            &["size(self) < 2", "size(self + oldSelf) < 3"],
        );
        schema
    }
}
