//! The line behind a change.

use std::ops::Range;

use adb_expr::{Datum, Heap};
use adb_trace::{ClassId, Event, EventKind, ObjectId, Outcome, Position, SpanId, SpanKind, Step, StepKind};

use super::{Edit, Write, Writer};
use crate::Result;
use crate::routes::PARENT;
use crate::scope::field;
use crate::shown::text_of;
use crate::timeline::{Direction, Entry, Timeline};

/// Who made an [`Edit`], as far as the trace tells.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Author {
    /// The step of the line that made it, or that called the library that did.
    /// None if no line was running, or if the interval spans several.
    pub line: Option<Position>,
    /// Whether that line was itself at work, and not waiting for a model, a tool or a chain.
    pub by_user: bool,
    /// Set if it was only bracketed: it happened after the step at `start`, and before that at `end`.
    pub interval: Option<Range<Position>>,
}

impl Timeline {
    /// Whether what first shows at a position is the work of a debugger's `eval`.
    pub fn is_eval(&self, position: Position) -> Result<bool> {
        Ok(self.trace.event(position)?.is_some_and(|event| event.kind == EventKind::Eval))
    }

    pub fn author(&self, edit: &Edit) -> Result<Author> {
        if self.is_eval(edit.position)? {
            return Ok(Author { line: None, by_user: false, interval: None });
        }
        let (position, before) = (edit.position, edit.position.saturating_sub(1));
        let mut start = before;
        for &id in &edit.objects {
            // Only a frame's own lines set its variables, whatever else runs meanwhile.
            if self.trace.object(id, position)?.class == ClassId::FRAME
                && let Some(line) = self.line_before(id, position)?
            {
                return Ok(Author { line: Some(line), by_user: true, interval: None });
            }
            start = self.trace.unseen_since(id, position)?.map_or(start, |since| start.min(since.saturating_sub(1)));
        }
        let (earlier, later) = (self.trace.step(before)?, self.trace.step(position)?);
        let leaving = self.at_work(earlier, before, &[StepKind::Return, StepKind::Yield, StepKind::Unwind])?;
        let arriving = self.at_work(later, position, &[StepKind::Call, StepKind::Resume])?;
        let line = arriving.or(leaving).map(|(frame, _)| self.line_before(frame, position)).transpose()?.flatten();
        let line = line.filter(|&line| line <= start);
        // Steps of two threads follow each other, and both threads ran in between.
        let is_contested = leaving.zip(arriving).is_some_and(|(one, other)| one.0 != other.0)
            && earlier.zip(later).is_some_and(|(one, other)| one.span != other.span);
        let is_direct = |at_work: Option<(_, bool)>| at_work.is_some_and(|(_, is_direct)| is_direct);
        Ok(Author {
            line,
            by_user: line.is_some() && (is_direct(arriving) || is_direct(leaving)),
            interval: (start < before || is_contested).then_some(start..position),
        })
    }

    /// Where a write was made: the line at which its node returned, or else its task's start, or else its own event.
    ///
    /// A subgraph hands on the write of one of its own nodes, and a library's node the result of its only tool.
    pub fn write_line(&self, write: &Write) -> Result<Position> {
        let mut write = write.clone();
        while let Some(task) = write.task {
            let start = self.trace.span(task)?.start;
            let returned = self.result_event(task)?.filter(|event| event.kind == EventKind::NodeReturn);
            // A subgraph that ends with a `Command` may leave its node without a return.
            let within = start..returned.as_ref().map_or(write.position, |event| event.position);
            // A library's node may have called the user's code for something else.
            if let Some((position, frame)) = self.last_return(task, within.clone())?
                && returned.and_then(|event| event.field("output").cloned()).as_ref()
                    == Some(self.trace.frame(frame, position)?.result())
            {
                return Ok(self.line_before(frame, position)?.unwrap_or(start));
            }
            match self.only_call(task, within.end)? {
                Some((tool, SpanKind::Tool)) if let Some((position, frame)) = self.last_return(tool, within)? => {
                    return Ok(self.line_before(frame, position)?.unwrap_or(start));
                }
                Some((run, SpanKind::Run)) if let Some(line) = self.parent_command_line(run)? => return Ok(line),
                Some((run, SpanKind::Run)) if let Some(inner) = self.last_write(run, &write.key)? => write = inner,
                _ => return Ok(start),
            }
        }
        Ok(write.position)
    }

