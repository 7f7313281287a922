//! The spans that are open, and which of them the running code is in.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use adb_trace::{CallSite, Log, Outcome, Position, Span, SpanId, SpanKind};
use rustc_hash::FxHashMap;

use crate::cpython::frame::Frame;
use crate::cpython::{Obj, Owned};

/// Contexts outlive recordings, so a span's handle in Python says which file it is from.
static FILES: AtomicI64 = AtomicI64::new(0);

/// Nothing says when an asyncio task ends, so the list of them starts afresh at this size.
const REMEMBERED_TASKS: usize = 100_000;

/// What the context variables say about the code that is running.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Context {
    /// The innermost run, task or coroutine, or else what the thread works for.
    pub base: SpanId,
    /// The tool or retriever call within that.
    pub call: Option<SpanId>,
}

impl Context {
    pub fn innermost(self) -> SpanId {
        self.call.unwrap_or(self.base)
    }
}

/// One run of a line, from which something was started.
#[derive(Clone, Copy)]
pub struct Origin {
    pub span: SpanId,
    pub site: CallSite,
    pub position: Position,
}

impl Origin {
    /// A span that begins here, if here is anywhere.
    pub fn mark(origin: Option<Self>, span: Span) -> Span {
        Span { caller: origin.map(|origin| origin.site), called_at: origin.map(|origin| origin.position), ..span }
    }
}

pub struct OpenSpan {
    pub span: Span,
    /// What Python knows it by, in whichever file it goes on.
    handle: i64,
    /// Itself, or for a chain the nearest ancestor that is not one.
    pub host: SpanId,
    /// The [`Context::base`] in which it began.
    pub base: SpanId,
    pub run_id: Option<u128>,
    /// The thread of its outermost user frame, while it has one.
    pub occupant: Option<u64>,
    /// Where its user code last stopped to wait.
    pub waiting_at: Option<Origin>,
}

impl OpenSpan {
    fn new(span: Span, handle: i64, host: SpanId, base: SpanId) -> Self {
        Self { span, handle, host, base, run_id: None, occupant: None, waiting_at: None }
    }
}

pub struct Spans {
    pub open: FxHashMap<SpanId, OpenSpan>,
    by_run_id: FxHashMap<u128, SpanId>,
    /// Where asyncio tasks were made, by the address of their coroutine.
    task_origins: FxHashMap<usize, Origin>,
    /// Tells the current file from every other of this process.
    pub file: i64,
    /// The spans that were open when the file began, by their handles.
    carried: FxHashMap<i64, SpanId>,
    /// How many of the open spans are runs.
    pub runs: usize,
    span_variable: Owned,
    pub config_variable: Option<Owned>,
}

impl Spans {
    pub fn new(span_variable: &Obj, thread: u64) -> Self {
        let (id, span) = (SpanId::PROCESS, Span::new(None, SpanKind::Process, String::new(), 0, 0));
        let file = FILES.fetch_add(1, Relaxed) + 1;
        let process = OpenSpan { occupant: Some(thread), ..OpenSpan::new(span, file << 32, id, id) };
        Self {
            open: FxHashMap::from_iter([(id, process)]),
            by_run_id: FxHashMap::default(),
            task_origins: FxHashMap::default(),
            file,
            carried: FxHashMap::default(),
            runs: 0,
            span_variable: span_variable.owned(),
            config_variable: None,
        }
    }

    /// Starts afresh for a new file, and returns the spans that were open.
    pub fn restart(&mut self, thread: u64) -> FxHashMap<SpanId, OpenSpan> {
        let fresh = Self { config_variable: self.config_variable.take(), ..Self::new(&self.span_variable, thread) };
        std::mem::replace(self, fresh).open
    }

    /// Takes in a span that was open in the file before, and whose ids have been renumbered.
    pub fn carry(&mut self, id: SpanId, open: OpenSpan) {
        self.carried.insert(open.handle, id);
        self.insert(id, open);
    }

    fn insert(&mut self, id: SpanId, open: OpenSpan) {
        self.by_run_id.extend(open.run_id.map(|run_id| (run_id, id)));
        self.runs += usize::from(open.span.kind == SpanKind::Run);
        self.open.insert(id, open);
    }

    pub fn handle(&self, id: SpanId) -> i64 {
        self.open.get(&id).map_or(self.file << 32 | i64::from(id.0), |open| open.handle)
    }

    pub fn by_handle(&self, handle: i64) -> Option<SpanId> {
        if handle >> 32 == self.file { Some(SpanId(handle as u32)) } else { self.carried.get(&handle).copied() }
    }

    pub fn has_open(&self, is_wanted: impl Fn(SpanKind) -> bool) -> bool {
        self.open.values().any(|open| is_wanted(open.span.kind))
    }

    /// Whether a span is a run that is going on, or lies in one.
    pub fn is_in_run(&self, id: SpanId) -> bool {
        let mut lineage = std::iter::successors(self.open.get(&id), |open| self.open.get(&open.span.parent?));
        lineage.any(|open| open.span.kind == SpanKind::Run)
    }

