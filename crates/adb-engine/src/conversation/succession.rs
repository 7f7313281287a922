//! Which model call follows on from which.
//!
//! A call's predecessor is looked for in its task, then in its run, and so on outward, under the same names all the
//! way down. The search passes over parallel siblings, and ends at a subagent or at a run that has no thread id.

use adb_trace::{Span, SpanId, SpanKind};
use rustc_hash::FxHashMap;

use crate::Result;
use crate::routes::send_index;
use crate::scope::field;
use crate::timeline::Timeline;

/// What it costs to look one span further out.
const LEVEL_WORK: usize = 256;

/// A model call, and the same model's call before it in the same node.
#[derive(Clone, Copy, Debug)]
pub struct Turn {
    pub call: SpanId,
    /// It may be in an earlier run of the same thread, or in an earlier invocation of the same subgraph.
    pub previous: Option<SpanId>,
}

/// The names that lead from a span down to a call, as a number.
type Route = usize;

/// The calls that were made from one span by one route.
struct Lane {
    latest: SpanId,
    /// The child of the span in which that call was made.
    through: SpanId,
    /// The last call from before that child and its parallel siblings.
    settled: Option<SpanId>,
}

struct Lanes<'a> {
    timeline: &'a Timeline,
    routes: FxHashMap<(Route, String), Route>,
    lanes: FxHashMap<(SpanId, Route), Lane>,
}

impl Timeline {
    /// Every model call of the trace, in order of start.
    pub fn turns(&self) -> Result<Vec<Turn>> {
        let mut lanes = Lanes { timeline: self, routes: FxHashMap::default(), lanes: FxHashMap::default() };
        let calls = (0..).map(SpanId).zip(self.trace.spans()).filter(|(_, span)| span.kind == SpanKind::Model);
        calls.map(|(call, _)| Ok(Turn { call, previous: lanes.add(call)? })).collect()
    }
}

impl Lanes<'_> {
    /// Enters a call in its lane at each level, and returns the innermost predecessor.
    fn add(&mut self, call: SpanId) -> Result<Option<SpanId>> {
        let (timeline, trace) = (self.timeline, &self.timeline.trace);
        timeline.check_interrupt()?;
        let (mut child, mut route, mut previous) = (call, 0, None);
        for outer in timeline.strands.lineage(call).skip(1) {
            let (outer_span, child_span) = (trace.span(outer)?, trace.span(child)?);
            trace.spend(LEVEL_WORK + child_span.name.len())?;
            match (outer_span.kind, child_span.kind) {
                (SpanKind::Thread | SpanKind::Coroutine, _) => continue,
                (SpanKind::Tool, SpanKind::Run) => break,
                (SpanKind::Process, SpanKind::Run) => match self.thread_id(child)? {
                    Some(thread) => route = self.extend(route, thread),
                    None => break,
                },
                _ => {}
            }
            route = self.extend(route, child_span.name.clone());
            // A `Send`'s task follows on from the one of the same index in the round before, if there was one.
            let index = child_span.path.as_deref().filter(|_| outer_span.kind == SpanKind::Run).and_then(send_index);
            let own_route = index.map(|index| self.extend(route, format!("[{index}]")));
            for route in own_route.into_iter().chain([route]) {
                let settled = match self.lanes.get(&(outer, route)) {
                    Some(lane) if are_parallel(outer_span, trace.span(lane.through)?, child_span) => lane.settled,
                    lane => lane.map(|lane| lane.latest),
                };
                self.lanes.insert((outer, route), Lane { latest: call, through: child, settled });
                previous = previous.or(settled);
            }
            child = outer;
        }
        Ok(previous)
    }

    fn extend(&mut self, route: Route, name: String) -> Route {
        let unused = self.routes.len() + 1;
        *self.routes.entry((route, name)).or_insert(unused)
    }

    fn thread_id(&self, run: SpanId) -> Result<Option<String>> {
        let Some(start) = self.timeline.start_event(run)? else { return Ok(None) };
        let heap = adb_expr::Heap::new(&self.timeline.trace);
        Ok(field(&heap, &start, "thread_id", 0)?.map(|id| heap.repr(&id)).transpose()?)
    }
}

/// Whether the later of two children of a span cannot have waited for the earlier.
fn are_parallel(parent: &Span, earlier: &Span, later: &Span) -> bool {
    if parent.kind == SpanKind::Run && later.kind == SpanKind::Task {
        return earlier.step == later.step;
    }
    // A `@task` may wait for a thread long after it was called.
    let called = later.called_at.filter(|_| later.kind == SpanKind::Task).unwrap_or(later.start);
    earlier.end.is_none_or(|end| end > called)
}
