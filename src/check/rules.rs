//! The rules for each group of objects. Groups that see the same CRDs and policies share one set.

use std::ops::Index;
use std::path::Path;

use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};
use holdfast_apiserver::Schemas;
use holdfast_core::{FieldPath, Gvk, Object, Problem};
use holdfast_policy::PolicySet;
use holdfast_source as source;
use holdfast_yaml::{Document, Parsed};
use rayon::prelude::*;
use serde_json::Value;

use super::Options;
use super::catalog::{Catalog, Copies, Form, Forms, View};
use super::side::{Group, Item, Side};
use crate::load;
use crate::report::Report;

const DEFAULT_PACKS: &[&str] = &["openmcp", "aws", "kubernetes"];
const CRD: &str = "CustomResourceDefinition";

pub fn is_crd(kind: &Gvk) -> bool {
    kind.kind == CRD && kind.group == "apiextensions.k8s.io"
}

pub fn is_field_policy(object: &Value) -> bool {
    object.kind() == "FieldPolicy" && object.api_version().starts_with("holdfast.dev/")
}

/// Why a cluster would refuse this FieldPolicy.
pub fn faults_of_policy(document: Document) -> Vec<Problem> {
    let compiled = PolicySet::compile(vec![document], &holdfast_policy::Options::default());
    compiled.err().unwrap_or_default()
}

/// The rules that do not come from the manifests.
pub struct Given {
    /// Those of the packs and the flags.
    pub documents: Vec<Document>,
    /// A cluster's CRDs and FieldPolicies. The manifests replace them.
    pub live: Vec<Document>,
    pub options: holdfast_policy::Options,
}

impl Given {
    pub fn read(options: &Options) -> Result<Self, Vec<Problem>> {
        let mut parsed = options.rules.documents(DEFAULT_PACKS);
        for path in &options.crds {
            let mut bundle = source::read_rules(std::slice::from_ref(path));
            bundle.documents.retain(|it| is_crd(&Gvk::of(&it.value)));
            if bundle.documents.is_empty() && bundle.problems.is_empty() {
                bundle.problems.push(Problem {
                    file: path.to_string_lossy().into(),
                    line: None,
                    message: "it is given for its CRDs, but holds none".into(),
                });
            }
            parsed.append(bundle);
        }
        let mut compiling = options.rules.options();
        compiling.kube_version = options.kube_version;
        if !parsed.problems.is_empty() {
            return Err(load::compile(parsed, &compiling).err().unwrap_or_default());
        }
        Ok(Self {
            documents: parsed.documents,
            live: Vec::new(),
            options: compiling,
        })
    }

    /// Whether a pack or a flag gives an object of that kind and name.
    pub fn has(&self, object: &Value) -> bool {
        self.documents
            .iter()
            .any(|it| is_namesake(&it.value, object))
    }

    /// A later CRD replaces an earlier one, while two FieldPolicies of one name would be an error.
    pub fn compile(&self, found: &[&Document]) -> Result<PolicySet, Vec<Problem>> {
        let replaced = found.iter().filter(|it| is_field_policy(&it.value));
        let replaced: HashSet<_> = replaced.map(|it| it.value.name()).collect();
        let live = (self.live.iter())
            .filter(|it| !(is_field_policy(&it.value) && replaced.contains(it.value.name())));
        let documents = live.chain(&self.documents).chain(found.iter().copied());
        let parsed = Parsed {
            documents: documents.cloned().collect(),
            problems: Vec::new(),
        };
        load::compile(parsed, &self.options)
    }
}

