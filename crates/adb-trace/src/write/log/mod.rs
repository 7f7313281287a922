//! The writer's front: everything that a recorder can say, in the order in which it happened.

mod files;
mod stems;

use std::ops::Range;
use std::path::PathBuf;
use std::time::Instant;

use rustc_hash::FxHashMap;

use self::stems::{Stem, Stems};
use super::batch::{Batch, Blob};
use super::thread::WriterThread;
use crate::codec::summary::Replaced;
use crate::*;

/// Text from this size on gets a row of its own; shorter text compresses better among its neighbours.
const BLOB_BYTES: usize = 32 << 10;

/// How many texts are remembered in order to store each once.
const REMEMBERED_TEXTS: usize = 1 << 12;

/// A trace that is being written.
///
/// A heap record takes effect at the next step, so say what changed, then take the step.
/// Dropping a log leaves an unfinished trace.
pub struct Log {
    path: PathBuf,
    writer: WriterThread,
    lookout: Option<Lookout>,
    broken: bool,
    batch: Batch,
    /// A copy has no clock of its own.
    started: Option<Instant>,
    flushed: Instant,
    next_object: ObjectId,
    classes: u32,
    codes: u32,
    sources: u32,
    spans: u32,
    texts: FxHashMap<(TextKind, [u8; 32]), ObjectId>,
    stems: Stems,
}

/// How much a reader must replay to rebuild one object; see [`Log::needs_keyframe`].
#[derive(Clone, Copy, Debug, Default)]
pub struct KeyframeDebt {
    chunk: Position,
    values: usize,
}

impl Log {
    /// What tells a secret's name, unless nothing is redacted.
    #[inline]
    pub fn lookout(&self) -> Option<&Lookout> {
        self.lookout.as_ref()
    }

    /// Where to report values that have such a name.
    pub fn lookout_mut(&mut self) -> Option<&mut Lookout> {
        self.lookout.as_mut()
    }

    /// The position that the next step will have.
    #[inline]
    pub fn position(&self) -> Position {
        self.batch.chunk.summary.first_position + Position::from(self.batch.chunk.summary.steps)
    }

    /// Microseconds since the recording began.
    pub fn micros(&self) -> u64 {
        self.started.map_or(self.batch.metadata.duration_micros, |started| started.elapsed().as_micros() as u64)
    }

    /// What the trace says about itself. Changes are saved with the next batch.
    #[inline]
    pub fn metadata(&mut self) -> &mut Metadata {
        &mut self.batch.metadata
    }

    /// The same, to read.
    pub fn described(&self) -> &Metadata {
        &self.batch.metadata
    }

    /// Whether writing has failed, so that nothing more is saved. [`Log::finish`] gives the cause.
    #[inline]
    pub fn is_broken(&self) -> bool {
        self.broken
    }

    /// Defines a class.
    pub fn add_class(&mut self, class: Class) -> ClassId {
        self.batch.chunk.summary.classes.push(class);
        ClassId(count(&mut self.classes))
    }

    /// Defines a function, a class body or a module body.
    pub fn add_code(&mut self, code: Code) -> CodeId {
        self.batch.chunk.summary.codes.push(code);
        CodeId(count(&mut self.codes))
    }

    /// Defines a source file.
    pub fn add_source(&mut self, path: String, text: SourceText) -> SourceId {
        let id = SourceId(count(&mut self.sources));
        self.batch.sources.push((id, path, text));
        id
    }

    /// Begins a span.
    pub fn add_span(&mut self, span: Span) -> SpanId {
        let id = SpanId(count(&mut self.spans));
        self.update_span(id, span);
        id
    }

    /// Replaces what is known of a span.
    pub fn update_span(&mut self, id: SpanId, span: Span) {
        self.batch.spans.insert(id, span);
    }

    /// Takes the next position.
    #[inline(always)]
    pub fn step(&mut self, step: Step) {
        self.flush_if_full();
        self.batch.chunk.push_step(step);
    }

    /// Takes the next position for an event.
    pub fn event(
        &mut self,
        kind: EventKind,
        name: String,
        span: SpanId,
        place: Option<Place>,
        fields: Vec<(String, Value)>,
    ) {
        self.copy_event(Event { position: self.position(), micros: self.micros(), span, kind, name, fields }, place);
    }

    /// The same for an event that has its time, and the next position.
    pub(crate) fn copy_event(&mut self, event: Event, place: Option<Place>) {
        self.step(Step { kind: StepKind::Event, span: event.span, place });
        self.batch.chunk.push_event(event);
    }

    /// The event at the latest position, if there is one and it can still be changed.
    pub fn latest_event(&mut self) -> Option<&mut Event> {
        let next = self.position();
        self.batch.chunk.events.last_mut().filter(|event| event.position + 1 == next)
    }

    /// Gives out an id. Its [`snapshot`](Self::snapshot) must follow before the next step.
    #[inline]
    pub fn new_object(&mut self) -> ObjectId {
        let id = self.next_object;
        self.next_object.0 += 1;
        id
    }

    /// Says all `count` values of an object: at its first appearance, or again as a keyframe.
    #[inline]
    pub fn snapshot(&mut self, object: ObjectId, class: ClassId, count: usize) -> &mut Values {
        self.flush_if_full();
        let subject = self.batch.chunk.subject(object);
        self.batch.chunk.heap.snapshot(subject, class, count)
    }

