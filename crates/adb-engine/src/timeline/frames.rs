//! `next` and `finish`: staying in a frame, and leaving it for its caller.

use adb_link::Site;
use adb_trace::{ObjectId, Place, Position, SpanId, SpanKind, Step, StepKind, Value};
use rustc_hash::FxHashSet;

use super::growth::own_stops;
use super::{Direction, Entry, Timeline};
use crate::Result;

/// What to do on reaching the top of a task or a run.
#[derive(Clone, Copy, PartialEq, Eq)]
enum AtTheTop {
    /// Go on as `step` would, to a router or to the next node.
    Step,
    /// Go on to the code that invoked the graph.
    Cross,
}

impl Timeline {
    /// Where `next` goes from a level of the stack, unless it runs off the trace.
    pub fn next(&self, origin: Position, entry: Entry, direction: Direction) -> Result<Option<Position>> {
        self.trace.renew_allowance();
        if !self.has_lines {
            return self.next_event(origin, entry.span(), direction);
        }
        let Some(frame @ Entry::Frame(place, _)) = self.working_frame(entry, origin)? else {
            return self.step(origin, direction);
        };
        match self.line_of(place.frame, origin, direction)? {
            Some(line) => Ok(Some(line)),
            None => self.leave(origin, frame, direction, AtTheTop::Step),
        }
    }

    /// Where `finish` goes from a level of the stack, unless it runs off the trace.
    pub fn finish(&self, origin: Position, entry: Entry, direction: Direction) -> Result<Option<Position>> {
        if entry == Entry::Span(SpanId::PROCESS) {
            return Ok(None);
        }
        if !self.has_lines {
            let (edge, _) = self.edge(origin, entry, direction)?;
            return match self.awaits_end(entry, edge, direction)? {
                true => Ok(None),
                false if edge == origin => self.step(origin, direction),
                false => Ok(Some(edge)),
            };
        }
        let leaves_a_span = direction == Direction::Forward && entry.place().is_none();
        self.leave(origin, entry, direction, if leaves_a_span { AtTheTop::Step } else { AtTheTop::Cross })
    }

    /// A level's last step in a direction, or `from` if that is further, with the level as it is there.
    /// A generator is left at a `yield`, and entered where it goes on from one.
    pub fn edge(&self, from: Position, entry: Entry, direction: Direction) -> Result<(Position, Entry)> {
        let ahead = direction.beyond(from, self.whole());
        let edge = match entry {
            Entry::Frame(place, _) => self.frame_edge(place, from, direction)?.map(|(at, step)| (at, step.into())),
            Entry::Span(span) => {
                let exit = direction.exit(self.trace.span(span)?);
                exit.filter(|exit| ahead.contains(exit)).map(|exit| (exit, entry))
            }
        };
        Ok(edge.unwrap_or((from, entry)))
    }

    fn frame_edge(&self, place: Place, from: Position, direction: Direction) -> Result<Option<(Position, Step)>> {
        let (frame, may_yield) = (place.frame, !self.trace.code(place.code)?.never_yields);
        let find = |within, direction, kind: Option<StepKind>| {
            let is_wanted = |_, step: &Step| is_in(step, frame) && kind.is_none_or(|kind| step.kind == kind);
            self.find_step(within, direction, |chunk| chunk.may_have_frame(frame), is_wanted)
        };
        let ahead = direction.beyond(from, self.whole());
        // Going forward, `from` itself may be the `yield`.
        let mut unsearched = if direction == Direction::Forward { from..ahead.end } else { ahead.clone() };
        while may_yield && let Some((position, step)) = find(unsearched.clone(), direction, Some(StepKind::Yield))? {
            // An `await` has no result, and is no way out.
            if *self.trace.frame(frame, position)?.result() == Value::Unbound {
                unsearched = direction.beyond(position, unsearched);
            } else if direction == Direction::Forward {
                return Ok(Some((position, step)));
            } else {
                return find(position + 1..from + 1, Direction::Forward, None);
            }
        }
        find(ahead, direction.reversed(), None)
    }

    /// The first line past a level's edge in the nearest frame around it that has one.
    fn leave(
        &self,
        mut from: Position,
        mut entry: Entry,
        direction: Direction,
        at_the_top: AtTheTop,
    ) -> Result<Option<Position>> {
        let mut seen = FxHashSet::default();
        loop {
            (from, entry) = self.edge(from, entry, direction)?;
            if self.awaits_end(entry, from, direction)? {
                return Ok(None);
            }
            let outer = self.outer(entry, from)?;
            for level in [Some(entry), outer] {
                if let Some(Entry::Span(span)) = level
                    && at_the_top == AtTheTop::Step
                    && self.is_scheduler(span)?
                {
                    return self.step(from, direction);
                }
            }
            let Some(outer) = outer else { return Ok(None) };
            // Whatever started a thread or a task may have gone on before that began.
            if let (Entry::Span(span), Direction::Backward) = (entry, direction)
                && let Some(call) = self.trace.span(span)?.called_at.filter(|call| (1..from).contains(call))
            {
                return Ok(Some(call));
            }
            if let Some(place) = outer.place() {
                if let Some(line) = self.line_of(place.frame, from, direction)? {
                    return Ok(Some(line));
                }
                if !seen.insert(place.frame) {
                    return self.step(from, direction);
                }
            }
            entry = outer;
        }
    }

    fn line_of(&self, frame: ObjectId, from: Position, direction: Direction) -> Result<Option<Position>> {
        self.await_step(Site::LineOf(frame), direction);
        let found = self.find_step(
            direction.beyond(from, self.whole()),
            direction,
            |chunk| chunk.may_have_frame(frame),
            |_, step| step.kind == StepKind::Line && is_in(step, frame),
        )?;
        Ok(found.map(|(position, _)| position))
    }

    /// `next` without lines: a task's or a call's own events, passing over the calls that it makes.
    fn next_event(&self, origin: Position, span: SpanId, direction: Direction) -> Result<Option<Position>> {
        let strand = self.strands.strand(span);
        let is_own = |span| self.strands.strand(span) == strand;
        if !matches!(self.trace.span(strand)?.kind, SpanKind::Process | SpanKind::Run) {
            self.await_step(own_stops(strand), direction);
            let found = self.find_step(
                direction.beyond(origin, self.strands.extent(strand)),
                direction,
                |chunk| self.may_stop_in(chunk, is_own),
                |_, step| self.is_stop(step) && is_own(step.span),
            )?;
            if found.is_some() || self.awaits_end(Entry::Span(strand), origin, direction)? {
                return Ok(found.map(|(position, _)| position));
            }
        }
        self.step(origin, direction)
    }
}

fn is_in(step: &Step, frame: ObjectId) -> bool {
    step.place.is_some_and(|place| place.frame == frame)
}