fn is_namesake(one: &Value, other: &Value) -> bool {
    one.name() == other.name() && one.kind() == other.kind()
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct SetId(usize);

pub struct Rules {
    sets: Vec<PolicySet>,
    /// The names of the CRDs that came from the manifests.
    found_crds: HashSet<String>,
}

impl Index<SetId> for Rules {
    type Output = PolicySet;

    fn index(&self, id: SetId) -> &PolicySet {
        &self.sets[id.0]
    }
}

impl Rules {
    /// Compiles every set that some object needs, and tells each object its own.
    pub fn assign<'a>(
        options: &Options,
        given: &Given,
        earlier: &mut Side<'a>,
        current: &mut Side<'a>,
        report: &mut Report,
    ) -> Result<Self, Vec<Problem>> {
        let mut chooser = Chooser::new(given, [&earlier.items, &current.items]);
        chooser.warn_of_copies(options.has_base(), report);
        let choices = [(EARLIER, &earlier.items), (CURRENT, &current.items)]
            .map(|(side, items)| Vec::from_iter(items.iter().map(|it| chooser.choose(side, it))));
        let rules = chooser.compile()?;
        load::print_warnings(&rules[choices[CURRENT].first().map_or(SetId(0), |it| it.0)]);
        let items = earlier.items.iter_mut().chain(&mut current.items);
        for (item, choice) in items.zip(choices.into_iter().flatten()) {
            (item.set, item.set_at_merge) = choice;
        }
        Ok(rules)
    }

    pub fn all(&self) -> impl Iterator<Item = (SetId, &PolicySet)> {
        self.sets
            .iter()
            .enumerate()
            .map(|(id, set)| (SetId(id), set))
    }

    pub fn has_found_crd(&self, name: &str) -> bool {
        self.found_crds.contains(name)
    }
}

const EARLIER: usize = 0;
const CURRENT: usize = 1;

/// An object's set, and the one with the policies that the change replaces.
type Choice = (SetId, Option<SetId>);

