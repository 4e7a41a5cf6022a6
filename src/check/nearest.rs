//! Which of several objects of one identity has moved to a new place.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::pairing::Partner;
use super::side::Item;

/// A part of a path that more candidates have than this picks out none of them.
const FEW: usize = 32;

/// Past this many candidates that no part of their paths tells apart, comparing them is guesswork.
const MAX_RIVALS: usize = 1000;

fn parts<'i>(item: &'i Item) -> impl Iterator<Item = &'i str> {
    item.source().split(['/', '.', '-', '_', ' ', '(', ')'])
}

/// Earlier objects that have left their file or root. A lookup costs no more as they grow in number.
pub struct Candidates<'i> {
    earlier: &'i [Item<'i>],
    all: Vec<usize>,
    by_part: HashMap<&'i str, Vec<usize>>,
    by_value: HashMap<&'i Value, Vec<usize>>,
    taken: HashSet<usize>,
}

impl<'i> Candidates<'i> {
    pub fn new(earlier: &'i [Item<'i>], all: Vec<usize>) -> Self {
        let (mut by_part, mut by_value) =
            (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for &index in all.iter().filter(|_| all.len() > FEW) {
            for part in parts(&earlier[index]).collect::<HashSet<_>>() {
                by_part.entry(part).or_default().push(index);
            }
            by_value
                .entry(earlier[index].value())
                .or_default()
                .push(index);
        }
        Self {
            earlier,
            all,
            by_part,
            by_value,
            taken: HashSet::new(),
        }
    }

    /// The candidate whose path has the most parts in common with the item's, then an unchanged one.
    pub fn take(&mut self, item: &'i Item<'i>) -> Partner {
        let partner = match self.shortlist(item) {
            Some(shortlist) => self.best(&shortlist, item),
            None => self.by_value_alone(item),
        };
        if let Partner::Earlier(index) = partner {
            self.taken.insert(index);
        }
        partner
    }

    /// `None` if the item's path is as near to one as to any other.
    fn shortlist(&self, item: &Item) -> Option<Vec<usize>> {
        if self.all.len() <= FEW {
            return Some(self.all.clone());
        }
        let telling = parts(item).filter_map(|part| self.by_part.get(part));
        let telling: Vec<_> = telling.filter(|it| it.len() < self.all.len()).collect();
        let rarest = telling
            .iter()
            .map(|it| it.len())
            .min()
            .filter(|it| *it <= MAX_RIVALS)?;
        let rare = telling.into_iter().filter(|it| it.len() <= rarest.max(FEW));
        Some(rare.flatten().copied().collect())
    }

    fn by_value_alone(&mut self, item: &'i Item<'i>) -> Partner {
        let value = |index: usize| self.earlier[index].value();
        let first = self.all[0];
        let key = if self.by_value.len() == 1 {
            value(first)
        } else {
            item.value()
        };
        match self.by_value.get_mut(key).map(|equal| (equal.len(), equal)) {
            Some((1, equal)) => Partner::Earlier(equal[0]),
            Some((_, equal)) => equal.pop().map_or(Partner::None, Partner::Earlier),
            None => {
                let mut rivals = self.all.iter().filter(|it| value(**it) != value(first));
                Partner::Ambiguous(first, rivals.next().copied().unwrap_or(first))
            }
        }
    }

    fn best(&self, shortlist: &[usize], item: &Item) -> Partner {
        if let [only] = shortlist {
            return Partner::Earlier(*only);
        }
        let own: HashSet<&str> = parts(item).collect();
        let value = |index: usize| self.earlier[index].value();
        let score = |&index: &usize| {
            let shared = parts(&self.earlier[index]).filter(|part| own.contains(part));
            ((shared.count(), value(index) == item.value()), index)
        };
        let scores: Vec<_> = shortlist.iter().map(score).collect();
        let best = scores
            .iter()
            .max_by_key(|(score, index)| (score, !self.taken.contains(index)));
        let Some(&(top, best)) = best else {
            return Partner::None;
        };
        match scores
            .iter()
            .find(|(score, it)| *score == top && value(*it) != value(best))
        {
            Some(&(_, rival)) => Partner::Ambiguous(rival, best),
            None => Partner::Earlier(best),
        }
    }
}
