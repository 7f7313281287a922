//! The objects that one value reaches, kept up to date as time goes forward.

use std::cmp::Reverse;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BinaryHeap};

use adb_expr::{Datum, Doubt, Heap};
use adb_trace::{ClassId, Kind, ObjectId, Position, Splice, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::follower::same;
use crate::Result;
use crate::timeline::Timeline;

/// What it costs to add, drop or follow a reference.
const REFERENCE_WORK: usize = 128;

/// What holds references. The value itself is not known by its id, so that a list which is replaced by a longer
/// copy, as messages are at every step, keeps those that the two share.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Holder {
    Top,
    Part(ObjectId),
}

#[derive(Default)]
struct Member {
    /// None for a value that is no recorded object.
    object: Option<(ObjectId, ClassId)>,
    values: Vec<Value>,
    /// Where its next splice shows.
    next: Option<Position>,
}

pub struct Reach<'t> {
    timeline: &'t Timeline,
    /// Splices from here on are not looked for.
    until: Position,
    members: FxHashMap<Holder, Member>,
    /// How often each object is among the values of each holder.
    references: BTreeMap<(ObjectId, Holder), usize>,
    /// The members' next splices. An entry that its member does not confirm is stale.
    queue: BinaryHeap<Reverse<(Position, Holder)>>,
    /// Whether an object has lost a holder and kept another, which may then be only a part of itself.
    may_have_garbage: bool,
}

/// The references that come and go at one position.
#[derive(Default)]
struct Traffic {
    gained: Vec<(ObjectId, Holder)>,
    lost: Vec<(ObjectId, Holder)>,
}

impl<'t> Reach<'t> {
    pub fn new(timeline: &'t Timeline, until: Position) -> Self {
        let (members, references, queue, may_have_garbage) = Default::default();
        Self { timeline, until, members, references, queue, may_have_garbage }
    }

    /// Turns to another value. Every splice up to the position must have been [passed](Self::advance).
    pub fn hold(&mut self, value: Option<&Datum>, position: Position) -> Result<()> {
        let top = match value {
            Some(&Datum::Recorded(id, _)) => self.read(Holder::Top, id, position)?,
            Some(value) => Member { values: self.parts(value, position)?, ..Member::default() },
            None => Member::default(),
        };
        let old = self.members.remove(&Holder::Top).unwrap_or_default().values;
        let shared = old.iter().zip(&top.values).take_while(|(old, new)| old == new).count();
        let traffic = Traffic {
            gained: held(&top.values[shared..], Holder::Top).collect(),
            lost: held(&old[shared..], Holder::Top).collect(),
        };
        self.members.insert(Holder::Top, top);
        self.settle(traffic, position)
    }

    /// The next position that shows a splice of anything in reach.
    pub fn next(&mut self) -> Option<Position> {
        loop {
            let &Reverse((position, holder)) = self.queue.peek()?;
            if self.members.get(&holder).is_some_and(|member| member.next == Some(position)) {
                return Some(position);
            }
            self.queue.pop();
        }
    }

    /// Applies the splices at a position, which is not past the [next](Self::next), and tells what they changed.
    pub fn advance(&mut self, position: Position) -> Result<Vec<ObjectId>> {
        let (mut traffic, mut changed) = (Traffic::default(), Vec::new());
        while self.next() == Some(position)
            && let Some(Reverse((_, holder))) = self.queue.pop()
        {
            self.timeline.check_interrupt()?;
            changed.extend(self.apply(holder, position, &mut traffic)?.map(|id| (id, holder)));
        }
        self.settle(traffic, position)?;
        let mut objects = Vec::new();
        for (id, holder) in changed {
            objects.extend(self.is_reached(holder)?.then_some(id));
        }
        objects.sort_unstable();
        objects.dedup();
        Ok(objects)
    }

    /// Why a change may have gone unseen at a position.
    pub fn doubt(&self, position: Position) -> Result<Option<Doubt>> {
        let (trace, heap) = (&self.timeline.trace, Heap::new(&self.timeline.trace));
        for member in self.members.values() {
            if let Some((id, class)) = member.object
                && !trace.is_certain(id, class, position)?
            {
                heap.note(Doubt::Interval);
            }
            for value in &member.values {
                if let &Value::Opaque { class, .. } = value
                    && let class = trace.class(class)?
                    && class.kind == Kind::Opaque
                {
                    heap.note(if class.cut { Doubt::Cut } else { Doubt::Opaque });
                }
            }
        }
        Ok(heap.doubt())
    }

    fn read(&mut self, holder: Holder, id: ObjectId, position: Position) -> Result<Member> {
        let object = self.timeline.trace.object(id, position)?;
        self.timeline.trace.spend(size_of_val(&object.values[..]))?;
        let next = self.schedule(holder, id, position)?;
        Ok(Member { object: Some((id, object.class)), values: object.values.to_vec(), next })
    }

    fn schedule(&mut self, holder: Holder, id: ObjectId, after: Position) -> Result<Option<Position>> {
        let next = self.timeline.trace.next_splice(id, after.saturating_add(1)..self.until, |_| true)?;
        self.queue.extend(next.map(|next| Reverse((next, holder))));
        Ok(next)
    }

