//! How to run a trace again.

use adb_trace::Position;
use serde::Serialize;

use crate::Edit;

/// The reply to `rerun`.
#[derive(Clone, Debug, Serialize)]
pub struct Rerun {
    /// The words of the command that changes nothing.
    pub command: Vec<String>,
    /// What can be changed at the cursor.
    pub forks: Vec<Fork>,
}

/// One way to ask "what if".
#[derive(Clone, Debug, Serialize)]
pub struct Fork {
    /// What it replaces.
    pub edit: Edit,
    /// The node, the model or the tool.
    pub name: String,
    /// Where that began.
    pub position: Position,
    /// The words of the command, with a word in capitals for the new value.
    pub command: Vec<String>,
}
