//! What a fork at a position would change.

use adb_trace::{Outcome, Position, Span, SpanId, SpanKind};
use serde::Serialize;

use crate::info::is_user_task;
use crate::{Error, Result, Session};

/// What `adb rerun --at` can replace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Edit {
    /// A node's write.
    Set,
    /// A model's reply.
    Reply,
    /// A tool's result.
    ToolResult,
}

impl Edit {
    pub(crate) const ALL: [Self; 3] = [Self::Set, Self::Reply, Self::ToolResult];

    /// Its flag, and what follows that.
    pub fn usage(self) -> [&'static str; 2] {
        match self {
            Self::Set => ["--set", "KEY=VALUE"],
            Self::Reply => ["--reply", "TEXT"],
            Self::ToolResult => ["--tool-result", "VALUE"],
        }
    }

    fn applies_to(self, span: &Span) -> bool {
        match self {
            Self::Set => is_user_task(span),
            Self::Reply => span.kind == SpanKind::Model,
            Self::ToolResult => span.kind == SpanKind::Tool,
        }
    }

    fn subject(self) -> &'static str {
        match self {
            Self::Set => "node",
            Self::Reply => "model call",
            Self::ToolResult => "tool call",
        }
    }
}

impl Session {
    /// The task or the call that an edit at a position is about.
    pub fn fork_point(&self, position: Position, edit: Edit) -> Result<(SpanId, &Span)> {
        let trace = &self.timeline.trace;
        if position > trace.end() {
            return Err(Error::NotFound(format!("there is no position {position}; the last is {}", trace.end())));
        }
        let here = self.timeline.innermost(position)?.span();
        let found = match edit {
            Edit::Set => self.writer_at(here, position),
            _ => self.call_at(here, position, edit),
        };
        let (id, span) = found.ok_or_else(|| self.nothing_to_edit(position, edit))?;
        match edit {
            Edit::Set => self.completion_of(id, span),
            _ => Ok((id, span)),
        }
    }

    fn spans_for(&self, edit: Edit) -> impl Iterator<Item = (SpanId, &Span)> + Clone {
        (0..).map(SpanId).zip(self.timeline.trace.spans()).filter(move |(_, span)| edit.applies_to(span))
    }

    /// The node that is running, or between steps the one of this run that ended last.
    fn writer_at(&self, here: SpanId, position: Position) -> Option<(SpanId, &Span)> {
        let (strands, mut tasks) = (&self.timeline.strands, self.spans_for(Edit::Set));
        if let Some(task) = strands.task(here) {
            return tasks.find(|&(id, _)| id == task);
        }
        let has_ended = |span: &Span| span.end.is_some_and(|end| end <= position);
        tasks.filter(|&(id, span)| strands.run(id) == strands.run(here) && has_ended(span)).max_by_key(|it| it.1.end)
    }

    /// The call that is going on, or else this task's next, or else its latest.
    fn call_at(&self, here: SpanId, position: Position, edit: Edit) -> Option<(SpanId, &Span)> {
        let strands = &self.timeline.strands;
        let beside =
            |&(id, _): &(SpanId, &Span)| (strands.run(id), strands.task(id)) == (strands.run(here), strands.task(here));
        let (calls, innermost) = (self.spans_for(edit).filter(beside), strands.call(here));
        let around = |strand| Some((strand, self.timeline.trace.span(strand).ok().filter(|it| edit.applies_to(it))?));
        (innermost.and_then(around))
            .or_else(|| calls.clone().find(|(_, span)| span.start >= position))
            .or_else(|| calls.last())
            .or_else(|| strands.lineage(here).find_map(around))
    }

    /// A task that was interrupted makes its write when it is run again.
    fn completion_of<'a>(&'a self, id: SpanId, span: &'a Span) -> Result<(SpanId, &'a Span)> {
        let mut attempts = self.spans_for(Edit::Set).filter(|&(other, again)| other >= id && again.path == span.path);
        let last = attempts.find(|(_, attempt)| attempt.outcome != Some(Outcome::Interrupted));
        last.filter(|(_, attempt)| attempt.outcome == Some(Outcome::Done)).ok_or_else(|| {
            let name = &span.name;
            Error::NotFound(format!("`{name}` never returned, so it has no write to change; choose the node before it"))
        })
    }

    fn nothing_to_edit(&self, position: Position, edit: Edit) -> Error {
        let (subject, nearest) = (edit.subject(), self.spans_for(edit).min_by_key(|it| it.1.start.abs_diff(position)));
        Error::NotFound(match nearest {
            Some((_, Span { name, start, .. })) => {
                format!("position {position} has no {subject}; the nearest is `{name}`, with --at {start}")
            }
            None => format!("the trace has no {subject} for {} to change", edit.usage()[0]),
        })
    }
}
