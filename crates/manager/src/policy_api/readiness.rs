//! Whether a write would be judged by a stored policy, from what a pass has seen. No I/O.

use std::collections::HashMap;

use holdfast_policy::FieldPolicy;
use holdfast_policy::render::Enforce;
use holdfast_policy::stored::{Form, Refusal, Stored};

use crate::plan::needs_webhook;
use crate::replicas::Answers;

/// A condition's reason and message.
#[derive(Clone)]
pub struct Cause(pub &'static str, pub String);

pub enum Readiness {
    Ready(Cause),
    /// Nothing is known to be wrong.
    Pending,
    Not(Cause),
}

#[derive(Default)]
pub struct Observed {
    pub enforce: Enforce,
    /// By FieldPolicy, why one of its objects could not be written.
    pub failures: HashMap<String, String>,
    /// Why the webhooks are not registered as they should be.
    pub webhook_fault: Option<String>,
    /// `None` if the replicas were not asked.
    pub answers: Option<Answers>,
    /// All that was written is in force.
    pub is_settled: bool,
}

pub fn refusal(stored: &Stored) -> Option<Cause> {
    let (reason, cause) = match stored.refusal.as_ref()? {
        Refusal::Invalid(problems) => (
            "Invalid",
            Vec::from_iter(problems.iter().map(|it| it.message.as_str())).join("; "),
        ),
        Refusal::NameClash => (
            "NameClash",
            "metadata.name: a policy from a file or pack has this name".into(),
        ),
    };
    let remains = match &stored.form {
        Some(form) => format!("generation {} stays in force", form.generation),
        None => "nothing of this policy is in force".into(),
    };
    Some(Cause(reason, format!("{cause:.4000}; {remains}")))
}

impl Observed {
    /// `policies` are the form's, one for each kind. `was_ready` speaks of this very form.
    pub fn readiness(&self, form: &Form, policies: &[&FieldPolicy], was_ready: bool) -> Readiness {
        if policies.is_empty() {
            return Readiness::Not(Cause(
                "NotLoaded",
                "the manager's log says why the policy is not in its set".into(),
            ));
        }
        if policies.iter().all(|it| it.check_only) {
            return Readiness::Ready(Cause(
                "CheckOnly",
                "only `holdfast check` applies this policy".into(),
            ));
        }
        if let Some(error) = self.failures.get(form.name()) {
            return Readiness::Not(Cause("SyncFailed", error.clone()));
        }
        let rests_on_webhook =
            self.enforce == Enforce::Webhook || policies.iter().any(|it| needs_webhook(it));
        let is_served = match self.enforce {
            Enforce::Vap if rests_on_webhook => {
                let cause = "some rules need the webhook, and --enforce vap runs none; the others are in force";
                return Readiness::Not(Cause("NeedsWebhook", cause.into()));
            }
            Enforce::Vap => true,
            // An outage takes nothing from a policy whose rules the API server runs.
            Enforce::Both if was_ready && !rests_on_webhook && self.webhook_fault.is_some() => true,
            Enforce::Both | Enforce::Webhook => {
                match self.is_served(form, was_ready, rests_on_webhook) {
                    Ok(is_served) => is_served,
                    Err(cause) => return Readiness::Not(cause),
                }
            }
        };
        match was_ready || (is_served && self.is_settled) {
            true => Readiness::Ready(Cause("InForce", "writes are judged by this policy".into())),
            false => Readiness::Pending,
        }
    }

    /// Whether every replica judges by the form.
    fn is_served(
        &self,
        form: &Form,
        was_ready: bool,
        rests_on_webhook: bool,
    ) -> Result<bool, Cause> {
        let unavailable = |cause: &str| Err(Cause("WebhookUnavailable", cause.into()));
        if let Some(fault) = &self.webhook_fault {
            return unavailable(fault);
        }
        let Some(Answers { given, missing }) = &self.answers else {
            return Ok(false);
        };
        let reports = || given.iter().map(|it| it.0.get(form.revision()));
        if let Some(lack) = reports().flatten().flatten().next() {
            return Err(match lack.is_unreadable {
                true => Cause(
                    "FactsUnreadable",
                    format!(
                        "holdfast may not list and watch {}, so the rules that read them can't be judged",
                        lack.facts
                    ),
                ),
                false => Cause(
                    "FactsNotServed",
                    format!(
                        "the cluster does not serve {}, which rules read",
                        lack.facts
                    ),
                ),
            });
        }
        match missing {
            // One silent replica of several is common during a rollout.
            Some(cause) if !was_ready || (rests_on_webhook && given.is_empty()) => {
                unavailable(cause)
            }
            _ => Ok(reports().all(|it| it.is_some())),
        }
    }
}