    /// Says that a new object has the class and the first `shared` values that the older `base` has now,
    /// and then `count` more.
    pub fn derived(&mut self, object: ObjectId, base: ObjectId, shared: usize, count: usize) -> &mut Values {
        let subject = self.batch.chunk.subject(object);
        self.batch.chunk.heap.derived(subject, base, shared, count)
    }

    /// Says that `count` values took the place of a range of an object's values.
    #[inline(always)]
    pub fn splice(&mut self, object: ObjectId, replaced: Range<usize>, count: usize) -> &mut Values {
        self.flush_if_full();
        let subject = self.batch.chunk.changed_subject(object, Replaced::by_splice(&replaced, count));
        self.batch.chunk.heap.splice(subject, replaced, count)
    }

    /// Charges a change of `changed` values to an object that has `size` of them, and says whether a
    /// snapshot should follow it. That is when replaying would cost a reader more than the snapshot,
    /// so keyframes take at most a constant share of the file.
    #[inline]
    pub fn needs_keyframe(&self, object: ObjectId, debt: &mut KeyframeDebt, changed: usize, size: usize) -> bool {
        /// Unpacking one more chunk, counted in values.
        const CHUNK_COST: usize = 256;
        let summary = &self.batch.chunk.summary;
        debt.values += changed;
        if object >= summary.first_object || debt.chunk == summary.first_position {
            return false;
        }
        *debt = KeyframeDebt { chunk: summary.first_position, values: debt.values + CHUNK_COST };
        let due = debt.values >= size;
        if due {
            debt.values = 0;
        }
        due
    }

    /// Says that an object may have differed from its record at any position from `since` to the latest.
    pub fn doubt(&mut self, object: ObjectId, since: Position) {
        let until = self.position();
        let chunk = &mut self.batch.chunk;
        if since < chunk.summary.first_position {
            chunk.summary.doubts.push((object, since, until));
        } else if since < until {
            let subject = chunk.subject(object);
            chunk.heap.doubt(subject, until - since);
        }
    }

    /// Says that an object's record cannot be trusted at any position from `since` on.
    pub fn doubt_for_good(&mut self, object: ObjectId, since: Position) {
        self.doubt_during(object, since..Position::MAX);
    }

    pub(crate) fn doubt_during(&mut self, object: ObjectId, positions: Range<Position>) {
        self.batch.chunk.summary.doubts.push((object, positions.start, positions.end));
    }

    /// Stores a long text, unless the same was stored lately. See [`Text`] for `cut_from`.
    pub fn text(&mut self, kind: TextKind, bytes: &[u8], cut_from: Option<u64>) -> ObjectId {
        let hash = blake3::hash(bytes).into();
        if let Some(&known) = self.texts.get(&(kind, hash)).filter(|_| cut_from.is_none()) {
            return known;
        }
        let id = match cut_from.is_none() && Stems::suits(kind, bytes) {
            true => self.text_on_stem(bytes, hash),
            false => self.whole_text(kind, bytes, hash, cut_from),
        };
        if cut_from.is_none() {
            if self.texts.len() == REMEMBERED_TEXTS {
                self.texts.clear();
            }
            self.texts.insert((kind, hash), id);
        }
        id
    }

    fn whole_text(&mut self, kind: TextKind, bytes: &[u8], hash: [u8; 32], cut_from: Option<u64>) -> ObjectId {
        self.flush_if_full();
        let id = self.new_object();
        let subject = self.batch.chunk.subject(id);
        if bytes.len() < BLOB_BYTES && cut_from.is_none() {
            self.batch.chunk.heap.text(subject, kind, None, bytes);
        } else {
            self.batch.chunk.heap.blob(subject, kind, &hash, cut_from);
            self.batch.chunk.carried_bytes += bytes.len();
            self.batch.blobs.push(Blob { hash, bytes: bytes.to_vec() });
        }
        id
    }

    fn text_on_stem(&mut self, bytes: &[u8], hash: [u8; 32]) -> ObjectId {
        let kind = TextKind::Str;
        let stem = self.stems.take_forerunner(bytes).map(|(earlier, length)| match earlier {
            Some(earlier) if earlier.length >= length => earlier,
            Some(earlier) => Stem { id: self.extended_text(kind, earlier.id, &bytes[earlier.length..length]), length },
            None => Stem {
                id: self.whole_text(kind, &bytes[..length], blake3::hash(&bytes[..length]).into(), None),
                length,
            },
        });
        self.stems.remember(bytes, stem);
        match stem {
            Some(stem) => self.extended_text(kind, stem.id, &bytes[stem.length..]),
            None => self.whole_text(kind, bytes, hash, None),
        }
    }

    /// Stores a long text that is an earlier one with a tail.
    pub fn extended_text(&mut self, kind: TextKind, base: ObjectId, tail: &[u8]) -> ObjectId {
        let id = self.new_object();
        let subject = self.batch.chunk.subject(id);
        self.batch.chunk.heap.text(subject, kind, Some(base), tail);
        self.batch.chunk.has_extension = true;
        id
    }
}

fn count(counter: &mut u32) -> u32 {
    *counter += 1;
    *counter - 1
}
