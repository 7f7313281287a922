//! Rebuilding an object as it was at a position, from its latest keyframe and the changes since.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::cache::Cache;
use super::database::Column;
use super::doubts::Doubts;
use super::splices::Splices;
use super::{Chunk, LOOK_UP_WORK, Trace};
use crate::codec::heap::{self, Body, Record, Records};
use crate::store::limits;
use crate::{ClassId, Frame, Kind, Object, ObjectId, Position, Result, Text, TextKind, Value};

/// What it costs to pass over a record, or to decode and sort one.
pub(super) const RECORD_WORK: usize = 32;

/// Over so few records, looking at each is quicker than any search.
const NEARBY: usize = 32;

pub struct Caches {
    chunks: Cache<usize, Arc<HeapChunk>>,
    /// The chunks that were ever decoded. A scan needs each once, but a shuffled list needs them all again and again.
    decoded: FxHashSet<usize>,
    /// Each object as it was last asked for, so that a forward scan applies each change once.
    objects: Cache<ObjectId, (Cursor, Object)>,
    texts: Cache<ObjectId, Text>,
    /// The position that was last asked for, and the place after its records.
    latest: Option<(Position, Cursor)>,
}

impl Default for Caches {
    fn default() -> Self {
        let (chunks, objects, texts) = (Cache::new(32 << 20), Cache::new(32 << 20), Cache::new(16 << 20));
        Self { chunks, decoded: FxHashSet::default(), objects, texts, latest: None }
    }
}

impl Caches {
    pub fn forget_decoded(&mut self) {
        self.decoded.clear();
    }
}

/// A place between two heap records.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Cursor {
    chunk: usize,
    record: usize,
}

pub(super) struct HeapChunk {
    pub decoded: Records,
    /// The records' indexes, sorted by object and then by time.
    by_object: Vec<(ObjectId, usize)>,
    pub doubts: Doubts,
}

impl HeapChunk {
    fn new(decoded: Records, first_object: ObjectId) -> Self {
        // Older objects and new ones are each nearly in order, which makes sorting quick.
        let all = decoded.records.iter().map(|record| record.object).zip(0..);
        let mut by_object = Vec::with_capacity(decoded.records.len());
        by_object.extend(all.clone().filter(|&(object, _)| object < first_object));
        by_object.extend(all.filter(|&(object, _)| object >= first_object));
        by_object.sort_by_key(|&(object, _)| object);
        let doubts = by_object.iter().filter_map(|&(object, index)| match decoded.records[index] {
            Record { position, body: Body::Doubt { since }, .. } => Some((object, since..position)),
            _ => None,
        });
        Self { doubts: Doubts::new(doubts.collect()), by_object, decoded }
    }

    /// The records about one object within a range of indexes.
    pub fn about(&self, object: ObjectId, within: Range<usize>) -> impl DoubleEndedIterator<Item = (usize, &Body)> {
        let first = self.by_object.partition_point(|&entry| entry < (object, within.start));
        let last = self.by_object.partition_point(|&entry| entry < (object, within.end));
        self.by_object[first..last.max(first)].iter().map(|&(_, index)| (index, &self.decoded.records[index].body))
    }

    pub fn values(&self, range: &Range<u32>) -> &[Value] {
        &self.decoded.values[range.start as usize..range.end as usize]
    }
}

impl Trace {
    /// An object as recorded at a position. Ask [`is_certain`](Self::is_certain) whether it really was so.
    pub fn object(&self, id: ObjectId, position: Position) -> Result<Object> {
        if let Some(reads) = &mut *self.reads.borrow_mut() {
            reads.insert(id);
        }
        let index = self.catalog.chunk_at(position).ok_or_else(|| self.missing(id))?;
        let chunk = self.heap_chunk(index)?;
        let until = self.cursor_after(position, index, &chunk.decoded.records);
        self.advance(id, until, &chunk)?.map_or_else(|| self.rebuild(id, until, 0), Ok)
    }

    /// A scan asks for one position after another, so the search begins where the last one ended.
    fn cursor_after(&self, position: Position, chunk: usize, records: &[Record]) -> Cursor {
        let latest = &mut self.heap.borrow_mut().latest;
        let start = latest.filter(|(at, cursor)| *at <= position && cursor.chunk == chunk).map_or(0, |it| it.1.record);
        let rest = records.get(start..).unwrap_or_default();
        let near = rest.iter().take(NEARBY).position(|record| record.position > position);
        let record = start + near.unwrap_or_else(|| rest.partition_point(|record| record.position <= position));
        latest.insert((position, Cursor { chunk, record })).1
    }

    /// Brings an object up to date in its cache, if it was read just before and has only had values replaced since.
    fn advance(&self, id: ObjectId, until: Cursor, chunk: &HeapChunk) -> Result<Option<Object>> {
        let mut caches = self.heap.borrow_mut();
        let cached = caches.objects.get_mut(&id).filter(|(since, _)| since.chunk == until.chunk);
        let Some((since, object)) = cached else { return Ok(None) };
        let between = chunk.decoded.records.get(since.record..until.record).filter(|it| it.len() <= NEARBY);
        let Some(between) = between else { return Ok(None) };
        for record in between {
            match &record.body {
                _ if record.object != id => {}
                Body::Splice { start, removed: 1, values }
                    if values.len() == 1 && Arc::strong_count(&object.values) == 1 =>
                {
                    let Some(value) = Arc::make_mut(&mut object.values).get_mut(*start as usize) else {
                        return Ok(None);
                    };
                    *value = chunk.values(values)[0].clone();
                }
                _ => return Ok(None),
            }
            since.record += 1;
        }
        self.spend(LOOK_UP_WORK).map(|()| Some(object.clone()))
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
        if position >= self.metadata().verified_until || self.catalog.doubts.cover(id, position) {
            return Ok(false);
        }
        let Some(index) = self.catalog.chunk_at(position) else { return Ok(true) };
        Ok(!self.heap_chunk(index)?.doubts.cover(id, position))
    }

