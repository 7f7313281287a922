//! Objects that parallel work changes. What one holds at any moment is up to the scheduler.

use adb_trace::{ObjectId, Span, SpanId, SpanKind, Trace};

use super::Reader;
use crate::Result;

impl Reader<'_> {
    /// Whether two successive changes of an object were made by spans that could have come in the other order.
    pub fn is_raced_for(&mut self, id: ObjectId) -> Result<bool> {
        if let Some(&known) = self.raced_for.get(&id) {
            return Ok(known);
        }
        let (trace, mut from, mut writer, mut is_raced_for) = (self.trace, 0, None, false);
        while !is_raced_for && let Some(change) = trace.next_splice(id, from..trace.end(), |_| true)? {
            let next = trace.step(change)?.map(|step| step.span);
            if let Some((earlier, later)) = writer.zip(next) {
                is_raced_for = are_parallel(trace, [earlier, later])?;
            }
            (from, writer) = (change + 1, next);
        }
        self.raced_for.insert(id, is_raced_for);
        Ok(is_raced_for)
    }
}

fn are_parallel(trace: &Trace, mut spans: [SpanId; 2]) -> Result<bool> {
    // A parent's id is lower than its children's, so the two climb until they meet.
    let mut below = [None::<&Span>; 2];
    while spans[0] != spans[1] {
        let side = usize::from(spans[1].0 > spans[0].0);
        let span = trace.span(spans[side])?;
        (below[side], spans[side]) = (Some(span), span.parent.unwrap_or(SpanId::PROCESS));
    }
    let [Some(ours), Some(theirs)] = below else { return Ok(false) };
    let begins_in = |span: &Span, other: &Span| (other.start..other.end.unwrap_or(u64::MAX)).contains(&span.start);
    Ok(match (ours.kind, theirs.kind) {
        (SpanKind::Task, SpanKind::Task) => ours.step == theirs.step,
        (SpanKind::Thread | SpanKind::Coroutine, SpanKind::Thread | SpanKind::Coroutine) => true,
        _ => begins_in(ours, theirs) || begins_in(theirs, ours),
    })
}
