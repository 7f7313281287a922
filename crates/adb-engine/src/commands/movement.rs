//! The commands that change the position.

use adb_trace::{EventKind, Position, SpanId, StepKind};

use super::{count, parse_position};
use crate::breakpoints::{Breakpoint, Met, Passage};
use crate::goals::{Goal, Stride};
use crate::scope::View;
use crate::timeline::{Direction, Entry};
use crate::{BreakpointId, Error, Failure, Movement, Reason, Reply, Result, Session, Shown, Stop};

pub fn stride(session: &mut Session, stride: Stride, times: &str, direction: Direction) -> Result<Reply> {
    seek(session, Goal::Strides { stride, from: session.starting_point()?, times: count(times)? }, direction)
}

pub fn finish(session: &mut Session, direction: Direction) -> Result<Reply> {
    seek(session, Goal::Exit(session.starting_point()?), direction)
}

pub fn resume(session: &mut Session, times: &str, direction: Direction) -> Result<Reply> {
    if let Some(reply) = session.live.as_mut().and_then(|live| live.claim(direction)) {
        return Ok(reply);
    }
    session.load_marks()?;
    let (heeded, times) = (session.breakpoints.all.iter_mut().filter(|breakpoint| breakpoint.enabled), count(times)?);
    let (target, met) = Passage::new(&session.timeline, direction, heeded).run(session.cursor.position, times)?;
    if target.is_none() && session.timeline.is_open(direction) {
        return session.pursue(Goal::Hits(times - met.stops), met.conditions);
    }
    let movement = session.movement_to_hit(target, &met.stoppers, direction)?;
    session.arrive(movement.having_met(met))
}

pub fn until(session: &mut Session, text: &str, direction: Direction) -> Result<Reply> {
    if text.is_empty() {
        return Err(Error::usage("the place is missing"));
    }
    let goal = Goal::Place { place: session.goal(text)?.into(), from: session.cursor.position, troubles: Vec::new() };
    seek(session, goal, direction)
}

pub fn to_the_edge(session: &mut Session, direction: Direction) -> Result<Reply> {
    let present = session.timeline.is_open(direction).then(|| session.timeline.present());
    session.arrive(session.movement(present, direction, Reason::Present)?)
}

pub fn goto(session: &mut Session, text: &str) -> Result<Reply> {
    let end = session.timeline.trace.end();
    let position = parse_position(text).filter(|&at| at <= end);
    let position = position.ok_or_else(|| Error::usage(format!("give a number from 0 to {end}")))?;
    let position = if session.timeline.is_growing { position.min(session.timeline.present()) } else { position };
    session.arrive(session.movement(Some(position), Direction::Forward, Reason::Goto)?)
}

/// Goes to a goal. If the trace does not have it, the program runs on to it, or else this goes to the trace's edge.
fn seek(session: &mut Session, mut goal: Goal, direction: Direction) -> Result<Reply> {
    let movement = match session.approach(&mut goal, direction)? {
        Some(movement) => movement,
        None if session.timeline.is_open(direction) => return session.pursue(goal, Vec::new()),
        None => session.overshoot(goal, direction)?,
    };
    session.walk(movement, session.cursor.position, direction)
}

impl Movement {
    fn having_met(mut self, Met { logs, logs_omitted, conditions, .. }: Met) -> Self {
        self.conditions.extend(conditions);
        Self { logs, logs_omitted, ..self }
    }
}

impl Session {
    /// Describes a movement to a position, or to the trace's edge. Nothing moves until it [arrives](Self::arrive).
    pub(crate) fn movement(&self, target: Option<Position>, direction: Direction, reason: Reason) -> Result<Movement> {
        let position = target.unwrap_or(direction.further(0, self.timeline.trace.end()));
        let (returned, raised) = self.ending(self.timeline.innermost(position)?, position)?;
        let (stop, (conditions, hits, logs, logs_omitted, chat, program)) =
            (self.stop(position, reason)?, <_>::default());
        Ok(Movement { stop, returned, raised, conditions, hits, logs, logs_omitted, chat, program })
    }

    /// The same, with what the breakpoints that stopped it have to say.
    pub(crate) fn movement_to_hit(
        &self,
        target: Option<Position>,
        stoppers: &[BreakpointId],
        direction: Direction,
    ) -> Result<Movement> {
        let mut movement = self.movement(target, direction, Reason::Breakpoint)?;
        movement.stop.breakpoints = stoppers.into();
        for Breakpoint { trigger, .. } in self.breakpoints.all.iter().filter(|it| stoppers.contains(&it.id)) {
            movement.hits.push(self.happening(trigger, movement.stop.position, trigger.values_at_a_stop())?);
        }
        Ok(movement)
    }

    /// Arrives with the messages that lie on the way from a position.
    pub(crate) fn walk(&mut self, movement: Movement, origin: Position, direction: Direction) -> Result<Reply> {
        let passage = Passage::new(&self.timeline, direction, self.breakpoints.loggers());
        let met = passage.cross(origin, movement.stop.position)?;
        self.arrive(movement.having_met(met))
    }

    fn arrive(&mut self, movement: Movement) -> Result<Reply> {
        Ok(Reply::Moved(Movement { stop: self.settle(movement.stop)?, program: self.program(), ..movement }.into()))
    }

    /// Moves to a stop, and adds the watches to it. Nothing changes if that fails.
    fn settle(&mut self, stop: Stop) -> Result<Stop> {
        let cursor = self.cursor_at(stop.position)?;
        let mut watches = Vec::new();
        if !self.watches.are_on_request {
            self.watches.all = self.watches_at(View::new(&self.timeline, cursor.position, cursor.entry))?;
            watches = self.watches.rows();
        }
        if cursor.position != self.cursor.position {
            self.previous = Some(self.cursor);
        }
        self.cursor = cursor;
        self.live.iter_mut().for_each(|live| live.forget_unclaimed());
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
            tense: self.tense(position),
        })
    }

    /// What a frame or a span returned or raised, if it does so at this position.
    pub(crate) fn ending(&self, entry: Entry, position: Position) -> Result<(Option<Shown>, Option<Failure>)> {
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
