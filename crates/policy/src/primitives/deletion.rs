//! `deletion` and `deleteRules`.

use holdfast_core::{Decision, FieldPath, Object, Step, Violation};

use crate::engine::Share;
use crate::engine::context::Context;
use crate::format::Deletion;
use crate::render::message::{computed_or, finding};
use crate::render::syntax::{embed, get, quote};
use crate::render::variables::Variables;
use crate::wording::{ALLOW_DELETE, DELETION_FORBIDDEN, DELETION_GUARDED, one_line};
use crate::{Action, Entry, Expression, FieldPolicy, ending};

pub struct DeleteRule {
    pub entry: Entry,
    pub rule: Expression,
    /// The entry's `messageExpression` reads a secret.
    pub(crate) hides_message: bool,
}

impl DeleteRule {
    pub fn expressions(&self) -> impl Iterator<Item = &Expression> {
        [&self.rule]
            .into_iter()
            .chain(&self.entry.message_expression)
    }

    /// A ValidatingAdmissionPolicy can't hold the rule.
    pub fn needs_webhook(&self) -> bool {
        self.expressions().any(Expression::needs_webhook)
    }

    fn message(&self) -> String {
        let usual = || format!("deletion must satisfy {}", one_line(&self.rule.source));
        self.entry.message.clone().unwrap_or_else(usual)
    }

    fn message_expression(&self) -> Option<&Expression> {
        self.entry
            .message_expression
            .as_ref()
            .filter(|_| !self.hides_message)
    }
}

impl FieldPolicy {
    pub fn deletion_expressions(&self) -> impl Iterator<Item = &Expression> {
        self.delete_rules.iter().flat_map(DeleteRule::expressions)
    }

    pub fn deletion_needs_webhook(&self) -> bool {
        self.delete_rules.iter().any(DeleteRule::needs_webhook)
    }
}

fn release() -> FieldPath {
    FieldPath::of_fields(&["metadata", "annotations"]).with(Step::Key(ALLOW_DELETE.into()))
}

/// An object that is terminating passes: the kubelet and the namespace controller delete it once more.
pub fn judge(context: &Context<'_>, share: Share, decision: &mut Decision) {
    let (policy, request) = (context.policy, context.request);
    let Some(action) = policy.deletion.filter(|_| !ending::is_terminating(request)) else {
        return;
    };
    let exception = context.exception(action, &Default::default(), &[]);
    let is_released = || {
        request
            .old_object
            .as_ref()
            .and_then(|it| it.annotation(ALLOW_DELETE))
            == Some("true")
    };
    let refusal = match policy.deletion_guard.filter(|_| share.takes(action)) {
        Some(Deletion::Guarded) if !is_released() => Some((Some(release()), DELETION_GUARDED)),
        Some(Deletion::Never) => Some((None, DELETION_FORBIDDEN)),
        _ => None,
    };
    if let Some((field, message)) = refusal {
        context.record_broken(
            action,
            exception,
            Violation::new(&policy.name, field, message),
            None,
            decision,
        );
    }
    for it in policy
        .delete_rules
        .iter()
        .filter(|it| share.takes(action) || it.needs_webhook())
    {
        let holds = context.holds(&it.entry, &it.rule, [None; 2]);
        if !matches!(holds, Ok(true)) {
            let computed = it
                .message_expression()
                .and_then(|text| context.text(&it.entry, text, [None; 2]));
            let violation = Violation {
                rule: Some(it.entry.index),
                hint: it.entry.hint.clone(),
                ..Violation::new(&policy.name, None, computed.unwrap_or_else(|| it.message()))
            };
            context.record_broken(action, exception, violation, holds.err(), decision);
        }
    }
}

/// A list of findings for each condition, in the ValidatingAdmissionPolicy of `action`.
pub fn findings_in_cel(
    policy: &FieldPolicy,
    action: Action,
    variables: &mut Variables,
) -> Vec<String> {
    let Some(own_action) = policy.deletion else {
        return Vec::new();
    };
    let exceptions =
        policy.exceptions_in_cel([own_action, action], &Default::default(), &[], variables);
    let guard = policy.deletion_guard.map(|guard| match guard {
        Deletion::Guarded => {
            let release_value = get("dyn(oldObject)", ["metadata", "annotations", ALLOW_DELETE]);
            let at = vec![quote(&release().to_string())];
            (
                format!(r#"{release_value} != "true""#),
                at,
                quote(DELETION_GUARDED),
                None,
            )
        }
        Deletion::Never => ("true".into(), Vec::new(), quote(DELETION_FORBIDDEN), None),
    });
    let rules = policy
        .delete_rules
        .iter()
        .filter(|it| !it.needs_webhook())
        .map(|it| {
            let message = computed_or(it.message_expression(), quote(&it.message()));
            (
                format!("!{}", embed(&it.rule)),
                Vec::new(),
                message,
                it.entry.hint.as_deref(),
            )
        });
    let terminating = ending::is_terminating_in_cel(variables);
    let list = |(broken, at, message, hint): (String, Vec<String>, String, Option<&str>)| {
        let (message, hint) = exceptions.worded(message, hint);
        let broken = exceptions.at_site(format!("object == null && !{terminating} && {broken}"));
        let list = format!(
            "{broken} ? [{}] : []",
            finding(&at, &message, ["null"; 2], hint)
        );
        variables.define("deletion", format!("dyn({})", exceptions.around(list)))
    };
    guard.into_iter().chain(rules).map(list).collect()
}
