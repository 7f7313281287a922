use super::{ObjectId, Position, SpanId};

/// A stretch of work with a start and an end. Spans form one tree under the process.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    /// The span that started it; none for the process.
    pub parent: Option<SpanId>,
    /// What sort of work.
    pub kind: SpanKind,
    /// The name of the graph, node, model or tool.
    pub name: String,
    /// The line of the enclosing span's user code that started it.
    pub caller: Option<CallSite>,
    /// The position of that line, which may have been left by the time that this span began;
    /// or 0 if it was before the recording.
    pub called_at: Option<Position>,
    /// LangGraph's step number, for a task.
    pub step: Option<i64>,
    /// For a task, an address that is the same on every run of the same program.
    pub path: Option<String>,
    /// Its first position: its start event, or the first step of a thread or a coroutine.
    pub start: Position,
    /// Its last position, unless it was still going when the trace ended.
    pub end: Option<Position>,
    /// When it began, in microseconds since the recording did.
    pub start_micros: u64,
    /// When it ended.
    pub end_micros: Option<u64>,
    /// How it ended.
    pub outcome: Option<Outcome>,
}

impl Span {
    /// A span that has just begun.
    pub fn new(parent: Option<SpanId>, kind: SpanKind, name: String, start: Position, start_micros: u64) -> Self {
        let (caller, called_at, step, path, end, end_micros, outcome) = Default::default();
        Self { parent, kind, name, caller, called_at, step, path, start, end, start_micros, end_micros, outcome }
    }
}

/// A line from which something was called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CallSite {
    /// The calling frame.
    pub frame: ObjectId,
    /// The line that it was on.
    pub line: u32,
}

/// The sorts of span.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum SpanKind {
    /// The whole recording. It has no events, and nor have threads and coroutines.
    Process,
    /// User code that runs on a thread of its own, beside its parent's.
    Thread,
    /// User code that runs as an asyncio task of its own, beside its parent's.
    Coroutine,
    /// One invocation of a graph or a subgraph.
    Run,
    /// One execution of a node or a `@task`, with all its retries.
    Task,
    /// A LangChain runnable. It holds events and other spans, but never frames.
    Chain,
    /// A call of a chat model or an LLM.
    Model,
    /// A call of a tool.
    Tool,
    /// A call of a retriever.
    Retriever,
    /// A call of an embedding model.
    Embedding,
}

/// How a span ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Outcome {
    /// It ran to its end.
    Done,
    /// An exception ended it.
    Failed,
    /// It paused for `interrupt()` or at a static breakpoint of the graph.
    Interrupted,
    /// It was cancelled, or its consumer went away.
    Cancelled,
}
