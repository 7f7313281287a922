//! What is kept in memory for as long as a trace is open: definitions, spans and the indexes.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::error::Fault;
use crate::*;

pub struct Catalog {
    pub metadata: Metadata,
    pub spans: Vec<Span>,
    pub sources: Vec<Source>,
    pub classes: Vec<Class>,
    pub codes: Vec<Code>,
    pub summaries: Vec<ChunkSummary>,
    /// For each object, the chunks after its first that have records about it.
    pub later_chunks: FxHashMap<ObjectId, Vec<usize>>,
    /// For each object, its uncertain intervals that reach across chunks.
    pub doubts: FxHashMap<ObjectId, Vec<Range<Position>>>,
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
        let mut later_chunks = FxHashMap::<_, Vec<_>>::default();
        let mut doubts = FxHashMap::<_, Vec<_>>::default();
        let mut end = 1;
        for (index, summary) in summaries.iter_mut().enumerate() {
            if summary.first_position != end {
                return Err(Fault::new("its chunks do not join up"));
            }
            end = summary.positions().end;
            classes.append(&mut summary.classes);
            codes.append(&mut summary.codes);
            for object in std::mem::take(&mut summary.objects) {
                later_chunks.entry(object).or_default().push(index);
            }
            for (object, since, until) in std::mem::take(&mut summary.doubts) {
                doubts.entry(object).or_default().push(since..until);
            }
        }
        Ok(Self { metadata, spans, sources, classes, codes, summaries, later_chunks, doubts, end })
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
