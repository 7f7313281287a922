//! Redacting a trace's chunks, which must come in their order.

use rustc_hash::FxHashMap;

use super::lanes::Lanes;
use super::streams::{Streams, Stretch, is_row};
use super::{Prose, Redactor};
use crate::codec::heap::{self, Body, Record};
use crate::error::Fault;
use crate::*;

/// The new hashes of blobs that were masked, by their old ones.
pub type Renamed = FxHashMap<[u8; 32], [u8; 32]>;

/// What carries over from one chunk to the next.
#[derive(Default)]
pub struct Chunks {
    kinds: Vec<Kind>,
    pub streams: Streams,
    reaches_back: bool,
}

/// A chunk whose texts can be changed.
pub struct Opened {
    first_position: Position,
    pub heap: Vec<u8>,
    pub events: Vec<Event>,
    stretches: Vec<Stretch>,
    pub is_changed: bool,
}

/// Gives a replacement for a text, which has a position and perhaps an index in a [row](is_row).
trait Change: FnMut(&Bytes, Position, Option<u32>) -> Option<Vec<u8>> {}

impl<F: FnMut(&Bytes, Position, Option<u32>) -> Option<Vec<u8>>> Change for F {}

impl Chunks {
    /// Whether a stream's secret has turned out to begin in an earlier chunk, since this was last asked.
    pub fn take_reach_back(&mut self) -> bool {
        std::mem::take(&mut self.reaches_back)
    }

    /// Must be told each chunk's classes once.
    pub fn define(&mut self, classes: &[Class]) {
        self.kinds.extend(classes.iter().map(|class| class.kind));
    }

    /// Learns the secrets in a new chunk, and [follows](Self::follow) it.
    pub fn study(&mut self, redactor: &mut Redactor, chunk: &mut Opened) -> Result<(), Fault> {
        self.follow_changed(chunk, |text, _, _| redactor.study(text, Prose::Other))?;
        chunk.stretches.iter().for_each(|stretch| stretch.study(redactor));
        Ok(())
    }

    /// Finds a chunk's lanes, and joins them to those of the chunks before.
    pub fn follow(&mut self, chunk: &mut Opened) -> Result<(), Fault> {
        self.follow_changed(chunk, |_, _, _| None)
    }

    fn follow_changed(&mut self, chunk: &mut Opened, mut change: impl Change) -> Result<(), Fault> {
        let mut lanes = Lanes::default();
        let heap = heap::rewrite(&chunk.heap, chunk.first_position, |record, values| {
            let is_changed = edit_record(record, values, &mut change);
            lanes.add_record(record, values, &chunk.events, &self.kinds);
            is_changed
        })?;
        chunk.replace_heap(heap);
        chunk.edit_events(&mut change);
        chunk.events.iter().for_each(|event| lanes.add_event(event));
        chunk.stretches = lanes.stretches;
        self.streams.extend(&mut chunk.stretches);
        chunk.stretches.retain(|stretch| stretch.pieces.len() > 1);
        Ok(())
    }

    /// Masks a chunk that has been [followed](Self::follow).
    pub fn mask(&mut self, redactor: &Redactor, chunk: &mut Opened, renamed: &Renamed) -> Result<(), Fault> {
        self.streams.search(&chunk.stretches, redactor);
        let tainted_from = self.streams.tainted_from.take();
        self.reaches_back |= chunk.first_position > 1 && tainted_from.is_some_and(|from| from < chunk.first_position);
        let mut mask = |text: &Bytes, position, in_row| {
            let mut found = redactor.known.find(text);
            self.streams.add_taints(text, position, in_row, &mut found);
            redactor.numbers.mask(text, found)
        };
        // Each text stands whole in the encoded heap, so most heaps need not be unpacked again.
        if self.streams.has_taints() || !renamed.is_empty() || redactor.has_known_secret(&chunk.heap) {
            let edit =
                |record: &mut _, values: &mut _| edit_record(record, values, &mut mask) || rename(record, renamed);
            chunk.replace_heap(heap::rewrite(&chunk.heap, chunk.first_position, edit)?);
        }
        chunk.edit_events(&mut mask);
        Ok(())
    }
}

impl Opened {
    pub fn new(summary: &ChunkSummary, heap: Vec<u8>, events: Vec<Event>) -> Self {
        Self { first_position: summary.first_position, heap, events, stretches: Vec::new(), is_changed: false }
    }

    fn replace_heap(&mut self, changed: Option<Vec<u8>>) {
        if let Some(heap) = changed {
            (self.heap, self.is_changed) = (heap, true);
        }
    }

    fn edit_events(&mut self, change: &mut impl Change) {
        for Event { name, fields, position, .. } in &mut self.events {
            for text in fields.iter_mut().filter_map(|(_, value)| text_mut(value)) {
                self.is_changed |= edit_text(text, *position, None, change);
            }
            if let Some(changed) = change(&name.as_bytes().into(), *position, None) {
                (*name, self.is_changed) = (String::from_utf8_lossy(&changed).into(), true);
            }
        }
    }
}

/// This and the next two return whether they have changed anything.
#[inline]
fn edit_record(Record { body, position, .. }: &mut Record, values: &mut [Value], change: &mut impl Change) -> bool {
    match body {
        Body::Text { kind: TextKind::Str | TextKind::Bytes, tail, .. } => edit_text(tail, *position, None, change),
        Body::Snapshot { values: range, .. }
        | Body::Derived { values: range, .. }
        | Body::Splice { values: range, .. } => {
            let (is_row, mut is_changed) = (is_row(values), false);
            for (index, value) in range.clone().zip(values) {
                is_changed |=
                    text_mut(value).is_some_and(|text| edit_text(text, *position, is_row.then_some(index), change));
            }
            is_changed
        }
        _ => false,
    }
}

#[inline]
fn edit_text(text: &mut Bytes, position: Position, in_row: Option<u32>, change: &mut impl Change) -> bool {
    change(text, position, in_row).map(|changed| *text = changed.into()).is_some()
}

fn rename(record: &mut Record, renamed: &Renamed) -> bool {
    let Body::Blob { hash, .. } = &mut record.body else { return false };
    renamed.get(&**hash).map(|new| **hash = *new).is_some()
}

fn text_mut(value: &mut Value) -> Option<&mut Bytes> {
    if let Value::Short(TextKind::Str | TextKind::Bytes, text) = value { Some(text) } else { None }
}
