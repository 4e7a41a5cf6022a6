//! What to tell an author about a hole: the writes that use it, and the FieldPolicy that closes it.

use std::collections::BTreeMap;

use holdfast_cel::quote;
use holdfast_core::{Loose, Object, Pattern, Problem, Segment};
use serde_json::{Value, json};

use super::bypass::{Bypassed, Hole};
use super::sample::{Hop, pointer};
use crate::PolicySet;

impl Hole<'_> {
    /// It stands at the first of the rules.
    pub fn problem(&self) -> Problem {
        let named = |it: &Bypassed| {
            let rule: Vec<_> = it.rule["rule"].text().split_whitespace().collect();
            format!("`{}` on {}", rule.join(" "), pattern(&it.hops))
        };
        let (rules, they) = match &self.rules.iter().map(named).collect::<Vec<_>>()[..] {
            [others @ .., last] if !others.is_empty() => {
                (format!("rules {} and {last}", others.join(", ")), "they do")
            }
            only => (format!("rule {}", only.concat()), "it does"),
        };
        let how = if self.removal.by_null {
            "set to null"
        } else {
            "removed"
        };
        let with = match self
            .removal
            .with
            .iter()
            .map(ToString::to_string)
            .collect::<Vec<_>>()
            .join(" and ")
        {
            none if none.is_empty() => none,
            others => format!(", by writes that also change {others}"),
        };
        let message = format!(
            "the {rules} can be bypassed: {they} not run when {} is {how} and added again{with}",
            pattern(&self.hops)
        );
        self.crd.problem(&self.rules[0].place, message)
    }

    /// `NAME` is an object, and `NEW` the value that the rule would have refused.
    pub fn writes(&self) -> [String; 2] {
        let path = Value::from(pointer(&self.hops));
        let take = match self.removal.by_null {
            true => format!(r#"[{{"op":"replace","path":{path},"value":null}}]"#),
            false => format!(r#"[{{"op":"remove","path":{path}}}]"#),
        };
        let put = format!(r#"[{{"op":"add","path":{path},"value":NEW}}]"#);
        let resource = shell_word(self.crd.value.name());
        let status = if self.through_status {
            " --subresource=status"
        } else {
            ""
        };
        [take, put].map(|patch| {
            format!(
                "kubectl patch {resource} NAME{status} --type=json -p {}",
                shell_word(&patch)
            )
        })
    }
}

impl Bypassed<'_> {
    /// It keeps the field in place, so that the CRD's own rule always runs.
    fn entry(&self) -> Value {
        let paired_by_path = |hop: &Hop| match hop {
            Hop::Field(_) => true,
            Hop::Items(keys) => keys.iter().all(|key| is_plain(key)),
            Hop::Values => false,
        };
        let (named, rest) = self.hops.split_at(
            self.hops
                .iter()
                .take_while(|hop| paired_by_path(hop))
                .count(),
        );
        let path = pattern(named);
        let field = pattern(&self.hops);
        let message = format!("{} may not be removed once set", field.last_name());
        if path.to_string().parse() != Ok(path.clone()) {
            return json!({"path": ".", "rule": kept(&self.hops, "oldSelf", "self"), "message": message});
        }
        let compact: String = self.rule["rule"].text().split_whitespace().collect();
        let frozen = matches!(compact.as_str(), "self==oldSelf" | "oldSelf==self")
            && compares_as_json(self.schema);
        match rest {
            [] => {
                json!({"path": path.to_string(), "change": if frozen { "SetOnce" } else { "NoRemoval" }})
            }
            _ => {
                json!({"path": path.to_string(), "rule": kept(rest, "oldSelf", "self"), "message": message})
            }
        }
    }
}

/// One for each CRD, named after it.
pub fn policies(set: &PolicySet, holes: &[Hole]) -> Vec<Value> {
    let mut by_crd = BTreeMap::<_, (&Value, Vec<Value>)>::new();
    for hole in holes {
        let crd = &hole.crd.value;
        let (_, fields) = by_crd
            .entry(crd.name())
            .or_insert((&crd["spec"], Vec::new()));
        for entry in hole.rules.iter().map(Bypassed::entry) {
            if !fields.contains(&entry) {
                fields.push(entry);
            }
        }
    }
    let policy = |(name, (spec, fields)): (&str, (&Value, Vec<Value>))| {
        // The policy of an earlier run may be loaded already.
        let mut names = [name.to_owned()]
            .into_iter()
            .chain((2..).map(|n| format!("{name}-{n}")));
        let name = names.find(|name| set.field_policies().iter().all(|it| it.name != *name));
        let target = json!({"group": spec["group"], "kind": spec["names"]["kind"], "resource": spec["names"]["plural"]});
        json!({
            "apiVersion": "holdfast.dev/v1alpha1",
            "kind": "FieldPolicy",
            "metadata": {"name": name},
            "spec": {"match": target, "fields": fields},
        })
    };
    by_crd.into_iter().map(policy).collect()
}

/// Whether `==` in a CRD's rule is plain equality here: no list is a set, and no text is a time.
fn compares_as_json(schema: &Value) -> bool {
    let properties = schema["properties"]
        .as_object()
        .into_iter()
        .flat_map(|it| it.values());
    let mut below = properties
        .chain(schema.get("items"))
        .chain(schema.get("additionalProperties"));
    !matches!(schema["x-kubernetes-list-type"].text(), "set" | "map")
        && !matches!(schema["format"].text(), "date-time" | "duration")
        && below.all(compares_as_json)
}

/// CEL that holds unless the field at the end of `hops` is gone from an item that is still there.
fn kept(hops: &[Hop], old: &str, new: &str) -> String {
    let fields = hops.iter().map_while(|hop| match hop {
        Hop::Field(name) => Some(format!("[?{}]", quote(name))),
        Hop::Items(_) | Hop::Values => None,
    });
    let fields: Vec<_> = fields.collect();
    let reach = |from: &str, absent: &str| match fields.concat() {
        way if way.is_empty() => from.to_owned(),
        way => format!("{from}{way}.orValue({absent})"),
    };
    let [before, after, key] =
        ["before", "after", "key"].map(|name| format!("{name}{}", hops.len()));
    match hops.get(fields.len()..).unwrap_or_default() {
        [Hop::Items(keys), rest @ ..] => {
            let differs = keys
                .iter()
                .map(|key| format!("{before}[?{key}] != {after}[?{key}] || ", key = quote(key)));
            let test = differs.collect::<String>() + &kept(rest, &before, &after);
            format!(
                "{}.all({before}, {}.all({after}, {test}))",
                reach(old, "[]"),
                reach(new, "[]")
            )
        }
        [_, rest @ ..] => {
            let entries = reach(new, "{}");
            let test = kept(rest, &before, &format!("{entries}[{key}]"));
            format!(
                "{}.all({key}, {before}, !({key} in {entries}) || {test})",
                reach(old, "{}")
            )
        }
        [] => format!(
            "{} == null || {} != null",
            reach(old, "null"),
            reach(new, "null")
        ),
    }
}

fn pattern(hops: &[Hop]) -> Pattern {
    let segment = |hop: &Hop| match hop {
        Hop::Field(name) if is_plain(name) => Segment::Field(name.clone()),
        Hop::Field(name) => Segment::Key(name.clone()),
        Hop::Items(keys) if keys.iter().all(|key| is_plain(key)) => {
            Segment::KeyedItems(keys.join(","))
        }
        Hop::Items(_) | Hop::Values => Segment::AllItems,
    };
    Pattern(hops.iter().map(segment).collect())
}

fn is_plain(name: &str) -> bool {
    name.starts_with(char::is_alphabetic)
        && name
            .chars()
            .all(|c| c.is_alphanumeric() || "_-".contains(c))
}

fn shell_word(text: &str) -> String {
    match text
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || ".-".contains(c))
    {
        true => text.into(),
        false => format!("'{}'", text.replace('\'', r"'\''")),
    }
}
