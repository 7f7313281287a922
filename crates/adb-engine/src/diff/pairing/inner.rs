//! Pairing what a unit has any number of: the calls and runs in it, and its side effects.

use std::collections::BTreeMap;

use adb_trace::{SpanId, SpanKind, Status};

use super::{Pairing, Side, What};
use crate::diff::align::{Bags, in_order};
use crate::diff::script::is_side_effect;

impl<'a> Side<'a> {
    fn name_of(self, id: SpanId) -> (SpanKind, &'a str) {
        (self.span(id).kind, &self.span(id).name)
    }

    fn name_and_input_of(self, id: SpanId) -> ((SpanKind, &'a str), u64) {
        (self.name_of(id), self.hash_at(self.span(id).start))
    }

    /// Whether one thread of user code started these one after another, so that their order is the program's own.
    fn are_sequential(self, units: &[SpanId]) -> bool {
        units.windows(2).all(|pair| {
            let [earlier, later] = [pair[0], pair[1]].map(|id| self.span(id));
            let strands = [pair[0], pair[1]].map(|id| self.session.timeline.strands.parent(id));
            strands[0] == strands[1] && earlier.end.zip(later.called_at).is_some_and(|(end, call)| end < call)
        })
    }
}

impl Pairing<'_> {
    /// What goes on at once is paired by its input, and order counts only among what nothing else tells apart.
    pub(super) fn pair_inner(&mut self) {
        let (sides, inner) = (self.sides, self.both(|side, unit| &side.unit(unit).inner[..]));
        let is_ordered = (0..2).all(|side| sides[side].are_sequential(inner[side]));
        let bags = if is_ordered { self.pair_in_order(inner) } else { Bags::of(inner.map(<[_]>::to_vec)) };
        let in_place = bags.pairs.len();
        let Bags { pairs, rest } = bags
            .pair_by(|side, id| Some((sides[side].name_and_input_of(id), sides[side].unit(id).mark?)))
            .pair_by(|side, id| Some(sides[side].name_and_input_of(id)))
            .pair_by(|side, id| Some(sides[side].name_of(id)))
            .pair_by(|side, id| {
                Some(sides[side].span(id).kind).filter(|it| matches!(it, SpanKind::Model | SpanKind::Run))
            });
        let starts = |units: [SpanId; 2]| [0, 1].map(|side| sides[side].span(units[side]).start);
        for &units in &pairs {
            self.link(starts(units));
            self.link([0, 1].map(|side| sides[side].end_of(units[side])));
        }
        for &units in pairs[in_place..].iter().filter(|_| is_ordered) {
            let indexes = [0, 1].map(|side| inner[side].partition_point(|id| id.0 < units[side].0));
            if indexes[0] != indexes[1] && sides[0].name_of(units[0]) == sides[1].name_of(units[1]) {
                // The runs part where the first of the two begins.
                let first = inner.map(|inner| inner[indexes[0].min(indexes[1])]);
                self.suspect(starts(first), starts(first), What::Order { units, indexes });
            }
        }
        let last_paired = [0, 1].map(|side| pairs.iter().map(|pair| pair[side]).max());
        self.pending.extend(pairs);
        let is_cut_short = self.both(Side::is_cut_short);
        let has_crashed =
            self.both(|side, unit| unit == SpanId::PROCESS && side.trace.metadata().status == Status::Failed);
        for side in (0..2).filter(|side| !is_cut_short[1 - side]) {
            // A program that failed never got to what the other did later, which its error tells.
            let was_in_reach =
                |id: &&SpanId| has_crashed[side] || !has_crashed[1 - side] || Some(**id) < last_paired[side];
            let mut groups = BTreeMap::<_, (SpanId, usize)>::new();
            rest[side]
                .iter()
                .filter(was_in_reach)
                .for_each(|&id| groups.entry(&sides[side].span(id).name).or_insert((id, 0)).1 += 1);
            for (first, count) in groups.into_values() {
                self.suspect_lone(side, sides[side].span(first).start, What::Units { side, first, count });
            }
        }
    }

    /// One for one if the names allow it; else by names and inputs, and in the gaps by names.
    fn pair_in_order(&self, inner: [&[SpanId]; 2]) -> Bags<SpanId> {
        let keys =
            [0, 1].map(|side| Vec::from_iter(inner[side].iter().map(|&id| self.sides[side].name_and_input_of(id))));
        let has_same_names = keys[0].iter().map(|key| key.0).eq(keys[1].iter().map(|key| key.0));
        let mut bags = Bags::of(Default::default());
        for wide in in_order([&keys[0], &keys[1]], |&(name, input)| (name, (!has_same_names).then_some(input))) {
            let ids = [0, 1].map(|side| &inner[side][wide.ranges[side].clone()]);
            for stretch in in_order([0, 1].map(|side| &keys[side][wide.ranges[side].clone()]), |key| key.0) {
                match stretch.is_shared {
                    true => bags.pairs.extend(stretch.pairs().map(|[ours, theirs]| [ids[0][ours], ids[1][theirs]])),
                    false => (0..2).for_each(|side| bags.rest[side].extend(&ids[side][stretch.ranges[side].clone()])),
                }
            }
        }
        bags
    }

    pub(super) fn pair_side_effects(&mut self) {
        let sides = self.sides;
        let events = self.both(|side, unit| side.unit(unit).events.iter().copied());
        let Bags { pairs, rest } = Bags::of(events.map(|events| events.filter(|it| is_side_effect(it.0)).collect()))
            .pair_by(|side, (kind, position)| Some((kind, sides[side].hash_at(position))))
            .pair_by(|_, (kind, _)| Some(kind));
        pairs.into_iter().for_each(|pair| self.compare_events(pair.map(|(_, position)| position)));
        let is_cut_short = self.both(Side::is_cut_short);
        for side in (0..2).filter(|side| !is_cut_short[1 - side]) {
            let mut groups = BTreeMap::<&str, _>::new();
            rest[side].iter().for_each(|&(kind, position)| groups.entry(kind.into()).or_insert((position, 0)).1 += 1);
            for (first, count) in groups.into_values() {
                self.suspect_lone(side, first, What::SideEffects { side, count });
            }
        }
    }
}
