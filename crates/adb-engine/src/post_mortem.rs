//! Where a task has failed, the frames that its error has left are still worth looking into.
//!
//! A live session and an editor put them on the stack. They have no steps to come, so no movement starts from them.

use adb_trace::{Chunk, Outcome, Position, Step, StepKind};

use crate::session::Cursor;
use crate::timeline::Direction::Backward;
use crate::timeline::Entry;
use crate::{Result, Session};

impl Session {
    /// The innermost level that the commands have at a position.
    pub(crate) fn top(&self, position: Position) -> Result<Entry> {
        let raiser = if self.timeline.is_growing { self.raiser(position)? } else { None };
        raiser.map_or_else(|| self.timeline.innermost(position), Ok)
    }

    pub(crate) fn cursor_at(&self, position: Position) -> Result<Cursor> {
        Ok(Cursor { position, entry: self.top(position)?, level: 0, listed: None })
    }

    /// The cursor, or the task in place of a frame that has ended.
    pub(crate) fn starting_point(&self) -> Result<Cursor> {
        let Cursor { position, entry, .. } = self.cursor;
        let task_of = |entry: Entry| self.timeline.strands.task(entry.span());
        let has_ended = self.raiser(position)?.is_some_and(|raiser| task_of(raiser) == task_of(entry));
        if has_ended { Cursor::at(&self.timeline, position) } else { Ok(self.cursor) }
    }

    /// At the end of a task that has failed, or an `eval` there: the innermost of its frames that the error left.
    pub(crate) fn raiser(&self, position: Position) -> Result<Option<Entry>> {
        let (timeline, trace) = (&self.timeline, &self.timeline.trace);
        let position = self.halt().map_or(position, |halt| halt.min(position));
        let Some(end) = trace.event(position)? else { return Ok(None) };
        let (task, error) = (trace.span(end.span)?, end.field("error"));
        if (task.end, task.outcome) != (Some(position), Some(Outcome::Failed)) {
            return Ok(None);
        }
        let has_raises = |chunk: Chunk<'_>| chunk.summary().raises > 0;
        let is_left = |position, step: &Step| {
            let place = step.place.filter(|_| step.kind == StepKind::Unwind);
            let place = place.filter(|_| timeline.strands.task(step.span) == Some(end.span));
            place.and_then(|it| trace.frame(it.frame, position).ok()).is_some_and(|it| Some(it.result()) == error)
        };
        let (mut innermost, mut until) = (None::<Entry>, position);
        while let Some((left_at, step)) = timeline.find_step(task.start..until, Backward, has_raises, is_left)? {
            let caller = timeline.stack(step.into(), left_at).skip(1).find_map(|entry| entry.ok()?.place());
            // An earlier attempt may have raised the same object.
            if innermost.and_then(|it| it.place()).is_some_and(|it| Some(it.frame) != caller.map(|it| it.frame)) {
                break;
            }
            (innermost, until) = (Some(step.into()), left_at);
        }
        Ok(innermost)
    }
}
