//! Which CRDs, policies and facts each group sees: its own, and those that it may borrow.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashMapExt};
use serde_json::Value;

use super::side::{Group, Item};

/// Equal objects have one of these, in whatever root and on whichever side they are.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Form(usize);

pub type Identity<'i> = [&'i str; 4];

/// One form for each identity.
pub type View<'i> = BTreeMap<Identity<'i>, Form>;

pub struct Forms<'i> {
    /// The part of an object that tells its forms apart.
    content: fn(&Value) -> &Value,
    items: Vec<&'i Item<'i>>,
    /// Most objects have only one form, which needs no hash of their content.
    firsts: HashMap<Identity<'i>, Form>,
    others: HashMap<(Identity<'i>, &'i Value), Form>,
}

impl<'i> Forms<'i> {
    pub fn new(content: fn(&Value) -> &Value) -> Self {
        Self {
            content,
            items: Vec::new(),
            firsts: HashMap::new(),
            others: HashMap::new(),
        }
    }

    pub fn of(&mut self, item: &'i Item<'i>) -> Form {
        let (identity, content) = (item.identity(), (self.content)(item.value()));
        let new = Form(self.items.len());
        let mut form = *self.firsts.entry(identity).or_insert(new);
        if form != new && (self.content)(self.item(form).value()) != content {
            form = *self.others.entry((identity, content)).or_insert(new);
        }
        if form == new {
            self.items.push(item);
        }
        form
    }

    /// The first object that had the form.
    pub fn item(&self, form: Form) -> &'i Item<'i> {
        self.items[form.0]
    }
}

pub type Copies<'i> = Vec<(Form, &'i Item<'i>)>;

/// What one side has.
#[derive(Default)]
pub struct Catalog<'i> {
    own: HashMap<Group<'i>, BTreeMap<Identity<'i>, Copies<'i>>>,
    /// `None` for one that the repository has in several forms.
    lent: BTreeMap<Identity<'i>, Option<Form>>,
}

impl<'i> Catalog<'i> {
    pub fn add(&mut self, item: &'i Item<'i>, form: Form, is_lent: bool) {
        let own = self.own.entry(item.group).or_default();
        own.entry(item.identity()).or_default().push((form, item));
        if is_lent && item.group != Group::LeftOver {
            let lent = self.lent.entry(item.identity()).or_insert(Some(form));
            lent.take_if(|lent| *lent != form);
        }
    }

    /// Of two copies in a group, the later wins. A cluster has only what is applied to it.
    pub fn view(&self, group: Group<'i>) -> View<'i> {
        let lent = self
            .lent
            .iter()
            .filter(|_| !matches!(group, Group::Cluster(_)));
        let lent = lent.filter_map(|(identity, form)| Some((*identity, (*form)?)));
        let own = self.own.get(&group).into_iter().flatten();
        let own = own.filter_map(|(identity, copies)| Some((*identity, copies.last()?.0)));
        lent.chain(own).collect()
    }

    pub fn owns(&self, group: Group<'i>, identity: &Identity<'i>) -> bool {
        self.own
            .get(&group)
            .is_some_and(|own| own.contains_key(identity))
    }

    /// The copies of each object that one group has in several forms.
    pub fn contested(&self) -> impl Iterator<Item = &Copies<'i>> {
        let all = self.own.values().flat_map(BTreeMap::values);
        all.filter(|copies| copies.windows(2).any(|pair| pair[0].0 != pair[1].0))
    }
}
