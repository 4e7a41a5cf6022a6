//! What a CRD's new schema breaks in the objects that are stored already.

use holdfast_cel::{Env, Type};
use holdfast_core::{FieldPath, Loose, Step, Violation};
use serde_json::Value;

use crate::report::{Finding, count};

/// An operator's upgrade can tighten hundreds of fields.
const MOST_SHOWN: usize = 20;

const UPPER_BOUNDS: [&str; 4] = ["maximum", "maxLength", "maxItems", "maxProperties"];
const LOWER_BOUNDS: [&str; 4] = ["minimum", "minLength", "minItems", "minProperties"];
/// Any new value of these may refuse what the earlier one took.
const CONSTRAINTS: [&str; 9] = [
    "pattern",
    "format",
    "multipleOf",
    "exclusiveMaximum",
    "exclusiveMinimum",
    "oneOf",
    "allOf",
    "not",
    "x-kubernetes-list-map-keys",
];

pub struct Break {
    pub version: String,
    /// The field in an object, with `None` for every item or value. Empty for the whole version.
    field: Vec<Option<String>>,
    /// The place in the new CRD.
    place: FieldPath,
    what: String,
    /// Every object is hit, whatever it holds.
    pub hits_all: bool,
    /// How many live objects it hits, if a cluster was asked.
    pub hits: Option<usize>,
}

impl Break {
    /// Whether the violation, of a stored object under the new schema, is this break's doing.
    pub fn causes(&self, violation: &Violation) -> bool {
        let steps = violation.field.as_ref().map_or(&[][..], |it| &it.0);
        let fits = |(name, step): (&Option<String>, &Step)| match (name, step) {
            (None, _) => true,
            (Some(name), Step::Field(other) | Step::Key(other)) => name == other,
            (Some(_), Step::Index(_)) => false,
        };
        steps.len() >= self.field.len() && self.field.iter().zip(steps).all(fits)
    }

    fn warning(&self) -> Violation {
        let mut message = self.version.clone();
        for (position, name) in self.field.iter().enumerate() {
            match name {
                Some(name) => message.extend([if position == 0 { " " } else { "." }, name]),
                None => message.push_str("[*]"),
            }
        }
        message.extend([" ", &self.what]);
        if let Some(hits) = self.hits {
            message += &format!("; this hits {} in the cluster", count(hits, "object"));
        }
        Finding::own(Some(self.place.clone()), message)
    }
}

/// Those that hit the most live objects come first.
pub fn warnings(mut breaks: Vec<Break>) -> Vec<Violation> {
    breaks.sort_by_key(|it| std::cmp::Reverse(it.hits));
    let mut warnings: Vec<_> = breaks.iter().take(MOST_SHOWN).map(Break::warning).collect();
    if let more @ 1.. = breaks.len() - warnings.len() {
        let message = format!(
            "{} may break stored objects too",
            count(more, "more change")
        );
        warnings.push(Finding::own(Some(versions_path()), message));
    }
    warnings
}

fn versions_path() -> FieldPath {
    FieldPath::of_fields(&["spec", "versions"])
}

pub fn breaks(old: &Value, new: &Value) -> Vec<Break> {
    let mut breaks = Vec::new();
    for before in old["spec"]["versions"].items() {
        let Some(version) = before["name"].as_str().filter(|_| before["served"] == true) else {
            continue;
        };
        let mut versions = new["spec"]["versions"].items().iter().enumerate();
        let found = versions.find(|(_, it)| it["name"] == version && it["served"] == true);
        let Some((index, after)) = found else {
            breaks.push(Break {
                version: version.into(),
                field: Vec::new(),
                place: versions_path(),
                what: "is no longer served, so whatever reads or writes it fails".into(),
                hits_all: true,
                hits: None,
            });
            continue;
        };
        let mut comparison = Comparison {
            version,
            field: Vec::new(),
            breaks: &mut breaks,
        };
        let place = versions_path().index(index).field("schema");
        let [before, after] = [before, after].map(|it| &it["schema"]["openAPIV3Schema"]);
        comparison.compare(before, after, place.field("openAPIV3Schema"));
    }
    breaks
}

