//! Replies about places in the code: stops, the stack and listings.

use adb_trace::Position;
use serde::Serialize;

use super::{
    BreakpointId, ChatEntry, ConditionTrouble, Failure, Happening, Logged, ProgramStatus, Shown, Tense, WatchRow,
};

/// Where a movement ended, and what it met.
#[derive(Clone, Debug, Serialize)]
pub struct Movement {
    /// Where it ended.
    pub stop: Stop,
    /// What the frame, task or call that it left, or that ends here, returned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub returned: Option<Shown>,
    /// What that raised instead.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub raised: Option<Failure>,
    /// The conditions that failed or were uncertain on the way.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<ConditionTrouble>,
    /// What happened here, for each breakpoint that stopped it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub hits: Vec<Happening>,
    /// The messages of the breakpoints that it ran over, in that order.
    pub logs: Vec<Logged>,
    /// How many more there were, past the limit of one reply.
    pub logs_omitted: u64,
    /// What was said in a chat while the program ran.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub chat: Vec<ChatEntry>,
    /// How the program stands, in a live session.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub program: Option<ProgramStatus>,
}

/// Why a movement ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// It reached the start of the trace.
    Start,
    /// It reached the end of the trace.
    End,
    /// It reached a breakpoint's hit.
    Breakpoint,
    /// It reached the place that `until` named.
    Until,
    /// It took its steps.
    Step,
    /// It left a frame.
    Finish,
    /// It reached the start of a task.
    Node,
    /// It reached the start of a run.
    Run,
    /// It was given the position.
    Goto,
    /// It reached the change that `last` looked for.
    Change,
    /// It reached the text that `find` looked for.
    Found,
    /// It reached a finding.
    Finding,
    /// It reached a running program's latest step.
    Present,
    /// The program was paused.
    Pause,
    /// The program ran for longer than it may.
    Timeout,
    /// The program waits for a line of input.
    Input,
    /// The program's graph waits for a message.
    Turn,
}

/// A position, with what is there.
#[derive(Clone, Debug, Serialize)]
pub struct Stop {
    /// Why the movement ended here.
    pub reason: Reason,
    /// The position.
    pub position: Position,
    /// The kind of step or event.
    pub kind: Option<&'static str>,
    /// The subject of the event, if this is one.
    pub name: Option<String>,
    /// The line of user code that is running.
    #[serde(flatten)]
    pub location: Location,
    /// The name of the innermost running task.
    pub node: Option<String>,
    /// That task's number, for `task N`.
    pub task: Option<usize>,
    /// The ids of the breakpoints that stopped the movement.
    pub breakpoints: Vec<BreakpointId>,
    /// The watches, if the session has moved here.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub watches: Vec<WatchRow>,
    /// Whether the program is here, while there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tense: Option<Tense>,
}

/// A line of user code. Where there is none, every field is empty.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Location {
    /// The path of the file.
    pub file: Option<String>,
    /// The shortest end of that path that no other file has.
    pub short_file: Option<String>,
    /// The line, counted from 1.
    pub line: Option<u32>,
    /// The name of the function.
    pub function: Option<String>,
    /// The text of the line.
    pub source: Option<String>,
    /// Whether the file was saved after the program started, so that `source` may not be what ran.
    pub modified: bool,
}

/// One level of the mixed stack.
#[derive(Clone, Debug, Serialize)]
pub struct Level {
    /// Its number, for `frame N`. The innermost is 0.
    pub index: usize,
    /// `frame`, or the kind of span: `run`, `task`, `tool`, `model` and so on.
    pub kind: &'static str,
    /// The name of the function or the span.
    pub name: String,
    /// A frame's line.
    #[serde(flatten)]
    pub location: Location,
    /// A task's number, for `task N`.
    pub task: Option<usize>,
    /// A task's step number.
    pub step: Option<i64>,
    /// Whether names are looked up from here.
    pub selected: bool,
}

/// Some lines of a file.
#[derive(Clone, Debug, Serialize)]
pub struct Listing {
    /// The path of the file.
    pub file: String,
    /// Whether it was saved after the program started, and so may differ from the code that ran.
    pub modified: bool,
    /// The lines.
    pub lines: Vec<ListedLine>,
}

/// One line of a listing.
#[derive(Clone, Debug, Serialize)]
pub struct ListedLine {
    /// Its number.
    pub line: u32,
    /// Its text.
    pub source: String,
    /// How many times it ran in the whole trace.
    pub runs: u64,
    /// Whether the selected frame is on it.
    pub current: bool,
    /// Whether a breakpoint is set on it.
    pub breakpoint: bool,
}