    /// The open span that began with this `UUID`.
    pub fn by_run_id(&self, run_id: &Obj) -> Option<SpanId> {
        self.by_run_id.get(&run_id_bits(run_id)?).copied()
    }

    pub fn context(&self, adopted: Option<SpanId>) -> Context {
        let set = self.span_variable.context_value().and_then(|handle| self.by_handle(handle.as_int()?));
        let base = set.or(adopted).unwrap_or(SpanId::PROCESS);
        Context { base, call: self.configured_call(base) }
    }

    /// LangChain runs a tool's body with a config whose callbacks name the tool's call as their parent.
    fn configured_call(&self, base: SpanId) -> Option<SpanId> {
        let config = self.config_variable.as_ref()?.context_value()?;
        let run_id = config.as_dict()?.find("callbacks")?.instance_attribute("parent_run_id")?;
        let parent = self.open.get(&self.by_run_id(&run_id)?).filter(|parent| parent.base == base)?;
        let host = self.open.get(&parent.host)?;
        matches!(host.span.kind, SpanKind::Tool | SpanKind::Retriever).then_some(parent.host)
    }

    /// The model call that a model's own method is working on. Models set no config, but may be given a run manager.
    pub fn model_call(&self, base: SpanId, run_manager: Option<&Obj>) -> Option<SpanId> {
        let is_model = |open: &OpenSpan| open.span.kind == SpanKind::Model;
        if let Some(id) = run_manager.and_then(|manager| self.by_run_id(&*manager.instance_attribute("run_id")?)) {
            return self.open.get(&id).is_some_and(is_model).then_some(id);
        }
        let mut candidates = self.open.iter().filter(|(_, open)| is_model(open) && open.base == base);
        candidates.next().filter(|_| candidates.next().is_none()).map(|(id, _)| *id)
    }

    /// Makes a span the base of the current context. Returns the token for [`leave`](Self::leave).
    pub fn enter(&self, id: SpanId) -> Option<Owned> {
        self.span_variable.set_context_value(&*Owned::int(self.handle(id))?)
    }

    /// Returns whether the token was the current context's.
    pub fn leave(&self, token: &Obj) -> bool {
        self.span_variable.reset_context_value(token)
    }

    pub fn host_of(&self, id: SpanId) -> SpanId {
        self.open.get(&id).map_or(id, |open| open.host)
    }

    pub fn waiting_at(&self, id: SpanId) -> Option<Origin> {
        self.open.get(&id).filter(|open| open.occupant.is_some())?.waiting_at
    }

    /// Notes from where an asyncio task is made of a coroutine.
    pub fn note_task(&mut self, coroutine: &Obj, origin: Option<Origin>) {
        if self.task_origins.len() == REMEMBERED_TASKS {
            self.task_origins.clear();
        }
        match origin {
            Some(origin) => self.task_origins.insert(coroutine.address(), origin),
            None => self.task_origins.remove(&coroutine.address()),
        };
    }

    /// The line in `span` that made the asyncio task in which a coroutine's frame runs.
    pub fn task_origin(&self, frame: &Frame, span: SpanId) -> Option<Origin> {
        let awaiters = frame.callers().map_while(|frame| frame.generator());
        let outermost = awaiters.last().or_else(|| frame.generator())?;
        self.task_origins.get(&outermost.address()).copied().filter(|origin| origin.span == span)
    }

    pub fn begin(&mut self, span: Span, base: SpanId, run_id: Option<&Obj>, log: &mut Log) -> SpanId {
        let id = log.add_span(span.clone());
        let host = span.parent.filter(|_| span.kind == SpanKind::Chain).map_or(id, |parent| self.host_of(parent));
        let run_id = run_id.and_then(run_id_bits);
        self.insert(id, OpenSpan { run_id, ..OpenSpan::new(span, self.handle(id), host, base) });
        id
    }

    /// Ends a span with the latest position, and returns it.
    pub fn end(&mut self, id: SpanId, outcome: Outcome, log: &mut Log) -> Option<Span> {
        let OpenSpan { mut span, run_id, .. } = self.open.remove(&id)?;
        if let Some(run_id) = run_id {
            self.by_run_id.remove(&run_id);
        }
        self.runs -= usize::from(span.kind == SpanKind::Run);
        (span.end, span.end_micros, span.outcome) = (Some(log.position() - 1), Some(log.micros()), Some(outcome));
        log.update_span(id, span.clone());
        Some(span)
    }

    /// Opens an ended span again.
    pub fn reopen(&mut self, id: SpanId, span: Span, base: SpanId, log: &mut Log) {
        let span = Span { end: None, end_micros: None, outcome: None, ..span };
        log.update_span(id, span.clone());
        self.insert(id, OpenSpan::new(span, self.handle(id), id, base));
    }
}

fn run_id_bits(run_id: &Obj) -> Option<u128> {
    run_id.native_attribute("int")?.low_bits()
}
