//! Where an unfinished trace breaks off.

use adb_trace::{SpanId, Status, StepKind};

use crate::timeline::Direction::Backward;
use crate::{Reason, Result, Session, Stop};

impl Session {
    /// Where to open a trace: at its first problem, or else where it breaks off, if it has either.
    pub fn point_of_interest(&self, findings: &[crate::Finding]) -> Option<adb_trace::Position> {
        let problem = findings.iter().find(|finding| finding.level == crate::Severity::Problem);
        problem.map(|finding| finding.position).or_else(|| Some(self.last_stop().ok()??.position))
    }

    /// The last step of a node or a call that never ended, or else the last of all. A trace that was closed has none.
    pub fn last_stop(&self) -> Result<Option<Stop>> {
        let (timeline, trace) = (&self.timeline, &self.timeline.trace);
        if trace.metadata().status != Status::Unfinished || timeline.is_growing {
            return Ok(None);
        }
        timeline.begin_request();
        // A parallel node may have ended after the last step of the one that hung.
        let is_open = |span: SpanId| {
            let work = timeline.strands.task(span).max(timeline.strands.call(span));
            work.is_some_and(|work| trace.span(work).is_ok_and(|work| work.end.is_none()))
        };
        let last_in = |is_wanted: &dyn Fn(SpanId) -> bool| {
            timeline.find_step(
                timeline.whole(),
                Backward,
                |chunk| chunk.summary().spans.iter().any(|&span| is_wanted(span)),
                |_, step| step.kind != StepKind::Dropped && is_wanted(step.span),
            )
        };
        let last = last_in(&is_open)?.map_or_else(|| last_in(&|_| true), |last| Ok(Some(last)))?;
        last.map(|(position, _)| self.stop(position, Reason::Goto)).transpose()
    }
}
