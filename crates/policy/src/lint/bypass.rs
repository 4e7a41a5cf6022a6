//! A CRD's transition rules that two writes get around.
//!
//! The server runs such a rule only if its field is in both the old and the new object. So it can
//! be bypassed wherever the field, or a parent, may be removed and added again. Whether another
//! rule forbids that is found by trying it on a made-up object.

use holdfast_apiserver as apiserver;
use holdfast_cel::{self as cel, Budget, Env, Program, Type, Value};
use holdfast_core::{FieldPath, Problem};
use holdfast_yaml::Document;
use serde_json::Value as Json;

use super::guard::Guard;
use super::kinds::{items, text};
use super::sample::{Hop, is_required, pointer, sample};
use crate::PolicySet;

pub struct Hole<'a> {
    pub crd: &'a Document,
    /// Where the rule stands in the CRD.
    pub place: FieldPath,
    pub rule: &'a Json,
    /// The schema that holds the rule, and the way to it.
    pub schema: &'a Json,
    pub hops: Vec<Hop>,
    /// How many of the hops lead to the field that can be taken away.
    pub removable: usize,
    /// The field can't be left out, but it can be null.
    pub by_null: bool,
    pub through_status: bool,
}

struct Level<'a> {
    schema: &'a Json,
    self_type: Type,
    rules: Vec<Rule<'a>>,
}

struct Rule<'a> {
    written: &'a Json,
    place: FieldPath,
    program: Program,
    optional_old_self: bool,
}

struct Search<'a, 'f> {
    set: &'a PolicySet,
    crd: &'a Document,
    version: &'a Json,
    /// From the root to the current schema, with a hop between every two.
    levels: Vec<Level<'a>>,
    hops: Vec<Hop>,
    found: &'f mut Found<'a>,
}

#[derive(Default)]
pub struct Found<'a> {
    pub holes: Vec<Hole<'a>>,
    /// Rules that the server would refuse.
    pub problems: Vec<Problem>,
}

pub fn search(set: &PolicySet) -> Found<'_> {
    let mut found = Found::default();
    for crd in set.crds() {
        let versions = items(&crd.value["spec"]["versions"]).iter().enumerate();
        for (index, version) in versions.filter(|(_, version)| version["served"] == true) {
            let place = FieldPath::of_fields(&["spec", "versions"])
                .index(index)
                .field("schema")
                .field("openAPIV3Schema");
            let mut search = Search {
                set,
                crd,
                version,
                levels: Vec::new(),
                hops: Vec::new(),
                found: &mut found,
            };
            search.visit(&version["schema"]["openAPIV3Schema"], &place);
        }
    }
    found
}

