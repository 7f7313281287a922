//! The way that each run took: its tasks by step, and what led from one to the next.
//!
//! LangGraph keeps only that a node was triggered. Who did that, and how, is worked out here in one pass.

mod ancestry;
mod departures;
mod router;
mod schedule;
mod survey;
mod topology;

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Index;
use std::sync::Arc;

use adb_trace::{Position, SpanId};
use rustc_hash::{FxHashMap, FxHashSet};

use self::ancestry::Inheritance;
pub use self::departures::{SENDS, TRIGGER, commanded, writes};
pub use self::survey::send_index;
pub use self::topology::Topology;
use crate::suggest::{nearest_or, some_of};
use crate::timeline::Timeline;
use crate::{CauseKind, Error, Result, Session};

/// LangGraph's names for where a run begins and ends.
pub const START: &str = "__start__";
pub const END: &str = "__end__";

/// `Command.PARENT`.
pub const PARENT: &str = "__parent__";

/// What LangGraph calls a graph that was given no name.
pub const UNNAMED: &str = "LangGraph";

/// Every run of a trace.
#[derive(Default)]
pub struct Routes {
    pub runs: BTreeMap<SpanId, Run>,
    turns: Vec<Turn>,
    of_task: FxHashMap<SpanId, TurnId>,
}

/// One invocation of a graph or a subgraph.
#[derive(Default)]
pub struct Run {
    /// Empty if it was not recorded.
    pub topology: Arc<Topology>,
    /// In order of start, and so of step. `__start__` is one, and a `@task` is not.
    pub turns: Vec<TurnId>,
    /// The position of its `resume` event, if it went on from a checkpoint.
    pub resumed_at: Option<Position>,
    /// The run whose state it went on from. If no checkpoint tells, the latest of its thread and its namespace.
    pub previous: Option<SpanId>,
    /// What exactly it went on from, if that is in the trace.
    pub inheritance: Option<Inheritance>,
    /// The checkpoint that it went on from, if the previous run had gone beyond that.
    pub forked_at: Option<Position>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TurnId(usize);

/// A node's turn in a step.
pub struct Turn {
    pub node: String,
    pub run: SpanId,
    pub step: i64,
    /// None if it never began, because its writes came from the cache or from before the recording.
    pub task: Option<SpanId>,
    /// Its start, or else where its writes were taken.
    pub position: Position,
    /// The event that has its [`writes`], once it has succeeded.
    pub written_at: Option<Position>,
    /// What scheduled it, earliest first. Empty if the trace does not tell.
    pub arrivals: Vec<Arrival>,
    /// Where it sent the run, [`END`] included.
    pub departures: Vec<Departure>,
}

impl Turn {
    /// Whether it is a call of a `@task`, which is in no step and neither reads nor writes the state.
    pub fn is_call(&self) -> bool {
        self.arrivals.iter().any(|arrival| arrival.way == Way::Call)
    }
}

#[derive(Clone, Copy)]
pub struct Arrival {
    /// None if it came from outside the graph.
    pub from: Option<TurnId>,
    pub way: Way,
    /// The event at which it was decided.
    pub position: Position,
}

pub struct Departure {
    pub to: String,
    pub way: Way,
    /// The event at which it was decided.
    pub position: Position,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    Edge,
    /// An edge that waits for several nodes, by its index in the topology.
    Join(usize),
    /// A conditional edge. The span is the router's call, with its `input` and `output`.
    Router(SpanId),
    /// `Command(goto=…)`.
    Goto,
    /// A `Send`, which a router returned or else the node.
    Send(Option<SpanId>),
    /// A write whose reason is not in the trace, such as that of a cached task's router.
    Unexplained,
    /// The run's input: a value for its first task, or a `Command` with `goto`.
    Input,
    /// The run went on from a checkpoint. `from` is the task that was cut short, if this one repeats it.
    Resume,
    /// `update_state`, before the run went on.
    Update,
    /// The task that this one handles the error of.
    Error,
    /// A call of a `@task`.
    Call,
}

impl From<Way> for CauseKind {
    fn from(way: Way) -> Self {
        match way {
            Way::Edge => Self::Edge,
            Way::Join(_) => Self::Join,
            Way::Router(_) => Self::Router,
            Way::Goto => Self::Goto,
            Way::Send(_) => Self::Send,
            Way::Unexplained => Self::Unexplained,
            Way::Input => Self::Input,
            Way::Resume => Self::Resume,
            Way::Update => Self::Update,
            Way::Error => Self::Error,
            Way::Call => Self::Call,
        }
    }
}

impl Routes {
    /// Each graph's topology, once.
    pub fn topologies(&self) -> impl Iterator<Item = &Topology> {
        let mut seen = FxHashSet::default();
        self.runs.values().map(|run| &run.topology).filter(move |it| seen.insert(Arc::as_ptr(it))).map(Arc::as_ref)
    }

    /// The name of every node and `@task`, whether or not it ran.
    pub fn nodes(&self) -> BTreeSet<&str> {
        let declared = self.topologies().flat_map(|topology| &topology.nodes);
        let names = declared.chain(self.turns.iter().map(|turn| &turn.node)).map(String::as_str);
        names.filter(|&name| name != START).collect()
    }

    /// The error for a name that is none of those.
    pub fn no_such_node(&self, name: &str) -> Error {
        Error::NotFound(match &Vec::from_iter(self.nodes())[..] {
            [] => "this trace has no nodes, as no graph ran; try `step`".into(),
            nodes => {
                let remedy = nearest_or(name, nodes, &format!("the nodes are {}", some_of(nodes)));
                format!("there is no node named `{name}`; {remedy}")
            }
        })
    }

    /// A task's turn. Every task has one, unless its start is missing from the trace.
    pub fn of_task(&self, task: SpanId) -> Option<&Turn> {
        self.of_task.get(&task).map(|&id| &self[id])
    }

    /// Every turn of the trace, those of `@task`s too, in order of position.
    pub fn turns(&self) -> &[Turn] {
        &self.turns
    }

    /// A run's turns, a superstep at a time.
    pub fn steps<'a>(&'a self, run: &'a Run) -> impl Iterator<Item = &'a [TurnId]> {
        run.turns.chunk_by(|&a, &b| self[a].step == self[b].step)
    }
}

impl Index<TurnId> for Routes {
    type Output = Turn;

    fn index(&self, id: TurnId) -> &Turn {
        &self.turns[id.0]
    }
}

/// The routes, once they have been asked for.
#[derive(Default)]
pub struct Cache(OnceCell<Routes>);

impl Cache {
    pub fn get(&self, timeline: &Timeline) -> Result<&Routes> {
        if let Some(routes) = self.0.get() {
            return Ok(routes);
        }
        let routes = survey::survey(timeline)?;
        Ok(self.0.get_or_init(|| routes))
    }
}

impl Session {
    pub(crate) fn routes(&self) -> Result<&Routes> {
        self.routes.get(&self.timeline)
    }
}
