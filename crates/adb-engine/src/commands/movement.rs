//! The commands that change the position.

use adb_trace::{Position, SpanId, StepKind};

use super::count;
use crate::breakpoints::Troubles;
use crate::session::Cursor;
use crate::timeline::{Direction, Entry, Timeline};
use crate::{Error, Failure, Movement, Reason, Reply, Result, Session, Shown, Stop};

pub fn step(session: &mut Session, times: &str, direction: Direction) -> Result<Reply> {
    repeat(session, times, direction, Reason::Step, |timeline, from| timeline.step(from.position, direction))
}

pub fn next(session: &mut Session, times: &str, direction: Direction) -> Result<Reply> {
    repeat(session, times, direction, Reason::Step, |timeline, from| {
        timeline.next(from.position, from.entry, direction)
    })
}

pub fn next_node(session: &mut Session, times: &str, direction: Direction) -> Result<Reply> {
    repeat(session, times, direction, Reason::Node, |timeline, from| Ok(timeline.next_node(from.position, direction)))
}

pub fn finish(session: &mut Session, direction: Direction) -> Result<Reply> {
    let Cursor { position, entry, .. } = session.cursor;
    let target = session.timeline.finish(position, entry, direction)?;
    let mut movement = session.movement(target, direction, Reason::Finish)?;
    if direction == Direction::Forward {
        let (edge, _) = session.timeline.edge(position, entry, direction)?;
        (movement.returned, movement.raised) = session.ending(entry, edge)?;
    }
    session.arrive(movement)
}

pub fn resume(session: &mut Session, times: &str, direction: Direction) -> Result<Reply> {
    let (mut troubles, mut ids) = (Troubles::new(), Vec::new());
    let mut target = Some(session.cursor.position);
    for _ in 0..count(times)? {
        let Some(from) = target else { break };
        let hit = session.breakpoints.next_hit(&session.timeline, from, direction, &mut troubles)?;
        (target, ids) = hit.map(|hit| (Some(hit.position), hit.breakpoints)).unwrap_or_default();
    }
    let mut movement = session.movement(target, direction, Reason::Breakpoint)?;
    movement.stop.breakpoints = ids;
    movement.conditions = troubles.into_values().collect();
    session.arrive(movement)
}

pub fn to_the_edge(session: &mut Session, direction: Direction) -> Result<Reply> {
    session.arrive(session.movement(None, direction, Reason::Goto)?)
}

pub fn goto(session: &mut Session, text: &str) -> Result<Reply> {
    let end = session.timeline.trace.end();
    let position = text.strip_prefix('@').unwrap_or(text).parse().ok().filter(|&at| at <= end);
    let position = position.ok_or_else(|| Error::usage(format!("give a number from 0 to {end}")))?;
    session.arrive(session.movement(Some(position), Direction::Forward, Reason::Goto)?)
}

/// Makes one movement a number of times, or until it runs off the trace.
fn repeat(
    session: &mut Session,
    times: &str,
    direction: Direction,
    reason: Reason,
    once: impl Fn(&Timeline, Cursor) -> Result<Option<Position>>,
) -> Result<Reply> {
    let mut cursor = Some(session.cursor);
    for _ in 0..count(times)? {
        let Some(from) = cursor else { break };
        let target = once(&session.timeline, from)?;
        cursor = target.map(|position| Cursor::at(&session.timeline, position)).transpose()?;
    }
    session.arrive(session.movement(cursor.map(|cursor| cursor.position), direction, reason)?)
}

impl Session {
    /// Describes a movement to a position, or to the trace's edge. Nothing moves until it [arrives](Self::arrive).
    fn movement(&self, target: Option<Position>, direction: Direction, reason: Reason) -> Result<Movement> {
        let position = target.unwrap_or(direction.further(0, self.timeline.trace.end()));
        let (returned, raised) = self.ending(self.timeline.innermost(position)?, position)?;
        Ok(Movement { stop: self.stop(position, reason)?, returned, raised, conditions: Vec::new() })
    }

    fn arrive(&mut self, movement: Movement) -> Result<Reply> {
        self.cursor = Cursor::at(&self.timeline, movement.stop.position)?;
        Ok(Reply::Moved(movement.into()))
    }

    /// Moves to the start of a span.
    pub(super) fn enter(&mut self, span: SpanId, reason: Reason) -> Result<Stop> {
        let trace = &self.timeline.trace;
        self.go_to(trace.span(span)?.start.min(trace.end()), reason)
    }

    /// Moves to a position.
    pub(crate) fn go_to(&mut self, position: Position, reason: Reason) -> Result<Stop> {
        let stop = self.stop(position, reason)?;
        self.cursor = Cursor::at(&self.timeline, stop.position)?;
        Ok(stop)
    }

    /// What is at a position.
    pub(crate) fn stop(&self, position: Position, reason: Reason) -> Result<Stop> {
        let (timeline, trace) = (&self.timeline, &self.timeline.trace);
        let step = trace.step(position)?;
        let is_event = step.is_some_and(|step| step.kind == StepKind::Event);
        let event = if is_event { trace.event(position)? } else { None };
        let entry = timeline.innermost(position)?;
        Ok(Stop {
            reason: match step {
                Some(_) => reason,
                None if position == 0 => Reason::Start,
                None => Reason::End,
            },
            position,
            kind: event.as_ref().map(|event| event.kind.into()).or(step.map(|s| s.kind.into())),
            name: event.map(|event| event.name),
            location: self.locate(timeline.working_frame(entry, position)?.and_then(Entry::place))?,
            node: timeline.node(entry.span())?,
            task: timeline.strands.task(entry.span()).and_then(|task| self.task_number(task)),
            breakpoints: Vec::new(),
        })
    }

    /// What a frame or a span returned or raised, if it does so at this position.
    fn ending(&self, entry: Entry, position: Position) -> Result<(Option<Shown>, Option<Failure>)> {
        let trace = &self.timeline.trace;
        let place = match entry {
            Entry::Frame(place, _) => place,
            Entry::Span(span) if trace.span(span)?.end == Some(position) => {
                return Ok((self.output(span)?, self.error(span)?));
            }
            Entry::Span(_) => return Ok((None, None)),
        };
        let is_own = |step: &adb_trace::Step| step.place.is_some_and(|at| at.frame == place.frame);
        let result = || {
            let frame = trace.frame(place.frame, position)?;
            let bound = Some(frame.result()).filter(|value| **value != adb_trace::Value::Unbound);
            Ok::<_, Error>(bound.map(|value| self.heap().load(value, position)).transpose()?)
        };
        Ok(match trace.step(position)?.filter(is_own).map(|step| step.kind) {
            Some(StepKind::Return | StepKind::Yield) => (result()?.map(|it| self.show(&it, None)).transpose()?, None),
            Some(StepKind::Raise | StepKind::Unwind) => {
                (None, result()?.map(|error| self.show_exception(&error)).transpose()?)
            }
            _ => (None, None),
        })
    }

    /// What a run, a task or a call returned.
    pub(crate) fn output(&self, span: SpanId) -> Result<Option<Shown>> {
        self.show_field(self.timeline.result_event(span)?.as_ref(), "output")
    }

    /// What a run, a task or a call raised.
    pub(crate) fn error(&self, span: SpanId) -> Result<Option<Failure>> {
        self.show_error(self.timeline.end_event(span)?.as_ref())
    }
}
