//! The heap as it is stored, for making a copy of it.

use std::ops::Range;
use std::sync::Arc;

use super::heap::HeapChunk;
use super::{LOOK_UP_WORK, Trace};
use crate::codec::heap::{Body, Record};
use crate::{Bytes, ObjectId, Position, Result, TextKind, Value};

/// A place among all the heap's records, which only moves forward.
pub(crate) struct Records<'t> {
    trace: &'t Trace,
    later_chunks: Range<usize>,
    chunk: Option<Arc<HeapChunk>>,
    next: usize,
}

impl Records<'_> {
    /// Visits the records that hold from a position on or from an earlier one, each with its values.
    pub fn until(&mut self, position: Position, mut visit: impl FnMut(&Record, &[Value]) -> Result<()>) -> Result<()> {
        loop {
            if let Some(chunk) = &self.chunk {
                for record in &chunk.decoded.records[self.next..] {
                    match &record.body {
                        _ if record.position > position => return Ok(()),
                        Body::Snapshot { values, .. } | Body::Derived { values, .. } | Body::Splice { values, .. } => {
                            visit(record, chunk.values(values))?;
                        }
                        _ => visit(record, &[])?,
                    }
                    self.next += 1;
                }
            }
            let Some(index) = self.later_chunks.next() else { return Ok(()) };
            (self.chunk, self.next) = (Some(self.trace.heap_chunk(index)?), 0);
        }
    }
}

impl Trace {
    /// Begins one more pass through all the chunks, which is a request of its own and no reason to cache more of them.
    pub(crate) fn begin_pass(&self) {
        self.renew_allowance();
        self.heap.borrow_mut().forget_decoded();
    }

    pub(crate) fn records(&self) -> Records<'_> {
        Records { trace: self, later_chunks: 0..self.catalog.summaries.len(), chunk: None, next: 0 }
    }

    /// The text that a long text continues, if any, with its kind and what it adds.
    pub(crate) fn continuation(&self, id: ObjectId) -> Result<Option<(ObjectId, TextKind, Bytes)>> {
        let chunk = self.heap_chunk(self.catalog.first_chunk_of(id).ok_or_else(|| self.missing(id))?)?;
        let Some((_, Body::Text { base: Some(base), kind, tail })) = chunk.about(id, 0..usize::MAX).next() else {
            return Ok(None);
        };
        self.spend(LOOK_UP_WORK + tail.len())?;
        Ok(Some((*base, *kind, tail.clone())))
    }

    /// The uncertain intervals of an object that are in the index, and not among the records.
    pub(crate) fn long_doubts(&self, id: ObjectId) -> impl Iterator<Item = Range<Position>> {
        self.catalog.doubts.of(id)
    }
}
