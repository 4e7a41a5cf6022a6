//! `engine::sites` in CEL.
//!
//! The server denies a write whose policy costs too much. So a walk first reckons its cost, and passes
//! over a list that is too long, which the webhook then judges alone.

use holdfast_core::Segment;

use super::normal::holds_unset;
use super::syntax::{bind, bind_sides, child, commas, get, quote, text_of};
use super::variables::Variables;
use crate::Rule;
use crate::rule::Visit;

/// What the server charges for passing over an item, for one part of its key, and for judging it.
const SKIP_COST: u64 = 40;
const KEY_COST: u64 = 50;
const ITEM_COST: u64 = 260;

/// For each further step into an item, and for normalising each value in it.
const STEP_COST: u64 = 60;
const VALUE_COST: u64 = 300;

/// The server charges next to nothing for looking for an item in a list, but takes its time.
const MOST_COMPARISONS: u64 = 1_000_000;

/// One field, as expressions.
#[derive(Clone)]
pub struct Site {
    /// A list of the old and the new value.
    pub sides: String,
    pub paired: String,
    /// Its path, as a sum of strings that is empty at the root.
    pub at: Vec<String>,
    /// Its index or key in each list or map on the way.
    pub keys: Vec<String>,
    /// The rule has no business here.
    pub passed_over: Option<String>,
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

pub fn split_at_list(segments: &[Segment]) -> (&[Segment], &[Segment]) {
    segments.split_at(segments.iter().take_while(|it| it.name().is_some()).count())
}

/// The way to a rule's fields.
pub struct Walk<'a> {
    pub rule: &'a Rule,
    /// The old and the new value before the first list.
    pub sides: &'a str,
    /// When items that stayed as they were are visited too.
    pub stirred: Option<&'a str>,
    pub allowance: u64,
}

type Leaf<'l> = dyn FnMut(Site, &mut Variables) -> String + 'l;

