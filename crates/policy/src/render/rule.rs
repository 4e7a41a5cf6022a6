//! `engine::rules` in CEL: an expression that lists a rule's findings.

use super::message::{computed_or, finding};
use super::normal::{differ, normal_forms};
use super::sites::{Site, Walk, path_below};
use super::syntax::{bind, bind_sides, commas, get, quote, text_of};
use super::variables::Variables;
use crate::exceptions::ExceptionsInCel;
use crate::{Action, FieldPolicy, Rule, Unset, ending, watch};

/// What the server charges for masking one value of the old and of the new object.
const MASK_COST: u64 = 150;

/// One field, as a primitive's CEL sees it. There `oldSelf` and `self` are the field as written, and
/// `was` and `now` what the rule compares. What counts as absent is null.
pub struct FieldInCel<'a> {
    pub rule: &'a Rule,
    pub paired: &'a str,
    pub stirred: &'a str,
    /// The old and the new value before the first list.
    pub sides: &'a str,
    /// What the rule may cost the server.
    pub allowance: u64,
}

impl FieldInCel<'_> {
    pub fn differs(&self) -> String {
        match self.rule.normalises() {
            true => differ(self.rule.entry.unset, self.allowance),
            false => "was != now".into(),
        }
    }
}

/// The findings in the policy of `action`, nested one level deeper than the rule's path has lists.
///
/// With them comes a test for an update that leaves the rule's part of the object, such as `spec`, as it
/// was. Most writes do, and then pay for one comparison rather than for every rule.
pub fn findings(
    policy: &FieldPolicy,
    rule: &Rule,
    action: Action,
    allowance: u64,
    variables: &mut Variables,
) -> (String, Option<String>) {
    let objects = ending::objects_in_cel(&rule.leeway, variables);
    let sides = variables.sides(&objects, rule.path.leading_names());
    let by_others = watch::is_stirred_in_cel(rule, &objects, variables);
    let by_itself = rule
        .primitive
        .stirred_in_cel(rule, &sides, allowance, variables);
    let stirred = by_others
        .clone()
        .or_else(|| Some(variables.define("stirred", by_itself?)));

    let mut exceptions = ExceptionsInCel::default();
    let walk = Walk {
        rule,
        sides: &sides,
        stirred: stirred.as_deref(),
        allowance,
    };
    let findings = walk.around(variables, &mut |site, variables| {
        exceptions = policy.exceptions_in_cel(
            [rule.entry.action, action],
            &rule.entry.path,
            &site.keys,
            variables,
        );
        let stirred = stirred.as_deref().unwrap_or("false");
        let field = FieldInCel {
            rule,
            paired: &site.paired,
            stirred,
            sides: &sides,
            allowance,
        };
        let broken = exceptions.at_site(rule.primitive.is_broken_in_cel(&field, variables));
        let body = format!(
            "\n{broken}\n? [{}] : []",
            report(&field, &site, &exceptions)
        );
        at_site(&field, &site, body, variables)
    });

    let idle = rule.path.leading_names().next().map(|part| {
        let sides = variables.sides(&objects, [part]);
        let unchanged = variables.define(
            &format!("{part}Unchanged"),
            format!("oldObject != null && {sides}[0] == {sides}[1]"),
        );
        by_others.map_or(unchanged.clone(), |stirred| {
            format!("{unchanged} && !{stirred}")
        })
    });
    (exceptions.around(findings), idle)
}

/// Gives `body` its variables, and spares it where there is nothing to judge.
fn at_site(
    field: &FieldInCel<'_>,
    site: &Site,
    mut body: String,
    variables: &mut Variables,
) -> String {
    let FieldInCel {
        rule,
        paired,
        stirred,
        ..
    } = field;
    if rule.entry.unset == Unset::Zero {
        body = bind(
            "oldSelf",
            "was == null ? was : oldSelf",
            &bind("self", "now == null ? now : self", &body),
        );
    }
    let forms = |sides| normal_forms(sides, rule.entry.unset, &rule.except);
    body = match (rule.normalises(), site.keys.is_empty()) {
        (true, true) => bind_sides(
            ["was", "now"],
            &variables.define("normal", forms(&site.sides)),
            &body,
        ),
        (true, false) => bind_sides(["was", "now"], &forms("[oldSelf, self]"), &body),
        (false, _) => bind("was", "oldSelf", &bind("now", "self", &body)),
    };
    let unchanged = match rule.primitive.compares() && !rule.primitive.judges_create() {
        true => format!("!({paired}) || oldSelf == self"),
        false => format!("{paired} && oldSelf == self && !{stirred}"),
    };
    let too_long = rule.except.enters_items().then(|| {
        format!(
            "{} > {}",
            commas(&text_of("[oldSelf, self]")),
            field.allowance / 2 / MASK_COST
        )
    });
    let spared = site
        .passed_over
        .iter()
        .cloned()
        .chain([unchanged])
        .chain(too_long);
    let spared = spared.collect::<Vec<_>>().join(" || ");
    bind_sides(
        ["oldSelf", "self"],
        &site.sides,
        &format!("\n{spared} ? [] :\n{body}"),
    )
}

fn report(field: &FieldInCel<'_>, site: &Site, exceptions: &ExceptionsInCel) -> String {
    let rule = field.rule;
    let at = path_below(site.at.clone(), &rule.entry.path.0[rule.path.0.len()..]);
    let values = match (rule.shows_values(), rule.primitive.shows_change()) {
        (false, _) => ["null"; 2],
        (true, true) => ["was", "now"],
        (true, false) => ["now"; 2],
    };
    let (message, hint) = exceptions.worded(message(field), rule.entry.hint.as_deref());
    let report = finding(&at, &message, values, hint);
    match rule.primitive.child() {
        Some(child) => ["oldSelf", "self", "was", "now"]
            .into_iter()
            .fold(report, |body, name| bind(name, &get(name, [child]), &body)),
        None => report,
    }
}

fn message(field: &FieldInCel<'_>) -> String {
    let rule = field.rule;
    let usual = || {
        let usual = rule
            .primitive
            .closer_message_in_cel(field, quote(&rule.primitive.message(rule.name())));
        match rule.removal_message().filter(|it| quote(it) != usual) {
            Some(removal) => format!("now == null ? {} : {usual}", quote(&removal)),
            None => usual,
        }
    };
    computed_or(
        rule.message_expression(),
        rule.entry.message.as_deref().map_or_else(usual, quote),
    )
}
