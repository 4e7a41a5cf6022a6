//! Which parts of a variable an expression can see.

use super::tree::{Access, Node};
use super::{Program, Value};

/// Sorted, and without paths that lie under another.
pub(super) fn paths(root: &Node, slot: usize, definitions: &[Program]) -> Vec<Vec<String>> {
    let mut paths = Vec::new();
    let mut pending = vec![root];
    let mut unvisited: Vec<_> = definitions.iter().map(|it| Some(&it.root)).collect();
    while let Some(node) = pending.pop() {
        let (base, path) = selection(node);
        match base {
            Node::Variable(read) if *read == slot => paths.push(path),
            Node::Definition { slot, .. } => {
                pending.extend(unvisited.get_mut(*slot).and_then(Option::take))
            }
            base => pending.extend(base.children()),
        }
    }
    paths.sort();
    paths.dedup_by(|later, earlier| later.starts_with(earlier));
    paths
}

/// Splits `base.a['b'].?c` into `base` and its field names.
fn selection(mut node: &Node) -> (&Node, Vec<String>) {
    let mut path = Vec::new();
    while let Some((operand, field)) = selected_field(node) {
        path.push(field.into());
        node = operand;
    }
    path.reverse();
    (node, path)
}

fn selected_field(node: &Node) -> Option<(&Node, &str)> {
    match node {
        Node::Select { operand, field, .. } => Some((operand, field)),
        Node::Index { operands, .. } => Some((&operands[0], operands[1].constant()?.as_str()?)),
        _ => None,
    }
}

/// A field whose change can change an expression's result.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Dependency {
    pub path: Vec<String>,
    /// The expression only asks whether the field is there.
    pub on_presence: bool,
}

/// Sorted, and without those that another implies.
pub(super) fn dependencies(root: &Node, slot: usize) -> Vec<Dependency> {
    let mut found = Vec::new();
    let mut pending = vec![root];
    while let Some(node) = pending.pop() {
        let (subject, key, on_presence) = match presence_test(node) {
            Some((subject, key)) => (subject, key, true),
            None => (node, None, false),
        };
        match loose_selection(subject) {
            (Node::Variable(read), mut path) if *read == slot => {
                path.extend(key.map(str::to_owned));
                found.push(Dependency { path, on_presence });
            }
            (base, _) => pending.extend(base.children()),
        }
    }
    found.sort();
    found.dedup_by(|later, earlier| {
        later == earlier || !earlier.on_presence && later.path.starts_with(&earlier.path)
    });
    found
}

/// What `has(a.b)`, `a.?b.hasValue()`, `a.b == null` or `"b" in a` asks about.
fn presence_test(node: &Node) -> Option<(&Node, Option<&str>)> {
    match (node, call(node)) {
        (Node::Select { access, .. }, _) if *access == Access::Presence => Some((node, None)),
        (_, Some(("hasValue", [subject]))) => Some((subject, None)),
        // Of a list, `in` asks about the items, so only what is always a map counts.
        (_, Some(("@in", [key, map]))) => {
            let (_, path) = loose_selection(map);
            let is_map = matches!(&path[..], [parent, name] if parent == "metadata" && (name == "labels" || name == "annotations"));
            is_map.then_some((map, Some(key.constant()?.as_str()?)))
        }
        _ => Some((compared_with_null(node)?, None)),
    }
}

/// As [`selection`], but also through `dyn(a)` and `a.orValue({})`.
fn loose_selection(node: &Node) -> (&Node, Vec<String>) {
    let (mut base, mut path) = selection(node);
    loop {
        let inner = match (base, call(base)) {
            (_, Some(("dyn", [inner]))) => inner,
            (Node::Fallback { operands, .. }, _) if is_empty_map(&operands[1]) => &operands[0],
            _ => return (base, path),
        };
        let (inner_base, start) = selection(inner);
        (base, path) = (inner_base, [start, path].concat());
    }
}

fn is_empty_map(node: &Node) -> bool {
    match node {
        Node::Map(entries) => entries.is_empty(),
        _ => matches!(node.constant(), Some(Value::Map(map)) if map.len() == 0),
    }
}

