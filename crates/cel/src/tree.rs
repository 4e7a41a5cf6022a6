//! The tree that runs: names are slots, functions are resolved and constants are folded.

use super::Value;
use super::go::Pattern;
use super::library::{Cost, Function, PatternFunction, Signature};

#[derive(Debug)]
pub(super) enum Node {
    Constant(Value<'static>),
    Variable(usize),
    /// A comprehension's variable, counted from the outermost.
    Local(usize),
    Definition {
        slot: usize,
        name: String,
    },
    Select {
        operand: Box<Node>,
        field: String,
        access: Access,
    },
    Index {
        operands: Box<[Node; 2]>,
        access: Access,
    },
    List(Vec<Item>),
    Map(Vec<(Node, Item)>),
    /// `&&` is decided by `false`, `||` by `true`.
    Logic {
        decided_by: bool,
        operands: Box<[Node; 2]>,
    },
    Conditional(Box<[Node; 3]>),
    /// `or` and `orValue`, which run their argument only if they need it.
    Fallback {
        unwrap: bool,
        operands: Box<[Node; 2]>,
    },
    Call(Box<Call>),
    /// A regular expression function whose pattern is a literal.
    Search {
        function: PatternFunction,
        pattern: Box<Pattern>,
        call: Box<Call>,
    },
    Loop(Box<Loop>),
    /// `optMap` and `optFlatMap`: an optional, and the body that sees its value.
    OptionalMap {
        wrap: bool,
        operands: Box<[Node; 2]>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Access {
    Required,
    /// `a.?b`
    Optional,
    /// `has(a.b)`
    Presence,
}

/// A list's item or a map's value. An optional one (`[?x]`) is left out if it is empty.
#[derive(Debug)]
pub(super) struct Item {
    pub value: Node,
    pub optional: bool,
}

#[derive(Debug)]
pub(super) struct Call {
    pub function: &'static Function,
    /// The one overload of several that the types leave, which the values must then fit. They
    /// may not: `untyped + [1]` is taken for a list of ints.
    pub guard: Option<&'static Signature>,
    pub cost: Cost,
    /// The receiver comes first.
    pub arguments: Vec<Node>,
}

#[derive(Debug)]
pub(super) struct Loop {
    pub fold: Fold,
    pub range: Node,
    pub two_variables: bool,
    pub filter: Option<Node>,
    pub body: Node,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fold {
    All,
    Exists,
    ExistsOne,
    /// `map`, `filter` and `transformList`.
    List,
    /// `transformMap`: the body is the value for the same key.
    Map,
    /// `transformMapEntry`: the body is a map of entries.
    Entries,
    /// The body is the item's key.
    SortBy,
}

impl Node {
    pub fn constant(&self) -> Option<&Value<'static>> {
        match self {
            Self::Constant(value) => Some(value),
            _ => None,
        }
    }

    pub fn children(&self) -> Vec<&Self> {
        match self {
            Self::Constant(_) | Self::Variable(_) | Self::Local(_) | Self::Definition { .. } => {
                Vec::new()
            }
            Self::Select { operand, .. } => vec![operand],
            Self::Index { operands, .. }
            | Self::Logic { operands, .. }
            | Self::Fallback { operands, .. }
            | Self::OptionalMap { operands, .. } => operands.iter().collect(),
            Self::Conditional(operands) => operands.iter().collect(),
            Self::List(items) => items.iter().map(|item| &item.value).collect(),
            Self::Map(entries) => entries.iter().flat_map(|(k, v)| [k, &v.value]).collect(),
            Self::Call(call) | Self::Search { call, .. } => call.arguments.iter().collect(),
            Self::Loop(it) => [&it.range, &it.body]
                .into_iter()
                .chain(&it.filter)
                .collect(),
        }
    }
}
