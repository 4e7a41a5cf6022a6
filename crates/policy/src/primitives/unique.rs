//! `unique`. A value that an update found several times may stay that often.

use std::collections::{HashMap, HashSet};

use holdfast_core::Segment;
use serde_json::Value;

use super::Primitive;
use crate::Rule;
use crate::engine::context::Failure;
use crate::engine::normal::present;
use crate::engine::rules::Field;
use crate::engine::rules::compared;
use crate::engine::sites;
use crate::render::normal::normal_forms;
use crate::render::rule::FieldInCel;
use crate::render::sites::split_at_list;
use crate::render::syntax::{bind, bind_sides, commas, get, text_of};
use crate::render::variables::Variables;
use crate::rule::Visit;

/// What the server charges for finding one value and spelling it.
const VALUE_COST: u64 = 220;

pub struct Unique;

impl Primitive for Unique {
    fn is_broken(&self, field: &Field<'_, '_>) -> Result<bool, Failure> {
        let repeated = field
            .repeated
            .get_or_init(|| repeated(field.rule, field.objects));
        Ok(!repeated.is_empty() && repeated.contains(&*compared(field.rule, field.new)))
    }

    fn is_broken_in_cel(&self, field: &FieldInCel<'_>, variables: &mut Variables) -> String {
        let repeated = repeated_in_cel(field.rule, field.sides, field.allowance, variables);
        format!("now != null && {} in {repeated}", line("now"))
    }

    fn stirred_in_cel(
        &self,
        rule: &Rule,
        sides: &str,
        allowance: u64,
        variables: &mut Variables,
    ) -> Option<String> {
        Some(format!(
            "size({}) > 0",
            repeated_in_cel(rule, sides, allowance, variables)
        ))
    }

    fn message(&self, name: &str) -> String {
        format!("{name} must be unique")
    }

    fn judges_create(&self) -> bool {
        true
    }

    fn shows_change(&self) -> bool {
        false
    }
}

/// The values that the new object has more than once, and more often than the old one.
fn repeated(rule: &Rule, [old, new]: [Option<&Value>; 2]) -> HashSet<Value> {
    let count = |object| {
        let mut counts = HashMap::new();
        sites::visit(&rule.path, Visit::Fields, [None, object], &mut |site, _| {
            if let Some(value) = present(site.new, rule.entry.unset) {
                *counts.entry(compared(rule, Some(value))).or_insert(0usize) += 1;
            }
        });
        counts
    };
    let mut repeated = count(new);
    repeated.retain(|_, times| *times > 1);
    if !repeated.is_empty() {
        let before = count(old);
        repeated.retain(|value, times| before.get(value) < Some(times));
    }
    repeated
        .into_keys()
        .map(|value| value.into_owned())
        .collect()
}

/// The same values, each as its [`line`]. `sides` are the first list on the path, old and new.
fn repeated_in_cel(rule: &Rule, sides: &str, allowance: u64, variables: &mut Variables) -> String {
    let (_, segments) = split_at_list(&rule.path.0);
    let [old, new] = [0, 1].map(|side| {
        let lines = bind("v", &format!("{sides}[{side}]"), &lines(rule, segments));
        variables.define("values", format!("string({lines})"))
    });
    let [times, before] = [&new, &old].map(|text| format!(r#"size({text}.split(t + "\n"))"#));
    let counted = format!(r#"moved.filter(t, {times} > 2 && {times} > {before})"#);
    // Where counting costs too much, a map does it: building it fails at a new value's second place.
    let hashed = "size(moved.filter(t, !(t in dyn(olds))).transformMapEntry(i, t, {t: true})) < 0 ? moved : []";
    let repeated = bind(
        "moved",
        r#"news.transformList(i, t, t != "" && olds[?i] != optional.of(t), t)"#,
        &format!("size(moved) * size({new} + {old}) <= {allowance} ? {counted} : {hashed}"),
    );
    let repeated = bind_sides(
        ["olds", "news"],
        &format!(r#"[{old}.split("\n"), {new}.split("\n")]"#),
        &repeated,
    );
    let too_long = format!(
        "size(text) > {} || {} > {}",
        allowance / 4,
        commas("text"),
        allowance / VALUE_COST
    );
    let too_long = format!(
        "{sides}.map(v, {}).exists(text, {too_long})",
        text_of("[v]")
    );
    variables.define(
        "repeated",
        format!("dyn({sides}[0] == {sides}[1] || {too_long} ? [] : {repeated})"),
    )
}

/// One text with a line for each value below `v`, since the server can join lists of texts but not of lists.
fn lines(rule: &Rule, segments: &[Segment]) -> String {
    let Some((segment, rest)) = segments.split_first() else {
        let form = format!("{}[0]", normal_forms("[v]", rule.entry.unset, &rule.except));
        return bind(
            "v",
            &form,
            &format!(r#"v == null ? "" : {} + "\n""#, line("v")),
        );
    };
    let (names, rest) = split_at_list(rest);
    let inner = bind(
        "v",
        &get("x", names.iter().filter_map(Segment::name)),
        &lines(rule, rest),
    );
    let or_map = if *segment == Segment::AllItems {
        " || type(v) == map"
    } else {
        ""
    };
    format!(r#"type(v) == list{or_map} ? v.transformList(i, x, {inner}).join("") : """#)
}

/// It starts with a tab, so that none is the end of another. In a list's text a fraction would be rounded.
fn line(value: &str) -> String {
    let text = text_of(&format!("[{value}]"));
    format!(r#"("\t" + (type({value}) == double ? "[" + string({value}) + "]" : {text}))"#)
}
