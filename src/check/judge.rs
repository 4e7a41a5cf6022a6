//! From a job to its outcome.

use std::sync::OnceLock;

use foldhash::HashMap;
use holdfast_core::{Decision, FieldPath, KubeVersion, Operation, Secrets, Violation};
use holdfast_roots::{self as roots, Marks, Recreate, Root};
use serde_json::Value;

use super::existing::{Comparison, take_known};
use super::facts::{Era, Knowledge};
use super::jobs::{Job, Write};
use super::kinds::KnownKinds;
use super::rules::{Rules, SetId};
use super::secrets::{self, Secrecy};
use super::side::{Group, Item};
use super::trial::Trial;
use super::{Earlier, Options, Work, crd_change, loss, marks, opaque, unknown};
use crate::report::{Fate, Finding, Judgement, Origin, Outcome, PLAIN_ROOT, Subject};

/// How a custom resource's verdict starts if its CRD does not compile.
const INVALID_CRD: &str = "the CRD is not valid";

pub struct Judge<'a> {
    options: &'a Options,
    rules: &'a Rules,
    knowledge: &'a Knowledge<'a>,
    server_version: Option<KubeVersion>,
    kinds: HashMap<SetId, KnownKinds<'a>>,
    roots: [&'a [Root]; 2],
    secrets_of_roots: OnceLock<Secrets>,
}

