//! The tasks that are running side by side at the cursor, for a front end that shows each as a thread.
//!
//! A task goes by its number. None stands for all that runs outside any task.

use adb_trace::{Position, SpanId, Step, StepKind};

use crate::session::Cursor;
use crate::timeline::{Direction, Entry};
use crate::{Error, Level, Reason, Result, Session, commands};

impl Session {
    /// The number and the name of each.
    pub fn running_tasks(&self) -> Vec<(usize, &str)> {
        let (spans, position) = (self.timeline.trace.spans(), self.cursor.position);
        let tasks = (1..).zip(&self.tasks).filter_map(|(number, task)| Some((number, spans.get(task.0 as usize)?)));
        let begun = tasks.take_while(|(_, span)| span.start <= position);
        begun.filter(|(_, span)| span.end.is_none_or(|end| end >= position)).map(|(n, span)| (n, &*span.name)).collect()
    }

    /// The stack of one, innermost first.
    pub fn stack_of(&self, task: Option<usize>) -> Result<Vec<Level>> {
        self.begin_query()?;
        commands::levels_from(self, self.whereabouts(task)?.1)
    }

    /// Selects a level of that stack. The position stays, so what the tasks share is as it is there.
    pub fn look_into(&mut self, task: Option<usize>, level: usize) -> Result<()> {
        self.begin_query()?;
        let entry = self.timeline.stack(self.whereabouts(task)?.1, self.cursor.position).nth(level);
        let entry = entry.unwrap_or_else(|| Err(Error::NotFound(format!("that stack has no level {level}"))))?;
        self.cursor = Cursor { entry, level, ..self.cursor };
        Ok(())
    }

    /// Selects the innermost level of the cursor's own stack.
    pub fn select_innermost(&mut self) -> Result<()> {
        self.cursor = self.cursor_at(self.cursor.position)?;
        Ok(())
    }

    /// Goes back to the latest step of one, so that stepping follows it.
    pub fn turn_to(&mut self, task: Option<usize>) -> Result<()> {
        self.begin_query()?;
        self.go_to(self.whereabouts(task)?.0, Reason::Goto).map(drop)
    }

    /// Its latest step, and the innermost level that it still has at the cursor. Where it fails, its traceback counts.
    fn whereabouts(&self, task: Option<usize>) -> Result<(Position, Entry)> {
        let (timeline, position) = (&self.timeline, self.cursor.position);
        let is_its = |span: SpanId| timeline.strands.task(span).and_then(|task| self.task_number(task)) == task;
        let own = timeline.innermost(position)?;
        if is_its(own.span()) {
            return Ok((position, self.raiser(position)?.unwrap_or(own)));
        } else if task.is_some_and(|number| self.running_tasks().iter().all(|&(other, _)| other != number)) {
            return Err(Error::NotFound("that task is not running here; `tasks` lists them".into()));
        }
        let may_have = |chunk: adb_trace::Chunk<'_>| chunk.summary().spans.iter().copied().any(is_its);
        let latest = timeline.find_step(1..position, Direction::Backward, may_have, |_, step| is_its(step.span))?;
        let Some((latest, step @ Step { kind, .. })) = latest else { return Ok((0, Entry::Span(SpanId::PROCESS))) };
        let has_returned = matches!(kind, StepKind::Return | StepKind::Unwind);
        for entry in timeline.stack(step.into(), position).skip(has_returned.into()) {
            let entry = entry?;
            if timeline.trace.span(entry.span())?.end.is_none_or(|end| end > position) {
                return Ok((latest, entry));
            }
        }
        Ok((latest, Entry::Span(SpanId::PROCESS)))
    }
}
