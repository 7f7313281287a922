//! Sorting a chunk's texts into the lanes that [`streams`](super::streams) searches.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::streams::{Lane, Piece, Stretch};
use crate::codec::heap::{Body, Record, Records};
use crate::*;

/// `kinds` has the kind of each class.
pub fn stretches(heap: &Records, events: &[Event], kinds: &[Kind]) -> Vec<Stretch> {
    let mut lanes = Lanes::default();
    heap.records.iter().for_each(|record| lanes.add_record(record, &heap.values, events, kinds));
    events.iter().for_each(|event| lanes.add_event(event));
    lanes.stretches
}

/// The places through which a stream's pieces pass.
#[derive(Clone, Copy, Hash)]
enum Where<'a> {
    /// A field of the events of one kind and name in one span.
    Event(SpanId, EventKind, &'a str, &'a str),
    /// A text, and those that extend it.
    Text(ObjectId),
    /// A variable, an attribute or an item that is assigned to again and again.
    Slot(ObjectId, u32),
    /// The items of a list.
    Items(ObjectId),
    /// A key of new dicts, such as a chunk's `content`, with the span of the event that they belong to.
    Entry(&'a [u8], Option<SpanId>),
    /// A field of new objects, or an argument of a function.
    Field(ClassId, Option<i64>, usize),
}

impl Where<'_> {
    fn lane(self) -> Lane {
        FxBuildHasher.hash_one(self)
    }
}

#[derive(Default)]
struct Lanes {
    stretches: Vec<Stretch>,
    by_lane: FxHashMap<Lane, usize>,
    /// The long texts that extend no other.
    texts: FxHashMap<ObjectId, Bytes>,
}

impl Lanes {
    fn add_record(
        &mut self,
        &Record { object, position, ref body }: &Record,
        all: &[Value],
        events: &[Event],
        kinds: &[Kind],
    ) {
        let values = |range: &std::ops::Range<u32>| &all[range.start as usize..range.end as usize];
        match body {
            Body::Text { base, tail, .. } => {
                let index = self.push(Where::Text(base.unwrap_or(object)), tail, position);
                let stretch = &mut self.stretches[index];
                self.by_lane.remove(&stretch.continued_as);
                stretch.continued_as = Where::Text(object).lane();
                self.by_lane.insert(stretch.continued_as, index);
                self.texts.extend(base.is_none().then(|| (object, tail.clone())));
            }
            Body::Splice { start, removed: 1, values: range } if range.len() == 1 => {
                self.add(Where::Slot(object, *start), &values(range)[0], position)
            }
            Body::Splice { values: range, .. } | Body::Derived { values: range, .. } => {
                values(range).iter().for_each(|value| self.add(Where::Items(object), value, position))
            }
            Body::Snapshot { class, values: range } => {
                let event = events.binary_search_by_key(&position, |event| event.position).ok();
                let span = event.map(|index| events[index].span);
                let (values, kind) = (values(range), kinds.get(class.0 as usize).copied().unwrap_or_default());
                for (index, value) in values.iter().enumerate().filter(|(_, value)| matches!(value, Value::Short(..))) {
                    let place = match (kind, &values[0], index.checked_sub(1).map(|before| &values[before])) {
                        (Kind::Dict, _, Some(Value::Short(_, key))) if index % 2 == 1 => Where::Entry(key, span),
                        _ if kind.is_mapping() => continue,
                        (Kind::List | Kind::Deque, ..) => Where::Items(object),
                        (Kind::Tuple, ..) if values.len() > 2 => Where::Items(object),
                        (Kind::Frame, Value::Int(code), _) => Where::Field(*class, Some(*code), index),
                        _ => Where::Field(*class, None, index),
                    };
                    self.add(place, value, position);
                }
            }
            Body::Blob { .. } | Body::Doubt { .. } => {}
        }
    }

    fn add_event(&mut self, Event { span, kind, name, fields, position, .. }: &Event) {
        if matches!(kind, EventKind::LlmToken | EventKind::CustomStream | EventKind::CustomEvent | EventKind::Output) {
            fields
                .iter()
                .for_each(|(field, value)| self.add(Where::Event(*span, *kind, name, field), value, *position));
        }
    }

    fn add(&mut self, place: Where<'_>, value: &Value, position: Position) {
        let text = match value {
            Value::Short(_, text) => Some(text.clone()),
            Value::Long(id) => self.texts.get(id).cloned(),
            _ => None,
        };
        text.filter(|text| !text.is_empty()).map(|text| self.push(place, &text, position));
    }

    /// Returns the index of the stretch.
    fn push(&mut self, place: Where<'_>, text: &Bytes, position: Position) -> usize {
        let lane = place.lane();
        let index = *self.by_lane.entry(lane).or_insert_with(|| {
            let is_one_text = matches!(place, Where::Event(..) | Where::Text(_));
            self.stretches.push(Stretch { lane, continued_as: lane, pieces: Vec::new(), is_one_text });
            self.stretches.len() - 1
        });
        let pieces = &mut self.stretches[index].pieces;
        // One chunk object has the same piece in several of its dicts.
        let is_copy =
            |last: &Piece| matches!(place, Where::Entry(_, Some(_))) && last.position == position && last.text == *text;
        if !pieces.last().is_some_and(is_copy) {
            pieces.push(Piece { text: text.clone(), position });
        }
        index
    }
}
