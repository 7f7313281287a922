use serde::{Deserialize, Serialize};

use super::{Outcome, Position, SpanId, SpanKind, Value};

/// Something that the graph, LangChain or the program reported. `docs/events.md` lists the fields.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// Its own position.
    pub position: Position,
    /// When, in microseconds since the recording began.
    pub micros: u64,
    /// The span that it starts, ends or happens in.
    pub span: SpanId,
    /// What happened.
    pub kind: EventKind,
    /// The name of its subject: a node, a tool, a stream, a logger.
    pub name: String,
    /// Its payload, which refers into the same heap as variables do.
    pub fields: Vec<(String, Value)>,
}

impl Event {
    /// The value of one field of the payload.
    pub fn field(&self, name: &str) -> Option<&Value> {
        self.fields.iter().find(|(field, _)| field == name).map(|(_, value)| value)
    }
}

/// The sorts of event.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum EventKind {
    /// A graph was invoked.
    RunStart,
    /// A graph's invocation ended, in any way.
    RunEnd,
    /// The nodes and edges of a graph, at its first run.
    Topology,
    /// The whole state after a superstep, or as a run found it.
    Checkpoint,
    /// The debug stream's `checkpoint`, which exists only with a checkpointer.
    CheckpointSaved,
    /// The debug stream's `task`: a task was scheduled.
    Task,
    /// The debug stream's `task_result`.
    TaskResult,
    /// A task really began.
    NodeStart,
    /// A node's function returned, before LangGraph made writes of its result.
    NodeReturn,
    /// A task failed and is being tried again.
    NodeRetry,
    /// A task really ended, in any way.
    NodeEnd,
    /// A task's writes, routing included, were handed to its run.
    Writes,
    /// A run paused.
    Interrupt,
    /// A run went on from a checkpoint.
    Resume,
    /// The program called `update_state`.
    UpdateState,
    /// A node wrote to the custom stream.
    CustomStream,
    /// A runnable began.
    ChainStart,
    /// A runnable ended.
    ChainEnd,
    /// A runnable raised.
    ChainError,
    /// A chat model or an LLM was called.
    LlmStart,
    /// A model streamed a piece of its reply.
    LlmToken,
    /// A model replied.
    LlmEnd,
    /// A model call raised.
    LlmError,
    /// A tool was called.
    ToolStart,
    /// A tool returned.
    ToolEnd,
    /// A tool raised.
    ToolError,
    /// A tool wrote to the graph's state itself, and not by its result.
    ToolWrites,
    /// A retriever was called.
    RetrieverStart,
    /// A retriever returned.
    RetrieverEnd,
    /// A retriever raised.
    RetrieverError,
    /// Texts were given to an embedding model.
    EmbeddingStart,
    /// An embedding model returned.
    EmbeddingEnd,
    /// An embedding model raised.
    EmbeddingError,
    /// The program dispatched a custom event.
    CustomEvent,
    /// Any other LangChain callback, such as `on_retry`, under its own name.
    Callback,
    /// What a store held when it was first seen.
    StoreSnapshot,
    /// A store was read.
    StoreRead,
    /// A store was written to, or an item was deleted.
    StoreWrite,
    /// Text was written to stdout or stderr.
    Output,
    /// A log record was handled.
    Log,
    /// The program called `breakpoint()` or `adb.set_trace()`.
    Mark,
    /// From here on, calls are answered from another trace.
    Rerun,
    /// A call was answered from that trace, and did not run.
    Served,
    /// The program halted for a debugger between two steps of its own.
    Pause,
    /// A debugger ran Python in the program.
    Eval,
    /// A debugger changed what a task writes.
    Edit,
    /// Something was said in a debugger's chat with a graph.
    Chat,
}

impl EventKind {
    /// The event that starts a span of this kind.
    pub fn starting(span: SpanKind) -> Option<Self> {
        Self::of_span(span).map(|[start, _, _]| start)
    }

    /// The event that ends a span of this kind in this way.
    pub fn ending(span: SpanKind, outcome: Outcome) -> Option<Self> {
        Self::of_span(span).map(|[_, end, error]| if outcome == Outcome::Done { end } else { error })
    }

    /// Whether it ends a span.
    pub fn is_an_ending(self) -> bool {
        use SpanKind::*;
        [Run, Task, Chain, Model, Tool, Retriever, Embedding]
            .into_iter()
            .filter_map(Self::of_span)
            .any(|it| it[1..].contains(&self))
    }

    fn of_span(span: SpanKind) -> Option<[Self; 3]> {
        match span {
            SpanKind::Process | SpanKind::Thread | SpanKind::Coroutine => None,
            SpanKind::Run => Some([Self::RunStart, Self::RunEnd, Self::RunEnd]),
            SpanKind::Task => Some([Self::NodeStart, Self::NodeEnd, Self::NodeEnd]),
            SpanKind::Chain => Some([Self::ChainStart, Self::ChainEnd, Self::ChainError]),
            SpanKind::Model => Some([Self::LlmStart, Self::LlmEnd, Self::LlmError]),
            SpanKind::Tool => Some([Self::ToolStart, Self::ToolEnd, Self::ToolError]),
            SpanKind::Retriever => Some([Self::RetrieverStart, Self::RetrieverEnd, Self::RetrieverError]),
            SpanKind::Embedding => Some([Self::EmbeddingStart, Self::EmbeddingEnd, Self::EmbeddingError]),
        }
    }
}