impl<'a> Judge<'a> {
    pub fn new(options: &'a Options, work: &'a Work<'a>, roots: [&'a [Root]; 2]) -> Self {
        Self {
            options,
            rules: &work.rules,
            knowledge: &work.knowledge,
            server_version: work.server_version,
            kinds: work
                .rules
                .all()
                .map(|(id, set)| (id, KnownKinds::of(set)))
                .collect(),
            roots,
            secrets_of_roots: OnceLock::new(),
        }
    }

    pub fn run(&self, mut job: Job<'a>) -> Outcome {
        let set = &self.rules[job.item.set];
        let subject = Subject::new(job.item.value(), &job.item.namespace);
        let stored = match &job.write {
            Write::Update => job.earlier.map(|it| it.value().clone()),
            Write::Apply(live) => serde_json::from_str(live).ok(),
            _ => None,
        };
        let secrecy = Secrecy::of(set, &job.item, job.earlier);
        let mut own_secrets = Secrets::default();
        let given = (secrecy != Secrecy::Nothing).then(|| job.item.value().clone());
        if let Some(given) = &given {
            let versions = [given]
                .into_iter()
                .chain(&stored)
                .chain(job.earlier.map(Item::value));
            versions.for_each(|it| secrecy.collect(set, it, &mut own_secrets));
        }

        let mut judgement = opaque::judgement(&job).unwrap_or_else(|| self.judge(&mut job, stored));
        let (item, decision) = (&job.item, &mut judgement.decision);
        decision.violations.append(&mut job.refusals);
        if let Some(doubt) = doubt(&job.write, item, decision) {
            for mut violation in decision.violations.drain(..) {
                violation.message += &format!(" (not certain: {doubt})");
                decision.warnings.push(violation);
            }
        }
        decision.warnings.append(&mut job.warnings);
        decision.warnings.extend(crd_change::warnings(job.breaks));
        decision
            .warnings
            .extend(self.kinds[&item.set].misspelling(&item.kind));
        if let Some(mut admitted) = given.filter(|_| !decision.patch.0.is_empty())
            && json_patch::patch(&mut admitted, &decision.patch).is_ok()
        {
            secrecy.collect(set, &admitted, &mut own_secrets);
        }
        let says_something = decision.has_findings() || !judgement.existing.is_empty();
        let origin = Origin {
            document: &item.document,
            rendered: item.rendered,
            has_secrets: secrecy != Secrecy::Nothing,
            own_secrets: &own_secrets,
            other_secrets: match item.rendered.filter(|_| says_something) {
                Some(_) => self
                    .secrets_of_roots
                    .get_or_init(|| secrets::of_roots(self.roots)),
                None => &Secrets::default(),
            },
        };
        let mut outcome = judgement.into_outcome(subject, &origin);
        if self.options.has_base() {
            outcome.root.get_or_insert_with(|| PLAIN_ROOT.into());
        }
        if matches!(job.write, Write::Apply(_)) {
            outcome.pack();
        }
        outcome
    }

    fn trial<'t>(&'t self, item: &'t Item<'t>, era: Era, set: SetId, marks: Marks) -> Trial<'t> {
        let of_root = item.root().and_then(|root| root.kube_version);
        Trial {
            set: &self.rules[set],
            facts: self.knowledge.facts(era, item.group, set),
            item,
            user: &self.options.user,
            subresource: &self.options.subresource,
            apply: self.options.apply.unwrap_or(marks.apply),
            kube_version: self
                .server_version
                .or(of_root)
                .or(self.options.kube_version),
            old_is_live: false,
            open: &[],
        }
    }

    fn judge(&self, job: &mut Job<'a>, stored: Option<Value>) -> Judgement {
        let marks = marks::of(&job.item, stored.as_ref());
        let has_schema = self.rules[job.item.set]
            .schemas()
            .describe(&job.item.kind)
            .is_some();
        let exists = stored.is_some();
        let mut judgement = match &job.write {
            Write::Unknown(cause) => return unjudged(cause),
            Write::Create if !self.options.subresource.is_empty() => {
                return unjudged("it has no earlier version whose status could be written");
            }
            Write::Leave => {
                let mut judgement = Judgement::default();
                loss::record(
                    &mut judgement,
                    job.item.value(),
                    Fate::DeletedIfPruned,
                    None,
                );
                judgement
            }
            Write::Delete => {
                let mut judgement = self.delete(&job.item, marks);
                judgement.decision.covered |= has_schema;
                judgement
            }
            _ if marks.ignored => Judgement::default(),
            // A new installation of a chart still creates what is in its `crds/`.
            _ if marks.create_only && exists && !marks.outside_release => Judgement::default(),
            _ => self.write(
                job,
                stored.filter(|_| !marks.hook && !marks.create_only),
                marks,
            ),
        };
        let has_changed = |(it, _): (&Item, _)| it.value() != job.item.value();
        if marks.create_only && job.earlier.zip(job.item.rendered).is_some_and(has_changed) {
            let message =
                "it is only ever created, so this change does not reach a cluster that has it";
            judgement
                .decision
                .warnings
                .push(Finding::own(None, message));
        }
        judgement.lacks_schema = !has_schema;
        judgement
    }

    fn delete(&self, item: &Item<'a>, marks: Marks) -> Judgement {
        let mut object = item.value().clone();
        let trial = Trial {
            open: &unknown::align(None, &mut object, item.unknown()),
            old_is_live: matches!(self.options.earlier, Earlier::Cluster(_)),
            ..self.trial(item, Era::Merged, item.set, marks)
        };
        let mut judgement = Judgement::of(Operation::Delete, trial.admit(Some(object), None));
        loss::record(&mut judgement, item.value(), Fate::Deleted, None);
        judgement
    }

    fn write(&self, job: &mut Job<'a>, mut old: Option<Value>, marks: Marks) -> Judgement {
        let mut new = job.item.take_value();
        let (item, earlier) = (&job.item, job.earlier);
        let is_unchanged = earlier.is_some_and(|it| it.set == item.set && *it.value() == new);
        let were_unknown = earlier.map_or(&[][..], Item::unknown);
        let before = old.as_mut().map(|old| (old, were_unknown));
        let open = unknown::align(before, &mut new, item.unknown());
        let trial = |set| Trial {
            open: &open,
            old_is_live: matches!(job.write, Write::Apply(_)),
            ..self.trial(item, Era::Merged, set, marks)
        };
        let merged = trial(item.set);
        let base = earlier.filter(|_| self.options.has_base());
        let needs_copies = base.is_some() || item.set_at_merge.is_some() || job.next.is_some();
        let copies = needs_copies.then(|| (old.clone(), new.clone()));

        let mut judgement = merged.sync(old, new, marks.recreate);
        self.spare_for_a_broken_crd(&mut judgement.decision);
        if let Some((old, new)) = copies {
            if let Some(at_merge) = item.set_at_merge.map(trial) {
                let refused = at_merge
                    .sync(old.clone(), new.clone(), marks.recreate)
                    .decision;
                add_refusals_of_earlier_policies(&mut judgement.decision, refused.violations);
            }
            if let Some(earlier) = base {
                self.compare(earlier, merged, old.as_ref(), &new, &mut judgement);
            }
            if let Some(next) = job.next.as_deref().filter(|_| !marks.hook) {
                warn_of_next_version(merged, new, next, marks, &mut judgement);
            }
        }
        judgement.unchanged = is_unchanged && self.options.has_base() && judgement.loss.is_none();
        judgement.unknown = item.unknown().to_vec();
        judgement
    }

    /// The CRD gets a denial of its own, which an error for each of its objects would bury.
    fn spare_for_a_broken_crd(&self, decision: &mut Decision) {
        let is_its_fault = |it: &mut Violation| {
            it.message.starts_with(INVALID_CRD) && self.rules.has_found_crd(&it.policy)
        };
        for mut violation in decision.unjudged.extract_if(.., is_its_fault) {
            violation.message.insert_str(0, "not checked, because ");
            decision.warnings.push(violation);
            decision.covered = false;
        }
    }

    /// Sets aside what the base has too, and warns of what new rules would refuse in a new cluster.
    fn compare(
        &self,
        earlier: &Item<'a>,
        merged: Trial,
        stored: Option<&Value>,
        new: &Value,
        judgement: &mut Judgement,
    ) {
        let rules_differ = stored.is_some() && earlier.set != merged.item.set;
        if judgement.decision.allowed() && !rules_differ {
            return;
        }
        let mut old = earlier.value().clone();
        let were_open = unknown::align(None, &mut old, earlier.unknown());
        let base = Trial {
            open: &were_open,
            ..self.trial(earlier, Era::Base, earlier.set, marks::of(earlier, None))
        };
        if !judgement.decision.allowed() {
            let open: Vec<FieldPath> = [merged.open, &were_open].concat();
            let comparison = Comparison {
                merged,
                base: Trial {
                    open: &open,
                    ..base
                },
                old: stored.unwrap_or(&old),
                new,
                is_update: stored.is_some(),
            };
            comparison.set_aside_existing(judgement);
        }
        if rules_differ && judgement.decision.violations.is_empty() {
            let mut refusals = merged.admit(None, Some(new.clone())).violations;
            if refusals.is_empty() {
                return;
            }
            take_known(&mut refusals, &base.admit(None, Some(old)).violations);
            take_known(&mut refusals, &judgement.existing);
            // The server's own warning about a rule that it ratchets says less.
            take_known(&mut judgement.decision.warnings, &refusals);
            for mut refusal in refusals
                .into_iter()
                .filter(|it| !unknown::is_afterthought(it))
            {
                refusal
                    .message
                    .insert_str(0, "it could not be created again: ");
                judgement.decision.warnings.push(refusal);
            }
        }
    }
}

