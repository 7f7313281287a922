//! The exception with which a program failed. Only its steps tell which that was.

use adb_expr::{Datum, Heap};
use adb_trace::{Chunk, ObjectId, Place, Position, SpanId, Status, Step, StepKind, Value};

use super::Direction::{Backward, Forward};
use super::Timeline;
use crate::Result;

/// How many raises are gone back over, of code that runs as the interpreter exits.
const AFTERMATH: usize = 256;

/// These end a generator or a coroutine that was left unfinished.
const CLOSINGS: [&str; 2] = ["GeneratorExit", "CancelledError"];

pub struct Uncaught {
    pub exception: ObjectId,
    /// Where it first showed in user code.
    pub raised_at: Position,
    pub place: Place,
    /// Where it left that code.
    pub last: Position,
}

impl Timeline {
    pub fn uncaught(&self, heap: &Heap<'_>) -> Result<Option<Uncaught>> {
        if self.trace.metadata().status != Status::Failed {
            return Ok(None);
        }
        let Some((last, exception)) = last_uncaught(self, heap)? else { return Ok(None) };
        let first = self.find_step(1..last + 1, Forward, has_raises, |position, step| {
            let frame = raised_in(step).and_then(|place| self.trace.frame(place.frame, position).ok());
            frame.is_some_and(|frame| *frame.result() == Value::Object(exception))
        })?;
        Ok(first.and_then(|(raised_at, step)| Some(Uncaught { exception, raised_at, place: step.place?, last })))
    }
}

/// The last exception that the main thread's code did not catch, with a position that has it.
fn last_uncaught(timeline: &Timeline, heap: &Heap<'_>) -> Result<Option<(Position, ObjectId)>> {
    let trace = &timeline.trace;
    let mut until = trace.end();
    for _ in 0..AFTERMATH {
        let is_wanted = |_, step: &Step| raised_in(step).is_some() && is_main(timeline, step);
        let Some((position, step)) = timeline.find_step(1..until, Backward, has_raises, is_wanted)? else { break };
        let Some(place) = step.place else { break };
        let (frame, later) = (trace.frame(place.frame, position)?, position + 1..trace.end());
        until = position;
        let is_uncaught = match step.kind {
            // A test runner or a server catches what leaves a function, and goes on to call others.
            StepKind::Unwind => {
                let is_call = |_, step: &Step| step.kind == StepKind::Call && is_main(timeline, step);
                frame.caller.is_none()
                    && (trace.code(place.code)?.name == "<module>"
                        || timeline.find_step(later, Forward, |_| true, is_call)?.is_none())
            }
            // A recorded block ends with its exception while its frame is still running.
            _ => {
                let is_exit = |_, step: &Step| {
                    matches!(step.kind, StepKind::Return | StepKind::Yield | StepKind::Unwind)
                        && step.place.is_some_and(|it| it.frame == place.frame)
                };
                timeline.find_step(later, Forward, |chunk| chunk.may_have_frame(place.frame), is_exit)?.is_none()
            }
        };
        if let (true, &Value::Object(id)) = (is_uncaught, frame.result())
            && !is_any(heap, &Datum::object(id, position), &CLOSINGS)?
        {
            return Ok(Some((position, id)));
        }
    }
    Ok(None)
}

fn has_raises(chunk: Chunk<'_>) -> bool {
    chunk.summary().raises > 0
}

fn raised_in(step: &Step) -> Option<Place> {
    step.place.filter(|_| matches!(step.kind, StepKind::Raise | StepKind::Unwind))
}

fn is_main(timeline: &Timeline, step: &Step) -> bool {
    timeline.strands.strand(step.span) == SpanId::PROCESS
}

/// Whether a value is an instance of any of the classes with these names.
pub fn is_any(heap: &Heap<'_>, value: &Datum, classes: &[&str]) -> Result<bool> {
    classes.iter().try_fold(false, |is, class| Ok(is || heap.is_instance(value, class)?))
}