struct Chooser<'i> {
    given: &'i Given,
    forms: Forms<'i>,
    crds: [Catalog<'i>; 2],
    policies: [Catalog<'i>; 2],
    /// The differing copies among the plain manifests, by the group and kind that they define.
    rivals: [HashMap<(&'i str, &'i str), Copies<'i>>; 2],
    /// By side, group, and the rival copy that is nearest.
    choices: HashMap<(usize, Group<'i>, Option<Form>), Choice>,
    sets: HashMap<Vec<Form>, SetId>,
}

impl<'i> Chooser<'i> {
    fn new(given: &'i Given, sides: [&'i [Item<'i>]; 2]) -> Self {
        let mut chooser = Self {
            given,
            // Overlays label their copies, which changes no rule.
            forms: Forms::new(|object| &object["spec"]),
            crds: Default::default(),
            policies: Default::default(),
            rivals: Default::default(),
            choices: HashMap::new(),
            sets: HashMap::new(),
        };
        // One that is broken gets a denial of its own, and hides no other result.
        let mut soundness = HashMap::new();
        for (side, items) in sides.into_iter().enumerate() {
            let is_rule = |item: &&Item| is_crd(&item.kind) || item.kind.group == "holdfast.dev";
            let others = items.iter().filter(|it| !is_rule(it));
            // An overlay's policy is that overlay's own, but a root of nothing else is for all.
            let mut has_others = HashSet::new();
            if items.iter().any(|it| it.kind.group == "holdfast.dev") {
                has_others.extend(others.map(|it| it.group));
            }
            for item in items.iter().filter(is_rule).filter(|it| it.is_applied()) {
                let form = chooser.forms.of(item);
                if !*soundness.entry(form).or_insert_with(|| is_sound(item)) {
                    continue;
                }
                if is_crd(&item.kind) {
                    chooser.crds[side].add(item, form, !given.has(item.value()));
                } else if !given.has(item.value()) {
                    chooser.policies[side].add(item, form, !has_others.contains(&item.group));
                }
            }
            let plain = chooser.crds[side]
                .contested()
                .filter(|it| it[0].1.group == Group::Plain);
            chooser.rivals[side] = plain.map(|it| (defined_by(it[0].1), it.clone())).collect();
        }
        chooser
    }

    fn choose(&mut self, side: usize, item: &'i Item<'i>) -> Choice {
        let rivals = self.rivals[side].get(&(&*item.kind.group, &*item.kind.kind));
        let rivals = rivals.filter(|_| item.group == Group::Plain);
        let nearest = rivals.and_then(|copies| nearest_copy(copies, item));
        let key = (side, item.group, nearest);
        if let Some(choice) = self.choices.get(&key) {
            return *choice;
        }
        // A CRD that one side lacks is in the cluster all the same, or its objects could not be.
        let mut crds = self.crds[1 - side].view(item.group);
        crds.retain(|identity, form| {
            self.crds[side].owns(item.group, identity)
                || !self.given.has(self.forms.item(*form).value())
        });
        crds.extend(self.crds[side].view(item.group));
        crds.extend(nearest.map(|form| (self.forms.item(form).identity(), form)));
        let [before, own] = [EARLIER, side].map(|side| self.policies[side].view(item.group));
        let is_live = self.given.live.iter().any(|it| is_field_policy(&it.value));
        let differs = before != own && (is_live || !before.is_empty());
        let choice = (
            self.set(&crds, &own),
            differs.then(|| self.set(&crds, &before)),
        );
        self.choices.insert(key, choice);
        choice
    }

    fn set(&mut self, crds: &View, policies: &View) -> SetId {
        let forms = crds.values().chain(policies.values()).copied();
        let next = SetId(self.sets.len());
        *self.sets.entry(forms.collect()).or_insert(next)
    }

    fn compile(mut self) -> Result<Rules, Vec<Problem>> {
        // A broken policy is an error even if there is nothing to judge.
        if self.sets.is_empty() {
            self.set(&View::new(), &View::new());
        }
        let mut wanted: Vec<_> = self.sets.iter().collect();
        wanted.sort_by_key(|(_, id)| id.0);
        let compile = |(forms, _): &(&Vec<Form>, _)| {
            let found = forms.iter().map(|form| &*self.forms.item(*form).document);
            self.given.compile(&found.collect::<Vec<_>>())
        };
        let found = self.sets.keys().flatten().map(|it| self.forms.item(*it));
        Ok(Rules {
            sets: wanted.par_iter().map(compile).collect::<Result<_, _>>()?,
            found_crds: found
                .filter(|it| is_crd(&it.kind))
                .map(|it| it.name().into())
                .collect(),
        })
    }

    fn warn_of_copies(&self, has_base: bool, report: &mut Report) {
        let contested = |side: usize| {
            self.crds[side]
                .contested()
                .chain(self.policies[side].contested())
        };
        let name = |copies: &Copies<'i>| (copies[0].1.group, copies[0].1.identity());
        let before: HashSet<_> = contested(EARLIER).map(name).collect();
        for copies in contested(CURRENT).filter(|it| it[0].1.group != Group::LeftOver) {
            let (form, last) = copies[copies.len() - 1];
            let Some((_, other)) = copies.iter().find(|(it, _)| *it != form) else {
                continue;
            };
            let winner = if last.group == Group::Plain && is_crd(&last.kind) {
                "each object is judged by the copy that is nearest to its file"
            } else {
                "this one is used"
            };
            let (kind, place) = (&last.kind.kind, other.whereabouts());
            let message = format!(
                "{kind} {} differs from its copy {place}; {winner}",
                last.name()
            );
            let mut problem = last.document.problem(&FieldPath::default(), message);
            if let Some((root, object)) = last.rendered {
                let fix = root.locate(object, None);
                (problem.file, problem.line) = (fix.file.name.clone(), Some(fix.position.line));
            }
            report.warn(problem, has_base && before.contains(&name(copies)));
        }
    }
}

fn is_sound(rule: &Item) -> bool {
    if is_crd(&rule.kind) {
        Schemas::new(std::slice::from_ref(&*rule.document))
            .1
            .is_empty()
    } else {
        is_field_policy(rule.value()) && faults_of_policy((*rule.document).clone()).is_empty()
    }
}

fn defined_by<'i>(crd: &'i Item) -> (&'i str, &'i str) {
    let spec = &crd.value()["spec"];
    let text = |value: &'i Value| value.as_str().unwrap_or_default();
    (text(&spec["group"]), text(&spec["names"]["kind"]))
}

fn nearest_copy(copies: &Copies, item: &Item) -> Option<Form> {
    let shared = |(_, copy): &&(Form, &Item)| {
        let [ours, theirs] = [item, copy].map(|it| Path::new(&it.document.file.name).components());
        ours.zip(theirs).take_while(|(a, b)| a == b).count()
    };
    copies.iter().max_by_key(shared).map(|(form, _)| *form)
}
