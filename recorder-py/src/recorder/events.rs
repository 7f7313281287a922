//! What the Python layer reports: spans, events and output.

use adb_trace::{EventKind, Outcome, Place, Span, SpanId, SpanKind, TextKind, Value};

use super::Recorder;
use super::frames::Running;
use super::screening::Sighting;
use super::spans::Origin;
use crate::cpython::Obj;

/// The pieces of a `print` are joined into one event while it stays shorter than this.
const JOINED_OUTPUT: usize = 4096;

/// How the Python layer refers to a span: by its handle, or by LangChain's `UUID` for it.
#[derive(Clone, Copy)]
pub struct SpanName<'a>(pub &'a Obj);

pub struct Begin<'a> {
    pub kind: SpanKind,
    pub name: String,
    pub parent: Option<SpanName<'a>>,
    pub run_id: Option<&'a Obj>,
    pub step: Option<i64>,
    pub path: Option<String>,
    pub handover: Option<Handover>,
}

/// Where work was handed to another thread or task.
#[derive(Clone, Copy)]
pub struct Handover {
    /// The handle of the span.
    span: i64,
    origin: Option<Origin>,
    /// The file whose frame and position the origin names.
    file: i64,
}

impl Recorder {
    /// Begins a span, and returns its handle.
    pub fn begin(
        &mut self,
        Begin { kind, name, parent, run_id, step, path, handover }: Begin<'_>,
        fields: &Obj,
    ) -> Option<i64> {
        let event = EventKind::starting(kind)?;
        self.sync_top_frame();
        if matches!(kind, SpanKind::Run | SpanKind::Chain) && !self.spans.is_in_run(self.current_span().0) {
            self.before_outermost(kind);
        }
        let (current, context) = self.current_span();
        let parent = parent.and_then(|SpanName(name)| match name.as_int() {
            Some(handle) => self.spans.by_handle(handle),
            // LangChain knows nothing of tasks and threads, so its parent counts only within the current one.
            None => self.spans.by_run_id(name).filter(|parent| {
                let host = self.spans.host_of(*parent);
                host == current
                    || (host > current && self.spans.open.get(parent).is_some_and(|open| open.base == context.base))
            }),
        });
        let parent = parent.unwrap_or(current);
        let host = self.spans.host_of(parent);
        let given = handover.filter(|handover| self.spans.by_handle(handover.span) == Some(host));
        let origin = given.and_then(|handover| self.origin_of(handover)).or_else(|| self.origin_in(host));
        let log = &mut self.heap.log;
        let span = Span { step, path, ..Span::new(Some(parent), kind, name.clone(), log.position(), log.micros()) };
        let id = self.spans.begin(Origin::mark(origin, span), context.base, run_id, log);
        self.emit(event, name, id, None, fields);
        Some(self.spans.handle(id))
    }

    pub fn end(&mut self, span: SpanName<'_>, outcome: Outcome, fields: &Obj) -> Option<()> {
        let id = self.span_named(span)?;
        let span = &self.spans.open.get(&id)?.span;
        let (kind, name) = (EventKind::ending(span.kind, outcome)?, span.name.clone());
        self.sync_top_frame();
        self.emit(kind, name, id, None, fields);
        if self.net.is_cast {
            self.forget_fields(Some(id));
        }
        if self.spans.end(id, outcome, &mut self.heap.log)?.kind == SpanKind::Run && self.spans.runs == 0 {
            self.after_runs();
        }
        Some(())
    }

    pub fn event(&mut self, kind: EventKind, name: String, span: Option<SpanName<'_>>, fields: &Obj) {
        self.sync_top_frame();
        let (span, place) = match span.and_then(|span| self.span_named(span)) {
            Some(span) => (span, None),
            None => self.here(),
        };
        self.emit(kind, name, span, place, fields);
    }