    /// The contents of a [`Value::Long`].
    pub fn text(&self, id: ObjectId) -> Result<Text> {
        let text = self.join_text(id)?;
        // Whoever asks is about to search the text, or to parse an int.
        self.spend(if text.kind == TextKind::Int { text.bytes.len() } else { text.bytes.len() / 32 })?;
        Ok(text)
    }

    fn join_text(&self, id: ObjectId) -> Result<Text> {
        let mut tails = Vec::new();
        let mut next = id;
        let mut text = loop {
            self.spend(LOOK_UP_WORK)?;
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
                    let bytes = self.database.blob(hash, limits::BLOCK_BYTES).map_err(|fault| self.blame(fault))?;
                    break Text { kind: *kind, bytes: bytes.into(), cut_from: *cut_from };
                }
                _ => return Err(self.missing(next)),
            }
        };
        if !tails.is_empty() {
            let length = text.bytes.len() + tails.iter().map(|tail| tail.len()).sum::<usize>();
            limits::TEXT_BYTES.check(length).map_err(|fault| self.blame(fault))?;
            self.spend(length)?;
            let mut whole = Vec::with_capacity(length);
            whole.extend_from_slice(&text.bytes);
            let secrets = self.metadata().redactions.unwrap_or(0);
            tails.iter().rev().for_each(|tail| crate::redact::append(&mut whole, tail, secrets));
            text.bytes = whole.into();
        }
        self.heap.borrow_mut().texts.put(id, text.clone(), text.bytes.len());
        Ok(text)
    }

    fn rebuild(&self, id: ObjectId, until: Cursor, derivations: usize) -> Result<Object> {
        limits::DERIVATIONS.check(derivations).map_err(|fault| self.blame(fault))?;
        self.spend(LOOK_UP_WORK)?;
        let cached = self.heap.borrow_mut().objects.take(&id).filter(|(cursor, _)| *cursor <= until);
        let since = cached.as_ref().map_or(Cursor::default(), |(cursor, _)| *cursor);
        let mut splices = Splices::default();
        let keyframe = self.gather(id, since..until, &mut splices, derivations)?;
        let start = keyframe.or(cached.map(|(_, object)| object)).ok_or_else(|| self.missing(id))?;
        let object = splices.apply(start, &self.database.allowance).map_err(|fault| self.blame(fault))?;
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
        for index in self.catalog.chunks_about(id, within.end.chunk).take_while(|&chunk| chunk >= within.start.chunk) {
            let chunk = self.heap_chunk(index)?;
            let start = if index == within.start.chunk { within.start.record } else { 0 };
            let end = if index == within.end.chunk { within.end.record } else { usize::MAX };
            for (record, body) in chunk.about(id, start..end).rev() {
                self.spend(RECORD_WORK)?;
                match body {
                    Body::Splice { start, removed, values } => {
                        self.spend(size_of_val(chunk.values(values)))?;
                        splices.push(*start, *removed, chunk.values(values)).map_err(|fault| self.blame(fault))?;
                    }
                    Body::Snapshot { class, values } => return self.copy(*class, &[], chunk.values(values)).map(Some),
                    Body::Derived { base, shared, values } => {
                        let base = self.rebuild(*base, Cursor { chunk: index, record }, derivations + 1)?;
                        let shared = base.values.get(..*shared as usize).ok_or_else(|| self.missing(id))?;
                        return self.copy(base.class, shared, chunk.values(values)).map(Some);
                    }
                    Body::Doubt { .. } => {}
                    Body::Text { .. } | Body::Blob { .. } => return Err(self.missing(id)),
                }
            }
        }
        Ok(None)
    }

    fn copy(&self, class: ClassId, head: &[Value], tail: &[Value]) -> Result<Object> {
        limits::VALUES.check(head.len() + tail.len()).map_err(|fault| self.blame(fault))?;
        self.spend(size_of_val(head) + size_of_val(tail))?;
        Ok(Object { class, values: [head, tail].concat().into() })
    }

    pub(super) fn heap_chunk(&self, index: usize) -> Result<Arc<HeapChunk>> {
        if let Some(chunk) = self.heap.borrow_mut().chunks.get(&index) {
            return Ok(chunk.clone());
        }
        let stored = Chunk::at(self, index);
        let first_position = stored.summary().first_position;
        let (decoded, length) =
            stored.decode(Column::Heap, |bytes| Ok((heap::decode(bytes, first_position)?, bytes.len())))?;
        let chunk = Arc::new(HeapChunk::new(decoded, stored.summary().first_object));
        let Records { records, values } = &chunk.decoded;
        let size = length + size_of_val(&records[..]) + size_of_val(&values[..]) + size_of_val(&chunk.by_object[..]);
        self.spend(size + records.len() * RECORD_WORK)?;
        let mut caches = self.heap.borrow_mut();
        if !caches.decoded.insert(index) {
            caches.chunks.grow(size);
        }
        caches.chunks.put(index, chunk.clone(), size);
        Ok(chunk)
    }

    pub(super) fn missing(&self, id: ObjectId) -> crate::Error {
        self.damaged(format!("object {} is missing", id.0))
    }
}