    /// The program's objects in a value that an expression built, but for those that it has as of another position.
    fn parts(&self, value: &Datum, position: Position) -> Result<Vec<Value>> {
        let trace = &self.timeline.trace;
        let (heap, mut pending, mut parts) = (Heap::new(trace), vec![value.clone()], Vec::new());
        while let Some(value) = pending.pop() {
            trace.spend(REFERENCE_WORK)?;
            match value {
                Datum::Recorded(id, at) if at == position => parts.push(Value::Object(id)),
                Datum::Recorded(..)
                | Datum::None
                | Datum::Bool(_)
                | Datum::Int(_)
                | Datum::Str(_)
                | Datum::Bytes(_) => {}
                _ => match (heap.items(&value)?, heap.entries(&value)?) {
                    (Some(items), _) => pending.extend(items),
                    (_, Some(entries)) => pending.extend(entries.into_iter().flat_map(<[_; 2]>::from)),
                    // A dict's view or an iterator opens only to be shown.
                    _ => {
                        let (shown, read) = trace.noting_reads(|| heap.repr(&value));
                        trace.spend(shown.map_or(0, |shown| shown.len()))?;
                        for id in read {
                            parts.extend((trace.birth(id)? <= position).then_some(Value::Object(id)));
                        }
                    }
                },
            }
        }
        Ok(parts)
    }

    /// Brings one member up to a position, and gives its id if that made a difference.
    fn apply(&mut self, holder: Holder, position: Position, traffic: &mut Traffic) -> Result<Option<ObjectId>> {
        let trace = &self.timeline.trace;
        let Some(mut member) = self.members.remove(&holder) else { return Ok(None) };
        let Some((id, class)) = member.object else { return Ok(None) };
        let (splices, length) = (trace.splices(id, position)?, member.values.len());
        let mut overwritten = BTreeMap::new();
        for Splice { replaced, values } in &splices {
            let old = member.values.get(replaced.clone());
            let old = old.ok_or_else(|| trace.damaged("a change lies outside its object"))?;
            traffic.lost.extend(held(old, holder));
            traffic.gained.extend(held(values, holder));
            if old.len() == values.len() {
                replaced.clone().zip(old).for_each(|(index, old)| _ = overwritten.entry(index).or_insert(old.clone()));
            } else {
                trace.spend(member.values.len() - replaced.end)?;
            }
            member.values.splice(replaced.clone(), values.iter().cloned());
        }

        let (class, heap) = (trace.class(class)?, Heap::new(trace));
        // The order of keys and of a set's members does not count, and nor does an empty `__dict__`.
        let counts_alone = |(&index, old): (&usize, &Value)| match index.checked_sub(class.fields.len()) {
            Some(item) => class.kind != Kind::Set && (!class.kind.is_mapping() || item % 2 == 1),
            None => *old != Value::Unbound && member.values.get(index) != Some(&Value::Unbound),
        };
        let mut differs = member.values.len() != length;
        if splices.iter().all(|it| it.replaced.len() == it.values.len()) && overwritten.iter().all(counts_alone) {
            for (old, new) in overwritten.iter().filter_map(|(&index, old)| Some((old, member.values.get(index)?))) {
                differs = differs || !same(&heap, &heap.load(old, position - 1)?, &heap.load(new, position)?)?;
            }
        } else {
            differs = differs || !same(&heap, &Datum::object(id, position - 1), &Datum::object(id, position))?;
        }
        member.next = self.schedule(holder, id, position)?;
        self.members.insert(holder, member);
        Ok(differs.then_some(id))
    }

    /// Takes in what has come into reach, and then drops what has left it.
    fn settle(&mut self, Traffic { mut gained, mut lost }: Traffic, position: Position) -> Result<()> {
        while let Some(reference @ (id, _)) = gained.pop() {
            self.timeline.check_interrupt()?;
            self.timeline.trace.spend(REFERENCE_WORK)?;
            *self.references.entry(reference).or_default() += 1;
            if !self.members.contains_key(&Holder::Part(id)) {
                let member = self.read(Holder::Part(id), id, position)?;
                gained.extend(held(&member.values, Holder::Part(id)));
                self.members.insert(Holder::Part(id), member);
            }
        }
        while let Some(reference @ (id, _)) = lost.pop() {
            let Entry::Occupied(mut count) = self.references.entry(reference) else { continue };
            *count.get_mut() -= 1;
            if *count.get() > 0 {
                continue;
            }
            count.remove();
            if self.holders(id).next().is_some() {
                self.may_have_garbage = true;
            } else if let Some(member) = self.members.remove(&Holder::Part(id)) {
                lost.extend(held(&member.values, Holder::Part(id)));
            }
        }
        Ok(())
    }

    fn holders(&self, id: ObjectId) -> impl Iterator<Item = Holder> {
        let references = self.references.range((id, Holder::Top)..);
        references.map_while(move |(&(held, holder), _)| (held == id).then_some(holder))
    }

    /// Counts cannot tell a ring of objects that has been let go, so this looks for a way up.
    fn is_reached(&self, holder: Holder) -> Result<bool> {
        let Holder::Part(id) = holder else { return Ok(true) };
        if !self.may_have_garbage {
            return Ok(self.members.contains_key(&holder));
        }
        let (mut ways, mut seen) = (vec![self.holders(id)], FxHashSet::default());
        while let Some(way) = ways.last_mut() {
            self.timeline.trace.spend(REFERENCE_WORK)?;
            match way.next() {
                Some(Holder::Top) => return Ok(true),
                Some(Holder::Part(id)) if seen.insert(id) => ways.push(self.holders(id)),
                Some(Holder::Part(_)) => {}
                None => _ = ways.pop(),
            }
        }
        Ok(false)
    }
}

fn held(values: &[Value], holder: Holder) -> impl Iterator<Item = (ObjectId, Holder)> {
    values.iter().filter_map(move |value| if let &Value::Object(id) = value { Some((id, holder)) } else { None })
}
