//! Replies about the graph: its state, messages, runs, tasks, calls, stores and events.

use adb_trace::{EventKind, Position};
use serde::Serialize;

use super::{Certainty, Failure, LangSmithRun, Named, Shown, Tokens};

/// A graph's state, compared with its checkpoint before the latest.
#[derive(Clone, Debug, Serialize)]
pub struct State {
    /// The name of the graph.
    pub graph: String,
    /// The step that the latest checkpoint followed.
    pub step: Option<i64>,
    /// That checkpoint's position.
    pub checkpoint: Position,
    /// The keys, with those that were removed last.
    pub state: Vec<StateKey>,
    /// What `--state-renderer` made of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub view: Option<super::CustomView>,
}

/// One key of the state.
#[derive(Clone, Debug, Serialize)]
pub struct StateKey {
    /// Its name; `__root__` if the state is one bare value.
    pub key: String,
    /// Its value now, or its last one if it was removed.
    #[serde(flatten)]
    pub value: Shown,
    /// How it differs from the checkpoint before.
    pub change: Option<Change>,
    /// Its value then, if it changed.
    pub before: Option<Shown>,
    /// The new items, if it is a list that only grew.
    pub appended: Option<Vec<Shown>>,
    /// Whether it was changed in place since the latest checkpoint.
    pub mutated: bool,
}

/// How a key of the state differs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// It had no value.
    Added,
    /// It had another value.
    Changed,
    /// It has no value now.
    Removed,
}

/// A chat message.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Message {
    /// Its `type` or `role`, as it has it.
    pub role: String,
    /// The name of its author, such as a tool.
    pub name: Option<String>,
    /// Its content. Blocks that are not text are described in brackets.
    pub text: String,
    /// Its `additional_kwargs`, if it is shown whole and has some.
    pub extras: Option<String>,
    /// The tools that it asks for.
    pub tool_calls: Vec<ToolCall>,
    /// The call that it answers.
    pub tool_call_id: Option<String>,
    /// Its own id.
    pub id: Option<String>,
    /// A tool message's `success` or `error`.
    pub status: Option<String>,
    /// Whether all this can be trusted.
    #[serde(flatten)]
    pub certainty: Certainty,
}

/// A model's request for a tool.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ToolCall {
    /// The tool's name.
    pub name: Option<String>,
    /// Its arguments, as text.
    pub args: Option<String>,
    /// The id that the answer must give.
    pub id: Option<String>,
    /// Whether the arguments could not be parsed.
    pub invalid: bool,
    /// Why not, if the parser said.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// What runs, tasks and calls have in common.
#[derive(Clone, Debug, Serialize)]
pub struct Work {
    /// The name of the graph, the node or the tool.
    pub name: String,
    /// Where it starts.
    pub position: Position,
    /// Where it ends.
    pub end: Option<Position>,
    /// How it ends: `done`, `failed`, `interrupted`, `cancelled` or `unfinished`.
    pub status: &'static str,
    /// Where it stands at the session's position.
    pub progress: Progress,
    /// How long it took.
    pub duration_micros: Option<u64>,
    /// What it raised.
    pub error: Option<Failure>,
}

/// Where a run, a task or a call stands at the session's position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Progress {
    /// It has ended.
    Past,
    /// The position is in it, or in something that it started.
    Current,
    /// It is going on in another strand.
    Running,
    /// It has not begun.
    Future,
}

/// One call of a tool.
#[derive(Clone, Debug, Serialize)]
pub struct ToolRow {
    /// Its name, extent and outcome.
    #[serde(flatten)]
    pub work: Work,
    /// The task that called it.
    pub node: Option<String>,
    /// Its argument dict.
    pub args: Option<Shown>,
    /// What it returned.
    pub output: Option<Shown>,
}

/// One invocation of a graph that is no other's subgraph.
#[derive(Clone, Debug, Serialize)]
pub struct RunRow {
    /// Its number, for `run N`.
    pub number: usize,
    /// Its graph's name, its extent and its outcome.
    #[serde(flatten)]
    pub work: Work,
    /// Its thread id, as `str` gives it.
    pub thread_id: Option<String>,
    /// Whether the thread id can be trusted.
    #[serde(flatten)]
    pub certainty: Certainty,
    /// How many tasks ran in it and in its subgraphs.
    pub tasks: usize,
    /// The number of the first of them, for `task N`.
    pub first_task: Option<usize>,
}

