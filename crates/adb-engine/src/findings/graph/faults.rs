//! The exceptions that ended tasks and runs, each once, however many it ended.

use adb_expr::Datum;
use adb_trace::{ObjectId, Outcome, Position, SpanId, SpanKind, Value};
use rustc_hash::FxHashMap;

use super::case::Case;
use crate::routes::Turn;
use crate::{Result, Session};

pub struct Fault {
    /// The first task or run that it ended.
    pub origin: SpanId,
    /// The last one.
    pub outermost: SpanId,
    /// The run that `origin` is, or is in.
    pub run: SpanId,
    /// The end of `origin`.
    pub position: Position,
    pub exception: ObjectId,
}

pub fn faults(session: &Session) -> Result<Vec<Fault>> {
    let timeline = &session.timeline;
    let spans = (0..).map(SpanId).zip(timeline.trace.spans());
    let spans = spans.filter(|(_, span)| matches!(span.kind, SpanKind::Run | SpanKind::Task));
    let mut failed = Vec::from_iter(spans.filter(|(_, span)| span.outcome == Some(Outcome::Failed)));
    failed.sort_by_key(|(_, span)| span.end);

    let (mut faults, mut latest) = (Vec::<Fault>::new(), FxHashMap::<ObjectId, usize>::default());
    for (id, span) in failed {
        timeline.check_interrupt()?;
        let Some((event, run)) = timeline.end_event(id)?.zip(timeline.strands.run(id)) else { continue };
        let Some(&Value::Object(exception)) = event.field("error") else { continue };
        // A program may raise one object again and again.
        match latest.get(&exception).and_then(|&index| faults.get_mut(index)) {
            Some(inner) if inner.position > span.start && inner.outermost > id => inner.outermost = id,
            _ => {
                latest.insert(exception, faults.len());
                faults.push(Fault { origin: id, outermost: id, run, position: event.position, exception });
            }
        }
    }
    Ok(faults)
}

impl Fault {
    pub fn error(&self) -> Datum {
        Datum::object(self.exception, self.position)
    }
}

impl<'a> Case<'a> {
    /// The turns whose writes were being taken up when an exception was raised.
    pub fn last_step(&self, fault: &Fault) -> Result<Vec<&'a Turn>> {
        if let Some(turn) = self.routes.of_task(fault.origin) {
            return Ok(vec![turn]);
        }
        let mut history = self.history(fault.run).peekable();
        let step = history.peek().map(|turn| turn.step);
        // A step that was interrupted has turns in several runs.
        let mut turns = Vec::from_iter(history.take_while(|turn| Some(turn.step) == step));
        self.spend(size_of_val(&turns[..]))?;
        turns.retain(|turn| turn.written_at.is_some());
        // The order in which parallel tasks began is chance.
        turns.sort_by_cached_key(|turn| (&turn.node, self.name(turn).map(|name| (name.len(), name)).ok()));
        Ok(turns)
    }
}
