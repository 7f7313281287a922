//! A whole trace as a tree of runs, nodes and calls, for export.
//!
//! The tree comes from the index and one pass over the events. Values are read for one [`Activity`] at a time, so
//! memory does not grow with what is exported.

mod calls;
mod code;
mod errors;
mod graph;
mod state;
mod tree;

use std::cell::RefCell;
use std::ops::Index;

pub use adb_expr::Json;
use adb_trace::{Event, EventKind, Outcome, Position, SpanId};
use rustc_hash::FxHashMap;

pub use self::calls::{Dialogue, ModelFacts, ToolFacts, ToolRequest, Utterance};
pub use self::code::{Function, Site};
pub use self::errors::Raised;
pub use self::graph::{Edge, NodeKind, RunFacts, Transition};
pub use self::state::{KeyChange, StateDiff, StateStep};
use crate::routes::{Routes, Turn};
use crate::scope::field;
use crate::{Doubt, Result, Session};

/// Everything that a trace's graphs, models and tools did.
pub struct Chronicle<'s> {
    session: &'s Session,
    routes: &'s Routes,
    /// In order of start, and so a parent before its children.
    activities: Vec<Activity<'s>>,
    of_span: FxHashMap<SpanId, ActivityId>,
    /// The positions of each run's checkpoints and of each task's retries.
    marks: FxHashMap<(SpanId, EventKind), Vec<Position>>,
    /// What each node of each graph was first seen to do.
    kinds: FxHashMap<graph::NodeKey<'s>, NodeKind>,
    recent: RefCell<state::Recent>,
}

/// Names an activity of one [`Chronicle`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ActivityId {
    index: usize,
    position: Position,
    /// How many earlier ones begin there too, as those may that go on from an earlier file.
    rank: u64,
}

/// A run, one execution of a node, or a call.
pub struct Activity<'s> {
    /// Its name in the chronicle.
    pub id: ActivityId,
    /// What sort of work it is.
    pub kind: ActivityKind,
    /// The name of the graph, node, model or tool.
    pub name: &'s str,
    /// The nearest activity around it.
    pub parent: Option<ActivityId>,
    /// The outermost activity around it, or itself.
    pub root: ActivityId,
    /// The innermost run that it is, or is in.
    pub run: Option<ActivityId>,
    /// The outermost run that it is, or is in.
    pub outermost_run: Option<ActivityId>,
    /// How many runs are around [`run`](Self::run).
    pub depth: usize,
    /// The activities whose parent it is, in order.
    pub children: Vec<ActivityId>,
    /// How it ended.
    pub ending: Ending,
    /// Its first position.
    pub position: Position,
    /// Its last position, unless it is unfinished.
    pub end: Option<Position>,
    /// When it began, in microseconds since the Unix epoch.
    pub start_micros: u64,
    /// When it ended.
    pub end_micros: Option<u64>,
    /// LangGraph's step number, for a node.
    pub step: Option<i64>,
    /// For a node that ran, its address on every run of the same program.
    pub path: Option<&'s str>,
    /// A cached node has none.
    span: Option<SpanId>,
    turn: Option<&'s Turn>,
}

/// The sorts of activity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ActivityKind {
    /// An invocation of a graph or a subgraph.
    Run,
    /// An execution of a node or a `@task`, with its retries.
    Node,
    /// A call of a chat model or an LLM.
    Model,
    /// A call of a tool.
    Tool,
    /// A call of a retriever.
    Retriever,
}

/// How an activity ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Within the trace.
    Ended(Outcome),
    /// The trace ends first.
    Unfinished,
    /// A node never began, as its writes came from the cache or from before the recording.
    Cached,
}

impl Ending {
    /// Its name in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Ended(outcome) => outcome.into(),
            Self::Unfinished => "unfinished",
            Self::Cached => "cached",
        }
    }
}

