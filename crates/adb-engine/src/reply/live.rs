//! Replies about a running program, and a chat with it.

use adb_trace::Position;
use serde::Serialize;

use super::Certainty;

/// How a program stands.
#[derive(Clone, Debug, Serialize)]
pub struct ProgramStatus {
    /// Its process.
    pub pid: u32,
    /// What it is doing.
    pub state: ProgramState,
    /// Its latest position that the debugger knows.
    pub present: Position,
    /// How it ended or was left, if it has or was.
    pub note: Option<String>,
}

/// What a program is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ProgramState {
    /// It runs until something stops it.
    Running,
    /// All its code is held.
    Stopped,
    /// It is held, and runs an `eval`.
    Evaluating,
    /// It is held, and waits for a line of input.
    Input,
    /// It is held, and its graph waits for a message.
    Turn,
    /// Its process or its recording has ended.
    Ended,
    /// It goes on without the debugger.
    Detached,
}

impl ProgramState {
    /// Whether the trace can still grow.
    pub fn is_live(self) -> bool {
        !matches!(self, Self::Ended | Self::Detached)
    }
}

/// Where a position lies for a program that is still there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Tense {
    /// The program has gone on from there.
    Past,
    /// It is the program's latest step.
    Present,
}

/// One thing that was said or done in a chat.
#[derive(Clone, Debug, Serialize)]
pub struct ChatEntry {
    /// Where it began.
    pub position: Position,
    /// Whose it is.
    pub kind: ChatKind,
    /// The node of a model's call, or the name of a tool with its arguments.
    pub name: Option<String>,
    /// Its text, as far as that has come.
    pub text: String,
    /// Whether more is to come.
    pub is_open: bool,
    /// Whether the text can be trusted.
    #[serde(flatten)]
    pub certainty: Certainty,
}

/// The sorts of [`ChatEntry`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ChatKind {
    /// What the user typed.
    User,
    /// A model's reply.
    Model,
    /// A tool's call and its result.
    Tool,
    /// What an `interrupt()` asks.
    Interrupt,
    /// What a turn ended with, unless a model has just said that.
    Result,
    /// Why a turn failed.
    Error,
    /// A remark of adb's.
    Notice,
}

/// What a renderer of the user's made of the state or of a store.
#[derive(Clone, Debug, Serialize)]
pub struct CustomView {
    /// Where it ran. A change in place since then does not show.
    pub position: Position,
    /// Its text, unless it failed.
    pub text: Option<String>,
    /// Why it failed.
    pub error: Option<String>,
    /// Whether that can be trusted.
    #[serde(flatten)]
    pub certainty: Certainty,
}