fn call(node: &Node) -> Option<(&str, &[Node])> {
    match node {
        Node::Call(call) => Some((call.function.name, &call.arguments)),
        _ => None,
    }
}

fn is_null(node: &Node) -> bool {
    matches!(node.constant(), Some(Value::Null))
}

fn compared_with_null(node: &Node) -> Option<&Node> {
    match call(node)? {
        ("_==_" | "_!=_", [a, b]) if is_null(b) => Some(a),
        ("_==_" | "_!=_", [a, b]) if is_null(a) => Some(b),
        _ => None,
    }
}

/// Whether the expression says what holds if the variable is null: by a test, or by a stand-in.
pub(super) fn expects_null(root: &Node, slot: usize) -> bool {
    let is_it = |node: &Node| matches!(loose_selection(node), (Node::Variable(read), path) if *read == slot && path.is_empty());
    let is_type = |node: &Node| matches!(call(node), Some(("type", [it])) if is_it(it));
    let is_below = |node: &Node| matches!(selection(node).0, Node::Variable(read) if *read == slot);
    let tests = |node: &Node| match call(node) {
        Some(("_==_" | "_!=_", [a, b])) if is_type(a) || is_type(b) => {
            a.constant().or(b.constant()).is_some()
        }
        Some(("@in", [item, list])) => is_it(item) && holds_null(list),
        _ => compared_with_null(node).is_some_and(is_it),
    };
    // `self.?a.orValue(0) == oldSelf.?a.orValue(0)` is about an absent field, not an absent `oldSelf`.
    let stands_in = |parent: &Node, child: &Node| {
        matches!(child, Node::Fallback { operands, .. } if is_below(&operands[0]))
            && !matches!(call(parent), Some(("_==_", _)))
    };
    let mut pending = vec![root];
    while let Some(node) = pending.pop() {
        let children = node.children();
        if tests(node) || children.iter().any(|child| stands_in(node, child)) {
            return true;
        }
        pending.extend(children);
    }
    false
}

fn holds_null(list: &Node) -> bool {
    match list.constant() {
        Some(Value::List(items)) => items.iter().any(|item| matches!(item, Ok(Value::Null))),
        _ => list.children().into_iter().any(is_null),
    }
}

#[cfg(test)]
mod tests {
    use crate::{Env, Program, Type};

    fn compile(source: &str) -> Program {
        let env = Env::new().variable("o", Type::Dyn).variable("s", Type::Dyn);
        env.compile(source).unwrap()
    }

    #[test]
    fn a_presence_test_depends_on_no_value() {
        for (source, expected) in [
            ("has(o.a) && s <= o.a.max", "a? a.max"),
            ("o.a != null && o.?b.hasValue()", "a? b?"),
            ("has(o.a.b) && size(o.a) > 0", "a"),
            ("dyn(o.?a.orValue({})).?b.orValue(1) > s", "a.b"),
            ("'x' in o.metadata.labels", "metadata.labels.x?"),
            ("'x' in o.zones", "zones"),
            ("o.a[s] == 'o.b' // o.c", "a"),
            ("s.all(o, o.a)", ""),
        ] {
            let found = compile(source).dependencies("o").into_iter();
            let spelt = found.map(|it| it.path.join(".") + if it.on_presence { "?" } else { "" });
            assert_eq!(spelt.collect::<Vec<_>>().join(" "), expected, "{source}");
        }
    }

    #[test]
    fn only_a_test_or_a_stand_in_expects_null() {
        for (source, expected) in [
            ("o == null || s >= o", true),
            ("type(o) != int || s >= o", true),
            ("o in [dyn(null), dyn('')] || s == o", true),
            ("s >= o.?a.orValue(1)", true),
            ("s >= o && s <= 10", false),
            ("s != null && s != 'null' && (s.a ? s == o : true)", false),
            ("type(s) == type(o)", false),
            ("has(s.a) == has(o.a)", false),
            ("s.?a.orValue('') == o.?a.orValue('')", false),
            ("o.a == null || s.a == o.a", false),
        ] {
            assert_eq!(compile(source).expects_null("o"), expected, "{source}");
        }
    }
}
