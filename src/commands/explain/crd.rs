//! What a CRD's own rules say about changing a field.

use holdfast_core::{Loose, Object};
use holdfast_policy::PolicySet;
use serde_json::Value;

use super::{Reach, Reason, Subject};

pub fn reasons(set: &PolicySet, subject: &Subject) -> Vec<Reason> {
    let kind = &subject.kind;
    let mut crds = set.crds().iter().rev().map(|it| &it.value);
    let is_its = |crd: &&Value| {
        crd["spec"]["group"] == kind.group && crd["spec"]["names"]["kind"] == kind.kind
    };
    let Some(crd) = crds.find(is_its) else {
        return Vec::new();
    };
    let mut search = Search {
        crd,
        found: Vec::new(),
    };
    let names: Vec<_> = subject.names().collect();
    for version in crd["spec"]["versions"]
        .items()
        .iter()
        .filter(|it| it["name"] == kind.version)
    {
        search.visit(&version["schema"]["openAPIV3Schema"], "", Some(&names));
    }
    search.found
}

struct Search<'a> {
    crd: &'a Value,
    found: Vec<Reason>,
}

impl Search<'_> {
    /// `ahead` is the rest of the way to the field in question, and `None` below it.
    fn visit(&mut self, schema: &Value, path: &str, ahead: Option<&[&str]>) {
        for rule in schema["x-kubernetes-validations"].items() {
            self.found.extend(self.reason(rule, path, ahead));
        }
        if schema["items"].is_object() {
            self.visit(&schema["items"], &format!("{path}[*]"), ahead);
        }
        let next = ahead.and_then(<[_]>::split_first);
        let rest = next.map(|(_, rest)| rest);
        if schema["additionalProperties"].is_object() {
            self.visit(&schema["additionalProperties"], &format!("{path}[*]"), rest);
        }
        for (name, child) in schema["properties"].as_object().into_iter().flatten() {
            if next.is_none_or(|(next, _)| next == name) {
                self.visit(
                    child,
                    format!("{path}.{name}").trim_start_matches('.'),
                    rest,
                );
            }
        }
    }

    fn reason(&self, rule: &Value, path: &str, ahead: Option<&[&str]>) -> Option<Reason> {
        let source = rule["rule"].as_str()?;
        // Only its syntax matters here, so it needs no types.
        let env = holdfast_cel::Env::new().variable("self", holdfast_cel::Type::Dyn);
        let program = env
            .variable("oldSelf", holdfast_cel::Type::Dyn)
            .compile(source)
            .ok()?;
        let is_on_the_way = |read: &Vec<String>| {
            read.iter()
                .zip(ahead.unwrap_or_default())
                .all(|(a, b)| a == b)
        };
        if !program.reads("oldSelf").iter().any(is_on_the_way) {
            return None;
        }
        let bare: String = source.split_whitespace().collect();
        let freezes =
            ahead.is_some() && ["self==oldSelf", "oldSelf==self"].contains(&bare.as_str());
        let message = rule["message"].as_str().map(|it| format!("{it}: "));
        Some(Reason {
            path: if path.is_empty() { "." } else { path }.into(),
            reach: if freezes {
                Reach::Freezes
            } else {
                Reach::Limits
            },
            says: message.unwrap_or_default() + &crate::report::one_line(source.trim()),
            source: format!("the CRD {}", self.crd.name()),
            way_out: freezes.then(|| {
                "delete the object and create it again, or create one with another name".into()
            }),
        })
    }
}
