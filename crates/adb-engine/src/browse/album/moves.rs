//! Going from position to position, and where each way of stepping would lead from there.

use adb_trace::{ObjectId, Position, SpanId, StepKind};
use rustc_hash::FxHashMap;

use crate::session::Cursor;
use crate::timeline::Direction::{Backward, Forward};
use crate::{Result, Session};

/// What is at a position, as far as its step tells.
#[derive(Clone, Copy, Debug)]
pub struct Visit {
    /// None at the start and the end of the trace.
    pub kind: Option<StepKind>,
    /// The innermost span.
    pub span: SpanId,
    /// The innermost frame in that.
    pub frame: Option<ObjectId>,
}

/// Works out the movements from many positions, most of which follow one another.
#[derive(Default)]
pub struct Moves {
    position: Position,
    /// Finding a frame's ends takes a pass over all of it, and they stay the same until it yields.
    exits: FxHashMap<ObjectId, [Option<Position>; 2]>,
}

impl Moves {
    /// Where `next`, `step` and `finish` go from the cursor, each forward and then backward.
    pub fn from_cursor(&mut self, session: &Session) -> Result<[Position; 6]> {
        let (timeline, Cursor { position, entry, .. }) = (&session.timeline, session.cursor);
        if std::mem::replace(&mut self.position, position) + 1 != position {
            self.exits.clear();
        }
        let frame = entry.place().map(|place| place.frame);
        let yields = timeline.trace.step(position)?.is_some_and(|step| step.kind == StepKind::Yield);
        let exits = match frame.and_then(|frame| self.exits.remove(&frame)).filter(|_| !yields) {
            Some(exits) => exits,
            None => [timeline.finish(position, entry, Forward)?, timeline.finish(position, entry, Backward)?],
        };
        self.exits.extend(frame.filter(|_| !yields).map(|frame| (frame, exits)));
        let end = timeline.trace.end();
        Ok([
            timeline.next(position, entry, Forward)?.unwrap_or(end),
            timeline.next(position, entry, Backward)?.unwrap_or(0),
            timeline.step(position, Forward)?.unwrap_or(end),
            timeline.step(position, Backward)?.unwrap_or(0),
            exits[0].unwrap_or(end),
            exits[1].unwrap_or(0),
        ])
    }
}

impl Session {
    /// The start of the first task, or else the first line.
    pub fn first_stop(&self) -> Result<Position> {
        let task = self.timeline.next_node(0, Forward);
        Ok(task.map_or_else(|| self.timeline.step(0, Forward), |task| Ok(Some(task)))?.unwrap_or(0))
    }

    /// Puts the cursor at a position, with no previous stop to compare with.
    pub fn visit(&mut self, position: Position) -> Result<Visit> {
        self.begin_query()?;
        (self.cursor, self.previous) = (Cursor::at(&self.timeline, position)?, None);
        let (entry, step) = (self.cursor.entry, self.timeline.trace.step(position)?);
        Ok(Visit { kind: step.map(|step| step.kind), span: entry.span(), frame: entry.place().map(|it| it.frame) })
    }
}
