//! Redacting a trace's chunks, which must come in their order.

use rustc_hash::FxHashMap;

use super::streams::{Streams, Stretch, is_row};
use super::{Prose, Redactor, lanes};
use crate::codec::heap::{self, Body, HeapEncoder, Record, Records};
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
    heap: Records,
    pub events: Vec<Event>,
    stretches: Vec<Stretch>,
    is_changed: bool,
}

impl Chunks {
    /// Whether a stream's secret has turned out to begin in an earlier chunk, since this was last asked.
    pub fn take_reach_back(&mut self) -> bool {
        std::mem::take(&mut self.reaches_back)
    }

    /// Must be told each chunk's classes once.
    pub fn define(&mut self, classes: &[Class]) {
        self.kinds.extend(classes.iter().map(|class| class.kind));
    }

    /// Finds a chunk's lanes, and joins them to those of the chunks before.
    pub fn follow(&mut self, chunk: &mut Opened) {
        chunk.stretches = lanes::stretches(&chunk.heap, &chunk.events, &self.kinds);
        self.streams.extend(&mut chunk.stretches);
        chunk.stretches.retain(|stretch| stretch.pieces.len() > 1);
    }

    /// Masks a chunk that has been [followed](Self::follow). Returns its heap, if that or an event has changed.
    pub fn mask(&mut self, redactor: &Redactor, chunk: &mut Opened, renamed: &Renamed) -> Option<Vec<u8>> {
        self.streams.search(&chunk.stretches, redactor);
        let tainted_from = self.streams.tainted_from.take();
        self.reaches_back |= chunk.first_position > 1 && tainted_from.is_some_and(|from| from < chunk.first_position);
        chunk.edit(|text, position, in_row| {
            let mut found = redactor.known.find(text);
            self.streams.add_taints(text, position, in_row, &mut found);
            redactor.numbers.mask(text, found)
        });
        for record in &mut chunk.heap.records {
            if let Body::Blob { hash, .. } = &mut record.body
                && let Some(new) = renamed.get(&**hash)
            {
                (**hash, chunk.is_changed) = (*new, true);
            }
        }
        chunk.is_changed.then(|| encode(&chunk.heap, chunk.first_position))
    }
}

impl Opened {
    pub fn new(summary: &ChunkSummary, heap: &[u8], events: Vec<Event>) -> Result<Self, Fault> {
        let first_position = summary.first_position;
        let heap = heap::decode(heap, first_position)?;
        Ok(Self { first_position, heap, events, stretches: Vec::new(), is_changed: false })
    }

    /// Learns the secrets in a new chunk, and [follows](Chunks::follow) it.
    pub fn study(&mut self, redactor: &mut Redactor, chunks: &mut Chunks) {
        self.edit(|text, _, _| redactor.study(text, Prose::Other));
        chunks.follow(self);
        self.stretches.iter().for_each(|stretch| stretch.study(redactor));
    }

    /// Replaces each text for which `change` has a replacement.
    fn edit(&mut self, mut change: impl FnMut(&Bytes, Position, Option<u32>) -> Option<Vec<u8>>) {
        let mut visit = |text: &mut Bytes, position, in_row| {
            if let Some(changed) = change(text, position, in_row) {
                (*text, self.is_changed) = (changed.into(), true);
            }
        };
        for Record { body, position, .. } in &mut self.heap.records {
            match body {
                Body::Text { kind: TextKind::Str | TextKind::Bytes, tail, .. } => visit(tail, *position, None),
                Body::Snapshot { values: range, .. }
                | Body::Derived { values: range, .. }
                | Body::Splice { values: range, .. } => {
                    let values = &mut self.heap.values[range.start as usize..range.end as usize];
                    let is_row = is_row(values);
                    for (index, value) in range.clone().zip(values) {
                        text_mut(value).into_iter().for_each(|text| visit(text, *position, is_row.then_some(index)));
                    }
                }
                _ => {}
            }
        }
        for Event { name, fields, position, .. } in &mut self.events {
            fields.iter_mut().filter_map(|(_, value)| text_mut(value)).for_each(|text| visit(text, *position, None));
            let mut text = name.as_bytes().into();
            visit(&mut text, *position, None);
            if *text != *name.as_bytes() {
                *name = String::from_utf8_lossy(&text).into();
            }
        }
    }
}

fn text_mut(value: &mut Value) -> Option<&mut Bytes> {
    if let Value::Short(TextKind::Str | TextKind::Bytes, text) = value { Some(text) } else { None }
}

/// The inverse of [`heap::decode`].
fn encode(Records { records, values }: &Records, first_position: Position) -> Vec<u8> {
    let mut encoder = HeapEncoder::default();
    for &Record { object, position, ref body } in records {
        let subject = (object, (position - first_position) as u32);
        let (out, range) = match body {
            Body::Snapshot { class, values } => (encoder.snapshot(subject, *class, values.len()), values),
            Body::Derived { base, shared, values } => {
                (encoder.derived(subject, *base, *shared as usize, values.len()), values)
            }
            Body::Splice { start, removed, values } => {
                (encoder.splice(subject, *start as usize..(start + removed) as usize, values.len()), values)
            }
            Body::Text { kind, base, tail } => {
                encoder.text(subject, *kind, *base, tail);
                continue;
            }
            Body::Blob { kind, hash, cut_from } => {
                encoder.blob(subject, *kind, hash, *cut_from);
                continue;
            }
            Body::Doubt { since } => {
                encoder.doubt(subject, position - since);
                continue;
            }
        };
        values[range.start as usize..range.end as usize].iter().for_each(|value| out.push(value));
    }
    encoder.finish()
}
