//! The machinery that tries again within a task: `RetryPolicy`, `with_fallbacks` and loops.

use std::cell::Cell;
use std::ops::Range;

use adb_trace::{EventKind, Outcome, Place, Position, Span, SpanId, SpanKind, Step, StepKind};
use rustc_hash::FxHashMap;

use super::{around, callers, spans};
use crate::timeline::Direction;
use crate::{Result, Session};

/// How many of the `with_fallbacks` that began before a call may be around it.
const NESTED_FALLBACKS: usize = 8;

pub struct Attempts<'s> {
    session: &'s Session,
    /// For each task, when each `with_fallbacks` that succeeded was at work.
    fallbacks: FxHashMap<Option<SpanId>, Vec<Range<Position>>>,
    /// Where each task that was retried began its last attempt.
    restarts: FxHashMap<SpanId, Position>,
}

impl<'s> Attempts<'s> {
    pub fn new(session: &'s Session) -> Result<Self> {
        let (timeline, mut fallbacks) = (&session.timeline, FxHashMap::<_, Vec<_>>::default());
        for (id, chain) in spans(session, &[SpanKind::Chain]).filter(|(_, it)| it.name == "RunnableWithFallbacks") {
            let end = chain.end.filter(|_| chain.outcome == Some(Outcome::Done));
            fallbacks.entry(timeline.strands.task(id)).or_default().extend(end.map(|end| chain.start..end));
        }
        let retries = timeline.events(timeline.whole(), |kind| kind == EventKind::NodeRetry);
        let restarts = retries.map(|event| event.map(|event| (event.span, event.position))).collect::<Result<_>>()?;
        Ok(Self { session, fallbacks, restarts })
    }

    /// Whether a call was part of an attempt at a task that was then begun afresh, and succeeded.
    pub fn is_discarded(&self, call: SpanId) -> Result<bool> {
        let start = self.session.timeline.trace.span(call)?.start;
        Ok(around(self.session, call)?.iter().any(|(id, task)| {
            task.outcome != Some(Outcome::Failed) && self.restarts.get(id).is_some_and(|&restart| restart > start)
        }))
    }

    /// The end of the `with_fallbacks` that a call was made in. LangChain does not make that its parent.
    pub fn fallback_end(&self, call: SpanId) -> Result<Option<Position>> {
        let (timeline, span) = (&self.session.timeline, self.session.timeline.trace.span(call)?);
        let chains = self.fallbacks.get(&timeline.strands.task(call)).map_or(&[][..], Vec::as_slice);
        let begun = chains.iter().take(chains.partition_point(|chain| chain.start < span.start));
        Ok(begun.rev().take(NESTED_FALLBACKS).map(|chain| chain.end).max().filter(|&end| Some(end) > span.end))
    }

    /// Whether one line made both calls, in a loop that ended as soon as the later one succeeded.
    pub fn is_retry_loop(&self, failed: SpanId, later: SpanId) -> Result<bool> {
        let (session, trace) = (self.session, &self.session.timeline.trace);
        let (first, second) = (callers(session, failed)?, callers(session, later)?);
        // Frames further out are still in the same call, and have gone round no loop.
        let shared = first.iter().rev().zip(second.iter().rev()).take_while(|(a, b)| a.frame == b.frame).last();
        match shared {
            Some((place, again)) if place == again => self.leaves_loop(*place, trace.span(failed)?, trace.span(later)?),
            _ => Ok(false),
        }
    }

    /// A loop over items comes back to its first line after a success too.
    fn leaves_loop(&self, caller: Place, failed: &Span, later: &Span) -> Result<bool> {
        let timeline = &self.session.timeline;
        let (Some(failure), Some(success)) = (failed.end, later.end) else { return Ok(false) };
        let find = |within, test: &dyn Fn(&Step, u32) -> bool| {
            let place = |step: &Step| step.place.filter(|place| place.frame == caller.frame);
            let is_wanted = |_, step: &Step| place(step).is_some_and(|place| test(step, place.line));
            timeline.find_step(within, Direction::Forward, |chunk| chunk.may_have_frame(caller.frame), is_wanted)
        };
        let top = Cell::new(caller.line);
        find(failure..later.start, &|_, line| {
            top.set(top.get().min(line));
            false
        })?;
        let next = find(success..timeline.trace.end(), &|step, line| is_exit(step) || line <= top.get())?;
        let has_left = |step: Step| is_exit(&step) || step.place.is_some_and(|place| place.line < top.get());
        Ok(top.get() < caller.line && next.is_some_and(|(_, step)| has_left(step)))
    }
}

fn is_exit(step: &Step) -> bool {
    matches!(step.kind, StepKind::Return | StepKind::Unwind)
}
