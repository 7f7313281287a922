//! The writer's front: everything that a recorder can say, in the order in which it happened.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use rustc_hash::FxHashMap;

use super::batch::{Batch, Blob};
use super::chunk::OpenChunk;
use super::thread::{Order, WriterThread};
use super::writer::Writer;
use super::{SourceText, make_room};
use crate::error::Fault;
use crate::redact::Sightings;
use crate::*;

/// With the writer's own delay, this keeps a killed process from losing more than a second.
const FLUSH_INTERVAL: Duration = Duration::from_millis(600);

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
    started: Instant,
    flushed: Instant,
    urgent: bool,
    next_object: ObjectId,
    classes: u32,
    codes: u32,
    sources: u32,
    spans: u32,
    texts: FxHashMap<(TextKind, [u8; 32]), ObjectId>,
}

/// How much a reader must replay to rebuild one object; see [`Log::needs_keyframe`].
#[derive(Clone, Copy, Debug, Default)]
pub struct KeyframeDebt {
    chunk: Position,
    values: usize,
}

impl Log {
    /// Starts a trace at `path`, after [`make_room`]. The file opens as a trace from this moment on.
    ///
    /// A redactor learns the secrets of this process's environment first.
    pub fn create(path: &Path, metadata: Metadata, redactor: Option<Redactor>) -> Result<Self> {
        make_room(path)?;
        let mut log = Self::deferred(path, metadata, redactor)?;
        let first = log.take_opening();
        log.writer.create_now(first).map_err(unwritable(path))?;
        Ok(log)
    }

    /// Like [`create`](Self::create), but the file is made only once a line of user code or a graph has run.
    pub fn deferred(path: &Path, mut metadata: Metadata, redactor: Option<Redactor>) -> Result<Self> {
        let mut lookout = redactor.as_ref().map(Redactor::lookout);
        if let Some(lookout) = &mut lookout {
            std::env::vars_os()
                .for_each(|(name, value)| lookout.report_variable(name.as_encoded_bytes(), value.as_encoded_bytes()));
            lookout.report_command(&mut metadata.command);
        }
        let absolute = std::path::absolute(path).map_err(Fault::from).map_err(unwritable(path))?;
        let writer = Writer::new(absolute, redactor.zip(lookout.as_ref().map(|lookout| lookout.numbers.clone())));
        Ok(Self::begin(path.into(), WriterThread::new(writer), lookout, metadata))
    }

    fn begin(path: PathBuf, writer: WriterThread, lookout: Option<Lookout>, mut metadata: Metadata) -> Self {
        metadata.id = uuid::Uuid::new_v4().to_string();
        metadata.adb_version = env!("CARGO_PKG_VERSION").into();
        metadata.started_micros = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64;
        let (started, next_object) = (Instant::now(), ObjectId(1));
        let mut log = Self {
            path,
            writer,
            lookout,
            broken: false,
            batch: Batch { chunk: OpenChunk::new(1, next_object), metadata, ..Batch::default() },
            started,
            flushed: started,
            urgent: false,
            next_object,
            classes: 0,
            codes: 0,
            sources: 0,
            spans: 0,
            texts: FxHashMap::default(),
        };
        log.add_span(Span::new(None, SpanKind::Process, "main".into(), 0, 0));
        let fields = Frame::FIELDS.map(String::from).into();
        log.add_class(Class { name: "frame".into(), kind: Kind::Frame, fields, ..Class::default() });
        log
    }

    /// The least that makes a file a trace.
    fn take_opening(&mut self) -> Batch {
        let (spans, sightings) = (std::mem::take(&mut self.batch.spans), self.take_sightings());
        Batch { spans, sightings, metadata: self.batch.metadata.clone(), ..Batch::default() }
    }

    fn take_sightings(&mut self) -> Sightings {
        self.lookout.as_mut().map(|lookout| std::mem::take(&mut lookout.sightings)).unwrap_or_default()
    }

    /// What tells a secret's name, unless nothing is redacted.
    #[inline]
    pub fn lookout(&self) -> Option<&Lookout> {
        self.lookout.as_ref()
    }

    /// Where to report values that have such a name.
    pub fn lookout_mut(&mut self) -> Option<&mut Lookout> {
        self.lookout.as_mut()
    }

    /// The size of the file, which lacks what is still on its way there.
    pub fn size(&self) -> u64 {
        self.writer.size()
    }

    /// The position that the next step will have.
    #[inline]
    pub fn position(&self) -> Position {
        self.batch.chunk.summary.first_position + Position::from(self.batch.chunk.summary.steps)
    }

    /// Microseconds since the recording began.
    pub fn micros(&self) -> u64 {
        self.started.elapsed().as_micros() as u64
    }

    /// What the trace says about itself. Changes are saved with the next batch.
    pub fn metadata(&mut self) -> &mut Metadata {
        &mut self.batch.metadata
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
        // The sooner it is read, the less likely it is to have been edited or deleted.
        self.urgent = true;
        id
    }

    /// Begins a span.
    pub fn add_span(&mut self, span: Span) -> SpanId {
        // A slow call is where a run gets killed, so its start should be on disk by then.
        self.urgent |= matches!(span.kind, SpanKind::Model | SpanKind::Tool);
        let id = SpanId(count(&mut self.spans));
        self.update_span(id, span);
        id
    }