struct Comparison<'a> {
    version: &'a str,
    field: Vec<Option<String>>,
    breaks: &'a mut Vec<Break>,
}

impl Comparison<'_> {
    fn add(&mut self, place: FieldPath, what: String) {
        self.breaks.push(Break {
            version: self.version.into(),
            field: self.field.clone(),
            place,
            what,
            hits_all: false,
            hits: None,
        });
    }

    fn within(&mut self, name: Option<&str>, visit: impl FnOnce(&mut Self)) {
        self.field.push(name.map(String::from));
        visit(self);
        self.field.pop();
    }

    fn compare(&mut self, old: &Value, new: &Value, place: FieldPath) {
        if old == new || !old.is_object() || !new.is_object() {
            return;
        }
        let (was, now) = (type_of(old), type_of(new));
        if !takes(now, was) {
            let what = format!("changes from {was} to {now}, so stored values no longer fit");
            return self.add(place.field("type"), what);
        }
        let narrowed = narrowed(old, new);
        if let Some(first) = narrowed.first() {
            let by = narrowed.join(", ");
            let what = format!("is narrowed by {by}, so stored values may no longer be valid");
            self.add(place.clone().field(first), what);
        }
        for name in new["required"].texts() {
            let is_filled = !new["properties"][name]["default"].is_null();
            if !is_filled && !old["required"].items().iter().any(|it| it == name) {
                let what = "is newly required, so stored objects without it are no longer valid";
                let place = place.clone().field("required");
                self.within(Some(name), |it| it.add(place, what.into()));
            }
        }
        self.compare_fields(old, new, &place);
        for key in ["items", "additionalProperties"] {
            let place = place.clone().field(key);
            self.within(None, |it| it.compare(&old[key], &new[key], place));
        }
    }

    fn compare_fields(&mut self, old: &Value, new: &Value, place: &FieldPath) {
        let keeps_any = |schema: &Value| {
            schema["x-kubernetes-preserve-unknown-fields"] == true
                || !matches!(
                    schema["additionalProperties"],
                    Value::Null | Value::Bool(false)
                )
        };
        if keeps_any(old) && !keeps_any(new) {
            let what = "keeps only the fields that it names, so stored objects lose the others";
            self.add(place.clone(), what.into());
        }
        for (name, before) in old["properties"].as_object().into_iter().flatten() {
            let is_always_kept =
                self.field.is_empty() && matches!(&**name, "apiVersion" | "kind" | "metadata");
            let place = place.clone().field("properties");
            self.within(Some(name), |it| match new["properties"].get(name) {
                Some(after) => it.compare(before, after, place.field(name)),
                None if keeps_any(new) || is_always_kept => {}
                None => it.add(place, "is removed, so stored objects lose its value".into()),
            });
        }
    }
}

fn type_of(schema: &Value) -> &str {
    match schema["type"].as_str() {
        _ if schema["x-kubernetes-int-or-string"] == true => "integer or string",
        Some(name) => name,
        None => "any type",
    }
}

fn takes(wide: &str, narrow: &str) -> bool {
    wide == narrow
        || matches!(
            (wide, narrow),
            ("any type", _) | ("number", "integer") | ("integer or string", "integer" | "string")
        )
}