impl Walk<'_> {
    /// Applies `leaf`, which gives a list, at every site. Each list on the way nests the result once more,
    /// as the server has no `flatten`; empty lists are left out.
    pub fn around(&self, variables: &mut Variables, leaf: &mut Leaf<'_>) -> String {
        let (names, rest) = split_at_list(&self.rule.path.0);
        let (sides, paired) = match self.rule.looks_back() {
            true => (format!("[{0}[1], {0}[0]]", self.sides), "true"),
            false => (self.sides.into(), "oldObject != null"),
        };
        let site = Site {
            sides,
            paired: paired.into(),
            at: path_below(Vec::new(), names),
            keys: Vec::new(),
            passed_over: None,
        };
        self.descend(rest, site, variables, leaf)
    }

    /// `segments` start at a list, if there are any. An item is its index or key, a list of its partner, and itself.
    fn descend(
        &self,
        segments: &[Segment],
        site: Site,
        variables: &mut Variables,
        leaf: &mut Leaf<'_>,
    ) -> String {
        let Some((segment, rest)) = segments.split_first() else {
            return leaf(site, variables);
        };
        let (item, (names, rest)) = (format!("item{}", rest.len()), split_at_list(rest));
        let steps: String = names.iter().filter_map(Segment::name).map(child).collect();
        let paired = format!("size({item}[1]) > 0");
        let step = format!(r#""[" + string({item}[0]) + "]""#);
        let mut inner = Site {
            sides: format!("[{item}[1][?0].orValue(dyn(null)), {item}[2]]{steps}"),
            paired: paired.clone(),
            at: path_below([site.at.clone(), vec![step]].concat(), names),
            keys: [site.keys.clone(), vec![format!("{item}[0]")]].concat(),
            passed_over: None,
        };
        if self.rule.looks_back() {
            inner.at.clone_from(&site.at);
        }
        if rest.is_empty() && self.rule.visit != Visit::Fields {
            inner.paired.clone_from(&site.paired);
        }
        if rest.is_empty() && self.rule.looks_back() {
            inner.sides = format!("[{item}[2], dyn(null)]{steps}");
            inner.passed_over = Some(paired);
        }
        let is_first = site.keys.is_empty();
        let items = format!(
            "{}olds == news ? [] : {}",
            self.unless_stirred(),
            self.items(segment, is_first)
        );
        let mut items = bind_sides(["olds", "news"], &site.sides, &items);
        if is_first {
            items = variables.define("items", format!("dyn({items})"));
            if let Some(too_heavy) = self.too_heavy() {
                let too_heavy = bind("text", &text_of(&items), &too_heavy);
                items = variables.define(
                    "items",
                    format!("size({items}) == 0 || {too_heavy} ? dyn([]) : {items}"),
                );
            }
        }
        format!(
            "{items}\n.map({item}, {}).filter(found, size(found) > 0)",
            self.descend(rest, inner, variables, leaf)
        )
    }

    fn unless_stirred(&self) -> String {
        self.stirred
            .map(|it| format!("!{it} && "))
            .unwrap_or_default()
    }

    fn item_cost(&self) -> u64 {
        let steps = split_at_list(&self.rule.path.0).1.len().saturating_sub(1);
        let expression = self
            .rule
            .primitive
            .expression()
            .map_or(0, |it| it.source.len());
        ITEM_COST * if self.rule.normalises() { 2 } else { 1 }
            + STEP_COST * steps as u64
            + expression as u64
    }

    /// Whether the items, by their `text`, hold too much to go further into.
    fn too_heavy(&self) -> Option<String> {
        let share = self.allowance / 3;
        let goes_further = self.rule.path.item_levels() > 1
            || self.rule.primitive.walks_value()
            || self.rule.except.enters_items();
        let (when, cost) = match goes_further {
            true => (String::new(), self.item_cost() + VALUE_COST),
            false if self.rule.normalises() => (
                holds_unset("text", self.rule.entry.unset, share) + " && ",
                VALUE_COST,
            ),
            false => return None,
        };
        Some(format!(
            "size(text) > {} || {when}{} > {}",
            share / 3,
            commas("text"),
            share / cost
        ))
    }

    /// The items of `news` that are due.
    fn items(&self, segment: &Segment, is_first: bool) -> String {
        let share = if self.too_heavy().is_some() {
            self.allowance / 2
        } else {
            self.allowance * 5 / 6
        };
        let parts = segment.key_parts().count() as u64;
        let skipping = format!(
            "size(news) * {SKIP_COST} + size(olds) * {}",
            KEY_COST * (parts + parts.min(1))
        );
        let judging = format!(
            "{skipping} + size(due) * {} > {share}",
            self.item_cost() + KEY_COST * parts
        );
        let unless_stirred = self.unless_stirred();
        let stayed = "i < size(olds) && olds[i] == x || i + shift >= 0 && olds[i + shift] == x";
        let due = format!("news.transformList(i, x, !({unless_stirred}({stayed})), i)");
        let due = bind("shift", "size(olds) - size(news)", &due);
        let paired = self.paired(
            segment,
            if is_first {
                self.allowance / 8
            } else {
                self.allowance / 200
            },
        );
        let of_list =
            format!("{judging} || size(due) * size(olds) > {MOST_COMPARISONS} ? [] : {paired}");
        let of_list = format!(
            "{skipping} > {share} ? [] : {}",
            bind("due", &due, &of_list)
        );
        let of_list = bind("olds", "type(olds) == list ? olds : dyn([])", &of_list);
        if *segment != Segment::AllItems {
            return format!("type(news) == list ? {of_list} : []");
        }
        let earlier = "type(olds) == map && olds[?k].orValue(dyn(null)) != null";
        let due = format!(
            "news.transformList(k, x, x != null && !({unless_stirred}{earlier} && olds[k] == x), k)"
        );
        let of_map = format!(
            "size(news) * {SKIP_COST} + size(due) * {} > {share} ? [] : due.map(k, [dyn(k), dyn({earlier} ? [olds[k]] : []), news[k]])",
            self.item_cost()
        );
        format!(
            "type(news) == list ? {of_list} : type(news) == map && size(news) <= {} ? {} : []",
            share / SKIP_COST,
            bind("due", &due, &of_map)
        )
    }

    /// The items at the indexes `due`. Searching for keys may cost `allowance`; beyond that, an item that
    /// has both moved and changed is taken for its own partner.
    fn paired(&self, segment: &Segment, allowance: u64) -> String {
        let parts: Vec<_> = segment.key_parts().map(|names| get("x", names)).collect();
        let key = format!("dyn([{}])", parts.join(", "));
        let counterpart = match parts.is_empty() {
            true => "i < size(olds) ? [olds[i]] : []".to_owned(),
            false => {
                let in_place = "keys[?i] == optional.of(key) ? [olds[i]] : [x]";
                bind(
                    "key",
                    &key,
                    &format!(
                        "!(key in dyn(keys)) ? [] : can_search ? [olds[keys.indexOf(key)]] : {in_place}"
                    ),
                )
            }
        };
        let counterpart = match self.rule.visit {
            Visit::Lost { exact: true } => {
                format!("({counterpart}).filter(other, other == x || !(other in news))")
            }
            _ => counterpart,
        };
        let item = bind(
            "x",
            "news[i]",
            &format!("[dyn(i), dyn(x in olds ? [x] : {counterpart}), x]"),
        );
        let items = format!("due.map(i, {item})");
        if parts.is_empty() {
            return items;
        }
        let can_search = format!("size(due) * size({}) / 3 <= {allowance}", text_of("keys"));
        bind(
            "keys",
            &format!("olds.map(x, {key})"),
            &bind("can_search", &can_search, &items),
        )
    }
}
