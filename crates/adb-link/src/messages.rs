use std::ffi::OsString;

use adb_trace::{ObjectId, Place, SpanId};
use serde::{Deserialize, Serialize};

use crate::Trap;

/// The other messages may change from one version of adb to the next, so both ends need the same.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// What a program says first, to whoever connects.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Greeting {
    /// Its [`VERSION`].
    pub version: String,
    /// The absolute path of the trace that it is writing.
    pub trace: OsString,
    /// Whether it has a debugger already.
    pub is_taken: bool,
}

/// From the debugger.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Order {
    /// Become the program's debugger, until the connection closes. It is answered by [`News::Joined`].
    Join,
    /// Halt at these from now on, and no longer at the earlier ones.
    Arm(Vec<Trap>),
    /// Commit what has been recorded. It is answered by [`News::Saved`].
    Save,
    /// Halt as soon as can be, or interrupt an evaluation.
    Pause,
    /// Go on from a halt.
    Resume,
    /// Go on from a halt for a [turn](Cause::Turn), with this text.
    Say(String),
    /// At a halt: do something to the program, note it in the trace, and give [`News::Answered`].
    Intervene {
        /// What to do.
        act: Act,
        /// The span of the note.
        span: SpanId,
        /// Its line.
        place: Option<Place>,
    },
    /// Close the trace and die, without running any more of the program.
    End,
}

/// The two things that a debugger can do to a program.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Act {
    /// Run Python.
    Evaluate {
        /// An expression or statements.
        source: String,
        /// The frame to run it in, an exception that names one, or a module's globals; by default those of `__main__`.
        within: Option<ObjectId>,
        /// Which of an exception's frames: its code's qualified name and first line, and how many outer ones share those.
        ended: Option<(String, u32, usize)>,
    },
    /// Change what a task writes.
    Edit {
        /// The task.
        task: SpanId,
        /// A key of the state.
        key: String,
        /// JSON, a Python literal or text.
        value: String,
    },
}

/// From the program.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum News {
    /// Whether the debugger was the first.
    Joined(bool),
    /// The file has all that was recorded when [`Order::Save`] came.
    Saved,
    /// All user code is held, and the file has everything.
    Halted(Cause),
    /// The result of an [`Act`], or why it failed. The file has its note.
    Answered(Result<String, String>),
}

/// Why a program has halted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cause {
    /// It was started for a debugger, and has run nothing.
    Start,
    /// Its latest step may be one to stop at, or it has gone on to a new file.
    Trap,
    /// It was told to.
    Pause,
    /// It reads its standard input, which has nothing.
    Input,
    /// Its graph waits for the next turn of a chat.
    Turn,
}
