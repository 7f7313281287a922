//! The commands that change the position.

use adb_trace::{EventKind, Position, SpanId, StepKind};

use super::count;
use crate::breakpoints::{Met, Passage};
use crate::scope::View;
use crate::session::Cursor;
use crate::timeline::{Direction, Entry, Timeline};
use crate::{Error, Failure, Movement, Reason, Reply, Result, Session, Shown, Stop, Trigger};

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
    session.walk(movement, direction)
}

pub fn resume(session: &mut Session, times: &str, direction: Direction) -> Result<Reply> {
    session.load_marks()?;
    let heeded = session.breakpoints.all.iter_mut().filter(|breakpoint| breakpoint.enabled);
    let (target, met) =
        Passage::new(&session.timeline, direction, heeded).run(session.cursor.position, count(times)?)?;
    let mut movement = session.movement(target, direction, Reason::Breakpoint)?;
    movement.stop.breakpoints.clone_from(&met.stoppers);
    let stoppers = session.breakpoints.all.iter().filter(|it| movement.stop.breakpoints.contains(&it.id));
    let triggers = Vec::from_iter(stoppers.map(|breakpoint| &breakpoint.trigger));
    session.arrive(session.telling_of(movement, met, &triggers)?)
}

pub fn until(session: &mut Session, text: &str, direction: Direction) -> Result<Reply> {
    if text.is_empty() {
        return Err(Error::usage("the place is missing"));
    }
    let mut goal = session.goal(text)?;
    let passage = Passage::new(&session.timeline, direction, session.breakpoints.loggers().chain([&mut goal]));
    let (target, met) = passage.run(session.cursor.position, 1)?;
    let movement = session.movement(target, direction, Reason::Until)?;
    session.arrive(session.telling_of(movement, met, target.and(Some(&goal.trigger)).as_slice())?)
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
    session.walk(session.movement(cursor.map(|cursor| cursor.position), direction, reason)?, direction)
}

impl Session {
    /// Describes a movement to a position, or to the trace's edge. Nothing moves until it [arrives](Self::arrive).
    fn movement(&self, target: Option<Position>, direction: Direction, reason: Reason) -> Result<Movement> {
        let position = target.unwrap_or(direction.further(0, self.timeline.trace.end()));
        let (returned, raised) = self.ending(self.timeline.innermost(position)?, position)?;
        let (conditions, hits, logs, logs_omitted) = Default::default();
        Ok(Movement { stop: self.stop(position, reason)?, returned, raised, conditions, hits, logs, logs_omitted })
    }

    /// Adds what a movement met on its way, and what the breakpoints that stopped it have to say.
    fn telling_of(&self, movement: Movement, met: Met, triggers: &[&Trigger]) -> Result<Movement> {
        let hits = triggers.iter().map(|it| self.happening(it, movement.stop.position, it.values_at_a_stop()));
        let Met { logs, logs_omitted, conditions, .. } = met;
        Ok(Movement { hits: hits.collect::<Result<_>>()?, logs, logs_omitted, conditions, ..movement })
    }

    /// Arrives with the messages that lie on the way.
    fn walk(&mut self, movement: Movement, direction: Direction) -> Result<Reply> {
        let passage = Passage::new(&self.timeline, direction, self.breakpoints.loggers());
        let met = passage.cross(self.cursor.position, movement.stop.position)?;
        self.arrive(self.telling_of(movement, met, &[])?)
    }

    fn arrive(&mut self, movement: Movement) -> Result<Reply> {
        Ok(Reply::Moved(Movement { stop: self.settle(movement.stop)?, ..movement }.into()))
    }

    /// Moves to a stop, and adds the watches to it. Nothing changes if that fails.
    fn settle(&mut self, stop: Stop) -> Result<Stop> {
        let cursor = Cursor::at(&self.timeline, stop.position)?;
        let mut watches = Vec::new();
        if !self.watches.are_on_request {
            self.watches.all = self.watches_at(View::new(&self.timeline, cursor.position, cursor.entry))?;
            watches = self.watches.rows();
        }
        if cursor.position != self.cursor.position {
            self.previous = Some(self.cursor);
        }
        self.cursor = cursor;
        Ok(Stop { watches, ..stop })
    }

    /// Moves to the start of a span.
    pub(super) fn enter(&mut self, span: SpanId, reason: Reason) -> Result<Stop> {
        let trace = &self.timeline.trace;
        self.go_to(trace.span(span)?.start.min(trace.end()), reason)
    }

    /// Moves to a position.
    pub(crate) fn go_to(&mut self, position: Position, reason: Reason) -> Result<Stop> {
        self.settle(self.stop(position, reason)?)
    }

    /// What is at a position.
    pub(crate) fn stop(&self, position: Position, reason: Reason) -> Result<Stop> {
        let (timeline, trace) = (&self.timeline, &self.timeline.trace);
        let step = trace.step(position)?;
        let is_event = step.is_some_and(|step| step.kind == StepKind::Event);
        let event = if is_event { trace.event(position)? } else { None };
        let entry = timeline.innermost(position)?;
        let location = match (timeline.working_frame(entry, position)?.and_then(Entry::place), &event) {
            (None, Some(mark)) if mark.kind == EventKind::Mark => self.locate_mark(mark)?,
            (place, _) => self.locate(place)?,
        };
        Ok(Stop {
            reason: match step {
                Some(_) => reason,
                None if position == 0 => Reason::Start,
                None => Reason::End,
            },
            position,
            kind: event.as_ref().map(|event| event.kind.into()).or(step.map(|s| s.kind.into())),
            name: event.map(|event| event.name),
            location,
            node: timeline.node(entry.span())?,
            task: timeline.strands.task(entry.span()).and_then(|task| self.task_number(task)),
            breakpoints: Vec::new(),
            watches: Vec::new(),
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
            Entry::Span(_) => {
                let retry = trace.event(position)?.filter(|event| event.kind == EventKind::NodeRetry);
                return Ok((None, self.show_error(retry.as_ref())?));
            }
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
