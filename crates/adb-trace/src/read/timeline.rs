//! Steps and events, chunk by chunk.

use std::ops::Range;
use std::sync::Arc;

use super::database::Column;
use super::{LOOK_UP_WORK, Trace};
use crate::codec::{events, steps};
use crate::error::Fault;
use crate::{ChunkSummary, Event, ObjectId, Position, Result, Step};

/// A run of consecutive positions. Ask its summary before unpacking its steps or events.
#[derive(Clone, Copy)]
pub struct Chunk<'a> {
    trace: &'a Trace,
    index: usize,
}

impl Trace {
    /// The position after everything.
    pub fn end(&self) -> Position {
        self.catalog.end
    }

    /// The chunks that may have steps at these positions, in order.
    pub fn chunks(&self, positions: Range<Position>) -> impl DoubleEndedIterator<Item = Chunk<'_>> {
        let summaries = &self.catalog.summaries;
        let first = summaries.partition_point(|summary| summary.positions().end <= positions.start);
        let last = summaries.partition_point(|summary| summary.first_position < positions.end);
        (first..last).map(|index| Chunk { trace: self, index })
    }

    /// The step at a position; none at the start and the end.
    pub fn step(&self, position: Position) -> Result<Option<Step>> {
        let Some(chunk) = self.chunk_with(position) else { return Ok(None) };
        self.spend(LOOK_UP_WORK)?;
        Ok(chunk.cached_steps()?.get((position - chunk.summary().first_position) as usize).copied())
    }

    /// The event at a position, if the step there is one.
    pub fn event(&self, position: Position) -> Result<Option<Event>> {
        let Some(chunk) = self.chunk_with(position) else { return Ok(None) };
        let events = chunk.cached_events()?;
        let event = events.binary_search_by_key(&position, |event| event.position).ok().map(|index| &events[index]);
        self.spend(LOOK_UP_WORK + event.map_or(0, events::footprint))?;
        Ok(event.cloned())
    }

    /// How many line steps there are.
    pub fn line_steps(&self) -> u64 {
        self.catalog.summaries.iter().flat_map(|summary| &summary.lines).map(|&(_, _, count)| u64::from(count)).sum()
    }

    /// How many objects, frames and long texts there are, short of those that the last chunk adds.
    pub fn objects_before_last_chunk(&self) -> u64 {
        self.catalog.summaries.last().map_or(0, |last| last.first_object.0)
    }

    fn chunk_with(&self, position: Position) -> Option<Chunk<'_>> {
        let index = self.catalog.chunk_at(position).filter(|_| position < self.end())?;
        Some(Chunk { trace: self, index })
    }
}

impl<'a> Chunk<'a> {
    /// Its index entry.
    pub fn summary(self) -> &'a ChunkSummary {
        &self.trace.catalog.summaries[self.index]
    }

    /// Whether a frame can have steps in it.
    pub fn may_have_frame(self, frame: ObjectId) -> bool {
        self.summary().frames.binary_search(&frame).is_ok()
            || self.trace.catalog.first_chunk_of(frame) == Some(self.index)
    }

    /// Its steps, one for each of its positions.
    pub fn steps(self) -> Result<Arc<[Step]>> {
        self.trace.spend(LOOK_UP_WORK + self.summary().steps as usize)?;
        self.cached_steps()
    }

    /// Its events, in order.
    pub fn events(self) -> Result<Arc<[Event]>> {
        let events = self.cached_events()?;
        self.trace.spend(LOOK_UP_WORK + events.len())?;
        Ok(events)
    }

    fn cached_steps(self) -> Result<Arc<[Step]>> {
        if let Some(steps) = self.trace.steps.borrow_mut().get(&self.index) {
            return Ok(steps.clone());
        }
        let count = self.summary().steps as usize;
        let steps: Arc<[Step]> = self.decode(Column::Steps, |bytes| steps::decode(bytes, count))?.into();
        self.trace.spend(size_of_val(&*steps))?;
        self.trace.steps.borrow_mut().put(self.index, steps.clone(), size_of_val(&*steps));
        Ok(steps)
    }

    fn cached_events(self) -> Result<Arc<[Event]>> {
        if self.summary().events.is_empty() {
            return Ok(Arc::default());
        }
        if let Some(events) = self.trace.events.borrow_mut().get(&self.index) {
            return Ok(events.clone());
        }
        let positions = self.summary().positions();
        let (events, length) =
            self.decode(Column::Events, |bytes| Ok((events::decode(bytes, positions)?, bytes.len())))?;
        let size = length + events.iter().map(events::footprint).sum::<usize>();
        self.trace.spend(size)?;
        let events: Arc<[Event]> = events.into();
        self.trace.events.borrow_mut().put(self.index, events.clone(), size);
        Ok(events)
    }

    pub(super) fn at(trace: &'a Trace, index: usize) -> Self {
        Self { trace, index }
    }

    pub(super) fn decode<T>(self, column: Column, decode: impl FnOnce(&[u8]) -> Result<T, Fault>) -> Result<T> {
        let bytes = self.trace.database.column(self.index, self.summary(), column);
        bytes.and_then(|bytes| decode(&bytes)).map_err(|fault| self.trace.blame(fault))
    }
}
