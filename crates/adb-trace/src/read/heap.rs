//! Rebuilding an object as it was at a position, from its latest keyframe and the changes since.

use std::ops::Range;
use std::sync::Arc;

use super::cache::Cache;
use super::database::Column;
use super::{Chunk, Trace};
use crate::codec::heap::{self, Body, Record, Records};
use crate::{ClassId, Frame, Kind, Object, ObjectId, Position, Result, Text, Value};

/// How many objects may be derived from one another in a row. Writers stay well below it.
const DERIVATION_LIMIT: usize = 128;

pub struct Caches {
    chunks: Cache<usize, Arc<HeapChunk>>,
    /// Each object as it was last asked for, so that a forward scan applies each change once.
    objects: Cache<ObjectId, (Cursor, Object)>,
    texts: Cache<ObjectId, Text>,
}

impl Default for Caches {
    fn default() -> Self {
        Self { chunks: Cache::new(32 << 20), objects: Cache::new(32 << 20), texts: Cache::new(16 << 20) }
    }
}

/// A place between two heap records.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Cursor {
    chunk: usize,
    record: usize,
}

struct HeapChunk {
    decoded: Records,
    /// The records' indexes, sorted by object and then by time.
    by_object: Vec<(ObjectId, usize)>,
    doubts: Vec<(ObjectId, Range<Position>)>,
}

impl HeapChunk {
    fn new(decoded: Records) -> Self {
        let mut by_object: Vec<_> = decoded.records.iter().map(|record| record.object).zip(0..).collect();
        by_object.sort_unstable();
        let doubts = by_object.iter().filter_map(|&(object, index)| match decoded.records[index] {
            Record { position, body: Body::Doubt { since }, .. } => Some((object, since..position)),
            _ => None,
        });
        Self { doubts: doubts.collect(), by_object, decoded }
    }

    /// The records about one object within a range of indexes.
    fn about(&self, object: ObjectId, within: Range<usize>) -> impl DoubleEndedIterator<Item = (usize, &Body)> {
        let first = self.by_object.partition_point(|&entry| entry < (object, within.start));
        let last = self.by_object.partition_point(|&entry| entry < (object, within.end));
        self.by_object[first..last.max(first)].iter().map(|&(_, index)| (index, &self.decoded.records[index].body))
    }

    fn values(&self, range: &Range<u32>) -> &[Value] {
        &self.decoded.values[range.start as usize..range.end as usize]
    }
}

/// Changes gathered from the newest backward, to be applied from the oldest forward.
#[derive(Default)]
struct Splices {
    /// Each replaced range, with the place of its replacement in `values`.
    changes: Vec<(Range<usize>, Range<usize>)>,
    values: Vec<Value>,
}

impl Splices {
    fn push(&mut self, start: u32, removed: u32, values: &[Value]) {
        let first = self.values.len();
        self.values.extend_from_slice(values);
        self.changes.push((start as usize..start as usize + removed as usize, first..self.values.len()));
    }

    fn apply(mut self, mut object: Object) -> Option<Object> {
        for (replaced, replacement) in self.changes.into_iter().rev() {
            let values = Arc::make_mut(&mut object.values);
            values.get(replaced.clone())?;
            values.splice(replaced, self.values.drain(replacement));
        }
        Some(object)
    }
}

impl Trace {
    /// An object as recorded at a position. Ask [`is_certain`](Self::is_certain) whether it really was so.
    pub fn object(&self, id: ObjectId, position: Position) -> Result<Object> {
        let chunk = self.catalog.chunk_at(position).ok_or_else(|| self.missing(id))?;
        let record = self.heap_chunk(chunk)?.decoded.records.partition_point(|record| record.position <= position);
        self.rebuild(id, Cursor { chunk, record }, 0)
    }

    /// A frame as it was at a position. A frame's own values are always certain.
    pub fn frame(&self, id: ObjectId, position: Position) -> Result<Frame> {
        let object = Some(self.object(id, position)?).filter(|object| object.class == ClassId::FRAME);
        object.and_then(Frame::from_object).ok_or_else(|| self.damaged(format!("object {} is not a frame", id.0)))
    }

    /// Whether an object's own values at a position are known to be those that the program had.
    ///
    /// They are not inside an interval in which a change went unseen, nor in the unverified tail of
    /// an unfinished trace.
    pub fn is_certain(&self, id: ObjectId, class: ClassId, position: Position) -> Result<bool> {
        let kind = self.class(class)?.kind;
        if kind.is_frozen() || kind == Kind::Frame {
            return Ok(true);
        }
        let mut long_doubts = self.catalog.doubts.get(&id).into_iter().flatten();
        if position >= self.metadata().verified_until || long_doubts.any(|doubt| doubt.contains(&position)) {
            return Ok(false);
        }
        let Some(index) = self.catalog.chunk_at(position) else { return Ok(true) };
        let doubts = &self.heap_chunk(index)?.doubts;
        let later = doubts.partition_point(|(object, doubt)| (*object, doubt.end) <= (id, position));
        Ok(!doubts[later..].iter().take_while(|(object, _)| *object == id).any(|(_, doubt)| doubt.start <= position))
    }

