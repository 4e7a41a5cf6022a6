//! `engine::normal` in CEL.

use super::syntax::{bind, quote, strings, text_of};
use crate::{Mask, Unset};

/// CEL has no recursion, and its loops are slow. A null or zero that lies deeper than this, or in a value
/// with a longer text, stays in the normal form, and only [`differ`] sees through it.
const DEPTH: usize = 5;
const LONGEST: u64 = 6000;

const ZERO: &str = r#"[dyn(null), dyn(""), dyn(0), dyn(false), dyn([]), dyn({})]"#;

/// Maps a list of values to their normal forms.
pub fn normal_forms(values: &str, unset: Unset, mask: &Mask) -> String {
    let needs_it = format!(
        "size(text) <= {LONGEST} && text.matches({})",
        quote(unset_field(unset))
    );
    let needs_it = bind("text", &text_of("v0"), &needs_it);
    let mut forms = format!(
        "{values}.map(v0, (type(v0) == map || type(v0) == list) && {needs_it} ? ({}) : v0)",
        normal(0, unset)
    );
    if unset == Unset::Zero {
        forms = bind(
            "zero",
            ZERO,
            &(forms + ".map(v, v in zero ? dyn(null) : v)"),
        );
    }
    masked(&forms, mask)
}

/// Maps a list of values to what the mask leaves of them.
pub fn masked(values: &str, mask: &Mask) -> String {
    match mask {
        Mask::Nothing => values.into(),
        _ => format!("{values}.map(v0, {})", without(0, mask)),
    }
}

/// Finds a field that counts as absent in a value's text. The quote must close a key, not lie in a string.
fn unset_field(unset: Unset) -> &'static str {
    match unset {
        Unset::Null => r#"[^\\: \[]":null"#,
        Unset::Zero => r#"[^\\: \[]":(null|""|0|false|\[]|\{})"#,
    }
}

/// A text that is too long to search is taken to hold one.
pub fn holds_unset(text: &str, unset: Unset, allowance: u64) -> String {
    let longest = allowance / if unset == Unset::Null { 1 } else { 3 };
    let search = format!(
        "size({text}) > {longest} || {text}.matches({})",
        quote(unset_field(unset))
    );
    match unset {
        Unset::Null => format!(r#"{text}.contains("\":null") && ({search})"#),
        Unset::Zero => format!("({search})"),
    }
}

/// A list of the tokens of a value's text, less the fields that count as absent, at any depth.
/// Under `Zero` it also lacks the keys of maps, since a map may hold nothing but zeros.
pub fn canonical(value: &str, unset: Unset) -> String {
    let token = quote(r#"(?:"(?:\\.|[^"\\])*"|[^", {}\[\]])+|[{}\[\]]"#);
    let lines = format!(
        r#"{}.findAll({token}).join("\n")"#,
        text_of(&format!(r#"{{"v": {value}}}"#))
    );
    let (zeros, kept): (&[&str], _) = match unset {
        Unset::Null => (&[], r"(?m)^(?:.*[^l\n]|null)$"),
        Unset::Zero => (
            &["\n[\n]", "\n{", "\"\"", "0", "false"],
            r"(?m)^(?:.*[^l{}\n]|null)$",
        ),
    };
    let as_null = |zero: &&str| format!(r#".replace({}, ":null\n")"#, quote(&format!(":{zero}\n")));
    format!(
        "{lines}{}.findAll({})",
        zeros.iter().map(as_null).collect::<String>(),
        quote(kept)
    )
}

/// Whether the normal forms `was` and `now` differ. If they are too long to tell, it abstains.
pub fn differ(unset: Unset, allowance: u64) -> String {
    let alike = bind(
        "forms",
        &format!("[was, now].map(v, {})", canonical("v", unset)),
        "forms[0] == forms[1]",
    );
    let alike = format!(
        "size(text) > {} ? was != null && now != null : {alike}",
        allowance / 8
    );
    let alike = format!(
        "texts.exists(text, {}) && {}",
        holds_unset("text", unset, allowance / 2),
        bind("text", "texts[0] + texts[1]", &alike)
    );
    let alike = bind(
        "texts",
        &format!("[{}, {}]", text_of("[was]"), text_of("[now]")),
        &alike,
    );
    format!(
        "was != now && !((type(was) == map || type(was) == list || type(now) == map) && {alike})"
    )
}

fn normal(depth: usize, unset: Unset) -> String {
    if depth == DEPTH {
        return format!("v{depth}");
    }
    let is_set = match unset {
        Unset::Null => "x != null",
        Unset::Zero => "!(x in zero)",
    };
    each_child(
        depth,
        &normal(depth + 1, unset),
        &format!("dyn(m.transformMap(k, x, {is_set}, x))"),
    )
}

/// Maps every child of a list or map. `child` stands once in the result, so the text grows linearly with depth.
fn each_child(depth: usize, child: &str, finish_map: &str) -> String {
    let (v, inner) = (format!("v{depth}"), format!("v{}", depth + 1));
    let finish = format!("type({v}) == list ? dyn({v}.transformList(i, x, m[i])) : {finish_map}");
    let mapped = bind(
        "m",
        &format!("dyn({v}.transformMap(k, {inner}, {child}))"),
        &finish,
    );
    format!("type({v}) == map || type({v}) == list ? {mapped} : {v}")
}

fn without(depth: usize, mask: &Mask) -> String {
    const REMAINING: &str =
        "m.exists(k, m[k] != null) ? dyn(m.transformMap(k, x, x != null, x)) : dyn(null)";
    let (v, inner) = (format!("v{depth}"), format!("v{}", depth + 1));
    match mask {
        Mask::Nothing => v,
        Mask::Everything => "dyn(null)".into(),
        Mask::Items(mask) => each_child(depth, &without(depth + 1, mask), REMAINING),
        Mask::Fields(masks) => {
            let (whole, partial): (Vec<_>, Vec<_>) = masks
                .iter()
                .partition(|(_, mask)| matches!(mask, Mask::Everything));
            let arms = partial.iter().map(|(name, mask)| {
                format!("k == {} ? ({}) : ", quote(name), without(depth + 1, mask))
            });
            let (arms, dropped): (String, _) =
                (arms.collect(), strings(whole.iter().map(|(name, _)| name)));
            let masked =
                format!("dyn({v}.transformMap(k, {inner}, !(k in {dropped}), {arms}{inner}))");
            format!("type({v}) == map ? {} : {v}", bind("m", &masked, REMAINING))
        }
    }
}