    pub fn output(&mut self, stream: &str, text: &Obj) -> Option<()> {
        let piece = text.raw_text().filter(|text| text.kind == TextKind::Str && text.len() > 0)?;
        self.sync_top_frame();
        let (span, place) = self.here();
        let latest = self.heap.log.latest_event();
        let latest =
            latest.filter(|event| event.kind == EventKind::Output && event.name == stream && event.span == span);
        if let Some([(_, Value::Short(_, begun))]) = latest.map(|event| &mut event.fields[..])
            && !begun.ends_with(b"\n")
            && begun.len() + piece.len() < JOINED_OUTPUT
        {
            *begun = [&begun[..], &piece.encode()].concat().into();
            return Some(());
        }
        let value = if piece.len() < JOINED_OUTPUT {
            Value::Short(TextKind::Str, piece.encode().as_ref().into())
        } else {
            let slot = self.heap.capture_for_event(&*text.base_scalar()?);
            let value = self.heap.value(&slot);
            self.heap.let_go(slot);
            value
        };
        if self.net.is_cast {
            self.screen(Sighting::Event {
                kind: EventKind::Output,
                name: stream,
                span,
                fields: None,
                has_place: false,
            });
        }
        self.heap.prepare_step(false);
        self.heap.log.event(EventKind::Output, stream.into(), span, place, vec![("text".into(), value)]);
        Some(())
    }

    pub fn hand_over(&mut self) -> Handover {
        self.sync_top_frame();
        let (span, _) = self.current_span();
        Handover { span: self.spans.handle(span), origin: self.origin_in(span), file: self.spans.file }
    }

    fn origin_of(&self, handover: Handover) -> Option<Origin> {
        handover.origin.filter(|_| handover.file == self.spans.file)
    }

    pub fn note_task(&mut self, coroutine: &Obj) {
        let origin = self.hand_over().origin;
        self.spans.note_task(coroutine, origin);
    }

    pub fn adopt(&mut self, handover: Option<Handover>) {
        let origin = handover.and_then(|handover| self.origin_of(handover));
        let thread = self.threads.switch(&mut self.heap);
        thread.adopted = handover.and_then(|handover| self.spans.by_handle(handover.span));
        thread.origin = thread.adopted.and(origin);
        thread.branch = None;
        // It has only library frames so far.
        thread.has_adopted_callers = true;
    }

    /// Tells the current file from every other of this process.
    pub fn file(&self) -> i64 {
        self.spans.file
    }

    pub fn follow_config(&mut self, variable: &Obj) {
        self.spans.config_variable = Some(variable.owned());
    }

    fn span_named(&self, SpanName(name): SpanName<'_>) -> Option<SpanId> {
        match name.as_int() {
            Some(handle) => self.spans.by_handle(handle),
            None => self.spans.by_run_id(name),
        }
    }

    pub(super) fn here(&self) -> (SpanId, Option<Place>) {
        let (span, _) = self.current_span();
        (span, self.top_frame_in(span).map(Running::place))
    }

    pub(super) fn emit(&mut self, kind: EventKind, name: String, span: SpanId, place: Option<Place>, fields: &Obj) {
        let heap = &mut self.heap;
        heap.dirty = true;
        let entries = fields.as_dict().into_iter().flat_map(|fields| fields.entries());
        heap.is_describing = kind == EventKind::Topology;
        let slots: Vec<_> =
            entries.filter_map(|(name, value)| Some((name.to_text()?, heap.capture_for_event(value)))).collect();
        heap.is_describing = false;
        let values = slots.iter().map(|(name, slot)| (name.clone(), heap.value(slot))).collect();
        if self.net.is_cast {
            self.screen(Sighting::Event { kind, name: &name, span, fields: Some(fields), has_place: place.is_some() });
        }
        let heap = &mut self.heap;
        heap.release_orphans();
        heap.prepare_step(is_landmark(kind));
        heap.log.event(kind, name, span, place, values);
        slots.into_iter().for_each(|(_, slot)| heap.let_go(slot));
    }
}

/// Whether people stop at such events to look at the state, the prompt or variables.
fn is_landmark(kind: EventKind) -> bool {
    use EventKind::*;
    matches!(kind, Checkpoint | NodeStart | NodeEnd | RunEnd | LlmStart | LlmEnd | ToolStart | ToolEnd | Mark)
}
