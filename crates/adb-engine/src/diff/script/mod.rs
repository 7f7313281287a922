//! One trace reduced to what is compared: its calls, statements and events, with a digest in place of each value.
//!
//! A script is made in one pass in the order of the trace, which reads the heap fastest, and knows nothing of the
//! other trace. So the two are made at once.

mod scan;
mod source;
mod timers;
mod timing;
mod variables;

use adb_expr::Doubt;
use adb_trace::{CodeId, EventKind, Position, SpanId, SpanKind};
use rustc_hash::FxHashMap;

pub use self::scan::scan;
pub use self::source::{Source, Statement};
pub use self::variables::Variables;
use super::values::{Digest, Measured};

/// A *unit* is a span that is paired as a whole: the process, a run, a task or a call. Chains, threads and
/// coroutines belong to the unit around them.
#[derive(Default)]
pub struct Script {
    pub calls: Vec<Call>,
    pub units: FxHashMap<SpanId, Unit>,
    /// Of each event's [compared fields](compared_fields).
    pub digests: FxHashMap<Position, Digest>,
    /// Of the `writes` of each event that has some.
    pub writes: FxHashMap<Position, Digest>,
    /// Where a variable was given a value that cannot be compared.
    pub doubts: FxHashMap<Position, Doubt>,
    pub measured: Measured,
}

#[derive(Default)]
pub struct Unit {
    /// The units directly in it, but for a run's own tasks.
    pub inner: Vec<SpanId>,
    /// The calls that no user code in it made, in order.
    pub roots: Vec<usize>,
    /// Its checkpoints, its resumes, its node's return and its [side effects](is_side_effect), in order.
    pub events: Vec<(EventKind, Position)>,
    /// Whether it is a model call whose reply came token by token.
    pub is_streamed: bool,
    /// Whether it is a call that a rerun answered from a trace.
    pub is_served: bool,
    /// What tells it from others with the same input: a call's index in a batch, or the digest of a run's context.
    pub mark: Option<i64>,
}

/// One call of a function.
pub struct Call {
    pub code: CodeId,
    /// The first is always its beginning.
    pub items: Vec<Item>,
}

/// One thing that a call did. There can be tens of millions.
#[derive(Clone, Copy)]
pub struct Item {
    pub position: Position,
    /// The same for the same statement, callee or class of exception in both traces. Its low bits are a [`Sort`].
    pub key: u32,
    /// For a call, its index. Otherwise a digest of the values that are new here, or [`Item::UNKNOWN`].
    pub value: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    /// The beginning or the end, at which all variables are compared.
    Edge,
    Statement,
    Call,
    Raise,
}

impl Item {
    pub const UNKNOWN: u32 = u32::MAX;

    pub fn new(position: Position, sort: Sort, key: u64, value: u32) -> Self {
        Self { position, key: (key as u32) << 2 | sort as u32, value }
    }

    pub fn sort(self) -> Sort {
        [Sort::Edge, Sort::Statement, Sort::Call, Sort::Raise][self.key as usize & 3]
    }
}

impl Unit {
    pub fn positions_of(&self, wanted: EventKind) -> impl DoubleEndedIterator<Item = Position> {
        self.events.iter().filter(move |(kind, _)| *kind == wanted).map(|&(_, position)| position)
    }
}

pub fn is_unit(kind: SpanKind) -> bool {
    !matches!(kind, SpanKind::Chain | SpanKind::Thread | SpanKind::Coroutine)
}

/// Whether a unit may have any number of such events.
pub fn is_side_effect(kind: EventKind) -> bool {
    use EventKind::*;
    matches!(kind, StoreRead | StoreWrite | CustomStream | CustomEvent | UpdateState | NodeRetry)
}

/// What is compared of an event. The rest says how LangGraph ran, or repeats these.
pub fn compared_fields(kind: EventKind) -> &'static [&'static str] {
    use EventKind::*;
    match kind {
        RunStart | NodeStart => &["input"],
        Resume => &["value"],
        Checkpoint => &["state"],
        NodeEnd => &["error", "interrupts"],
        LlmStart => &["messages", "prompts", "tools", "structured_output", "parameters"],
        ToolStart => &["args"],
        RetrieverStart => &["query", "parameters"],
        EmbeddingStart => &["texts", "parameters"],
        LlmEnd | ToolEnd | RetrieverEnd | NodeReturn => &["output"],
        RunEnd | LlmError | ToolError | RetrieverError | EmbeddingError => &["error"],
        StoreRead => &["namespace", "key", "query", "filter", "output"],
        StoreWrite => &["namespace", "key", "value"],
        CustomStream | CustomEvent => &["data"],
        UpdateState => &["values", "as_node"],
        _ => &[],
    }
}
