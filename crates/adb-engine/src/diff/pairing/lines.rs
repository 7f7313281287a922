//! Pairing the calls of functions, and the statements in them.

use adb_trace::Position;

use super::{Edge, Pairing, Side, What};
use crate::diff::align::{Bags, Stretch, in_order};
use crate::diff::script::{Item, Sort};

fn items_of<'a>(sides: [Side<'a>; 2], calls: [usize; 2]) -> [&'a [Item]; 2] {
    [0, 1].map(|side| &sides[side].script.calls[calls[side]].items[..])
}

/// The positions of the statements and edges that two calls share, in order.
pub fn paired_statements(sides: [Side<'_>; 2], calls: [usize; 2]) -> Vec<[Position; 2]> {
    let items = items_of(sides, calls);
    let pairs = in_order(items, |item| item.key).filter(|it| it.is_shared).flat_map(|it| it.pairs());
    let pairs = pairs.filter(|&[index, _]| matches!(items[0][index].sort(), Sort::Statement | Sort::Edge));
    pairs.map(|[ours, theirs]| [items[0][ours].position, items[1][theirs].position]).collect()
}

impl Pairing<'_> {
    /// A library may make its calls of user code in any order, as a pool of threads does.
    pub(super) fn pair_roots(&mut self, roots: [&[usize]; 2]) {
        let sides = self.sides;
        let call = |side: usize, index: usize| &sides[side].script.calls[index];
        let name = |side: usize, index| sides[side].trace.code(call(side, index).code).ok().map(|code| &code.name);
        let bags = Bags::of(roots.map(<[_]>::to_vec))
            .pair_by(|side, index| Some((name(side, index), call(side, index).items[0].value)))
            .pair_by(|side, index| Some(name(side, index)));
        // One that was renamed is all that is left.
        let is_even = bags.rest[0].len() == bags.rest[1].len();
        let mut pending = bags.pair_by(|_, _| is_even.then_some(())).pairs;
        while let Some(calls) = pending.pop() {
            self.pair_calls(calls, &mut pending);
        }
    }

    fn pair_calls(&mut self, calls: [usize; 2], pending: &mut Vec<[usize; 2]>) {
        let items = items_of(self.sides, calls);
        // The latest statement of each.
        let mut sites = items.map(|items| items[0].position);
        for stretch in in_order(items, |item| item.key) {
            if !stretch.is_shared {
                self.part(calls, &stretch, sites);
                for (side, range) in stretch.ranges.into_iter().enumerate() {
                    let latest = items[side][range].iter().rfind(|item| item.sort() == Sort::Statement);
                    sites[side] = latest.map_or(sites[side], |item| item.position);
                }
                continue;
            }
            for [index, other] in stretch.pairs() {
                let pair = [items[0][index], items[1][other]];
                let (positions, values) = (pair.map(|item| item.position), pair.map(|item| item.value));
                if pair[0].sort() == Sort::Call {
                    pending.push(values.map(|call| call as usize));
                    continue;
                }
                self.link(positions);
                self.count_doubt([0, 1].map(|side| self.sides[side].script.doubts.get(&positions[side]).copied()));
                if values[0] != values[1] && !values.contains(&Item::UNKNOWN) {
                    let what = match pair[0].sort() {
                        Sort::Raise => What::Parting { calls, items: pair.map(Some).into() },
                        Sort::Edge if index == 0 => What::Variables { calls, edge: Some(Edge::Beginning) },
                        sort => What::Variables { calls, edge: (sort == Sort::Edge).then_some(Edge::End) },
                    };
                    self.suspect(positions, sites, what);
                }
                if pair[0].sort() == Sort::Statement {
                    (sites, self.statements) = (positions, self.statements + 1);
                }
            }
        }
    }

    fn part(&mut self, calls: [usize; 2], gap: &Stretch, sites: [Position; 2]) {
        let all = items_of(self.sides, calls);
        let is_cut_off = |side: usize| {
            self.sides[side].is_cut_short(self.units[side])
                && gap.ranges[side].end + 1 >= all[side].len()
                && all[side].get(gap.ranges[side].start).is_none_or(|next| next.sort() == Sort::Raise)
        };
        if is_cut_off(0) || is_cut_off(1) {
            return;
        }
        let items = [0, 1].map(|side| all[side].get(gap.ranges[side].start).copied());
        let positions = [0, 1].map(|side| items[side].map_or(sites[side], |item| item.position));
        self.link(positions);
        self.mishaps.extend(items.iter().flatten().any(|item| item.sort() == Sort::Raise).then_some(positions));
        self.suspect(positions, sites, What::Parting { calls, items: items.into() });
    }
}
