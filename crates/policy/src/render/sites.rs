//! `engine::sites` in CEL.

use holdfast_core::{Pattern, Segment};

use super::syntax::{bind, bind_sides, child, get, quote};
use super::variables::Variables;

/// One field, as expressions.
pub struct Site {
    /// A list of the old and the new value.
    pub sides: String,
    pub paired: String,
    /// Its path, as a sum of strings that is empty at the root.
    pub at: Vec<String>,
}

/// `at` and then `segments`, which name one field each.
pub fn path_below(mut at: Vec<String>, segments: &[Segment]) -> Vec<String> {
    let spell = |segment: &Segment| match segment {
        Segment::Key(key) => format!("[{key}]"),
        other => format!(".{}", other.name().unwrap_or_default()),
    };
    let path: String = segments.iter().map(spell).collect();
    if !path.is_empty() {
        at.push(quote(if at.is_empty() {
            path.trim_start_matches('.')
        } else {
            &path
        }));
    }
    at
}

/// Applies `leaf`, which gives a list, at every site. Each list on the way nests the result once more,
/// as the server has no `flatten`; empty lists are left out.
pub fn visit(
    path: &Pattern,
    variables: &mut Variables,
    skip_unchanged: bool,
    leaf: &dyn Fn(Site) -> String,
) -> String {
    let (names, rest) = split_at_list(&path.0);
    let site = Site {
        sides: variables.sides(path.leading_names()),
        paired: "oldObject != null".into(),
        at: path_below(Vec::new(), names),
    };
    descend(rest, site, skip_unchanged, leaf)
}

fn split_at_list(segments: &[Segment]) -> (&[Segment], &[Segment]) {
    segments.split_at(
        segments
            .iter()
            .take_while(|segment| segment.name().is_some())
            .count(),
    )
}

/// `segments` start at a list, if there are any.
fn descend(
    segments: &[Segment],
    site: Site,
    skip_unchanged: bool,
    leaf: &dyn Fn(Site) -> String,
) -> String {
    let Some((segment, rest)) = segments.split_first() else {
        return leaf(site);
    };
    let (item, (names, rest)) = (format!("item{}", rest.len()), split_at_list(rest));
    let steps: String = names.iter().filter_map(Segment::name).map(child).collect();
    let inner = Site {
        sides: format!("[{item}[1][?0].orValue(dyn(null)), {item}[2]]{steps}"),
        paired: format!("size({item}[1]) > 0"),
        at: path_below(
            [site.at, vec![format!("string({item}[0])")]].concat(),
            names,
        ),
    };
    let unchanged = if skip_unchanged {
        "olds == news ? [] : "
    } else {
        ""
    };
    let items = bind_sides(
        ["olds", "news"],
        &site.sides,
        &format!("{unchanged}{}", items(segment)),
    );
    format!(
        "{items}\n.map({item}, {}).filter(found, size(found) > 0)",
        descend(rest, inner, skip_unchanged, leaf)
    )
}

/// For each of `news`: its step, a list that starts with its partner among `olds`, and itself.
fn items(segment: &Segment) -> String {
    let (partners, of_map) = match segment {
        Segment::KeyedItems(key) => {
            let same_key = format!("olds.filter(old,  {} == key)", get("old", [key.as_str()]));
            (bind("key", &get("x", [key.as_str()]), &same_key), "[]")
        }
        _ => (
            "i < size(olds) ? [olds[i]] : []".to_owned(),
            r#"type(news) == map ? news.transformList(k, x, x != null, [dyn("[" + string(k) + "]"), dyn(type(olds) == map && olds[?k].orValue(dyn(null)) != null ? [olds[k]] : []), x]) : []"#,
        ),
    };
    let partners = format!(
        "type(olds) != list ? [] : i < size(olds) && olds[i] == x || x in olds ? [x] : {partners}"
    );
    format!(
        r#"type(news) == list ? news.transformList(i, x, [dyn("[" + string(i) + "]"), dyn({partners}), x]) : {of_map}"#
    )
}
