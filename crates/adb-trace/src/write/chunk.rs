//! The chunk that is being filled, with its index entry.

use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

use super::batch::Columns;
use crate::codec::heap::{HeapEncoder, Subject};
use crate::codec::steps::StepEncoder;
use crate::store::limits;
use crate::{ChunkSummary, CodeId, Event, EventKind, ObjectId, Position, SpanId, Step, StepKind};

/// Small enough to unpack between two key presses, large enough to compress well.
const FULL_STEPS: u32 = limits::STEPS.most as u32;
const FULL_BYTES: usize = 1 << 20;
const OUTPUT_BYTES: usize = 512;

#[derive(Default)]
pub struct OpenChunk {
    pub summary: ChunkSummary,
    pub steps: StepEncoder,
    pub heap: HeapEncoder,
    pub events: Vec<Event>,
    /// The size of the blobs that wait with it, and a share for each piece of output, which may yet grow.
    pub carried_bytes: usize,
    /// Whether a text in it continues another.
    pub has_extension: bool,
    lines: FxHashMap<(CodeId, u32), u32>,
    spans: Mentions<SpanId>,
    frames: Mentions<ObjectId>,
    objects: Mentions<ObjectId>,
}

/// A set that is mostly told the same member again and again.
#[derive(Default)]
struct Mentions<T> {
    latest: Option<T>,
    all: FxHashSet<T>,
}

impl<T: Copy + Eq + Hash> Mentions<T> {
    #[inline]
    fn insert(&mut self, member: T) {
        if self.latest.replace(member) != Some(member) {
            self.all.insert(member);
        }
    }
}

impl OpenChunk {
    pub fn new(first_position: Position, first_object: ObjectId) -> Self {
        Self { summary: ChunkSummary { first_position, first_object, ..Default::default() }, ..Default::default() }
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.summary.steps >= FULL_STEPS || self.heap.len() + self.carried_bytes >= FULL_BYTES
    }

    /// Roughly the memory that it takes.
    pub fn bytes(&self) -> usize {
        self.heap.len() + self.carried_bytes + self.events.len() * 256
    }

    pub fn is_empty(&self) -> bool {
        let summary = &self.summary;
        summary.steps == 0
            && self.heap.len() == 0
            && summary.doubts.is_empty()
            && summary.classes.is_empty()
            && summary.codes.is_empty()
    }

    pub fn has_lines(&self) -> bool {
        !self.lines.is_empty()
    }

    #[inline]
    pub fn push_step(&mut self, step: Step) {
        self.steps.push(step);
        self.summary.steps += 1;
        self.summary.raises += u32::from(step.kind == StepKind::Raise);
        self.spans.insert(step.span);
        let Some(place) = step.place else { return };
        if place.frame < self.summary.first_object {
            self.frames.insert(place.frame);
        }
        if step.kind == StepKind::Line {
            *self.lines.entry((place.code, place.line)).or_default() += 1;
        }
    }

    pub fn push_event(&mut self, event: Event) {
        match self.summary.events.iter_mut().find(|(kind, _)| *kind == event.kind) {
            Some((_, count)) => *count += 1,
            None => self.summary.events.push((event.kind, 1)),
        }
        self.carried_bytes += if event.kind == EventKind::Output { OUTPUT_BYTES } else { 0 };
        self.events.push(event);
    }

    /// Notes that a heap record about `object` comes next.
    #[inline]
    pub fn subject(&mut self, object: ObjectId) -> Subject {
        if object < self.summary.first_object {
            self.objects.insert(object);
        }
        (object, self.summary.steps)
    }

    pub fn finish(self) -> Result<Columns, rmp_serde::encode::Error> {
        let is_hot = self.summary.steps >= FULL_STEPS && self.events.is_empty() && !self.has_extension;
        let summary = ChunkSummary {
            lines: sorted(self.lines.into_iter().map(|((code, line), count)| (code, line, count))),
            spans: sorted(self.spans.all),
            frames: sorted(self.frames.all),
            objects: sorted(self.objects.all),
            ..self.summary
        };
        Ok(Columns {
            summary,
            steps: self.steps.bytes,
            has_text: self.heap.has_text(),
            heap: self.heap.finish(),
            events: rmp_serde::to_vec(&self.events)?,
            is_hot,
        })
    }
}

fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.sort_unstable();
    items
}
