//! When and how an object's own values changed. A keyframe repeats them, and so is no change.

use std::ops::Range;

use super::heap::RECORD_WORK;
use super::{LOOK_UP_WORK, Trace};
use crate::codec::heap::Body;
use crate::{ObjectId, Position, Result, Value};

/// One change of an object's values.
#[derive(Clone, Debug, PartialEq)]
pub struct Splice {
    /// The indexes of the values that went.
    pub replaced: Range<usize>,
    /// What took their place.
    pub values: Vec<Value>,
}

impl Trace {
    /// The first position at which an object can be read.
    pub fn birth(&self, id: ObjectId) -> Result<Position> {
        self.spend(LOOK_UP_WORK)?;
        // A chunk can fill up between the giving out of an id and the object's first record.
        for index in self.catalog.chunks_about_from(id, 0) {
            let chunk = self.heap_chunk(index)?;
            let first = chunk.about(id, 0..usize::MAX).find_map(|(index, _)| chunk.decoded.records.get(index));
            if let Some(record) = first {
                return Ok(record.position);
            }
        }
        Err(self.missing(id))
    }

    /// The first position in a range that shows a splice of an object, of those whose replaced indexes are wanted.
    pub fn next_splice(
        &self,
        id: ObjectId,
        within: Range<Position>,
        wanted: impl Fn(&Range<usize>) -> bool,
    ) -> Result<Option<Position>> {
        self.find_splice(id, within, wanted, |position, _, _| Some(position))
    }

    /// What turns an object as it was before a position into what it is there, in order.
    pub fn splices(&self, id: ObjectId, position: Position) -> Result<Vec<Splice>> {
        let mut splices = Vec::new();
        self.find_splice(
            id,
            position..position.saturating_add(1),
            |_| true,
            |_, replaced, values| {
                splices.push(Splice { replaced, values: values.to_vec() });
                None::<()>
            },
        )?;
        self.spend(splices.iter().map(|splice| size_of_val(&splice.values[..])).sum())?;
        Ok(splices)
    }

    /// If a change that first shows at a position was found late, the first position at which it may have held.
    pub fn unseen_since(&self, id: ObjectId, position: Position) -> Result<Option<Position>> {
        let before = position.saturating_sub(1);
        let chunk = self.catalog.chunk_at(before).map(|index| self.heap_chunk(index)).transpose()?;
        let in_chunk = chunk.and_then(|chunk| chunk.doubts.since(id, before));
        Ok(in_chunk.into_iter().chain(self.catalog.doubts.since(id, before)).min())
    }

    /// A position before which an object keeps both the values and the certainty that it has at this one.
    pub fn steady_until(&self, id: ObjectId, position: Position) -> Result<Position> {
        self.spend(LOOK_UP_WORK)?;
        let unverified = Some(self.metadata().verified_until).filter(|&from| from > position);
        let mut until = self.catalog.doubts.next_edge(id, position).into_iter().chain(unverified).min();
        for index in self.catalog.chunks_about_from(id, self.catalog.chunk_at(position).unwrap_or(0)) {
            let chunk = self.heap_chunk(index)?;
            let records = &chunk.decoded.records;
            let later = records.partition_point(|record| record.position <= position);
            let next = chunk.about(id, later..usize::MAX).find_map(|(index, _)| Some(records.get(index)?.position));
            until = [until, chunk.doubts.next_edge(id, position), next].into_iter().flatten().min();
            if next.is_some() {
                break;
            }
        }
        Ok(until.unwrap_or(Position::MAX))
    }

    /// Does some work, and also tells which objects it read, each once. Only a change of one of those can alter it.
    pub fn noting_reads<T>(&self, work: impl FnOnce() -> T) -> (T, Vec<ObjectId>) {
        let outer = self.reads.replace(Some(Default::default()));
        let result = work();
        let reads = Vec::from_iter(self.reads.replace(outer).unwrap_or_default());
        self.reads.borrow_mut().iter_mut().for_each(|outer| outer.extend(&reads));
        (result, reads)
    }

    /// Visits an object's wanted splices in order, until one gives an answer.
    fn find_splice<T>(
        &self,
        id: ObjectId,
        within: Range<Position>,
        wanted: impl Fn(&Range<usize>) -> bool,
        mut visit: impl FnMut(Position, Range<usize>, &[Value]) -> Option<T>,
    ) -> Result<Option<T>> {
        // A chunk can end with records that take effect at the first position of the next.
        let summaries = &self.catalog.summaries;
        let first = summaries.partition_point(|summary| summary.positions().end < within.start);
        let last = summaries.partition_point(|summary| summary.first_position < within.end);
        self.spend(LOOK_UP_WORK)?;
        for (index, replaced) in self.catalog.changes_from(id, first).take_while(|&(index, _)| index < last) {
            self.spend(RECORD_WORK)?;
            if !replaced.may_have(&wanted) {
                continue;
            }
            let chunk = self.heap_chunk(index)?;
            let records = &chunk.decoded.records;
            let start = records.partition_point(|record| record.position < within.start);
            let about = chunk.about(id, start..usize::MAX).filter_map(|(index, _)| records.get(index));
            for record in about.take_while(|record| record.position < within.end) {
                self.spend(RECORD_WORK)?;
                if let Body::Splice { start, removed, ref values } = record.body
                    && let replaced = (start as usize..start as usize + removed as usize)
                    && wanted(&replaced)
                    && let Some(answer) = visit(record.position, replaced, chunk.values(values))
                {
                    return Ok(Some(answer));
                }
            }
        }
        Ok(None)
    }
}
