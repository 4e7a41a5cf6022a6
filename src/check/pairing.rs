//! Which earlier object each current one replaces.

use std::hash::Hash;
use std::path::Path;

use foldhash::{HashMap, HashMapExt, HashSet};

use super::nearest::Candidates;
use super::side::{Group, Item, Role, Side};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Partner {
    None,
    Earlier(usize),
    /// Two of the earlier objects that fit equally well.
    Ambiguous(usize, usize),
}

struct Pairing<'i> {
    earlier: &'i [Item<'i>],
    current: &'i [Item<'i>],
    partners: Vec<Partner>,
}

/// One for each current object.
pub fn partners<'i>(earlier: &'i Side<'i>, current: &'i Side<'i>) -> Vec<Partner> {
    let mut pairing = Pairing {
        earlier: &earlier.items,
        current: &current.items,
        partners: vec![Partner::None; current.items.len()],
    };
    pairing.pair(|_| true, |_| true, |item| item.group);
    if earlier.roots.is_empty() && current.roots.is_empty() {
        return pairing.partners;
    }
    let [before, now] = [earlier, current].map(|side| {
        let roots = side.roots.iter();
        let groups = roots.map(|it| {
            it.cluster
                .as_deref()
                .map_or(Group::Alone(&it.id), Group::Cluster)
        });
        groups.collect::<HashSet<_>>()
    });
    // Plain manifests may become a root, and a root without a cluster may move or be taken into one.
    let is_adrift = |item: &Item| match item.group {
        Group::Plain => true,
        Group::Alone(_) => !now.contains(&item.group),
        Group::Cluster(_) | Group::LeftOver => false,
    };
    pairing.pair(is_adrift, |item| item.group != Group::LeftOver, |_| ());
    // A cluster goes by its bootstrap's folder, which may move too.
    let lost_its_cluster =
        |it: &Item| matches!(it.group, Group::Cluster(_)) && !now.contains(&it.group);
    let is_new = |it: &Item| it.group != Group::LeftOver && !before.contains(&it.group);
    pairing.pair(lost_its_cluster, is_new, |_| ());
    pairing.partners
}

/// For each earlier object, whether it is gone. One that a file gave twice goes once.
pub fn gone(earlier: &[Item], partners: &[Partner]) -> Vec<bool> {
    fn key<'i>(item: &'i Item) -> ([&'i str; 4], &'i Path, Group<'i>) {
        (item.identity(), &item.unit, item.group)
    }
    let claimed = partners.iter().flat_map(|partner| match *partner {
        Partner::None => [None, None],
        Partner::Earlier(index) => [Some(index), None],
        Partner::Ambiguous(one, other) => [Some(one), Some(other)],
    });
    let mut settled: HashSet<_> = claimed
        .flatten()
        .map(|index| key(&earlier[index]))
        .collect();
    let mut gone: Vec<bool> = earlier
        .iter()
        .rev()
        .map(|it| settled.insert(key(it)))
        .collect();
    gone.reverse();
    gone
}

impl<'i> Pairing<'i> {
    /// Pairs those objects that have no partner yet, and the same identity and `scope`.
    fn pair<S: Eq + Hash>(
        &mut self,
        may_leave: impl Fn(&'i Item<'i>) -> bool,
        may_arrive: impl Fn(&'i Item<'i>) -> bool,
        scope: impl Fn(&'i Item<'i>) -> S,
    ) {
        let is_first_round = self.partners.iter().all(|it| *it == Partner::None);
        let free = (!is_first_round).then(|| gone(self.earlier, &self.partners));
        let key = |item: &'i Item<'i>| (scope(item), item.identity(), item.role == Role::Patch);
        let mut namesakes: HashMap<_, (Vec<usize>, Vec<usize>)> = HashMap::new();
        for (index, item) in self.earlier.iter().enumerate() {
            // An object with only a generateName is new each time.
            if !item.name().is_empty()
                && may_leave(item)
                && free.as_ref().is_none_or(|it| it[index])
            {
                namesakes.entry(key(item)).or_default().0.push(index);
            }
        }
        if namesakes.is_empty() {
            return;
        }
        for (index, item) in self.current.iter().enumerate() {
            if self.partners[index] == Partner::None
                && may_arrive(item)
                && let Some((_, news)) = namesakes.get_mut(&key(item))
            {
                news.push(index);
            }
        }
        for (olds, news) in namesakes.values() {
            match (&olds[..], &news[..]) {
                (_, []) => {}
                ([old], [new]) => self.partners[*new] = Partner::Earlier(*old),
                _ => self.pair_namesakes(olds, news),
            }
        }
    }

    fn pair_namesakes(&mut self, olds: &[usize], news: &[usize]) {
        let (mut olds, news) = (by_unit(self.earlier, olds), by_unit(self.current, news));
        let mut newcomers = Vec::new();
        for (unit, news) in news {
            let Some(olds) = olds.remove(unit) else {
                newcomers.extend(news);
                continue;
            };
            // As many as before are the same ones, in order. Otherwise the last was what got stored.
            for (position, new) in news.iter().enumerate() {
                let old = olds.get(position).filter(|_| olds.len() == news.len());
                let old = old.or(olds.last());
                self.partners[*new] = old.map_or(Partner::None, |old| Partner::Earlier(*old));
            }
        }
        // Only an object that has left its place can have moved. A copy is a new overlay's own.
        let mut moved: Vec<usize> = olds.values().filter_map(|it| it.last().copied()).collect();
        moved.sort_unstable();
        newcomers.sort_unstable();
        let mut candidates = Candidates::new(self.earlier, moved);
        for new in newcomers {
            self.partners[new] = candidates.take(&self.current[new]);
        }
    }
}

fn by_unit<'i>(items: &'i [Item], indexes: &[usize]) -> HashMap<&'i Path, Vec<usize>> {
    let mut units: HashMap<&Path, Vec<usize>> = HashMap::new();
    for &index in indexes {
        units.entry(&items[index].unit).or_default().push(index);
    }
    units
}
