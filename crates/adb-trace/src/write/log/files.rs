//! Beginning, handing over and ending a log's files.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use rustc_hash::FxHashMap;

use crate::error::Fault;
use crate::redact::{Numbers, Prose, Sightings};
use crate::write::batch::Batch;
use crate::write::chunk::OpenChunk;
use crate::write::thread::{Order, WriterThread};
use crate::write::unwritable;
use crate::write::writer::Writer;
use crate::*;

/// With the writer's own delay, this keeps a killed process from losing more than a second.
const FLUSH_INTERVAL: Duration = Duration::from_millis(600);

/// Handing over quicker calls as they begin would make small chunks, which compress badly.
const SLOW_CALL: Duration = Duration::from_millis(20);

impl Log {
    /// Starts a trace at `path`, after [`make_room`]. The file opens as a trace from this moment on.
    ///
    /// A redactor learns the secrets of this process's environment first.
    pub fn create(path: &Path, metadata: Metadata, redactor: Option<Redactor>) -> Result<Self> {
        make_room(path)?;
        Self::deferred(path, metadata, redactor)?.with_file()
    }

    /// Starts a copy of the trace that has this metadata, at a path that is free. Its secrets are numbered on.
    pub(crate) fn copying(path: &Path, metadata: Metadata, redactor: Redactor) -> Result<Self> {
        let Metadata { id, adb_version, started_micros, redactions, .. } = metadata.clone();
        let mut log = Self::numbered(path, metadata, Some(redactor), Numbers::after(redactions.unwrap_or(0)))?;
        log.batch.metadata = Metadata { id, adb_version, started_micros, ..log.batch.metadata };
        log.started = None;
        log.with_file()
    }

    fn with_file(mut self) -> Result<Self> {
        let first = self.take_opening();
        self.writer.create_now(first).map_err(unwritable(&self.path))?;
        Ok(self)
    }

    /// Like [`create`](Self::create), but the file is made only once a line of user code or a graph has run.
    pub fn deferred(path: &Path, metadata: Metadata, redactor: Option<Redactor>) -> Result<Self> {
        Self::numbered(path, metadata, redactor, Numbers::default())
    }

    fn numbered(path: &Path, mut metadata: Metadata, redactor: Option<Redactor>, numbers: Numbers) -> Result<Self> {
        let mut lookout = redactor.as_ref().map(Redactor::lookout);
        if let Some(lookout) = &mut lookout {
            lookout.numbers = numbers;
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
            started: Some(started),
            flushed: started,
            next_object,
            classes: 0,
            codes: 0,
            sources: 0,
            spans: 0,
            stems: Default::default(),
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

    /// The size of the file, which lacks what is still on its way there.
    pub fn size(&self) -> u64 {
        self.writer.size()
    }

    /// Hands over what has waited too long. Call it several times a second.
    pub fn flush_if_due(&mut self) {
        // The sooner a source is read, the less likely it is to have been edited or deleted.
        let is_urgent = !self.batch.sources.is_empty() || self.has_slow_call();
        if (is_urgent || self.flushed.elapsed() >= FLUSH_INTERVAL) && self.has_news() {
            self.flush();
        }
        self.broken |= self.writer.has_failed();
    }

    /// A slow call is where a run gets killed, so its start should be on disk by then.
    fn has_slow_call(&self) -> bool {
        let begun_by = self.micros().saturating_sub(SLOW_CALL.as_micros() as u64);
        let is_waiting = |span: &Span| span.end.is_none() && span.start_micros <= begun_by;
        self.batch.spans.values().any(|span| matches!(span.kind, SpanKind::Model | SpanKind::Tool) && is_waiting(span))
    }

    fn has_news(&self) -> bool {
        !self.batch.chunk.is_empty() || self.lookout.as_ref().is_some_and(|lookout| !lookout.sightings.is_empty())
    }

    #[inline]
    pub(super) fn flush_if_full(&mut self) {
        if self.batch.chunk.is_full() {
            self.flush();
        }
    }

    /// Ends the current chunk and hands it to the writer's thread, waiting if that is far behind.
    #[cold]
    pub fn flush(&mut self) {
        self.batch.metadata.duration_micros = self.micros();
        let chunk = self.batch.chunk.successor(self.next_object);
        let next = Batch { chunk, metadata: self.batch.metadata.clone(), ..Batch::default() };
        self.batch.sightings = self.take_sightings();
        self.broken |= !self.writer.send(Order::Write(Box::new(std::mem::replace(&mut self.batch, next))));
        self.flushed = Instant::now();
    }

    /// Commits everything, and ends the writer's thread until the next [`flush`](Self::flush).
    pub fn pause(&mut self) {
        if self.has_news() {
            self.flush();
        }
        self.writer.pause();
    }

    /// Has everything committed at once, and `then` called on the writer's thread. If that fails, it is dropped.
    pub fn commit(&mut self, then: impl FnOnce() + Send + 'static) {
        if self.has_news() || !self.batch.spans.is_empty() {
            self.flush();
        }
        self.broken |= !self.writer.send(Order::Commit(Box::new(then)));
    }

    /// A text that is not for the trace, as the trace would have it. This waits for the writer, so it is slow.
    pub fn redacted(&mut self, text: &str) -> Option<String> {
        self.flush();
        let redactor = self.writer.redactor()?;
        let studied = redactor.study(text.as_bytes(), Prose::Other).unwrap_or_else(|| text.into());
        Some(String::from_utf8_lossy(&redactor.mask(&studied).unwrap_or(studied)).into_owned())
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
