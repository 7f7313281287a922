//! Replies to `graph`.

use adb_trace::Position;
use serde::Serialize;

use super::{Which, Work};

/// A graph, with the path that one invocation took through it.
#[derive(Clone, Debug, Serialize)]
pub struct Drawing {
    /// The run, and then each run that resumed it.
    pub runs: Vec<Work>,
    /// The checkpoint at which the path last forked from an earlier run, whose later steps are left out.
    pub forked_at: Option<Position>,
    /// Which of the graph's runs was taken.
    pub which: Which,
    /// The node that invoked it, if it is a subgraph.
    pub parent: Option<String>,
    /// Whether its topology is in the trace. Without that, only what ran is known.
    pub complete: bool,
    /// Its nodes and `@task`s, with `__start__` first and `__end__` last if an edge meets them.
    pub nodes: Vec<GraphNode>,
    /// The edges that were declared or taken.
    pub edges: Vec<GraphEdge>,
    /// Its steps, in order.
    pub path: Vec<Stretch>,
    /// The names by which `graph` knows the trace's other graphs.
    pub others: Vec<String>,
    /// How many outermost runs the trace has beside these, if these are such.
    pub other_runs: usize,
}

/// One node.
#[derive(Clone, Debug, Default, Serialize)]
pub struct GraphNode {
    /// Its name.
    pub name: String,
    /// How many tasks it had.
    pub tasks: usize,
    /// How many of them failed.
    pub failed: usize,
    /// Whether the position is in one of them.
    pub current: bool,
    /// Whether it holds a graph, or invoked one.
    pub subgraph: bool,
    /// Whether it is only a name that a task sent the run to, which LangGraph ignored.
    pub missing: bool,
    /// Its routers that declare no targets. Of their edges, only those that were taken are known.
    pub open_routers: Vec<String>,
}

/// One way from a node to another.
#[derive(Clone, Debug, Serialize)]
pub struct GraphEdge {
    /// The index of its source among the nodes.
    pub from: usize,
    /// That of its target.
    pub to: usize,
    /// What sort of way.
    pub kind: EdgeKind,
    /// The name of its router.
    pub router: Option<String>,
    /// How often it was taken.
    pub taken: usize,
    /// How many of those times were `Send`s.
    pub sends: usize,
}

/// The sorts of edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum EdgeKind {
    /// A plain edge.
    Edge,
    /// One source of an edge that waits for several.
    Join,
    /// A conditional edge.
    Router,
    /// A `Command` or a `Send` that the node returns.
    Goto,
    /// To the node that handles the source's errors.
    Error,
    /// A call of a `@task`.
    Call,
    /// The trace does not tell, as for a cached task.
    Unknown,
}

/// Some steps that follow one another once, or several times over.
#[derive(Clone, Debug, Serialize)]
pub struct Stretch {
    /// The tasks of each step of one round.
    pub steps: Vec<Vec<Visit>>,
    /// How many rounds there are.
    pub times: usize,
    /// LangGraph's number for the first step of the first round.
    pub first_step: i64,
    /// That for the last step of the last.
    pub last_step: i64,
    /// Where it begins.
    pub position: Position,
    /// The step that the position is in, if it is one of these.
    pub current_step: Option<i64>,
}

/// The tasks of one node in one step that ended alike.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Visit {
    /// The index of the node.
    pub node: usize,
    /// How they ended, as in `tasks`, or `cached` if they never began.
    pub status: &'static str,
    /// How many there are.
    pub tasks: usize,
}
