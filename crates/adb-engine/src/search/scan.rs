//! The pass that finds where a match appears.
//!
//! LangGraph hands each value on through many events, and a state or a history holds it at every step after. So an
//! appearance is a matching value that is new, or that code or a call has just taken in; or the first time that a
//! state, or the prompts or the results of one name, hold any.

use std::collections::HashMap;

use adb_expr::{Datum, Doubt, Heap};
use adb_trace::{Event, EventKind, Position, SpanId, Value};
use rustc_hash::FxHashSet;

use super::Pattern;
use super::holders::{holder_of, payload};
use super::matches::{Hit, Matches};
use crate::scope::field;
use crate::timeline::Timeline;
use crate::{Excerpt, Holder, Result};

/// Where a match appears, and what is known of it from the pass.
pub struct Sighting {
    pub position: Position,
    pub clue: Clue,
}

pub enum Clue {
    /// An object has taken it in.
    Owned(Hit),
    /// It is somewhere in the event's fields.
    InEvent,
    /// It is in a text that was put together from the event, and perhaps from earlier ones.
    Written(Box<(Excerpt, Option<Doubt>)>),
}

/// The outcome of a search.
pub struct Search<'a> {
    pub(super) timeline: &'a Timeline,
    pub(super) matches: Matches<'a>,
    /// In order, and one to a position.
    pub(super) sightings: Vec<Sighting>,
    /// The kinds of event that have had a match, by their name and their node.
    told: FxHashSet<(EventKind, String, Option<String>)>,
    /// The end of each stream of text so far, by its name or its span.
    streams: HashMap<(String, Option<SpanId>), Vec<u8>>,
}

impl<'a> Search<'a> {
    pub fn run(timeline: &'a Timeline, pattern: &'a Pattern) -> Result<Self> {
        let (matches, (sightings, told, streams)) = (Matches::new(&timeline.trace, pattern), Default::default());
        let mut search = Self { timeline, matches, sightings, told, streams };
        let mut events = timeline.events(timeline.whole(), |_| true).peekable();
        // Settles a position once all its records have been read, and then those with events up to the next.
        let mut advance = |search: &mut Self, from: Position, to: Position| {
            timeline.pass(from)?;
            let mut hit = search.matches.settle(from)?;
            while let Some(event) = events.next_if(|event| !event.as_ref().is_ok_and(|event| event.position >= to)) {
                let event = event?;
                let own = hit.take_if(|_| event.position == from);
                search.add(from, hit.take().map(Clue::Owned));
                let clue = search.examine(&event, own)?;
                search.add(event.position, clue);
            }
            search.add(from, hit.map(Clue::Owned));
            Ok::<_, crate::Error>(())
        };
        let mut current = 0;
        timeline.trace.visit_additions(|position, object, addition| {
            if position > current {
                advance(&mut search, std::mem::replace(&mut current, position), position)?;
            }
            search.matches.add(object, addition)
        })?;
        advance(&mut search, current, Position::MAX)?;
        Ok(search)
    }

    /// The positions of the appearances, in order.
    pub fn positions(&self) -> impl ExactSizeIterator<Item = Position> + DoubleEndedIterator {
        self.sightings.iter().map(|sighting| sighting.position)
    }

    /// Why the program may have had a match that the trace lacks.
    pub fn unsearched(&self) -> Option<Doubt> {
        let metadata = self.timeline.trace.metadata();
        let is_redacted = metadata.dropped.messages || metadata.redactions.is_some_and(|secrets| secrets > 0);
        self.matches.has_cut_texts.then_some(Doubt::Cut).or(is_redacted.then_some(Doubt::Redacted))
    }

    fn add(&mut self, position: Position, clue: Option<Clue>) {
        let position = position.min(self.timeline.trace.end());
        self.sightings.extend(clue.map(|clue| Sighting { position, clue }));
    }

    fn examine(&mut self, event: &Event, hit: Option<Hit>) -> Result<Option<Clue>> {
        let (mut is_new, mut is_direct, mut may_hold) = (hit.as_ref().is_some_and(|hit| hit.is_new), false, false);
        for (name, value) in payload(event) {
            let is_telling = holder_of(event, name).0 != Holder::Event;
            is_new |= self.matches.is_new(value);
            is_direct |= is_telling && self.matches.is_match(value);
            may_hold |= is_telling && matches!(value, Value::Object(id) if self.matches.is_carrier(*id));
        }
        if let Some(written) = self.written(event)? {
            return Ok(Some(Clue::Written(written.into())));
        }
        if !(is_new || is_direct || may_hold) {
            return Ok(None);
        }
        let kind = (event.kind, event.name.clone(), self.timeline.node(event.span)?);
        let is_taken_in = (is_direct || hit.is_some()) && event.kind != EventKind::Checkpoint;
        if !(is_new || is_taken_in || !self.told.contains(&kind) && self.is_in_event(event)?) {
            return Ok(None);
        }
        self.told.insert(kind);
        // A graph's own chain begins just before its run, with the same input.
        if event.kind == EventKind::RunStart
            && let Some(last) = self.sightings.last().map(|last| last.position).filter(|at| at + 1 == event.position)
            && self.timeline.trace.event(last)?.is_some_and(|last| last.kind == EventKind::ChainStart)
        {
            self.sightings.pop();
        }
        Ok(Some(hit.map_or(Clue::InEvent, Clue::Owned)))
    }

    /// The match that an event completes in a stream of text, or has in its formatted message.
    fn written(&mut self, event: &Event) -> Result<Option<(Excerpt, Option<Doubt>)>> {
        let (trace, heap) = (&self.timeline.trace, &Heap::new(&self.timeline.trace));
        let value = |name| Ok::<_, crate::Error>(field(heap, event, name, 0)?.unwrap_or(Datum::None));
        let (text, span) = match event.kind {
            EventKind::Output => (heap.as_text(&value("text")?)?, None),
            EventKind::LlmToken => (heap.as_text(&value("token")?)?, Some(event.span)),
            EventKind::CustomStream => (heap.as_text(&value("data")?)?, Some(event.span)),
            // Arguments that do not fit are still searched one by one.
            EventKind::Log => (heap.percent_format(&value("msg")?, &value("args")?).ok(), Some(event.span)),
            _ => return Ok(None),
        };
        let Some(text) = text else { return Ok(None) };
        let end = self.streams.entry((event.name.clone(), span)).or_default();
        if event.kind == EventKind::Log {
            end.clear();
        }
        trace.spend(end.len() + text.len())?;
        let doubt = heap.doubt().or(trace.metadata().is_redacted(end).then_some(Doubt::Redacted));
        Ok(self.matches.pattern.extend(end, text.as_bytes()).map(|excerpt| (excerpt, doubt)))
    }
}
