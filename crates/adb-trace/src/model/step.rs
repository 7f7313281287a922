use serde::{Deserialize, Serialize};

use super::{CodeId, ObjectId, SpanId};

/// What happened at one position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    /// What sort of thing.
    pub kind: StepKind,
    /// The innermost span around it. The events that start and end a span belong to that span.
    pub span: SpanId,
    /// The innermost user frame within that span. Only an event or a dropped step can lack one.
    pub place: Option<Place>,
}

/// A line in a frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    /// The frame. A generator or a coroutine keeps its frame while it is suspended.
    pub frame: ObjectId,
    /// The frame's code.
    pub code: CodeId,
    /// The line, counted from 1.
    pub line: u32,
}

/// The sorts of step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[repr(u8)]
pub enum StepKind {
    /// A line is about to run.
    Line,
    /// A frame began. One that was running before the recording started has no such step.
    Call,
    /// A frame returned its result.
    Return,
    /// A generator yielded its result, or an `await` began to wait, which leaves the result unbound.
    Yield,
    /// A generator or a coroutine went on.
    Resume,
    /// An exception, the frame's result, was raised in a frame or reached it from a call.
    Raise,
    /// A frame ended because of an exception.
    Unwind,
    /// An [`Event`](crate::Event).
    Event,
    /// `adb share` left out what happened here.
    Dropped,
}
