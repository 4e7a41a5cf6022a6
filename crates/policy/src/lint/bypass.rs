//! A CRD's transition rules that two writes get around.
//!
//! The server runs such a rule only if its field is in both the old and the new object. So it can
//! be bypassed wherever the field, or a parent, may be removed and added again. Whether another
//! rule forbids that is found by trying it on made-up objects.

use holdfast_apiserver as apiserver;
use holdfast_cel::{self as cel, Budget, Env, Program, Type, Value};
use holdfast_core::{FieldPath, Loose, Object, Problem};
use holdfast_yaml::Document;
use serde_json::Value as Json;

use super::guard::Guard;
use super::sample::{Hop, is_required, pointer, sample};
use super::variants::{Sibling, forms};
use crate::PolicySet;

/// A field that can be taken away and put back, and the rules that this gets around.
pub struct Hole<'a> {
    pub crd: &'a Document,
    pub hops: Vec<Hop>,
    pub removal: Removal,
    pub through_status: bool,
    pub rules: Vec<Bypassed<'a>>,
}

pub struct Removal {
    /// The field can't be left out, but it can be null.
    pub by_null: bool,
    /// The other fields that the two writes must change too.
    pub with: Vec<FieldPath>,
}

pub struct Bypassed<'a> {
    /// Where the rule stands in the CRD.
    pub place: FieldPath,
    pub rule: &'a Json,
    /// The schema that holds the rule, and the way to it.
    pub schema: &'a Json,
    pub hops: Vec<Hop>,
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
        let versions = crd.value["spec"]["versions"].items().iter().enumerate();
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
            let keys = schema["x-kubernetes-list-map-keys"]
                .items()
                .iter()
                .map(|key| key.text().into());
            enter(
                Hop::Items(keys.collect()),
                &schema["items"],
                place.clone().field("items"),
            );
        }
        self.levels.pop();
    }

    fn compile(&mut self, schema: &'a Json, place: &FieldPath) -> Level<'a> {
        let written = schema["x-kubernetes-validations"].items();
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
            match env.compile_to(written["rule"].text(), &Type::Bool) {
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
            let Some((removable, removal)) =
                within_item.find_map(|depth| Some((depth, self.removal(depth, &whole)?)))
            else {
                continue;
            };
            let bypassed = Bypassed {
                place: rule.place.clone(),
                rule: rule.written,
                schema: level.schema,
                hops: self.hops.clone(),
            };
            let (hops, through_status) = (&self.hops[..removable], self.through_status());
            // Another version, or another copy of the CRD, may have the same hole.
            let is_same =
                |it: &&mut Hole| it.hops == hops && it.crd.value.name() == self.crd.value.name();
            match self.found.holes.iter_mut().find(is_same) {
                Some(hole)
                    if hole.rules.iter().any(|it| {
                        it.hops == self.hops && it.rule["rule"] == rule.written["rule"]
                    }) => {}
                Some(hole) => hole.rules.push(bypassed),
                None => self.found.holes.push(Hole {
                    crd: self.crd,
                    hops: hops.into(),
                    removal,
                    through_status,
                    rules: vec![bypassed],
                }),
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

    /// How the field at `depth` can be taken away and put back, if it can.
    fn removal(&self, depth: usize, whole: &Json) -> Option<Removal> {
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
        let guard = Guard {
            set: self.set,
            crd: &self.crd.value["spec"],
            version: self.version["name"].text(),
            through_status: self.through_status(),
        };
        let possible =
            |old: &Json, new: &Json| !self.crd_forbids(depth, old, new) && !guard.forbids(old, new);
        let siblings = self.siblings(depth);
        let forms = forms(whole, &siblings);
        let pairs = forms.iter().flat_map(|a| forms.iter().map(move |b| (a, b)));
        let mut pairs: Vec<_> = pairs
            .filter_map(|(a, b)| Some((a.changes(b, &siblings)?, a, b)))
            .collect();
        pairs.sort_by_key(|(with, ..)| with.len());
        pairs.into_iter().find_map(|(with, whole, other)| {
            let (whole, mut without) = (&whole.object, other.object.clone());
            let parent = without.pointer_mut(&pointer(&self.hops[..depth - 1]))?;
            parent.as_object_mut()?.remove(name);
            (possible(whole, &without) && possible(&without, whole)).then_some(Removal {
                by_null: stays,
                with,
            })
        })
    }

    /// The other fields of the rules that read the field at `depth`.
    fn siblings(&self, depth: usize) -> Vec<Sibling<'a>> {
        let mut siblings: Vec<Sibling<'a>> = Vec::new();
        for (above, level) in self.levels[..depth].iter().enumerate() {
            let rules = level
                .rules
                .iter()
                .filter(|it| reads(&it.program, &self.hops[above..depth]));
            for sibling in rules.flat_map(|it| {
                Sibling::all_of(&it.program, &self.hops[..above], level.schema, &self.hops)
            }) {
                if siblings.iter().all(|it| it.hops() != sibling.hops()) {
                    siblings.push(sibling);
                }
            }
        }
        siblings
    }

    /// A rule above the field that reads it and does not pass counts as a guard, whatever the cause, so
    /// that a sound CRD is never blamed. Any other rule counts if it is the write that it objects to.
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
                level.rules.iter().any(|rule| {
                    !rule.passes(&old, &new)
                        && (reads(&rule.program, way) || rule.passes(&old, &old))
                })
            })
    }
}

impl Rule<'_> {
    fn passes<'v>(&'v self, old: &Value<'v>, new: &Value<'v>) -> bool {
        let old = match self.optional_old_self {
            true => Value::optional(Some(old.clone())),
            false => old.clone(),
        };
        matches!(
            self.program.eval(&[new.clone(), old], &Budget::default()),
            Ok(Value::Bool(true))
        )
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
