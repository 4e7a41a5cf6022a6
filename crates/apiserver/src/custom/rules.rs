//! One schema node's `x-kubernetes-validations`, compiled when a value first reaches them.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use holdfast_cel::{Env, Program, Type};
use holdfast_core::{Loose, Step};
use serde_json::Value;

use super::node::{ListType, Node};
use crate::field_error::Reason;

#[derive(Default)]
pub struct Rules {
    pub written: Vec<Value>,
    compiled: OnceLock<Result<Compiled, Refusal>>,
}

pub struct Compiled {
    pub self_type: Type,
    pub rules: Vec<Rule>,
}

pub struct Rule {
    pub program: Program,
    pub message: Option<String>,
    pub message_expression: Option<Program>,
    pub reason: Reason,
    pub field_path: Vec<Step>,
    pub is_transition: bool,
    pub optional_old_self: bool,
}

/// Why the server would refuse the CRD.
pub struct Refusal {
    pub index: usize,
    pub key: &'static str,
    pub cause: String,
}

impl Rules {
    pub fn new(written: &[Value]) -> Self {
        Self {
            written: written.into(),
            compiled: OnceLock::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.written.is_empty()
    }
}

impl Rule {
    /// What stands for the rule in an error.
    pub fn name(&self) -> &str {
        self.message
            .as_deref()
            .unwrap_or(self.program.source().trim())
    }
}

impl Node {
    pub fn compiled_rules(&self) -> &Result<Compiled, Refusal> {
        self.rules.compiled.get_or_init(|| {
            let self_type = cel_type(self, "self").ok_or_else(|| Refusal {
                index: 0,
                key: "rule",
                cause: "rule declared on schema that does not support validation rules".into(),
            })?;
            let compile = |(index, written)| {
                compile(written, self, &self_type).map_err(|(key, cause)| Refusal {
                    index,
                    key,
                    cause,
                })
            };
            let rules = self
                .rules
                .written
                .iter()
                .enumerate()
                .map(compile)
                .collect::<Result<_, _>>()?;
            Ok(Compiled { self_type, rules })
        })
    }
}

/// The variables of a rule and its message.
pub fn environment(written: &Value, self_type: &Type) -> Env {
    let old_type = match written["optionalOldSelf"] == true {
        true => Type::optional(self_type.clone()),
        false => self_type.clone(),
    };
    Env::new()
        .variable("self", self_type.clone())
        .variable("oldSelf", old_type)
}

fn compile(written: &Value, node: &Node, self_type: &Type) -> Result<Rule, (&'static str, String)> {
    let env = environment(written, self_type);
    let expression = |key, result| {
        env.compile_to(written[key].text(), &result)
            .map_err(|error| (key, format!("compilation failed: {error}")))
    };
    let program = expression("rule", Type::Bool)?;
    Ok(Rule {
        is_transition: program.uses("oldSelf"),
        program,
        message: written["message"].as_str().map(|text| text.trim().into()),
        message_expression: (written.get("messageExpression"))
            .map(|_| expression("messageExpression", Type::String))
            .transpose()?,
        reason: match written["reason"].text() {
            "FieldValueRequired" => Reason::Required,
            "FieldValueForbidden" => Reason::Forbidden,
            "FieldValueDuplicate" => Reason::Duplicate,
            _ => Reason::Invalid,
        },
        field_path: field_path(written["fieldPath"].text(), node)
            .ok_or_else(|| ("fieldPath", "must be a valid path".into()))?,
        optional_old_self: written["optionalOldSelf"] == true,
    })
}

/// The type of `self` in a rule on this schema.
pub fn rule_type(schema: &Value) -> Option<Type> {
    cel_type(&Node::root(schema), "self")
}

/// `None` for a node that rules can't see. `name` tells one object type from another.
pub fn cel_type(node: &Node, name: &str) -> Option<Type> {
    let format = node.format.as_ref().map(|format| format.name.as_str());
    Some(match (node.type_name.as_str(), format) {
        _ if node.int_or_string => Type::Dyn,
        ("boolean", _) => Type::Bool,
        ("integer", _) => Type::Int,
        ("number", _) => Type::Double,
        ("string", Some("byte")) => Type::Bytes,
        ("string", Some("duration")) => Type::Duration,
        ("string", Some("date" | "date-time")) => Type::Timestamp,
        ("string", _) => Type::String,
        ("array", _) => {
            let item = cel_type(node.items.as_ref()?, &format!("{name}.@idx"))?;
            match &node.list_type {
                ListType::Atomic => Type::list(item),
                ListType::Set => Type::set(item),
                ListType::Map(keys) => Type::keyed_list(item, keys.clone()),
            }
        }
        ("object", _) => match node.values() {
            Some(values) => Type::map(cel_type(values, &format!("{name}.@elem"))?),
            None => object_type(node, name),
        },
        _ => return None,
    })
}

fn object_type(node: &Node, name: &str) -> Type {
    let typed = |(field, node): (&String, &Node)| {
        Some((field.clone(), cel_type(node, &format!("{name}.{field}"))?))
    };
    let mut fields: BTreeMap<String, Type> = node.properties.iter().filter_map(typed).collect();
    if implies_identity(node) {
        let texts = |names: [&str; 2]| names.map(|name| (name.to_owned(), Type::String));
        let metadata = Type::object(format!("{name}.metadata"), texts(["name", "generateName"]));
        fields.extend(texts(["apiVersion", "kind"]));
        fields.insert("metadata".into(), metadata);
    }
    Type::object(name, fields)
}

/// Whether rules see the server's own `apiVersion`, `kind` and names in place of the schema's.
pub fn implies_identity(node: &Node) -> bool {
    let declares = |node: &Node, names: [&str; 2]| {
        names.iter().all(|name| node.properties.contains_key(*name))
    };
    let metadata = node.properties.get("metadata");
    node.is_resource
        && !(declares(node, ["apiVersion", "kind"])
            && metadata.is_some_and(|it| declares(it, ["name", "generateName"])))
}

/// Reads a path such as `.a['b.c']`, which must lead to something in the schema.
pub fn field_path(mut text: &str, mut node: &Node) -> Option<Vec<Step>> {
    let mut steps = Vec::new();
    while !text.is_empty() {
        let (name, rest) = match text.strip_prefix("['") {
            Some(quoted) => {
                let (name, rest) = quoted.split_once("']")?;
                (name.replace("\\'", "'").replace("\\\\", "\\"), rest)
            }
            None => {
                let plain = text.strip_prefix('.')?;
                let (name, rest) = plain.split_at(plain.find(['.', '[']).unwrap_or(plain.len()));
                (name.to_owned(), rest)
            }
        };
        let is_field = node.properties.contains_key(&name);
        // The server puts a dot before the path, even if it starts with a key: `spec.labels.[a]`.
        if steps.is_empty() && !is_field {
            steps.push(Step::Field(String::new()));
        }
        (node, text) = (node.member(&name)?, rest);
        steps.push(if is_field {
            Step::Field(name)
        } else {
            Step::Key(name)
        });
    }
    Some(steps)
}