    /// The contents of a [`Value::Long`].
    pub fn text(&self, id: ObjectId) -> Result<Text> {
        let mut tails = Vec::new();
        let mut next = id;
        let mut text = loop {
            if let Some(known) = self.heap.borrow_mut().texts.get(&next) {
                break known.clone();
            }
            let chunk = self.heap_chunk(self.catalog.first_chunk_of(next).ok_or_else(|| self.missing(next))?)?;
            match chunk.about(next, 0..usize::MAX).next() {
                Some((_, Body::Text { base: Some(base), tail, .. })) => {
                    tails.push(tail.clone());
                    next = *base;
                }
                Some((_, Body::Text { kind, tail, .. })) => {
                    break Text { kind: *kind, bytes: tail.clone(), cut_from: None };
                }
                Some((_, Body::Blob { kind, hash, cut_from })) => {
                    let bytes = self.database.blob(hash).map_err(|fault| self.damaged(fault))?;
                    break Text { kind: *kind, bytes: bytes.into(), cut_from: *cut_from };
                }
                _ => return Err(self.missing(next)),
            }
        };
        if !tails.is_empty() {
            let mut whole = text.bytes.to_vec();
            tails.iter().rev().for_each(|tail| whole.extend_from_slice(tail));
            text.bytes = whole.into();
        }
        self.heap.borrow_mut().texts.put(id, text.clone(), text.bytes.len());
        Ok(text)
    }

    fn rebuild(&self, id: ObjectId, until: Cursor, derivations: usize) -> Result<Object> {
        let cached = self.heap.borrow_mut().objects.take(&id).filter(|(cursor, _)| *cursor <= until);
        let since = cached.as_ref().map_or(Cursor::default(), |(cursor, _)| *cursor);
        let mut splices = Splices::default();
        let keyframe = self.gather(id, since..until, &mut splices, derivations)?;
        let start = keyframe.or(cached.map(|(_, object)| object)).ok_or_else(|| self.missing(id))?;
        let object = splices.apply(start).ok_or_else(|| self.damaged("a change lies outside its object"))?;
        self.heap.borrow_mut().objects.put(id, (until, object.clone()), size_of_val(&object.values[..]));
        Ok(object)
    }

    /// Walks an object's records backward, gathering changes until it meets a keyframe.
    fn gather(
        &self,
        id: ObjectId,
        within: Range<Cursor>,
        splices: &mut Splices,
        derivations: usize,
    ) -> Result<Option<Object>> {
        let later = self.catalog.later_chunks.get(&id).map_or(&[][..], Vec::as_slice);
        let later = &later[..later.partition_point(|&chunk| chunk <= within.end.chunk)];
        let first = self.catalog.first_chunk_of(id).filter(|&chunk| chunk <= within.end.chunk);
        for index in later.iter().rev().copied().chain(first).take_while(|&chunk| chunk >= within.start.chunk) {
            let chunk = self.heap_chunk(index)?;
            let start = if index == within.start.chunk { within.start.record } else { 0 };
            let end = if index == within.end.chunk { within.end.record } else { usize::MAX };
            for (record, body) in chunk.about(id, start..end).rev() {
                match body {
                    Body::Splice { start, removed, values } => splices.push(*start, *removed, chunk.values(values)),
                    Body::Snapshot { class, values } => {
                        return Ok(Some(Object { class: *class, values: chunk.values(values).to_vec().into() }));
                    }
                    Body::Derived { base, shared, values } if derivations < DERIVATION_LIMIT => {
                        let base = self.rebuild(*base, Cursor { chunk: index, record }, derivations + 1)?;
                        let shared = base.values.get(..*shared as usize).ok_or_else(|| self.missing(id))?;
                        let values = [shared, chunk.values(values)].concat().into();
                        return Ok(Some(Object { class: base.class, values }));
                    }
                    Body::Doubt { .. } => {}
                    Body::Derived { .. } | Body::Text { .. } | Body::Blob { .. } => {
                        return Err(self.missing(id));
                    }
                }
            }
        }
        Ok(None)
    }

    fn heap_chunk(&self, index: usize) -> Result<Arc<HeapChunk>> {
        if let Some(chunk) = self.heap.borrow_mut().chunks.get(&index) {
            return Ok(chunk.clone());
        }
        let stored = Chunk::at(self, index);
        let first_position = stored.summary().first_position;
        let (decoded, length) =
            stored.decode(Column::Heap, |bytes| Ok((heap::decode(bytes, first_position)?, bytes.len())))?;
        let chunk = Arc::new(HeapChunk::new(decoded));
        let Records { records, values } = &chunk.decoded;
        let size = length + size_of_val(&records[..]) + size_of_val(&values[..]) + size_of_val(&chunk.by_object[..]);
        self.heap.borrow_mut().chunks.put(index, chunk.clone(), size);
        Ok(chunk)
    }

    fn missing(&self, id: ObjectId) -> crate::Error {
        self.damaged(format!("object {} is missing", id.0))
    }
}
