//! Replies to `find`.

use adb_expr::Doubt;
use adb_trace::Position;
use serde::Serialize;

use super::{Certainty, Location, Stop};

/// The reply to `find`, `find-next` and `reverse-find`.
#[derive(Clone, Debug, Serialize)]
pub struct Found {
    /// Where it went.
    pub stop: Stop,
    /// How many appearances the trace has.
    pub total: usize,
    /// The appearance that it went to, and for `find` the next few.
    pub appearances: Vec<Appearance>,
    /// Why there may have been more: some texts were cut short or redacted.
    pub unsearched: Option<Doubt>,
}

/// A position at which something comes to hold what was searched for.
#[derive(Clone, Debug, Serialize)]
pub struct Appearance {
    /// Its place among all, from 1.
    pub number: usize,
    /// Where.
    pub position: Position,
    /// What holds it.
    pub holder: Holder,
    /// The function, graph, node, model, tool, stream or logger that this belongs to.
    pub subject: String,
    /// What gives the value at that position, if anything does.
    pub expression: Option<String>,
    /// Whether the match is in a key of that dict, or in a member of that set.
    pub is_key: bool,
    /// The match, and what is around it.
    pub excerpt: Excerpt,
    /// The line of user code that is running.
    #[serde(flatten)]
    pub location: Location,
    /// The innermost running task.
    pub node: Option<String>,
    /// Whether the excerpt and the position can be trusted.
    #[serde(flatten)]
    pub certainty: Certainty,
}

/// The sorts of thing that hold a value, at any depth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Holder {
    /// A local.
    Variable,
    /// A global.
    Global,
    /// What a function returns or yields.
    Result,
    /// What a function raises.
    Exception,
    /// A key of a graph's state.
    State,
    /// A graph's input.
    Input,
    /// A node's raw return.
    NodeReturn,
    /// What a model received.
    Prompt,
    /// What a model returned or streamed.
    Reply,
    /// A tool's arguments, or a retriever's query.
    ToolArguments,
    /// What a tool or a retriever returned.
    ToolResult,
    /// The exception of a run, a task or a call.
    Error,
    /// Text on stdout or stderr.
    Output,
    /// A log record.
    Log,
    /// A field of any other event.
    Event,
    /// An object that no name in scope is known to lead to.
    Object,
}

/// A match within its text.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Excerpt {
    /// The text before it, with `…` if there is more.
    pub before: String,
    /// The match as the trace has it.
    pub matched: String,
    /// The text after it, with `…` if there is more.
    pub after: String,
}
