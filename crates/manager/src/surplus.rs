//! The manager's objects that are no longer wanted, and when each may go.

use std::collections::HashSet;

use holdfast_cluster::kinds;
use holdfast_core::Object;
use holdfast_policy::render::Enforce;
use holdfast_policy::{Loaded, stored};
use serde_json::Value;

use super::handover::Successors;
use super::params;
use super::plan::{Plan, denies, is_of_stored_policy, policy_of};
use super::registrations::{Registrations, is_webhook};
use super::webhooks::Progress;
use super::writer::Writer;

/// Each list is in the order of deletion.
pub struct Surplus<'a> {
    /// Nothing takes their place, so they go at once.
    unreplaced: Vec<&'a Value>,
    /// They go once all that was written is in force.
    replaced: Vec<&'a Value>,
}

impl<'a> Surplus<'a> {
    /// `shortfall` are the wanted VAPs that could not be synced.
    pub fn find<'p>(
        live: &'a Registrations,
        plan: &'p Plan<'_>,
        writer: &Writer,
        webhooks: &Progress,
        mut shortfall: Successors<'p>,
        policy_failures: usize,
    ) -> Self {
        let enforce = plan.enforce();
        let wanted = plan
            .policies
            .iter()
            .chain(&plan.bindings)
            .chain(webhooks.in_place.iter().flatten());
        let mut surplus = live.surplus(plan.owner, wanted);
        // When the mode changes, the old way of enforcing stays until the new one works.
        surplus.retain(|it| match (is_webhook(it), enforce) {
            (true, Enforce::Vap) => policy_failures == 0,
            (true, _) | (false, Enforce::Webhook) => webhooks.in_place.is_some(),
            (false, _) => !plan.may_have_missed(it),
        });
        if enforce == Enforce::Both && webhooks.in_place.is_none() {
            shortfall.add(plan.policies_in_the_webhook());
        }
        for held in shortfall.take_forerunners(&mut surplus) {
            tracing::warn!(
                kind = held.kind(),
                name = held.name(),
                "kept, because a policy on the same resources is not in force yet"
            );
        }

        let denying: HashSet<_> = plan
            .bindings
            .iter()
            .filter(|it| denies(it) && !writer.are_vaps_in_force())
            .map(policy_of)
            .collect();
        let mut successors = Successors::of(
            plan.policies
                .iter()
                .filter(|it| denying.contains(it.name())),
        );
        successors.add(plan.policies_in_the_webhook());
        let mut replaced: Vec<_> = surplus.extract_if(.., |it| is_webhook(it)).collect();
        replaced.extend(successors.take_forerunners(&mut surplus));
        if enforce == Enforce::Webhook {
            replaced.append(&mut surplus);
        }
        Self {
            unreplaced: surplus,
            replaced,
        }
    }

    /// With broken files, nobody knows what their author meant to keep.
    pub fn keep_those_of_files(&mut self, loaded: &Loaded) {
        let names: HashSet<_> = loaded
            .set
            .field_policies()
            .iter()
            .map(|it| it.name.as_str())
            .collect();
        let mut stored = stored::documents(loaded.stored.as_deref().unwrap_or_default());
        let has_all_stored = stored.all(|it| names.contains(it.value.name()));
        for objects in [&mut self.unreplaced, &mut self.replaced] {
            objects.retain(|it| has_all_stored && is_of_stored_policy(it));
        }
    }

    pub fn remains(&self) -> bool {
        !self.replaced.is_empty()
    }

    pub async fn remove_unreplaced(&self, writer: &mut Writer) {
        remove(&self.unreplaced, writer).await;
    }

    pub async fn remove_rest(&self, writer: &mut Writer) {
        remove(&self.replaced, writer).await;
    }
}

async fn remove(objects: &[&Value], writer: &mut Writer) {
    if let Some(warning) = params::keep_if_possible(&writer.api, objects).await {
        tracing::warn!("{warning}");
    }
    let mut still_bound = HashSet::new();
    for object in objects {
        let is_bound = object.kind() == kinds::POLICY.name && still_bound.contains(object.name());
        if !is_bound && !writer.delete(object).await {
            still_bound.insert(policy_of(object));
        }
    }
}
