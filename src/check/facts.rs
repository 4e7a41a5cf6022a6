//! The other objects that rules read, for each group and each side of the change.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashMapExt};
use holdfast_core::Gvk;
use holdfast_facts::{FactSource, Facts};
use holdfast_policy::engine::{as_stored, stored_among, stored_sources};
use holdfast_policy::{FieldPolicy, PolicySet};
use rayon::prelude::*;

use super::Options;
use super::catalog::{Catalog, Form, Forms};
use super::jobs::{Job, Plan, Write};
use super::rules::{Rules, SetId};
use super::side::{Group, Item, Role};
use crate::report::Report;

/// The sources that the rules for those resources may read. Each is a group and a plural.
pub fn sources_read(set: &PolicySet, resources: &BTreeSet<(&str, &str)>) -> Vec<FactSource> {
    let mut sources = BTreeSet::new();
    for policy in resources
        .iter()
        .flat_map(|(group, it)| set.policies_for(group, it))
    {
        sources.extend(policy.facts.values().map(|fact| fact.source.clone()));
        sources.extend((!policy.target.namespace_selector.is_empty()).then(FactSource::namespaces));
    }
    let plain = set.admission_policies();
    if resources
        .iter()
        .any(|(group, it)| plain.may_match(group, it))
    {
        sources.extend(plain.fact_sources(set.schemas()));
    }
    sources.into_iter().collect()
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Era {
    Base,
    Merged,
}

type Viewpoint<'a> = (Era, Group<'a>, SetId);

/// What decides a snapshot, so that groups which see the same objects share one.
#[derive(PartialEq, Eq, Hash)]
struct Recipe {
    set: SetId,
    need: Need,
    standing: Vec<Form>,
    applied: Vec<Form>,
}

#[derive(PartialEq, Eq, Hash)]
pub struct Need {
    pub sources: Vec<FactSource>,
    /// The kinds that deleting a Namespace or a CRD may take with it, and that a policy guards.
    pub guarded: Vec<FactSource>,
}

impl Need {
    fn all(&self) -> impl Iterator<Item = &FactSource> {
        self.sources.iter().chain(&self.guarded)
    }
}

fn is_among<'s>(sources: impl IntoIterator<Item = &'s FactSource>, kind: &Gvk) -> bool {
    (sources.into_iter()).any(|it| it.kind.kind == kind.kind && it.kind.group == kind.group)
}

pub struct Snapshot {
    pub set: SetId,
    pub need: Need,
    pub facts: Facts,
}

#[derive(Default)]
pub struct Knowledge<'a> {
    pub snapshots: Vec<Snapshot>,
    positions: HashMap<Viewpoint<'a>, usize>,
    nothing: Facts,
}

impl<'a> Knowledge<'a> {
    pub fn facts(&self, era: Era, group: Group<'a>, set: SetId) -> &Facts {
        let position = self.positions.get(&(era, group, set));
        position.map_or(&self.nothing, |it| &self.snapshots[*it].facts)
    }