/// The keywords by which the new schema refuses a value that the old one took.
fn narrowed(old: &Value, new: &Value) -> Vec<&'static str> {
    let tightens = |key: &str, is_tighter: fn(f64, f64) -> bool| {
        let (was, now) = (old[key].as_f64(), new[key].as_f64());
        now.is_some_and(|now| was.is_none_or(|was| is_tighter(now, was)))
    };
    let upper = UPPER_BOUNDS.map(|key| (key, tightens(key, |now, was| now < was)));
    let lower = LOWER_BOUNDS.map(|key| {
        let is_vacuous = key != "minimum" && new[key] == 0;
        (key, !is_vacuous && tightens(key, |now, was| now > was))
    });
    let is_set = |value: &Value| !matches!(value, Value::Null | Value::Bool(false));
    let constraints = CONSTRAINTS.map(|key| (key, is_set(&new[key]) && new[key] != old[key]));
    let (allowed, were_allowed) = (new["enum"].items(), old["enum"].items());
    let loses_a_value = !allowed.is_empty()
        && (were_allowed.is_empty() || were_allowed.iter().any(|it| !allowed.contains(it)));
    let rules = "x-kubernetes-validations";
    // A transition rule says nothing about a value that stands still.
    let is_new = |rule: &Value| {
        !old[rules]
            .items()
            .iter()
            .any(|it| it["rule"] == rule["rule"])
            && rule["rule"].as_str().is_some_and(|it| !reads_old_self(it))
    };
    let list = "x-kubernetes-list-type";
    let others = [
        ("enum", loses_a_value),
        (
            "nullable",
            is_set(&old["nullable"]) && !is_set(&new["nullable"]),
        ),
        (rules, new[rules].items().iter().any(is_new)),
        (
            list,
            new[list] != old[list] && (new[list] == "set" || new[list] == "map"),
        ),
    ];
    let all = [&upper[..], &lower, &constraints, &others].concat();
    all.into_iter().filter(|it| it.1).map(|it| it.0).collect()
}

fn reads_old_self(rule: &str) -> bool {
    let env = Env::new().variable("self", Type::Dyn);
    let program = env.variable("oldSelf", Type::Dyn).compile(rule);
    program.is_ok_and(|it| it.uses("oldSelf"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn crd(spec: Value) -> Value {
        let schema = json!({"type": "object", "properties": {"spec": spec}});
        json!({"spec": {"versions": [{"name": "v1", "served": true, "schema": {"openAPIV3Schema": schema}}]}})
    }

    fn said(old: Value, new: Value) -> Vec<String> {
        let warnings = warnings(breaks(&crd(old), &crd(new))).into_iter();
        let cause = |it: Violation| it.message.split(", so").next().unwrap().to_owned();
        warnings.map(cause).collect()
    }

    #[test]
    fn tightening_is_named_and_its_reverse_is_not() {
        let object = |fields: Value| json!({"type": "object", "properties": fields});
        let list = |item: Value| json!({"type": "array", "items": item});
        for (wide, narrow, expected) in [
            (
                list(json!({"type": "number"})),
                list(json!({"type": "integer"})),
                "v1 spec[*] changes from number to integer",
            ),
            (
                object(json!({"a": {"type": "string"}})),
                object(json!({})),
                "v1 spec.a is removed",
            ),
            (
                json!({"type": "object"}),
                json!({"type": "object", "required": ["a"]}),
                "v1 spec.a is newly required",
            ),
            (
                json!({"type": "string", "maxLength": 9, "enum": ["a", "b"]}),
                json!({"type": "string", "maxLength": 8, "enum": ["a"], "pattern": "a"}),
                "v1 spec is narrowed by maxLength, pattern, enum",
            ),
            (
                json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true}),
                json!({"type": "object"}),
                "v1 spec keeps only the fields that it names",
            ),
        ] {
            assert_eq!(said(wide.clone(), narrow.clone()), [expected]);
            assert_eq!(said(narrow, wide), [""; 0]);
        }
    }

    #[test]
    fn a_required_field_with_a_default_breaks_nothing() {
        let new = json!({"type": "object", "required": ["a"], "properties": {"a": {"default": 1}}});
        assert_eq!(said(json!({"type": "object"}), new), [""; 0]);
    }
}
