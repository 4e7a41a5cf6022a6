//! Which parts of a variable an expression can see.

use super::Program;
use super::tree::Node;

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
