//! A schema's CEL rules must compile, and be cheap enough whatever the object.

use std::collections::HashSet;

use holdfast_cel::{Env, Program, Type};
use holdfast_core::{FieldPath, KubeVersion, Loose};
use serde_json::Value;

use super::costs::Costs;
use super::sizes::Sizes;
use crate::custom::node::{Additional, ListType, Node};
use crate::custom::rules::{cel_type, environment, field_path};
use crate::field_error::{FieldError, Reason};
use crate::place::Place;
use crate::release::Release;

struct Walk<'a> {
    release: &'a Release,
    /// The earlier CRD's expressions, which may use functions that new ones may not yet.
    stored: &'a HashSet<&'a str>,
    costs: Costs,
    faults: &'a mut Vec<FieldError>,
}

/// What the lists and maps above a node mean for its rules.
#[derive(Clone, Copy)]
struct Above<'a> {
    /// How many values one object can have here, if the schema limits that.
    most_values: Option<u64>,
    /// The outermost list whose items can't be paired with earlier ones.
    unpaired: Option<&'a Place<'a>>,
}

pub fn validate(
    root: &Node,
    place: &Place,
    release: &Release,
    stored: &HashSet<&str>,
    is_unchanged: bool,
    faults: &mut Vec<FieldError>,
) {
    let costs = Costs::new(!is_unchanged);
    let mut walk = Walk {
        release,
        stored,
        costs,
        faults,
    };
    walk.visit(
        root,
        Above {
            most_values: Some(1),
            unpaired: None,
        },
        place,
    );
    walk.faults.extend(walk.costs.faults(place));
}

impl Walk<'_> {
    fn visit(&mut self, node: &Node, above: Above, place: &Place) {
        if !node.has_rules {
            return;
        }
        self.rules(node, above, place);
        let most_children = match node.type_name.as_str() {
            "array" => node.item_count.max,
            "object" if !matches!(node.additional, Additional::Unset) => node.property_count.max,
            _ => Some(1),
        };
        let most_values = above
            .most_values
            .zip(most_children)
            .map(|(a, b)| a.saturating_mul(b));
        let below = Above {
            most_values,
            ..above
        };
        for (name, property) in &node.properties {
            self.visit(property, below, &place.field("properties").key(name));
        }
        if let Some(values) = node.values() {
            self.visit(values, below, &place.field("additionalProperties"));
        }
        if let Some(item) = &node.items {
            let is_paired = matches!(node.list_type, ListType::Map(_));
            let unpaired = above.unpaired.or((!is_paired).then_some(place));
            self.visit(
                item,
                Above {
                    most_values,
                    unpaired,
                },
                &place.field("items"),
            );
        }
    }

    fn refuse(&mut self, path: FieldPath, detail: impl Into<String>) {
        self.faults
            .push(FieldError::new(Reason::Invalid, path, detail));
    }

    fn rules(&mut self, node: &Node, above: Above, place: &Place) {
        if node.rules.is_empty() {
            return;
        }
        let list = place.path().field("x-kubernetes-validations");
        let Some(self_type) = cel_type(node, "self") else {
            return self.refuse(
                list,
                "rule declared on schema that does not support validation rules",
            );
        };
        let sizes = Sizes::new(node, self.release);
        let runs = above.most_values.unwrap_or_else(|| sizes.most_values());
        for (index, rule) in node.rules.written.iter().enumerate() {
            let at = |key| list.clone().index(index).field(key);
            if field_path(rule["fieldPath"].text(), node).is_none() {
                self.refuse(at("fieldPath"), "must be a valid path");
            }
            let env = environment(rule, &self_type);
            let Some((program, cost)) =
                self.compile(&env, &rule["rule"], &Type::Bool, &sizes, at("rule"))
            else {
                continue;
            };
            self.costs
                .add(at("rule"), "rule", cost.saturating_mul(runs));
            match (program.uses("oldSelf"), above.unpaired) {
                (true, Some(list)) => {
                    let detail = format!(
                        "oldSelf cannot be used on the uncorrelatable portion of the schema within {list}"
                    );
                    self.refuse(at("rule"), detail);
                }
                (false, _) if rule.get("optionalOldSelf").is_some() => {
                    self.refuse(
                        at("optionalOldSelf"),
                        "may not be set if oldSelf is not used in rule",
                    );
                }
                _ => {}
            }
            if let Some(source) = rule.get("messageExpression")
                && let Some((_, cost)) =
                    self.compile(&env, source, &Type::String, &sizes, at("messageExpression"))
            {
                self.costs
                    .add(at("messageExpression"), "messageExpression", cost);
            }
        }
    }

    fn compile(
        &mut self,
        env: &Env,
        source: &Value,
        result: &Type,
        sizes: &Sizes,
        path: FieldPath,
    ) -> Option<(Program, u64)> {
        let (source, release) = (source.text(), self.release);
        let compiled = env
            .compile_and_estimate(source, &|steps| sizes.at(steps))
            .and_then(|(program, cost)| {
                let is_new = program.since() > KubeVersion::OLDEST && !self.stored.contains(source);
                if is_new && !release.is_at_least(program.since()) {
                    env.clone().on(release.version()).compile(source)?;
                }
                Ok((program, cost))
            });
        match compiled {
            Ok((program, cost)) if program.result_type() == result => return Some((program, cost)),
            Ok(_) => self.refuse(path, format!("cel expression must evaluate to a {result}")),
            Err(cause) => self.refuse(path, format!("compilation failed: {cause}")),
        }
        None
    }
}
