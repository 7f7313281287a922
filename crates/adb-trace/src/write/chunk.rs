//! The chunk that is being filled, with its index entry.

use super::batch::Columns;
use super::tally::Tally;
use crate::codec::heap::{HeapEncoder, Subject};
use crate::codec::steps::StepEncoder;
use crate::codec::summary::Replaced;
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
    /// How often each line ran.
    lines: Tally<(CodeId, u32)>,
    spans: Tally<SpanId>,
    frames: Tally<ObjectId>,
    /// Which values of each were replaced.
    objects: Tally<ObjectId>,
}

impl OpenChunk {
    pub fn new(first_position: Position, first_object: ObjectId) -> Self {
        Self { summary: ChunkSummary { first_position, first_object, ..Default::default() }, ..Default::default() }
    }

    /// The chunk that follows this one.
    pub fn successor(&self, first_object: ObjectId) -> Self {
        let (steps, heap) = (self.steps.successor(), self.heap.successor());
        Self { steps, heap, ..Self::new(self.summary.positions().end, first_object) }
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

    #[inline(always)]
    pub fn push_step(&mut self, step: Step) {
        if !self.steps.push(step) {
            self.spans.entry(step.span, step.span.0.into());
            if let Some(place) = step.place.filter(|place| place.frame < self.summary.first_object) {
                self.frames.entry(place.frame, place.frame.0);
            }
        }
        self.summary.steps += 1;
        self.summary.raises += u32::from(step.kind == StepKind::Raise);
        if let (StepKind::Line, Some(place)) = (step.kind, step.place) {
            *self.lines.entry((place.code, place.line), place.line.into()) += 1;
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

    /// Notes that a heap record about `object` comes next, which changes none of its values.
    #[inline(always)]
    pub fn subject(&mut self, object: ObjectId) -> Subject {
        self.changed_subject(object, Replaced::NOTHING)
    }

    #[inline(always)]
    pub fn changed_subject(&mut self, object: ObjectId, replaced: Replaced) -> Subject {
        if object < self.summary.first_object {
            *self.objects.entry(object, object.0) |= replaced.0;
        }
        (object, self.summary.steps)
    }

    pub fn finish(self) -> Columns {
        let is_hot = self.summary.steps >= FULL_STEPS && self.events.is_empty() && !self.has_extension;
        let (objects, replaced) = self.objects.finish().map(|(object, bits)| (object, Replaced(bits))).unzip();
        let summary = ChunkSummary {
            lines: self.lines.finish().map(|((code, line), count)| (code, line, count as u32)).collect(),
            spans: self.spans.finish().map(|(span, _)| span).collect(),
            frames: self.frames.finish().map(|(frame, _)| frame).collect(),
            objects,
            replaced,
            ..self.summary
        };
        Columns {
            summary,
            steps: self.steps.bytes,
            has_text: self.heap.has_text(),
            heap: self.heap.finish(),
            events: self.events,
            is_hot,
        }
    }
}
