//! `engine::sites` in CEL.

use super::syntax::{bind, get, quote};
use crate::object::Segment;

/// One field, as expressions.
pub struct Site {
    pub old: String,
    pub new: String,
    pub paired: String,
    /// Its path, as a sum of strings that is empty at the root.
    pub at: Vec<String>,
}

impl Site {
    pub fn root() -> Self {
        // `dyn`, because a schema that lacks a field would otherwise draw a type-check warning.
        Self {
            old: "dyn(oldObject)".into(),
            new: "dyn(object)".into(),
            paired: "oldObject != null".into(),
            at: Vec::new(),
        }
    }

    /// `segments` name one field each.
    pub fn below(mut self, segments: &[Segment]) -> Self {
        let spell = |segment: &Segment| match segment {
            Segment::Key(key) => format!("[{key}]"),
            other => format!(".{}", other.name().unwrap_or_default()),
        };
        let path: String = segments.iter().map(spell).collect();
        if !path.is_empty() {
            self.at.push(quote(if self.at.is_empty() {
                path.trim_start_matches('.')
            } else {
                &path
            }));
        }
        let names = || segments.iter().filter_map(Segment::name);
        Self {
            old: get(&self.old, names()),
            new: get(&self.new, names()),
            ..self
        }
    }
}

/// Applies `leaf`, which gives a list, at every site. Each list on the way nests the result once more,
/// as the server has no `flatten`; empty lists are left out.
pub fn visit(
    segments: &[Segment],
    site: Site,
    skip_unchanged: bool,
    leaf: &dyn Fn(Site) -> String,
) -> String {
    let named = segments
        .iter()
        .take_while(|segment| segment.name().is_some())
        .count();
    let (names, rest) = segments.split_at(named);
    let site = site.below(names);
    let Some((segment, rest)) = rest.split_first() else {
        return leaf(site);
    };
    let item = format!("item{}", rest.len());
    let inner = Site {
        old: format!("{item}[1][?0].orValue(dyn(null))"),
        new: format!("{item}[2]"),
        paired: format!("size({item}[1]) > 0"),
        at: site
            .at
            .into_iter()
            .chain([format!("string({item}[0])")])
            .collect(),
    };
    let unchanged = if skip_unchanged {
        "olds == news ? [] : "
    } else {
        ""
    };
    let items = bind(
        "olds",
        &site.old,
        &bind("news", &site.new, &format!("{unchanged}{}", items(segment))),
    );
    format!(
        "{items}\n.map({item}, {}).filter(found, size(found) > 0)",
        visit(rest, inner, skip_unchanged, leaf)
    )
}

/// For each of `news`: its step, a list that starts with its partner among `olds`, and itself.
fn items(segment: &Segment) -> String {
    let (partners, of_map) = match segment {
        Segment::KeyedItems(key) => {
            let same_key = format!(
                "olds.filter(old, key != null && {} == key)",
                get("old", [key.as_str()])
            );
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
