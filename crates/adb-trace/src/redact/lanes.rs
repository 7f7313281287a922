//! Sorting a chunk's texts into the lanes that [`streams`](super::streams) searches.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::streams::{Lane, Piece, Pieces, Stretch, is_row};
use crate::codec::heap::{Body, Record};
use crate::*;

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
pub struct Lanes {
    pub stretches: Vec<Stretch>,
    by_lane: FxHashMap<Lane, usize>,
    /// The long texts that extend no other.
    texts: FxHashMap<ObjectId, Bytes>,
}

impl Lanes {
    /// `values` are the record's own, and `kinds` has the kind of each class.
    pub fn add_record(&mut self, record: &Record, values: &[Value], events: &[Event], kinds: &[Kind]) {
        let &Record { object, position, ref body } = record;
        let range = match body {
            Body::Snapshot { values, .. } | Body::Derived { values, .. } | Body::Splice { values, .. } => values,
            Body::Text { base, tail, .. } => {
                return self.add_text(object, *base, Piece { text: tail.clone(), position, in_row: None });
            }
            Body::Blob { .. } | Body::Doubt { .. } => return,
        };
        let place = |index: usize| match *body {
            Body::Splice { start, removed: 1, .. } if values.len() == 1 => Some(Where::Slot(object, start)),
            Body::Snapshot { class, .. } => {
                match (kinds.get(class.0 as usize)?, &values[0], &values[index.saturating_sub(1)]) {
                    (Kind::Dict, _, Value::Short(_, key)) if index % 2 == 1 => {
                        let event = events.binary_search_by_key(&position, |event| event.position).ok();
                        Some(Where::Entry(key, event.map(|event| events[event].span)))
                    }
                    (kind, ..) if kind.is_mapping() => None,
                    (Kind::List | Kind::Deque, ..) => Some(Where::Items(object)),
                    (Kind::Tuple, ..) if values.len() > 2 => Some(Where::Items(object)),
                    (Kind::Frame, Value::Int(code), _) => Some(Where::Field(class, Some(*code), index)),
                    _ => Some(Where::Field(class, None, index)),
                }
            }
            _ => Some(Where::Items(object)),
        };
        let is_row = is_row(values);
        for (index, value) in values.iter().enumerate() {
            if let Some(text) = self.text_of(value)
                && let Some(place) = place(index)
            {
                self.push(
                    place,
                    Piece { text: text.clone(), position, in_row: is_row.then_some(range.start + index as u32) },
                );
            }
        }
    }

    /// A text's lane goes on under its id, for the text that extends it.
    fn add_text(&mut self, id: ObjectId, base: Option<ObjectId>, piece: Piece) {
        self.texts.extend(base.is_none().then(|| (id, piece.text.clone())));
        let index = self.push(Where::Text(base.unwrap_or(id)), piece);
        let stretch = &mut self.stretches[index];
        self.by_lane.remove(&stretch.continued_as);
        stretch.continued_as = Where::Text(id).lane();
        self.by_lane.insert(stretch.continued_as, index);
    }

    pub fn add_event(&mut self, Event { span, kind, name, fields, position, .. }: &Event) {
        if matches!(kind, EventKind::LlmToken | EventKind::CustomStream | EventKind::CustomEvent | EventKind::Output) {
            for (field, value) in fields {
                let Some(text) = self.text_of(value).cloned() else { continue };
                self.push(Where::Event(*span, *kind, name, field), Piece { text, position: *position, in_row: None });
            }
        }
    }

    fn text_of<'a>(&'a self, value: &'a Value) -> Option<&'a Bytes> {
        match value {
            Value::Short(_, text) if !text.is_empty() => Some(text),
            Value::Long(id) => self.texts.get(id),
            _ => None,
        }
    }

    /// Returns the index of the stretch.
    fn push(&mut self, place: Where<'_>, piece: Piece) -> usize {
        let lane = place.lane();
        let index = *self.by_lane.entry(lane).or_insert_with(|| {
            let is_one_text = matches!(place, Where::Event(..) | Where::Text(_));
            self.stretches.push(Stretch { lane, continued_as: lane, pieces: Pieces::new(), is_one_text });
            self.stretches.len() - 1
        });
        let pieces = &mut self.stretches[index].pieces;
        // A token's chunk has the same piece in several of its dicts.
        let is_copy = |last: &Piece| (last.position, &last.text) == (piece.position, &piece.text);
        if !(matches!(place, Where::Entry(_, Some(_))) && pieces.last().is_some_and(is_copy)) {
            pieces.push(piece);
        }
        index
    }
}
