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
        if self.is_in_failed_task()? { Cursor::at(&self.timeline, self.cursor.position) } else { Ok(self.cursor) }
    }

    /// How the program can find the selected frame if that has ended; see [`adb_link::Act::Evaluate`].
    pub(crate) fn place_in_traceback(&self) -> Result<Option<(String, u32, usize)>> {
        let (timeline, Cursor { position, entry, .. }) = (&self.timeline, self.cursor);
        let (Some(place), true) = (entry.place(), self.is_in_failed_task()?) else { return Ok(None) };
        let outer = timeline.stack(entry, position).skip(1).collect::<Result<Vec<_>>>()?.into_iter();
        let own = outer.take_while(|it| timeline.strands.task(it.span()) == timeline.strands.task(entry.span()));
        let recursions = own.filter(|it| it.place().is_some_and(|it| it.code == place.code)).count();
        let code = timeline.trace.code(place.code)?;
        Ok(Some((code.qualified_name.clone(), code.first_line, recursions)))
    }

    fn is_in_failed_task(&self) -> Result<bool> {
        let task_of = |entry: Entry| self.timeline.strands.task(entry.span());
        Ok(self.raiser(self.cursor.position)?.is_some_and(|raiser| task_of(raiser) == task_of(self.cursor.entry)))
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
        let frame_of = |entry: Entry| entry.place().map(|place| place.frame);
        let (mut chain, mut until) = (Vec::<Entry>::new(), position);
        while let Some((left_at, step)) = timeline.find_step(task.start..until, Backward, has_raises, is_left)? {
            let caller = timeline.stack(step.into(), left_at).skip(1).find_map(|entry| frame_of(entry.ok()?));
            match chain.iter().rposition(|&outer| frame_of(outer) == caller) {
                // What that called later, such as a context manager, only passed the error on.
                Some(index) => chain.truncate(index + 1),
                None if chain.is_empty() => {}
                // An earlier attempt has raised the same object.
                None => break,
            }
            chain.push(step.into());
            until = left_at;
        }
        Ok(chain.pop())
    }
}
