//! Searching a trace in either direction, unpacking only the chunks whose summaries match.

mod frames;
mod growth;
mod stack;
mod stepping;
mod strands;
mod uncaught;

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use adb_link::Site;
use adb_trace::{Chunk, Event, EventKind, Position, Step, Trace};
use rustc_hash::FxHashMap;

pub use self::growth::node_event;
pub use self::stack::Entry;
pub use self::strands::Strands;
pub use self::uncaught::{Uncaught, is_any};
use crate::{Error, Result};

/// What it costs to ask a chunk's summary, apart from its list of spans.
const SUMMARY_WORK: usize = 32;

/// Which way time runs. Every movement is written once, for both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Backward,
}

impl Direction {
    pub fn reversed(self) -> Self {
        match self {
            Self::Forward => Self::Backward,
            Self::Backward => Self::Forward,
        }
    }

    /// The part of `within` that lies past a position.
    pub fn beyond(self, position: Position, within: Range<Position>) -> Range<Position> {
        match self {
            Self::Forward => within.start.max(position.saturating_add(1))..within.end,
            Self::Backward => within.start..within.end.min(position),
        }
    }

    /// Whether `position` is reached after `other`.
    pub fn is_past(self, position: Position, other: Position) -> bool {
        match self {
            Self::Forward => position > other,
            Self::Backward => position < other,
        }
    }

    /// Whichever of two positions is reached last.
    pub fn further(self, a: Position, b: Position) -> Position {
        if self.is_past(a, b) { a } else { b }
    }

    /// Goes through ascending items in the order in which they are reached.
    pub fn walk<I: DoubleEndedIterator>(self, mut items: I) -> impl Iterator<Item = I::Item> {
        std::iter::from_fn(move || match self {
            Self::Forward => items.next(),
            Self::Backward => items.next_back(),
        })
    }
}

/// A trace, with what is worked out once from its index.
pub struct Timeline {
    pub trace: Trace,
    pub strands: Strands,
    /// Whether any line of user code was recorded.
    pub has_lines: bool,
    /// Whether a program may yet add to the trace.
    pub is_growing: bool,
    /// The steps to come that would settle a movement.
    awaited: RefCell<Vec<Site>>,
    /// Set from outside to stop a long search.
    pub interrupted: Arc<AtomicBool>,
    /// How far a long search has come, for the outside to show.
    pub reached: Arc<AtomicU64>,
    /// For each kind of event, the positions of the chunks that have one.
    event_chunks: FxHashMap<EventKind, Vec<Range<Position>>>,
}

impl Timeline {
    pub fn new(trace: Trace) -> Result<Self> {
        let mut event_chunks = FxHashMap::<_, Vec<_>>::default();
        for summary in trace.chunks(0..trace.end()).map(Chunk::summary) {
            for (kind, _) in &summary.events {
                event_chunks.entry(*kind).or_default().push(summary.positions());
            }
        }
        let (strands, has_lines) = (Strands::new(&trace)?, trace.line_steps() > 0);
        let (is_growing, awaited, interrupted, reached) = Default::default();
        Ok(Self { trace, strands, has_lines, is_growing, awaited, interrupted, reached, event_chunks })
    }

    /// Every position that has a step.
    pub fn whole(&self) -> Range<Position> {
        1..self.trace.end()
    }

    /// Forgets an earlier interruption, and the work that earlier requests did.
    pub fn begin_request(&self) {
        self.interrupted.store(false, Ordering::Relaxed);
        self.reached.store(0, Ordering::Relaxed);
        self.trace.renew_allowance();
    }

    pub fn check_interrupt(&self) -> Result<()> {
        if self.interrupted.load(Ordering::Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
    }

    /// Tells how far a search has come, and ends it if it was interrupted.
    pub fn pass(&self, position: Position) -> Result<()> {
        self.reached.store(position, Ordering::Relaxed);
        self.check_interrupt()
    }

    /// The first step that passes a test, looking only into the chunks that `may_have` one.
    pub fn find_step(
        &self,
        within: Range<Position>,
        direction: Direction,
        may_have: impl Fn(Chunk<'_>) -> bool,
        test: impl Fn(Position, &Step) -> bool,
    ) -> Result<Option<(Position, Step)>> {
        for chunk in direction.walk(self.trace.chunks(within.clone())) {
            self.pass(chunk.summary().first_position)?;
            self.trace.spend(SUMMARY_WORK + chunk.summary().spans.len())?;
            if !may_have(chunk) {
                continue;
            }
            let (steps, all) = (chunk.steps()?, chunk.summary().positions());
            let found = direction
                .walk(within.start.max(all.start)..within.end.min(all.end))
                .filter_map(|at| Some((at, *steps.get((at - all.start) as usize)?)))
                .find(|(position, step)| test(*position, step));
            if found.is_some() {
                return Ok(found);
            }
        }
        Ok(None)
    }

    /// The last event of a kind that passes a test.
    pub fn last_event(
        &self,
        kind: EventKind,
        within: Range<Position>,
        test: impl Fn(&Event) -> bool,
    ) -> Result<Option<Event>> {
        let chunks = self.event_chunks.get(&kind).map_or(&[][..], Vec::as_slice);
        let chunks = chunks[..chunks.partition_point(|chunk| chunk.start < within.end)].iter();
        let chunks = chunks.rev().take_while(|chunk| chunk.end > within.start);
        for chunk in chunks.flat_map(|positions| self.trace.chunks(positions.clone())) {
            self.check_interrupt()?;
            let events = chunk.events()?;
            let earlier = &events[..events.partition_point(|event| event.position < within.end)];
            let mut candidates = earlier.iter().rev().take_while(|e| e.position >= within.start);
            if let Some(event) = candidates.find(|event| event.kind == kind && test(event)) {
                return Ok(Some(event.clone()));
            }
        }
        Ok(None)
    }

    /// The events of the wanted kinds, in order.
    pub fn events(
        &self,
        within: Range<Position>,
        wanted: impl Fn(EventKind) -> bool + Copy,
    ) -> impl Iterator<Item = Result<Event>> {
        self.trace
            .chunks(within.clone())
            .filter(move |chunk| chunk.summary().events.iter().any(|&(kind, _)| wanted(kind)))
            .flat_map(move |chunk| match self.pass(chunk.summary().first_position).and_then(|()| Ok(chunk.events()?)) {
                Ok(events) => (events.iter())
                    .filter(|event| wanted(event.kind) && within.contains(&event.position))
                    .map(|event| Ok(event.clone()))
                    .collect(),
                Err(error) => vec![Err(error)],
            })
    }
}
