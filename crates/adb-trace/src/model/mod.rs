//! What a trace holds, as plain data.

mod bytes;
mod class;
mod code;
mod event;
mod ids;
mod metadata;
mod span;
mod step;
mod value;

pub use bytes::{Bytes, Identity};
pub use class::{Class, Kind};
pub use code::{Code, Frame, Source};
pub use event::{Event, EventKind};
pub use ids::{ClassId, CodeId, ObjectId, Position, SourceId, SpanId};
pub use metadata::{Dropped, Gap, Metadata, Status};
pub use span::{CallSite, Outcome, Span, SpanKind};
pub use step::{Place, Step, StepKind};
pub use value::{Object, Text, TextKind, Value};