    /// Replaces what is known of a span.
    pub fn update_span(&mut self, id: SpanId, span: Span) {
        self.batch.spans.insert(id, span);
    }

    /// Takes the next position.
    #[inline]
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
        let event = Event { position: self.position(), micros: self.micros(), span, kind, name, fields };
        self.step(Step { kind: StepKind::Event, span, place });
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
    #[inline]
    pub fn splice(&mut self, object: ObjectId, replaced: Range<usize>, count: usize) -> &mut Values {
        self.flush_if_full();
        let subject = self.batch.chunk.subject(object);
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
        self.batch.chunk.summary.doubts.push((object, since, Position::MAX));
    }

    /// Stores a long text, unless the same was stored lately. See [`Text`] for `cut_from`.
    pub fn text(&mut self, kind: TextKind, bytes: &[u8], cut_from: Option<u64>) -> ObjectId {
        let hash = blake3::hash(bytes).into();
        if let Some(&known) = self.texts.get(&(kind, hash)).filter(|_| cut_from.is_none()) {
            return known;
        }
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
        if cut_from.is_none() {
            if self.texts.len() == REMEMBERED_TEXTS {
                self.texts.clear();
            }
            self.texts.insert((kind, hash), id);
        }
        id
    }

    /// Stores a long text that is an earlier one with a tail.
    pub fn extended_text(&mut self, kind: TextKind, base: ObjectId, tail: &[u8]) -> ObjectId {
        let id = self.new_object();
        let subject = self.batch.chunk.subject(id);
        self.batch.chunk.heap.text(subject, kind, Some(base), tail);
        self.batch.chunk.has_extension = true;
        id
    }

    /// Hands over what has waited too long. Call it several times a second.
    pub fn flush_if_due(&mut self) {
        if (self.urgent || self.flushed.elapsed() >= FLUSH_INTERVAL) && self.has_news() {
            self.flush();
        }
        self.broken |= self.writer.has_failed();
    }

    fn has_news(&self) -> bool {
        !self.batch.chunk.is_empty() || self.lookout.as_ref().is_some_and(|lookout| !lookout.sightings.is_empty())
    }

    #[inline]
    fn flush_if_full(&mut self) {
        if self.batch.chunk.is_full() {
            self.flush();
        }
    }

    /// Ends the current chunk and hands it to the writer's thread, waiting if that is far behind.
    #[cold]
    pub fn flush(&mut self) {
        self.batch.metadata.duration_micros = self.micros();
        let chunk = OpenChunk::new(self.position(), self.next_object);
        let next = Batch { chunk, metadata: self.batch.metadata.clone(), ..Batch::default() };
        self.batch.sightings = self.take_sightings();
        self.broken |= !self.writer.send(Order::Write(Box::new(std::mem::replace(&mut self.batch, next))));
        (self.flushed, self.urgent) = (Instant::now(), false);
    }

    /// Commits everything, and ends the writer's thread until the next [`flush`](Self::flush).
    pub fn pause(&mut self) {
        if self.has_news() {
            self.flush();
        }
        self.writer.pause();
    }

    /// Closes the file and renames it to `kept`, deletes `removed`, and goes on with an empty trace at the same path.
    /// The writer's thread does all that.
    pub fn roll(mut self, kept: PathBuf, removed: Option<PathBuf>) -> Self {
        self.batch.metadata.status = Status::Finished;
        self.flush();
        let mut lookout = self.lookout.as_ref().map(Lookout::successor);
        let mut metadata =
            Metadata { status: Status::Unfinished, verified_until: 0, gaps: Vec::new(), ..self.batch.metadata };
        lookout.iter_mut().for_each(|lookout| lookout.report_command(&mut metadata.command));
        let numbers = lookout.as_ref().map(|lookout| lookout.numbers.clone());
        let mut next = Self::begin(self.path, self.writer, lookout, metadata);
        let first = Box::new(next.take_opening());
        next.broken = !next.writer.send(Order::Roll { kept, removed, first, numbers });
        next
    }

    /// Writes everything out and closes the file. Returns whether there is one; see [`deferred`](Self::deferred).
    pub fn finish(mut self, status: Status) -> Result<bool> {
        self.batch.metadata.status = status;
        self.flush();
        self.writer.finish(None).map_err(unwritable(&self.path))
    }

    /// Closes the file without what has not been flushed, and marks a gap there.
    pub fn abandon(mut self, reason: &str) -> Result<bool> {
        let sightings = self.take_sightings();
        self.writer.finish(Some((reason.into(), sightings))).map_err(unwritable(&self.path))
    }

    /// For the child of a fork, after a [`pause`](Self::pause) in the parent: leaves the file to the parent,
    /// and keeps the secrets that are known.
    pub fn into_redactor(self) -> Option<Redactor> {
        self.writer.into_redactor()
    }
}

fn count(counter: &mut u32) -> u32 {
    *counter += 1;
    *counter - 1
}

fn unwritable(path: &Path) -> impl FnOnce(Fault) -> Error {
    move |fault| Error::Unwritable { path: path.into(), cause: fault.to_string() }
}
