//! `step`: the next line of this strand or of what it starts, and failing that of the strands around it.

use std::cell::RefCell;

use adb_link::Site;
use adb_trace::{Chunk, EventKind, Position, Span, SpanId, SpanKind, Step, StepKind};
use rustc_hash::FxHashMap;

use super::growth::{node_event, own_stops};
use super::{Direction, Entry, Timeline};
use crate::Result;
use crate::info::is_user_task;
use crate::ranges::within_by;

impl Direction {
    /// Where a span is entered when going this way. One that never ended cannot be entered backward.
    fn entrance(self, span: &Span) -> Option<Position> {
        self.reversed().exit(span)
    }

    /// Where a span is left when going this way.
    pub(super) fn exit(self, span: &Span) -> Option<Position> {
        match self {
            Self::Forward => span.end,
            Self::Backward => Some(span.start),
        }
    }
}

impl Timeline {
    /// Where `step` goes, unless it runs off the trace.
    pub fn step(&self, origin: Position, direction: Direction) -> Result<Option<Position>> {
        // Each step that the user asks for is a request of its own, however many are asked for at once.
        self.trace.renew_allowance();
        let kin = Kin::new(self, origin, direction)?;
        let candidate = self.closest_kin(&kin)?;
        if self.awaits_closer_kin(candidate, &kin)? {
            self.released(&kin)?.into_keys().for_each(|outer| self.await_step(own_stops(outer), direction));
            return self.consumer_before(self.trace.end(), &kin);
        }
        let Some(candidate) = candidate else { return Ok(None) };
        Ok(Some(self.consumer_before(candidate, &kin)?.unwrap_or(candidate)))
    }

    /// The start of the next task.
    pub fn next_node(&self, origin: Position, direction: Direction) -> Option<Position> {
        self.await_step(node_event(EventKind::NodeStart, None, None), direction);
        let (spans, ahead) = (self.trace.spans(), direction.beyond(origin, self.whole()));
        let spans = within_by(spans, &ahead, |span| span.start);
        direction
            .walk(spans.iter())
            .find(|span| is_user_task(span) && ahead.contains(&span.start))
            .map(|task| task.start)
    }

    /// Whether stepping stops at a step: at lines, or at events if no line was recorded.
    pub(super) fn is_stop(&self, step: &Step) -> bool {
        step.kind == if self.has_lines { StepKind::Line } else { StepKind::Event }
    }

    /// Whether a chunk may have a stop in one of the wanted spans.
    pub(super) fn may_stop_in(&self, chunk: Chunk<'_>, wanted: impl Fn(SpanId) -> bool) -> bool {
        let summary = chunk.summary();
        !(self.has_lines && summary.lines.is_empty()) && summary.spans.iter().copied().any(wanted)
    }

    /// The first stop among those at the lowest level that has any.
    fn closest_kin(&self, kin: &Kin<'_>) -> Result<Option<Position>> {
        let (mut best, mut levels) = (None, &kin.lineage[..]);
        while let Some(&widest) = levels.last() {
            let is_closer = |span| kin.level(span).is_some_and(|level| level < levels.len());
            let Some((position, step)) = self.find_step(
                kin.direction.beyond(best.unwrap_or(kin.origin), self.strands.extent(widest)),
                kin.direction,
                |chunk| self.may_stop_in(chunk, is_closer),
                |_, step| self.is_stop(step) && is_closer(step.span),
            )?
            else {
                break;
            };
            (best, levels) = (Some(position), &levels[..kin.level(step.span).unwrap_or(0)]);
        }
        Ok(best)
    }

    /// Whether a strand that is closer than the candidate's may still have a stop.
    fn awaits_closer_kin(&self, candidate: Option<Position>, kin: &Kin<'_>) -> Result<bool> {
        let step = candidate.filter(|_| self.is_growing).map(|it| self.trace.step(it)).transpose()?.flatten();
        let closer = step.and_then(|step| kin.level(step.span)).unwrap_or(kin.lineage.len());
        for (level, &span) in kin.lineage[..closer].iter().enumerate() {
            if self.awaits_end(Entry::Span(span), kin.origin, kin.direction)? {
                let begun = self.trace.spans().partition_point(|span| level > 0 && span.start <= kin.origin);
                self.await_step(Site::Within { span, first_branch: SpanId(begun as u32) }, kin.direction);
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The outer strands whose own stops count, each from where all that lies between has ended, runs aside.
    fn released(&self, &Kin { origin, direction, ref lineage, .. }: &Kin<'_>) -> Result<FxHashMap<SpanId, Position>> {
        let (mut released, mut after) = (FxHashMap::default(), origin);
        for (&inner, &outer) in lineage.iter().zip(&lineage[1..]) {
            let inner = self.trace.span(inner)?;
            match (inner.kind, direction.exit(inner)) {
                (SpanKind::Run, _) => {}
                (SpanKind::Thread | SpanKind::Coroutine, _) | (_, None) => break,
                (_, Some(exit)) => after = direction.further(after, exit),
            }
            released.insert(outer, after);
        }
        Ok(released)
    }

    /// An outer strand's own stop that comes before the candidate, such as the body of
    /// `for chunk in graph.stream(...)`.
    fn consumer_before(&self, candidate: Position, kin: &Kin<'_>) -> Result<Option<Position>> {
        let (origin, direction, released) = (kin.origin, kin.direction, self.released(kin)?);
        let released = |span| released.get(&self.strands.strand(span)).copied();
        let found = self.find_step(
            origin.min(candidate) + 1..origin.max(candidate),
            direction,
            |chunk| self.may_stop_in(chunk, |span| released(span).is_some()),
            |position, step| {
                self.is_stop(step) && released(step.span).is_some_and(|after| direction.is_past(position, after))
            },
        )?;
        Ok(found.map(|(position, _)| position))
    }
}

/// How closely other spans are related to the strand that is being stepped.
struct Kin<'t> {
    timeline: &'t Timeline,
    origin: Position,
    direction: Direction,
    /// The strand at level 0, its parent at level 1, and so on.
    lineage: Vec<SpanId>,
    levels: RefCell<FxHashMap<SpanId, Option<usize>>>,
}

impl<'t> Kin<'t> {
    fn new(timeline: &'t Timeline, origin: Position, direction: Direction) -> Result<Self> {
        let lineage: Vec<_> = timeline.strands.lineage(timeline.innermost(origin)?.span()).collect();
        let levels = RefCell::new(lineage.iter().copied().zip((0..).map(Some)).collect());
        Ok(Self { timeline, origin, direction, lineage, levels })
    }

    /// The level at which a span branches off the lineage; none if that branch is in mid-flight.
    fn level(&self, span: SpanId) -> Option<usize> {
        let mut levels = self.levels.borrow_mut();
        let mut unknown = Vec::new();
        let mut level = None;
        for strand in self.timeline.strands.lineage(span) {
            let Some(&known) = levels.get(&strand) else {
                unknown.push(strand);
                continue;
            };
            let is_outer = known.is_some_and(|level| level > 0 && self.lineage[level] == strand);
            let branch = unknown.last().filter(|_| is_outer);
            level = known.filter(|_| branch.is_none_or(|&branch| self.lies_ahead(branch)));
            break;
        }
        levels.extend(unknown.into_iter().map(|strand| (strand, level)));
        level
    }

    fn lies_ahead(&self, branch: SpanId) -> bool {
        let span = self.timeline.trace.span(branch).ok();
        span.and_then(|span| self.direction.entrance(span))
            .is_some_and(|entrance| self.direction.is_past(entrance, self.origin))
    }
}