    /// The line at which a node of a subgraph ended it with a `Command` for its parent.
    fn parent_command_line(&self, run: SpanId) -> Result<Option<Position>> {
        let span = self.trace.span(run)?;
        let is_for_the_parent = |event: &Event| -> Result<bool> {
            let heap = Heap::new(&self.trace);
            let output = field(&heap, event, "output", 0)?.unwrap_or(Datum::None);
            Ok(heap.is_instance(&output, "Command")? && text_of(&heap, &output, "graph")?.as_deref() == Some(PARENT))
        };
        let is_wanted = |it: &Event| self.strands.run(it.span) == Some(run) && is_for_the_parent(it).unwrap_or(false);
        let returned = self.last_event(EventKind::NodeReturn, span.start..span.end.unwrap_or(span.start), is_wanted)?;
        let last = returned.map_or(Ok(None), |it| self.last_return(it.span, span.start..it.position))?;
        last.map_or(Ok(None), |(position, frame)| self.line_before(frame, position))
    }

    /// The position and the frame of the last return of a task's or a tool's own code.
    fn last_return(&self, owner: SpanId, within: Range<Position>) -> Result<Option<(Position, ObjectId)>> {
        let around = |span| (self.strands.task(span), self.strands.call(span));
        let found = self.find_step(
            within,
            Direction::Backward,
            |chunk| chunk.summary().spans.iter().any(|&span| around(span) == around(owner)),
            |_, step| step.kind == StepKind::Return && around(step.span) == around(owner),
        )?;
        Ok(found.and_then(|(position, step)| Some((position, step.place?.frame))))
    }

    /// The run or the call that a task made before a position, if it made only one and that succeeded.
    fn only_call(&self, task: SpanId, before: Position) -> Result<Option<(SpanId, SpanKind)>> {
        let later = (task.0..).map(SpanId).zip(self.trace.spans().iter().skip(task.0 as usize));
        let mut calls = later.take_while(|(_, span)| span.start < before).filter(|&(id, span)| {
            matches!(span.kind, SpanKind::Run | SpanKind::Tool | SpanKind::Model)
                && self.strands.parent(id).and_then(|parent| self.strands.task(parent)) == Some(task)
        });
        let only = calls.next().filter(|(_, span)| span.outcome == Some(Outcome::Done) && calls.next().is_none());
        Ok(only.map(|(id, span)| (id, span.kind)))
    }

    /// The last write that a task within a run made to a key.
    fn last_write(&self, run: SpanId, key: &str) -> Result<Option<Write>> {
        let mut writes = self.commits(&[run])?.into_iter().flat_map(|commit| commit.writes);
        Ok(writes.rfind(|write| write.key == key && write.writer != Writer::Input && write.task > Some(run)))
    }

    /// The frame whose line is running on one side of a step, and whether no call of LangChain's is in between.
    /// On that side of an `edge`, it is not the step's own frame but its caller.
    fn at_work(&self, step: Option<Step>, position: Position, edges: &[StepKind]) -> Result<Option<(ObjectId, bool)>> {
        let Some(step) = step else { return Ok(None) };
        let entry = match edges.contains(&step.kind) {
            true => self.outer(step.into(), position)?,
            false => Some(step.into()),
        };
        let Some(entry) = entry else { return Ok(None) };
        let frame = self.working_frame(entry, position)?.and_then(Entry::place);
        Ok(frame.map(|place| (place.frame, entry.place().is_some())))
    }

    /// The step of the line that a frame is on just before a position.
    pub fn line_before(&self, frame: ObjectId, position: Position) -> Result<Option<Position>> {
        let found = self.find_step(
            self.trace.birth(frame)?..position,
            Direction::Backward,
            |chunk| chunk.may_have_frame(frame),
            |_, step| step.kind == StepKind::Line && step.place.is_some_and(|place| place.frame == frame),
        )?;
        Ok(found.map(|(position, _)| position))
    }
}
