//! The calls of tools that have begun.

use adb_trace::{SpanId, SpanKind};

use super::Standing;
use crate::commands::{lineage, tool_row};
use crate::{Result, Session, ToolRow};

/// The calls up to the cursor.
pub struct ToolCalls {
    spans: Vec<SpanId>,
    /// The index of the one that the cursor is in.
    pub current: Option<usize>,
    /// How many begin after the cursor.
    pub later: usize,
}

impl ToolCalls {
    /// How many there are.
    pub fn count(&self) -> usize {
        self.spans.len()
    }

    /// One call with its task's step and its standing. Of one that is still running, the end is left out.
    /// Its values are shortened unless they are wanted whole.
    pub fn call(&self, session: &Session, index: usize, is_whole: bool) -> Result<(ToolRow, Option<i64>, Standing)> {
        session.begin_query()?;
        let (timeline, call) = (&session.timeline, self.spans[index]);
        let (span, mut row) = (timeline.trace.span(call)?, tool_row(session, call, &lineage(session))?);
        let standing = Standing::of(span.start, span.end.zip(span.outcome), session.cursor.position);
        if is_whole {
            row.args = session.whole_field(timeline.start_event(call)?.as_ref(), "args")?;
            row.output = session.whole_field(timeline.result_event(call)?.as_ref(), "output")?;
        }
        if standing == Standing::Running {
            (row.output, row.work.error, row.work.duration_micros) = Default::default();
        }
        let task = timeline.strands.task(call).map(|task| timeline.trace.span(task)).transpose()?;
        Ok((row, task.and_then(|task| task.step), standing))
    }
}

impl Session {
    /// The calls of tools so far.
    pub fn tool_calls(&self) -> ToolCalls {
        let calls = (0..).map(SpanId).zip(self.timeline.trace.spans()).filter(|(_, span)| span.kind == SpanKind::Tool);
        let begun = calls.clone().filter(|(_, span)| span.start <= self.cursor.position);
        let (spans, lineage) = (Vec::from_iter(begun.map(|(id, _)| id)), lineage(self));
        let current = spans.iter().rposition(|span| lineage.contains(span));
        ToolCalls { later: calls.count() - spans.len(), current, spans }
    }
}
