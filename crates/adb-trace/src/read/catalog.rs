//! What is kept in memory for as long as a trace is open: definitions, spans and the indexes.

use std::mem::take;

use super::doubts::Doubts;
use crate::codec::summary::Replaced;
use crate::error::Fault;
use crate::*;

pub struct Catalog {
    pub metadata: Metadata,
    pub spans: Vec<Span>,
    pub sources: Vec<Source>,
    pub classes: Vec<Class>,
    pub codes: Vec<Code>,
    pub summaries: Vec<ChunkSummary>,
    /// Each object with each chunk after its first that has records about it, sorted.
    later_chunks: Vec<(ObjectId, usize, Replaced)>,
    /// The uncertain intervals that reach across chunks.
    pub doubts: Doubts,
    pub end: Position,
}

impl Catalog {
    pub fn new(
        metadata: Metadata,
        spans: Vec<Span>,
        sources: Vec<Source>,
        mut summaries: Vec<ChunkSummary>,
    ) -> Result<Self, Fault> {
        if spans.is_empty() {
            return Err(Fault::new("it has no spans"));
        }
        let (mut classes, mut codes) = (Vec::new(), Vec::new());
        let (mut later_chunks, mut doubts) = (Vec::new(), Vec::new());
        let (mut end, mut first_object) = (1, ObjectId(0));
        for (index, summary) in summaries.iter_mut().enumerate() {
            if summary.first_position != end || summary.first_object < first_object {
                return Err(Fault::new("its chunks do not join up"));
            }
            (end, first_object) = (summary.positions().end, summary.first_object);
            classes.extend(take(&mut summary.classes));
            codes.extend(take(&mut summary.codes));
            let replaced = take(&mut summary.replaced).into_iter().chain(std::iter::repeat(Replaced::ANYTHING));
            let objects = take(&mut summary.objects).into_iter().zip(replaced);
            later_chunks.extend(objects.map(|(object, replaced)| (object, index, replaced)));
            doubts.extend(take(&mut summary.doubts).into_iter().map(|(object, since, until)| (object, since..until)));
        }
        later_chunks.sort();
        Ok(Self { metadata, spans, sources, classes, codes, summaries, later_chunks, doubts: Doubts::new(doubts), end })
    }

    /// The chunks up to `last` that have records about an object, the newest first.
    pub fn chunks_about(&self, id: ObjectId, last: usize) -> impl Iterator<Item = usize> {
        let later = &self.later_chunks[..self.later_chunks.partition_point(|it| (it.0, it.1) <= (id, last))];
        let later = later.iter().rev().map_while(move |&(object, chunk, _)| (object == id).then_some(chunk));
        later.chain(self.first_chunk_of(id).filter(|&chunk| chunk <= last))
    }

    /// The chunks from `first` on that have records about an object, the oldest first.
    pub fn chunks_about_from(&self, id: ObjectId, first: usize) -> impl Iterator<Item = usize> {
        self.changes_from(id, first).map(|(chunk, _)| chunk)
    }

    /// The same, each with what its splices may have replaced.
    pub fn changes_from(&self, id: ObjectId, first: usize) -> impl Iterator<Item = (usize, Replaced)> {
        let later = &self.later_chunks[self.later_chunks.partition_point(|it| (it.0, it.1) < (id, first))..];
        let later = later.iter().map_while(move |&(object, chunk, bits)| (object == id).then_some((chunk, bits)));
        let own = self.first_chunk_of(id).filter(|&chunk| chunk >= first);
        own.map(|chunk| (chunk, Replaced::ANYTHING)).into_iter().chain(later)
    }

    /// The last chunk that begins at or before a position.
    pub fn chunk_at(&self, position: Position) -> Option<usize> {
        self.summaries.partition_point(|summary| summary.first_position <= position).checked_sub(1)
    }

    /// The chunk during which an id was given out.
    pub fn first_chunk_of(&self, object: ObjectId) -> Option<usize> {
        self.summaries.partition_point(|summary| summary.first_object <= object).checked_sub(1)
    }
}