/// Why the cluster may never be sent this object, so that its violations are only warnings.
fn doubt(write: &Write, item: &Item, decision: &Decision) -> Option<&'static str> {
    let is_partial = |it: &Violation| it.message.starts_with("Required value");
    match item.rendered {
        _ if matches!(write, Write::Delete) => None,
        Some((_, object)) => object.uncertain,
        None => (item.group == Group::LeftOver && decision.violations.iter().any(is_partial))
            .then_some("its kustomization does not use this file, which may be a patch"),
    }
}

/// A sync starts under the policies that it is about to replace.
fn add_refusals_of_earlier_policies(decision: &mut Decision, mut refusals: Vec<Violation>) {
    take_known(&mut refusals, &decision.violations);
    decision
        .violations
        .extend(refusals.into_iter().map(|refusal| Violation {
            hint: Some("the policy holds until its change is applied, so merge that first".into()),
            ..refusal
        }));
}

fn warn_of_next_version(
    trial: Trial,
    mut current: Value,
    next: &roots::Object,
    marks: Marks,
    judgement: &mut Judgement,
) {
    if marks.recreate != Recreate::Never || !judgement.decision.violations.is_empty() {
        return;
    }
    let mut bumped = next.document.value.clone();
    let trial = Trial {
        open: &unknown::align(Some((&mut current, trial.open)), &mut bumped, &next.unknown),
        old_is_live: false,
        ..trial
    };
    let mut refusals = trial.admit(Some(current.clone()), Some(bumped)).violations;
    take_known(
        &mut refusals,
        &trial.admit(Some(current.clone()), Some(current)).violations,
    );
    judgement
        .decision
        .warnings
        .extend(refusals.into_iter().map(|refusal| Violation {
            message: format!(
                "the chart's next version would be refused: {}",
                refusal.message
            ),
            hint: Some("keep the chart's version and appVersion out of this field".into()),
            ..refusal
        }));
}

fn unjudged(cause: &str) -> Judgement {
    let decision = Decision {
        unjudged: vec![Finding::own(None, cause)],
        ..Decision::default()
    };
    Judgement::of(Operation::Update, decision)
}