    /// The objects being checked outrank those of `--facts`, which outrank those left standing.
    pub fn gather(
        options: &Options,
        rules: &Rules,
        earlier: &[Item<'a>],
        plan: &Plan<'a>,
        report: &mut Report,
    ) -> Self {
        let given = options.rules.fact_documents();
        report.errors.extend(given.problems);
        let needs = needs(options, rules, plan);
        let all: BTreeSet<_> = needs
            .iter()
            .flat_map(|(_, need)| need.all())
            .cloned()
            .collect();

        let mut forms = Forms::new(|object| object);
        let written = plan
            .jobs
            .iter()
            .filter(|job| !matches!(job.write, Write::Delete | Write::Leave));
        let lists: [Vec<&Item>; 3] = [
            earlier.iter().filter(|_| options.has_base()).collect(),
            written.map(|job| &job.item).collect(),
            plan.standing.clone(),
        ];
        let [base, merged, standing] = lists.map(|items| {
            let mut catalog = Catalog::default();
            for item in items
                .into_iter()
                .filter(|it| it.is_applied() && is_among(&all, &it.kind))
            {
                catalog.add(item, forms.of(item), true);
            }
            catalog
        });

        let (mut recipes, mut positions) = (HashMap::new(), HashMap::new());
        for (viewpoint @ (era, group, set), need) in needs {
            let seen = |catalog: &Catalog<'_>| -> Vec<Form> {
                let all = catalog.view(group).into_values();
                all.filter(|it| is_among(need.all(), &forms.item(*it).kind))
                    .collect()
            };
            let (standing, applied) = match era {
                Era::Base => (Vec::new(), seen(&base)),
                Era::Merged => (seen(&standing), seen(&merged)),
            };
            let recipe = Recipe {
                set,
                need,
                standing,
                applied,
            };
            let next = recipes.len();
            positions.insert(viewpoint, *recipes.entry(recipe).or_insert(next));
        }
        let mut recipes = Vec::from_iter(recipes);
        recipes.sort_by_key(|(_, position)| *position);
        let snapshot = |(recipe, _): (Recipe, usize)| {
            let set = &rules[recipe.set];
            let sources = stored_sources(set);
            let stored = |form: &Form| {
                let item = forms.item(*form);
                as_stored(set, item.value(), &item.namespace)
            };
            let given = stored_among(set, &sources, given.documents.iter().map(|it| &it.value));
            let applied: Vec<_> = recipe
                .applied
                .par_iter()
                .with_min_len(256)
                .map(stored)
                .collect();
            let objects = recipe
                .standing
                .iter()
                .map(stored)
                .chain(given)
                .chain(applied);
            Snapshot {
                facts: Facts::from_packed(&sources, objects),
                set: recipe.set,
                need: recipe.need,
            }
        };
        Self {
            snapshots: recipes.into_par_iter().map(snapshot).collect(),
            positions,
            nothing: Facts::default(),
        }
    }
}

/// Each viewpoint from which some rule reads other objects, and what it reads.
fn needs<'a>(options: &Options, rules: &Rules, plan: &Plan<'a>) -> Vec<(Viewpoint<'a>, Need)> {
    type Resources<'r> = BTreeSet<(&'r str, &'r str)>;
    let mut writes: HashMap<Viewpoint, (Resources, bool)> = HashMap::new();
    for job in plan
        .jobs
        .iter()
        .filter(|job| job.item.role != Role::Elsewhere)
    {
        let item = &job.item;
        let merged = [item.set].into_iter().chain(item.set_at_merge);
        let base = job.earlier.filter(|_| options.has_base());
        let viewpoints = (merged.map(|set| (Era::Merged, item.group, set)))
            .chain(base.map(|it| (Era::Base, it.group, it.set)));
        for viewpoint in viewpoints {
            let (resources, cascades) = writes.entry(viewpoint).or_default();
            resources.insert((&item.kind.group, &item.resource));
            *cascades |= rules[viewpoint.2].has_cascade(&item.kind) && may_reach_others(job);
        }
    }
    let needs = writes
        .into_iter()
        .map(|(viewpoint, (mut resources, cascades))| {
            let set = &rules[viewpoint.2];
            let guards = || set.guards().filter(|_| cascades);
            resources.extend(guards().map(|it| (&*it.target.group, &*it.target.resource)));
            let need = Need {
                sources: sources_read(set, &resources),
                guarded: guards().map(FieldPolicy::guarded_objects).collect(),
            };
            (viewpoint, need)
        });
    needs
        .filter(|(_, need)| need.all().next().is_some())
        .collect()
}

fn may_reach_others(job: &Job) -> bool {
    match job.write {
        Write::Delete | Write::Apply(_) => true,
        Write::Update => job.earlier.is_some_and(|it| it.value() != job.item.value()),
        Write::Create | Write::Leave | Write::Unknown(_) => false,
    }
}
