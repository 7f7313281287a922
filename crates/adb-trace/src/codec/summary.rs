//! A chunk's index entry: enough to know, without unpacking the chunk, whether a search needs it.

use serde::{Deserialize, Serialize};

use crate::{Class, Code, CodeId, EventKind, ObjectId, Position, SpanId};

/// What one chunk of the timeline contains. Every list but the definitions is sorted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ChunkSummary {
    /// The position of its first step.
    pub first_position: Position,
    /// How many steps it has; possibly none.
    pub steps: u32,
    /// The lines that ran in it, each with how often.
    pub lines: Vec<(CodeId, u32, u32)>,
    /// The spans that have steps in it.
    pub spans: Vec<SpanId>,
    /// The kinds of event in it, each with how many, in order of appearance.
    pub events: Vec<(EventKind, u32)>,
    /// How many exceptions were raised in it.
    pub raises: u32,
    /// The first id that was given out during it.
    pub(crate) first_object: ObjectId,
    /// The frames from earlier chunks that have steps in it.
    pub(crate) frames: Vec<ObjectId>,
    /// The objects from earlier chunks that have heap records in it.
    pub(crate) objects: Vec<ObjectId>,
    /// The uncertain intervals that were found in it and began before it.
    pub(crate) doubts: Vec<(ObjectId, Position, Position)>,
    pub(crate) classes: Vec<Class>,
    pub(crate) codes: Vec<Code>,
    /// The blake3 hashes of the stored steps, heap and events.
    pub(crate) checks: [serde_bytes::ByteArray<32>; 3],
}

impl ChunkSummary {
    /// The positions of its steps.
    pub fn positions(&self) -> std::ops::Range<Position> {
        self.first_position..self.first_position.saturating_add(self.steps.into())
    }
}