impl<'a> Search<'a, '_> {
    fn visit(&mut self, schema: &'a Json, place: &FieldPath) {
        let level = self.compile(schema, place);
        self.levels.push(level);
        self.examine();
        let mut enter = |hop, child: &'a Json, place: FieldPath| {
            self.hops.push(hop);
            self.visit(child, &place);
            self.hops.pop();
        };
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            enter(
                Hop::Field(name.clone()),
                property,
                place.clone().field("properties").field(name),
            );
        }
        if let Some(values) = schema.get("additionalProperties") {
            enter(
                Hop::Values,
                values,
                place.clone().field("additionalProperties"),
            );
        }
        // In any other list the server refuses a transition rule.
        if schema["x-kubernetes-list-type"] == "map" {
            let keys = items(&schema["x-kubernetes-list-map-keys"])
                .iter()
                .map(|key| text(key).into());
            enter(
                Hop::Items(keys.collect()),
                &schema["items"],
                place.clone().field("items"),
            );
        }
        self.levels.pop();
    }

    fn compile(&mut self, schema: &'a Json, place: &FieldPath) -> Level<'a> {
        let written = items(&schema["x-kubernetes-validations"]);
        let self_type = written
            .first()
            .and_then(|_| apiserver::rule_type(schema))
            .unwrap_or(Type::Dyn);
        let mut rules = Vec::new();
        for (index, written) in written.iter().enumerate() {
            let place = place
                .clone()
                .field("x-kubernetes-validations")
                .index(index)
                .field("rule");
            let optional_old_self = written["optionalOldSelf"] == true;
            let old_type = if optional_old_self {
                Type::optional(self_type.clone())
            } else {
                self_type.clone()
            };
            let env = Env::new()
                .variable("self", self_type.clone())
                .variable("oldSelf", old_type);
            match env.compile_to(text(&written["rule"]), &Type::Bool) {
                Ok(program) => rules.push(Rule {
                    written,
                    place,
                    program,
                    optional_old_self,
                }),
                Err(cause) => self.found.problems.push(
                    self.crd
                        .problem(&place, format!("the server refuses this rule: {cause}")),
                ),
            }
        }
        Level {
            schema,
            self_type,
            rules,
        }
    }

    /// With `optionalOldSelf`, the author has said what happens without an earlier value.
    fn examine(&mut self) {
        let Some(level) = self.levels.last() else {
            return;
        };
        for rule in level
            .rules
            .iter()
            .filter(|rule| !rule.optional_old_self && rule.program.uses("oldSelf"))
        {
            let whole = self.object_for(rule);
            // An item that is removed and added again is another item, so only what lies in it counts.
            let mut within_item = (1..=self.hops.len())
                .rev()
                .take_while(|depth| matches!(self.hops[depth - 1], Hop::Field(_)));
            let Some((removable, by_null)) =
                within_item.find_map(|depth| Some((depth, self.removal(depth, &whole)?)))
            else {
                continue;
            };
            let mut of_this_crd = self
                .found
                .holes
                .iter()
                .rev()
                .take_while(|hole| std::ptr::eq(hole.crd, self.crd));
            if !of_this_crd.any(|hole| hole.hops == self.hops && hole.rule == rule.written) {
                self.found.holes.push(Hole {
                    crd: self.crd,
                    place: rule.place.clone(),
                    rule: rule.written,
                    schema: level.schema,
                    hops: self.hops.clone(),
                    removable,
                    by_null,
                    through_status: self.through_status(),
                });
            }
        }
    }

    fn through_status(&self) -> bool {
        self.hops.first() == Some(&Hop::Field("status".into()))
            && self.version["subresources"]["status"].is_object()
    }

    /// One that has the rule's field, and all that the rule reads of it.
    fn object_for(&self, rule: &Rule) -> Json {
        let own = self.hops.iter().filter_map(|hop| match hop {
            Hop::Field(name) => Some(name.clone()),
            Hop::Items(_) | Hop::Values => None,
        });
        let below = |read: &Vec<String>| {
            own.clone()
                .chain(read.iter().map(|name| cel::unescape(name).into()))
                .collect()
        };
        let paths: Vec<Vec<_>> = rule.program.reads("oldSelf").iter().map(below).collect();
        sample(
            self.levels[0].schema,
            &paths.iter().map(Vec::as_slice).collect::<Vec<_>>(),
        )
    }

    /// If the field at `depth` can be taken away and put back: whether it takes a null.
    fn removal(&self, depth: usize, whole: &Json) -> Option<bool> {
        let Hop::Field(name) = &self.hops[depth - 1] else {
            return None;
        };
        let (parent, field) = (self.levels[depth - 1].schema, self.levels[depth].schema);
        let all_needed = parent["minProperties"].as_u64()
            >= parent["properties"].as_object().map(|it| it.len() as u64);
        let stays = is_required(parent, name) || field.get("default").is_some() || all_needed;
        if stays && field["nullable"] != true
            || depth == 1 && matches!(name.as_str(), "apiVersion" | "kind" | "metadata")
        {
            return None;
        }
        let mut without = whole.clone();
        without
            .pointer_mut(&pointer(&self.hops[..depth - 1]))?
            .as_object_mut()?
            .remove(name);
        let guard = Guard {
            set: self.set,
            crd: &self.crd.value["spec"],
            version: text(&self.version["name"]),
            through_status: self.through_status(),
        };
        let possible = |old, new| !self.crd_forbids(depth, old, new) && !guard.forbids(old, new);
        (possible(whole, &without) && possible(&without, whole)).then_some(stays)
    }

    /// A rule above the field that reads it and does not pass counts as a guard, whatever the
    /// cause, so that a sound CRD is never blamed.
    fn crd_forbids(&self, depth: usize, old: &Json, new: &Json) -> bool {
        self.levels[..depth]
            .iter()
            .enumerate()
            .any(|(above, level)| {
                let (place, way) = (pointer(&self.hops[..above]), &self.hops[above..depth]);
                let [old, new] = [old, new].map(|it| {
                    it.pointer(&place)
                        .map_or(Value::Null, |it| Value::typed(it, &level.self_type))
                });
                level
                    .rules
                    .iter()
                    .filter(|rule| reads(&rule.program, way))
                    .any(|rule| {
                        let old = if rule.optional_old_self {
                            Value::optional(Some(old.clone()))
                        } else {
                            old.clone()
                        };
                        !matches!(
                            rule.program.eval(&[new.clone(), old], &Budget::default()),
                            Ok(Value::Bool(true))
                        )
                    })
            })
    }
}

/// Whether the rule can see what lies along the way.
fn reads(program: &Program, way: &[Hop]) -> bool {
    let follows = |(name, hop): (&String, &Hop)| match hop {
        Hop::Field(field) => cel::unescape(name) == *field,
        Hop::Items(_) | Hop::Values => true,
    };
    let mut paths = program
        .reads("self")
        .into_iter()
        .chain(program.reads("oldSelf"));
    paths.any(|path| path.iter().zip(way).all(follows))
}
