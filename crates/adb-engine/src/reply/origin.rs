//! Replies to `why`.

use adb_trace::Position;
use serde::Serialize;

use super::{Location, Shown};

/// The reply to `why`.
#[derive(Clone, Debug, Serialize)]
pub struct Origin {
    /// What was asked about.
    pub expression: String,
    /// Its value.
    pub value: Shown,
    /// What else the expression read, and was not followed.
    pub others: Vec<OtherRead>,
    /// The way that the value came, newest first. Where it was made of several, their branches are mingled.
    pub chain: Vec<Link>,
    /// Where the main branch entered, or why it goes no further.
    pub source: Source,
}

/// One place that a value passed through.
#[derive(Clone, Debug, Serialize)]
pub struct Link {
    /// When. A line that waited for a result is at the position of that result.
    pub position: Position,
    /// 0 for the way of what contributed most, and else the number of an [`OtherRead`]'s branch.
    pub branch: usize,
    /// What happened.
    pub kind: LinkKind,
    /// The variable, function, tool, model, graph or node that the kind speaks of.
    pub name: Option<String>,
    /// The line, if user code did it.
    #[serde(flatten)]
    pub location: Location,
    /// The whole statement, if that has several lines.
    pub statement: Option<String>,
    /// The task in which it happened.
    pub node: Option<String>,
    /// That task's step.
    pub step: Option<i64>,
    /// False if it is inferred from the names that a line read, or from values that merely look alike.
    pub exact: bool,
    /// Where the value is at this link, such as `facts[0]`. Empty if it is all of something that has no name.
    pub part: String,
    /// The value there.
    pub value: Option<Shown>,
    /// What the line read, if the chain goes on with that by inference.
    pub from: Option<String>,
    /// What else it read.
    pub others: Vec<OtherRead>,
    /// How many times in a row a variable was built on its own value. The link is the last of them.
    pub times: u64,
    /// How many later runs of its line were passed over, to get out of a loop.
    pub skipped: u64,
    /// How many links after this one are left out, because they repeat or are too many.
    pub omitted: usize,
}

/// What happened to a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum LinkKind {
    /// A line gave it a name.
    Assigned,
    /// It was put into an object in place.
    Changed,
    /// It was passed to a function.
    Argument,
    /// It is the default of a function's parameter.
    Default,
    /// A function returned it.
    Returned,
    /// A generator yielded it.
    Yielded,
    /// It was raised.
    Raised,
    /// A node wrote it to the state.
    Written,
    /// A node's write went through a reducer and changed nothing.
    Unchanged,
    /// A reducer merged it into the state.
    Reduced,
    /// A run found it in its thread's checkpoint.
    Restored,
    /// It was given to `update_state`.
    Updated,
    /// A `Send` took it to a node.
    Sent,
    /// It was a graph's input.
    Input,
    /// It was a graph's output.
    Output,
    /// It was the answer to an interrupt.
    Resumed,
    /// It was a task's result.
    TaskResult,
    /// It was passed to a task, a tool or a retriever.
    CallArgument,
    /// It was the result of a tool or a retriever.
    ToolResult,
    /// It was in a model's prompt.
    Prompt,
    /// It was in a model's reply.
    ModelReply,
    /// It was read from a store.
    StoreRead,
    /// It was put into a store.
    StoreWrite,
}

/// Something else that a line read.
#[derive(Clone, Debug, Serialize)]
pub struct OtherRead {
    /// How to name it.
    pub expression: String,
    /// Where `why` takes that name; none if it does not, as for a call.
    pub position: Option<Position>,
    /// Its value, if the trace tells.
    pub value: Option<Shown>,
    /// The number of its branch, if it went into the value and was followed.
    pub branch: Option<usize>,
    /// Where that branch entered.
    pub source: Option<Source>,
}

/// The end of a chain.
#[derive(Clone, Debug, Serialize)]
pub struct Source {
    /// What sort of end.
    pub kind: SourceKind,
    /// The literal or the call as it is written, the name of the model or the tool, or the reason for stopping.
    pub detail: String,
    /// For a default that stood in for a missing key, the look-up that failed.
    pub missing: Option<String>,
}

/// Where a value entered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SourceKind {
    /// It is written in the source.
    Literal,
    /// A call that is given nothing but literals, such as `json.loads("[]")`.
    Constant,
    /// It is a function, a class or a module.
    Definition,
    /// A model's reply.
    Model,
    /// A tool or a retriever without user code.
    Tool,
    /// Code that was not recorded.
    Library,
    /// A graph's input.
    Input,
    /// The answer to an interrupt.
    Resume,
    /// `update_state`.
    Update,
    /// What a state key holds until it is first written.
    Initial,
    /// What a store held when it was first seen.
    Store,
    /// It is older than the recording.
    BeforeRecording,
    /// It could not be followed further.
    Stopped,
}
