//! Moving on a trace that is still growing.
//!
//! A movement cannot go by what has not happened: a frame without a further line may yet have one. It then finds no
//! target, and notes which steps it awaits. Those are all that the program has to halt for.

use adb_link::{Names, Site};
use adb_trace::{EventKind, ObjectId, Position, SpanId, Step, StepKind, Value};

use super::{Direction, Entry, Timeline};
use crate::Result;
use crate::routes::START;

impl Timeline {
    /// The latest position that has a step, or else the start.
    pub fn present(&self) -> Position {
        self.trace.end() - 1
    }

    /// What movements have come to await since this was last called.
    pub fn take_awaited(&self) -> Vec<Site> {
        self.awaited.take()
    }

    /// Whether more may lie that way than the trace has.
    pub fn is_open(&self, direction: Direction) -> bool {
        self.is_growing && direction == Direction::Forward
    }

    pub(super) fn await_step(&self, site: Site, direction: Direction) {
        if self.is_open(direction) {
            self.awaited.borrow_mut().push(site);
        }
    }

    /// Whether a level of the stack is still to be left. `edge` is its last step so far, or its first `yield`.
    pub(super) fn awaits_end(&self, entry: Entry, edge: Position, direction: Direction) -> Result<bool> {
        let site = match entry {
            _ if !self.is_open(direction) => return Ok(false),
            Entry::Span(span) if self.trace.span(span)?.end.is_none() => Site::EndOf(span),
            Entry::Frame(place, _) if !self.is_left(place.frame, edge)? => Site::ExitOf(place.frame),
            _ => return Ok(false),
        };
        self.await_step(site, direction);
        Ok(true)
    }

    fn is_left(&self, frame: ObjectId, edge: Position) -> Result<bool> {
        let is_own = |_, step: &Step| step.kind != StepKind::Event && step.place.is_some_and(|it| it.frame == frame);
        let last = self.find_step(1..edge + 1, Direction::Backward, |it| it.may_have_frame(frame), is_own)?;
        Ok(match last.map(|(position, step)| (position, step.kind)) {
            Some((position, StepKind::Yield)) => *self.trace.frame(frame, position)?.result() != Value::Unbound,
            last => matches!(last, Some((_, StepKind::Return | StepKind::Unwind))),
        })
    }
}

/// A span's own stops, and none of what it starts.
pub(super) fn own_stops(span: SpanId) -> Site {
    Site::Within { span, first_branch: SpanId(u32::MAX) }
}

/// An event of the user's nodes, or of the one that is named.
pub fn node_event(kind: EventKind, name: Option<&str>, having: Option<&str>) -> Site {
    let names = Names { only: Vec::from_iter(name.map(Into::into)), except: vec![START.into()] };
    Site::Event { kind, names, having: having.map(Into::into) }
}