impl Activity<'_> {
    /// How long it took, if it ended.
    pub fn duration_micros(&self) -> Option<u64> {
        self.end_micros.map(|end| end.saturating_sub(self.start_micros))
    }
}

impl ActivityId {
    /// Numbers that tell it from the others, and are the same in every copy of the trace that has it.
    pub fn key(self) -> [u64; 2] {
        [self.position, self.rank]
    }
}

impl Session {
    /// Surveys the trace for an export. [`progress`](Self::progress) follows what is then read.
    pub fn chronicle(&self) -> Result<Chronicle<'_>> {
        self.timeline.begin_request();
        Chronicle::new(self)
    }
}

impl<'s> Index<ActivityId> for Chronicle<'s> {
    type Output = Activity<'s>;

    fn index(&self, id: ActivityId) -> &Activity<'s> {
        &self.activities[id.index]
    }
}

impl<'s> Chronicle<'s> {
    /// All of them, in order of start.
    pub fn activities(&self) -> &[Activity<'s>] {
        &self.activities
    }

    /// Its name, which may have had a secret or a message in it.
    pub fn name(&self, activity: &Activity) -> Json {
        let is_redacted = self.session.timeline.trace.metadata().is_redacted(activity.name.as_bytes());
        Json::from(activity.name).doubted(is_redacted.then_some(Doubt::Redacted))
    }

    /// What it was given: a run's or a node's input, a model's prompt, the arguments of a tool or a `@task`, or a
    /// retriever's query.
    pub fn input(&self, activity: &Activity) -> Result<Json> {
        let start = self.start_event(activity)?;
        let name = ["input", "messages", "prompts", "args", "query"]
            .into_iter()
            .find(|name| start.as_ref().is_some_and(|start| start.field(name).is_some()));
        let input = name.map_or(Ok(Json::Null), |name| self.field(start.as_ref(), name))?;
        let is_called = activity.turn.is_some_and(Turn::is_call);
        if is_called { Ok(self.arguments(activity)?.unwrap_or_else(|| as_call(input))) } else { Ok(input) }
    }

    /// What it returned; for a cached node, what it wrote to the state.
    pub fn output(&self, activity: &Activity) -> Result<Json> {
        match activity.span {
            Some(span) => self.field(self.session.timeline.result_event(span)?.as_ref(), "output"),
            None => self.cached_writes(activity),
        }
    }

    /// The interrupts that a run or a node paused for.
    pub fn interrupts(&self, activity: &Activity) -> Result<Json> {
        self.field(self.end_event(activity)?.as_ref(), "interrupts")
    }

    fn start_event(&self, activity: &Activity) -> Result<Option<Event>> {
        self.session.timeline.pass(activity.position)?;
        activity.span.map_or(Ok(None), |span| self.session.timeline.start_event(span))
    }

    fn end_event(&self, activity: &Activity) -> Result<Option<Event>> {
        activity.span.map_or(Ok(None), |span| self.session.timeline.end_event(span))
    }

    fn field(&self, event: Option<&Event>, name: &str) -> Result<Json> {
        let (Some(event), heap) = (event, self.session.heap()) else { return Ok(Json::Null) };
        let value = field(&heap, event, name, 0)?;
        Ok(Json::from(value.map(|value| heap.json(&value)).transpose()?).doubted(heap.doubt()))
    }

    fn marks(&self, span: SpanId, kind: EventKind) -> &[Position] {
        self.marks.get(&(span, kind)).map_or(&[], Vec::as_slice)
    }

    fn since_epoch(&self, micros: u64) -> u64 {
        self.session.timeline.trace.metadata().started_micros.saturating_add(micros)
    }
}

/// Names the halves of a `@task`'s input.
fn as_call(input: Json) -> Json {
    match input {
        Json::Doubtful(doubt, input) => as_call(Json::clone(&input)).doubted(Some(doubt)),
        Json::Array(halves) if halves.len() == 2 => Json::object(["args", "kwargs"].into_iter().zip(halves.to_vec())),
        other => other,
    }
}