/// All about one run.
#[derive(Clone, Debug, Serialize)]
pub struct RunDetails {
    /// What `runs` says of it.
    #[serde(flatten)]
    pub row: RunRow,
    /// What it was given.
    pub input: Option<Shown>,
    /// What it returned.
    pub output: Option<Shown>,
    /// What it paused for.
    pub interrupts: Option<Shown>,
}

/// One task.
#[derive(Clone, Debug, Serialize)]
pub struct TaskRow {
    /// Its number, for `task N`. LangGraph's `__start__` has none.
    pub number: Option<usize>,
    /// Its name, extent and outcome.
    #[serde(flatten)]
    pub work: Work,
    /// How many tasks are around it.
    pub depth: usize,
    /// LangGraph's step number.
    pub step: Option<i64>,
    /// An address that is the same on every run of the program.
    pub path: Option<String>,
    /// What it returned.
    pub output: Option<Shown>,
}

/// All about one task.
#[derive(Clone, Debug, Serialize)]
pub struct TaskDetails {
    /// What `tasks` says of it.
    #[serde(flatten)]
    pub row: TaskRow,
    /// What it was given.
    pub input: Option<Shown>,
    /// The channels that scheduled it.
    pub triggers: Option<Shown>,
    /// What it wrote, as `(channel, value)` pairs.
    pub writes: Option<Shown>,
    /// The same, one by one.
    pub written: Vec<Written>,
    /// What it paused for.
    pub interrupts: Option<Shown>,
    /// The errors after which it was tried again.
    pub retries: Vec<Failure>,
    /// What its model calls used, those of its subgraphs too.
    pub tokens: Tokens,
    /// Its run in LangSmith, if it was traced there.
    pub langsmith: Option<LangSmithRun>,
}

/// One write of a task.
#[derive(Clone, Debug, Serialize)]
pub struct Written {
    /// A key of the state, or a channel of LangGraph's own such as `branch:to:tools`.
    pub channel: String,
    /// What was written.
    #[serde(flatten)]
    pub value: Shown,
}

/// What one store holds.
#[derive(Clone, Debug, Serialize)]
pub struct StoreContents {
    /// Tells it from the trace's other stores.
    pub store: i64,
    /// Whether all its items are known.
    pub complete: bool,
    /// Its items, by namespace and key.
    pub items: Vec<StoreItem>,
}

/// One item of a store.
#[derive(Clone, Debug, Serialize)]
pub struct StoreItem {
    /// Its namespace.
    pub namespace: Vec<String>,
    /// Its key.
    pub key: String,
    /// Where it was written, or first seen.
    pub position: Position,
    /// Its value then.
    #[serde(flatten)]
    pub value: Shown,
}

/// Something that the program printed or logged.
#[derive(Clone, Debug, Serialize)]
pub struct Output {
    /// Where.
    pub position: Position,
    /// `stdout`, `stderr` or `log`.
    pub stream: String,
    /// A log record's logger.
    pub logger: Option<String>,
    /// A log record's level.
    pub level: Option<String>,
    /// The text.
    pub text: String,
    /// A log record's exception.
    pub error: Option<Failure>,
    /// Whether the text can be trusted.
    #[serde(flatten)]
    pub certainty: Certainty,
}

/// One event.
#[derive(Clone, Debug, Serialize)]
pub struct EventRow {
    /// Its position.
    pub position: Position,
    /// What happened.
    pub kind: EventKind,
    /// Its subject: a node, a tool, a stream, a logger.
    pub name: String,
    /// How many tasks are around its span.
    pub depth: usize,
    /// The span that it starts, ends or happens in.
    pub span: u32,
    /// The span that started that one.
    pub parent: Option<u32>,
    /// LangGraph's step number, if its span is a task.
    pub step: Option<i64>,
    /// The stable address of that task.
    pub path: Option<String>,
    /// How its span ended, if this is the end.
    pub outcome: Option<&'static str>,
    /// When, in microseconds since the recording began.
    pub micros: u64,
    /// Its fields, if they were asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fields: Option<Named>,
    /// Its `error` field with the traceback, if all fields were asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Failure>,
    /// How many runs, tasks and calls it is inside.
    #[serde(skip)]
    pub nesting: usize,
}
