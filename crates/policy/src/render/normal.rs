//! `engine::normal` in CEL.

use super::syntax::{bind, quote, strings};
use crate::{Mask, Unset};

/// CEL has no recursion. Deeper than this a null or zero counts as a value, which errs towards denial.
const DEPTH: usize = 5;

const ZERO: &str = r#"[dyn(null), dyn(""), dyn(0), dyn(false), dyn([]), dyn({})]"#;

/// Maps a list of values to their normal forms.
pub fn normal_forms(values: &str, unset: Unset, mask: &Mask) -> String {
    let mut forms = format!("{values}.map(v0, {})", normal(0, unset));
    if unset == Unset::Zero {
        forms = bind(
            "zero",
            ZERO,
            &(forms + ".map(v, v in zero ? dyn(null) : v)"),
        );
    }
    if !matches!(mask, Mask::Nothing) {
        forms += &format!(".map(v0, {})", without(0, mask));
    }
    forms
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
