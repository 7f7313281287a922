//! Replies to `why node`.

use adb_trace::Position;
use serde::Serialize;

use super::{Location, Named, Shown};

/// Why a node ran, or why it did not.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Scheduling {
    /// The node's name.
    pub node: String,
    /// Its tasks, or of many those nearest to the position.
    pub tasks: Vec<Scheduled>,
    /// How many more there are.
    pub omitted: usize,
    /// If it never ran: where the nodes that lead to it last went.
    pub instead: Vec<Cause>,
    /// If it never ran: the nodes that lead to it and never finished.
    pub awaited: Vec<String>,
}

/// One task, with what scheduled it.
#[derive(Clone, Debug, Serialize)]
pub struct Scheduled {
    /// Its number, for `task N`; none if its writes came from the cache.
    pub task: Option<usize>,
    /// Where it began.
    pub position: Position,
    /// Its step.
    pub step: i64,
    /// Earliest first. Empty if the trace does not tell.
    pub causes: Vec<Cause>,
}

/// One thing that sent a run to a node.
#[derive(Clone, Debug, Serialize)]
pub struct Cause {
    /// What it was.
    pub kind: CauseKind,
    /// The node that it came from, unless that is outside the graph.
    pub from: Option<String>,
    /// That node's step.
    pub from_step: Option<i64>,
    /// The node that it led to.
    pub to: String,
    /// Where it was decided.
    pub position: Position,
    /// The line that decided it.
    #[serde(flatten)]
    pub location: Location,
    /// The `Command`, the `Send`'s argument, the input, the answer to an interrupt, the update or the error.
    pub value: Option<Shown>,
    /// The router that decided it.
    pub router: Option<RouterCall>,
}

/// The ways in which a task is scheduled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum CauseKind {
    /// A plain edge.
    Edge,
    /// An edge that waits for several nodes.
    Join,
    /// A conditional edge.
    Router,
    /// `Command(goto=…)`.
    Goto,
    /// A `Send`.
    Send,
    /// The run's input.
    Input,
    /// The run went on from a checkpoint.
    Resume,
    /// `update_state`.
    Update,
    /// The error of a node that it handles.
    Error,
    /// A call of a `@task`.
    Call,
    /// A node's write whose reason is not in the trace.
    Unexplained,
}

/// One call of a conditional edge's function.
#[derive(Clone, Debug, Serialize)]
pub struct RouterCall {
    /// The function's name.
    pub name: String,
    /// Where it returned.
    pub position: Position,
    /// The line on which it did.
    #[serde(flatten)]
    pub location: Location,
    /// The keys of the state that its lines name; or, if that tells nothing, all that it was given.
    pub read: Named,
    /// Whether `read` has been narrowed to those keys.
    pub narrowed: bool,
    /// The keys that its lines name and that had no value.
    pub missing: Vec<String>,
    /// Its own variables as it returned, without the parameters.
    pub locals: Named,
    /// Its answer.
    pub returned: Option<Shown>,
}
